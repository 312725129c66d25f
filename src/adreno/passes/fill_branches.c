/* Fills the idle slots between a comparison and its branch with arithmetic from after the branch.
 *
 * An instruction may run early if the other path does not read its destination. The comparison for the next
 * branch comes too, into a predicate that is free, so a chain of tests waits only once:
 *
 *     cmps p0.x ; (idle) ; br p0.x ; cmps p0.x ; (idle) ; br p0.x
 *         ->    cmps p0.x ; cmps p0.y ; (idle) ; br p0.x ; br p0.y
 */
#include "adreno/passes/spans.h"
#include "adreno/pipeline.h"
#include "adreno/timing.h"
#include "support/bits.h"

enum { LOOKAHEAD = 12, LOOKBACK = 16, PREDICATES = 4 };

/* What is live into each block. */
static UnitSet *find_live(Shader *shader)
{
    Arena *scratch = &shader->context->scratch;
    UnitSet *live = NEW_ARRAY(scratch, UnitSet, shader->block_count),
            *written = NEW_ARRAY(scratch, UnitSet, shader->block_count);
    IR_FOR_BLOCKS (block, shader) {
        UnitSet *killed = &written[block->index];
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_SRCS (src, instr) {
                Span span =
                    adreno_is_register(src) ? adreno_span(src->cls, src->reg, src->units) : (Span){0, 0};
                for (unsigned word = span.start / 64; 64 * word < span.end; word++)
                    live[block->index].words[word] |= adreno_span_bits(span, word) & ~killed->words[word];
            }
            IR_FOR_DESTS (dest, instr)
                adreno_include(killed, adreno_dest_span(dest));
        }
    }
    for (uint64_t added = 1; added;) {
        added = 0;
        IR_FOR_BLOCKS_REVERSE (block, shader) {
            Block *const *succs = block->edges[CFG_LOGICAL].succs;
            for (unsigned i = 0; i < 2 && succs[i]; i++) {
                for (unsigned word = 0; word < UNIT_WORDS; word++) {
                    uint64_t through = live[succs[i]->index].words[word] & ~written[block->index].words[word];
                    added |= through & ~live[block->index].words[word];
                    live[block->index].words[word] |= through;
                }
            }
        }
    }
    return live;
}

/* The end of a block that is being filled. */
typedef struct Gap {
    Shader *shader;
    Block *block;
    int idle;
    UnitSet awaited;     /* what the last instructions load, or read late: touching it would wait */
    unsigned predicates; /* those in use */
} Gap;

static Gap measure_gap(Shader *shader, Block *block)
{
    Gap gap = {.shader = shader, .block = block};
    IR_FOR_SRCS (src, block->last)
        gap.predicates |= 1U << src->reg;
    int slots = 0, seen = 0;
    for (const Instr *instr = block->last->prev; instr && seen++ < LOOKBACK; instr = instr->prev) {
        if (instr->dest_count && instr->dests->cls == CLASS_PREDICATE)
            gap.idle = MAX(gap.idle, adreno_chip(shader)->other_delay - slots);
        slots += (int)adreno_filled_slots(adreno_chip(shader), instr);
        for (unsigned i = 0; !adreno_is_alu(instr) && instr->op != IR_INPUT && i < instr->dest_count; i++)
            adreno_include(&gap.awaited, adreno_dest_span(&instr->dests[i]));
    }
    return gap;
}

/* Whether it could issue at the end of the block without idling first. */
static bool is_ready(const Gap *gap, const Instr *instr)
{
    const AdrenoChip *chip = adreno_chip(gap->shader);
    unsigned slots = 0, seen = 0;
    for (const Instr *earlier = gap->block->last->prev;
         earlier && slots < chip->alu_delay && seen++ < LOOKBACK; earlier = earlier->prev) {
        if (!adreno_is_alu(earlier))
            continue;
        Span written = adreno_dest_span(earlier->dests);
        for (unsigned i = 0; i < instr->src_count; i++) {
            if (adreno_overlap(adreno_src_span(&instr->srcs[i]), written) &&
                adreno_delay(chip, earlier->dests->cls, instr, i) > slots)
                return false;
        }
        slots += adreno_filled_slots(adreno_chip(gap->shader), earlier);
    }
    return true;
}

/* Gives a comparison that only its block's branch reads a predicate that the gap's block leaves alone. */
static bool claim_predicate(Gap *gap, Instr *compare)
{
    Instr *branch = compare->block->last;
    Src *use = NULL;
    unsigned taken = gap->predicates, seen = 0;
    IR_FOR_SRCS (src, branch) {
        if (src->cls == CLASS_PREDICATE && src->reg == compare->dests->reg)
            use = src;
        else if (src->cls == CLASS_PREDICATE)
            taken |= 1U << src->reg;
    }
    for (const Instr *other = branch->prev; other; other = other->prev) {
        bool writes = other->dest_count && other->dests->cls == CLASS_PREDICATE;
        if (++seen > LOOKAHEAD || !adreno_info(other) || adreno_opcode(other) == ADRENO_KILL)
            return false;
        taken |= writes && other != compare ? 1U << other->dests->reg : 0;
    }

    unsigned component = lowest_bit(~taken);
    if (!use || component >= PREDICATES)
        return false;
    compare->dests->reg = use->reg = (uint16_t)component;
    gap->predicates |= 1U << component;
    return true;
}

static void fill_from(Gap *gap, Block *next, UnitSet *live_next, const UnitSet *live_other)
{
    UnitSet read = {0}, written = {0}; /* by what stays behind */
    unsigned seen = 0;
    for (Instr *instr = next->first, *following; gap->idle > 0 && instr != next->last && seen++ < LOOKAHEAD;
         instr = following) {
        following = instr->next;
        bool movable = adreno_is_alu(instr) && instr->dest_count == 1 && instr->dests->cls != CLASS_SHARED &&
                       instr->dests->cls != CLASS_ADDRESS;
        IR_FOR_SRCS (src, instr)
            movable &= !(src->mods & MOD_HIDDEN) && !adreno_touches(&written, adreno_src_span(src)) &&
                       !adreno_touches(&gap->awaited, adreno_src_span(src));
        if (movable && is_ready(gap, instr)) {
            Span dest = adreno_dest_span(instr->dests);
            if (instr->dests->cls == CLASS_PREDICATE
                    ? claim_predicate(gap, instr)
                    : !adreno_touches(&read, dest) && !adreno_touches(&written, dest) &&
                          !adreno_touches(live_other, dest) && !adreno_touches(&gap->awaited, dest)) {
                ir_move(ir_before_terminator(gap->block), instr);
                adreno_include(live_next, dest);
                gap->idle--;
                continue;
            }
        }
        IR_FOR_SRCS (src, instr)
            if (adreno_is_register(src))
                adreno_include(&read, adreno_span(src->cls, src->reg, src->units));
        IR_FOR_DESTS (dest, instr)
            adreno_include(&written, adreno_dest_span(dest));
    }
}

static void fill_branches(Shader *shader)
{
    UnitSet *live = NULL;
    IR_FOR_BLOCKS (block, shader) {
        Block *const *succs = block->edges[CFG_LOGICAL].succs;
        if (!succs[1] || !block->last->src_count)
            continue;
        Gap gap = measure_gap(shader, block);
        if (gap.idle > 0 && !live)
            live = find_live(shader);
        for (unsigned i = 0; gap.idle > 0 && i < 2; i++)
            fill_from(&gap, succs[i], &live[succs[i]->index], &live[succs[1 - i]->index]);
    }
}

const Pass adreno_fill_branches = {"fill-branches", fill_branches, true};
