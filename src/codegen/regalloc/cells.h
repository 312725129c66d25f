/* One register file's view of a shader, on which spilling and allocation work.
 *
 * Each column of a merge set, a dword or a half wide, is a *cell*: a variable that all the members over it
 * share. An operand is a run of cells. So phis are gone, a vector and its components are the same cells,
 * and a copy is a step only if its ends are different cells. Liveness, pressure, spilling and moves are
 * all per cell, which nests intervals without a tree of them; and as any cell fits any free register, a
 * vector can always be given room by moving cells aside. */
#ifndef SHOAL_CODEGEN_REGALLOC_CELLS_H
#define SHOAL_CODEGEN_REGALLOC_CELLS_H

#include "codegen/regalloc/merge_sets.h"
#include "codegen/target.h"
#include "ir/liveness.h"

enum { MOST_OPERAND_CELLS = 64 };
#define NO_POSITION UINT32_MAX

typedef struct Cell {
    uint32_t group;
    uint16_t offset; /* within the group, in units */
    uint8_t units;   /* 1 or 2 */
    bool is_narrow;  /* it must lie below CellProgram.narrow_range */
    bool holds_phi;
    /* From cells_analyze(): it is never live outside these positions. */
    uint32_t first, last;
    uint32_t next_def; /* its first entry in CellProgram.defs; walks advance it */
    uint32_t slot;
} Cell;

/* The cells of one merge set, which would best be placed side by side. */
typedef struct Group {
    uint32_t first_cell;
    uint16_t cell_count, units;
    uint8_t align, phase; /* its first register is to be `phase`, modulo `align` */
} Group;

typedef struct Operand {
    uint64_t dies; /* a bit for each cell: last read here, or written and never read */
    uint32_t cell;
    uint8_t count, units;
    uint8_t align, phase;
    uint16_t reg; /* the fixed or preferred one, or NO_REGISTER */
    bool is_fixed, is_early, is_tied, is_hint;
    bool is_lone; /* a definition of a dword with no merge set and no constraint */
} Operand;

typedef enum StepKind { STEP_INSTR, STEP_COPY, STEP_CONSTANT, STEP_UNDEF, STEP_SPILL, STEP_RELOAD } StepKind;

typedef struct Step {
    Instr *instr;      /* what the step adds goes before this */
    Operand *operands; /* the uses, of which no two share a cell, then the definitions */
    uint32_t constant;
    uint8_t kind, use_count, def_count;
} Step;

typedef VEC(Step) Steps;

typedef struct CellBlock {
    Steps steps;
    uint32_t start; /* its position; the steps have the following ones */
    uint32_t peak;  /* the most units that it needs */
} CellBlock;

/* The positions at which a cell is defined, as a list in rising order. Entry 0 ends every list. */
typedef struct DefLink {
    uint32_t position, next;
} DefLink;

typedef struct CellProgram {
    Shader *shader;
    Arena *arena;
    unsigned file;
    Cfg cfg;
    VEC(Cell) cells;
    VEC(Group) groups;
    uint32_t *first_cell; /* by value id */
    CellBlock *blocks;
    unsigned narrow_range;
    bool has_halves;

    /* From cells_analyze(). Sizes are in units. */
    const Liveness *live;
    VEC(DefLink) defs;
    unsigned demand;      /* if results take the place of dying sources */
    unsigned safe_demand; /* with which allocation cannot fail */
    unsigned narrow_demand;
    unsigned least; /* what the operands of one step need */
} CellProgram;

CellProgram *cells_build(Shader *shader, Membership *sets, unsigned file);
Step cells_single_step(CellProgram *p, StepKind kind, Instr *before, uint32_t cell);

/* cell_liveness.c */
void cells_analyze(CellProgram *p);
/* What a step needs for certain beyond the cells that are live before it; or just its narrow ones. */
unsigned cells_step_room(const CellProgram *p, const Step *step, bool only_narrow);

/* spill.c: adds spills and reloads until the safe demand is within `limit`. */
void cells_spill(CellProgram *p, unsigned limit);
/* assign.c: keeps below `wanted` if it can, and below `limit` always. */
void cells_assign(CellProgram *p, unsigned wanted, unsigned limit);

#define FOR_USES_OF_STEP(use, step)                                                                          \
    for (Operand *use = (step)->operands; use < (step)->operands + (step)->use_count; use++)
#define FOR_DEFS_OF_STEP(def, step)                                                                          \
    for (Operand *def = (step)->operands + (step)->use_count;                                                \
         def < (step)->operands + (step)->use_count + (step)->def_count; def++)
#define FOR_CELLS(id, operand)                                                                               \
    for (uint32_t id = (operand)->cell; id < (operand)->cell + (operand)->count; id++)

static inline bool cell_dies(const Operand *operand, uint32_t cell)
{
    return operand->dies >> (cell - operand->cell) & 1;
}

static inline uint32_t cell_block_end(const CellBlock *block)
{
    return block->start + block->steps.count + 1;
}

/* The first position after `position` that defines the cell; `position` must never go back. */
static inline uint32_t cell_next_def(const CellProgram *p, Cell *cell, uint32_t position)
{
    while (p->defs.items[cell->next_def].position <= position)
        cell->next_def = p->defs.items[cell->next_def].next;
    return p->defs.items[cell->next_def].position;
}

#endif
