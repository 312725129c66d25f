/* The words of AmberScript. The parser stands before the next word; nothing is read ahead. */
#include "amber/parser.h"

#include "frontend/named_files.h"
#include "host/files.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

void parser_fail(const AmberParser *parser, const char *format, ...)
{
    char message[sizeof(parser->context->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    fail(parser->context, STATUS_INVALID, "%s:%u: %s", parser->path, parser->line, message);
}

void parser_refuse(const AmberParser *parser, const char *what)
{
    fail(parser->context, STATUS_UNSUPPORTED, "%s:%u: %s is not supported", parser->path, parser->line, what);
}

/* Moves to the next word of this statement, and returns its length. */
static size_t peek(AmberParser *parser)
{
    for (;;) {
        parser->at += strspn(parser->at, " \t\r,");
        if (*parser->at == '#')
            parser->at += strcspn(parser->at, "\n");
        const char *after = *parser->at == '\\' ? parser->at + 1 + strspn(parser->at + 1, " \t") : "";
        if (*after != '\n')
            return strcspn(parser->at, " \t\r,#\n");
        parser->at = after + 1;
        parser->line++;
    }
}

static _Noreturn void expected(AmberParser *parser, const char *what)
{
    size_t length = peek(parser);
    if (!length)
        parser_fail(parser, "expected %s before the end of the %s", what, *parser->at ? "line" : "file");
    parser_fail(parser, "expected %s, not '%.*s'", what, (int)MIN(length, 80), parser->at);
}

void parser_unexpected(AmberParser *parser)
{
    size_t length = peek(parser);
    parser_fail(parser, "unexpected '%.*s'", (int)MIN(length, 80), parser->at);
}

bool at_line_end(AmberParser *parser)
{
    return !peek(parser);
}

bool at_number(AmberParser *parser)
{
    size_t length = peek(parser);
    const char *digits = parser->at + (*parser->at == '-' || *parser->at == '+');
    if (parser->at + length == digits + 3 &&
        (!strncasecmp(digits, "nan", 3) || !strncasecmp(digits, "inf", 3)))
        return true;
    return isdigit((unsigned char)digits[*digits == '.']);
}

void end_line(AmberParser *parser)
{
    if (!at_line_end(parser))
        parser_unexpected(parser);
}

bool skip_lines(AmberParser *parser)
{
    while (at_line_end(parser) && *parser->at) {
        parser->at++;
        parser->line++;
    }
    return *parser->at;
}

bool in_block(AmberParser *parser)
{
    if (!skip_lines(parser))
        expected(parser, "END");
    return !accept_word(parser, "END");
}

bool accept_word(AmberParser *parser, const char *word)
{
    size_t length = peek(parser);
    if (length != strlen(word) || memcmp(parser->at, word, length) != 0)
        return false;
    parser->at += length;
    return true;
}

void require_word(AmberParser *parser, const char *word)
{
    if (!accept_word(parser, word))
        expected(parser, word);
}

const char *parse_word(AmberParser *parser, const char *what)
{
    size_t length = peek(parser);
    if (!length)
        expected(parser, what);
    bool quoted = *parser->at == '"';
    const char *start = parser->at + quoted;
    length = quoted ? strcspn(start, "\"\n") : length;
    if (quoted && start[length] != '"')
        parser_fail(parser, "a quotation is not closed");
    parser->at = start + length + quoted;
    return arena_string(&parser->context->arena, start, length);
}

AmberNumber parse_number(AmberParser *parser)
{
    if (!at_number(parser))
        expected(parser, "a number");
    const char *text = parser->at, *word_end = text + peek(parser);
    char *real_end, *integer_end;
    errno = 0;
    AmberNumber number = {.real = strtod(text, &real_end)};
    if (errno && isinf(number.real))
        expected(parser, "a number that a double can hold");
    errno = 0;
    number.is_hex = !strncasecmp(text + (*text == '-' || *text == '+'), "0x", 2);
    number.integer = strtoull(text, &integer_end, number.is_hex ? 16 : 10);
    /* strtoull() negates modulo 2^64. */
    bool wrapped = number.real < 0 && (int64_t)number.integer >= 0;
    number.is_integer = integer_end == real_end && !errno && !wrapped;
    number.is_percent = *real_end == '%';
    if (real_end + number.is_percent != word_end)
        expected(parser, "a number");
    parser->at = word_end;
    number.is_percent |= accept_word(parser, "%");
    return number;
}

uint32_t parse_uint32(AmberParser *parser, uint32_t least, uint32_t most)
{
    AmberParser before = *parser;
    AmberNumber number = parse_number(parser);
    if (!number.is_integer || number.is_percent || number.integer < least || number.integer > most)
        expected(&before, format_string(parser->context, "a whole number from %u to %u", least, most));
    return (uint32_t)number.integer;
}

float parse_float(AmberParser *parser)
{
    const DataField field = {.bytes = sizeof(float), .number = NUMBER_FLOAT};
    AmberNumber number = parse_value(parser, field);
    require_fit(parser, field, number);
    return (float)number.real;
}

int find_choice(const char *choices, const char *word)
{
    for (int index = 0; *choices;) {
        size_t length = strcspn(choices, " |");
        if (length == strlen(word) && !memcmp(choices, word, length))
            return index;
        index += choices[length] == ' ';
        choices += length + (choices[length] != 0);
    }
    return -1;
}

uint32_t parse_choice(AmberParser *parser, const char *choices)
{
    AmberParser before = *parser;
    int index = at_line_end(parser) ? -1 : find_choice(choices, parse_word(parser, ""));
    if (index < 0)
        expected(&before, format_string(parser->context, "one of (%s)", choices));
    return (uint32_t)index;
}

bool accept_option(AmberParser *parser, const Option *options)
{
    while (options->keyword && !accept_word(parser, options->keyword))
        options++;
    if (!options->keyword)
        return false;
    if (options->kind == OPTION_FLOAT)
        *(float *)options->value = parse_float(parser);
    else if (options->kind == OPTION_UNSIGNED)
        *(uint32_t *)options->value = parse_uint32(parser, 0, UINT32_MAX);
    else if (options->kind == OPTION_CHOICE)
        *(uint32_t *)options->value = parse_choice(parser, options->choices);
    else
        *(bool *)options->value = options->kind == OPTION_FLAG || parse_choice(parser, "off on");
    return true;
}

bool accept_statement(AmberParser *parser, const Statement *statements, void *owner)
{
    while (statements->keyword && !accept_word(parser, statements->keyword))
        statements++;
    if (statements->keyword)
        statements->parse(parser, owner);
    return statements->keyword;
}

const char *named_file(AmberParser *parser, const char *name)
{
    Context *context = parser->context;
    const char *path = path_beside(context, parser->path, strcmp(name, "-") ? name : "./-");
    if (!is_file(path))
        parser_fail(parser, "cannot read %s: no such file", path);
    if (!may_read_named(context, parser->path, parser->script->source_roots, path))
        parser_fail(parser, "%s", how_to_allow(context, parser->path, path));
    return path;
}

/* Where an END closes the text on this line, or NULL. It is the last word, and in no comment. */
static const char *closing_end(const char *line)
{
    for (const char *at = line; *at && *at != '\n' && strncmp(at, "//", 2) != 0; at++)
        if (!strncmp(at, "END", 3) && (at == line || strchr(" \t}", at[-1])) &&
            strchr("#\n", at[3 + strspn(at + 3, " \t")]) && (line[strspn(line, " \t")] != '#'))
            return at;
    return NULL;
}

Source parse_text(AmberParser *parser)
{
    end_line(parser);
    Source source = {.name = parser->path, .lines_before = parser->line};
    const char *start = parser->at + (*parser->at != 0), *end = NULL;
    for (const char *line = parser->at; !end; line += strcspn(line, "\n")) {
        if (!*line++) {
            parser->line = source.lines_before;
            parser_fail(parser, "this text has no END");
        }
        parser->line++;
        end = closing_end(line);
    }
    source.text = arena_string(&parser->context->arena, start, (size_t)(end - start));
    parser->at = end + strlen("END");
    return source;
}

void *find_named(const NamedList *list, const char *name)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (!strcmp(*(const char **)list->items[i], name))
            return list->items[i];
    return NULL;
}

void *parse_reference(AmberParser *parser, const NamedList *list, const char *what)
{
    const char *name = parse_word(parser, format_string(parser->context, "the name of a %s", what));
    void *found = find_named(list, name);
    if (!found)
        parser_fail(parser, "there is no %s named '%s'", what, name);
    return found;
}

void *parse_definition(AmberParser *parser, NamedList *list, size_t size, const char *what)
{
    const char *name = parse_word(parser, format_string(parser->context, "a name for the %s", what));
    if (find_named(list, name))
        parser_fail(parser, "there is already a %s named '%s'", what, name);
    const char **thing = arena_zeroed(&parser->context->arena, size);
    *thing = name;
    PUSH(&parser->context->arena, *list, (void *)thing);
    return (void *)thing;
}
