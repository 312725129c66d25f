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

void clock_issue(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    Clock *clock = &wave->clock;
    bool doubled = wave->machine->state->wave_size == 128;
    if (instr->flags & ADRENO_FLAG_SS)
        clock->now = MAX(clock->now, clock->ss_done);
    if (instr->flags & ADRENO_FLAG_SY)
        clock->now = MAX(clock->now, clock->sy_done);

    uint32_t slots = adreno_slots(instr);
    bool all_half =
        info->category >= 1 && info->category <= 3 && is_half(instr->dst[0]) && is_half(instr->src[0]);
    uint32_t steps = info->category == 1 && !instr->repeat ? MAX(MAX(info->dests, info->sources), 1) : slots;
    uint32_t cycles = doubled && !all_half && !wave->is_scalar ? 2 * steps : steps;
    clock->issue += cycles;
    clock->now += cycles;
    /* device_step() has counted one slot. */
    wave->machine->device->statistics.instructions += slots - 1;

    if (info->flags & ADRENO_OP_SY)
        clock->sy_done = MAX(clock->sy_done, clock->now + sy_latency(instr, doubled));
    else if (info->flags & ADRENO_OP_SS || is_shared(instr->dst[0]))
        clock->ss_done =
            MAX(clock->ss_done,
                clock->now + (info->flags & ADRENO_OP_SS ? FUNCTION_LATENCY : SHARED_REGISTER_LATENCY));
}

/* A prefetch starts with the wave, and takes no slot. */
void clock_prefetch(Wave *wave, const Prefetch *prefetch)
{
    uint32_t latency = texture_latency(wave->machine->state->wave_size == 128, prefetch->mask);
    wave->clock.sy_done = MAX(wave->clock.sy_done, latency);
}

void clock_finish(const Wave *wave)
{
    RunStatistics *statistics = &wave->machine->device->statistics;
    uint32_t sharing = MAX(wave->machine->occupancy / ALUS_PER_CORE, 1);
    statistics->cycles += MAX(wave->clock.issue, wave->clock.now / sharing);
    statistics->waves++;
}
