/* Where each cell is live and where it dies, and how many registers that takes. */
#include "codegen/regalloc/cells.h"

/* Each operand is allowed a gap for its alignment, up to this many units in all. The steps with operands
 * enough to reach that take a launch's inputs or its outputs, which pack without gaps. */
enum { MOST_PADDING = 48 };

typedef struct Pressure {
    uint32_t *live_in; /* by cell: the stamp of the block being walked, while it is live */
    uint32_t stamp;
    unsigned units, narrow;
} Pressure;

unsigned cells_step_room(const CellProgram *p, const Step *step, bool only_narrow)
{
    /* An operand that starts or ends with a half may strand the other half of that register. */
    unsigned room = p->has_halves;
    for (unsigned i = 0; i < step->use_count + step->def_count; i++) {
        const Operand *operand = &step->operands[i];
        const Cell *first = &p->cells.items[operand->cell];
        if (only_narrow && !first->is_narrow)
            continue;
        if (i >= step->use_count && !operand->is_tied)
            room += operand->units;
        room += first->units == 1 || first[operand->count - 1].units == 1 ? 2 : 0;
    }
    return room;
}

static void find_live_sets(CellProgram *p)
{
    Liveness *live = liveness_new(p->shader, p->cells.count);
    uint32_t position = 1;
    IR_FOR_BLOCKS (block, p->shader) {
        CellBlock *b = &p->blocks[block->index];
        b->start = position;
        position = cell_block_end(b) + 1;
        for (uint32_t i = 0; i < b->steps.count; i++) {
            const Step *step = &b->steps.items[i];
            FOR_USES_OF_STEP (use, step) {
                FOR_CELLS (cell, use)
                    liveness_use(live, block, cell, p->cfg);
            }
            FOR_DEFS_OF_STEP (def, step) {
                FOR_CELLS (cell, def)
                    liveness_define(live, block, cell);
            }
        }
    }
    liveness_solve(live);
    p->live = live;
}

/* Returns whether that changed anything. */
static inline bool set_live(CellProgram *p, Pressure *pressure, uint32_t id, bool live, uint32_t position)
{
    Cell *cell = &p->cells.items[id];
    cell->last = MAX(cell->last, position);
    if ((pressure->live_in[id] == pressure->stamp) == live)
        return false;
    pressure->live_in[id] = live ? pressure->stamp : 0;
    unsigned change = live ? cell->units : 0U - cell->units;
    pressure->units += change;
    pressure->narrow += cell->is_narrow ? change : 0;
    return true;
}

static void walk_back_over(CellProgram *p, Pressure *pressure, CellBlock *block, uint32_t index)
{
    const Step *step = &block->steps.items[index];
    uint32_t position = block->start + index + 1;
    unsigned written = 0;
    unsigned early = 0;
    unsigned tied = 0;
    unsigned read = 0;
    unsigned padding = 2U * p->has_halves * (step->use_count + step->def_count);
    FOR_DEFS_OF_STEP (def, step) {
        def->dies = 0;
        written += def->units;
        tied += def->is_tied ? def->units : 0;
        early += def->is_early && !def->is_tied ? def->units : 0;
        padding += def->is_tied ? 0 : def->align;
        FOR_CELLS (id, def) {
            def->dies |= (uint64_t)!set_live(p, pressure, id, false, position) << (id - def->cell);
            Cell *cell = &p->cells.items[id];
            PUSH(p->arena, p->defs, (DefLink){position, cell->next_def});
            cell->next_def = p->defs.count - 1;
            cell->first = position;
        }
    }
    unsigned after = pressure->units + written;
    FOR_USES_OF_STEP (use, step) {
        use->dies = 0;
        read += use->units;
        padding += use->align;
        FOR_CELLS (id, use)
            use->dies |= (uint64_t)set_live(p, pressure, id, true, position) << (id - use->cell);
    }
    p->demand = MAX(p->demand, MAX(after, pressure->units + early));
    p->least = MAX(p->least, read + written - tied + MIN(padding, MOST_PADDING));
    unsigned room = p->has_halves ? cells_step_room(p, step, false) : written - tied;
    block->peak = MAX(block->peak, pressure->units + room);
    p->narrow_demand =
        MAX(p->narrow_demand, pressure->narrow ? pressure->narrow + cells_step_room(p, step, true) : 0);
}

void cells_analyze(CellProgram *p)
{
    find_live_sets(p);
    p->demand = p->safe_demand = p->narrow_demand = p->least = 0;
    p->defs.count = 0;
    PUSH(p->arena, p->defs, (DefLink){NO_POSITION, 0});
    for (uint32_t i = 0; i < p->cells.count; i++)
        p->cells.items[i].last = p->cells.items[i].next_def = 0;

    Pressure pressure = {.live_in = NEW_ARRAY(p->arena, uint32_t, p->cells.count)};
    IR_FOR_BLOCKS_REVERSE (block, p->shader) {
        CellBlock *b = &p->blocks[block->index];
        pressure = (Pressure){.live_in = pressure.live_in, .stamp = block->index + 1};
        for (unsigned s = 0; s < 2 && block->edges[p->cfg].succs[s]; s++) {
            const LiveSet *live = &p->live->live_in[block->edges[p->cfg].succs[s]->index];
            for (uint32_t i = 0; i < live->count; i++)
                set_live(p, &pressure, live->items[i], true, cell_block_end(b));
        }
        b->peak = pressure.units + p->has_halves;
        for (uint32_t i = b->steps.count; i--;)
            walk_back_over(p, &pressure, b, i);
        p->safe_demand = MAX(p->safe_demand, b->peak);
        if (pressure.units && !block->edges[p->cfg].preds.count)
            fail(p->shader->context, STATUS_INTERNAL,
                 "a value of register file %u is live into block %u, which nothing leads to", p->file,
                 block->index);
    }
}
