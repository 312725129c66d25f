/* Writing VGPRs, and keeping track of their undefined bits. */
#include "sim/amd/wave.h"

LANE_LOOPS void amdsim_read_shadow(const Wave *wave, unsigned code, Row *shadow)
{
    unsigned index = code - AMD_VGPR;
    spread_mask(shadow, wave->undefined[index], UINT32_MAX);
    if (!bitset_has(wave->shadowed, index))
        return;
    EACH_LANE(lane, LANES)
    shadow->lanes[lane] &= wave->shadows[index].lanes[lane];
}

LANE_LOOPS void amdsim_write_row(Wave *wave, unsigned code, uint64_t lanes, uint32_t bits, const Row *values,
                                 const Row *shadow)
{
    static const Row none;
    unsigned index = code - AMD_VGPR;
    if (lanes == wave->all_lanes && bits == UINT32_MAX)
        copy_row(&wave->vgprs[index], values);
    else
        merge_row(&wave->vgprs[index], values, lanes, bits);
    if (!shadow && (bits == UINT32_MAX || !(wave->undefined[index] & lanes))) {
        wave->undefined[index] &= ~lanes;
        return;
    }
    Row merged;
    amdsim_read_shadow(wave, code, &merged);
    merge_row(&merged, shadow ? shadow : &none, lanes, bits);
    copy_row(&wave->shadows[index], &merged);
    wave->undefined[index] = lanes_with(&merged, UINT32_MAX);
    bitset_add(wave->shadowed, index);
}

void amdsim_set_lanes(Wave *wave, unsigned code, uint64_t lanes, const uint32_t values[LANES])
{
    Row row;
    memcpy(row.lanes, values, sizeof(row.lanes));
    amdsim_write_row(wave, code, lanes, UINT32_MAX, &row, NULL);
}

void amdsim_spoil_lane(Wave *wave, unsigned code, unsigned lane, uint32_t undefined)
{
    unsigned index = code - AMD_VGPR;
    if (!bitset_has(wave->shadowed, index))
        fill_row(&wave->shadows[index], UINT32_MAX);
    bitset_add(wave->shadowed, index);
    wave->shadows[index].lanes[lane] = undefined;
    wave->undefined[index] |= UINT64_C(1) << lane;
}
