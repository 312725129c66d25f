/* The allocation checker: runs the program on names instead of numbers.
 *
 * Each 16-bit unit of a register or spill slot holds a set of names. A name is a unit of the value that
 * first computed it, whatever copies it has been through, or a constant. On an edge, whatever holds a
 * phi's source also gains the phi's name; where edges meet, only what holds on all of them stays. A name
 * that is undefined on some path is held there by one more location, which stands for every other. */
#include "codegen/regalloc/allocate.h"
#include "codegen/regalloc/pieces.h"
#include "ir/liveness.h"
#include "support/sort.h"

typedef uint64_t Name;
#define CONSTANT_NAME (UINT64_C(1) << 63)
#define UNDEFINED_NAME UINT64_MAX

typedef struct Names {
    Name name;
    const struct Names *next;
} Names;

typedef struct Renaming {
    Name from, to;
} Renaming;

typedef struct Checker {
    Shader *shader;
    Arena *arena;
    const RegisterClass *classes;
    unsigned file;
    Cfg cfg;
    unsigned registers, locations; /* registers, then slots, then `anywhere` */
    unsigned anywhere;
    const Liveness *live;
    const Names **now;
    const Names ***entry; /* by block; NULL until it is reached */
    VEC(Renaming) renamings;
    bool must_repeat;
} Checker;

static _Noreturn void reject(const Checker *c, const Instr *instr, const Value *value, const char *what)
{
    fail(c->shader->context, STATUS_INTERNAL, "allocation is wrong at `%s` in block %u: %%%u %s",
         ir_op_info(c->shader, instr->op)->name, instr->block->index, value ? value->id : 0, what);
}

static bool in_file(const Checker *c, unsigned cls)
{
    return cls && !c->classes[cls].pinned && c->classes[cls].file == c->file;
}

static Name value_name(const Value *value, unsigned unit)
{
    return (Name)value->id << 8 | unit;
}

static Name constant_name(uint64_t constant, unsigned unit)
{
    return unit < 4 ? CONSTANT_NAME | (constant >> 16 * unit & 0xffff) : UNDEFINED_NAME;
}

/* Follows the unit back through copies. */
static Name name_of(const Value *value, unsigned unit)
{
    while (is_copy_like(value->def)) {
        Piece piece = piece_at(value, unit);
        unit = unit - piece.to_offset + piece.from_offset;
        if (!piece.from->value)
            return piece.from->kind == SRC_CONSTANT ? constant_name(piece.from->constant, unit)
                                                    : UNDEFINED_NAME;
        value = piece.from->value;
    }
    return value_name(value, unit);
}

static const Names *with(const Checker *c, const Names *names, Name name)
{
    Names *more = RAW_ARRAY(c->arena, Names, 1);
    *more = (Names){name, names};
    return more;
}

static bool holds(const Names *names, Name name)
{
    while (names && names->name != name)
        names = names->next;
    return names;
}

static bool overlap(unsigned a, unsigned a_units, unsigned b, unsigned b_units)
{
    return a < b + b_units && b < a + a_units;
}

static void check_register(const Checker *c, const Instr *instr, const Value *value, unsigned cls,
                           unsigned reg, unsigned units)
{
    const RegisterFile *file = &c->shader->target->family->files[c->file];
    bool is_extra =
        reg >= file->extra_start && reg + units <= (unsigned)file->extra_start + file->extra_units;
    if (reg == NO_REGISTER)
        reject(c, instr, value, "has no register");
    if (!is_extra && reg + units > c->shader->file_use[c->file].used)
        reject(c, instr, value, "lies beyond the registers in use");
    if (c->classes[cls].range && reg + units > c->classes[cls].range)
        reject(c, instr, value, "lies beyond the range of its class");
    bool is_shuffle = instr->op < IR_OP_COUNT && units == 1;
    if (!is_shuffle && reg % ir_class_align(&c->classes[cls], units))
        reject(c, instr, value, "is misaligned");
}

static void check_constraints(const Checker *c, const Instr *instr)
{
    IR_FOR_DESTS (dest, instr) {
        if (!in_file(c, dest->cls))
            continue;
        check_register(c, instr, dest, dest->cls, dest->reg, ir_units(dest));
        for (const Value *other = instr->dests; other < dest; other++) {
            if (in_file(c, other->cls) && overlap(dest->reg, ir_units(dest), other->reg, ir_units(other)))
                reject(c, instr, dest, "overlaps another destination");
        }
        IR_FOR_SRCS (src, instr) {
            bool is_tied = src->flags & SRC_TIED && dest == instr->dests;
            if (is_tied && src->reg != dest->reg)
                reject(c, instr, dest, "is not in the registers of its tied source");
            if (!is_tied && dest->flags & VALUE_EARLY_CLOBBER && src->value && in_file(c, src->cls) &&
                overlap(dest->reg, ir_units(dest), src->reg, src->units))
                reject(c, instr, dest, "is early-clobber, and overlaps a source");
        }
    }
}

static void check_sources(const Checker *c, const Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        if (!src->value || !in_file(c, src->cls))
            continue;
        check_register(c, instr, src->value, src->cls, src->reg, src->units);
        for (unsigned unit = 0; unit < src->units; unit++) {
            Name name = name_of(src->value, unit);
            if (name != UNDEFINED_NAME && !holds(c->now[src->reg + unit], name) &&
                !holds(c->now[c->anywhere], name))
                reject(c, instr, src->value, "is not in the register that is read");
        }
    }
}

static const Names **slot_of(const Checker *c, const Instr *instr, unsigned units)
{
    if (instr->imm.spill.slot % units || instr->imm.spill.slot + units > c->shader->file_use[c->file].slots)
        reject(c, instr, NULL, "has a slot that is misaligned or outside the spill area");
    return &c->now[c->registers + instr->imm.spill.slot];
}

/* Returns false for an instruction that allocation did not add. */
static bool run_shuffle(const Checker *c, const Instr *instr)
{
    const Src *src = instr->srcs;
    bool is_move = instr->op == IR_MOVE && !instr->dests->uses &&
                   (src->kind == SRC_CONSTANT || (src->kind == SRC_REGISTER && in_file(c, src->cls)));
    if (!is_move && instr->op != IR_SWAP && instr->op != IR_SPILL && instr->op != IR_RELOAD)
        return false;
    if (!in_file(c, instr->op == IR_SPILL ? src->cls : instr->dests->cls))
        return true;
    unsigned units = instr->op == IR_RELOAD ? ir_units(instr->dests) : src->units;
    IR_FOR_SRCS (read, instr) {
        if (read->kind == SRC_REGISTER)
            check_register(c, instr, NULL, read->cls, read->reg, units);
    }
    const Names **to = instr->op == IR_SPILL ? slot_of(c, instr, units) : &c->now[instr->dests->reg];
    if (instr->op == IR_MOVE && src->kind == SRC_CONSTANT) {
        for (unsigned unit = 0; unit < units; unit++)
            to[unit] = with(c, NULL, constant_name(src->constant, unit));
        return true;
    }
    const Names **from =
        instr->op == IR_RELOAD ? slot_of(c, instr, units) : &c->now[src[instr->op == IR_SWAP].reg];
    for (unsigned unit = 0; unit < units; unit++) {
        const Names *old = to[unit];
        to[unit] = from[unit];
        if (instr->op == IR_SWAP)
            from[unit] = old;
    }
    return true;
}

static void run_instr(const Checker *c, const Instr *instr)
{
    check_constraints(c, instr);
    if (run_shuffle(c, instr))
        return;
    check_sources(c, instr);
    IR_FOR_DESTS (dest, instr) {
        for (unsigned unit = 0; in_file(c, dest->cls) && unit < ir_units(dest); unit++)
            c->now[dest->reg + unit] = with(c, NULL, value_name(dest, unit));
    }
}

static int by_source(const void *a, const void *b)
{
    const Renaming *x = a;
    const Renaming *y = b;
    return (x->from > y->from) - (x->from < y->from);
}

static const Names *add_phi_names(const Checker *c, const Names *names, Name source)
{
    uint32_t low = 0;
    for (uint32_t high = c->renamings.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (c->renamings.items[middle].from < source)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < c->renamings.count && c->renamings.items[low].from == source; low++)
        names = with(c, names, c->renamings.items[low].to);
    return names;
}

static const Names *carry_over_edge(const Checker *c, const Names *names, const Block *succ)
{
    const Names *carried = NULL;
    bool same = true;
    for (const Names *n = names; n; n = n->next) {
        const Names *renamed = add_phi_names(c, carried, n->name);
        bool stays = n->name & CONSTANT_NAME || liveness_is_live_in(c->live, succ, (uint32_t)(n->name >> 8));
        same &= stays && renamed == carried;
        carried = !stays ? renamed : same && !n->next ? names : with(c, renamed, n->name);
    }
    return carried;
}

/* What holds on both paths; sets *changed if that is not `old`. */
static const Names *meet(const Checker *c, const Names *old, const Names *old_anywhere, const Names *new,
                         const Names *new_anywhere, bool *changed)
{
    const Names *both = NULL;
    bool differs = false;
    for (const Names *n = old; n && old != new; n = n->next) {
        bool stays = holds(new, n->name) || holds(new_anywhere, n->name);
        both = stays ? with(c, both, n->name) : both;
        differs |= !stays;
    }
    for (const Names *n = new; n &&old != new; n = n->next) {
        bool joins = holds(old_anywhere, n->name) && !holds(new_anywhere, n->name) && !holds(old, n->name);
        both = joins ? with(c, both, n->name) : both;
        differs |= joins;
    }
    *changed |= differs;
    return differs ? both : old;
}

static void follow_edge(Checker *c, const Block *block, Block *succ)
{
    uint32_t edge = ir_pred_index(succ, c->cfg, block);
    c->renamings.count = 0;
    IR_FOR_PHIS (phi, succ) {
        for (unsigned unit = 0; in_file(c, phi->dests->cls) && unit < ir_units(phi->dests); unit++)
            PUSH(c->arena, c->renamings,
                 (Renaming){name_of(ir_src(phi, edge), unit), value_name(phi->dests, unit)});
    }
    sort_stably(c->shader->context, c->renamings.items, c->renamings.count, sizeof(Renaming), by_source);

    const Names *anywhere = add_phi_names(c, carry_over_edge(c, c->now[c->anywhere], succ), UNDEFINED_NAME);
    const Names **entry = c->entry[succ->index];
    bool is_first = !entry || succ->edges[c->cfg].preds.count == 1;
    if (!entry)
        entry = c->entry[succ->index] = RAW_ARRAY(c->arena, const Names *, c->locations);
    bool changed = false;
    for (unsigned i = 0; i < c->locations; i++) {
        const Names *names = i == c->anywhere ? anywhere : carry_over_edge(c, c->now[i], succ);
        entry[i] = is_first ? names : meet(c, entry[i], entry[c->anywhere], names, anywhere, &changed);
    }
    c->must_repeat |= changed && succ->index <= block->index;
}

static void use_origins(const Checker *c, Liveness *live, const Block *block, const Value *value)
{
    for (unsigned unit = 0; value && in_file(c, value->cls) && unit < ir_units(value); unit++) {
        Name name = name_of(value, unit);
        if (!(name & CONSTANT_NAME))
            liveness_use(live, block, (uint32_t)(name >> 8), c->cfg);
    }
}

/* Names are dropped where they are dead, which also ends those of a loop's earlier iterations. */
static const Liveness *find_live_names(const Checker *c)
{
    Liveness *live = liveness_new(c->shader, c->shader->value_count);
    IR_FOR_BLOCKS (block, c->shader) {
        IR_FOR_INSTRS (instr, block) {
            for (unsigned i = 0; instr->op != IR_PHI && !is_copy_like(instr) && i < instr->src_count; i++)
                use_origins(c, live, block, ir_src(instr, i));
            IR_FOR_DESTS (dest, instr)
                liveness_define(live, block, dest->id);
        }
        Block *succ = block->edges[c->cfg].succs[0];
        for (const Instr *phi = succ ? succ->first : NULL; phi && phi->op == IR_PHI; phi = phi->next) {
            if (in_file(c, phi->dests->cls))
                use_origins(c, live, block, ir_src(phi, ir_pred_index(succ, c->cfg, block)));
        }
    }
    liveness_solve(live);
    return live;
}

static void check_file(Checker *c)
{
    Shader *shader = c->shader;
    const RegisterFile *file = &shader->target->family->files[c->file];
    c->cfg = shader->machine->file_cfg[c->file];
    c->registers = MAX(shader->file_use[c->file].used, (unsigned)file->extra_start + file->extra_units);
    c->anywhere = c->registers + shader->file_use[c->file].slots;
    c->locations = c->anywhere + 1;
    c->live = find_live_names(c);
    c->now = NEW_ARRAY(c->arena, const Names *, c->locations);
    c->entry = NEW_ARRAY(c->arena, const Names **, shader->block_count);
    c->entry[0] = NEW_ARRAY(c->arena, const Names *, c->locations);
    do {
        c->must_repeat = false;
        IR_FOR_BLOCKS (block, shader) {
            if (!c->entry[block->index])
                continue;
            memcpy(c->now, c->entry[block->index], c->locations * sizeof(*c->now));
            IR_FOR_INSTRS (instr, block) {
                if (instr->op != IR_PHI && !is_copy_like(instr))
                    run_instr(c, instr);
            }
            for (unsigned s = 0; s < 2 && block->edges[c->cfg].succs[s]; s++)
                follow_edge(c, block, block->edges[c->cfg].succs[s]);
        }
    } while (c->must_repeat);
}

static void check_pinned(const Checker *c, Block *block)
{
    const Value *held[64];
    unsigned count = 0;
    IR_FOR_INSTRS (instr, block) {
        IR_FOR_SRCS (src, instr) {
            unsigned at = 0;
            while (at < count && held[at] != src->value)
                at++;
            if (src->value && c->classes[src->cls].pinned && at == count)
                reject(c, instr, src->value, "is pinned, and was overwritten or is from another block");
        }
        uint32_t clobbers = ir_op_info(c->shader, instr->op)->clobbers;
        for (unsigned i = count; i--;) {
            bool lost = clobbers >> held[i]->cls & 1;
            IR_FOR_DESTS (dest, instr)
                lost |= dest->cls == held[i]->cls &&
                        overlap(dest->reg, ir_units(dest), held[i]->reg, ir_units(held[i]));
            if (lost)
                held[i] = held[--count];
        }
        IR_FOR_DESTS (dest, instr) {
            if (c->classes[dest->cls].pinned && dest->uses && count < COUNT_OF(held))
                held[count++] = dest;
        }
    }
}

void check_allocation(Shader *shader)
{
    Checker c = {.shader = shader, .arena = &shader->context->scratch, .classes = shader->machine->classes};
    IR_FOR_BLOCKS (block, shader)
        check_pinned(&c, block);
    for (c.file = 0; c.file < MAX_REGISTER_FILES; c.file++)
        check_file(&c);
}
