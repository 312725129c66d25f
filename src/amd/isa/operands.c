/* What operands mean: their sizes, the inline constants, and the counters of s_waitcnt. */
#include "amd/isa/instr.h"
#include "support/bits.h"

/* By width, from AMD_HALF on. */
static const uint64_t float_constants[3][AMD_INV_2PI - AMD_HALF + 1] = {
    {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118},
    {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000,
     0x3e22f983},
    {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000, 0xbff0000000000000, 0x4000000000000000,
     0xc000000000000000, 0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882},
};

static unsigned constant_width(AmdType type)
{
    return amd_is_16_bit(type) ? 16 : amd_type_dwords(type, 64) == 2 ? 64 : 32;
}

/* A pair of 16-bit floats gets the constant in its low half; 16-bit integers get the 32-bit float's bits. */
static const uint64_t *constants_of(AmdType type)
{
    return float_constants[type == AMD_TYPE_F16 || type == AMD_TYPE_F16X2 ? 0
                           : constant_width(type) == 64                   ? 2
                                                                          : 1];
}

unsigned amd_inline_constant(AmdType type, uint64_t bits)
{
    unsigned width = constant_width(type);
    int64_t integer = sign_extend(bits, width);
    if (integer >= -16 && integer <= 64)
        return (unsigned)(integer >= 0 ? AMD_ZERO + integer : AMD_MINUS_ONE - 1 - integer);
    const uint64_t *constants = constants_of(type);
    for (unsigned i = 0; i < COUNT_OF(float_constants[0]); i++)
        if (constants[i] == (bits & low_mask(width)))
            return AMD_HALF + i;
    return AMD_LITERAL;
}

uint64_t amd_constant_bits(AmdType type, unsigned code)
{
    uint64_t bits = code >= AMD_HALF        ? constants_of(type)[code - AMD_HALF]
                    : code >= AMD_MINUS_ONE ? (uint64_t)(AMD_MINUS_ONE - 1) - code
                                            : code - AMD_ZERO;
    return bits & low_mask(constant_width(type));
}

unsigned amd_image_addresses(const AmdInstr *instr)
{
    static const uint8_t coordinates[] = {1, 2, 3, 3, 2, 3, 3, 4}, axes[] = {1, 2, 3, 2, 1, 2, 2, 2};
    unsigned detail = amd_is_atomic(instr->op) ? 0 : amd_ops[instr->op].detail;
    if (instr->op == AMD_IMAGE_GET_RESINFO)
        return 1;
    unsigned body = coordinates[instr->dim & 7] + !!(detail & (AMD_IMAGE_LOD | AMD_IMAGE_MIN_LOD));
    return count_bits(detail & (AMD_IMAGE_OFFSET | AMD_IMAGE_BIAS | AMD_IMAGE_COMPARE)) +
           (detail & AMD_IMAGE_GRADIENTS
                ? 2 * divide_up(axes[instr->dim & 7], amd_ops[instr->op].flags & AMD_G16 ? 2 : 1)
                : 0) +
           divide_up(body, 1 + instr->a16);
}

static unsigned data_dwords(AmdGen gen, const AmdInstr *instr)
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    unsigned packing = gen > AMD_GFX8 && (instr->d16 || info->flags & AMD_D16) ? 2 : 1;
    if (info->format != AMD_FORMAT_MIMG)
        return divide_up(info->detail - AMD_ACCESS_FORMAT_1 + 1, packing);
    return divide_up(info->detail & AMD_IMAGE_GATHER ? 4 : MAX(count_bits(instr->dmask), 1), packing);
}

unsigned amd_dst_dwords(AmdGen gen, unsigned wave_size, const AmdInstr *instr, unsigned index)
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    if (info->dst[index] != AMD_TYPE_VARIES)
        return amd_type_dwords(info->dst[index], wave_size);
    bool compares = amd_is_atomic(instr->op) && info->detail == AMD_ACCESS_CMPSWAP;
    return divide_up(data_dwords(gen, instr), 1 + compares);
}

unsigned amd_src_dwords(AmdGen gen, unsigned wave_size, const AmdInstr *instr, unsigned index)
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    if (info->src[index] != AMD_TYPE_VARIES)
        return amd_type_dwords(info->src[index], wave_size);
    if (index)
        return data_dwords(gen, instr);
    if (info->format == AMD_FORMAT_MIMG)
        return instr->nsa_count ? 1 : amd_image_addresses(instr);
    if (info->format == AMD_FORMAT_GLOBAL)
        return instr->src[2] == AMD_OFF ? 2 : 1;
    return instr->offen + instr->idxen;
}

static AmdWait wait_limits(AmdGen gen)
{
    return (AmdWait){.vm = gen > AMD_GFX8 ? 63 : 15, .exp = 7, .lgkm = gen >= AMD_GFX10 ? 63 : 15};
}

uint16_t amd_pack_wait(AmdGen gen, AmdWait wait)
{
    AmdWait limit = wait_limits(gen);
    unsigned vm = MIN(wait.vm, limit.vm), exp = MIN(wait.exp, limit.exp), lgkm = MIN(wait.lgkm, limit.lgkm);
    if (gen >= AMD_GFX11)
        return (uint16_t)(exp | lgkm << 4 | vm << 10);
    return (uint16_t)((vm & 15) | exp << 4 | lgkm << 8 | vm >> 4 << 14);
}

static unsigned wait_count(unsigned bits, unsigned limit)
{
    return (bits & limit) == limit ? AMD_NO_WAIT : bits & limit;
}

AmdWait amd_unpack_wait(AmdGen gen, uint16_t imm)
{
    AmdWait limit = wait_limits(gen);
    bool moved = gen >= AMD_GFX11;
    return (AmdWait){
        .vm = wait_count(moved ? imm >> 10 : (imm & 15) | imm >> 14 << 4, limit.vm),
        .exp = wait_count(moved ? imm : imm >> 4, limit.exp),
        .lgkm = wait_count(moved ? imm >> 4 : imm >> 8, limit.lgkm),
    };
}
