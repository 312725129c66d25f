/* The parser of rewrite rules. A line that starts with `for` is expanded as text, and then read. */
#include "opt/gen/rule_syntax.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 1024, MAX_VARIABLES = 4, MAX_RULES = 2048, POOL_WORDS = 1 << 18 };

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

/* Up to one of `ends` that stands in no parentheses. */
static const char *take_balanced(const char *ends)
{
    size_t length = 0;
    for (int depth = 0; depth || !parser.at[length] || !strchr(ends, parser.at[length]); length++) {
        if (!parser.at[length])
            rules_reject(parser.line, "expected one of", ends);
        depth += (parser.at[length] == '(') - (parser.at[length] == ')');
    }
    return take(length);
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
    find_opcode(term, "const");
    term->opcode = NULL;
    if (accept("const(")) {
        term->kind = TERM_FORMULA;
        term->text = take_balanced(")");
        expect(")");
        return term;
    }
    term->sole_use = accept("one_use ");
    size_t digits = strspn(parser.at, "0123456789");
    if (strncmp(parser.at + digits, "-bit ", strlen("-bit ")) == 0) {
        term->bits = (unsigned)strtoul(take(digits), NULL, 10);
        expect("-bit ");
    }
    term->kind = accept("const ") ? TERM_CONSTANT : TERM_NAME;
    const char *word = take_word();
    if (accept("=")) {
        term = parse_term();
        term->name = word;
        return term;
    }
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
    *rule = (Rule){.line = parser.line, .inexact = accept("inexact ")};
    rule->keeps_no_wrap = accept("keeps_no_wrap ");
    rule->pattern = parse_term();
    if (rule->pattern->kind != TERM_OPERATION)
        rules_reject(parser.line, "a pattern starts with an opcode", text);
    if (accept("if "))
        rule->guard = take_until("->");
    expect("->");
    rule->replacement = parse_term();
    if (accept("") && *parser.at)
        rules_reject(parser.line, "unexpected", parser.at);
}

/* One item, or several in parentheses. Returns their number. */
static unsigned parse_tuple(const char *items[MAX_VARIABLES])
{
    bool is_tuple = accept("(");
    unsigned count = 0;
    do {
        if (count == MAX_VARIABLES)
            rules_reject(parser.line, "out of room", "raise MAX_VARIABLES");
        parser.at += strspn(parser.at, " ");
        items[count++] = take_balanced(is_tuple ? ",)" : ",: ");
    } while (is_tuple && accept(","));
    expect(is_tuple ? ")" : "");
    return count;
}

/* Variables are the only words in capitals. */
static void parse_instance(const char *body, const char *const *variables, const char *const *values,
                           unsigned count)
{
    char text[MAX_LINE];
    size_t length = 0;
    while (*body) {
        size_t taken = strspn(body, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        const char *value = NULL;
        for (unsigned i = 0; i < count; i++) {
            if (strlen(variables[i]) == taken && strncmp(variables[i], body, taken) == 0)
                value = values[i];
        }
        size_t size = value ? strlen(value) : 1;
        if (length + size >= MAX_LINE)
            rules_reject(parser.line, "out of room", "raise MAX_LINE");
        memcpy(text + length, value ? value : body, size);
        length += size;
        body += value ? taken : 1;
    }
    text[length] = 0;
    parse_rule(text);
}

static void parse_for(void)
{
    const char *variables[MAX_VARIABLES], *values[MAX_VARIABLES];
    unsigned count = parse_tuple(variables);
    expect("in ");
    const char *list = parser.at;
    (void)take_until(":");
    const char *body = parser.at + 1;
    do {
        parser.at = list;
        if (parse_tuple(values) != count)
            rules_reject(parser.line, "expected a value for each variable", list);
        list = accept(",") ? parser.at : NULL;
        parse_instance(body, variables, values, count);
    } while (list);
}

const Rule *rules_read(const char *path, unsigned *count)
{
    parser.path = path;
    parser.line = parser.rule_count = 0;
    parser.used = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        rules_reject(0, "cannot open", path);
    char line[MAX_LINE];
    size_t length = 0;
    while (fgets(line + length, (int)(MAX_LINE - length), file)) {
        parser.line++;
        char *continuation = strchr(line, '\\');
        length = continuation ? (size_t)(continuation - line) : 0;
        if (continuation || line[0] == '\n' || strncmp(line, "//", 2) == 0)
            continue;
        parser.at = line;
        if (accept("for "))
            parse_for();
        else
            parse_rule(line);
    }
    (void)fclose(file);
    *count = parser.rule_count;
    return parser.rules;
}
