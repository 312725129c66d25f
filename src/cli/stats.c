/* shoal stats: figures for many shaders.
 *
 * Workers take files in order, and leave each file's finished text in a ring, from which the main thread
 * prints in the same order. So the output does not depend on -j, and memory not on the number of files. */
#include "cli/compile_flags.h"
#include "cli/figures.h"
#include "cli/files.h"
#include "cli/input_flags.h"
#include "cli/json.h"
#include "cli/shader_search.h"
#include "ir/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { RING_SLOTS = 1024, MOST_WORKERS = 256, BAR_WIDTH = 30 };

typedef enum StatsFormat { STATS_TABLE, STATS_CSV, STATS_JSON } StatsFormat;

typedef struct Slot {
    bool ready;
    char *text; /* from malloc; NULL if memory ran out */
    uint32_t failures;
    unsigned traits;
    ExitCode code;
} Slot;

typedef struct Stats {
    const Arguments *arguments;
    Strings files;
    Targets targets;
    Options options;
    SourceOptions source;
    StatsFormat format;
    uint32_t repeat;
    size_t name_width;
    bool on_terminal;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint32_t taken, printed;
    Slot ring[RING_SLOTS];
} Stats;

typedef struct Row {
    const char *file, *stage, *target, *error;
    uint32_t wave;
    uint64_t *values; /* NULL after an error */
} Row;

/* The work on one file. */
typedef struct Task {
    const Stats *stats;
    const char *path;
    Spirv spirv;
    Job job;
    Row row;
    Buffer text;
    Slot slot;
} Task;

static bool starts_formula(const char *text)
{
    return *text && strchr("=+-@'\t\r\n ", *text);
}

/* A spreadsheet would run =x.spv, and turn 0012 or 1-2 into a number or a date. After ./ it is text, and
 * still the same file. */
static const char *spreadsheet_name(Context *context, const char *path)
{
    const char *dot = strrchr(path, '.');
    bool is_text =
        !starts_formula(path) && (*path == '/' || (dot && (isalpha((unsigned char)dot[1]) || dot[1] == '/')));
    return is_text ? path : format_string(context, "./%s", path);
}

static void append_csv_text(Buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n") || has_suffix(text, " ");
    buffer_printf(out, "%s%s", quoted ? "\"" : "", starts_formula(text) ? "'" : "");
    for (; *text; text++)
        buffer_printf(out, *text == '"' ? "\"%c" : "%c", *text);
    buffer_text(out, quoted ? "\"" : "");
}

/* The header if `row` is NULL. */
static void append_csv(Context *context, Buffer *out, const Row *row)
{
    if (row) {
        append_csv_text(out, spreadsheet_name(context, row->file));
        buffer_printf(out, row->values ? ",%s,%s,%u" : ",%s,%s,", row->stage, row->target, row->wave);
    } else {
        buffer_text(out, "file,stage,target,wave");
    }
    for (const Figure *figure = figures; figure->name; figure++) {
        if (figure->flags & FIGURE_EXTRA && !(figure[-1].flags & FIGURE_EXTRA)) {
            buffer_text(out, ",");
            append_csv_text(out, row ? row->error : "error");
        }
        buffer_printf(out, ",%s", row ? "" : figure->name);
        if (row && row->values)
            buffer_printf(out, "%" PRIu64, row->values[figure - figures]);
    }
    if (row)
        buffer_printf(out, ",%d\n", STATISTICS_VERSION);
    else
        buffer_text(out, ",version\n");
}

/* In characters, not bytes. */
static size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

/* The header if `row` is NULL. */
static void append_table(const Stats *stats, Buffer *out, const Row *row)
{
    size_t start = out->size;
    const char *name = row ? row->file : "file";
    buffer_printf(out, "%s%*s  %-8s  %-7s", name, (int)(stats->name_width - text_width(name)), "",
                  row ? row->stage : "stage", row ? row->target : "target");
    if (row && !row->values)
        buffer_printf(out, "  error: %s", row->error);
    else
        buffer_printf(out, row ? "  %4u" : "  wave", row ? row->wave : 0);
    for (const Figure *figure = figures; !(figure->flags & FIGURE_EXTRA); figure++) {
        if (!row)
            buffer_printf(out, "  %s", figure->name);
        else if (row->values)
            buffer_printf(out, "  %*" PRIu64, (int)strlen(figure->name), row->values[figure - figures]);
    }
    replace_controls(out->data + start);
    buffer_text(out, "\n");
}

/* Each row starts with its comma, and the printer drops the first. */
static void append_json(Buffer *out, const Row *row)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(out->arena, object, "file", row->file);
    json_add_text(out->arena, object, "stage", row->stage);
    json_add_text(out->arena, object, "target", row->target);
    if (row->values) {
        cJSON_AddNumberToObject(object, "wave", row->wave);
        for (const Figure *figure = figures; figure->name; figure++)
            cJSON_AddNumberToObject(object, figure->name, (double)row->values[figure - figures]);
    }
    json_add_text(out->arena, object, "error", row->error);
    cJSON_AddNumberToObject(object, "version", STATISTICS_VERSION);
    buffer_text(out, ",\n");
    json_finish(out, object);
}

static void load(Context *context, void *data)
{
    Task *task = data;
    task->spirv = load_spirv(context, task->path, &task->stats->source);
}

static void note_stage(void *user, const Shader *shader, const char *step)
{
    (void)step;
    ((Row *)user)->stage = ir_stage_words[shader->interface.stage];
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
        peak = own.bytes_held;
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
    Status loaded = context_run(context, load, task);
    for (uint32_t i = 0; i < stats->targets.count; i++) {
        task->job = (Job){stats->options, stats->targets.items[i], note_stage, &task->row};
        task->row = (Row){task->path, "", task->job.target->name, loaded ? context->message : "", 0, NULL};
        Status status = loaded ? loaded : measure(context, task);
        task->slot.traits |= status == STATUS_OK ? 0 : HAS_EVERYTHING;
        task->slot.failures += status != STATUS_OK;
        task->slot.code = MAX(task->slot.code, status == STATUS_USAGE ? EXIT_REFUSED : cli_exit_code(status));
        /* In a file or a pipe, CSV and JSON keep a name as it is. */
        if (stats->on_terminal) {
            task->row.file = without_controls(context, task->row.file);
            task->row.error = without_controls(context, task->row.error);
        }
        if (stats->format == STATS_CSV)
            append_csv(context, &task->text, &task->row);
        else if (stats->format == STATS_JSON)
            append_json(&task->text, &task->row);
        else
            append_table(stats, &task->text, &task->row);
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
        Task task = {stats, stats->files.items[index], .text.arena = &context.arena, .slot.ready = true};
        context_run(&context, run_task, &task);
        context_release(&context);
        pthread_mutex_lock(&stats->lock);
        stats->ring[index % RING_SLOTS] = task.slot;
        pthread_cond_broadcast(&stats->changed);
    }
    pthread_mutex_unlock(&stats->lock);
    return NULL;
}

static Slot next_slot(Stats *stats)
{
    pthread_mutex_lock(&stats->lock);
    Slot *place = &stats->ring[stats->printed % RING_SLOTS];
    while (!place->ready)
        pthread_cond_wait(&stats->changed, &stats->lock);
    Slot slot = *place;
    *place = (Slot){0};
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
static Slot print_rows(Stats *stats)
{
    bool progress = stats->files.count > 1 && isatty(STDERR_FILENO);
    Slot sum = {.ready = true};
    for (uint32_t i = 0; i < stats->files.count && sum.ready; i++) {
        if (progress)
            show_progress(i, stats->files.count);
        Slot slot = next_slot(stats);
        if (progress)
            fputs("\r\033[K", stderr);
        sum.ready = slot.text && fputs(slot.text + (stats->format == STATS_JSON && !i), stdout) != EOF;
        sum.failures += slot.failures;
        sum.traits |= slot.traits;
        sum.code = MAX(sum.code, slot.code);
        free(slot.text);
    }
    return sum;
}

static Slot run_workers(Stats *stats, uint32_t wanted)
{
    pthread_t workers[MOST_WORKERS];
    uint32_t count = 0;
    while (count < wanted && pthread_create(&workers[count], NULL, work, stats) == 0)
        count++;
    Slot sum = count ? print_rows(stats) : (Slot){0};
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

static ExitCode run_stats(Context *context, const Arguments *arguments)
{
    static const char *const formats[] = {"table", "csv", "json", NULL};
    Stats stats = {
        .arguments = arguments,
        .targets = chosen_targets(context, arguments),
        .options = compile_options(context, arguments),
        .source = source_options(context, arguments),
        .format = (StatsFormat)argument_choice(context, arguments, "format", formats, STATS_TABLE),
        .repeat = (uint32_t)argument_number(context, arguments, "repeat", 1, 10000, 1),
        .name_width = strlen("file"),
        .on_terminal = isatty(STDOUT_FILENO),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t workers = argument_number(context, arguments, "jobs", 1, UINT32_MAX, (uint64_t)MAX(cores, 1));
    stats.files = find_shaders(context, arguments);
    for (uint32_t i = 0; i < stats.files.count; i++)
        stats.name_width = MAX(stats.name_width, text_width(stats.files.items[i]));
#ifdef __GLIBC__
    /* Otherwise each compile's larger blocks go back to the kernel, and the next faults them in again. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif

    Buffer header = {.arena = &context->arena};
    if (stats.format == STATS_CSV)
        append_csv(context, &header, NULL);
    else if (stats.format == STATS_JSON)
        buffer_printf(&header, "{\"version\":%d,\"shaders\":[", STATISTICS_VERSION);
    else
        append_table(&stats, &header, NULL);
    fputs(header.data, stdout);
    Slot sum = run_workers(&stats, (uint32_t)MIN(MIN(workers, MOST_WORKERS), stats.files.count));
    if (stats.format == STATS_JSON)
        fputs("\n]}\n", stdout);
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
    {"repeat", 0, "N", "take compile_us as the least of N compiles"},
    {0},
};

const Command stats_command = {
    .name = "stats",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .summary = "Print instructions, registers and occupancy for files and folders",
    .examples = "shoal stats blur.comp -t all\n"
                "shoal stats shaders/ -t gfx1030,a660 --format csv > before.csv\n",
    .flags = stats_flags,
    .compiles = true,
    .run = run_stats,
};
