/* Reading varyings. */
#ifndef SHOAL_ADRENO_SELECT_VARYINGS_H
#define SHOAL_ADRENO_SELECT_VARYINGS_H

#include "adreno/select/selector.h"

/* Done at the start, while whole quads are active: interpolation is defined in divergent code too. */
void adreno_find_planes(Selector *s);
/* Flat if there are no `barycentrics`. */
SelOperand adreno_read_varying(Selector *s, unsigned slot, unsigned component, Value *barycentrics,
                               bool half);
/* How far a sample lies from the pixel's centre. */
void adreno_sample_offset(Selector *s, SelOperand sample, SelOperand offset[2]);
/* The type, of `bits` bits, of the component of `varyings` that an instruction loads or stores. */
AdrenoType adreno_varying_type(const Varying *varyings, uint32_t count, const Instr *access, unsigned bits);

#endif
