/* A hash table from pairs of numbers to pointers. All zeros, with an arena, is empty. */
#ifndef SHOAL_SIM_INTERPRETER_CHECK_PAIR_MAP_H
#define SHOAL_SIM_INTERPRETER_CHECK_PAIR_MAP_H

#include "support/context.h"

typedef struct PairMap {
    Arena *arena;
    struct PairEntry *entries;
    size_t size, used;
} PairMap;

/* `first` is never 0. A missing value is NULL. */
void *pair_map_get(const PairMap *map, uint64_t first, uint64_t second);
/* Where the value is kept, until the next call. */
void **pair_map_slot(PairMap *map, uint64_t first, uint64_t second);

#endif
