/* A shader core: decodes a program, starts its waves and gives them their turns. */
#include "sim/adreno/wave.h"

#include <stdalign.h>

static uint32_t occupancy(const ChipModel *chip, const ShaderConfig *config)
{
    uint32_t waves = chip->max_waves, pair = chip->wave_granularity;
    if (config->footprint)
        waves = MIN(waves, chip->reg_size_vec4 / (config->footprint * (config->wave_size / 64)) * pair);
    if (config->branch_stack)
        waves = MIN(waves, chip->branchstack_size / round_up(config->branch_stack, 2));
    if (config->shared_bytes)
        waves = MIN(waves, round_up(divide_up(config->fibers, config->wave_size), pair) *
                               (chip->cs_shared_mem_size / round_up(config->shared_bytes, 1024)));
    return waves;
}

static void check_config(Device *device, const Code *code)
{
    const ShaderConfig *config = &code->config;
    const char *fault = NULL;
    bool has_barrier = false;
    for (uint32_t pc = 0; pc < code->words; pc++)
        has_barrier |= code->instrs[pc].opcode == ADRENO_BAR;
    if (!config->fibers || config->fibers > MAX_WORKGROUP_FIBERS)
        fault = "a workgroup has 1 to 1024 fibers";
    else if (!code->occupancy)
        fault = "the footprint is too large for the wave size";
    else if (has_barrier && code->wave_count > code->occupancy)
        fault = "the waves of a workgroup do not all fit in a core, so its barrier would hang";
    else if (config->kind == SHADER_VERTEX && config->wave_size != 64)
        fault = "a vertex wave has 64 fibers";
    else if (config->kind == SHADER_COMPUTE && config->const_vec4s > code->chip->max_const_compute)
        fault = "a compute shader has fewer consts on this chip";
    else if (config->early_preamble && !code->chip->has_early_preamble)
        fault = "this chip has no early preamble";
    if (fault)
        device_fault(device, FAULT_CODE, "the launch state: %s", fault);
}

const Code *code_decode(Device *device, Arena *arena, const ChipModel *chip, const ShaderConfig *config,
                        const uint8_t *words, uint32_t count)
{
    Code *code = NEW(arena, Code);
    *code = (Code){chip,
                   *config,
                   RAW_ARRAY(arena, AdrenoInstr, count),
                   count,
                   occupancy(chip, config),
                   divide_up(config->fibers, config->wave_size)};
    for (uint32_t pc = 0; pc < count; pc++) {
        uint64_t word = read_integer(words + 8 * (size_t)pc, 8);
        if (!adreno_decode(&chip->encoding, word, &code->instrs[pc]))
            device_fault(device, FAULT_CODE, "word %u, %016llx, is not an instruction of %s", pc,
                         (unsigned long long)word, chip->encoding.name);
    }
    ShaderCore view = {.chip = chip, .state = config, .code = code->instrs, .code_words = count};
    bool early = false;
    for (uint32_t pc = 0; pc < count; pc++) {
        const AdrenoInstr *instr = &code->instrs[pc];
        early = config->early_preamble &&
                (instr->opcode == ADRENO_SHPS || (early && instr->opcode != ADRENO_SHPE));
        const char *rule = broken_rule(&view, pc, early);
        if (rule) {
            Buffer text = {.arena = arena};
            adreno_print(&text, &chip->encoding, instr);
            device_fault(device, FAULT_CODE, "word %u, `%s`: %s", pc, text.data, rule);
        }
    }
    check_config(device, code);
    return code;
}

/* The first wave runs it. */
void machine_run_preamble(Machine *machine, Device *device)
{
    (void)machine;
    (void)device;
}

static Storage new_storage(Arena *arena, uint32_t size, uint32_t copies)
{
    return (Storage){NEW_ARRAY(arena, uint8_t, size * copies), NEW_ARRAY(arena, uint8_t, size * copies),
                     size};
}

static Wave *new_wave(ShaderCore *machine)
{
    /* An arena aligns to less than a lane mask needs. */
    Arena *arena = &machine->device->context->scratch;
    char *block = arena_zeroed(arena, sizeof(Wave) + alignof(Wave));
    Wave *wave = (Wave *)(block + -(uintptr_t)block % alignof(Wave));
    wave->machine = machine;
    wave->private_memory = new_storage(arena, machine->state->private_bytes, machine->state->wave_size);
    return wave;
}

ShaderCore *shader_core_new(Device *device, const Machine *machine)
{
    Arena *arena = &device->context->scratch;
    const Code *code = machine->code;
    ShaderCore *core = NEW(arena, ShaderCore);
    *core = (ShaderCore){device,       (Machine *)machine, code->chip,      &code->config,
                         code->instrs, code->words,        code->occupancy, .wave_count = code->wave_count};
    core->shared = new_storage(arena, code->config.shared_bytes, 1);
    core->before_preamble = new_wave(core);
    core->waves = NEW_ARRAY(arena, Wave *, core->wave_count);
    for (uint32_t i = 0; i < core->wave_count; i++)
        core->waves[i] = new_wave(core);
    return core;
}

Wave *shader_core_start_wave(ShaderCore *core, uint32_t index, Lanes launched, FragmentBatch *batch)
{
    const ShaderConfig *state = core->state;
    Wave *wave = core->waves[index];
    if (!index)
        memset(core->shared.known, 0, core->shared.size);
    memset(&wave->instr, 0, offsetof(Wave, units) - offsetof(Wave, instr));
    memset(wave->units, 0, 8 * (size_t)state->footprint * sizeof(Unit));
    memset(wave->units + UNIT_SHARED, 0, (UNIT_COUNT - UNIT_SHARED) * sizeof(Unit));
    size_t private_bytes = (size_t)state->private_bytes * state->wave_size;
    device_spend(wave->machine->device, private_bytes / BYTES_CLEARED_PER_STEP);
    memset(wave->private_memory.known, 0, private_bytes);
    wave->batch = batch;
    for (uint32_t lane = 0; batch && lane < batch->count; lane++)
        wave->helpers |= batch->fragments[lane].coverage ? 0 : lane_bit(lane);
    wave->absent = wave->helpers & ~launched;
    wave->running = wave->active = launched;
    return wave;
}

void shader_core_run(ShaderCore *machine, bool is_first)
{
    (void)is_first;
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

void wave_set_input(Wave *wave, uint32_t reg, bool half, const uint32_t *values)
{
    Vector vector;
    set_known(&vector, ALL_LANES);
    FOR_LANES (lane, wave->active)
        vector.lanes[lane] = values[lane];
    wave_write(wave, adreno_register(reg, half), wave->active, 0, &vector);
}

Lanes wave_survivors(const Wave *wave)
{
    return wave->active & ~wave->helpers;
}

Lanes wave_get_output(Wave *wave, uint32_t reg, bool half, uint32_t values[MAX_LANES])
{
    Vector value;
    wave_read(wave, adreno_register(reg, half), wave_survivors(wave), 0, &value);
    FOR_LANES (lane, wave_survivors(wave))
        values[lane] = value.lanes[lane];
    return vector_known(&value);
}

const Machine *wave_machine(const Wave *wave)
{
    return wave->machine->machine;
}

Device *wave_device(const Wave *wave)
{
    return wave->machine->device;
}
