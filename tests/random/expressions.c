/* Random expressions, which have no side effects. */
#include "generator.h"

#include <math.h>

/* The largest whole numbers that a half holds exactly reach 2048. */
enum { FACTOR_LIMIT = 31, TERM_LIMIT = 1000 };

Kind any_kind(Generator *g)
{
    return g->kinds[below(g, COUNT_OF(g->kinds))];
}

Spread at_most(Generator *g, Spread spread, uint32_t odds)
{
    Spread drawn = below(g, odds);
    return MIN(spread, drawn);
}

Kind kind_among(Generator *g, Kind least, Kind most, Kind otherwise)
{
    for (unsigned tries = 0; tries < 4; tries++) {
        Kind kind = any_kind(g);
        if (kind >= least && kind <= most)
            return kind;
    }
    return otherwise;
}

static uint32_t resize(Generator *g, Kind to, Kind from, uint32_t x)
{
    return to == from ? x : MAKE(g, ONE_OF(g, SpvOpUConvert, SpvOpSConvert), g->types[to], x);
}

Expression from_word(Generator *g, Kind kind, uint32_t word)
{
    if (kind == BOOL)
        return (Expression){MAKE(g, SpvOpINotEqual, g->types[BOOL],
                                 WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, word, 1U << below(g, 6)),
                                 constant(g, U32, 0)),
                            0};
    if (!is_float(kind))
        return (Expression){resize(g, kind, U32, word), 0};
    if (below(g, 2))
        return (Expression){
            MAKE(g, SpvOpConvertUToF, g->types[kind], WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, word, 15)), 15};
    uint32_t field =
        MAKE(g, SpvOpBitFieldSExtract, g->types[U32], word, constant(g, U32, 0), constant(g, U32, 5));
    return (Expression){MAKE(g, SpvOpConvertSToF, g->types[kind], field), 16};
}

uint32_t as_word(Generator *g, Kind kind, uint32_t value)
{
    if (kind == BOOL)
        return MAKE(g, SpvOpSelect, g->types[U32], value, constant(g, U32, 1), constant(g, U32, 0));
    if (is_float(kind))
        return MAKE(g, SpvOpConvertFToS, g->types[U32], value);
    if (kind == U64)
        value = MAKE(g, SpvOpBitwiseXor, g->types[U64], value,
                     WITH_CONSTANT(g, SpvOpShiftRightLogical, U64, value, 32));
    return resize(g, U32, kind, value);
}

Expression within(Generator *g, Kind kind, Expression x, double limit)
{
    if (x.limit <= limit)
        return x;
    return (Expression){
        CALL_GLSL(g, kind, GLSLstd450FClamp, x.id, real(g, kind, -limit), real(g, kind, limit)), limit};
}

uint32_t storable(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    return within(g, kind, expression(g, kind, spread, depth), VARIABLE_LIMIT).id;
}

uint32_t masked_word(Generator *g, Spread spread, unsigned depth, uint32_t mask)
{
    return WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, expression(g, U32, spread, depth).id, mask);
}

uint32_t digest(Generator *g, Kind kind, uint32_t vector, uint32_t components)
{
    uint32_t first = below(g, components),
             sum = as_word(g, kind, component_of(g, kind, vector, components, first));
    for (uint32_t i = 0; i < components; i++) {
        if (i != first && below(g, 3))
            sum = MAKE(g, ONE_OF(g, SpvOpIAdd, SpvOpISub), g->types[U32], sum,
                       as_word(g, kind, component_of(g, kind, vector, components, i)));
    }
    return sum;
}

uint32_t spread_out(Generator *g, Kind kind, uint32_t value, uint32_t components)
{
    uint32_t parts[4] = {value};
    for (uint32_t i = 1; i < components; i++)
        parts[i] = below(g, 4)   ? WITH_CONSTANT(g, SpvOpIMul, kind, value, 2 * i + 1)
                   : below(g, 2) ? value
                                 : constant(g, kind, i - 1);
    return compose(g, SpvOpCompositeConstruct, kind, parts, components);
}

uint64_t some_bits(Generator *g, Kind kind)
{
    uint64_t bit = UINT64_C(1) << below(g, bits_of(kind)), noise = next_random(&g->random);
    const uint64_t choices[] = {0, 1, noise % 8, noise % 70, 0 - noise % 20, bit, bit - 1, 0 - bit, noise};
    return choices[below(g, COUNT_OF(choices))];
}

static Expression some_constant(Generator *g, Kind kind)
{
    if (is_float(kind))
        return (Expression){real(g, kind, (double)below(g, 9) - 4), 4};
    return (Expression){constant(g, kind, some_bits(g, kind)), 0};
}

static Expression leaf(Generator *g, Kind kind, Spread spread)
{
    uint32_t choice = below(g, 10);
    if (choice < 2 && (kind != BOOL || !below(g, 4)))
        return some_constant(g, kind);
    uint32_t start = below(g, g->variables.count);
    for (uint32_t i = 0; choice >= 4 && i < g->variables.count; i++) {
        const Variable *variable = &g->variables.items[(start + i) % g->variables.count];
        if (variable->kind == kind && variable->spread <= spread)
            return (Expression){load(g, kind, variable->id), is_float(kind) ? VARIABLE_LIMIT : 0};
    }
    if (below(g, 8) < (spread == DIVERGENT ? 5 : 2))
        return from_word(g, kind, read_input(g, spread));
    uint32_t index = constant(g, U32, below(g, PUSH_WORDS));
    return from_word(g, kind, load(g, U32, word_pointer(g, SpvStorageClassPushConstant, g->push, index)));
}

uint32_t shift_count(Generator *g, Kind kind, Spread spread, unsigned depth, uint32_t mask)
{
    if (below(g, 2))
        return constant(g, kind, below(g, mask + 1));
    return WITH_CONSTANT(g, SpvOpBitwiseAnd, kind, expression(g, kind, spread, depth).id, mask);
}

static uint32_t word_operation(Generator *g, uint32_t x, Spread spread, unsigned depth)
{
    uint32_t type = g->types[U32], choice = below(g, 6);
    if (choice == 0)
        return CALL_GLSL(g, U32, ONE_OF(g, GLSLstd450FindILsb, GLSLstd450FindSMsb, GLSLstd450FindUMsb), x);
    if (choice == 1)
        return MAKE(g, ONE_OF(g, SpvOpBitCount, SpvOpBitReverse), type, x);
    if (choice == 2 && below(g, 2))
        return MAKE(g, ONE_OF(g, SpvOpUDotAccSat, SpvOpSDotAccSat, SpvOpSUDotAccSat), type,
                    expression(g, U32, spread, 0).id, expression(g, U32, spread, 0).id, x,
                    SpvPackedVectorFormatPackedVectorFormat4x8Bit);
    if (choice == 2)
        return MAKE(g, ONE_OF(g, SpvOpUDot, SpvOpSDot, SpvOpSUDot), type, x,
                    expression(g, U32, spread, depth).id, SpvPackedVectorFormatPackedVectorFormat4x8Bit);
    uint32_t offset = shift_count(g, U32, spread, depth, below(g, 2) ? 15 : 31);
    uint32_t count =
        CALL_GLSL(g, U32, GLSLstd450UMin, shift_count(g, U32, spread, depth, below(g, 4) ? 15 : 63),
                  MAKE(g, SpvOpISub, type, constant(g, U32, 32), offset));
    if (choice == 3)
        return MAKE(g, SpvOpBitFieldInsert, type, x, expression(g, U32, spread, depth).id, offset, count);
    return MAKE(g, choice == 4 ? SpvOpBitFieldUExtract : SpvOpBitFieldSExtract, type, x, offset, count);
}

static uint32_t division(Generator *g, Kind kind, uint32_t x, Spread spread, unsigned depth)
{
    SpvOp opcode = ONE_OF(g, SpvOpUDiv, SpvOpUMod, SpvOpSDiv, SpvOpSRem, SpvOpSMod);
    uint64_t positive = low_mask(bits_of(kind) - 1),
             mask = opcode == SpvOpUDiv || opcode == SpvOpUMod ? UINT64_MAX : positive;
    uint32_t y;
    if (below(g, 2)) {
        uint64_t noise = next_random(&g->random),
                 divisor = (below(g, 2) ? noise % 17 : noise >> below(g, 64)) & mask;
        y = constant(g, kind, divisor & low_mask(bits_of(kind)) ? divisor : 7);
    } else {
        y = WITH_CONSTANT(g, SpvOpBitwiseAnd, kind, expression(g, kind, spread, depth).id, mask);
        y = WITH_CONSTANT(g, SpvOpBitwiseOr, kind, y, opcode == SpvOpSDiv ? 2 : 1);
    }
    /* Vulkan leaves the remainders of negative numbers undefined. */
    if (opcode == SpvOpSRem || opcode == SpvOpSMod)
        x = WITH_CONSTANT(g, SpvOpBitwiseAnd, kind, x, positive);
    return MAKE(g, opcode, g->types[kind], x, y);
}

static uint32_t repacked(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind other = kind_among(g, U8, U64, U32);
    uint32_t parts[4], count = MAX(bits_of(kind), bits_of(other)) / MIN(bits_of(kind), bits_of(other));
    if (count == 1 || count > 4 || below(g, 2))
        return resize(g, kind, other, expression(g, other, spread, depth).id);
    if (other > kind) {
        uint32_t vector =
            MAKE(g, SpvOpBitcast, vector_of(g, kind, count), expression(g, other, spread, depth).id);
        return MAKE(g, SpvOpVectorExtractDynamic, g->types[kind], vector,
                    shift_count(g, U32, spread, 0, count - 1));
    }
    for (uint32_t i = 0; i < count; i++)
        parts[i] = expression(g, other, spread, depth / 2).id;
    return MAKE(g, SpvOpBitcast, g->types[kind], compose(g, SpvOpCompositeConstruct, other, parts, count));
}

static uint32_t integer_operation(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t type = g->types[kind], choice = below(g, 20);
    if (choice < 2)
        return repacked(g, kind, spread, depth);
    if (choice == 2) {
        Kind from = kind_among(g, F16, F64, F32);
        uint32_t number = within(g, from, expression(g, from, spread, depth), kind == U8 ? 127 : 2048).id;
        return below(g, 2) ? MAKE(g, SpvOpConvertFToS, type, number)
                           : MAKE(g, SpvOpConvertFToU, type, CALL_GLSL(g, from, GLSLstd450FAbs, number));
    }
    uint32_t x = expression(g, kind, spread, depth).id;
    if (choice < 6)
        return MAKE(g, ONE_OF(g, SpvOpShiftLeftLogical, SpvOpShiftRightLogical, SpvOpShiftRightArithmetic),
                    type, x, shift_count(g, below(g, 2) ? kind : U32, spread, depth, bits_of(kind) - 1));
    if (choice == 6)
        return below(g, 2) ? MAKE(g, ONE_OF(g, SpvOpNot, SpvOpSNegate), type, x)
                           : CALL_GLSL(g, kind, ONE_OF(g, GLSLstd450SAbs, GLSLstd450SSign), x);
    if (choice == 7 && (kind != U64 || !below(g, 4)))
        return division(g, kind, x, spread, depth);
    if (choice < 10 && kind == U32)
        return word_operation(g, x, spread, depth);
    uint32_t y = expression(g, kind, at_most(g, spread, 6), depth).id;
    if (choice == 10) {
        uint32_t pair =
            MAKE(g, ONE_OF(g, SpvOpIAddCarry, SpvOpISubBorrow, SpvOpUMulExtended, SpvOpSMulExtended),
                 DECLARE(g, SpvOpTypeStruct, 0, type, type), x, y);
        return MAKE(g, SpvOpCompositeExtract, type, pair, below(g, 4) != 0);
    }
    if (choice == 11)
        return CALL_GLSL(g, kind, ONE_OF(g, GLSLstd450UMin, GLSLstd450UMax, GLSLstd450SMin, GLSLstd450SMax),
                         x, y);
    return MAKE(g,
                ONE_OF(g, SpvOpIAdd, SpvOpIAdd, SpvOpISub, SpvOpIMul, SpvOpBitwiseAnd, SpvOpBitwiseOr,
                       SpvOpBitwiseXor, SpvOpBitwiseXor),
                type, x, y);
}

static Expression float_operation(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t type = g->types[kind], choice = below(g, 12);
    Kind other = kind_among(g, F16, F64, F32);
    if (choice == 0)
        return from_word(g, kind, expression(g, U32, spread, depth).id);
    if (choice == 1 && other != kind) {
        Expression from = expression(g, other, spread, depth);
        return (Expression){MAKE(g, SpvOpFConvert, type, from.id), from.limit};
    }
    Expression x =
        within(g, kind, expression(g, kind, spread, depth), choice < 9 ? TERM_LIMIT : FACTOR_LIMIT);
    if (choice == 2)
        return (Expression){below(g, 2)
                                ? MAKE(g, SpvOpFNegate, type, x.id)
                                : CALL_GLSL(g, kind, ONE_OF(g, GLSLstd450FAbs, GLSLstd450FSign), x.id),
                            x.limit};
    uint32_t quarters = choice <= 4 ? MAKE(g, SpvOpFMul, type, x.id, real(g, kind, 0.25)) : 0;
    if (choice == 3)
        return (Expression){
            CALL_GLSL(g, kind,
                      ONE_OF(g, GLSLstd450Floor, GLSLstd450Ceil, GLSLstd450Trunc, GLSLstd450RoundEven),
                      quarters),
            x.limit};
    if (choice <= 4) {
        uint32_t part =
            below(g, 2) ? CALL_GLSL(g, kind, GLSLstd450Fract, quarters)
                        : CALL_GLSL(g, kind, GLSLstd450FClamp, quarters, real(g, kind, 0), real(g, kind, 1));
        return (Expression){MAKE(g, SpvOpFMul, type, part, real(g, kind, 4)), 4};
    }
    Expression y = within(g, kind, expression(g, kind, at_most(g, spread, 6), depth),
                          choice < 9 ? TERM_LIMIT : FACTOR_LIMIT);
    if (choice == 5)
        return (Expression){
            CALL_GLSL(g, kind, ONE_OF(g, GLSLstd450FMin, GLSLstd450FMax, GLSLstd450NMin, GLSLstd450Step),
                      x.id, y.id),
            fmax(x.limit, y.limit)};
    if (choice < 9)
        return (Expression){MAKE(g, ONE_OF(g, SpvOpFAdd, SpvOpFSub), type, x.id, y.id), x.limit + y.limit};
    if (choice < 11)
        return (Expression){MAKE(g, SpvOpFMul, type, x.id, y.id), x.limit * y.limit};
    return (Expression){CALL_GLSL(g, kind, GLSLstd450Fma, x.id, y.id, storable(g, kind, spread, depth)),
                        x.limit * y.limit + VARIABLE_LIMIT};
}

static uint32_t condition(Generator *g, Spread spread, unsigned depth)
{
    Kind kind = any_kind(g);
    uint32_t x = expression(g, kind, spread, depth).id;
    if (kind == BOOL && !below(g, 3))
        return MAKE(g, SpvOpLogicalNot, g->types[BOOL], x);
    uint32_t y = expression(g, kind, spread, depth).id;
    SpvOp opcode = kind == BOOL ? SpvOpLogicalEqual + below(g, SpvOpLogicalNot - SpvOpLogicalEqual)
                   : is_float(kind)
                       ? SpvOpFOrdEqual + below(g, SpvOpFUnordGreaterThanEqual + 1 - SpvOpFOrdEqual)
                       : SpvOpIEqual + below(g, SpvOpFOrdEqual - SpvOpIEqual);
    return MAKE(g, opcode, g->types[BOOL], x, y);
}

/* A choice by OpSelect, or by a branch and a phi. */
static Expression choice_of(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t test = expression(g, BOOL, at_most(g, spread, 4), depth).id;
    Expression x = expression(g, kind, spread, depth), y;
    if (below(g, 3)) {
        y = expression(g, kind, spread, depth);
        return (Expression){MAKE(g, SpvOpSelect, g->types[kind], test, x.id, y.id), fmax(x.limit, y.limit)};
    }
    Detour detour = begin_detour(g, test, below(g, 2));
    y = expression(g, kind, spread, depth);
    return (Expression){end_detour(g, detour, kind, x.id, y.id), fmax(x.limit, y.limit)};
}

static Expression operation(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t choice = below(g, 24);
    if (choice == 0 && g->textures.count)
        return from_word(g, kind, read_texture(g, spread, depth));
    if (choice < 3)
        return from_word(g, kind, read_memory(g, spread, depth));
    if (choice < 5)
        return choice_of(g, kind, spread, depth);
    bool derives = g->derivatives && g->place.converged && spread == DIVERGENT;
    if (choice < 7 && g->subgroups && spread != UNIFORM && (!derives || below(g, 4)))
        return subgroup_operation(g, kind, depth);
    if (choice < 7 && derives)
        return derivative(g, kind, depth);
    if (choice == 7)
        return from_word(g, kind, idioms(g, spread, depth));
    if (choice == 8 && below(g, 2))
        return from_word(g, kind, float_edge(g, spread, depth));
    if (is_float(kind))
        return float_operation(g, kind, spread, depth);
    return (Expression){
        kind == BOOL ? condition(g, spread, depth) : integer_operation(g, kind, spread, depth), 0};
}

Expression expression(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint64_t outer;
    bool wanted = true;
    if (depth) {
        wanted = begin_node(g, &outer);
    } else {
        uint64_t own = next_random(&g->random);
        outer = g->random;
        g->random = own;
    }
    Expression result =
        wanted && depth && below(g, 5) ? operation(g, kind, spread, depth - 1) : leaf(g, kind, spread);
    g->random = outer;
    return result;
}
