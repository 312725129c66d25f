/* Floats at the edges of what Vulkan defines with no float controls. They are made as integers, and their
 * results are read as integers. */
#include "generator.h"

/* An integer as wide as the float, with all its bits stirred. */
static uint32_t stirred(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind integer = integer_like(kind);
    uint32_t word = expression(g, U32, spread, depth).id;
    if (spread == DIVERGENT)
        word = MAKE(g, SpvOpIAdd, g->types[U32], word, load(g, U32, g->lane));
    uint32_t odd = constant(g, integer, next_random(&g->random) | 1);
    return MAKE(g, SpvOpIMul, g->types[integer], from_word(g, integer, word).id, odd);
}

static uint64_t exponent_mask(Kind kind)
{
    return low_mask(bits_of(kind) - 1) & ~low_mask(fraction_bits(kind));
}

/* The sign and fraction of `bits`, with a biased exponent. */
static uint32_t with_exponent(Generator *g, Kind kind, uint32_t bits, uint64_t exponent)
{
    Kind integer = integer_like(kind);
    bits = WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, bits, ~exponent_mask(kind));
    return WITH_CONSTANT(g, SpvOpBitwiseOr, integer, bits, exponent << fraction_bits(kind));
}

static uint32_t chosen(Generator *g, Kind kind, uint32_t test, uint32_t x, uint32_t y)
{
    if (below(g, 3))
        return MAKE(g, SpvOpSelect, g->types[kind], test, x, y);
    return end_detour(g, begin_detour(g, test, true), kind, y, x);
}

/* A choice by comparing as floats keeps the bits of a denormal or a NaN. Where the comparison's result is
 * open, either operand will do. */
static uint32_t choice_of_bits(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind integer = integer_like(kind);
    uint64_t nan = exponent_mask(kind) >> fraction_bits(kind), one = nan / 2;
    uint64_t exponents[2] = {below(g, 4) ? 0 : nan, below(g, 4) ? one : 0};
    bool is_open = !exponents[1] || (exponents[0] == nan && !g->rounding);
    uint32_t bits[2], floats[2], type = g->types[integer], boolean = g->types[BOOL];
    for (unsigned i = 0; i < 2; i++) {
        bits[i] = below(g, 5)
                      ? with_exponent(g, kind, stirred(g, kind, spread, i ? 0 : depth), exponents[i])
                      : constant(g, integer, exponents[i] << fraction_bits(kind) | (1 + below(g, 99)));
        floats[i] = MAKE(g, SpvOpBitcast, g->types[kind], bits[i]);
    }
    uint32_t left = below(g, 2), first = below(g, 2), result;
    SpvOp opcode = SpvOpFOrdLessThan + below(g, SpvOpFUnordGreaterThanEqual + 1 - SpvOpFOrdLessThan);
    uint32_t test = MAKE(g, opcode, boolean, floats[left], floats[!left]);
    /* A float instruction may quiet a NaN, and lose the sign of what may be a zero. */
    if (exponents[0] == nan || !g->rounding || below(g, 2))
        result = chosen(g, integer, test, bits[first], bits[!first]);
    else
        result = MAKE(g, SpvOpBitcast, type, chosen(g, kind, test, floats[first], floats[!first]));
    if (!is_open)
        return as_word(g, integer, result);
    return as_word(g, BOOL,
                   MAKE(g, SpvOpLogicalOr, boolean, MAKE(g, SpvOpIEqual, boolean, result, bits[0]),
                        MAKE(g, SpvOpIEqual, boolean, result, bits[1])));
}

/* GLSL.std.450 leaves Ldexp open where it overflows, and lets it give zero for any exponent below the least
 * normal one. What underflows must be zero or a denormal. */
static uint32_t load_exponent(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind integer = integer_like(kind);
    uint32_t word = g->types[U32], boolean = g->types[BOOL];
    int32_t top = (int32_t)(exponent_mask(kind) >> fraction_bits(kind)) - 1, bias = top / 2;
    int32_t own = (int32_t)ONE_OF(g, 1, top, top, top - 1, bias, 1 + below(g, top));
    uint32_t x =
        MAKE(g, SpvOpBitcast, g->types[kind], with_exponent(g, kind, stirred(g, kind, spread, depth), own));
    uint32_t exponent = stirred(g, F32, at_most(g, spread, 6), 0);
    exponent =
        WITH_CONSTANT(g, SpvOpShiftRightArithmetic, U32, exponent, ONE_OF(g, 0, 14, 20, 22, 23, 24, 26, 27));
    exponent = CALL_GLSL(g, U32, GLSLstd450SMin, exponent, constant(g, U32, MIN(top - own, bias + 1)));
    uint32_t bits =
        MAKE(g, SpvOpBitcast, g->types[integer], CALL_GLSL(g, kind, GLSLstd450Ldexp, x, exponent));

    uint32_t is_tiny =
        MAKE(g, SpvOpIEqual, boolean, WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, bits, exponent_mask(kind)),
             constant(g, integer, 0));
    /* Just below the normal range, rounding may lead back into it. */
    uint32_t is_open =
        MAKE(g, SpvOpLogicalAnd, boolean,
             MAKE(g, SpvOpSGreaterThanEqual, boolean, exponent, constant(g, U32, (uint32_t)-own)),
             MAKE(g, SpvOpSLessThan, boolean, exponent, constant(g, U32, (uint32_t)MAX(1 - bias, 1 - own))));
    return MAKE(g, SpvOpSelect, word, MAKE(g, SpvOpLogicalOr, boolean, is_tiny, is_open), constant(g, U32, 0),
                as_word(g, integer, bits));
}

/* The low half of a product, which survives only if the product is not rounded before the high half is
 * taken off. */
static uint32_t fused_remainder(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind integer = integer_like(kind);
    uint32_t type = g->types[kind], factors[2];
    uint64_t low = low_mask(bits_of(kind) / 2);
    for (unsigned i = 0; i < 2; i++)
        factors[i] = WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, stirred(g, kind, spread, depth * i), low);
    uint32_t product = MAKE(g, SpvOpIMul, g->types[integer], factors[0], factors[1]);
    uint32_t high =
        MAKE(g, SpvOpConvertUToF, type, WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, product, ~low));
    uint32_t rest = MAKE(g, NewerOpFmaKHR, type, MAKE(g, SpvOpConvertUToF, type, factors[0]),
                         MAKE(g, SpvOpConvertUToF, type, factors[1]), MAKE(g, SpvOpFNegate, type, high));
    return MAKE(g, SpvOpConvertFToU, g->types[U32], rest);
}

uint32_t float_edge(Generator *g, Spread spread, unsigned depth)
{
    Kind kind = kind_among(g, F16, F64, F32);
    if (g->fma && below(g, 2))
        return fused_remainder(g, kind, spread, depth);
    return below(g, 2) ? choice_of_bits(g, kind, spread, depth) : load_exponent(g, kind, spread, depth);
}
