/* Interpolation: a parameter times a barycentric, plus a sum. Before gfx11 the instruction fetches the
 * parameters itself; from gfx11 lds_param_load puts them in the first three lanes of each quad. */
#include "sim/amd/wave.h"

enum { P0, P10, P20, OWN_LANE = 4 };

typedef struct Term {
    unsigned code; /* a VGPR, or AMD_OFF for `constant` */
    uint32_t constant;
    unsigned lane; /* of the quad */
    bool is_half, is_high;
} Term;

/* As 32-bit floats. Returns the lanes in which it is undefined. */
ALWAYS_INLINE uint64_t fetch_term(const Wave *wave, const Term *term, bool negates, Row *out)
{
    unsigned first = term->is_high ? 16 : 0;
    uint64_t undefined = 0;
    if (term->code == AMD_OFF) {
        fill_row(out, term->constant >> first);
    } else {
        const uint32_t *values = vgpr_row(wave, term->code)->lanes;
        for (size_t lane = 0; lane < LANES; lane++)
            out->lanes[lane] = values[term->lane == OWN_LANE ? lane : lane / 4 * 4 + term->lane] >> first;
        undefined = undefined_lanes(wave, term->code);
    }
    if (undefined && term->is_half) {
        Row shadow;
        amdsim_read_shadow(wave, term->code, &shadow);
        undefined = lanes_with(&shadow, (uint32_t)UINT16_MAX << first);
    }
    if (term->is_half)
        amdsim_widen_halves(out, out, 0, &(AluMode){0});
    EACH_LANE(lane, LANES)
    out->lanes[lane] ^= (uint32_t)negates << 31;
    return term->lane == OWN_LANE ? undefined : whole_quads(undefined & UINT64_MAX / 15 << term->lane);
}

LANE_LOOPS static void interpolate(Wave *wave, const Term terms[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool gives_half = wave->step->info->dst[0] == AMD_TYPE_F16;
    bool rtz = instr->op == AMD_V_INTERP_P10_RTZ_F16_F32 || instr->op == AMD_V_INTERP_P2_RTZ_F16_F32;
    unsigned neg = wave->step->info->format == AMD_FORMAT_VINTERP ? instr->neg : instr->neg << 1;
    const AluMode mode = {.rounding = rtz ? ROUND_ZERO : ROUND_EVEN,
                          .clamp_keeps_nan = !wave->machine->config->dx10_clamp};
    Row src[3], result, shadow;
    uint64_t undefined = 0;
    for (unsigned i = 0; i < 3; i++)
        undefined |= fetch_term(wave, &terms[i], neg >> i & 1, &src[i]);
    if (rtz)
        amdsim_round_as(ROUND_ZERO);
    amdsim_loops[gives_half ? DO_FMA_HALF : DO_FMA](&result, &src[0], &src[1], &src[2], &mode, true);
    if (rtz)
        amdsim_round_as(ROUND_EVEN);
    if (instr->clamp)
        amdsim_loops[DO_CLAMP](&result, &result, &result, &result, &mode, true);
    uint32_t bits = UINT32_MAX;
    if (gives_half) {
        amdsim_narrow_to_halves(&result, &mode);
        EACH_LANE(lane, LANES)
        result.lanes[lane] |= result.lanes[lane] << 16;
        bits = (uint32_t)UINT16_MAX << (instr->opsel & AMD_OPSEL_DST ? 16 : 0);
    }
    spread_mask(&shadow, undefined, UINT32_MAX);
    amdsim_write_row(wave, instr->dst[0], wave->exec, bits, &result, undefined & wave->exec ? &shadow : NULL);
}

static void interpolate_from_registers(Wave *wave)
{
    enum { NO_WAIT_EXP = 7 };
    const AmdInstr *instr = &wave->step->instr;
    if (instr->wait != NO_WAIT_EXP)
        amdsim_wait_for(wave, QUEUE_LDS_PARAMETER, instr->wait);
    amdsim_check_waits(wave);
    bool second = instr->op == AMD_V_INTERP_P2_F32_INREG || wave->step->info->dst[0] == AMD_TYPE_F16;
    bool halves = wave->step->info->flags & AMD_OPSEL_11;
    Term terms[3] = {{instr->src[0], 0, second ? P20 : P10, halves, instr->opsel & 1},
                     {instr->src[1], 0, OWN_LANE},
                     {instr->src[2], 0, OWN_LANE}};
    if (!second)
        terms[2] = (Term){instr->src[2], 0, P0, halves, instr->opsel >> 2 & 1};
    interpolate(wave, terms);
}

static void interpolate_parameter(Wave *wave, const uint32_t values[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool second = instr->op == AMD_V_INTERP_P2_F32 || instr->op == AMD_V_INTERP_P2_F16;
    bool halves = wave->step->info->format != AMD_FORMAT_VINTRP;
    interpolate(wave,
                (Term[]){{AMD_OFF, values[second ? P20 : P10], OWN_LANE, halves, instr->high},
                         {instr->src[0], 0, OWN_LANE},
                         {instr->src[1], values[P0], OWN_LANE, halves && !second, instr->high && !second}});
}

void amdsim_execute_interpolation(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    if (wave->step->info->format == AMD_FORMAT_VINTERP) {
        interpolate_from_registers(wave);
        return;
    }
    uint32_t values[4] = {0};
    Row row;
    amdsim_read_parameter(wave, values);
    if (instr->op == AMD_LDS_PARAM_LOAD) {
        for (size_t lane = 0; lane < LANES; lane += 4)
            memcpy(&row.lanes[lane], values, sizeof(values));
        amdsim_write_row(wave, instr->dst[0], whole_quads(wave->exec), UINT32_MAX, &row, NULL);
    } else if (instr->op == AMD_V_INTERP_MOV_F32) {
        fill_row(&row, values[(instr->vertex + 1u) % 3]);
        amdsim_write_row(wave, instr->dst[0], wave->exec, UINT32_MAX, &row, NULL);
    } else {
        interpolate_parameter(wave, values);
    }
}
