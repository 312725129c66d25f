#include "sim/adreno/rows.h"

enum { WORD_LANES = 32 };

#define FOUR_BITS(from) 1U << (from), 2U << (from), 4U << (from), 8U << (from)
static const uint32_t bit_of_lane[WORD_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                                 FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

LANE_LOOPS void row_fill(uint32_t *row, uint32_t value, Span span)
{
    row += span.first;
    FOR_ROW (i, span.count)
        row[i] = value;
}

void row_copy(uint32_t *row, const uint32_t *values, Span span)
{
    memmove(row + span.first, values + span.first, span.count * sizeof(*row));
}

LANE_LOOPS void row_transform(uint32_t *row, const uint32_t *values, Transform transform, Span span)
{
    row += span.first;
    values += span.first;
    FOR_ROW (i, span.count)
        row[i] = transformed(values[i], transform);
}

LANE_LOOPS void row_merge(uint32_t *row, const uint32_t *values, const uint32_t *mask, unsigned shift,
                          uint32_t field, Span span)
{
    row += span.first;
    values += span.first;
    if (!mask) {
        FOR_ROW (i, span.count)
            row[i] ^= (row[i] ^ values[i] << shift) & field;
        return;
    }
    mask += span.first;
    FOR_ROW (i, span.count)
        row[i] ^= (row[i] ^ values[i] << shift) & field & mask[i];
}

LANE_LOOPS void row_from_lanes(uint32_t *row, Lanes lanes, Span span)
{
    for (size_t at = span.first & -WORD_LANES; at < span.first + span.count; at += WORD_LANES) {
        uint32_t word = (uint32_t)(lanes >> at);
        FOR_ROW (i, WORD_LANES)
            row[at + i] = -(uint32_t)((word & bit_of_lane[i]) != 0);
    }
}

LANE_LOOPS Lanes row_within(const uint32_t *row, uint32_t keep, uint32_t lowest, uint32_t highest,
                            Lanes lanes)
{
    uint32_t words[MAX_LANES / WORD_LANES];
    memcpy(words, &lanes, sizeof(words));
    for (size_t at = 0; at < COUNT_OF(words); at++, row += WORD_LANES) {
        if (!words[at])
            continue;
        uint32_t word = 0;
        FOR_ROW (i, WORD_LANES)
            word |= -(uint32_t)((row[i] & keep) - lowest <= highest - lowest) & bit_of_lane[i];
        words[at] &= word;
    }
    return words[0] | (uint64_t)words[1] << 32 | (Lanes)(words[2] | (uint64_t)words[3] << 32) << 64;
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

ALWAYS_INLINE uint32_t gather(uint32_t *restrict row, const uint8_t *restrict bytes,
                              const uint32_t *restrict offsets, uint32_t origin, unsigned size, Lanes lanes)
{
    uint32_t common = UINT32_MAX;
    while (lanes) {
        Run run = take_run(&lanes);
#pragma GCC unroll 4
        for (size_t i = run.first; i < run.end; i++) {
            uint32_t value = 0;
            memcpy(&value, bytes + (offsets[i] - origin), size);
            common &= row[i] = value;
        }
    }
    return common;
}

uint32_t row_gather(uint32_t *row, const uint8_t *bytes, const uint32_t *offsets, uint32_t origin,
                    unsigned size, Lanes lanes)
{
    if (size == 4)
        return gather(row, bytes, offsets, origin, 4, lanes);
    return size == 2 ? gather(row, bytes, offsets, origin, 2, lanes)
                     : gather(row, bytes, offsets, origin, 1, lanes);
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
