/* Finds where fibers may be parked. Each such place gets (jp), and the branch stack holds as many as can be
 * occupied at once.
 *
 * A divergent branch parks the fibers that are bound for the later address. So does any forward branch that
 * passes over parked fibers, which then run first. */
#include "adreno/code.h"

uint32_t adreno_mark_reconvergence(Code *code)
{
    Arena *scratch = &code->shader->context->scratch;
    Step *steps = code->steps.items;
    struct Parking {
        uint32_t place, since;
    };
    VEC(struct Parking) parked = {0}; /* nearest last */
    int32_t *changes = NEW_ARRAY(scratch, int32_t, code->steps.count);

    for (uint32_t at = 0; at < code->steps.count; at++) {
        if (parked.count && LAST(parked).place == at) {
            steps[at].flags |= ADRENO_FLAG_JP;
            changes[LAST(parked).since]++;
            changes[at]--;
            parked.count--;
        }
        if (!adreno_is_branch(&steps[at]))
            continue;
        uint32_t target = steps[at].target, place = MAX(target, at + 1);
        if (steps[at].diverges || (target > at && parked.count && LAST(parked).place < target)) {
            uint32_t rank = parked.count;
            while (rank && parked.items[rank - 1].place < place)
                rank--;
            if (!rank || parked.items[rank - 1].place != place) {
                PUSH(scratch, parked, (struct Parking){0});
                memmove(&parked.items[rank + 1], &parked.items[rank],
                        (parked.count - 1 - rank) * sizeof(*parked.items));
                parked.items[rank] = (struct Parking){place, at};
            }
        }
        /* Those that left a loop wait through all of its later iterations. */
        for (uint32_t i = 0; target <= at && i < parked.count; i++)
            parked.items[i].since = MIN(parked.items[i].since, target);
    }

    int32_t depth = 0, deepest = 0;
    for (uint32_t at = 0; at < code->steps.count; at++) {
        depth += changes[at];
        deepest = MAX(deepest, depth);
    }
    return (uint32_t)deepest;
}
