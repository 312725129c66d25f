/* shoal stats: figures for many shaders.
 *
 * Workers take files in order, and leave each file's finished text in a ring, from which the main thread
 * prints in the same order. So the output does not depend on -j, and memory not on the number of files. */
#include "cli/compile_flags.h"
#include "cli/input_flags.h"
#include "cli/manifest_inputs.h"
#include "cli/shader_search.h"
#include "host/files.h"
#include "host/heap.h"
#include "ir/spelling.h"
#include "stats/figures.h"
#include "stats/rows.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RING_SLOTS = 1024, MOST_WORKERS = 256, BAR_WIDTH = 30 };

typedef struct FileResult {
    bool ready;
    char *text; /* from malloc; NULL if memory ran out */
    uint32_t failures;
    unsigned traits;
    ExitCode code;
} FileResult;

typedef struct Stats {
    const Arguments *arguments;
    Strings files, names; /* the second as rows show them */
    Targets targets;
    Options options;
    const Options *own_options; /* for each file of a manifest; else NULL */
    SourceOptions source;
    StatsStyle style;
    uint32_t repeat;
    bool on_terminal;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint32_t taken, printed;
    FileResult ring[RING_SLOTS];
} Stats;

/* The work on one file. */
typedef struct Task {
    const Stats *stats;
    const char *path;
    uint32_t index;
    Spirv spirv;
    Job job;
    StatsRow row;
    Buffer text;
    FileResult slot;
} Task;

static void load(Context *context, void *data)
{
    Task *task = data;
    task->spirv = load_spirv(context, task->path, &task->stats->source);
}

static void note_stage(void *user, const Shader *shader, const char *step)
{
    (void)step;
    ((StatsRow *)user)->stage = ir_stage_words[shader->interface.stage];
}

static void compile_once(Context *context, void *data)
{
    Task *task = data;
    Build build = compile_finish(&task->job, read_module(context, &task->job, &task->spirv));
    check_scalar_budget(build.shader, task->path);
    if (task->spirv.text_ir)
        check_flags_held(context, task->stats->arguments, task->path, &build.shader->interface,
                         build.compiled.wave);
    task->slot.traits |= traits_of(&task->spirv, &build.shader->interface);
    task->row.wave = build.compiled.wave;
    task->row.values = figure_values(task->text.arena, &build);
}

/* The time includes getting the compile's memory and giving it back. */
static Status measure(Context *context, Task *task)
{
    double least = INFINITY;
    size_t peak = 0;
    for (uint32_t i = 0; i < task->stats->repeat; i++) {
        double start = thread_time_us();
        Context own;
        context_init(&own, NULL);
        own.byte_limit = COMPILE_BYTE_LIMIT;
        Status status = context_run(&own, compile_once, task);
        peak = own.peak_bytes;
        context_release(&own);
        least = fmin(least, thread_time_us() - start);
        if (status != STATUS_OK) {
            task->row.values = NULL;
            task->row.error = format_string(context, "%s%s",
                                            status == STATUS_INTERNAL ? "internal error: " : "", own.message);
            return status;
        }
    }
    task->row.values[figure_named("compile_us") - figures] = (uint64_t)ceil(least);
    task->row.values[figure_named("peak_bytes") - figures] = peak;
    return STATUS_OK;
}

static const char *without_controls(Context *context, const char *text)
{
    char *copy = format_string(context, "%s", text);
    replace_controls(copy);
    return copy;
}

static void run_task(Context *context, void *data)
{
    Task *task = data;
    const Stats *stats = task->stats;
    const char *name = stats->names.items[task->index];
    const Options *options = stats->own_options ? &stats->own_options[task->index] : &stats->options;
    Status loaded = context_run(context, load, task);
    for (uint32_t i = 0; i < stats->targets.count; i++) {
        task->job = (Job){*options, stats->targets.items[i], note_stage, &task->row};
        task->row = (StatsRow){name, "", task->job.target->name, loaded ? context->message : "", 0, NULL};
        Status status = loaded ? loaded : measure(context, task);
        task->slot.traits |= status == STATUS_OK ? 0 : HAS_EVERYTHING;
        task->slot.failures += status != STATUS_OK;
        task->slot.code = MAX(task->slot.code, status == STATUS_USAGE ? EXIT_REFUSED : cli_exit_code(status));
        /* In a file or a pipe, CSV and JSON keep a name as it is. */
        if (stats->on_terminal) {
            task->row.file = without_controls(context, task->row.file);
            task->row.error = without_controls(context, task->row.error);
        }
        stats_append_row(&task->text, stats->style, &task->row, task->index == 0 && i == 0);
    }
    task->slot.text = strdup(task->text.data);
}

static void *work(void *data)
{
    Stats *stats = data;
    pthread_mutex_lock(&stats->lock);
    while (stats->taken < stats->files.count) {
        if (stats->taken - stats->printed >= RING_SLOTS) {
            pthread_cond_wait(&stats->changed, &stats->lock);
            continue;
        }
        uint32_t index = stats->taken++;
        pthread_mutex_unlock(&stats->lock);
        Context context;
        context_init(&context, NULL);
        Task task = {stats, stats->files.items[index], index, .text.arena = &context.arena,
                     .slot.ready = true};
        context_run(&context, run_task, &task);
        context_release(&context);
        pthread_mutex_lock(&stats->lock);
        stats->ring[index % RING_SLOTS] = task.slot;
        pthread_cond_broadcast(&stats->changed);
    }
    pthread_mutex_unlock(&stats->lock);
    return NULL;
}

static FileResult next_slot(Stats *stats)
{
    pthread_mutex_lock(&stats->lock);
    FileResult *place = &stats->ring[stats->printed % RING_SLOTS];
    while (!place->ready)
        pthread_cond_wait(&stats->changed, &stats->lock);
    FileResult slot = *place;
    *place = (FileResult){0};
    stats->printed++;
    pthread_cond_broadcast(&stats->changed);
    pthread_mutex_unlock(&stats->lock);
    return slot;
}

static void show_progress(uint32_t done, uint32_t total)
{
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', (uint64_t)BAR_WIDTH * done / total);
    fprintf(stderr, "[%-*s] %u/%u", BAR_WIDTH, bar, done, total);
}

/* Returns the sum of the slots. Its `ready` is false if it stopped early, for want of memory or output. */
static FileResult print_rows(Stats *stats)
{
    bool progress = stats->files.count > 1 && isatty(STDERR_FILENO);
    FileResult sum = {.ready = true};
    for (uint32_t i = 0; i < stats->files.count && sum.ready; i++) {
        if (progress)
            show_progress(i, stats->files.count);
        FileResult slot = next_slot(stats);
        if (progress)
            fputs("\r\033[K", stderr);
        sum.ready = slot.text && fputs(slot.text, stdout) != EOF;
        sum.failures += slot.failures;
        sum.traits |= slot.traits;
        sum.code = MAX(sum.code, slot.code);
        free(slot.text);
    }
    return sum;
}

static FileResult run_workers(Stats *stats, uint32_t wanted)
{
    pthread_t workers[MOST_WORKERS];
    uint32_t count = 0;
    while (count < wanted && pthread_create(&workers[count], NULL, work, stats) == 0)
        count++;
    FileResult sum = count ? print_rows(stats) : (FileResult){0};
    pthread_mutex_lock(&stats->lock);
    stats->taken = stats->files.count;
    pthread_cond_broadcast(&stats->changed);
    pthread_mutex_unlock(&stats->lock);
    while (count)
        pthread_join(workers[--count], NULL);
    for (uint32_t i = 0; i < RING_SLOTS; i++)
        free(stats->ring[i].text);
    return sum;
}

static void find_inputs(Context *context, Stats *stats)
{
    const char *manifest = argument(stats->arguments, "manifest");
    if (!manifest && !stats->arguments->operands.count)
        fail(context, STATUS_USAGE, "stats needs PATH... or --manifest; see shoal stats --help");
    if (!manifest) {
        stats->names = stats->files = find_shaders(context, stats->arguments);
        return;
    }
    ManifestInputs inputs = manifest_inputs(context, stats->arguments, manifest);
    stats->files = inputs.paths;
    stats->names = inputs.names;
    stats->own_options = inputs.options.items;
    stats->targets = inputs.targets;
}

static ExitCode run_stats(Context *context, const Arguments *arguments)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    Stats stats = {
        .arguments = arguments,
        .targets = chosen_targets(context, arguments),
        .options = compile_options(context, arguments),
        .source = source_options(context, arguments),
        .style.format = (StatsFormat)argument_choice(context, arguments, "format", formats, STATS_TABLE),
        .repeat = (uint32_t)argument_number(context, arguments, "repeat", 1, 10000, 1),
        .on_terminal = isatty(STDOUT_FILENO),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t workers = argument_number(context, arguments, "jobs", 1, UINT32_MAX, (uint64_t)MAX(cores, 1));
    find_inputs(context, &stats);
    stats.style = stats_style(stats.style.format, stats.names);
    keep_freed_memory();

    Buffer header = {.arena = &context->arena};
    stats_append_header(&header, stats.style);
    fputs(header.data, stdout);
    FileResult sum = run_workers(&stats, (uint32_t)MIN(MIN(workers, MOST_WORKERS), stats.files.count));
    fputs(stats_footer(stats.style), stdout);
    flush_output(context);
    if (!sum.ready)
        fail(context, STATUS_NO_MEMORY, "out of memory");
    refuse_unsuited_flags(context, arguments, sum.traits);
    if (sum.failures)
        cli_complain("%u of %" PRIu64 " compiles failed", sum.failures,
                     (uint64_t)stats.files.count * stats.targets.count);
    return sum.code;
}

static const Flag stats_flags[] = {
    {"format", 0, "table|csv|json", "how to print the rows (default table)"},
    {"jobs", 'j', "N", "compile N shaders at once (default: one for each core)"},
    {"manifest", 0, "FILE", "in place of PATH, the pipelines that shoal exec --capture saved"},
    {"repeat", 0, "N", "take compile_us as the least of N compiles"},
    {0},
};

const Command stats_command = {
    .name = "stats",
    .operands = "PATH...",
    .most_operands = UINT32_MAX,
    .summary = "Print instructions, registers and occupancy for files and folders",
    .examples = "shoal stats blur.comp -t all\n"
                "shoal stats shaders/ -t gfx1030,a660 --format csv > before.csv\n"
                "shoal stats --manifest pipelines/manifest.json\n",
    .flags = stats_flags,
    .compiles = true,
    .run = run_stats,
};
