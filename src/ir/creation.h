/* Filling in a new instruction, for ir.c and the builder. A compile does little more often than this, so each
 * field is written once, and nothing is cleared first. */
#ifndef SHOAL_IR_CREATION_H
#define SHOAL_IR_CREATION_H

#include "ir/ir.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* From `field` to the end. GCC would write small fields one by one. */
#define COPY_FROM_FIELD(to, from, Struct, field)                                                             \
    memcpy((char *)(to) + offsetof(Struct, field), (const char *)&(from) + offsetof(Struct, field),          \
           sizeof(Struct) - offsetof(Struct, field))

/* Leaves the links, flags, spaces, location and operands to the caller. */
static ALWAYS_INLINE Instr *allocate_instr(Shader *shader, unsigned op, unsigned dest_count,
                                           unsigned src_count)
{
    size_t srcs_at = sizeof(Instr) + dest_count * sizeof(Value);
    Instr *instr = arena_raw(shader->body, srcs_at + src_count * sizeof(Src));
    instr->srcs = (Src *)(instr->dests + dest_count);
    instr->op = (uint16_t)op;
    instr->dest_count = (uint16_t)dest_count;
    instr->src_count = src_count;
    instr->index = 0;
    instr->imm = (Immediates){0};
    return instr;
}

static ALWAYS_INLINE void start_dest(Value *dest, Instr *instr, uint32_t id, Type type)
{
    static const Value blank = {.reg = NO_REGISTER};
    COPY_FROM_FIELD(dest, blank, Value, type);
    dest->def = instr;
    dest->uses = NULL;
    dest->id = id;
    memcpy(&dest->type, &type, sizeof(type));
}

/* Leaves `value`, and the links or the constant. */
static ALWAYS_INLINE void start_src(Src *src, Instr *instr, bool is_value)
{
    static const Src blanks[2] = {{.kind = SRC_UNDEF, .reg = NO_REGISTER},
                                  {.kind = SRC_VALUE, .reg = NO_REGISTER}};
    COPY_FROM_FIELD(src, blanks[is_value], Src, kind);
    src->user = instr;
}

static ALWAYS_INLINE void add_use(Src *src, Value *value)
{
    Src *next = value->uses;
    src->value = value;
    src->next_use = next;
    src->use_link = &value->uses;
    value->uses = src;
    if (next)
        next->use_link = &src->next_use;
}

static ALWAYS_INLINE void link_instr(Cursor cursor, Instr *instr)
{
    Instr **from_next = cursor.before ? &cursor.before->prev : &cursor.block->last;
    Instr *prev = *from_next;
    instr->prev = prev;
    instr->next = cursor.before;
    instr->block = cursor.block;
    *from_next = instr;
    *(prev ? &prev->next : &cursor.block->first) = instr;
}

#endif
