/* What a driver and the command processor do for a launch, going by the object's launch state alone: upload
 * the code, write descriptors and arguments, and start the waves of each workgroup. */
#include "amd/isa/buffer_formats.h"
#include "sim/amd/amd_sim.h"
#include "sim/amd/descriptors.h"
#include "sim/fixed_function.h"
#include "sim/texel.h"

/* A scalar load may read this far past what it needs. */
enum {
    OVERREAD_BYTES = 64,
    MAX_SETS = 64,
    MAX_WORKGROUP_LANES = 1024,
    MAX_SCRATCH_BYTES = 1 << 20,
    MAX_KERNARG_BYTES = 1 << 16
};

static uint64_t allocate(Machine *machine, uint64_t size, const char *name)
{
    return memory_allocate_in(&machine->device->memory, machine->code->object.chip->address_high,
                              size + OVERREAD_BYTES, name);
}

static void write_memory(Machine *machine, uint64_t address, const void *bytes, size_t size)
{
    if (size)
        memcpy(device_bytes(machine->device, address, size), bytes, size);
}

static uint64_t upload(Machine *machine, const void *bytes, size_t size, const char *name)
{
    uint64_t address = allocate(machine, size, name);
    write_memory(machine, address, bytes, size);
    return address;
}

static void write_buffer(Machine *machine, uint64_t address, BufferView view)
{
    uint32_t words[4];
    amdsim_encode_buffer(machine->code->object.chip->gen, &view, words);
    write_memory(machine, address, words, sizeof(words));
}

/* The hardware has no sRGB buffer formats, among others. This driver serves a buffer that is only read from a
 * copy with four 32-bit channels. */
static BufferView texel_buffer(Machine *machine, const Image *image, const Format *format, ResourceKind kind)
{
    AmdGen gen = machine->code->object.chip->gen;
    uint64_t address = image->address;
    if (!amd_buffer_format(gen, format)) {
        uint32_t texel[4];
        if (kind == RESOURCE_STORAGE_TEXEL_BUFFER)
            fail(machine->device->context, STATUS_UNSUPPORTED,
                 "AMD chips have no storage texel buffers of format %s", format->name);
        address = allocate(machine, image->width * sizeof(texel), "a converted texel buffer");
        for (uint64_t i = 0; i < image->width; i++) {
            texel_unpack(format,
                         device_bytes(machine->device, image->address + i * format->bytes, format->bytes),
                         texel);
            write_memory(machine, address + i * sizeof(texel), texel, sizeof(texel));
        }
        format = format_from_layout(format_is_integer(format) ? format->type : FORMAT_SFLOAT,
                                    (uint8_t[4]){32, 32, 32, 32});
    }
    return amdsim_typed_buffer(gen, address, (uint64_t)image->width * format->bytes, format->bytes, format);
}

static void write_descriptor(Machine *machine, const Resource *resource, const Descriptor *descriptor,
                             uint64_t address)
{
    AmdGen gen = machine->code->object.chip->gen;
    const Image *image = &descriptor->image;
    const Format *format = format_from_id(image->format);
    ResourceKind kind = resource->kind;
    uint32_t words[8];
    if (kind <= RESOURCE_STORAGE_BUFFER) {
        write_buffer(machine, address, amdsim_raw_buffer(gen, descriptor->address, descriptor->size));
    } else if (kind == RESOURCE_UNIFORM_TEXEL_BUFFER || kind == RESOURCE_STORAGE_TEXEL_BUFFER) {
        if (format)
            write_buffer(machine, address, texel_buffer(machine, image, format, kind));
    } else if (kind != RESOURCE_SAMPLER) {
        if (!amdsim_encode_image(gen, image, kind == RESOURCE_STORAGE_IMAGE, words))
            fail(machine->device->context, STATUS_UNSUPPORTED,
                 "AMD chips have no image of format %s and %u x %u x %u texels", format->name, image->width,
                 image->height, MAX(image->depth, image->layers));
        write_memory(machine, address, words, AMD_IMAGE_BYTES);
    }
    if (kind == RESOURCE_SAMPLER || kind == RESOURCE_COMBINED_IMAGE_SAMPLER) {
        amdsim_encode_sampler(&descriptor->sampler, words);
        write_memory(machine, address + (kind == RESOURCE_SAMPLER ? 0 : AMD_IMAGE_BYTES), words,
                     AMD_SAMPLER_BYTES);
    }
}

static uint64_t write_set(Machine *machine, uint32_t set)
{
    const Interface *interface = &machine->code->object.interface;
    const Resource *first = interface->resources.items;
    uint64_t size = 0;
    for (uint32_t i = 0; i < interface->resources.count; i++)
        if (first[i].set == set)
            size = MAX(size, first[i].offset +
                                 (uint64_t)first[i].stride * launch_array_length(machine->launch, &first[i]));
    uint64_t address = allocate(machine, size, "a descriptor set");
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        if (first[i].set != set)
            continue;
        for (const Descriptor *bound = NULL;
             (bound = launch_next_element(machine->launch, interface, &first[i], bound));)
            write_descriptor(machine, &first[i], bound,
                             address + first[i].offset + (uint64_t)bound->element * first[i].stride);
    }
    return address;
}

static uint64_t write_set_table(Machine *machine)
{
    const Interface *interface = &machine->code->object.interface;
    uint32_t table[MAX_SETS] = {0};
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        uint32_t set = interface->resources.items[i].set;
        if (set < MAX_SETS && !table[set])
            table[set] = (uint32_t)write_set(machine, set);
    }
    return upload(machine, table, sizeof(table), "the table of sets");
}

enum { GRID_DIMENSIONS = 3 };

static uint64_t write_kernargs(Machine *machine)
{
    const AmdObject *object = &machine->code->object;
    const Launch *launch = machine->launch;
    uint64_t address = allocate(machine, object->kernarg_bytes, "the kernel arguments");
    for (uint32_t i = 0; i < object->kernargs.count; i++) {
        AmdKernarg arg = object->kernargs.items[i];
        const Descriptor *buffer = launch_descriptor(launch, arg.set, arg.binding, arg.index);
        uint64_t value = 0;
        if (arg.kind == AMD_KERNARG_PUSH && arg.index < MAX_PUSH_BYTES) {
            write_memory(machine, address + arg.offset, launch->push + arg.index,
                         MIN(arg.size, MAX_PUSH_BYTES - arg.index));
            continue;
        }
        if (arg.kind == AMD_KERNARG_GROUPS || arg.kind == AMD_KERNARG_GROUP_SIZE)
            value = (arg.kind == AMD_KERNARG_GROUPS ? launch->groups
                                                    : object->interface.workgroup_size)[arg.index];
        else if (arg.kind == AMD_KERNARG_DIMENSIONS)
            value = GRID_DIMENSIONS;
        else if (buffer && arg.kind <= AMD_KERNARG_SIZE)
            value = arg.kind == AMD_KERNARG_POINTER ? buffer->address : round_up((uint32_t)buffer->size, 4);
        write_memory(machine, address + arg.offset, &value, MIN(arg.size, sizeof(value)));
    }
    return address;
}

/* The start of HSA's dispatch packet: a header, then the workgroup's size and the grid's, in work-items. */
static uint64_t write_dispatch_packet(Machine *machine)
{
    const AmdObject *object = &machine->code->object;
    const uint32_t *size = object->interface.workgroup_size, *groups = machine->launch->groups;
    uint32_t packet[16] = {GRID_DIMENSIONS << 16,        size[0] | size[1] << 16, size[2],
                           size[0] * groups[0],          size[1] * groups[1],     size[2] * groups[2],
                           object->launch.scratch_bytes, object->launch.lds_bytes};
    return upload(machine, packet, sizeof(packet), "the dispatch packet");
}

static void scratch_descriptor(const Machine *machine, uint32_t words[4])
{
    const AmdObject *object = &machine->code->object;
    BufferView view = amdsim_raw_buffer(object->chip->gen, machine->scratch_address, UINT32_MAX);
    view.element_bytes = 4;
    view.index_stride = object->launch.wave_size;
    view.adds_lane = true;
    view.check = CHECK_NOTHING;
    amdsim_encode_buffer(object->chip->gen, &view, words);
}

static uint64_t write_ring_table(Machine *machine)
{
    enum { MAX_SAMPLES = 8, PARAMETER_BYTES = 16 };
    AmdGen gen = machine->code->object.chip->gen;
    uint32_t table[AMD_RING_SAMPLE_POSITIONS / 4 + 2 * 2 * MAX_SAMPLES] = {0};
    scratch_descriptor(machine, table + AMD_RING_SCRATCH / 4);
    BufferView ring = amdsim_raw_buffer(gen, machine->ring_address, machine->ring_bytes);
    ring.element_bytes = PARAMETER_BYTES;
    ring.index_stride = ATTRIBUTE_RING_GROUP;
    amdsim_encode_buffer(gen, &ring, table + AMD_RING_ATTRIBUTES / 4);
    for (uint32_t samples = 1; samples <= MAX_SAMPLES; samples *= 2) {
        for (uint32_t i = 0; i < samples; i++) {
            float position[2];
            sample_position(samples, i, position);
            memcpy(table + AMD_RING_SAMPLE_POSITIONS / 4 + 2 * (samples - 1 + i), position, sizeof(position));
        }
    }
    return upload(machine, table, sizeof(table), "the ring table");
}

static uint64_t write_vertex_buffers(Machine *machine)
{
    uint64_t address = allocate(machine, SLOT_LOCATIONS * AMD_BUFFER_BYTES, "the vertex buffer descriptors");
    for (unsigned location = 0; location < SLOT_LOCATIONS; location++) {
        const Attribute *attribute = &machine->launch->attributes[location];
        const Format *format = format_from_id(attribute->format);
        if (format)
            write_buffer(machine, address + location * AMD_BUFFER_BYTES,
                         amdsim_typed_buffer(machine->code->object.chip->gen, attribute->address,
                                             attribute->size, attribute->stride, format));
    }
    return address;
}

static uint64_t write_feedback_buffers(Machine *machine)
{
    uint64_t address =
        allocate(machine, FEEDBACK_BUFFERS * AMD_BUFFER_BYTES, "the feedback buffer descriptors");
    for (unsigned i = 0; i < FEEDBACK_BUFFERS; i++) {
        FeedbackBuffer buffer = machine->launch->feedback[i];
        write_buffer(machine, address + i * AMD_BUFFER_BYTES,
                     amdsim_raw_buffer(machine->code->object.chip->gen, buffer.address, buffer.size));
    }
    return address;
}

/* An argument of one or two SGPRs. */
static uint64_t argument_value(Machine *machine, AmdArg arg)
{
    const Launch *launch = machine->launch;
    const AmdObject *object = &machine->code->object;
    /* clang-format off */
    switch (arg.kind) {
    case AMD_ARG_SET:              return write_set(machine, arg.index);
    case AMD_ARG_SET_TABLE:        return write_set_table(machine);
    case AMD_ARG_PUSH_POINTER:     return upload(machine, launch->push, MAX_PUSH_BYTES, "the push constants");
    case AMD_ARG_PUSH_DWORD:       return get_bytes(launch->push + 4 * arg.index, 4);
    case AMD_ARG_GROUPS_POINTER:   return upload(machine, launch->groups, sizeof(launch->groups), "the workgroup counts");
    case AMD_ARG_DISPATCH_POINTER: return write_dispatch_packet(machine);
    case AMD_ARG_KERNARG_POINTER:  return write_kernargs(machine);
    case AMD_ARG_FLAT_SCRATCH_INIT:
        return object->chip->gen > AMD_GFX8 ? machine->scratch_address : (uint64_t)object->launch.scratch_bytes << 32;
    case AMD_ARG_SCRATCH_SIZE:     return object->launch.scratch_bytes;
    case AMD_ARG_RING_TABLE:       return write_ring_table(machine);
    case AMD_ARG_VERTEX_BUFFERS:   return write_vertex_buffers(machine);
    case AMD_ARG_BASE_VERTEX:      return launch->base_vertex;
    case AMD_ARG_BASE_INSTANCE:    return launch->base_instance;
    case AMD_ARG_DRAW_INDEX:       return launch->draw_index;
    case AMD_ARG_VIEW_INDEX:       return launch->view_index;
    case AMD_ARG_FEEDBACK_BUFFERS: return write_feedback_buffers(machine);
    case AMD_ARG_SAMPLES:          return launch->samples;
    default:                       return 0;
    }
    /* clang-format on */
}

static void set_user_sgprs(Machine *machine)
{
    const AmdLaunch *launch = &machine->code->object.launch;
    bool is_compute = machine->code->object.interface.stage == STAGE_COMPUTE;
    unsigned count = machine->code->resources.user_sgprs;
    if (count > (is_compute || machine->code->object.chip->gen == AMD_GFX8 ? 16 : 32))
        device_fault(machine->device, FAULT_CODE, "%u user SGPRs are more than the hardware loads", count);
    memset(machine->user_sgprs, 0xff, sizeof(machine->user_sgprs));
    for (uint32_t i = 0; i < launch->args.count; i++) {
        AmdArg arg = launch->args.items[i];
        uint64_t value = argument_value(machine, arg);
        uint32_t words[4] = {(uint32_t)value, (uint32_t)(value >> 32)},
                 end = arg.sgpr + amd_arg_sgprs(arg.kind);
        if (arg.kind == AMD_ARG_GROUPS)
            memcpy(words, machine->launch->groups, sizeof(machine->launch->groups));
        if (arg.kind == AMD_ARG_SCRATCH_BASE || arg.kind == AMD_ARG_SCRATCH_DESCRIPTOR)
            scratch_descriptor(machine, words);
        if (launch->ngg
                ? end > 2 && (arg.sgpr < AMD_NGG_FIRST_USER_SGPR || end > AMD_NGG_FIRST_USER_SGPR + count)
                : end > count)
            device_fault(machine->device, FAULT_CODE, "s%u is not a user SGPR", end - 1);
        for (unsigned sgpr = arg.sgpr; sgpr < end; sgpr++)
            machine->user_sgprs[sgpr] = defined(words[sgpr - arg.sgpr]);
    }
}

static uint32_t workgroup_lanes(const Interface *interface)
{
    uint64_t lanes = 1;
    for (unsigned i = 0; i < 3; i++)
        lanes = MIN(lanes * interface->workgroup_size[i], MAX_WORKGROUP_LANES + 1);
    return (uint32_t)lanes;
}

static void *begin(Device *device, const Program *program, const Launch *launch)
{
    Arena *arena = &device->context->scratch;
    Machine *machine = NEW(arena, Machine);
    Code *code = program->code;
    const AmdObject *object = &code->object;
    uint32_t lds_bytes = round_up(object->launch.lds_bytes, 4), size = program->wave_size;
    machine->device = device;
    machine->code = code;
    machine->launch = launch;
    machine->code_address = upload(machine, object->code, object->code_bytes, "the code");
    machine->lds = NEW_ARRAY(arena, uint8_t, lds_bytes);
    machine->lds_undefined = NEW_ARRAY(arena, uint8_t, lds_bytes);
    machine->lds_writers = NEW_ARRAY(arena, LdsWriter, lds_bytes / 4);
    machine->wave_count =
        object->interface.stage == STAGE_COMPUTE ? divide_up(workgroup_lanes(&object->interface), size) : 1;
    machine->waves = NEW_ARRAY(arena, Wave, machine->wave_count);
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        machine->waves[i] = (Wave){.machine = machine, .chip = object->chip, .index = i, .size = size};
        machine->waves[i].vgprs =
            arena_raw(arena, (code->resources.vgprs + code->resources.shared_vgprs) * sizeof(Word[LANES]));
        machine->waves[i].in_flight = RAW_ARRAY(arena, InFlight, MAX_IN_FLIGHT);
    }
    if (code->resources.scratch && object->launch.scratch_bytes) {
        machine->scratch_per_wave =
            round_up(round_up(object->launch.scratch_bytes, 4) * size, object->chip->scratch_granule);
        machine->scratch_address =
            allocate(machine, machine->scratch_per_wave * machine->wave_count, "scratch");
        machine->scratch_undefined =
            RAW_ARRAY(arena, uint8_t, machine->scratch_per_wave * machine->wave_count);
    }
    if (object->chip->has_attribute_ring && object->interface.stage == STAGE_VERTEX) {
        machine->ring_bytes = ATTRIBUTE_RING_START + (uint64_t)LANES * sizeof(Outputs);
        machine->ring_address = allocate(machine, machine->ring_bytes, "the attribute ring");
    }
    set_user_sgprs(machine);
    return machine;
}

void amdsim_give_sgpr(Wave *wave, unsigned *next, uint32_t value)
{
    if (*next >= wave->machine->code->resources.sgprs)
        amdsim_fault(wave, FAULT_CODE, "the system SGPRs go beyond the declared count");
    wave->sgprs[(*next)++] = defined(value);
}

void amdsim_give_scratch_offset(Wave *wave, unsigned sgpr)
{
    if (wave->machine->code->resources.scratch && !wave->chip->has_scratch_setup)
        amdsim_give_sgpr(wave, &sgpr, (uint32_t)(wave->index * wave->machine->scratch_per_wave));
}

void amdsim_give_vgpr(Wave *wave, unsigned index, unsigned lane, uint32_t value)
{
    if (index >= wave->machine->code->resources.vgprs)
        amdsim_fault(wave, FAULT_CODE, "the input VGPRs go beyond the declared count");
    wave->vgprs[index][lane] = defined(value);
}

static void start_compute_wave(Wave *wave, const uint32_t id[3])
{
    enum { ID_BITS = 10, ORDERED_ID = 6, ORDERED_ID_BITS = 11, WAVE_ID = 20, FIRST_WAVE = 31 };
    const Machine *machine = wave->machine;
    const AmdResources *resources = &machine->code->resources;
    const Interface *interface = &machine->code->object.interface;
    const uint32_t *size = interface->workgroup_size;
    unsigned first = wave->index * wave->size, count = MIN(workgroup_lanes(interface) - first, wave->size);
    unsigned next = resources->user_sgprs;
    uint32_t index =
        wave->index << ORDERED_ID | (wave->chip->gen >= AMD_GFX10_3 ? wave->index << WAVE_ID : 0);
    amdsim_wave_reset(wave, low_mask(count));
    for (unsigned i = 0; i < 3; i++)
        if (resources->workgroup_id[i])
            amdsim_give_sgpr(wave, &next, id[i]);
    if (resources->workgroup_info)
        amdsim_give_sgpr(wave, &next, machine->wave_count | index | (uint32_t)!wave->index << FIRST_WAVE);
    /* The ordered-append term is the wave's index only by a setting that a dispatch packet does not have. */
    if (resources->workgroup_info && machine->code->object.launch.abi == AMD_ABI_HSA)
        wave->sgprs[next - 1].undefined = (uint32_t)low_mask(ORDERED_ID_BITS) << ORDERED_ID;
    amdsim_give_scratch_offset(wave, next);
    for (unsigned lane = 0; lane < count; lane++) {
        uint32_t flat = first + lane,
                 local[3] = {flat % size[0], flat / size[0] % size[1], flat / size[0] / size[1]};
        for (uint32_t i = 0, packed = 0; i < resources->local_ids; i++) {
            packed |= local[i] << ID_BITS * i;
            amdsim_give_vgpr(wave, wave->chip->has_packed_ids ? 0 : i, lane,
                             wave->chip->has_packed_ids ? packed : local[i]);
        }
    }
}

static void run_workgroup(void *state, const uint32_t id[3])
{
    Machine *machine = state;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        start_compute_wave(&machine->waves[i], id);
    amdsim_run_waves(machine);
}

Program *amd_program_load(Context *context, const uint8_t *bytes, size_t size)
{
    static const Executor executor = {begin, run_workgroup, NULL, amdsim_run_vertices, amdsim_run_fragments};
    Code *code = NEW(&context->arena, Code);
    code->object = amd_read_object(context, bytes, size);
    const AmdObject *object = &code->object;
    uint32_t lanes = workgroup_lanes(&object->interface);
    if (!lanes || lanes > MAX_WORKGROUP_LANES || object->launch.scratch_bytes > MAX_SCRATCH_BYTES ||
        object->kernarg_bytes > MAX_KERNARG_BYTES || object->launch.parameters.count > SLOT_LOCATIONS)
        fail(context, STATUS_LIMIT,
             "the object's workgroup, scratch, arguments or parameters are beyond what the chip can launch");
    code->resources = amd_launch_resources(object->chip, object->interface.stage, &object->launch);
    if (code->resources.shared_vgprs)
        code->resources.vgprs = round_up(code->resources.vgprs, object->chip->vgpr_granule);
    code->steps = NEW_ARRAY(&context->arena, Step *, divide_up(object->launch.instruction_bytes, 4));
    Program *program = NEW(&context->arena, Program);
    *program = (Program){&executor, &object->interface, object->launch.wave_size, code};
    return program;
}
