/* Vertex shaders: attribute fetch, transform feedback and exports.
 *
 * From RDNA2 on, one runs as a primitive shader in passthrough mode, unless it has feedback and the chip has
 * legacy ones: the group's first wave asks for room, each wave hands its primitives on, and only then do its
 * vertices run. The primitive ID is always exported, since the fragment shader is not known. */
#include "amd/isa/buffer_formats.h"
#include "amd/select/select.h"

enum { PARAMETER_BYTES = 16 };

static uint32_t feedback_buffers(const Interface *interface)
{
    uint32_t buffers = 0;
    for (unsigned i = 0; i < interface->captures.count; i++)
        buffers |= 1 << interface->captures.items[i].buffer;
    return buffers;
}

void amd_add_vertex_inputs(Selector *s, Needs *needs)
{
    Inputs *inputs = &s->inputs;
    const Interface *interface = &s->shader->interface;
    AmdResources *resources = &s->state->resources;
    uint32_t fetched = 0, instanced = s->shader->options->instanced_attributes;
    for (unsigned location = 0; location < SLOT_LOCATIONS; location++)
        fetched |= (uint32_t)(needs->attributes[location] != 0) << location;
    bool has_feedback = interface->captures.count,
         counts_vertices = has_feedback && s->chip->has_attribute_ring;
    resources->feedback_buffers = counts_vertices ? 0 : feedback_buffers(interface);
    resources->instance_id = needs->system[SYSTEM_INSTANCE_INDEX] || fetched & instanced || counts_vertices;
    bool ngg = s->state->launch.ngg = s->chip->gen >= AMD_GFX10_3 && !resources->feedback_buffers;

    needs->args |=
        (fetched != 0) << AMD_ARG_VERTEX_BUFFERS | has_feedback << AMD_ARG_FEEDBACK_BUFFERS |
        counts_vertices << AMD_ARG_FEEDBACK_RANGE |
        (needs->system[SYSTEM_VERTEX_INDEX] || needs->system[SYSTEM_BASE_VERTEX] || fetched & ~instanced)
            << AMD_ARG_BASE_VERTEX |
        (resources->instance_id || needs->system[SYSTEM_BASE_INSTANCE]) << AMD_ARG_BASE_INSTANCE |
        needs->system[SYSTEM_DRAW_INDEX] << AMD_ARG_DRAW_INDEX;

    if (ngg) {
        amd_add_ring_table(s);
        amd_arrive(s, &inputs->group_info, CLASS_SGPR, 1);
        amd_arrive(s, &inputs->wave_info, CLASS_SGPR, 1);
        amd_arrive(s, NULL, CLASS_SGPR, 1);
        amd_arrive(s, s->chip->has_attribute_ring ? &s->ring_offset : NULL, CLASS_SGPR, 1);
        amd_arrive(s, NULL, CLASS_SGPR, 2);
        amd_arrive(s, &inputs->primitive, CLASS_VGPR, 1);
        amd_arrive(s, NULL, CLASS_VGPR, 1);
        amd_arrive(s, &inputs->primitive_id, CLASS_VGPR, 1);
        amd_arrive(s, NULL, CLASS_VGPR, 2);
    }
    amd_add_user_sgprs(s, needs);
    amd_arrive(s, &inputs->feedback_config, CLASS_SGPR, resources->feedback_buffers != 0);
    amd_arrive(s, &inputs->feedback_index, CLASS_SGPR, resources->feedback_buffers != 0);
    for (unsigned i = 0; i < FEEDBACK_BUFFERS; i++)
        amd_arrive(s, &inputs->feedback_offsets[i], CLASS_SGPR, resources->feedback_buffers >> i & 1);

    AmdOperand *instance = resources->instance_id ? &inputs->instance_id : NULL;
    amd_arrive(s, &inputs->vertex_id, CLASS_VGPR, 1);
    amd_arrive(s, s->chip->gen < AMD_GFX10 ? instance : NULL, CLASS_VGPR, !ngg || instance);
    amd_arrive(s, ngg ? NULL : &inputs->primitive_id, CLASS_VGPR, !ngg || instance);
    amd_arrive(s, instance, CLASS_VGPR, instance && s->chip->gen >= AMD_GFX10);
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
    Instr *store = BUILD(&s->e, AMD_BUFFER_STORE_DWORDX4, s->ring_index, data, s->ring, s->ring_offset);
    amd_imm(store)->memory.offset = PARAMETER_BYTES * index;
    amd_imm(store)->memory.indexed = 1;
    store->spaces = SPACE_STORAGE;
}

static void export_primitive_id(Selector *s)
{
    /* The ring takes four registers in a row. The vertex ID lies in the last, and is spared a move by going
     * along. */
    AmdOperand values[4] = {s->inputs.primitive_id, undef_operand(1), undef_operand(1),
                            s->chip->has_attribute_ring ? s->inputs.vertex_id : undef_operand(1)};
    export_parameter(s, s->state->launch.parameters.count - 1, values);
}

/* The descriptor comes without a stride, and the group's place in the ring in units of 512 bytes. */
static void find_ring(Selector *s)
{
    enum { STRIDE_SHIFT = 16, OFFSET_BITS = 15, OFFSET_SHIFT = 9 };
    AmdOperand words =
        amd_scalar_load(s, s->inputs.args[AMD_ARG_RING_TABLE], imm32(0), AMD_RING_ATTRIBUTES, 4);
    AmdOperand stride = imm32(PARAMETER_BYTES * s->state->launch.parameters.count << STRIDE_SHIFT);
    s->ring =
        amd_collect(s, OPERANDS(amd_dword(s, words, 0), amd_integer(s, IR_OR, amd_dword(s, words, 1), stride),
                                amd_dword(s, words, 2), amd_dword(s, words, 3)));
    s->ring_offset =
        amd_integer(s, IR_SHL, amd_extract(s, s->ring_offset, 0, OFFSET_BITS, false), imm32(OFFSET_SHIFT));
}

static void find_ring_index(Selector *s)
{
    if (!s->chip->has_attribute_ring)
        return;
    AmdOperand wave = amd_extract(s, s->inputs.wave_info, 24, 4, false);
    s->ring_index = EMIT(&s->e, AMD_V_LSHL_ADD_U32, wave, imm32(lowest_bit(s->shader->wave_size)),
                         amd_lane_index(s, mask_constant(s, true)));
}

/* Turns on the first lanes: as many as bits 22:16 of `count` say. */
static void activate(Selector *s, AmdOperand count)
{
    AmdOperand lanes = EMIT(&s->e, AMD_S_BFE_U64, constant_operand(UINT64_MAX, 2), count);
    if (s->mask_dwords == 1) {
        amd_write_exec(s, AMD_S_MOV_B32, OPERANDS(amd_dword(s, lanes, 0)));
        return;
    }
    amd_place_dest(lanes.value, exec_operand(s->shader));
    s->epoch++;
}

static void ask_for_room(Selector *s)
{
    enum { WAVE_IN_GROUP = 0x0f000000, PRIMITIVES_SHIFT = 12, COUNT_BITS = 9 };
    const Inputs *inputs = &s->inputs;
    amd_build_scc(&s->e, AMD_S_AND_B32, OPERANDS(inputs->wave_info, imm32(WAVE_IN_GROUP)));
    Guard first_wave = amd_begin_guard(s, AMD_S_CBRANCH_SCC0);
    AmdOperand primitives = amd_extract(s, inputs->group_info, 22, COUNT_BITS, false);
    AmdOperand request = amd_integer(s, IR_OR, amd_integer(s, IR_SHL, primitives, imm32(PRIMITIVES_SHIFT)),
                                     amd_extract(s, inputs->group_info, 12, COUNT_BITS, false));
    amd_place_dest(request.value, register_operand(CLASS_SPECIAL, AMD_M0, 1));
    amd_imm(amd_build(&s->e, AMD_S_SENDMSG, NULL, 0))->salu.simm16 = AMD_MSG_GS_ALLOC_REQ;
    amd_end_guard(s, first_wave);
}

/* On gfx11 nothing may be handed on before its attributes are in the ring. */
static void wait_for_ring(Selector *s)
{
    if (!s->chip->has_attribute_ring)
        return;
    Instr *wait = amd_insert(&s->e, IR_OP_COUNT + AMD_MEMORY_BARRIER, 0, NULL, 0);
    amd_imm(wait)->barrier.waited = wait->spaces = SPACE_STORAGE;
}

static void hand_on_primitives(Selector *s)
{
    const Inputs *inputs = &s->inputs;
    (s->chip->has_attribute_ring ? find_ring : ask_for_room)(s);
    activate(s, amd_integer(s, IR_SHL, inputs->wave_info, imm32(8)));
    Guard any = amd_begin_guard(s, AMD_S_CBRANCH_EXECNZ);
    find_ring_index(s);
    if (s->chip->has_attribute_ring)
        export_primitive_id(s);
    wait_for_ring(s);
    amd_imm(amd_export(s, AMD_EXP_PRIM, (AmdOperand[4]){inputs->primitive}))->exp.done = 1;
    if (!s->chip->has_attribute_ring)
        export_primitive_id(s);
    amd_end_guard(s, any);
    activate(s, amd_integer(s, IR_SHL, inputs->wave_info, imm32(16)));
    amd_insert(&s->e, IR_OP_COUNT + AMD_EXIT_IF_NONE, 0, NULL, 0);
}

static AmdOperand fetch(Selector *s, AmdOperand buffer, AmdOperand index, unsigned format, unsigned offset,
                        unsigned count)
{
    static const uint16_t raw[] = {AMD_BUFFER_LOAD_DWORD, AMD_BUFFER_LOAD_DWORDX2, AMD_BUFFER_LOAD_DWORDX3,
                                   AMD_BUFFER_LOAD_DWORDX4};
    Instr *load = BUILD(&s->e, format ? AMD_TBUFFER_LOAD_FORMAT_X + count - 1 : raw[count - 1], index,
                        undef_operand(0), buffer, imm32(0));
    amd_imm(load)->memory.offset = offset;
    amd_imm(load)->memory.indexed = 1;
    amd_imm(load)->memory.format = format;
    load->flags |= INSTR_REORDERS;
    load->spaces = SPACE_UNIFORM;
    return result_of(load);
}

static const Format *attribute_format(Selector *s, unsigned location)
{
    const Format *given = format_from_id(s->shader->options->vertex_formats[location]);
    if (given)
        return given;
    static const uint8_t types[] = {
        [NUMBER_FLOAT] = FORMAT_SFLOAT, [NUMBER_SIGNED] = FORMAT_SINT, [NUMBER_UNSIGNED] = FORMAT_UINT};
    uint8_t bits[4] = {0}, type = FORMAT_UINT;
    for (unsigned i = 0; i < s->shader->interface.inputs.count; i++) {
        const Varying *input = &s->shader->interface.inputs.items[i];
        if (input->location == location) {
            memset(bits, (int)input->bits, highest_bit(input->component_mask | 1) + 1);
            type = types[input->number];
        }
    }
    const Format *format = format_from_layout(type, bits);
    if (!format)
        fail(s->shader->context, STATUS_INVALID, "no input at location %u has the type of a vertex attribute",
             location);
    return format;
}

/* gfx803 reads a two-bit alpha as unsigned. The exponents of 0, 1/3, 2/3 and 1 end in those two bits. */
static AmdOperand restore_sign(Selector *s, AmdOperand alpha, FormatType type)
{
    enum { EXPONENT_SHIFT = 23, FLOAT_MINUS_ONE = 0xbf800000 };
    if (type == FORMAT_SINT)
        return amd_extract(s, alpha, 0, 2, true);
    if (type == FORMAT_SSCALED)
        return EMIT(&s->e, AMD_V_CVT_F32_I32,
                    amd_extract(s, EMIT(&s->e, AMD_V_CVT_U32_F32, alpha), 0, 2, true));
    if (type != FORMAT_SNORM)
        return alpha;
    AmdOperand number = EMIT(&s->e, AMD_V_CVT_F32_I32, amd_extract(s, alpha, EXPONENT_SHIFT, 2, true));
    return EMIT(&s->e, AMD_V_MAX_F32, number, imm32(FLOAT_MINUS_ONE));
}

/* Channels of 32 bits or more need no conversion; a layout that the hardware lacks is read a channel at a
 * time. */
static void fetch_attribute(Selector *s, unsigned location, unsigned used, AmdOperand buffer,
                            AmdOperand index)
{
    const Format *format = attribute_format(s, location);
    unsigned bits = format->channels[0].bits, code = bits >= 32 ? 0 : amd_buffer_format(s->chip->gen, format);
    unsigned present = bits >= 32 ? MIN(format->bytes / 4, 4) : format->channel_count, wanted = 0;
    const Format *single = format_from_layout(format->type, (uint8_t[4]){bits});
    unsigned single_code =
        single && !(format->flags & FORMAT_PACKED) ? amd_buffer_format(s->chip->gen, single) : 0;
    if ((bits < 32 && !code && !single_code) || format->type == FORMAT_SRGB)
        fail(s->shader->context, STATUS_UNSUPPORTED, "vertex format %s on %s", format->name, s->chip->name);
    unsigned places[4];
    for (unsigned i = 0; i < present; i++) {
        places[i] = bits >= 32 ? i : amd_channel_position(format, i);
        wanted |= (used >> i & 1) << places[i];
    }
    unsigned first = bits >= 32 && wanted ? lowest_bit(wanted) : 0;
    bool together = wanted && (bits >= 32 || code);
    AmdOperand loaded =
        together ? fetch(s, buffer, index, code, 4 * first, highest_bit(wanted) + 1 - first) : imm32(0);
    for (unsigned i = 0; i < 4; i++) {
        AmdOperand *channel = &s->attributes[location][i];
        if (i >= present || !(used >> i & 1))
            *channel = imm32(i < 3 ? 0 : format_is_integer(format) ? 1 : FLOAT_ONE);
        else
            *channel = together ? amd_dword(s, loaded, places[i] - first)
                                : fetch(s, buffer, index, single_code, places[i] * bits / 8, 1);
    }
    if (s->chip->gen == AMD_GFX8 && format->channels[3].bits == 2 && used >> 3 & 1)
        s->attributes[location][3] = restore_sign(s, s->attributes[location][3], format->type);
}

/* The descriptors of neighbouring locations are loaded together. */
static void fetch_attributes(Selector *s, const uint32_t *used)
{
    enum { WORDS = AMD_BUFFER_BYTES / 4, MOST_TOGETHER = 4, EARLY_LOCATIONS = 4 };
    const Inputs *inputs = &s->inputs;
    Emitter was = amd_enter_prologue(s);
    AmdOperand table = amd_long_address(s, inputs->args[AMD_ARG_VERTEX_BUFFERS]);
    s->e = was;
    for (unsigned first = 0, count; first < SLOT_LOCATIONS; first += count) {
        count = used[first] ? MOST_TOGETHER : 1;
        while (count > 1 && (first + count > SLOT_LOCATIONS || !used[first + count - 1]))
            count /= 2;
        if (!used[first])
            continue;
        was = first < EARLY_LOCATIONS ? amd_enter_prologue(s) : s->e;
        AmdOperand buffers = amd_scalar_load(s, table, imm32(0), AMD_BUFFER_BYTES * first, WORDS * count);
        s->e = was;
        for (unsigned location = first; location < first + count; location++) {
            bool is_instanced = s->shader->options->instanced_attributes >> location & 1;
            if (used[location])
                fetch_attribute(s, location, used[location],
                                amd_slice(s, buffers, WORDS * (location - first), WORDS),
                                is_instanced ? inputs->instance_id : inputs->vertex_id);
        }
    }
}

void amd_begin_vertex(Selector *s, const Needs *needs)
{
    Inputs *inputs = &s->inputs;
    AmdLaunch *launch = &s->state->launch;
    Arena *arena = &s->shader->context->arena;
    for (unsigned slot = 0; slot < SLOT_DEPTH; slot++)
        if (is_parameter(s, slot))
            PUSH(arena, launch->parameters, (AmdParameter){.slot = slot});
    if (launch->parameters.count >= SLOT_LOCATIONS)
        fail(s->shader->context, STATUS_LIMIT, "more than %u vertex outputs", SLOT_LOCATIONS - 1);
    /* The ring has room for one parameter of the vertex even if there is none (RADV's radv_shader_info.c). */
    if (s->chip->has_attribute_ring && !launch->parameters.count)
        PUSH(arena, launch->parameters, (AmdParameter){.slot = 0});
    PUSH(arena, launch->parameters, (AmdParameter){.slot = AMD_SLOT_PRIMITIVE_ID});
    if (launch->ngg)
        hand_on_primitives(s);

    AmdOperand range = inputs->args[AMD_ARG_FEEDBACK_RANGE];
    if (range.kind != SRC_UNDEF)
        inputs->feedback_index = EMIT(&s->e, AMD_V_ADD3_U32, amd_dword(s, range, 0), inputs->vertex_id,
                                      amd_integer(s, IR_IMUL, inputs->instance_id, amd_dword(s, range, 1)));
    if (inputs->args[AMD_ARG_BASE_VERTEX].kind != SRC_UNDEF)
        inputs->vertex_id = amd_integer(s, IR_IADD, inputs->vertex_id, inputs->args[AMD_ARG_BASE_VERTEX]);
    if (s->state->resources.instance_id)
        inputs->instance_id =
            amd_integer(s, IR_IADD, inputs->instance_id, inputs->args[AMD_ARG_BASE_INSTANCE]);
    fetch_attributes(s, needs->attributes);
}

static void export_positions(Selector *s)
{
    const Interface *interface = &s->shader->interface;
    AmdOperand(*outputs)[4] = s->outputs;
    AmdOperand position[4], none = undef_operand(1);
    for (unsigned i = 0; i < 4; i++)
        position[i] = outputs[SLOT_POSITION][i].kind != SRC_UNDEF ? outputs[SLOT_POSITION][i]
                                                                  : imm32(i < 3 ? 0 : FLOAT_ONE);
    unsigned target = AMD_EXP_POS;
    Instr *last = amd_export(s, target++, position);
    amd_imm(last)->exp.valid_mask =
        s->chip->gen == AMD_GFX10; /* without it, RDNA1 can lose the first export */

    AmdOperand misc[] = {outputs[SLOT_POINT_SIZE][0], none, outputs[SLOT_LAYER][0],
                         outputs[SLOT_VIEWPORT][0]};
    if (misc[3].kind != SRC_UNDEF && s->chip->gen >= AMD_GFX9) {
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

/* For a legacy shader the hardware says how many of the wave's vertices fit, and where they go. A primitive
 * shader numbers them itself. */
static void write_feedback(Selector *s)
{
    const Inputs *inputs = &s->inputs;
    const Interface *interface = &s->shader->interface;
    bool ngg = s->state->launch.ngg;
    AmdOperand number = ngg ? inputs->feedback_index : amd_lane_index(s, mask_constant(s, true));
    AmdOperand end = ngg ? amd_dword(s, inputs->args[AMD_ARG_FEEDBACK_RANGE], 2)
                         : amd_extract(s, inputs->feedback_config, 16, 7, false);
    amd_write_exec(s, AMD_S_AND_B32,
                   OPERANDS(exec_operand(s->shader), amd_compare(s, AMD_V_CMP_LT_U32, number, end)));
    AmdOperand vertex = ngg ? number : amd_integer(s, IR_IADD, number, inputs->feedback_index);
    AmdOperand table = amd_long_address(s, inputs->args[AMD_ARG_FEEDBACK_BUFFERS]);
    for (uint32_t buffers = feedback_buffers(interface); buffers; buffers &= buffers - 1) {
        unsigned index = lowest_bit(buffers);
        AmdOperand buffer = amd_scalar_load(s, table, imm32(0), AMD_BUFFER_BYTES * index, 4);
        AmdOperand offset = amd_integer(s, IR_IMUL, vertex, imm32(interface->feedback_strides[index]));
        if (!ngg)
            offset = amd_integer(s, IR_IADD, offset,
                                 amd_integer(s, IR_SHL, inputs->feedback_offsets[index], imm32(2)));
        for (const Capture *capture = interface->captures.items; capture <= &LAST(interface->captures);
             capture++) {
            AmdOperand value = s->outputs[capture->slot][capture->component];
            if (capture->buffer != index || value.kind == SRC_UNDEF)
                continue;
            uint32_t far = capture->offset & ~MAX_BUFFER_OFFSET;
            AmdOperand at = far ? amd_integer(s, IR_IADD, offset, imm32(far)) : offset;
            Instr *store = BUILD(&s->e, AMD_BUFFER_STORE_DWORD, at, value, buffer, imm32(0));
            amd_imm(store)->memory.offset = capture->offset - far;
            amd_imm(store)->memory.cache = CACHE_SLC;
            store->spaces = SPACE_STORAGE;
        }
    }
}

void amd_end_vertex(Selector *s)
{
    const AmdLaunch *launch = &s->state->launch;
    if (!s->chip->has_attribute_ring)
        export_positions(s);
    find_ring_index(s);
    for (unsigned i = 0; i + 1 < launch->parameters.count; i++)
        if (is_parameter(s, launch->parameters.items[i].slot))
            export_parameter(s, i, s->outputs[launch->parameters.items[i].slot]);
    wait_for_ring(s);
    if (s->chip->has_attribute_ring)
        export_positions(s);
    if (!launch->ngg)
        export_primitive_id(s);
    if (s->shader->interface.captures.count)
        write_feedback(s);
}
