/* What each arithmetic opcode computes. Floats are worked out in doubles together with the sign of what
 * that lost, so that the result is rounded once, in the shader's mode and not in the host's. */
#include "ir/evaluate.h"

#include <math.h>

#define TWO_PI 6.283185307179586476925

static uint64_t multiply_high(uint64_t a, uint64_t b, unsigned bits)
{
    if (bits < 64)
        return a * b >> bits;
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
}

static uint64_t shift_signed(int64_t value, unsigned count)
{
    return value < 0 ? ~(~(uint64_t)value >> count) : (uint64_t)value >> count;
}

static uint64_t divide_signed(IrOp op, int64_t a, int64_t b)
{
    if (b == 0)
        return op == IR_SDIV ? UINT64_MAX : (uint64_t)a;
    if (b == -1)
        return op == IR_SDIV ? 0 - (uint64_t)a : 0;
    if (op == IR_SDIV)
        return (uint64_t)(a / b);
    int64_t rest = a % b;
    return (uint64_t)(op == IR_SMOD && rest && (rest < 0) != (b < 0) ? rest + b : rest);
}

static uint64_t extract_field(uint64_t value, unsigned offset, unsigned count, bool is_signed)
{
    count = MIN(count, 32 - offset);
    if (!count)
        return 0;
    return is_signed ? (uint64_t)sign_extend(value >> offset, count) : value >> offset & low_mask(count);
}

static uint64_t dot_product(uint64_t a, uint64_t b, uint64_t sum, bool is_signed)
{
    for (unsigned at = 0; at < 32; at += 8)
        sum += extract_field(a, at, 8, is_signed) * extract_field(b, at, 8, is_signed);
    return sum;
}

static uint64_t reverse_bits(uint64_t value)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |= (value >> i & 1) << (31 - i);
    return result;
}

static uint64_t find_highest(uint64_t value)
{
    return value ? highest_bit(value) : UINT64_MAX;
}

/* `bits` is the width of the operands. The caller cuts the result to size. */
static uint64_t evaluate_integer(IrOp op, unsigned bits, uint64_t a, uint64_t b, uint64_t c)
{
    int64_t sa = sign_extend(a, bits), sb = sign_extend(b, bits);
    uint64_t mask = low_mask(bits), sum = (a + b) & mask;
    unsigned count = b & (bits - 1);
    /* clang-format off */
    switch (op) {
    case IR_SELECT:      return a ? b : c;
    case IR_IADD:        return sum;
    case IR_ISUB:        return a - b;
    case IR_IMUL:        return a * b;
    case IR_UMUL_HIGH:   return multiply_high(a, b, bits);
    case IR_SMUL_HIGH:   return multiply_high(a, b, bits) - (sa < 0 ? b : 0) - (sb < 0 ? a : 0);
    case IR_UDIV:        return b ? a / b : mask;
    case IR_UREM:        return b ? a % b : a;
    case IR_SDIV:
    case IR_SREM:
    case IR_SMOD:        return divide_signed(op, sa, sb);
    case IR_UADD_SAT:    return sum < a ? mask : sum;
    case IR_SADD_SAT:    return ((sum ^ a) & (sum ^ b)) >> (bits - 1) ? (mask >> 1) + (sa < 0) : sum;
    case IR_IABS:        return sa < 0 ? 0 - a : a;
    case IR_UMIN:        return MIN(a, b);
    case IR_UMAX:        return MAX(a, b);
    case IR_SMIN:        return sa < sb ? a : b;
    case IR_SMAX:        return sa > sb ? a : b;
    case IR_AND:         return a & b;
    case IR_OR:          return a | b;
    case IR_XOR:         return a ^ b;
    case IR_NOT:         return ~a;
    case IR_SHL:         return a << count;
    case IR_USHR:        return a >> count;
    case IR_SSHR:        return shift_signed(sa, count);
    case IR_UBFE:
    case IR_SBFE:        return extract_field(a, b & 31, c & 31, op == IR_SBFE);
    case IR_BIT_SELECT:  return (a & b) | (~a & c);
    case IR_BIT_REVERSE: return reverse_bits(a);
    case IR_BIT_COUNT:   return count_bits(a);
    case IR_FIND_LSB:    return a ? lowest_bit(a) : UINT64_MAX;
    case IR_FIND_UMSB:   return find_highest(a);
    case IR_FIND_SMSB:   return find_highest(sa < 0 ? a ^ mask : a);
    case IR_UDOT4:
    case IR_SDOT4:       return dot_product(a, b, c, op == IR_SDOT4);
    case IR_IEQ:         return a == b;
    case IR_INE:         return a != b;
    case IR_ULT:         return a < b;
    case IR_UGE:         return a >= b;
    case IR_SLT:         return sa < sb;
    case IR_SGE:         return sa >= sb;
    case IR_S2S:         return (uint64_t)sa;
    case IR_PACK:        return a | b << (bits & 63);
    case IR_HIGH:        return a >> bits / 2;
    case IR_FNEG:        return a ^ (mask ^ mask >> 1);
    case IR_FABS:        return a & mask >> 1;
    default:             return a;
    }
    /* clang-format on */
}

/* A real number: the nearest double, and a number with the sign of what remains. */
typedef struct Real {
    double value, rest;
} Real;

static Real exactly(double value)
{
    return (Real){value, 0};
}

/* An infinity made from finite operands stands for a finite number, which is nearer to zero. */
static Real rounded(double value, double rest, bool finite_operands)
{
    if (isfinite(value))
        return (Real){value, rest};
    return (Real){value, finite_operands ? -value : 0};
}

static Real add_reals(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return rounded(sum, (a - (sum - b_part)) + (b - b_part), isfinite(a) && isfinite(b));
}

static Real multiply_add(double a, double b, double c, unsigned bits)
{
    if (bits < 64)
        return add_reals(a * b, c);
    double value = fma(a, b, c), product = a * b;
    Real sum = add_reals(product, c);
    double rest = (sum.value - value) + (sum.rest + fma(a, b, -product));
    return rounded(value, isfinite(rest) ? rest : 0, isfinite(a) && isfinite(b) && isfinite(c));
}

static Real from_integer(uint64_t magnitude, bool negative)
{
    Real sum = add_reals((double)(magnitude & ~UINT64_C(0xffffffff)), (double)(uint32_t)magnitude);
    return negative ? (Real){-sum.value, -sum.rest} : sum;
}

static uint64_t round_real(Real real, unsigned bits, FloatMode mode)
{
    uint64_t result = f64_to_bits(real.value);
    bool inexact = real.rest < 0 || real.rest > 0;
    bool too_far = inexact && real.value != 0 && (real.rest < 0) != (real.value < 0);
    if (bits == 64)
        result -= too_far && mode.rounding == ROUND_ZERO;
    else /* Rounding to odd first keeps the second rounding from going astray. */
        result = float_encode(f64_from_bits((result - too_far) | inexact), bits, (Rounding)mode.rounding);
    return mode.denormals == DENORMALS_FLUSH ? float_flush(result, bits) : result;
}

static double minimum(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static double fraction(double x, unsigned bits)
{
    double below_one = 1 - ldexp(1, -1 - (int)float_mantissa_bits(bits)), result = x - floor(x);
    return result > below_one ? below_one : result;
}

static double round_even(double x)
{
    return fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x);
}

static uint64_t to_integer(double x, unsigned bits, bool is_signed)
{
    bits = MAX(bits, 32);
    uint64_t largest = low_mask(bits - is_signed);
    double limit = ldexp(1, (int)bits - is_signed);
    if (x >= limit)
        return largest;
    if (!is_signed || isnan(x))
        return x > 0 ? (uint64_t)x : 0;
    return x <= -limit ? ~largest : (uint64_t)(int64_t)x;
}

static Real evaluate_real(IrOp op, unsigned bits, double a, double b, double c)
{
    int exponent;
    /* clang-format off */
    switch (op) {
    case IR_FADD:        return add_reals(a, b);
    case IR_FMUL:        return multiply_add(a, b, -0.0, bits);
    case IR_FFMA:
    case IR_FMAD:        return multiply_add(a, b, c, bits);
    case IR_FDIV:        return exactly(a / b);
    case IR_FSAT:        return exactly(a > 1 ? 1 : a > 0 ? a : 0);
    case IR_FMIN:        return exactly(minimum(a, b));
    case IR_FMAX:        return exactly(-minimum(-a, -b));
    case IR_FFLOOR:      return exactly(floor(a));
    case IR_FCEIL:       return exactly(ceil(a));
    case IR_FTRUNC:      return exactly(trunc(a));
    case IR_FROUND:      return exactly(round_even(a));
    case IR_FFRACT:      return exactly(fraction(a, bits));
    case IR_FRCP:        return exactly(1 / a);
    case IR_FRSQ:        return exactly(1 / sqrt(a));
    case IR_FSQRT:       return exactly(sqrt(a));
    case IR_FEXP2:       return exactly(exp2(a));
    case IR_FLOG2:       return exactly(log2(a));
    case IR_FSIN:        return exactly(sin(a));
    case IR_FCOS:        return exactly(cos(a));
    case IR_FSIN_TURNS:  return exactly(sin(TWO_PI * fmod(a, 1)));
    case IR_FCOS_TURNS:  return exactly(cos(TWO_PI * fmod(a, 1)));
    case IR_FREXP_FRACT: return exactly(frexp(a, &exponent));
    default:             return exactly(a);
    }
    /* clang-format on */
}

static double operand(uint64_t value, unsigned bits, const FloatMode modes[3])
{
    return float_decode(modes[bits / 32].denormals == DENORMALS_FLUSH ? float_flush(value, bits) : value,
                        bits);
}

static uint64_t evaluate_float(IrOp op, unsigned bits, unsigned src_bits, const uint64_t srcs[3],
                               const FloatMode modes[3])
{
    FloatMode mode = modes[bits / 32];
    double a = operand(srcs[0], src_bits, modes), b = operand(srcs[1], src_bits, modes);
    int exponent = 0;
    switch (op) {
    case IR_FEQ:
        return a == b;
    case IR_FNE:
        return a != b;
    case IR_FLT:
        return a < b;
    case IR_FGE:
        return a >= b;
    case IR_F2U:
    case IR_F2S:
        return to_integer(a, bits, op == IR_F2S);
    case IR_FREXP_EXP:
        if (isfinite(a))
            (void)frexp(a, &exponent);
        return (uint64_t)exponent;
    case IR_LDEXP:
        exponent = (int)MAX(MIN(sign_extend(srcs[1], 32), 4096), -4096);
        return round_real(rounded(ldexp(a, exponent), 0, isfinite(a)), bits, mode);
    case IR_F2F_RTE:
    case IR_F2F_RTZ:
        mode.rounding = op == IR_F2F_RTE ? ROUND_EVEN : ROUND_ZERO;
        return round_real(exactly(a), bits, mode);
    default:
        return round_real(evaluate_real(op, bits, a, b, srcs[2] ? operand(srcs[2], bits, modes) : 0), bits,
                          mode);
    }
}

static uint64_t evaluate_scalar(IrOp op, unsigned bits, unsigned src_bits, const uint64_t srcs[3],
                                const FloatMode modes[3])
{
    unsigned count = ir_alu_src_counts[op];
    uint64_t operands[3] = {srcs[0], count > 1 ? srcs[1] : 0, count > 2 ? srcs[2] : 0}, result;
    if (op == IR_U2F || op == IR_S2F) {
        int64_t value = sign_extend(srcs[0], src_bits);
        bool negative = op == IR_S2F && value < 0;
        result = round_real(from_integer(negative ? 0 - (uint64_t)value : srcs[0], negative), bits,
                            modes[bits / 32]);
    } else if (ir_takes_float(op, 0) && op != IR_FNEG && op != IR_FABS) {
        result = evaluate_float(op, bits, src_bits, operands, modes);
    } else {
        result = evaluate_integer(op, src_bits, operands[0], operands[1], operands[2]);
    }
    return result & low_mask(bits);
}

uint64_t ir_evaluate(IrOp op, Type type, unsigned src_bits, const uint64_t srcs[3], const FloatMode modes[3])
{
    if (type.count == 1)
        return evaluate_scalar(op, type.bits, src_bits, srcs, modes);
    if (op == IR_SELECT)
        return srcs[0] ? srcs[1] : srcs[2];
    uint64_t low[3] = {0}, high[3] = {0};
    for (unsigned i = 0; i < ir_alu_src_counts[op]; i++) {
        low[i] = srcs[i] & 0xffff;
        high[i] = srcs[i] >> 16;
    }
    return evaluate_scalar(op, 16, 16, low, modes) | evaluate_scalar(op, 16, 16, high, modes) << 16;
}
