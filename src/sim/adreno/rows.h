/* Loops over rows. A row has a 32-bit word for each fiber of a wave. */
#ifndef SHOAL_SIM_ADRENO_ROWS_H
#define SHOAL_SIM_ADRENO_ROWS_H

#include "sim/adreno/fibers.h"
#include "sim/lanes.h"

enum { BLOCK_LANES = 32, ROW_ALIGNMENT = 64 };

#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* The inner loop has a fixed length, so it is unrolled and has no scalar tail. Two rows are the same or do
 * not overlap. */
#define FOR_BLOCK(i) INDEPENDENT_ITERATIONS for (size_t i = 0; i < BLOCK_LANES; i++)
#define FOR_ROW(i, span)                                                                                     \
    for (size_t block_ = (span).first; block_ < (size_t)(span).first + (span).count; block_ += BLOCK_LANES)  \
    INDEPENDENT_ITERATIONS for (size_t n_ = 0, i = block_; n_ < BLOCK_LANES; n_++, i++)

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

ALWAYS_INLINE void fill_inline(uint32_t *row, uint32_t value, Span span)
{
    FOR_ROW (i, span)
        row[i] = value;
}

void row_fill(uint32_t *row, uint32_t value, Span span);
void row_copy(uint32_t *row, const uint32_t *values, Span span);
void row_transform(uint32_t *row, const uint32_t *values, Transform transform, Span span);
/* Puts values << shift in the bits of `field`. `mask` is all ones in the fibers to change, or NULL for all.
 */
ALWAYS_INLINE void merge_inline(uint32_t *row, const uint32_t *values, const uint32_t *mask, unsigned shift,
                                uint32_t field, Span span)
{
    if (mask) {
        FOR_ROW (i, span)
            row[i] ^= (row[i] ^ values[i] << shift) & field & mask[i];
    } else {
        FOR_ROW (i, span)
            row[i] ^= (row[i] ^ values[i] << shift) & field;
    }
}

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

/* Each of the fibers reads `count` values of `size` bytes, one for each row, from its offset less `origin`.
 */
typedef struct Gather {
    const uint8_t *bytes;
    const uint32_t *offsets;
    uint32_t origin, size, count;
    uint32_t *rows[4];
} Gather;

void row_gather(const Gather *gather, Lanes lanes);
/* Whether each of the fibers finds `size` bytes of all ones at its offset. PROBED_BYTES must be there to
 * read. */
enum { PROBED_BYTES = 16 };
bool row_finds_ones(const uint8_t *bytes, const uint32_t *offsets, unsigned size, Lanes lanes);
/* The last write wins. */
void row_scatter(uint8_t *bytes, const uint32_t *offsets, const uint32_t *row, unsigned size, Lanes lanes);

#endif
