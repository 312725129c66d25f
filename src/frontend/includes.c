/* Copying a shader and its includes for the front end. Each #include is given a copy, even one that names no
 * file, so glslang never searches the disk. Which of them count is for its preprocessor to say. */
#include "frontend/named_files.h"
#include "frontend/scan.h"
#include "frontend/translation.h"
#include "host/files.h"

#include <stdlib.h>

enum { MOST_SOURCE_FILES = 4096 };

static uint32_t count_lines(const char *text, size_t length)
{
    uint32_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

static void read_source(Context *context, void *data)
{
    Source *source = data;
    source->text = read_text(context, source->name).data;
}

/* A folder that the user gave with -I is as good as a --source-root. */
static bool may_include(Context *context, const SourceOptions *options, const char *path)
{
    return !options->script || may_read_named(context, options->script, options->source_roots, path) ||
           may_read_named(context, options->script, options->include_folders, path);
}

/* The number of the copy for the #include whose name starts at `offset`. */
static uint32_t find_include(Context *context, Translation *translation, Source includer, size_t offset,
                             const char *name)
{
    const SourceOptions *options = &translation->options;
    const Strings *folders = &options->include_folders;
    const char *path = path_beside(context, includer.name, name);
    for (uint32_t i = 0; i < folders->count && !is_file(path); i++)
        path = path_beside(context, format_string(context, "%s/", folders->items[i]), name);
    for (uint32_t i = 1; i < translation->files.count; i++) {
        const SourceCopy *known = &translation->files.items[i];
        if (!known->problem && is_same_file(known->source.name, path))
            return i;
    }
    if (translation->files.count == MOST_SOURCE_FILES)
        fail(context, STATUS_LIMIT, "%s: more than %d included files", includer.name, MOST_SOURCE_FILES);

    SourceCopy file = {.source = {strcmp(path, "-") ? path : "./-", "#error\n", 0}};
    if (!is_file(path))
        file.problem = format_string(context, "cannot find the included file %s", name);
    else if (!may_include(context, options, path))
        file.problem = how_to_allow(context, options->script, path);
    else if (context_run(context, read_source, &file.source) != STATUS_OK)
        file.problem = context->message;
    if (file.problem)
        file.problem =
            format_string(context, "%s:%u: %s", includer.name,
                          includer.lines_before + count_lines(includer.text, offset) + 1, file.problem);
    PUSH(&context->arena, translation->files, file);
    return translation->files.count - 1;
}

/* Copies the #version, which only comments may precede, and enables #include after it. */
static size_t copy_version(const char *text, const char *code, Buffer *copy)
{
    const char *version = after_directive(code + strspn(code, " \t\n"), "version");
    if (!version || !has_token(code, "include"))
        return 0;
    size_t length = (size_t)(version - code) + strcspn(version, "\n");
    char *profile;
    /* Before 3.30, desktop GLSL's #line gives its own number, not the next line's. */
    bool numbers_next =
        strtoul(version, &profile, 10) >= 330 || token_is(next_token(&(const char *){profile}), "es");
    buffer_append(copy, text, length);
    buffer_printf(copy, "\n#extension GL_GOOGLE_include_directive : enable\n#line %u",
                  count_lines(text, length) + 1 + numbers_next);
    return length;
}

static void copy_source(Context *context, Translation *translation, uint32_t index)
{
    Source source = translation->files.items[index].source;
    const char *code = blank_comments(context, source.text), *line = code;
    Buffer copy = {.arena = &context->arena};
    bool has_version = !index && translation->options.language == LANGUAGE_GLSL;
    size_t copied = has_version ? copy_version(source.text, code, &copy) : 0;
    for (const char *rest; (rest = next_directive(&line, "include"));) {
        size_t offset = (size_t)(rest - code);
        const char *open = source.text + offset;
        if (offset < copied || (*open != '"' && *open != '<'))
            continue;
        size_t length = strcspn(open + 1, *open == '"' ? "\"\n" : ">\n");
        if (open[1 + length] != '"' && open[1 + length] != '>')
            continue;
        char *name = arena_string(&context->arena, open + 1, length);
        for (char *backslash; (backslash = strchr(name, '\\'));)
            *backslash = '/';
        buffer_append(&copy, source.text + copied, offset - copied);
        buffer_printf(&copy, "\"%u\"", find_include(context, translation, source, offset, name));
        copied = offset + length + 2;
    }
    buffer_printf(&copy, "%s\n", source.text + copied);
    translation->files.items[index].code = code;
    translation->files.items[index].copy = copy.data;
}

void gather_sources(Context *context, Translation *translation, const Source *shader)
{
    PUSH(&context->arena, translation->files,
         (SourceCopy){.source = *shader, .code = "", .copy = shader->text, .reached = true});
    if (translation->options.language == LANGUAGE_SPIRV_ASSEMBLY)
        return;
    for (uint32_t i = 0; i < translation->files.count; i++)
        copy_source(context, translation, i);
}

bool sources_have_token(const Translation *translation, const char *word)
{
    for (uint32_t i = 0; i < translation->files.count; i++) {
        if (has_token(translation->files.items[i].code, word))
            return true;
    }
    return false;
}

bool needs_preprocessor(const Translation *translation)
{
    static const char *const directives[] = {"if", "ifdef", "ifndef", "define", "include"};
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (next_directive(&(const char *){translation->files.items[0].code}, directives[i]))
            return true;
    }
    return translation->options.defines.count;
}

void write_copy(Context *context, const Translation *translation, uint32_t index, const char *text)
{
    write_file(context, format_string(context, "%s/%u", translation->folder, index), text, strlen(text));
}

const char *write_copies(Context *context, const Translation *translation,
                         const char *(*filter)(Context *context, const char *text))
{
    const char *text = NULL;
    for (uint32_t i = translation->files.count; i--;) {
        text =
            format_string(context, "%s%s", i ? "" : translation->preamble, translation->files.items[i].copy);
        text = filter ? filter(context, text) : text;
        write_copy(context, translation, i, text);
    }
    return text;
}

/* The next word of a Make rule, without its escapes; empty at the end. */
static const char *next_make_word(Context *context, const char **at)
{
    Buffer word = {.arena = &context->arena};
    buffer_text(&word, "");
    for (*at += strspn(*at, " \n"); **at && **at != ' ' && **at != '\n'; ++*at) {
        *at += (**at == '\\' || **at == '$') && (*at)[1];
        buffer_printf(&word, "%c", **at);
    }
    return word.data;
}

void reach_by_rule(Context *context, Translation *translation, const char *rule)
{
    next_make_word(context, &rule);
    for (const char *path; *(path = next_make_word(context, &rule));) {
        SourceCopy *file = copy_named(translation, &path);
        if (!file || *path)
            fail(context, STATUS_UNSUPPORTED, "%s: write each #include on one line",
                 translation->files.items[0].source.name);
        file->reached = true;
    }
}

void reach_by_lines(Translation *translation, const char *preprocessed)
{
    for (const char *rest; (rest = next_directive(&preprocessed, "line"));) {
        rest += strspn(rest, "0123456789 \"");
        SourceCopy *file = copy_named(translation, &rest);
        if (file && !file->problem)
            file->reached = true;
    }
}
