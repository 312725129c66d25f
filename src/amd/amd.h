/* The AMD targets. */
#ifndef SHOAL_AMD_AMD_H
#define SHOAL_AMD_AMD_H

#include "codegen/target.h"

extern const Target amd_targets[];
extern const unsigned amd_target_count;

#endif
