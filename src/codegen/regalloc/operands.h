/* A step's operands as runs of cells, worked out for the few steps that need more than a glance. */
#ifndef SHOAL_CODEGEN_REGALLOC_OPERANDS_H
#define SHOAL_CODEGEN_REGALLOC_OPERANDS_H

#include "codegen/regalloc/cells.h"

enum { MOST_OPERANDS = 255 };

typedef struct CellRun {
    uint32_t cell;
    uint8_t count, units;
    uint8_t align, phase;
    uint16_t reg; /* the fixed or preferred one, or NO_REGISTER */
    bool is_fixed, is_early, is_tied, is_hint;
} CellRun;

typedef struct StepOperands {
    unsigned use_count, def_count;
    CellRun runs[MOST_OPERANDS]; /* the uses, of which no two share a cell, then the definitions */
} StepOperands;

void cells_find_operands(const CellProgram *p, const CellStep *step, StepOperands *operands);

#define FOR_USE_RUNS(use, operands)                                                                          \
    for (const CellRun *use = (operands)->runs; use < (operands)->runs + (operands)->use_count; use++)
#define FOR_DEF_RUNS(def, operands)                                                                          \
    for (const CellRun *def = (operands)->runs + (operands)->use_count;                                      \
         def < (operands)->runs + (operands)->use_count + (operands)->def_count; def++)
#define FOR_CELLS(id, run) for (uint32_t id = (run)->cell; id < (run)->cell + (run)->count; id++)

static inline CellRun cell_run(const CellProgram *p, uint32_t first, unsigned units, unsigned align)
{
    return (CellRun){.cell = first,
                     .count = (uint8_t)(cell_at(p, first, units) - first),
                     .units = (uint8_t)units,
                     .align = (uint8_t)align,
                     .reg = NO_REGISTER};
}

static inline CellRun cells_of_value(const CellProgram *p, const Value *value)
{
    uint32_t first = p->first_cell[value->id];
    unsigned units = ir_units(value);
    bool is_one_cell = p->cells.items[first].units == units;
    return cell_run(p, first, units, is_one_cell ? units : ir_class_align(&p->classes[value->cls], units));
}

static inline CellRun cells_of_source(const CellProgram *p, const Src *src)
{
    CellRun use = cells_of_value(p, src->value);
    use.is_fixed = src->flags & SRC_FIXED;
    use.is_hint = src->flags & SRC_HINT;
    use.reg = use.is_fixed ? src->reg : NO_REGISTER;
    return use;
}

/* `has_tied_source` is of the instruction. */
static inline CellRun cells_of_result(const CellProgram *p, const Value *dest, bool has_tied_source)
{
    CellRun def = cells_of_value(p, dest);
    def.is_fixed = dest->flags & VALUE_FIXED;
    def.is_early = dest->flags & VALUE_EARLY_CLOBBER;
    def.is_tied = has_tied_source && dest == dest->def->dests;
    def.reg = dest->flags & (VALUE_FIXED | VALUE_PREFERS) ? dest->reg : NO_REGISTER;
    return def;
}

#endif
