/* What built-ins and extensions take from the subgroup operations. */
#ifndef SHOAL_SPIRV_SUBGROUPS_H
#define SHOAL_SPIRV_SUBGROUPS_H

#include "spirv/reader.h"

enum { BALLOT_WORDS = 4 };

Value *spv_lane_mask(Reader *r, uint32_t built_in, unsigned index);
void spv_build_ballot(Reader *r, Value *vote, Value **words);
Value *spv_ballot_has(Reader *r, Value *const *words, Value *lane);

#endif
