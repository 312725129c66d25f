/* Where each cell dies, and the register pressure that follows from that.
 *
 * A cell that one block mentions dies at its last step. The others have their live ranges found: they die at
 * the last step of each block that they are not live out of, and on the edges that leave their range. */
#include "codegen/regalloc/cells.h"

typedef struct CellAnalysis {
    CellProgram *p;
    VEC(Mention) mentions;
} CellAnalysis;

static void list_mentions(CellAnalysis *a, const Cell *cell)
{
    const CellProgram *p = a->p;
    a->mentions.count = 0;
    for (CellVisit state = {cell->last, cell->latest_def, cell->visits, false}; state.last;) {
        uint32_t block = p->steps.items[state.last].instr->block->index;
        bool writes = state.latest_def >= p->blocks[block].start;
        state = p->visits.items[state.earlier];
        PUSH(p->arena, a->mentions, (Mention){block, state.reads_first, writes, false});
    }
}

static void find_global_deaths(CellAnalysis *a, uint32_t id)
{
    CellProgram *p = a->p;
    Cell *cell = &p->cells.items[id];
    RangeFinder *finder = p->finder;
    list_mentions(a, cell);
    live_ranges_find(finder, a->mentions.items, a->mentions.count);
    CellVisit state = {cell->last, cell->latest_def, cell->visits, false};
    for (uint32_t i = 0; i < a->mentions.count; i++, state = p->visits.items[state.earlier]) {
        if (!a->mentions.items[i].is_live_out)
            cell_add_death(p, id, state.last, state.latest_def);
    }
    for (uint32_t i = 0; i < finder->dead_on_entry.count; i++) {
        CellBlock *block = &p->blocks[finder->dead_on_entry.items[i]];
        PUSH(p->arena, p->deaths, (Death){id, false, block->deaths});
        block->deaths = p->deaths.count - 1;
    }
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

unsigned cells_unread_units(const CellProgram *p, const CellStep *step)
{
    unsigned units = 0;
    FOR_DEATHS(death, p, step->deaths)
    units += death->is_unread ? p->cells.items[death->cell].units : 0;
    return units;
}

static void measure_pressure(CellProgram *p, const Block *block)
{
    CellBlock *b = &p->blocks[block->index];
    const Block *pred = cells_forward_pred(p, block);
    unsigned units = pred ? p->blocks[pred->index].exit : 0;
    FOR_DEATHS(death, p, b->deaths)
    units -= p->cells.items[death->cell].units;
    b->entry = units;
    unsigned peak = 0;
    unsigned demand = p->demand;
    for (const CellStep *step = &p->steps.items[b->start]; step < &p->steps.items[b->end]; step++) {
        peak = MAX(peak, units + step->room);
        demand = MAX(demand, units + step->early);
        units = units + step->written - step->freed;
        demand = MAX(demand, units);
        if (step->has_unread)
            units -= cells_unread_units(p, step);
    }
    b->exit = units;
    b->peak = MAX(peak, units) + p->has_halves;
    p->demand = demand;
    p->safe_demand = MAX(p->safe_demand, b->peak);
}

void cells_analyze(CellProgram *p)
{
    CellAnalysis analysis = {.p = p};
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
