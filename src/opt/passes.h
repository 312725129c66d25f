/* The optimizer's passes, each in the file of its name. pipeline.c says why they stand in their order. */
#ifndef SHOAL_OPT_PASSES_H
#define SHOAL_OPT_PASSES_H

#include "opt/opt.h"

void opt_unroll(Shader *shader);
void opt_promote(Shader *shader); /* lower.c */
void opt_lower(Shader *shader);
void opt_memory(Shader *shader);
void opt_pair(Shader *shader);
void opt_hoist(Shader *shader);
void opt_sink(Shader *shader);
void opt_bit_fields(Shader *shader);
void opt_divergence(Shader *shader);

/* pipeline.c: from now on, all arithmetic that is built is legal. With no target, for a 32-bit one. */
void opt_require_lowering(Shader *shader);

#endif
