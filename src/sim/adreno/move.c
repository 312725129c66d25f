/* Category 1: moves and conversions. A move between equal types copies bits, uninitialized halves included.
 */
#include "sim/adreno/wave.h"

#include <math.h>

static const struct {
    uint8_t bits;
    bool is_float, is_signed;
} types[] = {
    [ADRENO_TYPE_F16] = {16, true, true},   [ADRENO_TYPE_F32] = {32, true, true},
    [ADRENO_TYPE_U16] = {16, false, false}, [ADRENO_TYPE_U32] = {32, false, false},
    [ADRENO_TYPE_S16] = {16, false, true},  [ADRENO_TYPE_S32] = {32, false, true},
    [ADRENO_TYPE_U8] = {8, false, true},    [ADRENO_TYPE_U8_32] = {8, false, false},
};

static const Rounding roundings[] = {
    [ADRENO_ROUND_ZERO] = ROUND_ZERO,
    [ADRENO_ROUND_EVEN] = ROUND_EVEN,
    [ADRENO_ROUND_UP] = ROUND_UP,
    [ADRENO_ROUND_DOWN] = ROUND_DOWN,
};

/* Saturates; a NaN gives 0. */
static int64_t to_integer(double value, AdrenoType type, Rounding rounding)
{
    static double (*const round_by[])(double) = {
        [ROUND_EVEN] = nearbyint, [ROUND_ZERO] = trunc, [ROUND_UP] = ceil, [ROUND_DOWN] = floor};
    double highest = (double)low_mask(types[type].bits - types[type].is_signed);
    double lowest = types[type].is_signed ? -highest - 1 : 0;
    return isnan(value) ? 0 : (int64_t)round_by[rounding](MAX(lowest, MIN(value, highest)));
}

static uint32_t convert(uint32_t bits, AdrenoType from, AdrenoType to, Rounding rounding)
{
    int64_t integer = types[from].is_signed ? sign_extend(bits, types[from].bits) : bits;
    if (types[from].is_float || types[to].is_float) {
        double value = types[from].is_float ? float_operand(bits, from == ADRENO_TYPE_F16) : (double)integer;
        if (types[to].is_float)
            return float_result(value, to == ADRENO_TYPE_F16, rounding);
        integer = to_integer(value, to, rounding);
    }
    return (uint32_t)((uint64_t)integer & low_mask(types[to].bits));
}

uint32_t texel_to_type(uint32_t value, AdrenoType type)
{
    return type == ADRENO_TYPE_F16 ? (uint32_t)float_encode(f32_from_bits(value), 16, ROUND_EVEN) : value;
}

uint32_t texel_from_type(uint32_t value, AdrenoType type)
{
    if (type == ADRENO_TYPE_F16)
        return f32_to_bits((float)float_decode(value, 16));
    return type == ADRENO_TYPE_S16 ? (uint32_t)sign_extend(value, 16) : value;
}

static void read_converted(Wave *wave, AdrenoOperand source, Lanes lanes, unsigned step, Vector *value)
{
    const AdrenoInstr *instr = wave->instr;
    wave_read(wave, source, lanes, step, value);
    if (instr->type == instr->source_type)
        return;
    bool truncates =
        !types[instr->source_type].is_float && !types[instr->type].is_float && types[instr->type].bits < 32;
    set_known(value, truncates ? value->known[0] : vector_known(value));
    FOR_SPAN (lane, lanes)
        value->lanes[lane] =
            convert(value->lanes[lane], instr->source_type, instr->type, roundings[instr->rounding]);
}

static void move(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    AdrenoOperand dst = instr->dst[0], source = instr->src[0];
    bool advances = source.modifiers & ADRENO_MOD_ADVANCE && source.kind != ADRENO_OPERAND_IMMEDIATE;
    Lanes lanes = wave->active;
    if (is_shared(dst) && !is_per_fiber(source))
        lanes = scalar_lane(wave);
    if (is_shared(dst) && is_half(dst) && is_per_fiber(source) && lanes && !(uint64_t)lanes)
        wave_fault(wave, FAULT_CODE,
                   "a 16-bit move to a shared register fails when only fibers 64 to 127 are active");
    Vector value;
    for (unsigned step = 0; step <= instr->repeat; step++) {
        read_converted(wave, component(source, advances ? step : 0), lanes, step, &value);
        wave_write(wave, component(dst, step), lanes, step, &value);
    }
    if (is_shared(dst))
        wave_hold(wave, source, advances ? instr->repeat + 1U : 1,
                  wave->is_scalar ? HAZARD_READ_SCALAR : HAZARD_READ_SS);
}

/* swz, gat and sct read all their sources first, though each move takes its slot. */
static void move_in_parallel(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    unsigned count = MAX(info->dests, info->sources);
    Vector values[4];
    for (unsigned i = 0; i < count; i++)
        read_converted(wave, info->sources > 1 ? instr->src[i] : component(instr->src[0], i), wave->active, i,
                       &values[i]);
    for (unsigned i = 0; i < count; i++)
        wave_write(wave, info->dests > 1 ? instr->dst[i] : component(instr->dst[0], i), wave->active, i,
                   &values[i]);
}

static void move_mask(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    Vector value;
    set_known(&value, ALL_LANES);
    for (unsigned step = 0; step <= instr->repeat; step++) {
        FOR_SPAN (lane, wave->active)
            value.lanes[lane] = (uint32_t)(wave->active >> 32 * step);
        wave_write(wave, component(instr->dst[0], step), wave->active, instr->repeat, &value);
    }
}

void execute_move(Wave *wave)
{
    if (wave->instr->opcode == ADRENO_MOV)
        move(wave);
    else if (wave->instr->opcode == ADRENO_MOVMSK)
        move_mask(wave);
    else
        move_in_parallel(wave);
}
