/* Short names for building scalar arithmetic, so that formulas read as formulas. An operation counts as a
 * step of work even if it folds away. */
#ifndef SHOAL_SPIRV_SHORTHAND_H
#define SHOAL_SPIRV_SHORTHAND_H

#include "ir/structure.h"
#include "spirv/reader.h"

static inline Value *op1(Reader *r, IrOp op, Value *x)
{
    r->work++;
    return ir_op1(&r->builder, op, x);
}

static inline Value *op2(Reader *r, IrOp op, Value *x, Value *y)
{
    r->work++;
    return ir_op2(&r->builder, op, x, y);
}

static inline Value *op_imm(Reader *r, IrOp op, Value *x, uint64_t y)
{
    r->work++;
    return ir_op_imm(&r->builder, op, x, y);
}

static inline Value *choose(Reader *r, Value *condition, Value *if_true, Value *if_false)
{
    r->work++;
    return ir_op3(&r->builder, IR_SELECT, condition, if_true, if_false);
}

static inline Value *convert(Reader *r, IrOp op, unsigned bits, Value *x)
{
    return ir_convert(&r->builder, op, bits, x);
}

static inline Value *word(Reader *r, uint32_t bits)
{
    return ir_const(&r->builder, 32, bits);
}

static inline Value *boolean(Reader *r, bool truth)
{
    return ir_const(&r->builder, 1, truth);
}

static inline Value *undefined(Reader *r, unsigned bits)
{
    return ir_undef(&r->builder, ir_scalar(bits));
}

/* Constants as wide as `like`. */
static inline Value *integer(Reader *r, const Value *like, uint64_t bits)
{
    return ir_const(&r->builder, like->type.bits, bits);
}

static inline Value *real(Reader *r, const Value *like, double number)
{
    return ir_float(&r->builder, like->type.bits, number);
}

static inline Value *add(Reader *r, Value *x, Value *y)
{
    return op2(r, IR_FADD, x, y);
}

static inline Value *sub(Reader *r, Value *x, Value *y)
{
    return add(r, x, op1(r, IR_FNEG, y));
}

static inline Value *mul(Reader *r, Value *x, Value *y)
{
    return op2(r, IR_FMUL, x, y);
}

static inline Value *plus(Reader *r, Value *x, double y)
{
    return add(r, x, real(r, x, y));
}

static inline Value *times(Reader *r, Value *x, double y)
{
    return mul(r, x, real(r, x, y));
}

/* For a result that no arithmetic has touched, which DenormFlushToZero applies to all the same. */
static inline Value *flushed(Reader *r, Value *x)
{
    return ir_float_mode(r->shader, x->type.bits).denormals == DENORMALS_FLUSH ? times(r, x, 1) : x;
}

static inline Value *copy_sign(Reader *r, Value *magnitude, Value *sign)
{
    uint64_t mask = low_mask(sign->type.bits - 1U);
    if (sign->type.bits == 32)
        return ir_op3(&r->builder, IR_BIT_SELECT, integer(r, sign, mask), magnitude, sign);
    magnitude = op_imm(r, IR_AND, magnitude, mask);
    return op2(r, IR_OR, magnitude, op_imm(r, IR_AND, sign, mask + 1));
}

/* An instruction with one source, a result of its type, and up to two immediates. */
static inline Value *unary(Reader *r, IrOp op, Value *x, uint32_t first, uint32_t second)
{
    InstrTemplate tmpl = {
        .op = op, .type = x->type, .imm.words = {first, second}, .src_count = 1, .srcs = &x};
    return ir_build(&r->builder, &tmpl);
}

/* Likewise with two sources. */
static inline Value *binary(Reader *r, IrOp op, Value *x, Value *y)
{
    return ir_build(&r->builder,
                    &(InstrTemplate){.op = op, .type = x->type, .src_count = 2, .srcs = (Value *[]){x, y}});
}

/* Whether value numbering would return this earlier value, which may be NULL, if it were built again. */
static inline bool can_reuse(const Reader *r, const Value *value)
{
    return value && r->shader->simplify && value->def->block &&
           ir_in_scope(value->def->block, r->builder.cursor.block);
}

/* An index that is out of range picks the first. */
static inline Value *pick(Reader *r, Value *const *components, uint32_t count, Value *index)
{
    Value *picked = components[0];
    for (uint32_t i = 1; i < count; i++)
        picked = choose(r, op_imm(r, IR_IEQ, index, i), components[i], picked);
    return picked;
}

#endif
