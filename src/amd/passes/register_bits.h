/* A filter for the passes after allocation: registers as bits of one word, by their numbers modulo 64 and
 * whatever their class. Two sets that share no bit share no register. */
#ifndef SHOAL_AMD_PASSES_REGISTER_BITS_H
#define SHOAL_AMD_PASSES_REGISTER_BITS_H

#include "amd/machine.h"

static inline uint64_t register_bits(unsigned reg, unsigned units)
{
    uint64_t bits = (UINT64_C(1) << units / DWORD_UNITS % 64) - 1;
    unsigned first = reg / DWORD_UNITS % 64;
    return bits << first | bits >> (-first % 64);
}

static inline uint64_t source_bits(const Instr *instr)
{
    uint64_t bits = 0;
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src))
            bits |= register_bits(src->reg, src->units);
    return bits;
}

static inline uint64_t dest_bits(const Instr *instr)
{
    uint64_t bits = 0;
    IR_FOR_DESTS (dest, instr)
        bits |= register_bits(dest->reg, ir_units(dest));
    return bits;
}

#endif
