/* Short chains of the idioms that rewrite rules and combiners look for. They share operands, change width
 * on the way, and may work on pairs.
 *
 * Floats here are of two sorts. Loose ones are kept so short that nothing rounds, whatever is rewritten.
 * Strict ones round, and may be infinite, NaN or -0: the program has the float controls that define all that,
 * and each operation is NoContraction. They come near zero only if the program keeps denormals. */
#include "generator.h"

#include <math.h>

/* In postfix. a, b and c are operands; the other single characters are in integer_literal(). */
static const char *const COMMON[] = {"a b +",
                                     "a k +",
                                     "k a -",
                                     "a b *",
                                     "a k *",
                                     "a neg",
                                     "a abs",
                                     "a b min",
                                     "a b max",
                                     "a k min",
                                     "a k max",
                                     "a b + a -",
                                     "a b - b +",
                                     "a b + c +",
                                     "a k + b +",
                                     "a b * c +",
                                     "c a b * -",
                                     "a k * a +",
                                     "a k * b k * +",
                                     "a b * a c * +",
                                     "a k * j + k *",
                                     "a neg b neg *",
                                     "a neg k *",
                                     "a abs b neg +",
                                     "a b min c min",
                                     "a b max c max",
                                     "a b min c max",
                                     "a b max c min",
                                     "a k max j min",
                                     "a k min j max",
                                     "a a neg max",
                                     "a b cmp a b ?",
                                     "a b cmp b a ?",
                                     "a k cmp b c ?",
                                     "k a cmp k j ?",
                                     "a b cmp 1 0 ? c *",
                                     "a b cmp 1 0 ? c +",
                                     "a 0 cmp a neg a ?",
                                     "a b - 0 cmp b c ?",
                                     "a k + j cmp a b ?",
                                     "a neg b neg cmp a neg c neg ?",
                                     "a neg k cmp b c ?",
                                     "a abs 0 cmp b c ?",
                                     "a b cmp ! a c ?",
                                     "a c cmp b c cmp both a b ?",
                                     "c a cmp c b cmp both ! a b ?",
                                     "a k cmp a j cmp both b c ?",
                                     "a 0 cmp b 0 cmp both k c ?",
                                     "a 0 cmp a b cmp both a c ?",
                                     "a b cmp b c cmp a c ? c ?",
                                     "a b cmp k j ? k cmp b c ?"};
static const char *const INTEGER[] = {"a ~",
                                      "a b bit",
                                      "a m bit",
                                      "a k bit",
                                      "a s <<",
                                      "a s >>",
                                      "a b w & <<",
                                      "a b w & >>",
                                      "a d /",
                                      "a m & d /",
                                      "a s >> m &",
                                      "a m & s >>",
                                      "a s << t >>",
                                      "a s >> t <<",
                                      "a s << s >>",
                                      "a m & s <<",
                                      "a s << b +",
                                      "a b + s <<",
                                      "a s << b |",
                                      "a s << b s << +",
                                      "a b ^ c +",
                                      "a b bit c bit",
                                      "a ~ b bit",
                                      "a b bit ~",
                                      "a ~ b ~ bit",
                                      "a b bit a bit",
                                      "a m & b m ~ & |",
                                      "a c & b c ~ & |",
                                      "a s << a r >> |",
                                      "a s << b r >> |",
                                      "a x & b x & *",
                                      "a x & b x & * c +",
                                      "a 8 << 8 >> b 8 << 8 >> * c +",
                                      "a m & k + s >>",
                                      "a m & k * s >>",
                                      "a m & b + l &",
                                      "a m & k + j cmp a b ?",
                                      "a m & 0 cmp b c ?",
                                      "a s >> 0 cmp b c ?",
                                      "a l & b l & s << |",
                                      "a s >> l & b t >> l & +",
                                      "a s >> l & b t >> l & *",
                                      "a s >> l & b min",
                                      "a s >> l & b cmp a c ?",
                                      "a a m & -",
                                      "1 a w & << 1 - b &",
                                      "a b w & >> l &"};
static const char *const FLOAT[] = {
    "a round",       "a a round -",       "a 0 max 1 min", "a 1 min 0 max",     "a b * 0 max 1 min",
    "a b + k *",     "a b c fma",         "a k b fma",     "a neg b neg c fma", "a abs b abs *",
    "a a * 0 max",   "a b * neg c abs +", "a b * abs c +", "a b * b c * + a +", "a b cmp 1 0 ? c b - * b +",
    "a round round", "a b dot",           "a b dot c +",   "a k * round"};

/* What an operator does to the range of a float. */
typedef enum Effect { KEEPS, ADDS, MULTIPLIES, FUSES, DOTS, JOINS, ROUNDS, COMPARES } Effect;

enum { GLSL = 1 << 16, VARIANTS = 12 };

typedef struct Operator {
    const char *name;
    uint32_t arity;
    Effect effect;
    uint32_t opcodes[2][VARIANTS]; /* on integers, on floats; up to the first 0 */
} Operator;

static const Operator OPERATORS[] = {
    {"+", 2, ADDS, {{SpvOpIAdd}, {SpvOpFAdd}}},
    {"-", 2, ADDS, {{SpvOpISub}, {SpvOpFSub}}},
    {"*", 2, MULTIPLIES, {{SpvOpIMul}, {SpvOpFMul}}},
    {"neg", 1, KEEPS, {{SpvOpSNegate}, {SpvOpFNegate}}},
    {"abs", 1, KEEPS, {{GLSL | GLSLstd450SAbs}, {GLSL | GLSLstd450FAbs}}},
    {"min", 2, JOINS, {{GLSL | GLSLstd450UMin, GLSL | GLSLstd450SMin}, {GLSL | GLSLstd450NMin}}},
    {"max", 2, JOINS, {{GLSL | GLSLstd450UMax, GLSL | GLSLstd450SMax}, {GLSL | GLSLstd450NMax}}},
    {"?", 3, JOINS, {{SpvOpSelect}, {SpvOpSelect}}},
    {"cmp",
     2,
     COMPARES,
     {{SpvOpIEqual, SpvOpINotEqual, SpvOpULessThan, SpvOpSLessThan, SpvOpUGreaterThan, SpvOpSGreaterThan,
       SpvOpULessThanEqual, SpvOpSLessThanEqual, SpvOpUGreaterThanEqual, SpvOpSGreaterThanEqual},
      {SpvOpFOrdEqual, SpvOpFUnordEqual, SpvOpFOrdNotEqual, SpvOpFUnordNotEqual, SpvOpFOrdLessThan,
       SpvOpFUnordLessThan, SpvOpFOrdGreaterThan, SpvOpFUnordGreaterThan, SpvOpFOrdLessThanEqual,
       SpvOpFUnordLessThanEqual, SpvOpFOrdGreaterThanEqual, SpvOpFUnordGreaterThanEqual}}},
    {"both", 2, COMPARES, {{SpvOpLogicalAnd, SpvOpLogicalOr}, {SpvOpLogicalAnd, SpvOpLogicalOr}}},
    {"!", 1, COMPARES, {{SpvOpLogicalNot}, {SpvOpLogicalNot}}},
    {"~", 1, KEEPS, {{SpvOpNot}}},
    {"&", 2, KEEPS, {{SpvOpBitwiseAnd}}},
    {"|", 2, KEEPS, {{SpvOpBitwiseOr}}},
    {"^", 2, KEEPS, {{SpvOpBitwiseXor}}},
    {"bit", 2, KEEPS, {{SpvOpBitwiseAnd, SpvOpBitwiseOr, SpvOpBitwiseXor}}},
    {"<<", 2, KEEPS, {{SpvOpShiftLeftLogical}}},
    {">>", 2, KEEPS, {{SpvOpShiftRightLogical, SpvOpShiftRightArithmetic}}},
    {"/", 2, KEEPS, {{SpvOpUDiv, SpvOpUMod, SpvOpSDiv}}},
    {"fma", 3, FUSES, {{0}, {GLSL | GLSLstd450Fma}}},
    {"dot", 2, DOTS, {{0}, {SpvOpFMul}}},
    {"round",
     1,
     ROUNDS,
     {{0},
      {GLSL | GLSLstd450Floor, GLSL | GLSLstd450Floor, GLSL | GLSLstd450Ceil, GLSL | GLSLstd450Trunc,
       GLSL | GLSLstd450RoundEven}}},
};

/* A finite float is a multiple of `step`, and is 0 or has a magnitude from `least` to `most`. */
typedef struct Term {
    uint32_t id;
    Kind kind;
    double step, least, most;
} Term;

enum { OPERANDS = 3, MOST_IDIOMS = 16 };

typedef struct Chain {
    Generator *g;
    Kind kind;
    uint32_t components, count;
    bool strict, vague_zeros; /* some operation has left the sign of a zero open */
    Term terms[OPERANDS + MOST_IDIOMS];
} Chain;

/* Whether Vulkan defines the value. */
static bool fits(const Chain *chain, Term term)
{
    double least_normal = term.kind == F16 ? 0x1p-14 : 0x1p-126;
    if (!is_float(term.kind))
        return true;
    if (chain->strict)
        return term.least >= least_normal || chain->g->denormals == SpvExecutionModeDenormPreserve;
    return term.step >= 0x1p-10 &&
           term.most / fmin(term.step, 1) <= (term.kind == F16 || chain->g->relaxed ? 0x1p9 : 0x1p22);
}

static uint32_t shift_amount(Generator *g, unsigned bits)
{
    return below(g, 2) && bits > 8 ? 8 + 8 * below(g, bits / 8 - 1) : 1 + below(g, bits - 1);
}

static uint64_t integer_literal(Generator *g, Kind kind, char name)
{
    unsigned bits = bits_of(kind);
    uint32_t shift = shift_amount(g, bits);
    switch (name) {
    case 's': /* shift counts */
    case 't':
        return shift;
    case 'r':
        return bits - shift;
    case 'w':
        return bits - 1;
    case '8':
        return bits / 4;
    case 'l': /* masks */
        return low_mask(shift);
    case 'm':
        return low_mask(shift) << (below(g, 2) ? 0 : shift_amount(g, bits));
    case 'x':
        return low_mask(23 + shift % 3);
    case 'd': /* a divisor */
        return 2 + below(g, 100);
    case '0':
    case '1':
        return name == '1';
    default:
        return some_bits(g, kind);
    }
}

static double float_literal(Chain *chain, char name)
{
    static const double values[] = {0,    -0.0,     1,         -1, 2, -2, 4, 0.5, 0.25, 3, /* strict: */ 0.3,
                                    -7.7, INFINITY, -INFINITY, NAN};
    return name == '0' || name == '1' ? name == '1'
                                      : values[below(chain->g, chain->strict ? COUNT_OF(values) : 10)];
}

/* A name has one value in an idiom, which `seed` stands for. `r` goes with `s`. */
static Term literal(Chain *chain, char name, uint64_t seed)
{
    Generator *g = chain->g;
    uint64_t outer = g->random;
    uint32_t parts[2];
    Term term = {.kind = chain->kind, .step = 1, .least = 1, .most = 1};
    for (uint32_t i = 0; i < chain->components; i++) {
        g->random = seed + 2 * (name == 'r' ? 's' : name) + (i & seed);
        if (!is_float(chain->kind)) {
            parts[i] = constant(g, chain->kind, integer_literal(g, chain->kind, name));
            continue;
        }
        double value = float_literal(chain, name);
        parts[i] = real(g, chain->kind, value);
        term.least = value != 0 && fabs(value) < 1 ? 0.25 : term.least;
        term.most = fmax(term.most, fabs(value));
        term.step = chain->strict ? ldexp(term.least, -(int)fraction_bits(chain->kind)) : term.least;
    }
    g->random = outer;
    term.id = compose(g, SpvOpConstantComposite, chain->kind, parts, chain->components);
    return term;
}

static uint32_t emit(Chain *chain, uint32_t opcode, Kind kind, const Term *from, uint32_t arity)
{
    Generator *g = chain->g;
    uint32_t words[5] = {g->glsl, opcode & ~GLSL}, type = vector_of(g, kind, chain->components);
    for (uint32_t i = 0; i < arity; i++)
        words[2 + i] = from[i].id;
    chain->vague_zeros |= opcode > GLSL && opcode != (GLSL | GLSLstd450FAbs);
    uint32_t id = opcode & GLSL ? make(g, SpvOpExtInst, type, words, 2 + arity)
                                : make(g, opcode, type, words + 2, arity);
    if (chain->strict && is_float(kind) && opcode != SpvOpSelect)
        DECORATE(g, id, SpvDecorationNoContraction);
    if (g->relaxed && kind == F32)
        DECORATE(g, id, SpvDecorationRelaxedPrecision);
    return id;
}

static Term range_after(Effect effect, const Term *from, uint32_t arity)
{
    Term x = from[arity > 1 ? arity - 2 : 0], y = from[arity - 1];
    if (effect == FUSES)
        x = range_after(MULTIPLIES, from, 2);
    double step = fmin(x.step, y.step);
    switch (effect) {
    case ADDS:
    case FUSES:
        return (Term){0, y.kind, step, step, x.most + y.most};
    case MULTIPLIES:
        return (Term){0, y.kind, x.step * y.step, x.least * y.least, x.most * y.most};
    case DOTS:
        return (Term){0, y.kind, x.step * y.step, x.step * y.step, 2 * x.most * y.most};
    case JOINS:
        return (Term){0, y.kind, step, fmin(x.least, y.least), fmax(x.most, y.most)};
    case ROUNDS:
        return (Term){0, y.kind, 1, 1, y.most + 1};
    case COMPARES:
        return (Term){.kind = BOOL};
    default:
        return y;
    }
}

/* Gives the last operand in place of a result that Vulkan would leave open. */
static Term apply(Chain *chain, const Operator *op, const Term *from, uint32_t variant)
{
    const uint32_t *opcodes = op->opcodes[is_float(chain->kind)];
    uint32_t count = 1;
    while (count < VARIANTS && opcodes[count])
        count++;
    Term result = range_after(op->effect, from, op->arity);
    bool must_fuse = op->effect == FUSES && chain->g->fma;
    bool may_round_twice = (op->effect == FUSES && !must_fuse) || op->effect == DOTS;
    if (!fits(chain, result) || (chain->strict && may_round_twice))
        return from[op->arity - 1];
    if (chain->strict)
        result.step = fmax(result.step, ldexp(result.least, -(int)fraction_bits(chain->kind)));
    if (op->effect == DOTS && chain->components == 2) {
        uint32_t sum = MAKE(chain->g, SpvOpDot, chain->g->types[result.kind], from[0].id, from[1].id);
        result.id = compose(chain->g, SpvOpCompositeConstruct, result.kind, (uint32_t[]){sum, sum}, 2);
    } else {
        result.id =
            emit(chain, must_fuse ? NewerOpFmaKHR : opcodes[variant % count], result.kind, from, op->arity);
    }
    return result;
}

/* In the chain's present width, and perhaps with its halves changed round. */
static Term fetch(Chain *chain, uint32_t index)
{
    Generator *g = chain->g;
    Term from = chain->terms[index], term = from;
    term.kind = chain->kind;
    if (!fits(chain, term))
        return literal(chain, '1', 0);
    if (from.kind != term.kind)
        term.id = emit(chain, is_float(term.kind) ? SpvOpFConvert : ONE_OF(g, SpvOpUConvert, SpvOpSConvert),
                       term.kind, &from, 1);
    if (chain->components == 2 && !below(g, 4))
        term.id = MAKE(g, SpvOpVectorShuffle, vector_of(g, term.kind, 2), term.id, term.id, below(g, 2),
                       below(g, 2));
    return term;
}

static Term idiom(Chain *chain)
{
    Generator *g = chain->g;
    const char *text = below(g, 2)              ? COMMON[below(g, COUNT_OF(COMMON))]
                       : !is_float(chain->kind) ? INTEGER[below(g, COUNT_OF(INTEGER))]
                       : below(g, 2)            ? FLOAT[below(g, COUNT_OF(FLOAT))]
                                                : COMMON[below(g, COUNT_OF(COMMON))];
    Term operands[OPERANDS], stack[8] = {0};
    uint32_t latest = below(g, 3) ? 0 : below(g, OPERANDS), depth = 0, variant = below(g, 60);
    for (uint32_t i = 0; i < OPERANDS; i++)
        operands[i] = fetch(chain, i == latest ? chain->count - 1 : below(g, chain->count));
    uint64_t seed = next_random(&g->random);
    for (size_t length; *text; text += length + (text[length] == ' ')) {
        length = strcspn(text, " ");
        const Operator *op = OPERATORS;
        while (op < OPERATORS + COUNT_OF(OPERATORS) &&
               (strncmp(op->name, text, length) != 0 || op->name[length]))
            op++;
        if (op == OPERATORS + COUNT_OF(OPERATORS)) {
            stack[depth++] =
                *text >= 'a' && *text <= 'c' ? operands[*text - 'a'] : literal(chain, *text, seed);
            continue;
        }
        depth -= op->arity - 1;
        stack[depth - 1] = apply(chain, op, &stack[depth - 1], below(g, 4) ? variant : below(g, 60));
    }
    return stack[0];
}

/* Noise with an exponent from a small range, or now and then a special value; or an integer, rounded. */
static uint32_t strict_float(Generator *g, Kind kind, Spread spread, unsigned depth)
{
    Kind integer = below(g, 5) ? integer_like(kind) : kind_among(g, U8, U64, U32);
    uint32_t bits = WITH_CONSTANT(g, SpvOpIMul, integer, expression(g, integer, spread, depth).id,
                                  UINT64_C(0x9e3779b97f4a7c15));
    if (bits_of(integer) != bits_of(kind) || !below(g, 6))
        return MAKE(g, ONE_OF(g, SpvOpConvertUToF, SpvOpConvertSToF), g->types[kind], bits);
    uint64_t sign = UINT64_C(1) << (bits_of(kind) - 1), unit = UINT64_C(1) << fraction_bits(kind);
    const uint64_t bases[] = {sign / 2, sign / 2, sign - 9 * unit, 0};
    uint64_t base = bases[below(g, g->denormals == SpvExecutionModeDenormPreserve ? 4 : 3)];
    uint32_t number = WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, bits, sign | (8 * unit - 1));
    number = MAKE(g, SpvOpBitcast, g->types[kind], WITH_CONSTANT(g, SpvOpIAdd, integer, number, base));
    static const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, NAN};
    for (uint32_t count = below(g, 3); count--;)
        number = MAKE(g, SpvOpSelect, g->types[kind],
                      MAKE(g, SpvOpIEqual, g->types[BOOL],
                           WITH_CONSTANT(g, SpvOpBitwiseAnd, integer, bits, 7), constant(g, integer, count)),
                      real(g, kind, specials[below(g, COUNT_OF(specials))]), number);
    return number;
}

static Term operand(Chain *chain, Spread spread, unsigned depth)
{
    Generator *g = chain->g;
    Kind kind = chain->kind;
    uint32_t parts[2];
    Term term = {.kind = kind, .step = chain->strict ? ldexp(1, -(int)fraction_bits(kind)) : 1, .least = 1};
    for (uint32_t i = 0; i < chain->components; i++) {
        Expression part = chain->strict ? (Expression){strict_float(g, kind, spread, depth), 0}
                                        : expression(g, kind, spread, depth);
        parts[i] = part.id;
        term.most = fmax(term.most, fmax(part.limit, 1));
    }
    term.id = compose(g, SpvOpCompositeConstruct, kind, parts, chain->components);
    return term;
}

/* A loose float is first moved off zero, whose sign is open. */
static uint32_t float_bits(Chain *chain, Term term, uint32_t index)
{
    Generator *g = chain->g;
    Kind kind = term.kind, integer = integer_like(kind);
    uint32_t x = component_of(g, kind, term.id, chain->components, index);
    if (!chain->strict || chain->vague_zeros)
        x = MAKE(g, SpvOpFAdd, g->types[kind], x, real(g, kind, chain->strict ? 0 : term.step / 2));
    uint32_t bits = MAKE(g, SpvOpBitcast, g->types[integer], x);
    if (!chain->strict)
        return bits;
    if (chain->vague_zeros)
        DECORATE(g, x, SpvDecorationNoContraction);
    return MAKE(g, SpvOpSelect, g->types[integer], MAKE(g, SpvOpIsNan, g->types[BOOL], x),
                constant(g, integer, 77), bits);
}

/* Of the last term and perhaps another, or of the halves of the last. */
static uint32_t result_of(Chain *chain)
{
    Generator *g = chain->g;
    Kind kind = is_float(chain->kind) ? integer_like(chain->kind) : chain->kind;
    uint32_t parts[2], count = below(g, kind == U16 ? 2 : 4) ? chain->components : 2;
    Term term = fetch(chain, chain->count - 1);
    for (uint32_t i = 0; i < count; i++) {
        term = i < chain->components ? term : fetch(chain, below(g, chain->count));
        parts[i] = is_float(chain->kind) ? float_bits(chain, term, i)
                                         : component_of(g, kind, term.id, chain->components, i);
    }
    uint32_t whole = compose(g, SpvOpCompositeConstruct, kind, parts, count);
    if (kind == U16 && count == 2 && below(g, 4))
        return MAKE(g, SpvOpBitcast, g->types[U32], whole);
    return digest(g, kind, whole, count);
}

static Kind any_width(Generator *g, bool floats)
{
    return floats ? kind_among(g, F16, F64, F32) : kind_among(g, U8, U64, U32);
}

uint32_t idioms(Generator *g, Spread spread, unsigned depth)
{
    bool floats = !below(g, g->rounding || g->relaxed ? 2 : 4);
    Chain chain = {.g = g, .kind = any_width(g, floats), .strict = floats && g->rounding};
    chain.components = below(g, bits_of(chain.kind) == 16 ? 2 : 10) ? 1 : 2;
    for (; chain.count < OPERANDS; chain.count++)
        chain.terms[chain.count] =
            operand(&chain, at_most(g, spread, 5), chain.count == OPERANDS - 1 ? depth : 0);
    for (uint32_t count = 1 + below(g, floats && g->relaxed ? MOST_IDIOMS : 4); count--; chain.count++) {
        uint64_t outer;
        chain.kind = below(g, g->relaxed ? 20 : 4) ? chain.kind : any_width(g, floats);
        chain.terms[chain.count] = begin_node(g, &outer) ? idiom(&chain) : chain.terms[chain.count - 1];
        g->random = outer;
    }
    chain.kind = below(g, 4) ? chain.kind : any_width(g, floats);
    return result_of(&chain);
}
