/* AmdInstr to words: each format moves the operands to where its layout wants them, and the table packs them.
 * Whatever an encoding cannot hold is refused. */
#include "amd/isa/fields.h"
#include "support/bits.h"

static uint32_t member_value(const AmdFields *fields, const AmdField *field)
{
    const char *member = (const char *)fields + field->member;
    if (field->size == 1)
        return *(const uint8_t *)member;
    return field->size == 2 ? *(const uint16_t *)member : *(const uint32_t *)member;
}

static bool pack(AmdGen gen, unsigned layout, const AmdFields *fields, uint32_t *words)
{
    uint32_t excess = 0;
    uint64_t packed = amd_layouts[layout].match[gen];
    for (const AmdField *field = amd_layouts[layout].fields; field->gens; field++) {
        if (!(field->gens >> gen & 1))
            continue;
        uint32_t value = member_value(fields, field), mask = (1u << field->bits) - 1;
        if (field->kind >= AMD_FIELD_OPERAND && value == AMD_OFF)
            continue;
        if (field->kind == AMD_FIELD_VGPR) {
            value -= AMD_VGPR;
        } else if (field->kind == AMD_FIELD_OPERAND) {
            excess |= value & ((1u << field->shift) - 1);
            value = amd_hardware_code(gen, value) >> field->shift;
        } else if (field->kind == AMD_FIELD_SLICE) {
            value = value >> field->shift & mask;
        } else if (field->kind == AMD_FIELD_SIGNED) {
            excess |= (value + (mask + 1) / 2) & ~mask;
            value &= mask;
        }
        excess |= value & ~mask;
        packed |= (uint64_t)value << field->first;
    }
    words[0] = (uint32_t)packed;
    if (amd_layouts[layout].words == 2)
        words[1] = (uint32_t)(packed >> 32);
    return !excess;
}

/* A scalar register in a field that is otherwise a VGPR's. */
static uint16_t as_vgpr_field(AmdGen gen, unsigned code)
{
    return code < AMD_VGPR ? AMD_VGPR + amd_hardware_code(gen, code) : 0;
}

/* On gfx11 the top bit of a short encoding's register field selects the half of a 16-bit operand. */
static bool place_half(uint16_t *code, unsigned type, bool high)
{
    if (!amd_is_16_bit(type) || !amd_is_vgpr(*code))
        return !high;
    *code += high ? 128 : 0;
    return *code - AMD_VGPR < (high ? 256 : 128);
}

static bool place_sdwa(AmdGen gen, const AmdOpInfo *info, AmdFields *fields)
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
    return info->flags & AMD_SDWA && gen < AMD_GFX11 &&
           (gen > AMD_GFX8 || !(fields->scalar_src | instr->omod));
}

static bool place_short(AmdGen gen, const AmdOpInfo *info, AmdFormat format, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    bool sdwa = instr->extension == AMD_EXT_SDWA;
    bool fits = sdwa || !(instr->clamp | instr->omod);
    fits &= sdwa || instr->extension == AMD_EXT_DPP || !(instr->neg | instr->abs);
    fits &= info->dst[1] != AMD_TYPE_MASK || instr->dst[1] == AMD_VCC;
    fits &= info->src[2] != AMD_TYPE_MASK || instr->src[2] == AMD_VCC;
    if (format == AMD_FORMAT_VOPC) {
        fields->has_sdst = instr->dst[0] != AMD_VCC && !(info->flags & AMD_WRITES_EXEC && gen >= AMD_GFX10);
        fits &= !fields->has_sdst || (sdwa && gen > AMD_GFX8);
        instr->dst[0] = fields->has_sdst ? instr->dst[0] : AMD_OFF;
    } else {
        fields->number -= format == AMD_FORMAT_VOP2 ? AMD_VOP2_BASE : amd_vop1_base(gen);
        if (info->dst[0] == AMD_TYPE_S32)
            instr->dst[0] = as_vgpr_field(gen, instr->dst[0]);
    }
    if (info->flags & AMD_LITERAL_1)
        instr->src[1] = instr->src[2];
    if (gen < AMD_GFX11)
        return fits && !instr->opsel && (!sdwa || place_sdwa(gen, info, fields));
    return fits && !sdwa && place_half(&instr->src[0], info->src[0], instr->opsel & 1) &&
           place_half(&instr->src[1], info->src[1], instr->opsel & (info->flags & AMD_LITERAL_1 ? 4 : 2)) &&
           place_half(&instr->dst[0], info->dst[0], instr->opsel & AMD_OPSEL_DST);
}

static bool place_vop3(AmdGen gen, const AmdOpInfo *info, AmdInstr *instr)
{
    if (info->flags & AMD_WRITES_EXEC && gen >= AMD_GFX10)
        instr->dst[0] = AMD_EXEC;
    if (amd_is_scalar_type(info->dst[0]))
        instr->dst[0] = as_vgpr_field(gen, instr->dst[0]);
    /* LLVM has no way to write a modifier on the literal of a double. */
    for (unsigned i = 0; i < 3; i++)
        if (info->src[i] == AMD_TYPE_F64 && instr->src[i] == AMD_LITERAL &&
            (instr->neg | instr->abs) >> i & 1)
            return false;
    return !(info->flags & AMD_NO_VOP3) && !(instr->abs && info->dst[1]) &&
           !(instr->opsel && gen == AMD_GFX8);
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

static bool place_smem(AmdGen gen, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    if (!info->src[0])
        return true;
    if (gen >= AMD_GFX10) {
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
    return gen == AMD_GFX9 || !fields->has_soffset;
}

static bool place_ds(AmdGen gen, const AmdOpInfo *info, AmdInstr *instr)
{
    if (gen >= AMD_GFX11 && info->detail == AMD_ACCESS_CMPSWAP) {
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

static bool place_segment(AmdGen gen, AmdFormat format, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    bool has_vaddr = instr->src[0] != AMD_OFF, has_saddr = instr->src[2] != AMD_OFF;
    if (amd_is_atomic(instr->op) && !instr->glc)
        instr->dst[0] = AMD_OFF;
    if (!has_saddr && gen >= AMD_GFX10)
        instr->src[2] = has_vaddr || gen >= AMD_GFX11 ? AMD_NULL : AMD_NO_SADDR;
    else if (!has_saddr && format != AMD_FORMAT_FLAT)
        instr->src[2] = AMD_NO_SADDR;
    if (format != AMD_FORMAT_SCRATCH)
        return has_vaddr && (gen > AMD_GFX8 || !instr->offset);
    fields->has_vaddr = has_vaddr;
    return gen >= AMD_GFX11 || has_vaddr != has_saddr || (!has_vaddr && gen == AMD_GFX10_3);
}

static bool place_image(AmdGen gen, AmdFields *fields)
{
    const AmdInstr *instr = &fields->instr;
    fields->is_array = amd_dim_is_layered(instr->dim);
    fields->nsa_words = (uint8_t)divide_up(instr->nsa_count, 4);
    for (unsigned i = 0; i < instr->nsa_count && i < COUNT_OF(instr->nsa); i++)
        if (!amd_is_vgpr(instr->nsa[i]))
            return false;
    return gen >= AMD_GFX10 || !instr->nsa_count;
}

/* Returns the layout, or AMD_LAYOUT_COUNT. */
static unsigned place(AmdGen gen, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    unsigned layout = amd_format(gen, instr->op);
    bool fits = true;
    if (instr->extension == AMD_EXT_VOPD)
        return gen >= AMD_GFX11 && place_vopd(fields) ? AMD_LAYOUT_VOPD : AMD_LAYOUT_COUNT;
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
        fits = place_smem(gen, info, fields);
        break;
    case AMD_FORMAT_VOP1:
    case AMD_FORMAT_VOP2:
    case AMD_FORMAT_VOPC:
        fits = place_short(gen, info, layout, fields);
        break;
    case AMD_FORMAT_VOP3:
        layout = amd_vop3_layout(info);
        fits = place_vop3(gen, info, instr);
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
        fits = place_ds(gen, info, instr);
        break;
    case AMD_FORMAT_MIMG:
        fits = place_image(gen, fields);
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
        fits = place_segment(gen, layout, fields);
        break;
    case AMD_FORMAT_EXP:
        for (unsigned i = 0; i < 4; i++)
            if (!(instr->compressed ? instr->enable >> 2 * i & 3 : instr->enable >> i & 1))
                instr->src[i] = AMD_OFF;
        fits = gen < AMD_GFX11 || !instr->compressed;
        break;
    default:
        break;
    }
    return fits ? layout : AMD_LAYOUT_COUNT;
}

static unsigned encode_extended(AmdGen gen, unsigned layout, AmdFields *fields, uint32_t *words)
{
    AmdInstr *instr = &fields->instr;
    unsigned size = amd_layouts[layout].words, extension;
    fields->extended_src = instr->src[0];
    if (instr->extension == AMD_EXT_SDWA) {
        instr->src[0] = AMD_CODE_SDWA;
        extension = layout == AMD_FORMAT_VOPC ? AMD_LAYOUT_SDWA_COMPARE : AMD_LAYOUT_SDWA;
    } else if (instr->extension == AMD_EXT_DPP) {
        instr->src[0] = AMD_CODE_DPP;
        extension = AMD_LAYOUT_DPP;
    } else {
        instr->src[0] = instr->fetch_inactive ? AMD_CODE_DPP8_FI : AMD_CODE_DPP8;
        extension = AMD_LAYOUT_DPP8;
    }
    bool fits = amd_ops[instr->op].flags & (extension >= AMD_LAYOUT_DPP ? AMD_DPP : AMD_SDWA) &&
                (extension < AMD_LAYOUT_DPP ? size == 1
                                            : gen >= AMD_GFX11 || (size == 1 && layout != AMD_FORMAT_VOPC)) &&
                (extension != AMD_LAYOUT_DPP8 || gen >= AMD_GFX10) && pack(gen, layout, fields, words);
    if (size == 2)
        instr->neg = instr->abs = 0;
    return fits && pack(gen, extension, fields, words + size) ? size + 1 : 0;
}

unsigned amd_encode(AmdGen gen, const AmdInstr *instr, uint32_t words[AMD_MAX_WORDS])
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    if (info->number[gen] < 0)
        return 0;
    AmdFields fields = {.instr = *instr, .number = (uint16_t)info->number[gen]};
    bool literal = instr->op == AMD_S_SETREG_IMM32_B32 || info->flags & (AMD_LITERAL_1 | AMD_LITERAL_2);
    if (info->flags & AMD_TIED)
        fields.instr.src[amd_last_src(info)] = AMD_OFF;
    for (unsigned i = 0; i < AMD_MAX_SRCS; i++) {
        if (!info->src[i])
            fields.instr.src[i] = AMD_OFF;
        literal |= fields.instr.src[i] == AMD_LITERAL;
    }
    if (!info->dst[0])
        fields.instr.dst[0] = AMD_OFF;

    unsigned layout = place(gen, info, &fields);
    if (layout == AMD_LAYOUT_COUNT)
        return 0;
    if (layout == AMD_LAYOUT_VOPD)
        literal |= instr->dual.src[0] == AMD_LITERAL ||
                   amd_ops[instr->dual.op].flags & (AMD_LITERAL_1 | AMD_LITERAL_2);
    else if (instr->extension)
        return literal ? 0 : encode_extended(gen, layout, &fields, words);
    if (!pack(gen, layout, &fields, words))
        return 0;

    unsigned size = amd_layouts[layout].words;
    if (layout == AMD_FORMAT_MIMG) {
        memset(words + size, 0, fields.nsa_words * sizeof(*words));
        for (unsigned i = 0; i < instr->nsa_count; i++)
            words[size + i / 4] |= (uint32_t)(instr->nsa[i] - AMD_VGPR) << i % 4 * 8;
        return size + fields.nsa_words;
    }
    if (!literal)
        return size;
    words[size] = instr->literal;
    return size == 1 || (gen >= AMD_GFX10 && layout != AMD_FORMAT_VINTERP) ? size + 1 : 0;
}
