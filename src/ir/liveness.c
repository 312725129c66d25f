/* Liveness by exploring paths: each variable walks up from the blocks that read it before defining it,
 * and stops at those that define it. Taking variables in order leaves every set sorted. */
#include "ir/liveness.h"

typedef struct LiveVariable {
    const Block *first_def; /* kept apart from the events, as most variables have no other */
    uint32_t events;        /* 1 + the index of its latest */
    uint32_t seen_in;       /* 1 + the last block that used or defined it */
    uint32_t defined_in;
    uint8_t cfg;
    bool exposed; /* some block reads it before defining it */
} LiveVariable;

typedef struct LiveEvent {
    const Block *block;
    uint32_t earlier;
    bool defines;
} LiveEvent;

Liveness *liveness_new(Shader *shader, uint32_t variable_count)
{
    Arena *arena = &shader->context->scratch;
    Liveness *live = NEW(arena, Liveness);
    live->shader = shader;
    live->variable_count = variable_count;
    live->variables = NEW_ARRAY(arena, LiveVariable, variable_count);
    return live;
}

static void add_event(Liveness *live, LiveVariable *variable, const Block *block, bool defines)
{
    PUSH(&live->shader->context->scratch, live->events, (LiveEvent){block, variable->events, defines});
    variable->events = live->events.count;
    variable->seen_in = block->index + 1;
}

void liveness_use(Liveness *live, const Block *block, uint32_t variable, Cfg cfg)
{
    LiveVariable *v = &live->variables[variable];
    if (v->seen_in != block->index + 1) {
        v->cfg = cfg;
        v->exposed = true;
        add_event(live, v, block, false);
    }
}

void liveness_define(Liveness *live, const Block *block, uint32_t variable)
{
    LiveVariable *v = &live->variables[variable];
    if (v->defined_in != block->index + 1) {
        v->defined_in = block->index + 1;
        v->seen_in = block->index + 1;
        if (v->first_def)
            add_event(live, v, block, true);
        else
            v->first_def = block;
    }
}

void liveness_solve(Liveness *live)
{
    Arena *arena = &live->shader->context->scratch;
    uint32_t block_count = live->shader->block_count;
    struct {
        uint32_t live, defined; /* 1 + the last variable of which that was so */
    } *marks = arena_zeroed(arena, sizeof(*marks) * block_count);
    const Block **reached = RAW_ARRAY(arena, const Block *, block_count);
    LiveSet *sets = live->live_in = NEW_ARRAY(arena, LiveSet, block_count);
    VEC(uint32_t) blocks = {0}; /* of each variable in turn; `seen_in` becomes where its run ends */

    for (uint32_t id = 0; id < live->variable_count; id++) {
        LiveVariable *v = &live->variables[id];
        v->seen_in = blocks.count;
        if (!v->exposed)
            continue;
        if (v->first_def)
            marks[v->first_def->index].defined = id + 1;
        uint32_t count = 0;
        for (uint32_t e = v->events; e; e = live->events.items[e - 1].earlier) {
            const LiveEvent *event = &live->events.items[e - 1];
            if (event->defines) {
                marks[event->block->index].defined = id + 1;
            } else {
                marks[event->block->index].live = id + 1;
                reached[count++] = event->block;
            }
        }
        for (uint32_t i = 0; i < count; i++) {
            const Edges *edges = &reached[i]->edges[v->cfg];
            sets[reached[i]->index].count++;
            PUSH(arena, blocks, reached[i]->index);
            for (uint32_t p = 0; p < edges->preds.count; p++) {
                const Block *pred = edges->preds.items[p];
                if (marks[pred->index].live != id + 1 && marks[pred->index].defined != id + 1) {
                    marks[pred->index].live = id + 1;
                    reached[count++] = pred;
                }
            }
        }
        v->seen_in = blocks.count;
    }

    uint32_t *items = RAW_ARRAY(arena, uint32_t, blocks.count);
    for (uint32_t i = 0; i < block_count; i++) {
        sets[i].items = items;
        items += sets[i].count;
        sets[i].count = 0;
    }
    for (uint32_t id = 0, at = 0; at < blocks.count; id++) {
        for (; at < live->variables[id].seen_in; at++) {
            LiveSet *set = &sets[blocks.items[at]];
            set->items[set->count++] = id;
        }
    }
}

bool liveness_is_live_in(const Liveness *live, const Block *block, uint32_t variable)
{
    const LiveSet *set = &live->live_in[block->index];
    uint32_t low = 0;
    for (uint32_t high = set->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set->items[middle] < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return low < set->count && set->items[low] == variable;
}
