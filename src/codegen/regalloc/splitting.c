/* Live-range splitting: when a step's operands do not fit where things are, cells are moved. First the
 * cheapest run for each operand is cleared; failing that the whole file is laid out anew, which the safe
 * demand leaves room for.
 *
 *     r0 = a   r1 = b   r2 = c          r1 <-> r2
 *     store (a, c)                 ->   store r0:r1 */
#include "codegen/regalloc/placement.h"

static void mark_taken(Placement *pl, unsigned reg, unsigned units)
{
    for (unsigned unit = reg; unit < reg + units; unit++)
        bitset_add(pl->taken, unit);
}

static void lift_to_move(Placement *pl, uint32_t id)
{
    Cell *cell = &pl->cells[id];
    if (!cell->has_moved)
        PUSH(pl->p->arena, pl->moved, (MovedCell){id, cell->reg});
    cell->has_moved = true;
    placement_lift(pl, id);
    cell->reg = NO_REGISTER;
}

static void lock(Placement *pl, unsigned reg, unsigned units)
{
    for (unsigned unit = reg; unit < reg + units; unit++)
        bitset_add(pl->locked, unit);
}

static bool is_locked(const Placement *pl, unsigned unit)
{
    return bitset_has(pl->locked, unit);
}

/* The lowest run for the operand that holds nothing and is not locked, or NO_REGISTER. */
static unsigned find_empty(const Placement *pl, const CellRun *operand, unsigned top)
{
    top = top_for(pl, operand->cell, top);
    for (unsigned reg = operand->phase; reg + operand->units <= top; reg += operand->align) {
        unsigned unit = reg;
        while (unit < reg + operand->units && pl->owner[unit] == NO_CELL && !is_locked(pl, unit))
            unit++;
        if (unit == reg + operand->units)
            return reg;
    }
    return NO_REGISTER;
}

static bool is_empty(const Placement *pl, unsigned reg, unsigned units)
{
    return pl->owner[reg] == NO_CELL && pl->owner[reg + units - 1] == NO_CELL && !is_locked(pl, reg) &&
           !is_locked(pl, reg + units - 1);
}

static bool put_anywhere(Placement *pl, uint32_t cell, bool may_go_home)
{
    uint8_t units = pl->cells[cell].units;
    CellRun alone = {.cell = cell, .count = 1, .units = units, .align = units};
    unsigned reg = pl->cells[cell].home;
    if (!may_go_home || !may_start_at(pl, &alone, reg, pl->wanted) || !is_empty(pl, reg, units))
        reg = find_empty(pl, &alone, pl->limit);
    if (reg != NO_REGISTER)
        placement_put(pl, cell, reg);
    return reg != NO_REGISTER;
}

/* How many moves it takes to have the operand at `reg`, or UINT32_MAX if it cannot be there for less than
 * `bound`. */
static unsigned cost_at(const Placement *pl, const CellRun *operand, bool is_def, unsigned reg,
                        unsigned bound)
{
    unsigned cost = 0;
    for (unsigned unit = reg; unit < reg + operand->units; unit++) {
        uint32_t owner = pl->owner[unit];
        bool is_dying = owner != NO_CELL && !bitset_has(pl->taken, unit);
        if (cost >= bound || (is_locked(pl, unit) && !(is_def && is_dying && !operand->is_early)))
            return UINT32_MAX;
        if (owner == NO_CELL || is_dying || (!is_def && owner - operand->cell < operand->count))
            continue;
        cost += pl->p->groups.items[pl->cells[owner].group].cell_count > 1 ? 3 : 2;
        /* A narrow cell may find no room, and then everything would have to move. */
        cost += pl->cells[owner].is_narrow && pl->p->narrow_range < pl->limit ? 6 : 0;
    }
    for (uint32_t id = operand->cell; !is_def && id < operand->cell + operand->count; id++)
        cost += pl->cells[id].reg == reg + offset_in(pl, operand, id) ? 0 : 2U * pl->cells[id].units;
    return cost;
}

static unsigned find_cheapest(const Placement *pl, const CellRun *operand, bool is_def, unsigned top)
{
    if (operand->is_fixed)
        return cost_at(pl, operand, is_def, operand->reg, UINT32_MAX) == UINT32_MAX ? NO_REGISTER
                                                                                    : operand->reg;
    unsigned best = NO_REGISTER;
    unsigned least = UINT32_MAX;
    top = top_for(pl, operand->cell, top);
    for (unsigned reg = operand->phase; least && reg + operand->units <= top; reg += operand->align) {
        unsigned cost = cost_at(pl, operand, is_def, reg, least);
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

/* Clears the cheapest run for the operand, and moves a use into it. If this fails, cells are left lifted. */
static unsigned clear_run(Placement *pl, const CellRun *operand, bool is_def)
{
    unsigned reg = find_cheapest(pl, operand, is_def, pl->wanted);
    if (reg == NO_REGISTER)
        reg = find_cheapest(pl, operand, is_def, pl->limit);
    if (reg == NO_REGISTER)
        return reg;
    for (uint32_t id = operand->cell; !is_def && id < operand->cell + operand->count; id++)
        lift_to_move(pl, id);
    uint32_t evicted[UINT8_MAX + 1];
    unsigned count = 0;
    for (unsigned unit = reg; unit < reg + operand->units; unit++) {
        if (pl->owner[unit] != NO_CELL && !is_locked(pl, unit)) {
            evicted[count] = pl->owner[unit];
            lift_to_move(pl, evicted[count++]);
        }
    }
    lock(pl, reg, operand->units);
    for (uint32_t id = operand->cell; !is_def && id < operand->cell + operand->count; id++)
        placement_put(pl, id, reg + offset_in(pl, operand, id));
    for (unsigned i = 0; i < count; i++) {
        if (!put_anywhere(pl, evicted[i], true))
            return NO_REGISTER;
    }
    return reg;
}

static bool place_uses(Placement *pl, const StepOperands *operands)
{
    bool all_in_place = true;
    FOR_USE_RUNS (use, operands) {
        if (use->is_fixed && !is_in_place(pl, use) && clear_run(pl, use, false) == NO_REGISTER)
            return false;
        if (use->is_fixed)
            lock(pl, use->reg, use->units);
    }
    FOR_USE_RUNS (use, operands) {
        if (is_in_place(pl, use))
            lock(pl, pl->cells[use->cell].reg, use->units);
        else
            all_in_place = false;
    }
    for (const CellRun *use = operands->runs; !all_in_place && use < operands->runs + operands->use_count;
         use++) {
        if (is_in_place(pl, use))
            lock(pl, pl->cells[use->cell].reg, use->units);
        else if (clear_run(pl, use, false) == NO_REGISTER)
            return false;
    }
    return true;
}

/* Lets definitions have the registers of the cells that die. */
static void offer_dying_registers(Placement *pl, const CellStep *step)
{
    FOR_DEATHS (id, pl->p, step->deaths)
        pl->taken[pl->cells[id].reg / 64] &= ~cell_bits(&pl->cells[id], pl->cells[id].reg);
}

static bool place_defs(Placement *pl, const CellStep *step)
{
    const StepOperands *operands = &pl->operands;
    unsigned hint = NO_REGISTER;
    FOR_USE_RUNS (use, operands)
        hint = use->is_hint ? pl->cells[use->cell].reg : hint;
    offer_dying_registers(pl, step);
    const CellRun *defs = operands->runs + operands->use_count;
    for (unsigned constrained = 2; constrained--;) {
        for (unsigned i = 0; i < operands->def_count; i++) {
            const CellRun *def = &defs[i];
            if ((def->is_tied || def->is_fixed) != constrained)
                continue;
            unsigned reg = def->is_tied ? pl->cells[def->cell].reg
                                        : placement_choose(pl, def, hint, step->kind == STEP_RELOAD);
            if (reg == NO_REGISTER && (reg = clear_run(pl, def, true)) == NO_REGISTER)
                return false;
            pl->def_regs[i] = (uint16_t)reg;
            mark_taken(pl, reg, def->units);
            lock(pl, reg, def->units);
        }
    }
    return true;
}

/* In the order in which a new layout places things. */
typedef enum Rank { RANK_FIXED, RANK_NARROW, RANK_WIDE } Rank;

static Rank rank_of(const Placement *pl, uint32_t cell)
{
    return pl->cells[cell].is_narrow && pl->p->narrow_range < pl->limit ? RANK_NARROW : RANK_WIDE;
}

static void lay_out_operands(Placement *pl, const StepOperands *operands, Rank rank)
{
    for (unsigned i = 0; i < operands->use_count + operands->def_count; i++) {
        const CellRun *operand = &operands->runs[i];
        bool is_def = i >= operands->use_count;
        if ((operand->is_fixed ? RANK_FIXED : rank_of(pl, operand->cell)) != rank ||
            (is_def && operand->is_tied))
            continue;
        unsigned reg = operand->is_fixed ? operand->reg : find_empty(pl, operand, pl->limit);
        ENSURE(pl->p->shader->context, reg != NO_REGISTER);
        lock(pl, reg, operand->units);
        if (is_def)
            pl->def_regs[i - operands->use_count] = (uint16_t)reg;
        for (uint32_t id = operand->cell; !is_def && id < operand->cell + operand->count; id++)
            placement_put(pl, id, reg + offset_in(pl, operand, id));
    }
}

/* Halves are packed, so that they leave whole registers. Dwords then stay where they were if they can. */
static void lay_out_cells(Placement *pl, Rank rank)
{
    enum { HALVES, STAYING, DWORDS };
    for (unsigned round = HALVES; round <= DWORDS; round++) {
        for (uint32_t i = 0; i < pl->moved.count; i++) {
            uint32_t id = pl->moved.items[i].cell;
            unsigned from = pl->moved.items[i].from;
            if (pl->cells[id].reg != NO_REGISTER || rank_of(pl, id) != rank ||
                (pl->cells[id].units == 1) != (round == HALVES))
                continue;
            if (round != STAYING)
                ENSURE(pl->p->shader->context, put_anywhere(pl, id, false));
            else if (rank == RANK_WIDE && is_empty(pl, from, 2))
                placement_put(pl, id, from);
        }
    }
}

static void lay_out_again(Placement *pl, const StepOperands *operands)
{
    for (unsigned unit = 0; unit < MAX_FILE_UNITS; unit++) {
        if (pl->owner[unit] != NO_CELL)
            lift_to_move(pl, pl->owner[unit]);
    }
    memset(pl->locked, 0, sizeof(pl->locked));
    memset(pl->taken, 0, sizeof(pl->taken));
    for (Rank rank = RANK_FIXED; rank <= RANK_WIDE; rank++) {
        lay_out_operands(pl, operands, rank);
        lay_out_cells(pl, rank);
    }
    const CellRun *first_def = &operands->runs[operands->use_count];
    if (operands->def_count && first_def->is_tied)
        pl->def_regs[0] = pl->cells[first_def->cell].reg;
}

void placement_split(Placement *pl, const CellStep *step)
{
    memset(pl->locked, 0, sizeof(pl->locked));
    cells_find_operands(pl->p, step, &pl->operands);
    if (!place_uses(pl, &pl->operands) || !place_defs(pl, step))
        lay_out_again(pl, &pl->operands);
}
