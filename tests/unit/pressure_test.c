/* The schedulers' register pressure on random programs, against live sets found by plain iteration. */
#include "codegen/schedule/pressure.h"
#include "toy_machine.h"

#include <stdarg.h>

#include <cmocka.h>
#undef fail

typedef struct Reference {
    Shader *shader;
    const Value **values; /* by id */
    bool *live_in;        /* by block, then value */
    bool *live;           /* by value */
} Reference;

static Units pressure_of_live(const Reference *r)
{
    Units total = {0};
    for (uint32_t id = 0; id < r->shader->value_count; id++) {
        const RegisterClass *cls = r->live[id] ? &r->shader->machine->classes[r->values[id]->cls] : NULL;
        if (cls && !cls->pinned)
            total[cls->file] += (int32_t)ir_units(r->values[id]);
    }
    return total;
}

static void read_value(Reference *r, const Value *value)
{
    if (value) {
        r->live[value->id] = true;
        r->values[value->id] = value;
    }
}

static void add_live_in(Reference *r, Cfg cfg, const Block *succ)
{
    uint32_t count = r->shader->value_count;
    for (uint32_t id = 0; id < count; id++)
        r->live[id] |= r->live_in[succ->index * count + id] && ir_value_cfg(r->shader, r->values[id]) == cfg;
}

static void take_edge(Reference *r, const Block *block, Cfg cfg, const Block *succ)
{
    add_live_in(r, cfg, succ);
    /* The one liberty that the analysis takes: what is live after a loop is live at its end. */
    if (succ->index <= block->index)
        add_live_in(r, cfg, block->next);
    IR_FOR_PHIS (phi, succ) {
        if (ir_value_cfg(r->shader, phi->dests) == cfg)
            read_value(r, ir_src(phi, ir_pred_index(succ, cfg, block)));
    }
}

/* Leaves what is live into the block in `live`, and returns its peak. */
static Units walk_block(Reference *r, const Block *block)
{
    memset(r->live, 0, r->shader->value_count);
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        for (unsigned i = 0; i < 2 && block->edges[cfg].succs[i]; i++)
            take_edge(r, block, cfg, block->edges[cfg].succs[i]);
    }
    Units peak = {0};
    IR_FOR_INSTRS_REVERSE (instr, block) {
        IR_FOR_DESTS (dest, instr)
            read_value(r, dest);
        if (instr->op != IR_PHI)
            peak = units_max(peak, pressure_of_live(r));
        IR_FOR_DESTS (dest, instr)
            r->live[dest->id] = false;
        if (instr->op == IR_PHI)
            continue;
        IR_FOR_SRCS (src, instr)
            read_value(r, src->value);
        peak = units_max(peak, pressure_of_live(r));
    }
    return peak;
}

static Units *reference_peaks(Shader *shader)
{
    Arena *arena = &shader->context->arena;
    uint32_t count = shader->value_count;
    Reference r = {shader, NEW_ARRAY(arena, const Value *, count),
                   NEW_ARRAY(arena, bool, shader->block_count *count), NEW_ARRAY(arena, bool, count)};
    Units *peaks = NEW_ARRAY(arena, Units, shader->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS_REVERSE (block, shader) {
            peaks[block->index] = walk_block(&r, block);
            bool *live_in = r.live_in + (size_t)block->index * count;
            changed |= memcmp(live_in, r.live, count) != 0;
            memcpy(live_in, r.live, count);
        }
    }
    return peaks;
}

static Units tracked_peak(Pressure *p, const Block *block)
{
    Units peak = {0};
    pressure_start_at_end(p, block);
    for (const Instr *instr = block->last; instr && instr->op != IR_PHI; instr = instr->prev)
        peak = units_max(peak, pressure_step_back(p, instr));
    return peak;
}

static void compare(Context *context, void *data)
{
    Options options = {0};
    Shader *shader = toy_random_program(context, &options, *(uint64_t *)data, false);
    const Units *expected = reference_peaks(shader);
    Pressure p = pressure_analyze(shader);
    IR_FOR_BLOCKS (block, shader) {
        const BlockPressure *found = &p.blocks[block->index];
        ENSURE(context, !units_any(found->peak != expected[block->index]));
        ENSURE(context, !units_any(found->peak > found->worst));
        ENSURE(context, !units_any(found->peak != tracked_peak(&p, block)));
    }
}

static void peaks_match_those_of_live_sets(void **state)
{
    (void)state;
    unsigned failures = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Context context;
        context_init(&context, NULL);
        if (context_run(&context, compare, &seed) != STATUS_OK) {
            print_error("seed %u: %s\n", (unsigned)seed, context.message);
            failures++;
        }
        context_release(&context);
    }
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(peaks_match_those_of_live_sets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
