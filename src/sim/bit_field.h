/* A field of a hardware descriptor, which is an array of 32-bit words. */
#ifndef SHOAL_SIM_BIT_FIELD_H
#define SHOAL_SIM_BIT_FIELD_H

#include "support/bits.h"

/* Bits count on through the words. A field of no bits is one that the chip lacks: it reads as 0. */
typedef struct DescriptorField {
    uint8_t first, bits;
} DescriptorField;

/* The field must hold 0. Returns whether the value fits. */
static inline bool put_field(uint32_t *words, DescriptorField field, uint64_t value)
{
    for (unsigned i = 0; i < field.bits; i++)
        words[(field.first + i) / 32] |= (uint32_t)(value >> i & 1) << (field.first + i) % 32;
    return value <= low_mask(field.bits);
}

static inline uint64_t get_field(const uint32_t *words, DescriptorField field)
{
    unsigned at = field.first / 32, shift = field.first % 32;
    uint64_t pair = words[at] | (shift + field.bits > 32 ? (uint64_t)words[at + 1] << 32 : 0);
    return pair >> shift & low_mask(field.bits);
}

#endif
