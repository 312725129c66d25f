/* From a script's shaders to programs. What the script says about a shader becomes compile flags after the
 * command's own, so `shoal compile` with the flags that --dump-spirv writes gives the same code. */
#include "cli/amber/script.h"

#include "cli/files.h"
#include "cli/input_flags.h"
#include "cli/launch.h"
#include "cli/outputs.h"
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

static Spirv spirv_of_bytes(Buffer bytes)
{
    return (Spirv){.words = (const uint32_t *)bytes.data, .size = bytes.size};
}

/* Where the cache keeps a shader: under the FNV-1a hash of all that decides its SPIR-V. */
static const char *cached_path(Context *context, const char *folder, const AmberShader *shader)
{
    const SourceOptions *options = &shader->options;
    Buffer key = {.arena = &context->arena};
    buffer_printf(&key, "%d %d %d %s %d %s\n", (int)options->language, (int)options->stage, options->relaxed,
                  options->target_env, options->debug_lines, options->debug_lines ? shader->source.name : "");
    for (uint32_t i = 0; i < options->defines.count; i++)
        buffer_printf(&key, "%s\n", options->defines.items[i]);
    for (uint32_t i = 0; i < options->shifts.count; i++) {
        const RegisterShift *shift = &options->shifts.items[i];
        buffer_printf(&key, "%c %u %u\n", shift->letter, shift->space, shift->amount);
    }
    buffer_printf(&key, "\n%s", shader->source.text);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *at = key.data; *at; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    return format_string(context, "%s/%016" PRIx64 ".spv", folder, hash);
}

/* The command's options, with what the script says of this shader. */
static void merge_options(Context *context, const Script *script, AmberShader *shader, SourceOptions options)
{
    const char *own = shader->options.target_env;
    if (own && options.target_env && strcmp(own, options.target_env) != 0)
        fail(context, STATUS_USAGE, "--target-env %s: the shader '%s' has TARGET_ENV %s", options.target_env,
             shader->name, own);
    if (!options.target_env)
        options.target_env = own ? own : "spv1.0";
    options.has_language = options.has_stage = true;
    options.language = shader->options.language;
    options.stage = shader->options.stage;
    options.script = script->path;
    shader->options = options;
}

/* Adds a name to a list, unless it is there. */
static bool is_new(Context *context, Strings *names, const char *name)
{
    for (uint32_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0)
            return false;
    }
    PUSH(&context->arena, *names, name);
    return true;
}

void amber_translate(Context *context, const Arguments *arguments, Script *script)
{
    const char *folder = argument(arguments, "spirv-cache");
    if (folder)
        add_output_folder(context, folder);
    Strings added = {0};
    unsigned languages = 0;
    for (uint32_t i = 0; i < script->shaders.count; i++) {
        AmberShader *shader = script->shaders.items[i];
        if (shader->is_binary)
            continue;
        languages |= 1U << shader->options.language;
        merge_options(context, script, shader, source_options(context, arguments));
        const char *cached = folder ? cached_path(context, folder, shader) : NULL;
        if (cached && is_file(cached)) {
            shader->spirv = spirv_of_bytes(read_file(context, cached));
            continue;
        }
        shader->spirv = translate_source(context, &shader->source, &shader->options);
        if (cached && shader->spirv.sources.count == 1 && is_new(context, &added, cached))
            add_output(context, cached, shader->spirv.words, shader->spirv.size);
    }
    refuse_source_flags(context, arguments, script->path, languages);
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
             split_string(context, read_scratch_file(context, log).data, '\n').items[0]);
    optimization->spirv = spirv_of_bytes(read_scratch_file(context, module));
}

static void add_format(Context *context, Arguments *arguments, const char *flag, unsigned location,
                       const char *format)
{
    add_compile_flag(context, arguments, flag, format_string(context, "%u=%s", location, format));
}

static void add_script_flags(Context *context, const Arguments *given, Arguments *arguments, const Step *step,
                             Stage stage)
{
    const Pipeline *pipeline = step->pipeline;
    const Attachment *attachment = &pipeline->stages[stage];
    add_compile_flag(context, arguments, "stage", ir_stage_words[stage]);
    add_compile_flag(context, arguments, "entry", attachment->entry);
    for (uint32_t i = 0; i < attachment->specializations.count; i++)
        add_compile_flag(context, arguments, "spec", attachment->specializations.items[i]);
    /* The command's own values come last, to replace the script's. */
    uint32_t at = 0;
    for (const char *spec; (spec = argument_next(given, "spec", &at));)
        add_compile_flag(context, arguments, "spec", spec);
    const char *size = attachment->subgroup_size;
    if (size && size[0] == 'M')
        size = format_string(context, "%u", extreme_wave_size(context, arguments, !strcmp(size, "MAX")));
    const char *wave = argument(given, "wave");
    if (size && wave && strcmp(size, wave) != 0)
        fail(context, STATUS_USAGE, "--wave %s: the shader '%s' requires subgroups of %s", wave,
             attachment->shader->name, size);
    if (size && !wave)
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

/* Whether the flag is part of how a module is compiled, on whichever target. */
static bool acts_on_module(const Flag *flag)
{
    static const char names[] =
        " entry stage spec wave abi optimize robust exact validate debug-lines max-regs "
        "max-scalar-regs vertex-format instanced color-format binding ";
    for (const char *at = names; (at = strstr(at, flag->name)); at++) {
        if (at[-1] == ' ' && at[strlen(flag->name)] == ' ')
            return true;
    }
    return false;
}

static void dump_shader(Context *context, const char *stem, Spirv spirv, const Arguments *arguments)
{
    Buffer flags = {.arena = &context->arena};
    for (uint32_t i = 0; i < arguments->settings.count; i++) {
        const Setting *setting = &arguments->settings.items[i];
        if (acts_on_module(setting->flag))
            buffer_printf(&flags, "%s--%s%s%s", flags.size ? " " : "", setting->flag->name,
                          setting->flag->value ? " " : "", setting->value);
    }
    buffer_text(&flags, "\n");
    add_output(context, format_string(context, "%s.spv", stem), spirv.words, spirv.size);
    add_output(context, format_string(context, "%s.args", stem), flags.data, flags.size);
}

static const Program *load_object(Context *context, const Arguments *given, const char *path)
{
    Buffer bytes = read_file(context, path);
    const Target *held = view_object(context, bytes.data, bytes.size).target;
    const Target *asked = argument(given, "target") ? running_target(context, given) : NULL;
    if (asked && asked != held)
        fail(context, STATUS_INVALID, "%s: the object is for %s, not %s", path, held->name, asked->name);
    return program_from_object(context, (const uint8_t *)bytes.data, bytes.size);
}

static const Program *compile_stage(Context *context, const Arguments *given, const Script *script,
                                    const Step *step, Stage stage, uint32_t *object_count)
{
    const Attachment *attachment = &step->pipeline->stages[stage];
    Optimization module = {attachment->optimizations, attachment->shader->spirv};
    if (module.passes.count)
        with_scratch_folder(context, optimize_in_folder, &module);
    Arguments arguments = *given;
    arguments.settings.capacity = arguments.settings.count; /* so that adding to it copies it */
    if (script->robust)
        add_compile_flag(context, &arguments, "robust", "");
    add_script_flags(context, given, &arguments, step, stage);

    char *name = format_string(context, "%s.%s%s", step->pipeline->name, ir_stage_words[stage],
                               stage == STAGE_VERTEX && step->kind != STEP_DRAW_ARRAY ? "-rectangle" : "");

    const char *dump = argument(given, "dump-spirv"), *objects = argument(given, "objects");
    if (dump) {
        if (is_new(context, &step->pipeline->dumped, name))
            dump_shader(context, amber_path(context, dump, name, ""), module.spirv, &arguments);
        return NULL;
    }
    const char *object = objects ? amber_path(context, objects, name, ".o") : NULL;
    if (object && is_file(object)) {
        ++*object_count;
        return load_object(context, given, object);
    }
    return compile_program(context, &arguments, attachment->shader->name, module.spirv);
}

uint32_t amber_compile(Context *context, const Arguments *arguments, const Script *script, const Step *step)
{
    Pipeline *pipeline = step->pipeline;
    uint32_t object_count = 0;
    for (Stage stage = STAGE_COMPUTE; stage <= STAGE_FRAGMENT; stage++) {
        bool rectangle = stage == STAGE_VERTEX && step->kind != STEP_DRAW_ARRAY;
        const Program **program = rectangle ? &pipeline->rectangle_program : &pipeline->programs[stage];
        if (pipeline->stages[stage].shader && !*program)
            *program = compile_stage(context, arguments, script, step, stage, &object_count);
    }
    return object_count;
}
