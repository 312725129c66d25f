/* What the interpreter can find out beside a shader's results, when it is the reference for another executor:
 * how far each result may be off, whether the run races, and what it reads and writes.
 *
 * Every value carries a bound on how far any correct compilation may take it from the interpreter's. Zero
 * means the same bits. UNSPECIFIED means any bits: an undefined value, or an integer made from an inexact
 * float. */
#ifndef SHOAL_SIM_INTERPRETER_ANALYSIS_H
#define SHOAL_SIM_INTERPRETER_ANALYSIS_H

#include "ir/ir.h"
#include "sim/device.h"

#include <math.h>

#define UNSPECIFIED INFINITY

typedef struct Cell {
    uint64_t bits;
    float error; /* if neither zero nor UNSPECIFIED, the bits are a float's */
} Cell;

typedef struct Analysis Analysis;

#endif
