/* Short sequences that many kinds of instruction need. */
#ifndef SHOAL_ADRENO_SELECT_ARITHMETIC_H
#define SHOAL_ADRENO_SELECT_ARITHMETIC_H

#include "adreno/select/operands.h"

SelOperand adreno_choose(Selector *s, SelOperand condition, SelOperand if_true, SelOperand if_false);
SelOperand adreno_add_literal(Selector *s, SelOperand operand, uint32_t addend);
SelOperand adreno_multiply(Selector *s, SelOperand a, uint32_t a_bound, SelOperand b, uint32_t b_bound);
/* Writes a generic boolean to a predicate, and makes `src` read it. */
void adreno_set_predicate(Selector *s, Src *src, const Value *condition, unsigned predicate);
Value *adreno_to_predicate(Selector *s, SelOperand condition, unsigned predicate);

#endif
