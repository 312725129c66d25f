/* Allocation proper: one walk over the blocks that gives each operand its register, and writes out the
 * moves, spills and reloads. A block starts with the file as one predecessor left it; the others are
 * brought into line by a parallel copy at their end. */
#include "codegen/regalloc/parallel_copy.h"
#include "codegen/regalloc/placement.h"

typedef struct CellMove {
    unsigned to, from, units;
} CellMove;

typedef struct Assigner {
    Placement pl;
    Shader *shader;
    CopyResolver resolver;
    VEC(CellMove) moves; /* a parallel copy, with no fan-out */
    const Block *previous;
    Instr *before;
    Instr *last_move;
    uint16_t ***edge_regs; /* by block and predecessor: where that edge leaves each live cell */
    uint16_t **entry_regs;
} Assigner;

static void set_dest(const Assigner *a, Value *dest, unsigned reg, unsigned units)
{
    dest->cls = units == 1 ? a->pl.file->half_class : a->pl.file->full_class;
    dest->type = units == 1 ? ir_scalar(16) : ir_vector(32, units / 2);
    dest->reg = (uint16_t)reg;
}

static void set_source(const Assigner *a, Src *src, unsigned reg, unsigned units)
{
    ir_set_src_register(src, units == 1 ? a->pl.file->half_class : a->pl.file->full_class, reg, units);
}

static Instr *emit(Assigner *a, IrOp op, unsigned dest_count, unsigned src_count)
{
    Instr *instr = ir_instr_new(a->shader, op, dest_count, src_count);
    instr->location = a->before->location;
    instr->flags = a->before->flags & INSTR_HEAD;
    ir_insert(ir_before(a->before), instr);
    return instr;
}

static bool is_small_integer(uint64_t constant)
{
    return constant + 1 <= 65;
}

/* Makes the move before it twice as wide instead, if the two are halves of an aligned one. */
static bool widens_last_move(Assigner *a, unsigned to, const Src *from)
{
    Instr *last = a->last_move;
    unsigned units = from->units;
    if (!last || last != a->before->prev || last->srcs->kind != from->kind || last->srcs->units != units ||
        units * 2 > MAX(a->pl.file->widest_move, 2U) || (last->dests->reg ^ to) != units)
        return false;
    if (from->kind == SRC_CONSTANT) {
        uint64_t low = to & units ? last->srcs->constant : from->constant;
        uint64_t both = low | (to & units ? from->constant : last->srcs->constant) << 16 * units;
        if (units > 1 && !is_small_integer(both))
            return false;
        ir_set_src_constant(last->srcs, both, units * 2);
    } else {
        if ((last->srcs->reg ^ from->reg) != units || (from->reg ^ to) & units)
            return false;
        set_source(a, last->srcs, from->reg & ~units, units * 2);
    }
    set_dest(a, last->dests, to & ~units, units * 2);
    return true;
}

static void emit_move(Assigner *a, unsigned to, const Src *from)
{
    if (widens_last_move(a, to, from))
        return;
    a->last_move = emit(a, IR_MOVE, 1, 1);
    set_dest(a, a->last_move->dests, to, from->units);
    ir_copy_src(a->last_move->srcs, from);
}

static void emit_copy(void *user, bool is_swap, uint32_t to, uint32_t from, unsigned units)
{
    Assigner *a = user;
    if (!is_swap) {
        Src src = {0};
        set_source(a, &src, from, units);
        emit_move(a, to, &src);
        return;
    }
    Instr *swap = emit(a, IR_SWAP, 2, 2);
    for (unsigned i = 0; i < 2; i++) {
        set_dest(a, &swap->dests[i], i ? from : to, units);
        set_source(a, &swap->srcs[i], i ? from : to, units);
    }
}

static void add_cell_move(Assigner *a, uint32_t cell, unsigned to, unsigned from)
{
    PUSH(a->pl.p->arena, a->moves, (CellMove){to, from, a->pl.p->cells.items[cell].units});
}

/* Writes a register that no half can reach. What it held, if that is still wanted, takes the source's place.
 */
static void move_beyond_halves(Assigner *a, CellMove *move)
{
    CellMove *reader = a->moves.items;
    while (reader < a->moves.items + a->moves.count &&
           (reader->from != move->to || reader->from == reader->to))
        reader++;
    bool is_wanted = reader < a->moves.items + a->moves.count;
    emit_copy(a, is_wanted, move->to, move->from, 2);
    if (is_wanted)
        reader->from = move->from;
    move->from = move->to;
}

/* The resolver may cut a dword in two, so moves to and from beyond the reach of halves go before and after.
 */
static void emit_moves(Assigner *a)
{
    unsigned reach = a->pl.p->narrow_range;
    if (!a->moves.count)
        return;
    if (!a->resolver.emit) {
        a->resolver = copy_resolver_new(a->pl.p->arena, MAX_FILE_UNITS);
        a->resolver.emit = emit_copy;
        a->resolver.user = a;
        a->resolver.pairs = true;
    }
    CellMove *end = a->moves.items + a->moves.count;
    for (CellMove *move = a->moves.items; move < end; move++) {
        if (move->to >= reach && move->to != move->from)
            move_beyond_halves(a, move);
    }
    for (const CellMove *move = a->moves.items; move < end; move++) {
        for (unsigned unit = 0; move->from < reach && unit < move->units; unit++)
            copy_resolver_add(&a->resolver, move->to + unit, move->from + unit);
    }
    copy_resolver_run(&a->resolver);
    for (const CellMove *move = a->moves.items; move < end; move++) {
        if (move->from >= reach && move->from != move->to)
            emit_copy(a, false, move->to, move->from, 2);
    }
    a->moves.count = 0;
}

static void emit_displacements(Assigner *a)
{
    Placement *pl = &a->pl;
    for (uint32_t i = 0; i < pl->moved.count; i++) {
        CellPlace *place = &pl->places[pl->moved.items[i]];
        add_cell_move(a, pl->moved.items[i], place->reg, place->from);
        place->from = NO_REGISTER;
    }
    pl->moved.count = 0;
    emit_moves(a);
}

/* A fixed operand keeps the register that it asked for, so the checker sees if it is not there. */
static void write_registers(Assigner *a, Instr *instr)
{
    const CellProgram *p = a->pl.p;
    const RegisterClass *classes = a->shader->machine->classes;
    IR_FOR_SRCS (src, instr) {
        if (src->value && classes[src->cls].file == p->file && !classes[src->cls].pinned &&
            !(src->flags & SRC_FIXED))
            src->reg = a->pl.places[p->first_cell[src->value->id]].reg;
    }
    unsigned index = 0;
    IR_FOR_DESTS (dest, instr) {
        if (classes[dest->cls].file != p->file || classes[dest->cls].pinned)
            continue;
        dest->reg = dest->flags & VALUE_FIXED ? dest->reg : a->pl.def_regs[index];
        index++;
    }
}

static void emit_step(Assigner *a, const Step *step)
{
    const Operand *operand = step->operands;
    struct FileUse *use = &a->shader->file_use[a->pl.p->file];
    unsigned from = a->pl.places[operand->cell].reg;
    unsigned to = a->pl.def_regs[0];
    if (step->kind == STEP_INSTR) {
        write_registers(a, step->instr);
    } else if (step->kind == STEP_COPY && to != from) {
        emit_copy(a, false, to, from, operand->units);
    } else if (step->kind == STEP_CONSTANT) {
        Src src = {0};
        ir_set_src_constant(&src, step->constant & low_mask(16U * operand->units), operand->units);
        emit_move(a, to, &src);
    } else if (step->kind == STEP_SPILL) {
        Instr *spill = emit(a, IR_SPILL, 0, 1);
        set_source(a, spill->srcs, from, operand->units);
        spill->imm.spill.slot = a->pl.p->cells.items[operand->cell].slot;
        use->spills++;
    } else if (step->kind == STEP_RELOAD) {
        Instr *reload = emit(a, IR_RELOAD, 1, 0);
        set_dest(a, reload->dests, to, operand->units);
        reload->imm.spill.slot = a->pl.p->cells.items[operand->cell].slot;
        use->reloads++;
    }
}

/* The first definition in a group decides where all its cells are at home. */
static void settle_group(Placement *pl, const Operand *def, unsigned reg)
{
    const Cell *cells = pl->p->cells.items;
    const Group *group = &pl->p->groups.items[cells[def->cell].group];
    unsigned base = reg - cells[def->cell].offset;
    bool fits =
        base <= reg && base + group->units <= pl->limit && (base & (group->align - 1U)) == group->phase;
    uint32_t first = fits ? group->first_cell : def->cell;
    for (uint32_t id = first; id < first + (fits ? group->cell_count : def->count); id++)
        placement_set_home(pl, id, base + cells[id].offset);
}

static void assign_step(Assigner *a, const Step *step)
{
    Placement *pl = &a->pl;
    const Cell *cells = pl->p->cells.items;
    /* A copy that nothing reads is left over from a vector with a dead component. */
    if (step->kind != STEP_INSTR && !step->use_count &&
        step->operands->dies == low_mask(step->operands->count))
        return;
    a->before = step->instr;
    placement_prepare(pl, step);
    if (pl->moved.count)
        emit_displacements(a);
    emit_step(a, step);
    FOR_USES_OF_STEP (use, step) {
        for (uint64_t dies = use->dies; dies; dies &= dies - 1)
            placement_lift(pl, use->cell + lowest_bit(dies));
    }
    const uint16_t *reg = pl->def_regs;
    FOR_DEFS_OF_STEP (def, step) {
        if (pl->places[def->cell].home == NO_REGISTER && !def->is_lone)
            settle_group(pl, def, *reg);
        FOR_CELLS (id, def) {
            placement_put(pl, id, (unsigned)*reg + cells[id].offset - cells[def->cell].offset);
            if (cell_dies(def, id))
                placement_lift(pl, id);
        }
        reg++;
    }
}

static void enter_block(Assigner *a, const Block *block)
{
    Placement *pl = &a->pl;
    const CellProgram *p = pl->p;
    const Edges *edges = &block->edges[p->cfg];
    /* Copies would make an empty arm cost a branch, so the smallest predecessor has its way. */
    uint16_t *regs = NULL;
    uint32_t fewest = UINT32_MAX;
    for (uint32_t e = 0; e < edges->preds.count; e++) {
        uint32_t steps = p->blocks[edges->preds.items[e]->index].steps.count;
        if (a->edge_regs[block->index][e] && (!regs || (!steps && fewest))) {
            regs = a->edge_regs[block->index][e];
            fewest = steps;
        }
    }
    a->entry_regs[block->index] = regs;
    const LiveSet *live = &p->live->live_in[block->index];
    /* A block that only the one before it leads to, and that is all that one leads to, finds all in place. */
    if (edges->preds.count == 1 && edges->preds.items[0] == a->previous &&
        !a->previous->edges[p->cfg].succs[1])
        return;
    for (unsigned word = 0; word < COUNT_OF(pl->taken); word++) {
        while (pl->taken[word])
            placement_lift(pl, pl->owner[word * 64 + lowest_bit(pl->taken[word])]);
    }
    for (uint32_t i = 0; i < live->count; i++)
        placement_put(pl, live->items[i], regs[i]);
}

static void leave_block(Assigner *a, const Block *block, const Block *succ)
{
    Placement *pl = &a->pl;
    const CellProgram *p = pl->p;
    const LiveSet *live = &p->live->live_in[succ->index];
    uint32_t edge = ir_pred_index(succ, p->cfg, block);
    uint16_t *regs = a->edge_regs[succ->index][edge] = RAW_ARRAY(p->arena, uint16_t, live->count);
    bool sets_homes = !edge && succ->edges[p->cfg].preds.count > 1;
    for (uint32_t i = 0; i < live->count; i++) {
        const CellPlace *place = &pl->places[live->items[i]];
        regs[i] = place->reg;
        if (sets_homes && place->home != place->reg)
            placement_set_home(pl, live->items[i], place->reg);
    }
}

static void join_edges(Assigner *a, const Block *block)
{
    const CellProgram *p = a->pl.p;
    const Edges *edges = &block->edges[p->cfg];
    const LiveSet *live = &p->live->live_in[block->index];
    const uint16_t *to = a->entry_regs[block->index];
    for (uint32_t e = 0; e < edges->preds.count; e++) {
        const uint16_t *from = a->edge_regs[block->index][e];
        if (from == to)
            continue;
        ENSURE(a->shader->context, !edges->preds.items[e]->edges[p->cfg].succs[1]);
        for (uint32_t i = 0; i < live->count; i++) {
            if (to[i] != from[i])
                add_cell_move(a, live->items[i], to[i], from[i]);
        }
        a->before = edges->preds.items[e]->last;
        emit_moves(a);
    }
}

void cells_assign(CellProgram *p, unsigned wanted, unsigned limit)
{
    Shader *shader = p->shader;
    Assigner *a = NEW(p->arena, Assigner);
    Placement *pl = &a->pl;
    pl->p = p;
    pl->file = &shader->target->family->files[p->file];
    pl->wanted = wanted;
    pl->limit = limit;
    pl->places =
        memset(RAW_ARRAY(p->arena, CellPlace, p->cells.count), 0xff, p->cells.count * sizeof(CellPlace));
    memset(pl->owner, 0xff, sizeof(pl->owner));
    memset(pl->claimant, 0xff, sizeof(pl->claimant));
    a->shader = shader;
    a->entry_regs = NEW_ARRAY(p->arena, uint16_t *, shader->block_count);
    a->edge_regs = NEW_ARRAY(p->arena, uint16_t **, shader->block_count);
    IR_FOR_BLOCKS (block, shader)
        a->edge_regs[block->index] = NEW_ARRAY(p->arena, uint16_t *, block->edges[p->cfg].preds.count);

    IR_FOR_BLOCKS (block, shader) {
        const CellBlock *b = &p->blocks[block->index];
        Block *const *succs = block->edges[p->cfg].succs;
        if (!b->steps.count && !succs[0] && !block->edges[p->cfg].preds.count)
            continue;
        pl->position = b->start;
        enter_block(a, block);
        a->previous = block;
        for (uint32_t i = 0; i < b->steps.count; i++) {
            pl->position++;
            assign_step(a, &b->steps.items[i]);
        }
        for (unsigned s = 0; s < 2 && succs[s]; s++)
            leave_block(a, block, succs[s]);
    }
    IR_FOR_BLOCKS (block, shader)
        join_edges(a, block);
    shader->file_use[p->file].used = pl->used;
}
