/* Reads the varyings before the first demotion, as the hardware may hang if a fiber is killed ahead of (ei).
 *
 * One that is interpolated at a sample or an offset depends on other code and stays; emit.c then sets no
 * (ei). */
#include "adreno/backend.h"
#include "adreno/pipeline.h"

/* The first demotion, or the branch into the outermost construct around it. */
static Instr *before_any_demotion(Shader *shader)
{
    Block *top_level = NULL;
    IR_FOR_BLOCKS (block, shader) {
        top_level = block->within ? top_level : block;
        IR_FOR_INSTRS (instr, block)
            if (instr->op == IR_DEMOTE_IF)
                return block->within ? top_level->last : instr;
    }
    return NULL;
}

static bool can_hoist(const Instr *instr)
{
    const uint32_t varyings = 1 << SYSTEM_VIEW_INDEX | 1 << SYSTEM_POINT_COORD | 1 << SYSTEM_PRIMITIVE_ID |
                              1 << SYSTEM_LAYER | 1 << SYSTEM_VIEWPORT;
    if (instr->op == IR_SYSTEM_VALUE)
        return varyings >> instr->imm.io.slot & 1;
    if (instr->op == IR_INTERPOLATE)
        instr = ir_src(instr, 0)->def;
    return instr->op == IR_LOAD_INPUT || (instr->op == IR_BARYCENTRIC && !ir_needs_helpers(instr));
}

static void hoist_varyings(Shader *shader)
{
    Instr *limit = shader->interface.stage == STAGE_FRAGMENT ? before_any_demotion(shader) : NULL;
    if (!limit)
        return;
    bool passed = false;
    for (Block *block = limit->block; block; block = block->next) {
        IR_FOR_INSTRS (instr, block) {
            passed |= instr == limit;
            if (passed && (instr->op == IR_UNDEF || can_hoist(instr)))
                ir_move(ir_before(limit), instr);
        }
    }
}

const Pass adreno_hoist_varyings = {"hoist-varyings", hoist_varyings, false};
