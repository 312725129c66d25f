/* Names, source files and lines, from the core's debug instructions and from
 * NonSemantic.Shader.DebugInfo. Without Options.debug_lines, only names are kept. */
#include "spirv/extended.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

void spv_debug_name(Reader *r)
{
    spv_id(r, spv_word(r, 1))->name = r->at;
}

void spv_debug_string(Reader *r)
{
    Id *id = &r->ids[r->words[1]];
    id->kind = ID_STRING;
    id->number = r->at;
}

const char *spv_string_operand(Reader *r, uint32_t operand)
{
    uint32_t at = r->at;
    spv_seek(r, spv_of_kind(r, operand, ID_STRING)->number);
    spv_spend(r, r->length / 4);
    const char *text = spv_string(r, 2, NULL);
    spv_seek(r, at);
    return text;
}

/* The file that an OpString names, as an index in Shader.files. */
static uint32_t file_named(Reader *r, uint32_t operand)
{
    Id *string = spv_of_kind(r, operand, ID_STRING);
    if (!string->file) {
        PUSH(&r->context->arena, r->shader->files, (SourceFile){.name = spv_string_operand(r, operand)});
        string->file = r->shader->files.count;
    }
    return string->file - 1;
}

static void start_text(Reader *r, uint32_t file)
{
    r->source_file = file;
    r->source_text = (Buffer){.arena = &r->context->arena};
}

static void add_text(Reader *r, const char *text)
{
    if (!r->source_text.arena)
        return;
    buffer_text(&r->source_text, text);
    r->shader->files.items[r->source_file].text = r->source_text.data;
}

void spv_source(Reader *r)
{
    if (!r->shader->options->debug_lines)
        return;
    if (r->opcode == SpvOpSourceContinued) {
        add_text(r, spv_string(r, 1, NULL));
    } else if (r->length > 4) {
        start_text(r, file_named(r, 3));
        add_text(r, spv_string(r, 4, NULL));
    }
}

static void locate(Reader *r, Location location)
{
    Shader *shader = r->shader;
    if (!shader->locations.count || memcmp(&LAST(shader->locations), &location, sizeof(location)) != 0)
        PUSH(&r->context->arena, shader->locations, location);
    r->builder.location = shader->locations.count;
}

void spv_line(Reader *r)
{
    r->builder.location = 0;
    if (r->shader->options->debug_lines && r->opcode == SpvOpLine && r->control)
        locate(r, (Location){file_named(r, 1), spv_word(r, 2), spv_word(r, 3)});
}

void spv_debug_info(Reader *r)
{
    if (!r->shader->options->debug_lines)
        return;
    switch (r->words[4]) {
    case NonSemanticShaderDebugInfo100DebugSource:
        r->result->number = file_named(r, 5);
        r->result->kind = ID_SOURCE_FILE;
        if (r->length > 6) {
            start_text(r, r->result->number);
            add_text(r, spv_string_operand(r, 6));
        }
        break;
    case NonSemanticShaderDebugInfo100DebugSourceContinued:
        add_text(r, spv_string_operand(r, 5));
        break;
    case NonSemanticShaderDebugInfo100DebugLine:
        locate(r, (Location){spv_of_kind(r, 5, ID_SOURCE_FILE)->number, spv_constant(r, spv_word(r, 6)),
                             spv_constant(r, spv_word(r, 8))});
        break;
    case NonSemanticShaderDebugInfo100DebugNoLine:
        r->builder.location = 0;
        break;
    default:
        break;
    }
}
