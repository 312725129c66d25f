/* Jump threading and fall-through, after allocation: a jump to a block that holds only a jump goes straight
 * to its target, and no block jumps to the next one that is emitted. The order of blocks stays.
 *
 *     A: branch c, B, C    B: jump D    C: ...    D: ...    =>    A: branch c, D    C: ...    D: ... */
#include "codegen/codegen.h"

static bool is_empty(const Block *block, uint32_t kept_flags)
{
    return block->prev && block->first->op == IR_JUMP && !(block->flags & kept_flags);
}

/* By block: where control really goes from its start. Back edges are followed last. */
static Block **thread_jumps(const Shader *shader, uint32_t kept_flags)
{
    Block **leads_to = RAW_ARRAY(&shader->context->scratch, Block *, shader->block_count);
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        Block *succ = block->edges[CFG_LINEAR].succs[0];
        if (!is_empty(block, kept_flags) || !succ || succ == block)
            leads_to[block->index] = block;
        else
            leads_to[block->index] = succ->index > block->index ? leads_to[succ->index] : succ;
    }
    for (uint32_t i = 0; i < shader->block_count; i++) {
        if (leads_to[i]->index < i)
            leads_to[i] = leads_to[leads_to[i]->index];
    }
    return leads_to;
}

BranchPlan *codegen_plan_branches(Shader *shader, uint32_t kept_flags)
{
    BranchPlan *plans = RAW_ARRAY(&shader->context->scratch, BranchPlan, shader->block_count);
    Block *const *leads_to = thread_jumps(shader, kept_flags);
    IR_FOR_BLOCKS (block, shader)
        plans[block->index] = (BranchPlan){.skipped = block->prev && !(block->flags & kept_flags)};
    IR_FOR_BLOCKS (block, shader) {
        BranchPlan *plan = &plans[block->index];
        Block *const *succs = block->edges[CFG_LINEAR].succs;
        plan->jump = succs[0] ? leads_to[succs[succs[1] != NULL]->index] : NULL;
        plan->branch = succs[1] ? leads_to[succs[0]->index] : NULL;
        if (plan->branch == plan->jump)
            plan->branch = NULL;
        if (plan->jump && !plan->skipped)
            plans[plan->jump->index].skipped = false;
        if (plan->branch && !plan->skipped)
            plans[plan->branch->index].skipped = false;
    }
    Block *following = NULL;
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        BranchPlan *plan = &plans[block->index];
        if (plan->skipped)
            continue;
        /* With neither next, the conditional branch takes the back edge, which is the common case. */
        if (plan->branch && plan->jump != following &&
            (plan->branch == following || plan->jump->index <= block->index)) {
            plan->inverted = true;
            Block *taken = plan->branch;
            plan->branch = plan->jump;
            plan->jump = taken;
        }
        if (plan->jump == following)
            plan->jump = NULL;
        following = block;
    }
    return plans;
}
