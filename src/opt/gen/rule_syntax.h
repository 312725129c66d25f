/* Reads a file of rewrite rules, whose grammar is in docs/optimizer.md, for the matcher's generator and the
 * rules' test. A malformed rule ends the program with a message that names its line. */
#ifndef SHOAL_OPT_GEN_RULE_SYNTAX_H
#define SHOAL_OPT_GEN_RULE_SYNTAX_H

#include <stdbool.h>

typedef enum TermKind {
    TERM_OPERATION,
    TERM_NAME,
    TERM_CONSTANT,
    TERM_INTEGER,
    TERM_FLOAT,
    TERM_FORMULA
} TermKind;

typedef struct RuleOpcode {
    const char *id, *name, *signature, *flags;
} RuleOpcode;

typedef struct Term {
    TermKind kind;
    const char *name; /* what it binds or refers to, or NULL */
    const char *text; /* of a number or a formula */
    const RuleOpcode *opcode;
    unsigned op;   /* that of `const` for all but an operation */
    unsigned bits; /* 0 for any width */
    bool sole_use;
    unsigned src_count;
    struct Term *srcs[3];
} Term;

typedef struct Rule {
    unsigned line;
    bool inexact, keeps_no_wrap;
    const char *guard; /* or NULL */
    Term *pattern, *replacement;
} Rule;

/* The rules last until the next call. */
const Rule *rules_read(const char *path, unsigned *count);
_Noreturn void rules_reject(unsigned line, const char *message, const char *detail);

#endif
