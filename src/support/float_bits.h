/* Floats of 16, 32 and 64 bits as bit patterns, converted without regard to the host's rounding mode. */
#ifndef SHOAL_SUPPORT_FLOAT_BITS_H
#define SHOAL_SUPPORT_FLOAT_BITS_H

#include "support/bits.h"

typedef enum Rounding { ROUND_EVEN, ROUND_ZERO, ROUND_UP, ROUND_DOWN } Rounding;

static inline float f32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline uint32_t f32_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline double f64_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline uint64_t f64_to_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline unsigned float_mantissa_bits(unsigned width)
{
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

/* Replaces a denormal with the zero of its sign. */
static inline uint64_t float_flush(uint64_t bits, unsigned width)
{
    uint64_t magnitude = bits & low_mask(width - 1);
    return magnitude >> float_mantissa_bits(width) ? bits : bits ^ magnitude;
}

/* The exact value of a float of `width` bits. */
double float_decode(uint64_t bits, unsigned width);
/* Rounds once to `width` bits, keeping denormals. A NaN narrows to a quiet one. */
uint64_t float_encode(double value, unsigned width, Rounding rounding);

#endif
