/* From an allocated instruction of the IR to the fields of the ISA, in the shortest encoding that holds it.
 */
#include "amd/isa/fields.h"
#include "amd/legal.h"

static unsigned source_code(const Shader *shader, const Instr *instr, unsigned index, AmdInstr *out)
{
    const Src *src = &instr->srcs[index];
    if (src->kind == SRC_UNDEF)
        return AMD_OFF;
    if (src->kind != SRC_CONSTANT)
        return amd_register_code(shader, src->cls, src->reg);
    AmdType type = amd_source_type(instr, index);
    if (!amd_is_literal(instr, index))
        return amd_inline_constant(type, src->constant);
    out->literal = type == AMD_TYPE_F64 ? src->constant >> 32 : src->constant;
    return AMD_LITERAL;
}

static void describe_sources(const Instr *instr, Encoding encoding, AmdInstr *out)
{
    const AmdOpInfo *info = amd_info(instr);
    bool packed = info->format == AMD_FORMAT_VOP3P, mixed = info->flags & AMD_MIX;
    for (unsigned i = 0; i < 3; i++) {
        bool present = i < instr->src_count && info->src[i] != AMD_TYPE_NONE;
        unsigned mods = present ? instr->srcs[i].mods : 0, part = mods & MOD_PART;
        out->neg |= (mods & MOD_NEG ? 1 : 0) << i;
        out->abs |= (mods & MOD_ABS ? 1 : 0) << i;
        if (encoding == ENCODING_SDWA) {
            out->sext |= (mods & MOD_SEXT ? 1 : 0) << i;
            if (i < COUNT_OF(out->src_sel))
                out->src_sel[i] = part ? part / MOD_BYTE_0 - 1 : AMD_SEL_DWORD;
            continue;
        }
        out->opsel |= (part == MOD_WORD_1) << i;
        out->neg_hi |= (mods & MOD_NEG_HI ? 1 : 0) << i;
        out->opsel_hi |= (mixed ? part != 0 : packed && !(mods & MOD_HI_FROM_LO)) << i;
    }
}

static bool has_masks_in_vcc(const Shader *shader, const Instr *instr, const AmdInstr *out)
{
    const AmdOpInfo *info = amd_info(instr);
    if (info->flags & AMD_WRITES_EXEC && !amd_chip(shader)->cmpx_writes_sgpr)
        return true;
    return (info->dst[0] != AMD_TYPE_MASK || out->dst[0] == AMD_VCC) &&
           (info->dst[1] != AMD_TYPE_MASK || out->dst[1] == AMD_VCC) &&
           (info->src[2] != AMD_TYPE_MASK || out->src[2] == AMD_VCC);
}

/* A short encoding of gfx11 spends a bit of each 16-bit operand on which half it is. */
static bool has_far_half(const Instr *instr, const AmdInstr *out)
{
    enum { NEAR_VGPRS = 128 };
    const AmdOpInfo *info = amd_info(instr);
    bool far = amd_is_16_bit(info->dst[0]) && out->dst[0] >= AMD_VGPR + NEAR_VGPRS;
    for (unsigned i = 0; i < MIN(instr->src_count, AMD_MAX_SRCS); i++)
        far |= amd_is_16_bit(info->src[i]) && out->src[i] >= AMD_VGPR + NEAR_VGPRS;
    return far;
}

static void add_partner(const Shader *shader, const Instr *partner, AmdInstr *out)
{
    AmdInstr second;
    amd_describe(shader, partner, &second);
    uint32_t literal = out->literal | second.literal;
    if (amd_vopd_number(out->op) >= AMD_VOPD_X_COUNT) {
        AmdInstr first = second;
        second = *out;
        *out = first;
    }
    out->extension = AMD_EXT_VOPD;
    out->literal = literal;
    out->dual.op = second.op;
    out->dual.dst = second.dst[0];
    memcpy(out->dual.src, second.src, sizeof(out->dual.src));
}

static void describe_vector_alu(const Shader *shader, const Instr *instr, AmdInstr *out)
{
    enum { ALL_ROWS = 0xf };
    Encoding encoding = amd_encoding(amd_chip(shader)->gen, instr);
    bool high = amd_imm(instr)->valu.high;
    if (encoding != ENCODING_SHORT)
        describe_sources(instr, encoding, out);
    out->clamp = amd_imm(instr)->valu.clamp;
    out->omod = amd_imm(instr)->valu.omod;
    if (encoding == ENCODING_SDWA) {
        out->extension = AMD_EXT_SDWA;
        out->dst_sel = high ? AMD_SEL_WORD_1 : AMD_SEL_DWORD;
        out->dst_unused = high ? AMD_UNUSED_PRESERVE : AMD_UNUSED_PAD;
    } else if (encoding == ENCODING_DPP) {
        out->extension = AMD_EXT_DPP;
        out->dpp = amd_imm(instr)->valu.dpp & ~DPP_PRESENT;
        out->row_mask = ALL_ROWS & ~amd_imm(instr)->valu.skipped_rows;
        out->bank_mask = ALL_ROWS;
        out->e64 = amd_chip(shader)->has_vop3_dpp && has_far_half(instr, out);
        out->fetch_inactive = instr->srcs->cls == CLASS_LINEAR && amd_chip(shader)->gen >= AMD_GFX11;
        out->bound_ctrl = amd_info(instr)->src[instr->src_count - 1] != AMD_TYPE_NONE;
    } else {
        out->opsel |= high && !(amd_info(instr)->flags & AMD_MIX) ? AMD_OPSEL_DST : 0;
        out->e64 = encoding == ENCODING_LONG || !has_masks_in_vcc(shader, instr, out) ||
                   (amd_chip(shader)->gen >= AMD_GFX11 && has_far_half(instr, out));
    }
}

static void describe_image(const Shader *shader, const Instr *instr, AmdInstr *out)
{
    out->dmask = amd_imm(instr)->image.dmask;
    out->dim = amd_imm(instr)->image.dim;
    out->unorm = amd_info(instr)->unit != AMD_UNIT_SAMPLE;
    bool in_a_row = true;
    for (unsigned i = AMD_MAX_SRCS; i < instr->src_count; i++) {
        unsigned code = amd_register_code(shader, instr->srcs[i].cls, instr->srcs[i].reg);
        out->nsa[out->nsa_count++] = code;
        in_a_row &= code == out->src[0] + out->nsa_count;
    }
    out->nsa_count = in_a_row ? 0 : out->nsa_count;
}

static void describe_memory(const Shader *shader, const Instr *instr, AmdInstr *out)
{
    AmdFormat format = amd_info(instr)->format;
    out->glc = amd_imm(instr)->memory.cache & CACHE_GLC;
    out->slc = amd_imm(instr)->memory.cache & CACHE_SLC;
    out->dlc = amd_imm(instr)->memory.cache & CACHE_DLC;
    if (format == AMD_FORMAT_MIMG) {
        describe_image(shader, instr, out);
        return;
    }
    out->offset = (int32_t)amd_imm(instr)->memory.offset;
    if (format == AMD_FORMAT_DS)
        out->offset1 = amd_imm(instr)->ds.offset1;
    if ((format == AMD_FORMAT_MUBUF || format == AMD_FORMAT_MTBUF) && instr->src_count) {
        out->idxen = amd_imm(instr)->memory.indexed;
        out->offen = out->src[0] != AMD_OFF && instr->srcs[0].units > (out->idxen ? DWORD_UNITS : 0);
        out->format = amd_imm(instr)->memory.format;
    }
}

static void describe_export(const Instr *instr, AmdInstr *out)
{
    out->target = amd_imm(instr)->exp.target;
    out->compressed = amd_imm(instr)->exp.compressed;
    out->done = amd_imm(instr)->exp.done;
    out->valid_mask = amd_imm(instr)->exp.valid_mask;
    for (unsigned i = 0; i < AMD_MAX_SRCS; i++)
        if (out->src[i] != AMD_OFF)
            out->enable |= out->compressed ? 3 << 2 * i : 1 << i;
}

void amd_describe(const Shader *shader, const Instr *instr, AmdInstr *out)
{
    enum { FROM_P0 = 2 };
    const AmdOpInfo *info = amd_info(instr);
    *out = (AmdInstr){
        .op = amd_op(instr), .dst = {AMD_OFF, AMD_OFF}, .src = {AMD_OFF, AMD_OFF, AMD_OFF, AMD_OFF}};
    for (unsigned i = 0; i < MIN(instr->dest_count, AMD_MAX_DSTS) && info->dst[i]; i++)
        out->dst[i] = amd_register_code(shader, instr->dests[i].cls, instr->dests[i].reg);
    for (unsigned i = 0; i < MIN(instr->src_count, AMD_MAX_SRCS); i++)
        out->src[i] = info->src[i] ? source_code(shader, instr, i, out) : AMD_OFF;
    if (amd_is_vector_alu(instr)) {
        describe_vector_alu(shader, instr, out);
        if (amd_is_dual(instr))
            add_partner(shader, instr->next, out);
    } else if (info->format == AMD_FORMAT_VINTERP) {
        out->wait = AMD_MAX_EXPCNT - amd_imm(instr)->vinterp.wait;
    } else if (info->format == AMD_FORMAT_SOPK || info->format == AMD_FORMAT_SOPP) {
        out->imm = amd_imm(instr)->salu.simm16;
    } else if (amd_returns_message(out->op)) {
        out->imm = AMD_MSG_REALTIME; /* the only one that a shader sends */
    } else if (info->format == AMD_FORMAT_EXP) {
        describe_export(instr, out);
    } else if (info->flags & AMD_ATTRIBUTE) {
        out->attribute = amd_imm(instr)->interp.attribute;
        out->channel = amd_imm(instr)->interp.channel;
        out->vertex = (FROM_P0 + amd_imm(instr)->interp.vertex) % 3;
    } else if (info->format == AMD_FORMAT_SMEM || info->format >= AMD_FORMAT_DS) {
        describe_memory(shader, instr, out);
    }
}

/* A VOP1 or VOP2 instruction with no modifier and no lane mask, which is half of all code. */
unsigned amd_encode_plain(const Shader *shader, const Instr *instr, uint32_t words[2])
{
    enum { VOP1_MARK = 0x3f, VOP2_SHIFT = 25, DST_SHIFT = 17, SRC1_SHIFT = 9 };
    AmdGen gen = amd_chip(shader)->gen;
    const AmdOpInfo *info = amd_info(instr);
    const Src *srcs = instr->srcs;
    if (info->format != AMD_FORMAT_VALU || (info->dst[0] != AMD_TYPE_F32 && info->dst[0] != AMD_TYPE_I32) ||
        (info->src[0] != AMD_TYPE_F32 && info->src[0] != AMD_TYPE_I32) || info->dst[1] ||
        (info->src[2] && !(info->flags & AMD_TIED)) || amd_has_modifiers(instr) ||
        amd_imm(instr)->valu.dual || srcs[0].mods || instr->dests->cls != CLASS_VGPR ||
        (srcs[0].kind != SRC_CONSTANT && srcs[0].cls > CLASS_SGPR))
        return 0;
    AmdFormat format = amd_format(gen, amd_op(instr));
    uint32_t word = instr->dests->reg / DWORD_UNITS << DST_SHIFT, number = info->on[gen].number;
    if (format == AMD_FORMAT_VOP1)
        word |= (uint32_t)VOP1_MARK << VOP2_SHIFT | (number - amd_vop1_base(gen)) << SRC1_SHIFT;
    else if (format == AMD_FORMAT_VOP2 && src_is_vgpr(&srcs[1]) && srcs[1].cls == CLASS_VGPR && !srcs[1].mods)
        word |= (number - AMD_VOP2_BASE) << VOP2_SHIFT | srcs[1].reg / DWORD_UNITS << SRC1_SHIFT;
    else
        return 0;
    unsigned first = srcs[0].kind == SRC_CONSTANT ? amd_inline_constant(info->src[0], srcs[0].constant)
                                                  : amd_register_code(shader, srcs[0].cls, srcs[0].reg);
    words[0] = word | first;
    words[1] = (uint32_t)srcs[0].constant;
    return 1 + (first == AMD_LITERAL);
}
