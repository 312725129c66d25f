/* Schedules, and then tries again with the registers that a few waves fewer would allow.
 *
 * No other wave can use a slot that a nop takes. So where many waves fit and much of the code is idle, more
 * registers to interleave with are worth more than the waves. The second order stays only if it is much
 * shorter, and is not tried if the critical paths rule that out. */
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
    uint64_t least_slots; /* of any order: the longer of the critical path and the busy slots */
    uint32_t instrs;
} Estimate;

/* The slot after a value's instruction, or 0 if it needs no delay. */
typedef struct Done {
    uint32_t in_order, at_best;
} Done;

static void estimate_block(const AdrenoChip *chip, const Block *block, Done *done, Estimate *total)
{
    uint32_t now = 0, busy = 0, critical_path = 0;
    for (const Instr *instr = block->first; instr; instr = instr->next, total->instrs++) {
        bool is_machine = instr->op >= IR_OP_COUNT;
        Done ready = {0};
        for (unsigned i = 0; i < instr->src_count && (is_machine || instr->op == IR_COLLECT); i++) {
            const Value *value = ir_src(instr, i);
            if (!value || value->def->block != block || !done[value->id].in_order)
                continue;
            unsigned delay = is_machine ? adreno_delay(chip, value->cls, instr, i) : 0;
            ready.in_order = MAX(ready.in_order, done[value->id].in_order + delay);
            ready.at_best = MAX(ready.at_best, done[value->id].at_best + delay);
        }
        Done result = ready;
        if (instr->op != IR_COLLECT) {
            unsigned slots = adreno_filled_slots(chip, instr);
            busy += slots;
            now = MAX(now, ready.in_order) + slots;
            critical_path = MAX(critical_path, ready.at_best + slots);
            result = slots ? (Done){now, ready.at_best + slots} : (Done){0};
        }
        IR_FOR_DESTS (dest, instr)
            done[dest->id] = result;
    }
    if (block->flags & BLOCK_PREAMBLE)
        return;
    unsigned weight = LOOP_WEIGHT_LOG2 * MIN(block->loop_depth, 4);
    total->slots += (uint64_t)now << weight;
    total->idle += (uint64_t)(now - busy) << weight;
    total->least_slots += (uint64_t)MAX(busy, critical_path) << weight;
}

/* Counts each block alone. */
static Estimate estimate(const Shader *shader)
{
    Done *done = RAW_ARRAY(&shader->context->scratch, Done, shader->value_count);
    Estimate total = {0};
    IR_FOR_BLOCKS (block, shader)
        estimate_block(adreno_chip(shader), block, done, &total);
    return total;
}

static bool is_much_shorter(uint64_t slots, uint64_t than)
{
    return 100 * slots <= (100 - LEAST_GAIN_PERCENT) * than;
}

static void schedule(Shader *shader)
{
    Backend *backend = adreno_backend(shader);
    ArenaMark mark = arena_mark(&shader->context->scratch);
    codegen_schedule.run(shader);
    arena_rewind(&shader->context->scratch, mark);
    if (shader->options->max_regs[FILE_FIBER] || adreno_waves(shader, backend->last_budget / 2) < LEAST_WAVES)
        return;
    Estimate before = estimate(shader);
    if (100 * before.idle < LEAST_IDLE_PERCENT * before.slots || before.instrs > MAX_INSTRS ||
        !is_much_shorter(before.least_slots, before.slots))
        return;

    Instr **order = RAW_ARRAY(&shader->context->scratch, Instr *, before.instrs), **next = order;
    IR_FOR_BLOCKS (block, shader)
        IR_FOR_INSTRS (instr, block)
            *next++ = instr;
    backend->least_demand = backend->last_budget + 2;
    codegen_schedule.run(shader);
    backend->least_demand = 0;
    if (is_much_shorter(estimate(shader).slots, before.slots))
        return;
    for (Instr **instr = order; instr < next; instr++)
        ir_move(ir_block_end((*instr)->block), *instr);
}

const Pass adreno_schedule = {"schedule", schedule, true};
