/* Cuts merge sets into cells: dwords, and halves where some member or piece starts or ends in a dword. */
#include "codegen/regalloc/cells.h"

enum { WIDEST_SET = 256, SMALL_SHADER = 1024 };

/* The offset of a set's first cell: even with respect to its alignment. */
static int set_base(const MergeSet *set)
{
    return set->low - (set->align > 1 && (set->low - set->anchor) & 1);
}

static unsigned place_in_set(const CellProgram *p, const Value *value)
{
    const Membership *member = &p->sets[value->id];
    return member->set ? (unsigned)(member->offset - set_base(member->set)) : 0;
}

static bool is_aligned(const CellProgram *p, const Value *value)
{
    const RegisterClass *cls = &p->classes[value->cls];
    return cls->align > 1 || ir_class_align(cls, ir_units(value)) > 1;
}

static bool starts_dword(const CellProgram *p, const Value *value, unsigned unit)
{
    return is_aligned(p, value) && (place_in_set(p, value) + unit) % 2 == 0;
}

bool cells_go_by_dwords(const CellProgram *p, const Piece *piece, unsigned at)
{
    const Value *from = piece->from->value;
    return at + 2 <= piece->units && starts_dword(p, piece->to, piece->to_offset + at) &&
           (!from || starts_dword(p, from, piece->from_offset + at));
}

/* Makes two halves of the dword that holds `unit` of the set. */
static void halve(const CellProgram *p, MergeSet *set, unsigned unit)
{
    ENSURE(p->shader->context, unit < WIDEST_SET);
    if (!set->halved)
        set->halved = bitset_new(p->arena, WIDEST_SET / 2);
    bitset_add(set->halved, unit / 2);
}

/* The cut is noted in the value's set, so it may have to be given one. */
static void cut_out_half(const CellProgram *p, Value *value, unsigned unit)
{
    if (!value || !is_aligned(p, value))
        return;
    if (!p->sets[value->id].set)
        merge_set_new(p->shader, p->sets, value, 1);
    halve(p, p->sets[value->id].set, place_in_set(p, value) + unit);
}

static void cut_pieces(const CellProgram *p, const Webs *webs, const InstrList *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (!(webs->classes.items[list->items[i]->index] & p->own_classes))
            continue;
        for (Piece piece = {0}; next_piece(list->items[i], &piece);) {
            for (unsigned at = 0; cells_own_class(p, piece.to->cls) && at < piece.units; at++) {
                if (cells_go_by_dwords(p, &piece, at)) {
                    at++;
                    continue;
                }
                cut_out_half(p, piece.to, piece.to_offset + at);
                cut_out_half(p, piece.from->value, piece.from_offset + at);
            }
        }
    }
}

/* Returns the range that the set's classes confine it to, or 0. */
static unsigned cut_at_members(const CellProgram *p, MergeSet *set)
{
    unsigned range = 0;
    for (uint32_t i = 0; i < set->members.count; i++) {
        const Value *member = set->members.items[i].value;
        range = range ? range : p->classes[member->cls].range;
        if (set->align == 1)
            continue;
        unsigned start = place_in_set(p, member);
        unsigned end = start + ir_units(member);
        for (unsigned unit = start; !is_aligned(p, member) && unit < end; unit++)
            halve(p, set, unit);
        if (end % 2)
            halve(p, set, end);
    }
    return range;
}

/* Returns the first cell. */
static inline uint32_t add_group(CellProgram *p, CellGroup group, const uint64_t *halved, unsigned range)
{
    bool among_halves = group.units % 2 || group.align == 1 || halved;
    if (!range && among_halves)
        range = p->classes[p->shader->target->family->files[p->file].half_class].range;
    while (p->cells.count + (among_halves ? group.units : group.units / 2U) > p->cells.capacity)
        p->cells.items = vec_grow(p->arena, p->cells.items, &p->cells.capacity, sizeof(Cell));
    Cell *first = &p->cells.items[p->cells.count];
    Cell *cell = first;
    for (unsigned offset = 0; offset < group.units; offset += cell++->units) {
        *cell = p->cells.items[NO_CELL];
        cell->group = p->groups.count;
        cell->among_halves = among_halves;
        cell->is_narrow = range != 0;
        cell->offset = (uint16_t)offset;
        if (among_halves && (group.align == 1 || offset % 2 || offset + 1 == group.units ||
                             (halved && bitset_has(halved, offset / 2))))
            cell->units = 1;
    }
    group.first_cell = p->cells.count;
    group.cell_count = (uint16_t)(cell - first);
    p->cells.count += group.cell_count;
    PUSH(p->arena, p->groups, group);
    if (among_halves)
        p->has_halves = true;
    if (range)
        p->narrow_range = MIN(p->narrow_range, range);
    return group.first_cell;
}

void cells_give_group(CellProgram *p, const Value *value)
{
    MergeSet *set = p->sets[value->id].set;
    if (!set) {
        const RegisterClass *cls = &p->classes[value->cls];
        unsigned units = ir_units(value);
        CellGroup group = {.units = (uint16_t)units, .align = (uint8_t)ir_class_align(cls, units)};
        p->first_cell[value->id] = add_group(p, group, NULL, cls->range);
        return;
    }
    int base = set_base(set);
    ENSURE(p->shader->context, set->high - base <= WIDEST_SET);
    unsigned range = p->may_cut ? cut_at_members(p, set) : 0;
    CellGroup group = {.units = (uint16_t)(set->high - base),
                       .align = (uint8_t)set->align,
                       .phase = (uint8_t)((unsigned)(base - set->anchor) & (set->align - 1U))};
    uint32_t first = add_group(p, group, set->halved, range);
    set->has_cells = true;
    for (const SetMember *member = set->members.items, *end = member + set->members.count; member < end;
         member++) {
        uint32_t id = member->value->id;
        p->first_cell[id] = cell_at(p, first, (unsigned)(p->sets[id].offset - base));
    }
}

/* A small shader is not worth counting, as room that is left unused costs little. */
static uint32_t estimate_steps(const CellProgram *p, const Webs *webs)
{
    if (webs->classes.count < SMALL_SHADER)
        return webs->classes.count + 16;
    uint32_t count = 0;
    for (uint32_t i = 0; i < webs->classes.count; i++)
        count += (webs->classes.items[i] & p->own_classes) != 0;
    return count + count / 8 + 16;
}

CellProgram *cells_new(Shader *shader, Webs *webs, Membership *sets, unsigned file)
{
    Arena *arena = &shader->context->scratch;
    const MachineInfo *machine = shader->machine;
    CellProgram *p = RAW_ARRAY(arena, CellProgram, 1);
    *p = (CellProgram){.shader = shader,
                       .arena = arena,
                       .classes = machine->classes,
                       .file = file,
                       .cfg = machine->file_cfg[file],
                       .sets = sets,
                       .finder = &webs->finders[machine->file_cfg[file]],
                       .narrow_range = MAX_FILE_UNITS};
    for (unsigned cls = 1; cls < machine->class_count; cls++) {
        if (p->classes[cls].file != file || p->classes[cls].pinned)
            continue;
        p->own_classes |= 1U << cls;
        p->dword_classes |= (uint32_t)(p->classes[cls].align == 2 && !p->classes[cls].range) << cls;
        p->may_cut |= webs->used_classes >> cls & 1 && (p->classes[cls].align == 1 || p->classes[cls].range);
    }
    p->first_cell = RAW_ARRAY(arena, uint32_t, shader->value_count);
    /* There is about a cell for each value, or each step; room for those spares most of the copying. */
    p->step_estimate = estimate_steps(p, webs);
    RESERVE(arena, p->cells, MIN(webs->value_counts[file] + 16, p->step_estimate));
    /* Cell 0 is the pattern for the others. */
    PUSH(arena, p->cells,
         (Cell){.group = LONE_DWORD_GROUP, .next_def = NO_POSITION, .units = 2, .home = NO_REGISTER});
    RESERVE(arena, p->groups, p->cells.capacity / 4 + 8);
    PUSH(arena, p->groups, (CellGroup){.cell_count = 1, .units = 2, .align = 2});
    p->may_cut |= webs->has_half_pieces && shader->target->family->files[file].half_class;
    if (p->may_cut) {
        cut_pieces(p, webs, &webs->splits);
        cut_pieces(p, webs, &webs->copies);
        cut_pieces(p, webs, &webs->collects);
    }
    return p;
}
