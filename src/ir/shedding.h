/* Giving back a large old body's memory as a rebuild passes through it. */
#ifndef SHOAL_IR_SHEDDING_H
#define SHOAL_IR_SHEDDING_H

#include "ir/ir.h"

typedef struct Shedder Shedder;

/* `old` is what ir_take_body() returned. */
Shedder *ir_start_shedding(Shader *old);
/* Takes away the instructions before `next`, which must be no earlier than it was the last time. A value that
 * is still used keeps its id, type and flags, and its definition all but the sources. What closes an open
 * construct stays whole. All of these move in memory. */
void ir_shed(Shedder *s, const Instr *next);

#endif
