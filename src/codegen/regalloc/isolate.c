/* Conventional SSA by Sreedhar's method I: puts copies where two values must share registers, so that they
 * always can.
 *
 *     a = ...; jump       a = ...; t = copy a; jump
 *     x = phi a, b   ->   x = phi t, u
 *
 * The copies are sequential, so they can be spilled one at a time. A phi that feeds another of its own
 * block is therefore saved first. */
#include "codegen/regalloc/isolate.h"

#include "codegen/regalloc/pieces.h"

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

/* Returns whether it has a tied source. */
static bool isolate_constraints(Shader *shader, Instr *instr)
{
    const RegisterClass *classes = shader->machine->classes;
    bool is_tied = false;
    IR_FOR_SRCS (src, instr) {
        if (src->flags & SRC_TIED && !classes[instr->dests->cls].pinned) {
            isolate(shader, ir_before(instr), src, instr->dests);
            is_tied = true;
        } else if (src->flags & SRC_FIXED && src->value && !classes[src->cls].pinned) {
            if (!(src->value->flags & (VALUE_FIXED | VALUE_PREFERS))) {
                src->value->flags |= VALUE_PREFERS;
                src->value->reg = src->reg;
            }
            isolate(shader, ir_before(instr), src, src->value);
        }
    }
    return is_tied;
}

static void note_copy_like(Arena *arena, Webs *webs, Instr *instr)
{
    if (instr->op == IR_SPLIT)
        PUSH(arena, webs->splits, instr);
    else if (instr->op == IR_COPY)
        PUSH(arena, webs->copies, instr);
    else
        PUSH(arena, webs->collects, instr);
}

/* Puts copies before the instruction where it needs them. */
static void isolate_sources(Shader *shader, Webs *webs, Instr *instr, uint32_t *class_counts)
{
    Arena *arena = &shader->context->scratch;
    Instr *previous = instr->prev;
    if (is_copy_like(instr))
        isolate_crossings(shader, instr);
    else if (isolate_constraints(shader, instr))
        PUSH(arena, webs->tied, instr);
    for (Instr *copy = previous ? previous->next : instr->block->first; copy != instr; copy = copy->next) {
        class_counts[copy->dests->cls]++;
        copy->index = webs->classes.count;
        PUSH(arena, webs->classes, 1U << copy->dests->cls | (copy->srcs->value ? 1U << copy->srcs->cls : 0));
        if (copy->op == IR_COPY)
            note_copy_like(arena, webs, copy);
    }
}

/* Whether its sources are all constants, or values of the class of its results. */
static bool is_of_one_class(Webs *webs, const Instr *instr)
{
    bool is_one = instr->op != IR_COPY || instr->dest_count == 1;
    IR_FOR_SRCS (src, instr) {
        webs->has_half_pieces |= src->units % 2;
        is_one &= src->value ? src->cls == instr->dests->cls : src->kind != SRC_REGISTER;
    }
    return is_one;
}

static void isolate_in_block(Shader *shader, Webs *webs, Block *block, uint32_t *class_counts)
{
    Arena *arena = &shader->context->scratch;
    for (Instr *instr = block->first; instr; instr = instr->next) {
        uint32_t classes = 0;
        if (instr->op == IR_PHI) {
            PUSH(arena, webs->phis, instr);
        } else if (is_copy_like(instr)) {
            if (shader->machine && !is_of_one_class(webs, instr))
                isolate_sources(shader, webs, instr, class_counts);
            note_copy_like(arena, webs, instr);
        } else {
            unsigned flags = 0;
            const Src *src = instr->srcs;
            for (uint32_t left = instr->src_count; left; left--, src++) {
                flags |= src->flags;
                classes |= src->value ? 1U << src->cls : 0;
            }
            if (flags & (SRC_TIED | SRC_FIXED)) {
                isolate_sources(shader, webs, instr, class_counts);
                IR_FOR_SRCS (isolated, instr)
                    classes |= isolated->value ? 1U << isolated->cls : 0;
            }
        }
        const Value *dest = instr->dests;
        for (unsigned left = instr->dest_count; left; left--, dest++) {
            class_counts[dest->cls]++;
            classes |= 1U << dest->cls;
        }
        instr->index = webs->classes.count;
        PUSH(arena, webs->classes, classes);
    }
}

Webs isolate_webs(Shader *shader)
{
    /* Per-lane copies come first: they may read a per-wave phi that the others are about to replace. */
    for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
        IR_FOR_BLOCKS (block, shader) {
            if (block->first->op == IR_PHI)
                isolate_phis(shader, block, cfg);
        }
    }
    Arena *arena = &shader->context->scratch;
    Webs webs = {0};
    RESERVE(arena, webs.classes, shader->value_count + 2 * shader->block_count + 16);
    RESERVE(arena, webs.splits, 16);
    RESERVE(arena, webs.copies, shader->block_count + 16);
    RESERVE(arena, webs.collects, 16);
    webs.classes.items[webs.classes.count++] = 0;
    uint32_t class_counts[32] = {0};
    IR_FOR_BLOCKS (block, shader)
        isolate_in_block(shader, &webs, block, class_counts);
    const MachineInfo *machine = shader->machine;
    for (unsigned cls = 1; machine && cls < machine->class_count; cls++) {
        webs.used_classes |= (uint32_t)(class_counts[cls] != 0) << cls;
        if (!machine->classes[cls].pinned)
            webs.value_counts[machine->classes[cls].file] += class_counts[cls];
    }
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++) {
        Cfg cfg = machine ? machine->file_cfg[file] : CFG_LOGICAL;
        if ((!machine || webs.value_counts[file]) && !webs.finders[cfg].nodes)
            live_ranges_start(&webs.finders[cfg], shader, cfg);
    }
    return webs;
}
