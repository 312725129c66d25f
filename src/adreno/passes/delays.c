/* Puts idle slots between each ALU write and the reads that would come too soon after it.
 *
 * One walk carries the writes of the last few slots, and a forward branch hands them to its target. A back
 * edge cannot change the loop's start any more, so it looks at it, and idles before the branch. */
#include "adreno/passes/flat_code.h"

typedef struct Write {
    Span span;
    uint8_t cls;
    bool by_others; /* by fibers that went another way, which only a derivative reads */
    int32_t done;   /* the slot after it */
    uint32_t until; /* in Delayer.passing, the target of the branch that follows it */
} Write;

typedef VEC(Write) Writes;

typedef struct Delayer {
    Arena *scratch;
    const AdrenoChip *chip;
    Writes recent;
    Writes passing; /* from just before the branches that span this step, timed from the branch */
    int32_t now;
} Delayer;

static unsigned counted_slots(const AdrenoChip *chip, const Instr *instr)
{
    const AdrenoOpcodeInfo *info = adreno_info(instr);
    if (info->category == 0)
        return info->flags & ADRENO_OP_BRANCH ? 0 : 1;
    return info->category > 3 || adreno_is_scalar(chip, instr) ? 0
                                                               : instr->dest_count + adreno_least_nops(instr);
}

/* How many slots too early `instr` would be in slot `at`. */
static int32_t shortfall(const Delayer *d, const Instr *instr, int32_t at)
{
    int32_t worst = 0;
    for (unsigned i = 0; i < instr->src_count; i++) {
        if (!adreno_is_register(&instr->srcs[i]))
            continue;
        Span read = adreno_src_span(&instr->srcs[i]);
        for (const Write *write = d->recent.items; write < d->recent.items + d->recent.count; write++)
            if (adreno_overlap(read, write->span) &&
                (!write->by_others || adreno_info(instr)->flags & ADRENO_OP_HELPERS))
                worst = MAX(worst, write->done + (int32_t)adreno_delay(d->chip, write->cls, instr, i) - at);
    }
    return worst;
}

static int32_t shortfall_of_loop(const Delayer *d, const Step *step)
{
    int32_t worst = 0, settled = d->now;
    for (uint32_t i = 0; i < d->recent.count; i++)
        settled = MAX(settled, d->recent.items[i].done + d->chip->other_delay);
    for (int32_t at = d->now + step->idle; at < settled; at += step->idle) {
        worst = MAX(worst, shortfall(d, step->instr, at));
        if (adreno_is_branch(step))
            return MAX(worst, settled - at);
        at += (int32_t)counted_slots(d->chip, step->instr);
        step++;
    }
    return worst;
}

static void forget_old_writes(Delayer *d)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < d->recent.count; i++)
        if (d->recent.items[i].done + d->chip->other_delay > d->now)
            d->recent.items[kept++] = d->recent.items[i];
    d->recent.count = kept;
}

static void add_writes(Delayer *d, Writes *to, const Writes *from, int32_t shift)
{
    for (uint32_t i = 0; i < from->count; i++) {
        Write write = from->items[i], *same = to->items;
        write.done += shift;
        while (same < to->items + to->count &&
               (same->span.start != write.span.start || same->span.end != write.span.end ||
                same->cls != write.cls || same->by_others != write.by_others))
            same++;
        if (same == to->items + to->count) {
            PUSH(d->scratch, *to, write);
            continue;
        }
        same->done = MAX(same->done, write.done);
        same->until = MAX(same->until, write.until);
    }
}

/* When all running fibers branch, those that wait at any (jp) on the way may be the next to run. */
static void pass_over(Delayer *d, uint32_t target)
{
    for (uint32_t i = 0; i < d->recent.count; i++) {
        Write write = d->recent.items[i];
        write.by_others = true;
        write.until = target;
        add_writes(d, &d->passing, &(Writes){.items = &write, .count = 1}, -d->now);
    }
}

static void resume_at(Delayer *d, uint32_t at)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < d->passing.count; i++)
        if (d->passing.items[i].until > at)
            d->passing.items[kept++] = d->passing.items[i];
    d->passing.count = kept;
    add_writes(d, &d->recent, &d->passing, d->now);
}

/* Categories 5 and 6 have no (ss) bit. An ALU instruction just before, which starts nothing that (ss) waits
 * for, carries it as well as a nop does. */
static void find_carrier(Step *step, bool first)
{
    const Instr *before = first || step->in_early_preamble || step->is_target || step->flags & ADRENO_FLAG_JP
                              ? NULL
                              : step[-1].instr;
    if (before && adreno_is_alu(before) && before->dest_count && before->dests->cls != CLASS_SHARED) {
        step[-1].flags |= ADRENO_FLAG_SS;
        step->flags &= ~(uint32_t)ADRENO_FLAG_SS;
    } else {
        step->idle = 1;
    }
}

void adreno_insert_delays(Code *code)
{
    Delayer d = {.scratch = &code->shader->context->scratch, .chip = adreno_chip(code->shader)};
    d.recent.capacity = 16;
    d.recent.items = RAW_ARRAY(d.scratch, Write, d.recent.capacity);
    Step *steps = code->steps.items;
    Writes **arriving = NEW_ARRAY(d.scratch, Writes *, code->steps.count);

    for (uint32_t at = 0; at < code->steps.count; at++) {
        Step *step = &steps[at];
        const Instr *instr = step->instr;
        unsigned category = adreno_info(instr)->category;
        if (arriving[at])
            add_writes(&d, &d.recent, arriving[at], d.now);
        if (step->flags & ADRENO_FLAG_JP)
            resume_at(&d, at);
        int32_t idle = shortfall(&d, instr, d.now);
        if (adreno_is_branch(step) && step->target <= at)
            idle = MAX(idle, shortfall_of_loop(&d, &steps[step->target]));
        step->idle = (uint8_t)idle;
        if (!idle && step->flags & ADRENO_FLAG_SS && (category == 5 || category == 6))
            find_carrier(step, at == 0);
        d.now += step->idle;
        forget_old_writes(&d);

        int32_t start = d.now;
        d.now += (int32_t)counted_slots(d.chip, instr);
        for (unsigned i = 0; adreno_is_alu(instr) && i < instr->dest_count; i++) {
            const Value *dest = &instr->dests[i];
            if (dest->cls != CLASS_SHARED && !step->in_early_preamble)
                PUSH(d.scratch, d.recent,
                     (Write){adreno_dest_span(dest), dest->cls, false, start + 1 + (int32_t)i, 0});
        }
        if (adreno_is_branch(step) && step->target > at && d.recent.count) {
            if (!arriving[step->target]) {
                Writes *writes = arriving[step->target] = NEW(d.scratch, Writes);
                writes->items = RAW_ARRAY(d.scratch, Write, writes->capacity = d.recent.count);
            }
            add_writes(&d, arriving[step->target], &d.recent, -d.now);
            if (code->shader->interface.stage == STAGE_FRAGMENT)
                pass_over(&d, step->target);
        }
        for (uint32_t i = 0; !adreno_falls_through(step) && i < d.recent.count; i++)
            d.recent.items[i].by_others = true;
    }
}
