/* Instructions that move whole words between lanes or between registers. */
#include "sim/amd/wave.h"

/* No manual says so: see "DPP with integer subrev and shifts" in Mesa's README-ISA.md, and for the
 * generations llvm/llvm-project#216835. */
unsigned amdsim_dpp_operand(const Wave *wave, const AmdInstr *instr)
{
    switch (instr->op) {
    case AMD_V_SUBREV_NC_U32:
    case AMD_V_SUBREV_CO_U32:
    case AMD_V_SUBREV_CO_CI_U32:
    case AMD_V_SUBREV_U16:
        return 1;
    case AMD_V_LSHLREV_B32:
    case AMD_V_LSHRREV_B32:
    case AMD_V_ASHRREV_I32:
    case AMD_V_LSHLREV_B16:
    case AMD_V_LSHRREV_B16:
    case AMD_V_ASHRREV_I16:
        return (wave->chip->errata & AMD_DppReversedShiftBug) != 0;
    default:
        return 0;
    }
}

int amdsim_dpp_source(const Wave *wave, const AmdInstr *instr, unsigned lane)
{
    unsigned control = instr->dpp, amount = control & 15, row = lane & ~15u, column = lane & 15;
    if (instr->extension == AMD_EXT_DPP8)
        return (int)((lane & ~7u) | (control >> 3 * (lane & 7) & 7));
    if (control < AMD_DPP_ROW_SHL)
        return (int)((lane & ~3u) | (control >> 2 * (lane & 3) & 3));
    bool spans_rows = control >= AMD_DPP_WAVE_SHL && control < AMD_DPP_ROW_SHARE &&
                      (control | 1) != AMD_DPP_ROW_HALF_MIRROR;
    bool exists = wave->chip->has_dpp_broadcast ? control < AMD_DPP_ROW_SHARE : !spans_rows;
    bool has_amount = control < AMD_DPP_WAVE_SHL || control >= AMD_DPP_ROW_SHARE;
    /* clang-format off */
    switch (!exists ? 0 : has_amount ? control - amount : control) {
    case AMD_DPP_ROW_SHL:         return column + amount < 16 ? (int)(lane + amount) : -1;
    case AMD_DPP_ROW_SHR:         return column >= amount ? (int)(lane - amount) : -1;
    case AMD_DPP_ROW_ROR:         return (int)(row | ((column - amount) & 15));
    case AMD_DPP_WAVE_SHL:        return lane < 63 ? (int)lane + 1 : -1;
    case AMD_DPP_WAVE_ROL:        return (int)((lane + 1) & 63);
    case AMD_DPP_WAVE_SHR:        return (int)lane - 1;
    case AMD_DPP_WAVE_ROR:        return (int)((lane - 1) & 63);
    case AMD_DPP_ROW_MIRROR:      return (int)(lane ^ 15);
    case AMD_DPP_ROW_HALF_MIRROR: return (int)(lane ^ 7);
    case AMD_DPP_ROW_BCAST_15:    return (int)row - 1;
    case AMD_DPP_ROW_BCAST_31:    return lane >= 32 ? 31 : -1;
    case AMD_DPP_ROW_SHARE:       return (int)(row | amount);
    case AMD_DPP_ROW_XMASK:       return (int)(lane ^ amount);
    default:                      amdsim_fault(wave, FAULT_CODE, "this chip has no DPP control 0x%x", control);
    }
    /* clang-format on */
}

static unsigned swizzle_source(const Wave *wave, unsigned pattern, unsigned lane)
{
    enum { QUADS = 0x8000, ROTATE = 0xc000, FFT = 0xe000, ROTATE_RIGHT = 0x400 };
    unsigned keep = pattern & 31, set = pattern >> 5 & 31, flip = pattern >> 10 & 31;
    if (pattern >= FFT)
        amdsim_fault(wave, FAULT_CODE, "the FFT swizzle is not simulated");
    if (pattern >= ROTATE)
        return (lane & (32 | keep)) | ((pattern & ROTATE_RIGHT ? lane - set : lane + set) & 31 & ~keep);
    if (pattern >= QUADS)
        return (lane & ~3u) | (pattern >> 2 * (lane & 3) & 3);
    return ((lane & (32 | keep)) | set) ^ flip;
}

/* From gfx10 a permutation stays within each half of a wave64. */
static unsigned addressed_lane(const Wave *wave, const AmdInstr *instr, unsigned lane)
{
    unsigned reach = wave->chip->has_wave32 ? 31 : 63;
    return (lane & ~reach) | ((vgpr(wave, instr->src[0])[lane].value + (uint32_t)instr->offset) / 4 & reach);
}

static void permute_lanes(Wave *wave, const AmdInstr *instr)
{
    enum { FETCH_INACTIVE = 1, BOUND_CTRL = 2, LANE_BITS = 0xfc };
    bool by_address = instr->op == AMD_DS_BPERMUTE_B32 || instr->op == AMD_DS_PERMUTE_B32;
    bool by_selects = instr->op == AMD_V_PERMLANE16_B32 || instr->op == AMD_V_PERMLANEX16_B32;
    Word from[LANES], *to = vgpr(wave, instr->dst[0]), result[LANES] = {{0}};
    memcpy(from, vgpr(wave, instr->src[by_address]), sizeof(from));
    uint64_t selects = 0, readable = by_selects && instr->opsel & FETCH_INACTIVE ? UINT64_MAX : wave->exec;
    for (unsigned i = 0; by_selects && i < 2; i++)
        selects |= amdsim_require_defined(wave, amdsim_read_scalar(wave, instr->src[1 + i], AMD_TYPE_S32),
                                          "a lane select")
                   << 32 * i;

    FOR_LANES (lane, wave->exec) {
        unsigned other;
        if (by_address)
            other = addressed_lane(wave, instr, lane);
        else if (by_selects)
            other = ((lane & ~15u) ^ (instr->op == AMD_V_PERMLANEX16_B32 ? 16 : 0)) |
                    (selects >> 4 * (lane & 15) & 15);
        else
            other = instr->op == AMD_DS_SWIZZLE_B32 ? swizzle_source(wave, instr->offset, lane)
                                                    : lane ^ (wave->size & 64) / 2;
        if (instr->op == AMD_DS_PERMUTE_B32)
            result[other] = from[lane];
        else if (readable >> other & 1 || instr->op == AMD_V_PERMLANE64_B32)
            result[lane] = from[other];
        else if (by_selects && !(instr->opsel & BOUND_CTRL))
            result[lane] = to[lane];
        if (by_address && vgpr(wave, instr->src[0])[lane].undefined & LANE_BITS)
            result[lane].undefined = UINT32_MAX;
    }
    FOR_LANES (lane, wave->exec)
        to[lane] = result[lane];
}

static void move_relative(Wave *wave, const AmdInstr *instr)
{
    bool reads = instr->op == AMD_V_MOVRELS_B32;
    uint64_t code = amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]), "M0") +
                    (reads ? instr->src[0] : instr->dst[0]);
    if (code - AMD_VGPR >= wave->machine->config->vgprs)
        amdsim_fault(wave, FAULT_BOUNDS, "M0 leads beyond the declared VGPRs");
    amdsim_check_read(wave, (RegisterRange){(uint16_t)code, 1, false}, wave->exec);
    unsigned from = reads ? code : instr->src[0];
    Bits scalar = amdsim_read_scalar(wave, amd_is_vgpr(from) ? AMD_OFF : from, AMD_TYPE_I32);
    FOR_LANES (lane, wave->exec)
        vgpr(wave, reads ? instr->dst[0] : code)[lane] =
            amd_is_vgpr(from) ? vgpr(wave, from)[lane]
                              : (Word){(uint32_t)scalar.value, (uint32_t)scalar.undefined};
}

static Word move_half(Word word, unsigned from, unsigned to)
{
    return (Word){word.value >> from << to, word.undefined >> from << to};
}

static void swap(Wave *wave, const AmdInstr *instr)
{
    uint32_t mask = instr->op == AMD_V_SWAP_B16 ? UINT16_MAX : UINT32_MAX;
    unsigned dst_first = instr->opsel & AMD_OPSEL_DST ? 16 : 0, src_first = instr->opsel & 1 ? 16 : 0;
    if (!amd_is_vgpr(instr->src[0]))
        amdsim_fault(wave, FAULT_CODE, "only VGPRs can be swapped");
    FOR_LANES (lane, wave->exec) {
        Word *dst = &vgpr(wave, instr->dst[0])[lane], *src = &vgpr(wave, instr->src[0])[lane], old = *dst;
        merge_word(dst, move_half(*src, src_first, dst_first), mask << dst_first);
        merge_word(src, move_half(old, dst_first, src_first), mask << src_first);
    }
}

void amdsim_execute_cross_lane(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    if (instr->op == AMD_V_READFIRSTLANE_B32) {
        Word word = vgpr(wave, instr->src[0])[wave->exec ? lowest_bit(wave->exec) : 0];
        amdsim_write_scalar(wave, instr->dst[0], AMD_TYPE_S32, word_bits(word));
    } else if (instr->op == AMD_V_READLANE_B32) {
        Bits select = amdsim_read_scalar(wave, instr->src[1], AMD_TYPE_S32);
        Word word = vgpr(wave, instr->src[0])[select.value % wave->size];
        word.undefined |= select.undefined % wave->size ? UINT32_MAX : 0;
        amdsim_write_scalar(wave, instr->dst[0], AMD_TYPE_S32, word_bits(word));
    } else if (instr->op == AMD_V_WRITELANE_B32) {
        uint64_t lane = amdsim_require_defined(wave, amdsim_read_scalar(wave, instr->src[1], AMD_TYPE_S32),
                                               "the lane select");
        Bits bits = amdsim_read_scalar(wave, instr->src[0], AMD_TYPE_S32);
        vgpr(wave, instr->dst[0])[lane % wave->size] = (Word){(uint32_t)bits.value, (uint32_t)bits.undefined};
    } else if (amd_is_swap(instr->op)) {
        swap(wave, instr);
    } else if (wave->step->info->flags & AMD_READS_M0) {
        move_relative(wave, instr);
    } else {
        permute_lanes(wave, instr);
    }
}
