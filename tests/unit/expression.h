/* Straight-line generic arithmetic on unknown inputs, and its value for given ones: what the tests of the
 * rewrite rules and of lowering compare. */
#ifndef SHOAL_TESTS_EXPRESSION_H
#define SHOAL_TESTS_EXPRESSION_H

#include "ir/builder.h"

enum { MAX_INPUTS = 8 };

typedef struct Outcome {
    uint64_t bits;
    bool is_undefined; /* the IR lets it be any value */
    bool is_special;   /* it, or a float that it came from, is not finite */
    double magnitude;  /* the largest among those floats */
} Outcome;

uint64_t random_next(uint64_t *seed);
/* Mostly values at an edge: of the integers, of bit fields or of the floats. */
uint64_t random_bits(uint64_t *seed, unsigned width);
uint64_t random_float(uint64_t *seed, unsigned width, bool moderate);

Value *expression_input(Builder *b, unsigned number, unsigned width, bool is_uniform);
/* Fills in `outcomes`, by id, for the shader's one block. */
void expression_evaluate(const Shader *shader, const uint64_t inputs[MAX_INPUTS], Outcome *outcomes);
/* Any NaN is the same as any other, if `is_float`. */
bool same_bits(uint64_t a, uint64_t b, unsigned width, bool is_float);
bool nearly_same(Outcome expected, Outcome actual, unsigned width);

#endif
