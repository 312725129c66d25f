/* What lanes can tell of one another: subgroup operations, derivatives, and demotion. */
#include "generator.h"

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

static uint32_t across_quad(Generator *g, Kind kind, uint32_t x)
{
    return MAKE(g, ONE_OF(g, SpvOpGroupNonUniformQuadSwap, SpvOpGroupNonUniformQuadBroadcast), g->types[kind],
                constant(g, U32, SpvScopeSubgroup), x, constant(g, U32, below(g, 3)));
}

static bool has_whole_quads(const Generator *g)
{
    return g->place.converged && g->invocations % 4 == 0;
}

/* A number of lanes, such that no cluster of so many is partly filled. */
static uint32_t some_cluster(Generator *g)
{
    bool is_full = g->program.stage == STAGE_FRAGMENT || g->invocations % 32 == 0;
    return is_full ? ONE_OF(g, 4, 4, 8, 16, 32, 32) : 4;
}

/* Reads in a fixed pattern from the lane's own cluster. */
static uint32_t within_cluster(Generator *g, Kind kind, uint32_t x, uint32_t cluster)
{
    if (cluster == 4 && below(g, 2))
        return across_quad(g, kind, x);
    uint32_t mask = below(g, 2) ? cluster / 2 : 1 + below(g, cluster - 1);
    return MAKE(g, SpvOpGroupNonUniformShuffleXor, g->types[kind], constant(g, U32, SpvScopeSubgroup), x,
                constant(g, U32, mask));
}

/* Reads only from active lanes. */
static uint32_t exchanged(Generator *g, Kind kind, uint32_t x, unsigned depth)
{
    uint32_t scope = constant(g, U32, SpvScopeSubgroup), type = g->types[kind], choice = below(g, 6);
    bool whole_quads = has_whole_quads(g);
    if (choice == 0 && whole_quads)
        return across_quad(g, kind, x);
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

/* An instruction that reads another lane's operand can often do so itself, but not on either side. */
static uint32_t with_crossed_operand(Generator *g, unsigned depth)
{
    SpvOp opcode = ONE_OF(g, SpvOpISub, SpvOpISub, SpvOpShiftLeftLogical, SpvOpShiftRightLogical,
                          SpvOpShiftRightArithmetic, SpvOpIAdd, SpvOpBitwiseAnd, SpvOpIMul);
    bool shifts = opcode >= SpvOpShiftRightLogical && opcode <= SpvOpShiftLeftLogical;
    Kind kind = below(g, 4) ? U32 : kind_among(g, U16, U64, U32);
    uint32_t x[2];
    for (unsigned i = 0; i < 2; i++) {
        uint32_t word =
            MAKE(g, SpvOpIAdd, g->types[U32], expression(g, U32, DIVERGENT, depth * i).id, noise_word(g));
        x[i] = from_word(g, kind, word).id;
    }
    if (shifts)
        x[1] = WITH_CONSTANT(g, SpvOpBitwiseAnd, kind, x[1], bits_of(kind) - 1);
    uint32_t side = below(g, 3) != 0;
    x[side] = within_cluster(g, kind, x[side], below(g, 2) ? 4 : some_cluster(g));
    return as_word(g, kind, MAKE(g, opcode, g->types[kind], x[0], x[1]));
}

/* The result is within a few units in the last place of a whole number up to 8. */
static uint32_t transcendental(Generator *g, Kind kind, unsigned depth)
{
    enum { RECIPROCAL, ROOT, INVERSE_ROOT, POWER, LOGARITHM };
    static const int steps[] = {[RECIPROCAL] = -1, [ROOT] = 2, [INVERSE_ROOT] = -2, [LOGARITHM] = 1};
    static const uint32_t functions[] = {[ROOT] = GLSLstd450Sqrt,
                                         [INVERSE_ROOT] = GLSLstd450InverseSqrt,
                                         [POWER] = GLSLstd450Exp2,
                                         [LOGARITHM] = GLSLstd450Log2};
    uint32_t which = below(g, kind == F64 ? POWER : LOGARITHM + 1), word = g->types[U32];
    uint32_t count = MAKE(g, SpvOpIAdd, word, expression(g, U32, DIVERGENT, depth).id, load(g, U32, g->lane));
    count = WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, count, 3);
    uint32_t x = which == POWER ? MAKE(g, SpvOpConvertUToF, g->types[kind], count)
                                : CALL_GLSL(g, kind, GLSLstd450Ldexp, real(g, kind, 1),
                                            WITH_CONSTANT(g, SpvOpIMul, U32, count, (uint64_t)steps[which]));
    if (which == RECIPROCAL)
        return MAKE(g, SpvOpFDiv, g->types[kind], real(g, kind, 1), x);
    return CALL_GLSL(g, kind, functions[which], x);
}

static uint32_t rounded_word(Generator *g, Kind kind, uint32_t x)
{
    return as_word(g, kind, CALL_GLSL(g, kind, GLSLstd450RoundEven, x));
}

/* True in all lanes of a cluster, or in none. All lanes must be active. */
static uint32_t cluster_test(Generator *g, uint32_t cluster)
{
    uint32_t lane =
        MAKE(g, SpvOpGroupNonUniformBallotBitCount, g->types[U32], constant(g, U32, SpvScopeSubgroup),
             SpvGroupOperationExclusiveScan, ballot(g, constant(g, BOOL, true)));
    return MAKE(g, ONE_OF(g, SpvOpULessThan, SpvOpUGreaterThanEqual), g->types[BOOL], lane,
                constant(g, U32, cluster * (1 + below(g, MAX(32 / cluster, 1)))));
}

/* Transcendental units and lane crossing each have hazards, and so has a change of the lane mask. Nothing
 * stands between the three here, so the result is rounded only afterwards. */
static uint32_t after_transcendental(Generator *g, unsigned depth)
{
    Kind kind = below(g, 4) ? F32 : kind_among(g, F16, F64, F32);
    bool clustered = has_whole_quads(g) && below(g, 4), branches = below(g, 3);
    uint32_t cluster = some_cluster(g), test = 0;
    if (branches)
        test = clustered ? cluster_test(g, cluster) : expression(g, BOOL, DIVERGENT, 0).id;
    uint32_t x = transcendental(g, kind, depth), y;
    Detour detour = branches ? begin_detour(g, test, true) : (Detour){0};
    if (clustered) {
        y = within_cluster(g, kind, x, cluster);
    } else if (below(g, 2)) {
        y = exchanged(g, kind, x, 0);
    } else {
        SpvOp opcode = ONE_OF(g, SpvOpGroupNonUniformFMin, SpvOpGroupNonUniformFMax,
                              kind == F16 ? SpvOpGroupNonUniformFMax : SpvOpGroupNonUniformFAdd);
        y = MAKE(g, opcode, g->types[kind], constant(g, U32, SpvScopeSubgroup),
                 ONE_OF(g, SpvGroupOperationReduce, SpvGroupOperationInclusiveScan), x);
    }
    return rounded_word(g, kind, branches ? end_detour(g, detour, kind, x, y) : y);
}

Expression subgroup_operation(Generator *g, Kind kind, unsigned depth)
{
    uint32_t scope = constant(g, U32, SpvScopeSubgroup), type = g->types[kind], choice = below(g, 13);
    if (choice > 9 && has_whole_quads(g))
        return from_word(g, kind, with_crossed_operand(g, depth));
    if (choice > 7)
        return from_word(g, kind, after_transcendental(g, depth));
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

Expression derivative(Generator *g, Kind kind, unsigned depth)
{
    if (!below(g, 6)) {
        uint32_t change =
            MAKE(g, ONE_OF(g, SpvOpDPdxFine, SpvOpDPdyFine), g->types[F32], transcendental(g, F32, depth));
        return from_word(g, kind, rounded_word(g, F32, change));
    }
    uint32_t x = storable(g, F32, DIVERGENT, depth);
    if (!below(g, 4))
        x = MAKE(g, SpvOpSelect, g->types[F32], MAKE(g, SpvOpIsHelperInvocationEXT, g->types[BOOL]),
                 real(g, F32, 5), x);
    uint32_t change =
        below(g, 4) ? MAKE(g, ONE_OF(g, SpvOpDPdxFine, SpvOpDPdyFine, SpvOpFwidthFine), g->types[F32], x)
                    : across_quad(g, F32, x);
    return kind == F32 ? (Expression){change, 4 * VARIABLE_LIMIT}
                       : from_word(g, kind, as_word(g, F32, change));
}

/* Helpers may vanish even under maximal reconvergence, once their quad has nothing else. So there two pixels
 * of each quad are spared, of which the launcher covers at least one. */
void demote(Generator *g)
{
    if (!g->reconverges) {
        DO(g, SpvOpDemoteToHelperInvocation);
        return;
    }
    uint32_t word = g->types[U32],
             column = WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, load(g, U32, g->local_lane), 1);
    uint32_t place =
        MAKE(g, SpvOpIAdd, word, column, WITH_CONSTANT(g, SpvOpIMul, U32, load(g, U32, g->group), 2));
    uint32_t ones = MAKE(g, SpvOpBitCount, word, WITH_CONSTANT(g, SpvOpBitwiseAnd, U32, place, g->mortals));
    uint32_t is_mortal = MAKE(g, SpvOpIEqual, g->types[BOOL], ones, constant(g, U32, 1));
    uint32_t test = MAKE(g, SpvOpLogicalAnd, g->types[BOOL], is_mortal, expression(g, BOOL, DIVERGENT, 1).id);
    Detour detour = begin_detour(g, test, true);
    DO(g, SpvOpDemoteToHelperInvocation);
    end_detour(g, detour, BOOL, test, test);
}
