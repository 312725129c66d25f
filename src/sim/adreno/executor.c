/* The fixed-function hardware's part: checks an object's launch state, starts waves with the registers that
 * it names, and collects their outputs. */
#include "sim/adreno/launch_side.h"

#include <math.h>

#include "sim/fixed_function.h"
#include "support/float_bits.h"

/* An output that was never written: a NaN, and no likely integer. */
#define UNWRITTEN_OUTPUT 0x7fdead00U

void *adrenosim_begin(Device *device, const AdrenoObject *object, const Launch *launch)
{
    const AdrenoLaunch *state = &object->launch;
    Arena *arena = &device->context->scratch;
    LaunchSide *side = NEW(arena, LaunchSide);
    side->device = device;
    side->launch = launch;
    side->interface = &object->interface;
    side->state = state;
    static const ShaderKind kinds[] = {
        [STAGE_COMPUTE] = SHADER_COMPUTE, [STAGE_VERTEX] = SHADER_VERTEX, [STAGE_FRAGMENT] = SHADER_FRAGMENT};
    const uint32_t *size = object->interface.workgroup_size;
    uint64_t fibers =
        object->interface.stage == STAGE_COMPUTE ? MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2] : 1;
    ShaderConfig config = {kinds[object->interface.stage],
                           state->wave_size,
                           (uint32_t)MIN(fibers, UINT32_MAX),
                           state->footprint,
                           state->branch_stack,
                           state->private_bytes,
                           state->shared_bytes,
                           state->const_vec4s,
                           state->early_preamble};
    side->machine.launch_side = side;
    side->machine.samples = launch->samples;
    side->machine.code = code_decode(device, arena, adrenosim_find_chip(object->chip->name), &config,
                                     object->code, (uint32_t)(object->code_size / 8));
    memcpy(side->machine.shared_consts, launch->push, sizeof(side->machine.shared_consts));
    if (state->prefetches.count > ADRENO_MAX_PREFETCHES)
        device_fault(device, FAULT_CODE, "the launch state: at most four textures are prefetched");
    for (uint32_t i = 0; i < state->varyings.count; i++)
        side->varyings[state->varyings.items[i].position] = &state->varyings.items[i];
    return side;
}

void adrenosim_bind(void *state, const AdrenosimSetup *setup)
{
    LaunchSide *side = state;
    Arena *arena = &side->device->context->scratch;
    for (unsigned set = 0; set < MAX_SETS; set++)
        side->sets[set] = decode_descriptors(arena, setup->sets[set]);
    side->plain_buffers = decode_descriptors(arena, setup->plain_buffers);
    memcpy(side->machine.consts, setup->consts, sizeof(setup->consts));
    memcpy(side->machine.const_known, setup->const_known, sizeof(setup->const_known));
    memcpy(side->machine.const_uploaded, setup->const_uploaded, sizeof(setup->const_uploaded));
    machine_run_preamble(&side->machine, side->device);
    side->core = shader_core_new(side->device, &side->machine);
}

/* What a wave is started for. */
typedef struct Work {
    uint32_t count;
    const uint32_t *workgroup;
    uint32_t first_invocation;
    const VertexBatch *vertices;
    FragmentBatch *fragments;
} Work;

static void fragment_input(const FragmentBatch *batch, AdrenoSystemValue which, unsigned lane,
                           uint32_t value[4])
{
    enum { SUBPIXELS = 16 };
    float reals[4] = {0};
    if (which <= ADRENO_SYSTEM_LINEAR_SAMPLE) {
        fragment_barycentrics(batch, lane, which < ADRENO_SYSTEM_LINEAR_CENTER,
                              (which - ADRENO_SYSTEM_PERSPECTIVE_CENTER) % 3, reals);
    } else if (which == ADRENO_SYSTEM_CENTER_RHW) {
        const Fragment *fragment = &batch->fragments[lane];
        reals[0] = (float)(1 / plane_at(&batch->primitive->over_w[2], fragment->x + 0.5, fragment->y + 0.5));
    } else {
        fragment_coord(batch, lane, reals);
    }
    memcpy(value, reals, sizeof(reals));
    for (unsigned i = 0; i < 2 && which == ADRENO_SYSTEM_FRAG_COORD; i++)
        value[i] = (uint32_t)(reals[i] * SUBPIXELS);
    if (which == ADRENO_SYSTEM_FACE)
        value[0] = batch->primitive->front_facing ? 0 : UINT16_MAX;
    else if (which == ADRENO_SYSTEM_SAMPLE_ID)
        value[0] = batch->sample;
    else if (which == ADRENO_SYSTEM_SAMPLE_MASK)
        value[0] = batch->fragments[lane].coverage;
}

static void system_value(const LaunchSide *side, const Work *work, AdrenoSystemValue which, unsigned lane,
                         uint32_t value[4])
{
    const uint32_t *size = side->interface->workgroup_size;
    uint32_t index = work->first_invocation + lane;
    switch (which) {
    case ADRENO_SYSTEM_LOCAL_ID:
        value[0] = index % size[0];
        value[1] = index / size[0] % size[1];
        value[2] = index / size[0] / size[1];
        break;
    case ADRENO_SYSTEM_WORKGROUP_ID:
        memcpy(value, work->workgroup, 3 * sizeof(*value));
        break;
    case ADRENO_SYSTEM_VERTEX_INDEX:
        value[0] = work->vertices->indices[lane];
        break;
    case ADRENO_SYSTEM_INSTANCE_ID:
        value[0] = work->vertices->instance - side->launch->base_instance;
        break;
    case ADRENO_SYSTEM_VIEW_INDEX:
        value[0] = side->launch->view_index;
        break;
    default:
        fragment_input(work->fragments, which, lane, value);
    }
}

static void write_inputs(Wave *wave, AdrenoOperand reg, uint32_t mask, uint32_t count,
                         uint32_t values[MAX_LANES][4])
{
    for (; mask; mask &= mask - 1) {
        uint32_t row[MAX_LANES] = {0};
        for (uint32_t lane = 0; lane < count; lane++)
            row[lane] = values[lane][lowest_bit(mask)];
        wave_set_input(wave, (uint32_t)reg.value + lowest_bit(mask), reg.modifiers & ADRENO_MOD_HALF, row);
    }
}

static Stage stage_of_system_value(AdrenoSystemValue which)
{
    if (which <= ADRENO_SYSTEM_WORKGROUP_ID)
        return STAGE_COMPUTE;
    return which <= ADRENO_SYSTEM_VIEW_INDEX ? STAGE_VERTEX : STAGE_FRAGMENT;
}

static unsigned system_value_components(AdrenoSystemValue which)
{
    bool is_barycentric = which >= ADRENO_SYSTEM_PERSPECTIVE_CENTER && which <= ADRENO_SYSTEM_LINEAR_SAMPLE;
    if (is_barycentric)
        return 2;
    if (stage_of_system_value(which) == STAGE_COMPUTE)
        return 3;
    return which == ADRENO_SYSTEM_FRAG_COORD ? 4 : 1;
}

static void load_system_value(const LaunchSide *side, Wave *wave, const Work *work, const AdrenoInput *input)
{
    AdrenoSystemValue which = input->value;
    Stage stage = stage_of_system_value(which);
    uint32_t mask = (uint32_t)low_mask(system_value_components(which));
    AdrenoOperand reg =
        adreno_register(input->reg, which == ADRENO_SYSTEM_FACE || which == ADRENO_SYSTEM_SAMPLE_ID);
    if (stage != side->interface->stage ||
        (input->reg >= ADRENO_REG_SHARED) != (which == ADRENO_SYSTEM_WORKGROUP_ID))
        wave_fault(wave, FAULT_CODE,
                   "system value %u is not for this stage, or not for this kind of register", which);
    if (which == ADRENO_SYSTEM_PERSPECTIVE_CENTER && input->reg && side->state->prefetches.count)
        wave_fault(wave, FAULT_CODE, "with a prefetch, the barycentrics must be in r0.x");
    uint32_t values[MAX_LANES][4];
    for (uint32_t lane = 0; lane < work->count; lane++)
        system_value(side, work, which, lane, values[lane]);
    write_inputs(wave, reg, mask, work->count, values);
}

static Wave *start_wave(const LaunchSide *side, uint32_t index, const Work *work)
{
    const AdrenoLaunch *state = side->state;
    Lanes launched = first_lanes(work->count);
    for (uint32_t lane = 0; work->fragments && !state->needs_helpers && lane < work->count; lane++)
        launched &= work->fragments->fragments[lane].coverage ? ALL_LANES : ~lane_bit(lane);
    Wave *wave = shader_core_start_wave(side->core, index, launched, work->fragments);
    for (uint32_t i = 0; i < state->inputs.count; i++)
        load_system_value(side, wave, work, &state->inputs.items[i]);
    return wave;
}

void adrenosim_run_workgroup(void *state, const uint32_t id[3])
{
    LaunchSide *side = state;
    const uint32_t *size = side->interface->workgroup_size, wave_size = side->state->wave_size;
    uint32_t fibers = size[0] * size[1] * size[2];
    for (uint32_t first = 0; first < fibers; first += wave_size)
        start_wave(side, first / wave_size, &(Work){MIN(wave_size, fibers - first), id, first, NULL, NULL});
    shader_core_run(side->core, !id[0] && !id[1] && !id[2]);
}

static AdrenoType output_type(const Interface *interface, const AdrenoOutput *output)
{
    static const AdrenoType halves[] = {[NUMBER_FLOAT] = ADRENO_TYPE_F16,
                                        [NUMBER_SIGNED] = ADRENO_TYPE_S16,
                                        [NUMBER_UNSIGNED] = ADRENO_TYPE_U16};
    for (uint32_t i = 0; i < interface->outputs.count && output->half; i++) {
        const Varying *color = &interface->outputs.items[i];
        if ((color->index ? SLOT_SECOND_COLOR : color->location) == output->slot)
            return halves[color->number];
    }
    return output->half ? ADRENO_TYPE_F16 : ADRENO_TYPE_U32;
}

static void collect_output(const LaunchSide *side, Wave *wave, const AdrenoOutput *output, Outputs *outputs)
{
    const Machine *machine = &side->machine;
    AdrenoType type = output_type(side->interface, output);
    for (uint32_t mask = output->mask; mask; mask &= mask - 1) {
        uint32_t c = lowest_bit(mask), alias = 4 * (output->slot == SLOT_SECOND_COLOR ? 1 : output->slot) + c;
        uint32_t values[MAX_LANES];
        Lanes known = ALL_LANES;
        if (output->aliased >> c & 1) {
            if (alias >= ALIASED_COMPONENTS || !(machine->aliased_color_mask >> alias & 1))
                wave_fault(wave, FAULT_CODE, "no alias.rt gave component %u of output %u", c, output->slot);
            FOR_LANES (lane, wave_survivors(wave))
                values[lane] = machine->aliased_colors[alias];
        } else {
            known = wave_get_output(wave, output->reg + c, output->half, values);
        }
        FOR_LANES (lane, wave_survivors(wave))
            outputs[lane].slots[output->slot][c] =
                has_lane(known, lane) ? texel_from_type(values[lane], type) : UNWRITTEN_OUTPUT;
    }
}

static void finish_alone(const LaunchSide *side, Wave *wave, Outputs *outputs)
{
    shader_core_run(side->core, false);
    for (uint32_t i = 0; i < side->state->outputs.count; i++)
        collect_output(side, wave, &side->state->outputs.items[i], outputs);
}

void adrenosim_run_vertices(void *state, VertexBatch *batch)
{
    LaunchSide *side = state;
    Wave *wave = start_wave(side, 0, &(Work){.count = batch->count, .vertices = batch});
    for (uint32_t i = 0; i < side->state->attributes.count; i++) {
        const AdrenoAttribute *attribute = &side->state->attributes.items[i];
        uint32_t values[MAX_LANES][4];
        for (uint32_t lane = 0; lane < batch->count; lane++)
            vertex_fetch(side->device, &side->launch->attributes[attribute->location % SLOT_LOCATIONS], batch,
                         lane, values[lane]);
        write_inputs(wave, adreno_register(attribute->reg, false), attribute->mask, batch->count, values);
    }
    finish_alone(side, wave, batch->outputs);
    StreamOut out = launch_stream_out(side->launch, side->interface);
    vertex_capture(side->device, &out, batch);
}

static uint32_t varying_value(const Wave *wave, const FragmentBatch *batch, uint32_t position, unsigned lane,
                              bool flat, float i, float j)
{
    const LaunchSide *side = wave_machine(wave)->launch_side;
    const AdrenoVarying *varying = position < ADRENO_MAX_VARYINGS ? side->varyings[position] : NULL;
    const Primitive *primitive = batch->primitive;
    if (!varying)
        wave_fault(wave, FAULT_CODE, "the launch state has no varying at position %u", position);
    if (varying->slot == ADRENO_SLOT_POINT_COORD) {
        const Fragment *fragment = &batch->fragments[lane];
        return f32_to_bits((float)plane_at(&primitive->point_coord[varying->component % 2], fragment->x + 0.5,
                                           fragment->y + 0.5));
    }
    if (varying->slot >= SLOT_COUNT)
        return varying->slot == ADRENO_SLOT_PRIMITIVE_ID ? primitive->id : side->launch->view_index;
    float at[3];
    for (unsigned v = 0; v < 3; v++)
        at[v] = f32_from_bits(primitive->vertices[v]->slots[varying->slot][varying->component]);
    if (flat && !varying->flat)
        wave_fault(wave, FAULT_CODE, "the launch state does not mark the varying at position %u as flat",
                   position);
    if (varying->flat)
        return primitive->vertices[0]->slots[varying->slot][varying->component];
    return f32_to_bits(fmaf(j, at[2] - at[0], fmaf(i, at[1] - at[0], at[0])));
}

void wave_interpolate(const Wave *wave, const FragmentBatch *batch, uint32_t position, const uint32_t *i,
                      const uint32_t *j, uint32_t *values)
{
    for (uint32_t lane = 0; lane < batch->count; lane++)
        values[lane] = varying_value(wave, batch, position, lane, !i, i ? f32_from_bits(i[lane]) : 0,
                                     i ? f32_from_bits(j[lane]) : 0);
}

static void run_prefetch(Wave *wave, const FragmentBatch *batch, const AdrenoPrefetch *prefetch)
{
    uint32_t coordinates[2][MAX_LANES];
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        float ij[2];
        fragment_barycentrics(batch, lane, true, AT_CENTER, ij);
        for (unsigned axis = 0; axis < 2; axis++)
            coordinates[axis][lane] =
                varying_value(wave, batch, prefetch->position + axis, lane, false, ij[0], ij[1]);
    }
    Prefetch request = {prefetch->set, prefetch->texture, prefetch->sampler,
                        prefetch->reg, prefetch->mask,    prefetch->half};
    wave_prefetch(wave, &request, coordinates[0], coordinates[1]);
}

void adrenosim_run_fragments(void *state, FragmentBatch *batch)
{
    LaunchSide *side = state;
    Wave *wave = start_wave(side, 0, &(Work){.count = batch->count, .fragments = batch});
    for (uint32_t i = 0; i < side->state->prefetches.count; i++)
        run_prefetch(wave, batch, &side->state->prefetches.items[i]);
    finish_alone(side, wave, batch->outputs);
}
