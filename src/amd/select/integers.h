/* Integer arithmetic on machine operands. These pick the scalar unit unless an operand is in a VGPR. */
#ifndef SHOAL_AMD_SELECT_INTEGERS_H
#define SHOAL_AMD_SELECT_INTEGERS_H

#include "amd/select/selector.h"

/* The vector opcode that does `op` on 32 bits, or AMD_NONE. */
AmdOp amd_vector_integer_op(const Selector *s, IrOp op);
/* `b` is ignored if `op` has one source. */
AmdOperand amd_integer(Selector *s, IrOp op, AmdOperand a, AmdOperand b);
AmdOperand amd_add64(Selector *s, IrOp op, AmdOperand a, AmdOperand b); /* or subtracts */
AmdOperand amd_extract(Selector *s, AmdOperand from, unsigned offset, unsigned bits, bool is_signed);
AmdOperand amd_pack_halves(Selector *s, AmdOperand low, AmdOperand high);
/* Steps from a value shifted right by 16 to the value itself, and says so. */
bool amd_take_high_half(AmdOperand *half);
/* A source of a packed instruction: its halves may come from either half of one register. */
AmdOperand amd_get_pair(Selector *s, Value *value, bool is_float);
/* The same for a collect of two halves, if they lie in one register; else SRC_UNDEF. */
AmdOperand amd_pair_in_place(Selector *s, const Instr *collect, bool is_float);

#endif
