/* Creating and editing blocks and instructions. Every change of a source goes through here, which keeps
 * each value's list of uses exact. */
#include "ir/creation.h"

const OpInfo ir_generic_ops[IR_OP_COUNT] = {
#define OP(id, name, signature, flags, immediates) {name, signature, immediates, flags, 0},
#include "ir/opcodes.def"
#undef OP
};

const uint8_t ir_alu_src_counts[IR_OP_COUNT] = {
#define OP(id, name, signature, flags, immediates) (uint8_t)(sizeof(signature) - sizeof("x:")),
#include "ir/opcodes.def"
#undef OP
};

static void start_body(Shader *shader)
{
    shader->first = shader->last = NULL;
    shader->block_count = shader->value_count = shader->construct_count = 0;
    shader->census.is_complete = false;
    ir_block_append(shader, ir_block_new(shader));
}

Shader *ir_shader_new(Context *context, const Options *options)
{
    Shader *shader = NEW(&context->arena, Shader);
    shader->context = context;
    shader->options = options;
    shader->body = arena_new(context);
    shader->previous_body = arena_new(context);
    shader->graph = arena_new(context);
    shader->previous_graph = arena_new(context);
    shader->wave_size = options->wave_size;
    shader->interface.entry = "main";
    for (unsigned i = 0; i < 3; i++)
        shader->interface.workgroup_size[i] = 1;
    start_body(shader);
    return shader;
}

Shader *ir_take_body(Shader *shader)
{
    ir_drop_old_body(shader);
    Shader *old = RAW_ARRAY(shader->graph, Shader, 1);
    *old = *shader;
    shader->body = old->previous_body;
    shader->graph = old->previous_graph;
    shader->previous_body = old->body;
    shader->previous_graph = old->graph;
    start_body(shader);
    return old;
}

void ir_drop_old_body(Shader *shader)
{
    arena_rewind(shader->previous_body, (ArenaMark){0});
    arena_rewind(shader->previous_graph, (ArenaMark){0});
}

Arena *ir_planning_arena(const Shader *shader)
{
    return shader->previous_body;
}

Block *ir_block_new(Shader *shader)
{
    return NEW(shader->graph, Block);
}

void ir_block_append(Shader *shader, Block *block)
{
    block->index = shader->block_count++;
    block->prev = shader->last;
    *(shader->last ? &shader->last->next : &shader->first) = block;
    shader->last = block;
}

void ir_add_edge(Shader *shader, Cfg cfg, Block *from, Block *to)
{
    Block **succs = from->edges[cfg].succs;
    ENSURE(shader->context, !succs[1]);
    succs[succs[0] != NULL] = to;
    Edges *edges = &to->edges[cfg];
    if (!edges->preds.capacity) /* few blocks have more */
        edges->preds.items = RAW_ARRAY(shader->graph, Block *, edges->preds.capacity = 2);
    PUSH(shader->graph, edges->preds, from);
}

uint32_t ir_pred_index(const Block *block, Cfg cfg, const Block *pred)
{
    /* Predecessors are nearly always in list order, and an exit may have very many. */
    Block *const *preds = block->edges[cfg].preds.items;
    uint32_t count = block->edges[cfg].preds.count;
    if (count && preds[0] == pred)
        return 0;
    uint32_t low = 0;
    for (uint32_t high = count; low + 1 < high;) {
        uint32_t middle = (low + high) / 2;
        *(preds[middle]->index <= pred->index ? &low : &high) = middle;
    }
    if (count && preds[low] == pred)
        return low;
    uint32_t index = 0;
    while (index < count && preds[index] != pred)
        index++;
    return index;
}

static ALWAYS_INLINE void start_undefined(Src *src, Instr *instr)
{
    start_src(src, instr, false);
    src->value = NULL;
    src->constant = 0;
}

Instr *ir_instr_new(Shader *shader, unsigned op, unsigned dest_count, unsigned src_count)
{
    Instr *instr = allocate_instr(shader, op, dest_count, src_count);
    instr->prev = instr->next = NULL;
    instr->block = NULL;
    instr->flags = instr->spaces = 0;
    instr->location = 0;
    Value *dest = instr->dests;
    for (uint32_t id = shader->value_count; dest != (Value *)instr->srcs; shader->value_count = ++id)
        start_dest(dest++, instr, id, IR_VOID);
    for (Src *src = (Src *)dest; src_count; src_count--)
        start_undefined(src++, instr);
    return instr;
}

void ir_insert(Cursor cursor, Instr *instr)
{
    link_instr(cursor, instr);
}

static void unlink_instr(Instr *instr)
{
    Block *block = instr->block;
    *(instr->prev ? &instr->prev->next : &block->first) = instr->next;
    *(instr->next ? &instr->next->prev : &block->last) = instr->prev;
    instr->block = NULL;
}

void ir_move(Cursor cursor, Instr *instr)
{
    if (cursor.before == instr)
        return;
    unlink_instr(instr);
    ir_insert(cursor, instr);
}

static inline void unlink_use(const Src *src)
{
    if (src->value) {
        *src->use_link = src->next_use;
        if (src->next_use)
            src->next_use->use_link = src->use_link;
    }
}

static inline void drop_use(Src *src)
{
    unlink_use(src);
    src->value = NULL;
    src->constant = 0;
    src->kind = SRC_UNDEF;
}

void ir_remove(Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        drop_use(src);
    unlink_instr(instr);
}

bool ir_has_effect(const Shader *shader, const Instr *instr)
{
    return ir_op_flags(shader, instr) & (OP_WRITES | OP_EFFECT | OP_FENCE | OP_TERMINATOR) ||
           instr->flags & INSTR_VOLATILE || !instr->dest_count;
}

bool ir_is_dead(const Shader *shader, const Instr *instr)
{
    IR_FOR_DESTS (dest, instr) {
        if (dest->uses)
            return false;
    }
    return !ir_has_effect(shader, instr);
}

void ir_remove_with_dead_sources(Shader *shader, Instr *instr)
{
    VEC(Instr *) dead = {0};
    for (;;) {
        unlink_instr(instr);
        IR_FOR_SRCS (src, instr) {
            Instr *def = src->value ? src->value->def : NULL;
            drop_use(src);
            if (def && def->block && ir_is_dead(shader, def))
                PUSH(&shader->context->scratch, dead, def);
        }
        if (!dead.count)
            return;
        instr = dead.items[--dead.count];
    }
}

void ir_set_src(Src *src, Value *value)
{
    if (!value) {
        drop_use(src);
        return;
    }
    unlink_use(src);
    add_use(src, value);
    src->units = (uint8_t)ir_units(value);
    src->cls = value->cls;
    src->kind = SRC_VALUE;
}

void ir_set_src_constant(Src *src, uint64_t constant, unsigned units)
{
    drop_use(src);
    src->kind = SRC_CONSTANT;
    src->constant = constant;
    src->cls = 0;
    src->units = (uint8_t)units;
}

void ir_set_src_register(Src *src, unsigned cls, unsigned reg, unsigned units)
{
    drop_use(src);
    src->kind = SRC_REGISTER;
    src->cls = (uint8_t)cls;
    src->reg = (uint16_t)reg;
    src->units = (uint8_t)units;
}

void ir_copy_src(Src *src, const Src *from)
{
    if (src == from)
        return;
    ir_set_src(src, from->value);
    if (!from->value)
        src->constant = from->constant;
    src->kind = from->kind;
    src->flags = from->flags;
    src->cls = from->cls;
    src->units = from->units;
    src->reg = from->reg;
    src->mods = from->mods;
}

void ir_swap_srcs(Src *a, Src *b)
{
    Src held = *a;
    ir_copy_src(a, b);
    ir_copy_src(b, &held);
}

void ir_resize_srcs(Shader *shader, Instr *instr, unsigned src_count)
{
    Src *old = instr->srcs;
    unsigned first_dropped = src_count;
    if (src_count > instr->src_count) {
        instr->srcs = RAW_ARRAY(shader->body, Src, src_count);
        for (unsigned i = 0; i < instr->src_count; i++) {
            instr->srcs[i] = old[i];
            if (old[i].value)
                add_use(&instr->srcs[i], old[i].value);
        }
        for (unsigned i = instr->src_count; i < src_count; i++)
            start_undefined(&instr->srcs[i], instr);
        first_dropped = 0;
    }
    for (unsigned i = first_dropped; i < instr->src_count; i++)
        drop_use(&old[i]);
    instr->src_count = src_count;
}

void ir_replace_uses(Value *old, Value *replacement)
{
    while (old != replacement && old->uses)
        ir_set_src(old->uses, replacement);
}
