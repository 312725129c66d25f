/* A row is one 32-bit value for each lane of a wave, and a lane mask is a bit for each. The loops here are
 * written for the compiler to vectorize, in the LANE_LOOPS functions that they are inlined into. */
#ifndef SHOAL_SIM_AMD_ROWS_H
#define SHOAL_SIM_AMD_ROWS_H

#include "sim/lanes.h"
#include "support/bits.h"

enum { LANES = 64, HALF_LANES = 32 };
#define LOW_LANES UINT64_C(0xffffffff)

#define FOR_LANES(lane, mask)                                                                                \
    for (uint64_t left_ = (mask), lane; left_ && (lane = lowest_bit(left_), true); left_ &= left_ - 1)

/* A loop whose rows are either the same or apart, so that its lanes may run in any order. */
#ifdef __clang__
#define EACH_LANE(lane, count) for (size_t lane = 0; lane < (count); lane++)
#else
#define EACH_LANE(lane, count) _Pragma("GCC ivdep") for (size_t lane = 0; lane < (count); lane++)
#endif

/* A line of the host's cache, and its widest vector. */
enum { HOST_LINE = 64 };

/* The block must have HOST_LINE bytes to spare. */
static inline void *align_to_host_line(void *block)
{
    return (char *)block + (0 - (uintptr_t)block) % HOST_LINE;
}

typedef struct Row {
    _Alignas(HOST_LINE) uint32_t lanes[LANES];
} Row;

typedef struct WideRow {
    _Alignas(HOST_LINE) uint64_t lanes[LANES];
} WideRow;

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)
static const uint32_t lane_bits[HALF_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                               FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

#define EIGHT_FROM(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7
static const Row lane_numbers = {{EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24),
                                  EIGHT_FROM(32), EIGHT_FROM(40), EIGHT_FROM(48), EIGHT_FROM(56)}};

ALWAYS_INLINE uint32_t ones_if(bool condition)
{
    return 0 - (uint32_t)condition;
}

ALWAYS_INLINE void fill_row(Row *row, uint32_t value)
{
    EACH_LANE(lane, LANES)
    row->lanes[lane] = value;
}

/* `value` in the lanes of `mask`, and 0 in the others. */
ALWAYS_INLINE void spread_mask(Row *row, uint64_t mask, uint32_t value)
{
    uint32_t low = (uint32_t)mask, high = (uint32_t)(mask >> HALF_LANES);
    EACH_LANE(lane, HALF_LANES)
    {
        row->lanes[lane] = value & ~ones_if(!(low & lane_bits[lane]));
        row->lanes[HALF_LANES + lane] = value & ~ones_if(!(high & lane_bits[lane]));
    }
}

/* The lanes in which any of `bits` is set. */
ALWAYS_INLINE uint64_t lanes_with(const Row *row, uint32_t bits)
{
    uint32_t low = 0, high = 0;
    for (size_t lane = 0; lane < HALF_LANES; lane++) {
        low |= lane_bits[lane] & ~ones_if(!(row->lanes[lane] & bits));
        high |= lane_bits[lane] & ~ones_if(!(row->lanes[HALF_LANES + lane] & bits));
    }
    return low | (uint64_t)high << HALF_LANES;
}

/* The same for a row of zeros and ones. */
ALWAYS_INLINE uint64_t lanes_of(const Row *row)
{
    uint32_t low = 0, high = 0;
    for (uint32_t lane = 0; lane < HALF_LANES; lane++) {
        low |= row->lanes[lane] << lane;
        high |= row->lanes[HALF_LANES + lane] << lane;
    }
    return low | (uint64_t)high << HALF_LANES;
}

/* Replaces `bits` of the lanes of `mask`. */
ALWAYS_INLINE void merge_row(Row *to, const Row *from, uint64_t mask, uint32_t bits)
{
    Row chosen;
    spread_mask(&chosen, mask, bits);
    EACH_LANE(lane, LANES)
    to->lanes[lane] ^= (to->lanes[lane] ^ from->lanes[lane]) & chosen.lanes[lane];
}

ALWAYS_INLINE void copy_row(Row *to, const Row *from)
{
    EACH_LANE(lane, LANES)
    to->lanes[lane] = from->lanes[lane];
}

#endif
