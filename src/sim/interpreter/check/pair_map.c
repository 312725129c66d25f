/* Open addressing with linear probing. */
#include "sim/interpreter/check/pair_map.h"

#include "sim/interpreter/analysis.h"

typedef struct PairEntry {
    uint64_t first, second;
    void *value;
} PairEntry;

static PairEntry *entry_for(const PairMap *map, uint64_t first, uint64_t second)
{
    for (uint64_t at = scramble(first, second);; at++) {
        PairEntry *entry = &map->entries[at & (map->size - 1)];
        if (!entry->first || (entry->first == first && entry->second == second))
            return entry;
    }
}

void *pair_map_get(const PairMap *map, uint64_t first, uint64_t second)
{
    return map->size ? entry_for(map, first, second)->value : NULL;
}

static void grow(PairMap *map)
{
    enum { LEAST_SIZE = 64 };
    PairMap old = *map;
    map->size = MAX(2 * old.size, LEAST_SIZE);
    map->entries = NEW_ARRAY(map->arena, PairEntry, map->size);
    for (size_t i = 0; i < old.size; i++) {
        if (old.entries[i].first)
            *entry_for(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    }
}

void **pair_map_slot(PairMap *map, uint64_t first, uint64_t second)
{
    if (2 * map->used >= map->size)
        grow(map);
    PairEntry *entry = entry_for(map, first, second);
    map->used += !entry->first;
    entry->first = first;
    entry->second = second;
    return &entry->value;
}
