/* Selects reads of attributes and varyings, barycentrics and derivatives. The hardware gives barycentrics at
 * three points of a pixel; those at a sample or an offset are extrapolated along their derivatives. */
#include "adreno/select/varyings.h"

#include "adreno/select/inputs.h"
#include "adreno/select/select.h"

static SelOperand derivative(Selector *s, SelOperand x, bool vertical, bool fine)
{
    AdrenoOpcode coarse_opcode = vertical ? ADRENO_DSY : ADRENO_DSX,
                 fine_opcode = vertical ? ADRENO_DSYPP : ADRENO_DSXPP;
    Instr *instr = adreno_new(s, fine ? fine_opcode : coarse_opcode, x.half, 1, 1);
    *adreno_fields(instr) = (Fields){.type = x.half ? ADRENO_TYPE_F16 : ADRENO_TYPE_F32, .mask = 1};
    /* A fine one is encoded as two, which both read the source. */
    instr->dests->flags |= fine ? VALUE_EARLY_CLOBBER : 0;
    ir_set_src(instr->srcs, adreno_in_register(s, x));
    return value_operand(adreno_put(s, instr)->dests);
}

static Plane plane_through(Selector *s, SelOperand x)
{
    Plane plane = {.at_center = x};
    for (unsigned axis = 0; axis < 2; axis++)
        plane.slopes[axis] = derivative(s, x, axis, false);
    return plane;
}

void adreno_find_planes(Selector *s)
{
    for (unsigned i = 0; s->inputs->extrapolates[1] && i < 2; i++)
        s->inputs->planes[1][i] = plane_through(s, s->inputs->system_parts[ADRENO_SYSTEM_LINEAR_CENTER][i]);
    if (!s->inputs->extrapolates[0])
        return;
    /* What is linear on the screen is i / w, j / w and 1 / w. Despite its name, the input is w. */
    SelOperand rhw = adreno_alu1(s, ADRENO_RCP, s->inputs->system_parts[ADRENO_SYSTEM_CENTER_RHW][0]);
    for (unsigned i = 0; i < 2; i++)
        s->inputs->planes[0][i] =
            plane_through(s, adreno_alu2(s, ADRENO_MUL_F,
                                         s->inputs->system_parts[ADRENO_SYSTEM_PERSPECTIVE_CENTER][i], rhw));
    s->inputs->planes[0][2] = plane_through(s, rhw);
}

SelOperand adreno_read_varying(Selector *s, unsigned slot, unsigned component, Value *barycentrics, bool half)
{
    Instr *instr = adreno_new(s, barycentrics ? ADRENO_BARY_F : ADRENO_FLAT_B, half, 1, 2);
    ir_set_src_constant(&instr->srcs[0], s->inputs->varying_positions[slot][component], 2);
    if (barycentrics)
        ir_set_src(&instr->srcs[1], barycentrics);
    else
        ir_copy_src(&instr->srcs[1], &instr->srcs[0]);
    return value_operand(adreno_put(s, instr)->dests);
}

void adreno_sample_offset(Selector *s, SelOperand sample, SelOperand offset[2])
{
    Instr *instr = adreno_new(s, ADRENO_RGETPOS, false, 2, 1);
    *adreno_fields(instr) = (Fields){.type = ADRENO_TYPE_F32, .mask = 3};
    ir_set_src(instr->srcs, adreno_in_register(s, adreno_resize(s, sample, false)));
    adreno_split(s, adreno_put(s, instr)->dests, offset);
}

static SelOperand extrapolate(Selector *s, const Plane *plane, const SelOperand offset[2])
{
    SelOperand moved = adreno_alu3(s, ADRENO_MAD_F32, offset[0], plane->slopes[0], plane->at_center);
    return adreno_alu3(s, ADRENO_MAD_F32, offset[1], plane->slopes[1], moved);
}

void adreno_select_barycentric(Selector *s, const Instr *instr)
{
    SelOperand *parts = adreno_define(s, instr->dests),
               offset[2] = {source(s, instr, 0), source(s, instr, 1)};
    const SelOperand *given = s->inputs->system_parts[adreno_barycentric_input(instr)];
    if (instr->imm.barycentric.at < AT_SAMPLE) {
        memcpy(parts, given, 2 * sizeof(*parts));
        return;
    }
    if (instr->imm.barycentric.at == AT_SAMPLE)
        adreno_sample_offset(s, offset[0], offset);
    const Plane *planes = s->inputs->planes[instr->imm.barycentric.linear];
    for (unsigned i = 0; i < 2; i++)
        parts[i] = extrapolate(s, &planes[i], offset);
    if (instr->imm.barycentric.linear)
        return;
    SelOperand w = adreno_alu1(s, ADRENO_RCP, extrapolate(s, &planes[2], offset));
    for (unsigned i = 0; i < 2; i++)
        parts[i] = adreno_alu2(s, ADRENO_MUL_F, parts[i], w);
}

AdrenoType adreno_varying_type(const Varying *varyings, uint32_t count, const Instr *access, unsigned bits)
{
    static const AdrenoKind kinds[] = {[NUMBER_FLOAT] = ADRENO_KIND_FLOAT,
                                       [NUMBER_SIGNED] = ADRENO_KIND_SIGNED,
                                       [NUMBER_UNSIGNED] = ADRENO_KIND_UNSIGNED};
    for (uint32_t i = 0; i < count; i++)
        if (varyings[i].location == access->imm.io.slot &&
            varyings[i].component_mask >> access->imm.io.component & 1)
            return adreno_number_type(kinds[varyings[i].number], bits < 32);
    return adreno_number_type(ADRENO_KIND_FLOAT, bits < 32);
}

void adreno_select_input(Selector *s, const Instr *instr)
{
    const Interface *interface = &s->shader->interface;
    SelOperand x = interface->stage == STAGE_VERTEX
                       ? s->inputs->attributes[instr->imm.io.slot][instr->imm.io.component]
                       : adreno_read_varying(s, instr->imm.io.slot, instr->imm.io.component, NULL, false);
    if (instr->dests->type.bits != 32) {
        AdrenoType full = adreno_varying_type(interface->inputs.items, interface->inputs.count, instr, 32);
        AdrenoType half = adreno_varying_type(interface->inputs.items, interface->inputs.count, instr, 16);
        x = adreno_convert(s, full, half, x);
        adreno_fields(x.value->def)->rounding =
            half == ADRENO_TYPE_F16 ? ADRENO_ROUND_EVEN : ADRENO_ROUND_ZERO;
    }
    *adreno_define(s, instr->dests) = x;
}

void adreno_select_interpolation(Selector *s, const Instr *instr)
{
    Value *barycentrics = adreno_collect(s, s->parts[ir_src(instr, 0)->id], 2);
    *adreno_define(s, instr->dests) = adreno_read_varying(s, instr->imm.io.slot, instr->imm.io.component,
                                                          barycentrics, instr->dests->type.bits == 16);
}

void adreno_select_derivative(Selector *s, const Instr *instr)
{
    *adreno_define(s, instr->dests) =
        derivative(s, source(s, instr, 0), instr->op == IR_DDY, instr->imm.derivative.is_fine);
}
