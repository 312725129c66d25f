/* The source lines that a module lacks. */
#ifndef SHOAL_RUNTIME_MODULE_LINES_H
#define SHOAL_RUNTIME_MODULE_LINES_H

#include "frontend/module.h"

/* For an instrumented shader with no line at all, gives each instruction the line that it has in its SPIR-V
 * assembly or, for a binary, in the output of `spirv-dis --no-header`. */
void supply_missing_lines(Shader *shader, const Spirv *spirv, const char *name);
/* In the host's byte order. */
uint32_t module_word(const Spirv *spirv, size_t index);

/* condition_lines.c */

void place_bare_conditions(Shader *shader, const Spirv *spirv);

#endif
