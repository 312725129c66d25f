/* Spilling, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs": when
 * room is short, the cell whose next use is furthest goes. What a loop cannot hold goes before the loop.
 *
 * A cell with one definition is stored there, once, or if that is a constant made again. Others are
 * stored when they go, unless their slot is already up to date. */
#include "codegen/regalloc/cells.h"
#include "support/sort.h"

enum { IN_REGISTER = 1, IN_SLOT = 2, LOOP_EXIT_DISTANCE = 1 << 20 };

typedef struct Loop {
    const struct Loop *outer;
    uint32_t start, end; /* positions */
    unsigned peak;
} Loop;

typedef struct SpillCell {
    uint32_t *uses; /* positions, between a 0 and a NO_POSITION; advanced to the next one */
    uint32_t use_count;
    const Step *only_def; /* NULL if there are more */
    uint32_t def_depth, busy_at, resident_index;
    uint8_t state;
    bool is_remade, stored_at_def, has_slot;
} SpillCell;

typedef struct Spiller {
    CellProgram *p;
    unsigned limit;
    SpillCell *cells;
    VEC(uint32_t) resident;
    unsigned units, narrow;
    uint8_t **entry; /* by block: the state of each live cell */
    uint8_t ***exit; /* by block and predecessor: the same, as that edge leaves it */
    Steps *steps;    /* by block: the new ones */
    const Block *block;
    const Loop *loop;
    uint32_t position;
} Spiller;

static void index_cells(Spiller *s)
{
    CellProgram *p = s->p;
    for (unsigned filling = 0; filling < 2; filling++) {
        IR_FOR_BLOCKS (block, p->shader) {
            const CellBlock *b = &p->blocks[block->index];
            for (uint32_t i = 0; i < b->steps.count; i++) {
                const Step *step = &b->steps.items[i];
                FOR_USES_OF_STEP (use, step) {
                    FOR_CELLS (id, use) {
                        if (filling)
                            s->cells[id].uses[s->cells[id].use_count] = b->start + i + 1;
                        s->cells[id].use_count++;
                    }
                }
                FOR_DEFS_OF_STEP (def, step) {
                    FOR_CELLS (id, def) {
                        bool is_only = !p->defs.items[p->cells.items[id].next_def].next && step->instr->next;
                        s->cells[id].only_def = is_only ? step : NULL;
                        s->cells[id].def_depth = block->loop_depth;
                        /* The checker knows a phi by its own name, which a constant made again lacks. */
                        s->cells[id].is_remade = is_only && !p->cells.items[id].holds_phi &&
                                                 (step->kind == STEP_CONSTANT || step->kind == STEP_UNDEF);
                    }
                }
            }
        }
        for (SpillCell *cell = s->cells; !filling && cell < s->cells + p->cells.count; cell++) {
            cell->uses = NEW_ARRAY(p->arena, uint32_t, cell->use_count + 2) + 1;
            cell->uses[cell->use_count] = NO_POSITION;
            cell->use_count = 0;
        }
    }
}

static uint32_t next_use(const Spiller *s, uint32_t id)
{
    SpillCell *cell = &s->cells[id];
    while (cell->uses[0] < s->position)
        cell->uses++;
    return cell->uses[0];
}

static uint64_t distance(const Spiller *s, uint32_t id)
{
    uint32_t next = next_use(s, id);
    uint32_t previous = s->cells[id].uses[-1];
    uint64_t exits = 0;
    const Loop *loop = s->loop;
    for (; loop && next > loop->end && previous < loop->start; loop = loop->outer)
        exits += LOOP_EXIT_DISTANCE;
    uint64_t ahead =
        loop && next > loop->end ? loop->end - s->position + previous - loop->start : next - s->position;
    return (exits + ahead) * (s->cells[id].is_remade ? 4 : 1);
}

static void set_state(Spiller *s, uint32_t id, unsigned state)
{
    SpillCell *cell = &s->cells[id];
    if ((cell->state ^ state) & IN_REGISTER) {
        const Cell *shape = &s->p->cells.items[id];
        unsigned change = state & IN_REGISTER ? shape->units : 0U - shape->units;
        s->units += change;
        s->narrow += shape->is_narrow ? change : 0;
        if (state & IN_REGISTER) {
            cell->resident_index = s->resident.count;
            PUSH(s->p->arena, s->resident, id);
        } else {
            uint32_t last = s->resident.items[cell->resident_index] = LAST(s->resident);
            s->cells[last].resident_index = cell->resident_index;
            s->resident.count--;
        }
    }
    cell->state = (uint8_t)state;
}

static void store(Spiller *s, const Block *block, Instr *before, uint32_t id)
{
    SpillCell *cell = &s->cells[id];
    if (cell->is_remade)
        return;
    cell->has_slot = true;
    cell->stored_at_def |= cell->only_def && cell->def_depth <= block->loop_depth;
    if (!cell->stored_at_def)
        PUSH(s->p->arena, s->steps[block->index], cells_single_step(s->p, STEP_SPILL, before, id));
}

static void reload(Spiller *s, const Block *block, Instr *before, uint32_t id)
{
    SpillCell *cell = &s->cells[id];
    Step step = cells_single_step(s->p, cell->is_remade ? cell->only_def->kind : STEP_RELOAD, before, id);
    if (cell->is_remade)
        step.constant = cell->only_def->constant >> 16 * (id - cell->only_def->operands->cell);
    cell->has_slot |= !cell->is_remade;
    PUSH(s->p->arena, s->steps[block->index], step);
}

/* The resident cell to give up, or UINT32_MAX. */
static uint32_t furthest(const Spiller *s, bool only_narrow)
{
    uint32_t best = UINT32_MAX;
    uint64_t best_distance = 0;
    for (uint32_t i = 0; i < s->resident.count; i++) {
        uint32_t id = s->resident.items[i];
        if (s->cells[id].busy_at == s->position || (only_narrow && !s->p->cells.items[id].is_narrow))
            continue;
        uint64_t far = distance(s, id);
        if (far >= best_distance) {
            best = id;
            best_distance = far;
        }
    }
    return best;
}

/* The room that a lone spill or reload needs beyond its cell; every step keeps it too. */
static unsigned margin(const Spiller *s)
{
    return s->p->has_halves ? 3 : 0;
}

static void make_room(Spiller *s, Instr *before, unsigned room, unsigned narrow_room)
{
    for (;;) {
        bool too_narrow = s->narrow && s->narrow + narrow_room > s->p->narrow_range;
        uint32_t id = too_narrow || s->units + room > s->limit ? furthest(s, too_narrow) : UINT32_MAX;
        if (id == UINT32_MAX)
            return;
        if (!(s->cells[id].state & IN_SLOT))
            store(s, s->block, before, id);
        set_state(s, id, IN_SLOT);
    }
}

static void spill_step(Spiller *s, const Step *step)
{
    unsigned room = cells_step_room(s->p, step, false) + margin(s);
    unsigned narrow_room = cells_step_room(s->p, step, true) + margin(s);
    FOR_USES_OF_STEP (use, step) {
        FOR_CELLS (id, use) {
            const Cell *cell = &s->p->cells.items[id];
            unsigned missing = s->cells[id].state & IN_REGISTER ? 0 : cell->units;
            s->cells[id].busy_at = s->position;
            room += missing;
            narrow_room += cell->is_narrow ? missing : 0;
        }
    }
    make_room(s, step->instr, room, narrow_room);
    FOR_USES_OF_STEP (use, step) {
        FOR_CELLS (id, use) {
            if (!(s->cells[id].state & IN_REGISTER))
                reload(s, s->block, step->instr, id);
            set_state(s, id, cell_dies(use, id) ? 0 : s->cells[id].state | IN_REGISTER);
        }
    }
    PUSH(s->p->arena, s->steps[s->block->index], *step);
    FOR_DEFS_OF_STEP (def, step) {
        FOR_CELLS (id, def)
            set_state(s, id, cell_dies(def, id) ? 0 : IN_REGISTER | (step->kind == STEP_UNDEF ? IN_SLOT : 0));
    }
}

static void open_loop(Spiller *s, const Block *latch)
{
    CellProgram *p = s->p;
    Loop *loop = NEW(p->arena, Loop);
    *loop = (Loop){s->loop, s->position, cell_block_end(&p->blocks[latch->index]), 0};
    for (uint32_t i = s->block->index; i <= latch->index; i++)
        loop->peak = MAX(loop->peak, p->blocks[i].peak + margin(s));
    s->loop = loop;

    /* Start from all that the loop reads (within reason, as each choice looks at them all), and give up cells
     * until its peak would fit. */
    const LiveSet *live = &p->live->live_in[s->block->index];
    unsigned peak = loop->peak;
    for (uint32_t i = 0; i < live->count; i++) {
        uint32_t id = live->items[i];
        Cell *cell = &p->cells.items[id];
        unsigned state = s->cells[id].state;
        bool may_stay = s->units < s->limit * 2 || state & IN_REGISTER;
        if (may_stay && cell_next_def(p, cell, s->position) <= loop->end)
            state = IN_REGISTER;
        else if (may_stay && next_use(s, id) <= loop->end)
            state |= IN_REGISTER;
        peak -= state & IN_REGISTER ? 0 : cell->units;
        set_state(s, id, state);
    }
    while (peak > s->limit && s->resident.count) {
        uint32_t id = furthest(s, false);
        peak -= p->cells.items[id].units;
        set_state(s, id, IN_SLOT);
    }
    while (s->narrow + margin(s) > p->narrow_range)
        set_state(s, furthest(s, true), IN_SLOT);
}

static void enter_block(Spiller *s)
{
    CellProgram *p = s->p;
    const Edges *edges = &s->block->edges[p->cfg];
    const LiveSet *live = &p->live->live_in[s->block->index];
    while (s->resident.count)
        set_state(s, LAST(s->resident), 0);
    while (s->loop && s->loop->end < s->position)
        s->loop = s->loop->outer;
    for (uint32_t i = 0; i < live->count; i++) {
        unsigned state = IN_REGISTER | IN_SLOT;
        for (uint32_t e = 0; e < edges->preds.count; e++)
            state &= edges->preds.items[e]->index < s->block->index ? s->exit[s->block->index][e][i] : state;
        set_state(s, live->items[i], state ? state : IN_SLOT);
    }
    const Block *latch = NULL;
    for (uint32_t e = 0; e < edges->preds.count; e++) {
        if (edges->preds.items[e]->index >= (latch ? latch : s->block)->index)
            latch = edges->preds.items[e];
    }
    if (latch)
        open_loop(s, latch);
}

static uint8_t *snapshot(const Spiller *s, const Block *block)
{
    const LiveSet *live = &s->p->live->live_in[block->index];
    uint8_t *states = RAW_ARRAY(s->p->arena, uint8_t, live->count);
    for (uint32_t i = 0; i < live->count; i++)
        states[i] = s->cells[live->items[i]].state;
    return states;
}

static void spill_block(Spiller *s, const Block *block)
{
    CellProgram *p = s->p;
    const CellBlock *b = &p->blocks[block->index];
    s->block = block;
    s->position = b->start;
    enter_block(s);
    s->entry[block->index] = snapshot(s, block);
    for (uint32_t i = 0; i < b->steps.count; i++) {
        s->position++;
        spill_step(s, &b->steps.items[i]);
    }
    for (unsigned i = 0; i < 2 && block->edges[p->cfg].succs[i]; i++) {
        const Block *succ = block->edges[p->cfg].succs[i];
        s->exit[succ->index][ir_pred_index(succ, p->cfg, block)] = snapshot(s, succ);
    }
}

static void join_edges(Spiller *s, const Block *block)
{
    const Edges *edges = &block->edges[s->p->cfg];
    const LiveSet *live = &s->p->live->live_in[block->index];
    for (uint32_t e = 0; edges->preds.count > 1 && e < edges->preds.count; e++) {
        const Block *pred = edges->preds.items[e];
        const uint8_t *have = s->exit[block->index][e];
        const uint8_t *want = s->entry[block->index];
        for (uint32_t i = 0; i < live->count; i++) {
            if (want[i] & ~have[i] & IN_SLOT)
                store(s, pred, pred->last, live->items[i]);
        }
        for (uint32_t i = 0; i < live->count; i++) {
            if (want[i] & ~have[i] & IN_REGISTER)
                reload(s, pred, pred->last, live->items[i]);
        }
    }
}

static void store_at_definitions(Spiller *s, const Block *block)
{
    CellProgram *p = s->p;
    const Steps *steps = &s->steps[block->index];
    Steps all = {0};
    for (uint32_t i = 0; i < steps->count; i++) {
        const Step *step = &steps->items[i];
        PUSH(p->arena, all, *step);
        FOR_DEFS_OF_STEP (def, step) {
            FOR_CELLS (id, def) {
                Instr *before = step->kind == STEP_INSTR ? step->instr->next : step->instr;
                if (s->cells[id].stored_at_def && step->kind != STEP_RELOAD)
                    PUSH(p->arena, all, cells_single_step(p, STEP_SPILL, before, id));
            }
        }
    }
    p->blocks[block->index].steps = all;
}

typedef struct SlotEvent {
    uint64_t time; /* twice the position, plus one for the end of a life */
    uint32_t cell;
} SlotEvent;

static int by_time(const void *a, const void *b)
{
    const SlotEvent *x = a;
    const SlotEvent *y = b;
    return (x->time > y->time) - (x->time < y->time);
}

/* Cells whose lives do not overlap share a slot. Every slot is a dword, so all are aligned. */
static void assign_slots(Spiller *s)
{
    CellProgram *p = s->p;
    VEC(SlotEvent) events = {0};
    for (uint32_t id = 0; id < p->cells.count; id++) {
        if (s->cells[id].has_slot) {
            PUSH(p->arena, events, (SlotEvent){(uint64_t)p->cells.items[id].first * 2, id});
            PUSH(p->arena, events, (SlotEvent){(uint64_t)p->cells.items[id].last * 2 + 1, id});
        }
    }
    sort_stably(p->shader->context, events.items, events.count, sizeof(SlotEvent), by_time);
    VEC(uint32_t) spare = {0};
    uint32_t *size = &p->shader->file_use[p->file].slots;
    for (uint32_t i = 0; i < events.count; i++) {
        Cell *cell = &p->cells.items[events.items[i].cell];
        if (events.items[i].time % 2) {
            PUSH(p->arena, spare, cell->slot);
        } else if (spare.count) {
            cell->slot = spare.items[--spare.count];
        } else {
            cell->slot = *size;
            *size += 2;
        }
    }
}

void cells_spill(CellProgram *p, unsigned limit)
{
    uint32_t block_count = p->shader->block_count;
    Spiller s = {.p = p, .limit = limit};
    s.cells = NEW_ARRAY(p->arena, SpillCell, p->cells.count);
    s.entry = NEW_ARRAY(p->arena, uint8_t *, block_count);
    s.exit = NEW_ARRAY(p->arena, uint8_t **, block_count);
    s.steps = NEW_ARRAY(p->arena, Steps, block_count);
    index_cells(&s);
    IR_FOR_BLOCKS (block, p->shader)
        s.exit[block->index] = NEW_ARRAY(p->arena, uint8_t *, block->edges[p->cfg].preds.count);
    IR_FOR_BLOCKS (block, p->shader)
        spill_block(&s, block);
    IR_FOR_BLOCKS (block, p->shader)
        join_edges(&s, block);
    IR_FOR_BLOCKS (block, p->shader)
        store_at_definitions(&s, block);
    assign_slots(&s);
}
