/* One register file's view of a shader, on which spilling and assignment work.
 *
 * Each column of a merge set, a dword or a half wide, is a *cell*: a variable that all the members over it
 * share. An operand is a run of cells. So phis are gone, a vector and its components are the same cells,
 * and a copy is a step only if its ends are different cells. Liveness, pressure, spilling and moves are
 * all per cell, which nests intervals without a tree of them; and as any cell fits any free register, a
 * vector can always be given room by moving cells aside.
 *
 * Operands stay in the IR, and there are no live sets: each step, and each block, lists the cells that die
 * there. A *position* is the index of a step. Cell, step and list entry 0 stand for none. */
#ifndef SHOAL_CODEGEN_REGALLOC_CELLS_H
#define SHOAL_CODEGEN_REGALLOC_CELLS_H

#include "codegen/regalloc/merge_sets.h"

enum { NO_CELL = 0, LONE_DWORD_GROUP = 0 };
#define NO_POSITION UINT32_MAX

typedef struct Cell {
    uint32_t group;
    uint32_t last;                 /* it is never live after this position */
    uint32_t next_def, later_defs; /* a position, and a list of the others; see cell_next_def() */
    uint32_t latest_def, visits;   /* while steps are added; `visits` is a list */
    uint16_t offset;               /* within the group, in units */
    uint8_t units;                 /* 1 or 2 */
    bool is_narrow : 1;            /* it must lie below CellProgram.narrow_range */
    bool among_halves : 1;         /* some cell of its group is a half */
    bool holds_phi : 1;

    /* Assignment's. */
    bool has_moved : 1; /* for this step */
    uint16_t reg;       /* while it is live */
    uint16_t home;      /* where it would best be defined next, or NO_REGISTER */
} Cell;

/* The cells of one merge set, which would best be placed side by side. */
typedef struct CellGroup {
    uint32_t first_cell;
    uint16_t cell_count, units;
    uint8_t align, phase; /* its first register is to be `phase`, modulo `align` */
} CellGroup;

typedef enum StepKind { STEP_INSTR, STEP_COPY, STEP_CONSTANT, STEP_UNDEF, STEP_SPILL, STEP_RELOAD } StepKind;

/* The operands of a step that is no instruction: a dword or a half. */
typedef struct Transfer {
    uint32_t to, from; /* first cells, or NO_CELL */
    uint32_t constant; /* or the slot of a spill or reload */
    uint16_t reg;      /* the fixed or preferred one, or NO_REGISTER */
    uint8_t units;
    bool is_fixed;
} Transfer;

/* Sizes are in units. */
typedef struct CellStep {
    Instr *instr;    /* what the step adds goes before this */
    uint32_t deaths; /* a list of the cells that it is the last to read */
    uint32_t unread; /* and of those that it writes for nothing */
    uint32_t transfer;
    uint16_t written, freed; /* the results, and the deaths */
    uint16_t room;           /* what it needs for certain, beyond the cells that are live before it */
    uint16_t early;          /* the early-clobber results */
    uint8_t kind;
    bool is_plain; /* each source is one cell, and has no constraint */
} CellStep;

typedef struct CellBlock {
    uint32_t start, end;  /* its steps, the last excluded */
    uint32_t deaths;      /* a list of the cells that die on the edge into it */
    uint32_t entry, exit; /* the units that are live there */
    uint32_t peak;        /* the most that it needs */
} CellBlock;

typedef struct Death {
    uint32_t cell, next;
} Death;

/* A definition other than the cell's first. */
typedef struct Redefinition {
    uint32_t position;
    uint32_t next; /* while steps are added, the cell */
} Redefinition;

/* A block other than the first that mentions a cell, with the cell's state from before the block. */
typedef struct CellVisit {
    uint32_t last, latest_def;
    uint32_t earlier;
    bool reads_first;
} CellVisit;

typedef struct CellProgram {
    Shader *shader;
    Arena *arena;
    const RegisterClass *classes;
    unsigned file;
    Cfg cfg;
    uint32_t own_classes;   /* a bit for each that is allocated in this file */
    uint32_t dword_classes; /* those of them whose dwords may go in any register */
    Membership *sets;
    RangeFinder *finder;
    uint32_t *first_cell; /* by value id */
    VEC(Cell) cells;
    VEC(CellGroup) groups;
    unsigned narrow_range;
    bool may_cut; /* if not, no cell is a half or narrow */
    bool has_halves;

    VEC(CellStep) steps;
    VEC(Transfer) transfers;
    CellBlock *blocks;
    uint32_t step_estimate;
    uint32_t block_start; /* while steps are added */
    VEC(Death) deaths;
    VEC(Redefinition) redefinitions;
    VEC(CellVisit) visits;

    /* In units. */
    unsigned least[2];    /* what the operands of one step need; by `has_halves` */
    unsigned most_dwords; /* a step with no more, and nothing else, cannot raise those */
    unsigned demand;      /* if results take the place of dying sources */
    unsigned safe_demand; /* with which allocation cannot fail */
} CellProgram;

/* cells.c */
CellProgram *cells_new(Shader *shader, Webs *webs, Membership *sets, unsigned file);
void cells_give_group(CellProgram *p, const Value *value);
bool cells_go_by_dwords(const CellProgram *p, const Piece *piece, unsigned at);

/* steps.c */
void cells_list_steps(CellProgram *p, const Webs *webs);
/* To list other steps in their place: clear them, and then add those of each block in turn and end it. */
void cells_clear_steps(CellProgram *p);
void cells_add_step(CellProgram *p, Instr *instr, StepKind kind, uint32_t transfer);
void cells_end_block(CellProgram *p, const Block *block);

/* cell_liveness.c: completes the lists of deaths, and finds the demand. */
void cells_analyze(CellProgram *p);

/* spill.c */
bool cells_need_spilling(const CellProgram *p, unsigned limit);
void cells_spill(CellProgram *p, unsigned limit);

/* assign.c: keeps below `wanted` if it can, and below `limit` always. */
void cells_assign(CellProgram *p, unsigned wanted, unsigned limit);

#define FOR_DEATHS(id, p, list)                                                                              \
    for (uint32_t entry = (list), id; entry && (id = (p)->deaths.items[entry].cell, 1);                      \
         entry = (p)->deaths.items[entry].next)

static inline bool cells_own_class(const CellProgram *p, unsigned cls)
{
    return p->own_classes >> cls & 1;
}

/* Some predecessor that comes before the block, or NULL. */
static inline const Block *cells_forward_pred(const CellProgram *p, const Block *block)
{
    const Edges *edges = &block->edges[p->cfg];
    for (uint32_t i = 0; i < edges->preds.count; i++) {
        if (edges->preds.items[i]->index < block->index)
            return edges->preds.items[i];
    }
    return NULL;
}

/* The cell that lies `units` after `from`, in its group or just past it. */
static inline uint32_t cell_at(const CellProgram *p, uint32_t from, unsigned units)
{
    if (!p->cells.items[from].among_halves)
        return from + units / 2;
    while (units)
        units -= p->cells.items[from++].units;
    return from;
}

/* At a value's definition: returns its first cell. A set's members all get theirs with the first of them. */
static inline uint32_t cells_give(CellProgram *p, const Value *value)
{
    const MergeSet *set = p->sets[value->id].set;
    if (!set && ir_units(value) == 2 && p->dword_classes >> value->cls & 1) {
        PUSH(p->arena, p->cells, p->cells.items[NO_CELL]);
        return p->first_cell[value->id] = p->cells.count - 1;
    }
    if (!set || !set->has_cells)
        cells_give_group(p, value);
    return p->first_cell[value->id];
}

static inline void cells_push_death(CellProgram *p, uint32_t *list, uint32_t id)
{
    PUSH(p->arena, p->deaths, (Death){id, *list});
    *list = p->deaths.count - 1;
}

/* Notes that the cell dies where it was last read or written. */
static inline void cell_add_death(CellProgram *p, uint32_t id, uint32_t last, uint32_t latest_def)
{
    CellStep *step = &p->steps.items[last];
    if (last == latest_def) {
        cells_push_death(p, &step->unread, id);
    } else {
        step->freed += p->cells.items[id].units;
        cells_push_death(p, &step->deaths, id);
    }
}

static inline unsigned cells_units_of(const CellProgram *p, uint32_t deaths)
{
    unsigned units = 0;
    FOR_DEATHS (id, p, deaths)
        units += p->cells.items[id].units;
    return units;
}

/* The first position after `position` that defines the cell; `position` must never go back. */
static inline uint32_t cell_next_def(const CellProgram *p, Cell *cell, uint32_t position)
{
    while (cell->next_def <= position) {
        const Redefinition *next = &p->redefinitions.items[cell->later_defs];
        cell->next_def = next->position;
        cell->later_defs = next->next;
    }
    return cell->next_def;
}

#endif
