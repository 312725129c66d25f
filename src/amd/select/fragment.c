/* Fragment shaders: their inputs, helper lanes and exports.
 *
 * A shader that takes derivatives runs on whole quads from its start, with the lanes of real pixels in
 * `live`, and goes back to those alone once nothing later needs a helper. Under maximal
 * reconvergence every subgroup operation needs them. Varyings travel as 32 bits. */
#include "amd/select/select.h"
#include "support/formats.h"

enum { FLOAT_MINUS_HALF = 0xbf000000 };

static AmdPixelInput barycentric_input(const Instr *instr)
{
    unsigned at = instr->imm.barycentric.at;
    return (instr->imm.barycentric.linear ? AMD_PS_LINEAR_SAMPLE : AMD_PS_PERSP_SAMPLE) +
           (at == AT_OWN_SAMPLE ? 0
            : at == AT_CENTROID ? AMD_PS_PERSP_CENTROID
                                : AMD_PS_PERSP_CENTER);
}

void amd_note_fragment_needs(const Selector *s, Needs *needs, const Instr *instr)
{
    if (instr->op == IR_BARYCENTRIC) {
        needs->pixel_inputs |= 1 << barycentric_input(instr);
        needs->slopes[instr->imm.barycentric.linear] |= instr->imm.barycentric.at >= AT_SAMPLE;
        if (instr->imm.barycentric.at == AT_SAMPLE)
            needs->args |= 1 << AMD_ARG_SAMPLES;
    }
    bool is_subgroup_op = ir_op_is(instr->op, OP_SUBGROUP);
    if (ir_needs_helpers(instr) || (is_subgroup_op && ir_subgroups_need_helpers(s->shader)))
        needs->last_quad_use = instr;
}

void amd_add_fragment_inputs(Selector *s, Needs *needs)
{
    enum { ANY_BARYCENTRIC = (1 << AMD_PS_LINE_STIPPLE) - 1, PERSPECTIVE = (1 << AMD_PS_LINEAR_SAMPLE) - 1 };
    const uint32_t *system = needs->system;
    bool per_sample = s->shader->interface.flags & INTERFACE_SAMPLE_SHADING;
    uint32_t enabled =
        needs->pixel_inputs | (system[SYSTEM_FRAG_COORD] | system[SYSTEM_SAMPLE_POSITION]) << AMD_PS_POS_X |
        (system[SYSTEM_PULL_MODEL] != 0) << AMD_PS_PERSP_PULL_MODEL |
        system[SYSTEM_FRONT_FACING] << AMD_PS_FRONT_FACE |
        system[SYSTEM_SAMPLE_MASK] << AMD_PS_SAMPLE_COVERAGE |
        (system[SYSTEM_SAMPLE_ID] | system[SYSTEM_LAYER] | (per_sample & system[SYSTEM_SAMPLE_MASK]))
            << AMD_PS_ANCILLARY;
    if (system[SYSTEM_POINT_COORD] ||
        !(enabled & (enabled >> AMD_PS_POS_W & 1 ? PERSPECTIVE : ANY_BARYCENTRIC)))
        enabled |= 1 << AMD_PS_PERSP_CENTER;
    s->state->launch.spi_ps_input_ena = enabled;

    amd_add_user_sgprs(s, needs);
    amd_arrive(s, &s->inputs.primitive_mask, CLASS_SGPR, 1);
    for (uint32_t left = enabled; left; left &= left - 1) {
        unsigned input = lowest_bit(left), vgprs = amd_pixel_input_vgpr(1 << input, input + 1);
        for (unsigned i = 0; i < vgprs; i++)
            amd_arrive(s, &s->inputs.pixel[input][i], CLASS_VGPR, 1);
    }
}

/* Both coarse derivatives of a value are lanes of its difference from the quad's first lane. */
AmdOperand amd_derivative(Selector *s, AmdOperand value, unsigned bits, bool vertical, bool fine)
{
    enum {
        LANE_0 = 0x00,
        LANE_1 = 0x55,
        LANE_2 = 0xaa,
        LEFT = 0xa0,
        RIGHT = 0xf5,
        TOP = 0x44,
        BOTTOM = 0xee
    };
    AmdOp subtract = bits == 16 ? AMD_V_SUB_F16 : AMD_V_SUB_F32;
    value = amd_to_vgpr(s, value);
    if (fine) {
        AmdOperand first = amd_move_lanes(s, value, vertical ? TOP : LEFT);
        return EMIT(&s->e, subtract, amd_move_lanes(s, value, vertical ? BOTTOM : RIGHT), first);
    }
    Remembered *difference = amd_recall(s, subtract, value, 0);
    if (difference->result.kind == SRC_UNDEF)
        difference->result = EMIT(&s->e, subtract, value, amd_move_lanes(s, value, LANE_0));
    return amd_move_lanes(s, difference->result, vertical ? LANE_2 : LANE_1);
}

void amd_begin_fragment(Selector *s, const Needs *needs)
{
    s->last_quad_use = needs->last_quad_use;
    if (!s->last_quad_use)
        return;
    s->state->starts_in_wqm = true;
    s->live = EMIT(&s->e, amd_mask_op(s->shader, AMD_S_MOV_B32), exec_operand(s->shader));
    amd_write_exec(s, AMD_S_WQM_B32, OPERANDS(exec_operand(s->shader)));

    /* Interpolation at an offset is defined even where a pixel's neighbours have taken another path. */
    for (unsigned linear = 0; linear < 2; linear++) {
        const AmdOperand *center = s->inputs.pixel[linear ? AMD_PS_LINEAR_CENTER : AMD_PS_PERSP_CENTER];
        for (unsigned i = 0; i < 4 && needs->slopes[linear]; i++)
            s->slopes[linear][i / 2][i % 2] = amd_derivative(s, center[i % 2], 32, i / 2, false);
    }
}

static bool needs_quads_after(const Selector *s, const Instr *instr)
{
    const Instr *last = s->last_quad_use;
    return last && (last->block == instr->block ? last->index > instr->index
                                                : last->block->index > instr->block->index);
}

static void select_demote(Selector *s, const Instr *instr)
{
    enum { WORTH_LEAVING = 24 };
    AmdOperand demoted = get_src(s, instr, 0), exec = exec_operand(s->shader);
    if (is_constant(demoted, 0))
        return;
    if (needs_quads_after(s, instr)) {
        s->live = amd_mask_logic(s, AMD_S_ANDN2_B32, s->live, demoted);
        /* Subgroup operations would show that a quad of helpers had left. */
        if (ir_subgroups_need_helpers(s->shader))
            return;
        amd_write_exec(s, AMD_S_WQM_B32, &s->live, 1);
    } else {
        amd_write_exec(s, AMD_S_ANDN2_B32, OPERANDS(s->live.kind == SRC_UNDEF ? exec : s->live, demoted));
        s->live = undef_operand(0);
    }
    /* With no lane active, a loop would never end and a uniform value would be made up. RDNA would also skip
     * every export but the last, and Mesa reports that exports with no lane can hang it. */
    bool may_run_idle = count_bits(s->shader->interface.slots_written) <= 1 && !instr->block->next &&
                        instr->block->last->index - instr->index < WORTH_LEAVING;
    for (const Instr *later = instr->next; later && may_run_idle; later = later->next)
        may_run_idle = !(ir_generic_ops[later->op].flags & (OP_READS | OP_WRITES | OP_IMAGE)) &&
                       later->op != IR_BUFFER_SIZE;
    if (!may_run_idle)
        amd_insert(&s->e, IR_OP_COUNT + AMD_EXIT_IF_NONE, 0, NULL, 0);
}

static unsigned find_parameter(Selector *s, AmdParameter wanted)
{
    AmdLaunch *launch = &s->state->launch;
    if (!launch->parameters.count) {
        Emitter was = amd_enter_prologue(s);
        amd_place_dest(BUILD(&s->e, AMD_S_MOV_B32, s->inputs.primitive_mask)->dests,
                       register_operand(CLASS_SPECIAL, AMD_M0, 1));
        s->e = was;
    }
    for (unsigned i = 0; i < launch->parameters.count; i++) {
        const AmdParameter *known = &launch->parameters.items[i];
        if (known->slot == wanted.slot && known->flat == wanted.flat &&
            known->passthrough == wanted.passthrough)
            return i;
    }
    if (launch->parameters.count == SLOT_LOCATIONS)
        fail(s->shader->context, STATUS_LIMIT, "more than %u fragment inputs", SLOT_LOCATIONS);
    PUSH(&s->shader->context->arena, launch->parameters, wanted);
    return launch->parameters.count - 1;
}

static AmdOperand at_attribute(Instr *instr, unsigned attribute, unsigned channel)
{
    amd_imm(instr)->interp.attribute = attribute;
    amd_imm(instr)->interp.channel = channel;
    return result_of(instr);
}

/* gfx11 loads a parameter into the lanes of each quad, active or not, so it goes where nothing else lives. */
static AmdOperand load_parameter(Selector *s, unsigned attribute, unsigned channel)
{
    enum { IN_FLIGHT = 4 };
    Instr *load = amd_build(&s->e, AMD_LDS_PARAM_LOAD, NULL, 0);
    unsigned temporary = s->parameter_loads++ % IN_FLIGHT;
    amd_place_dest(load->dests, register_operand(CLASS_LINEAR, temporary, 1));
    s->state->linear_vgprs = MAX(s->state->linear_vgprs, temporary + 1);
    return at_attribute(load, attribute, channel);
}

static AmdOperand read_vertex(Selector *s, AmdParameter parameter, unsigned channel, unsigned vertex)
{
    enum { IN_EVERY_LANE = 0x55 };
    unsigned attribute = find_parameter(s, parameter);
    if (chip_has(s, AMD_LDS_PARAM_LOAD))
        return amd_move_lanes(s, load_parameter(s, attribute, channel), vertex * IN_EVERY_LANE);
    Instr *move = amd_build(&s->e, AMD_V_INTERP_MOV_F32, NULL, 0);
    amd_imm(move)->interp.vertex = vertex;
    return at_attribute(move, attribute, channel);
}

/* With `ij` NULL, the value at the provoking vertex. */
static AmdOperand interpolate(Selector *s, unsigned slot, unsigned channel, const AmdOperand *ij)
{
    if (!ij)
        return read_vertex(s, (AmdParameter){.slot = slot, .flat = true}, channel, 0);
    unsigned attribute = find_parameter(s, (AmdParameter){.slot = slot});
    if (chip_has(s, AMD_LDS_PARAM_LOAD)) {
        AmdOperand quad = load_parameter(s, attribute, channel);
        return EMIT(&s->e, AMD_V_INTERP_P2_F32_INREG, quad, ij[1],
                    EMIT(&s->e, AMD_V_INTERP_P10_F32, quad, ij[0], quad));
    }
    AmdOperand partial = at_attribute(BUILD(&s->e, AMD_V_INTERP_P1_F32, ij[0]), attribute, channel);
    Instr *sum = BUILD(&s->e, AMD_V_INTERP_P2_F32, ij[1], partial);
    sum->srcs[1].flags = SRC_TIED;
    return at_attribute(sum, attribute, channel);
}

static AmdOperand select_input(Selector *s, const Instr *instr)
{
    if (instr->op == IR_LOAD_VERTEX) {
        AmdParameter parameter = {.slot = instr->imm.io.slot, .flat = true, .passthrough = true};
        return amd_narrow_input(s, instr,
                                read_vertex(s, parameter, instr->imm.io.component, instr->imm.io.vertex));
    }
    AmdOperand ij[2];
    bool flat = instr->op == IR_LOAD_INPUT;
    for (unsigned i = 0; i < 2 && !flat; i++)
        ij[i] = amd_dword(s, get_src(s, instr, 0), i);
    return amd_narrow_input(s, instr,
                            interpolate(s, instr->imm.io.slot, instr->imm.io.component, flat ? NULL : ij));
}

static AmdOperand sample_offsets(Selector *s, AmdOperand sample)
{
    enum { MAX_SAMPLE = 15, PAIR_BYTES = 8 };
    AmdOperand index = amd_integer(s, IR_IADD, amd_integer(s, IR_AND, sample, imm32(MAX_SAMPLE)),
                                   s->inputs.args[AMD_ARG_SAMPLES]);
    AmdOperand table = amd_raw_buffer(s, s->inputs.args[AMD_ARG_RING_TABLE],
                                      imm32(AMD_RING_SAMPLE_POSITIONS + (2 * MAX_SAMPLE + 1) * PAIR_BYTES));
    Instr *load =
        BUILD(&s->e, AMD_BUFFER_LOAD_DWORDX2, amd_integer(s, IR_SHL, index, imm32(lowest_bit(PAIR_BYTES))),
              undef_operand(0), table, imm32(0));
    amd_imm(load)->memory.offset = AMD_RING_SAMPLE_POSITIONS - PAIR_BYTES;
    load->flags |= INSTR_REORDERS;
    load->spaces = SPACE_UNIFORM;
    return result_of(load);
}

static AmdOperand select_barycentric(Selector *s, const Instr *instr)
{
    const AmdOperand *center = s->inputs.pixel[barycentric_input(instr)];
    AmdOperand ij[] = {center[0], center[1]};
    AmdOperand positions =
        instr->imm.barycentric.at == AT_SAMPLE ? sample_offsets(s, get_src(s, instr, 0)) : undef_operand(0);
    for (unsigned axis = 0; axis < 2 && instr->imm.barycentric.at >= AT_SAMPLE; axis++) {
        AmdOperand offset =
            instr->imm.barycentric.at == AT_OFFSET
                ? get_src(s, instr, axis)
                : EMIT(&s->e, AMD_V_ADD_F32, amd_dword(s, positions, axis), imm32(FLOAT_MINUS_HALF));
        for (unsigned i = 0; i < 2; i++)
            ij[i] =
                EMIT(&s->e, AMD_V_FMA_F32, s->slopes[instr->imm.barycentric.linear][axis][i], offset, ij[i]);
    }
    return amd_collect(s, ij, 2);
}

AmdOperand amd_fragment_value(Selector *s, const Instr *instr)
{
    AmdOperand(*pixel)[3] = s->inputs.pixel;
    unsigned component = instr->imm.system.component;
    switch (instr->imm.system.which) {
    case SYSTEM_FRAG_COORD:
        return component == 3 ? EMIT(&s->e, AMD_V_RCP_F32, pixel[AMD_PS_POS_W][0])
                              : pixel[AMD_PS_POS_X + component][0];
    case SYSTEM_SAMPLE_POSITION:
        return EMIT(&s->e, AMD_V_FRACT_F32, pixel[AMD_PS_POS_X + component][0]);
    case SYSTEM_FRONT_FACING:
        return amd_compare(s, AMD_V_CMP_GT_F32, pixel[AMD_PS_FRONT_FACE][0], imm32(0));
    case SYSTEM_POINT_COORD:
        return interpolate(s, AMD_SLOT_POINT_COORD, component, pixel[AMD_PS_PERSP_CENTER]);
    case SYSTEM_PULL_MODEL:
        return pixel[AMD_PS_PERSP_PULL_MODEL][component];
    case SYSTEM_SAMPLE_ID:
        return amd_extract(s, pixel[AMD_PS_ANCILLARY][0], 8, 4, false);
    case SYSTEM_LAYER:
        return amd_extract(s, pixel[AMD_PS_ANCILLARY][0], 16, 13, false);
    case SYSTEM_SAMPLE_MASK:
        if (!(s->shader->interface.flags & INTERFACE_SAMPLE_SHADING))
            return pixel[AMD_PS_SAMPLE_COVERAGE][0];
        return amd_integer(
            s, IR_AND, pixel[AMD_PS_SAMPLE_COVERAGE][0],
            amd_integer(s, IR_SHL, imm32(1), amd_extract(s, pixel[AMD_PS_ANCILLARY][0], 8, 4, false)));
    case SYSTEM_PRIMITIVE_ID:
    case SYSTEM_VIEWPORT:
        return interpolate(
            s, instr->imm.system.which == SYSTEM_VIEWPORT ? SLOT_VIEWPORT : AMD_SLOT_PRIMITIVE_ID, 0, NULL);
    default:
        amd_refuse(s, instr);
    }
}

void amd_select_fragment(Selector *s, Instr *instr)
{
    if (instr->op == IR_DEMOTE_IF)
        select_demote(s, instr);
    else if (instr->op == IR_IS_HELPER)
        amd_define(s, instr,
                   s->live.kind == SRC_UNDEF ? mask_constant(s, false)
                                             : EMIT(&s->e, amd_mask_op(s->shader, AMD_S_NOT_B32), s->live));
    else if (instr->op == IR_BARYCENTRIC)
        amd_define(s, instr, select_barycentric(s, instr));
    else if (instr->op == IR_DDX || instr->op == IR_DDY)
        amd_define(s, instr,
                   amd_derivative(s, get_src(s, instr, 0), instr->dests->type.bits, instr->op == IR_DDY,
                                  instr->imm.derivative.is_fine));
    else
        amd_define(s, instr, select_input(s, instr));
}

/* Halves are exact enough for a target whose channels are floats of up to 16 bits or fractions of up to 10.
 */
static AmdExportFormat export_format(const Selector *s, unsigned slot)
{
    const AmdOperand *color = s->outputs[slot];
    const Format *format = slot < COUNT_OF(s->shader->options->color_formats)
                               ? format_from_id(s->shader->options->color_formats[slot])
                               : NULL;
    unsigned written = 0;
    for (unsigned i = 0; i < 4; i++)
        written |= (color[i].kind != SRC_UNDEF) << i;
    if (!written)
        return AMD_EXPORT_ZERO;
    if (format && !format_is_integer(format) && format->type != FORMAT_USCALED &&
        format->type != FORMAT_SSCALED &&
        MAX(format->channels[0].bits, format->channels[1].bits) <= (format->type == FORMAT_SFLOAT ? 16 : 10))
        return AMD_EXPORT_FP16;
    return written == 1 ? AMD_EXPORT_32_R : written <= 3 ? AMD_EXPORT_32_GR : AMD_EXPORT_32_ABGR;
}

static Instr *export_color(Selector *s, unsigned target, const AmdOperand *color, AmdExportFormat format)
{
    if (format != AMD_EXPORT_FP16)
        return amd_export(s, target, color);
    AmdOperand pairs[4] = {undef_operand(1), undef_operand(1), undef_operand(1), undef_operand(1)};
    for (const AmdOperand *half = color; half < color + 4; half += 2)
        if (half[0].kind != SRC_UNDEF || half[1].kind != SRC_UNDEF)
            pairs[(half - color) / 2] =
                EMIT(&s->e, AMD_V_CVT_PKRTZ_F16_F32, half[0].kind == SRC_UNDEF ? imm32(0) : half[0],
                     half[1].kind == SRC_UNDEF ? imm32(0) : half[1]);
    Instr *export = amd_export(s, target, pairs);
    amd_imm(export)->exp.compressed = s->chip->gen < AMD_GFX11;
    return export;
}

/* For dual-source blending, gfx11 wants both colours of the even pixels in one export, in neighbouring lanes,
 * and those of the odd pixels in the other. A pixel's neighbour may be a helper. */
static void interleave_colors(Selector *s)
{
    enum { NEIGHBOUR = 0xb1 };
    AmdOperand exec = exec_operand(s->shader), *first = s->outputs[0],
               *second = s->outputs[SLOT_SECOND_COLOR];
    if (s->live.kind == SRC_UNDEF)
        s->live = EMIT(&s->e, amd_mask_op(s->shader, AMD_S_MOV_B32), exec);
    amd_write_exec(s, AMD_S_WQM_B32, &exec, 1);
    AmdOperand even = amd_copy(&s->e, CLASS_SGPR, constant_operand(UINT64_MAX / 3, s->mask_dwords));
    for (unsigned i = 0; i < 4; i++) {
        AmdOperand a = amd_to_vgpr(s, first[i].kind == SRC_UNDEF ? imm32(0) : first[i]);
        AmdOperand b = amd_to_vgpr(s, second[i].kind == SRC_UNDEF ? imm32(0) : second[i]);
        first[i] = EMIT(&s->e, AMD_V_CNDMASK_B32, amd_move_lanes(s, b, NEIGHBOUR), a, even);
        second[i] = EMIT(&s->e, AMD_V_CNDMASK_B32, b, amd_move_lanes(s, a, NEIGHBOUR), even);
    }
}

/* A primitive shader exports the ID as an attribute of the primitive, and those must follow all others. */
static void put_primitive_id_last(Selector *s)
{
    AmdParameter *parameters = s->state->launch.parameters.items;
    unsigned count = s->state->launch.parameters.count, id = 0;
    while (id < count && parameters[id].slot != AMD_SLOT_PRIMITIVE_ID)
        id++;
    if (id + 1 >= count)
        return;
    AmdParameter other = parameters[count - 1];
    parameters[count - 1] = parameters[id];
    parameters[id] = other;
    IR_FOR_BLOCKS (block, s->shader) {
        IR_FOR_INSTRS (instr, block) {
            uint32_t *attribute = &amd_imm(instr)->interp.attribute;
            if (amd_info(instr)->flags & AMD_ATTRIBUTE && (*attribute == id || *attribute == count - 1))
                *attribute ^= id ^ (count - 1);
        }
    }
}

void amd_end_fragment(Selector *s)
{
    enum { COLOR_TARGETS = 8, FORMAT_BITS = 4 };
    bool has_second = s->shader->interface.slots_written >> SLOT_SECOND_COLOR & 1;
    bool interleaves = has_second && s->chip->gen >= AMD_GFX11;
    put_primitive_id_last(s);
    if (s->live.kind != SRC_UNDEF && s->shader->interface.flags & INTERFACE_DISCARDS &&
        ir_subgroups_need_helpers(s->shader)) {
        amd_write_exec(s, AMD_S_WQM_B32, &s->live, 1);
        amd_insert(&s->e, IR_OP_COUNT + AMD_EXIT_IF_NONE, 0, NULL, 0);
    }
    if (interleaves)
        interleave_colors(s);
    /* The helpers that the wave was launched with cover no sample, so they may export. */
    if (s->live.kind != SRC_UNDEF && (interleaves || s->shader->interface.flags & INTERFACE_DISCARDS))
        amd_write_exec(s, AMD_S_MOV_B32, &s->live, 1);
    AmdOperand depth[] = {s->outputs[SLOT_DEPTH][0], s->outputs[SLOT_STENCIL][0],
                          s->outputs[SLOT_SAMPLE_MASK][0], undef_operand(1)};
    Instr *last = NULL;
    if (s->shader->interface.slots_written >> SLOT_DEPTH & 7)
        last = amd_export(s, AMD_EXP_MRTZ, depth);

    for (unsigned slot = 0, target = interleaves ? AMD_EXP_DUAL_SOURCE : AMD_EXP_MRT;
         slot < (has_second ? 2 : COLOR_TARGETS); slot++) {
        AmdExportFormat format = has_second ? AMD_EXPORT_32_ABGR : export_format(s, slot);
        s->state->launch.spi_shader_col_format |= (uint32_t)format << FORMAT_BITS * slot;
        if (format != AMD_EXPORT_ZERO)
            last =
                export_color(s, target++, s->outputs[has_second && slot ? SLOT_SECOND_COLOR : slot], format);
    }
    if (!last && s->chip->gen >= AMD_GFX10 && !(s->shader->interface.flags & INTERFACE_DISCARDS))
        return;
    if (!last)
        last = amd_export(s, amd_null_target(s->shader), depth);
    amd_imm(last)->exp.done = 1;
    amd_imm(last)->exp.valid_mask = s->chip->gen < AMD_GFX11;
}
