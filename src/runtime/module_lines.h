/* Places for a module that has no source lines. */
#ifndef SHOAL_RUNTIME_MODULE_LINES_H
#define SHOAL_RUNTIME_MODULE_LINES_H

#include "frontend/module.h"

/* For an instrumented shader with no line at all, gives each instruction the line that it has in its SPIR-V
 * assembly or, for a binary, in the output of `spirv-dis --no-header`. */
void supply_missing_lines(Shader *shader, const Spirv *spirv, const char *name);

#endif
