/* From a script's shaders to programs. What the script says about a shader becomes compile flags after the
 * command's own, so `shoal compile` with the flags that --dump-spirv writes gives the same code. */
#include "cli/amber/script.h"

#include "cli/files.h"
#include "cli/launch.h"
#include "ir/spelling.h"

#include <inttypes.h>

typedef struct Optimization {
    Strings passes;
    Spirv spirv;
} Optimization;

const char *amber_path(Context *context, const char *folder, const char *name, const char *extension)
{
    char *path = format_string(context, "%s/%s%s", folder, name, extension);
    for (char *slash; (slash = strchr(path + strlen(folder) + 1, '/'));)
        *slash = '_';
    return path;
}

static Spirv read_spirv(Context *context, const char *path)
{
    Buffer bytes = read_file(context, path);
    return (Spirv){.words = (const uint32_t *)bytes.data, .size = bytes.size};
}

/* Where the cache keeps a shader: under the FNV-1a hash of all that decides its SPIR-V. */
static const char *cached_path(Context *context, const char *folder, const AmberShader *shader)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    const char *key =
        format_string(context, "%d %d %s %s", (int)shader->options.language, (int)shader->options.stage,
                      shader->options.target_env, shader->source.text);
    for (; *key; key++)
        hash = (hash ^ (uint8_t)*key) * UINT64_C(0x100000001b3);
    return format_string(context, "%s/%016" PRIx64 ".spv", folder, hash);
}

void amber_translate(Context *context, const Arguments *arguments, Script *script)
{
    const char *folder = argument(arguments, "spirv-cache");
    if (folder)
        make_folder(context, folder);
    for (uint32_t i = 0; i < script->shaders.count; i++) {
        AmberShader *shader = script->shaders.items[i];
        if (shader->is_binary)
            continue;
        shader->options.debug_lines = source_options(context, arguments).debug_lines;
        const char *cached =
            folder && !shader->options.debug_lines ? cached_path(context, folder, shader) : NULL;
        if (cached && is_file(cached)) {
            shader->spirv = read_spirv(context, cached);
            continue;
        }
        shader->spirv = translate_source(context, &shader->source, &shader->options);
        if (cached && shader->spirv.files.count == 1)
            write_file(context, cached, shader->spirv.words, shader->spirv.size);
    }
}

static void optimize_in_folder(Context *context, const char *folder, void *data)
{
    Optimization *optimization = data;
    const char *module = format_string(context, "%s/module", folder),
               *log = format_string(context, "%s/log", folder);
    write_file(context, module, optimization->spirv.words, optimization->spirv.size);
    const char **argv = NEW_ARRAY(&context->arena, const char *, optimization->passes.count + 5);
    memcpy((void *)argv, (const char *[]){"spirv-opt", module, "-o", module}, 4 * sizeof(*argv));
    memcpy((void *)(argv + 4), (const void *)optimization->passes.items,
           optimization->passes.count * sizeof(*argv));
    int status = run_program(argv, log);
    if (status < 0)
        fail(context, STATUS_UNSUPPORTED,
             "SHADER_OPTIMIZATION needs spirv-opt on PATH (Debian package spirv-tools)");
    if (status)
        fail(context, STATUS_INVALID, "spirv-opt failed: %s",
             split_string(context, read_file(context, log).data, '\n').items[0]);
    optimization->spirv = read_spirv(context, module);
}

static void add_format(Context *context, Arguments *arguments, const char *flag, unsigned location,
                       const char *format)
{
    add_compile_flag(context, arguments, flag, format_string(context, "%u=%s", location, format));
}

static void add_script_flags(Context *context, Arguments *arguments, const Step *step, Stage stage)
{
    const Pipeline *pipeline = step->pipeline;
    const Attachment *attachment = &pipeline->stages[stage];
    add_compile_flag(context, arguments, "stage", ir_stage_words[stage]);
    add_compile_flag(context, arguments, "entry", attachment->entry);
    for (uint32_t i = 0; i < attachment->specializations.count; i++)
        add_compile_flag(context, arguments, "spec", attachment->specializations.items[i]);
    const char *size = attachment->subgroup_size;
    if (size && size[0] == 'M')
        size = format_string(context, "%u", extreme_wave_size(context, arguments, !strcmp(size, "MAX")));
    if (size)
        add_compile_flag(context, arguments, "wave", size);

    if (stage == STAGE_VERTEX && step->kind != STEP_DRAW_ARRAY)
        add_format(context, arguments, "vertex-format", 0, RECTANGLE_FORMAT);
    for (unsigned i = 0; i < SLOT_LOCATIONS; i++) {
        if (stage == STAGE_VERTEX && step->kind == STEP_DRAW_ARRAY && pipeline->vertex_data[i].buffer)
            add_format(context, arguments, "vertex-format", i,
                       format_from_id(pipeline->vertex_data[i].format)->name);
        if (stage == STAGE_VERTEX && step->kind == STEP_DRAW_ARRAY && pipeline->vertex_data[i].per_instance)
            add_compile_flag(context, arguments, "instanced", format_string(context, "%u", i));
        if (stage == STAGE_FRAGMENT && i < MAX_COLOR_ATTACHMENTS && pipeline->colors[i].buffer)
            add_format(context, arguments, "color-format", i, pipeline->colors[i].buffer->type.format->name);
    }
}

/* The flags are those from `first_flag` on. */
static void dump_shader(Context *context, const char *stem, Spirv spirv, const Arguments *arguments,
                        uint32_t first_flag)
{
    Buffer flags = {.arena = &context->arena};
    for (uint32_t i = first_flag; i < arguments->settings.count; i++) {
        const Setting *setting = &arguments->settings.items[i];
        buffer_printf(&flags, "--%s%s%s%c", setting->flag->name, setting->flag->value ? " " : "",
                      setting->value, i + 1 < arguments->settings.count ? ' ' : '\n');
    }
    write_file(context, format_string(context, "%s.spv", stem), spirv.words, spirv.size);
    write_file(context, format_string(context, "%s.args", stem), flags.data, flags.size);
}

static const Program *compile_stage(Context *context, const Arguments *given, const Script *script,
                                    const Step *step, Stage stage)
{
    const Attachment *attachment = &step->pipeline->stages[stage];
    Optimization module = {attachment->optimizations, attachment->shader->spirv};
    if (module.passes.count)
        with_scratch_folder(context, optimize_in_folder, &module);
    Arguments arguments = *given;
    arguments.settings.capacity = arguments.settings.count; /* so that adding to it copies it */
    if (script->robust)
        add_compile_flag(context, &arguments, "robust", "");
    add_script_flags(context, &arguments, step, stage);

    char *name = format_string(context, "%s.%s%s", step->pipeline->name, ir_stage_words[stage],
                               stage == STAGE_VERTEX && step->kind != STEP_DRAW_ARRAY ? "-rectangle" : "");

    const char *dump = argument(given, "dump-spirv"), *objects = argument(given, "objects");
    if (dump) {
        make_folder(context, dump);
        dump_shader(context, amber_path(context, dump, name, ""), module.spirv, &arguments,
                    given->settings.count);
        return NULL;
    }
    const char *object = objects ? amber_path(context, objects, name, ".o") : NULL;
    if (object && is_file(object)) {
        Buffer bytes = read_file(context, object);
        return program_from_object(context, (const uint8_t *)bytes.data, bytes.size);
    }
    return compile_program(context, &arguments, attachment->shader->name, module.spirv);
}

void amber_compile(Context *context, const Arguments *arguments, const Script *script, const Step *step)
{
    Pipeline *pipeline = step->pipeline;
    for (Stage stage = STAGE_COMPUTE; stage <= STAGE_FRAGMENT; stage++) {
        bool rectangle = stage == STAGE_VERTEX && step->kind != STEP_DRAW_ARRAY;
        const Program **program = rectangle ? &pipeline->rectangle_program : &pipeline->programs[stage];
        if (pipeline->stages[stage].shader && !*program)
            *program = compile_stage(context, arguments, script, step, stage);
    }
}
