/* Float operations on one lane. Results of 16 and 32 bits are worked out in doubles and rounded once; where
 * the hardware only approximates a function, the simulator gives libm's value. */
#include "sim/amd/alu.h"

#include <fenv.h>
#include <math.h>

#define TWO_PI 6.283185307179586476925

static double decode(uint64_t bits, unsigned width, bool flush)
{
    bits = flush ? float_flush(bits, width) : bits;
    return width == 32 ? f32_from_bits((uint32_t)bits) : float_decode(bits, width);
}

static uint64_t encode(double value, unsigned width, Rounding rounding, bool flush)
{
    uint64_t bits = width == 32 && rounding == ROUND_EVEN ? f32_to_bits((float)value)
                                                          : float_encode(value, width, rounding);
    return flush ? float_flush(bits, width) : bits;
}

/* The sum, made odd if it is inexact, so that narrowing it rounds as the exact sum would. */
static double sum_to_odd(double a, double b, Rounding rounding)
{
    double sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
    uint64_t bits = f64_to_bits(sum);
    if (sum == 0 && rounding == ROUND_DOWN)
        return -(-a - b);
    if (!isfinite(sum) || error == 0 || bits & 1)
        return sum;
    return f64_from_bits((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

uint32_t amdsim_fused_multiply_add(double a, double b, double c, unsigned bits, Rounding rounding)
{
    return (uint32_t)encode(sum_to_odd(a * b, c, rounding), bits, rounding, false);
}

static double multiply_add(const FloatRules *rules, double a, double b, double c)
{
    static const int host_modes[] = {[ROUND_EVEN] = FE_TONEAREST,
                                     [ROUND_ZERO] = FE_TOWARDZERO,
                                     [ROUND_UP] = FE_UPWARD,
                                     [ROUND_DOWN] = FE_DOWNWARD};
    if (rules->semantics.flags & IS_LEGACY && (a == 0 || b == 0))
        a = b = 0;
    if (rules->bits < 64)
        return sum_to_odd(a * b, c, rules->rounding);
    if (rules->rounding == ROUND_EVEN)
        return fma(a, b, c);
    /* Being volatile keeps the arithmetic between the two changes of mode. */
    volatile double factor = a;
    fesetround(host_modes[rules->rounding]);
    volatile double result = fma(factor, b, c);
    fesetround(FE_TONEAREST);
    return result;
}

/* The zero that leaves the sign of a product as it is. */
static double neutral_zero(const FloatRules *rules)
{
    return rules->rounding == ROUND_DOWN ? 0.0 : -0.0;
}

static double minimum(double a, double b)
{
    if (isnan(a) || isnan(b))
        return isnan(a) ? b : a;
    return a < b || (a == b && signbit(a)) ? a : b;
}

static double maximum(double a, double b)
{
    return -minimum(-a, -b);
}

static double median(double a, double b, double c)
{
    if (isnan(a) || isnan(b) || isnan(c))
        return minimum(minimum(a, b), c);
    return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

static double fraction(double x, unsigned bits)
{
    double below_one = 1 - ldexp(0.5, -(int)float_mantissa_bits(bits)), part = x - floor(x);
    return part > below_one ? below_one : part;
}

static unsigned outcome(double a, double b)
{
    if (isunordered(a, b))
        return AMD_UNORDERED;
    if (a == b)
        return AMD_EQUAL;
    return a < b ? AMD_LESS : AMD_GREATER;
}

static double cube(Operation operation, double x, double y, double z)
{
    unsigned axis = fabs(z) >= fabs(x) && fabs(z) >= fabs(y) ? 2 : fabs(y) >= fabs(x);
    double major = (double[]){x, y, z}[axis];
    bool negative = major < 0;
    double signed_z = negative ? -z : z, signed_x = negative ? -x : x;
    if (operation == DO_CUBE_S)
        return (double[]){-signed_z, x, signed_x}[axis];
    if (operation == DO_CUBE_T)
        return axis == 1 ? signed_z : -y;
    return operation == DO_CUBE_FACE ? 2 * axis + negative : 2 * major;
}

static int exponent_of(double x)
{
    int exponent = 0;
    if (isfinite(x))
        (void)frexp(x, &exponent);
    return exponent;
}

/* The power of two by which the division sequence rescales. */
static int division_scale(unsigned bits)
{
    return bits == 64 ? 128 : 64;
}

static double scale_for_division(unsigned bits, double x, double denominator, double numerator, bool *rescale)
{
    int scale = division_scale(bits), lowest = bits == 64 ? -1021 : -125;
    int d = exponent_of(denominator), n = exponent_of(numerator);
    double smallest = ldexp(0.5, lowest);
    bool huge_denominator = fabs(1 / denominator) < smallest,
         tiny_quotient = fabs(numerator / denominator) < smallest;
    *rescale = false;
    if (numerator == 0 || denominator == 0)
        return NAN;
    if (n - d >= (bits == 64 ? 768 : 96)) {
        *rescale = true;
        return x == denominator ? ldexp(x, scale) : x;
    }
    if (d < lowest)
        return ldexp(x, scale);
    *rescale = tiny_quotient;
    if (huge_denominator)
        return !tiny_quotient || x == denominator ? ldexp(x, -scale) : x;
    if (tiny_quotient)
        return x == numerator ? ldexp(x, scale) : x;
    return n - lowest < (int)float_mantissa_bits(bits) + 1 ? ldexp(x, scale) : x;
}

static double fix_quotient(double quotient, double denominator, double numerator)
{
    if (!isfinite(denominator) || !isfinite(numerator) || denominator == 0 || numerator == 0)
        return numerator / denominator;
    return copysign(isnan(quotient) ? numerator / denominator : quotient, numerator / denominator);
}

static double dot_2(const uint64_t src[3], double sum)
{
    double low = float_decode(src[0] & UINT16_MAX, 16) * float_decode(src[1] & UINT16_MAX, 16);
    return sum + low + float_decode(src[0] >> 16, 16) * float_decode(src[1] >> 16, 16);
}

static double turns(const FloatRules *rules, double x)
{
    return rules->narrow_range && fabs(x) > 256 && isfinite(x) ? 0 : TWO_PI * fmod(x, 1);
}

static double real_result(const FloatRules *rules, Operation operation, const uint64_t src[3],
                          const double x[3], bool *condition)
{
    double a = x[0], b = x[1], c = x[2];
    int exponent = 0;
    /* clang-format off */
    switch (operation) {
    case DO_FADD:       return multiply_add(rules, a, 1, b);
    case DO_FSUB:       return multiply_add(rules, a, 1, -b);
    case DO_FMUL:       return multiply_add(rules, a, b, neutral_zero(rules));
    case DO_FMA:        return multiply_add(rules, a, b, c);
    case DO_FMAD:
        exponent = rules->via_32_bits ? 32 : rules->bits;
        a = decode(encode(multiply_add(rules, a, b, neutral_zero(rules)), exponent, rules->rounding, true), exponent, false);
        return sum_to_odd(a, c, rules->rounding);
    case DO_FMIN:       return minimum(a, b);
    case DO_FMAX:       return maximum(a, b);
    case DO_FMEDIAN:    return median(a, b, c);
    case DO_LDEXP:      return ldexp(a, (int)fmax(fmin(b, rules->bits < 64 ? 512 : 4096), rules->bits < 64 ? -512 : -4096));
    case DO_TRUNC:      return trunc(a);
    case DO_CEIL:       return ceil(a);
    case DO_FLOOR:      return floor(a);
    case DO_ROUND:      return nearbyint(a);
    case DO_FRACT:      return fraction(a, rules->bits);
    case DO_EXP:        return exp2(a);
    case DO_LOG:        return log2(a);
    case DO_RCP:        return 1 / a;
    case DO_RSQ:        return 1 / sqrt(a);
    case DO_SQRT:       return sqrt(a);
    case DO_SIN:        return sin(turns(rules, a));
    case DO_COS:        return cos(turns(rules, a));
    case DO_MANTISSA:   return frexp(a, &exponent);
    case DO_SIXTEENTHS: return (double)sign_extend(src[0], 4) / 16;
    case DO_BYTE_0:
    case DO_BYTE_1:
    case DO_BYTE_2:
    case DO_BYTE_3:     return (double)(src[0] >> 8 * (operation - DO_BYTE_0) & 0xff);
    case DO_CUBE_FACE:
    case DO_CUBE_S:
    case DO_CUBE_T:
    case DO_CUBE_MAJOR: return cube(operation, a, b, c);
    case DO_DIV_SCALE:  return scale_for_division(rules->bits, a, b, c, condition);
    case DO_DIV_FMAS:   return ldexp(multiply_add(rules, a, b, c), *condition * (fabs(c) >= 1 ? 1 : -1) * division_scale(rules->bits));
    case DO_DIV_FIXUP:  return fix_quotient(a, b, c);
    case DO_FDOT_2:     return dot_2(src, c);
    default:            return a;
    }
    /* clang-format on */
}

static uint64_t to_integer(double x, unsigned bits, bool is_signed)
{
    return isnan(x) ? 0 : saturate((int64_t)fmax(fmin(x, 0x1p40), -0x1p40), bits, is_signed);
}

static uint64_t normalize(double x, bool is_signed)
{
    return to_integer(nearbyint(isnan(x) ? 0 : fmax(x, -1) * (is_signed ? INT16_MAX : UINT16_MAX)), 16,
                      is_signed);
}

/* The bit of v_cmp_class's mask that stands for a value. */
static unsigned class_of(uint64_t bits, unsigned width)
{
    enum { SIGNALING, QUIET, NEGATIVE_ZERO = 5, POSITIVE_ZERO };
    double x = float_decode(bits, width);
    if (isnan(x))
        return bits >> (float_mantissa_bits(width) - 1) & 1 ? QUIET : SIGNALING;
    enum { ZERO, DENORMAL, NORMAL, INFINITE };
    unsigned size = float_flush(bits, width) == bits ? NORMAL : DENORMAL;
    if (x == 0)
        size = ZERO;
    else if (isinf(x))
        size = INFINITE;
    return signbit(x) ? NEGATIVE_ZERO - size : POSITIVE_ZERO + size;
}

static uint64_t bits_result(const FloatRules *rules, const uint64_t src[3], double a, double b)
{
    bool sign = rules->semantics.flags & IS_SIGNED;
    unsigned at = 8 * (src[1] & 3);
    /* clang-format off */
    switch (rules->semantics.first) {
    case DO_TO_INTEGER:      return to_integer(a, rules->bits, sign);
    case DO_TO_NEAREST:      return to_integer(floor(a + 0.5), rules->bits, sign);
    case DO_TO_FLOOR:        return to_integer(floor(a), rules->bits, sign);
    case DO_EXPONENT:        return (uint64_t)exponent_of(a);
    case DO_NORMALIZE:       return normalize(a, sign);
    case DO_PACK_NORMALIZED: return normalize(a, sign) | normalize(b, sign) << 16;
    case DO_PACK_INTEGERS:   return to_integer(a, 16, sign) | to_integer(b, 16, sign) << 16;
    case DO_PACK_RTZ:        return encode(a, 16, ROUND_ZERO, rules->flush) | encode(b, 16, ROUND_ZERO, rules->flush) << 16;
    case DO_PACK_HALVES:     return rules->flush_src[0] ? float_flush(src[0], 16) | float_flush(src[1], 16) << 16 : src[0] | src[1] << 16;
    case DO_INSERT_BYTE:     return (src[2] & ~(UINT64_C(0xff) << at)) | to_integer(nearbyint(a), 8, false) << at;
    case DO_CLASS:           return src[1] >> class_of(src[0], rules->src_bits[0]) & 1;
    default:                 return !!(rules->condition & outcome(a, b));
    }
    /* clang-format on */
}

uint64_t amdsim_float_result(const FloatRules *rules, const uint64_t src[3], bool *condition)
{
    Semantics semantics = rules->semantics;
    bool is_signed = semantics.flags & IS_SIGNED || semantics.first == DO_LDEXP;
    double x[3];
    for (unsigned i = 0; i < 3; i++) {
        if (rules->src_bits[i])
            x[i] = decode(src[i], rules->src_bits[i], rules->flush_src[i]);
        else
            x[i] = is_signed ? (double)sign_extend(src[i], rules->integer_bits) : (double)(uint32_t)src[i];
    }
    if (has_trait(semantics.first, GIVES_BITS))
        return bits_result(rules, src, x[0], x[1]);
    double result = real_result(rules, semantics.first, src, x, condition);
    if (semantics.second)
        result = real_result(rules, semantics.second, src, (double[3]){result, x[2], 0}, condition);
    if (rules->via_32_bits)
        result = decode(encode(result, 32, rules->rounding, false), 32, false);
    /* An output modifier applies to the rounded result, and loses the sign of a zero. */
    if (rules->scale != 0)
        result =
            decode(encode(result, rules->bits, rules->rounding, true), rules->bits, false) * rules->scale +
            0.0;
    if (rules->clamp)
        result = result > 0 ? fmin(result, 1) : 0;
    return encode(result, rules->bits, rules->rounding, rules->flush);
}
