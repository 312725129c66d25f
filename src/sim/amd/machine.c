/* A core: its waves' state, their turns, and barriers. */
#include "sim/amd/memory_access.h"

#include <stdalign.h>

/* The executor's `state`. */
typedef struct AmdsimStage {
    const DecodedCode *code;
    const WaveConfig *config;
    const Launcher *launcher;
} AmdsimStage;

static Row *new_rows(Arena *arena, size_t count)
{
    char *bytes = arena_raw(arena, count * sizeof(Row) + alignof(Row));
    return (Row *)(bytes + (0 - (uintptr_t)bytes) % alignof(Row));
}

static void new_wave(Machine *machine, Arena *arena, uint32_t index)
{
    const WaveConfig *config = machine->config;
    uint32_t vgprs = vgpr_count(config);
    Wave *wave = &machine->waves[index];
    wave->machine = machine;
    wave->chip = machine->code->chip;
    wave->index = index;
    wave->size = config->wave_size;
    wave->all_lanes = low_mask(config->wave_size);
    wave->step = NULL;
    wave->vgprs = new_rows(arena, vgprs + 1);
    wave->shadows = new_rows(arena, vgprs);
    wave->pending = RAW_ARRAY(arena, PendingAccess, MAX_PENDING);
    wave->timing =
        machine->device->counts_cycles || machine->code->reads_clock ? RAW_ARRAY(arena, Timing, 1) : NULL;
    wave->memory_users =
        arena_raw(arena, config->stage == HW_STAGE_PS ? vgprs * sizeof(*wave->memory_users) : 0);
    fill_row(&wave->vgprs[vgprs], 0);
    wave->undefined[vgprs] = 0;
}

static void *new_machine(void *state, Core *core)
{
    const AmdsimStage *stage = state;
    const WaveConfig *config = stage->config;
    Arena *arena = &core->device->context->scratch;
    Machine *machine = RAW_ARRAY(arena, Machine, 1);
    memset(machine, 0, offsetof(Machine, in_flight.addresses));
    machine->core = core;
    machine->device = core->device;
    machine->code = stage->code;
    machine->config = config;
    machine->launcher = stage->launcher;
    machine->waves = RAW_ARRAY(arena, Wave, config->wave_count);
    for (uint32_t i = 0; i < config->wave_count; i++)
        new_wave(machine, arena, i);
    size_t scratch_bytes = config->scratch_per_wave * config->wave_count;
    machine->scratch = (PrivateMemory){arena_raw(arena, scratch_bytes), arena_raw(arena, scratch_bytes)};
    machine->ring = arena_raw(arena, config->ring_bytes);
    machine->buffers = amdsim_new_decoded_buffers(arena);
    amdsim_new_lds(machine, arena);
    return machine;
}

void amdsim_wave_reset(Wave *wave, uint64_t exec)
{
    Machine *machine = wave->machine;
    const WaveConfig *config = machine->config;
    memset(&wave->step, 0, offsetof(Wave, sgprs) - offsetof(Wave, step));
    memset(wave->sgprs, 0xff,
           offsetof(Wave, undefined) - offsetof(Wave, sgprs) + vgpr_count(config) * sizeof(uint64_t));
    wave->next = machine->code->entry;
    wave->mode = config->float_mode;
    wave->sgprs[AMD_NULL] = wave->sgprs[SLOT_ZERO] = defined(0);
    wave->sgprs[SLOT_SCC] = (Word){0, 1};
    amdsim_write_scalar(wave, AMD_EXEC, AMD_TYPE_S64, (Bits){exec, 0});
    wave->compute_unit =
        config->wgp_mode && config->wave_count > 1 && random_below(&machine->core->random, 2);
    if (wave->timing)
        memset(wave->timing, 0, sizeof(Timing));
    if (!config->scratch_per_wave)
        return;
    uint64_t offset = wave->index * config->scratch_per_wave;
    device_spend(machine->device, config->scratch_per_wave / BYTES_CLEARED_PER_STEP);
    memset(machine->scratch.undefined + offset, 0xff, config->scratch_per_wave);
    if (wave->chip->has_architected_flat_scratch) {
        wave->flat_scratch[0] = defined((uint32_t)(config->scratch_address + offset));
        wave->flat_scratch[1] = defined((uint32_t)((config->scratch_address + offset) >> 32));
    }
}

static void begin_waves(Machine *machine)
{
    memset(machine->lds.undefined, 0xff, machine->config->lds_bytes);
    machine->runnable = low_mask(machine->config->wave_count);
    machine->at_barrier = machine->yielding = machine->in_flight.lanes = 0;
    machine->until_split = 0;
    machine->port_needs = ASKS_TO_LOAD | ASKS_FOR_ATOMIC;
    machine->has_unwaited_writers = machine->has_invalidated_scalar_cache = false;
    machine->stale_load = NULL;
}

static bool release_barrier(Machine *machine)
{
    uint64_t latest = 0, timed = machine->waves->timing ? machine->at_barrier : 0;
    FOR_LANES (i, timed)
        latest = MAX(latest, machine->waves[i].timing->now);
    FOR_LANES (i, timed)
        machine->waves[i].timing->now = latest;
    amdsim_lds_at_barrier(machine);
    machine->runnable = machine->at_barrier;
    machine->at_barrier = 0;
    return machine->runnable;
}

static void end_waves(Machine *machine)
{
    machine->device->statistics.waves += machine->config->wave_count;
    if (machine->device->counts_cycles)
        amdsim_time_waves(machine);
}

void amdsim_run_waves(Machine *machine)
{
    Device *device = machine->device;
    begin_waves(machine);
    while (machine->runnable || release_barrier(machine)) {
        if (device->statistics.instructions > device->last_step)
            device_out_of_steps(device);
        uint64_t allowed = MIN(device->last_step - device->statistics.instructions, UINT32_MAX);
        ENSURE(device->context, amdsim_run_turn(machine->waves, allowed + 1));
    }
    end_waves(machine);
}

static void start_workgroup(void *self, const uint32_t id[3])
{
    Machine *machine = self;
    for (uint32_t i = 0; i < machine->config->wave_count; i++)
        amdsim_start_compute_wave(&machine->waves[i], id);
    begin_waves(machine);
}

static bool run_workgroup(void *self)
{
    Machine *machine = self;
    while (machine->runnable || release_barrier(machine)) {
        uint64_t willing = machine->runnable & ~machine->yielding;
        Turn turn = core_turn(machine->core, willing ? willing : machine->runnable);
        if (!turn.steps)
            return false;
        machine->yielding = 0;
        if (!amdsim_run_turn(&machine->waves[turn.wave], turn.steps))
            return false;
    }
    end_waves(machine);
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

void amdsim_attach_core(Device *device, const ChipModel *chip, const WaveConfig *config,
                        const Launcher *launcher, AmdsimCode *cache, ShaderStage *stage)
{
    static const Executor executor = {new_machine, start_workgroup, run_workgroup, run_vertices,
                                      run_fragments};
    const Region *region = memory_region(&device->memory, config->code_address);
    uint64_t start = (config->code_address & MEMORY_ADDRESS_MASK) - region->address;
    AmdsimStage *state = NEW(&device->context->scratch, AmdsimStage);
    *state = (AmdsimStage){amdsim_decode(cache, chip, config, region->bytes + start, region->size - start),
                           config, launcher};
    stage->executor = &executor;
    stage->state = state;
    stage->writes_memory = state->code->writes_memory;
}
