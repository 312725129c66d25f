/* shoal verify: the shader as written, in the interpreter, against its compiled code on the same inputs.
 *
 * First a search finds a few sets of inputs on which the reference run is well defined. Then
 * the code is compared twice: compiled with --exact, and as it is compiled by default. */
#include "cli/compile_flags.h"
#include "cli/input_flags.h"
#include "cli/launch.h"
#include "cli/shader_search.h"
#include "cli/verify/options.h"
#include "cli/verify/trial.h"
#include "sim/interpreter/interpreter.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEFAULT_STEP_LIMIT = 100000, DEFAULT_TRIALS = 32, RETRIES = 2 };

typedef struct Verification {
    const Arguments *arguments;
    const char *path;
    const Target *target;
    bool names_target;
    Options options;
    const Program *object; /* NULL to compile the shader */
    uint64_t seed, step_limit, trials;
    unsigned traits; /* of all shaders so far */
    Finding finding;
    uint64_t results[2];      /* how many each comparison had a bound for */
    RunStatistics statistics; /* of the compiled code's last run */
} Verification;

static const Flag verify_flags[] = {
    {"seed", 0, "N", "picks the inputs (default 0)"},
    {"trials", 0, "N", "how many sets of inputs to choose among (default 32)"},
    {"max-steps", 0, "N", "the most instructions of the interpreter for one workgroup"},
    {"object", 0, "FILE", "check this ELF object, within the tolerance, in place of compiling the shader"},
    {"strict", 0, NULL, "exit 1 if any shader is inconclusive"},
    {"verbose", 'v', NULL,
     "also list the shaders that match, with the instructions executed and cycles modelled"},
    {0},
};

static Finding excuse(Context *context, const char *why, const char *difference)
{
    return (Finding){VERDICT_INCONCLUSIVE, .reason = format_string(context, "%s; %s", why, difference)};
}

static const char LOST_LANE[] = "a branch or an address depends on an undefined or inexact value";

/* For code that stopped where the reference did not. */
static Finding judge_fault(Context *context, Trial *trial)
{
    const char *message = format_string(context, "%s", context->message);
    Fault fault = trial->device.fault;
    const Analysis *analysis = &trial->analysis;
    /* What an atomic returns is open, but not undefined. */
    bool orders = analysis->any_atomic && fault == FAULT_UNDEFINED;
    bool is_lost = (orders && trial_run_in_order(trial, ORDER_ASCENDING) != STATUS_OK) || analysis->any_lost;
    bool writes_undefined = fault == FAULT_UNDEFINED && analysis->writes_undefined;
    if (fault == FAULT_CODE || fault == FAULT_NONE || !(is_lost || writes_undefined))
        return (Finding){VERDICT_DIFFER, .reason = message};
    Finding finding = excuse(context, writes_undefined ? "it writes an undefined value" : LOST_LANE, message);
    finding.bad_inputs = fault == FAULT_UNDEFINED;
    return finding;
}

static Finding judge_results(Context *context, Trial *trial)
{
    Finding finding = trial_compare(trial);
    const char *why = LOST_LANE;
    if (finding.verdict != VERDICT_DIFFER && trial->analysis.any_atomic) {
        Finding ordered = trial_compare_orders(trial);
        finding = ordered.reason || ordered.verdict == VERDICT_MATCH ? ordered : finding;
        why = !ordered.reason ? why : "the results depend on the order of the atomics";
    }
    if (finding.verdict == VERDICT_INCONCLUSIVE)
        return excuse(context, why, finding.reason);
    if (finding.verdict == VERDICT_MATCH && finding.skips_lanes && !finding.compared)
        return excuse(context, why, "every lane differs");
    return finding;
}

/* One run of each side. It counts only if it reaches the blocks in `*wanted`; if that is NULL, it sets them.
 */
static Finding run_trial(Context *context, Verification *verification, const Subject *subject,
                         const Inputs *inputs, const Program *program, bool inexact, const bool **wanted)
{
    Trial *trial = trial_new(context, subject, inputs);
    if (trial_run_reference(trial, inexact) != STATUS_OK)
        return (Finding){VERDICT_INCONCLUSIVE, format_string(context, "%s", context->message),
                         .bad_inputs = true};
    for (uint32_t i = 0; *wanted && i < subject->shader->block_count; i++)
        if ((*wanted)[i] && !trial->analysis.blocks_reached[i])
            return (Finding){.verdict = VERDICT_INCONCLUSIVE};
    *wanted = *wanted ? *wanted : trial->analysis.blocks_reached;
    trial->device.statistics = (RunStatistics){0};
    Status status = trial_run_program(trial, program);
    verification->statistics = trial->device.statistics;
    return status == STATUS_OK ? judge_results(context, trial) : judge_fault(context, trial);
}

/* A float that happens to lie at a threshold seldom does so again with other numbers, and a mistake stays. */
static Finding compare(Context *context, Verification *verification, const Subject *subject, Inputs inputs,
                       const Program *program, bool inexact)
{
    const bool *reached = NULL;
    Finding finding = run_trial(context, verification, subject, &inputs, program, inexact, &reached);
    for (uint32_t i = 0; i < RETRIES && finding.verdict == VERDICT_INCONCLUSIVE && !finding.bad_inputs; i++) {
        inputs.seed += 4; /* its low bits choose the samplers' wrapping and the primitive's face */
        Finding retried = run_trial(context, verification, subject, &inputs, program, inexact, &reached);
        finding = retried.verdict == VERDICT_INCONCLUSIVE ? finding : retried;
    }
    finding.reached = reached;
    if (finding.verdict != VERDICT_MATCH)
        finding.reason =
            format_string(context, "%s: %s", inexact ? "within tolerance" : "bit for bit", finding.reason);
    return finding;
}

/* The module with no rewrite at all, but with the wave size and the float modes that the target chose. */
static Subject read_subject(Context *context, const Verification *verification, Job job, const Spirv *spirv,
                            uint32_t wave_size)
{
    job.options.unoptimized = true;
    job.options.wave_size = wave_size;
    Shader *shader = read_module(context, &job, spirv);
    Subject subject = {shader,
                       program_from_ir(shader),
                       job.target ? job.target->family->lowering(shader) : NULL,
                       verification->step_limit,
                       {false}};
    job.target = NULL;
    const FloatMode *asked = read_module(context, &job, spirv)->float_modes;
    for (size_t i = 0; i < COUNT_OF(subject.flush_is_optional); i++)
        subject.flush_is_optional[i] =
            asked[i].denormals == DENORMALS_ANY && shader->float_modes[i].denormals == DENORMALS_FLUSH;
    return subject;
}

/* `programs` and `subjects` are the exact ones, and those with inexact rewrites. */
static Finding compare_all(Context *context, Verification *verification, const Search *search,
                           const Program *const programs[2], const Subject subjects[2])
{
    Finding open = {.verdict = VERDICT_MATCH};
    bool counted = !programs[0]; /* the side whose blocks are */
    uint32_t blocks = subjects[counted].shader->block_count, reached_count = 0;
    bool *reached = NEW_ARRAY(&context->arena, bool, blocks);
    for (uint32_t i = 0; i < 2 * search->count; i++) {
        bool inexact = i % 2;
        if (!programs[inexact])
            continue;
        Finding finding = compare(context, verification, &subjects[inexact], search->kept[i / 2],
                                  programs[inexact], inexact);
        if (finding.verdict == VERDICT_DIFFER)
            return finding;
        /* Inputs on which the shader itself is not defined are passed over, unless they are the best. */
        bool is_best = i / 2 + 1 == search->count;
        if (finding.verdict == VERDICT_INCONCLUSIVE && (is_best || !finding.bad_inputs))
            open = finding;
        for (uint32_t block = 0; finding.verdict == VERDICT_MATCH && inexact == counted && block < blocks;
             block++) {
            reached_count += finding.reached[block] && !reached[block];
            reached[block] |= finding.reached[block];
        }
        verification->results[inexact] += finding.compared;
    }
    if (open.verdict == VERDICT_INCONCLUSIVE)
        return open;
    if (!verification->results[0] && !verification->results[1])
        return (Finding){VERDICT_INCONCLUSIVE, .reason = "no result has a bound, so none was compared"};
    return (Finding){VERDICT_MATCH,
                     .reason = format_string(context,
                                             "%u of %u blocks reached, %" PRIu64 " and %" PRIu64
                                             " results bounded, %" PRIu64 " instructions, %" PRIu64 " cycles",
                                             reached_count, blocks, verification->results[0],
                                             verification->results[1], verification->statistics.instructions,
                                             verification->statistics.cycles)};
}

static void check_budget(void *user, const Shader *shader, const char *step)
{
    (void)user;
    if (strcmp(step, "emit") == 0)
        check_scalar_budget(shader, "the shader");
}

static void verify_shader(Context *context, void *data)
{
    Verification *verification = data;
    SourceOptions source = source_options(context, verification->arguments);
    Spirv spirv = load_spirv(context, verification->path, &source);
    Job job = {.options = verification->options, .target = verification->target, .observe = check_budget};
    const Program *programs[2] = {NULL, NULL}; /* exact, and with inexact rewrites */
    if (verification->object) {
        programs[!job.options.exact] = verification->object;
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
    check_formats(context, &subject.shader->interface);
    if (spirv.text_ir)
        check_flags_held(context, verification->arguments, verification->path, &subject.shader->interface,
                         any->wave_size);
    verification->traits |= traits_of(&spirv, &subject.shader->interface);

    Search *search = search_inputs(context, &subject, verification->seed, verification->trials);
    if (!search->count) {
        verification->finding = (Finding){VERDICT_INCONCLUSIVE, .reason = search->reason};
        return;
    }
    /* The reader itself expands some functions differently when it need not be exact. */
    job.options.exact = false;
    Subject subjects[2] = {subject, read_subject(context, verification, job, &spirv, any->wave_size)};
    verification->finding = compare_all(context, verification, search, programs, subjects);
}

static void print_finding(Context *context, void *data)
{
    static const char *const WORDS[] = {"match", "differs", "inconclusive"};
    const Verification *verification = data;
    const char *target = verification->names_target ? verification->target->name : "";
    char *line =
        format_string(context, "%s: %s%s%s: %s", WORDS[verification->finding.verdict], verification->path,
                      *target ? " on " : "", target, verification->finding.reason);
    replace_controls(line);
    puts(line);
    fflush(stdout);
}

/* Each shader has a context of its own, so that a folder of them takes no more memory than one. */
static Status verify_file(Verification *verification)
{
    verification->results[0] = verification->results[1] = 0;
    Context context;
    context_init(&context, NULL);
    Status status = context_run(&context, verify_shader, verification);
    if (status == STATUS_OK &&
        (verification->finding.verdict != VERDICT_MATCH || argument(verification->arguments, "verbose")))
        status = context_run(&context, print_finding, verification);
    if (status != STATUS_OK) {
        bool named = !strncmp(context.message, verification->path, strlen(verification->path));
        cli_complain("%s%s%s", named ? "" : verification->path, named ? "" : ": ", context.message);
        verification->finding.verdict = VERDICT_REFUSED;
        verification->traits = HAS_EVERYTHING;
    }
    context_release(&context);
    return status;
}

/* For a run in which nothing differed and nothing was refused. `matches` is by target. */
static ExitCode judge_run(const Arguments *arguments, Targets targets, const uint32_t *matches,
                          uint32_t inconclusive)
{
    for (uint32_t i = 0; i < targets.count; i++) {
        if (matches[i])
            continue;
        cli_complain("nothing was verified%s%s", targets.count > 1 ? " on " : "",
                     targets.count > 1 ? targets.items[i]->name : "");
        return EXIT_REFUSED;
    }
    if (!inconclusive || !argument(arguments, "strict"))
        return EXIT_OK;
    cli_complain("%u inconclusive, which --strict does not allow", inconclusive);
    return EXIT_REFUSED;
}

static ExitCode verify(Context *context, const Arguments *arguments)
{
    CodeChoice choice = choose_code(context, arguments);
    Targets targets = choice.targets;
    Verification verification = {
        .arguments = arguments,
        .names_target = targets.count > 1,
        .options = choice.options,
        .object = choice.object,
        .seed = argument_number(context, arguments, "seed", 0, UINT64_MAX, 0),
        .trials = argument_number(context, arguments, "trials", 1, UINT16_MAX, DEFAULT_TRIALS),
        .step_limit = argument_number(context, arguments, "max-steps", 1, UINT32_MAX, DEFAULT_STEP_LIMIT),
    };
    Strings paths = find_shaders(context, arguments);
    if (choice.object && paths.count > 1)
        fail(context, STATUS_USAGE, "--object is the code of one shader, not of %u", paths.count);

    uint32_t counts[VERDICT_COUNT] = {0}, *matches = NEW_ARRAY(&context->arena, uint32_t, targets.count);
    ExitCode code = EXIT_OK;
    for (uint32_t i = 0; i < paths.count * targets.count; i++) {
        verification.path = paths.items[i / targets.count];
        verification.target = targets.items[i % targets.count];
        ExitCode own = cli_exit_code(verify_file(&verification));
        Verdict verdict = verification.finding.verdict;
        code = MAX(code, verdict == VERDICT_DIFFER ? EXIT_REFUSED : own);
        counts[verdict]++;
        matches[i % targets.count] += verdict == VERDICT_MATCH;
    }
    refuse_unsuited_flags(context, arguments, verification.traits);
    printf("%u match, %u differ, %u inconclusive\n", counts[VERDICT_MATCH], counts[VERDICT_DIFFER],
           counts[VERDICT_INCONCLUSIVE] + counts[VERDICT_REFUSED]);
    return code != EXIT_OK ? code : judge_run(arguments, targets, matches, counts[VERDICT_INCONCLUSIVE]);
}

const Command verify_command = {
    .name = "verify",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .summary = "Check compiled code against the interpreter, on generated inputs",
    .examples = "shoal verify blur.frag -t a660\n"
                "shoal verify shaders/ --seed 7 --strict\n",
    .flags = verify_flags,
    .compiles = true,
    .run = verify,
};
