/* Keeps a fragment shader's helper lanes from writing memory, and brings every demotion to the top level.
 *
 * A demoted lane only notes the fact in a variable, and runs on. So EXEC nests as it does in any shader, and
 * loses lanes only at a `demote_if` outside every construct. Afterwards `is_helper` tells of the lanes that
 * were helpers at the last of those.
 *
 *     if a { demote_if true };  store      ->      demote_if a;  if !is_helper { store } */
#include "amd/machine.h"
#include "ir/rebuild.h"

typedef struct Helpers {
    uint32_t demoted; /* a variable */
    bool quads;       /* helpers are launched */
} Helpers;

static Value *is_helper(Rebuild *r)
{
    const Helpers *helpers = r->user;
    Builder *b = &r->builder;
    Value *demoted = ir_variable_read(b, helpers->demoted);
    return helpers->quads
               ? ir_op2(b, IR_OR, ir_build(b, &(InstrTemplate){.op = IR_IS_HELPER, .type = ir_scalar(1)}),
                        demoted)
               : demoted;
}

static bool writes_outside(const Instr *instr)
{
    return instr->op == IR_IMAGE_STORE || instr->op == IR_IMAGE_ATOMIC ||
           ((instr->op == IR_STORE || instr->op == IR_ATOMIC) && instr->spaces & SPACES_DEVICE);
}

static void begin(Rebuild *r)
{
    Helpers *helpers = r->user;
    helpers->demoted = ir_variable_new(&r->builder, ir_scalar(1));
    ir_variable_write(&r->builder, helpers->demoted, ir_const(&r->builder, 1, false));
}

static bool lower(Rebuild *r, const Instr *instr, Value **result)
{
    const Helpers *helpers = r->user;
    Builder *b = &r->builder;
    if (instr->op == IR_IS_HELPER) {
        *result = is_helper(r);
    } else if (instr->op == IR_DEMOTE_IF) {
        Value *demoted = ir_op2(b, IR_OR, ir_variable_read(b, helpers->demoted), ir_rebuilt_src(r, instr, 0));
        if (!instr->block->within) {
            ir_rebuild_instr(r, instr, &demoted);
            demoted = ir_const(b, 1, false);
        }
        ir_variable_write(b, helpers->demoted, demoted);
    } else if (writes_outside(instr)) {
        ir_begin_if(b, ir_op1(b, IR_NOT, is_helper(r)), HINT_DONT_FLATTEN);
        *result = ir_rebuild_instr(r, instr, NULL);
        ir_end_if(b);
    } else {
        return false;
    }
    return true;
}

static void lower_helpers(Shader *shader)
{
    if (shader->interface.stage != STAGE_FRAGMENT ||
        !(shader->interface.flags & (INTERFACE_DISCARDS | INTERFACE_WRITES_MEMORY)))
        return;
    Helpers helpers = {.quads = ir_subgroups_need_helpers(shader)};
    bool nested = false, needed = false, writes = false;
    IR_FOR_BLOCKS (block, shader) {
        if (nested && !block->within) {
            Builder b = ir_builder_at(shader, ir_after_phis(block));
            Instr *demote = ir_instr_new(shader, IR_DEMOTE_IF, 0, 1);
            ir_set_src(demote->srcs, ir_const(&b, 1, false));
            ir_insert(b.cursor, demote);
            nested = false;
        }
        IR_FOR_INSTRS (instr, block) {
            nested |= instr->op == IR_DEMOTE_IF && block->within;
            needed |= nested;
            helpers.quads |= ir_needs_helpers(instr);
            writes |= writes_outside(instr);
        }
    }
    if (needed || (writes && helpers.quads))
        ir_rebuild(shader, &(RebuildHooks){.begin = begin, .lower = lower}, &helpers);
}

const Pass amd_pass_lower_helpers = {"amd-lower-helpers", lower_helpers, false};
