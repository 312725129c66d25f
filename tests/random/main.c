/* shoal_random: runs random programs on the targets, and compares each with the interpreter's run of the
 * unoptimized shader. Each comparison has a process of its own, so that a crash is one more finding. */
#include "run.h"

#include "api/compile.h"
#include "cli/files.h"
#include "cli/launch.h"
#include "cli/native.h"
#include "csource/csource.h"
#include "shoal.h"
#include "sim/interpreter/interpreter.h"
#include "support/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_ONE = 60 };

/* These take more turns than the chips that are like one of them. */
#define GENERATIONS "ir,gfx803,gfx900,gfx1010,gfx1030,gfx1100,a630,a660,a750"

typedef enum Setup { PLAIN, OPTIMIZED, TINY, SETUPS } Setup;
typedef enum Verdict { SAME, DIFFERS, NO_REFERENCE, NOT_COMPILED, NOT_RUN, CRASHED } Verdict;

static const char *const verdicts[] = {
    "same", "wrong result", "the reference fails", "does not compile", "does not run", "crash"};

typedef struct Case {
    Wishes wishes;
    const char *name;
    const Target *target; /* NULL for the interpreter and for C */
    Setup setup;
    uint32_t wave_size, max_regs[2];
    bool hsa, exact, tiny_unoptimized;
} Case;

typedef struct Finding {
    Verdict verdict;
    Setup setup;
    char message[400];
} Finding;

static Job job_of(const Case *test, const RandomProgram *source, Setup setup)
{
    Options options = {.abi = test->hsa ? ABI_HSA : ABI_VULKAN,
                       .wave_size = test->wave_size,
                       .unoptimized = setup == PLAIN || (setup == TINY && test->tiny_unoptimized),
                       .exact = test->exact,
                       .robust = test->wishes.features & FEATURE_ROBUST,
                       .validate = true};
    /* Adreno's vertex shaders have one wave size. */
    if (source->stage == STAGE_VERTEX)
        options.wave_size = MIN(options.wave_size, 64);
    if (setup == TINY)
        memcpy(options.max_regs, test->max_regs, sizeof(options.max_regs));
    for (uint32_t i = 0; i < PORTS; i++) {
        const Port *input = &source->inputs[i];
        options.vertex_formats[i] = input->format ? format_from_name(input->format->name)->id : 0;
        options.instanced_attributes |= (uint32_t)input->per_instance << i;
    }
    if (!strcmp(test->name, "c"))
        csource_adjust_options(&options);
    return (Job){.options = options, .target = test->target};
}

typedef struct Attempt {
    const Case *test;
    Setup last;
    int pipe;
    Finding finding;
} Attempt;

/* Tells the parent what a failure from here on would mean. */
static void announce(Attempt *attempt, Verdict verdict)
{
    attempt->finding.verdict = verdict;
    Finding finding = attempt->finding;
    if (write(attempt->pipe, &finding, sizeof(Finding)) != sizeof(Finding))
        _exit(EXIT_FAILURE);
}

static void attempt_setups(Context *context, void *data)
{
    Attempt *attempt = data;
    const Case *test = attempt->test;
    RandomProgram source = generate(&context->arena, &test->wishes);
    size_t size = source.words.count * sizeof(uint32_t);
    Job plain = {.options = {.wave_size = test->wave_size,
                             .unoptimized = true,
                             .robust = test->wishes.features & FEATURE_ROBUST}};
    announce(attempt, NO_REFERENCE);
    Shader *reference = compile_read(context, &plain, source.words.items, size);
    Run *expected = execute(context, test->wishes.seed, &source, program_from_ir(reference));
    for (Setup setup = test->setup; setup <= attempt->last; setup++) {
        Job job = job_of(test, &source, setup);
        attempt->finding.setup = setup;
        announce(attempt, NOT_COMPILED);
        Build build = compile_spirv(context, &job, source.words.items, size);
        const Buffer *object = &build.compiled.object;
        attempt->finding.verdict = NOT_RUN;
        Program *program = job.target
                               ? program_from_object(context, (const uint8_t *)object->data, object->size)
                           : !strcmp(test->name, "c") ? program_from_c(build.shader, "random")
                                                      : program_from_ir(build.shader);
        Run *actual = execute(context, test->wishes.seed, &source, program);
        attempt->finding.verdict = DIFFERS;
        compare(context, expected, actual);
    }
    attempt->finding.verdict = SAME;
}

static Finding try_setups(Context *context, const Case *test, Setup last)
{
    int ends[2], status = 0;
    fflush(stdout);
    pid_t child = pipe(ends) ? -1 : fork();
    if (child < 0)
        fail(context, STATUS_INTERNAL, "cannot start a process");
    if (!child) {
        Attempt attempt = {test, last, ends[1], {.setup = test->setup}};
        alarm(SECONDS_FOR_ONE);
        if (context_run(context, attempt_setups, &attempt) != STATUS_OK)
            snprintf(attempt.finding.message, sizeof(attempt.finding.message), "%.390s", context->message);
        announce(&attempt, attempt.finding.verdict);
        exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    Finding finding = {.verdict = CRASHED}, latest;
    while (read(ends[0], &latest, sizeof(latest)) == sizeof(latest))
        finding = latest;
    close(ends[0]);
    if (waitpid(child, &status, 0) != child || status) {
        finding.verdict = CRASHED;
        snprintf(finding.message, sizeof(finding.message), "wait status %d", status);
    }
    return finding;
}

static bool holds(const Nodes *nodes, uint64_t node)
{
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i] == node)
            return true;
    }
    return false;
}

/* Leaves out ever shorter runs of nodes, as long as the same kind of failure stays. */
static Finding reduce(Context *context, Case *test, Finding finding)
{
    Nodes *left_out = &test->wishes.left_out;
    Nodes nodes = generate(&context->arena, &test->wishes).nodes;
    for (uint32_t run = nodes.count / 4 + 1, single_passes = 0; single_passes < 2; run = divide_up(run, 3)) {
        single_passes += run == 1;
        for (uint32_t at = 0; at < nodes.count;) {
            uint32_t kept = left_out->count;
            for (uint32_t i = at; i < MIN(at + run, nodes.count); i++)
                PUSH(&context->arena, *left_out, nodes.items[i]);
            Finding again = try_setups(context, test, test->setup);
            if (again.verdict != finding.verdict) {
                left_out->count = kept;
                at += run;
                continue;
            }
            finding = again;
            ArenaMark mark = arena_mark(&context->scratch);
            Nodes remaining = generate(&context->scratch, &test->wishes).nodes;
            uint32_t count = at;
            for (uint32_t i = at; i < nodes.count; i++) {
                if (holds(&remaining, nodes.items[i]))
                    nodes.items[count++] = nodes.items[i];
            }
            nodes.count = count;
            arena_rewind(&context->scratch, mark);
        }
    }
    return finding;
}

static const char *flags_of(Context *context, const Case *test)
{
    RandomProgram source = generate(&context->arena, &test->wishes);
    Options options = job_of(test, &source, test->setup).options;
    return format_string(context, "-t %s --wave %u%s%s%s%s%s", test->name, options.wave_size,
                         test->hsa ? " --abi hsa" : "", options.unoptimized ? " -O0" : "",
                         options.exact ? " --exact" : "", options.robust ? " --robust" : "",
                         options.max_regs[0] ? format_string(context, " --max-regs %u --max-scalar-regs %u",
                                                             options.max_regs[0], options.max_regs[1])
                                             : "");
}

/* Writes shader.spv, its inputs, and in `args` the rest of a `shoal run` command. That cannot give a
 * program images, aliases, addresses or another stage than compute. */
static const char *save(Context *context, const Case *test, const char *parent)
{
    uint64_t seed = test->wishes.seed;
    RandomProgram source = generate(&context->arena, &test->wishes);
    const char *folder = format_string(context, "%s/%" PRIu64 "-%s", parent, seed, test->name);
    make_folder(context, folder);
    write_file(context, format_string(context, "%s/shader.spv", folder), source.words.items,
               source.words.count * sizeof(uint32_t));
    write_file(context, format_string(context, "%s/push", folder), push_constants(context, seed, &source),
               PUSH_BYTES);
    Buffer args = {.arena = &context->arena};
    buffer_printf(&args, "--groups %u,1,1 --push push", source.groups);
    for (uint32_t i = 0; i < source.needs.count; i++) {
        const Descriptor *descriptor = &source.needs.items[i].descriptor;
        size_t size = descriptor->size;
        write_file(context, format_string(context, "%s/in%u", folder, i), noise(context, seed, i, size),
                   size);
        const char *element = descriptor->element ? format_string(context, ":%u", descriptor->element) : "";
        buffer_printf(&args, " --buffer 0:%u%s=in%u", descriptor->binding, element, i);
    }
    write_file(context, format_string(context, "%s/args", folder), args.data, args.size);
    return folder;
}

static const Flag flags[] = {
    {"seed", 0, "N", "the first program's seed (default 1)"},
    {"count", 'n', "N", "how many programs (default 100)"},
    {"targets", 't', "A,B,...", "what the programs take turns on (default ir and every chip; also c)"},
    {"stop-after", 0, "N", "stop at this many failures"},
    {"reduce", 0, "DIR", "make each failing program small, and save it here"},
    {"portable", 0, "DIR", "run nothing, but save programs that any Vulkan driver can run"},
    {"save", 0, "DIR", "run nothing, but save the programs"},
    {0},
};

static Case case_of(Context *context, const Arguments *arguments, const Strings *targets, uint64_t seed)
{
    static const uint32_t budgets[][2] = {{24, 32}, {24, 32}, {20, 48}, {32, 28}, {48, 40}};
    uint64_t state = ~seed;
    const char *name = targets->items[next_random(&state) % targets->count];
    Arguments chosen = {0};
    add_compile_flag(context, &chosen, "target", name);
    Case test = {.wishes = {.seed = seed, .features = ~0U}, .name = name};
    bool is_c = !strcmp(name, "c"), is_amd = name[0] == 'g', is_adreno = name[0] == 'a';
    test.target = runs_in_interpreter(&chosen) || is_c ? NULL : target_named(context, name);
    test.wave_size = extreme_wave_size(context, &chosen, next_random(&state) % 2);
    memcpy(test.max_regs, budgets[next_random(&state) % COUNT_OF(budgets)], sizeof(test.max_regs));
    test.tiny_unoptimized = next_random(&state) % 5 == 0;
    test.exact = next_random(&state) % 10 == 0;
    test.hsa = next_random(&state) % 8 == 0 && is_amd;
    if (next_random(&state) % 6)
        test.wishes.features &= ~FEATURE_ROBUST;
    if (test.hsa || is_c)
        test.wishes.features &= ~(FEATURE_GRAPHICS | FEATURE_IMAGES);
    if (is_adreno || is_c)
        test.wishes.features &= ~FEATURE_TOWARD_ZERO;
    if (is_adreno)
        test.wishes.features &= ~(FEATURE_64_BITS | FEATURE_DENORMALS);
    if (argument(arguments, "portable"))
        test.wishes.features = 0;
    return test;
}

typedef struct Invocation {
    int argc;
    char **argv;
    uint64_t failures;
} Invocation;

static void run_all(Context *context, void *data)
{
    static const Command command = {.name = "random", .operands = "", .flags = flags};
    Invocation *invocation = data;
    Arguments arguments = {0};
    arguments_parse(context, &command, invocation->argc, invocation->argv, &arguments);
    uint64_t first = argument_number(context, &arguments, "seed", 0, UINT32_MAX, 1);
    uint64_t count = argument_number(context, &arguments, "count", 1, UINT32_MAX, 100);
    const char *listed = argument(&arguments, "targets"), *folder = argument(&arguments, "reduce");
    const char *store = argument(&arguments, argument(&arguments, "portable") ? "portable" : "save");
    Strings targets = split_string(context, listed ? listed : GENERATIONS "," GENERATIONS, ',');
    for (size_t i = 0; !listed && shoal_target_name(i); i++)
        PUSH(&context->arena, targets, shoal_target_name(i));

    uint64_t seed = first,
             most_failures = argument_number(context, &arguments, "stop-after", 1, UINT32_MAX, count);
    for (; seed < first + count && invocation->failures < most_failures; seed++) {
        ArenaMark mark = arena_mark(&context->arena);
        Case test = case_of(context, &arguments, &targets, seed);
        Finding finding = {.verdict = SAME};
        if (store)
            save(context, &test, store);
        else
            finding = try_setups(context, &test, test.target ? TINY : OPTIMIZED);
        if (finding.verdict != SAME) {
            invocation->failures++;
            test.setup = finding.setup;
            finding = folder ? reduce(context, &test, finding) : finding;
            printf("seed %" PRIu64 ", %s: %s: %s\n", seed, flags_of(context, &test),
                   verdicts[finding.verdict], finding.message);
            if (folder)
                printf("    saved in %s\n", save(context, &test, folder));
        }
        arena_rewind(&context->arena, mark);
    }
    printf("%" PRIu64 " programs, %" PRIu64 " failed\n", seed - first, invocation->failures);
}

int main(int argc, char **argv)
{
    Context context;
    Invocation invocation = {argc, argv, 0};
    context_init(&context, NULL);
    Status status = context_run(&context, run_all, &invocation);
    if (status != STATUS_OK)
        fprintf(stderr, "shoal_random: %s\n", context.message);
    context_release(&context);
    return status != STATUS_OK ? EXIT_USAGE : invocation.failures != 0;
}
