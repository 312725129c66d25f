/* AMD's extended instruction sets. All but the clock and the vertex parameters are composed from the IR's
 * primitives, so that every target takes them. */
#include "spirv/arithmetic.h"
#include "spirv/extended.h"
#include "spirv/own_variables.h"
#include "spirv/shorthand.h"
#include "spirv/subgroups.h"

#include <spirv/unified1/AMD_gcn_shader.h>
#include <spirv/unified1/AMD_shader_ballot.h>
#include <spirv/unified1/AMD_shader_explicit_vertex_parameter.h>
#include <spirv/unified1/AMD_shader_trinary_minmax.h>

enum { FIRST = EXTENDED_OPERANDS };

typedef struct Trinary {
    uint8_t first, second; /* the median has two different ones: the minimum, then the maximum */
    bool floats;
} Trinary;

static const Trinary trinaries[] = {
    [AMD_shader_trinary_minmaxFMin3AMD] = {IR_FMIN, IR_FMIN, true},
    [AMD_shader_trinary_minmaxUMin3AMD] = {IR_UMIN, IR_UMIN, false},
    [AMD_shader_trinary_minmaxSMin3AMD] = {IR_SMIN, IR_SMIN, false},
    [AMD_shader_trinary_minmaxFMax3AMD] = {IR_FMAX, IR_FMAX, true},
    [AMD_shader_trinary_minmaxUMax3AMD] = {IR_UMAX, IR_UMAX, false},
    [AMD_shader_trinary_minmaxSMax3AMD] = {IR_SMAX, IR_SMAX, false},
    [AMD_shader_trinary_minmaxFMid3AMD] = {IR_FMIN, IR_FMAX, true},
    [AMD_shader_trinary_minmaxUMid3AMD] = {IR_UMIN, IR_UMAX, false},
    [AMD_shader_trinary_minmaxSMid3AMD] = {IR_SMIN, IR_SMAX, false},
};

static Value *trinary(Reader *r, Value **x)
{
    IrOp first = trinaries[r->words[4]].first, second = trinaries[r->words[4]].second;
    Value *low = op2(r, first, x[0], x[1]);
    if (first == second)
        return op2(r, first, low, x[2]);
    Value *high = op2(r, second, x[0], x[1]);
    return op2(r, second, low, op2(r, first, high, x[2]));
}

void spv_amd_trinary_minmax(Reader *r)
{
    static const Componentwise of_floats = {"f:fff", .function = trinary},
                               of_integers = {"i:iii", .function = trinary};
    uint32_t which = r->words[4];
    spv_require(r, which && which < COUNT_OF(trinaries),
                "SPV_AMD_shader_trinary_minmax has no such instruction");
    spv_componentwise(r, trinaries[which].floats ? &of_floats : &of_integers, FIRST);
}

static Value *lane_of(Reader *r)
{
    return ir_system_value(&r->builder, SYSTEM_LANE, 0);
}

static void constant_vector(Reader *r, uint32_t operand, uint32_t length, uint32_t mask, uint32_t *numbers)
{
    spv_constant_id(r, spv_word(r, operand));
    Value **scalars = spv_vector(r, operand, TYPE_INT, length);
    for (uint32_t i = 0; i < length; i++)
        numbers[i] = (uint32_t)ir_const_bits(scalars[i]) & mask;
}

/* An inactive lane gives 0. */
static void swizzle(Reader *r, bool within_quads)
{
    enum { QUAD = 3, HALF_WAVE = 31 };
    uint32_t given[4], pattern = 0;
    Value *lane = lane_of(r), *source;
    if (within_quads) {
        constant_vector(r, FIRST + 1, 4, QUAD, given);
        for (unsigned i = 0; i < 4; i++)
            pattern |= given[i] << 2 * i;
        Value *shift = op_imm(r, IR_SHL, op_imm(r, IR_AND, lane, QUAD), 1);
        source =
            ir_op3(&r->builder, IR_BIT_SELECT, word(r, QUAD), op2(r, IR_USHR, word(r, pattern), shift), lane);
    } else {
        constant_vector(r, FIRST + 1, 3, HALF_WAVE, given);
        source = op_imm(r, IR_AND, lane, given[0] | ~(uint32_t)HALF_WAVE);
        source = op_imm(r, IR_XOR, op_imm(r, IR_OR, source, given[1]), given[2]);
    }
    Value *active[BALLOT_WORDS];
    spv_build_ballot(r, boolean(r, true), active);
    Value *is_active = spv_ballot_has(r, active, source);
    Value **x = spv_value(r, FIRST, r->type), **result = spv_result(r);
    for (uint32_t i = 0; i < r->type->length; i++) {
        Value *taken =
            within_quads ? unary(r, IR_QUAD_SWIZZLE, x[i], pattern, 0) : binary(r, IR_SHUFFLE, x[i], source);
        result[i] = choose(r, is_active, taken, integer(r, taken, 0));
    }
}

static void write_invocation(Reader *r)
{
    Value **x = spv_value(r, FIRST, r->type), **written = spv_value(r, FIRST + 1, r->type);
    Value *meant = op2(r, IR_IEQ, lane_of(r), spv_integer(r, FIRST + 2, IR_U2U));
    Value **result = spv_result(r);
    for (uint32_t i = 0; i < r->type->length; i++)
        result[i] = choose(r, meant, written[i], x[i]);
}

static void count_lower_lanes(Reader *r)
{
    Value *mask = convert(r, IR_U2U, 64, *spv_vector(r, FIRST, TYPE_INT, 1));
    Value *words[] = {convert(r, IR_U2U, 32, mask), op1(r, IR_HIGH, mask)};
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        words[i] =
            op1(r, IR_BIT_COUNT, op2(r, IR_AND, words[i], spv_lane_mask(r, SpvBuiltInSubgroupLtMask, i)));
    Value **result = spv_vector_result(r, TYPE_INT, 1);
    *result = convert(r, IR_U2U, r->type->bits, op2(r, IR_IADD, words[0], words[1]));
}

void spv_amd_ballot(Reader *r)
{
    uint32_t which = r->words[4];
    r->shader->interface.flags |= INTERFACE_USES_SUBGROUPS;
    spv_require(r, r->type->base, "it needs a scalar or a vector");
    if (which == AMD_shader_ballotSwizzleInvocationsAMD ||
        which == AMD_shader_ballotSwizzleInvocationsMaskedAMD)
        swizzle(r, which == AMD_shader_ballotSwizzleInvocationsAMD);
    else if (which == AMD_shader_ballotWriteInvocationAMD)
        write_invocation(r);
    else if (which == AMD_shader_ballotMbcntAMD)
        count_lower_lanes(r);
    else
        spv_fail(r, STATUS_INVALID, "SPV_AMD_shader_ballot has no such instruction");
}

/* Which axis a direction is nearest to. Ties go to z, then y, as in Vulkan's "Cube Map Face Selection". */
typedef struct MajorAxis {
    Value *is_z, *is_y;
} MajorAxis;

static Value *by_axis(Reader *r, MajorAxis axis, Value *x, Value *y, Value *z)
{
    return choose(r, axis.is_z, z, choose(r, axis.is_y, y, x));
}

static void cube_face(Reader *r, bool wants_index)
{
    Value **p = spv_vector(r, FIRST, TYPE_FLOAT, 3), *size[3];
    Value **result = spv_vector_result(r, TYPE_FLOAT, wants_index ? 1 : 2);
    spv_require(r, r->type->bits == 32 && p[0]->type.bits == 32, "it needs 32-bit floats");
    for (unsigned i = 0; i < 3; i++)
        size[i] = op1(r, IR_FABS, p[i]);
    MajorAxis axis;
    axis.is_z = op2(r, IR_FGE, size[2], op2(r, IR_FMAX, size[0], size[1]));
    axis.is_y = op2(r, IR_FGE, size[1], size[0]);
    Value *major = by_axis(r, axis, p[0], p[1], p[2]);
    Value *is_negative = op2(r, IR_FLT, major, real(r, major, 0));
    if (wants_index) {
        Value *faces[] = {word(r, 0), word(r, 2), word(r, 4)};
        Value *face = by_axis(r, axis, faces[0], faces[1], faces[2]);
        *result = convert(r, IR_U2F, 32, choose(r, is_negative, op_imm(r, IR_IADD, face, 1), face));
        return;
    }
    Value *minus_y = op1(r, IR_FNEG, p[1]);
    Value *signed_x = choose(r, is_negative, op1(r, IR_FNEG, p[0]), p[0]);
    Value *signed_z = choose(r, is_negative, op1(r, IR_FNEG, p[2]), p[2]);
    Value *s = by_axis(r, axis, op1(r, IR_FNEG, signed_z), p[0], signed_x);
    Value *t = by_axis(r, axis, minus_y, signed_z, minus_y);
    Value *scale = times(r, op1(r, IR_FRCP, op1(r, IR_FABS, major)), 0.5);
    result[0] = plus(r, mul(r, s, scale), 0.5);
    result[1] = plus(r, mul(r, t, scale), 0.5);
}

void spv_amd_gcn(Reader *r)
{
    uint32_t which = r->words[4];
    if (which == AMD_gcn_shaderTimeAMD)
        spv_clock_result(r, SCOPE_SUBGROUP);
    else if (which == AMD_gcn_shaderCubeFaceIndexAMD || which == AMD_gcn_shaderCubeFaceCoordAMD)
        cube_face(r, which == AMD_gcn_shaderCubeFaceIndexAMD);
    else
        spv_fail(r, STATUS_INVALID, "SPV_AMD_gcn_shader has no such instruction");
}

void spv_amd_vertex_parameter(Reader *r)
{
    spv_require(r, r->words[4] == AMD_shader_explicit_vertex_parameterInterpolateAtVertexAMD,
                "SPV_AMD_shader_explicit_vertex_parameter has no such instruction");
    spv_require(r, r->type->base, "it needs a scalar or a vector");
    const Pointer *input = spv_interpolant(r, FIRST);
    SampleSite site = {.at_vertex = true, .vertex = spv_constant(r, spv_word(r, FIRST + 1))};
    spv_require(r, site.vertex < 3, "the vertex is not 0, 1 or 2");
    spv_load_own(r, input, spv_result(r), &site);
}
