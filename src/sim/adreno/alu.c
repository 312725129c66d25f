/* Categories 2 to 4. A repeated instruction is run step by step, as the hardware times it. An operation works
 * at the width of its sources, and its result is then converted as a cov would. */
#include "sim/adreno/wave.h"

#include <math.h>

typedef struct AluRepetition {
    const AdrenoInstr *instr;
    const AdrenoOpcodeInfo *info;
    Lanes lanes;
    bool half;
    Vector sources[3], result;
} AluRepetition;

double float_operand(uint32_t bits, bool half)
{
    return half ? float_decode(float_flush(bits, 16), 16) : f32_from_bits((uint32_t)float_flush(bits, 32));
}

uint32_t float_result(double value, bool half, Rounding rounding)
{
    if (!half && rounding == ROUND_EVEN)
        return (uint32_t)float_flush(f32_to_bits((float)value), 32);
    unsigned width = half ? 16 : 32;
    return (uint32_t)float_flush(float_encode(value, width, rounding), width);
}

/* What a comparison accepts: less, equal, greater, unordered. */
static bool holds(AdrenoCondition condition, bool less, bool equal, bool greater)
{
    enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
    static const uint8_t accepted[] = {
        [ADRENO_COND_LT] = LESS,    [ADRENO_COND_LE] = LESS | EQUAL,
        [ADRENO_COND_GT] = GREATER, [ADRENO_COND_GE] = GREATER | EQUAL,
        [ADRENO_COND_EQ] = EQUAL,   [ADRENO_COND_NE] = LESS | GREATER | UNORDERED,
    };
    if (less)
        return accepted[condition] & LESS;
    if (equal)
        return accepted[condition] & EQUAL;
    return accepted[condition] & (greater ? GREATER : UNORDERED);
}

static double minimum(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

/* mad is unfused at both widths: Mesa puts it for an exact mul.f and add.f (ir3_nir_opt_algebraic_late.py).
 */
static double rounded_product(double a, double b, bool half)
{
    return float_operand(float_result(a * b, half, ROUND_EVEN), half);
}

static _Noreturn void unconfirmed(const Wave *wave)
{
    wave_fault(wave, FAULT_CODE, "nothing confirms what this opcode computes");
}

#define EACH(results, expression)                                                                            \
    FOR_SPAN (l, s->lanes)                                                                                   \
        (results)[l] = (expression);                                                                         \
    break

static void read_floats(const AluRepetition *s, unsigned source, double *values)
{
    unsigned modifiers = s->instr->src[source].modifiers;
    uint32_t sign = s->half ? 1U << 15 : 1U << 31;
    uint32_t cleared = modifiers & ADRENO_MOD_ABS ? sign : 0, flipped = modifiers & ADRENO_MOD_NEG ? sign : 0;
    FOR_SPAN (l, s->lanes)
        values[l] = float_operand((s->sources[source].lanes[l] & ~cleared) ^ flipped, s->half);
}

static void run_float(const Wave *wave, AluRepetition *s)
{
    double operands[3][MAX_LANES], r[MAX_LANES];
    const double *a = operands[0], *b = operands[1], *c = operands[2];
    for (unsigned i = 0; i < s->info->sources; i++)
        read_floats(s, i, operands[i]);
    /* clang-format off */
    switch (s->instr->opcode) {
    case ADRENO_CMPS_F:
        FOR_SPAN (l, s->lanes)
            s->result.lanes[l] = holds(s->instr->condition, a[l] < b[l], a[l] == b[l], a[l] > b[l]);
        return;
    case ADRENO_ADD_F:    EACH(r, a[l] + b[l]);
    case ADRENO_MUL_F:    EACH(r, a[l] * b[l]);
    case ADRENO_MAD_F16:
    case ADRENO_MAD_F32:  EACH(r, rounded_product(a[l], b[l], s->half) + c[l]);
    case ADRENO_MIN_F:    EACH(r, minimum(a[l], b[l]));
    case ADRENO_MAX_F:    EACH(r, -minimum(-a[l], -b[l]));
    case ADRENO_SIGN_F:   EACH(r, a[l] == 0 ? a[l] : (float)((a[l] > 0) - (a[l] < 0)));
    case ADRENO_ABSNEG_F: EACH(r, a[l]);
    case ADRENO_FLOOR_F:  EACH(r, floor(a[l]));
    case ADRENO_CEIL_F:   EACH(r, ceil(a[l]));
    case ADRENO_RNDNE_F:  EACH(r, nearbyint(a[l]));
    case ADRENO_TRUNC_F:  EACH(r, trunc(a[l]));
    case ADRENO_RCP:      EACH(r, 1 / a[l]);
    case ADRENO_SQRT:     EACH(r, sqrt(a[l]));
    case ADRENO_SIN:      EACH(r, sin(a[l]));
    case ADRENO_COS:      EACH(r, cos(a[l]));
    case ADRENO_RSQ:  case ADRENO_HRSQ:  EACH(r, 1 / sqrt(a[l]));
    case ADRENO_LOG2: case ADRENO_HLOG2: EACH(r, log2(a[l]));
    case ADRENO_EXP2: case ADRENO_HEXP2: EACH(r, exp2(a[l]));
    default: unconfirmed(wave);
    }
    /* clang-format on */
    if (s->instr->flags & ADRENO_FLAG_SAT)
        FOR_SPAN (l, s->lanes)
            r[l] = r[l] > 0 ? MIN(r[l], 1) : 0;
    FOR_SPAN (l, s->lanes)
        s->result.lanes[l] = float_result(r[l], s->half, ROUND_EVEN);
}

static int64_t leading_zeros(uint64_t value, unsigned bits)
{
    return value ? (int64_t)(bits - 1 - highest_bit(value)) : -1;
}

static int64_t reversed(uint64_t value, unsigned bits)
{
    int64_t result = 0;
    for (unsigned i = 0; i < bits; i++)
        result = result << 1 | (int64_t)(value >> i & 1);
    return result;
}

static int64_t shift_right(int64_t value, unsigned count)
{
    return value < 0 ? ~(~value >> count) : value >> count;
}

static int64_t dot_product(const AdrenoInstr *instr, uint64_t a, uint64_t b, int64_t sum)
{
    bool is_pair = instr->opcode == ADRENO_DP2ACC, high = instr->flags & ADRENO_FLAG_HIGH;
    bool mixed = instr->flags & ADRENO_FLAG_MIXED;
    unsigned from = is_pair && high ? 16 : 0, to = is_pair && !high ? 16 : 32;
    sum = mixed ? sum : (uint32_t)sum;
    for (unsigned at = from; at < to; at += 8)
        sum += (mixed ? sign_extend(a >> at, 8) : (uint8_t)(a >> at)) *
               (high && !is_pair ? sign_extend(b >> at, 8) : (uint8_t)(b >> at));
    return sum;
}

/* Extended as the opcode's kind says, with modifiers applied. */
static void read_integers(const AluRepetition *s, unsigned source, int64_t *values)
{
    unsigned bits = s->half ? 16 : 32, modifiers = s->instr->src[source].modifiers;
    bool is_signed = s->info->kind == ADRENO_KIND_SIGNED;
    int64_t sign = is_signed ? INT64_C(1) << (bits - 1) : 0, ones = is_signed ? -1 : (int64_t)low_mask(bits);
    FOR_SPAN (l, s->lanes)
        values[l] = (s->sources[source].lanes[l] ^ sign) - sign;
    if (modifiers & ADRENO_MOD_ABS)
        FOR_SPAN (l, s->lanes)
            values[l] = MAX(values[l], -values[l]);
    if (modifiers & ADRENO_MOD_NEG)
        FOR_SPAN (l, s->lanes)
            values[l] = is_signed && s->instr->opcode != ADRENO_CLZ_S ? -values[l] : values[l] ^ ones;
}

static void run_integer(const Wave *wave, AluRepetition *s)
{
    int64_t operands[3][MAX_LANES], r[MAX_LANES];
    const int64_t *a = operands[0], *b = operands[1], *c = operands[2];
    const AdrenoInstr *instr = s->instr;
    unsigned bits = s->half ? 16 : 32, wrap = bits - 1, halve = instr->flags & ADRENO_FLAG_EI ? 1 : 0;
    for (unsigned i = 0; i < s->info->sources; i++)
        read_integers(s, i, operands[i]);
    /* clang-format off */
    switch (instr->opcode) {
    case ADRENO_ADD_U:   case ADRENO_ADD_S:   EACH(r, shift_right(a[l] + b[l], halve));
    case ADRENO_SUB_U:   case ADRENO_SUB_S:   EACH(r, a[l] - b[l]);
    case ADRENO_MIN_U:   case ADRENO_MIN_S:   EACH(r, MIN(a[l], b[l]));
    case ADRENO_MAX_U:   case ADRENO_MAX_S:   EACH(r, MAX(a[l], b[l]));
    case ADRENO_CMPS_U:  case ADRENO_CMPS_S:  EACH(r, holds(instr->condition, a[l] < b[l], a[l] == b[l], true));
    case ADRENO_MAD_U16: case ADRENO_MAD_S16: EACH(r, a[l] * b[l] + c[l]);
    case ADRENO_SAD_S16: case ADRENO_SAD_S32: EACH(r, a[l] + b[l] + c[l]);
    case ADRENO_SEL_B16: case ADRENO_SEL_B32: EACH(r, b[l] ? a[l] : c[l]);
    case ADRENO_DP2ACC:  case ADRENO_DP4ACC:  EACH(r, dot_product(instr, a[l], b[l], c[l]));
    case ADRENO_ABSNEG_S:  EACH(r, a[l]);
    case ADRENO_AND_B:     EACH(r, a[l] & b[l]);
    case ADRENO_OR_B:      EACH(r, a[l] | b[l]);
    case ADRENO_XOR_B:     EACH(r, a[l] ^ b[l]);
    case ADRENO_NOT_B:     EACH(r, ~a[l]);
    case ADRENO_MUL_U24:   EACH(r, (a[l] & 0xffffff) * (b[l] & 0xffffff));
    case ADRENO_MUL_S24:   EACH(r, sign_extend(a[l], 24) * sign_extend(b[l], 24));
    case ADRENO_MAD_U24:   EACH(r, (a[l] & 0xffffff) * (b[l] & 0xffffff) + c[l]);
    case ADRENO_MAD_S24:   EACH(r, sign_extend(a[l], 24) * sign_extend(b[l], 24) + c[l]);
    case ADRENO_MULL_U:    EACH(r, (a[l] & 0xffff) * (b[l] & 0xffff));
    case ADRENO_MADSH_M16: EACH(r, ((a[l] & 0xffff) * (b[l] >> 16) << 16) + c[l]);
    case ADRENO_BFREV_B:   EACH(r, reversed(a[l], bits));
    case ADRENO_CLZ_B:     EACH(r, leading_zeros(a[l], bits));
    case ADRENO_CLZ_S:     EACH(r, leading_zeros(a[l] < 0 ? ~a[l] : a[l], bits));
    case ADRENO_CBITS_B:   EACH(r, count_bits(a[l]));
    case ADRENO_SHL_B:     EACH(r, a[l] << (b[l] & wrap));
    case ADRENO_SHR_B:     EACH(r, a[l] >> (b[l] & wrap));
    case ADRENO_ASHR_B:    EACH(r, shift_right(sign_extend(a[l], bits), b[l] & wrap));
    case ADRENO_SHRM:      EACH(r, b[l] >> (a[l] & wrap) & c[l]);
    case ADRENO_SHLM:      EACH(r, b[l] << (a[l] & wrap) & c[l]);
    case ADRENO_SHRG:      EACH(r, b[l] >> (a[l] & wrap) | c[l]);
    case ADRENO_SHLG:      EACH(r, b[l] << (a[l] & wrap) | c[l]);
    case ADRENO_ANDG:      EACH(r, (b[l] & a[l]) | c[l]);
    default: unconfirmed(wave);
    }
    /* clang-format on */
    if (instr->flags & ADRENO_FLAG_SAT) {
        bool is_signed = s->info->format == ADRENO_FORMAT_DOT ? instr->flags & ADRENO_FLAG_MIXED
                                                              : s->info->kind == ADRENO_KIND_SIGNED;
        int64_t highest = (int64_t)low_mask(bits - is_signed), lowest = is_signed ? -highest - 1 : 0;
        FOR_SPAN (l, s->lanes)
            r[l] = MAX(lowest, MIN(r[l], highest));
    }
    FOR_SPAN (l, s->lanes)
        s->result.lanes[l] = (uint32_t)r[l];
}

static void convert_result(AluRepetition *s)
{
    AdrenoOperand dst = s->instr->dst[0];
    uint32_t *result = s->result.lanes, mask = s->half ? UINT16_MAX : UINT32_MAX;
    bool is_whole_product = s->instr->opcode == ADRENO_MUL_U24 || s->instr->opcode == ADRENO_MUL_S24;
    if (dst.value / 4 == ADRENO_REG_P0 / 4) {
        FOR_SPAN (l, s->lanes)
            result[l] = (result[l] & mask) != 0;
    } else if (is_half(dst) == s->half || s->info->format == ADRENO_FORMAT_COMPARE || is_whole_product) {
        return;
    } else if (s->info->kind == ADRENO_KIND_FLOAT) {
        FOR_SPAN (l, s->lanes)
            result[l] = float_result(float_operand(result[l], s->half), !s->half, ROUND_ZERO);
    } else if (s->half) {
        FOR_SPAN (l, s->lanes)
            result[l] =
                s->info->kind == ADRENO_KIND_SIGNED ? (uint32_t)sign_extend(result[l], 16) : result[l] & mask;
    }
}

/* A source that cannot change the result need not be initialized. */
static void find_known_lanes(AluRepetition *s)
{
    const Vector *sources = s->sources;
    Lanes known = ALL_LANES;
    for (unsigned i = 0; i < s->info->sources; i++)
        known &= vector_known(&sources[i]);
    set_known(&s->result, known);
    AdrenoOpcode opcode = s->instr->opcode;
    FOR_LANES (l, s->lanes & ~known) {
        for (unsigned part = 0; part < 2; part++) {
            bool is_known = false;
            if (opcode == ADRENO_SEL_B16 || opcode == ADRENO_SEL_B32) {
                is_known =
                    has_lane(vector_known(&sources[1]) & sources[sources[1].lanes[l] ? 0 : 2].known[part], l);
            } else if (opcode == ADRENO_AND_B || opcode == ADRENO_OR_B) {
                for (unsigned i = 0; i < 2; i++) {
                    bool inverted =
                        (opcode == ADRENO_OR_B) != !!(s->instr->src[i].modifiers & ADRENO_MOD_NEG);
                    uint16_t bits = (uint16_t)(sources[i].lanes[l] >> (s->half ? 0 : 16 * part));
                    is_known |= has_lane(sources[i].known[part], l) && bits == (inverted ? UINT16_MAX : 0);
                }
                is_known |= has_lane(sources[0].known[part] & sources[1].known[part], l);
            }
            s->result.known[part] |= is_known ? lane_bit(l) : 0;
        }
    }
}

static AdrenoOperand source_at(const AdrenoInstr *instr, unsigned source, unsigned step)
{
    AdrenoOperand operand = instr->src[source];
    bool advances = operand.modifiers & ADRENO_MOD_ADVANCE && operand.kind != ADRENO_OPERAND_FLOAT;
    return advances ? component(operand, step) : operand;
}

static void run_varying(Wave *wave, AluRepetition *s, unsigned step)
{
    if (!wave->batch || wave->varyings_released)
        wave_fault(wave, FAULT_CODE,
                   wave->batch ? "(ei) has freed the varyings" : "only a fragment has varyings");
    uint32_t position = (uint32_t)source_at(s->instr, 0, step).value;
    bool flat = s->instr->opcode == ADRENO_FLAT_B;
    Vector *i = &s->sources[0], *j = &s->sources[1];
    set_known(&s->result, ALL_LANES);
    if (s->instr->dst[0].value == ADRENO_REG_NONE)
        return;
    if (!flat) {
        wave_read(wave, source_at(s->instr, 1, step), s->lanes, step, i);
        /* Turnip lets a repeated bary.f have j a slot later than i. */
        wave_read(wave, component(source_at(s->instr, 1, step), 1), s->lanes,
                  s->instr->repeat ? MAX(step, 1) : 0, j);
        set_known(&s->result, vector_known(i) & vector_known(j));
    }
    wave_interpolate(wave, wave->batch, position, flat ? NULL : i->lanes, j->lanes, s->result.lanes);
    s->half = false;
}

static void run_step(Wave *wave, AluRepetition *s, unsigned step)
{
    const ChipModel *chip = wave->machine->chip;
    unsigned lag = s->info->flags & ADRENO_OP_MAD || chip->all_cat3_read_src2_late ? chip->cat3_src2_read : 0;
    if (s->info->format == ADRENO_FORMAT_VARYING) {
        run_varying(wave, s, step);
    } else {
        for (unsigned i = 0; i < s->info->sources; i++)
            wave_read(wave, source_at(s->instr, i, step), s->lanes, step + (i == 2 ? lag : 0),
                      &s->sources[i]);
        if (s->info->kind == ADRENO_KIND_FLOAT)
            run_float(wave, s);
        else
            run_integer(wave, s);
        find_known_lanes(s);
    }
    convert_result(s);
    wave_write(wave, component(s->instr->dst[0], step), s->lanes, step, &s->result);
}

void execute_alu(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    AluRepetition s;
    s.instr = instr;
    s.info = &adreno_opcodes[instr->opcode];
    s.half = is_half(instr->src[0]);
    /* The scalar ALU has no fibers to mask. */
    s.lanes = is_shared(instr->dst[0]) ? scalar_lane(wave) : wave->active;
    for (unsigned step = 0; step <= instr->repeat; step++)
        run_step(wave, &s, step);
    if (s.info->format == ADRENO_FORMAT_VARYING && instr->flags & ADRENO_FLAG_EI) {
        if (wave->has_killed)
            wave_fault(wave, FAULT_CODE, "a fiber was killed before (ei)");
        wave->varyings_released = true;
    }
    if (s.info->category == 4)
        wave_hold(wave, instr->dst[0], instr->repeat + 1U, HAZARD_RESULT_SS);
    if (s.info->category == 4 || wave->is_scalar)
        for (unsigned i = 0; i < s.info->sources; i++)
            wave_hold(wave, instr->src[i],
                      instr->src[i].modifiers & ADRENO_MOD_ADVANCE ? instr->repeat + 1U : 1,
                      wave->is_scalar ? HAZARD_READ_SCALAR : HAZARD_READ_SS);
}
