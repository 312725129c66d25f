/* Puts idle slots between each ALU write and the reads that would come too soon after it. The ALU has no
 * interlocks, so these delay slots are all that resolves its RAW hazards.
 *
 *     mul.f r0.x, ... ; add.f r1.x, r0.x, ...    ->    mul.f r0.x, ... ; (3 idle) ; add.f r1.x, r0.x, ...
 *
 * One walk carries the writes of the last few slots, and a forward branch hands them to its target. A back
 * edge cannot change the loop's start any more, so it looks at it, and idles before the branch. */
#include "adreno/passes/flat_code.h"
#include "adreno/timing.h"

typedef struct Write {
    uint64_t signature;
    Span span;
    int32_t done;   /* the slot after it */
    uint32_t until; /* in Delayer.passing, the target of the branch that follows it */
    uint8_t cls;
    bool by_others; /* by fibers that went another way, which only a derivative reads */
} Write;

typedef VEC(Write) Writes;

typedef struct Delayer {
    const FlatCode *code;
    Arena *scratch;
    const AdrenoChip *chip;
    Writes recent;
    uint32_t oldest; /* those in `recent` before this one have settled */
    Writes passing;  /* from just before the branches that span this block, timed from the branch */
    int32_t now;
} Delayer;

static int32_t counted_slots(const AdrenoChip *chip, const FlatInstr *flat)
{
    if (flat->info->category == 0)
        return !(flat->info->flags & ADRENO_OP_BRANCH);
    return (int32_t)adreno_filled_slots(chip, flat->instr);
}

/* The first slot in which `flat` has no need to wait for `write`. */
static int32_t ready_after(const AdrenoChip *chip, const Write *write, const FlatInstr *flat)
{
    const Instr *instr = flat->instr;
    int32_t ready = 0;
    if (write->by_others && !(flat->info->flags & ADRENO_OP_HELPERS))
        return 0;
    for (unsigned i = 0; i < instr->src_count; i++)
        if (adreno_overlap(adreno_src_span(&instr->srcs[i]), write->span))
            ready = MAX(ready, write->done + (int32_t)adreno_delay(chip, write->cls, instr, i));
    return ready;
}

/* How many slots too early `flat` would be in slot `at`. */
static inline int32_t shortfall(const Delayer *d, const FlatInstr *flat, int32_t at)
{
    int32_t ready = at;
    for (const Write *write = d->recent.items + d->recent.count; write-- > d->recent.items + d->oldest;) {
        if (write->signature & flat->reads && write->done + d->chip->other_delay > ready) {
            int32_t after = ready_after(d->chip, write, flat);
            ready = MAX(ready, after);
        }
    }
    return ready - at;
}

static int32_t shortfall_of_loop(const Delayer *d, const FlatInstr *flat)
{
    int32_t worst = 0, settled = d->now;
    for (uint32_t i = d->oldest; i < d->recent.count; i++)
        settled = MAX(settled, d->recent.items[i].done + d->chip->other_delay);
    for (int32_t at = d->now + flat->idle; at < settled; at += flat->idle) {
        int32_t early = shortfall(d, flat, at);
        worst = MAX(worst, early);
        if (flat->info->flags & ADRENO_OP_BRANCH)
            return MAX(worst, settled - at);
        at += counted_slots(d->chip, flat);
        flat++;
    }
    return worst;
}

static bool has_settled(const Delayer *d, const Write *write)
{
    return write->done + d->chip->other_delay <= d->now;
}

static void forget_settled_writes(Delayer *d)
{
    uint32_t kept = 0;
    for (uint32_t i = d->oldest; i < d->recent.count; i++)
        if (!has_settled(d, &d->recent.items[i]))
            d->recent.items[kept++] = d->recent.items[i];
    d->recent.count = kept;
    d->oldest = 0;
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
static void find_ss_carrier(const FlatCode *code, const FlatBlock *block, FlatInstr *flat)
{
    bool is_entered = flat == adreno_first(code, block) && (block->is_target || !block->start);
    bool follows = !is_entered && !block->in_early_preamble && !(flat->flags & ADRENO_FLAG_JP);
    const Instr *before = follows ? flat[-1].instr : NULL;
    if (before && adreno_is_alu(before) && before->dest_count && before->dests->cls != CLASS_SHARED) {
        flat[-1].flags |= ADRENO_FLAG_SS;
        flat->flags &= ~(uint32_t)ADRENO_FLAG_SS;
    } else {
        flat->idle = 1;
    }
}

static void record_writes(Delayer *d, const FlatInstr *flat)
{
    int32_t done = d->now;
    IR_FOR_DESTS (dest, flat->instr) {
        done++;
        if (dest->cls == CLASS_SHARED)
            continue;
        if (d->recent.count == d->recent.capacity)
            forget_settled_writes(d);
        PUSH(d->scratch, d->recent,
             (Write){
                 .signature = flat->writes, .span = adreno_dest_span(dest), .done = done, .cls = dest->cls});
    }
}

static void walk_block(Delayer *d, const FlatBlock *block, bool loops)
{
    FOR_FLAT_INSTRS (flat, d->code, block) {
        const AdrenoOpcodeInfo *info = flat->info;
        while (d->oldest < d->recent.count && has_settled(d, &d->recent.items[d->oldest]))
            d->oldest++;
        int32_t idle = shortfall(d, flat, d->now);
        if (loops && info->flags & ADRENO_OP_BRANCH) {
            int32_t early =
                shortfall_of_loop(d, adreno_first(d->code, &d->code->blocks.items[block->target]));
            idle = MAX(idle, early);
        }
        flat->idle = (uint8_t)idle;
        if (flat->flags & ADRENO_FLAG_SS && !idle && !adreno_has_ss_bit(info))
            find_ss_carrier(d->code, block, flat);
        d->now += flat->idle;
        if (info->flags & ADRENO_OP_ALU && !block->in_early_preamble)
            record_writes(d, flat);
        d->now += counted_slots(d->chip, flat);
    }
    forget_settled_writes(d);
}

void adreno_insert_delays(FlatCode *code)
{
    enum { RECENT_CAPACITY = 64 };
    Delayer d = {.code = code, .scratch = &code->shader->context->scratch, .chip = adreno_chip(code->shader)};
    d.recent.items = RAW_ARRAY(d.scratch, Write, d.recent.capacity = RECENT_CAPACITY);
    Writes *arriving = NEW_ARRAY(d.scratch, Writes, code->blocks.count);

    for (uint32_t at = 0; at < code->blocks.count; at++) {
        const FlatBlock *block = &code->blocks.items[at];
        add_writes(&d, &d.recent, &arriving[at], d.now);
        if (adreno_first(code, block)->flags & ADRENO_FLAG_JP)
            resume_at(&d, at);
        walk_block(&d, block, block->branches && block->target <= at);
        if (block->branches && block->target > at && d.recent.count) {
            Writes *writes = &arriving[block->target];
            if (!writes->capacity)
                writes->items = RAW_ARRAY(d.scratch, Write, writes->capacity = d.recent.count);
            add_writes(&d, writes, &d.recent, -d.now);
            if (code->shader->interface.stage == STAGE_FRAGMENT)
                pass_over(&d, block->target);
        }
        for (uint32_t i = 0; !adreno_falls_through(code, block) && i < d.recent.count; i++)
            d.recent.items[i].by_others = true;
    }
}
