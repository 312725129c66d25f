/* Putting the real files in place of their copies, in the front end's messages and in its module. */
#include "frontend/translation.h"

#include <ctype.h>
#include <stdlib.h>

#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, LONGEST_LITERAL = 4 * (0xffff - 5) };

SourceCopy *copy_named(const Translation *translation, const char **text)
{
    size_t length = strlen(translation->folder);
    if (strncmp(*text, translation->folder, length) != 0 || (*text)[length] != '/')
        return NULL;
    char *end;
    unsigned long index = strtoul(*text + length + 1, &end, 10);
    *text = end;
    return index < translation->files.count ? &translation->files.items[index] : NULL;
}

_Noreturn void fail_with_log(Context *context, const Translation *translation, const char *program,
                             const char *log)
{
    const Source *shader = &translation->files.items[0].source;
    Buffer message = {.arena = &context->arena};
    Strings lines = split_string(context, log, '\n');
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool is_error = strncmp(line, "ERROR: ", 7) == 0 || strncmp(line, "error: ", 7) == 0;
        if (!is_error || strstr(line, "compilation terminated") || strstr(line, " compilation error") ||
            (message.size && strstr(line, "Linking ")))
            continue;
        line += 7;
        const SourceCopy *file = copy_named(translation, &line);
        if (file && file->problem)
            fail(context, STATUS_INVALID, "%s", file->problem);
        line += file && *line == ':';
        const Source *source = file ? &file->source : shader;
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

Buffer restore_sources(Context *context, const Translation *translation, Buffer input)
{
    const uint32_t *words = (const uint32_t *)input.data;
    size_t total = input.size / 4;
    if (total < HEADER_WORDS)
        return input;
    Buffer module = {.arena = &context->arena};
    buffer_append(&module, words, HEADER_WORDS * sizeof(*words));
    uint32_t *string_ids = NEW_ARRAY(&context->arena, uint32_t, translation->files.count);
    for (size_t at = HEADER_WORDS, count; at < total; at += count) {
        const uint32_t *operands = &words[at + 1];
        SpvOp opcode = words[at] & SpvOpCodeMask;
        count = words[at] >> SpvWordCountShift;
        if (!count || count > total - at)
            return input;
        const char *name = opcode == SpvOpString && count > 2 ? (const char *)&operands[1] : "";
        const SourceCopy *file = copy_named(translation, &name);
        if (file) {
            string_ids[file - translation->files.items] = operands[0];
            append_instruction(&module, opcode, operands, 1, file->source.name, strlen(file->source.name));
        } else if (opcode == SpvOpSource && count > 3) {
            const char *text = "";
            for (uint32_t i = 0; i < translation->files.count; i++)
                text = string_ids[i] == operands[2] ? translation->files.items[i].source.text : text;
            size_t left = strlen(text);
            for (uint32_t header = 3; header || left; header = 0, opcode = SpvOpSourceContinued) {
                size_t length = MIN(left, LONGEST_LITERAL);
                append_instruction(&module, opcode, operands, header, text, length);
                text += length;
                left -= length;
            }
        } else if (opcode == SpvOpLine && count == 4 && operands[0] == string_ids[0] && operands[1]) {
            uint32_t line = operands[1] + translation->files.items[0].source.lines_before;
            buffer_append(&module, (uint32_t[]){words[at], operands[0], line, operands[2]}, 4 * sizeof(line));
        } else if (opcode != SpvOpSourceContinued && opcode != SpvOpModuleProcessed) {
            buffer_append(&module, &words[at], count * sizeof(*words));
        }
    }
    return module;
}
