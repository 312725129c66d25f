/* The command processor and the wave launcher: the state of a launch, and the registers that the waves of a
 * workgroup start with. */
#include "sim/amd/wave.h"

enum { MAX_WORKGROUP_LANES = 1024, MAX_SCRATCH_BYTES = 1 << 20, MAX_KERNARG_BYTES = 1 << 16 };

static uint32_t workgroup_lanes(const Interface *interface)
{
    uint64_t lanes = 1;
    for (unsigned i = 0; i < 3; i++)
        lanes = MIN(lanes * interface->workgroup_size[i], MAX_WORKGROUP_LANES + 1);
    return (uint32_t)lanes;
}

AmdsimCode *amdsim_load(Context *context, const AmdObject *object)
{
    AmdsimCode *code = NEW(&context->arena, AmdsimCode);
    code->object = *object;
    uint32_t lanes = workgroup_lanes(&object->interface);
    if (!lanes || lanes > MAX_WORKGROUP_LANES || object->launch.scratch_bytes > MAX_SCRATCH_BYTES ||
        object->kernarg_bytes > MAX_KERNARG_BYTES || object->launch.parameters.count > SLOT_LOCATIONS)
        fail(context, STATUS_LIMIT,
             "the object's workgroup, scratch, arguments or parameters are beyond what the chip can launch");
    code->resources = amd_launch_resources(object->chip, object->interface.stage, &object->launch);
    if (code->resources.shared_vgprs)
        code->resources.vgprs = round_up(code->resources.vgprs, object->chip->vgpr_granule);
    code->steps = NEW_ARRAY(&context->arena, DecodedInstr *, divide_up(object->launch.instruction_bytes, 4));
    return code;
}

uint32_t amdsim_wave_count(const AmdObject *object)
{
    bool is_compute = object->interface.stage == STAGE_COMPUTE;
    return is_compute ? divide_up(workgroup_lanes(&object->interface), object->launch.wave_size) : 1;
}

void *amdsim_begin(Device *device, AmdsimCode *code, const Launch *launch, const AmdsimSetup *setup)
{
    Arena *arena = &device->context->scratch;
    Machine *machine = NEW(arena, Machine);
    const AmdObject *object = &code->object;
    uint32_t lds_bytes = round_up(object->launch.lds_bytes, 4), size = object->launch.wave_size;
    machine->device = device;
    machine->code = code;
    machine->launch = launch;
    machine->code_address = setup->code_address;
    machine->lds = NEW_ARRAY(arena, uint8_t, lds_bytes);
    machine->lds_undefined = NEW_ARRAY(arena, uint8_t, lds_bytes);
    machine->lds_writers = NEW_ARRAY(arena, LdsWriter, lds_bytes / 4);
    machine->wave_count = amdsim_wave_count(object);
    machine->waves = NEW_ARRAY(arena, Wave, machine->wave_count);
    for (uint32_t i = 0; i < machine->wave_count; i++) {
        machine->waves[i] = (Wave){.machine = machine, .chip = object->chip, .index = i, .size = size};
        machine->waves[i].vgprs =
            arena_raw(arena, (code->resources.vgprs + code->resources.shared_vgprs) * sizeof(Word[LANES]));
        machine->waves[i].pending = RAW_ARRAY(arena, PendingAccess, MAX_PENDING);
    }
    machine->scratch_address = setup->scratch_address;
    machine->scratch_per_wave = setup->scratch_per_wave;
    if (setup->scratch_per_wave)
        machine->scratch_undefined = RAW_ARRAY(arena, uint8_t, setup->scratch_per_wave * machine->wave_count);
    machine->ring_address = setup->ring_address;
    machine->ring_bytes = setup->ring_bytes;
    memset(machine->user_sgprs, 0xff, sizeof(machine->user_sgprs));
    FOR_LANES (sgpr, setup->user_sgprs_written)
        machine->user_sgprs[sgpr] = defined(setup->user_sgprs[sgpr]);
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
        wave->index << ORDERED_ID | (wave->chip->has_wave_id_in_tg_size ? wave->index << WAVE_ID : 0);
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

void amdsim_run_workgroup(void *state, const uint32_t id[3])
{
    Machine *machine = state;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        start_compute_wave(&machine->waves[i], id);
    amdsim_run_waves(machine);
}
