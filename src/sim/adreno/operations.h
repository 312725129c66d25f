/* The ALU's arithmetic, over a row of fibers. */
#ifndef SHOAL_SIM_ADRENO_OPERATIONS_H
#define SHOAL_SIM_ADRENO_OPERATIONS_H

#include "support/float_bits.h"

typedef enum Operation {
    NO_OPERATION,
#define BITS(name, result) DO_##name,
#define REAL(name, result) DO_##name##_F32, DO_##name##_F16,
#include "sim/adreno/operations.def"
#undef BITS
#undef REAL
} Operation;

/* What a comparison accepts. INVERTED accepts the rest, which includes a NaN. */
typedef enum Relation { LESS = 1, EQUAL = 2, GREATER = 4, INVERTED = 8 } Relation;

typedef enum DotForm {
    DOT_LOW_PAIR = 1,
    DOT_HIGH_PAIR = 2,
    DOT_SIGNED_FIRST = 4, /* and the sum */
    DOT_SIGNED_SECOND = 8,
    DOT_SATURATES = 16,
} DotForm;

typedef struct Computation {
    uint8_t operation, parameter;
} Computation;

/* `count` is a multiple of 8. The result may take the place of a source. */
void row_compute(Computation computation, uint32_t *result, const uint32_t *first, const uint32_t *second,
                 const uint32_t *third, size_t count);

/* A float of either width. A denormal reads as zero. */
float float_operand(uint32_t bits, bool half);

#endif
