/* The JSON of a manifest, which docs/driver.md describes. */
#include "stats/manifest.h"

#include "host/files.h"
#include "host/json.h"

static void add_stage(Arena *arena, cJSON *stages, const ManifestStage *stage)
{
    cJSON *object = json_append(stages);
    json_add_text(arena, object, "stage", stage->stage);
    json_add_text(arena, object, "module", stage->module);
    cJSON *flags = cJSON_AddArrayToObject(object, "flags");
    for (uint32_t i = 0; i < stage->flags.count; i++)
        cJSON_AddItemToArray(flags, cJSON_CreateString(stage->flags.items[i]));
}

Buffer manifest_text(Context *context, const Manifest *manifest)
{
    Buffer out = {.arena = &context->arena};
    buffer_printf(&out, "{\"version\":%d,\"target\":\"%s\",\"pipelines\":[", MANIFEST_VERSION,
                  manifest->target);
    for (uint32_t i = 0; i < manifest->pipelines.count; i++) {
        const ManifestPipeline *pipeline = &manifest->pipelines.items[i];
        cJSON *object = cJSON_CreateObject();
        json_add_text(out.arena, object, "name", pipeline->name);
        cJSON_AddNumberToObject(object, "launches", (double)pipeline->launches);
        cJSON_AddNumberToObject(object, "cycles", (double)pipeline->cycles);
        cJSON *stages = cJSON_AddArrayToObject(object, "stages");
        for (uint32_t n = 0; n < pipeline->stages.count; n++)
            add_stage(out.arena, stages, &pipeline->stages.items[n]);
        buffer_text(&out, i ? ",\n" : "\n");
        json_finish(&out, object);
    }
    buffer_text(&out, "\n]}\n");
    return out;
}

static const char *text_of(Context *context, const cJSON *value, const char *what)
{
    if (!cJSON_IsString(value))
        fail(context, STATUS_INVALID, "%s must be a string", what);
    return format_string(context, "%s", value->valuestring);
}

static const cJSON *list_in(Context *context, const cJSON *object, const char *key)
{
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!cJSON_IsArray(list))
        fail(context, STATUS_INVALID, "`%s` must be a list", key);
    return list->child;
}

static ManifestStage read_stage(Context *context, const cJSON *object)
{
    ManifestStage stage = {text_of(context, cJSON_GetObjectItemCaseSensitive(object, "stage"), "`stage`"),
                           text_of(context, cJSON_GetObjectItemCaseSensitive(object, "module"), "`module`")};
    bool has_flags = cJSON_GetObjectItemCaseSensitive(object, "flags");
    for (const cJSON *flag = has_flags ? list_in(context, object, "flags") : NULL; flag; flag = flag->next)
        PUSH(&context->arena, stage.flags, text_of(context, flag, "each of `flags`"));
    return stage;
}

typedef struct Reading {
    cJSON *root;
    Manifest manifest;
} Reading;

/* Nothing reads the costs back. */
static void read_pipelines(Context *context, void *data)
{
    Reading *reading = data;
    const cJSON *version = cJSON_GetObjectItemCaseSensitive(reading->root, "version");
    if (!cJSON_IsNumber(version))
        fail(context, STATUS_INVALID, "not a manifest: it has no `version` that is a number");
    if (version->valuedouble != MANIFEST_VERSION)
        fail(context, STATUS_UNSUPPORTED, "the manifest has version %g, and this shoal reads version %d",
             version->valuedouble, MANIFEST_VERSION);
    const cJSON *target = cJSON_GetObjectItemCaseSensitive(reading->root, "target");
    reading->manifest.target = target ? text_of(context, target, "`target`") : NULL;
    for (const cJSON *object = list_in(context, reading->root, "pipelines"); object; object = object->next) {
        ManifestPipeline pipeline = {
            text_of(context, cJSON_GetObjectItemCaseSensitive(object, "name"), "`name`")};
        for (const cJSON *stage = list_in(context, object, "stages"); stage; stage = stage->next)
            PUSH(&context->arena, pipeline.stages, read_stage(context, stage));
        PUSH(&context->arena, reading->manifest.pipelines, pipeline);
    }
}

Manifest manifest_read(Context *context, const char *path)
{
    const char *text = read_text(context, path).data, *end = text;
    Reading reading = {cJSON_ParseWithOpts(text, &end, true)};
    if (!reading.root) {
        unsigned line = 1;
        for (const char *at = text; at < end; at++)
            line += *at == '\n';
        fail(context, STATUS_INVALID, "%s:%u: not a manifest: this is not JSON", path, line);
    }
    Status status = context_run(context, read_pipelines, &reading);
    cJSON_Delete(reading.root);
    if (status != STATUS_OK)
        fail(context, status, "%s: %s", path, context->message);
    return reading.manifest;
}
