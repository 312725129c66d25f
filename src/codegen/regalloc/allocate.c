/* Register allocation from end to end. The two files are independent once copies between them are plain
 * instructions, so each is spilled and assigned on its own; the per-wave file goes first, as its spills
 * take per-lane registers. */
#include "codegen/regalloc/allocate.h"

#include "codegen/regalloc/cells.h"

/* Returns false, with nothing changed, if the file is too full and cannot spill. */
static bool allocate_file(Shader *shader, Membership *sets, unsigned file)
{
    const Family *family = shader->target->family;
    CellProgram *p = cells_build(shader, sets, file);
    if (!p->cells.count)
        return true;
    cells_analyze(p);
    unsigned demand = p->demand;
    /* A forced budget gives way to what one instruction needs. */
    unsigned least = round_up(p->least + (p->has_halves ? 4 : 0), 2);
    unsigned limit =
        MAX(family->register_budget(shader, file, round_up(MAX(p->safe_demand, least), 2)), least);
    unsigned wanted = MIN(family->register_budget(shader, file, round_up(demand, 2)), limit);
    ENSURE(shader->context, limit <= MAX_FILE_UNITS);
    if (p->safe_demand > limit || p->narrow_demand > p->narrow_range) {
        if (file && family->vacate_wave_file)
            return false;
        limit = MAX(limit - family->files[file].spill_units, least);
        cells_spill(p, limit);
        cells_analyze(p);
        ENSURE(shader->context, p->safe_demand <= limit);
        wanted = limit;
    }
    shader->file_use[file].demand = demand;
    cells_assign(p, wanted, limit);
    return true;
}

static bool allocate_files(Shader *shader)
{
    Arena *scratch = &shader->context->scratch;
    isolate_webs(shader);
    Membership *sets = find_merge_sets(shader, true);
    for (unsigned file = MAX_REGISTER_FILES; file--;) {
        ArenaMark mark = arena_mark(scratch);
        if (!allocate_file(shader, sets, file))
            return false;
        arena_rewind(scratch, mark);
    }
    return true;
}

void allocate_registers(Shader *shader)
{
    if (allocate_files(shader))
        return;
    shader->target->family->vacate_wave_file(shader);
    ENSURE(shader->context, allocate_files(shader));
}

/* Removes phis and copies, and makes each source a plain register. */
static void forget_values(Shader *shader)
{
    const RegisterClass *classes = shader->machine->classes;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->op == IR_PHI || is_copy_like(instr)) {
                ir_remove(instr);
                continue;
            }
            IR_FOR_SRCS (src, instr) {
                if (src->value)
                    ir_set_src_register(src, src->cls, classes[src->cls].pinned ? src->value->reg : src->reg,
                                        src->units);
            }
        }
    }
    shader->allocated = true;
}

static void allocate(Shader *shader)
{
    allocate_registers(shader);
    if (shader->options->validate)
        check_allocation(shader);
    forget_values(shader);
}

const Pass codegen_allocate = {"allocate", allocate, false};
