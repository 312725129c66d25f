/* How an instruction names its descriptors. It is not yet put. */
#ifndef SHOAL_ADRENO_SELECT_DESCRIPTORS_H
#define SHOAL_ADRENO_SELECT_DESCRIPTORS_H

#include "adreno/select/operands.h"

/* An index of category 6: an immediate if it fits. */
void adreno_set_index(Selector *s, Src *src, SelOperand index);
/* Names a descriptor in source 2 of a category 6 instruction. */
void adreno_set_resource(Selector *s, Instr *instr, const Value *handle, uint32_t slots_after);
/* Names the descriptors of a category 5 instruction. `sampler` may be NULL. */
void adreno_set_texture(Selector *s, Instr *instr, const Value *image, const Value *sampler);

#endif
