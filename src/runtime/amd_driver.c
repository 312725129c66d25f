/* The driver for AMD chips. It programs the registers that the object lists as they are, and adds what a
 * launch decides: where the code and the rings are, the user SGPRs, and the size of the grid. */
#include "runtime/amd_driver.h"

#include "amd/isa/launch_registers.h"
#include "runtime/drivers.h"

enum { ADDRESS_SHIFT = 8, MAX_WORKGROUP_LANES = 1024, MAX_KERNARG_BYTES = 1 << 16 };

/* The registers of a hardware stage that take addresses. A high half follows its low one. */
typedef struct StageRegisters {
    AmdRegister code, user_data, tmpring_size, scratch_base;
    unsigned first_user_sgpr, user_sgprs;
} StageRegisters;

static const StageRegisters *stage_registers(const AmdObject *object)
{
    static const StageRegisters STAGES[] = {
        [STAGE_COMPUTE] = {REG_COMPUTE_PGM_LO, REG_COMPUTE_USER_DATA, REG_COMPUTE_TMPRING_SIZE,
                           REG_COMPUTE_DISPATCH_SCRATCH_BASE_LO, 0, 16},
        [STAGE_VERTEX] = {REG_SPI_SHADER_PGM_LO_VS, REG_SPI_SHADER_USER_DATA_VS, REG_SPI_TMPRING_SIZE,
                          REG_SPI_GFX_SCRATCH_BASE_LO, 0, 32},
        [STAGE_FRAGMENT] = {REG_SPI_SHADER_PGM_LO_PS, REG_SPI_SHADER_USER_DATA_PS, REG_SPI_TMPRING_SIZE,
                            REG_SPI_GFX_SCRATCH_BASE_LO, 0, 32},
    };
    static const StageRegisters PRIMITIVE_SHADER = {REG_SPI_SHADER_PGM_LO_ES, REG_SPI_SHADER_USER_DATA_GS,
                                                    REG_SPI_TMPRING_SIZE,     REG_SPI_GFX_SCRATCH_BASE_LO,
                                                    AMD_NGG_FIRST_USER_SGPR,  32};
    return object->launch.ngg ? &PRIMITIVE_SHADER : &STAGES[object->interface.stage];
}

static void write_address(AmdDriver *driver, AmdRegister low, uint64_t address)
{
    write_register(&driver->registers, low, (uint32_t)(address >> ADDRESS_SHIFT));
    write_register(&driver->registers, low + 1, (uint32_t)(address >> ADDRESS_SHIFT >> 32));
}

/* The register that a user SGPR is loaded from. */
static AmdRegister user_data(const AmdDriver *driver, unsigned sgpr)
{
    const StageRegisters *stage = stage_registers(driver->object);
    if (driver->object->launch.ngg && sgpr < 2)
        return (driver->object->chip->has_attribute_ring ? REG_SPI_SHADER_PGM_LO_GS
                                                         : REG_SPI_SHADER_USER_DATA_ADDR_LO_GS) +
               sgpr;
    if (sgpr - stage->first_user_sgpr >= stage->user_sgprs)
        device_fault(driver->device, FAULT_CODE, "s%u is not a user SGPR", sgpr);
    return stage->user_data + sgpr - stage->first_user_sgpr;
}

static void program_user_data(AmdDriver *driver)
{
    const AmdLaunch *launch = &driver->object->launch;
    for (uint32_t i = 0; i < launch->args.count; i++) {
        AmdArg arg = launch->args.items[i];
        uint32_t words[4];
        amd_make_argument(driver, arg, words);
        for (unsigned word = 0; word < amd_arg_sgprs(arg.kind); word++)
            write_register(&driver->registers, user_data(driver, arg.sgpr + word), words[word]);
    }
}

/* The ring has room for one workgroup, or one wave of a draw. */
static void program_scratch(AmdDriver *driver)
{
    const AmdObject *object = driver->object;
    const StageRegisters *stage = stage_registers(object);
    uint32_t *size = &driver->registers.values[stage->tmpring_size];
    uint64_t wave_bytes = (uint64_t)amd_get_bits(*size, AMD_TMPRING_WAVESIZE) * object->chip->scratch_granule,
             lanes = 1;
    if (!wave_bytes)
        return;
    for (unsigned i = 0; i < 3; i++)
        lanes = MIN(lanes * object->interface.workgroup_size[i], MAX_WORKGROUP_LANES);
    uint32_t waves = divide_up((uint32_t)lanes, object->launch.wave_size);
    *size |= amd_put_bits(waves, AMD_TMPRING_WAVES);
    driver->registers.scratch_ring = amd_allocate(driver, wave_bytes * waves, "scratch");
    memory_region(&driver->device->memory, driver->registers.scratch_ring)->is_scratch = true;
    if (object->chip->has_scratch_setup)
        write_address(driver, stage->scratch_base, driver->registers.scratch_ring);
}

static void program_border_colors(AmdDriver *driver)
{
    const BorderColors colors = driver->border_colors =
        collect_border_colors(driver->device->context, driver->launch);
    if (colors.count)
        write_address(
            driver,
            driver->object->interface.stage == STAGE_COMPUTE ? REG_TA_CS_BC_BASE_ADDR : REG_TA_BC_BASE_ADDR,
            amd_upload(driver, colors.items, colors.count * sizeof(BorderColor), "the border colours"));
}

/* A dispatch packet has no say in ORDERED_APPEND_ENBL, so an HSA kernel gets the setting that gives it less.
 */
static void program_dispatch(AmdDriver *driver)
{
    for (unsigned i = 0; i < 3; i++)
        write_register(&driver->registers, REG_COMPUTE_DIM_X + i, driver->launch->groups[i]);
    driver->registers.values[REG_COMPUTE_DISPATCH_INITIATOR] |=
        AMD_INITIATOR_FORCE_START_AT_000 |
        (driver->object->launch.abi == AMD_ABI_HSA ? AMD_INITIATOR_ORDERED_APPEND_ENBL : 0);
}

static ShaderStage begin(Device *device, const Program *program, const Launch *launch,
                         const Program *neighbour)
{
    const AmdProgram *loaded = program->code;
    const AmdObject *object = &loaded->object;
    AmdDriver driver = {device, launch, object, loaded->registers};
    write_address(&driver, stage_registers(object)->code,
                  amd_upload(&driver, object->code, object->code_bytes, "the code"));
    program_scratch(&driver);
    program_border_colors(&driver);
    if (object->interface.stage == STAGE_COMPUTE)
        program_dispatch(&driver);
    else if (object->interface.stage == STAGE_VERTEX)
        amd_program_vertex_state(&driver);
    else
        amd_program_pixel_state(&driver, neighbour ? neighbour->code : NULL);
    program_user_data(&driver);
    ShaderStage stage =
        amdsim_start(device, object->chip->name, object->interface.stage, &driver.registers, loaded->code);
    /* Only for the draw's counts: the shader works out for itself what fits. */
    if (stage.captures_primitives) {
        StreamOut out = launch_stream_out(launch, &object->interface);
        stage.feedback_room = stream_out_room(&out);
    }
    return stage;
}

/* As a driver does when it makes a pipeline, so that the first dispatch is as quick as the rest. */
static void prepare_dispatches(Context *context, const AmdProgram *loaded)
{
    const AmdObject *object = &loaded->object;
    size_t size = object->code_bytes + OVERREAD_BYTES;
    uint8_t *as_uploaded = memcpy(arena_zeroed(&context->scratch, size), object->code, object->code_bytes);
    amdsim_expect_dispatch(loaded->code, object->chip->name, &loaded->registers, as_uploaded, size);
}

Program *amd_program_load(Context *context, const uint8_t *bytes, size_t size)
{
    static const ProgramDriver DRIVER = {begin, amd_name_outputs, amd_place_inputs};
    AmdProgram *loaded = NEW(&context->arena, AmdProgram);
    const AmdObject *object = &loaded->object;
    loaded->object = amd_read_object(context, bytes, size);
    if (object->kernarg_bytes > MAX_KERNARG_BYTES)
        fail(context, STATUS_LIMIT, "the kernel's arguments take more than %d bytes", MAX_KERNARG_BYTES);
    for (uint32_t i = 0; i < object->launch.registers.count; i++) {
        NamedValue listed = object->launch.registers.items[i];
        AmdRegister reg = amdsim_register_named(listed.name);
        if (reg == REG_COUNT)
            fail(context, STATUS_UNSUPPORTED, "the object sets the register %s, which is not simulated",
                 listed.name);
        write_register(&loaded->registers, reg, (uint32_t)listed.value);
    }
    loaded->code = amdsim_new_code(context);
    if (object->interface.stage == STAGE_COMPUTE)
        prepare_dispatches(context, loaded);
    Program *program = NEW(&context->arena, Program);
    *program = (Program){&DRIVER, &object->interface, object->launch.wave_size, loaded};
    return program;
}
