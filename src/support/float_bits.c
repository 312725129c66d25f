/* Conversion between doubles and narrower floats, in integer arithmetic. */
#include "support/float_bits.h"

#include <math.h>

double float_decode(uint64_t bits, unsigned width)
{
    if (width == 64)
        return f64_from_bits(bits);
    if (width == 32)
        return f32_from_bits((uint32_t)bits);
    uint64_t sign = (bits >> 15 & 1) << 63;
    uint64_t exponent = bits >> 10 & 31;
    uint64_t mantissa = bits & 1023;
    if (!exponent)
        return f64_from_bits(sign | f64_to_bits((double)mantissa * 0x1p-24));
    exponent = exponent == 31 ? 2047 : exponent + 1023 - 15;
    return f64_from_bits(sign | exponent << 52 | mantissa << 42);
}

uint64_t float_encode(double value, unsigned width, Rounding rounding)
{
    uint64_t bits = f64_to_bits(value);
    if (width == 64)
        return bits;
    unsigned kept = float_mantissa_bits(width);
    bool negative = bits >> 63;
    uint64_t sign = (uint64_t)negative << (width - 1);
    uint64_t infinity = low_mask(width - 1) & ~low_mask(kept);
    uint64_t mantissa = bits & low_mask(52);
    if (isnan(value))
        return sign | infinity | UINT64_C(1) << (kept - 1) | mantissa >> (52 - kept);
    if (isinf(value))
        return sign | infinity;

    int exponent = (int)(bits >> 52 & 2047);
    if (exponent)
        mantissa |= UINT64_C(1) << 52;
    exponent += (width == 16 ? 15 : 127) - 1023;
    unsigned dropped = 52 - kept;
    if (exponent < 1) {
        dropped = MIN(dropped + (unsigned)(1 - exponent), 60);
        exponent = 1;
    }
    /* The implicit bit adds one to the exponent field, and a carry out of the mantissa one more. */
    uint64_t result = ((uint64_t)(exponent - 1) << kept) + (mantissa >> dropped);
    uint64_t rest = mantissa & low_mask(dropped);
    uint64_t half = UINT64_C(1) << (dropped - 1);
    bool away = rounding == (negative ? ROUND_DOWN : ROUND_UP);
    if (rounding == ROUND_EVEN ? rest > half || (rest == half && result & 1) : away && rest)
        result++;
    if (result >= infinity)
        result = rounding == ROUND_EVEN || away ? infinity : infinity - 1;
    return sign | result;
}
