/* Invariant outputs; see invariance.c. */
#ifndef SHOAL_SPIRV_INVARIANCE_H
#define SHOAL_SPIRV_INVARIANCE_H

#include "spirv/reader.h"

void spv_mark_invariant(Reader *r);

#endif
