/* Sequencing a parallel copy: one move for each destination outside a cycle, and for a cycle of n either
 * n - 1 swaps or, through a spare location, n + 1 moves. */
#ifndef SHOAL_CODEGEN_REGALLOC_PARALLEL_COPY_H
#define SHOAL_CODEGEN_REGALLOC_PARALLEL_COPY_H

#include "support/context.h"

#define NO_LOCATION UINT32_MAX

typedef struct CopyResolver {
    /* `width` is 2 where locations 2k and 2k + 1 go together, else 1. */
    void (*emit)(void *user, bool is_swap, uint32_t to, uint32_t from, unsigned width);
    void *user;
    bool pairs;     /* whether to look for such pairs */
    uint32_t spare; /* NO_LOCATION to swap; it need not be below the count of locations */

    struct CopyLocation *locations;
    uint32_t *pending, pending_count;
} CopyResolver;

/* Set `emit` and the rest afterwards. It serves any number of parallel copies, one after another. */
CopyResolver copy_resolver_new(Arena *arena, uint32_t location_count);
/* At most once for each `to`; a source may fan out. */
void copy_resolver_add(CopyResolver *resolver, uint32_t to, uint32_t from);
void copy_resolver_run(CopyResolver *resolver);

#endif
