/* The stages of codegen_allocate, apart so that tests can step in between them. */
#ifndef SHOAL_CODEGEN_REGALLOC_ALLOCATE_H
#define SHOAL_CODEGEN_REGALLOC_ALLOCATE_H

#include "codegen/codegen.h"

/* Sets each operand's `reg` and adds moves, swaps, spills and reloads, but leaves the SSA form standing. */
void allocate_registers(Shader *shader);
/* Fails with STATUS_INTERNAL unless every use reads the value that it names. It trusts nothing that the
 * allocator worked out. */
void check_allocation(Shader *shader);

#endif
