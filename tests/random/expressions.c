/* Random expressions, which have no side effects. */
#include "generator.h"

#include <math.h>

/* The largest whole numbers that a half holds exactly reach 2048. */
enum { FACTOR_LIMIT = 31, TERM_LIMIT = 1000 };

static bool is_float(Kind kind)
{
    return kind >= F16;
}

Kind any_kind(Generator *g)
{
    return g->kinds[below(g, COUNT_OF(g->kinds))];
}

/* One time in `odds` it is uniform, and as often nearly so. */
static Spread at_most(Generator *g, Spread spread, uint32_t odds)
{
    Spread drawn = below(g, odds);
    return MIN(spread, drawn);
}

static Kind kind_among(Generator *g, Kind least, Kind most, Kind otherwise)
{
    for (unsigned tries = 0; tries < 4; tries++) {
        Kind kind = any_kind(g);
        if (kind >= least && kind <= most)
            return kind;
    }
    return otherwise;
}

uint32_t load(Generator *g, Kind kind, uint32_t pointer)
{
    return MAKE(g, SpvOpLoad, g->types[kind], pointer);
}

static uint32_t resize(Generator *g, Kind to, Kind from, uint32_t x)
{
    return to == from ? x : MAKE(g, ONE_OF(g, SpvOpUConvert, SpvOpSConvert), g->types[to], x);
}

static Expression from_word(Generator *g, Kind kind, uint32_t word)
{
    if (kind == BOOL)
        return (Expression){MAKE(g, SpvOpINotEqual, g->types[BOOL],
                                 with_constant(g, SpvOpBitwiseAnd, U32, word, 1U << below(g, 6)),
                                 constant(g, U32, 0)),
                            0};
    if (!is_float(kind))
        return (Expression){resize(g, kind, U32, word), 0};
    if (below(g, 2))
        return (Expression){
            MAKE(g, SpvOpConvertUToF, g->types[kind], with_constant(g, SpvOpBitwiseAnd, U32, word, 15)), 15};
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
                     with_constant(g, SpvOpShiftRightLogical, U64, value, 32));
    return resize(g, U32, kind, value);
}

static Expression within(Generator *g, Kind kind, Expression x, double limit)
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

uint32_t member_pointer(Generator *g, SpvStorageClass storage, uint32_t block, uint32_t index)
{
    return MAKE(g, SpvOpAccessChain, pointer_to(g, storage, g->types[U32]), block, constant(g, U32, 0),
                index);
}

uint32_t array_index(Generator *g, const Array *array, Spread spread, unsigned depth)
{
    if (!below(g, 4))
        return constant(g, U32, below(g, array->length));
    uint32_t mask = (array->length - 1) & ONE_OF(g, ~0U, ~0U, ~1U, ~3U);
    uint32_t bits = expression(g, U32, spread, depth).id;
    if (below(g, 4))
        return with_constant(g, SpvOpBitwiseAnd, U32, bits, mask);
    /* A sum that wraps, whose constant must not become an offset that does not. */
    return with_constant(g, SpvOpIAdd, U32, with_constant(g, SpvOpBitwiseOr, U32, bits, ~mask),
                         array->length);
}

uint32_t element_pointer(Generator *g, const Array *array, uint32_t index, uint32_t more)
{
    bool shared = array->storage == SpvStorageClassWorkgroup;
    if (array->holding == HOLDS_BY_LANE) {
        uint32_t lane = load(g, U32, shared ? g->local_lane : g->lane);
        index = MAKE(g, SpvOpIAdd, g->types[U32],
                     with_constant(g, SpvOpIMul, U32, lane, array->length + SLACK), index);
    }
    index = more ? with_constant(g, SpvOpIAdd, U32, index, more) : index;
    uint32_t type = pointer_to(g, array->storage, vector_of(g, array->kind, array->components));
    if (shared || array->storage == SpvStorageClassPrivate)
        return MAKE(g, SpvOpAccessChain, type, array->id, index);
    uint32_t block = array->id;
    if (!block) {
        uint32_t holder = pointer_to(g, SpvStorageClassPushConstant, g->types[U64]);
        uint32_t address = load(g, U64, MAKE(g, SpvOpAccessChain, holder, g->push, constant(g, U32, 1)));
        block = MAKE(g, SpvOpConvertUToPtr, array->block_pointer, address);
    }
    return MAKE(g, SpvOpAccessChain, type, block, constant(g, U32, 0), index);
}

uint32_t load_element(Generator *g, const Array *array, uint32_t pointer)
{
    uint32_t type = vector_of(g, array->kind, array->components), scalar = g->types[array->kind];
    uint32_t loaded =
        array->id ? MAKE(g, SpvOpLoad, type, pointer)
                  : MAKE(g, SpvOpLoad, type, pointer, SpvMemoryAccessAlignedMask, bits_of(array->kind) / 8);
    if (array->components == 1)
        return loaded;
    uint32_t sum = MAKE(g, SpvOpCompositeExtract, scalar, loaded, below(g, array->components));
    for (uint32_t i = 0; i < array->components; i++) {
        if (below(g, 3))
            sum = MAKE(g, ONE_OF(g, SpvOpIAdd, SpvOpISub), scalar, sum,
                       MAKE(g, SpvOpCompositeExtract, scalar, loaded, i));
    }
    return sum;
}

void store_element(Generator *g, const Array *array, uint32_t pointer, uint32_t value)
{
    uint32_t parts[4] = {value};
    for (uint32_t i = 1; i < array->components; i++)
        parts[i] = below(g, 4) ? with_constant(g, SpvOpIMul, array->kind, value, 2 * i + 1) : value;
    if (array->components > 1)
        value = make(g, SpvOpCompositeConstruct, vector_of(g, array->kind, array->components), parts,
                     array->components);
    if (array->id)
        DO(g, SpvOpStore, pointer, value);
    else
        DO(g, SpvOpStore, pointer, value, SpvMemoryAccessAlignedMask, bits_of(array->kind) / 8);
}

static Expression some_constant(Generator *g, Kind kind)
{
    if (is_float(kind))
        return (Expression){real(g, kind, (double)below(g, 9) - 4), 4};
    uint64_t bit = UINT64_C(1) << below(g, bits_of(kind));
    const uint64_t choices[] = {0,   1,       below(g, 8), below(g, 70),           0 - (uint64_t)below(g, 20),
                                bit, bit - 1, 0 - bit,     next_random(&g->random)};
    return (Expression){constant(g, kind, choices[below(g, COUNT_OF(choices))]), 0};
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
    if (spread == DIVERGENT && below(g, 2))
        return from_word(g, kind, load(g, U32, g->lane));
    if (!g->program.fragment && !below(g, 4))
        return from_word(g, kind, load(g, U32, g->group));
    uint32_t index = constant(g, U32, below(g, PUSH_WORDS));
    return from_word(g, kind, load(g, U32, member_pointer(g, SpvStorageClassPushConstant, g->push, index)));
}

static Expression from_memory(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    const Array *array = &g->arrays.items[below(g, g->arrays.count)];
    /* A helper lane's writes are dropped, and what it then reads is the driver's affair. */
    if (array->holding != HOLDS_INPUT &&
        (spread != DIVERGENT || (g->program.fragment && array->holding == HOLDS_BY_LANE)))
        return leaf(g, kind, spread);
    uint32_t index = array_index(g, array, at_most(g, spread, 4), depth);
    uint32_t first = below(g, SLACK);
    uint32_t sum = load_element(g, array, element_pointer(g, array, index, first));
    while (++first < SLACK && below(g, 2))
        sum = MAKE(g, SpvOpIAdd, g->types[array->kind], sum,
                   load_element(g, array, element_pointer(g, array, index, first)));
    if (kind == array->kind)
        return (Expression){sum, 0};
    return from_word(g, kind, as_word(g, array->kind, sum));
}

static uint32_t shift_count(Generator *g, Kind kind, Spread spread, unsigned depth, uint32_t mask)
{
    if (below(g, 2))
        return constant(g, kind, below(g, mask + 1));
    return with_constant(g, SpvOpBitwiseAnd, kind, expression(g, kind, spread, depth).id, mask);
}

static uint32_t word_operation(Generator *g, uint32_t x, Spread spread, unsigned depth)
{
    uint32_t type = g->types[U32], choice = below(g, 6);
    if (choice == 0)
        return CALL_GLSL(g, U32, ONE_OF(g, GLSLstd450FindILsb, GLSLstd450FindSMsb, GLSLstd450FindUMsb), x);
    if (choice == 1)
        return MAKE(g, ONE_OF(g, SpvOpBitCount, SpvOpBitReverse), type, x);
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
        uint64_t divisor = (below(g, 2) ? below(g, 17) : next_random(&g->random) >> below(g, 64)) & mask;
        y = constant(g, kind, divisor & low_mask(bits_of(kind)) ? divisor : 7);
    } else {
        y = with_constant(g, SpvOpBitwiseAnd, kind, expression(g, kind, spread, depth).id, mask);
        y = with_constant(g, SpvOpBitwiseOr, kind, y, opcode == SpvOpSDiv ? 2 : 1);
    }
    /* Vulkan leaves the remainders of negative numbers undefined. */
    if (opcode == SpvOpSRem || opcode == SpvOpSMod)
        x = with_constant(g, SpvOpBitwiseAnd, kind, x, positive);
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
    return MAKE(g, SpvOpBitcast, g->types[kind],
                make(g, SpvOpCompositeConstruct, vector_of(g, other, count), parts, count));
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

/* The same on each half of a pair, which is how 16-bit arithmetic gets packed. */
static Expression pair_operation(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t type = vector_of(g, kind, 2), pairs[3];
    for (unsigned i = 0; i < 3; i++)
        pairs[i] = MAKE(g, SpvOpCompositeConstruct, type, storable(g, kind, spread, depth / 2),
                        storable(g, kind, spread, 0));
    uint32_t product = MAKE(g, is_float(kind) ? SpvOpFMul : SpvOpIMul, type, pairs[0], pairs[1]);
    product = MAKE(g, SpvOpVectorShuffle, type, product, product, below(g, 2), below(g, 4) != 0);
    uint32_t sum =
        MAKE(g, is_float(kind) ? ONE_OF(g, SpvOpFAdd, SpvOpFSub) : SpvOpIAdd, type, product, pairs[2]);
    uint32_t low = MAKE(g, SpvOpCompositeExtract, g->types[kind], sum, 0);
    uint32_t high = MAKE(g, SpvOpCompositeExtract, g->types[kind], sum, 1);
    return (Expression){MAKE(g, is_float(kind) ? SpvOpFSub : SpvOpISub, g->types[kind], low, high),
                        is_float(kind) ? 2 * VARIABLE_LIMIT * (VARIABLE_LIMIT + 1) : 0};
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
    uint32_t from = g->block, arm = g->bound++, merge = g->bound++;
    bool converged = g->place.converged, inverted = below(g, 2);
    DO(g, SpvOpSelectionMerge, merge, below(g, 3));
    DO(g, SpvOpBranchConditional, test, inverted ? merge : arm, inverted ? arm : merge);
    begin_block(g, arm);
    g->place.converged = false;
    y = expression(g, kind, spread, depth);
    g->place.converged = converged;
    arm = g->block;
    DO(g, SpvOpBranch, merge);
    begin_block(g, merge);
    return (Expression){MAKE(g, SpvOpPhi, g->types[kind], x.id, from, y.id, arm), fmax(x.limit, y.limit)};
}

static uint32_t ballot(Generator *g, uint32_t vote)
{
    return MAKE(g, SpvOpGroupNonUniformBallot, vector_of(g, U32, 4), constant(g, U32, SpvScopeSubgroup),
                vote);
}

static Expression from_ballot(Generator *g, Kind kind, unsigned depth)
{
    uint32_t scope = constant(g, U32, SpvScopeSubgroup),
             votes = ballot(g, expression(g, BOOL, DIVERGENT, depth).id);
    if (below(g, 2))
        return from_word(g, kind, MAKE(g, SpvOpCompositeExtract, g->types[U32], votes, below(g, 4)));
    if (below(g, 4))
        return from_word(
            g, kind, MAKE(g, SpvOpGroupNonUniformBallotBitCount, g->types[U32], scope, below(g, 3), votes));
    return from_word(
        g, kind, as_word(g, BOOL, MAKE(g, SpvOpGroupNonUniformInverseBallot, g->types[BOOL], scope, votes)));
}

/* Reads only from active lanes. */
static uint32_t exchanged(Generator *g, Kind kind, uint32_t x, unsigned depth)
{
    uint32_t scope = constant(g, U32, SpvScopeSubgroup), type = g->types[kind], choice = below(g, 6);
    bool whole_quads = g->place.converged && g->invocations % 4 == 0;
    if (choice == 0 && whole_quads)
        return MAKE(g, ONE_OF(g, SpvOpGroupNonUniformQuadSwap, SpvOpGroupNonUniformQuadBroadcast), type,
                    scope, x, constant(g, U32, below(g, 3)));
    if (choice == 1 && whole_quads)
        return MAKE(g, SpvOpGroupNonUniformShuffleXor, type, scope, x,
                    shift_count(g, U32, DIVERGENT, 0, g->invocations % 32 ? 3 : 31));
    if (choice <= 2)
        return MAKE(g, SpvOpGroupNonUniformBroadcastFirst, type, scope, x);
    uint32_t active = ballot(g, constant(g, BOOL, true));
    uint32_t lane = MAKE(g, ONE_OF(g, SpvOpGroupNonUniformBallotFindLSB, SpvOpGroupNonUniformBallotFindMSB),
                         g->types[U32], scope, active);
    if (choice == 3)
        return MAKE(g, SpvOpGroupNonUniformBroadcast, type, scope, x, lane);
    /* Clearing bits keeps it within the wave. */
    uint32_t other = MAKE(g, SpvOpBitwiseAnd, g->types[U32], lane, expression(g, U32, DIVERGENT, depth).id);
    uint32_t is_active = MAKE(g, SpvOpGroupNonUniformBallotBitExtract, g->types[BOOL], scope, active, other);
    return MAKE(g, SpvOpGroupNonUniformShuffle, type, scope, x,
                MAKE(g, SpvOpSelect, g->types[U32], is_active, other, lane));
}

static Expression subgroup_operation(Generator *g, Kind kind, unsigned depth)
{
    uint32_t scope = constant(g, U32, SpvScopeSubgroup), type = g->types[kind], choice = below(g, 8);
    if (choice == 0)
        return from_ballot(g, kind, depth);
    if (choice == 1 && kind == BOOL)
        return (Expression){MAKE(g, SpvOpGroupNonUniformElect, type, scope), 0};
    Expression x =
        within(g, kind, expression(g, kind, ONE_OF(g, OFTEN_UNIFORM, DIVERGENT, DIVERGENT), depth), 15);
    if (choice == 2 && kind == BOOL)
        return (Expression){MAKE(g, SpvOpGroupNonUniformAll + below(g, 3), type, scope, x.id), 0};
    if (choice <= 4)
        return (Expression){exchanged(g, kind, x.id, depth), x.limit};
    SpvOp opcode =
        kind == BOOL ? SpvOpGroupNonUniformLogicalAnd + below(g, 3)
        : is_float(kind)
            ? ONE_OF(g, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformFMin, SpvOpGroupNonUniformFMax)
            : ONE_OF(g, SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformIMul,
                     SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformUMin, SpvOpGroupNonUniformSMax,
                     SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformBitwiseAnd, SpvOpGroupNonUniformBitwiseOr,
                     SpvOpGroupNonUniformBitwiseXor);
    SpvGroupOperation operation = below(g, 4);
    /* The identities of a float minimum and maximum are infinite. */
    if (operation == SpvGroupOperationExclusiveScan && is_float(kind))
        opcode = SpvOpGroupNonUniformFAdd;
    uint32_t id = operation == SpvGroupOperationClusteredReduce
                      ? MAKE(g, opcode, type, scope, operation, x.id, constant(g, U32, 1U << below(g, 6)))
                      : MAKE(g, opcode, type, scope, operation, x.id);
    return (Expression){id, x.limit * 128};
}

static Expression derivative(Generator *g, Kind kind, unsigned depth)
{
    uint32_t x = storable(g, F32, DIVERGENT, depth);
    uint32_t change = MAKE(g, ONE_OF(g, SpvOpDPdxFine, SpvOpDPdyFine, SpvOpFwidthFine), g->types[F32], x);
    return kind == F32 ? (Expression){change, 4 * VARIABLE_LIMIT}
                       : from_word(g, kind, as_word(g, F32, change));
}

static Expression operation(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    uint32_t choice = below(g, 24);
    if (choice < 3)
        return from_memory(g, kind, spread, depth);
    if (choice < 5)
        return choice_of(g, kind, spread, depth);
    if (choice < 7 && g->subgroups && spread != UNIFORM)
        return subgroup_operation(g, kind, depth);
    if (choice < 7 && g->program.fragment && g->place.converged && spread == DIVERGENT)
        return derivative(g, kind, depth);
    if (choice < 10 && bits_of(kind) == 16)
        return pair_operation(g, kind, spread, depth);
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
