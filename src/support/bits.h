/* Bit arithmetic, and bit sets as plain arrays of words. */
#ifndef SHOAL_SUPPORT_BITS_H
#define SHOAL_SUPPORT_BITS_H

#include "support/context.h"

/* The low `bits` bits, 0 to 64 of them. */
static inline uint64_t low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)(((value & low_mask(bits)) ^ sign) - sign);
}

/* The index of the lowest, and of the highest, set bit of a value that is not zero. */
static inline unsigned lowest_bit(uint64_t value)
{
    return (unsigned)__builtin_ctzll(value);
}

static inline unsigned highest_bit(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value);
}

static inline unsigned count_bits(uint64_t value)
{
    return (unsigned)__builtin_popcountll(value);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static inline uint32_t divide_up(uint32_t value, uint32_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint32_t round_up(uint32_t value, uint32_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

static inline uint32_t bitset_words(uint32_t bits)
{
    return divide_up(bits, 64);
}

static inline uint64_t *bitset_new(Arena *arena, uint32_t bits)
{
    return NEW_ARRAY(arena, uint64_t, bitset_words(bits));
}

static inline bool bitset_has(const uint64_t *set, uint32_t bit)
{
    return set[bit / 64] >> bit % 64 & 1;
}

static inline void bitset_add(uint64_t *set, uint32_t bit)
{
    set[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void bitset_remove(uint64_t *set, uint32_t bit)
{
    set[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

#endif
