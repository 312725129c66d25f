/* The selection pass: the preamble, then the body block for block, with its branches and phis.
 *
 *     entry: input; preamble.macro  ->  preamble: ...; stc        ->  body
 *                                   ->  (empty)                   ->
 */
#include "adreno/select/select.h"
#include "adreno/pipeline.h"

static void select_structure(Selector *s, const Instr *instr)
{
    const Value *dest = instr->dests;
    if (instr->op == IR_SPLIT) {
        for (unsigned i = 0; i < instr->dest_count; i++)
            s->parts[dest[i].id] = s->parts[ir_src(instr, 0)->id] + i * adreno_part_count(dest->type);
        return;
    }
    Operand *parts = adreno_define(s, dest);
    bool half = dest->type.bits < 32;
    unsigned width = dest->type.bits == 64 ? 2 : 1;
    for (unsigned i = 0; i < adreno_part_count(dest->type); i++) {
        if (instr->op == IR_CONST)
            parts[i] = literal((uint32_t)(ir_const_bits(dest) >> (half ? 16 : 32) * i), half);
        else if (instr->op == IR_UNDEF) /* even an undefined boolean has to be 0 or 1 */
            parts[i] =
                (Operand){.kind = dest->type.bits == 1 ? OPERAND_LITERAL : OPERAND_UNDEF, .half = half};
        else if (instr->op == IR_COLLECT)
            parts[i] = s->parts[ir_src(instr, i / width)->id][i % width];
        else /* a phi in the preamble, where both arms have run */
            parts[i] = adreno_choose(s, source(s, instr->block->construct->before->last, 0),
                                     s->parts[ir_src(instr, 0)->id][i], s->parts[ir_src(instr, 1)->id][i]);
    }
}

static void select_instr(Selector *s, const Instr *instr)
{
    IrOp op = instr->op;
    s->location = instr->location;
    if (ir_generic_ops[op].flags & OP_EVALUATES)
        adreno_select_alu(s, instr);
    else if (ir_generic_ops[op].flags & OP_IMAGE)
        adreno_select_image(s, instr);
    else if (ir_op_is(op, OP_LEAF | OP_REGROUPS))
        select_structure(s, instr);
    else if (op == IR_LOAD_LOCAL || op == IR_STORE_LOCAL)
        adreno_select_array(s, instr);
    else if (ir_op_is(op, OP_MEMORY))
        adreno_select_memory(s, instr);
    else if (ir_op_is(op, OP_SUBGROUP))
        adreno_select_subgroup(s, instr);
    else
        adreno_select_io(s, instr);
}

static void link(Shader *shader, Block *from, Block *to)
{
    ir_add_edge(shader, CFG_LOGICAL, from, to);
    ir_add_edge(shader, CFG_LINEAR, from, to);
}

static void jump(Selector *s)
{
    adreno_put(s, ir_instr_new(s->shader, IR_JUMP, 0, 0));
}

/* Whether a half is best stored as a 32-bit float, for arithmetic to narrow. */
static bool read_as_float(const Value *value)
{
    IR_FOR_USES (use, value) {
        bool keeps_denormals = (use->user->op == IR_FNEG || use->user->op == IR_FABS) &&
                               (use->user->flags & INSTR_INVARIANT) == INSTR_INVARIANT;
        if (!ir_op_is(use->user->op, OP_EVALUATES) || !ir_takes_float(use->user->op, 0) || keeps_denormals)
            return false;
    }
    return value->type.bits == 16;
}

/* What the next stc will store. */
typedef struct Group {
    Operand parts[4];
    uint32_t first, count;
} Group;

static void store_group(Selector *s, Group *group)
{
    if (group->count)
        adreno_store_consts(s, group->first, group->parts, group->count);
    group->first += group->count;
    group->count = 0;
}

/* Leaves the consts of the stored values in `stored`, by id. */
static void select_preamble(Selector *s, Operand **stored)
{
    Group group = {.first = s->plan->results};
    s->part = PLACED_IN_PREAMBLE;
    IR_FOR_BLOCKS (block, s->old) {
        IR_FOR_INSTRS (instr, block) {
            const Value *dest = instr->dests;
            if (!instr->dest_count || !(s->plan->placements[dest->id] & PLACED_IN_PREAMBLE))
                continue;
            select_instr(s, instr);
            if (!(s->plan->placements[dest->id] & PLACED_STORED))
                continue;
            /* A vector is stored as it lies. */
            if (dest->type.count > 1)
                store_group(s, &group);
            stored[dest->id] = RAW_ARRAY(s->scratch, Operand, adreno_part_count(dest->type));
            for (unsigned i = 0; i < adreno_part_count(dest->type); i++) {
                Operand part = s->parts[dest->id][i];
                bool as_float = part.half && read_as_float(dest);
                group.parts[group.count] = as_float
                                               ? adreno_convert(s, ADRENO_TYPE_F16, ADRENO_TYPE_F32, part)
                                               : adreno_resize(s, part, false);
                stored[dest->id][i] = (Operand){.kind = as_float ? OPERAND_FLOAT_CONST : OPERAND_CONST,
                                                .bits = group.first + group.count++,
                                                .half = part.half};
                if (group.count == COUNT_OF(group.parts) || (i && i + 1 == dest->type.count))
                    store_group(s, &group);
            }
        }
    }
    store_group(s, &group);
}

/* Returns the block that it runs in, and leaves the cursor in the body's first. */
static Block *add_preamble(Selector *s)
{
    Shader *shader = s->shader;
    Block *preamble = ir_block_new(shader), *bypass = ir_block_new(shader), *body = ir_block_new(shader);
    adreno_put(s, adreno_new(s, MACRO_PREAMBLE, false, 0, 0));
    link(shader, shader->first, bypass);
    link(shader, shader->first, preamble);

    Operand **stored = NEW_ARRAY(s->scratch, Operand *, s->old->value_count);
    ir_block_append(shader, preamble);
    preamble->flags = BLOCK_UNIFORM | BLOCK_PREAMBLE;
    adreno_enter_block(s, preamble);
    select_preamble(s, stored);

    jump(s);
    link(shader, preamble, body);
    s->parts = stored;

    /* Being empty, the bypass settles where the body finds the inputs; the preamble must put them back. */
    ir_block_append(shader, bypass);
    adreno_enter_block(s, bypass);
    jump(s);
    link(shader, bypass, body);
    ir_block_append(shader, body);
    adreno_enter_block(s, body);
    return preamble;
}

static Value *new_phi(Selector *s, const Block *old, bool half, unsigned count)
{
    Instr *phi = ir_instr_new(s->shader, IR_PHI, 1, old->edges[CFG_LOGICAL].preds.count);
    adreno_set_dest(phi->dests, half, count);
    IR_FOR_SRCS (src, phi)
        src->units = (uint8_t)ir_units(phi->dests);
    return adreno_put(s, phi)->dests;
}

static Value **array_end(const Selector *s, const Block *old, unsigned array)
{
    return &s->array_ends[old->index * MAX_REGISTER_ARRAYS + array];
}

/* An array gets a phi at each loop header, and wherever its versions differ. The phi's index names it. */
static void enter_arrays(Selector *s, const Block *old)
{
    const Edges *edges = &old->edges[CFG_LOGICAL];
    for (unsigned i = 0; i < s->register_array_count && edges->preds.count; i++) {
        Value *whole = *array_end(s, edges->preds.items[0], i);
        bool differs = old->kind == BLOCK_HEADER;
        for (uint32_t pred = 1; pred < edges->preds.count; pred++)
            differs |= *array_end(s, edges->preds.items[pred], i) != whole;
        if (differs) {
            const Local *local = &s->old->locals.items[s->register_arrays[i]];
            whole = new_phi(s, old, local->bits < 32, local->length);
            whole->def->index = i;
        }
        s->arrays[s->register_arrays[i]].whole = whole;
        s->arrays[s->register_arrays[i]].is_split = false;
    }
}

static void select_branch(Selector *s, const Instr *instr)
{
    const Value *condition = ir_src(instr, 0);
    bool divergent = condition->flags & VALUE_DIVERGENT, inverted = false;
    for (; made_by(s, condition, IR_NOT); condition = ir_src(condition->def, 0))
        inverted = !inverted;

    const Instr *def = condition->def;
    if (!inverted && def->block == instr->block &&
        (def->op == IR_VOTE_ANY || def->op == IR_VOTE_ALL || (def->op == IR_ELECT && instr->op == IR_IF))) {
        Instr *vote = adreno_new(s,
                                 def->op == IR_ELECT      ? ADRENO_GETONE
                                 : def->op == IR_VOTE_ANY ? ADRENO_BANY
                                                          : ADRENO_BALL,
                                 false, 0, def->src_count);
        if (def->src_count)
            adreno_set_predicate(s, vote->srcs, ir_src(def, 0), 0);
        adreno_put(s, vote)->block->flags |= def->src_count ? 0 : BLOCK_DIVERGES;
        return;
    }

    /* Testing two predicates spares the AND or OR, and the wait for its sources. */
    bool pair = (def->op == IR_AND || def->op == IR_OR) && made_by(s, condition, def->op) &&
                ir_has_one_use(condition);
    for (unsigned i = 0; pair && i < 2; i++)
        pair = source(s, def, i).value && source(s, def, i).value->def->block == s->cursor.block;
    AdrenoOpcode opcode = !pair ? ADRENO_BR : (def->op == IR_AND) != inverted ? ADRENO_BRAA : ADRENO_BRAO;
    Instr *branch = adreno_new(s, opcode, false, 0, 1 + pair);
    for (unsigned i = 0; i < branch->src_count; i++) {
        branch->srcs[i].mods = inverted ? MOD_NEG : 0;
        adreno_set_predicate(s, &branch->srcs[i], pair ? ir_src(def, i) : condition, i);
    }
    adreno_put(s, branch)->block->flags |= divergent ? BLOCK_DIVERGES : 0;
}

static void select_block(Selector *s, const Block *old)
{
    enter_arrays(s, old);
    IR_FOR_INSTRS (instr, old) {
        if (instr->dest_count && (!(s->plan->placements[instr->dests->id] & PLACED_IN_BODY)))
            continue;
        if (instr->op == IR_PHI) {
            Operand *parts = adreno_define(s, instr->dests);
            for (unsigned i = 0; i < adreno_part_count(instr->dests->type); i++)
                parts[i] = value_operand(new_phi(s, old, instr->dests->type.bits < 32, 1));
        } else if (instr != old->last) {
            select_instr(s, instr);
        }
    }
    for (unsigned i = 0; i < s->register_array_count; i++)
        *array_end(s, old, i) = adreno_whole_array(s, s->register_arrays[i]);
}

static void select_terminator(Selector *s, const Instr *instr)
{
    s->location = instr->location;
    if (instr->op == IR_JUMP)
        jump(s);
    else if (instr->op == IR_END)
        adreno_select_end(s);
    else
        select_branch(s, instr);
}

static void fill_phis(Selector *s, const Block *old, Block *const *blocks)
{
    const Edges *edges = &old->edges[CFG_LOGICAL];
    Block *block = blocks[old->index];
    for (uint32_t i = 0; block->first->op == IR_PHI && i < edges->preds.count; i++) {
        const Block *pred = edges->preds.items[i];
        uint32_t edge = ir_pred_index(block, CFG_LOGICAL, blocks[pred->index]);
        s->cursor = ir_before_terminator(blocks[pred->index]);
        IR_FOR_PHIS (phi, old) {
            bool selected = s->plan->placements[phi->dests->id] & PLACED_IN_BODY;
            for (unsigned part = 0; selected && part < adreno_part_count(phi->dests->type); part++)
                adreno_set_copied(s, &s->parts[phi->dests->id][part].value->def->srcs[edge],
                                  s->parts[ir_src(phi, i)->id][part]);
        }
        IR_FOR_PHIS (phi, block)
            if (phi->dests->type.count > 1)
                ir_set_src(&phi->srcs[edge], *array_end(s, pred, phi->index));
    }
}

/* An `if` whose work has all gone to the preamble leaves no trace: its blocks join the one before. */
static bool is_dropped(const Selector *s, const Block *old)
{
    const Construct *construct = old->kind == BLOCK_MERGE ? old->construct : old->within;
    return construct && !s->plan->kept[construct->index];
}

static uint32_t flags_of(const Block *old, Block *const *blocks)
{
    const Construct *around = old->within;
    if (!around)
        return BLOCK_TOP_LEVEL | BLOCK_UNIFORM;
    bool diverges = around->is_loop ? opt_loop_is_divergent(around)
                                    : ir_src(around->before->last, 0)->flags & VALUE_DIVERGENT;
    return diverges ? 0 : blocks[around->before->index]->flags & BLOCK_UNIFORM;
}

static void select_body(Selector *s)
{
    Block **blocks = RAW_ARRAY(s->scratch, Block *, s->old->block_count);
    IR_FOR_BLOCKS (old, s->old)
        blocks[old->index] = !old->prev           ? s->cursor.block
                             : is_dropped(s, old) ? blocks[old->index - 1]
                                                  : ir_block_new(s->shader);
    s->part = PLACED_IN_BODY;
    IR_FOR_BLOCKS (old, s->old) {
        Block *block = blocks[old->index];
        if (!is_dropped(s, old)) {
            if (old->prev)
                ir_block_append(s->shader, block);
            block->loop_depth = old->loop_depth;
            block->flags = flags_of(old, blocks);
            adreno_enter_block(s, block);
        }
        select_block(s, old);
        if (old->next && is_dropped(s, old->next))
            continue;
        select_terminator(s, old->last);
        for (unsigned i = 0; i < 2; i++) {
            const Block *next = old->edges[CFG_LOGICAL].succs[i];
            if (next)
                link(s->shader, block, blocks[next->index]);
            if (next && next->index <= old->index && old->kind != BLOCK_STAY)
                block->flags |= BLOCK_RECONVERGES;
        }
    }
    IR_FOR_BLOCKS (old, s->old)
        if (!is_dropped(s, old))
            fill_phis(s, old, blocks);
}

static void select_shader(Shader *shader)
{
    Arena *scratch = &shader->context->scratch;
    Selector *s = NEW(scratch, Selector);
    s->plan = adreno_plan(shader);
    s->old = ir_take_body(shader);
    shader->machine = &adreno_machine;
    s->shader = shader;
    s->chip = adreno_chip(shader);
    s->launch = &adreno_backend(shader)->launch;
    s->scratch = scratch;
    s->parts = NEW_ARRAY(scratch, Operand *, s->old->value_count);

    adreno_enter_block(s, shader->first);
    adreno_make_inputs(s);
    adreno_place_arrays(s);
    s->preamble = s->plan->has_preamble ? add_preamble(s) : NULL;
    adreno_take_inputs(s);
    select_body(s);
    /* Only now are all literals known. */
    if (s->preamble) {
        adreno_enter_block(s, s->preamble);
        s->cursor = ir_block_start(s->preamble);
    }
    s->location = 0;
    adreno_load_consts(s);
    ir_remove_dead_code(shader);
}

const Pass adreno_select = {"select", select_shader, false};
