/* Allocated code laid out as one list, on which the passes that know nothing of blocks work. */
#ifndef SHOAL_ADRENO_PASSES_FLAT_CODE_H
#define SHOAL_ADRENO_PASSES_FLAT_CODE_H

#include "adreno/backend.h"
#include "support/bits.h"

/* All registers in one row of units: those of each fiber, the shared ones, a0.x and a1.x, the predicates,
 * and one that stands for all consts. */
enum {
    UNIT_SHARED = FIBER_UNITS,
    UNIT_ADDRESS = UNIT_SHARED + SHARED_UNITS,
    UNIT_PREDICATE = UNIT_ADDRESS + 2,
    UNIT_CONSTS = UNIT_PREDICATE + 4,
    UNIT_COUNT,
    UNIT_WORDS = (UNIT_COUNT + 63) / 64,
};

typedef struct Span {
    uint16_t start, end;
} Span;

typedef struct Step {
    Instr *instr;
    uint32_t target; /* of a branch: a label while the list is made, then the index of a step */
    uint32_t flags;  /* (sy), (ss), (jp), (ul), (ei) */
    uint32_t block;
    uint8_t idle; /* slots of nop before it. A branch to the step leads to them */
    bool is_target;
    bool diverges;
    bool passes_parked;     /* a branch over a place where fibers may wait, which then run first */
    bool in_early_preamble; /* where a1.x is waited for with (ss), not slots */
} Step;

typedef struct Code {
    Shader *shader;
    VEC(Step) steps;
    VEC(uint32_t) labels; /* the index of the step at each; the first are the blocks' */
    const Instr *source;  /* the instruction being laid out */
} Code;

static inline Span adreno_span(unsigned cls, unsigned reg, unsigned units)
{
    static const uint16_t starts[CLASS_COUNT] = {
        [CLASS_SHARED] = UNIT_SHARED, [CLASS_ADDRESS] = UNIT_ADDRESS, [CLASS_PREDICATE] = UNIT_PREDICATE};
    return (Span){(uint16_t)(starts[cls] + reg), (uint16_t)(starts[cls] + reg + units)};
}

static inline bool adreno_overlap(Span a, Span b)
{
    return a.start < b.end && b.start < a.end;
}

/* The part of a span that lies in one word of a bit set. */
static inline uint64_t adreno_span_bits(Span span, unsigned word)
{
    unsigned start = MAX(span.start, 64 * word) - 64 * word;
    return low_mask(span.end - 64 * word) & ~low_mask(start);
}

static inline Span adreno_dest_span(const Value *dest)
{
    return adreno_span(dest->cls, dest->reg, ir_units(dest));
}

/* Empty for an immediate, and for the array that a relative destination lies in. */
static inline Span adreno_src_span(const Src *src)
{
    if (adreno_is_register(src) && src->mods != (MOD_HIDDEN | MOD_RELATIVE))
        return adreno_span(src->cls, src->reg, src->units);
    return src->mods & MOD_CONST ? (Span){UNIT_CONSTS, UNIT_COUNT} : (Span){0, 0};
}

static inline bool adreno_is_branch(const Step *step)
{
    return adreno_info(step->instr)->flags & ADRENO_OP_BRANCH;
}

static inline bool adreno_falls_through(const Step *step)
{
    return adreno_opcode(step->instr) != ADRENO_JUMP && adreno_opcode(step->instr) != ADRENO_END;
}

/* lay_out.c */
Code adreno_lay_out(Shader *shader);
Step *adreno_add_step(Code *code, Instr *instr);
void adreno_add_branch(Code *code, Instr *branch, uint32_t label, bool diverges);
uint32_t adreno_new_label(Code *code);
void adreno_place_label(Code *code, uint32_t label);

/* macros.c */
void adreno_expand_macro(Code *code, const Instr *macro);

/* reconverge.c: sets (jp), and returns the depth of the branch stack. */
uint32_t adreno_mark_reconvergence(Code *code);
/* syncs.c: sets (ss) and (sy). One on an instruction with no such bit goes on the nop before it. */
void adreno_insert_syncs(Code *code);
/* delays.c: sets Step.idle. */
void adreno_insert_delays(Code *code);

#endif
