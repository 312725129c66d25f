/* A line is appended by one write(), so those of several processes do not mix. */
#include "stats/journal.h"

#include "host/json.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void append(Context *context, const char *path, cJSON *record)
{
    Buffer line = {.arena = &context->arena};
    json_finish(&line, record);
    buffer_text(&line, "\n");
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool is_written = descriptor >= 0 && write(descriptor, line.data, line.size) == (ssize_t)line.size;
    int error = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (!is_written)
        fail(context, STATUS_INVALID, "cannot write %s: %s", path, strerror(error));
}

static cJSON *id_text(Context *context, uint64_t id)
{
    return cJSON_CreateString(format_string(context, "%016" PRIx64, id));
}

void journal_failure(Context *context, const char *path)
{
    append(context, path, cJSON_CreateFalse());
}

void journal_stage(Context *context, const char *path, uint64_t id, const ManifestStage *stage,
                   const char *source)
{
    cJSON *record = cJSON_CreateObject();
    json_add_text(&context->arena, record, "source", source);
    cJSON_AddItemToObject(record, "id", id_text(context, id));
    cJSON_AddStringToObject(record, "stage", stage->stage);
    cJSON_AddStringToObject(record, "module", stage->module);
    cJSON_AddItemToObject(record, "flags",
                          cJSON_CreateStringArray(stage->flags.items, (int)stage->flags.count));
    append(context, path, record);
}

void journal_pipeline(Context *context, const char *path, const uint64_t *stage_ids, uint32_t count,
                      const char *name, uint64_t launches, uint64_t cycles)
{
    cJSON *record = cJSON_CreateObject(), *stages = cJSON_AddArrayToObject(record, "stages");
    uint64_t id = 0;
    for (uint32_t i = 0; i < count; i++) {
        cJSON_AddItemToArray(stages, id_text(context, stage_ids[i]));
        id = id * 31 + stage_ids[i];
    }
    cJSON_AddItemToObject(record, "id", id_text(context, id));
    json_add_text(&context->arena, record, "name", name ? name : "");
    cJSON_AddNumberToObject(record, "launches", (double)launches);
    cJSON_AddNumberToObject(record, "cycles", (double)cycles);
    append(context, path, record);
}

/* What a tree of <search.h> holds: a stage, a pipeline's index, or how often a name is taken. */
typedef struct Entry {
    const char *key;
    ManifestStage stage;
    const char *name; /* of a stage's source, or that the program gave a pipeline; NULL for none */
    uint32_t number;
} Entry;

typedef struct Merge {
    Manifest *manifest;
    FILE *file;
    char *line;
    cJSON *record;
    void *stages, *pipelines, *names;
    bool has_failure;
} Merge;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key);
}

/* Adds one of zeros if there is none. */
static Entry *look_up(Context *context, void **tree, const char *key)
{
    Entry **found = tfind(&(Entry){key}, tree, compare_keys);
    if (found)
        return *found;
    Entry *entry = NEW(&context->arena, Entry);
    entry->key = format_string(context, "%s", key);
    if (!tsearch(entry, tree, compare_keys))
        fail(context, STATUS_NO_MEMORY, "out of memory");
    return entry;
}

static void forget_tree(void **tree)
{
    while (*tree)
        tdelete(*(Entry **)*tree, tree, compare_keys);
}

static const char *text_of(Context *context, const cJSON *value)
{
    ENSURE(context, cJSON_IsString(value));
    return value->valuestring;
}

static const char *member_text(Context *context, const cJSON *record, const char *key)
{
    return text_of(context, cJSON_GetObjectItem(record, key));
}

/* The module may have been built on Windows. */
static const char *file_stem(Context *context, const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    size_t length = strcspn(path, ".");
    return length ? arena_string(&context->arena, path, length) : NULL;
}

static void merge_stage(Context *context, Merge *merge)
{
    const cJSON *record = merge->record, *flag;
    Entry *entry = look_up(context, &merge->stages, member_text(context, record, "id"));
    ManifestStage *stage = &entry->stage;
    if (stage->module)
        return;
    entry->name = file_stem(context, member_text(context, record, "source"));
    stage->stage = format_string(context, "%s", member_text(context, record, "stage"));
    stage->module = format_string(context, "%s", member_text(context, record, "module"));
    cJSON_ArrayForEach (flag, cJSON_GetObjectItem(record, "flags"))
        PUSH(&context->arena, stage->flags, format_string(context, "%s", text_of(context, flag)));
}

static void merge_pipeline(Context *context, Merge *merge)
{
    const cJSON *record = merge->record, *id;
    Entry *entry = look_up(context, &merge->pipelines, member_text(context, record, "id"));
    if (!entry->number) {
        ManifestPipeline added = {entry->key};
        cJSON_ArrayForEach (id, cJSON_GetObjectItem(record, "stages")) {
            const Entry *stage = look_up(context, &merge->stages, text_of(context, id));
            ENSURE(context, stage->stage.module);
            PUSH(&context->arena, added.stages, stage->stage);
            added.name = stage->name ? stage->name : added.name;
        }
        PUSH(&context->arena, merge->manifest->pipelines, added);
        entry->number = merge->manifest->pipelines.count;
    }
    ManifestPipeline *pipeline = &merge->manifest->pipelines.items[entry->number - 1];
    const char *name = member_text(context, record, "name");
    if (*name && !entry->name)
        pipeline->name = entry->name = format_string(context, "%s", name);
    pipeline->launches += (uint64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(record, "launches"));
    pipeline->cycles += (uint64_t)cJSON_GetNumberValue(cJSON_GetObjectItem(record, "cycles"));
}

static void tell_names_apart(Context *context, Merge *merge)
{
    for (uint32_t i = 0; i < merge->manifest->pipelines.count; i++) {
        const char **name = &merge->manifest->pipelines.items[i].name;
        for (Entry *taken; (taken = look_up(context, &merge->names, *name))->number++;)
            *name = format_string(context, "%s#%u", taken->key, taken->number);
    }
}

/* A process that was killed may have left part of a line. */
static void merge_lines(Context *context, void *data)
{
    Merge *merge = data;
    for (size_t room = 0; getline(&merge->line, &room, merge->file) > 0;) {
        cJSON_Delete(merge->record);
        merge->record = cJSON_Parse(merge->line);
        merge->has_failure |= cJSON_IsFalse(merge->record);
        if (cJSON_HasObjectItem(merge->record, "module"))
            merge_stage(context, merge);
        else if (cJSON_HasObjectItem(merge->record, "cycles"))
            merge_pipeline(context, merge);
    }
    tell_names_apart(context, merge);
}

bool journal_read(Context *context, const char *path, Manifest *manifest)
{
    Merge merge = {manifest, fopen(path, "r")};
    if (!merge.file)
        fail(context, STATUS_INVALID, "cannot read %s: %s", path, strerror(errno));
    Status status = context_run(context, merge_lines, &merge);
    fclose(merge.file);
    free(merge.line);
    cJSON_Delete(merge.record);
    forget_tree(&merge.stages);
    forget_tree(&merge.pipelines);
    forget_tree(&merge.names);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
    return merge.has_failure;
}
