/* The short way for a plain vector ALU instruction: one with whole 32-bit operands and no modifiers. */
#ifndef SHOAL_SIM_AMD_PLAIN_H
#define SHOAL_SIM_AMD_PLAIN_H

#include "sim/amd/wave.h"

/* Spreads the scalar sources. Returns false unless all sources are defined and MODE is the launch's. */
ALWAYS_INLINE bool fetch_plain(const Wave *wave, const VectorAlu *alu)
{
    const uint64_t *undefined = wave->undefined;
    uint64_t unusual =
        wave->other_mode | undefined[alu->rows[0]] | undefined[alu->rows[1]] | undefined[alu->rows[2]];
#pragma GCC unroll 1
    for (const SpreadScalar *scalar = alu->scalars; scalar < alu->scalars + alu->scalar_count; scalar++) {
        Word low = wave->sgprs[scalar->low];
        if (scalar->high == SLOT_UNUSED) {
            unusual |= low.undefined ? UINT64_MAX : 0;
            fill_row(&wave->vgprs[scalar->row], low.value | scalar->constant);
        } else {
            Bits mask = pair_bits(low, wave->sgprs[scalar->high]);
            unusual |= mask.undefined;
            spread_mask(&wave->vgprs[scalar->row], mask.value, 1);
        }
    }
    return !(unusual & wave->exec);
}

/* For one operation, in all lanes. */
ALWAYS_INLINE void run_direct(Wave *wave, const VectorAlu *alu)
{
    Row *rows = wave->vgprs;
    wave->undefined[alu->dst - AMD_VGPR] = 0;
    alu->first(vgpr_row(wave, alu->dst), &rows[alu->rows[0]], &rows[alu->rows[1]], &rows[alu->rows[2]],
               &alu->mode, wave->size == LANES);
}

#endif
