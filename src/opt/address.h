/* Constant offsets of addresses. */
#ifndef SHOAL_OPT_ADDRESS_H
#define SHOAL_OPT_ADDRESS_H

#include "ir/rebuild.h"

/* Moves what is constant in the offset of a load, store or atomic to its immediate. */
void address_gather_constants(Builder *b, Value **offset, InstrTemplate *access);
/* Likewise for a global address. It looks at the old one, whose 64-bit sums are still whole. */
void address_gather_base(Rebuild *r, const Instr *instr, Value **base, Value *offset, InstrTemplate *access);

/* Whether address_gather_constants() might find a constant. */
bool address_has_constant(const Value *offset, unsigned depth);

#endif
