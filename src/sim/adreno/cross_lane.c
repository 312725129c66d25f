/* Instructions that pass values between fibers, or ask about the fiber itself. Reading a fiber that is not
 * active gives no value, except within a quad, where the hardware reads whatever the register holds. */
#include "sim/adreno/wave.h"

#include "sim/fixed_function.h"

Lanes whole_quads(Lanes lanes)
{
    const Lanes leaders = ALL_LANES / 15;
    lanes |= lanes >> 1;
    return ((lanes | lanes >> 2) & leaders) * 15;
}

void require_whole_quads(const Wave *wave)
{
    if (whole_quads(wave->active & ~wave->helpers) & wave->absent)
        wave_fault(wave, FAULT_CODE,
                   "needs helper fibers, which were not launched or which (eq) has retired");
}

static void take_lane(Vector *result, unsigned lane, const Vector *source, unsigned from, Lanes readable)
{
    bool known = from < MAX_LANES && has_lane(vector_known(source) & readable, from);
    result->lanes[lane] = known ? source->lanes[from] : 0;
    set_known(result, known ? result->known[0] | lane_bit(lane) : result->known[0] & ~lane_bit(lane));
}

static void shuffle(Wave *wave, Vector *result)
{
    const AdrenoInstr *instr = wave->instr;
    uint32_t size = wave->machine->state->wave_size;
    Vector source, deltas;
    wave_read(wave, instr->src[0], wave->active, 0, &source);
    wave_read_known(wave, instr->src[1], wave->active, "the distance", &deltas);
    FOR_LANES (lane, wave->active) {
        uint32_t delta = deltas.lanes[lane];
        if (delta != deltas.lanes[first_lane(wave->active)])
            wave_fault(wave, FAULT_UNDEFINED, "the distance of a shuffle differs between fibers");
        bool up = instr->opcode == ADRENO_SHFL_UP || instr->opcode == ADRENO_SHFL_RUP;
        uint32_t shifted = up ? lane - delta : lane + delta;
        uint32_t from = instr->opcode == ADRENO_SHFL_XOR ? lane ^ delta : shifted;
        if (instr->opcode == ADRENO_SHFL_RUP || instr->opcode == ADRENO_SHFL_RDOWN)
            from %= size;
        take_lane(result, lane, &source, from, wave->active);
    }
}

/* The upper half of each cluster takes the last active value of the lower; the rest keep what they had. */
static void broadcast_active(Wave *wave, Vector *result)
{
    const AdrenoInstr *instr = wave->instr;
    unsigned half = 1U << instr->shift;
    Vector source;
    wave_read(wave, instr->src[0], wave->active, 0, &source);
    wave_read(wave, instr->dst[0], wave->active, 0, result);
    FOR_LANES (lane, wave->active) {
        Lanes lower = wave->active & (Lanes)low_mask(half) << (lane & ~(2 * half - 1));
        if (lane & half && lower)
            take_lane(result, lane, &source, end_lane(lower) - 1, wave->active);
    }
}

static void shuffle_quad(Wave *wave, unsigned index, Vector *result)
{
    const AdrenoInstr *instr = wave->instr;
    unsigned flip = adreno_opcodes[instr->opcode].number;
    Lanes quads = whole_quads(wave->active);
    Vector source, chosen;
    require_whole_quads(wave);
    wave_read(wave, component(instr->src[0], index), quads, 0, &source);
    if (!flip)
        wave_read_known(wave, instr->src[1], wave->active, "the fiber to read", &chosen);
    FOR_LANES (lane, wave->active)
        take_lane(result, lane, &source, flip ? lane ^ flip : (lane & ~3U) | (chosen.lanes[lane] & 3), quads);
}

/* The fine forms come in pairs, of which the first, here, gives the whole result. */
static void derivative(Wave *wave, unsigned index, Vector *result)
{
    const AdrenoInstr *instr = wave->instr;
    bool fine = instr->opcode == ADRENO_DSXPP || instr->opcode == ADRENO_DSYPP, half = is_half(instr->src[0]);
    unsigned across = instr->opcode == ADRENO_DSX || instr->opcode == ADRENO_DSXPP ? 1 : 2;
    Vector source;
    require_whole_quads(wave);
    wave_read(wave, component(instr->src[0], index), whole_quads(wave->active), 0, &source);
    FOR_LANES (lane, wave->active) {
        unsigned from = lane & ~(fine ? across : 3U), to = from + across;
        double change = float_operand(source.lanes[to], half) - float_operand(source.lanes[from], half);
        result->lanes[lane] = float_result(change, is_half(instr->dst[0]), ROUND_EVEN);
        if (has_lane(vector_known(&source), from) && has_lane(vector_known(&source), to))
            set_known(result, result->known[0] | lane_bit(lane));
    }
}

static void query(Wave *wave, unsigned index, Vector *result)
{
    const AdrenoInstr *instr = wave->instr;
    uint32_t samples = MAX(wave->machine->machine->samples, 1);
    Vector sample;
    if (instr->opcode == ADRENO_RGETPOS)
        wave_read_known(wave, instr->src[0], wave->active, "the sample", &sample);
    set_known(result, instr->opcode != ADRENO_RGETPOS || index < 2 ? ALL_LANES : 0);
    FOR_LANES (lane, wave->active) {
        result->lanes[lane] = instr->opcode == ADRENO_GETFIBERID ? lane : samples;
        if (instr->opcode == ADRENO_RGETPOS) {
            /* From the pixel's centre. */
            float position[2];
            sample_position(samples, sample.lanes[lane] % samples, position);
            result->lanes[lane] = texel_to_type(f32_to_bits(position[index % 2] - 0.5F), instr->type);
        }
    }
}

static bool is_second_of_pair(const Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    if (instr->opcode != ADRENO_DSXPP && instr->opcode != ADRENO_DSYPP)
        return false;
    bool second = instr->flags & ADRENO_FLAG_PROJECT;
    uint32_t other = second ? wave->pc - 1 : wave->pc + 1;
    const AdrenoInstr *code = wave->machine->code;
    if (other >= wave->machine->code_words || code[other].opcode != instr->opcode ||
        !(code[other].flags & ADRENO_FLAG_PROJECT) != second ||
        code[other].dst[0].value != instr->dst[0].value)
        wave_fault(wave, FAULT_CODE, "a fine derivative is a pair of instructions, the second with .p");
    return second;
}

void execute_cross_lane(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    unsigned mask = info->category == 5 ? instr->mask : 1;
    if (is_second_of_pair(wave))
        return;
    Vector results[4] = {0};
    for (unsigned i = 0; i < 4; i++) {
        if (!(mask >> i & 1))
            continue;
        if (info->format == ADRENO_FORMAT_SHUFFLE)
            shuffle(wave, &results[i]);
        else if (info->format == ADRENO_FORMAT_BROADCAST)
            broadcast_active(wave, &results[i]);
        else if (info->format == ADRENO_FORMAT_QUAD)
            shuffle_quad(wave, i, &results[i]);
        else if (info->flags & ADRENO_OP_HELPERS)
            derivative(wave, i, &results[i]);
        else
            query(wave, i, &results[i]);
    }
    wave_deliver(wave, mask, results);
    Hazard late_read = info->category == 5 ? HAZARD_READ_EITHER : HAZARD_READ_SS;
    wave_hold(wave, instr->src[0], info->flags & ADRENO_OP_HELPERS ? end_lane(mask) : 1, late_read);
    wave_hold(wave, instr->src[1], 1, late_read);
    wave->alias_count = info->category == 5 ? 0 : wave->alias_count;
}
