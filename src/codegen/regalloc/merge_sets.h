/* Merge sets: values that can share registers, each at an offset within its set (Boissinot et al.,
 * "Revisiting Out-of-SSA Translation for Correctness, Code Quality, and Efficiency").
 *
 * Two members overlap only if they are never live together, or hold the same bits where they overlap. So
 * a vector and its components nest, and a copy within a set is no copy at all. Sizes and offsets are in
 * 16-bit units; a component of a generic value counts as two, whatever its width. */
#ifndef SHOAL_CODEGEN_REGALLOC_MERGE_SETS_H
#define SHOAL_CODEGEN_REGALLOC_MERGE_SETS_H

#include "ir/ir.h"

typedef struct Member {
    Value *value;
    uint32_t index;   /* of its definition */
    uint32_t horizon; /* after this index, neither it nor an earlier member is live */
} Member;

typedef struct MergeSet {
    VEC(Member) members; /* in program order */
    uint32_t measured;   /* how many of them have their horizon */
    int32_t low, high;   /* the offsets that they cover */
    uint16_t align;      /* offset `anchor` must get a register that is a multiple of this */
    int32_t anchor;
    bool is_one_vector; /* every member is a part of the same value, in its place */
    uint32_t tag;       /* 0, for the caller */
} MergeSet;

typedef struct Membership {
    MergeSet *set; /* NULL for a value that stands alone */
    int32_t offset;
} Membership;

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

/* Where copies for the edge out of `pred` go. A generic BREAK block holds none, so they precede the test. */
static inline Cursor edge_copy_point(Block *pred)
{
    return ir_before_terminator(pred->kind == BLOCK_BREAK ? pred->prev : pred);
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

/* Follows one unit of a value back through copies. Returns the value that computes it, with *unit set to
 * its place there; if a constant or undefined source gives it, that is *leaf, else *leaf is NULL. */
const Value *unit_origin(const Value *value, unsigned *unit, const Src **leaf);

/* Gives each phi source, tied source and fixed source a copy of its own, so that joining it to its
 * destination cannot fail; and turns copies between register files into `move`. */
void isolate_webs(Shader *shader);

/* After isolate_webs(). Joins the webs, and then, if `coalesce`, the ends of every piece that it can.
 * Returns an array by value id, in the scratch arena. Leaves Instr.index rising through the shader. */
Membership *find_merge_sets(Shader *shader, bool coalesce);

#endif
