/* A destination that nothing still has to read is written at once, which may free its source in turn.
 * What remains then is cycles, in which each location has exactly one reader. */
#include "codegen/regalloc/parallel_copy.h"

typedef struct CopyLocation {
    uint32_t from;
    uint32_t readers; /* how many; among the cycles, which one */
    bool is_pending;
} CopyLocation;

CopyResolver copy_resolver_new(Arena *arena, uint32_t location_count)
{
    return (CopyResolver){
        .spare = NO_LOCATION,
        .locations = NEW_ARRAY(arena, CopyLocation, location_count + 1),
        .pending = RAW_ARRAY(arena, uint32_t, (size_t)location_count * 2),
    };
}

void copy_resolver_add(CopyResolver *resolver, uint32_t to, uint32_t from)
{
    if (to == from)
        return;
    resolver->locations[to].from = from;
    resolver->locations[to].is_pending = true;
    resolver->locations[from].readers++;
    resolver->pending[resolver->pending_count++] = to;
}

static bool pairs_up(const CopyResolver *resolver, uint32_t to)
{
    const CopyLocation *other = &resolver->locations[to ^ 1];
    uint32_t from = resolver->locations[to].from;
    return resolver->pairs && !((to ^ from) & 1) && other->is_pending && other->from == (from ^ 1);
}

static void move_free_destinations(CopyResolver *resolver)
{
    CopyLocation *locations = resolver->locations;
    uint32_t *ready = resolver->pending + resolver->pending_count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < resolver->pending_count; i++) {
        if (!locations[resolver->pending[i]].readers)
            ready[count++] = resolver->pending[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t to = ready[i];
        if (!locations[to].is_pending)
            continue;
        unsigned width = pairs_up(resolver, to) && !locations[to ^ 1].readers ? 2 : 1;
        to &= ~(width - 1);
        resolver->emit(resolver->user, false, to, locations[to].from, width);
        for (uint32_t done = to; done < to + width; done++) {
            CopyLocation *source = &locations[locations[done].from];
            locations[done].is_pending = false;
            if (!--source->readers && source->is_pending)
                ready[count++] = locations[done].from;
        }
    }
}

static void rotate_through_spare(CopyResolver *resolver, uint32_t first)
{
    resolver->emit(resolver->user, false, resolver->spare, first, 1);
    for (uint32_t to = first; resolver->locations[to].is_pending; to = resolver->locations[to].from) {
        uint32_t from = resolver->locations[to].from;
        resolver->emit(resolver->user, false, to, from == first ? resolver->spare : from, 1);
        resolver->locations[to].is_pending = false;
    }
}

static void swap_into_place(CopyResolver *resolver, uint32_t to)
{
    CopyLocation *locations = resolver->locations;
    unsigned width = pairs_up(resolver, to) ? 2 : 1;
    to &= ~(width - 1);
    resolver->emit(resolver->user, true, to, locations[to].from, width);
    for (uint32_t done = to; done < to + width; done++) {
        uint32_t from = locations[done].from;
        uint32_t reader = locations[done].readers;
        locations[done].is_pending = false;
        locations[reader].from = from;
        locations[from].readers = reader;
        locations[reader].is_pending = reader != from;
    }
}

void copy_resolver_run(CopyResolver *resolver)
{
    CopyLocation *locations = resolver->locations;
    move_free_destinations(resolver);
    for (uint32_t i = 0; i < resolver->pending_count; i++) {
        uint32_t to = resolver->pending[i];
        if (locations[to].is_pending)
            locations[locations[to].from].readers = to;
    }
    for (uint32_t i = 0; i < resolver->pending_count; i++) {
        uint32_t to = resolver->pending[i];
        if (locations[to].is_pending && resolver->spare != NO_LOCATION)
            rotate_through_spare(resolver, to);
        else if (locations[to].is_pending)
            swap_into_place(resolver, to);
    }
    for (uint32_t i = 0; i < resolver->pending_count; i++)
        locations[resolver->pending[i]].readers = 0;
    resolver->pending_count = 0;
}
