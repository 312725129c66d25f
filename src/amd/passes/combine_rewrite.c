/* How the combiner's rules find what computes a source, and replace an instruction. */
#include "amd/passes/combine.h"

Candidate amd_candidate(const Instr *instr)
{
    Candidate candidate = {.op = amd_op(instr), .count = MIN(instr->src_count, COUNT_OF(candidate.srcs))};
    candidate.imm.generic = instr->imm;
    for (unsigned i = 0; i < candidate.count; i++)
        candidate.srcs[i] = amd_operand(&instr->srcs[i]);
    return candidate;
}

bool amd_offer(Combiner *c, Instr *instr, const Candidate *candidate)
{
    if (!amd_is_encodable(c->shader, candidate))
        return false;
    Value *old[COUNT_OF(candidate->srcs)];
    unsigned count = instr->src_count;
    for (unsigned i = 0; i < count; i++)
        old[i] = ir_src(instr, i);
    if (candidate->count != count)
        ir_resize_srcs(c->shader, instr, candidate->count);
    for (unsigned i = 0; i < candidate->count; i++)
        amd_set_src(&instr->srcs[i], candidate->srcs[i]);
    amd_set_op(instr, candidate->op);
    instr->imm = candidate->imm.generic;
    for (unsigned i = 0; i < count; i++)
        if (old[i] && old[i]->def->block && ir_is_dead(c->shader, old[i]->def))
            ir_remove_with_dead_sources(c->shader, old[i]->def);
    return true;
}

/* A register that is not a value may hold something else by the time of the user. */
static bool reads_only_values(const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src->kind == SRC_REGISTER || (src->kind == SRC_VALUE && src->cls > CLASS_SGPR))
            return false;
    return true;
}

Instr *amd_producer(const Src *src)
{
    Instr *def = src->value ? src->value->def : NULL;
    return def && src->value == def->dests && amd_is_plain(def) && reads_only_values(def) ? def : NULL;
}

Instr *amd_sole_producer(const Src *src)
{
    return src->value && ir_has_one_use(src->value) &&
                   src->value->def->block->loop_depth >= src->user->block->loop_depth
               ? amd_producer(src)
               : NULL;
}
