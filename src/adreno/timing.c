/* The timing of each opcode, and what the schedulers ask of it. */
#include "adreno/timing.h"

/* What a result that is waited for with a sync flag is taken to cost, in slots. */
enum { SS_LATENCY = 10, SY_LATENCY = 40 };

#define SYNC_LATENCY(flags) ((flags)&ADRENO_OP_SY ? SY_LATENCY : SS_LATENCY)
#define LATENCY(flags) ((flags) & (ADRENO_OP_SS | ADRENO_OP_SY) ? SYNC_LATENCY(flags) : LATENCY_BY_READER)
#define LIKE_ALU(op) [op] = {.latency = LATENCY_BY_READER}

/* Mesa's disassembler, the only outside check of the encoding, rejects a dp4acc that has no (nopN). */
const OpTiming adreno_op_timings[IR_OP_COUNT + MACRO_END] = {
#define ADRENO_OPCODE(id, name, category, format, number, dests, sources, kind, flags)                       \
    [IR_OP_COUNT + ADRENO_##                                                                                 \
        id] = {ADRENO_IS_ALU_CATEGORY(category), ADRENO_##id == ADRENO_DP4ACC, LATENCY(flags)},
#include "adreno/isa/opcodes.def"
#undef ADRENO_OPCODE
    LIKE_ALU(IR_COPY),
    LIKE_ALU(IR_OP_COUNT + MACRO_PREAMBLE),
    LIKE_ALU(IR_OP_COUNT + MACRO_BALLOT),
    LIKE_ALU(IR_OP_COUNT + MACRO_VOTE),
    LIKE_ALU(IR_OP_COUNT + MACRO_ELECT),
    LIKE_ALU(IR_OP_COUNT + MACRO_READ),
    LIKE_ALU(IR_OP_COUNT + MACRO_SHUFFLE),
    LIKE_ALU(IR_OP_COUNT + MACRO_SCAN),
};

Timing adreno_timing(const Shader *shader, const Instr *instr)
{
    unsigned latency = adreno_op_timings[instr->op].latency;
    if (latency == LATENCY_BY_READER && !instr->dest_count)
        latency = 1;
    return (Timing){adreno_filled_slots(adreno_chip(shader), instr), latency};
}

unsigned adreno_latency(const Shader *shader, const Instr *producer, const Instr *consumer, unsigned src)
{
    const AdrenoChip *chip = adreno_chip(shader);
    if (consumer->srcs[src].mods == (MOD_HIDDEN | MOD_RELATIVE))
        return 1;
    if (producer->dests->cls == CLASS_SHARED)
        return consumer->dest_count && consumer->dests->cls == CLASS_SHARED ? 0 : 1;
    return 1 + adreno_delay(chip, producer->dests->cls, consumer, src);
}
