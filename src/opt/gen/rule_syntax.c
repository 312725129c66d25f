/* The parser of rewrite rules. A line with alternatives in braces is expanded as text, and then read. */
#include "opt/gen/rule_syntax.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 512, MAX_RULES = 2048, POOL_WORDS = 1 << 18 };

static const RuleOpcode opcodes[] = {
#define OP(id, name, signature, flags, immediates) {"IR_" #id, name, signature, #flags},
#include "ir/opcodes.def"
#undef OP
};

static struct {
    const char *path, *at;
    unsigned line, rule_count;
    size_t used;
    void *pool[POOL_WORDS];
    Rule rules[MAX_RULES];
} parser;

void rules_reject(unsigned line, const char *message, const char *detail)
{
    (void)fprintf(stderr, "%s:%u: %s: %s\n", parser.path, line, message, detail);
    exit(1);
}

static void *allocate(size_t size)
{
    void *block = &parser.pool[parser.used];
    parser.used += size / sizeof(void *) + 1;
    if (parser.used > POOL_WORDS)
        rules_reject(parser.line, "out of room", "raise POOL_WORDS");
    return memset(block, 0, size);
}

static bool accept(const char *token)
{
    parser.at += strspn(parser.at, " \n");
    bool found = strncmp(parser.at, token, strlen(token)) == 0;
    parser.at += found ? strlen(token) : 0;
    return found;
}

static void expect(const char *token)
{
    if (!accept(token))
        rules_reject(parser.line, "expected", token);
}

static const char *take(size_t length)
{
    char *text = memcpy(allocate(length + 1), parser.at, length);
    parser.at += length;
    return text;
}

static const char *take_until(const char *token)
{
    const char *end = strstr(parser.at, token);
    if (!end)
        rules_reject(parser.line, "expected", token);
    return take((size_t)(end - parser.at));
}

static const char *take_word(void)
{
    size_t length = strspn(parser.at, "abcdefghijklmnopqrstuvwxyz0123456789_.-");
    if (!length)
        rules_reject(parser.line, "expected a term", parser.at);
    return take(length);
}

static void find_opcode(Term *term, const char *name)
{
    for (term->op = 0; term->op < sizeof(opcodes) / sizeof(opcodes[0]); term->op++) {
        term->opcode = &opcodes[term->op];
        if (strcmp(term->opcode->name, name) == 0)
            return;
    }
    rules_reject(parser.line, "no such opcode", name);
}

static Term *parse_term(void)
{
    Term *term = allocate(sizeof(Term));
    if (accept("[")) {
        term->kind = TERM_FORMULA;
        term->text = take_until("]");
        expect("]");
        return term;
    }
    term->kind = accept("#") ? TERM_CONSTANT : TERM_NAME;
    const char *word = take_word();
    if (accept("=")) {
        term = parse_term();
        term->name = word;
        return term;
    }
    if (accept("@"))
        term->bits = (unsigned)strtoul(take_word(), NULL, 10);
    term->sole_use = accept("'");
    if (!isalpha((unsigned char)word[0])) {
        term->kind = strchr(word, '.') ? TERM_FLOAT : TERM_INTEGER;
        term->text = word;
    } else if (!accept("(")) {
        term->name = word;
    } else {
        term->kind = TERM_OPERATION;
        if (strcmp(word, "low") == 0) {
            word = "u2u";
            term->bits = 32;
        }
        find_opcode(term, word);
        for (; term->src_count < 3 && term->opcode->signature[2 + term->src_count]; term->src_count++) {
            expect(term->src_count ? "," : "");
            term->srcs[term->src_count] = parse_term();
        }
        expect(")");
    }
    return term;
}

static void parse_rule(const char *text)
{
    if (parser.rule_count == MAX_RULES)
        rules_reject(parser.line, "out of room", "raise MAX_RULES");
    Rule *rule = &parser.rules[parser.rule_count++];
    parser.at = text;
    *rule = (Rule){.line = parser.line, .inexact = accept("~")};
    rule->keeps_no_wrap = accept("+");
    rule->pattern = parse_term();
    if (rule->pattern->kind != TERM_OPERATION)
        rules_reject(parser.line, "a pattern starts with an opcode", text);
    if (accept("if "))
        rule->guard = take_until(" ->");
    expect("->");
    rule->replacement = parse_term();
    if (accept("") && *parser.at)
        rules_reject(parser.line, "unexpected", parser.at);
}

/* Writes `line` with alternative `choice` of each list in braces. False if there is none so late. */
static bool expand(const char *line, unsigned choice, char *out)
{
    bool in_list = false, found = choice == 0;
    unsigned index = 0;
    for (; *line; line++) {
        if (*line == '{' || *line == '}') {
            in_list = *line == '{';
            index = 0;
        } else if (in_list && *line == ';') {
            found |= ++index == choice;
        } else if (!in_list || index == choice) {
            *out++ = *line;
        }
    }
    *out = 0;
    return found;
}

const Rule *rules_read(const char *path, unsigned *count)
{
    parser.path = path;
    parser.line = parser.rule_count = 0;
    parser.used = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        rules_reject(0, "cannot open", path);
    char line[MAX_LINE], expanded[MAX_LINE];
    size_t length = 0;
    while (fgets(line + length, (int)(MAX_LINE - length), file)) {
        parser.line++;
        char *continuation = strchr(line, '\\');
        length = continuation ? (size_t)(continuation - line) : 0;
        if (continuation || line[0] == '\n' || strncmp(line, "//", 2) == 0)
            continue;
        for (unsigned choice = 0; expand(line, choice, expanded); choice++)
            parse_rule(expanded);
    }
    (void)fclose(file);
    *count = parser.rule_count;
    return parser.rules;
}
