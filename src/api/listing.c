/* Assembly beside the source that it came from. The instructions are decoded from the emitted bytes. */
#include "api/compile.h"

#include <stdlib.h>

SourceText source_text(Arena *arena, const SourceFile *file)
{
    SourceText source = {.text = file->text ? file->text : ""};
    /* For SPIR-V 1.0, glslang records its options ahead of the text. */
    const char *start = strstr(source.text, "\n#line 1\n");
    if (start && strncmp(source.text, "// OpModuleProcessed", strlen("// OpModuleProcessed")) == 0)
        source.text = start + strlen("\n#line 1\n");
    PUSH(arena, source.renumberings, (Renumbering){1, 1});
    for (const char *line = source.text; *line; line += *line == '\n') {
        PUSH(arena, source.lines, line);
        const char *word = line + strspn(line, " \t"), *end = line + strcspn(line, "\n");
        if (strncmp(word, "#line ", strlen("#line ")) == 0) {
            const char *name = memchr(word, '"', (size_t)(end - word));
            bool is_own = !name || strncmp(name + 1, file->name, strlen(file->name)) == 0;
            uint32_t number = (uint32_t)strtoul(word + strlen("#line "), NULL, 10);
            /* After `#line 0`, line 1 is the second. */
            PUSH(arena, source.renumberings,
                 (Renumbering){source.lines.count + 1 + !number, is_own ? MAX(number, 1) : 0});
        }
        line = end;
    }
    return source;
}

/* Where numbers repeat, the last line wins: what comes before a #line is usually a preamble. */
uint32_t source_line_index(const SourceText *source, uint32_t number)
{
    uint32_t end = source->lines.count + 1;
    for (uint32_t i = source->renumberings.count; i--; end = MIN(end, source->renumberings.items[i].first)) {
        Renumbering run = source->renumberings.items[i];
        if (run.number && number >= run.number && (uint64_t)run.first + (number - run.number) < end)
            return run.first + (number - run.number);
    }
    return 0;
}

static Buffer disassemble(const Build *build, bool offsets)
{
    const Shader *shader = build->shader;
    const Compiled *compiled = &build->compiled;
    Buffer text = {.arena = &shader->context->arena};
    const Family *family = shader->target->family;
    buffer_text(&text, "");
    if (family->list_launch_work)
        family->list_launch_work(shader->context, (const uint8_t *)compiled->object.data,
                                 compiled->object.size, &text);
    family->disassemble(shader->context, shader->target, compiled->wave,
                        (const uint8_t *)compiled->image.data, compiled->code_bytes, offsets, &text);
    return text;
}

Listing build_listing(const Build *build)
{
    const CodeRecord *records = build->compiled.records.items;
    uint32_t next = 0, count = build->compiled.records.count;
    Listing listing = {0};
    for (char *line = disassemble(build, true).data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        size_t digits = strspn(line, "0123456789abcdef");
        ListingLine entry = {line, NULL};
        if (digits && line[digits] == '\t') {
            unsigned long offset = strtoul(line, NULL, 16);
            while (next < count && records[next].offset < offset)
                next++;
            entry.text += digits + 1;
            entry.record = next < count && records[next].offset == offset ? &records[next] : NULL;
        }
        PUSH(&build->shader->context->arena, listing, entry);
    }
    return listing;
}

/* Of the UTF-8 sequence that starts here; 1 if none does. */
static size_t sequence_length(const unsigned char *bytes, size_t left)
{
    if (*bytes < 0xc2 || *bytes > 0xf4)
        return 1;
    size_t length = 2 + (size_t)(*bytes >= 0xe0) + (*bytes >= 0xf0);
    for (size_t i = 1; i < length; i++) {
        if (i == left || (bytes[i] & 0xc0) != 0x80)
            return 1;
    }
    return length;
}

/* The C1 controls, 0x80 to 0x9f, count both in UTF-8 and as bare bytes: 0x9b starts an escape sequence. */
void blot_controls(char *text, size_t length, char blot)
{
    for (size_t at = 0, size; at < length; at += size) {
        const unsigned char *bytes = (const unsigned char *)text + at;
        size = sequence_length(bytes, length - at);
        unsigned code = size == 2 && *bytes == 0xc2 ? bytes[1] : *bytes;
        if (code < ' ' || (code >= 0x7f && code < 0xa0))
            memset(text + at, blot, size);
    }
}

/* Control characters become spaces, so that nothing in the source can end the comment. */
static void append_clean(Buffer *text, const char *start, size_t length)
{
    char *copy = buffer_extend(text, length);
    memcpy(copy, start, length);
    blot_controls(copy, length, ' ');
}

static void append_source_line(Buffer *text, const SourceFile *file, const SourceText *source,
                               uint32_t number)
{
    const char *name = strrchr(file->name, '/') ? strrchr(file->name, '/') + 1 : file->name;
    buffer_text(text, "; ");
    append_clean(text, name, strlen(name));
    buffer_printf(text, ":%u", number);
    uint32_t index = source_line_index(source, number);
    if (index) {
        const char *line = source->lines.items[index - 1];
        line += strspn(line, " \t");
        buffer_text(text, ": ");
        append_clean(text, line, strcspn(line, "\r\n"));
    }
    buffer_text(text, "\n");
}

Buffer build_assembly(const Build *build)
{
    const Shader *shader = build->shader;
    if (!build->compiled.records.count)
        return disassemble(build, false);
    Arena *arena = &shader->context->arena;
    SourceText *sources = NEW_ARRAY(arena, SourceText, shader->files.count);
    for (uint32_t i = 0; i < shader->files.count; i++)
        sources[i] = source_text(arena, &shader->files.items[i]);
    Listing listing = build_listing(build);
    Buffer text = {.arena = arena};
    Location shown = {0};
    for (uint32_t i = 0; i < listing.count; i++) {
        const CodeRecord *record = listing.items[i].record;
        Location at = record && record->location ? shader->locations.items[record->location - 1] : shown;
        if (at.line && (at.file != shown.file || at.line != shown.line))
            append_source_line(&text, &shader->files.items[at.file], &sources[at.file], at.line);
        shown = at;
        buffer_printf(&text, "%s\n", listing.items[i].text);
    }
    return text;
}
