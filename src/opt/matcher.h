/* What a generated matcher needs, and the whole vocabulary of the rules' guards and formulas. The file that
 * includes the matcher defines FORBIDS_INEXACT(flags) first. */
#ifndef SHOAL_OPT_MATCHER_H
#define SHOAL_OPT_MATCHER_H

#include "opt/facts.h"
#include "opt/lower.h"

/* Returns the replacement or NULL, and leaves the builder's flags for the caller to restore. */
typedef Value *Matcher(Builder *b, unsigned result_bits, Value *const *srcs);

#define REWRITE static Value *
#define SRC(value, index) ir_src((value)->def, index)
#ifndef FIRED
#define FIRED(rule) (void)0
#endif

static inline bool is_integer(const Value *constant, int64_t number)
{
    return ir_const_bits(constant) == ((uint64_t)number & low_mask(constant->type.bits));
}

static inline bool is_float(const Value *constant, double number)
{
    return f64_to_bits(float_decode(ir_const_bits(constant), constant->type.bits)) == f64_to_bits(number);
}

/* A replacement meets the demands of all that it replaces, and makes only the promises that they share. */
static inline unsigned join_flags(unsigned flags, const Value *matched)
{
    unsigned other = matched->def->flags;
    return (flags & other) | ((flags | other) & (INSTR_EXACT | INSTR_KEEP_SPECIAL));
}

/* Whether a narrower float holds a constant exactly, and not as a denormal. */
static inline bool float_fits(const Value *constant, unsigned bits)
{
    double number = float_decode(ir_const_bits(constant), constant->type.bits);
    return float_decode(float_flush(float_encode(number, bits, ROUND_EVEN), bits), bits) == number;
}

/* The width of the root's operands, its mask and its sign bit; the width of the result and its mask. */
#define RULE_W bits
#define RULE_MASK low_mask(bits)
#define RULE_SIGN (UINT64_C(1) << (bits - 1))
#define RULE_R result_bits
#define RULE_RMASK low_mask(result_bits)
/* Of any value. */
#define RULE_width(v) ((unsigned)(v)->type.bits)
#define RULE_max(v) facts_max(b->shader, v)
#define RULE_ones(v) facts_ones(b->shader, v)
#define RULE_zeros(v) opt_low_zeros(b->shader, v)
#define RULE_uniform(v) facts_uniform(b->shader, v)
#define RULE_positive(v) facts_not_negative(v)
/* Of a constant. */
#define RULE_signed(v) sign_extend(ir_const_bits(v), (v)->type.bits)
#define RULE_real(v) float_decode(ir_const_bits(v), (v)->type.bits)
#define RULE_fits(v, width) float_fits(v, width)
/* Of numbers. */
#define RULE_pow2(x) is_power_of_two(x)
#define RULE_log2(x) highest_bit(x)
#define RULE_mask(x) low_mask((unsigned)(x))
/* Of the target. */
#define RULE_has(op, width) (b->shader->lowering && !lower_lacks(b->shader->lowering, op, width))

#endif
