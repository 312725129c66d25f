/* The arithmetic of interpolation. */
#include "sim/amd/alu.h"
#include "sim/amd/launcher.h"

/* `p` times a barycentric plus `sum`, where `p` and `sum` may be halves of their words. */
typedef struct InterpolationTerm {
    Word word;
    unsigned bits, half;
} InterpolationTerm;

static void interpolate(Wave *wave, unsigned lane, const InterpolationTerm terms[3], Word *result)
{
    const AmdInstr *instr = &wave->step->instr;
    unsigned bits = wave->step->info->dst[0] == AMD_TYPE_F16 ? 16 : 32,
             first = instr->opsel & AMD_OPSEL_DST ? 16 : 0;
    unsigned neg = wave->step->info->format == AMD_FORMAT_VINTERP ? instr->neg : instr->neg << 1;
    bool rtz = instr->op == AMD_V_INTERP_P10_RTZ_F16_F32 || instr->op == AMD_V_INTERP_P2_RTZ_F16_F32,
         undefined = false;
    double x[3];
    for (unsigned i = 0; i < 3; i++) {
        uint64_t mask = low_mask(terms[i].bits);
        x[i] = float_decode(terms[i].word.value >> 16 * terms[i].half & mask, terms[i].bits) *
               (neg >> i & 1 ? -1 : 1);
        undefined |= (terms[i].word.undefined >> 16 * terms[i].half & mask) != 0;
    }
    uint32_t value = amdsim_fused_multiply_add(x[0], x[1], x[2], bits, rtz ? ROUND_ZERO : ROUND_EVEN);
    double real = float_decode(value, bits);
    if (instr->clamp)
        value = (uint32_t)float_encode(real > 0 ? MIN(real, 1) : 0, bits, ROUND_EVEN);
    result[lane] = vgpr(wave, instr->dst[0])[lane];
    merge_word(&result[lane], (Word){value << first, undefined ? UINT32_MAX : 0},
               (uint32_t)low_mask(bits) << first);
}

/* On gfx11 the parameters are in the first three lanes of each quad. */
static void terms_from_registers(const Wave *wave, unsigned lane, InterpolationTerm terms[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool second = instr->op == AMD_V_INTERP_P2_F32_INREG || wave->step->info->dst[0] == AMD_TYPE_F16;
    unsigned bits = wave->step->info->flags & AMD_OPSEL_11 ? 16 : 32, quad = lane & ~3u;
    terms[0] = (InterpolationTerm){vgpr(wave, instr->src[0])[quad + 1 + second], bits, instr->opsel & 1};
    terms[1] = (InterpolationTerm){vgpr(wave, instr->src[1])[lane], 32, 0};
    terms[2] = second ? (InterpolationTerm){vgpr(wave, instr->src[2])[lane], 32, 0}
                      : (InterpolationTerm){vgpr(wave, instr->src[2])[quad], bits, instr->opsel >> 2 & 1};
}

static void terms_from_parameter(const Wave *wave, unsigned lane, const uint32_t values[3],
                                 InterpolationTerm terms[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool second = instr->op == AMD_V_INTERP_P2_F32 || instr->op == AMD_V_INTERP_P2_F16;
    unsigned bits = wave->step->info->format == AMD_FORMAT_VINTRP ? 32 : 16;
    terms[0] = (InterpolationTerm){defined(values[1 + second]), bits, instr->high};
    terms[1] = (InterpolationTerm){vgpr(wave, instr->src[0])[lane], 32, 0};
    terms[2] =
        (InterpolationTerm){instr->src[1] == AMD_OFF ? defined(values[0]) : vgpr(wave, instr->src[1])[lane],
                            second ? 32 : bits, !second && instr->high};
}

void amdsim_execute_interpolation(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    uint32_t values[3] = {0};
    Word result[LANES];
    uint64_t lanes = wave->exec;
    if (wave->step->info->flags & AMD_ATTRIBUTE)
        amdsim_read_parameter(wave, values);
    for (unsigned i = 0; i < 3; i++)
        require(wave, instr->src[i] >= AMD_VGPR, "interpolation reads only VGPRs");
    if (instr->op == AMD_LDS_PARAM_LOAD)
        lanes = amdsim_integer_result(DO_WHOLE_QUADS, (IntegerMode){.bits = 64}, 0, lanes, 0, 0);
    FOR_LANES (lane, lanes) {
        InterpolationTerm terms[3];
        if (instr->op == AMD_LDS_PARAM_LOAD || instr->op == AMD_V_INTERP_MOV_F32) {
            unsigned which = instr->op == AMD_LDS_PARAM_LOAD ? lane % 4 : (instr->vertex + 1u) % 3;
            result[lane] = defined(which < 3 ? values[which] : 0);
            continue;
        }
        if (wave->step->info->flags & AMD_ATTRIBUTE)
            terms_from_parameter(wave, lane, values, terms);
        else
            terms_from_registers(wave, lane, terms);
        interpolate(wave, lane, terms, result);
    }
    FOR_LANES (lane, lanes)
        vgpr(wave, instr->dst[0])[lane] = result[lane];
}
