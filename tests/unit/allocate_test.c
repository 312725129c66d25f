/* Scheduling and allocation on random programs, judged by the checker and by running them; and the checker
 * itself, on allocations spoilt in each way that it must notice. */
#include "codegen/regalloc/allocate.h"
#include "ir/live_ranges.h"
#include "ir/liveness.h"
#include "ir/text.h"
#include "toy_machine.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>
#undef fail

typedef struct Trial {
    uint64_t seed;
    Options options;
    bool (*spoil)(Shader *shader, Instr *instr);
    bool was_spoilt;
    unsigned spills;
} Trial;

static Trial trial_for(uint64_t seed)
{
    static const uint32_t budgets[][2] = {{1, 1}, {20, 24}, {32, 48}, {64, 100}, {192, 100}};
    const uint32_t *budget = budgets[seed % COUNT_OF(budgets)];
    return (Trial){.seed = seed, .options = {.validate = true, .max_regs = {budget[0], budget[1]}}};
}

static void compile_and_compare(Context *context, void *data)
{
    Trial *trial = data;
    bool undefined = trial->seed % 3 == 0;
    Shader *shader = toy_random_program(context, &trial->options, trial->seed, undefined);
    ir_validate(shader, STATUS_INTERNAL, "as generated");
    uint64_t expected[2] = {toy_trace(shader, 1), toy_trace(shader, 2)};
    if (trial->seed % 2)
        ir_remove_dead_code(shader);
    codegen_schedule.run(shader);
    ir_validate(shader, STATUS_INTERNAL, "after scheduling");
    codegen_allocate.run(shader);
    trial->spills = shader->file_use[0].spills + shader->file_use[1].spills;
    ENSURE(context, undefined || toy_trace(shader, 1) == expected[0]);
    IR_FOR_BLOCKS (block, shader)
        block->flags = 1;
    codegen_reschedule(shader, 1);
    ENSURE(context, undefined || toy_trace(shader, 2) == expected[1]);
}

static void random_programs_keep_their_meaning(void **state)
{
    (void)state;
    const char *setting = getenv("SHOAL_TEST_SEEDS");
    uint64_t count = setting ? strtoull(setting, NULL, 10) : 200;
    unsigned failures = 0;
    unsigned spilling = 0;
    for (uint64_t seed = 0; seed < count && failures < 10; seed++) {
        Context context;
        context_init(&context, NULL);
        Trial trial = trial_for(seed);
        if (context_run(&context, compile_and_compare, &trial) != STATUS_OK) {
            print_error("seed %u: %s\n", (unsigned)seed, context.message);
            failures++;
        }
        spilling += trial.spills != 0;
        context_release(&context);
    }
    assert_int_equal(failures, 0);
    assert_in_range(spilling, count / 8, count * 7 / 8);
}

/* A variable that the entry writes, and a few other blocks read or write. */
static uint32_t mention_at_random(const Shader *shader, Liveness *live, Mention *mentions, uint64_t *state)
{
    uint32_t count = 0;
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        *state = *state * UINT64_C(6364136223846793005) + 1;
        uint32_t choice = (uint32_t)(*state >> 33) % (3 * shader->block_count);
        Mention mention = {block->index, block->index && choice < 6,
                           !block->index || (choice > 3 && choice < 8), false};
        if (mention.reads_first)
            liveness_use(live, block, 0, CFG_LOGICAL);
        if (mention.writes)
            liveness_define(live, block, 0);
        if (mention.reads_first || mention.writes)
            mentions[count++] = mention;
    }
    return count;
}

static bool is_live_out(const Liveness *live, const Block *block)
{
    Block *const *succs = block->edges[CFG_LOGICAL].succs;
    return (succs[0] && liveness_is_live_in(live, succs[0], 0)) ||
           (succs[1] && liveness_is_live_in(live, succs[1], 0));
}

static void compare_ranges_with_sets(Context *context, void *data)
{
    Trial *trial = data;
    Shader *shader = toy_random_program(context, &trial->options, trial->seed, false);
    Mention *mentions = RAW_ARRAY(&context->scratch, Mention, shader->block_count);
    RangeFinder finder;
    live_ranges_start(&finder, shader, CFG_LOGICAL);
    for (uint64_t state = trial->seed, round = 0; round < 20; round++) {
        Liveness *live = liveness_new(shader, 1);
        live_ranges_find(&finder, mentions, mention_at_random(shader, live, mentions, &state));
        liveness_solve(live);
        IR_FOR_BLOCKS (block, shader) {
            unsigned ranges = 0;
            unsigned deaths = 0;
            for (uint32_t i = 0; i < finder.live_out.count; i++)
                ranges += finder.live_out.items[i].first <= block->index &&
                          block->index <= finder.live_out.items[i].last;
            for (uint32_t i = 0; i < finder.dead_on_entry.count; i++)
                deaths += finder.dead_on_entry.items[i] == block->index;
            bool dies = block->index && is_live_out(live, block->edges[CFG_LOGICAL].preds.items[0]) &&
                        !liveness_is_live_in(live, block, 0);
            ENSURE(context, ranges == is_live_out(live, block) && deaths == dies);
        }
    }
}

static void live_ranges_agree_with_live_sets(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Context context;
        context_init(&context, NULL);
        Trial trial = trial_for(seed);
        Status status = context_run(&context, compare_ranges_with_sets, &trial);
        context_release(&context);
        assert_int_equal(status, STATUS_OK);
    }
}

static void allocate_and_spoil(Context *context, void *data)
{
    Trial *trial = data;
    Shader *shader = toy_random_program(context, &trial->options, trial->seed, false);
    ir_remove_dead_code(shader);
    allocate_registers(shader);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block)
            trial->was_spoilt = trial->was_spoilt || trial->spoil(shader, instr);
    }
    check_allocation(shader);
}

static bool is_mix(const Instr *instr, unsigned cls)
{
    return instr->op >= TOY_MIX && instr->dest_count && instr->dests->cls == cls && instr->src_count &&
           !(instr->srcs->flags & SRC_TIED);
}

#define SPOILER(name, applies, change)                                                                       \
    static bool name(Shader *shader, Instr *instr)                                                           \
    {                                                                                                        \
        (void)shader;                                                                                        \
        if (!(applies))                                                                                      \
            return false;                                                                                    \
        change;                                                                                              \
        return true;                                                                                         \
    }

SPOILER(no_register, is_mix(instr, TOY_FULL), instr->dests->reg = NO_REGISTER)
SPOILER(out_of_bounds, is_mix(instr, TOY_FULL),
        instr->dests->reg = (uint16_t)round_up(shader->file_use[0].used, 2))
SPOILER(out_of_range, is_mix(instr, TOY_HALF), (shader->file_use[0].used = 200, instr->dests->reg = 96))
SPOILER(misaligned, is_mix(instr, TOY_SCALAR) && ir_units(instr->dests) == 4 && instr->dest_count == 1,
        instr->dests->reg = 2)
SPOILER(untied,
        instr->src_count && instr->srcs->flags & SRC_TIED && instr->dests->reg >= 8 && instr->dests->reg < 96,
        instr->dests->reg = 0)
SPOILER(clobbers_early,
        is_mix(instr, TOY_FULL) && instr->dests->flags & VALUE_EARLY_CLOBBER &&
            instr->srcs->cls == TOY_FULL && instr->srcs->units >= ir_units(instr->dests),
        instr->dests->reg = instr->srcs->reg)
SPOILER(dests_overlap,
        is_mix(instr, TOY_FULL) && instr->dest_count == 2 && instr->dests[1].cls == TOY_FULL &&
            ir_units(&instr->dests[1]) == 2,
        instr->dests[1].reg = instr->dests->reg)
SPOILER(reads_neighbour,
        instr->op == TOY_STORE && instr->srcs->cls == TOY_FULL && instr->srcs->units == 4 &&
            instr->srcs->reg && ir_src(instr, 0)->def->op == TOY_MIX,
        instr->srcs->reg -= 2)
SPOILER(loses_reload, instr->op == IR_RELOAD && instr->next->op == TOY_STORE, ir_remove(instr))
SPOILER(loses_spill, instr->op == IR_SPILL && instr->prev && instr->prev->op == TOY_MIX, ir_remove(instr))
SPOILER(loses_swap, instr->op == IR_SWAP, ir_remove(instr))
SPOILER(loses_phi_move,
        instr->op == IR_MOVE && instr->srcs->kind == SRC_REGISTER && instr->next->op == IR_COPY &&
            instr->next->dests->uses && instr->next->dests->uses->user->op == IR_PHI,
        ir_remove(instr))
SPOILER(misaligns_slot, instr->op == IR_SPILL && instr->srcs->units == 2, instr->imm.spill.slot++)
SPOILER(clobbers_flag, instr->op == TOY_MIX && instr->dests->cls == TOY_FLAG,
        ir_insert(ir_after(instr), ir_instr_new(shader, TOY_MIX_CLOBBERING, 0, 0)))

static void the_checker_notices_each_mistake(void **state)
{
    (void)state;
    static const struct {
        bool (*spoil)(Shader *shader, Instr *instr);
        const char *message;
    } mistakes[] = {
        {no_register, "has no register"},
        {out_of_bounds, "beyond the registers in use"},
        {out_of_range, "beyond the range"},
        {misaligned, "misaligned"},
        {untied, "tied source"},
        {clobbers_early, "early-clobber"},
        {dests_overlap, "overlaps another"},
        {reads_neighbour, "is not in the register"},
        {loses_reload, "is not in the register"},
        {loses_spill, "is not in the register"},
        {loses_swap, "is not in the register"},
        {loses_phi_move, "is not in the register"},
        {misaligns_slot, "slot"},
        {clobbers_flag, "pinned"},
    };
    for (unsigned m = 0; m < COUNT_OF(mistakes); m++) {
        /* A lost copy is harmless if the register held the value anyway, so most must be noticed, not all. */
        unsigned spoilt = 0;
        unsigned noticed = 0;
        for (uint64_t seed = 0; spoilt < 5 && seed < 1000; seed++) {
            Context context;
            context_init(&context, NULL);
            Trial trial = trial_for(seed);
            trial.spoil = mistakes[m].spoil;
            Status status = context_run(&context, allocate_and_spoil, &trial);
            assert_true(trial.was_spoilt || status == STATUS_OK);
            spoilt += trial.was_spoilt;
            noticed += status == STATUS_INTERNAL && strstr(context.message, mistakes[m].message);
            context_release(&context);
        }
        if (noticed < 3)
            print_error("mistake %u was noticed %u times of %u\n", m, noticed, spoilt);
        assert_true(noticed >= 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_keep_their_meaning),
        cmocka_unit_test(live_ranges_agree_with_live_sets),
        cmocka_unit_test(the_checker_notices_each_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
