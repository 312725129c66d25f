/* What each arithmetic opcode computes: the one definition, for folding and for the interpreter. */
#ifndef SHOAL_IR_EVALUATE_H
#define SHOAL_IR_EVALUATE_H

#include "ir/ir.h"

/* For an OP_EVALUATES opcode. `type` is the result's, and `src_bits` the width of the first source (of
 * the second, for `select`). Operands are extended with zeros, a 2x16 pair is packed in 32 bits, and so is
 * the result. `modes` is Shader.float_modes. */
uint64_t ir_evaluate(IrOp op, Type type, unsigned src_bits, const uint64_t srcs[3], const FloatMode modes[3]);

/* The comparison that is true exactly when `op` is false, or IR_CONST if there is none. */
static inline IrOp ir_opposite_comparison(unsigned op)
{
    static const uint8_t opposites[IR_OP_COUNT] = {
        [IR_IEQ] = IR_INE, [IR_INE] = IR_IEQ, [IR_ULT] = IR_UGE, [IR_UGE] = IR_ULT,
        [IR_SLT] = IR_SGE, [IR_SGE] = IR_SLT, [IR_FEQ] = IR_FNE, [IR_FNE] = IR_FEQ};
    return opposites[op];
}

#endif
