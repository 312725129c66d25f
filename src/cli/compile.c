/* shoal compile and shoal opt: one shader in, one output. Dumps and times go to standard error. */
#include "cli/compile_flags.h"
#include "cli/input_flags.h"
#include "codegen/codegen.h"
#include "codegen/regalloc/out_of_ssa.h"
#include "csource/csource.h"
#include "frontend/named_files.h"
#include "host/files.h"
#include "host/outputs.h"
#include "ir/text.h"
#include "lower/pipeline.h"
#include "runtime/native.h"
#include "stats/figures.h"

#include <stdio.h>

typedef enum Emit { EMIT_ELF, EMIT_BIN, EMIT_ASM, EMIT_IR, EMIT_REGS, EMIT_C } Emit;

typedef struct Watcher {
    Strings dumped;
    bool timed;
    double started_us, total_us;
} Watcher;

static void watch(void *user, const Shader *shader, const char *step)
{
    Watcher *watcher = user;
    if (watcher->timed) {
        double spent = thread_time_us() - watcher->started_us;
        watcher->total_us += spent;
        size_t count = 0;
        IR_FOR_BLOCKS (block, shader) {
            IR_FOR_INSTRS (instr, block)
                count++;
        }
        fprintf(stderr, "%-20s %9.0f us %8zu instructions %7zu KiB\n", step, spent, count,
                shader->context->peak_bytes >> 10);
    }
    for (uint32_t i = 0; i < watcher->dumped.count; i++) {
        const char *name = watcher->dumped.items[i];
        if (strcmp(name, step) != 0 && (strcmp(name, "all") != 0 || strcmp(step, "emit") == 0))
            continue;
        Buffer text = {.arena = &shader->context->scratch};
        ArenaMark mark = arena_mark(text.arena);
        ir_print(shader, &text);
        fprintf(stderr, "; after %s\n%s", step, text.data);
        arena_rewind(text.arena, mark);
    }
    watcher->started_us = thread_time_us();
}

static const Pass *find_pass(const Pass *const *passes, const char *name)
{
    while (*passes && strcmp((*passes)->name, name) != 0)
        passes++;
    return *passes;
}

/* `more` may be NULL. */
static const Pass *pass_named(Context *context, const Pass *const *passes, const Pass *const *more,
                              const char *name)
{
    const Pass *pass = find_pass(passes, name);
    if (pass || (more && (pass = find_pass(more, name))))
        return pass;
    Buffer names = {.arena = &context->arena};
    for (; more && *more; more++) {
        if (!find_pass(passes, (*more)->name))
            buffer_printf(&names, " %s", (*more)->name);
    }
    for (; *passes; passes++)
        buffer_printf(&names, " %s", (*passes)->name);
    fail(context, STATUS_USAGE, "unknown pass '%s'; there are:%s", name, names.data ? names.data : "");
}

static void watch_job(Context *context, const Arguments *arguments, const Pass *const *more, Job *job)
{
    Watcher *watcher = NEW(&context->arena, Watcher);
    const char *dumped = argument(arguments, "dump-after");
    watcher->dumped = dumped ? split_string(context, dumped, ',') : (Strings){0};
    for (uint32_t i = 0; i < watcher->dumped.count; i++) {
        const char *name = watcher->dumped.items[i];
        if (strcmp(name, "all") != 0 && strcmp(name, "read") != 0)
            pass_named(context, compile_pipeline(job->target), more, name);
    }
    watcher->timed = argument(arguments, "time-passes");
    watcher->started_us = thread_time_us();
    job->observe = dumped || watcher->timed ? watch : NULL;
    job->user = watcher;
}

static void append_make_word(Buffer *rule, const char *path)
{
    if (strpbrk(path, "\n\r\t"))
        fail(rule->arena->context, STATUS_INVALID, "--depfile: a Make rule cannot name %s", path);
    for (; *path; path++) {
        const char *escape = strchr(" #:", *path) ? "\\" : "";
        buffer_printf(rule, "%s%c", *path == '$' ? "$" : escape, *path);
    }
}

/* Each include also gets an empty rule, so that deleting one does not stop Make. */
static Buffer dependency_rules(Context *context, const char *output, const Spirv *spirv)
{
    const Source *files = spirv->sources.items;
    Buffer rules = {.arena = &context->arena};
    append_make_word(&rules, output);
    buffer_text(&rules, ":");
    for (uint32_t i = strcmp(files[0].name, "-") == 0; i < spirv->sources.count; i++) {
        buffer_text(&rules, " ");
        append_make_word(&rules, files[i].name);
    }
    buffer_text(&rules, "\n");
    for (uint32_t i = 1; i < spirv->sources.count; i++) {
        append_make_word(&rules, files[i].name);
        buffer_text(&rules, ":\n");
    }
    return rules;
}

static Buffer emit_output(Context *context, const Build *build, Emit emit, const char *path)
{
    Buffer output = {.arena = &context->arena};
    if (emit == EMIT_ELF)
        return build->compiled.object;
    if (emit == EMIT_ASM)
        return build_assembly(build);
    if (emit == EMIT_BIN)
        buffer_append(&output, build->compiled.image.data, build->compiled.code_bytes);
    else if (emit == EMIT_C)
        output = c_source_of(build->shader, path);
    else
        ir_print(build->shader, &output);
    return output;
}

static ExitCode compile(Context *context, const Arguments *arguments)
{
    static const char *const forms[] = {"elf", "bin", "asm", "ir", "regs", "c", NULL};
    const char *path = arguments->operands.items[0], *out = argument(arguments, "output");
    const char *depfile = argument(arguments, "depfile");
    Emit emit = (Emit)argument_choice(context, arguments, "emit", forms, out ? EMIT_ELF : EMIT_ASM);
    const Target *target = chosen_target(context, arguments);
    Job job = {.options = compile_options(context, arguments), .target = emit >= EMIT_IR ? NULL : target};
    job.options.perf_warnings = argument(arguments, "perf-warnings");
    if (emit == EMIT_C)
        csource_adjust_options(&job.options);
    if (depfile && !out)
        fail(context, STATUS_USAGE, "--depfile needs -o, to name what depends on the sources");
    if (!job.target)
        refuse_target_flags(
            context, arguments,
            format_string(context, "does not go with --emit %s, which is for no target", forms[emit]));

    SourceOptions source = source_options(context, arguments);
    Spirv spirv = spirv_of_only_input(context, arguments, path, read_file(context, path), &source);
    watch_job(context, arguments, NULL, &job);
    Build build = compile_module(context, &job, path, &spirv);
    check_flags_held(context, arguments, path, &build.shader->interface, build.shader->wave_size);
    check_scalar_budget(build.shader, path);
    const char *advice =
        source.debug_lines ? find_source_texts(build.shader, &spirv, source.source_roots) : NULL;
    if (advice && emit == EMIT_ASM)
        cli_complain("%s", advice);
    if (emit == EMIT_REGS)
        compile_run_pass(&job, build.shader, &codegen_out_of_ssa);
    const Watcher *watcher = job.user;
    if (watcher->timed)
        fprintf(stderr, "%-20s %9.0f us\n", "total", watcher->total_us);
    for (uint32_t i = 0; job.options.perf_warnings && i < build.shader->warnings.count; i++)
        cli_complain("%s: warning: %s", path, build.shader->warnings.items[i]);

    Buffer output = emit_output(context, &build, emit, path);
    if (depfile) {
        Buffer rules = dependency_rules(context, out, &spirv);
        add_output(context, depfile, rules.data, rules.size);
    }
    add_output(context, out ? out : "-", output.data, output.size);
    return EXIT_OK;
}

#define OUTPUT_FLAG                                                                                          \
    {                                                                                                        \
        "output", 'o', "OUT", "the file to write (default standard output)"                                  \
    }
#define DUMP_FLAG                                                                                            \
    {                                                                                                        \
        "dump-after", 0, "PASS,...", "print the IR on standard error after these passes, read or all"        \
    }

static const Flag compile_command_flags[] = {
    OUTPUT_FLAG,
    {"emit", 0, "elf|bin|asm|ir|regs|c", "what to write (default elf with -o, else asm)"},
    {"depfile", 0, "FILE", "write the source files' names as a Make rule"},
    {"perf-warnings", 0, NULL, "name what makes the code slow"},
    {"time-passes", 0, NULL, "print each pass's CPU time on standard error"},
    DUMP_FLAG,
    {0},
};

const Command compile_command = {
    .name = "compile",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Compile one shader to assembly or an object",
    .examples = "shoal compile blur.comp -g\n"
                "shoal compile water.frag -t a660 -DQUALITY=2 -o water.o --depfile water.d\n"
                "shoal compile kernel.spv --abi hsa --spec 0=256 -o kernel.co\n",
    .flags = compile_command_flags,
    .compiles = true,
    .run = compile,
};

static const Pass *const *generic_passes(Context *context)
{
    const Pass *const *const lists[] = {named_generic_passes, codegen_out_of_ssa_passes};
    VEC(const Pass *) passes = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const Pass *const *pass = lists[i]; *pass; pass++)
            PUSH(&context->arena, passes, *pass);
    }
    PUSH(&context->arena, passes, NULL);
    return passes.items;
}

typedef struct PassRun {
    Job job;
    const char *text;
    VEC(const Pass *) passes;
    Shader *shader;
} PassRun;

typedef enum Level { LEVEL_GENERIC, LEVEL_SELECTED, LEVEL_ALLOCATED } Level;

/* What a pass takes follows from where it stands in the target's pipeline. */
static Level level_of_pass(const Target *target, const Pass *pass)
{
    Level level = LEVEL_GENERIC;
    for (const Pass *const *step = compile_pipeline(target); *step; step++) {
        if (*step == pass)
            return level;
        level += has_suffix((*step)->name, "select") || *step == &codegen_allocate;
    }
    return LEVEL_GENERIC;
}

static void run_passes(Context *context, void *data)
{
    static const char *const levels[] = {"generic IR", "machine code before allocation", "allocated code"};
    PassRun *run = data;
    context->byte_limit = context->bytes_held + COMPILE_BYTE_LIMIT;
    Shader *shader = run->shader = compile_parse(context, &run->job, run->text);
    for (uint32_t i = 0; i < run->passes.count; i++) {
        const Pass *pass = run->passes.items[i];
        Level wanted = level_of_pass(run->job.target, pass),
              level = (shader->machine != NULL) + shader->allocated;
        if (wanted != level)
            fail(context, STATUS_USAGE, "%s takes %s, not %s", pass->name, levels[wanted], levels[level]);
        compile_run_pass(&run->job, shader, pass);
    }
}

static ExitCode opt(Context *context, const Arguments *arguments)
{
    const char *path = arguments->operands.items[0], *out = argument(arguments, "output");
    const char *passes = argument(arguments, "passes");
    PassRun run = {.job.options = compile_options(context, arguments), .text = read_text(context, path).data};
    run.job.options.validate = true;
    if (argument(arguments, "target") || strstr(run.text, "shoal-ir 1 machine"))
        run.job.target = chosen_target(context, arguments);
    refuse_flags_for_ir(context, arguments, path);
    if (!run.job.target)
        refuse_target_flags(context, arguments, "needs --target");
    const Pass *const *generic = generic_passes(context);
    Strings names = passes && *passes ? split_string(context, passes, ',') : (Strings){0};
    for (uint32_t i = 0; i < names.count; i++)
        PUSH(&context->arena, run.passes,
             pass_named(context, compile_pipeline(run.job.target), generic, names.items[i]));
    watch_job(context, arguments, generic, &run.job);
    about_file(context, path, run_passes, &run);
    check_flags_held(context, arguments, path, &run.shader->interface, run.shader->wave_size);
    Buffer text = {.arena = &context->arena};
    ir_print(run.shader, &text);
    add_output(context, out ? out : "-", text.data, text.size);
    return EXIT_OK;
}

static const Flag opt_flags[] = {
    {"passes", 0, "A,B,...", "the passes to run; a target's own need --target"},
    OUTPUT_FLAG,
    DUMP_FLAG,
    {0},
};

const Command opt_command = {
    .name = "opt",
    .operands = "FILE.ir",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run passes on text IR, validating after each",
    .examples = "shoal compile blur.comp -O0 --dump-after read -o /dev/null 2> blur.ir\n"
                "shoal opt blur.ir --passes unroll,refine\n",
    .flags = opt_flags,
    .compiles = true,
    .run = opt,
};
