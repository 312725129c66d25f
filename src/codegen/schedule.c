/* List scheduling, before and after allocation: from a window of the instructions still to come, take the
 * one that stalls least, and of those the one with the longest path ahead.
 *
 * Before allocation each waiting instruction knows the register pressure that it would meet if the rest
 * ran in its given order. Another may jump the queue only if that stays within the limit for all whom it
 * passes, so scheduling never costs a wave. */
#include "codegen/codegen.h"
#include "codegen/pressure.h"

enum {
    WINDOW_BEFORE_ALLOCATION = 32,
    WINDOW_AFTER_ALLOCATION = 16,
    COST_OF_NOP = 100, /* in cycles of waiting, which other waves can fill */
    /* Units left free below the budget, with an eighth of it, so that vectors find a place without moves. */
    ELBOW_ROOM = 4,
    END_OF_QUEUE = -1,
};

typedef struct Waiter {
    int32_t next;
    uint32_t earliest; /* cycle */
    uint32_t earliest_slot;
    Units pressure;
} Waiter;

typedef struct Scheduler {
    Shader *shader;
    Dependences graph;
    VEC(Waiter) queue; /* by node */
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
static uint64_t rank_of(const Scheduler *s, int32_t index, uint32_t now, const Instr *previous)
{
    const Node *node = &s->graph.nodes.items[index];
    uint32_t earliest = s->queue.items[index].earliest;
    bool is_free = node->instr->op == IR_SPLIT;
    bool continues = previous && node->instr->spaces && node->instr->spaces == previous->spaces;
    uint32_t urgency = is_free ? UINT32_MAX : continues ? UINT32_MAX - 1 : node->height;
    uint32_t slot = s->queue.items[index].earliest_slot;
    uint32_t stall =
        (earliest > now ? earliest - now : 0) + (slot > s->slot ? slot - s->slot : 0) * COST_OF_NOP;
    return (uint64_t)(is_free ? 0 : stall) << 32 | (UINT32_MAX - urgency);
}

/* Returns the link that leads to the best instruction. The run's last one stays last. */
static int32_t *choose(Scheduler *s, int32_t *head, uint32_t now, const Instr *previous)
{
    Waiter *queue = s->queue.items;
    int32_t *best = head;
    uint64_t best_rank = rank_of(s, *head, now, previous);
    Units passed = queue[*head].pressure;
    int32_t *link = &queue[*head].next;
    for (unsigned seen = 1; seen < s->window && *link != END_OF_QUEUE && queue[*link].next != END_OF_QUEUE;
         seen++) {
        const Node *node = &s->graph.nodes.items[*link];
        if (!node->waiting) {
            uint64_t rank = rank_of(s, *link, now, previous);
            if (rank < best_rank && (!s->pressure || has_room(s, node->instr, passed))) {
                best = link;
                best_rank = rank;
            }
        }
        for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
            passed.in[file] = MAX(passed.in[file], queue[*link].pressure.in[file]);
        link = &queue[*link].next;
    }
    return best;
}

static void account_for(Scheduler *s, int32_t head, int32_t chosen)
{
    const Instr *instr = s->graph.nodes.items[chosen].instr;
    Units growth = head == chosen ? (Units){0} : growth_of(s, instr);
    for (int32_t i = head; i != chosen && (growth.in[0] || growth.in[1]); i = s->queue.items[i].next) {
        for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
            s->queue.items[i].pressure.in[file] += growth.in[file];
    }
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            s->uses_left[src->value->id]--;
    }
}

/* Returns the cycle in which the next may issue. */
static uint32_t issue(Scheduler *s, int32_t chosen, uint32_t now)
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
        g->nodes.items[edge->later].waiting--;
    }
    s->slot += node->cycles;
    return now + node->cycles;
}

static void schedule_run(Scheduler *s, Instr *first, Instr *last)
{
    Dependences *g = &s->graph;
    dependences_find(g, first, last);
    s->queue.count = 0;
    for (uint32_t i = 0; i < g->nodes.count; i++)
        PUSH(&s->shader->context->scratch, s->queue, (Waiter){.next = (int32_t)i + 1});
    LAST(s->queue).next = END_OF_QUEUE;
    if (s->pressure)
        measure_run(s);

    uint32_t now = 0;
    const Instr *previous = NULL;
    for (int32_t head = 0; s->queue.items[head].next != END_OF_QUEUE;) {
        int32_t *link = choose(s, &head, now, previous);
        int32_t chosen = *link;
        const Node *node = &g->nodes.items[chosen];
        if (s->pressure)
            account_for(s, head, chosen);
        if (chosen != head)
            ir_move(ir_before(g->nodes.items[head].instr), node->instr);
        *link = s->queue.items[chosen].next;
        now = issue(s, chosen, now);
        previous = node->cycles ? node->instr : previous;
    }
}

static void schedule_block(Scheduler *s, const Block *block)
{
    for (Instr *last = block->last; last && last->op != IR_PHI;) {
        Instr *first = run_start(s->shader, last);
        Instr *before = first->prev;
        if (first != last && first->next != last) {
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
    s.uses_left = RAW_ARRAY(arena, uint32_t, shader->value_count);
    Units peak = relieve_pressure(&pressure, &s.graph);
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++) {
        int budget =
            (int)shader->target->family->register_budget(shader, file, round_up((unsigned)peak.in[file], 2));
        s.limit.in[file] =
            budget < peak.in[file] ? budget - 2 * ELBOW_ROOM : budget - ELBOW_ROOM - budget / 8;
    }
    IR_FOR_BLOCKS (block, shader) {
        if (block->first->next && block->first->next->next) {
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
