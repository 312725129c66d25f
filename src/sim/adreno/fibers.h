/* Sets of the fibers of a wave. */
#ifndef SHOAL_SIM_ADRENO_FIBERS_H
#define SHOAL_SIM_ADRENO_FIBERS_H

#include "sim/executor.h"
#include "support/bits.h"

__extension__ typedef unsigned __int128 Lanes;
#define ALL_LANES (~(Lanes)0)

static inline Lanes lane_bit(unsigned lane)
{
    return (Lanes)1 << lane;
}

static inline bool has_lane(Lanes lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

/* Lanes 0 to `count` - 1. */
static inline Lanes first_lanes(unsigned count)
{
    return count ? ALL_LANES >> (MAX_LANES - count) : 0;
}

/* MAX_LANES for none. */
static inline unsigned first_lane(Lanes lanes)
{
    if (!lanes)
        return MAX_LANES;
    return (uint64_t)lanes ? lowest_bit((uint64_t)lanes) : 64 + lowest_bit(lanes >> 64);
}

/* One past the last; 0 for none. */
static inline unsigned end_lane(Lanes lanes)
{
    if (!lanes)
        return 0;
    return lanes >> 64 ? 65 + highest_bit(lanes >> 64) : 1 + highest_bit((uint64_t)lanes);
}

/* FOR_SPAN also visits the lanes between those of the set, which is faster where that does no harm. */
#define FOR_SPAN(lane, lanes)                                                                                \
    for (unsigned lane = first_lane(lanes), end_ = end_lane(lanes); lane < end_; lane++)
#define FOR_LANES(lane, lanes)                                                                               \
    for (Lanes rest_ = (lanes); rest_; rest_ = 0)                                                            \
        for (unsigned lane; rest_ && (lane = first_lane(rest_), true); rest_ &= rest_ - 1)

#endif
