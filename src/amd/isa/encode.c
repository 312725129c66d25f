/* AmdInstr to words: each format moves the operands to where its layout wants them, and the table packs them.
 * Whatever an encoding cannot hold is refused. */
#include "amd/isa/fields.h"
#include "support/bits.h"

typedef struct Packed {
    uint64_t bits;
    uint32_t excess; /* nonzero once a value has not fitted */
} Packed;

/* All but `value` are constants, so each field becomes a few instructions. An operand that is AMD_OFF leaves
 * its field zero. */
static inline __attribute__((always_inline)) void pack_field(Packed *packed, const AmdChip *chip,
                                                             uint32_t value, AmdFieldKind kind,
                                                             unsigned shift, unsigned first, unsigned bits)
{
    uint32_t mask = (1u << bits) - 1;
    if (kind == AMD_FIELD_VGPR) {
        packed->excess |= (value - AMD_VGPR) & AMD_OFF;
    } else if (kind == AMD_FIELD_OPERAND) {
        value = amd_hardware_code(chip, value) % AMD_OFF;
        packed->excess |= value & ~(mask << shift);
    } else if (kind == AMD_FIELD_SIGNED) {
        packed->excess |= (value + (mask + 1) / 2) & ~mask;
    } else if (kind == AMD_FIELD_NUMBER) {
        packed->excess |= value & ~mask;
    }
    packed->bits |= (uint64_t)(value >> shift & mask) << first;
}

/* Returns the number of words, or 0. It may write one more. */
static unsigned pack(const AmdChip *chip, unsigned layout, const AmdFields *from, uint32_t *words)
{
    AmdGen gen = chip->gen;
    Packed packed = {0};
    unsigned size = 0;
#define MARK(gens, value, mask) packed.bits |= amd_gen_in(gen, gens) ? (uint32_t)(value) : 0;
#define FIELD(gens, kind, shift, member, first, bits)                                                        \
    if (amd_gen_in(gen, gens))                                                                               \
        pack_field(&packed, chip, from->member, AMD_FIELD_##kind, shift, first, bits);
#define LAYOUT(id, word_count, marks, fields)                                                                \
    case id:                                                                                                 \
        size = word_count;                                                                                   \
        marks fields break;
    switch (layout) {
#include "amd/isa/layouts.def"
    }
    words[0] = (uint32_t)packed.bits;
    words[1] = (uint32_t)(packed.bits >> 32);
    return packed.excess ? 0 : size;
}

/* A scalar register in a field that is otherwise a VGPR's. */
static uint16_t as_vgpr_field(const AmdChip *chip, unsigned code)
{
    return code < AMD_VGPR ? AMD_VGPR + amd_hardware_code(chip, code) : 0;
}

/* On gfx11 the top bit of a short encoding's register field selects the half of a 16-bit operand. */
static bool place_half(uint16_t *code, unsigned type, bool high)
{
    if (!amd_is_16_bit(type) || !amd_is_vgpr(*code))
        return !high;
    *code += high ? 128 : 0;
    return *code - AMD_VGPR < (high ? 256 : 128);
}

static bool place_sdwa(const AmdChip *chip, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    for (unsigned i = 0; i < 2; i++) {
        if (instr->src[i] >= AMD_VGPR)
            continue;
        fields->scalar_src |= 1 << i;
        instr->src[i] += AMD_VGPR;
    }
    if (!info->src[1])
        instr->src_sel[1] = 0;
    return info->flags & AMD_SDWA && chip->has_sdwa &&
           (chip->has_sdwa_scalar || !(fields->scalar_src | instr->omod));
}

static bool place_short(const AmdChip *chip, const AmdOpInfo *info, AmdFormat format, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    bool sdwa = instr->extension == AMD_EXT_SDWA;
    if ((instr->clamp | instr->omod && !sdwa) ||
        (instr->neg | instr->abs && !sdwa && instr->extension != AMD_EXT_DPP) ||
        (info->dst[1] == AMD_TYPE_MASK && instr->dst[1] != AMD_VCC) ||
        (info->src[2] == AMD_TYPE_MASK && instr->src[2] != AMD_VCC))
        return false;
    if (format == AMD_FORMAT_VOPC) {
        fields->has_sdst =
            instr->dst[0] != AMD_VCC && !(info->flags & AMD_WRITES_EXEC && !chip->cmpx_writes_sgpr);
        if (fields->has_sdst && !(sdwa && chip->has_sdwa_scalar))
            return false;
        instr->dst[0] = fields->has_sdst ? instr->dst[0] : AMD_OFF;
    } else {
        fields->number -= format == AMD_FORMAT_VOP2 ? AMD_VOP2_BASE : amd_vop1_base(chip->gen);
        if (info->dst[0] == AMD_TYPE_S32)
            instr->dst[0] = as_vgpr_field(chip, instr->dst[0]);
    }
    if (info->flags & AMD_LITERAL_1)
        instr->src[1] = instr->src[2];
    if (!chip->has_true16)
        return !instr->opsel && (!sdwa || place_sdwa(chip, info, fields));
    return !sdwa && place_half(&instr->src[0], info->src[0], instr->opsel & 1) &&
           place_half(&instr->src[1], info->src[1], instr->opsel & (info->flags & AMD_LITERAL_1 ? 4 : 2)) &&
           place_half(&instr->dst[0], info->dst[0], instr->opsel & AMD_OPSEL_DST);
}

static bool place_vop3(const AmdChip *chip, const AmdOpInfo *info, AmdInstr *instr)
{
    if (info->flags & AMD_WRITES_EXEC && !chip->cmpx_writes_sgpr)
        instr->dst[0] = AMD_EXEC;
    if (amd_is_scalar_type(info->dst[0]))
        instr->dst[0] = as_vgpr_field(chip, instr->dst[0]);
    /* LLVM has no way to write a modifier on the literal of a double. */
    unsigned modified = instr->neg | instr->abs;
    for (unsigned i = 0; modified >> i; i++)
        if (modified >> i & 1 && instr->src[i] == AMD_LITERAL && info->src[i] == AMD_TYPE_F64)
            return false;
    return !(info->flags & AMD_NO_VOP3) && !(instr->abs && info->dst[1]) &&
           (!instr->opsel || chip->has_opsel);
}

static bool place_vopd(AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    const AmdOpInfo *second = &amd_ops[instr->dual.op];
    fields->number = (uint16_t)amd_vopd_number(instr->op);
    fields->dual_number = (uint16_t)amd_vopd_number(instr->dual.op);
    if (amd_ops[instr->op].flags & AMD_LITERAL_1)
        instr->src[1] = instr->src[2];
    if (second->flags & AMD_LITERAL_1)
        instr->dual.src[1] = instr->dual.src[2];
    if (!second->src[1])
        instr->dual.src[1] = AMD_OFF;
    return amd_is_vgpr(instr->dual.dst) && (instr->dual.dst ^ instr->dst[0]) & 1 &&
           !(instr->neg | instr->abs | instr->clamp | instr->omod | instr->opsel);
}

static bool place_smem(const AmdChip *chip, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    if (!info->src[0])
        return true;
    if (chip->has_null) {
        instr->src[1] = instr->src[1] == AMD_OFF ? AMD_NULL : instr->src[1];
        return true;
    }
    fields->has_imm = instr->src[1] == AMD_OFF || instr->offset;
    fields->has_soffset = instr->src[1] != AMD_OFF && instr->offset;
    if (!fields->has_imm) {
        instr->offset = instr->src[1];
        instr->src[1] = AMD_OFF;
        return instr->offset < AMD_ZERO;
    }
    return chip->has_smem_sgpr_and_offset || !fields->has_soffset;
}

static bool place_ds(const AmdChip *chip, const AmdOpInfo *info, AmdInstr *instr)
{
    if (chip->has_ds_cmpstore && info->detail == AMD_ACCESS_CMPSWAP) {
        uint16_t comparand = instr->src[1];
        instr->src[1] = instr->src[2];
        instr->src[2] = comparand;
    }
    if (!(info->flags & AMD_TWO_ADDRESSES))
        return true;
    bool fits = (uint32_t)instr->offset <= UINT8_MAX;
    instr->offset |= instr->offset1 << 8;
    return fits;
}

static bool place_segment(const AmdChip *chip, AmdFormat format, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    bool has_vaddr = instr->src[0] != AMD_OFF, has_saddr = instr->src[2] != AMD_OFF;
    if (amd_is_atomic(instr->op) && !instr->glc)
        instr->dst[0] = AMD_OFF;
    if (!has_saddr && chip->has_null)
        instr->src[2] = has_vaddr || chip->has_scratch_svs_mode ? AMD_NULL : AMD_NO_SADDR;
    else if (!has_saddr && format != AMD_FORMAT_FLAT)
        instr->src[2] = AMD_NO_SADDR;
    if (format != AMD_FORMAT_SCRATCH)
        return has_vaddr && (chip->flat_offset_bits || !instr->offset);
    fields->has_vaddr = has_vaddr;
    return has_vaddr != has_saddr || (has_vaddr ? chip->has_scratch_svs_mode : chip->has_scratch_st_mode);
}

static bool place_image(const AmdChip *chip, AmdFields *fields)
{
    const AmdInstr *instr = &fields->instr;
    fields->is_array = amd_dim_is_layered(instr->dim);
    fields->nsa_words = (uint8_t)divide_up(instr->nsa_count, 4);
    for (unsigned i = 0; i < instr->nsa_count && i < COUNT_OF(instr->nsa); i++)
        if (!amd_is_vgpr(instr->nsa[i]))
            return false;
    return chip->max_nsa || !instr->nsa_count;
}

/* Returns the layout, or AMD_LAYOUT_COUNT. */
static unsigned place(const AmdChip *chip, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    unsigned layout = amd_format(chip->gen, instr->op);
    bool fits = true;
    if (instr->extension == AMD_EXT_VOPD)
        return chip->has_vopd && place_vopd(fields) ? AMD_LAYOUT_VOPD : AMD_LAYOUT_COUNT;
    switch (instr->e64 && info->format == AMD_FORMAT_VALU ? AMD_FORMAT_VOP3 : layout) {
    case AMD_FORMAT_SOP1:
        if (amd_returns_message(instr->op))
            instr->src[0] = instr->imm;
        break;
    case AMD_FORMAT_SOPK:
        if (!info->dst[0] && instr->op != AMD_S_SETREG_IMM32_B32)
            instr->dst[0] = instr->src[0];
        break;
    case AMD_FORMAT_SMEM:
        fits = place_smem(chip, info, fields);
        break;
    case AMD_FORMAT_VOP1:
    case AMD_FORMAT_VOP2:
    case AMD_FORMAT_VOPC:
        fits = place_short(chip, info, layout, fields);
        break;
    case AMD_FORMAT_VOP3:
        layout = amd_vop3_layout(info);
        fits = place_vop3(chip, info, instr);
        break;
    case AMD_FORMAT_VOP3P:
        if (info->flags & AMD_MIX)
            instr->neg_hi = instr->abs;
        if (!info->src[2])
            instr->opsel_hi |= 4;
        break;
    case AMD_FORMAT_VINTRP:
        if (instr->op == AMD_V_INTERP_MOV_F32)
            instr->src[0] = AMD_VGPR + instr->vertex;
        break;
    case AMD_FORMAT_DS:
        fits = place_ds(chip, info, instr);
        break;
    case AMD_FORMAT_MIMG:
        fits = place_image(chip, fields);
        instr->src[1] = info->src[1] ? instr->src[1] : instr->dst[0];
        break;
    case AMD_FORMAT_MUBUF:
    case AMD_FORMAT_MTBUF:
        instr->src[0] = instr->offen || instr->idxen ? instr->src[0] : AMD_OFF;
        instr->src[1] = info->src[1] ? instr->src[1] : instr->dst[0];
        fits = !info->src[3] || instr->src[3] < AMD_LITERAL;
        break;
    case AMD_FORMAT_FLAT:
    case AMD_FORMAT_GLOBAL:
    case AMD_FORMAT_SCRATCH:
        fits = place_segment(chip, layout, fields);
        break;
    case AMD_FORMAT_EXP:
        for (unsigned i = 0; i < AMD_MAX_SRCS; i++)
            if (!(instr->compressed ? instr->enable >> 2 * i & 3 : instr->enable >> i & 1))
                instr->src[i] = AMD_OFF;
        fits = chip->has_compressed_exports || !instr->compressed;
        break;
    default:
        break;
    }
    return fits ? layout : AMD_LAYOUT_COUNT;
}

static bool allows_dpp(const AmdChip *chip, const AmdInstr *instr, unsigned layout)
{
    if (!(amd_ops[instr->op].flags & AMD_DPP) || (instr->extension == AMD_EXT_DPP8 && !chip->has_dpp8))
        return false;
    return chip->has_vop3_dpp || layout == AMD_FORMAT_VOP1 || layout == AMD_FORMAT_VOP2;
}

/* SDWA and DPP: a code in source 0 announces one more word, which holds that source. */
static unsigned encode_extended(const AmdChip *chip, unsigned layout, AmdFields *fields, uint32_t *words)
{
    AmdInstr *instr = &fields->instr;
    bool is_sdwa = instr->extension == AMD_EXT_SDWA;
    if (is_sdwa ? !amd_is_short_valu_format(layout) : !allows_dpp(chip, instr, layout))
        return 0;
    unsigned extension;
    fields->extended_src = instr->src[0];
    if (is_sdwa) {
        instr->src[0] = AMD_CODE_SDWA;
        extension = layout == AMD_FORMAT_VOPC ? AMD_LAYOUT_SDWA_COMPARE : AMD_LAYOUT_SDWA;
    } else if (instr->extension == AMD_EXT_DPP) {
        instr->src[0] = AMD_CODE_DPP;
        extension = AMD_LAYOUT_DPP;
    } else {
        instr->src[0] = instr->fetch_inactive ? AMD_CODE_DPP8_FI : AMD_CODE_DPP8;
        extension = AMD_LAYOUT_DPP8;
    }
    unsigned size = pack(chip, layout, fields, words);
    if (size == 2)
        instr->neg = instr->abs = 0;
    return size && pack(chip, extension, fields, words + size) ? size + 1 : 0;
}

static void pack_addresses(const AmdFields *fields, uint32_t *words)
{
    for (unsigned i = 0; i < fields->instr.nsa_count; i++) {
        uint32_t vgpr = fields->instr.nsa[i] - AMD_VGPR;
        words[i / 4] = i % 4 ? words[i / 4] | vgpr << i % 4 * 8 : vgpr;
    }
}

static bool has_literal(const AmdInstr *instr)
{
    const uint16_t *src = instr->src;
    return src[0] == AMD_LITERAL || src[1] == AMD_LITERAL || src[2] == AMD_LITERAL ||
           amd_ops[instr->op].flags & (AMD_LITERAL_1 | AMD_LITERAL_2) || instr->op == AMD_S_SETREG_IMM32_B32;
}

unsigned amd_encode(const AmdChip *chip, const AmdInstr *instr, uint32_t words[AMD_MAX_WORDS])
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    if (!amd_has_op(chip->gen, instr->op))
        return 0;
    AmdFields fields = {.instr = *instr, .number = info->on[chip->gen].number};
    if (info->flags & AMD_TIED)
        fields.instr.src[amd_last_src(info)] = AMD_OFF;
    unsigned layout = place(chip, info, &fields);
    if (layout == AMD_LAYOUT_COUNT)
        return 0;
    bool literal = has_literal(instr);
    if (layout == AMD_LAYOUT_VOPD)
        literal |= instr->dual.src[0] == AMD_LITERAL ||
                   amd_ops[instr->dual.op].flags & (AMD_LITERAL_1 | AMD_LITERAL_2);
    else if (instr->extension)
        return literal ? 0 : encode_extended(chip, layout, &fields, words);

    unsigned size = pack(chip, layout, &fields, words);
    if (size && fields.nsa_words) {
        pack_addresses(&fields, words + size);
        return size + fields.nsa_words;
    }
    if (!size || !literal)
        return size;
    words[size] = instr->literal;
    return size == 1 || (chip->has_vop3_literal && layout != AMD_FORMAT_VINTERP) ? size + 1 : 0;
}
