/* Writes the instructions that assignment adds, widening moves where two make an aligned pair. */
#include "codegen/regalloc/moves.h"

static void set_dest(const MoveWriter *w, Value *dest, unsigned reg, unsigned units)
{
    dest->cls = units == 1 ? w->file->half_class : w->file->full_class;
    dest->type = units == 1 ? ir_scalar(16) : ir_vector(32, units / 2);
    dest->reg = (uint16_t)reg;
}

static void set_source(const MoveWriter *w, Src *src, unsigned reg, unsigned units)
{
    ir_set_src_register(src, units == 1 ? w->file->half_class : w->file->full_class, reg, units);
}

static Instr *emit(MoveWriter *w, IrOp op, unsigned dest_count, unsigned src_count)
{
    Instr *instr = ir_instr_new(w->p->shader, op, dest_count, src_count);
    instr->location = w->before->location;
    instr->flags = w->before->flags & INSTR_HEAD;
    ir_insert(ir_before(w->before), instr);
    return instr;
}

static bool is_small_integer(uint64_t constant)
{
    return constant + 1 <= 65;
}

/* Makes the move before it twice as wide instead, if the two are halves of an aligned one. */
static bool widens_last_move(MoveWriter *w, unsigned to, const Src *from)
{
    Instr *last = w->last_move;
    unsigned units = from->units;
    if (!last || last != w->before->prev || last->srcs->kind != from->kind || last->srcs->units != units ||
        units * 2 > MAX(w->file->widest_move, 2U) || (last->dests->reg ^ to) != units)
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
        set_source(w, last->srcs, from->reg & ~units, units * 2);
    }
    set_dest(w, last->dests, to & ~units, units * 2);
    return true;
}

static void emit_move(MoveWriter *w, unsigned to, const Src *from)
{
    if (widens_last_move(w, to, from))
        return;
    w->last_move = emit(w, IR_MOVE, 1, 1);
    set_dest(w, w->last_move->dests, to, from->units);
    ir_copy_src(w->last_move->srcs, from);
}

static void emit_copy(void *user, bool is_swap, uint32_t to, uint32_t from, unsigned units)
{
    MoveWriter *w = user;
    if (!is_swap) {
        Src src = {0};
        set_source(w, &src, from, units);
        emit_move(w, to, &src);
        return;
    }
    Instr *swap = emit(w, IR_SWAP, 2, 2);
    for (unsigned i = 0; i < 2; i++) {
        set_dest(w, &swap->dests[i], i ? from : to, units);
        set_source(w, &swap->srcs[i], i ? from : to, units);
    }
}

void moves_add(MoveWriter *w, uint32_t cell, unsigned to, unsigned from)
{
    PUSH(w->p->arena, w->moves, (CellMove){to, from, w->p->cells.items[cell].units});
}

/* Writes a register that no half can reach. What it held, if that is still wanted, takes the source's place.
 */
static void move_beyond_halves(MoveWriter *w, CellMove *move)
{
    CellMove *reader = w->moves.items;
    while (reader < w->moves.items + w->moves.count &&
           (reader->from != move->to || reader->from == reader->to))
        reader++;
    bool is_wanted = reader < w->moves.items + w->moves.count;
    emit_copy(w, is_wanted, move->to, move->from, 2);
    if (is_wanted)
        reader->from = move->from;
    move->from = move->to;
}

/* The resolver may cut a dword in two, so moves to and from beyond the reach of halves go before and after.
 */
void moves_flush(MoveWriter *w, Instr *before)
{
    unsigned reach = w->p->narrow_range;
    if (!w->moves.count)
        return;
    w->before = before;
    if (!w->resolver.emit) {
        w->resolver = copy_resolver_new(w->p->arena, MAX_FILE_UNITS);
        w->resolver.emit = emit_copy;
        w->resolver.user = w;
        w->resolver.pairs = true;
    }
    CellMove *end = w->moves.items + w->moves.count;
    for (CellMove *move = w->moves.items; move < end; move++) {
        if (move->to >= reach && move->to != move->from)
            move_beyond_halves(w, move);
    }
    for (const CellMove *move = w->moves.items; move < end; move++) {
        for (unsigned unit = 0; move->from < reach && unit < move->units; unit++)
            copy_resolver_add(&w->resolver, move->to + unit, move->from + unit);
    }
    copy_resolver_run(&w->resolver);
    for (const CellMove *move = w->moves.items; move < end; move++) {
        if (move->from >= reach && move->from != move->to)
            emit_copy(w, false, move->to, move->from, 2);
    }
    w->moves.count = 0;
}

void moves_write_transfer(MoveWriter *w, const CellStep *step, unsigned to, unsigned from)
{
    const Transfer *transfer = &w->p->transfers.items[step->transfer];
    struct FileUse *use = &w->p->shader->file_use[w->p->file];
    w->before = step->instr;
    if (step->kind == STEP_COPY && to != from) {
        emit_copy(w, false, to, from, transfer->units);
    } else if (step->kind == STEP_CONSTANT) {
        Src src = {0};
        ir_set_src_constant(&src, transfer->constant & low_mask(16U * transfer->units), transfer->units);
        emit_move(w, to, &src);
    } else if (step->kind == STEP_SPILL) {
        Instr *spill = emit(w, IR_SPILL, 0, 1);
        set_source(w, spill->srcs, from, transfer->units);
        spill->imm.spill.slot = transfer->constant;
        use->spills++;
    } else if (step->kind == STEP_RELOAD) {
        Instr *reload = emit(w, IR_RELOAD, 1, 0);
        set_dest(w, reload->dests, to, transfer->units);
        reload->imm.spill.slot = transfer->constant;
        use->reloads++;
    }
}
