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
    const Value *dest;
    int32_t done;   /* the slot after it */
    uint32_t until; /* in Delayer.passing, the target of the branch that follows it */
    bool by_others; /* by fibers that went another way, which only a derivative reads */
} Write;

typedef VEC(Write) Writes;

typedef struct Delayer {
    const FlatCode *code;
    Arena *scratch;
    const AdrenoChip *chip;
    Writes recent;  /* the latest last */
    Writes passing; /* from just before the branches that span this block, timed from the branch */
    int32_t now;
} Delayer;

/* The first slot in which `flat` has no need to wait for `write`. */
static int32_t ready_after(const AdrenoChip *chip, const Write *write, const FlatInstr *flat)
{
    const Instr *instr = flat->instr;
    Span written = adreno_dest_span(write->dest);
    int32_t ready = 0;
    if (write->by_others && !(flat->info->flags & ADRENO_OP_HELPERS))
        return 0;
    for (unsigned i = 0; i < instr->src_count; i++)
        if (adreno_overlap(adreno_src_span(&instr->srcs[i]), written))
            ready = MAX(ready, write->done + (int32_t)adreno_delay(chip, write->dest->cls, instr, i));
    return ready;
}

/* How many slots too early `flat` would be in slot `at`. */
static inline int32_t shortfall(const Delayer *d, const FlatInstr *flat, int32_t at)
{
    int32_t ready = at, longest = d->chip->other_delay;
    for (const Write *write = d->recent.items + d->recent.count; write != d->recent.items;) {
        if ((--write)->done + longest <= ready)
            break;
        if (write->signature & flat->reads) {
            int32_t after = ready_after(d->chip, write, flat);
            ready = MAX(ready, after);
        }
    }
    return ready - at;
}

static int32_t shortfall_of_loop(const Delayer *d, const FlatInstr *flat)
{
    int32_t worst = 0, settled = d->now;
    for (uint32_t i = 0; i < d->recent.count; i++)
        settled = MAX(settled, d->recent.items[i].done + d->chip->other_delay);
    for (int32_t at = d->now + flat->idle; at < settled; at += flat->idle) {
        int32_t early = shortfall(d, flat, at);
        worst = MAX(worst, early);
        if (flat->info->flags & ADRENO_OP_BRANCH)
            return MAX(worst, settled - at);
        at += flat->slots;
        flat++;
    }
    return worst;
}

static void forget_settled_writes(Delayer *d)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < d->recent.count; i++)
        if (d->recent.items[i].done + d->chip->other_delay > d->now)
            d->recent.items[kept++] = d->recent.items[i];
    d->recent.count = kept;
}

static bool same_write(const Write *a, const Write *b)
{
    return a->dest->reg == b->dest->reg && a->dest->cls == b->dest->cls && a->signature == b->signature &&
           ir_units(a->dest) == ir_units(b->dest) && a->by_others == b->by_others;
}

/* Keeps `to` in the order of time, with the latest of any that are the same. */
static void add_writes(Delayer *d, Writes *to, const Writes *from, int32_t shift)
{
    for (uint32_t i = 0; i < from->count; i++) {
        Write write = from->items[i];
        write.done += shift;
        uint32_t at = 0;
        while (at < to->count && !same_write(&to->items[at], &write))
            at++;
        if (at == to->count)
            PUSH(d->scratch, *to, write);
        write.done = MAX(write.done, to->items[at].done);
        write.until = MAX(write.until, to->items[at].until);
        for (; at && to->items[at - 1].done > write.done; at--)
            to->items[at] = to->items[at - 1];
        for (; at + 1 < to->count && to->items[at + 1].done < write.done; at++)
            to->items[at] = to->items[at + 1];
        to->items[at] = write;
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
        PUSH(d->scratch, d->recent, (Write){.signature = flat->writes, .dest = dest, .done = done});
    }
}

static void walk_block(Delayer *d, const FlatBlock *block, bool loops)
{
    FOR_FLAT_INSTRS (flat, d->code, block) {
        const AdrenoOpcodeInfo *info = flat->info;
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
        d->now += flat->slots;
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
