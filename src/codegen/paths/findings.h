/* What the check over all paths finds, a line each. */
#ifndef SHOAL_CODEGEN_PATHS_FINDINGS_H
#define SHOAL_CODEGEN_PATHS_FINDINGS_H

#include "support/context.h"

typedef VEC(const char *) Findings;

#endif
