/* The instructions of a module are counted off against those of its text. */
#include "runtime/module_lines.h"

#include "ir/probes.h"

#include <ctype.h>

enum { HEADER_WORDS = 5, WORD_COUNT_SHIFT = 16, MAGIC_NUMBER = 0x07230203 };

typedef struct AssemblyCursor {
    const char *at;
    uint32_t line;
} AssemblyCursor;

static void skip_string(AssemblyCursor *cursor)
{
    for (cursor->at++; *cursor->at && *cursor->at != '"'; cursor->at++) {
        cursor->at += cursor->at[0] == '\\' && cursor->at[1];
        cursor->line += *cursor->at == '\n';
    }
    cursor->at += *cursor->at != 0;
}

/* The line of the next opcode, which is the only kind of word that starts with Op and a capital. */
static uint32_t next_opcode(AssemblyCursor *cursor)
{
    while (*cursor->at) {
        const char *word = cursor->at;
        if (*word == '"') {
            skip_string(cursor);
            continue;
        }
        cursor->line += *word == '\n';
        cursor->at += MAX(strcspn(word, *word == ';' ? "\n" : " \t\r\n;\""), 1);
        if (!strncmp(word, "Op", 2) && isupper((unsigned char)word[2]))
            break;
    }
    return cursor->line;
}

uint32_t module_word(const Spirv *spirv, size_t index)
{
    uint32_t magic, word;
    memcpy(&magic, spirv->words, sizeof(magic));
    memcpy(&word, (const char *)spirv->words + index * sizeof(word), sizeof(word));
    return magic == MAGIC_NUMBER ? word : __builtin_bswap32(word);
}

static uint32_t newlines_in(const Spirv *spirv, size_t at, size_t count)
{
    enum { OP_SOURCE_CONTINUED = 2, OP_SOURCE, OP_STRING = 7 };
    static const uint8_t first_text_words[] = {[OP_SOURCE_CONTINUED] = 1, [OP_SOURCE] = 4, [OP_STRING] = 2};
    uint32_t opcode = module_word(spirv, at) & UINT16_MAX, newlines = 0;
    size_t first = opcode < COUNT_OF(first_text_words) ? first_text_words[opcode] : 0;
    for (size_t i = first * sizeof(uint32_t); first && i < count * sizeof(uint32_t); i++)
        newlines += ((const char *)spirv->words)[at * sizeof(uint32_t) + i] == '\n';
    return newlines;
}

/* By word offset. The reader has checked each instruction's length. */
static const uint32_t *lines_of_module(Arena *arena, const Spirv *spirv, const Source *assembly)
{
    size_t size = spirv->size / sizeof(uint32_t);
    uint32_t *lines = NEW_ARRAY(arena, uint32_t, size), listed = 1;
    AssemblyCursor cursor = {assembly ? assembly->text : "", assembly ? assembly->lines_before + 1 : 0};
    for (size_t at = HEADER_WORDS, count; at < size; at += count) {
        count = module_word(spirv, at) >> WORD_COUNT_SHIFT;
        lines[at] = assembly ? next_opcode(&cursor) : listed;
        listed += 1 + newlines_in(spirv, at, count);
    }
    return lines;
}

void supply_missing_lines(Shader *shader, const Spirv *spirv, const char *name)
{
    for (uint32_t i = 0; i < shader->locations.count; i++) {
        if (shader->locations.items[i].line)
            return;
    }
    Context *context = shader->context;
    bool is_assembly = spirv->is_translated && spirv->language == LANGUAGE_SPIRV_ASSEMBLY;
    const Source *assembly = is_assembly ? spirv->sources.items : NULL;
    shader->files.count = 0;
    PUSH(&context->arena, shader->files, (SourceFile){assembly ? assembly->name : name});
    if (!shader->probes)
        return;
    ArenaMark mark = arena_mark(&context->scratch);
    const uint32_t *lines = lines_of_module(&context->scratch, spirv, assembly);
    for (uint32_t i = 0; i < shader->probes->sites.count; i++)
        shader->locations.items[i] = (Location){.line = lines[shader->probes->sites.items[i].word]};
    arena_rewind(&context->scratch, mark);
}
