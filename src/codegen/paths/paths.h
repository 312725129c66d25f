/* The control-flow graph of encoded instructions, and a forward dataflow analysis over all its paths.
 *
 * The state is the list of what may be pending, such as a load whose result has not been waited for. Paths
 * join by union. An entry hides those of the same kind and subject that are older and in none but its lanes,
 * so a list is as long as the machine is large, whatever the length of the code. */
#ifndef SHOAL_CODEGEN_PATHS_PATHS_H
#define SHOAL_CODEGEN_PATHS_PATHS_H

#include "codegen/paths/findings.h"
#include "codegen/paths/lane_sets.h"
#include "support/buffer.h"

enum { NO_INSTRUCTION = INT32_MAX, NO_SUBJECT = UINT16_MAX };

typedef enum EdgeKind {
    EDGE_NEXT,
    EDGE_TAKEN,
    EDGE_RESUME, /* the wave goes on with other lanes, which were parked at `to` */
} EdgeKind;

typedef struct Edge {
    uint32_t from, to;
    EdgeKind kind;
    struct Edge *sibling;
} Edge;

/* What instruction `second` lacks after `first`, which may be NO_INSTRUCTION. */
typedef struct Finding {
    const char *name, *needs;
    uint32_t first, second;
    uint32_t subject; /* a register, or NO_SUBJECT */
    struct Finding *next;
} Finding;

/* A family's decoded code starts with this. Instructions count from 0, the entry point. */
typedef struct Paths {
    Arena *arena;
    uint32_t count;
    Edge **edges;       /* from each instruction */
    Finding **findings; /* at each */
    LaneSets *sets;
    /* Prints an instruction, and returns its offset. */
    uint32_t (*print_instruction)(const struct Paths *paths, Buffer *out, uint32_t at);
    void (*print_subject)(Buffer *out, uint32_t subject);
} Paths;

void paths_init(Paths *paths, Arena *arena, uint32_t count);
/* A `to` beyond the code is a finding, if a path gets there. */
void paths_connect(Paths *paths, uint32_t from, uint32_t to, EdgeKind kind);
/* Keeps the first of each name at an instruction. */
void paths_report(Paths *paths, Finding finding);
/* A line for each, in the order of the code and in the context's main arena. */
Findings paths_findings(const Paths *paths);

typedef struct Pending {
    uint16_t kind;    /* the analysis's own */
    uint16_t age;     /* in the kind's own unit; the younger is the more dangerous */
    uint32_t subject; /* mostly a register */
    LaneSet lanes;    /* setting NO_LANE ends it */
    uint32_t cause;   /* an instruction */
} Pending;

typedef VEC(Pending) PendingList;

/* An analysis starts with this. Its functions may change an entry's age and lanes, and start others. */
typedef struct Walk {
    Paths *paths;
    void (*step)(struct Walk *walk, uint32_t at);
    void (*follow)(struct Walk *walk, const Edge *edge); /* optional */
    PendingList pending;                                 /* sorted by kind, then subject */
    PendingList started;                                 /* join `pending` when the function returns */
} Walk;

#define FOR_PENDING(name, walk)                                                                              \
    for (Pending *name = (walk)->pending.items; name != (walk)->pending.items + (walk)->pending.count; name++)

void walk_start(Walk *walk, Pending pending);
/* The first of that kind and subject, or NULL. */
Pending *walk_find(const Walk *walk, unsigned kind, uint32_t subject);
/* Reports what is pending at `at`, and ends it, so that one mistake gives one finding. */
void walk_report(Walk *walk, Pending *pending, uint32_t at, const char *name, const char *needs);

/* Steps through every instruction that can be reached until nothing changes; what was started before is
 * pending at the entry. Returns false if the lane sets ran out of budget. */
bool walk_all_paths(Walk *walk);

#endif
