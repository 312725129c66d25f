/* From an allocated instruction of the IR to the fields of the ISA, in the shortest encoding that holds it.
 */
#include "amd/encode.h"
#include "amd/isa/fields.h"
#include "amd/legal.h"

static unsigned constant_code(const Instr *instr, const AmdOpInfo *info, unsigned index, AmdInstr *out)
{
    static const uint32_t always_literal[AMD_MAX_SRCS] = {[1] = AMD_LITERAL_1, [2] = AMD_LITERAL_2};
    uint64_t bits = instr->srcs[index].constant;
    AmdType type = info->flags & AMD_MIX ? amd_source_type(instr, index) : info->src[index];
    unsigned code = info->flags & always_literal[index] ? AMD_LITERAL : amd_inline_constant(type, bits);
    if (code == AMD_LITERAL)
        out->literal = type == AMD_TYPE_F64 ? bits >> 32 : bits;
    return code;
}

static void describe_sources(const Instr *instr, const AmdOpInfo *info, Encoding encoding, AmdInstr *out)
{
    enum { EVERY_SOURCE = 7 };
    bool mixed = info->flags & AMD_MIX;
    if (encoding == ENCODING_SDWA)
        out->src_sel[0] = out->src_sel[1] = AMD_SEL_DWORD;
    else if (info->format == AMD_FORMAT_VOP3P && !mixed)
        out->opsel_hi = EVERY_SOURCE;
    for (unsigned i = 0; i < MIN(instr->src_count, 3); i++) {
        unsigned mods = instr->srcs[i].mods, part = mods & MOD_PART, bit = 1u << i;
        if (!mods || !info->src[i])
            continue;
        out->neg |= mods & MOD_NEG ? bit : 0;
        out->abs |= mods & MOD_ABS ? bit : 0;
        if (encoding == ENCODING_SDWA) {
            out->sext |= mods & MOD_SEXT ? bit : 0;
            if (part && i < COUNT_OF(out->src_sel))
                out->src_sel[i] = part / MOD_BYTE_0 - 1;
            continue;
        }
        out->opsel |= part == MOD_WORD_1 ? bit : 0;
        out->neg_hi |= mods & MOD_NEG_HI ? bit : 0;
        if (mixed && part)
            out->opsel_hi |= bit;
        else if (mods & MOD_HI_FROM_LO)
            out->opsel_hi &= ~bit;
    }
}

static bool has_masks_in_vcc(const AmdChip *chip, const AmdOpInfo *info, const AmdInstr *out)
{
    if (info->flags & AMD_WRITES_EXEC && !chip->cmpx_writes_sgpr)
        return true;
    return (info->dst[0] != AMD_TYPE_MASK || out->dst[0] == AMD_VCC) &&
           (info->dst[1] != AMD_TYPE_MASK || out->dst[1] == AMD_VCC) &&
           (info->src[2] != AMD_TYPE_MASK || out->src[2] == AMD_VCC);
}

/* With true16, a short encoding spends a bit of each 16-bit operand on which half it is. */
static bool has_far_half(const AmdChip *chip, const AmdOpInfo *info, const AmdInstr *out)
{
    enum { FIRST_FAR = AMD_VGPR + 128 };
    if (!chip->has_true16)
        return false;
    for (unsigned i = 0; i < AMD_MAX_SRCS && info->src[i]; i++)
        if (out->src[i] >= FIRST_FAR && amd_is_16_bit(info->src[i]))
            return true;
    return out->dst[0] >= FIRST_FAR && amd_is_16_bit(info->dst[0]);
}

static void add_partner(const AmdChip *chip, const AmdRegisterMap *map, const Instr *partner, AmdInstr *out)
{
    AmdInstr second;
    amd_describe(chip, map, partner, &second);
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

static void describe_vector_alu(const AmdChip *chip, const Instr *instr, const AmdOpInfo *info, AmdInstr *out)
{
    enum { ALL_ROWS = 0xf };
    Encoding encoding = amd_encoding(chip->gen, instr);
    if (encoding == ENCODING_SHORT) {
        out->e64 = !has_masks_in_vcc(chip, info, out) || has_far_half(chip, info, out);
        return;
    }
    bool high = amd_imm(instr)->valu.high;
    describe_sources(instr, info, encoding, out);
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
        out->e64 = has_far_half(chip, info, out);
        out->fetch_inactive = instr->srcs->cls == CLASS_LINEAR && chip->dpp_fetches_inactive;
        out->bound_ctrl = info->src[instr->src_count - 1] != AMD_TYPE_NONE;
    } else {
        out->opsel |= high && !(info->flags & AMD_MIX) ? AMD_OPSEL_DST : 0;
        out->e64 = true;
    }
}

static void describe_image(const AmdRegisterMap *map, const Instr *instr, AmdInstr *out)
{
    out->dmask = amd_imm(instr)->image.dmask;
    out->dim = amd_imm(instr)->image.dim;
    out->unorm = amd_info(instr)->unit != AMD_UNIT_SAMPLE;
    bool in_a_row = true;
    for (unsigned i = AMD_MAX_SRCS; i < instr->src_count; i++) {
        unsigned code = amd_src_code(map, &instr->srcs[i]);
        out->nsa[out->nsa_count++] = code;
        in_a_row &= code == out->src[0] + out->nsa_count;
    }
    out->nsa_count = in_a_row ? 0 : out->nsa_count;
}

static void describe_memory(const AmdRegisterMap *map, const Instr *instr, AmdFormat format, AmdInstr *out)
{
    const AmdImmediates *imm = amd_imm(instr);
    out->glc = imm->memory.cache & CACHE_GLC;
    out->slc = imm->memory.cache & CACHE_SLC;
    out->dlc = imm->memory.cache & CACHE_DLC;
    if (format == AMD_FORMAT_MIMG) {
        describe_image(map, instr, out);
        return;
    }
    out->offset = (int32_t)imm->memory.offset;
    if (format == AMD_FORMAT_DS)
        out->offset1 = imm->ds.offset1;
    if ((format == AMD_FORMAT_MUBUF || format == AMD_FORMAT_MTBUF) && instr->src_count) {
        out->idxen = imm->memory.indexed;
        out->offen = out->src[0] != AMD_OFF && instr->srcs[0].units > (out->idxen ? DWORD_UNITS : 0);
        out->format = imm->memory.format;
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

void amd_describe(const AmdChip *chip, const AmdRegisterMap *map, const Instr *instr, AmdInstr *out)
{
    enum { FROM_P0 = 2 };
    const AmdOpInfo *info = amd_info(instr);
    const AmdImmediates *imm = amd_imm(instr);
    *out = (AmdInstr){
        .op = amd_op(instr), .dst = {AMD_OFF, AMD_OFF}, .src = {AMD_OFF, AMD_OFF, AMD_OFF, AMD_OFF}};
    if (info->dst[0] && instr->dest_count)
        out->dst[0] = amd_dest_code(map, &instr->dests[0]);
    if (info->dst[1])
        out->dst[1] = amd_dest_code(map, &instr->dests[1]);
    const Src *src = instr->srcs;
    for (size_t i = 0, count = MIN(instr->src_count, AMD_MAX_SRCS); i < count; i++, src++) {
        if (!info->src[i])
            continue;
        if (src_is_register(src))
            out->src[i] = amd_src_code(map, src);
        else if (src->kind == SRC_CONSTANT)
            out->src[i] = constant_code(instr, info, i, out);
    }
    if (info->format == AMD_FORMAT_VALU || info->format == AMD_FORMAT_VOP3P) {
        describe_vector_alu(chip, instr, info, out);
        if (imm->valu.dual && !imm->valu.dpp)
            add_partner(chip, map, instr->next, out);
        return;
    }
    switch (info->format) {
    case AMD_FORMAT_SOP2:
    case AMD_FORMAT_SOPC:
        break;
    case AMD_FORMAT_SOP1:
        if (amd_returns_message(out->op))
            out->imm = AMD_MSG_REALTIME; /* the only one that a shader sends */
        break;
    case AMD_FORMAT_SOPK:
    case AMD_FORMAT_SOPP:
        out->imm = imm->salu.simm16;
        break;
    case AMD_FORMAT_VINTERP:
        out->wait = AMD_MAX_EXPCNT - imm->vinterp.wait;
        break;
    case AMD_FORMAT_VINTRP:
    case AMD_FORMAT_LDSDIR:
        out->attribute = imm->interp.attribute;
        out->channel = imm->interp.channel;
        out->vertex = (FROM_P0 + imm->interp.vertex) % 3;
        break;
    case AMD_FORMAT_EXP:
        describe_export(instr, out);
        break;
    default:
        describe_memory(map, instr, info->format, out);
    }
}
