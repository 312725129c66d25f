/* The Adreno back end's targets. */
#ifndef SHOAL_ADRENO_ADRENO_H
#define SHOAL_ADRENO_ADRENO_H

#include "adreno/isa/chips.h"
#include "codegen/target.h"

extern const Target adreno_targets[ADRENO_CHIP_COUNT];

#endif
