/* Places (ss) and (sy), which wait for all that is outstanding of their class.
 *
 * The walk carries which registers await a result and which are still to be read. Shared registers follow the
 * wave: after a jump, fibers parked at the next step run with what the jumpers left outstanding in those.
 * A back edge that brings something new has its loop walked again. Flags are only added, so that ends. */
#include "adreno/passes/flat_code.h"
#include "support/bits.h"

/* What a unit may be waiting for. */
enum {
    RESULT_SS,
    RESULT_SY,
    RESULT_SCALAR, /* as RESULT_SS, but the scalar ALU need not wait for itself */
    READ_SS,
    READ_EITHER, /* by an instruction whose result (sy) waits for */
    READ_SCALAR,
    HAZARD_COUNT,
};

typedef struct Pending {
    uint64_t units[UNIT_WORDS][HAZARD_COUNT];
} Pending;

static void mark(Pending *pending, unsigned hazard, Span span)
{
    for (unsigned word = span.start / 64; 64 * word < span.end; word++)
        pending->units[word][hazard] |= adreno_span_bits(span, word);
}

static uint32_t flags_for(const Pending *pending, Span span, bool writes, bool scalar)
{
    uint32_t flags = 0;
    for (unsigned word = span.start / 64; 64 * word < span.end; word++) {
        const uint64_t *units = pending->units[word];
        uint64_t bits = adreno_span_bits(span, word),
                 ss = units[RESULT_SS] | (scalar ? 0 : units[RESULT_SCALAR]);
        if (writes)
            ss |= units[READ_SS] | units[READ_EITHER] | (scalar ? 0 : units[READ_SCALAR]);
        flags |= (bits & ss ? ADRENO_FLAG_SS : 0) | (bits & units[RESULT_SY] ? ADRENO_FLAG_SY : 0);
    }
    return flags;
}

static void wait_for(Pending *pending, uint32_t flags)
{
    for (unsigned word = 0; flags & (ADRENO_FLAG_SS | ADRENO_FLAG_SY) && word < UNIT_WORDS; word++) {
        uint64_t *units = pending->units[word];
        units[READ_EITHER] = 0;
        if (flags & ADRENO_FLAG_SY)
            units[RESULT_SY] = 0;
        if (flags & ADRENO_FLAG_SS)
            units[RESULT_SS] = units[RESULT_SCALAR] = units[READ_SS] = units[READ_SCALAR] = 0;
    }
}

/* Of each fiber's own registers, only the first `fiber_hazards` carry over. */
static bool merge(Pending *into, const Pending *from, unsigned fiber_hazards)
{
    uint64_t added = 0;
    for (unsigned word = 0; word < UNIT_WORDS; word++) {
        for (unsigned hazard = 0; hazard < (word < UNIT_SHARED / 64 ? fiber_hazards : HAZARD_COUNT);
             hazard++) {
            added |= from->units[word][hazard] & ~into->units[word][hazard];
            into->units[word][hazard] |= from->units[word][hazard];
        }
    }
    return added != 0;
}

static void run_step(const AdrenoChip *chip, Pending *pending, Step *step)
{
    const Instr *instr = step->instr;
    const AdrenoOpcodeInfo *info = adreno_info(instr);
    unsigned opcode = adreno_opcode(instr);
    bool scalar = adreno_is_scalar(chip, instr);

    IR_FOR_SRCS (src, instr)
        step->flags |= flags_for(pending, adreno_src_span(src), false, scalar);
    /* A branch may wake fibers that lie further on than the next step, whose macros use the same registers.
     */
    if (step->passes_parked)
        step->flags |= flags_for(
            pending, adreno_span(CLASS_SHARED, SHARED_TEMPORARY, SHARED_WORKGROUP_ID - SHARED_TEMPORARY),
            true, false);
    wait_for(pending, step->flags);
    IR_FOR_DESTS (dest, instr) {
        uint32_t flags = flags_for(pending, adreno_dest_span(dest), true, scalar);
        wait_for(pending, flags);
        step->flags |= flags;
    }

    bool writes_shared = instr->dest_count && (instr->dests->cls == CLASS_SHARED || step->in_early_preamble);
    if (info->category < 4 && !writes_shared)
        return;
    unsigned result = scalar ? RESULT_SCALAR : info->flags & ADRENO_OP_SY ? RESULT_SY : RESULT_SS;
    IR_FOR_DESTS (dest, instr) {
        mark(pending, result, adreno_dest_span(dest));
        if (writes_shared && result == RESULT_SY)
            mark(pending, RESULT_SS, adreno_dest_span(dest));
    }
    if (opcode == ADRENO_LDC_K || opcode == ADRENO_STSC || opcode == ADRENO_STC)
        mark(pending, result, (Span){UNIT_CONSTS, UNIT_COUNT});
    IR_FOR_SRCS (src, instr)
        if (adreno_is_register(src))
            mark(pending,
                 scalar                                     ? READ_SCALAR
                 : result == RESULT_SY && instr->dest_count ? READ_EITHER
                                                            : READ_SS,
                 adreno_src_span(src));
}

void adreno_insert_syncs(Code *code)
{
    Arena *scratch = &code->shader->context->scratch;
    const AdrenoChip *chip = adreno_chip(code->shader);
    const AdrenoLaunch *launch = &adreno_backend(code->shader)->launch;
    Step *steps = code->steps.items;
    /* A derivative reads the registers of its whole quad, whichever way those fibers went. */
    unsigned seen_by_others = launch->needs_helpers ? RESULT_SCALAR : 0;
    Pending **arriving = NEW_ARRAY(scratch, Pending *, code->steps.count), pending = {0};

    for (uint32_t at = 0; at < code->steps.count; at++) {
        unsigned opcode = adreno_opcode(steps[at].instr);
        bool after_barrier = at && adreno_info(steps[at - 1].instr)->category == 7 &&
                             adreno_opcode(steps[at - 1].instr) < ADRENO_LOCK;
        if (after_barrier || opcode == ADRENO_SHPE || opcode == ADRENO_BAR || opcode == ADRENO_LOCK)
            steps[at].flags |= ADRENO_FLAG_SS | ADRENO_FLAG_SY;
        unsigned previous = at ? adreno_opcode(steps[at - 1].instr) : ADRENO_NOP;
        if (previous == ADRENO_PREDT || previous == ADRENO_RESINFO)
            steps[at].flags |= ADRENO_FLAG_SS; /* as Mesa does, for no reason that it gives */
        if (steps[at].is_target)
            arriving[at] = NEW(scratch, Pending);
    }
    for (uint32_t i = 0; i < launch->prefetches.count; i++) {
        const AdrenoPrefetch *prefetch = &launch->prefetches.items[i];
        unsigned units = prefetch->half ? 1 : 2;
        mark(&pending, RESULT_SY,
             adreno_span(CLASS_FULL, prefetch->reg * units, (highest_bit(prefetch->mask) + 1) * units));
    }

    /* In a deep nest, walking each loop again at once is quadratic; past a budget they wait for the end. */
    uint32_t stale = UINT32_MAX, patience = 4 * code->steps.count;
    for (uint32_t at = 0; at < code->steps.count; at++) {
        Step *step = &steps[at];
        if (step->is_target) {
            if (!at || adreno_falls_through(step - 1) || step->flags & ADRENO_FLAG_JP)
                merge(arriving[at], &pending,
                      !at || adreno_falls_through(step - 1) ? HAZARD_COUNT : seen_by_others);
            pending = *arriving[at];
        }
        run_step(chip, &pending, step);
        if (adreno_is_branch(step) && merge(arriving[step->target], &pending, HAZARD_COUNT) &&
            step->target <= at)
            stale = MIN(stale, step->target);
        if (stale <= at && (at - stale < patience || at + 1 == code->steps.count)) {
            patience -= MIN(patience, at - stale);
            pending = *arriving[stale];
            at = stale - 1;
            stale = UINT32_MAX;
        }
    }
}
