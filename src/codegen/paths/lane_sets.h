/* Sets of lanes, as reduced ordered binary decision diagrams (Bryant, 1986). A variable is one lane's bit of
 * some mask, and a set says which combinations of those bits a lane in it can have. Equal sets have equal
 * numbers. */
#ifndef SHOAL_CODEGEN_PATHS_LANE_SETS_H
#define SHOAL_CODEGEN_PATHS_LANE_SETS_H

#include "support/context.h"

typedef uint32_t LaneSet;
enum { NO_LANE, EVERY_LANE };

typedef struct LaneSets LaneSets;

/* Diagrams can grow exponentially, so only `budget` steps are taken. After that, results mean nothing. */
LaneSets *lane_sets_new(Arena *arena, uint64_t budget);
bool lane_sets_exhausted(const LaneSets *sets);

LaneSet lanes_with(LaneSets *sets, uint32_t variable);
LaneSet lanes_select(LaneSets *sets, LaneSet condition, LaneSet then, LaneSet otherwise);
/* Forgets every variable but those of `kept`, an intersection of lanes_with(). */
LaneSet lanes_project(LaneSets *sets, LaneSet lanes, LaneSet kept);

static inline LaneSet lanes_and(LaneSets *sets, LaneSet a, LaneSet b)
{
    return lanes_select(sets, a, b, NO_LANE);
}

static inline LaneSet lanes_or(LaneSets *sets, LaneSet a, LaneSet b)
{
    return lanes_select(sets, a, EVERY_LANE, b);
}

static inline LaneSet lanes_without(LaneSets *sets, LaneSet a, LaneSet b)
{
    return lanes_select(sets, b, NO_LANE, a);
}

#endif
