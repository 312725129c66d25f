/* Where each cell dies, and the register pressure that follows from that.
 *
 * A cell that one block mentions dies at its last step. The others have their live ranges found: they die at
 * the last step of each block that they are not live out of, and on the edges that leave their range. */
#include "codegen/regalloc/cells.h"

typedef struct CellAnalysis {
    CellProgram *p;
    Mention *mentions; /* those that the finder saw last, with its answers */
    uint32_t count;
} CellAnalysis;

/* Returns false if they are the same as before, as those of a vector's cells mostly are. */
static bool list_mentions(CellAnalysis *a, const Cell *cell)
{
    const CellProgram *p = a->p;
    const CellVisit now = {cell->last, cell->latest_def, cell->visits, false};
    Mention *mention = a->mentions;
    bool differ = false;
    for (const CellVisit *state = &now; state->last; mention++) {
        uint32_t block = p->steps.items[state->last].instr->block->index;
        bool writes = state->latest_def >= p->blocks[block].start;
        state = &p->visits.items[state->earlier];
        if (mention->block != block || mention->reads_first != state->reads_first ||
            mention->writes != writes) {
            *mention = (Mention){block, state->reads_first, writes, false};
            differ = true;
        }
    }
    differ |= mention != a->mentions + a->count;
    a->count = (uint32_t)(mention - a->mentions);
    return differ;
}

static void find_global_deaths(CellAnalysis *a, uint32_t id)
{
    CellProgram *p = a->p;
    Cell *cell = &p->cells.items[id];
    RangeFinder *finder = p->finder;
    if (list_mentions(a, cell))
        live_ranges_find(finder, a->mentions, a->count);
    const CellVisit now = {cell->last, cell->latest_def, cell->visits, false};
    const Mention *mention = a->mentions;
    for (const CellVisit *state = &now; state->last; state = &p->visits.items[state->earlier]) {
        if (!mention++->is_live_out)
            cell_add_death(p, id, state->last, state->latest_def);
    }
    for (uint32_t i = 0; i < finder->dead_on_entry.count; i++)
        cells_push_death(p, &p->blocks[finder->dead_on_entry.items[i]].deaths, id);
    if (finder->live_out.count)
        cell->last = MAX(cell->last, p->blocks[finder->last_live_out].end);
}

static void link_redefinitions(CellProgram *p)
{
    for (uint32_t i = p->redefinitions.count; --i;) {
        Redefinition *redefinition = &p->redefinitions.items[i];
        Cell *cell = &p->cells.items[redefinition->next];
        redefinition->next = cell->later_defs;
        cell->later_defs = i;
    }
}

static void measure_pressure(CellProgram *p, const Block *block)
{
    CellBlock *b = &p->blocks[block->index];
    const Block *pred = cells_forward_pred(p, block);
    unsigned units = pred ? p->blocks[pred->index].exit : 0;
    units -= cells_units_of(p, b->deaths);
    b->entry = units;
    unsigned peak = 0;
    unsigned demand = p->demand;
    for (const CellStep *step = &p->steps.items[b->start], *end = &p->steps.items[b->end]; step < end;
         step++) {
        peak = MAX(peak, units + step->room);
        demand = MAX(demand, units + step->early);
        units = units + step->written - step->freed;
        demand = MAX(demand, units);
        units -= cells_units_of(p, step->unread);
    }
    b->exit = units;
    b->peak = MAX(peak, units) + p->has_halves;
    p->demand = demand;
    p->safe_demand = MAX(p->safe_demand, b->peak);
}

void cells_analyze(CellProgram *p)
{
    CellAnalysis analysis = {p, NEW_ARRAY(p->arena, Mention, MIN(p->shader->block_count, p->visits.count)),
                             0};
    link_redefinitions(p);
    p->visits.items[0] = (CellVisit){0};
    for (uint32_t id = 1; id < p->cells.count; id++) {
        const Cell *cell = &p->cells.items[id];
        if (cell->visits)
            find_global_deaths(&analysis, id);
        else if (cell->last)
            cell_add_death(p, id, cell->last, cell->latest_def);
    }
    p->demand = p->safe_demand = 0;
    IR_FOR_BLOCKS (block, p->shader)
        measure_pressure(p, block);
}
