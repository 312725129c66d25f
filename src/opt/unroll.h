/* Loop unrolling, as a plan that a rebuild carries out. */
#ifndef SHOAL_OPT_UNROLL_H
#define SHOAL_OPT_UNROLL_H

#include "ir/rebuild.h"

typedef struct Unroller Unroller;

/* Of a shader without dead code. NULL if no loop is to be unrolled. */
Unroller *unroll_plan(Shader *shader);
uint32_t unroll_count(Unroller *unroller, Rebuild *r, const Construct *loop);
/* Whether every index of a Local within a loop is sure to become a constant. */
bool unroll_settles_indices(const Unroller *unroller);
void unroll_alone(Shader *shader, Unroller *unroller);

#endif
