/* The instructions that assignment adds: moves, swaps, spills and reloads. */
#ifndef SHOAL_CODEGEN_REGALLOC_MOVES_H
#define SHOAL_CODEGEN_REGALLOC_MOVES_H

#include "codegen/regalloc/cells.h"
#include "codegen/regalloc/parallel_copy.h"

typedef struct CellMove {
    unsigned to, from, units;
} CellMove;

/* Set the first two, and leave the rest zero. */
typedef struct MoveWriter {
    const CellProgram *p;
    const RegisterFile *file;
    CopyResolver resolver;
    VEC(CellMove) moves; /* a parallel copy, with no fan-out */
    Instr *before, *last_move;
} MoveWriter;

/* Adds to the parallel copy that moves_flush() writes. */
void moves_add(MoveWriter *w, uint32_t cell, unsigned to, unsigned from);
void moves_flush(MoveWriter *w, Instr *before);
/* A step that is no instruction, with the registers of those operands that it has. */
void moves_write_transfer(MoveWriter *w, const CellStep *step, unsigned to, unsigned from);

#endif
