/* Words to AmdInstr: the table unpacks the fields, and each format undoes what the encoder did to them. */
#include "amd/isa/fields.h"
#include "object/elf.h"
#include "support/bits.h"

/* A mark that is a prefix of another comes after it. */
static const uint8_t matching_order[] = {
    AMD_FORMAT_SOP1,    AMD_FORMAT_SOPC,   AMD_FORMAT_SOPP,    AMD_FORMAT_SOPK,   AMD_FORMAT_SOP2,
    AMD_FORMAT_SMEM,    AMD_FORMAT_VOP1,   AMD_FORMAT_VOPC,    AMD_FORMAT_VOP2,   AMD_FORMAT_VOP3P,
    AMD_FORMAT_VOP3,    AMD_FORMAT_VINTRP, AMD_FORMAT_VINTERP, AMD_FORMAT_LDSDIR, AMD_LAYOUT_VOPD,
    AMD_FORMAT_DS,      AMD_FORMAT_MUBUF,  AMD_FORMAT_MTBUF,   AMD_FORMAT_FLAT,   AMD_FORMAT_GLOBAL,
    AMD_FORMAT_SCRATCH, AMD_FORMAT_MIMG,   AMD_FORMAT_EXP,
};

static void unpack(AmdGen gen, unsigned layout, const uint32_t *words, AmdFields *fields)
{
    for (const AmdField *field = amd_layouts[layout].fields; field->gens; field++) {
        if (!(field->gens >> gen & 1))
            continue;
        uint32_t value = words[field->first / 32] >> field->first % 32 & (uint32_t)low_mask(field->bits);
        value <<= field->shift;
        if (field->kind == AMD_FIELD_VGPR)
            value += AMD_VGPR;
        else if (field->kind == AMD_FIELD_OPERAND)
            value = field->shift ? value : amd_hardware_code(gen, value);
        else if (field->kind == AMD_FIELD_SIGNED)
            value = (uint32_t)sign_extend(value, field->bits);
        char *member = (char *)fields + field->member;
        if (field->size == 1)
            *(uint8_t *)member |= (uint8_t)value;
        else if (field->size == 2)
            *(uint16_t *)member |= (uint16_t)value;
        else
            *(uint32_t *)member |= value;
    }
}

static AmdOp find_op(AmdGen gen, unsigned layout, int number)
{
    if (layout == AMD_LAYOUT_VOPD)
        return amd_vopd_op(number);
    if (layout == AMD_FORMAT_VOP1 && number >= AMD_VOP1_COUNT)
        return AMD_NONE;
    number += layout == AMD_FORMAT_VOP1 ? amd_vop1_base(gen) : layout == AMD_FORMAT_VOP2 ? AMD_VOP2_BASE : 0;
    unsigned format = layout >= AMD_FORMAT_VOP1 && layout <= AMD_FORMAT_VOP3 ? AMD_FORMAT_VALU : layout;
    for (AmdOp op = 1; op < AMD_OP_COUNT; op++)
        if (amd_ops[op].number[gen] == number && amd_ops[op].format == format)
            return op;
    return AMD_NONE;
}

/* Returns false if the generation or the opcode lacks the extension that source 0 selects. */
static bool read_extension(AmdGen gen, unsigned layout, const uint32_t *word, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    unsigned code = instr->src[0], extension;
    if (code == AMD_CODE_SDWA) {
        instr->extension = AMD_EXT_SDWA;
        extension = layout == AMD_FORMAT_VOPC ? AMD_LAYOUT_SDWA_COMPARE : AMD_LAYOUT_SDWA;
    } else if (code == AMD_CODE_DPP) {
        instr->extension = AMD_EXT_DPP;
        extension = AMD_LAYOUT_DPP;
    } else if (code == AMD_CODE_DPP8 || code == AMD_CODE_DPP8_FI) {
        instr->extension = AMD_EXT_DPP8;
        instr->fetch_inactive = code == AMD_CODE_DPP8_FI;
        extension = AMD_LAYOUT_DPP8;
    } else {
        return true;
    }
    unpack(gen, extension, word, fields);
    instr->src[0] = fields->extended_src;
    for (unsigned i = 0; i < 2; i++)
        if (fields->scalar_src >> i & 1)
            instr->src[i] -= AMD_VGPR;
    bool is_short = amd_layouts[layout].words == 1;
    if (code == AMD_CODE_SDWA)
        return amd_ops[instr->op].flags & AMD_SDWA && is_short && gen < AMD_GFX11 &&
               MAX(instr->dst_sel, MAX(instr->src_sel[0], instr->src_sel[1])) <= AMD_SEL_DWORD &&
               instr->dst_unused <= AMD_UNUSED_PRESERVE;
    return amd_ops[instr->op].flags & AMD_DPP && (is_short || gen >= AMD_GFX11) &&
           (code == AMD_CODE_DPP || gen >= AMD_GFX10);
}

static void read_half(AmdInstr *instr, uint16_t *code, unsigned type, unsigned opsel)
{
    if (amd_is_16_bit(type) && amd_is_vgpr(*code) && *code >= AMD_VGPR + 128) {
        *code -= 128;
        instr->opsel |= opsel;
    }
}

/* The third source of a short encoding, which has no field of its own. */
static void imply_source(const AmdOpInfo *info, uint16_t *src, unsigned dst)
{
    if (info->flags & AMD_LITERAL_1) {
        src[2] = src[1];
        src[1] = AMD_LITERAL;
    } else {
        src[2] = info->flags & AMD_LITERAL_2 ? AMD_LITERAL : info->flags & AMD_TIED ? dst : AMD_VCC;
    }
}

static void restore_short(AmdGen gen, const AmdOpInfo *info, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    if (gen >= AMD_GFX11) {
        read_half(instr, &instr->src[0], info->src[0], 1);
        read_half(instr, &instr->src[1], info->src[1], info->flags & AMD_LITERAL_1 ? 4 : 2);
        read_half(instr, &instr->dst[0], info->dst[0], AMD_OPSEL_DST | (info->flags & AMD_TIED ? 4 : 0));
    }
    imply_source(info, instr->src, instr->dst[0]);
    instr->dst[1] = AMD_VCC;
    if (info->dst[0] == AMD_TYPE_S32)
        instr->dst[0] = amd_hardware_code(gen, instr->dst[0] - AMD_VGPR);
    if (info->dst[0] == AMD_TYPE_MASK && !fields->has_sdst)
        instr->dst[0] = AMD_VCC;
    if (amd_is_swap(instr->op)) {
        instr->dst[1] = instr->src[0];
        instr->src[1] = instr->dst[0];
    }
}

static bool restore_vopd(AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    instr->extension = AMD_EXT_VOPD;
    instr->dual.op = amd_vopd_op(fields->dual_number);
    instr->dual.dst |= AMD_VGPR | (~instr->dst[0] & 1);
    imply_source(&amd_ops[instr->op], instr->src, instr->dst[0]);
    imply_source(&amd_ops[instr->dual.op], instr->dual.src, instr->dual.dst);
    for (unsigned i = 0; i < COUNT_OF(instr->dual.src); i++)
        if (!amd_ops[instr->dual.op].src[i])
            instr->dual.src[i] = AMD_OFF;
    return instr->dual.op != AMD_NONE;
}

static void restore_smem(AmdGen gen, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    if (gen >= AMD_GFX10) {
        instr->src[1] = instr->src[1] == AMD_NULL ? AMD_OFF : instr->src[1];
        return;
    }
    if (!fields->has_soffset)
        instr->src[1] = fields->has_imm ? AMD_OFF : instr->offset & 0x7f;
    if (!fields->has_imm)
        instr->offset = 0;
}

static void restore_ds(AmdGen gen, const AmdOpInfo *info, AmdInstr *instr)
{
    if (gen >= AMD_GFX11 && info->detail == AMD_ACCESS_CMPSWAP) {
        uint16_t comparand = instr->src[2];
        instr->src[2] = instr->src[1];
        instr->src[1] = comparand;
    }
    if (info->flags & AMD_TWO_ADDRESSES) {
        instr->offset1 = (uint8_t)(instr->offset >> 8);
        instr->offset &= UINT8_MAX;
    }
}

static void restore_segment(AmdGen gen, unsigned layout, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    unsigned saddr = instr->src[2];
    if (saddr == AMD_NO_SADDR || (saddr == AMD_NULL && gen >= AMD_GFX10))
        instr->src[2] = AMD_OFF;
    bool has_vaddr =
        gen >= AMD_GFX11 ? fields->has_vaddr : saddr == (gen >= AMD_GFX10 ? AMD_NULL : AMD_NO_SADDR);
    if (layout == AMD_FORMAT_SCRATCH && !has_vaddr)
        instr->src[0] = AMD_OFF;
    if (amd_is_atomic(instr->op) && !instr->glc)
        instr->dst[0] = AMD_OFF;
}

static bool restore_image(AmdGen gen, const uint32_t *words, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    if (gen < AMD_GFX10)
        instr->dim = fields->is_array ? AMD_DIM_2D_ARRAY : AMD_DIM_2D;
    if (!fields->nsa_words)
        return true;
    unsigned further = amd_image_addresses(instr) - 1;
    instr->nsa_count = (uint8_t)MIN(further, fields->nsa_words * 4u);
    for (unsigned i = 0; i < instr->nsa_count; i++)
        instr->nsa[i] = AMD_VGPR + (words[2 + i / 4] >> i % 4 * 8 & UINT8_MAX);
    /* On gfx11 the last address stands for all that remain. */
    return further && (further == instr->nsa_count || gen >= AMD_GFX11);
}

static bool restore(AmdGen gen, unsigned layout, const uint32_t *words, AmdFields *fields)
{
    AmdInstr *instr = &fields->instr;
    const AmdOpInfo *info = &amd_ops[instr->op];
    switch (layout) {
    case AMD_FORMAT_SOP1:
        instr->imm = amd_returns_message(instr->op) ? instr->src[0] : 0;
        return true;
    case AMD_FORMAT_SOPK:
        instr->src[0] = instr->op == AMD_S_SETREG_IMM32_B32 ? AMD_LITERAL : instr->dst[0];
        return true;
    case AMD_FORMAT_SMEM:
        restore_smem(gen, fields);
        return true;
    case AMD_FORMAT_VOP1:
    case AMD_FORMAT_VOP2:
    case AMD_FORMAT_VOPC:
        restore_short(gen, info, fields);
        return true;
    case AMD_FORMAT_VOP3:
        instr->e64 = true;
        if (amd_is_scalar_type(info->dst[0]))
            instr->dst[0] = amd_hardware_code(gen, instr->dst[0] - AMD_VGPR);
        return !(info->flags & (AMD_LITERAL_1 | AMD_LITERAL_2)) && !amd_is_swap(instr->op);
    case AMD_FORMAT_VOP3P:
        if (info->flags & AMD_MIX) {
            instr->abs = instr->neg_hi;
            instr->neg_hi = 0;
        }
        instr->opsel_hi &= info->src[2] ? 7 : 3;
        return true;
    case AMD_FORMAT_VINTRP:
        instr->vertex = info->src[0] ? 0 : instr->src[0] - AMD_VGPR;
        return instr->vertex < 3;
    case AMD_LAYOUT_VOPD:
        return restore_vopd(fields);
    case AMD_FORMAT_DS:
        restore_ds(gen, info, instr);
        return true;
    case AMD_FORMAT_MUBUF:
    case AMD_FORMAT_MTBUF:
    case AMD_FORMAT_MIMG:
        instr->dst[0] = amd_is_atomic(instr->op) && !instr->glc ? AMD_OFF : instr->src[1];
        if (layout == AMD_FORMAT_MIMG)
            return restore_image(gen, words, fields);
        instr->src[0] = instr->offen || instr->idxen ? instr->src[0] : AMD_OFF;
        return instr->src[3] != AMD_LITERAL;
    case AMD_FORMAT_FLAT:
    case AMD_FORMAT_GLOBAL:
    case AMD_FORMAT_SCRATCH:
        restore_segment(gen, layout, fields);
        return true;
    case AMD_FORMAT_EXP:
        for (unsigned i = 0; i < 4; i++)
            if (!(instr->compressed ? instr->enable >> 2 * i & 3 : instr->enable >> i & 1))
                instr->src[i] = AMD_OFF;
        return true;
    default:
        return true;
    }
}

/* Sets the operands that the row ties or lacks, and returns whether a literal follows. */
static bool complete_operands(AmdGen gen, AmdInstr *instr)
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    bool literal = false;
    if (info->flags & AMD_WRITES_EXEC && info->dst[0] == AMD_TYPE_MASK && gen >= AMD_GFX10)
        instr->dst[0] = AMD_EXEC;
    if (info->flags & AMD_TIED)
        instr->src[amd_last_src(info)] = instr->dst[0];
    for (unsigned i = 0; i < AMD_MAX_DSTS; i++)
        instr->dst[i] = info->dst[i] ? instr->dst[i] : AMD_OFF;
    for (unsigned i = 0; i < AMD_MAX_SRCS; i++) {
        instr->src[i] = info->src[i] ? instr->src[i] : AMD_OFF;
        literal |= instr->src[i] == AMD_LITERAL || (i < 3 && instr->dual.src[i] == AMD_LITERAL);
    }
    return literal;
}

unsigned amd_decode(AmdGen gen, const uint8_t *bytes, size_t size, AmdInstr *instr)
{
    uint32_t words[AMD_MAX_WORDS] = {0};
    for (size_t i = 0; i < MIN(size / 4, AMD_MAX_WORDS); i++)
        words[i] = (uint32_t)read_integer(bytes + 4 * i, 4);
    unsigned layout = AMD_LAYOUT_COUNT;
    for (size_t i = 0; i < COUNT_OF(matching_order) && layout == AMD_LAYOUT_COUNT; i++) {
        const AmdLayout *candidate = &amd_layouts[matching_order[i]];
        if (candidate->mask[gen] && (words[0] & candidate->mask[gen]) == candidate->match[gen])
            layout = matching_order[i];
    }
    if (layout == AMD_LAYOUT_COUNT)
        return 0;

    AmdFields fields = {0};
    unpack(gen, layout, words, &fields);
    AmdOp op = find_op(gen, layout, fields.number);
    if (layout == AMD_FORMAT_VOP3) {
        fields = (AmdFields){0};
        unpack(gen, amd_vop3_layout(&amd_ops[op]), words, &fields);
    }
    fields.instr.op = op;
    unsigned count = amd_layouts[layout].words + fields.nsa_words;
    bool extensible = layout >= AMD_FORMAT_VOP1 && layout <= AMD_FORMAT_VOP3P;
    if (op == AMD_NONE || (extensible && !read_extension(gen, layout, words + count, &fields)))
        return 0;
    bool extended = fields.instr.extension != AMD_EXT_NONE;
    if (!restore(gen, layout, words, &fields))
        return 0;
    if (complete_operands(gen, &fields.instr)) {
        if (extended || (count > 1 && gen < AMD_GFX10))
            return 0;
        fields.instr.literal = words[count++];
    }
    count += extended;
    *instr = fields.instr;
    return count <= size / 4 ? count : 0;
}
