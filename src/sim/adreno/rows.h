/* Loops over rows. A row has a 32-bit word for each fiber of a wave. */
#ifndef SHOAL_SIM_ADRENO_ROWS_H
#define SHOAL_SIM_ADRENO_ROWS_H

#include "sim/adreno/fibers.h"
#include "sim/lanes.h"

enum { BLOCK_LANES = 8, ROW_ALIGNMENT = 64 };

#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* `count` is whole blocks, and saying so spares the loop a scalar tail. Rows are the same or do not overlap.
 */
#define FOR_ROW(i, count)                                                                                    \
    INDEPENDENT_ITERATIONS for (size_t i = 0; i < ((count) & ~(size_t)(BLOCK_LANES - 1)); i++)

/* The whole blocks that hold a set of fibers. */
typedef struct Span {
    uint32_t first, count;
} Span;

static inline Span span_of(Lanes lanes)
{
    uint32_t first = first_lane(lanes) & -BLOCK_LANES,
             end = (end_lane(lanes) + BLOCK_LANES - 1) & -BLOCK_LANES;
    return lanes ? (Span){first, end - first} : (Span){0, 0};
}

/* Neighbouring fibers. */
typedef struct Run {
    uint32_t first, end;
} Run;

/* Takes the lowest run from a set that is not empty. */
static inline Run take_run(Lanes *lanes)
{
    Lanes carried = *lanes + (*lanes & -*lanes);
    Run run = {first_lane(*lanes), first_lane(carried)};
    *lanes &= carried;
    return run;
}

/* ((value >> shift & keep) ^ flip) - bias, which can pick a half, extend it and apply any modifier. */
typedef struct Transform {
    uint32_t shift, keep, flip, bias;
} Transform;

ALWAYS_INLINE uint32_t transformed(uint32_t value, Transform transform)
{
    return ((value >> transform.shift & transform.keep) ^ transform.flip) - transform.bias;
}

void row_fill(uint32_t *row, uint32_t value, Span span);
void row_copy(uint32_t *row, const uint32_t *values, Span span);
void row_transform(uint32_t *row, const uint32_t *values, Transform transform, Span span);
/* Puts values << shift in the bits of `field`. `mask` is all ones in the fibers to change, or NULL for all.
 */
void row_merge(uint32_t *row, const uint32_t *values, const uint32_t *mask, unsigned shift, uint32_t field,
               Span span);
/* All ones in those fibers, and zero in the others of the span. */
void row_from_lanes(uint32_t *row, Lanes lanes, Span span);
/* Those of the fibers whose value, masked with `keep`, is in that range. */
Lanes row_within(const uint32_t *row, uint32_t keep, uint32_t lowest, uint32_t highest, Lanes lanes);

static inline Lanes row_equals(const uint32_t *row, uint32_t keep, uint32_t value, Lanes lanes)
{
    return row_within(row, keep, value, value, lanes);
}

/* Those of the fibers that have the value of the first. */
static inline Lanes row_like_first(const uint32_t *row, Lanes lanes)
{
    return lanes ? row_equals(row, UINT32_MAX, row[first_lane(lanes)], lanes) : 0;
}

typedef struct Extent {
    uint32_t lowest, highest;
    uint32_t bits; /* that any has */
} Extent;

Extent row_extent(const uint32_t *row, Lanes lanes);

/* Each of the fibers reads or writes `size` bytes at its offset less `origin`. The last write wins. A gather
 * returns the bits that every value has. */
uint32_t row_gather(uint32_t *row, const uint8_t *bytes, const uint32_t *offsets, uint32_t origin,
                    unsigned size, Lanes lanes);
void row_scatter(uint8_t *bytes, const uint32_t *offsets, const uint32_t *row, unsigned size, Lanes lanes);

#endif
