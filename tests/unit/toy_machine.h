/* A made-up machine with every kind of register constraint, random programs for it, and an evaluator. */
#ifndef SHOAL_TESTS_TOY_MACHINE_H
#define SHOAL_TESTS_TOY_MACHINE_H

#include "codegen/target.h"

/* `mix` hashes its sources into its destinations, `store` into memory and the trace; `load` reads that. */
enum { TOY_MIX = IR_OP_COUNT, TOY_MIX_CLOBBERING, TOY_LOAD, TOY_STORE, TOY_BRANCH };
enum { TOY_FULL = 1, TOY_HALF, TOY_SCALAR, TOY_FLAG };

/* Its budgets are Options.max_regs. */
extern const Target toy_target;

/* With `undefined`, some operands are, and the program's trace means nothing. */
Shader *toy_random_program(Context *context, const Options *options, uint64_t seed, bool undefined);
/* A hash of all that the program stores along a path chosen by `seed`, before or after allocation. */
uint64_t toy_trace(Shader *shader, uint64_t seed);

#endif
