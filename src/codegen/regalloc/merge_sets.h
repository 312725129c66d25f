/* Merge sets: values that can share registers, each at an offset within its set (Boissinot et al.,
 * "Revisiting Out-of-SSA Translation for Correctness, Code Quality, and Efficiency").
 *
 * Two members overlap only if they are never live together, or hold the same bits where they overlap. So
 * a vector and its components nest, and a copy within a set is no copy at all. */
#ifndef SHOAL_CODEGEN_REGALLOC_MERGE_SETS_H
#define SHOAL_CODEGEN_REGALLOC_MERGE_SETS_H

#include "codegen/regalloc/isolate.h"
#include "codegen/regalloc/pieces.h"

typedef struct SetMember {
    Value *value;
    uint32_t index;   /* of its definition */
    uint32_t horizon; /* after this index, neither it nor an earlier member is live */
} SetMember;

typedef struct MergeSet {
    VEC(SetMember) members; /* in program order */
    uint32_t measured;      /* how many of them have their horizon */
    int32_t low, high;      /* the offsets that they cover */
    int32_t anchor;
    uint16_t align;     /* offset `anchor` must get a register that is a multiple of this */
    bool is_one_vector; /* every member is a part of the same value, in its place */
    /* For cells.c, which finds them zero. */
    bool has_cells;
    uint64_t *halved; /* a bit for each dword that is used as two halves */
} MergeSet;

typedef struct Membership {
    MergeSet *set; /* NULL for a value that stands alone */
    int32_t offset;
    uint32_t lifetime; /* merge_sets.c's own */
} Membership;

/* Joins the webs, and then the ends of every piece that it can. Returns an array by value id, in the scratch
 * arena. */
Membership *find_merge_sets(Shader *shader, Webs *webs);
/* Gives a value that stands alone a set of its own, with room for `capacity` members. */
MergeSet *merge_set_new(Shader *shader, Membership *sets, Value *value, uint32_t capacity);

#endif
