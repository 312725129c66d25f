/* Collects, splits and copies, seen alike as pieces that are copied. Sizes and offsets are in 16-bit units; a
 * component of a generic value counts as two, whatever its width. */
#ifndef SHOAL_CODEGEN_REGALLOC_PIECES_H
#define SHOAL_CODEGEN_REGALLOC_PIECES_H

#include "ir/ir.h"

/* What a collect, split or copy moves: `units` from `from_offset` of a source to `to_offset` of `to`. */
typedef struct Piece {
    Value *to;
    const Src *from;
    unsigned to_offset, from_offset, units;
} Piece;

static inline bool is_copy_like(const Instr *instr)
{
    return instr->op == IR_COLLECT || instr->op == IR_SPLIT || instr->op == IR_COPY;
}

static inline unsigned merge_units(const Value *value)
{
    return value->cls ? ir_units(value) : value->type.count * 2U;
}

/* Steps through the pieces of a copy-like instruction, from a zeroed Piece; false after the last. */
static inline bool next_piece(const Instr *instr, Piece *piece)
{
    if (!piece->to) {
        piece->to = ir_dest(instr);
        piece->from = instr->srcs;
    } else {
        piece->to_offset += instr->op == IR_COLLECT ? piece->units : 0;
        piece->from_offset += instr->op == IR_SPLIT ? piece->units : 0;
        piece->to += instr->op != IR_COLLECT;
        piece->from += instr->op != IR_SPLIT;
    }
    if (piece->to == instr->dests + instr->dest_count || piece->from == instr->srcs + instr->src_count)
        return false;
    piece->units = instr->op != IR_COLLECT ? merge_units(piece->to) : piece->to->cls ? piece->from->units : 2;
    return true;
}

/* The piece that gives `unit` of a copy-like instruction's result. */
static inline Piece piece_at(const Value *value, unsigned unit)
{
    const Instr *instr = value->def;
    Piece piece = {0};
    while (next_piece(instr, &piece) && (piece.to != value || unit - piece.to_offset >= piece.units))
        continue;
    return piece;
}

#endif
