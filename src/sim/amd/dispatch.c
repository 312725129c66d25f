/* The shader core as an Executor. */
#include "sim/amd/wave.h"

AmdsimCode *amdsim_new_code(Context *context)
{
    return NEW(&context->arena, AmdsimCode);
}

static void *the_machine(void *state, Core *core)
{
    (void)core;
    return state;
}

static void start_workgroup(void *self, const uint32_t id[3])
{
    Machine *machine = self;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        amdsim_start_compute_wave(&machine->waves[i], id);
}

static bool run_workgroup(void *self)
{
    amdsim_run_waves(self);
    return true;
}

static void run_vertices(void *self, VertexBatch *batch)
{
    amdsim_run_vertices(self, batch);
}

static void run_fragments(void *self, FragmentBatch *batch)
{
    amdsim_run_fragments(self, batch);
}

/* Instructions are checked against the register counts as they are decoded. */
static void find_code(Device *device, const WaveConfig *config, AmdsimCode *code)
{
    const Region *region = memory_region(&device->memory, config->code_address);
    uint64_t offset = (config->code_address & MEMORY_ADDRESS_MASK) - region->address;
    uint32_t counts[] = {config->wave_size, config->vgprs, config->shared_vgprs, config->sgprs,
                         (uint32_t)(region->size - offset)};
    if (memcmp(counts, code->counts, sizeof(counts)) != 0) {
        *code = (AmdsimCode){.size = (uint32_t)(region->size - offset)};
        memcpy(code->counts, counts, sizeof(counts));
        code->steps = NEW_ARRAY(&device->context->arena, DecodedInstr *, divide_up(code->size, 4));
    }
    code->bytes = region->bytes + offset;
}

void amdsim_attach_core(Device *device, const AmdChip *chip, const WaveConfig *config,
                        const Launcher *launcher, AmdsimCode *code, ShaderStage *stage)
{
    static const Executor EXECUTOR = {the_machine, start_workgroup, run_workgroup, run_vertices,
                                      run_fragments};
    Arena *arena = &device->context->scratch;
    Machine *machine = NEW(arena, Machine);
    find_code(device, config, code);
    *machine = (Machine){
        .device = device,
        .code = code,
        .config = config,
        .launcher = launcher,
        .code_address = config->code_address,
        .waves = NEW_ARRAY(arena, Wave, config->wave_count),
        .wave_count = config->wave_count,
        .lds = NEW_ARRAY(arena, uint8_t, config->lds_bytes),
        .lds_undefined = NEW_ARRAY(arena, uint8_t, config->lds_bytes),
        .lds_writers = NEW_ARRAY(arena, LdsWriter, config->lds_bytes / 4),
        .scratch_address = config->scratch_address,
        .scratch_per_wave = config->scratch_per_wave,
        .scratch_undefined = RAW_ARRAY(arena, uint8_t, config->scratch_per_wave * config->wave_count),
        .ring_address = config->ring_address,
        .ring_bytes = config->ring_bytes,
        .ring = memory_find(&device->memory, config->ring_address, config->ring_bytes),
    };
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        machine->waves[i] = (Wave){.machine = machine, .chip = chip, .index = i, .size = config->wave_size};
        machine->waves[i].vgprs =
            arena_raw(arena, (config->vgprs + config->shared_vgprs) * sizeof(Word[LANES]));
        machine->waves[i].pending = RAW_ARRAY(arena, PendingAccess, MAX_PENDING);
    }
    stage->executor = &EXECUTOR;
    stage->state = machine;
    stage->is_direct = stage->writes_memory = true;
}
