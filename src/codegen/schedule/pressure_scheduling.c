/* Lowers the demand for per-lane registers, one step of occupancy at a time.
 *
 * Each block that is over the next step is scheduled again from its end, always taking the instruction that
 * leaves the fewest registers live. That order hides no latency, so it is kept only if every such block comes
 * under the step; the scheduler then moves loads up again as far as the new budget allows. */
#include "codegen/schedule/pressure.h"

enum { MOST_CANDIDATES = 12, PROBE_UNITS = 8 };

typedef struct Reliever {
    Pressure *p;
    Dependences *graph;
    Arena *arena;
    int *peaks;             /* by block, of file 0 */
    uint64_t *tried;        /* blocks */
    VEC(Instr *) originals; /* the instructions of each block changed for this step, in their old order */
} Reliever;

typedef struct Need {
    uint32_t dependents_left;
    uint32_t first; /* where the nodes that it depends on start */
} Need;

/* How many more units would be live above the instruction than are below it. */
static int growth_above(const Pressure *p, const Instr *instr)
{
    Units growth = {0};
    IR_FOR_DESTS (dest, instr)
        pressure_add(p, &growth, dest, -pressure_is_live(p, dest));
    IR_FOR_SRCS (src, instr) {
        if (src->value && !pressure_is_live(p, src->value) &&
            (src == instr->srcs || src[-1].value != src->value))
            pressure_add(p, &growth, src->value, 1);
    }
    return growth.in[0];
}

/* Turns the edges round. Each node's list is in program order. */
static uint32_t *find_needs(Arena *arena, const Dependences *g, Need *needs)
{
    uint32_t *earlier = RAW_ARRAY(arena, uint32_t, g->edges.count);
    for (uint32_t i = 0, end = 0; i < g->nodes.count; i++) {
        end += g->nodes.items[i].waiting;
        needs[i] = (Need){0, end};
    }
    for (uint32_t i = g->nodes.count; i--;) {
        for (uint32_t e = g->nodes.items[i].dependents; e; e = g->edges.items[e].next) {
            earlier[--needs[g->edges.items[e].later].first] = i;
            needs[i].dependents_left++;
        }
    }
    return earlier;
}

static void reorder_run(Reliever *r, Instr *first, Instr *last)
{
    const Dependences *g = r->graph;
    dependences_find(r->graph, first, last);
    Need *needs = RAW_ARRAY(r->arena, Need, g->nodes.count);
    const uint32_t *earlier = find_needs(r->arena, g, needs);
    uint32_t *ready = RAW_ARRAY(r->arena, uint32_t, g->nodes.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < g->nodes.count; i++) {
        if (!needs[i].dependents_left)
            ready[count++] = i;
    }
    for (Instr *below = NULL; count;) {
        /* Of equals, the latest to become ready: that finishes one expression before starting another. */
        uint32_t best = count - 1;
        int least = growth_above(r->p, g->nodes.items[ready[best]].instr);
        for (uint32_t i = best; below && i-- && i + MOST_CANDIDATES >= count;) {
            int growth = growth_above(r->p, g->nodes.items[ready[i]].instr);
            if (growth < least && (growth <= 0 || ready[i] > ready[best])) {
                least = growth;
                best = i;
            }
        }
        uint32_t chosen = ready[best];
        memmove(&ready[best], &ready[best + 1], (--count - best) * sizeof(*ready));
        Instr *instr = g->nodes.items[chosen].instr;
        if (below)
            ir_move(ir_before(below), instr);
        below = instr;
        pressure_step_back(r->p, instr);
        for (uint32_t i = 0; i < g->nodes.items[chosen].waiting; i++) {
            uint32_t need = earlier[needs[chosen].first + i];
            if (!--needs[need].dependents_left)
                ready[count++] = need;
        }
    }
}

static void restore_orders(Reliever *r, uint32_t from)
{
    for (uint32_t i = from; i < r->originals.count; i++)
        ir_move(ir_block_end(r->originals.items[i]->block), r->originals.items[i]);
    r->originals.count = from;
}

/* Returns its new peak in each file. */
static Units reorder_block(Reliever *r, Block *block)
{
    uint32_t start = r->originals.count;
    IR_FOR_INSTRS (instr, block)
        PUSH(r->arena, r->originals, instr);
    pressure_at_end_of(r->p, block);
    for (Instr *last = block->last; last && last->op != IR_PHI;) {
        Instr *first = run_start(r->p->shader, last);
        Instr *before = first->prev;
        reorder_run(r, first, last);
        last = before;
    }
    bitset_add(r->tried, block->index);
    if (r->p->peak.in[0] >= r->peaks[block->index]) {
        restore_orders(r, start);
        return (Units){0};
    }
    r->peaks[block->index] = r->p->peak.in[0];
    return r->p->peak;
}

static int budget_for(const Shader *shader, int demand)
{
    return (int)shader->target->family->register_budget(shader, 0, round_up((unsigned)demand, 2));
}

/* The budget of the next step down, or 0. */
static int next_goal(const Shader *shader, int peak)
{
    int budget = budget_for(shader, peak);
    if (budget < peak)
        return budget;
    for (int demand = peak - PROBE_UNITS; demand > 0; demand -= PROBE_UNITS) {
        if (budget_for(shader, demand) < budget)
            return budget_for(shader, demand);
    }
    return 0;
}

Units relieve_pressure(Pressure *p, Dependences *graph)
{
    Shader *shader = p->shader;
    Arena *arena = &shader->context->scratch;
    Reliever r = {
        p,  graph, arena, RAW_ARRAY(arena, int, shader->block_count), bitset_new(arena, shader->block_count),
        {0}};
    Units peak = {0};
    int floor = 0; /* no order helps with what is live between blocks */
    IR_FOR_BLOCKS (block, shader) {
        pressure_at_end_of(p, block);
        floor = MAX(floor, p->now.in[0]);
        for (const Instr *instr = block->last; instr && instr->op != IR_PHI; instr = instr->prev)
            pressure_step_back(p, instr);
        r.peaks[block->index] = p->peak.in[0];
        for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
            peak.in[file] = MAX(peak.in[file], p->peak.in[file]);
    }
    int wave_limit =
        (int)shader->target->family->register_budget(shader, 1, round_up((unsigned)peak.in[1], 2));
    for (int goal; (goal = next_goal(shader, peak.in[0])) > floor;) {
        bool spills = budget_for(shader, peak.in[0]) < peak.in[0];
        Units reached = {{0, peak.in[1]}};
        for (Block *block = shader->first; block && (spills || reached.in[0] <= goal); block = block->next) {
            if (r.peaks[block->index] > goal && !bitset_has(r.tried, block->index)) {
                int per_wave = reorder_block(&r, block).in[1];
                reached.in[1] = MAX(reached.in[1], per_wave);
            }
            reached.in[0] = MAX(reached.in[0], r.peaks[block->index]);
        }
        if ((reached.in[0] > goal && !spills) || reached.in[1] > MAX(peak.in[1], wave_limit * 3 / 4)) {
            restore_orders(&r, 0);
            break;
        }
        r.originals.count = 0;
        peak = reached;
        if (reached.in[0] > goal)
            break;
    }
    return peak;
}
