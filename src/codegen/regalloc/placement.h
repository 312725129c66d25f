/* The register file as allocation walks a block: which cell is where, and how to find operands a place. */
#ifndef SHOAL_CODEGEN_REGALLOC_PLACEMENT_H
#define SHOAL_CODEGEN_REGALLOC_PLACEMENT_H

#include "codegen/regalloc/cells.h"

#define NO_CELL UINT32_MAX

typedef struct CellPlace {
    uint16_t reg;  /* NO_REGISTER while it is not live */
    uint16_t home; /* where it would best be defined next */
    uint16_t from; /* if it has moved for this step, where it was; else NO_REGISTER */
} CellPlace;

typedef struct Placement {
    CellProgram *p;
    const RegisterFile *file;
    unsigned wanted, limit, used;
    unsigned rovers[2]; /* where round-robin searches start: of the whole file, and beyond the narrow range */
    uint32_t position;
    CellPlace *places;
    VEC(uint32_t) moved;
    uint16_t def_regs[UINT8_MAX];

    /* By unit. */
    uint32_t owner[MAX_FILE_UNITS];
    uint32_t claimant[MAX_FILE_UNITS];   /* a cell that is at home here, and will be defined again */
    uint32_t locked_at[MAX_FILE_UNITS];  /* the position of the last step that had an operand here */
    uint64_t taken[MAX_FILE_UNITS / 64]; /* not to be given to a definition */
} Placement;

static inline void placement_put(Placement *pl, uint32_t cell, unsigned reg)
{
    unsigned units = pl->p->cells.items[cell].units;
    pl->places[cell].reg = (uint16_t)reg;
    pl->owner[reg] = pl->owner[reg + units - 1] = cell;
    pl->taken[reg / 64] |= (uint64_t)(units * 2 - 1) << reg % 64;
    if (reg - pl->file->extra_start >= pl->file->extra_units)
        pl->used = MAX(pl->used, reg + units);
}

static inline void placement_lift(Placement *pl, uint32_t cell)
{
    unsigned units = pl->p->cells.items[cell].units;
    unsigned reg = pl->places[cell].reg;
    pl->places[cell].reg = NO_REGISTER;
    pl->owner[reg] = pl->owner[reg + units - 1] = NO_CELL;
    pl->taken[reg / 64] &= ~((uint64_t)(units * 2 - 1) << reg % 64);
}

void placement_set_home(Placement *pl, uint32_t cell, unsigned reg);

/* Moves cells until each use of the step is in place, noting them in `moved`, and sets `def_regs`. The
 * caller then lifts the cells that die, and puts those that are defined. */
void placement_prepare(Placement *pl, const Step *step);

#endif
