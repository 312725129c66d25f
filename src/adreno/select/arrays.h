/* Keeping the arrays that are in registers in SSA form across blocks. */
#ifndef SHOAL_ADRENO_SELECT_ARRAYS_H
#define SHOAL_ADRENO_SELECT_ARRAYS_H

#include "adreno/select/selector.h"

void adreno_place_arrays(Selector *s);
/* These take generic blocks, and are for a shader with arrays in registers. */
void adreno_enter_arrays(Selector *s, const Block *old);
void adreno_leave_arrays(Selector *s, const Block *old);
void adreno_fill_array_phis(Selector *s, const Block *old, const Block *pred, uint32_t edge);

#endif
