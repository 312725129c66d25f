/* Cuts merge sets into cells, and instructions into steps over them. */
#include "codegen/regalloc/cells.h"

enum { WIDEST_SET = 256 };

typedef struct Cutter {
    CellProgram *p;
    const Membership *sets;
    const RegisterClass *classes;
    uint32_t own_classes; /* a bit for each that is allocated in this file */
    /* By MergeSet.tag - 1: a bit for each dword that is used as two halves. */
    VEC(struct Halved {
        uint64_t dwords[WIDEST_SET / 128 + 1];
        bool has_cells;
    })
    halved;
} Cutter;

static inline bool is_ours(const Cutter *c, const Value *value)
{
    return c->own_classes >> value->cls & 1;
}

/* The offset of a set's first cell: even with respect to its alignment. */
static int set_base(const MergeSet *set)
{
    return set->low - (set->align > 1 && (set->low - set->anchor) % 2);
}

static struct Halved *halved_of(Cutter *c, MergeSet *set)
{
    if (!set->tag) {
        ENSURE(c->p->shader->context, set->high - set_base(set) <= WIDEST_SET);
        PUSH(c->p->arena, c->halved, (struct Halved){0});
        set->tag = c->halved.count;
    }
    return &c->halved.items[set->tag - 1];
}

static unsigned place_in_set(const Cutter *c, const Value *value)
{
    const Membership *member = &c->sets[value->id];
    return member->set ? (unsigned)(member->offset - set_base(member->set)) : 0;
}

/* Makes a cell start at `unit` of the value. */
static void cut_at(Cutter *c, const Value *value, unsigned unit)
{
    unit += place_in_set(c, value);
    if (unit % 2)
        bitset_add(halved_of(c, c->sets[value->id].set)->dwords, unit / 2);
}

static bool is_aligned(const Cutter *c, const Value *value)
{
    return ir_class_align(&c->classes[value->cls], ir_units(value)) > 1;
}

static bool starts_dword(const Cutter *c, const Value *value, unsigned unit)
{
    return is_aligned(c, value) && (place_in_set(c, value) + unit) % 2 == 0;
}

static bool goes_by_dwords(const Cutter *c, const Piece *piece, unsigned at)
{
    const Value *from = piece->from->value;
    return at + 2 <= piece->units && starts_dword(c, piece->to, piece->to_offset + at) &&
           (!from || starts_dword(c, from, piece->from_offset + at));
}

/* Every value that a piece cuts is put in a set, where the cut can be noted. */
static void cut_pieces(Cutter *c, Membership *sets, const Instr *instr)
{
    for (Piece piece = {0}; next_piece(instr, &piece);) {
        for (unsigned at = 0; is_ours(c, piece.to) && at < piece.units; at++) {
            if (goes_by_dwords(c, &piece, at)) {
                at++;
                continue;
            }
            Value *ends[2] = {piece.to, piece.from->value};
            for (unsigned e = 0; e < 2 && ends[e]; e++) {
                Membership *member = &sets[ends[e]->id];
                if (!member->set) {
                    MergeSet *set = member->set = NEW(c->p->arena, MergeSet);
                    PUSH(c->p->arena, set->members, (Member){.value = ends[e]});
                    set->high = (int32_t)ir_units(ends[e]);
                    set->align = (uint16_t)ir_class_align(&c->classes[ends[e]->cls], ir_units(ends[e]));
                }
                cut_at(c, ends[e], (e ? piece.from_offset : piece.to_offset) + at);
                cut_at(c, ends[e], (e ? piece.from_offset : piece.to_offset) + at + 1);
            }
        }
    }
}

static void add_group(Cutter *c, Group group, const uint64_t *halved, unsigned range)
{
    CellProgram *p = c->p;
    group.first_cell = p->cells.count;
    if (!range && (group.units % 2 || group.align == 1 || (halved && (halved[0] || halved[1]))))
        range = c->classes[p->shader->target->family->files[p->file].half_class].range;
    for (unsigned offset = 0; offset < group.units;) {
        bool is_half = group.align == 1 || offset % 2 || offset + 1 == group.units ||
                       (halved && bitset_has(halved, offset / 2));
        unsigned units = is_half ? 1 : 2;
        PUSH(p->arena, p->cells,
             (Cell){.group = p->groups.count,
                    .offset = (uint16_t)offset,
                    .units = (uint8_t)units,
                    .is_narrow = range != 0});
        p->has_halves |= units == 1;
        offset += units;
    }
    group.cell_count = (uint16_t)(p->cells.count - group.first_cell);
    PUSH(p->arena, p->groups, group);
    if (range)
        p->narrow_range = MIN(p->narrow_range, range);
}

static uint32_t cell_at(const CellProgram *p, uint32_t from, unsigned units)
{
    if (!p->has_halves)
        return from + units / 2;
    while (units)
        units -= p->cells.items[from++].units;
    return from;
}

static void give_cells(Cutter *c, const Value *value)
{
    CellProgram *p = c->p;
    MergeSet *set = c->sets[value->id].set;
    if (!set) {
        const RegisterClass *cls = &c->classes[value->cls];
        unsigned units = ir_units(value);
        p->first_cell[value->id] = p->cells.count;
        if (units == 2 && cls->align == 2 && !cls->range) {
            Cell *cell = PUSH_ZEROED(p->arena, p->cells);
            cell->group = p->groups.count;
            cell->units = 2;
            PUSH(p->arena, p->groups, (Group){0, 1, 2, 2, 0});
            LAST(p->groups).first_cell = p->cells.count - 1;
            return;
        }
        add_group(c, (Group){.units = (uint16_t)units, .align = (uint8_t)ir_class_align(cls, units)}, NULL,
                  cls->range);
        return;
    }
    if (halved_of(c, set)->has_cells)
        return;
    unsigned range = 0;
    for (uint32_t i = 0; i < set->members.count; i++) {
        const Value *member = set->members.items[i].value;
        for (unsigned unit = 0; !is_aligned(c, member) && unit < ir_units(member); unit++)
            cut_at(c, member, unit);
        cut_at(c, member, ir_units(member));
        range = range ? range : c->classes[member->cls].range;
    }
    uint32_t first = p->cells.count;
    int base = set_base(set);
    Group group = {.units = (uint16_t)(set->high - base),
                   .align = (uint8_t)set->align,
                   .phase = (uint8_t)((unsigned)(base - set->anchor) & (set->align - 1U))};
    add_group(c, group, halved_of(c, set)->dwords, range);
    halved_of(c, set)->has_cells = true;
    for (uint32_t i = 0; i < set->members.count; i++)
        p->first_cell[set->members.items[i].value->id] =
            cell_at(p, first, place_in_set(c, set->members.items[i].value));
}

static inline Operand run_of_cells(const CellProgram *p, const Value *value, unsigned offset, unsigned units)
{
    uint32_t cell = cell_at(p, p->first_cell[value->id], offset);
    uint32_t count = cell_at(p, cell, units) - cell;
    ENSURE(p->shader->context, count <= MOST_OPERAND_CELLS);
    return (Operand){.cell = cell,
                     .count = (uint8_t)count,
                     .units = (uint8_t)units,
                     .align = units > 1 ? 2 : 1,
                     .reg = NO_REGISTER};
}

/* Operands are filled in where they will stay: copying one just written field by field stalls the processor.
 */
static inline void set_whole_value(const Cutter *c, Operand *operand, const Value *value)
{
    uint32_t first = c->p->first_cell[value->id];
    unsigned units = ir_units(value);
    bool is_dword = units == 2 && c->p->cells.items[first].units == 2;
    uint32_t count = is_dword ? 1 : cell_at(c->p, first, units) - first;
    ENSURE(c->p->shader->context, count <= MOST_OPERAND_CELLS);
    memset(operand, 0, sizeof(*operand));
    operand->cell = first;
    operand->count = (uint8_t)count;
    operand->units = (uint8_t)units;
    operand->align = (uint8_t)(is_dword ? 2 : ir_class_align(&c->classes[value->cls], units));
    operand->reg = NO_REGISTER;
}

static void add_piece_steps(Cutter *c, Steps *steps, Instr *instr, const Piece *piece)
{
    CellProgram *p = c->p;
    const Src *from = piece->from;
    if (from->value && cell_at(p, p->first_cell[from->value->id], piece->from_offset) ==
                           cell_at(p, p->first_cell[piece->to->id], piece->to_offset))
        return;
    for (unsigned at = 0, units; at < piece->units; at += units) {
        units = goes_by_dwords(c, piece, at) ? 2 : 1;
        Step step = {instr, RAW_ARRAY(p->arena, Operand, 2), .kind = STEP_UNDEF, .def_count = 1};
        if (from->value) {
            step.kind = STEP_COPY;
            step.operands[step.use_count++] = run_of_cells(p, from->value, piece->from_offset + at, units);
            step.operands[0].is_hint = true;
        } else if (from->kind == SRC_CONSTANT && piece->from_offset + at < 4) {
            step.kind = STEP_CONSTANT;
            step.constant =
                (uint32_t)(from->constant >> 16 * (piece->from_offset + at) & low_mask(16 * units));
        }
        Operand *def = &step.operands[step.use_count];
        *def = run_of_cells(p, piece->to, piece->to_offset + at, units);
        if (piece->to->flags & (VALUE_FIXED | VALUE_PREFERS)) {
            def->reg = (uint16_t)(piece->to->reg + piece->to_offset + at);
            def->is_fixed = piece->to->flags & VALUE_FIXED;
        }
        PUSH(p->arena, *steps, step);
    }
}

/* Uses that share cells become one, as the cells can be in only one place. */
static void merge_use(const CellProgram *p, Step *step, Operand use)
{
    for (unsigned i = 0; i < step->use_count; i++) {
        Operand other = step->operands[i];
        if (other.cell >= use.cell + use.count || use.cell >= other.cell + other.count)
            continue;
        const Cell *cells = p->cells.items;
        const Operand *stricter = other.align > use.align ? &other : &use;
        uint32_t first = MIN(use.cell, other.cell);
        uint32_t last = MAX(use.cell + use.count, other.cell + other.count) - 1;
        ENSURE(p->shader->context, last - first < MOST_OPERAND_CELLS && !use.is_fixed && !other.is_fixed);
        use = (Operand){
            .cell = first,
            .count = (uint8_t)(last - first + 1),
            .units = (uint8_t)(cells[last].offset + cells[last].units - cells[first].offset),
            .align = stricter->align,
            .phase =
                (uint8_t)((unsigned)(stricter->phase + cells[first].offset - cells[stricter->cell].offset) &
                          (stricter->align - 1U)),
            .reg = NO_REGISTER,
            .is_tied = use.is_tied || other.is_tied,
            .is_hint = use.is_hint || other.is_hint,
        };
        step->operands[i] = step->operands[--step->use_count];
        i = UINT32_MAX;
    }
    step->operands[step->use_count++] = use;
}

static void add_instr_step(Cutter *c, Steps *steps, Instr *instr)
{
    CellProgram *p = c->p;
    unsigned count = 0;
    IR_FOR_SRCS (src, instr)
        count += src->value && is_ours(c, src->value);
    IR_FOR_DESTS (dest, instr)
        count += is_ours(c, dest);
    if (!count)
        return;
    ENSURE(p->shader->context, count <= UINT8_MAX);
    Step *step = PUSH_ZEROED(p->arena, *steps);
    step->instr = instr;
    step->operands = RAW_ARRAY(p->arena, Operand, count);
    bool is_tied = false;
    IR_FOR_SRCS (src, instr) {
        if (!src->value || !is_ours(c, src->value))
            continue;
        Operand *use = &step->operands[step->use_count];
        set_whole_value(c, use, src->value);
        use->is_fixed = src->flags & SRC_FIXED;
        use->is_tied = src->flags & SRC_TIED;
        use->is_hint = src->flags & SRC_HINT;
        use->reg = use->is_fixed ? src->reg : NO_REGISTER;
        is_tied |= use->is_tied;
        bool shares = false;
        for (const Operand *other = step->operands; other < use; other++)
            shares |= other->cell < use->cell + use->count && use->cell < other->cell + other->count;
        if (shares)
            merge_use(p, step, *use);
        else
            step->use_count++;
    }
    IR_FOR_DESTS (dest, instr) {
        if (!is_ours(c, dest))
            continue;
        Operand *def = &step->operands[step->use_count + step->def_count++];
        set_whole_value(c, def, dest);
        def->is_fixed = dest->flags & VALUE_FIXED;
        def->is_early = dest->flags & VALUE_EARLY_CLOBBER;
        def->is_tied = is_tied && dest == instr->dests;
        def->reg = dest->flags & (VALUE_FIXED | VALUE_PREFERS) ? dest->reg : NO_REGISTER;
        def->is_lone = def->units == 2 && def->count == 1 && def->align == 2 && !c->sets[dest->id].set &&
                       !def->is_early && !c->classes[dest->cls].range;
    }
}

static void mark_phi(const Cutter *c, const Value *phi)
{
    Operand cells = {0};
    if (is_ours(c, phi))
        set_whole_value(c, &cells, phi);
    FOR_CELLS (id, &cells)
        c->p->cells.items[id].holds_phi = true;
}

Step cells_single_step(CellProgram *p, StepKind kind, Instr *before, uint32_t cell)
{
    uint8_t units = p->cells.items[cell].units;
    Operand *operand = RAW_ARRAY(p->arena, Operand, 1);
    *operand = (Operand){.cell = cell, .count = 1, .units = units, .align = units, .reg = NO_REGISTER};
    return (Step){before, operand, .kind = kind, .use_count = kind == STEP_SPILL,
                  .def_count = kind != STEP_SPILL};
}

CellProgram *cells_build(Shader *shader, Membership *sets, unsigned file)
{
    Arena *arena = &shader->context->scratch;
    CellProgram *p = NEW(arena, CellProgram);
    *p =
        (CellProgram){.shader = shader, .arena = arena, .file = file, .cfg = shader->machine->file_cfg[file]};
    p->narrow_range = MAX_FILE_UNITS;
    p->first_cell = RAW_ARRAY(arena, uint32_t, shader->value_count);
    p->blocks = NEW_ARRAY(arena, CellBlock, shader->block_count);
    /* The per-lane file has about a cell for each value; room for those spares most of the copying. */
    p->cells.capacity = p->groups.capacity = file ? 0 : shader->value_count;
    p->cells.items = RAW_ARRAY(arena, Cell, p->cells.capacity);
    p->groups.items = RAW_ARRAY(arena, Group, p->groups.capacity);
    Cutter c = {.p = p, .sets = sets, .classes = shader->machine->classes};
    for (unsigned cls = 1; cls < shader->machine->class_count; cls++)
        c.own_classes |= (uint32_t)(c.classes[cls].file == file && !c.classes[cls].pinned) << cls;
    for (Block *block = shader->target->family->files[file].half_class ? shader->first : NULL; block;
         block = block->next) {
        IR_FOR_INSTRS (instr, block) {
            if (is_copy_like(instr))
                cut_pieces(&c, sets, instr);
        }
    }
    IR_FOR_BLOCKS (block, shader) {
        Steps *steps = &p->blocks[block->index].steps;
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_DESTS (dest, instr) {
                if (is_ours(&c, dest))
                    give_cells(&c, dest);
            }
            if (instr->op == IR_PHI)
                mark_phi(&c, instr->dests);
            else if (!is_copy_like(instr))
                add_instr_step(&c, steps, instr);
            bool has_pieces = is_copy_like(instr) && (instr->op == IR_COPY || is_ours(&c, instr->dests));
            for (Piece piece = {0}; has_pieces && next_piece(instr, &piece);) {
                if (is_ours(&c, piece.to) && piece.to->uses)
                    add_piece_steps(&c, steps, instr, &piece);
            }
        }
    }
    return p;
}
