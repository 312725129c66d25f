/* A rebuild has finished with most of what it has passed, so two whole bodies need never exist at once.
 *
 * As in a copying garbage collector, the few instructions that are still wanted are evacuated, and a chunk of
 * the arena is freed once the walk is beyond the last instruction in it. Blocks lie in another arena. */
#include "ir/shedding.h"

struct Shedder {
    Shader *old;
    ArenaLeases *leases; /* until positions in the list, from 1 */
    const Instr *first;  /* of those that have not been shed */
    uint32_t shed_count;
};

Shedder *ir_start_shedding(Shader *old)
{
    Arena *scratch = &old->context->scratch;
    Shedder *s = NEW(scratch, Shedder);
    *s = (Shedder){.old = old, .leases = arena_leases_new(old->body, scratch), .first = old->first->first};
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, old) {
        IR_FOR_INSTRS (instr, block) {
            arena_lease(s->leases, instr, ++position);
            if (instr->src_count)
                arena_lease(s->leases, instr->srcs, position);
        }
    }
    old->body = scratch; /* for what is evacuated */
    return s;
}

static void evacuate(Shader *old, Instr *instr, unsigned src_count)
{
    Instr *copy = ir_instr_new(old, instr->op, instr->dest_count, src_count);
    copy->flags = instr->flags;
    copy->spaces = instr->spaces;
    copy->location = instr->location;
    copy->imm = instr->imm;
    for (unsigned i = 0; i < src_count; i++)
        ir_copy_src(&copy->srcs[i], &instr->srcs[i]);
    for (unsigned i = 0; i < instr->dest_count; i++) {
        copy->dests[i] = instr->dests[i];
        copy->dests[i].def = copy;
        copy->dests[i].uses = NULL;
    }
    for (unsigned i = 0; i < instr->dest_count; i++)
        ir_replace_uses(&instr->dests[i], &copy->dests[i]);
    ir_insert(ir_after(instr), copy);
}

static bool is_used(const Instr *instr)
{
    IR_FOR_DESTS (dest, instr) {
        if (dest->uses)
            return true;
    }
    return false;
}

/* From `last` back, so that users go before their operands. Returns whether it came to Shedder.first. */
static bool shed_block(Shedder *s, const Block *block, Instr *last, const Block *here)
{
    bool heads_open_loop = block->kind == BLOCK_HEADER && block->construct->after->index > here->index;
    bool may_be_rotated = heads_open_loop && block != here && block->last->op == IR_BREAK_IF;
    for (Instr *instr = last; instr; instr = last) {
        last = instr->prev;
        bool heads_open_if = instr->op == IR_IF && block->next->construct->after->index > here->index;
        if (may_be_rotated || heads_open_if || (heads_open_loop && instr->op == IR_PHI))
            evacuate(s->old, instr, instr->src_count);
        else if (is_used(instr))
            evacuate(s->old, instr, 0);
        ir_remove(instr);
        s->shed_count++;
        if (instr == s->first)
            return true;
    }
    return false;
}

void ir_shed(Shedder *s, const Instr *next)
{
    if (next == s->first)
        return;
    const Block *block = next->block;
    for (Instr *last = next->prev; !shed_block(s, block, last, next->block); last = block->last)
        block = block->prev;
    s->first = next;
    arena_expire(s->leases, s->shed_count);
}
