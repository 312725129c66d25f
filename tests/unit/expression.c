/* Random operands, and the evaluation of a block of arithmetic. */
#include "expression.h"

#include "ir/evaluate.h"

#include <math.h>

uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*seed ^ *seed >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 29;
}

uint64_t random_bits(uint64_t *seed, unsigned width)
{
    uint64_t any = random_next(seed), pick = random_next(seed);
    unsigned place = (pick >> 8) % width, other = (pick >> 16) % width;
    uint64_t bit = UINT64_C(1) << place;
    const uint64_t choices[] = {any % 3,
                                any % 9,
                                place,
                                width / 2,
                                width - 1 - any % 2,
                                any % 40,
                                bit,
                                bit - 1,
                                (bit - 1) << other,
                                0 - bit,
                                0 - any % 4,
                                any >> (63 - place),
                                any & (0 - bit),
                                low_mask(width - 1) + any % 3,
                                any,
                                low_mask(width / 2),
                                place & ~7u};
    return choices[pick % 251 % COUNT_OF(choices)] & low_mask(width);
}

uint64_t random_float(uint64_t *seed, unsigned width, bool moderate)
{
    static const double edges[] = {0,   1,     0.5,    2,      1.5,    2.5,      3,
                                   255, 65504, 0x1p31, 0x1p32, 0x1p63, INFINITY, NAN};
    uint64_t any = random_next(seed), pick = random_next(seed), sign = (pick >> 8 & 1) << (width - 1);
    switch (moderate ? 0 : pick % 5) {
    case 0:
        return sign | float_encode(0.25 + (double)(any % 100000) / 40000, width, ROUND_EVEN);
    case 1:
        return sign |
               float_encode(ldexp((double)(any >> 11), (int)(pick >> 16 & 63) - 54), width, ROUND_EVEN);
    case 2:
        return random_bits(seed, width);
    default:
        return sign | float_encode(edges[any % COUNT_OF(edges)], width, ROUND_EVEN);
    }
}

Value *expression_input(Builder *b, unsigned number, unsigned width, bool is_uniform)
{
    Value *zero = ir_const(b, 32, 0);
    InstrTemplate tmpl = {.op = IR_LOAD,
                          .type = ir_scalar(width),
                          .spaces = is_uniform ? SPACE_PUSH : SPACE_SCRATCH,
                          .imm.words = {number},
                          .src_count = 2,
                          .srcs = (Value *[]){zero, zero}};
    return ir_build(b, &tmpl);
}

static bool is_undefined(const Instr *instr, const uint64_t srcs[3])
{
    unsigned width = instr->dests->type.bits, is_signed = instr->op == IR_F2S;
    if (ir_op_is(instr->op, OP_DIVIDES))
        return !srcs[1];
    if ((instr->op != IR_F2U && instr->op != IR_F2S) || width == 32)
        return false;
    double number = trunc(float_decode(srcs[0], ir_src(instr, 0)->type.bits)),
           limit = ldexp(1, (int)(width - is_signed));
    return !(number < limit && number >= (is_signed ? -limit : 0));
}

static void note_float(Outcome *outcome, uint64_t bits, unsigned width)
{
    double number = fabs(float_decode(bits, width));
    outcome->is_special |= !isfinite(number);
    outcome->magnitude = fmax(outcome->magnitude, number);
}

static Outcome evaluate(const Shader *shader, const Instr *instr, const Outcome *outcomes)
{
    const char *signature = ir_generic_ops[instr->op].signature;
    if (instr->op == IR_SELECT && !outcomes[ir_src(instr, 0)->id].is_undefined)
        return outcomes[ir_src(instr, outcomes[ir_src(instr, 0)->id].bits ? 1 : 2)->id];
    Outcome outcome = {0};
    uint64_t srcs[3] = {0};
    for (unsigned i = 0; i < instr->src_count; i++) {
        const Outcome *src = &outcomes[ir_src(instr, i)->id];
        srcs[i] = src->bits;
        outcome.is_undefined |= src->is_undefined;
        outcome.is_special |= src->is_special;
        outcome.magnitude = MAX(outcome.magnitude, src->magnitude);
        if (signature[2 + i] == 'f')
            note_float(&outcome, srcs[i], ir_src(instr, i)->type.bits);
    }
    Type type = instr->dests->type;
    outcome.is_undefined |= is_undefined(instr, srcs);
    outcome.bits = ir_evaluate(instr->op, type, ir_src(instr, instr->op == IR_SELECT)->type.bits, srcs,
                               shader->float_modes);
    if (signature[0] == 'f' || signature[0] == 'F')
        note_float(&outcome, outcome.bits, type.bits);
    return outcome;
}

void expression_evaluate(const Shader *shader, const uint64_t inputs[MAX_INPUTS], Outcome *outcomes)
{
    IR_FOR_INSTRS (instr, shader->first) {
        Outcome *outcome = &outcomes[instr->dests->id];
        if (instr->op == IR_LOAD)
            *outcome = (Outcome){.bits = inputs[instr->imm.words[0]]};
        else if (!instr->src_count)
            *outcome = (Outcome){.bits = ir_const_bits(instr->dests), .is_undefined = instr->op == IR_UNDEF};
        else
            *outcome = evaluate(shader, instr, outcomes);
    }
}

bool same_bits(uint64_t a, uint64_t b, unsigned width, bool is_float)
{
    return a == b || (is_float && isnan(float_decode(a, width)) && isnan(float_decode(b, width)));
}

bool nearly_same(Outcome expected, Outcome actual, unsigned width)
{
    double tolerance = fmax(fmax(expected.magnitude, actual.magnitude), 1) * (width == 16 ? 0x1p-7 : 0x1p-20);
    return fabs(float_decode(expected.bits, width) - float_decode(actual.bits, width)) <= tolerance;
}
