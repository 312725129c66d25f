/* Making generic instructions.
 *
 * An appending builder writes a shader from start to end. It alone makes control flow and has variables,
 * and it numbers values: asked for what a dominating instruction already computes, it returns that.
 * A builder at a cursor edits a finished shader. Both fold and apply Shader.simplify as they go, unless
 * that is NULL: then they are plain, and build exactly what they are asked for.
 *
 * Any value built earlier may be handed to an appending builder. One that was defined inside a construct
 * since closed is carried out through phis, which are undefined on the paths that did not define it. */
#ifndef SHOAL_IR_BUILDER_H
#define SHOAL_IR_BUILDER_H

#include "ir/ir.h"

typedef struct Appender Appender;

struct Builder {
    Shader *shader;
    Cursor cursor;
    uint16_t flags;    /* given to each instruction that it builds */
    uint32_t location; /* likewise */
    uint32_t depth;    /* of rewrites within rewrites */
    bool hoists;       /* may share an instruction between branches, by moving it ahead of them */
    bool invariant;    /* treats each instruction as INSTR_INVARIANT, but does not mark it */
    Appender *appender;
    /* Optional. A variable that a loop cannot write needs no phi there, so its value stays known. */
    bool (*loop_writes)(Builder *builder, const Construct *loop, uint32_t tag);
    void *user;
};

/* The shader must have one empty block. The builder's tables live in the scratch arena. */
Builder ir_builder_append(Shader *shader);
/* Makes room at once for numbering about so many values. */
void ir_builder_expect(Builder *b, uint32_t values);
void ir_builder_finish(Builder *b); /* adds `end` */
Builder ir_builder_at(Shader *shader, Cursor cursor);

static inline bool ir_builds_invariant(const Builder *b)
{
    return b->invariant || b->shader->options->exact || (b->flags & INSTR_INVARIANT) == INSTR_INVARIANT;
}

/* Constants and undefined values stand in the entry block, so they dominate everything. */
Value *ir_const_of(Builder *b, Type type, uint64_t bits);
Value *ir_const(Builder *b, unsigned width, uint64_t bits);
Value *ir_float(Builder *b, unsigned width, double value);
Value *ir_undef(Builder *b, Type type);

/* An OP_EVALUATES instruction. ir_op1, 2 and 3 take the type from the signature. */
Value *ir_alu(Builder *b, IrOp op, Type type, Value *const *srcs);
Value *ir_op1(Builder *b, IrOp op, Value *x);
Value *ir_op2(Builder *b, IrOp op, Value *x, Value *y);
Value *ir_op3(Builder *b, IrOp op, Value *x, Value *y, Value *z);
Value *ir_op_imm(Builder *b, IrOp op, Value *x, uint64_t y); /* `y` becomes a constant of the right width */
Value *ir_convert(Builder *b, IrOp op, unsigned bits, Value *x); /* u2u, s2s and f2f to x's width give x */

Value *ir_collect(Builder *b, Value *const *components, unsigned count); /* of one, that one */
Value *ir_extract(Builder *b, Value *vector, unsigned component);        /* of a scalar, itself */
Value *ir_bitcast(Builder *b, Type type, Value *x);

enum { IR_MAX_SOURCES = 32 };

/* Any instruction with at most one destination, phis and terminators aside. */
typedef struct InstrTemplate {
    IrOp op;
    Type type;      /* IR_VOID for no destination */
    uint16_t flags; /* added to the builder's */
    uint16_t spaces;
    Immediates imm;
    unsigned src_count;
    Value *const *srcs;
    const uint16_t *roles; /* for OP_IMAGE, one for each source */
} InstrTemplate;

/* Returns the destination, or NULL if there is none. OP_PURE instructions, derivatives and INSTR_REORDERS
 * reads are numbered. */
Value *ir_build(Builder *b, const InstrTemplate *tmpl);
Value *ir_system_value(Builder *b, SystemValue which, unsigned component);

/* The rest needs an appending builder. */

/* Every `if` gets both arms: ir_end_if() adds the second if ir_begin_else() was not called. */
Construct *ir_begin_if(Builder *b, Value *condition, ConstructHint hint);
void ir_begin_else(Builder *b);
void ir_end_if(Builder *b);
/* Right after ir_end_if(): the value that each lane has from its arm. */
Value *ir_merge(Builder *b, Value *from_then, Value *from_else);

Construct *ir_begin_loop(Builder *b, ConstructHint hint);
void ir_break_if(Builder *b, Value *condition); /* the innermost open construct must be the loop */
void ir_end_loop(Builder *b);                   /* a loop with no break gets one that is never taken */

/* A phi at the start of `block`, with `pred_count` sources to set with ir_set_phi_src(), which may be
 * done once the predecessor exists. */
Instr *ir_phi_new(Builder *b, Block *block, Type type, unsigned pred_count);
void ir_set_phi_src(Builder *b, Instr *phi, unsigned pred, Value *value);

/* Sets a header phi's source from the back edge; if that leaves it trivial, its value is replaced. */
void ir_close_header_phi(Builder *b, Instr *phi, Value *value);

/* The value to use at the cursor for `value`. Every function here does this to its arguments. */
Value *ir_reach(Builder *b, Value *value);

/* Variables become SSA values as the shader is built. They are numbered from 0 and start undefined, once
 * for the whole shader: writing undef to one that is fresh in each iteration spares it the loop's phi. */
uint32_t ir_variable_new(Builder *b, Type type);
/* A row of variables that are undefined here, and cheaper: they must be dropped before any arm or loop that
 * is open now ends. Returns the first. Builder.loop_writes is given `tag` in place of their numbers. */
uint32_t ir_variables_new(Builder *b, Type type, uint32_t count, uint32_t tag);
uint32_t ir_variable_count(Builder *b);
void ir_variables_read(Builder *b, uint32_t first, uint32_t count, Value **values);
void ir_variables_write(Builder *b, uint32_t first, uint32_t count, Value *const *values); /* NULL is undef */
/* A promise that no more reads of them will be built, which spares them phis. */
void ir_variables_drop(Builder *b, uint32_t first, uint32_t count);

static inline Value *ir_variable_read(Builder *b, uint32_t variable)
{
    Value *value;
    ir_variables_read(b, variable, 1, &value);
    return value;
}

static inline void ir_variable_write(Builder *b, uint32_t variable, Value *value)
{
    ir_variables_write(b, variable, 1, &value);
}

static inline void ir_variable_drop(Builder *b, uint32_t variable)
{
    ir_variables_drop(b, variable, 1);
}

#endif
