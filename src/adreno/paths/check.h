/* The check of waits and hazards over all paths of an object's code. */
#ifndef SHOAL_ADRENO_PATHS_CHECK_H
#define SHOAL_ADRENO_PATHS_CHECK_H

#include "codegen/paths/findings.h"

Findings adreno_check_paths(Context *context, const uint8_t *bytes, size_t size);

#endif
