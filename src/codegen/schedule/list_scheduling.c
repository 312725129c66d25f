/* List scheduling, before and after allocation: from a window of the instructions still to come, take the
 * one that stalls least, and of those the one with the longest path ahead.
 *
 * Before allocation each waiting instruction knows the register pressure that it would meet if the rest
 * ran in its given order. Another may jump the queue only if that stays within the limit for all whom it
 * passes, so scheduling never costs a wave. */
#include "codegen/codegen.h"
#include "codegen/schedule/pressure.h"

enum {
    WINDOW_BEFORE_ALLOCATION = 32,
    WINDOW_AFTER_ALLOCATION = 16,
    MOST_PASSING = 4096, /* then the oldest goes: each choice searches from it */
    COST_OF_NOP = 100,   /* in cycles of waiting, which other waves can fill */
    /* Units left free below the budget, with an eighth of it, so that vectors find a place without moves. */
    ELBOW_ROOM = 4,
    /* Where the hardware waits by itself, other waves hide a latency below this, and it moves nothing. */
    LONG_LATENCY = 24,
};

typedef struct Waiter {
    uint32_t prev, next;
    uint32_t earliest; /* cycle */
    uint32_t earliest_slot;
    Units pressure;
} Waiter;

typedef struct Scheduler {
    Shader *shader;
    Dependences graph;
    VEC(Waiter) queue;   /* by node */
    VEC(uint64_t) ready; /* a bit for each node that waits for no other and has not issued */
    uint32_t tolerance;  /* the stall that is not worth a change of order */
    unsigned window;
    uint32_t slot; /* a second clock, which stands still while the wave waits: waits fill no delay slots */

    /* Before allocation. */
    Pressure *pressure;
    uint32_t *uses_left; /* by value: within the run, plus one if it lives on */
    Units limit;
} Scheduler;

static void measure_run(Scheduler *s)
{
    const Node *nodes = s->graph.nodes.items;
    for (uint32_t i = 0; i < s->graph.nodes.count; i++) {
        IR_FOR_SRCS (src, nodes[i].instr) {
            if (src->value)
                s->uses_left[src->value->id] = pressure_is_live(s->pressure, src->value);
        }
    }
    for (uint32_t i = s->graph.nodes.count; i--;) {
        IR_FOR_SRCS (src, nodes[i].instr) {
            if (src->value)
                s->uses_left[src->value->id]++;
        }
        s->queue.items[i].pressure = pressure_step_back(s->pressure, nodes[i].instr);
    }
}

/* How many more units are live after the instruction than before, were it to run now. */
static Units growth_of(const Scheduler *s, const Instr *instr)
{
    Units growth = {0};
    IR_FOR_DESTS (dest, instr)
        pressure_add(s->pressure, &growth, dest, dest->uses != NULL);
    IR_FOR_SRCS (src, instr) {
        if (src->value && !--s->uses_left[src->value->id])
            pressure_add(s->pressure, &growth, src->value, -1);
    }
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            s->uses_left[src->value->id]++;
    }
    return growth;
}

static bool has_room(const Scheduler *s, const Instr *instr, Units passed)
{
    Units growth = growth_of(s, instr);
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++) {
        if (growth.in[file] > 0 && passed.in[file] + growth.in[file] > s->limit.in[file])
            return false;
    }
    return true;
}

/* Lower is better. Loads of one kind are kept together, so that they form clauses and share waits. */
static inline uint64_t rank_of(const Scheduler *s, uint32_t index, uint32_t now, unsigned spaces)
{
    const Node *node = &s->graph.nodes.items[index];
    const Waiter *waiter = &s->queue.items[index];
    if (node->instr->op == IR_SPLIT)
        return 0;
    uint32_t urgency = spaces && node->instr->spaces == spaces ? UINT32_MAX - 1 : node->urgency;
    uint32_t stall = (waiter->earliest > now + s->tolerance ? waiter->earliest - now : 0) +
                     (waiter->earliest_slot > s->slot ? waiter->earliest_slot - s->slot : 0) * COST_OF_NOP;
    return (uint64_t)stall << 32 | (UINT32_MAX - urgency);
}

/* The best of the ready nodes from `head`, which is one, up to `end`. */
static uint32_t choose(Scheduler *s, uint32_t head, uint32_t end, uint32_t now, unsigned spaces)
{
    const Waiter *queue = s->queue.items;
    uint32_t best = head;
    uint32_t unpassed = head;
    uint64_t best_rank = rank_of(s, head, now, spaces);
    Units passed = queue[head].pressure;
    for (uint32_t word = head / 64; best_rank && word * 64 < end; word++) {
        for (uint64_t bits = s->ready.items[word] & low_mask(MIN(end - word * 64, 64)); bits;
             bits &= bits - 1) {
            uint32_t index = word * 64 + lowest_bit(bits);
            uint64_t rank = index == head ? UINT64_MAX : rank_of(s, index, now, spaces);
            if (rank >= best_rank)
                continue;
            for (; s->pressure && unpassed != index; unpassed = queue[unpassed].next) {
                for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
                    passed.in[file] = MAX(passed.in[file], queue[unpassed].pressure.in[file]);
            }
            if (!s->pressure || has_room(s, s->graph.nodes.items[index].instr, passed)) {
                best = index;
                best_rank = rank;
            }
        }
    }
    return best;
}

static void account_for(Scheduler *s, uint32_t head, uint32_t chosen)
{
    const Instr *instr = s->graph.nodes.items[chosen].instr;
    Units growth = head == chosen ? (Units){0} : growth_of(s, instr);
    for (uint32_t i = head; i != chosen && (growth.in[0] || growth.in[1]); i = s->queue.items[i].next) {
        for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
            s->queue.items[i].pressure.in[file] += growth.in[file];
    }
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            s->uses_left[src->value->id]--;
    }
}

/* Returns the cycle in which the next may issue. */
static uint32_t issue(Scheduler *s, uint32_t chosen, uint32_t now)
{
    Dependences *g = &s->graph;
    const Node *node = &g->nodes.items[chosen];
    if (node->instr->op != IR_SPLIT) {
        now = MAX(now, s->queue.items[chosen].earliest);
        s->slot = MAX(s->slot, s->queue.items[chosen].earliest_slot);
    }
    for (uint32_t e = node->dependents; e; e = g->edges.items[e].next) {
        const Dependence *edge = &g->edges.items[e];
        Waiter *later = &s->queue.items[edge->later];
        later->earliest = MAX(later->earliest, now + edge->latency);
        if (edge->latency <= s->shader->target->family->exposed_latency)
            later->earliest_slot = MAX(later->earliest_slot, s->slot + edge->latency);
        if (!--g->nodes.items[edge->later].waiting)
            bitset_add(s->ready.items, edge->later);
    }
    s->slot += node->cycles;
    return now + node->cycles;
}

/* The longest path ahead of each node. With a tolerance it counts the long latencies alone, and a path that
 * only waits for a load already issued is in no hurry. */
static void find_urgencies(const Scheduler *s)
{
    const Dependences *g = &s->graph;
    for (uint32_t i = g->nodes.count; i--;) {
        Node *node = &g->nodes.items[i];
        node->urgency = s->tolerance ? 0 : node->cycles;
        for (uint32_t e = node->dependents; e; e = g->edges.items[e].next) {
            const Dependence *edge = &g->edges.items[e];
            uint32_t ahead = g->nodes.items[edge->later].urgency;
            node->urgency =
                MAX(node->urgency, ahead + (ahead || edge->latency > s->tolerance ? edge->latency : 0));
        }
        /* Whatever reads memory, a later block is waiting for it. */
        if (s->tolerance && !node->urgency && node->instr->spaces && node->instr->dest_count)
            node->urgency = s->tolerance;
    }
}

static void schedule_run(Scheduler *s, Instr *first, Instr *last)
{
    Arena *arena = &s->shader->context->scratch;
    Dependences *g = &s->graph;
    dependences_find(g, first, last);
    find_urgencies(s);
    s->queue.count = s->ready.count = 0;
    for (uint32_t i = 0; i < g->nodes.count; i++) {
        PUSH(arena, s->queue, (Waiter){.prev = i - 1, .next = i + 1});
        if (i % 64 == 0)
            PUSH(arena, s->ready, 0);
        if (!g->nodes.items[i].waiting)
            bitset_add(s->ready.items, i);
    }
    if (s->pressure)
        measure_run(s);

    /* Each choice lets one more node into the window. The run's last one stays last. */
    uint32_t now = 0;
    uint32_t head = 0;
    unsigned spaces = 0;
    for (uint32_t issued = 0; issued + 1 < g->nodes.count; issued++) {
        uint32_t end = MIN(issued + s->window, g->nodes.count - 1);
        uint32_t chosen = issued - head < MOST_PASSING ? choose(s, head, end, now, spaces) : head;
        const Waiter *waiter = &s->queue.items[chosen];
        const Node *node = &g->nodes.items[chosen];
        if (s->pressure)
            account_for(s, head, chosen);
        if (chosen == head) {
            head = waiter->next;
        } else {
            ir_move(ir_before(g->nodes.items[head].instr), node->instr);
            s->queue.items[waiter->prev].next = waiter->next;
            s->queue.items[waiter->next].prev = waiter->prev;
        }
        bitset_remove(s->ready.items, chosen);
        now = issue(s, chosen, now);
        spaces = node->cycles ? node->instr->spaces : spaces;
    }
}

/* With a tolerance, only reads of memory give cause to reorder. */
static bool may_gain(const Scheduler *s, const Instr *first, const Instr *last)
{
    if (first == last || first->next == last)
        return false;
    while (s->tolerance && first != last && !(first->spaces && first->dest_count))
        first = first->next;
    return first != last;
}

static void schedule_block(Scheduler *s, const Block *block)
{
    for (Instr *last = block->last; last && last->op != IR_PHI;) {
        Instr *first = run_start(s->shader, last);
        Instr *before = first->prev;
        if (may_gain(s, first, last)) {
            schedule_run(s, first, last);
        } else {
            for (const Instr *instr = last; s->pressure && instr != before; instr = instr->prev)
                pressure_step_back(s->pressure, instr);
        }
        last = before;
    }
}

static Scheduler scheduler_new(Shader *shader, unsigned window)
{
    return (Scheduler){.shader = shader, .graph = dependences_new(shader), .window = window};
}

static void schedule(Shader *shader)
{
    Arena *arena = &shader->context->scratch;
    Scheduler s = scheduler_new(shader, WINDOW_BEFORE_ALLOCATION);
    Pressure pressure = pressure_new(shader);
    s.pressure = &pressure;
    s.tolerance = shader->target->family->exposed_latency ? 0 : LONG_LATENCY;
    s.uses_left = RAW_ARRAY(arena, uint32_t, shader->value_count);
    Units peak = relieve_pressure(&pressure, &s.graph);
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++) {
        int budget =
            (int)shader->target->family->register_budget(shader, file, round_up((unsigned)peak.in[file], 2));
        s.limit.in[file] =
            budget < peak.in[file] ? budget - 2 * ELBOW_ROOM : budget - ELBOW_ROOM - budget / 8;
    }
    IR_FOR_BLOCKS (block, shader) {
        if (may_gain(&s, block->first, block->last)) {
            pressure_at_end_of(&pressure, block);
            schedule_block(&s, block);
        }
    }
}

static void reschedule(Shader *shader)
{
    Scheduler s = scheduler_new(shader, WINDOW_AFTER_ALLOCATION);
    IR_FOR_BLOCKS (block, shader)
        schedule_block(&s, block);
}

const Pass codegen_schedule = {"schedule", schedule, true};
const Pass codegen_reschedule = {"reschedule", reschedule, true};
