/* What the ALU opcodes compute, as operations that do not depend on a width or on a register file. */
#ifndef SHOAL_SIM_AMD_ALU_H
#define SHOAL_SIM_AMD_ALU_H

#include "sim/amd/wave.h"
#include "support/float_bits.h"

/* clang-format off */
typedef enum Operation {
    DO_NOTHING,
    /* Bitwise. */
    DO_AND, DO_OR, DO_AND_NOT, DO_OR_NOT, DO_NAND, DO_NOR, DO_XOR, DO_XNOR, DO_NOT, DO_BIT_SELECT, DO_SELECT,
    DO_WHOLE_QUADS, DO_QUAD_MASK,
    /* These move the bits of the first source, or of the first two, as the other sources say. */
    DO_MOVE, DO_REVERSE, DO_REPLICATE, DO_SIGN_EXTEND_8, DO_SIGN_EXTEND_16, DO_SHL, DO_SHR, DO_SHL_1, DO_SHL_2, DO_SHL_3, DO_SHL_4,
    DO_FIELD, DO_PACKED_FIELD,
    DO_PACK_LL, DO_PACK_LH, DO_PACK_HL, DO_PACK_HH, DO_ALIGN_BITS, DO_ALIGN_BYTES, DO_PERMUTE,
    /* A result bit depends on the source bits at and below it. */
    DO_ADD, DO_SUB, DO_MUL, DO_MUL_24,
    /* The other integer operations. */
    DO_MUL_HIGH, DO_MUL_HIGH_24, DO_MIN, DO_MAX, DO_MEDIAN, DO_ABS, DO_DIFFERENCE, DO_SAD_8, DO_MASKED_SAD_8, DO_SAD_16, DO_DOT_2,
    DO_DOT_4, DO_FIELD_MASK, DO_COUNT, DO_COUNT_BELOW_LOW, DO_COUNT_BELOW_HIGH, DO_LOWEST, DO_LEADING, DO_SET_BIT, DO_CLEAR_BIT,
    DO_TEST_SET, DO_TEST_CLEAR, DO_PACK_SATURATED, DO_PACK_BYTES, DO_COMPARE,
    /* Floats. */
    DO_FADD, DO_FSUB, DO_FMUL, DO_FMA, DO_FMAD, DO_FMIN, DO_FMAX, DO_FMEDIAN, DO_LDEXP, DO_TRUNC, DO_CEIL, DO_FLOOR, DO_ROUND,
    DO_FRACT, DO_EXP, DO_LOG, DO_RCP, DO_RSQ, DO_SQRT, DO_SIN, DO_COS, DO_MANTISSA, DO_CONVERT, DO_SIXTEENTHS,
    DO_BYTE_0, DO_BYTE_1, DO_BYTE_2, DO_BYTE_3, DO_CUBE_FACE, DO_CUBE_S, DO_CUBE_T, DO_CUBE_MAJOR, DO_DIV_SCALE, DO_DIV_FMAS,
    DO_DIV_FIXUP, DO_FDOT_2,
    /* From floats to integers or to packed values. */
    DO_TO_INTEGER, DO_TO_NEAREST, DO_TO_FLOOR, DO_EXPONENT, DO_NORMALIZE, DO_PACK_NORMALIZED, DO_PACK_INTEGERS, DO_PACK_RTZ,
    DO_PACK_HALVES, DO_INSERT_BYTE, DO_FCOMPARE, DO_CLASS,
} Operation;
/* clang-format on */

typedef enum SemanticFlag {
    IS_SIGNED = 1 << 0,
    IS_REVERSED = 1 << 1, /* the first two sources change places */
    IS_LEGACY = 1 << 2,   /* zero times anything is zero */
    /* What a scalar instruction puts in SCC, if not "the result is not zero". */
    SCC_CARRY = 1 << 3,
    SCC_OVERFLOW = 1 << 4,
    SCC_FIRST_WINS = 1 << 5,
} SemanticFlag;

/* The result is first(a, b, c), or second(first(a, b), c). */
typedef struct Semantics {
    uint8_t first, second, flags;
} Semantics;

Semantics amdsim_semantics_of(AmdOp op);

/* Sources are extended to 64 bits as `is_signed` says. A result is not yet cut to `bits`, so that a carry or
 * an overflow shows. */
typedef struct IntegerMode {
    unsigned bits;
    bool is_signed;
    unsigned condition; /* of a comparison */
} IntegerMode;

uint64_t amdsim_integer_result(Operation operation, IntegerMode mode, unsigned lane, uint64_t a, uint64_t b,
                               uint64_t c);
/* Which bits of the result are undefined. */
uint64_t amdsim_integer_undefined(Operation operation, IntegerMode mode, Bits a, Bits b, Bits c);

static inline Bits extend_bits(Bits bits, unsigned width, bool is_signed)
{
    if (is_signed)
        return (Bits){(uint64_t)sign_extend(bits.value, width), (uint64_t)sign_extend(bits.undefined, width)};
    return (Bits){bits.value & low_mask(width), bits.undefined & low_mask(width)};
}

static inline uint64_t saturate(int64_t value, unsigned bits, bool is_signed)
{
    int64_t high = (int64_t)low_mask(bits - is_signed), low = is_signed ? -high - 1 : 0;
    return (uint64_t)MAX(MIN(value, high), low) & low_mask(bits);
}

/* How the sources and the result of a float instruction are read and written. */
typedef struct FloatRules {
    Semantics semantics;
    unsigned condition;
    uint8_t src_bits[3], bits; /* 0 for a source that is an integer */
    uint8_t integer_bits;      /* of such a source */
    bool flush_src[3], flush;
    Rounding rounding;
    double scale; /* the output modifier, or 0 */
    bool clamp, narrow_range, via_32_bits;
} FloatRules;

/* `condition` goes in as a lane's VCC and comes out as its carry. */
uint64_t amdsim_float_result(const FloatRules *rules, const uint64_t src[3], bool *condition);
/* Rounds a * b + c once, to 16 or 32 bits. */
uint32_t amdsim_fused_multiply_add(double a, double b, double c, unsigned bits, Rounding rounding);

#endif
