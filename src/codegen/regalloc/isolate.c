/* Puts copies where two values must share registers, so that they always can:
 *
 *     a = ...; jump       a = ...; t = copy a; jump
 *     x = phi a, b   ->   x = phi t, u
 *
 * The copies are sequential, so they can be spilled one at a time. A phi that feeds another of its own
 * block is therefore saved first. */
#include "codegen/regalloc/merge_sets.h"
#include "codegen/target.h"

static unsigned file_of(const Shader *shader, const Value *value)
{
    return shader->machine ? shader->machine->classes[value->cls].file : 0;
}

/* Makes `src` read a new value, shaped like `like`, that is copied from what it read. */
static void isolate(Shader *shader, Cursor cursor, Src *src, const Value *like)
{
    bool crosses = src->value && file_of(shader, src->value) != file_of(shader, like);
    Instr *copy = ir_instr_new(shader, crosses || src->kind == SRC_REGISTER ? IR_MOVE : IR_COPY, 1, 1);
    Value *isolated = copy->dests;
    isolated->type = like->type;
    isolated->cls = like->cls;
    isolated->flags = like->flags & VALUE_DIVERGENT;
    copy->location = cursor.before->location;
    ir_copy_src(copy->srcs, src);
    copy->srcs->flags = 0;
    copy->srcs->mods = 0;
    copy->srcs->units = (uint8_t)ir_units(like);
    ir_insert(cursor, copy);
    ir_set_src(src, isolated);
    if (src->flags & SRC_FIXED) {
        isolated->flags |= VALUE_PREFERS;
        isolated->reg = src->reg;
    }
}

static void isolate_phis(Shader *shader, Block *block, Cfg cfg)
{
    const Edges *edges = &block->edges[cfg];
    for (uint32_t i = 0; i < edges->preds.count; i++) {
        Cursor end = edge_copy_point(edges->preds.items[i]);
        IR_FOR_PHIS (phi, block) {
            const Value *from = ir_value_cfg(shader, phi->dests) == cfg ? ir_src(phi, i) : NULL;
            if (from && from->def->op == IR_PHI && from->def->block == block)
                isolate(shader, end, &phi->srcs[i], phi->dests);
        }
        IR_FOR_PHIS (phi, block) {
            if (ir_value_cfg(shader, phi->dests) == cfg)
                isolate(shader, end, &phi->srcs[i], phi->dests);
        }
    }
}

static void isolate_crossings(Shader *shader, Instr *instr)
{
    for (unsigned i = 0; i < instr->src_count; i++) {
        Src *src = &instr->srcs[i];
        unsigned file = file_of(shader, &instr->dests[instr->op == IR_COPY ? i : 0]);
        if (src->value ? file_of(shader, src->value) == file : src->kind != SRC_REGISTER)
            continue;
        const RegisterFile *to = &shader->target->family->files[file];
        Value like = {.type = src->units % 2 ? ir_vector(16, src->units) : ir_vector(32, src->units / 2),
                      .cls = src->units == 1 ? to->half_class : to->full_class};
        isolate(shader, ir_before(instr), src, &like);
    }
}

static void isolate_constraints(Shader *shader, Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        if (src->flags & SRC_TIED && !shader->machine->classes[instr->dests->cls].pinned) {
            isolate(shader, ir_before(instr), src, instr->dests);
        } else if (src->flags & SRC_FIXED && src->value && !shader->machine->classes[src->cls].pinned) {
            if (!(src->value->flags & (VALUE_FIXED | VALUE_PREFERS))) {
                src->value->flags |= VALUE_PREFERS;
                src->value->reg = src->reg;
            }
            isolate(shader, ir_before(instr), src, src->value);
        }
    }
}

void isolate_webs(Shader *shader)
{
    for (Block *block = shader->machine ? shader->first : NULL; block; block = block->next) {
        for (Instr *instr = ir_after_phis(block).before; instr; instr = instr->next) {
            if (is_copy_like(instr))
                isolate_crossings(shader, instr);
            else
                isolate_constraints(shader, instr);
        }
    }
    /* Per-lane copies come first: they may read a per-wave phi that the others are about to replace. */
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        IR_FOR_BLOCKS (block, shader) {
            if (block->first->op == IR_PHI)
                isolate_phis(shader, block, cfg);
        }
    }
}
