/* Finds where fibers may be parked. Each such place gets (jp), and the branch stack holds as many as can be
 * occupied at once.
 *
 * A divergent branch parks the fibers that are bound for the later address. So does any forward branch that
 * passes over parked fibers, which then run first. Fibers that leave a loop wait through all of its later
 * iterations, which a walk learns only at the back edge; so it is repeated until it learns nothing. */
#include "adreno/passes/flat_code.h"

/* By step. */
typedef struct Parking {
    bool parks;
    uint32_t since;       /* the first step during which fibers may wait here */
    uint32_t opens, next; /* the list of the places whose `since` is this step; 0 ends it */
} Parking;

typedef struct Walker {
    Arena *scratch;
    Parking *places;
    VEC(uint32_t) occupied; /* nearest last */
    bool learnt;
} Walker;

static void extend(Walker *w, uint32_t place, uint32_t since)
{
    Parking *parking = &w->places[place];
    if (parking->parks && parking->since <= since)
        return;
    parking->parks = true;
    parking->since = since;
}

static void occupy(Walker *w, uint32_t place)
{
    uint32_t rank = w->occupied.count;
    while (rank && w->occupied.items[rank - 1] < place)
        rank--;
    if (rank && w->occupied.items[rank - 1] == place)
        return;
    PUSH(w->scratch, w->occupied, 0);
    uint32_t *at = &w->occupied.items[rank];
    memmove(at + 1, at, (w->occupied.count - 1 - rank) * sizeof(*at));
    *at = place;
}

static uint32_t walk(Walker *w, Step *steps, uint32_t count)
{
    uint32_t deepest = 0;
    for (uint32_t place = count; place--;) {
        Parking *parking = &w->places[place];
        if (parking->parks) {
            parking->next = w->places[parking->since].opens;
            w->places[parking->since].opens = place;
        }
    }
    for (uint32_t at = 0; at < count && deepest <= ADRENO_MAX_BRANCH_STACK; at++) {
        if (w->occupied.count && LAST(w->occupied) == at) {
            steps[at].flags |= ADRENO_FLAG_JP;
            w->occupied.count--;
        }
        for (uint32_t place = w->places[at].opens; place; place = w->places[place].next)
            occupy(w, place);
        w->places[at].opens = 0;
        if (!adreno_is_branch(&steps[at]))
            continue;
        uint32_t target = steps[at].target, place = MAX(target, at + 1);
        steps[at].passes_parked = target > at && w->occupied.count && LAST(w->occupied) < target;
        if (steps[at].diverges || steps[at].passes_parked) {
            extend(w, place, at);
            occupy(w, place);
        }
        for (uint32_t i = 0; target <= at && i < w->occupied.count; i++) {
            w->learnt |= w->places[w->occupied.items[i]].since > target;
            extend(w, w->occupied.items[i], target);
        }
        deepest = MAX(deepest, w->occupied.count);
    }
    return deepest;
}

uint32_t adreno_mark_reconvergence(Code *code)
{
    Arena *scratch = &code->shader->context->scratch;
    Walker w = {.scratch = scratch, .places = NEW_ARRAY(scratch, Parking, code->steps.count)};
    uint32_t depth;
    do {
        w.learnt = false;
        depth = walk(&w, code->steps.items, code->steps.count);
    } while (w.learnt && depth <= ADRENO_MAX_BRANCH_STACK);
    return depth;
}
