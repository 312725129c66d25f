/* What the ALU opcodes compute, as operations that do not depend on a width or on a register file. */
#ifndef SHOAL_SIM_AMD_ALU_H
#define SHOAL_SIM_AMD_ALU_H

#include "sim/amd/wave.h"
#include "support/float_bits.h"

typedef enum Operation {
#define OPERATION(name, traits) DO_##name,
#include "sim/amd/operations.def"
#undef OPERATION
} Operation;

typedef enum OperationTrait {
    MOVES_BITS = 1 << 0, /* each bit of the result comes from particular bits of the sources */
    MOVES_TWO = 1 << 1,  /* of two sources */
    SCALES = 1 << 2,     /* a shift by a constant, before an addition */
    ON_FLOATS = 1 << 3,
    IS_BASIC = 1 << 4, /* the host's own arithmetic does it in the usual mode */
    PICKS_OPERAND = 1 << 5,
    APPROXIMATES = 1 << 6,
    FROM_BYTE = 1 << 7,
    GIVES_BITS = 1 << 8, /* an integer, or a packed value */
    PACKS = 1 << 9,
} OperationTrait;

static inline bool has_trait(unsigned operation, OperationTrait trait)
{
    static const uint16_t table[] = {
#define OPERATION(name, traits) traits,
#include "sim/amd/operations.def"
#undef OPERATION
    };
    return table[operation] & trait;
}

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
