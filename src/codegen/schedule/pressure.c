/* Finds each block's register pressure in one backward walk, with no live sets.
 *
 * What is live through a block is only a number here. A value is live from the point where the walk meets its
 * last use up to its definition, as in linear scan. Two things make that exact in structured control flow:
 *
 * - A value that a loop reads from outside counts as read at the loop's end.
 * - A jump, as from the end of a `then`, *skips* the blocks up to its target. What became live in them is set
 *   aside, as a sum, until the walk reaches the branch that leads there.
 *
 *       a = ...
 *       if (c)  x = a + 1;    a was set aside, so this is a last use too
 *       else    y = a * 2;    the walk meets this one first
 *
 * Each file follows its own graph. A value that leaves a loop without a phi counts up to the loop's end. */
#include "codegen/schedule/pressure.h"

typedef struct ValueLink {
    const Value *value;
    uint32_t next; /* 0 ends the list */
} ValueLink;

typedef struct BlockRange {
    uint32_t first, end;
    int32_t units; /* set aside, if it is skipped */
} BlockRange;

typedef VEC(BlockRange) BlockRanges;

typedef struct PressureWalk {
    const Shader *shader;
    Arena *arena;
    Pressure *p;
    Units *live_in;       /* by block */
    uint32_t *loop_reads; /* by a loop's last block: a list of what it reads from outside */
    BlockRanges skipped[MAX_REGISTER_FILES]; /* the nearest last */
    uint32_t first_skipped;                  /* a point, in any file */
} PressureWalk;

/* A block has two points: one for all its instructions, and its end. */

static uint32_t point_within(uint32_t block)
{
    return 2 * block + 1;
}

static uint32_t point_at_end(uint32_t block)
{
    return 2 * block + 2;
}

static uint32_t block_of_point(uint32_t point)
{
    return (point - 1) / 2;
}

static void add_to_list(PressureWalk *w, uint32_t *list, const Value *value)
{
    PUSH(w->arena, w->p->links, (ValueLink){value, *list});
    *list = w->p->links.count - 1;
}

/* The successor along `cfg`, if it starts with phis. */
static const Block *successor_with_phis(const Block *block, Cfg cfg)
{
    const Block *succ = block->edges[cfg].succs[0];
    return succ && succ->first->op == IR_PHI ? succ : NULL;
}

/* Loops. */

/* `open` lists the loops around the reader, outermost first. Lifetime.uses is the last one that took it. */
static void note_loop_read(PressureWalk *w, const BlockRanges *open, const Value *value)
{
    uint32_t defined = value->def->block->index;
    uint32_t low = 0;
    for (uint32_t high = open->count - 1; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (open->items[middle].first > defined)
            high = middle;
        else
            low = middle + 1;
    }
    uint32_t end = open->items[low].end;
    if (w->p->lifetimes[value->id].uses != end)
        add_to_list(w, &w->loop_reads[end - 1], value);
    w->p->lifetimes[value->id].uses = end;
}

static void find_loop_reads_of(PressureWalk *w, const BlockRanges *open, const Block *block)
{
    uint32_t header = LAST(*open).first;
    for (const Instr *instr = block->last; instr && instr->op != IR_PHI; instr = instr->prev) {
        const Src *src = instr->srcs;
        for (uint32_t left = instr->src_count; left; left--, src++) {
            if (src->value && src->value->def->block->index < header)
                note_loop_read(w, open, src->value);
        }
    }
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        const Block *succ = successor_with_phis(block, cfg);
        if (!succ)
            continue;
        uint32_t edge = ir_pred_index(succ, cfg, block);
        IR_FOR_PHIS (phi, succ) {
            const Value *value = ir_value_cfg(w->shader, phi->dests) == cfg ? ir_src(phi, edge) : NULL;
            if (value && value->def->block->index < header)
                note_loop_read(w, open, value);
        }
    }
}

/* For the nest of loops that ends with `last`. */
static void find_loop_reads(PressureWalk *w, const Block *last)
{
    const Block *first = last;
    while (first->prev && first->prev->loop_depth)
        first = first->prev;
    BlockRanges open = {0};
    for (const Block *block = first; block != last->next; block = block->next) {
        while (open.count && LAST(open).end <= block->index)
            open.count--;
        const Edges *edges = &block->edges[CFG_LINEAR];
        uint32_t end = 0;
        for (uint32_t i = 0; i < edges->preds.count; i++)
            end = MAX(end, edges->preds.items[i]->index + 1);
        if (end > block->index)
            PUSH(w->arena, open, (BlockRange){block->index, end, 0});
        if (open.count)
            find_loop_reads_of(w, &open, block);
    }
}

/* Skipped blocks. */

/* Moves the walk from the start of the next block to the end of `block`. One that has no later successor
 * falls through, which keeps what is live after a loop alive in it. */
static int32_t follow_edges(PressureWalk *w, const Block *block, unsigned file, int32_t now)
{
    Block *const *succs = block->edges[w->shader->machine->file_cfg[file]].succs;
    uint32_t next = block->index + 1;
    uint32_t one = succs[0] ? MAX(succs[0]->index, next) : next;
    uint32_t other = succs[1] ? MAX(succs[1]->index, next) : one;
    uint32_t nearer = MIN(one, other);
    BlockRanges *skipped = &w->skipped[file];
    for (; skipped->count && LAST(*skipped).first <= MAX(one, other); skipped->count--)
        now += LAST(*skipped).units;
    if (nearer != next) {
        PUSH(w->arena, *skipped, (BlockRange){next, nearer, now - w->live_in[nearer][file]});
        now = w->live_in[nearer][file];
    }
    if (skipped->count)
        w->first_skipped = MIN(w->first_skipped, point_within(LAST(*skipped).first));
    return now;
}

static BlockRange *find_skipped(const BlockRanges *skipped, uint32_t block)
{
    uint32_t low = 0;
    for (uint32_t high = skipped->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (skipped->items[middle].first <= block)
            high = middle;
        else
            low = middle + 1;
    }
    return low < skipped->count && block < skipped->items[low].end ? &skipped->items[low] : NULL;
}

static void note_last_use(PressureWalk *w, const Value *value, uint32_t point)
{
    uint32_t block = block_of_point(point);
    if (point == point_within(block))
        add_to_list(w, &w->p->blocks[block].last_uses, value);
}

/* If the value was set aside, takes it back and returns true. */
static bool revive(PressureWalk *w, const Value *value, uint32_t point)
{
    unsigned file = w->shader->machine->classes[value->cls].file;
    uint32_t end = w->p->lifetimes[value->id].end;
    BlockRange *range = find_skipped(&w->skipped[file], block_of_point(end));
    if (!range)
        return false;
    range->units -= pressure_of_dest(w->p, value)[file];
    note_last_use(w, value, end);
    note_last_use(w, value, point);
    return true;
}

/* The walk. */

/* Returns whether the value was dead below this read. */
static inline bool becomes_live(PressureWalk *w, Lifetime *lifetime, const Value *value, uint32_t point)
{
    uint32_t end = lifetime->end;
    if (end >= w->first_skipped && revive(w, value, point))
        end = 0;
    lifetime->end = end | (point & -(uint32_t)!end);
    return !end;
}

static Units read_at_end(PressureWalk *w, const Value *value, uint32_t point)
{
    bool was_dead = becomes_live(w, &w->p->lifetimes[value->id], value, point);
    return was_dead ? pressure_of_dest(w->p, value) : (Units){0};
}

static Units step_to_end_of(PressureWalk *w, const Block *block, Units now)
{
    const Pressure *p = w->p;
    uint32_t point = point_at_end(block->index);
    w->first_skipped = UINT32_MAX;
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
        now[file] = follow_edges(w, block, file, now[file]);
    for (uint32_t at = w->loop_reads[block->index]; at; at = p->links.items[at].next)
        now += read_at_end(w, p->links.items[at].value, point);
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        const Block *succ = successor_with_phis(block, cfg);
        if (!succ)
            continue;
        uint32_t edge = ir_pred_index(succ, cfg, block);
        IR_FOR_PHIS (phi, succ) {
            const Value *value = ir_value_cfg(w->shader, phi->dests) == cfg ? ir_src(phi, edge) : NULL;
            if (value)
                now += read_at_end(w, value, point);
        }
    }
    return now;
}

static Units step_through(PressureWalk *w, const Block *block, Units now)
{
    const Pressure *p = w->p;
    uint32_t point = point_within(block->index);
    Units peak = {0}, defined = {0};
    bool has_load = false;
    const Instr *instr = block->last;
    for (; instr && instr->op != IR_PHI; instr = instr->prev) {
        Units after = pressure_undefine(p, instr, &now);
        peak = units_max(peak, after);
        defined += after - now;
        has_load |= is_load(instr);
        const Src *src = instr->srcs;
        for (uint32_t left = instr->src_count; left; left--, src++)
            now +=
                pressure_of_src_if(p, src, becomes_live(w, pressure_lifetime_of(p, src), src->value, point));
    }
    p->blocks[block->index].block = block;
    p->blocks[block->index].has_load = has_load;
    p->blocks[block->index].peak = units_max(peak, now);
    p->blocks[block->index].worst = now + defined;
    for (; instr; instr = instr->prev)
        pressure_undefine(p, instr, &now);
    return now;
}

Pressure pressure_analyze(const Shader *shader)
{
    Arena *arena = &shader->context->scratch;
    const MachineInfo *machine = shader->machine;
    Value *no_value = NEW(arena, Value);
    no_value->id = shader->value_count;
    Pressure p = {
        .lifetimes = NEW_ARRAY(arena, Lifetime, shader->value_count + 1),
        .no_value = no_value,
        .blocks = NEW_ARRAY(arena, BlockPressure, shader->block_count),
        .one_unit = RAW_ARRAY(arena, uint64_t, machine->class_count),
    };
    p.lifetimes[no_value->id] = (Lifetime){.end = point_within(0), .region = UINT32_MAX};
    PUSH(arena, p.links, (ValueLink){0});
    for (unsigned cls = 0; cls < machine->class_count; cls++) {
        Units one = {0};
        if (!machine->classes[cls].pinned)
            one[machine->classes[cls].file] = 1;
        p.one_unit[cls] = (uint64_t)one;
    }
    PressureWalk w = {
        .shader = shader,
        .arena = arena,
        .p = &p,
        .live_in = RAW_ARRAY(arena, Units, shader->block_count),
        .loop_reads = NEW_ARRAY(arena, uint32_t, shader->block_count),
    };
    Units now = {0};
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        if (block->loop_depth && !(block->next && block->next->loop_depth))
            find_loop_reads(&w, block);
        now = p.blocks[block->index].live_out = step_to_end_of(&w, block, now);
        now = w.live_in[block->index] = step_through(&w, block, now);
    }
    return p;
}

void pressure_start_at_end(Pressure *p, const Block *block)
{
    p->block_stamp = ++p->stamp;
    p->point = point_within(block->index);
    p->now = p->blocks[block->index].live_out;
    for (uint32_t at = p->blocks[block->index].last_uses; at; at = p->links.items[at].next)
        p->lifetimes[p->links.items[at].value->id].end = p->point;
}
