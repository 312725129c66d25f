/* Arithmetic that the core and the extended instruction sets share. */
#ifndef SHOAL_SPIRV_ARITHMETIC_H
#define SHOAL_SPIRV_ARITHMETIC_H

#include "spirv/reader.h"

typedef Value *ScalarFunction(Reader *r, Value **x);

/* An operation on each component. The signature has a letter for the result, a colon, and one for each
 * operand: f, i for floats and integers of one width; h, as f but not 64 bits; F, I of any width; b. */
typedef struct Componentwise {
    char signature[sizeof("f:fff")];
    uint8_t op;
    bool swaps, negates;
    ScalarFunction *function; /* if not NULL, in place of `op` */
} Componentwise;

void spv_componentwise(Reader *r, const Componentwise *operation, uint32_t first_operand);

/* matrices.c */

Value *spv_dot(Reader *r, Value *const *x, uint32_t x_step, Value *const *y, uint32_t count);
void spv_determinant(Reader *r);
void spv_inverse(Reader *r);

#endif
