/* Reads a step's operands from its instruction or its transfer. */
#include "codegen/regalloc/operands.h"

/* Uses that share cells become one, as the cells can be in only one place. */
static void add_use(const CellProgram *p, StepOperands *operands, CellRun use)
{
    const Cell *cells = p->cells.items;
    for (unsigned i = 0; i < operands->use_count;) {
        CellRun other = operands->runs[i];
        if (other.cell >= use.cell + use.count || use.cell >= other.cell + other.count) {
            i++;
            continue;
        }
        const CellRun *stricter = other.align > use.align ? &other : &use;
        uint32_t first = MIN(use.cell, other.cell);
        uint32_t last = MAX(use.cell + use.count, other.cell + other.count) - 1;
        unsigned units = (unsigned)cells[last].offset + cells[last].units - cells[first].offset;
        unsigned phase = (unsigned)(stricter->phase + cells[first].offset - cells[stricter->cell].offset);
        ENSURE(p->shader->context, units <= UINT8_MAX && !use.is_fixed && !other.is_fixed);
        CellRun both = cell_run(p, first, units, stricter->align);
        both.phase = (uint8_t)(phase & (stricter->align - 1U));
        both.is_hint = use.is_hint || other.is_hint;
        use = both;
        operands->runs[i] = operands->runs[--operands->use_count];
        i = 0;
    }
    ENSURE(p->shader->context, operands->use_count < MOST_OPERANDS);
    operands->runs[operands->use_count++] = use;
}

static void find_transfer_operands(const CellProgram *p, const Transfer *transfer, StepOperands *operands)
{
    CellRun *run = operands->runs;
    if (transfer->from) {
        *run = cell_run(p, transfer->from, transfer->units, transfer->units);
        run++->is_hint = true;
        operands->use_count = 1;
    }
    if (transfer->to) {
        *run = cell_run(p, transfer->to, transfer->units, transfer->units);
        run->reg = transfer->reg;
        run->is_fixed = transfer->is_fixed;
        operands->def_count = 1;
    }
}

void cells_find_operands(const CellProgram *p, const CellStep *step, StepOperands *operands)
{
    operands->use_count = operands->def_count = 0;
    if (step->kind != STEP_INSTR) {
        find_transfer_operands(p, &p->transfers.items[step->transfer], operands);
        return;
    }
    bool is_tied = false;
    IR_FOR_SRCS (src, step->instr) {
        if (src->value && cells_own_class(p, src->cls)) {
            add_use(p, operands, cells_of_source(p, src));
            is_tied |= src->flags & SRC_TIED;
        }
    }
    IR_FOR_DESTS (dest, step->instr) {
        if (!cells_own_class(p, dest->cls))
            continue;
        ENSURE(p->shader->context, operands->use_count + operands->def_count < MOST_OPERANDS);
        operands->runs[operands->use_count + operands->def_count++] = cells_of_result(p, dest, is_tied);
    }
}
