/* Marks what effects depend on, and sweeps the rest.
 *
 * In optimized generic code a branch is itself needed only if something in its construct is. One that is
 * not gets the condition `true`, and the next rebuild drops the construct. */
#include "ir/builder.h"

typedef struct Marker {
    Arena *arena;
    VEC(Instr *) pending;
    uint64_t *needed; /* constructs; NULL if all branches stay */
} Marker;

static void mark(Marker *m, Instr *instr)
{
    if (!instr->index) {
        instr->index = 1;
        PUSH(m->arena, m->pending, instr);
    }
}

static void mark_construct(Marker *m, const Construct *construct)
{
    if (!construct || bitset_has(m->needed, construct->index))
        return;
    bitset_add(m->needed, construct->index);
    mark(m, construct->before->last);
    if (!construct->is_loop)
        return;
    const Edges *exit = &construct->after->edges[CFG_LOGICAL];
    for (uint32_t i = 0; i < exit->preds.count; i++)
        mark(m, exit->preds.items[i]->prev->last);
}

static void mark_operands(Marker *m, const Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            mark(m, src->value->def);
    }
    if (m->needed) {
        mark_construct(m, instr->block->within);
        if (instr->op == IR_PHI)
            mark_construct(m, instr->block->construct);
    }
}

void ir_remove_dead_code(Shader *shader)
{
    Marker m = {.arena = &shader->context->scratch};
    if (shader->simplify && !shader->machine)
        m.needed = bitset_new(m.arena, shader->construct_count);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            instr->index = 0;
            if (ir_has_effect(shader, instr) && !(m.needed && instr == block->last))
                mark(&m, instr);
        }
    }
    while (m.pending.count)
        mark_operands(&m, m.pending.items[--m.pending.count]);

    Value *always = NULL;
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        IR_FOR_INSTRS_REVERSE (instr, block) {
            if (instr->index)
                continue;
            if (instr != block->last || !(ir_op_flags(shader, instr) & OP_TERMINATOR)) {
                ir_remove(instr);
            } else if (instr->src_count) {
                if (!always) {
                    Builder b = ir_builder_at(shader, ir_before(instr));
                    always = ir_const(&b, 1, 1);
                    always->def->index = 1;
                }
                ir_set_src(&instr->srcs[0], always);
            }
        }
    }
}
