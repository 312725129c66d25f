/* Arithmetic with error bounds. Nearly every float operation is monotonic in each operand, so the bound of a
 * result comes from evaluating at the corners of the operands' intervals. */
#include "ir/evaluate.h"
#include "sim/interpreter/wave.h"

#include <float.h>

#define TWO_PI 6.283185307179586

/* In units in the last place: the reference's rounding and the other side's, with room for reassociation. */
enum { ROUNDING_ULPS = 4 };

typedef struct BoundedOperation {
    const Interpreter *interpreter;
    IrOp op;
    unsigned bits, src_bits;
    unsigned floats; /* how many of the first operands are floats */
    const LaneCell *operands;
    double values[3];
} BoundedOperation;

float rounding_error(double value, unsigned bits)
{
    if (!isfinite(value))
        return FLT_MIN;
    double least = bits == 16 ? 0x1p-14 : FLT_MIN; /* a denormal may be flushed */
    return (float)fmax(ROUNDING_ULPS * ldexp(fabs(value), -(int)float_mantissa_bits(bits)), least);
}

static bool is_narrowed(const Analysis *analysis, uint16_t flags)
{
    return analysis && analysis->inexact && analysis->narrows_relaxed && flags & INSTR_RELAXED;
}

float relaxed_error(const IrWave *wave, const Instr *instr, unsigned width, NumberKind number, uint64_t bits)
{
    if (number != NUMBER_FLOAT || width != 32 || !is_narrowed(wave->interpreter->analysis, instr->flags))
        return 0;
    return rounding_error(float_decode(bits, width), 16);
}

/* Vulkan gives some operations a precision and no one right answer. At 32 bits the reference builds each from
 * the same elementary functions as a target that lacks it, so that the two can be compared bit for bit. */
static uint64_t evaluate32(const Interpreter *interpreter, IrOp op, uint64_t a, uint64_t b, uint64_t c)
{
    bool lacking = interpreter->analysis->lacks[op] & 32;
    IrOp in_turns = op == IR_FSIN ? IR_FSIN_TURNS : IR_FCOS_TURNS;
    uint64_t per_turn = f32_to_bits((float)(1 / TWO_PI));
    if (lacking && op == IR_FDIV)
        return evaluate32(interpreter, IR_FMUL, a, evaluate32(interpreter, IR_FRCP, b, 0, 0), 0);
    if (lacking && op == IR_FSQRT)
        return evaluate32(interpreter, IR_FRCP, evaluate32(interpreter, IR_FRSQ, a, 0, 0), 0, 0);
    if (lacking && op == IR_FMAD)
        return evaluate32(interpreter, IR_FADD, evaluate32(interpreter, IR_FMUL, a, b, 0), c, 0);
    if (lacking && op == IR_FFRACT)
        return evaluate32(interpreter, IR_FADD, a,
                          evaluate32(interpreter, IR_FFLOOR, a, 0, 0) ^ f32_to_bits(-0.0f), 0);
    if ((op == IR_FSIN || op == IR_FCOS) && interpreter->analysis->reduces_angles) {
        uint64_t turns = evaluate32(interpreter, IR_FMUL, a, per_turn, 0);
        turns = lacking ? turns : evaluate32(interpreter, IR_FADD, turns, f32_to_bits(0.5f), 0);
        turns = evaluate32(interpreter, IR_FFRACT, turns, 0, 0);
        a = lacking ? turns
                    : evaluate32(interpreter, IR_FADD,
                                 evaluate32(interpreter, IR_FMUL, turns, f32_to_bits((float)TWO_PI), 0),
                                 f32_to_bits((float)(-TWO_PI / 2)), 0);
        op = lacking ? in_turns : op;
    } else if ((op == IR_FSIN || op == IR_FCOS) && lacking) {
        a = evaluate32(interpreter, IR_FMUL, a, per_turn, 0);
        op = in_turns;
    }
    return ir_evaluate(op, ir_scalar(32), 32, (uint64_t[3]){a, b, c}, interpreter->shader->float_modes);
}

static uint64_t evaluate(const BoundedOperation *operation, const uint64_t operands[3])
{
    if (operation->bits == 32 && operation->src_bits == 32)
        return evaluate32(operation->interpreter, operation->op, operands[0], operands[1], operands[2]);
    const FloatMode *modes = operation->interpreter->shader->float_modes;
    Type type = ir_scalar(operation->bits);
    if (operation->op == IR_FMAD && operation->interpreter->analysis->lacks[IR_FMAD] & type.bits) {
        uint64_t product = ir_evaluate(IR_FMUL, type, type.bits, operands, modes);
        return ir_evaluate(IR_FADD, type, type.bits, (uint64_t[3]){product, operands[2]}, modes);
    }
    return ir_evaluate(operation->op, type, operation->src_bits, operands, modes);
}

static double corner_error(const BoundedOperation *operation, uint64_t result)
{
    double error = 0, value = ir_gives_float(operation->op) ? float_decode(result, operation->bits) : 0;
    uint64_t ends[3][2];
    unsigned loose = 0;
    for (unsigned i = 0; i < 3; i++) {
        ends[i][0] = ends[i][1] = operation->operands[i].bits;
        if (i >= operation->floats || operation->operands[i].error == 0)
            continue;
        loose |= 1u << i;
        ends[i][0] = float_encode(operation->values[i] - operation->operands[i].error, operation->src_bits,
                                  ROUND_DOWN);
        ends[i][1] =
            float_encode(operation->values[i] + operation->operands[i].error, operation->src_bits, ROUND_UP);
    }
    for (unsigned corner = 0; corner <= loose; corner++) {
        if (corner & ~loose)
            continue;
        uint64_t other = evaluate(
            operation, (uint64_t[3]){ends[0][corner & 1], ends[1][corner >> 1 & 1], ends[2][corner >> 2]});
        if (other == result)
            continue;
        double distance =
            ir_gives_float(operation->op) ? fabs(float_decode(other, operation->bits) - value) : UNSPECIFIED;
        error = isnan(distance) ? UNSPECIFIED : fmax(error, distance);
    }
    return error;
}

/* The error that the operands' errors cause. */
static double carried_error(const BoundedOperation *operation, uint64_t result)
{
    const double *values = operation->values;
    double first = operation->operands[0].error, second = operation->operands[1].error;
    switch (operation->op) {
    case IR_FNEG:
    case IR_FABS:
    case IR_FSIN:
    case IR_FCOS:
        return first;
    case IR_FSIN_TURNS:
    case IR_FCOS_TURNS:
        return first * TWO_PI;
    case IR_FFRACT:
        return floor(values[0] - 2 * first) == floor(values[0] + 2 * first) ? first : 1;
    case IR_FEQ:
    case IR_FNE: {
        bool may_be_equal = operation->operands[0].bits == operation->operands[1].bits ||
                            fabs(values[0] - values[1]) <= 2 * (first + second);
        return may_be_equal && !isnan(values[0]) ? UNSPECIFIED : 0;
    }
    case IR_FRCP:
    case IR_FDIV: {
        unsigned divisor = operation->op == IR_FDIV;
        if (operation->operands[divisor].error > 0 &&
            fabs(values[divisor]) <= operation->operands[divisor].error)
            return UNSPECIFIED;
        return corner_error(operation, result);
    }
    default:
        return corner_error(operation, result);
    }
}

/* Counters and small constants, whose sums and products are exact in any order. */
static bool is_short(double value)
{
    return !(f64_to_bits(value) & low_mask(float_mantissa_bits(64) - float_mantissa_bits(16)));
}

/* The error that the operation itself may add, with its result rounded to `width` bits. */
static double own_error(const BoundedOperation *operation, double result, unsigned width, bool loose)
{
    const double *v = operation->values;
    bool short_operands = is_short(v[0]) && is_short(v[1]) && is_short(result);
    bool same_elementary = operation->bits == 32 && !loose;
    switch (operation->op) {
    case IR_FADD:
        return loose && v[0] != 0 && v[1] != 0 && !(short_operands && v[0] + v[1] == result)
                   ? rounding_error(fabs(v[0]) + fabs(v[1]), width)
                   : 0;
    case IR_FFMA:
    case IR_FMAD:
        return loose ? rounding_error(fabs(v[0] * v[1]) + fabs(v[2]), width) : 0;
    case IR_FMUL:
        return loose && v[0] != 0 && v[1] != 0 && !(short_operands && v[0] * v[1] == result)
                   ? rounding_error(result, width)
                   : 0;
    case IR_F2F:
    case IR_F2F_RTE:
    case IR_F2F_RTZ:
        return loose && v[0] != result ? rounding_error(result, width) : 0;
    case IR_FDIV:
    case IR_FRCP:
    case IR_FRSQ:
    case IR_FSQRT:
    case IR_FEXP2:
    case IR_FLOG2:
        return same_elementary || result == 0 ? 0 : rounding_error(result, width);
    case IR_FSIN:
    case IR_FCOS:
    case IR_FSIN_TURNS:
    case IR_FCOS_TURNS:
        return same_elementary ? 0 : rounding_error(1 + TWO_PI * fabs(v[0]), width);
    default:
        return 0;
    }
}

/* Whether an integer result is one that the IR leaves open. */
static bool is_open(const BoundedOperation *operation)
{
    switch (operation->op) {
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM:
    case IR_SMOD:
        return operation->operands[1].bits == 0;
    case IR_F2U:
    case IR_F2S: {
        double limit = ldexp(1, (int)operation->bits - (operation->op == IR_F2S));
        return !(operation->values[0] < limit &&
                 operation->values[0] > (operation->op == IR_F2S ? -limit - 1 : -1));
    }
    case IR_FREXP_EXP:
        return !isfinite(operation->values[0]);
    default:
        return false;
    }
}

/* Whether an exact operand decides the result by itself. */
static bool is_absorbed(const BoundedOperation *operation)
{
    uint64_t absorbing = operation->op == IR_OR ? low_mask(operation->bits) : 0;
    for (unsigned i = 0;
         i < 2 && (operation->op == IR_AND || operation->op == IR_OR || operation->op == IR_IMUL); i++)
        if (operation->operands[i].error == 0 && operation->operands[i].bits == absorbing)
            return true;
    return false;
}

/* A flush that Vulkan does not ask for goes with its operation, as when x * 1 becomes x, and gfx803's minimum
 * and maximum make none. */
static double unflushed_error(const BoundedOperation *operation)
{
    const Analysis *analysis = operation->interpreter->analysis;
    if (!analysis->inexact || !analysis->flush_is_optional[operation->src_bits / 32])
        return 0;
    double error = 0;
    for (unsigned i = 0; i < operation->floats; i++) {
        uint64_t bits = operation->operands[i].bits;
        if (float_flush(bits, operation->src_bits) != bits)
            error += fabs(operation->values[i]);
    }
    return error;
}

LaneCell analyze_arithmetic(const Interpreter *interpreter, IrOp op, uint16_t flags, unsigned bits,
                            unsigned src_bits, const LaneCell operands[3])
{
    const Analysis *analysis = interpreter->analysis;
    LaneCell cells[3] = {operands[0], operands[1], operands[2]};
    BoundedOperation operation = {interpreter, op, bits, src_bits, 0, cells, {0}};
    bool narrowed = is_narrowed(analysis, flags), unspecified = false, carried = false;
    for (; ir_takes_float(op, operation.floats); operation.floats++) {
        double value = operation.values[operation.floats] =
            float_decode(cells[operation.floats].bits, src_bits);
        if (narrowed && float_decode(float_encode(value, 16, ROUND_EVEN), 16) != value)
            cells[operation.floats].error += fabs(value) > 0x1p15 ? UNSPECIFIED : rounding_error(value, 16);
        unspecified |= analysis->inexact && isnan(value);
    }
    for (unsigned i = 0; i < 3; i++) {
        unspecified |= i < operation.floats ? cells[i].error == UNSPECIFIED : cells[i].error > 0;
        carried |= cells[i].error > 0;
    }
    LaneCell result = {evaluate(&operation, (uint64_t[3]){cells[0].bits, cells[1].bits, cells[2].bits}), 0};
    if (unspecified || is_open(&operation))
        return (LaneCell){result.bits, is_absorbed(&operation) ? 0 : UNSPECIFIED};

    double error = carried ? carried_error(&operation, result.bits) : 0;
    if (ir_gives_float(op)) {
        double value = float_decode(result.bits, bits);
        bool loose = carried || narrowed || (analysis->inexact && !(flags & INSTR_EXACT));
        if (isnan(value)) /* a NaN, with any sign and payload */
            return (LaneCell){result.bits, analysis->inexact || error > 0 ? UNSPECIFIED : FLT_MIN};
        if (narrowed && float_decode(float_encode(value, 16, ROUND_EVEN), 16) != value)
            error += fabs(value) > 0x1p15 ? UNSPECIFIED : rounding_error(value, 16);
        if (isfinite(value))
            error += own_error(&operation, value, narrowed ? 16 : bits, loose) + unflushed_error(&operation);
        else if (loose && isfinite(operation.values[0]) && isfinite(operation.values[1]))
            error = UNSPECIFIED;
    }
    result.error = error > 0 ? fmaxf((float)fmin(error, UNSPECIFIED), FLT_MIN) : 0;
    return result;
}
