/* Runs one wave's turn, and reports why it stops. */
#include "sim/amd/memory_access.h"

#include <stdarg.h>
#include <stdio.h>

/* On average one memory instruction in half as many lets other waves run between its halves. */
enum { SPLIT_DISTANCE = 128 };

const char *amdsim_describe(const Wave *wave, const DecodedInstr *step)
{
    Buffer text = {.arena = &wave->machine->device->context->scratch};
    buffer_text(&text, "`");
    amd_print(&text, wave->machine->code->encoding, wave->size, &step->instr);
    buffer_printf(&text, "` at 0x%x", step->offset);
    return text.data;
}

_Noreturn void amdsim_fault(const Wave *wave, Fault fault, const char *format, ...)
{
    Device *device = wave->machine->device;
    char reason[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    if (!wave->step)
        device_fault(device, fault, "%s: at launch: %s", wave->chip->name, reason);
    device->fault_address = wave->machine->config->code_address + wave->step->offset;
    if (wave->step->instr.op == AMD_NONE)
        device_fault(device, fault, "%s: %s", wave->chip->name, reason);
    device_fault(device, fault, "%s: %s: %s", wave->chip->name, amdsim_describe(wave, wave->step), reason);
}

_Noreturn void amdsim_fault_undefined(const Wave *wave, const char *role)
{
    if (wave->machine->stale_load)
        amdsim_fault(wave, FAULT_UNDEFINED, "%s is uninitialized, or stale from the scalar cache through %s",
                     role, amdsim_describe(wave, wave->machine->stale_load));
    amdsim_fault(wave, FAULT_UNDEFINED, "%s is uninitialized", role);
}

/* Lanes n and n + 32 of a shared VGPR are one register. The upper half of a wave64 instruction runs last. */
static void mirror_shared_vgprs(Wave *wave)
{
    const RegisterRange *written = &wave->step->writes[0];
    const AmdInstr *instr = &wave->step->instr;
    if (!wave->step->write_count || written->first < AMD_VGPR + wave->machine->config->vgprs)
        return;
    uint64_t lanes = wave->exec;
    for (unsigned row = 0; row < 4 && instr->extension == AMD_EXT_DPP; row++)
        lanes &= instr->row_mask >> row & 1 ? UINT64_MAX : ~(UINT64_C(0xffff) << 16 * row);
    for (unsigned code = written->first; code < written->first + written->count; code++)
        FOR_LANES (lane, lanes & ~(lanes >> HALF_LANES))
            set_vgpr(wave, code, lane ^ HALF_LANES, get_vgpr(wave, code, lane));
}

/* A split misleads most where all lanes read one address that waves share. */
static bool loads_one_shared_address(const Wave *wave)
{
    const DecodedInstr *step = wave->step;
    bool is_shared = step->unit == AMD_UNIT_LDS || (step->unit == AMD_UNIT_VMEM && step->instr.glc);
    if (!is_shared || step->info->flags & AMD_STORES || wave->machine->runnable == UINT64_C(1) << wave->index)
        return false;
    if (step->instr.src[0] == AMD_OFF)
        return true;
    const uint32_t *addresses = vgpr_row(wave, step->instr.src[0])->lanes;
    uint32_t last = addresses[highest_bit(wave->exec)];
    FOR_LANES (lane, wave->exec)
        if (addresses[lane] != last)
            return false;
    return !(undefined_lanes(wave, step->instr.src[0]) & wave->exec);
}

/* RDNA issues each half of a wave64's memory instruction apart (RDNA3 manual, "Wave32 and Wave64"), so that
 * another wave's may come between them. */
static bool splits(Wave *wave)
{
    Machine *machine = wave->machine;
    if (!(wave->exec & LOW_LANES) || !(wave->exec & ~LOW_LANES))
        return false;
    if (!machine->until_split)
        machine->until_split = 1 + random_below(&machine->core->random, SPLIT_DISTANCE);
    return !--machine->until_split || loads_one_shared_address(wave);
}

static void execute_lanes(Wave *wave, uint64_t lanes)
{
    uint64_t exec = wave->exec;
    wave->exec &= lanes;
    wave->step->execute(wave);
    wave->exec = exec;
}

static void finish_step(Wave *wave)
{
    if (wave->step->queue != QUEUE_COUNT)
        amdsim_issue_operation(wave);
    if (wave->timing)
        amdsim_time_step(wave);
    if (wave->machine->config->shared_vgprs)
        mirror_shared_vgprs(wave);
}

static void execute_fully(Wave *wave)
{
    if (wave->step->may_split && splits(wave)) {
        execute_lanes(wave, LOW_LANES);
        wave->is_between_halves = true;
        wave->machine->yielding = UINT64_C(1) << wave->index;
        wave->turn_end = 0;
        return;
    }
    wave->step->execute(wave);
    finish_step(wave);
}

/* The usual instruction passes each test here, and goes straight to its handler. */
LANE_LOOPS static bool run_steps(Wave *wave)
{
    Machine *machine = wave->machine;
    const bool is_timed = wave->timing;
    const unsigned exec_high = wave->size == LANES ? AMD_EXEC_HI : SLOT_ZERO;
    while (wave->executed < wave->turn_end) {
        const DecodedInstr *step = wave->next;
        if (step->port_needs & machine->port_needs && !amdsim_ask_port(wave, step))
            return false;
        wave->step = wave->history[++wave->executed % HISTORY] = step;
        wave->next = step->next;
        Word low = wave->sgprs[AMD_EXEC], high = wave->sgprs[exec_high];
        if ((low.undefined | high.undefined) && step->is_vector)
            amdsim_fault_undefined(wave, "the condition that set EXEC");
        wave->exec = pair_bits(low, high).value;
        if (wave->waits.count && sets_meet(&step->uses, &wave->waits.busy))
            amdsim_check_waits(wave);
        if (step->checks)
            amdsim_check_hazards(wave);
        if (step->is_simple > is_timed)
            step->execute(wave);
        else
            execute_fully(wave);
    }
    return true;
}

bool amdsim_run_turn(Wave *wave, uint64_t steps)
{
    if (wave->is_between_halves) {
        if (!amdsim_ask_port(wave, wave->step))
            return false;
        wave->is_between_halves = false;
        execute_lanes(wave, ~LOW_LANES);
        finish_step(wave);
    }
    wave->turn_start = wave->executed;
    wave->turn_end = wave->executed + steps;
    bool was_allowed = run_steps(wave);
    wave->machine->device->statistics.instructions += wave->executed - wave->turn_start;
    return was_allowed;
}
