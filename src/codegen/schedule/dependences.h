/* What must come before what, within a run of machine instructions that has no fence but its last. */
#ifndef SHOAL_CODEGEN_SCHEDULE_DEPENDENCES_H
#define SHOAL_CODEGEN_SCHEDULE_DEPENDENCES_H

#include "codegen/target.h"

typedef struct Dependence {
    uint32_t later;   /* a node */
    uint32_t latency; /* in cycles, from issue to issue */
    uint32_t next;    /* of the same earlier node; 0 ends the list */
} Dependence;

typedef struct Node {
    Instr *instr;
    uint32_t dependents; /* its first in Dependences.edges */
    uint32_t waiting;    /* how many nodes it depends on */
    uint32_t urgency;    /* the scheduler's */
    uint32_t cycles;
} Node;

typedef struct Dependences {
    Shader *shader;
    VEC(Node) nodes; /* in program order */
    VEC(Dependence) edges;
    struct Track *tracks;
    VEC(struct TrackLink) links;
    uint32_t stamp;
    bool has_halves; /* if the run names no half register, the track of a low half stands for both */
    uint32_t pinned_units[32]; /* by class: a bit for each track that anything uses */
} Dependences;

/* The first instruction of the run that ends at `last`. */
static inline Instr *run_start(const Shader *shader, Instr *last)
{
    Instr *first = last;
    while (first->prev && first->prev->op != IR_PHI && !(first->prev->flags & INSTR_HEAD) &&
           !(ir_op_flags(shader, first->prev) & OP_FENCE))
        first = first->prev;
    return first;
}

Dependences dependences_new(Shader *shader);
/* Replaces the graph with that of `first` to `last`, and sets each one's Instr.index to its node. */
void dependences_find(Dependences *graph, Instr *first, const Instr *last);

#endif
