/* The instructions and uploads that fill the const file. */
#ifndef SHOAL_ADRENO_SELECT_CONSTS_H
#define SHOAL_ADRENO_SELECT_CONSTS_H

#include "adreno/select/selector.h"

void adreno_store_consts(Selector *s, uint32_t first, const SelOperand *parts, unsigned count);
/* All but the preamble's results. */
void adreno_load_consts(Selector *s);

#endif
