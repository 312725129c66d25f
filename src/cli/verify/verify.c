/* shoal verify: the shader as written, in the interpreter, against its compiled code on the same inputs.
 *
 * First a search finds a few sets of inputs on which the reference run is well defined. Then
 * the code is compared twice: compiled with --exact, and as it is compiled by default. */
#include "cli/compile_flags.h"
#include "cli/files.h"
#include "cli/launch.h"
#include "cli/verify/trial.h"
#include "sim/interpreter/interpreter.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEFAULT_STEP_LIMIT = 100000, DEFAULT_TRIALS = 32 };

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

static const Flag verify_flags[] = {
    {"seed", 0, "N", "picks the inputs (default 0)"},
    {"trials", 0, "N", "how many sets of inputs to choose among (default 32)"},
    {"max-steps", 0, "N", "the most instructions of the interpreter for one workgroup"},
    {"object", 0, "FILE", "check this ELF object, within the tolerance, in place of compiling the shader"},
    {"verbose", 'v', NULL,
     "also list the shaders that match, with the instructions executed and cycles modelled"},
    {0},
};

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
    verification->results[inexact] += trial->analysis.specified_writes;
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
    Shader *shader = read_module(context, &job, spirv);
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

    Search *search = search_inputs(context, &subject, verification->seed, verification->trials);
    if (!search->count) {
        conclude(verification, VERDICT_INCONCLUSIVE, search->reason);
        return;
    }
    /* The reader itself expands some functions differently when it need not be exact. */
    job.options.exact = false;
    Subject subjects[2] = {subject, read_subject(context, verification, job, &spirv, any->wave_size)};
    for (uint32_t i = 0; i < 2 * search->count; i++) {
        bool inexact = i % 2, is_best = i / 2 + 1 == search->count;
        /* An input that proves nothing is passed over, unless it is the best there is. */
        if (programs[inexact] &&
            !compare(context, verification, &subjects[inexact], &search->kept[i / 2], programs[inexact],
                     inexact) &&
            (is_best || verification->verdict == VERDICT_DIFFER))
            return;
    }
    conclude(verification, VERDICT_MATCH,
             format_string(context,
                           "%u of %u blocks reached, %" PRIu64 " and %" PRIu64 " results bounded, %" PRIu64
                           " instructions, %" PRIu64 " cycles",
                           search->blocks_reached, subject.shader->block_count, verification->results[0],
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
    .summary = "Check compiled code against the interpreter, on generated inputs",
    .examples = "shoal verify blur.frag -t a660\n"
                "shoal verify shaders/ --seed 7\n",
    .flags = verify_flags,
    .compiles = true,
    .run = verify,
};
