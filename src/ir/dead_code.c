/* Marks what effects depend on, and sweeps the rest. One backward walk settles all but what a back edge
 * needs, which is revisited from a list.
 *
 * In optimized generic code a branch is itself needed only if something in its construct is. One that is
 * not gets the condition `true`, and the next rebuild drops the construct. */
#include "ir/builder.h"

typedef struct Marker {
    Arena *arena;
    uint64_t *wanted;      /* values */
    uint64_t *passed_over; /* values whose instruction was not wanted when the walk met it */
    uint64_t *needed;      /* constructs; NULL if all branches stay */
    VEC(Instr *) revived, doubtful;
} Marker;

static inline void mark(Marker *m, const Value *value)
{
    bitset_add(m->wanted, value->id);
    if (bitset_has(m->passed_over, value->id)) {
        IR_FOR_DESTS (dest, value->def)
            bitset_remove(m->passed_over, dest->id);
        PUSH(m->arena, m->revived, value->def);
    }
}

static void mark_constructs(Marker *m, const Construct *construct)
{
    for (; construct && !bitset_has(m->needed, construct->index); construct = construct->parent) {
        bitset_add(m->needed, construct->index);
        if (!construct->is_loop)
            mark(m, ir_src(construct->before->last, 0));
        const Edges *exit = &construct->after->edges[CFG_LOGICAL];
        for (uint32_t i = 0; construct->is_loop && i < exit->preds.count; i++)
            mark(m, ir_src(exit->preds.items[i]->prev->last, 0));
    }
}

static inline void mark_operands(Marker *m, const Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            mark(m, src->value);
    }
    const Construct *construct = instr->op == IR_PHI ? instr->block->construct : instr->block->within;
    if (m->needed && construct && !bitset_has(m->needed, construct->index))
        mark_constructs(m, construct);
}

static bool is_wanted(const Marker *m, const Instr *instr)
{
    IR_FOR_DESTS (dest, instr) {
        if (bitset_has(m->wanted, dest->id))
            return true;
    }
    return false;
}

/* A loop that does nothing but read may be waiting for another invocation to write. */
static bool may_poll(const Instr *instr)
{
    return instr->block->loop_depth && (instr->flags & INSTR_COHERENT || instr->spaces == SPACE_SHARED) &&
           instr->dests->uses;
}

static void drop_branch(Shader *shader, const Marker *m, Instr *branch)
{
    const Construct *construct = branch->op == IR_IF ? branch->block->next->construct : branch->block->within;
    if (bitset_has(m->needed, construct->index))
        return;
    Builder b = ir_builder_at(shader, ir_before(branch));
    ir_set_src(&branch->srcs[0], ir_const(&b, 1, 1));
}

void ir_remove_dead_code(Shader *shader)
{
    Marker m = {.arena = &shader->context->scratch};
    m.wanted = bitset_new(m.arena, shader->value_count);
    m.passed_over = bitset_new(m.arena, shader->value_count);
    if (shader->simplify && !shader->machine)
        m.needed = bitset_new(m.arena, shader->construct_count);
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        IR_FOR_INSTRS_REVERSE (instr, block) {
            if (m.needed && instr == block->last) {
                if (instr->src_count)
                    PUSH(m.arena, m.doubtful, instr);
            } else if (is_wanted(&m, instr) || ir_has_effect(shader, instr)) {
                mark_operands(&m, instr);
            } else {
                IR_FOR_DESTS (dest, instr)
                    bitset_add(m.passed_over, dest->id);
                PUSH(m.arena, m.doubtful, instr);
                if (m.needed && may_poll(instr))
                    mark_constructs(&m, block->within);
            }
        }
    }
    while (m.revived.count)
        mark_operands(&m, m.revived.items[--m.revived.count]);
    for (uint32_t i = 0; i < m.doubtful.count; i++) {
        Instr *instr = m.doubtful.items[i];
        if (!instr->dest_count)
            drop_branch(shader, &m, instr);
        else if (!is_wanted(&m, instr))
            ir_remove(instr);
    }
}
