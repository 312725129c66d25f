/* Running glslang and spirv-as.
 *
 * They see only clean copies of the source and its includes, named by number in a scratch folder. The real
 * names are put back in their messages and in the module, so the output does not depend on that folder. */
#include "cli/front_end.h"
#include "cli/files.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, MOST_SOURCE_FILES = 4096, LONGEST_LITERAL = 4 * (0xffff - 5) };

static const char *const stage_names[] = {
    [STAGE_COMPUTE] = "comp", [STAGE_VERTEX] = "vert", [STAGE_FRAGMENT] = "frag"};

static const struct {
    const char *extension;
    const char *stage; /* as glslang spells it */
} stage_extensions[] = {
    {".comp", "comp"},   {".cs", "comp"},     {".csh", "comp"},    {".vert", "vert"}, {".vs", "vert"},
    {".vsh", "vert"},    {".frag", "frag"},   {".fs", "frag"},     {".fsh", "frag"},  {".ps", "frag"},
    {".geom", "geom"},   {".tesc", "tesc"},   {".tese", "tese"},   {".mesh", "mesh"}, {".task", "task"},
    {".rgen", "rgen"},   {".rchit", "rchit"}, {".rahit", "rahit"}, {".rint", "rint"}, {".rmiss", "rmiss"},
    {".rcall", "rcall"},
};

static const struct {
    const char *name, *glslang_client, *glslang_spirv;
} environments[] = {
    {"spv1.6", "vulkan1.3", "spirv1.6"},          {"spv1.5", "vulkan1.2", "spirv1.5"},
    {"spv1.4", "vulkan1.1", "spirv1.4"},          {"spv1.3", "vulkan1.1", "spirv1.3"},
    {"spv1.2", "vulkan1.0", "spirv1.2"},          {"spv1.1", "vulkan1.0", "spirv1.1"},
    {"spv1.0", "vulkan1.0", "spirv1.0"},          {"vulkan1.0", "vulkan1.0", "spirv1.0"},
    {"vulkan1.1", "vulkan1.1", "spirv1.3"},       {"vulkan1.2", "vulkan1.2", "spirv1.5"},
    {"vulkan1.1spv1.4", "vulkan1.1", "spirv1.4"}, {"vulkan1.3", "vulkan1.3", "spirv1.6"},
};

/* What the Shadertoy site puts around a shader. Line 0 keeps its code from being charged to any line. */
static const char shadertoy_frame[] =
    "#version 450\n"
    "#extension GL_GOOGLE_include_directive : enable\n"
    "#define texture2D texture\n"
    "#define iGlobalTime iTime\n"
    "layout(binding = 0) uniform Shadertoy {\n"
    "    vec3 iResolution; float iTime; vec4 iMouse, iDate; float iTimeDelta, iFrameRate, iSampleRate;\n"
    "    int iFrame; float iChannelTime[4]; vec3 iChannelResolution[4]; };\n"
    "layout(binding = 1) uniform sampler2D iChannel0;\n"
    "layout(binding = 2) uniform sampler2D iChannel1;\n"
    "layout(binding = 3) uniform sampler2D iChannel2;\n"
    "layout(binding = 4) uniform sampler2D iChannel3;\n"
    "layout(location = 0) out vec4 shadertoy_color;\n"
    "void mainImage(out vec4, vec2);\n"
    "#line 0\n"
    "void main() { mainImage(shadertoy_color, gl_FragCoord.xy); }\n";

typedef struct Translation {
    SourceOptions options;
    const char *stage;
    bool is_shadertoy;
    size_t environment;
    const char *folder;
    VEC(Source) sources; /* the first is the shader, the rest its includes */
    Buffer module;
} Translation;

/* The stage that x.frag, x.frag.glsl or x.frag.hlsl names, or NULL. */
static const char *stage_of_name(const char *path)
{
    size_t length = strlen(path) - (has_suffix(path, ".glsl") || has_suffix(path, ".hlsl") ? 5 : 0);
    char tail[16];
    size_t kept = MIN(length, sizeof(tail) - 1);
    snprintf(tail, sizeof(tail), "%.*s", (int)kept, path + length - kept);
    for (size_t i = 0; i < COUNT_OF(stage_extensions); i++) {
        if (has_suffix(tail, stage_extensions[i].extension))
            return stage_extensions[i].stage;
    }
    return NULL;
}

static bool is_assembly_name(const char *path)
{
    return has_suffix(path, ".spvasm") || has_suffix(path, ".spvtxt");
}

bool is_spirv(const void *bytes, size_t size)
{
    uint32_t word = 0;
    memcpy(&word, bytes, MIN(size, sizeof(word)));
    return word == SpvMagicNumber || word == __builtin_bswap32(SpvMagicNumber);
}

bool is_source_name(const char *path)
{
    static const char *const extensions[] = {".glsl", ".hlsl", ".hlsli", ".slang", ".wgsl", ".fx", ".fxh"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (has_suffix(path, extensions[i]))
            return true;
    }
    return stage_of_name(path) != NULL;
}

bool is_shader_file(const char *path)
{
    /* Beside shaders, .cs is far more often C#. */
    if (has_suffix(path, ".spv") || is_assembly_name(path) ||
        (stage_of_name(path) && !has_suffix(path, ".cs")))
        return true;
    char start[4];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof(start), file);
    fclose(file);
    return is_spirv(start, size);
}

/* What follows `#directive` if the line is one, else NULL. */
static const char *after_directive(const char *line, const char *directive)
{
    line += strspn(line, " \t");
    if (*line++ != '#')
        return NULL;
    line += strspn(line, " \t");
    if (strncmp(line, directive, strlen(directive)) != 0)
        return NULL;
    line += strlen(directive);
    return line + strspn(line, " \t");
}

/* The number of an included file, or -1 if there is none: its line may stand in a branch not taken. */
static int find_include(Context *context, Translation *translation, const char *includer, const char *name)
{
    const Strings *folders = &translation->options.include_folders;
    const char *path = path_beside(context, includer, name);
    for (uint32_t i = 0; i < folders->count && !is_file(path); i++)
        path = path_beside(context, format_string(context, "%s/", folders->items[i]), name);
    if (!is_file(path))
        return -1;
    for (uint32_t i = 1; i < translation->sources.count; i++) {
        if (is_same_file(translation->sources.items[i].name, path))
            return (int)i;
    }
    if (translation->sources.count == MOST_SOURCE_FILES)
        fail(context, STATUS_LIMIT, "%s: more than %d included files", includer, MOST_SOURCE_FILES);
    PUSH(&context->arena, translation->sources, (Source){path, read_text(context, path).data, 0});
    return (int)translation->sources.count - 1;
}

static void copy_source(Context *context, Translation *translation, uint32_t index)
{
    Source source = translation->sources.items[index];
    Buffer copy = {.arena = &context->arena};
    buffer_text(&copy, translation->is_shadertoy && !index ? shadertoy_frame : "");
    Strings lines = split_string(context, source.text, '\n');
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *rest = after_directive(line, "include");
        const char *end = rest && (*rest == '"' || *rest == '<') ? strpbrk(rest + 1, "\">") : NULL;
        if (end) {
            char *name = arena_string(&context->arena, rest + 1, (size_t)(end - rest - 1));
            for (char *backslash; (backslash = strchr(name, '\\'));)
                *backslash = '/';
            int number = find_include(context, translation, source.name, name);
            line = number < 0 ? line : format_string(context, "#include \"%d\"%s", number, end + 1);
        }
        buffer_printf(&copy, "%s\n", line);
        if (after_directive(line, "version") && strstr(source.text, "include"))
            buffer_printf(&copy, "#extension GL_GOOGLE_include_directive : enable\n#line %u\n", i + 2);
    }
    write_file(context, format_string(context, "%s/%u", translation->folder, index), copy.data, copy.size);
}

/* The source whose copy `*text` starts by naming, if any; the name is then stepped over. */
static const Source *source_named(const Translation *translation, const char **text)
{
    size_t length = strlen(translation->folder);
    if (strncmp(*text, translation->folder, length) != 0 || (*text)[length] != '/')
        return NULL;
    char *end;
    unsigned long index = strtoul(*text + length + 1, &end, 10);
    *text = end;
    return index < translation->sources.count ? &translation->sources.items[index] : NULL;
}

/* Joins the front end's errors into one line, each as FILE:LINE: message. */
static _Noreturn void fail_with_log(Context *context, const Translation *translation, const char *program,
                                    const char *log)
{
    const Source *shader = &translation->sources.items[0];
    Buffer message = {.arena = &context->arena};
    Strings lines = split_string(context, log, '\n');
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool is_error = strncmp(line, "ERROR: ", 7) == 0 || strncmp(line, "error: ", 7) == 0;
        if (!is_error || strstr(line, "compilation terminated") || strstr(line, " compilation error") ||
            (message.size && strstr(line, "Linking ")))
            continue;
        line += 7;
        const Source *source = source_named(translation, &line);
        line += source && *line == ':';
        source = source ? source : shader;
        buffer_printf(&message, "%s%s:", message.size ? "; " : "", source->name);
        if (isdigit((unsigned char)*line)) {
            char *rest;
            buffer_printf(&message, "%lu", strtoul(line, &rest, 10) + source->lines_before);
            line = rest;
        } else {
            buffer_text(&message, " ");
        }
        size_t length = strlen(line);
        while (length && line[length - 1] == ' ')
            length--;
        buffer_append(&message, line, length);
    }
    if (!message.size)
        fail(context, STATUS_INVALID, "%s: %s failed: %s", shader->name, program, lines.items[0]);
    fail(context, STATUS_INVALID, "%s", message.data);
}

static void append_instruction(Buffer *module, SpvOp opcode, const uint32_t *operands, uint32_t count,
                               const char *literal, size_t length)
{
    buffer_integer(module, (1 + count + length / 4 + 1) << SpvWordCountShift | opcode, 4);
    buffer_append(module, operands, count * sizeof(*operands));
    buffer_append(module, literal, length);
    buffer_extend(module, 4 - length % 4);
}

/* Gives OpString the real file names and OpSource the real text. */
static Buffer restore_sources(Context *context, const Translation *translation, Buffer input)
{
    const uint32_t *words = (const uint32_t *)input.data;
    size_t total = input.size / 4;
    if (total < HEADER_WORDS)
        return input;
    Buffer module = {.arena = &context->arena};
    buffer_append(&module, words, HEADER_WORDS * sizeof(*words));
    uint32_t *string_ids = NEW_ARRAY(&context->arena, uint32_t, translation->sources.count);
    for (size_t at = HEADER_WORDS, count; at < total; at += count) {
        const uint32_t *operands = &words[at + 1];
        SpvOp opcode = words[at] & SpvOpCodeMask;
        count = words[at] >> SpvWordCountShift;
        if (!count || count > total - at)
            return input;
        const char *name = opcode == SpvOpString && count > 2 ? (const char *)&operands[1] : "";
        const Source *source = source_named(translation, &name);
        if (source) {
            string_ids[source - translation->sources.items] = operands[0];
            append_instruction(&module, opcode, operands, 1, source->name, strlen(source->name));
        } else if (opcode == SpvOpSource && count > 3) {
            const char *text = "";
            for (uint32_t i = 0; i < translation->sources.count; i++)
                text = string_ids[i] == operands[2] ? translation->sources.items[i].text : text;
            size_t left = strlen(text);
            for (uint32_t header = 3; header || left; header = 0, opcode = SpvOpSourceContinued) {
                size_t length = MIN(left, LONGEST_LITERAL);
                append_instruction(&module, opcode, operands, header, text, length);
                text += length;
                left -= length;
            }
        } else if (opcode != SpvOpSourceContinued && opcode != SpvOpModuleProcessed) {
            buffer_append(&module, &words[at], count * sizeof(*words));
        }
    }
    return module;
}

static void add_arguments(Context *context, Strings *argv, const char *first, const char *second)
{
    PUSH(&context->arena, *argv, first);
    if (second)
        PUSH(&context->arena, *argv, second);
}

static void add_glslang_arguments(Context *context, const Translation *translation, Strings *argv)
{
    const SourceOptions *options = &translation->options;
    add_arguments(context, argv, "glslangValidator", "-V");
    add_arguments(context, argv, "--quiet", options->debug_lines ? "-g" : NULL);
    add_arguments(context, argv, "-S", translation->stage);
    add_arguments(context, argv, "--target-env", environments[translation->environment].glslang_client);
    add_arguments(context, argv, "--target-env", environments[translation->environment].glslang_spirv);
    if (options->language == LANGUAGE_HLSL) {
        add_arguments(context, argv, "-D", "--auto-map-bindings");
        add_arguments(context, argv, "-e", options->entry ? options->entry : "main");
    }
    if (options->relaxed) {
        add_arguments(context, argv, "-R", "--auto-map-bindings");
        add_arguments(context, argv, "--auto-map-locations", NULL);
    }
    for (uint32_t i = 0; i < options->defines.count; i++) {
        const char *define = options->defines.items[i];
        add_arguments(context, argv, "--define-macro",
                      strchr(define, '=') ? define : format_string(context, "%s=1", define));
    }
}

static void translate_in_folder(Context *context, const char *folder, void *data)
{
    Translation *translation = data;
    translation->folder = folder;
    for (uint32_t i = 0; i < translation->sources.count; i++)
        copy_source(context, translation, i);

    bool is_assembly = translation->options.language == LANGUAGE_SPIRV_ASSEMBLY;
    const char *output = format_string(context, "%s/out", folder);
    const char *log = format_string(context, "%s/log", folder);
    Strings argv = {0};
    if (is_assembly) {
        add_arguments(context, &argv, "spirv-as", NULL);
        add_arguments(context, &argv, "--target-env", environments[translation->environment].name);
    } else {
        add_glslang_arguments(context, translation, &argv);
    }
    add_arguments(context, &argv, "-o", output);
    add_arguments(context, &argv, format_string(context, "%s/0", folder), NULL);
    PUSH(&context->arena, argv, NULL);

    int status = run_program(argv.items, log);
    if (status < 0 && !is_assembly) {
        argv.items[0] = "glslang"; /* its name from release 12.3 on */
        status = run_program(argv.items, log);
    }
    if (status < 0)
        fail(context, STATUS_UNSUPPORTED, "%s: needs %s on PATH (Debian package %s)",
             translation->sources.items[0].name, argv.items[0],
             is_assembly ? "spirv-tools" : "glslang-tools");
    if (status || !is_file(output))
        fail_with_log(context, translation, argv.items[0], read_file(context, log).data);
    translation->module = read_file(context, output);
    if (!is_assembly && translation->options.debug_lines)
        translation->module = restore_sources(context, translation, translation->module);
}

/* The stage that `#pragma shader_stage(...)` names, or NULL. */
static const char *stage_of_pragma(const char *text)
{
    const char *pragma = strstr(text, "#pragma shader_stage(");
    for (size_t i = 0; pragma && i < COUNT_OF(stage_names); i++) {
        if (strncmp(strchr(pragma, '(') + 1, stage_names[i], 4) == 0)
            return stage_names[i];
    }
    return NULL;
}

Spirv translate_source(Context *context, const Source *source, const SourceOptions *options)
{
    Translation translation = {.options = *options};
    if (!options->has_language)
        translation.options.language = is_assembly_name(source->name)      ? LANGUAGE_SPIRV_ASSEMBLY
                                       : has_suffix(source->name, ".hlsl") ? LANGUAGE_HLSL
                                                                           : LANGUAGE_GLSL;
    translation.stage = options->has_stage ? stage_names[options->stage] : stage_of_name(source->name);
    translation.is_shadertoy = translation.options.language == LANGUAGE_GLSL &&
                               strstr(source->text, "mainImage") && !strstr(source->text, "#version");
    if (!translation.stage)
        translation.stage =
            translation.is_shadertoy ? stage_names[STAGE_FRAGMENT] : stage_of_pragma(source->text);
    if (!translation.stage && translation.options.language != LANGUAGE_SPIRV_ASSEMBLY)
        fail(context, STATUS_INVALID,
             "%s: not SPIR-V, and its name gives no stage; use .comp, .vert or .frag, or --stage",
             source->name);
    while (options->target_env &&
           strcmp(environments[translation.environment].name, options->target_env) != 0) {
        if (++translation.environment == COUNT_OF(environments))
            fail(context, STATUS_INVALID, "%s: unknown target environment '%s'", source->name,
                 options->target_env);
    }
    PUSH(&context->arena, translation.sources, *source);
    with_scratch_folder(context, translate_in_folder, &translation);

    Spirv spirv = {.words = (const uint32_t *)translation.module.data, .size = translation.module.size};
    for (uint32_t i = 0; i < translation.sources.count; i++)
        PUSH(&context->arena, spirv.files, translation.sources.items[i].name);
    return spirv;
}

Spirv load_spirv(Context *context, const char *path, const SourceOptions *options)
{
    Buffer bytes = read_file(context, path);
    if (!bytes.size)
        fail(context, STATUS_INVALID, "%s: the file is empty", path);
    bool is_text_ir = has_suffix(path, ".ir") && !is_spirv(bytes.data, bytes.size);
    if (is_text_ir || is_spirv(bytes.data, bytes.size)) {
        Spirv spirv = {.words = (const uint32_t *)bytes.data, .size = bytes.size};
        spirv.text_ir = is_text_ir ? clean_text(context, path, bytes).data : NULL;
        PUSH(&context->arena, spirv.files, path);
        return spirv;
    }
    if (has_suffix(path, ".spv"))
        fail(context, STATUS_INVALID, "%s: word 0: not SPIR-V, as it lacks the magic number", path);
    return translate_source(context, &(Source){path, clean_text(context, path, bytes).data, 0}, options);
}
