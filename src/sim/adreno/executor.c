/* The fixed-function hardware's part: checks an object's launch state, starts waves with the registers that
 * it names, and collects their outputs. */
#include "sim/adreno/wave.h"

#include <math.h>
#include <stdalign.h>

#include "sim/fixed_function.h"

/* An output that was never written: a NaN, and no likely integer. */
#define UNWRITTEN_OUTPUT 0x7fdead00U

static void decode_program(Machine *machine, const AdrenoObject *object)
{
    Arena *arena = &machine->device->context->scratch;
    machine->code_words = (uint32_t)(object->code_size / 8);
    machine->code = RAW_ARRAY(arena, AdrenoInstr, machine->code_words);
    for (uint32_t pc = 0; pc < machine->code_words; pc++) {
        uint64_t word = read_integer((const uint8_t *)object->code + 8 * (size_t)pc, 8);
        if (!adreno_decode(machine->chip, word, &machine->code[pc]))
            device_fault(machine->device, FAULT_CODE, "word %u, %016llx, is not an instruction of %s", pc,
                         (unsigned long long)word, machine->chip->name);
    }
    bool early = false;
    for (uint32_t pc = 0; pc < machine->code_words; pc++) {
        const AdrenoInstr *instr = &machine->code[pc];
        early = machine->state->early_preamble &&
                (instr->opcode == ADRENO_SHPS || (early && instr->opcode != ADRENO_SHPE));
        const char *rule = broken_rule(machine, pc, early);
        if (rule) {
            Buffer text = {.arena = arena};
            adreno_print(&text, machine->chip, instr);
            device_fault(machine->device, FAULT_CODE, "word %u, `%s`: %s", pc, text.data, rule);
        }
    }
}

static void check_launch_state(const Machine *machine, uint64_t fibers)
{
    const AdrenoLaunch *state = machine->state;
    Stage stage = machine->interface->stage;
    const char *fault = NULL;
    bool has_barrier = false;
    for (uint32_t pc = 0; pc < machine->code_words; pc++)
        has_barrier |= machine->code[pc].opcode == ADRENO_BAR;
    if (!fibers || fibers > ADRENO_MAX_INVOCATIONS)
        fault = "a workgroup has 1 to 1024 fibers";
    else if (!machine->occupancy)
        fault = "the footprint is too large for the wave size";
    else if (has_barrier && machine->wave_count > machine->occupancy)
        fault = "the waves of a workgroup do not all fit in a core, so its barrier would hang";
    else if (stage == STAGE_VERTEX && state->wave_size != 64)
        fault = "a vertex wave has 64 fibers";
    else if (stage == STAGE_COMPUTE && state->const_vec4s > machine->chip->compute_const_vec4s)
        fault = "a compute shader has fewer consts on this chip";
    else if (state->early_preamble && !machine->chip->has_early_preamble)
        fault = "this chip has no early preamble";
    else if (state->prefetches.count > ADRENO_MAX_PREFETCHES)
        fault = "at most four textures are prefetched";
    if (fault)
        device_fault(machine->device, FAULT_CODE, "the launch state: %s", fault);
}

static Storage new_storage(Arena *arena, uint32_t size, uint32_t copies)
{
    return (Storage){NEW_ARRAY(arena, uint8_t, size * copies), NEW_ARRAY(arena, uint8_t, size * copies),
                     size};
}

static Wave *new_wave(Machine *machine)
{
    /* An arena aligns to less than a lane mask needs. */
    Arena *arena = &machine->device->context->scratch;
    char *block = arena_zeroed(arena, sizeof(Wave) + alignof(Wave));
    Wave *wave = (Wave *)(block + -(uintptr_t)block % alignof(Wave));
    wave->machine = machine;
    wave->private_memory = new_storage(arena, machine->state->private_bytes, machine->state->wave_size);
    return wave;
}

void *adrenosim_begin(Device *device, const AdrenoObject *object, const Launch *launch)
{
    const AdrenoLaunch *state = &object->launch;
    Arena *arena = &device->context->scratch;
    Machine *machine = NEW(arena, Machine);
    machine->device = device;
    machine->launch = launch;
    machine->chip = object->chip;
    machine->interface = &object->interface;
    machine->state = state;
    const uint32_t *size = object->interface.workgroup_size;
    uint64_t fibers = MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2];
    machine->wave_count = divide_up((uint32_t)fibers, state->wave_size);
    machine->occupancy = adreno_occupancy(object->chip, &object->interface, state);
    decode_program(machine, object);
    check_launch_state(machine, fibers);
    for (uint32_t i = 0; i < state->varyings.count; i++)
        machine->varyings[state->varyings.items[i].position] = &state->varyings.items[i];
    machine->shared = new_storage(arena, state->shared_bytes, 1);
    machine->before_preamble = new_wave(machine);
    machine->waves = NEW_ARRAY(arena, Wave *, machine->wave_count);
    for (uint32_t i = 0; i < machine->wave_count; i++)
        machine->waves[i] = new_wave(machine);
    return machine;
}

void adrenosim_bind(void *state, const AdrenosimSetup *setup)
{
    Machine *machine = state;
    Arena *arena = &machine->device->context->scratch;
    for (unsigned set = 0; set < MAX_SETS; set++)
        machine->sets[set] = decode_descriptors(arena, setup->sets[set]);
    machine->plain_buffers = decode_descriptors(arena, setup->plain_buffers);
    memcpy(machine->consts, setup->consts, sizeof(setup->consts));
    memcpy(machine->const_known, setup->const_known, sizeof(setup->const_known));
    memcpy(machine->const_declared, setup->const_uploaded, sizeof(setup->const_uploaded));
    memset(machine->const_declared, true, 4 * (size_t)machine->state->const_vec4s);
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

static void system_value(const Machine *machine, const Work *work, AdrenoSystemValue which, unsigned lane,
                         uint32_t value[4])
{
    const uint32_t *size = machine->interface->workgroup_size;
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
        value[0] = work->vertices->instance - machine->launch->base_instance;
        break;
    case ADRENO_SYSTEM_VIEW_INDEX:
        value[0] = machine->launch->view_index;
        break;
    default:
        fragment_input(work->fragments, which, lane, value);
    }
}

static void write_inputs(Wave *wave, AdrenoOperand reg, uint32_t mask, uint32_t values[MAX_LANES][4])
{
    for (; mask; mask &= mask - 1) {
        Vector vector;
        set_known(&vector, ALL_LANES);
        FOR_LANES (lane, wave->active)
            vector.lanes[lane] = values[lane][lowest_bit(mask)];
        wave_write(wave, component(reg, lowest_bit(mask)), wave->active, 0, &vector);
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

static void load_system_value(Wave *wave, const Work *work, const AdrenoInput *input)
{
    AdrenoSystemValue which = input->value;
    Stage stage = stage_of_system_value(which);
    uint32_t mask = (uint32_t)low_mask(system_value_components(which));
    AdrenoOperand reg =
        adreno_register(input->reg, which == ADRENO_SYSTEM_FACE || which == ADRENO_SYSTEM_SAMPLE_ID);
    if (stage != wave->machine->interface->stage || is_shared(reg) != (which == ADRENO_SYSTEM_WORKGROUP_ID))
        wave_fault(wave, FAULT_CODE,
                   "system value %u is not for this stage, or not for this kind of register", which);
    if (which == ADRENO_SYSTEM_PERSPECTIVE_CENTER && input->reg && wave->machine->state->prefetches.count)
        wave_fault(wave, FAULT_CODE, "with a prefetch, the barycentrics must be in r0.x");
    uint32_t values[MAX_LANES][4];
    FOR_LANES (lane, wave->active)
        system_value(wave->machine, work, which, lane, values[lane]);
    write_inputs(wave, reg, mask, values);
}

static void start_wave(Wave *wave, const Work *work)
{
    const AdrenoLaunch *state = wave->machine->state;
    memset(&wave->instr, 0, offsetof(Wave, units) - offsetof(Wave, instr));
    memset(wave->units, 0, 8 * (size_t)state->footprint * sizeof(Unit));
    memset(wave->units + UNIT_SHARED, 0, (UNIT_COUNT - UNIT_SHARED) * sizeof(Unit));
    size_t private_bytes = (size_t)state->private_bytes * state->wave_size;
    device_spend(wave->machine->device, private_bytes / BYTES_CLEARED_PER_STEP);
    memset(wave->private_memory.known, 0, private_bytes);
    wave->batch = work->fragments;
    for (uint32_t lane = 0; work->fragments && lane < work->count; lane++)
        wave->helpers |= work->fragments->fragments[lane].coverage ? 0 : lane_bit(lane);
    wave->absent = state->needs_helpers ? 0 : wave->helpers;
    wave->running = wave->active = ALL_LANES >> (MAX_LANES - work->count) & ~wave->absent;
    for (uint32_t i = 0; i < state->inputs.count; i++)
        load_system_value(wave, work, &state->inputs.items[i]);
}

void adrenosim_run_workgroup(void *state, const uint32_t id[3])
{
    Machine *machine = state;
    const uint32_t *size = machine->interface->workgroup_size, wave_size = machine->state->wave_size;
    memset(machine->shared.known, 0, machine->shared.size);
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        uint32_t first = i * wave_size;
        start_wave(machine->waves[i],
                   &(Work){MIN(wave_size, size[0] * size[1] * size[2] - first), id, first, NULL, NULL});
    }
    /* A barrier opens when no wave is still on its way to one. */
    for (bool waiting = true; waiting;) {
        bool running = waiting = false;
        for (uint32_t i = 0; i < machine->wave_count; i++) {
            Wave *wave = machine->waves[i];
            if (wave->status == WAVE_RUNNING)
                wave_run(wave);
            running |= wave->status == WAVE_RUNNING;
            waiting |= wave->status != WAVE_ENDED;
        }
        for (uint32_t i = 0; i < machine->wave_count && !running; i++)
            if (machine->waves[i]->status == WAVE_AT_BARRIER)
                machine->waves[i]->status = WAVE_RUNNING;
    }
    for (uint32_t i = 0; i < machine->wave_count; i++)
        clock_finish(machine->waves[i]);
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

static void collect_output(Wave *wave, const AdrenoOutput *output, Outputs *outputs)
{
    const Machine *machine = wave->machine;
    AdrenoType type = output_type(machine->interface, output);
    for (uint32_t mask = output->mask; mask; mask &= mask - 1) {
        uint32_t c = lowest_bit(mask), alias = 4 * (output->slot == SLOT_SECOND_COLOR ? 1 : output->slot) + c;
        AdrenoOperand source = adreno_register(output->reg + c, output->half);
        if (output->aliased >> c & 1) {
            if (alias >= ALIASED_COMPONENTS || !(machine->aliased_color_mask >> alias & 1))
                wave_fault(wave, FAULT_CODE, "no alias.rt gave component %u of output %u", c, output->slot);
            source = adreno_immediate((int32_t)machine->aliased_colors[alias]);
        }
        Vector value;
        wave_read(wave, source, wave->active & ~wave->helpers, 0, &value);
        FOR_LANES (lane, wave->active & ~wave->helpers)
            outputs[lane].slots[output->slot][c] = has_lane(vector_known(&value), lane)
                                                       ? texel_from_type(value.lanes[lane], type)
                                                       : UNWRITTEN_OUTPUT;
    }
}

static void finish_alone(Wave *wave, Outputs *outputs)
{
    const AdrenoLaunch *state = wave->machine->state;
    while (wave->status != WAVE_ENDED) {
        wave->status = WAVE_RUNNING;
        wave_run(wave);
    }
    for (uint32_t i = 0; i < state->outputs.count; i++)
        collect_output(wave, &state->outputs.items[i], outputs);
    clock_finish(wave);
}

void adrenosim_run_vertices(void *state, VertexBatch *batch)
{
    Machine *machine = state;
    Wave *wave = machine->waves[0];
    start_wave(wave, &(Work){.count = batch->count, .vertices = batch});
    for (uint32_t i = 0; i < machine->state->attributes.count; i++) {
        const AdrenoAttribute *attribute = &machine->state->attributes.items[i];
        uint32_t values[MAX_LANES][4];
        FOR_LANES (lane, wave->active)
            vertex_fetch(machine->device, machine->launch, batch, lane, attribute->location, values[lane]);
        write_inputs(wave, adreno_register(attribute->reg, false), attribute->mask, values);
    }
    finish_alone(wave, batch->outputs);
    vertex_capture(machine->device, machine->launch, machine->interface, batch);
}

uint32_t varying_value(const Wave *wave, uint32_t position, unsigned lane, bool flat, float i, float j)
{
    const AdrenoVarying *varying = position < ADRENO_MAX_VARYINGS ? wave->machine->varyings[position] : NULL;
    const Primitive *primitive = wave->batch->primitive;
    if (!varying)
        wave_fault(wave, FAULT_CODE, "the launch state has no varying at position %u", position);
    if (varying->slot == ADRENO_SLOT_POINT_COORD) {
        const Fragment *fragment = &wave->batch->fragments[lane];
        return f32_to_bits((float)plane_at(&primitive->point_coord[varying->component % 2], fragment->x + 0.5,
                                           fragment->y + 0.5));
    }
    if (varying->slot >= SLOT_COUNT)
        return varying->slot == ADRENO_SLOT_PRIMITIVE_ID ? primitive->id : wave->machine->launch->view_index;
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

void adrenosim_run_fragments(void *state, FragmentBatch *batch)
{
    Machine *machine = state;
    Wave *wave = machine->waves[0];
    start_wave(wave, &(Work){.count = batch->count, .fragments = batch});
    for (uint32_t i = 0; i < machine->state->prefetches.count; i++)
        run_prefetch(wave, &machine->state->prefetches.items[i]);
    finish_alone(wave, batch->outputs);
}
