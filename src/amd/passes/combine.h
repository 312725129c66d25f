/* What the combiner's rules share. */
#ifndef SHOAL_AMD_PASSES_COMBINE_H
#define SHOAL_AMD_PASSES_COMBINE_H

#include "amd/build.h"
#include "amd/legal.h"

typedef struct Combiner {
    Shader *shader;
    const AmdChip *chip;
    bool has_dpp, has_halves;           /* a DPP move, a conversion from 16 bits, has been met */
    uint8_t first_fusion[AMD_OP_COUNT]; /* one more than the first row for an outer opcode */
} Combiner;

/* What an ALU instruction might become; it keeps its destination. */
typedef struct Candidate {
    unsigned op, count;
    AmdOperand srcs[4];
    AmdImmediates imm;
} Candidate;

Candidate amd_candidate(const Instr *instr);
bool amd_is_encodable(const Combiner *c, const Candidate *candidate);
/* Rewrites `instr` if the candidate can be encoded, and removes what that leaves unused. */
bool amd_offer(Combiner *c, Instr *instr, const Candidate *candidate);

/* Whether it has one result, and no output modifier or DPP. */
bool amd_is_plain(const Instr *instr);
/* The plain instruction that computes a source, if its user could do the same in its place; else NULL. */
Instr *amd_producer(const Src *src);
/* The same, if it would then go, and is in no shallower a loop. */
Instr *amd_sole_producer(const Src *src);

/* pair_lds.c: may remove `second` and an earlier access. */
void amd_pair_lds(Shader *shader, Instr *second);

/* combine_floats.c: may remove `instr`. */
void amd_combine_floats(Combiner *c, Instr *instr);

#endif
