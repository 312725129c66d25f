/* Which loads and stores may be done as one. */
#ifndef SHOAL_OPT_VECTORIZE_MEMORY_H
#define SHOAL_OPT_VECTORIZE_MEMORY_H

#include "opt/opt.h"
#include "opt/survey.h"

/* Part of a run of loads that one instruction fetches. */
typedef struct Chunk {
    uint32_t start, end; /* in bytes from the start of the run */
    uint32_t realigned_words;
    Value *loaded; /* the latest instruction for it, or NULL */
    Value **parts; /* what that gave: scalars of one width */
} Chunk;

/* Loads, or stores, of nearby bytes at one base and offset source. Nothing between the first and the last of
 * them can tell if a load is made early, or a store late. */
typedef struct Run {
    const Instr *model; /* any one of them; in a rebuild, the one in hand */
    int64_t start;      /* the lowest constant offset, taken as signed */
    uint32_t size;
    uint32_t align, phase; /* the address of the first byte is `phase` modulo `align` */
    uint32_t stores_left;
    bool no_wrap, is_halves;
    bool *needed;       /* by byte, for loads */
    struct Byte *bytes; /* for stores */
    VEC(Chunk) chunks;
} Run;

typedef struct RunMember {
    const Instr *instr;
    Run *run;
    const struct RunMember
        *forwarded; /* for a load, the store that has just put its data there; it then has no run */
    union {
        struct RunMember *next; /* until the runs are made */
        Value *stored;          /* once a store has been rebuilt */
    };
} RunMember;

/* By Instr.index, which it sets, for every load and store. */
RunMember *memory_find_runs(Shader *shader, const Survey *survey);

static inline const Value *memory_data(const Instr *instr)
{
    return instr->op == IR_STORE ? ir_src(instr, 2) : instr->dests;
}

static inline int64_t memory_offset(const Instr *instr)
{
    return sign_extend(instr->imm.access.offset, 32);
}

/* A bit for each component of `value` that is used. */
uint32_t memory_used_components(const Value *value);

#endif
