/* The cycle model. A wave issues in order and stalls only at a sync flag; the waves that share its ALU hide
 * each other's stalls. Latencies are those that Mesa's authors measured with warm caches. */
#include "sim/adreno/wave.h"

enum { ALUS_PER_CORE = 2, FUNCTION_LATENCY = 10, SHARED_REGISTER_LATENCY = 6 };

static uint32_t texture_latency(bool doubled, uint32_t mask)
{
    static const uint8_t latencies[2][5] = {{51, 51, 53, 62, 64}, {58, 58, 60, 77, 79}};
    return latencies[doubled][count_bits(mask & 15)];
}

static uint32_t sy_latency(const AdrenoInstr *instr, bool doubled)
{
    if (adreno_opcodes[instr->opcode].category == 5)
        return texture_latency(doubled, instr->mask);
    if (instr->opcode == ADRENO_LDC || instr->opcode == ADRENO_LDC_K)
        return doubled ? 21 + 8U * instr->count : 18 + 4U * instr->count;
    return (doubled ? 172U : 109U) + instr->count;
}

void plan_cycles(const Code *code, const AdrenoInstr *instr, Op *op)
{
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    bool doubled = code->config.wave_size == 128;
    bool all_half = op->traits & TRAIT_ALU && is_half(instr->dst[0]) && is_half(instr->src[0]);
    uint32_t steps =
        info->category == 1 && !instr->repeat ? MAX(MAX(info->dests, info->sources), 1) : op->slots;
    op->cycles = doubled && !all_half && !(op->traits & TRAIT_SCALAR) ? 2 * steps : steps;
    if (op->traits & TRAIT_RESULT_SY)
        op->latency = sy_latency(instr, doubled);
    else if (op->traits & TRAIT_RESULT_SS)
        op->latency = FUNCTION_LATENCY;
    else
        op->latency = is_shared(instr->dst[0]) ? SHARED_REGISTER_LATENCY : 0;
}

void clock_issue(Clock *clock, const Op *op)
{
    if (op->flags & ADRENO_FLAG_SS)
        clock->now = MAX(clock->now, clock->ss_done);
    if (op->flags & ADRENO_FLAG_SY)
        clock->now = MAX(clock->now, clock->sy_done);
    clock->issue += op->cycles;
    clock->now += op->cycles;
    uint64_t *done = op->traits & TRAIT_RESULT_SY ? &clock->sy_done : &clock->ss_done;
    *done = MAX(*done, clock->now + op->latency);
}

/* A prefetch starts with the wave, and takes no slot. */
void clock_prefetch(Wave *wave, const Prefetch *prefetch)
{
    uint32_t latency = texture_latency(wave->code->config.wave_size == 128, prefetch->mask);
    wave->clock.sy_done = MAX(wave->clock.sy_done, latency);
}

void clock_finish(const Wave *wave)
{
    uint32_t sharing = MAX(wave->code->occupancy / ALUS_PER_CORE, 1);
    wave->device->statistics.cycles +=
        wave->device->counts_cycles ? MAX(wave->clock.issue, wave->clock.now / sharing) : 0;
}
