/* An Invariant output, computed in steps that round and that tempt inexact rules. Vulkan leaves its value
 * open, but it must be the same in the bare program, which has only these steps.
 *
 * In the full program a step may have bystanders: a NoContraction twin, another use of its result, or a store
 * that hides a constant from the optimizer. They end in an output that nobody compares. */
#include "generator.h"

enum { INPUTS = 3, MOST_STEPS = 16, TABLE_LENGTH = 4 };

typedef struct Steps {
    Generator *g;
    uint32_t values[INPUTS + MOST_STEPS], count;
    uint32_t table, bystanders;
} Steps;

/* Draws alike in the full and the bare program. */
static bool has_bystander(Generator *g, uint32_t odds)
{
    return !below(g, odds) && !g->wishes->bare;
}

static void stand_by(Steps *s, uint32_t value)
{
    s->bystanders = MAKE(s->g, SpvOpBitwiseXor, s->g->types[U32], s->bystanders,
                         MAKE(s->g, SpvOpBitcast, s->g->types[U32], value));
}

/* The list has an opcode, a type and operands. */
static uint32_t step(Steps *s, List list)
{
    Generator *g = s->g;
    bool has_twin = has_bystander(g, 4), is_shared = has_bystander(g, 4);
    uint32_t ids[2] = {make_list(g, list), has_twin ? make_list(g, list) : 0};
    uint32_t own = below(g, 2) && has_twin;
    if (has_twin) {
        DECORATE(g, ids[!own], SpvDecorationNoContraction);
        stand_by(s, ids[!own]);
    }
    if (is_shared)
        stand_by(s, ids[own]);
    if (g->relaxed)
        DECORATE(g, ids[own], SpvDecorationRelaxedPrecision);
    return ids[own];
}

#define STEP(s, opcode, ...) step(s, LIST((s)->g, opcode, (s)->g->types[F32], __VA_ARGS__))
#define GLSL_STEP(s, ...) STEP(s, SpvOpExtInst, (s)->g->glsl, __VA_ARGS__)

static uint32_t table_element(Steps *s, uint32_t index)
{
    return MAKE(s->g, SpvOpAccessChain, pointer_to(s->g, SpvStorageClassPrivate, s->g->types[F32]), s->table,
                index);
}

static uint32_t some_number(Steps *s)
{
    static const double numbers[] = {0.3, 0.7, 1, 2, 3, -1.1, 4096};
    Generator *g = s->g;
    uint32_t number = real(g, F32, numbers[below(g, COUNT_OF(numbers))]);
    if (below(g, 3))
        return number;
    DO(g, SpvOpStore, table_element(s, constant(g, U32, TABLE_LENGTH - 1)), number);
    if (has_bystander(g, 2)) {
        uint32_t index = WITH_CONSTANT(g, SpvOpUMod, U32, load(g, U32, g->lane), TABLE_LENGTH - 1);
        DO(g, SpvOpStore, table_element(s, index), s->values[0]);
    }
    return load(g, F32, table_element(s, constant(g, U32, TABLE_LENGTH - 1)));
}

static uint32_t some_value(Steps *s)
{
    return s->values[below(s->g, s->count)];
}

static uint32_t next_value(Steps *s)
{
    Generator *g = s->g;
    uint32_t x = s->values[s->count - 1], y = some_value(s), number = some_number(s);
    switch (below(g, 10)) {
    case 0:
        return STEP(s, SpvOpFSub, STEP(s, SpvOpFAdd, x, number), number);
    case 1:
        return STEP(s, SpvOpFMul, STEP(s, SpvOpFMul, x, number), real(g, F32, 0.3));
    case 2:
        return STEP(s, SpvOpFAdd, STEP(s, SpvOpFMul, x, y), some_value(s));
    case 3:
        return STEP(s, SpvOpFSub, STEP(s, SpvOpFAdd, x, y), y);
    case 4:
        return STEP(s, SpvOpFDiv, x, STEP(s, SpvOpFDiv, number, real(g, F32, 7)));
    case 5:
        return GLSL_STEP(s, ONE_OF(g, GLSLstd450FMix, GLSLstd450Fma), x, y, number);
    case 6:
        return STEP(s, SpvOpFAdd, x, GLSL_STEP(s, ONE_OF(g, GLSLstd450Sin, GLSLstd450Cos), number));
    case 7:
        return GLSL_STEP(s, GLSLstd450Pow,
                         STEP(s, SpvOpFAdd, GLSL_STEP(s, GLSLstd450Fract, x), real(g, F32, 1)),
                         real(g, F32, 2 + below(g, 3)));
    case 8: {
        uint32_t again = STEP(s, SpvOpFSub, STEP(s, SpvOpFAdd, y, number), number);
        Detour detour = begin_detour(g, MAKE(g, SpvOpFOrdLessThan, g->types[BOOL], again, y), true);
        return end_detour(g, detour, F32, x, MAKE(g, SpvOpFMul, g->types[F32], x, real(g, F32, 0.7)));
    }
    default:
        return STEP(s, ONE_OF(g, SpvOpFAdd, SpvOpFMul), x, below(g, 2) ? y : number);
    }
}

static uint32_t add_output(Generator *g, uint32_t type, uint32_t location)
{
    uint32_t variable = global(g, SpvStorageClassOutput, type, false);
    DECORATE(g, variable, SpvDecorationLocation, location);
    DECORATE(g, variable, SpvDecorationFlat);
    return variable;
}

void write_invariant(Generator *g)
{
    uint32_t type = g->types[F32], word = g->types[U32];
    uint32_t array = DECLARE(g, SpvOpTypeArray, 0, type, constant(g, U32, TABLE_LENGTH));
    Steps s = {.g = g, .bystanders = constant(g, U32, 0)};
    s.table = global(g, SpvStorageClassPrivate, array, true);
    for (; s.count < INPUTS; s.count++) {
        uint32_t bits =
            load(g, U32, word_pointer(g, SpvStorageClassPushConstant, g->push, constant(g, U32, s.count)));
        if (below(g, 4))
            bits = MAKE(g, SpvOpIMul, word, bits, WITH_CONSTANT(g, SpvOpIAdd, U32, load(g, U32, g->lane), 1));
        /* From 1 to 2. */
        bits = WITH_CONSTANT(g, SpvOpBitwiseOr, U32, WITH_CONSTANT(g, SpvOpShiftRightLogical, U32, bits, 9),
                             0x3f800000);
        s.values[s.count] = MAKE(g, SpvOpBitcast, type, bits);
    }
    for (uint32_t steps = 1 + below(g, MOST_STEPS); steps--; s.count++)
        s.values[s.count] = next_value(&s);
    uint32_t output = add_output(g, vector_of(g, F32, 4), INVARIANT_LOCATION);
    DECORATE(g, output, SpvDecorationInvariant);
    DO(g, SpvOpStore, output,
       MAKE(g, SpvOpCompositeConstruct, vector_of(g, F32, 4), s.values[s.count - 1], some_value(&s),
            some_value(&s), some_value(&s)));
    DO(g, SpvOpStore, add_output(g, word, BYSTANDER_LOCATION), s.bystanders);
}
