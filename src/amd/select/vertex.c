/* Vertex shaders: their launch and their exports.
 *
 * From RDNA2 on, one runs as an NGG primitive shader in passthrough mode, unless it has feedback and the chip
 * has legacy ones: the group's first wave sends GS_ALLOC_REQ, each wave hands its primitives on, and only
 * then do its vertices run. With feedback the primitives go last, after its stores, since on gfx11 the draw
 * may be over once all is exported. The primitive ID is always exported, since the fragment shader is not
 * known. */
#include "amd/select/attributes.h"
#include "amd/select/booleans.h"
#include "amd/select/control_flow.h"
#include "amd/select/feedback.h"
#include "amd/select/integers.h"
#include "amd/select/scalar_loads.h"
#include "amd/select/stages.h"
#include "amd/select/subgroups.h"
#include "amd/select/varyings.h"

enum { PARAMETER_BYTES = 16 };
/* The fields of an NGG wave's and group's information. */
enum { WAVE_VERTICES_SHIFT = 0, WAVE_PRIMITIVES_SHIFT = 8, WAVE_INDEX_SHIFT = 24, WAVE_INDEX_BITS = 4 };
enum { GROUP_VERTICES_SHIFT = 12, GROUP_PRIMITIVES_SHIFT = 22, GROUP_COUNT_BITS = 9 };

typedef struct VertexStage {
    AmdOperand vertex_id, instance_id, primitive_id, primitive, group_info, wave_info;
    Feedback feedback;
    AmdOperand ring, ring_offset, ring_index; /* the attribute ring */
    AmdOperand *attributes[SLOT_LOCATIONS];   /* four components, for those that are read */
    AmdOperand outputs[SLOT_COUNT][4];
} VertexStage;

static void add_inputs(Selector *s, Needs *needs)
{
    VertexStage *inputs = s->vertex = NEW(s->scratch, VertexStage);
    const Interface *interface = &s->shader->interface;
    AmdResources *resources = &s->state->resources;
    uint32_t fetched = 0, instanced = s->shader->options->instanced_attributes;
    for (unsigned location = 0; location < SLOT_LOCATIONS; location++)
        fetched |= (uint32_t)(needs->attributes[location] != 0) << location;
    bool has_feedback = interface->captures.count;
    resources->feedback_buffers = s->chip->has_attribute_ring ? 0 : amd_feedback_buffers(interface);
    resources->instance_id = needs->system[SYSTEM_INSTANCE_INDEX] || fetched & instanced;
    bool ngg = s->state->launch.ngg = s->chip->prefers_ngg && !resources->feedback_buffers;

    needs->args |=
        (fetched != 0) << AMD_ARG_VERTEX_BUFFERS | has_feedback << AMD_ARG_FEEDBACK_BUFFERS |
        (has_feedback && ngg) << AMD_ARG_CORNERS |
        (needs->system[SYSTEM_VERTEX_INDEX] || needs->system[SYSTEM_BASE_VERTEX] || fetched & ~instanced)
            << AMD_ARG_BASE_VERTEX |
        (resources->instance_id || needs->system[SYSTEM_BASE_INSTANCE]) << AMD_ARG_BASE_INSTANCE |
        needs->system[SYSTEM_DRAW_INDEX] << AMD_ARG_DRAW_INDEX;

    if (ngg) {
        amd_add_ring_table(s);
        amd_arrive(s, &inputs->group_info, CLASS_SGPR, 1);
        amd_arrive(s, &inputs->wave_info, CLASS_SGPR, 1);
        amd_arrive(s, NULL, CLASS_SGPR, 1);
        amd_arrive(s, s->chip->has_attribute_ring ? &s->vertex->ring_offset : NULL, CLASS_SGPR, 1);
        amd_arrive(s, NULL, CLASS_SGPR, 2);
        amd_arrive(s, &inputs->primitive, CLASS_VGPR, 1);
        amd_arrive(s, NULL, CLASS_VGPR, 1);
        amd_arrive(s, &inputs->primitive_id, CLASS_VGPR, 1);
        amd_arrive(s, NULL, CLASS_VGPR, 2);
    }
    amd_add_user_sgprs(s, needs);
    amd_arrive(s, &inputs->feedback.config, CLASS_SGPR, resources->feedback_buffers != 0);
    amd_arrive(s, &inputs->feedback.first_vertex, CLASS_SGPR, resources->feedback_buffers != 0);
    for (unsigned i = 0; i < FEEDBACK_BUFFERS; i++)
        amd_arrive(s, &inputs->feedback.offsets[i], CLASS_SGPR, resources->feedback_buffers >> i & 1);

    AmdOperand *instance = resources->instance_id ? &inputs->instance_id : NULL;
    amd_arrive(s, &inputs->vertex_id, CLASS_VGPR, 1);
    amd_arrive(s, s->chip->instance_id_vgpr == 1 ? instance : NULL, CLASS_VGPR, !ngg || instance);
    amd_arrive(s, ngg ? NULL : &inputs->primitive_id, CLASS_VGPR, !ngg || instance);
    amd_arrive(s, instance, CLASS_VGPR, instance && s->chip->instance_id_vgpr == 3);
}

static bool is_parameter(const Selector *s, unsigned slot)
{
    return s->shader->interface.slots_written >> slot & 1 && slot != SLOT_POSITION &&
           slot != SLOT_POINT_SIZE && slot != SLOT_LAYER;
}

static void export_parameter(Selector *s, unsigned index, const AmdOperand values[4])
{
    if (!s->chip->has_attribute_ring) {
        amd_export(s, AMD_EXP_PARAM + index, values);
        return;
    }
    AmdOperand words[4];
    for (unsigned i = 0; i < 4; i++)
        words[i] = values[i].kind == SRC_UNDEF ? undef_operand(1) : values[i];
    AmdOperand data = amd_collect_in(s, CLASS_VGPR, words, 4);
    Instr *store = BUILD(&s->e, AMD_BUFFER_STORE_DWORDX4, s->vertex->ring_index, data, s->vertex->ring,
                         s->vertex->ring_offset);
    amd_imm(store)->memory.offset = PARAMETER_BYTES * index;
    amd_imm(store)->memory.indexed = 1;
    store->spaces = SPACE_STORAGE;
}

static void export_primitive_id(Selector *s)
{
    /* The ring takes four registers in a row. The vertex ID lies in the last, and is spared a move by going
     * along. */
    AmdOperand values[4] = {s->vertex->primitive_id, undef_operand(1), undef_operand(1),
                            s->chip->has_attribute_ring ? s->vertex->vertex_id : undef_operand(1)};
    export_parameter(s, s->state->launch.parameters.count - 1, values);
}

/* The descriptor comes without a stride, and the group's place in the ring in units of 512 bytes. */
static void find_ring(Selector *s)
{
    enum { STRIDE_SHIFT = 16, OFFSET_BITS = 15, OFFSET_SHIFT = 9 };
    AmdOperand words = amd_scalar_load(s, argument(s, AMD_ARG_RING_TABLE), imm32(0), AMD_RING_ATTRIBUTES, 4);
    AmdOperand stride = imm32(PARAMETER_BYTES * s->state->launch.parameters.count << STRIDE_SHIFT);
    s->vertex->ring =
        amd_collect(s, OPERANDS(amd_dword(s, words, 0), amd_integer(s, IR_OR, amd_dword(s, words, 1), stride),
                                amd_dword(s, words, 2), amd_dword(s, words, 3)));
    s->vertex->ring_offset = amd_integer(
        s, IR_SHL, amd_extract(s, s->vertex->ring_offset, 0, OFFSET_BITS, false), imm32(OFFSET_SHIFT));
}

static void find_ring_index(Selector *s)
{
    if (!s->chip->has_attribute_ring)
        return;
    AmdOperand wave = amd_extract(s, s->vertex->wave_info, WAVE_INDEX_SHIFT, WAVE_INDEX_BITS, false);
    s->vertex->ring_index = EMIT(&s->e, AMD_V_LSHL_ADD_U32, wave, imm32(lowest_bit(s->shader->wave_size)),
                                 amd_lane_index(s, mask_constant(s, true)));
}

/* Turns on the first lanes: as many as a field of the wave's information says. */
static void activate(Selector *s, unsigned field_shift)
{
    enum { BFE_WIDTH_SHIFT = 16 };
    AmdOperand count = amd_integer(s, IR_SHL, s->vertex->wave_info, imm32(BFE_WIDTH_SHIFT - field_shift));
    AmdOperand lanes = EMIT(&s->e, AMD_S_BFE_U64, constant_operand(UINT64_MAX, 2), count);
    if (s->mask_dwords == 1) {
        amd_write_exec(s, AMD_S_MOV_B32, OPERANDS(amd_dword(s, lanes, 0)));
        return;
    }
    amd_place_dest(lanes.value, exec_operand(s->shader));
    s->epoch++;
}

static void send_gs_alloc_req(Selector *s)
{
    enum { PRIMITIVES_SHIFT = 12 };
    const VertexStage *inputs = s->vertex;
    amd_build_scc(&s->e, AMD_S_AND_B32,
                  OPERANDS(inputs->wave_info, imm32(low_mask(WAVE_INDEX_BITS) << WAVE_INDEX_SHIFT)));
    Guard first_wave = amd_begin_guard(s, AMD_S_CBRANCH_SCC0);
    AmdOperand primitives =
        amd_extract(s, inputs->group_info, GROUP_PRIMITIVES_SHIFT, GROUP_COUNT_BITS, false);
    AmdOperand request =
        amd_integer(s, IR_OR, amd_integer(s, IR_SHL, primitives, imm32(PRIMITIVES_SHIFT)),
                    amd_extract(s, inputs->group_info, GROUP_VERTICES_SHIFT, GROUP_COUNT_BITS, false));
    amd_place_dest(request.value, register_operand(CLASS_SPECIAL, AMD_M0, 1));
    amd_imm(amd_build(&s->e, AMD_S_SENDMSG, NULL, 0))->salu.simm16 = AMD_MSG_GS_ALLOC_REQ;
    amd_end_guard(s, first_wave);
}

/* On gfx11 nothing may be handed on before its attributes are in the ring. */
static void wait_for_ring(Selector *s)
{
    if (!s->chip->has_attribute_ring)
        return;
    Instr *wait = amd_insert_barrier(s);
    amd_imm(wait)->barrier.waited = wait->spaces = SPACE_STORAGE;
}

static void export_primitive(Selector *s, AmdOperand primitive)
{
    wait_for_ring(s);
    amd_imm(amd_export(s, AMD_EXP_PRIM, (AmdOperand[4]){primitive}))->exp.done = 1;
}

static void hand_on_primitives(Selector *s)
{
    Guard any = amd_begin_guard(s, AMD_S_CBRANCH_EXECNZ);
    find_ring_index(s);
    if (s->chip->has_attribute_ring)
        export_primitive_id(s);
    export_primitive(s, s->vertex->primitive);
    if (!s->chip->has_attribute_ring)
        export_primitive_id(s);
    amd_end_guard(s, any);
}

/* With feedback the subgroup is one wave, which is sure to have primitives. */
static void begin_primitive_shader(Selector *s)
{
    VertexStage *inputs = s->vertex;
    bool has_feedback = s->shader->interface.captures.count;
    if (has_feedback)
        amd_reserve_feedback(
            s, &inputs->feedback, inputs->group_info,
            amd_extract(s, inputs->group_info, GROUP_PRIMITIVES_SHIFT, GROUP_COUNT_BITS, false),
            inputs->primitive);
    (s->chip->has_attribute_ring ? find_ring : send_gs_alloc_req)(s);
    activate(s, WAVE_PRIMITIVES_SHIFT);
    if (has_feedback) {
        find_ring_index(s);
        export_primitive_id(s);
    } else {
        hand_on_primitives(s);
    }
    activate(s, WAVE_VERTICES_SHIFT);
    amd_insert(&s->e, IR_OP_COUNT + AMD_EXIT_IF_NONE, 0, NULL, 0);
}

static void begin(Selector *s, const Needs *needs)
{
    VertexStage *inputs = s->vertex;
    AmdLaunch *launch = &s->state->launch;
    Arena *arena = &s->shader->context->arena;
    for (uint64_t slots = s->shader->interface.slots_written & low_mask(SLOT_DEPTH); slots;
         slots &= slots - 1)
        if (is_parameter(s, lowest_bit(slots)))
            PUSH(arena, launch->parameters, (AmdParameter){.slot = lowest_bit(slots)});
    if (launch->parameters.count >= SLOT_LOCATIONS)
        fail(s->shader->context, STATUS_LIMIT, "more than %u vertex outputs", SLOT_LOCATIONS - 1);
    /* The ring has room for one parameter of the vertex even if there is none (RADV's radv_shader_info.c). */
    if (s->chip->has_attribute_ring && !launch->parameters.count)
        PUSH(arena, launch->parameters, (AmdParameter){.slot = 0});
    PUSH(arena, launch->parameters, (AmdParameter){.slot = AMD_SLOT_PRIMITIVE_ID});
    if (launch->ngg)
        begin_primitive_shader(s);

    if (argument(s, AMD_ARG_BASE_VERTEX).kind != SRC_UNDEF)
        inputs->vertex_id = amd_integer(s, IR_IADD, inputs->vertex_id, argument(s, AMD_ARG_BASE_VERTEX));
    if (s->state->resources.instance_id)
        inputs->instance_id =
            amd_integer(s, IR_IADD, inputs->instance_id, argument(s, AMD_ARG_BASE_INSTANCE));
    amd_fetch_attributes(s, needs->attributes, inputs->vertex_id, inputs->instance_id, inputs->attributes);
}

static AmdOperand system_value(Selector *s, const Instr *instr)
{
    switch (instr->imm.system.which) {
    case SYSTEM_VERTEX_INDEX:
        return s->vertex->vertex_id;
    case SYSTEM_INSTANCE_INDEX:
        return s->vertex->instance_id;
    case SYSTEM_BASE_VERTEX:
        return argument(s, AMD_ARG_BASE_VERTEX);
    case SYSTEM_BASE_INSTANCE:
        return argument(s, AMD_ARG_BASE_INSTANCE);
    case SYSTEM_DRAW_INDEX:
        return argument(s, AMD_ARG_DRAW_INDEX);
    default:
        amd_refuse(s, instr);
    }
}

static void select_io(Selector *s, Instr *instr)
{
    unsigned slot = instr->imm.io.slot, component = instr->imm.io.component;
    if (instr->op == IR_STORE_OUTPUT)
        s->vertex->outputs[slot][component] = amd_widen_output(s, instr);
    else if (instr->op == IR_LOAD_INPUT)
        amd_define(s, instr, amd_narrow_input(s, instr, s->vertex->attributes[slot][component]));
    else
        amd_refuse(s, instr);
}

static void export_positions(Selector *s)
{
    const Interface *interface = &s->shader->interface;
    AmdOperand(*outputs)[4] = s->vertex->outputs;
    AmdOperand position[4], none = undef_operand(1);
    for (unsigned i = 0; i < 4; i++) {
        position[i] = outputs[SLOT_POSITION][i];
        if (position[i].kind == SRC_UNDEF)
            position[i] = imm32(i < 3 ? 0 : FLOAT_ONE);
    }
    unsigned target = AMD_EXP_POS;
    Instr *last = amd_export(s, target++, position);
    amd_imm(last)->exp.valid_mask = s->chip->position_needs_valid_mask;

    AmdOperand misc[] = {outputs[SLOT_POINT_SIZE][0], none, outputs[SLOT_LAYER][0],
                         outputs[SLOT_VIEWPORT][0]};
    if (misc[3].kind != SRC_UNDEF && s->chip->packs_viewport_with_layer) {
        misc[2] = amd_pack_halves(s, misc[2].kind == SRC_UNDEF ? imm32(0) : misc[2], misc[3]);
        misc[3] = none;
    }
    if (interface->slots_written &
        (UINT64_C(1) << SLOT_POINT_SIZE | UINT64_C(1) << SLOT_LAYER | UINT64_C(1) << SLOT_VIEWPORT))
        last = amd_export(s, target++, misc);
    for (unsigned i = 0; i < divide_up(interface->clip_distances + interface->cull_distances, 4); i++)
        last = amd_export(s, target++, outputs[SLOT_DISTANCE_0 + i]);
    amd_imm(last)->exp.done = 1;
}

static void end_shader(Selector *s)
{
    const AmdLaunch *launch = &s->state->launch;
    if (!s->chip->has_attribute_ring)
        export_positions(s);
    find_ring_index(s);
    for (unsigned i = 0; i + 1 < launch->parameters.count; i++)
        if (is_parameter(s, launch->parameters.items[i].slot))
            export_parameter(s, i, s->vertex->outputs[launch->parameters.items[i].slot]);
    wait_for_ring(s);
    if (s->chip->has_attribute_ring)
        export_positions(s);
    if (!launch->ngg)
        export_primitive_id(s);
    if (!s->shader->interface.captures.count)
        return;
    amd_write_feedback(s, &s->vertex->feedback, s->vertex->outputs);
    if (launch->ngg) {
        activate(s, WAVE_PRIMITIVES_SHIFT);
        export_primitive(s, amd_recorded_primitive(s));
    }
}

const StageSelector amd_vertex_stage = {.add_inputs = add_inputs,
                                        .begin = begin,
                                        .system_value = system_value,
                                        .select_io = select_io,
                                        .end = end_shader};
