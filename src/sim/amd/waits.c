/* The wait counters. An operation is complete only when an s_waitcnt, or a full counter, guarantees it, so a
 * missing wait is reported whatever the timing. */
#include "sim/amd/wave.h"

static const char *const counter_names[QUEUE_COUNT] = {"vmcnt",  "vscnt",  "lgkmcnt", "lgkmcnt",
                                                       "expcnt", "expcnt", "expcnt",  "expcnt"};

Queue amdsim_queue_of(const Wave *wave, const DecodedInstr *step)
{
    unsigned target = step->instr.target;
    switch (step->info->unit) {
    case AMD_UNIT_SMEM:
        return QUEUE_SCALAR;
    case AMD_UNIT_LDS:
        return step->info->format == AMD_FORMAT_LDSDIR ? QUEUE_LDS_PARAMETER : QUEUE_LDS;
    case AMD_UNIT_VMEM:
    case AMD_UNIT_SAMPLE:
        if (!step->info->src[0])
            return QUEUE_COUNT;
        return step->write_count || !wave->chip->has_vscnt ? QUEUE_LOAD : QUEUE_STORE;
    case AMD_UNIT_EXPORT:
        if (target >= AMD_EXP_PARAM)
            return QUEUE_PARAMETER;
        return target >= AMD_EXP_POS && target <= AMD_EXP_PRIM ? QUEUE_POSITION : QUEUE_COLOR;
    default:
        return step->info->unit == AMD_UNIT_CONTROL && step->info->format == AMD_FORMAT_SOP1 ? QUEUE_SCALAR
                                                                                             : QUEUE_COUNT;
    }
}

/* vscnt has the size of vmcnt. */
static AmdCounter counter_of(Queue queue)
{
    if (queue == QUEUE_LOAD || queue == QUEUE_STORE)
        return AMD_VMCNT;
    return queue == QUEUE_LDS || queue == QUEUE_SCALAR ? AMD_LGKMCNT : AMD_EXPCNT;
}

static bool is_export(Queue queue)
{
    return queue >= QUEUE_COLOR && queue <= QUEUE_PARAMETER;
}

static void retire(Wave *wave, Queue queue, uint64_t ticket)
{
    Waits *waits = &wave->waits;
    uint32_t kept = 0;
    waits->done[queue] = ticket;
    for (uint32_t i = 0; i < waits->count; i++) {
        PendingAccess operation = wave->pending[i];
        if (operation.queue != queue || operation.ticket > ticket)
            wave->pending[kept++] = operation;
        else
            for (unsigned n = 0; n < operation.range.count; n++)
                waits->users[operation.range.first + n]--;
    }
    waits->count = kept;
}

void amdsim_wait_for(Wave *wave, Queue queue, unsigned outstanding)
{
    uint64_t issued = wave->waits.issued[queue];
    if (outstanding == AMD_NO_WAIT || issued - wave->waits.done[queue] <= outstanding ||
        (queue == QUEUE_SCALAR && outstanding))
        return;
    retire(wave, queue, issued - outstanding);
    amdsim_time_wait(wave, queue, issued - outstanding);
}

void amdsim_execute_waitcnt(Wave *wave)
{
    AmdWait wait = amd_unpack_wait(wave->chip, wave->step->instr.imm);
    amdsim_wait_for(wave, QUEUE_LOAD, wait.counts[AMD_VMCNT]);
    amdsim_wait_for(wave, QUEUE_LDS, wait.counts[AMD_LGKMCNT]);
    amdsim_wait_for(wave, QUEUE_SCALAR, wait.counts[AMD_LGKMCNT]);
    for (Queue queue = QUEUE_COLOR; queue <= QUEUE_LDS_PARAMETER; queue++)
        amdsim_wait_for(wave, queue, wait.counts[AMD_EXPCNT]);
}

/* Loads of one kind write their registers in order; from gfx10, sampling is a kind of its own. */
static bool follows_in_order(const Wave *wave, const PendingAccess *earlier)
{
    return earlier->queue == amdsim_queue_of(wave, wave->step) && earlier->queue != QUEUE_SCALAR &&
           (!wave->chip->samples_out_of_order || earlier->step->info->unit == wave->step->info->unit);
}

static void check_range(Wave *wave, RegisterRange range, uint64_t lanes, bool writes)
{
    bool any_lane = range.first < AMD_VGPR || wave->chip->loads_touch_all_lanes;
    for (unsigned code = range.first; code < range.first + range.count; code++) {
        for (uint32_t i = 0; wave->waits.users[code] && i < wave->waits.count; i++) {
            const PendingAccess *operation = &wave->pending[i];
            bool exported = is_export(operation->queue);
            if (!range_has(operation->range, code) ||
                !(operation->lanes & lanes || (any_lane && !exported)) ||
                (writes ? follows_in_order(wave, operation) : exported))
                continue;
            amdsim_fault(wave, FAULT_CODE, "%c%u is %s with no wait on %s for %s",
                         code < AMD_VGPR ? 's' : 'v', code % AMD_VGPR, writes ? "overwritten" : "read",
                         counter_names[operation->queue], amdsim_describe(wave, operation->step));
        }
    }
}

void amdsim_check_read(Wave *wave, RegisterRange range, uint64_t lanes)
{
    check_range(wave, range, lanes, false);
}

void amdsim_check_waits(Wave *wave)
{
    const DecodedInstr *step = wave->step;
    const AmdInstr *instr = &step->instr;
    if (step->info->format == AMD_FORMAT_VINTERP)
        amdsim_wait_for(wave, QUEUE_LDS_PARAMETER, instr->wait == 7 ? AMD_NO_WAIT : instr->wait);
    if (!wave->waits.count)
        return;
    uint64_t lanes = wave->exec;
    if (instr->op == AMD_V_READLANE_B32 || instr->op == AMD_V_WRITELANE_B32)
        lanes = UINT64_C(1) << amdsim_read_scalar(wave, instr->src[1], AMD_TYPE_S32).value % wave->size;
    for (unsigned i = 0; i < step->read_count; i++)
        check_range(wave, step->reads[i], lanes, false);
    for (unsigned i = 0; i < step->write_count; i++)
        check_range(wave, step->writes[i], lanes, true);
}

void amdsim_issue_operation(Wave *wave)
{
    const DecodedInstr *step = wave->step;
    Queue queue = amdsim_queue_of(wave, step);
    if (queue == QUEUE_COUNT)
        return;
    /* The hardware stalls when a counter is full. */
    amdsim_wait_for(wave, queue, amd_counter_limit(wave->chip, counter_of(queue)) - 1);
    uint64_t ticket = ++wave->waits.issued[queue];
    const RegisterRange *ranges = is_export(queue) ? step->reads : step->writes;
    for (unsigned i = 0; i < (is_export(queue) ? step->read_count : step->write_count); i++) {
        wave->pending[wave->waits.count++] = (PendingAccess){step, ranges[i], queue, ticket, wave->exec};
        for (unsigned n = 0; n < ranges[i].count; n++)
            wave->waits.users[ranges[i].first + n]++;
    }
}
