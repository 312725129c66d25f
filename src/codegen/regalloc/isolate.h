/* The first step out of SSA: conventional SSA form, and a list of what the next steps have to look at. */
#ifndef SHOAL_CODEGEN_REGALLOC_ISOLATE_H
#define SHOAL_CODEGEN_REGALLOC_ISOLATE_H

#include "codegen/target.h"
#include "ir/live_ranges.h"

/* Gives an empty VEC room, which spares it its first doublings. */
#define RESERVE(arena, vec, room)                                                                            \
    ((vec).capacity = (room), (vec).items = arena_raw(arena, (vec).capacity * sizeof(*(vec).items)))

typedef VEC(Instr *) InstrList;

/* What isolation learns on its walk. Each list is in program order. */
typedef struct Webs {
    InstrList tied, phis, splits, copies, collects;
    /* By Instr.index: a bit for the class of each operand, or 0 once a copy is known to be free. */
    VEC(uint32_t) classes;
    uint32_t value_counts[MAX_REGISTER_FILES]; /* of the values that are to be allocated */
    uint32_t used_classes;                     /* a bit for each */
    bool has_half_pieces;                      /* some copy-like instruction has a source of odd size */
    RangeFinder finders[CFG_COUNT];
} Webs;

/* Where copies for the edge out of `pred` go. A generic BREAK block holds none, so they precede the test. */
static inline Cursor edge_copy_point(Block *pred)
{
    return ir_before_terminator(pred->kind == BLOCK_BREAK ? pred->prev : pred);
}

/* Gives each phi source, tied source and fixed source a copy of its own, so that joining it to its
 * destination cannot fail; and turns copies between register files into `move`. Numbers the instructions
 * from 1, in Instr.index. */
Webs isolate_webs(Shader *shader);

#endif
