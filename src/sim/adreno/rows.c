#include "sim/adreno/rows.h"

#define FOUR_BITS(from) 1U << (from), 2U << (from), 4U << (from), 8U << (from)
static const uint32_t bit_of_lane[BLOCK_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                                  FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

LANE_LOOPS void row_fill(uint32_t *row, uint32_t value, Span span)
{
    fill_inline(row, value, span);
}

void row_copy(uint32_t *row, const uint32_t *values, Span span)
{
    memmove(row + span.first, values + span.first, span.count * sizeof(*row));
}

LANE_LOOPS void row_transform(uint32_t *row, const uint32_t *values, Transform transform, Span span)
{
    FOR_ROW (i, span)
        row[i] = transformed(values[i], transform);
}

LANE_LOOPS void row_merge(uint32_t *row, const uint32_t *values, const uint32_t *mask, unsigned shift,
                          uint32_t field, Span span)
{
    merge_inline(row, values, mask, shift, field, span);
}

LANE_LOOPS void row_from_lanes(uint32_t *row, Lanes lanes, Span span)
{
    for (size_t at = span.first; at < span.first + span.count; at += BLOCK_LANES) {
        uint32_t word = (uint32_t)(lanes >> at);
        FOR_BLOCK (i)
            row[at + i] = -(uint32_t)((word & bit_of_lane[i]) != 0);
    }
}

ALWAYS_INLINE uint32_t block_within(const uint32_t *block, uint32_t keep, uint32_t lowest, uint32_t range,
                                    uint32_t lanes)
{
    uint32_t word = 0;
    if (!lanes)
        return 0;
    FOR_BLOCK (i)
        word |= -(uint32_t)((block[i] & keep) - lowest <= range) & bit_of_lane[i];
    return word & lanes;
}

LANE_LOOPS Lanes row_within(const uint32_t *row, uint32_t keep, uint32_t lowest, uint32_t highest,
                            Lanes lanes)
{
    uint64_t words[MAX_LANES / BLOCK_LANES];
#pragma GCC unroll 4
    for (size_t at = 0; at < COUNT_OF(words); at++)
        words[at] = block_within(row + BLOCK_LANES * at, keep, lowest, highest - lowest,
                                 (uint32_t)(lanes >> BLOCK_LANES * at));
    return words[0] | words[1] << 32 | (Lanes)(words[2] | words[3] << 32) << 64;
}

LANE_LOOPS Extent row_extent(const uint32_t *row, Lanes lanes)
{
    uint32_t lowest = UINT32_MAX, highest = 0, bits = 0;
    while (lanes) {
        Run run = take_run(&lanes);
        for (size_t i = run.first; i < run.end; i++) {
            lowest = MIN(lowest, row[i]);
            highest = MAX(highest, row[i]);
            bits |= row[i];
        }
    }
    return (Extent){lowest, highest, bits};
}

ALWAYS_INLINE void gather_values(Gather gather, size_t size, size_t count, Lanes lanes)
{
    while (lanes) {
        Run run = take_run(&lanes);
#pragma GCC unroll 4
        for (size_t i = run.first; i < run.end; i++) {
            const uint8_t *bytes = gather.bytes + ((ptrdiff_t)gather.offsets[i] - (ptrdiff_t)gather.origin);
            for (size_t c = 0; c < count; c++) {
                uint32_t value = 0;
                memcpy(&value, bytes + c * size, size);
                gather.rows[c][i] = value;
            }
        }
    }
}

/* A copy of the loop for each shape. */
ALWAYS_INLINE void gather_of_size(const Gather *gather, size_t size, Lanes lanes)
{
    if (gather->count == 1)
        gather_values(*gather, size, 1, lanes);
    else if (gather->count == 2)
        gather_values(*gather, size, 2, lanes);
    else if (gather->count == 3)
        gather_values(*gather, size, 3, lanes);
    else if (gather->count == 4)
        gather_values(*gather, size, 4, lanes);
}

void row_gather(const Gather *gather, Lanes lanes)
{
    if (gather->size == 4)
        gather_of_size(gather, 4, lanes);
    else if (gather->size == 2)
        gather_of_size(gather, 2, lanes);
    else
        gather_of_size(gather, 1, lanes);
}

LANE_LOOPS bool row_finds_ones(const uint8_t *bytes, const uint32_t *offsets, unsigned size, Lanes lanes)
{
    typedef uint64_t Probe __attribute__((vector_size(PROBED_BYTES)));
    Probe common = {UINT64_MAX, UINT64_MAX};
    while (lanes) {
        Run run = take_run(&lanes);
#pragma GCC unroll 8
        for (size_t i = run.first; i < run.end; i++) {
            Probe found;
            memcpy(&found, bytes + offsets[i], sizeof(found));
            common &= found;
        }
    }
    return !(~common[0] & low_mask(8 * size)) && !(~common[1] & low_mask(8 * (MAX(size, 8) - 8)));
}

ALWAYS_INLINE void scatter(uint8_t *restrict bytes, const uint32_t *restrict offsets,
                           const uint32_t *restrict row, unsigned size, Lanes lanes)
{
    while (lanes) {
        Run run = take_run(&lanes);
#pragma GCC unroll 4
        for (size_t i = run.first; i < run.end; i++)
            memcpy(bytes + offsets[i], &row[i], size);
    }
}

void row_scatter(uint8_t *bytes, const uint32_t *offsets, const uint32_t *row, unsigned size, Lanes lanes)
{
    if (size == 4)
        scatter(bytes, offsets, row, 4, lanes);
    else if (size == 2)
        scatter(bytes, offsets, row, 2, lanes);
    else
        scatter(bytes, offsets, row, 1, lanes);
}
