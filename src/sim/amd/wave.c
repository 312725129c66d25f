/* Runs the waves of a workgroup in turn, each until it ends, meets a barrier or has had its share. */
#include "sim/amd/wave.h"

#include <stdarg.h>
#include <stdio.h>

/* Short enough that a wave which spins on another's store does not use up the step limit. */
enum { STEPS_PER_TURN = 2048 };

#define LOW_HALF UINT64_C(0xffffffff)

const char *amdsim_describe(const Wave *wave, const DecodedInstr *step)
{
    Buffer text = {.arena = &wave->machine->device->context->scratch};
    buffer_text(&text, "`");
    amd_print(&text, wave->chip, wave->size, &step->instr);
    buffer_printf(&text, "` at 0x%x", step->offset);
    return text.data;
}

_Noreturn void amdsim_fault(const Wave *wave, Fault fault, const char *format, ...)
{
    char reason[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    device_fault(wave->machine->device, fault, "%s: %s: %s", wave->chip->name,
                 wave->step ? amdsim_describe(wave, wave->step) : "at launch", reason);
}

uint64_t amdsim_require_defined(const Wave *wave, Bits bits, const char *role)
{
    if (bits.undefined && wave->machine->stale_load)
        amdsim_fault(wave, FAULT_UNDEFINED, "%s is uninitialized, or stale from the scalar cache through %s",
                     role, amdsim_describe(wave, wave->machine->stale_load));
    if (bits.undefined)
        amdsim_fault(wave, FAULT_UNDEFINED, "%s is uninitialized", role);
    return bits.value;
}

static Bits is_zero(Bits bits)
{
    return (Bits){!bits.value, bits.undefined && !(bits.value & ~bits.undefined)};
}

Bits amdsim_read_scalar(const Wave *wave, unsigned code, AmdType type)
{
    bool wide = amd_type_dwords(type, wave->size) == 2;
    if (code == AMD_NULL || code == AMD_OFF)
        return (Bits){0, 0};
    if (code < SCALAR_REGISTERS)
        return wide ? pair_bits(wave->sgprs[code], wave->sgprs[code + 1]) : word_bits(wave->sgprs[code]);
    if (code == AMD_LITERAL)
        return (Bits){(uint64_t)wave->step->instr.literal << (type == AMD_TYPE_F64 ? 32 : 0), 0};
    if (code == AMD_SCC)
        return word_bits(wave->scc);
    if (code == AMD_VCCZ || code == AMD_EXECZ)
        return is_zero(amdsim_read_scalar(wave, code == AMD_VCCZ ? AMD_VCC : AMD_EXEC, AMD_TYPE_MASK));
    return (Bits){amd_constant_bits(type == AMD_TYPE_MASK && !wide ? AMD_TYPE_S32 : type, code), 0};
}

void amdsim_write_scalar(Wave *wave, unsigned code, AmdType type, Bits bits)
{
    for (unsigned i = 0; code != AMD_NULL && i < amd_type_dwords(type, wave->size); i++)
        wave->sgprs[code + i] =
            (Word){(uint32_t)(bits.value >> 32 * i), (uint32_t)(bits.undefined >> 32 * i)};
}

void amdsim_read_descriptor(const Wave *wave, unsigned code, unsigned count, uint32_t *words)
{
    for (unsigned i = 0; i < count; i++)
        words[i] = (uint32_t)amdsim_require_defined(wave, word_bits(wave->sgprs[code + i]), "a descriptor");
}

void amdsim_wave_reset(Wave *wave, uint64_t exec)
{
    Machine *machine = wave->machine;
    const WaveConfig *resources = machine->config;
    *wave = (Wave){
        .machine = machine,
        .chip = wave->chip,
        .index = wave->index,
        .size = wave->size,
        .vgprs = wave->vgprs,
        .pending = wave->pending,
        .mode = resources->float_mode,
        .scc = {0, 1},
    };
    memset(wave->sgprs, 0xff, sizeof(wave->sgprs));
    memset(wave->flat_scratch, 0xff, sizeof(wave->flat_scratch));
    memset(wave->vgprs, 0xff, (resources->vgprs + resources->shared_vgprs) * sizeof(*wave->vgprs));
    amdsim_write_scalar(wave, AMD_EXEC, AMD_TYPE_S64, (Bits){exec, 0});

    uint64_t scratch = wave->index * machine->scratch_per_wave;
    device_spend(machine->device, machine->scratch_per_wave / BYTES_CLEARED_PER_STEP);
    if (machine->scratch_per_wave)
        memset(machine->scratch_undefined + scratch, 0xff, machine->scratch_per_wave);
    if (wave->chip->has_scratch_setup && resources->scratch_per_wave) {
        wave->flat_scratch[0] = defined((uint32_t)(machine->scratch_address + scratch));
        wave->flat_scratch[1] = defined((uint32_t)(machine->scratch_address >> 32));
    }
}

/* Lanes n and n + 32 of a shared VGPR are one register. The upper half of a wave64 instruction runs last. */
static void mirror_shared_vgprs(Wave *wave)
{
    const RegisterRange *written = &wave->step->writes[0];
    if (!wave->step->write_count || written->first < AMD_VGPR + wave->machine->config->vgprs)
        return;
    const AmdInstr *instr = &wave->step->instr;
    uint64_t lanes = wave->exec;
    for (unsigned row = 0; row < 4 && instr->extension == AMD_EXT_DPP; row++)
        lanes &= instr->row_mask >> row & 1 ? UINT64_MAX : ~(UINT64_C(0xffff) << 16 * row);
    for (unsigned i = 0; i < written->count; i++)
        FOR_LANES (lane, lanes & ~(lanes >> 32))
            vgpr(wave, written->first + i)[lane ^ 32] = vgpr(wave, written->first + i)[lane];
}

/* RDNA issues each half of a wave64's load apart (RDNA3 manual, "Wave32 and Wave64"), so another wave's store
 * may come between them. That is played out where it can mislead: all lanes read one address that waves
 * share. */
static bool may_tear(const Wave *wave)
{
    const DecodedInstr *step = wave->step;
    bool is_shared =
        step->info->format == AMD_FORMAT_DS || (step->info->unit == AMD_UNIT_VMEM && step->instr.glc);
    if (!is_shared || (step->info->flags & (AMD_LOADS | AMD_STORES)) != AMD_LOADS ||
        !wave->chip->has_wave32 || wave->machine->wave_count == 1 || !(wave->exec & LOW_HALF) ||
        !(wave->exec & ~LOW_HALF))
        return false;
    if (step->instr.src[0] == AMD_OFF)
        return true;
    const Word *addresses = vgpr(wave, step->instr.src[0]);
    FOR_LANES (lane, wave->exec)
        if (addresses[lane].value != addresses[lowest_bit(wave->exec)].value)
            return false;
    return true;
}

static void execute_lanes(Wave *wave, uint64_t lanes)
{
    uint64_t exec = wave->exec;
    wave->exec &= lanes;
    wave->step->execute(wave);
    wave->exec = exec;
}

static void start_step(Wave *wave)
{
    wave->previous = wave->step;
    const DecodedInstr *step = wave->step = amdsim_fetch_step(wave);
    Bits exec = wave->size == 64 ? pair_bits(wave->sgprs[AMD_EXEC], wave->sgprs[AMD_EXEC_HI])
                                 : word_bits(wave->sgprs[AMD_EXEC]);
    if (amd_unit_in(step->info->unit, AMD_UNITS_VECTOR))
        amdsim_require_defined(wave, exec, "the condition that set EXEC");
    wave->exec = exec.value;
    wave->pc += step->bytes;
    device_step(wave->machine->device);
    amdsim_check_waits(wave);
    amdsim_check_hazards(wave);
}

static void run_step(Wave *wave)
{
    if (wave->is_between_halves) {
        wave->is_between_halves = false;
        execute_lanes(wave, ~LOW_HALF);
    } else {
        start_step(wave);
        wave->is_between_halves = may_tear(wave);
        execute_lanes(wave, wave->is_between_halves ? LOW_HALF : UINT64_MAX);
        if (wave->is_between_halves)
            return;
    }
    amdsim_issue_operation(wave);
    amdsim_time_step(wave);
    if (wave->machine->config->shared_vgprs)
        mirror_shared_vgprs(wave);
}

static bool release_barrier(Machine *machine)
{
    uint64_t latest = 0;
    bool released = false;
    for (uint32_t i = 0; i < machine->wave_count; i++)
        if (machine->waves[i].state == WAVE_AT_BARRIER)
            latest = MAX(latest, machine->waves[i].timing.now);
    for (Wave *wave = machine->waves; wave < machine->waves + machine->wave_count; wave++) {
        if (wave->state != WAVE_AT_BARRIER)
            continue;
        wave->state = WAVE_RUNNING;
        wave->timing.now = latest;
        wave->waits.lds_done_at_barrier = MAX(wave->waits.done[QUEUE_LDS], wave->waits.lds_sent);
        wave->waits.lds_issued_at_barrier = wave->waits.issued[QUEUE_LDS];
        released = true;
    }
    return released;
}

void amdsim_run_waves(Machine *machine)
{
    uint32_t lds_bytes = round_up(machine->config->lds_bytes, 4);
    memset(machine->lds_undefined, 0xff, lds_bytes);
    memset(machine->lds_writers, 0, lds_bytes / 4 * sizeof(LdsWriter));
    bool running;
    do {
        running = false;
        for (Wave *wave = machine->waves; wave < machine->waves + machine->wave_count; wave++) {
            for (unsigned i = 0; i < STEPS_PER_TURN && wave->state == WAVE_RUNNING; i++) {
                run_step(wave);
                if (wave->is_between_halves)
                    break;
            }
            running |= wave->state == WAVE_RUNNING;
        }
    } while (running || release_barrier(machine));
    machine->device->statistics.waves += machine->wave_count;
    amdsim_time_waves(machine);
}
