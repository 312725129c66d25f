/* The operations on 64 bits: each integer one for a single value, and loops over the lanes for doubles, wide
 * integers and carries. */
#define WIDTH 64
#include "sim/amd/operations.h"

#define SCALAR(name, traits, expression)                                                                     \
    INTEGER_FUNCTION(name, expression)                                                                       \
    static uint64_t once_##name(const AluMode *mode, unsigned lane, uint64_t a, uint64_t b, uint64_t c)      \
    {                                                                                                        \
        return lane_##name(*mode, lane, a, b, c);                                                            \
    }
#define INTEGER SCALAR
#define WIDE(name, traits, expression) SCALAR(name, traits, expression) LOOP(name)
#define FLOAT(name, traits, expression)
#define DOUBLE(name, traits, expression) FLOAT_FUNCTION(name, expression) LOOP(name)
#include "sim/amd/operations.def"

IntegerFunction *const amdsim_integer_functions[OPERATION_COUNT] = {
#define SCALAR(name, traits, expression) [DO_##name] = once_##name,
#define INTEGER SCALAR
#define WIDE SCALAR
#define FLOAT(name, traits, expression)
#define DOUBLE FLOAT
#include "sim/amd/operations.def"
};

WideLoop *const amdsim_wide_loops[OPERATION_COUNT] = {
#define SCALAR(name, traits, expression)
#define INTEGER SCALAR
#define FLOAT SCALAR
#define WIDE(name, traits, expression) [DO_##name] = loop_##name,
#define DOUBLE WIDE
#include "sim/amd/operations.def"
};
