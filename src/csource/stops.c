/* Where an invocation stops to let the others catch up (see runtime.c.in), and what is live there. */
#include "csource/writer.h"

typedef struct LiveWalk {
    CWriter *w;
    Liveness *live; /* to report to; NULL while walking backward */
    const Block *block;
    uint32_t *position; /* by variable: 1 + its index in `members`, or 0 */
    VEC(uint32_t) members;
} LiveWalk;

static void number_stops(CWriter *w)
{
    uint64_t *meets = bitset_new(w->arena, w->shader->construct_count);
    IR_FOR_BLOCKS (block, w->shader) {
        IR_FOR_INSTRS (instr, block) {
            bool is_subgroup = instr->op == IR_BARRIER ? instr->imm.barrier.execution == SCOPE_SUBGROUP
                                                       : ir_generic_ops[instr->op].flags & OP_CONVERGENT;
            for (const Construct *c = block->within; is_subgroup && c && !bitset_has(meets, c->index);
                 c = c->parent)
                bitset_add(meets, c->index);
            bool is_back_edge = instr->op == IR_JUMP && block->next->kind == BLOCK_EXIT;
            bool stops = is_subgroup ||
                         (instr->op == IR_BARRIER && instr->imm.barrier.execution != SCOPE_NONE) ||
                         (is_back_edge && bitset_has(meets, block->within->index));
            instr->index = w->stops.count;
            PUSH(w->arena, w->stops, stops ? ++w->stop_count : 0);
        }
    }
}

static void note(LiveWalk *walk, uint32_t variable, bool is_use)
{
    uint32_t *position = &walk->position[variable];
    if (walk->live && is_use) {
        liveness_use(walk->live, walk->block, variable, CFG_LOGICAL);
    } else if (walk->live) {
        liveness_define(walk->live, walk->block, variable);
    } else if (is_use && !*position) {
        PUSH(walk->w->arena, walk->members, variable);
        *position = walk->members.count;
    } else if (!is_use && *position) {
        uint32_t last = walk->members.items[--walk->members.count];
        walk->members.items[*position - 1] = last;
        walk->position[last] = *position;
        *position = 0;
    }
}

static void note_uses(LiveWalk *walk, const Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        const Value *value = src->value->def->op == IR_DESCRIPTOR ? ir_src(src->value->def, 0) : src->value;
        if (!ir_is_const(value) && !ir_is_undef(value))
            note(walk, value->id, true);
    }
    if (instr->op == IR_LOAD_LOCAL && !walk->w->locals[instr->imm.local.index].is_array)
        note(walk, walk->w->shader->value_count + instr->imm.local.index, true);
}

static void note_definitions(LiveWalk *walk, const Instr *instr)
{
    const Shader *shader = walk->w->shader;
    IR_FOR_DESTS (dest, instr)
        note(walk, dest->id, false);
    if (instr->op == IR_STORE_LOCAL && ir_is_const(ir_src(instr, 0)) && !ir_const_bits(ir_src(instr, 0)) &&
        !instr->imm.access.offset &&
        ir_src(instr, 1)->type.count == shader->locals.items[instr->imm.local.index].length)
        note(walk, shader->value_count + instr->imm.local.index, false);
}

static void find_saved(LiveWalk *walk, const Liveness *live, const Block *block)
{
    CWriter *w = walk->w;
    while (walk->members.count)
        note(walk, LAST(walk->members), false);
    for (unsigned s = 0; s < 2 && block->edges[CFG_LOGICAL].succs[s]; s++) {
        const LiveSet *set = &live->live_in[block->edges[CFG_LOGICAL].succs[s]->index];
        for (uint32_t i = 0; i < set->count; i++)
            note(walk, set->items[i], true);
    }
    IR_FOR_INSTRS_REVERSE (instr, block) {
        note_definitions(walk, instr);
        note_uses(walk, instr);
        if (!c_stop_at(w, instr))
            continue;
        LiveSet *saved = &w->saved[c_stop_at(w, instr)];
        saved->items = RAW_ARRAY(w->arena, uint32_t, walk->members.count);
        for (; saved->count < walk->members.count; saved->count++)
            saved->items[saved->count] = walk->members.items[saved->count];
    }
}

void c_find_stops(CWriter *w)
{
    Shader *shader = w->shader;
    number_stops(w);
    if (!w->stop_count)
        return;
    uint32_t variable_count = shader->value_count + shader->locals.count;
    Liveness *live = liveness_new(shader, variable_count);
    LiveWalk walk = {.w = w, .live = live, .position = NEW_ARRAY(w->arena, uint32_t, variable_count)};
    IR_FOR_BLOCKS (block, shader) {
        walk.block = block;
        IR_FOR_INSTRS (instr, block) {
            note_uses(&walk, instr);
            note_definitions(&walk, instr);
        }
    }
    liveness_solve(live);
    walk.live = NULL;
    w->saved = NEW_ARRAY(w->arena, LiveSet, w->stop_count + 1);
    IR_FOR_BLOCKS (block, shader)
        find_saved(&walk, live, block);
}
