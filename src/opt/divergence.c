/* Marks the values that may differ between the active lanes of a wave.
 *
 * Everything starts uniform, and divergence spreads along uses from what is divergent by nature. Since a
 * value leaves a construct only through a phi, a divergent branch affects only the phis after it. */
#include "opt/known_bits.h"
#include "opt/passes.h"

typedef struct Spread {
    Arena *arena;
    VEC(Value *) pending;
    uint64_t *divergent_constructs;
    bool has_wave_registers;
} Spread;

static bool is_divergent_by_nature(const Lowering *lowering, const Instr *instr)
{
    switch (instr->op) {
    case IR_SYSTEM_VALUE:
        if (instr->imm.system.which == SYSTEM_VIEW_INDEX)
            return lowering && lowering->mixes_views;
        return !facts_is_uniform_system_value(instr->imm.system.which);
    case IR_LOAD:
    case IR_IMAGE_LOAD:
        return instr->spaces == SPACE_SCRATCH ||
               (lowering && lowering->loads_tear && !facts_is_unchanging(instr));
    case IR_REDUCE:
        return instr->imm.reduce.cluster != 0;
    /* A quad that a branch has split gets any value, which must not stand for the whole wave. */
    case IR_DDX:
    case IR_DDY:
    case IR_SAMPLE:
    case IR_QUERY_LOD:
        return lowering && lowering->scalar_unit && instr->block->within && ir_needs_helpers(instr);
    case IR_LOAD_LOCAL:
    case IR_ATOMIC:
    case IR_IMAGE_ATOMIC:
    case IR_ELECT:
    case IR_SCAN:
    case IR_LOAD_INPUT:
    case IR_LOAD_VERTEX:
    case IR_BARYCENTRIC:
    case IR_INTERPOLATE:
    case IR_IS_HELPER:
        return true;
    default:
        return false;
    }
}

static bool is_uniform_by_nature(const Instr *instr)
{
    return instr->op == IR_BALLOT || instr->op == IR_VOTE_ANY || instr->op == IR_VOTE_ALL ||
           instr->op == IR_READ_FIRST || instr->op == IR_READ_LANE || instr->op == IR_REDUCE;
}

static void mark(Spread *spread, Instr *instr)
{
    IR_FOR_DESTS (dest, instr) {
        if (dest->flags & VALUE_DIVERGENT)
            return;
        dest->flags |= VALUE_DIVERGENT;
        PUSH(spread->arena, spread->pending, dest);
    }
}

static void mark_phis_after(Spread *spread, const Instr *branch)
{
    const Construct *construct = branch->op == IR_IF ? branch->block->next->construct : branch->block->within;
    if (bitset_has(spread->divergent_constructs, construct->index))
        return;
    bitset_add(spread->divergent_constructs, construct->index);
    /* The lanes of an arm that defines nothing get the other's value only if the wave holds it for them. */
    bool shares = spread->has_wave_registers && !construct->is_loop;
    IR_FOR_PHIS (phi, construct->after) {
        if (!shares || (!ir_is_undef(ir_src(phi, 0)) && !ir_is_undef(ir_src(phi, 1))))
            mark(spread, phi);
    }
}

void opt_divergence(Shader *shader)
{
    Spread spread = {.arena = &shader->context->scratch,
                     .has_wave_registers = shader->lowering && shader->lowering->scalar_unit};
    spread.divergent_constructs = bitset_new(spread.arena, shader->construct_count);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_DESTS (dest, instr)
                dest->flags &= (uint8_t)~VALUE_DIVERGENT;
            if (is_divergent_by_nature(shader->lowering, instr))
                mark(&spread, instr);
        }
    }
    while (spread.pending.count) {
        const Value *value = spread.pending.items[--spread.pending.count];
        IR_FOR_USES (use, value) {
            if (use->user->op == IR_IF || use->user->op == IR_BREAK_IF)
                mark_phis_after(&spread, use->user);
            else if (!is_uniform_by_nature(use->user))
                mark(&spread, use->user);
        }
    }
}

bool opt_loop_is_divergent(const Construct *loop)
{
    const Edges *exit = &loop->after->edges[CFG_LOGICAL];
    for (uint32_t i = 0; i < exit->preds.count; i++) {
        if (ir_src(exit->preds.items[i]->prev->last, 0)->flags & VALUE_DIVERGENT)
            return true;
    }
    return false;
}
