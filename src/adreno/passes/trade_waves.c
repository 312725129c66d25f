/* Schedules, and then tries again with the registers that a few waves fewer would allow.
 *
 * No other wave can use a slot that a nop takes. So where many waves fit and much of the code is idle, more
 * registers to interleave with are worth more than the waves. The second order stays only if it is much
 * shorter. A block that the first round left with nothing to gain is not scheduled again, and after
 * allocation only those with BLOCK_RESCHEDULES are. */
#include "adreno/backend.h"
#include "adreno/occupancy.h"
#include "adreno/pipeline.h"
#include "codegen/codegen.h"

enum {
    LEAST_WAVES = 12,
    LEAST_IDLE_PERCENT = 25,
    LEAST_GAIN_PERCENT = 10,
    LEAST_INSTRS = 64, /* fewer have too little to interleave */
    MAX_INSTRS = 2000,
    LOOP_WEIGHT_LOG2 = 2
};

/* Weighted by loop depth, and without the preamble. */
typedef struct Estimate {
    uint64_t slots, idle;
    uint64_t avoidable_idle; /* in the blocks whose schedules are not final */
} Estimate;

static Estimate schedule_and_estimate(Shader *shader, BlockSchedule *schedules)
{
    codegen_schedule_blocks(shader, schedules);
    Estimate total = {0};
    IR_FOR_BLOCKS (block, shader) {
        const BlockSchedule *schedule = &schedules[block->index];
        block->flags |= schedule->is_cramped ? BLOCK_RESCHEDULES : 0;
        if (block->flags & BLOCK_PREAMBLE)
            continue;
        uint64_t weight = 1U << LOOP_WEIGHT_LOG2 * MIN(block->loop_depth, 4);
        total.slots += schedule->slots * weight;
        total.idle += schedule->idle * weight;
        total.avoidable_idle += schedule->is_final ? 0 : schedule->idle * weight;
    }
    return total;
}

static uint32_t count_instrs(const Shader *shader)
{
    uint32_t count = 0;
    IR_FOR_BLOCKS (block, shader) {
        for (const Instr *instr = block->first; instr; instr = instr->next)
            count++;
    }
    return count;
}

static void schedule(Shader *shader)
{
    Backend *backend = adreno_backend(shader);
    BlockSchedule *schedules = NEW_ARRAY(&shader->context->scratch, BlockSchedule, shader->block_count);
    Estimate before = schedule_and_estimate(shader, schedules);
    if (100 * before.idle < LEAST_IDLE_PERCENT * before.slots ||
        100 * before.avoidable_idle < LEAST_GAIN_PERCENT * before.slots)
        return;
    if (shader->options->max_regs[FILE_FIBER] || adreno_waves(shader, backend->last_budget / 2) < LEAST_WAVES)
        return;
    uint32_t count = count_instrs(shader);
    if (count < LEAST_INSTRS || count > MAX_INSTRS)
        return;

    Instr **order = RAW_ARRAY(&shader->context->scratch, Instr *, count), **next = order;
    IR_FOR_BLOCKS (block, shader)
        IR_FOR_INSTRS (instr, block)
            *next++ = instr;
    backend->least_demand = backend->last_budget + 2;
    Estimate after = schedule_and_estimate(shader, schedules);
    backend->least_demand = 0;
    if (100 * after.slots <= (100 - LEAST_GAIN_PERCENT) * before.slots)
        return;
    for (Instr **instr = order; instr < next; instr++)
        ir_move(ir_block_end((*instr)->block), *instr);
}

static void reschedule(Shader *shader)
{
    codegen_reschedule(shader, BLOCK_RESCHEDULES);
}

const Pass adreno_schedule = {"schedule", schedule, true};
const Pass adreno_reschedule = {"reschedule", reschedule, true};
