/* The driver for Adreno chips. Going by the object's launch state alone, it uploads the push constants, its
 * own parameters and the shader's data, and fills in the consts. docs/adreno-abi.md is its contract. */
#include "runtime/adreno_descriptors.h"
#include "runtime/drivers.h"
#include "support/bits.h"

/* Generation 6 has 128 bytes of push constants that all stages share, outside their own consts. */
enum { SHARED_PUSH_FIRST = 4 * 504 };

/* One launch, while it is being set up. */
typedef struct AdrenoDriver {
    Device *device;
    const Launch *launch;
    const AdrenoChip *chip;
    const Interface *interface;
    const AdrenoLaunch *state;
    AdrenosimSetup *setup;
} AdrenoDriver;

typedef struct UploadedBlock {
    const uint8_t *bytes;
    uint64_t size, address;
} UploadedBlock;

static UploadedBlock upload_block(AdrenoDriver *driver, const void *bytes, size_t size, const char *name)
{
    UploadedBlock block = {.size = size,
                           .address = memory_allocate(&driver->device->memory, size / 64 * 64 + 64, name)};
    uint8_t *copy = device_bytes(driver->device, block.address, size + 1);
    block.bytes = size ? memcpy(copy, bytes, size) : copy;
    return block;
}

static UploadedBlock upload_dwords(AdrenoDriver *driver, const uint32_t *dwords, uint32_t count,
                                   const char *name)
{
    Buffer bytes = {.arena = &driver->device->context->scratch};
    for (uint32_t i = 0; i < count; i++)
        buffer_integer(&bytes, dwords[i], 4);
    return upload_block(driver, bytes.data, bytes.size, name);
}

static UploadedBlock upload_parameters(AdrenoDriver *driver, uint64_t data_address)
{
    const Launch *launch = driver->launch;
    uint32_t parameters[ADRENO_PARAMETER_COUNT] = {
        [ADRENO_PARAMETER_WAVE_SIZE] = driver->state->wave_size,
        [ADRENO_PARAMETER_WAVE_SIZE_LOG2] = highest_bit(driver->state->wave_size),
        [ADRENO_PARAMETER_DRAW_INDEX] = launch->draw_index,
        [ADRENO_PARAMETER_BASE_VERTEX] = launch->base_vertex,
        [ADRENO_PARAMETER_BASE_INSTANCE] = launch->base_instance,
        [ADRENO_PARAMETER_VIEW_INDEX] = launch->view_index,
        [ADRENO_PARAMETER_DATA_ADDRESS] = (uint32_t)data_address,
        [ADRENO_PARAMETER_DATA_ADDRESS + 1] = (uint32_t)(data_address >> 32),
        [ADRENO_PARAMETER_SAMPLES] = launch->samples,
    };
    memcpy(&parameters[ADRENO_PARAMETER_GROUP_COUNT], launch->groups, sizeof(launch->groups));
    memcpy(&parameters[ADRENO_PARAMETER_WORKGROUP_SIZE], driver->interface->workgroup_size,
           sizeof(launch->groups));
    return upload_dwords(driver, parameters, ADRENO_PARAMETER_COUNT, "the driver's parameters");
}

static void upload_consts(AdrenoDriver *driver, const AdrenoUpload *upload, const UploadedBlock *block)
{
    bool is_shared_push = upload->block == ADRENO_BLOCK_PUSH && upload->first >= SHARED_PUSH_FIRST &&
                          driver->chip->has_shared_push_consts;
    bool is_draw_parameters =
        upload->block == ADRENO_BLOCK_PARAMETERS && driver->interface->stage == STAGE_VERTEX;
    if (driver->chip->preamble_loads_consts && upload->block != ADRENO_BLOCK_PUSH && !is_draw_parameters)
        device_fault(driver->device, FAULT_CODE,
                     "the launch state: this chip's driver uploads only push constants and draw parameters");
    if (upload->first + upload->count > (is_shared_push ? CONST_DWORDS : 4 * driver->state->const_vec4s))
        device_fault(driver->device, FAULT_CODE,
                     "the launch state: an upload goes beyond the declared consts");
    for (uint32_t i = 0; i < upload->count; i++) {
        uint64_t at = 4 * ((uint64_t)upload->start + i);
        driver->setup->const_uploaded[upload->first + i] = true;
        driver->setup->const_known[upload->first + i] = at < block->size;
        driver->setup->consts[upload->first + i] =
            at < block->size ? (uint32_t)read_integer(block->bytes + at, 4) : 0;
    }
}

static void provide_blocks(AdrenoDriver *driver, const AdrenoObject *object)
{
    enum { PLAIN_BUFFERS = 16 };
    const AdrenoLaunch *state = driver->state;
    UploadedBlock blocks[ADRENO_BLOCK_COUNT];
    blocks[ADRENO_BLOCK_IMMEDIATES] =
        upload_dwords(driver, state->immediates.items, state->immediates.count, "the immediates");
    blocks[ADRENO_BLOCK_PUSH] =
        upload_block(driver, driver->launch->push, MAX_PUSH_BYTES, "the push constants");
    blocks[ADRENO_BLOCK_DATA] = upload_block(driver, object->data, object->data_size, "the constant data");
    blocks[ADRENO_BLOCK_PARAMETERS] = upload_parameters(driver, blocks[ADRENO_BLOCK_DATA].address);
    for (uint32_t i = 0; i < state->uploads.count; i++)
        upload_consts(driver, &state->uploads.items[i], &blocks[state->uploads.items[i].block]);
    driver->setup->plain_buffers = (DescriptorTable){
        NEW_ARRAY(&driver->device->context->scratch, DescriptorWords, PLAIN_BUFFERS), PLAIN_BUFFERS};
    for (uint32_t i = 0; i < state->buffers.count; i++) {
        const AdrenoBuffer *buffer = &state->buffers.items[i];
        const UploadedBlock *block = &blocks[buffer->block];
        uint64_t start = MIN(4 * (uint64_t)buffer->start, block->size);
        if (buffer->index >= PLAIN_BUFFERS)
            device_fault(driver->device, FAULT_CODE,
                         "the launch state: there are 16 buffers outside the sets");
        driver->setup->plain_buffers.slots[buffer->index] =
            adreno_uniform_buffer_descriptor(block->address + start, block->size - start);
    }
}

static void *new_machine(Device *device, const Program *program, const Launch *launch)
{
    const AdrenoObject *object = program->code;
    void *machine = adrenosim_begin(device, object, launch);
    AdrenosimSetup *setup = NEW(&device->context->scratch, AdrenosimSetup);
    adreno_write_sets(device->context, object, launch, setup->sets);
    provide_blocks(&(AdrenoDriver){device, launch, object->chip, &object->interface, &object->launch, setup},
                   object);
    adrenosim_bind(machine, setup);
    return machine;
}

static void *the_machine(void *state, Core *core)
{
    (void)core;
    return state;
}

static bool has_ended(void *self)
{
    (void)self;
    return true;
}

static ShaderStage begin(Device *device, const Program *program, const Launch *launch,
                         const Program *neighbour)
{
    static const Executor executor = {the_machine, adrenosim_run_workgroup, has_ended, adrenosim_run_vertices,
                                      adrenosim_run_fragments};
    (void)neighbour;
    ShaderStage stage = launch_stage(launch, program->interface, program->wave_size);
    stage.executor = &executor;
    stage.state = new_machine(device, program, launch);
    stage.is_direct = true;
    return stage;
}

Program *adreno_program_load(Context *context, const uint8_t *bytes, size_t size)
{
    static const ProgramDriver driver = {begin};
    Elf elf = elf_read(context, bytes, size);
    AdrenoObject *object = NEW(&context->arena, AdrenoObject);
    if (!adreno_object_from_elf(context, &elf, object))
        fail(context, STATUS_UNSUPPORTED, "the object is for no chip that a simulator runs");
    Program *program = NEW(&context->arena, Program);
    *program = (Program){&driver, &object->interface, object->launch.wave_size, object};
    return program;
}
