/* Finding registers for one step's operands, by ever stronger means: the operand's home; a free run that
 * no other cell will want in time; any free run; a run cleared by moving cells aside; and last a new
 * layout of the whole file, which the safe demand leaves room for. */
#include "codegen/regalloc/placement.h"

static const Cell *cell_of(const Placement *pl, uint32_t id)
{
    return &pl->p->cells.items[id];
}

static void mark_taken(Placement *pl, unsigned reg, unsigned units)
{
    for (unsigned unit = reg; unit < reg + units; unit++)
        bitset_add(pl->taken, unit);
}

static uint32_t next_def(const Placement *pl, uint32_t cell)
{
    return cell_next_def(pl->p, &pl->p->cells.items[cell], pl->position);
}

void placement_set_home(Placement *pl, uint32_t cell, unsigned reg)
{
    pl->places[cell].home = (uint16_t)reg;
    if (next_def(pl, cell) == NO_POSITION)
        return;
    for (unsigned unit = reg; unit < reg + cell_of(pl, cell)->units; unit++) {
        uint32_t rival = pl->claimant[unit];
        if (rival == NO_CELL || next_def(pl, rival) == NO_POSITION ||
            unit - pl->places[rival].home >= cell_of(pl, rival)->units ||
            cell_of(pl, rival)->last < cell_of(pl, cell)->last)
            pl->claimant[unit] = cell;
    }
}

static void lift_to_move(Placement *pl, uint32_t cell)
{
    if (pl->places[cell].from == NO_REGISTER) {
        pl->places[cell].from = pl->places[cell].reg;
        PUSH(pl->p->arena, pl->moved, cell);
    }
    placement_lift(pl, cell);
}

static void lock(Placement *pl, unsigned reg, unsigned units)
{
    for (unsigned unit = reg; unit < reg + units; unit++)
        pl->locked_at[unit] = pl->position;
}

static bool is_locked(const Placement *pl, unsigned unit)
{
    return pl->locked_at[unit] == pl->position;
}

static unsigned top_for(const Placement *pl, uint32_t cell, unsigned top)
{
    return cell_of(pl, cell)->is_narrow ? MIN(top, pl->p->narrow_range) : top;
}

static unsigned offset_in(const Placement *pl, const Operand *operand, uint32_t cell)
{
    return (unsigned)cell_of(pl, cell)->offset - cell_of(pl, operand->cell)->offset;
}

static bool may_start_at(const Placement *pl, const Operand *operand, unsigned reg, unsigned top)
{
    if (operand->is_fixed)
        return reg == operand->reg;
    unsigned extra = reg - pl->file->extra_start;
    bool in_range = reg < MAX_FILE_UNITS &&
                    (reg + operand->units <= top_for(pl, operand->cell, top) ||
                     (reg >= pl->file->extra_start && extra + operand->units <= pl->file->extra_units));
    return in_range && (reg & (operand->align - 1U)) == operand->phase;
}

/* The lowest run for the operand that holds nothing and is not locked, or NO_REGISTER. */
static unsigned find_empty(const Placement *pl, const Operand *operand, unsigned top)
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
    uint8_t units = cell_of(pl, cell)->units;
    Operand alone = {.cell = cell, .count = 1, .units = units, .align = units};
    unsigned reg = pl->places[cell].home;
    if (!may_go_home || !may_start_at(pl, &alone, reg, pl->wanted) || !is_empty(pl, reg, units))
        reg = find_empty(pl, &alone, pl->limit);
    if (reg != NO_REGISTER)
        placement_put(pl, cell, reg);
    return reg != NO_REGISTER;
}

/* How many moves it takes to have the operand at `reg`, or UINT32_MAX if it cannot be there. */
static unsigned cost_at(const Placement *pl, const Operand *operand, bool is_def, unsigned reg)
{
    unsigned cost = 0;
    for (unsigned unit = reg; unit < reg + operand->units; unit++) {
        uint32_t owner = pl->owner[unit];
        bool is_dying = owner != NO_CELL && !bitset_has(pl->taken, unit);
        if (is_locked(pl, unit) && !(is_def && is_dying && !operand->is_early))
            return UINT32_MAX;
        if (owner == NO_CELL || is_dying || (!is_def && owner - operand->cell < operand->count))
            continue;
        cost += pl->p->groups.items[cell_of(pl, owner)->group].cell_count > 1 ? 3 : 2;
        /* A narrow cell may find no room, and then everything would have to move. */
        cost += cell_of(pl, owner)->is_narrow && pl->p->narrow_range < pl->limit ? 6 : 0;
    }
    for (uint32_t id = operand->cell; !is_def && id < operand->cell + operand->count; id++)
        cost += pl->places[id].reg == reg + offset_in(pl, operand, id) ? 0 : 2U * cell_of(pl, id)->units;
    return cost;
}

static unsigned find_cheapest(const Placement *pl, const Operand *operand, bool is_def, unsigned top)
{
    if (operand->is_fixed)
        return cost_at(pl, operand, is_def, operand->reg) == UINT32_MAX ? NO_REGISTER : operand->reg;
    unsigned best = NO_REGISTER;
    unsigned least = UINT32_MAX;
    top = top_for(pl, operand->cell, top);
    for (unsigned reg = operand->phase; least && reg + operand->units <= top; reg += operand->align) {
        unsigned cost = cost_at(pl, operand, is_def, reg);
        if (cost < least) {
            least = cost;
            best = reg;
        }
    }
    return best;
}

/* Clears the cheapest run for the operand, and moves a use into it. If this fails, cells are left lifted. */
static unsigned clear_run(Placement *pl, const Operand *operand, bool is_def)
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

static bool is_in_place(const Placement *pl, const Operand *use)
{
    unsigned reg = pl->places[use->cell].reg;
    for (uint32_t id = use->cell + 1; id < use->cell + use->count; id++) {
        if (pl->places[id].reg != reg + offset_in(pl, use, id))
            return false;
    }
    return may_start_at(pl, use, reg, pl->limit);
}

static bool place_uses(Placement *pl, const Step *step)
{
    bool all_in_place = true;
    FOR_USES_OF_STEP (use, step) {
        if (use->is_fixed && !is_in_place(pl, use) && clear_run(pl, use, false) == NO_REGISTER)
            return false;
        if (use->is_fixed)
            lock(pl, use->reg, use->units);
    }
    FOR_USES_OF_STEP (use, step) {
        if (is_in_place(pl, use))
            lock(pl, pl->places[use->cell].reg, use->units);
        else
            all_in_place = false;
    }
    for (const Operand *use = step->operands; !all_in_place && use < step->operands + step->use_count;
         use++) {
        if (is_in_place(pl, use))
            lock(pl, pl->places[use->cell].reg, use->units);
        else if (clear_run(pl, use, false) == NO_REGISTER)
            return false;
    }
    return true;
}

static bool is_free_for(const Placement *pl, const Operand *def, unsigned reg, unsigned top)
{
    if (!may_start_at(pl, def, reg, top))
        return false;
    for (unsigned unit = reg; unit < reg + def->units; unit++) {
        if (bitset_has(pl->taken, unit) || (def->is_early && pl->owner[unit] != NO_CELL))
            return false;
    }
    return true;
}

/* Whether the cell could stay at `reg` from `start` to the end of its life, as far as is known. */
static bool could_stay(const Placement *pl, uint32_t id, unsigned reg, uint32_t start)
{
    const Cell *cell = cell_of(pl, id);
    for (unsigned unit = reg; unit < reg + cell->units; unit++) {
        uint32_t owner = pl->owner[unit];
        uint32_t rival = pl->claimant[unit];
        if (start > pl->position && owner != NO_CELL && owner != id && cell_of(pl, owner)->last > start)
            return false;
        if (rival != NO_CELL && rival != id && cell_of(pl, rival)->last > start &&
            next_def(pl, rival) < cell->last)
            return false;
    }
    return true;
}

static bool suits_operand(const Placement *pl, const Operand *def, unsigned reg)
{
    FOR_CELLS (id, def) {
        if (!could_stay(pl, id, reg + offset_in(pl, def, id), pl->position))
            return false;
    }
    return true;
}

/* Whether the rest of the group, as yet undefined, would fit around the operand. */
static bool suits_group(const Placement *pl, const Operand *def, unsigned reg)
{
    const Group *group = &pl->p->groups.items[cell_of(pl, def->cell)->group];
    if (group->cell_count == def->count)
        return (reg & (group->align - 1U)) == group->phase;
    unsigned base = reg - cell_of(pl, def->cell)->offset;
    if (base > reg || (base & (group->align - 1U)) != group->phase ||
        base + group->units > top_for(pl, def->cell, pl->wanted))
        return false;
    for (uint32_t id = group->first_cell; id < group->first_cell + group->cell_count; id++) {
        if (id - def->cell >= def->count && next_def(pl, id) != NO_POSITION &&
            !could_stay(pl, id, base + cell_of(pl, id)->offset, next_def(pl, id)))
            return false;
    }
    return true;
}

typedef enum Care { CARE_FOR_GROUP, CARE_FOR_OPERAND, CARE_FOR_NOTHING } Care;

static inline bool is_good(const Placement *pl, const Operand *def, unsigned reg, unsigned top, Care care)
{
    /* Most values are a dword on their own, and most registers are unclaimed. */
    if (def->is_lone && reg < top && !(reg % 2) && pl->claimant[reg] == NO_CELL &&
        pl->claimant[reg + 1] == NO_CELL)
        return !(pl->taken[reg / 64] >> reg % 64 & 3);
    return is_free_for(pl, def, reg, top) && (care > CARE_FOR_OPERAND || suits_operand(pl, def, reg)) &&
           (care > CARE_FOR_GROUP || suits_group(pl, def, reg));
}

static unsigned search(const Placement *pl, const Operand *def, unsigned from, unsigned top, Care care)
{
    uint64_t starts = def->align > 1 && def->phase % 2 == 0 ? UINT64_C(0x5555555555555555) : UINT64_MAX;
    for (unsigned word = from / 64; word * 64 < top; word++) {
        uint64_t free = ~pl->taken[word] & starts & (word == from / 64 ? ~low_mask(from % 64) : UINT64_MAX);
        for (; free; free &= free - 1) {
            unsigned reg = word * 64 + lowest_bit(free);
            if (reg >= top)
                break;
            if (is_good(pl, def, reg, top, care))
                return reg;
        }
    }
    return NO_REGISTER;
}

/* From `floor` up; in a round-robin file, starting where the last search there ended. */
static unsigned search_around(Placement *pl, const Operand *def, unsigned floor, Care care)
{
    unsigned *rover = &pl->rovers[floor != 0];
    unsigned top = top_for(pl, def->cell, pl->wanted);
    unsigned reg = *rover > floor ? search(pl, def, *rover, top, care) : NO_REGISTER;
    if (reg == NO_REGISTER)
        reg = search(pl, def, floor, top, care);
    if (reg != NO_REGISTER && pl->file->round_robin)
        *rover = reg + def->units;
    return reg;
}

static unsigned choose_free(Placement *pl, const Step *step, const Operand *def)
{
    unsigned home = pl->places[def->cell].home;
    if (def->is_fixed)
        return is_free_for(pl, def, def->reg, pl->limit) ? def->reg : NO_REGISTER;
    if (home != NO_REGISTER && step->kind != STEP_RELOAD && is_free_for(pl, def, home, pl->limit))
        return home;
    if (home != NO_REGISTER && is_good(pl, def, home, pl->wanted, CARE_FOR_OPERAND))
        return home;
    if (def->reg != NO_REGISTER && is_good(pl, def, def->reg, pl->limit, CARE_FOR_OPERAND) &&
        pl->p->groups.items[cell_of(pl, def->cell)->group].cell_count == def->count)
        return def->reg;
    Care care = home == NO_REGISTER ? CARE_FOR_GROUP : CARE_FOR_OPERAND;
    FOR_USES_OF_STEP (use, step) {
        if (use->is_hint && is_good(pl, def, pl->places[use->cell].reg, pl->wanted, care))
            return pl->places[use->cell].reg;
    }
    unsigned range = pl->p->narrow_range;
    bool spares_range = range < pl->wanted && !cell_of(pl, def->cell)->is_narrow;
    for (; care <= CARE_FOR_NOTHING; care++) {
        unsigned reg = spares_range ? search_around(pl, def, range, care) : NO_REGISTER;
        if (reg == NO_REGISTER)
            reg = search_around(pl, def, 0, care);
        if (reg != NO_REGISTER)
            return reg;
    }
    return NO_REGISTER;
}

/* Lets definitions have the registers of the cells that die, or takes that back. */
static inline void offer_dying_registers(Placement *pl, const Step *step, bool offered)
{
    FOR_USES_OF_STEP (use, step) {
        for (uint64_t dies = use->dies; dies; dies &= dies - 1) {
            uint32_t id = use->cell + lowest_bit(dies);
            unsigned reg = pl->places[id].reg;
            uint64_t bits = (uint64_t)(cell_of(pl, id)->units * 2 - 1) << reg % 64;
            pl->taken[reg / 64] = offered ? pl->taken[reg / 64] & ~bits : pl->taken[reg / 64] | bits;
        }
    }
}

/* The usual case, in which nothing has to move, and so nothing has to be locked. */
static bool place_without_moves(Placement *pl, const Step *step)
{
    FOR_USES_OF_STEP (use, step) {
        bool is_anywhere = use->count == 1 && use->align == use->units && !use->is_fixed;
        if (!is_anywhere && !is_in_place(pl, use))
            return false;
    }
    if (step->def_count != 1)
        return !step->def_count;
    const Operand *def = &step->operands[step->use_count];
    offer_dying_registers(pl, step, true);
    pl->def_regs[0] = (uint16_t)(def->is_tied ? pl->places[def->cell].reg : choose_free(pl, step, def));
    if (pl->def_regs[0] == NO_REGISTER)
        offer_dying_registers(pl, step, false);
    return pl->def_regs[0] != NO_REGISTER;
}

static bool place_defs(Placement *pl, const Step *step)
{
    offer_dying_registers(pl, step, true);
    const Operand *defs = step->operands + step->use_count;
    for (unsigned constrained = 2; constrained--;) {
        for (unsigned i = 0; i < step->def_count; i++) {
            const Operand *def = &defs[i];
            if ((def->is_tied || def->is_fixed) != constrained)
                continue;
            unsigned reg = def->is_tied ? pl->places[def->cell].reg : choose_free(pl, step, def);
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
    return cell_of(pl, cell)->is_narrow && pl->p->narrow_range < pl->limit ? RANK_NARROW : RANK_WIDE;
}

static void lay_out_operands(Placement *pl, const Step *step, Rank rank)
{
    for (unsigned i = 0; i < step->use_count + step->def_count; i++) {
        const Operand *operand = &step->operands[i];
        bool is_def = i >= step->use_count;
        if ((operand->is_fixed ? RANK_FIXED : rank_of(pl, operand->cell)) != rank ||
            (is_def && operand->is_tied))
            continue;
        unsigned reg = operand->is_fixed ? operand->reg : find_empty(pl, operand, pl->limit);
        ENSURE(pl->p->shader->context, reg != NO_REGISTER);
        lock(pl, reg, operand->units);
        if (is_def)
            pl->def_regs[i - step->use_count] = (uint16_t)reg;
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
            uint32_t id = pl->moved.items[i];
            const CellPlace *place = &pl->places[id];
            if (place->reg != NO_REGISTER || rank_of(pl, id) != rank ||
                (cell_of(pl, id)->units == 1) != (round == HALVES))
                continue;
            if (round != STAYING)
                ENSURE(pl->p->shader->context, put_anywhere(pl, id, false));
            else if (rank == RANK_WIDE && is_empty(pl, place->from, 2))
                placement_put(pl, id, place->from);
        }
    }
}

static void lay_out_again(Placement *pl, const Step *step)
{
    for (unsigned unit = 0; unit < MAX_FILE_UNITS; unit++) {
        if (pl->owner[unit] != NO_CELL)
            lift_to_move(pl, pl->owner[unit]);
        pl->locked_at[unit] = 0;
    }
    memset(pl->taken, 0, sizeof(pl->taken));
    for (Rank rank = RANK_FIXED; rank <= RANK_WIDE; rank++) {
        lay_out_operands(pl, step, rank);
        lay_out_cells(pl, rank);
    }
    const Operand *first_def = &step->operands[step->use_count];
    if (step->def_count && first_def->is_tied)
        pl->def_regs[0] = pl->places[first_def->cell].reg;
}

void placement_prepare(Placement *pl, const Step *step)
{
    if (!place_without_moves(pl, step) && (!place_uses(pl, step) || !place_defs(pl, step)))
        lay_out_again(pl, step);
}
