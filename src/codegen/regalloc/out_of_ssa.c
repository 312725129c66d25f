/* Out of SSA after Boissinot et al.: isolate the phis, find merge sets, and give each set a register. The
 * isolating copies then only serve to have found the sets: each edge becomes one parallel copy between
 * registers, which the resolver sequences. */
#include "codegen/regalloc/out_of_ssa.h"

#include "codegen/regalloc/merge_sets.h"
#include "codegen/regalloc/parallel_copy.h"
#include "ir/builder.h"

/* One component of a register. */
typedef struct LocalComponent {
    uint32_t local, component;
} LocalComponent;

typedef struct Translator {
    Builder b;
    Value *zero;
    uint32_t value_count, first_isolated; /* ids */
    uint32_t *first_place;                /* by value: 1 + an index into `places`, or 0 if it stays SSA */
    VEC(LocalComponent) places;
    uint32_t temporaries[65]; /* by width: 1 + a local */
    CopyResolver resolver;
} Translator;

static uint32_t add_register(Shader *shader, Type type)
{
    PUSH(&shader->context->arena, shader->locals, (Local){"", type.count, type.bits});
    return shader->locals.count - 1;
}

static Translator translator_new(Shader *shader)
{
    Translator t = {.b = ir_builder_at(shader, ir_block_start(shader->first))};
    t.zero = ir_const(&t.b, 32, 0);
    return t;
}

static Value *get(Translator *t, LocalComponent place, Type type)
{
    return ir_build(&t->b, &(InstrTemplate){IR_LOAD_LOCAL,
                                            type,
                                            0,
                                            SPACE_LOCAL,
                                            {.local = {place.component, place.local}},
                                            1,
                                            &t->zero,
                                            NULL});
}

static void set(Translator *t, LocalComponent place, Value *value)
{
    Value *srcs[] = {t->zero, value};
    ir_build(&t->b, &(InstrTemplate){IR_STORE_LOCAL,
                                     IR_VOID,
                                     0,
                                     SPACE_LOCAL,
                                     {.local = {place.component, place.local}},
                                     2,
                                     srcs,
                                     NULL});
}

static void move_to(Translator *t, Cursor cursor, const Instr *about)
{
    t->b.cursor = cursor;
    t->b.location = about->location;
}

static bool can_have_register(const Value *value)
{
    return !ir_is_const(value) && !ir_is_undef(value) && value->def->op != IR_DESCRIPTOR;
}

static uint32_t place_of(const Translator *t, const Value *value)
{
    return value->id < t->value_count ? t->first_place[value->id] : 0;
}

static void give_register(Translator *t, const Membership *sets, Value *value)
{
    Shader *shader = t->b.shader;
    const MergeSet *set = sets[value->id].set;
    Type type = ir_vector(value->type.bits, set ? (unsigned)(set->high - set->low) / 2 : value->type.count);
    uint32_t local = add_register(shader, type);
    uint32_t first = t->places.count + 1;
    for (uint32_t i = 0; i < type.count; i++)
        PUSH(&shader->context->scratch, t->places, (LocalComponent){local, i});
    t->first_place[value->id] = first;
    for (uint32_t i = 0; set && i < set->members.count; i++) {
        const Value *member = set->members.items[i].value;
        t->first_place[member->id] = first + (uint32_t)(sets[member->id].offset - set->low) / 2;
    }
}

static bool is_isolating(const Translator *t, const Value *value)
{
    return value->def->op == IR_COPY && value->id >= t->first_isolated;
}

static void emit_move(void *user, bool is_swap, uint32_t to, uint32_t from, unsigned width)
{
    (void)is_swap, (void)width;
    Translator *t = user;
    Shader *shader = t->b.shader;
    uint32_t spare = t->resolver.spare;
    unsigned bits = shader->locals.items[t->places.items[to == spare ? from : to].local].bits;
    if (to == spare && !t->temporaries[bits])
        t->temporaries[bits] = add_register(shader, ir_scalar(bits)) + 1;
    LocalComponent temporary = {t->temporaries[bits] - 1, 0};
    set(t, to == spare ? temporary : t->places.items[to],
        get(t, from == spare ? temporary : t->places.items[from], ir_scalar(bits)));
}

static Value *edge_source(const Translator *t, const Instr *phi, uint32_t edge)
{
    Value *value = ir_src(phi, edge);
    while (is_isolating(t, value))
        value = ir_src(value->def, 0);
    return value;
}

static void copy_along_edge(Translator *t, Block *block, uint32_t edge)
{
    Cursor end = edge_copy_point(block->edges[CFG_LOGICAL].preds.items[edge]);
    move_to(t, end, end.before);
    IR_FOR_PHIS (phi, block) {
        uint32_t from = place_of(t, edge_source(t, phi, edge));
        for (unsigned i = 0; from && i < phi->dests->type.count; i++)
            copy_resolver_add(&t->resolver, place_of(t, phi->dests) - 1 + i, from - 1 + i);
    }
    copy_resolver_run(&t->resolver);
    IR_FOR_PHIS (phi, block) {
        Value *from = edge_source(t, phi, edge);
        if (!place_of(t, from) && !ir_is_undef(from))
            set(t, t->places.items[place_of(t, phi->dests) - 1], from);
    }
}

static void store_results(Translator *t, Instr *instr)
{
    move_to(t, ir_after(instr), instr);
    if (!is_copy_like(instr)) {
        if (instr->dest_count && place_of(t, instr->dests))
            set(t, t->places.items[place_of(t, instr->dests) - 1], instr->dests);
        return;
    }
    for (Piece piece = {0}; next_piece(instr, &piece);) {
        uint32_t to = place_of(t, piece.to);
        uint32_t from = place_of(t, piece.from->value);
        to += to ? piece.to_offset / 2 : 0;
        if (to && (!from || from + piece.from_offset / 2 != to) && !ir_is_undef(piece.from->value)) {
            Value *value = instr->op != IR_COLLECT ? piece.to
                           : !from                 ? piece.from->value
                                   : get(t, t->places.items[from - 1], piece.from->value->type);
            set(t, t->places.items[to - 1], value);
        }
    }
}

static void load_sources(Translator *t, Instr *instr)
{
    move_to(t, ir_before(instr), instr);
    IR_FOR_SRCS (src, instr) {
        if (place_of(t, src->value))
            ir_set_src(src, get(t, t->places.items[place_of(t, src->value) - 1], src->value->type));
    }
}

static void leave_ssa(Shader *shader, bool every_value)
{
    Arena *arena = &shader->context->scratch;
    ir_remove_dead_code(shader);
    Translator t = translator_new(shader);
    t.first_isolated = shader->value_count;
    Webs webs = isolate_webs(shader);
    const Membership *sets = find_merge_sets(shader, &webs);
    t.value_count = shader->value_count;
    t.first_place = NEW_ARRAY(arena, uint32_t, t.value_count);
    VEC(Instr *) instrs = {0};
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->dest_count && is_isolating(&t, instr->dests))
                continue;
            if (instr->op != IR_PHI)
                PUSH(arena, instrs, instr);
            IR_FOR_DESTS (dest, instr) {
                if (!place_of(&t, dest) &&
                    (instr->op == IR_PHI || (every_value && dest->uses && can_have_register(dest))))
                    give_register(&t, sets, dest);
            }
        }
    }
    t.resolver = copy_resolver_new(arena, t.places.count);
    t.resolver.emit = emit_move;
    t.resolver.user = &t;
    t.resolver.spare = t.places.count;
    IR_FOR_BLOCKS (block, shader) {
        for (uint32_t edge = 0; block->first->op == IR_PHI && edge < block->first->src_count; edge++)
            copy_along_edge(&t, block, edge);
    }
    for (uint32_t i = 0; i < instrs.count; i++) {
        store_results(&t, instrs.items[i]);
        load_sources(&t, instrs.items[i]);
    }
    ir_remove_dead_code(shader);
}

/* Makes the uses of `value` read a register instead: all, or those outside `block`. */
static void read_from(Translator *t, LocalComponent place, Value *value, const Block *block)
{
    IR_FOR_USES (use, value) {
        Instr *user = use->user;
        Cursor at = ir_before(user);
        if (user->op == IR_PHI)
            at = edge_copy_point(user->block->edges[CFG_LOGICAL].preds.items[use - user->srcs]);
        if (at.block != block) {
            move_to(t, at, at.before);
            ir_set_src(use, get(t, place, value->type));
        }
    }
}

void block_phis_to_registers(Shader *shader, Block *block)
{
    if (block->first->op != IR_PHI)
        return;
    Translator t = translator_new(shader);
    Cursor start = ir_after_phis(block);
    IR_FOR_PHIS (phi, block) {
        LocalComponent place = {add_register(shader, phi->dests->type), 0};
        for (uint32_t edge = 0; edge < phi->src_count; edge++) {
            move_to(&t, edge_copy_point(block->edges[CFG_LOGICAL].preds.items[edge]), phi);
            set(&t, place, ir_src(phi, edge));
        }
        move_to(&t, ir_after_phis(block), start.before);
        ir_replace_uses(phi->dests, get(&t, place, phi->dests->type));
        ir_remove(phi);
    }
}

void block_values_to_registers(Shader *shader, Block *block)
{
    Translator t = translator_new(shader);
    IR_FOR_INSTRS (instr, block) {
        IR_FOR_DESTS (dest, instr) {
            const Src *use = dest->uses;
            while (use && use->user->block == block && use->user->op != IR_PHI)
                use = use->next_use;
            if (!use || !can_have_register(dest))
                continue;
            LocalComponent place = {add_register(shader, dest->type), 0};
            read_from(&t, place, dest, block);
            move_to(&t, instr->op == IR_PHI ? ir_after_phis(block) : ir_after(instr), instr);
            set(&t, place, dest);
        }
    }
}

static void every_value(Shader *shader)
{
    leave_ssa(shader, true);
}

static void phi_webs(Shader *shader)
{
    leave_ssa(shader, false);
}

static void phis_of_each_block(Shader *shader)
{
    IR_FOR_BLOCKS (block, shader)
        block_phis_to_registers(shader, block);
    ir_remove_dead_code(shader);
}

static void values_of_each_block(Shader *shader)
{
    IR_FOR_BLOCKS (block, shader)
        block_values_to_registers(shader, block);
    ir_remove_dead_code(shader);
}

const Pass codegen_out_of_ssa = {"out-of-ssa", every_value, false};
const Pass codegen_phi_webs_to_registers = {"phi-webs-to-registers", phi_webs, false};
static const Pass block_phis = {"block-phis-to-registers", phis_of_each_block, false};
static const Pass block_values = {"block-values-to-registers", values_of_each_block, false};

const Pass *const codegen_out_of_ssa_passes[] = {&codegen_out_of_ssa, &codegen_phi_webs_to_registers,
                                                 &block_phis, &block_values, NULL};
