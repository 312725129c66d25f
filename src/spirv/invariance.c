/* Makes exact all that an Invariant output is computed from. What the builder did on the way depends only
 * on an expression's operands, so it is the same in every shader; later rewrites also look at other uses. */
#include "spirv/reader.h"

static void mark_sources(Reader *r, const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        PUSH(r->arena, r->invariant_outputs, src->value);
}

/* Any condition or store may decide what a phi or a Local holds. */
static void mark_all(Reader *r, IrOp first, IrOp last)
{
    IR_FOR_BLOCKS (block, r->shader) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->op >= first && instr->op <= last)
                mark_sources(r, instr);
        }
    }
}

void spv_mark_invariant(Reader *r)
{
    if (!r->invariant_outputs.count)
        return;
    uint64_t *seen = bitset_new(r->arena, r->shader->value_count);
    bool through_phi = false, through_local = false;
    while (r->invariant_outputs.count) {
        const Value *value = r->invariant_outputs.items[--r->invariant_outputs.count];
        Instr *def = value->def;
        if (bitset_has(seen, value->id))
            continue;
        bitset_add(seen, value->id);
        if (ir_generic_ops[def->op].flags & OP_EVALUATES)
            def->flags |= INSTR_EXACT;
        mark_sources(r, def);
        if (def->op == IR_PHI && !through_phi) {
            through_phi = true;
            mark_all(r, IR_IF, IR_BREAK_IF);
        } else if (def->op == IR_LOAD_LOCAL && !through_local) {
            through_local = true;
            mark_all(r, IR_STORE_LOCAL, IR_STORE_LOCAL);
            mark_all(r, IR_IF, IR_BREAK_IF);
        }
    }
}
