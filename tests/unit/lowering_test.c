/* Lowers every arithmetic opcode at every width, on variable, constant and bounded operands, and checks that
 * the result has only what the target has and computes what the opcode does. */
#include "expression.h"

#include "lower/lower.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>
#undef fail

enum { VARIANTS = 12, DIVISION_VARIANTS = 150, SAMPLES = 60, FMA_SAMPLES = 300000 };

typedef struct Case {
    const Lowering *lowering;
    Options options;
    IrOp op;
    unsigned result_width, operand_width;
    uint64_t seed;
    unsigned failures;
} Case;

static bool is_transcendental(IrOp op)
{
    return op == IR_FEXP2 || op == IR_FLOG2 || op == IR_FSIN || op == IR_FCOS || op == IR_FSIN_TURNS ||
           op == IR_FCOS_TURNS;
}

static bool is_approximate(IrOp op)
{
    return ir_op_is(op, OP_APPROXIMATE);
}

static unsigned width_of(const Case *c, char letter)
{
    return letter == 'b' ? 1 : letter == 'w' ? 32 : c->operand_width;
}

static uint64_t random_operand(Case *c, char letter)
{
    if (letter == 'f')
        return random_float(&c->seed, c->operand_width, is_approximate(c->op));
    if (c->op == IR_LDEXP && random_next(&c->seed) % 2)
        return (uint32_t)(random_next(&c->seed) % 640 - 320);
    return random_bits(&c->seed, width_of(c, letter));
}

static bool is_legal(const Lowering *lowering, const Instr *instr)
{
    if (!(ir_generic_ops[instr->op].flags & OP_EVALUATES))
        return true;
    unsigned from = ir_src(instr, instr->op == IR_SELECT)->type.bits, to = instr->dests->type.bits;
    if (instr->op == IR_U2U || instr->op == IR_S2S)
        return to < 64 && (from < 64 || to == 32);
    if (strchr("IF", ir_generic_ops[instr->op].signature[0]))
        return from != 8 && to != 8 &&
               !(lowering->lacks[instr->op] & MAX(from, to) & W32 &&
                 (instr->op == IR_F2F_RTZ || !ir_op_is(instr->op, OP_CONVERTS)));
    return !lowering_lacks(lowering, instr->op, from);
}

static bool agree(const Case *c, Outcome expected, Outcome actual)
{
    char result = ir_generic_ops[c->op].signature[0];
    bool is_float = result == 'f' || result == 'F';
    return expected.is_undefined || same_bits(expected.bits, actual.bits, c->result_width, is_float) ||
           (is_float && is_approximate(c->op) &&
            (expected.is_special || nearly_same(expected, actual, c->result_width)));
}

static void check_variant(Context *context, void *data)
{
    Case *c = data;
    const char *letters = ir_generic_ops[c->op].signature + 2;
    Shader *shader = ir_shader_new(context, &c->options);
    shader->lowering = c->lowering;
    if (c->op == IR_FFMA || c->op == IR_FREXP_FRACT || c->op == IR_FREXP_EXP)
        shader->float_modes[1].denormals = DENORMALS_FLUSH;
    Builder b = ir_builder_append(shader);
    Value *srcs[3];
    for (unsigned k = 0; letters[k]; k++) {
        unsigned width = width_of(c, letters[k]), form = random_next(&c->seed) % 4;
        srcs[k] = k && form < 2 ? ir_const(&b, width, random_operand(c, letters[k]))
                                : expression_input(&b, k, width, false);
        if (form == 3 && letters[k] == 'i' && width == 32)
            srcs[k] = ir_op_imm(&b, IR_UMIN, srcs[k], random_bits(&c->seed, width));
    }
    const Value *plain = ir_alu(&b, c->op, ir_scalar(c->result_width), srcs);
    shader->simplify = lower_simplify;
    const Value *lowered = ir_alu(&b, c->op, plain->type, srcs);
    bool is_right = ir_same_type(plain->type, lowered->type);
    for (const Instr *instr = plain->def->next; instr; instr = instr->next)
        is_right &= is_legal(c->lowering, instr);
    Outcome *outcomes = NEW_ARRAY(&context->arena, Outcome, shader->value_count);
    uint64_t inputs[MAX_INPUTS] = {0};
    for (unsigned sample = 0; sample < SAMPLES && is_right; sample++) {
        for (unsigned k = 0; letters[k]; k++)
            inputs[k] = ir_is_const(srcs[k]) ? ir_const_bits(srcs[k]) : random_operand(c, letters[k]);
        /* A quotient goes wrong first beside a multiple of the divisor. */
        if (ir_op_is(c->op, OP_DIVIDES) && inputs[1] && sample % 2)
            inputs[0] = (inputs[0] - inputs[0] % inputs[1] - sample / 2 % 2) & low_mask(c->operand_width);
        expression_evaluate(shader, inputs, outcomes);
        is_right = agree(c, outcomes[plain->id], outcomes[lowered->id]);
    }
    if (!is_right)
        fail(context, STATUS_INTERNAL, "illegal, or wrong for %#llx, %#llx, %#llx",
             (unsigned long long)inputs[0], (unsigned long long)inputs[1], (unsigned long long)inputs[2]);
}

static bool is_well_typed(const Case *c)
{
    const char *signature = ir_generic_ops[c->op].signature;
    char operand = signature[c->op == IR_SELECT ? 3 : 2];
    unsigned from = c->operand_width, to = c->result_width;
    if (from != width_of(c, operand) || (from == 1 && operand != 'x') || (from < 16 && operand == 'f') ||
        (from == 64 && is_transcendental(c->op)))
        return false;
    if (c->op == IR_PACK || c->op == IR_HIGH)
        return c->op == IR_PACK ? to == from * 2 : from == to * 2;
    if (c->op == IR_F2F_RTE || c->op == IR_F2F_RTZ)
        return to >= 16 && to < from;
    if (signature[0] == 'I' || signature[0] == 'F')
        return to >= (signature[0] == 'F' ? 16 : 8) &&
               (to != from || (signature[0] == 'F') != (operand == 'f'));
    return to == width_of(c, signature[0]);
}

static void check_case(Case *c)
{
    unsigned variants = ir_op_is(c->op, OP_DIVIDES) ? DIVISION_VARIANTS : VARIANTS;
    Status status = STATUS_OK;
    for (unsigned variant = 0; variant < variants && status == STATUS_OK; variant++) {
        Context context;
        context_init(&context, NULL);
        c->options.unoptimized = variant % 3 == 0;
        status = context_run(&context, check_variant, c);
        if (status != STATUS_OK)
            printf("%s from %u to %u bits: %s\n", ir_generic_ops[c->op].name, c->operand_width,
                   c->result_width, context.message);
        context_release(&context);
    }
    c->failures += status != STATUS_OK;
}

static void check_all(const Lowering *lowering)
{
    static const unsigned widths[] = {1, 8, 16, 32, 64};
    Case c = {.lowering = lowering};
    for (c.op = 0; c.op < IR_OP_COUNT; c.op++) {
        for (unsigned i = 0;
             i < COUNT_OF(widths) * COUNT_OF(widths) && ir_generic_ops[c.op].flags & OP_EVALUATES; i++) {
            c.operand_width = widths[i % COUNT_OF(widths)];
            c.result_width = widths[i / COUNT_OF(widths)];
            if (is_well_typed(&c))
                check_case(&c);
        }
    }
    assert_int_equal(c.failures, 0);
}

static void a_target_that_names_nothing(void **state)
{
    (void)state;
    check_all(&(Lowering){0});
}

static void a_target_that_lacks_all_it_may(void **state)
{
    (void)state;
    static const IrOp lacking[] = {
        IR_UMUL_HIGH,  IR_SMUL_HIGH,   IR_UADD_SAT,  IR_SADD_SAT, IR_IABS,  IR_UBFE, IR_SBFE,
        IR_BIT_SELECT, IR_FIND_LSB,    IR_FIND_SMSB, IR_UDOT4,    IR_SDOT4, IR_FFMA, IR_FDIV,
        IR_FSAT,       IR_FCEIL,       IR_FTRUNC,    IR_FFRACT,   IR_FSQRT, IR_FSIN, IR_FCOS_TURNS,
        IR_LDEXP,      IR_FREXP_FRACT, IR_FREXP_EXP, IR_F2F_RTZ,  IR_PACK,  IR_HIGH, IR_FMAD};
    Lowering lowering = {0};
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_op_is(op, OP_INTEGER | OP_FLOAT) ||
            (ir_op_is(op, OP_CONVERTS) && !(ir_takes_float(op, 0) && ir_gives_float(op))))
            lowering.lacks[op] = W16;
    }
    lowering.lacks[IR_SELECT] = W1 | W16;
    for (unsigned i = 0; i < COUNT_OF(lacking); i++)
        lowering.lacks[lacking[i]] |= W32;
    lowering.lacks[IR_FTRUNC] = lowering.lacks[IR_FCEIL] = lowering.lacks[IR_FSAT] = W_ALL;
    check_all(&lowering);
}

/* Exponents are near each other, and fractions have long runs of equal bits, which puts sums beside ties. */
static uint64_t float_near(uint64_t *seed, int exponent)
{
    uint64_t field = (uint64_t)MAX(MIN(exponent + 127, 254), 1);
    return (random_next(seed) & 1) << 31 | field << 23 | random_bits(seed, 23);
}

static void compare_with_fmaf(Context *context, void *data)
{
    (void)data;
    Shader *shader = ir_shader_new(context, &(Options){0});
    shader->lowering = &(Lowering){.lacks = {[IR_FFMA] = W32, [IR_LDEXP] = W32, [IR_FREXP_FRACT] = W32}};
    shader->float_modes[1].denormals = DENORMALS_FLUSH;
    Builder b = ir_builder_append(shader);
    Value *srcs[3];
    for (unsigned k = 0; k < 3; k++)
        srcs[k] = expression_input(&b, k, 32, false);
    shader->simplify = lower_simplify;
    const Value *fused = ir_alu(&b, IR_FFMA, ir_scalar(32), srcs);
    Outcome *outcomes = NEW_ARRAY(&context->arena, Outcome, shader->value_count);
    uint64_t seed = 1;
    for (unsigned sample = 0; sample < FMA_SAMPLES; sample++) {
        int first = (int)(random_next(&seed) % 254) - 126, total = (int)(random_next(&seed) % 300) - 160;
        uint64_t inputs[MAX_INPUTS] = {float_near(&seed, first)};
        inputs[1] = float_near(&seed, total - first);
        inputs[2] = float_near(&seed, total + (int)(random_next(&seed) % 110) - 75);
        expression_evaluate(shader, inputs, outcomes);
        float host = fmaf(f32_from_bits((uint32_t)inputs[0]), f32_from_bits((uint32_t)inputs[1]),
                          f32_from_bits((uint32_t)inputs[2]));
        /* Whether the largest denormal is flushed or rounded up is open. */
        if (fabsf(host) != nextafterf(FLT_MIN, 0))
            assert_int_equal(outcomes[fused->id].bits, float_flush(f32_to_bits(host), 32));
    }
}

static void a_lacking_fma_is_the_hosts(void **state)
{
    (void)state;
    Context context;
    context_init(&context, NULL);
    assert_int_equal(context_run(&context, compare_with_fmaf, NULL), STATUS_OK);
    context_release(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_target_that_names_nothing),
                                       cmocka_unit_test(a_target_that_lacks_all_it_may),
                                       cmocka_unit_test(a_lacking_fma_is_the_hosts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
