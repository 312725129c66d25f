/* Where each field of each encoding lies: the one table that both the encoder and the decoder follow. */
#ifndef SHOAL_AMD_ISA_FIELDS_H
#define SHOAL_AMD_ISA_FIELDS_H

#include "amd/isa/instr.h"

/* An instruction with its operands moved to where the encoding has them, and the bits that AmdInstr implies.
 */
typedef struct AmdFields {
    AmdInstr instr;
    uint16_t number, dual_number;
    uint16_t extended_src; /* source 0, when its own field selects an extension */
    uint8_t has_imm, has_soffset, scalar_src, has_sdst, is_array, nsa_words, has_vaddr;
} AmdFields;

typedef enum AmdFieldKind {
    AMD_FIELD_NUMBER,
    AMD_FIELD_SIGNED,
    AMD_FIELD_SLICE,   /* some bits of a member, from bit `shift` */
    AMD_FIELD_OPERAND, /* an operand code, without its low `shift` bits */
    AMD_FIELD_VGPR,
} AmdFieldKind;

typedef struct AmdField {
    uint8_t gens; /* a bit for each; 0 ends a list */
    uint8_t kind, shift;
    uint8_t member, size; /* in AmdFields */
    uint8_t first, bits;
} AmdField;

typedef struct AmdLayout {
    const AmdField *fields;
    uint8_t words;
    uint32_t match[AMD_GEN_COUNT],
        mask[AMD_GEN_COUNT]; /* of the first word; a mask of 0 where there is none */
} AmdLayout;

/* The layouts beyond one for each AmdFormat. The last four are an extension's word. */
enum {
    AMD_LAYOUT_VOP3B = AMD_FORMAT_EXP + 1,
    AMD_LAYOUT_VOP3_INTERP,
    AMD_LAYOUT_VOPD,
    AMD_LAYOUT_SDWA,
    AMD_LAYOUT_SDWA_COMPARE,
    AMD_LAYOUT_DPP,
    AMD_LAYOUT_DPP8,
    AMD_LAYOUT_COUNT,
};

extern const AmdLayout amd_layouts[AMD_LAYOUT_COUNT];

/* What source 0 holds to select an extension. */
enum { AMD_CODE_DPP8 = 233, AMD_CODE_DPP8_FI = 234, AMD_CODE_SDWA = 249, AMD_CODE_DPP = 250 };
enum { AMD_NO_SADDR = 0x7f };

/* gfx11 exchanges the codes of M0 and NULL. */
static inline unsigned amd_hardware_code(AmdGen gen, unsigned code)
{
    return gen >= AMD_GFX11 && (code | 1) == AMD_NULL ? code ^ 1 : code;
}

static inline unsigned amd_vop3_layout(const AmdOpInfo *info)
{
    if (info->flags & AMD_ATTRIBUTE)
        return AMD_LAYOUT_VOP3_INTERP;
    return info->dst[1] == AMD_TYPE_MASK ? AMD_LAYOUT_VOP3B : AMD_FORMAT_VOP3;
}

static inline bool amd_is_scalar_type(unsigned type)
{
    return type >= AMD_TYPE_S32 && type <= AMD_TYPE_MASK;
}

static inline bool amd_dim_is_layered(unsigned dim)
{
    return dim >= AMD_DIM_CUBE && dim != AMD_DIM_2D_MSAA;
}

static inline bool amd_returns_message(unsigned op)
{
    return op == AMD_S_SENDMSG_RTN_B32 || op == AMD_S_SENDMSG_RTN_B64;
}

static inline unsigned amd_last_src(const AmdOpInfo *info)
{
    unsigned last = AMD_MAX_SRCS - 1;
    while (last && !info->src[last])
        last--;
    return last;
}

#endif
