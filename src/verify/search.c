/* The search for inputs: a hill climb on how much of the shader a well-defined reference run reaches. Runs
 * that reach a block that no earlier one did are kept too, since one run cannot take both sides of a uniform
 * branch. */
#include "verify/trial.h"

#include <stdio.h>

enum {
    STEPS_PER_TRIAL = 2500, /* the search's budget, on average */
    /* Without a conclusive run, or one whose results are all defined, it goes on this many times as long. */
    INCONCLUSIVE_PERSISTENCE = 6,
    UNDECIDED_PERSISTENCE = 2,
    MAX_CANDIDATES = 32,
};

typedef enum Quality {
    QUALITY_NONE,
    QUALITY_TOO_LONG,
    QUALITY_INCONCLUSIVE,
    QUALITY_UNDECIDED,
    QUALITY_DEFINED
} Quality;

typedef struct RatedInputs {
    TrialInputs inputs;
    Quality quality;
    uint32_t weight; /* the instructions in the blocks reached */
    bool *reached;
} RatedInputs;

typedef struct Climb {
    const Subject *subject;
    InputSearch *search;
    uint32_t *weights; /* by block */
    bool *reached;     /* by any candidate */
    RatedInputs best, latest, candidates[MAX_CANDIDATES];
    uint32_t candidate_count;
    uint64_t steps;
} Climb;

static const struct Start {
    uint32_t usual, integer_limit, groups;
    bool positive;
} STARTS[] = {
    {32, 0, 2, false}, {2, 4, 2, true},  {256, 0, 1, false}, {1, 0, 1, false},
    {8, 2, 1, true},   {64, 4, 1, true}, {0, 1, 1, true},
};

/* A long row reaches a kernel's unrolled loop, zero and one switch its modes, and the rest leave remainders.
 */
static const uint32_t SWEPT_VALUES[] = {4096, 0, 1};
static const uint32_t OTHER_VALUES[] = {0, 1, 2, 3, 4, 5, 8, 16, 31, 32, 64, 100, 128, 256, 512, 1024, 2600};

static TrialInputs next_inputs(const TrialInputs *best, uint64_t seed, uint32_t number)
{
    uint64_t random = scramble(seed, number);
    if (number < COUNT_OF(STARTS)) {
        const struct Start *start = &STARTS[number];
        return (TrialInputs){.seed = random,
                             .usual = start->usual,
                             .integer_limit = start->integer_limit,
                             .positive = start->positive,
                             .groups = start->groups};
    }
    TrialInputs inputs = *best;
    uint32_t count = inputs.parameter_count, turn = (number - COUNT_OF(STARTS)) / 2;
    if (number % 2 && turn < count * COUNT_OF(SWEPT_VALUES)) {
        inputs.parameters[turn % count].value = SWEPT_VALUES[turn / count];
        return inputs;
    }
    for (uint32_t changes = 1 + random % (1 + count / 3); changes && count; changes--) {
        random = scramble(random, changes);
        inputs.parameters[random % count].value = OTHER_VALUES[(random >> 32) % COUNT_OF(OTHER_VALUES)];
    }
    if (random >> 16 & 1 || !count) {
        const struct Start *start = &STARTS[(random >> 20) % COUNT_OF(STARTS)];
        inputs.seed = random;
        inputs.integer_limit = start->integer_limit;
        inputs.positive = start->positive;
        inputs.groups = start->groups;
    }
    return inputs;
}

static Quality quality_of(const Trial *trial, Status status)
{
    if (trial->device.fault == FAULT_STEPS)
        return QUALITY_TOO_LONG;
    /* What depends on the order of atomics has a bound once an order is chosen. */
    if (status != STATUS_OK || !(trial_bounded_results(trial) || trial->analysis.any_atomic))
        return QUALITY_INCONCLUSIVE;
    return trial->analysis.any_lost || trial->analysis.writes_undefined ? QUALITY_UNDECIDED : QUALITY_DEFINED;
}

/* Fills in `climb->latest`. */
static void try_inputs(Context *context, Climb *climb, const TrialInputs *inputs)
{
    ArenaMark mark = arena_mark(&context->arena);
    TrialInputs known = *inputs;
    known.element_count = 0;
    Trial *trial;
    Status status;
    for (;;) {
        trial = trial_new(context, climb->subject, &known);
        status = trial_run_reference(trial, false);
        if (!trial->found_element)
            break;
        known = trial->inputs;
        arena_rewind(&context->arena, mark);
    }
    if (status != STATUS_OK && trial->device.fault == FAULT_NONE)
        fail(context, status, "%s", context->message);
    RatedInputs *latest = &climb->latest;
    *latest = (RatedInputs){trial->inputs, quality_of(trial, status), 0, latest->reached};
    for (uint32_t i = 0; i < climb->subject->shader->block_count; i++) {
        latest->reached[i] = trial->analysis.blocks_reached[i];
        latest->weight += latest->reached[i] ? climb->weights[i] : 0;
    }
    if (status == STATUS_OK)
        snprintf(context->message, sizeof(context->message), "it writes nothing that is defined");
    climb->steps += trial->device.statistics.instructions;
    arena_rewind(&context->arena, mark);
}

/* The weight of what a candidate reaches beyond `reached`, to which it is added if `adds`. */
static uint32_t novelty(const Climb *climb, const RatedInputs *candidate, bool *reached, bool adds)
{
    uint32_t weight = 0;
    for (uint32_t i = 0; i < climb->subject->shader->block_count; i++) {
        weight += candidate->reached[i] && !reached[i] ? climb->weights[i] : 0;
        reached[i] |= adds && candidate->reached[i];
    }
    return weight;
}

static void judge_latest(Context *context, Climb *climb)
{
    RatedInputs latest = climb->latest;
    const RatedInputs *best = &climb->best;
    /* An inconclusive search also moves sideways, since the way out may take several changes. */
    bool better = latest.quality != best->quality
                      ? latest.quality > best->quality
                      : latest.weight + (latest.quality <= QUALITY_INCONCLUSIVE) > best->weight;
    bool novel = latest.quality >= QUALITY_UNDECIDED && climb->candidate_count < MAX_CANDIDATES &&
                 novelty(climb, &latest, climb->reached, true);
    if (better) {
        climb->best = latest;
        snprintf(climb->search->reason, sizeof(climb->search->reason), "%s", context->message);
    }
    if (novel)
        climb->candidates[climb->candidate_count++] = latest;
    if (better || novel)
        climb->latest.reached = NEW_ARRAY(&context->arena, bool, climb->subject->shader->block_count);
}

/* Takes the best, then whichever adds most. */
static void choose(Context *context, const Climb *climb)
{
    InputSearch *search = climb->search;
    uint32_t blocks = climb->subject->shader->block_count;
    bool *reached = NEW_ARRAY(&context->arena, bool, blocks);
    for (const RatedInputs *next = &climb->best; next && search->count < MAX_KEPT;) {
        memmove(search->kept + 1, search->kept, search->count++ * sizeof(TrialInputs));
        search->kept[0] = next->inputs;
        novelty(climb, next, reached, true);
        next = NULL;
        for (uint32_t i = 0, most = 0; i < climb->candidate_count; i++) {
            uint32_t weight = novelty(climb, &climb->candidates[i], reached, false);
            next = weight > most ? &climb->candidates[i] : next;
            most = MAX(most, weight);
        }
    }
}

InputSearch *search_inputs(Context *context, const Subject *subject, uint64_t seed, uint64_t trials)
{
    Arena *arena = &context->arena;
    uint32_t blocks = subject->shader->block_count, everything = 0;
    Climb *climb = NEW(arena, Climb);
    climb->subject = subject;
    climb->search = NEW(arena, InputSearch);
    climb->weights = NEW_ARRAY(arena, uint32_t, blocks);
    climb->reached = NEW_ARRAY(arena, bool, blocks);
    climb->latest.reached = NEW_ARRAY(arena, bool, blocks);
    IR_FOR_BLOCKS (block, subject->shader) {
        /* A block that only jumps is not worth a run of its own. */
        for (const Instr *instr = block->first; instr != block->last; instr = instr->next)
            climb->weights[block->index]++;
        everything += climb->weights[block->index];
    }
    for (uint32_t number = 0; climb->best.quality < QUALITY_DEFINED || climb->best.weight < everything;
         number++) {
        Quality quality = climb->best.quality;
        uint64_t persistence =
            quality == QUALITY_UNDECIDED ? UNDECIDED_PERSISTENCE : INCONCLUSIVE_PERSISTENCE;
        uint64_t effort = quality == QUALITY_DEFINED ? trials : trials * persistence;
        if (number >= effort || climb->steps >= effort * STEPS_PER_TRIAL)
            break;
        TrialInputs inputs = next_inputs(&climb->best.inputs, seed, number);
        try_inputs(context, climb, &inputs);
        judge_latest(context, climb);
    }
    climb->search->best = climb->best.inputs;
    if (climb->best.quality >= QUALITY_UNDECIDED)
        choose(context, climb);
    return climb->search;
}
