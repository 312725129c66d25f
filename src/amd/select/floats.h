/* Float arithmetic and conversions. */
#ifndef SHOAL_AMD_SELECT_FLOATS_H
#define SHOAL_AMD_SELECT_FLOATS_H

#include "amd/select/selector.h"

void amd_select_float(Selector *s, Instr *instr);
void amd_select_product(Selector *s, Instr *instr);
void amd_select_sum(Selector *s, Instr *instr);
void amd_select_sign(Selector *s, Instr *instr); /* fneg and fabs */
void amd_select_conversion(Selector *s, Instr *instr);
/* Whether packed arithmetic alone reads the vector, and picks its halves from where they lie. */
bool amd_defer_pair(Selector *s, const Instr *collect);

#endif
