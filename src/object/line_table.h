/* Source lines in objects, as DWARF. */
#ifndef SHOAL_OBJECT_LINE_TABLE_H
#define SHOAL_OBJECT_LINE_TABLE_H

#include "codegen/target.h"

/* Adds debug sections to `compiled->object` from its records. Nothing that is loaded moves. */
void codegen_add_line_table(const Shader *shader, Compiled *compiled);

#endif
