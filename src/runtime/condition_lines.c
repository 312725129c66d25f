/* glslang 12 gives no line to a condition that is a bare variable, as in `if (found)` or `switch (kind)`, so
 * its load seems part of the statement before. The source text says where it is. */
#include "runtime/module_lines.h"

#include "frontend/scan.h"
#include "ir/probes.h"

#include <stdlib.h>

#include <spirv/unified1/spirv.h>

typedef struct BareCondition {
    Token variable;
    uint32_t line;
} BareCondition;

typedef VEC(BareCondition) BareConditions;

static BareConditions list_conditions(Context *context, const char *text, uint32_t first_line)
{
    BareConditions conditions = {0};
    const char *blanked = blank_comments(context, text), *at = blanked;
    uint32_t line = first_line;
    size_t counted = 0;
    for (Token token; (token = next_token(&at)).length;) {
        for (; blanked + counted < token.start; counted++)
            line += text[counted] == '\n';
        if (token_is(token, "#") && accept_token(&at, "line")) {
            line = first_line - 2 + (uint32_t)strtoul(at, NULL, 10);
        } else if ((token_is(token, "if") || token_is(token, "switch")) && accept_token(&at, "(")) {
            Token variable = next_token(&at);
            bool is_in_order = !conditions.count || LAST(conditions).line <= line;
            if (accept_token(&at, ")") && is_in_order)
                PUSH(&context->arena, conditions, (BareCondition){variable, line});
        }
    }
    return conditions;
}

/* The line of the first such condition between two lines, or else the first of those. */
static uint32_t line_between(BareConditions conditions, const char *variable, uint32_t least, uint32_t most)
{
    uint32_t low = 0, high = conditions.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (conditions.items[middle].line < least)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < conditions.count && conditions.items[low].line <= most; low++) {
        if (token_is(conditions.items[low].variable, variable))
            return conditions.items[low].line;
    }
    return least;
}

static SpvOp opcode_at(const Spirv *spirv, const Site *site)
{
    return module_word(spirv, site->word) & SpvOpCodeMask;
}

static void place_in_file(Shader *shader, const Spirv *spirv, uint32_t file, BareConditions conditions)
{
    const Site *sites = shader->probes->sites.items;
    Location *locations = shader->locations.items;
    uint32_t next_line = UINT32_MAX, end = shader->probes->sites.count;
    for (uint32_t i = end, line = 0; i--;) {
        if (locations[i].line != line) {
            next_line = line > locations[i].line ? line : UINT32_MAX;
            line = locations[i].line;
        }
        if (locations[i].file != file || !sites[i].variable || opcode_at(spirv, &sites[i]) != SpvOpLoad ||
            i + 2 >= end || opcode_at(spirv, &sites[i + 1]) != SpvOpSelectionMerge)
            continue;
        uint32_t found = line_between(conditions, sites[i].variable, line, next_line);
        locations[i].line = locations[i + 1].line = locations[i + 2].line = found;
    }
}

void place_bare_conditions(Shader *shader, const Spirv *spirv)
{
    const Source *first = spirv->sources.count ? spirv->sources.items : NULL;
    for (uint32_t i = 0; shader->probes && i < shader->files.count; i++) {
        const SourceFile *file = &shader->files.items[i];
        uint32_t lines_before = first && strcmp(first->name, file->name) == 0 ? first->lines_before : 0;
        if (file->text)
            place_in_file(shader, spirv, i, list_conditions(shader->context, file->text, lines_before + 1));
    }
}
