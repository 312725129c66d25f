/* shoal verify: the shader as written, in the interpreter, against its compiled code on the same inputs.
 *
 * First a search finds inputs on which the reference run is well defined and reaches much of the shader. Then
 * the code is compared twice: compiled with --exact, and as it is compiled by default. */
#include "cli/compile_flags.h"
#include "cli/files.h"
#include "cli/launch.h"
#include "cli/verify/trial.h"
#include "sim/interpreter/interpreter.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    DEFAULT_STEP_LIMIT = 100000,
    DEFAULT_TRIALS = 12,
    /* Until one is conclusive, the search goes on for this many times as long. */
    PERSISTENCE = 16,
    STEPS_PER_TRIAL = 4000, /* the search's budget, on average */
    CONCLUSIVE = 1 << 30,
    DECIDED = 1 << 29,
};

typedef enum Verdict {
    VERDICT_MATCH,
    VERDICT_DIFFER,
    VERDICT_INCONCLUSIVE,
    VERDICT_REFUSED,
    VERDICT_COUNT
} Verdict;

typedef struct Verification {
    const Arguments *arguments;
    const char *path;
    const Target *target;
    uint64_t seed, step_limit, trials;
    Verdict verdict;
    const char *reason;
    uint64_t results[2];      /* how many each comparison had a bound for */
    RunStatistics statistics; /* of the compiled code's last run */
} Verification;

typedef struct Search {
    Inputs best;
    uint32_t score;
    char reason[512]; /* why the best is not conclusive */
} Search;

static const Flag VERIFY_FLAGS[] = {
    {"seed", 0, "N", "picks the inputs (default 0)"},
    {"trials", 0, "N", "how many sets of inputs to choose among (default 12)"},
    {"max-steps", 0, "N", "the most instructions of the interpreter for one workgroup"},
    {"object", 0, "FILE", "check this ELF object, within the tolerance, in place of compiling the shader"},
    {"verbose", 'v', NULL,
     "also list the shaders that match, with the instructions executed and cycles modelled"},
    {0},
};

/* The search starts from each of these. */
static const struct Start {
    uint32_t usual, integer_limit, groups;
    bool positive;
} STARTS[] = {
    {32, 0, 2, false}, {2, 4, 2, true},  {256, 0, 1, false}, {1, 0, 1, false},
    {8, 2, 1, true},   {64, 4, 1, true}, {0, 1, 1, true},
};

static const uint32_t PARAMETER_VALUES[] = {0,  0,  1,  1,  1,   2,   3,   4,   5,    8,
                                            16, 31, 32, 64, 100, 128, 256, 512, 1024, 4096};

static Inputs next_inputs(const Search *search, uint64_t seed, uint32_t number)
{
    if (number < COUNT_OF(STARTS)) {
        const struct Start *start = &STARTS[number];
        return (Inputs){.seed = scramble(seed, number),
                        .usual = start->usual,
                        .integer_limit = start->integer_limit,
                        .positive = start->positive,
                        .groups = start->groups};
    }
    Inputs inputs = search->best;
    uint64_t random = scramble(seed, number);
    for (uint32_t changes = 1 + random % (1 + inputs.parameter_count / 4); changes && inputs.parameter_count;
         changes--) {
        random = scramble(random, changes);
        inputs.parameters[random % inputs.parameter_count].value =
            PARAMETER_VALUES[(random >> 32) % COUNT_OF(PARAMETER_VALUES)];
    }
    if (random >> 16 & 1 || !inputs.parameter_count) {
        const struct Start *start = &STARTS[(random >> 20) % COUNT_OF(STARTS)];
        inputs.seed = random;
        inputs.integer_limit = start->integer_limit;
        inputs.groups = start->groups;
    }
    return inputs;
}

/* Returns the steps that the trial took. */
static uint64_t try_inputs(Context *context, const Subject *subject, const Inputs *inputs, Search *search)
{
    ArenaMark mark = arena_mark(&context->arena);
    Trial *trial = trial_new(context, subject, inputs);
    Status status = trial_run_reference(trial, false);
    if (status != STATUS_OK && trial->device.fault == FAULT_NONE)
        fail(context, status, "%s", format_string(context, "%s", context->message));
    uint32_t score = 1;
    for (uint32_t i = 0; i < subject->shader->block_count; i++)
        score += trial->analysis.blocks_reached[i];
    /* A run that is too long is no step towards one that is not. */
    score = trial->device.fault == FAULT_STEPS ? 1 : score;
    if (status == STATUS_OK && trial->analysis.specified_writes)
        score += CONCLUSIVE + (trial->analysis.any_lost || trial->analysis.writes_undefined ? 0 : DECIDED);
    if (score > search->score || (score == search->score && score < CONCLUSIVE)) {
        search->best = trial->inputs;
        search->score = score;
        snprintf(search->reason, sizeof(search->reason), "%s",
                 status != STATUS_OK ? context->message : "it writes nothing that is defined");
    }
    uint64_t steps = trial->device.statistics.instructions;
    arena_rewind(&context->arena, mark);
    return steps;
}

static void search_inputs(Context *context, const Verification *verification, const Subject *subject,
                          Search *search)
{
    uint64_t steps = 0, everything = CONCLUSIVE + DECIDED + 1 + subject->shader->block_count;
    for (uint32_t number = 0; search->score < everything; number++) {
        uint64_t trials = verification->trials * (search->score < CONCLUSIVE             ? PERSISTENCE
                                                  : search->score < CONCLUSIVE + DECIDED ? PERSISTENCE / 4
                                                                                         : 1);
        if (number >= trials || steps >= trials * STEPS_PER_TRIAL)
            break;
        Inputs inputs = next_inputs(search, verification->seed, number);
        steps += try_inputs(context, subject, &inputs, search);
    }
}

static void conclude(Verification *verification, Verdict verdict, const char *reason)
{
    verification->verdict = verdict;
    verification->reason = reason;
}

/* Returns whether the two sides agree. */
static bool compare(Context *context, Verification *verification, const Subject *subject,
                    const Inputs *inputs, const Program *program, bool inexact)
{
    Trial *trial = trial_new(context, subject, inputs);
    if (trial_run_reference(trial, inexact) != STATUS_OK) {
        conclude(verification, VERDICT_INCONCLUSIVE, context->message);
        return false;
    }
    trial->device.statistics = (RunStatistics){0};
    Status status = trial_run_program(trial, program);
    verification->statistics = trial->device.statistics;
    verification->results[inexact] = trial->analysis.specified_writes;
    const char *difference = status == STATUS_OK ? trial_difference(trial) : context->message;
    if (!difference)
        return true;
    /* The outputs of lost lanes are not compared, but what they did to memory cannot be told from the rest.
     */
    bool through_memory =
        status != STATUS_OK || !trial->lanes || subject->shader->interface.flags & INTERFACE_WRITES_MEMORY;
    bool excused = trial->device.fault != FAULT_CODE && trial->analysis.any_lost && through_memory;
    const char *excuse = excused ? "a branch or an address depends on an undefined or inexact value; " : "";
    if (trial->device.fault == FAULT_UNDEFINED && trial->analysis.writes_undefined) {
        excused = true;
        excuse = "it writes an undefined value; ";
    }
    conclude(
        verification, excused ? VERDICT_INCONCLUSIVE : VERDICT_DIFFER,
        format_string(context, "%s%s: %s", excuse, inexact ? "within tolerance" : "bit for bit", difference));
    return false;
}

/* The module with no rewrite at all, but with the wave size and the float modes that the target chose. */
static Subject read_subject(Context *context, const Verification *verification, Job job, const Spirv *spirv,
                            uint32_t wave_size)
{
    job.options.unoptimized = true;

    job.options.wave_size = wave_size;
    Shader *shader = compile_read(context, &job, spirv->words, spirv->size);
    return (Subject){shader, program_from_ir(shader),
                     job.target ? job.target->family->lowering(shader) : NULL, verification->step_limit};
}

static void verify_shader(Context *context, void *data)
{
    Verification *verification = data;
    SourceOptions source = source_options(context, verification->arguments);
    Spirv spirv = load_spirv(context, verification->path, &source);
    Job job = {.options = compile_options(context, verification->arguments), .target = verification->target};
    const char *object = argument(verification->arguments, "object");
    const Program *programs[2] = {NULL, NULL}; /* exact, and with inexact rewrites */
    if (object) {
        Buffer bytes = read_file(context, object);
        programs[1] = program_from_object(context, (const uint8_t *)bytes.data, bytes.size);
    } else {
        programs[1] = job.options.exact ? NULL : program_for_job(context, &job, verification->path, spirv);
        job.options.exact = true;
        job.options.wave_size = programs[1] ? programs[1]->wave_size : job.options.wave_size;
        programs[0] = program_for_job(context, &job, verification->path, spirv);
    }
    const Program *any = programs[programs[1] != NULL];
    Subject subject = read_subject(context, verification, job, &spirv, any->wave_size);
    if (any->interface->stage != subject.shader->interface.stage)
        fail(context, STATUS_INVALID, "the object is of another stage");

    Search *search = NEW(&context->arena, Search);
    search_inputs(context, verification, &subject, search);
    if (search->score < CONCLUSIVE) {
        conclude(verification, VERDICT_INCONCLUSIVE, search->reason);
        return;
    }
    if (programs[0] && !compare(context, verification, &subject, &search->best, programs[0], false))
        return;
    if (programs[1]) {
        /* The reader itself expands some functions differently when it need not be exact. */
        job.options.exact = false;
        Subject loose = read_subject(context, verification, job, &spirv, any->wave_size);
        if (!compare(context, verification, &loose, &search->best, programs[1], true))
            return;
    }
    conclude(verification, VERDICT_MATCH,
             format_string(context,
                           "%u of %u blocks reached, %" PRIu64 " and %" PRIu64 " results bounded, %" PRIu64
                           " instructions, %" PRIu64 " cycles",
                           search->score % DECIDED - 1, subject.shader->block_count, verification->results[0],
                           verification->results[1], verification->statistics.instructions,
                           verification->statistics.cycles));
}

/* Each shader has a context of its own, so that a folder of them takes no more memory than one. */
static Status verify_file(Verification *verification, bool names_target)
{
    static const char *const WORDS[] = {"match", "differs", "inconclusive"};
    verification->results[0] = verification->results[1] = 0;
    Context context;
    context_init(&context, NULL);
    Status status = context_run(&context, verify_shader, verification);
    if (status != STATUS_OK) {
        bool named = !strncmp(context.message, verification->path, strlen(verification->path));
        cli_complain("%s%s%s", named ? "" : verification->path, named ? "" : ": ", context.message);
        verification->verdict = VERDICT_REFUSED;
    } else if (verification->verdict != VERDICT_MATCH || argument(verification->arguments, "verbose")) {
        printf("%s: %s%s%s: %s\n", WORDS[verification->verdict], verification->path,
               names_target ? " on " : "", names_target ? verification->target->name : "",
               verification->reason);
        fflush(stdout);
    }
    context_release(&context);
    return status;
}

static ExitCode verify(Context *context, const Arguments *arguments)
{
    Verification verification = {
        .arguments = arguments,
        .seed = argument_number(context, arguments, "seed", 0, UINT64_MAX, 0),
        .trials = argument_number(context, arguments, "trials", 1, UINT16_MAX, DEFAULT_TRIALS),
        .step_limit = argument_number(context, arguments, "max-steps", 1, UINT32_MAX, DEFAULT_STEP_LIMIT),
    };
    Targets targets = {0};
    if (runs_in_interpreter(arguments))
        PUSH(&context->arena, targets, NULL);
    else
        targets = chosen_targets(context, arguments);
    compile_options(context, arguments); /* wrong usage is reported once, not for each file */
    Strings paths = find_files(context, arguments->operands.items, arguments->operands.count, is_shader_file);
    if (!paths.count)
        fail(context, STATUS_INVALID, "%s: no shaders", arguments->operands.items[0]);

    uint32_t counts[VERDICT_COUNT] = {0};
    ExitCode code = EXIT_OK;
    for (uint32_t i = 0; i < paths.count * targets.count; i++) {
        verification.path = paths.items[i / targets.count];
        verification.target = targets.items[i % targets.count];
        ExitCode own = cli_exit_code(verify_file(&verification, targets.count > 1));
        code = MAX(code, verification.verdict == VERDICT_DIFFER ? EXIT_REFUSED : own);
        counts[verification.verdict]++;
    }
    printf("%u match, %u differ, %u inconclusive\n", counts[VERDICT_MATCH], counts[VERDICT_DIFFER],
           counts[VERDICT_INCONCLUSIVE] + counts[VERDICT_REFUSED]);
    return code;
}

const Command verify_command = {
    .name = "verify",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .summary = "check compiled code against the interpreter, on generated inputs",
    .examples = "shoal verify blur.frag -t a660\n"
                "shoal verify shaders/ --seed 7\n",
    .flags = VERIFY_FLAGS,
    .compiles = true,
    .run = verify,
};
