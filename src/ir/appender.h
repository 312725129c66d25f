/* The state of an appending builder, shared by the builder's own files. */
#ifndef SHOAL_IR_APPENDER_H
#define SHOAL_IR_APPENDER_H

#include "ir/builder.h"
#include "ir/value_map.h"

typedef struct Variables Variables;

typedef struct NumberedInstr {
    Instr *instr;
    uint32_t hash;
} NumberedInstr;

struct Appender {
    NumberedInstr *table; /* open addressing; a power of two */
    uint32_t table_size, table_used;

    ValueMap carried; /* the phi that carries a value out of its construct */

    Variables *variables; /* NULL until there is a variable or control flow */
};

/* builder_flow.c: like ir_reach(), for a use at the end of `block`. */
Value *ir_reach_block(Builder *b, Value *value, const Block *block);

/* builder_variables.c: each follows the addition of the block that it is named for. */
void variables_enter(Builder *b, Construct *construct);
void variables_else(Builder *b);
void variables_merge(Builder *b);
void variables_break(Builder *b);
void variables_exit(Builder *b);
bool variables_have_break(const Builder *b); /* in the innermost open loop */

#endif
