/* Schedules, and then tries again with the registers that a few waves fewer would allow.
 *
 * No other wave can use a slot that a nop takes. So where many waves fit and much of the code is idle, more
 * registers to interleave with are worth more than the waves. The second order stays only if it is much
 * shorter. */
#include "adreno/backend.h"
#include "adreno/occupancy.h"
#include "adreno/pipeline.h"
#include "adreno/timing.h"
#include "codegen/codegen.h"

enum {
    LEAST_WAVES = 12,
    LEAST_IDLE_PERCENT = 25,
    LEAST_GAIN_PERCENT = 10,
    MAX_INSTRS = 2000,
    LOOP_WEIGHT_LOG2 = 2
};

typedef struct Estimate {
    uint64_t slots, idle;
    uint32_t instrs;
} Estimate;

/* Counts each block alone. An instruction's index becomes the slot after its result, or 0. */
static Estimate estimate(Shader *shader)
{
    const AdrenoChip *chip = adreno_chip(shader);
    Estimate total = {0};
    IR_FOR_BLOCKS (block, shader) {
        uint32_t now = 0, idle = 0;
        IR_FOR_INSTRS (instr, block) {
            uint32_t start = now, latest = 0;
            for (unsigned i = 0; i < instr->src_count && instr->op != IR_PHI; i++) {
                const Value *value = ir_src(instr, i);
                if (!value || value->def->block != block || !value->def->index)
                    continue;
                latest = MAX(latest, value->def->index);
                if (instr->op >= IR_OP_COUNT)
                    start = MAX(start, value->def->index + adreno_delay(chip, value->cls, instr, i));
            }
            unsigned slots = adreno_filled_slots(adreno_chip(shader), instr);
            idle += start - now;
            now = start + slots;
            instr->index = slots ? now : instr->op == IR_COLLECT ? latest : 0;
            total.instrs++;
        }
        unsigned weight = LOOP_WEIGHT_LOG2 * MIN(block->loop_depth, 4);
        total.slots += block->flags & BLOCK_PREAMBLE ? 0 : (uint64_t)now << weight;
        total.idle += block->flags & BLOCK_PREAMBLE ? 0 : (uint64_t)idle << weight;
    }
    return total;
}

static void schedule(Shader *shader)
{
    Backend *backend = adreno_backend(shader);
    codegen_schedule.run(shader);
    if (shader->options->max_regs[FILE_FIBER] || adreno_waves(shader, backend->last_budget / 2) < LEAST_WAVES)
        return;
    Estimate before = estimate(shader);
    if (100 * before.idle < LEAST_IDLE_PERCENT * before.slots || before.instrs > MAX_INSTRS)
        return;

    Instr **order = RAW_ARRAY(&shader->context->scratch, Instr *, before.instrs), **next = order;
    IR_FOR_BLOCKS (block, shader)
        IR_FOR_INSTRS (instr, block)
            *next++ = instr;
    backend->least_demand = backend->last_budget + 2;
    codegen_schedule.run(shader);
    backend->least_demand = 0;
    if (100 * estimate(shader).slots <= (100 - LEAST_GAIN_PERCENT) * before.slots)
        return;
    for (Instr **instr = order; instr < next; instr++)
        ir_move(ir_block_end((*instr)->block), *instr);
}

const Pass adreno_schedule = {"schedule", schedule, true};
