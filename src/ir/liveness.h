/* Which variables are live into each block. A variable is any dense number: an SSA value, or something
 * with many definitions. The cost is the total size of the answer, which may be quadratic; so this is for
 * checks, reports and the C back end, and allocation uses live_ranges.h. */
#ifndef SHOAL_IR_LIVENESS_H
#define SHOAL_IR_LIVENESS_H

#include "ir/ir.h"

typedef struct LiveSet {
    uint32_t *items; /* ascending */
    uint32_t count;
} LiveSet;

typedef struct Liveness {
    Shader *shader;
    LiveSet *live_in; /* by block index, once solved */
    uint32_t variable_count;
    struct LiveVariable *variables;
    VEC(struct LiveEvent) events;
} Liveness;

/* In the scratch arena. Report the blocks one at a time, and within each the uses and definitions in
 * program order; then solve. */
Liveness *liveness_new(Shader *shader, uint32_t variable_count);
void liveness_use(Liveness *live, const Block *block, uint32_t variable, Cfg cfg);
void liveness_define(Liveness *live, const Block *block, uint32_t variable);
void liveness_solve(Liveness *live);

bool liveness_is_live_in(const Liveness *live, const Block *block, uint32_t variable);

#endif
