/* A fused multiply-add for a target that has none. The product and its sum with the addend are kept exact,
 * each as two floats, and the small parts are added with rounding to odd, so that only the last sum rounds
 * (Boldo and Melquiond, "Emulation of FMA and Correctly Rounded Sums: Proved Algorithms Using Rounding to
 * Odd"). The builder must be exact, and 32-bit arithmetic must round to even. */
#include "lower/lower.h"

enum { FRACTION_BITS = 23, SIGN_BIT = 31, FREXP_BIAS = 126 };

/* A number as the nearest float, and what that leaves. */
typedef struct Expansion {
    Value *high, *low;
} Expansion;

static Value *add(Builder *b, Value *x, Value *y)
{
    return ir_op2(b, IR_FADD, x, y);
}

static Value *subtract(Builder *b, Value *x, Value *y)
{
    return add(b, x, ir_op1(b, IR_FNEG, y));
}

/* Knuth's TwoSum. */
static Expansion exact_sum(Builder *b, Value *x, Value *y)
{
    Value *sum = add(b, x, y), *y_share = subtract(b, sum, x), *x_share = subtract(b, sum, y_share);
    Value *x_lost = subtract(b, x, x_share);
    return (Expansion){sum, add(b, x_lost, subtract(b, y, y_share))};
}

/* Dekker's product: factors cut into 12 bits each multiply exactly. */
static Expansion exact_product(Builder *b, Value *x, Value *y)
{
    Value *pieces[2][2];
    for (unsigned i = 0; i < 2; i++) {
        Value *factor = i ? y : x;
        pieces[i][0] = ir_op_imm(b, IR_AND, factor, 0xfffff000);
        pieces[i][1] = subtract(b, factor, pieces[i][0]);
    }
    Value *product = ir_op2(b, IR_FMUL, x, y), *rest = ir_op1(b, IR_FNEG, product);
    for (unsigned i = 0; i < 4; i++)
        rest = add(b, rest, ir_op2(b, IR_FMUL, pieces[0][i / 2], pieces[1][i % 2]));
    return (Expansion){product, rest};
}

/* An inexact sum is cut toward zero and gets its last bit set. What an infinite one leaves is NaN. */
static Value *sum_rounded_to_odd(Builder *b, Value *x, Value *y)
{
    Expansion sum = exact_sum(b, x, y);
    Value *went_outward = ir_op_imm(b, IR_USHR, ir_op2(b, IR_XOR, sum.high, sum.low), SIGN_BIT);
    Value *odd = ir_op_imm(b, IR_OR, ir_op2(b, IR_ISUB, sum.high, went_outward), 1);
    Value *zero = ir_float(b, 32, 0);
    Value *inexact = ir_op2(b, IR_FLT, zero, ir_op1(b, IR_FABS, sum.low));
    return ir_op3(b, IR_SELECT, inexact, odd, sum.high);
}

static Value *fuse_halves(Builder *b, Value *const *srcs)
{
    Value *wide[3];
    for (unsigned i = 0; i < 3; i++)
        wide[i] = ir_convert(b, IR_F2F, 32, srcs[i]);
    return ir_convert(b, IR_F2F, 16, sum_rounded_to_odd(b, ir_op2(b, IR_FMUL, wide[0], wide[1]), wide[2]));
}

/* Unlike frexp_exp, it makes zero the smallest of all. */
static Value *exponent_field(Builder *b, Value *x)
{
    return ir_op_imm(b, IR_AND, ir_op_imm(b, IR_USHR, x, FRACTION_BITS), 0xff);
}

/* The work is done near 1, where nothing overflows or is flushed, and the result is scaled back. An addend
 * far above the product is the result, and of one far below only the sign counts, so the distance between
 * the two is clamped. */
static Value *fuse_singles(Builder *b, Value *const *srcs)
{
    enum { FAR_ABOVE = 28, FAR_BELOW = -64, BIAS = 127 };
    Value *fractions[3], *fields[3];
    for (unsigned i = 0; i < 3; i++) {
        fractions[i] = ir_op1(b, IR_FREXP_FRACT, srcs[i]);
        fields[i] = exponent_field(b, srcs[i]);
    }
    Value *product_field = ir_op_imm(b, IR_ISUB, ir_op2(b, IR_IADD, fields[0], fields[1]), FREXP_BIAS);
    Value *distance = ir_op_imm(b, IR_SMIN, ir_op2(b, IR_ISUB, fields[2], product_field), FAR_ABOVE);
    Value *scale = ir_op_imm(b, IR_ISUB, ir_op2(b, IR_ISUB, fields[2], distance), FREXP_BIAS);
    distance = ir_op_imm(b, IR_SMAX, distance, (uint32_t)FAR_BELOW);
    Value *addend = ir_op2(b, IR_FMUL, fractions[2],
                           ir_op_imm(b, IR_SHL, ir_op_imm(b, IR_IADD, distance, BIAS), FRACTION_BITS));

    Expansion product = exact_product(b, fractions[0], fractions[1]);
    Expansion sum = exact_sum(b, product.high, addend);
    Value *fused = ir_op2(b, IR_LDEXP, add(b, sum.high, sum_rounded_to_odd(b, sum.low, product.low)), scale);

    /* With a zero factor, an infinity or a NaN there is nothing to round. */
    Value *zero = ir_float(b, 32, 0);
    Value *is_finite = ir_op2(b, IR_FEQ, sum.low, sum.low);
    Value *rounds = ir_op2(b, IR_AND, is_finite, ir_op2(b, IR_FNE, product.high, zero));
    return ir_op3(b, IR_SELECT, rounds, fused, add(b, product.high, srcs[2]));
}

Value *lower_fma(Builder *b, Value *const *srcs)
{
    return srcs[0]->type.bits == 16 ? fuse_halves(b, srcs) : fuse_singles(b, srcs);
}
