/* The solver: sweeps over the blocks in reverse postorder, so that the number of sweeps follows the depth of
 * the loops and not the length of the code (Kam and Ullman, 1976). States only grow, so what a step finds on
 * the way is true of the fixed point too. */
#include "codegen/paths/paths.h"

typedef struct BasicBlock {
    uint32_t first;
    bool is_reached, is_stale;
    PendingList entry;
} BasicBlock;

typedef struct Solver {
    Walk *walk;
    BasicBlock **block_at; /* NULL inside a block */
    VEC(BasicBlock *) postorder;
    PendingList exit;
} Solver;

static uint64_t key_of(const Pending *pending)
{
    return (uint64_t)pending->kind << 32 | pending->subject;
}

static uint32_t lower_bound(const PendingList *list, uint64_t key)
{
    uint32_t low = 0, high = list->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (key_of(&list->items[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns whether the list says more than it did. */
static bool insert(const Paths *paths, PendingList *list, Pending added)
{
    uint32_t first = lower_bound(list, key_of(&added)), end = first;
    LaneSet news = added.lanes;
    for (; end < list->count && key_of(&list->items[end]) == key_of(&added); end++)
        if (list->items[end].age <= added.age)
            news = lanes_without(paths->sets, news, list->items[end].lanes);
    if (news == NO_LANE)
        return false;

    uint32_t kept = first;
    for (uint32_t i = first; i < end; i++) {
        Pending old = list->items[i];
        if (old.age == added.age)
            added.lanes = lanes_or(paths->sets, added.lanes, old.lanes);
        else if (old.age < added.age || lanes_without(paths->sets, old.lanes, added.lanes) != NO_LANE)
            list->items[kept++] = old;
    }
    uint32_t rest = list->count - end;
    if (kept == end)
        PUSH(paths->arena, *list, added);
    memmove(&list->items[kept + 1], &list->items[end], rest * sizeof(Pending));
    list->items[kept] = added;
    list->count = kept + 1 + rest;
    return true;
}

void walk_start(Walk *walk, Pending pending)
{
    PUSH(walk->paths->arena, walk->started, pending);
}

Pending *walk_find(const Walk *walk, unsigned kind, uint32_t subject)
{
    uint64_t key = key_of(&(Pending){.kind = (uint16_t)kind, .subject = subject});
    uint32_t at = lower_bound(&walk->pending, key);
    return at < walk->pending.count && key_of(&walk->pending.items[at]) == key ? &walk->pending.items[at]
                                                                               : NULL;
}

void walk_report(Walk *walk, Pending *pending, uint32_t at, const char *name, const char *needs)
{
    paths_report(walk->paths, (Finding){name, needs, pending->cause, at, pending->subject & UINT16_MAX});
    pending->lanes = NO_LANE;
}

static void settle(Walk *walk)
{
    uint32_t kept = 0;
    FOR_PENDING (pending, walk)
        if (pending->lanes != NO_LANE)
            walk->pending.items[kept++] = *pending;
    walk->pending.count = kept;
    for (uint32_t i = 0; i < walk->started.count; i++)
        insert(walk->paths, &walk->pending, walk->started.items[i]);
    walk->started.count = 0;
}

static void copy_list(Arena *arena, PendingList *to, const PendingList *from)
{
    to->count = 0;
    for (uint32_t i = 0; i < from->count; i++)
        PUSH(arena, *to, from->items[i]);
}

static void start_block(Solver *solver, uint32_t at)
{
    if (at >= solver->walk->paths->count || solver->block_at[at])
        return;
    solver->block_at[at] = NEW(solver->walk->paths->arena, BasicBlock);
    solver->block_at[at]->first = at;
}

static bool only_falls_through(const Edge *edges)
{
    return edges && edges->kind == EDGE_NEXT && !edges->sibling;
}

static void find_blocks(Solver *solver)
{
    const Paths *paths = solver->walk->paths;
    start_block(solver, 0);
    for (uint32_t at = 0; at < paths->count; at++)
        if (!only_falls_through(paths->edges[at]))
            for (const Edge *edge = paths->edges[at]; edge; edge = edge->sibling)
                start_block(solver, edge->to);
}

static void order_blocks(Solver *solver)
{
    typedef struct Visit {
        uint32_t at;
        const Edge *untried;
    } Visit;
    const Paths *paths = solver->walk->paths;
    bool *seen = NEW_ARRAY(paths->arena, bool, paths->count);
    Visit *stack = RAW_ARRAY(paths->arena, Visit, paths->count);
    stack[0] = (Visit){0, paths->edges[0]};
    seen[0] = true;
    for (uint32_t depth = 1; depth;) {
        Visit *top = &stack[depth - 1];
        if (!top->untried) {
            if (solver->block_at[top->at])
                PUSH(paths->arena, solver->postorder, solver->block_at[top->at]);
            depth--;
            continue;
        }
        uint32_t to = top->untried->to;
        top->untried = top->untried->sibling;
        if (to < paths->count && !seen[to]) {
            seen[to] = true;
            stack[depth++] = (Visit){to, paths->edges[to]};
        }
    }
}

static void enter(Walk *walk, BasicBlock *block)
{
    settle(walk);
    block->is_stale |= !block->is_reached;
    block->is_reached = true;
    FOR_PENDING (pending, walk)
        block->is_stale |= insert(walk->paths, &block->entry, *pending);
}

static void run_block(Solver *solver, BasicBlock *block)
{
    Walk *walk = solver->walk;
    Paths *paths = walk->paths;
    block->is_stale = false;
    copy_list(paths->arena, &walk->pending, &block->entry);
    uint32_t at = block->first;
    for (;; at++) {
        walk->step(walk, at);
        settle(walk);
        if (!only_falls_through(paths->edges[at]) || at + 1 == paths->count || solver->block_at[at + 1])
            break;
    }
    copy_list(paths->arena, &solver->exit, &walk->pending);
    for (const Edge *edge = paths->edges[at]; edge; edge = edge->sibling) {
        if (edge->to >= paths->count) {
            paths_report(paths, (Finding){"control flow", "an instruction of the code to go on at",
                                          NO_INSTRUCTION, at, NO_SUBJECT});
            continue;
        }
        copy_list(paths->arena, &walk->pending, &solver->exit);
        if (walk->follow)
            walk->follow(walk, edge);
        enter(walk, solver->block_at[edge->to]);
    }
}

bool walk_all_paths(Walk *walk)
{
    Paths *paths = walk->paths;
    Solver solver = {walk, NEW_ARRAY(paths->arena, BasicBlock *, paths->count)};
    find_blocks(&solver);
    order_blocks(&solver);
    /* FOR_PENDING may not add to a null pointer. */
    PUSH(paths->arena, walk->pending, (Pending){.lanes = NO_LANE});
    enter(walk, solver.block_at[0]);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = solver.postorder.count; i--;) {
            if (!solver.postorder.items[i]->is_stale)
                continue;
            run_block(&solver, solver.postorder.items[i]);
            if (lane_sets_exhausted(paths->sets))
                return false;
            changed = true;
        }
    }
    return true;
}
