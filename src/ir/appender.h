/* The state of an appending builder, shared by the builder's own files. */
#ifndef SHOAL_IR_APPENDER_H
#define SHOAL_IR_APPENDER_H

#include "ir/builder.h"
#include "ir/value_map.h"

/* What a variable holds from some point on. */
typedef struct Definition {
    Value *value;    /* NULL if undefined; it may lie in a construct since closed */
    uint32_t serial; /* the number of constructs opened before it: later loops need a phi for it */
    const Construct *inner_loop;
    struct Definition *inner; /* that phi, in `inner_loop` */
} Definition;

typedef struct Variable {
    Definition *current;
    Definition *saved; /* while a construct is being closed */
    uint32_t logged_in, seen_in;
    Type type;
    bool dropped;
} Variable;

typedef struct Binding {
    uint32_t variable;
    Definition *definition;
} Binding;

typedef VEC(Binding) Bindings;

typedef struct OpenConstruct {
    Construct *construct;
    uint32_t log_start;
    Bindings bindings;    /* what the first arm wrote, or the loop's header phis */
    VEC(uint32_t) breaks; /* the length of the log at each */
} OpenConstruct;

typedef struct NumberedInstr {
    Instr *instr;
    uint32_t hash;
} NumberedInstr;

enum { RECENT_CONSTANTS = 64 };

struct Appender {
    Value *constants[RECENT_CONSTANTS]; /* a cache ahead of the table */
    NumberedInstr *table;               /* open addressing; a power of two */
    uint32_t table_size, table_used;

    ValueMap carried; /* the phi that carries a value out of its construct */

    VEC(Variable) variables;
    Bindings log;     /* what each write replaced, once for each variable and stretch */
    uint32_t stretch; /* changes whenever control flow is added */
    VEC(OpenConstruct) ifs, loops;
};

/* builder_flow.c: like ir_reach(), for a use at the end of `block`. */
Value *ir_reach_block(Builder *b, Value *value, const Block *block);

/* builder_variables.c: each follows the addition of the block that it is named for. */
void variables_enter(Builder *b, Construct *construct);
void variables_else(Builder *b);
void variables_merge(Builder *b);
void variables_break(Builder *b);
void variables_exit(Builder *b);

#endif
