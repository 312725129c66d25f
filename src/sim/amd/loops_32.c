/* The operations of the vector ALU, as loops over 32-bit lanes. */
#define WIDTH 32
#include "sim/amd/operations.h"

#define SCALAR(name, traits, expression)
#define INTEGER(name, traits, expression) INTEGER_FUNCTION(name, expression) LOOP(name)
#define FLOAT(name, traits, expression) FLOAT_FUNCTION(name, expression) LOOP(name)
#define WIDE INTEGER
#define DOUBLE FLOAT
#include "sim/amd/operations.def"

RowLoop *const amdsim_loops[OPERATION_COUNT] = {
#define SCALAR(name, traits, expression)
#define INTEGER(name, traits, expression) [DO_##name] = loop_##name,
#define WIDE INTEGER
#define FLOAT INTEGER
#define DOUBLE INTEGER
#include "sim/amd/operations.def"
};
