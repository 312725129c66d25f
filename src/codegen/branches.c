/* Threads jumps through the blocks that allocation left empty, and decides which edges fall through. */
#include "codegen/codegen.h"

static bool is_empty(const Block *block, uint32_t kept_flags)
{
    return block->prev && block->first->op == IR_JUMP && !(block->flags & kept_flags);
}

BranchPlan *codegen_plan_branches(Shader *shader, uint32_t kept_flags)
{
    Arena *arena = &shader->context->scratch;
    BranchPlan *plans = NEW_ARRAY(arena, BranchPlan, shader->block_count);
    /* Where control really goes from the start of each block. Back edges are followed afterwards. */
    Block **leads_to = RAW_ARRAY(arena, Block *, shader->block_count);
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        Block *succ = block->edges[CFG_LINEAR].succs[0];
        bool threads = is_empty(block, kept_flags) && succ && succ != block;
        leads_to[block->index] = !threads ? block : succ->index > block->index ? leads_to[succ->index] : succ;
    }
    IR_FOR_BLOCKS (block, shader) {
        Block *through = leads_to[block->index];
        if (through->index < block->index)
            leads_to[block->index] = leads_to[through->index];
        plans[block->index].skipped = block->prev && !(block->flags & kept_flags);
    }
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
