/* The usual two tables: one that makes nodes unique, and a lossy one of results. */
#include "codegen/paths/lane_sets.h"

enum { FIRST_BUCKETS = 1 << 6, MAX_NODES = 1 << 22, NO_VARIABLE = INT32_MAX, PROJECTION = INT32_MAX };

typedef struct Node {
    uint32_t variable;
    LaneSet clear, set;
    LaneSet next; /* in its bucket */
} Node;

typedef struct Result {
    LaneSet operands[3], result;
} Result;

struct LaneSets {
    Arena *arena;
    VEC(Node) nodes;
    uint32_t bucket_count; /* of both tables */
    LaneSet *buckets;
    Result *results;
    uint64_t budget;
};

static uint32_t bucket_of(const LaneSets *sets, uint32_t a, uint32_t b, uint32_t c)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (uint32_t)(((a * golden_ratio + b) * golden_ratio + c) * golden_ratio >> 32) &
           (sets->bucket_count - 1);
}

static void link_node(LaneSets *sets, LaneSet number)
{
    Node *node = &sets->nodes.items[number];
    LaneSet *bucket = &sets->buckets[bucket_of(sets, node->variable, node->clear, node->set)];
    node->next = *bucket;
    *bucket = number;
}

static void resize(LaneSets *sets, uint32_t bucket_count)
{
    sets->bucket_count = bucket_count;
    sets->buckets = NEW_ARRAY(sets->arena, LaneSet, bucket_count);
    sets->results = NEW_ARRAY(sets->arena, Result, bucket_count);
    for (LaneSet number = EVERY_LANE + 1; number < sets->nodes.count; number++)
        link_node(sets, number);
}

LaneSets *lane_sets_new(Arena *arena, uint64_t budget)
{
    LaneSets *sets = NEW(arena, LaneSets);
    sets->arena = arena;
    sets->budget = budget;
    PUSH(arena, sets->nodes, (Node){NO_VARIABLE});
    PUSH(arena, sets->nodes, (Node){NO_VARIABLE});
    resize(sets, FIRST_BUCKETS);
    return sets;
}

bool lane_sets_exhausted(const LaneSets *sets)
{
    return !sets->budget || sets->nodes.count >= MAX_NODES;
}

static LaneSet make_node(LaneSets *sets, uint32_t variable, LaneSet clear, LaneSet set)
{
    if (clear == set)
        return set;
    for (LaneSet number = sets->buckets[bucket_of(sets, variable, clear, set)]; number;) {
        const Node *node = &sets->nodes.items[number];
        if (node->variable == variable && node->clear == clear && node->set == set)
            return number;
        number = node->next;
    }
    if (sets->nodes.count > sets->bucket_count / 2)
        resize(sets, 2 * sets->bucket_count);
    PUSH(sets->arena, sets->nodes, (Node){variable, clear, set});
    link_node(sets, sets->nodes.count - 1);
    return sets->nodes.count - 1;
}

LaneSet lanes_with(LaneSets *sets, uint32_t variable)
{
    return make_node(sets, variable, NO_LANE, EVERY_LANE);
}

/* Returns whether `wanted` has its result, from the table or for want of budget. */
static bool recall(LaneSets *sets, Result *wanted)
{
    const LaneSet *operands = wanted->operands;
    const Result *known = &sets->results[bucket_of(sets, operands[0], operands[1], operands[2])];
    wanted->result = known->result;
    if (!memcmp(known->operands, operands, sizeof(known->operands)) || lane_sets_exhausted(sets))
        return true;
    sets->budget--;
    return false;
}

static LaneSet remember(LaneSets *sets, Result wanted, LaneSet result)
{
    wanted.result = result;
    sets->results[bucket_of(sets, wanted.operands[0], wanted.operands[1], wanted.operands[2])] = wanted;
    return result;
}

static uint32_t top_variable(const LaneSets *sets, LaneSet lanes)
{
    return sets->nodes.items[lanes].variable;
}

static LaneSet cofactor(const LaneSets *sets, LaneSet lanes, uint32_t variable, bool value)
{
    const Node *node = &sets->nodes.items[lanes];
    if (node->variable != variable)
        return lanes;
    return value ? node->set : node->clear;
}

LaneSet lanes_select(LaneSets *sets, LaneSet condition, LaneSet then, LaneSet otherwise)
{
    if (condition == EVERY_LANE || then == otherwise)
        return then;
    if (condition == NO_LANE)
        return otherwise;
    Result wanted = {{condition, then, otherwise}};
    if (recall(sets, &wanted))
        return wanted.result;
    uint32_t variable = NO_VARIABLE;
    for (unsigned i = 0; i < 3; i++)
        variable = MIN(variable, top_variable(sets, wanted.operands[i]));
    LaneSet sides[2];
    for (unsigned value = 0; value < 2; value++)
        sides[value] =
            lanes_select(sets, cofactor(sets, condition, variable, value),
                         cofactor(sets, then, variable, value), cofactor(sets, otherwise, variable, value));
    return remember(sets, wanted, make_node(sets, variable, sides[0], sides[1]));
}

LaneSet lanes_project(LaneSets *sets, LaneSet lanes, LaneSet kept)
{
    Node node = sets->nodes.items[lanes];
    if (node.variable == NO_VARIABLE)
        return lanes;
    while (top_variable(sets, kept) < node.variable)
        kept = sets->nodes.items[kept].set;
    Result wanted = {{lanes, kept, PROJECTION}};
    if (recall(sets, &wanted))
        return wanted.result;
    LaneSet clear = lanes_project(sets, node.clear, kept), set = lanes_project(sets, node.set, kept);
    if (top_variable(sets, kept) == node.variable)
        return remember(sets, wanted, make_node(sets, node.variable, clear, set));
    return remember(sets, wanted, lanes_or(sets, clear, set));
}
