/* What each arithmetic opcode computes: the one definition, for folding and for the interpreter. */
#ifndef SHOAL_IR_EVALUATE_H
#define SHOAL_IR_EVALUATE_H

#include "ir/ir.h"

/* For an OP_EVALUATES opcode. `type` is the result's, and `src_bits` the width of the first source (of
 * the second, for `select`). Operands are extended with zeros, a 2x16 pair is packed in 32 bits, and so is
 * the result. `modes` is Shader.float_modes. */
uint64_t ir_evaluate(IrOp op, Type type, unsigned src_bits, const uint64_t srcs[3], const FloatMode modes[3]);

#endif
