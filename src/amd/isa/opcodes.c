/* Expands opcodes.def into the table, and answers what follows from a row. */
#include "amd/isa/opcodes.h"

enum {
    COND_LT = AMD_LESS,
    COND_EQ = AMD_EQUAL,
    COND_GT = AMD_GREATER,
    COND_U = AMD_UNORDERED,
    COND_LE = COND_LT | COND_EQ,
    COND_LG = COND_LT | COND_GT,
    COND_GE = COND_GT | COND_EQ,
    COND_O = COND_LG | COND_EQ,
    COND_NGE = COND_U | COND_LT,
    COND_NLG = COND_U | COND_EQ,
    COND_NGT = COND_U | COND_LE,
    COND_NLE = COND_U | COND_GT,
    COND_NEQ = COND_U | COND_LG,
    COND_NLT = COND_U | COND_GE,
};

/* clang-format off */
#define COND(name) COND_##name
#define ACCESS(name) AMD_ACCESS_##name
#define IMAGE(name) AMD_IMAGE_##name
#define F(name) AMD_##name
#define LIST(...) {__VA_ARGS__}
#define TWO(a, b, ...) {AMD_TYPE_##a, AMD_TYPE_##b}
#define FOUR(a, b, c, d, ...) {AMD_TYPE_##a, AMD_TYPE_##b, AMD_TYPE_##c, AMD_TYPE_##d}
#define DSTS(...) TWO(__VA_ARGS__, NONE, NONE)
#define SRCS(...) FOUR(__VA_ARGS__, NONE, NONE, NONE, NONE)
#define OP(id, name, format, numbers, dsts, srcs, unit, swapped, detail, flags) \
    {name, LIST numbers, DSTS dsts, SRCS srcs, AMD_FORMAT_##format, AMD_UNIT_##unit, AMD_##swapped, detail, flags},
/* clang-format on */

const AmdOpInfo amd_ops[AMD_OP_COUNT] = {
    {.name = "none", .number = {-1, -1, -1, -1, -1}},
#include "amd/isa/opcodes.def"
};

static const struct {
    uint16_t op;
    uint8_t first, last;
    const char *name;
} spellings[] = {
#define NAME(op, first, last, name) {AMD_##op, AMD_##first, AMD_##last, name},
#include "amd/isa/names.def"
};

static const uint16_t vopd_ops[] = {
    AMD_V_FMAC_F32,      AMD_V_FMAAK_F32,
    AMD_V_FMAMK_F32,     AMD_V_MUL_F32,
    AMD_V_ADD_F32,       AMD_V_SUB_F32,
    AMD_V_SUBREV_F32,    AMD_V_MUL_LEGACY_F32,
    AMD_V_MOV_B32,       AMD_V_CNDMASK_B32,
    AMD_V_MAX_F32,       AMD_V_MIN_F32,
    AMD_V_DOT2C_F32_F16, [AMD_VOPD_X_COUNT] = AMD_V_ADD_NC_U32,
    AMD_V_LSHLREV_B32,   AMD_V_AND_B32,
};

const char *amd_op_name(AmdGen gen, AmdOp op)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i].op == op && gen >= spellings[i].first && gen <= spellings[i].last)
            return spellings[i].name;
    return amd_ops[op].name;
}

AmdOp amd_inverse_compare(AmdOp op)
{
    const AmdOpInfo *info = &amd_ops[op];
    if (!info->detail)
        return AMD_NONE;
    if (amd_is_vector_compare(op)) {
        bool is_float =
            info->src[0] == AMD_TYPE_F16 || info->src[0] == AMD_TYPE_F32 || info->src[0] == AMD_TYPE_F64;
        return (AmdOp)(op - info->detail + ((is_float ? COND_O | COND_U : COND_O) ^ info->detail));
    }
    for (AmdOp other = AMD_S_CMP_EQ_I32; info->unit == AMD_UNIT_SALU && other <= AMD_S_CMPK_LE_U32; other++) {
        const AmdOpInfo *twin = &amd_ops[other];
        if (twin->format == info->format && twin->flags == info->flags && twin->src[0] == info->src[0] &&
            twin->detail == (COND_O ^ info->detail))
            return other;
    }
    return AMD_NONE;
}

bool amd_keeps_other_half(AmdGen gen, AmdOp op)
{
    if (gen != AMD_GFX9)
        return gen > AMD_GFX9;
    return amd_ops[op].flags &
           (AMD_OPSEL_9 | AMD_TIED | AMD_LITERAL_1 | AMD_LITERAL_2 | AMD_MIX | AMD_ATTRIBUTE);
}

int amd_vopd_number(AmdOp op)
{
    for (int number = 0; op != AMD_NONE && number < (int)COUNT_OF(vopd_ops); number++)
        if (vopd_ops[number] == op)
            return number;
    return -1;
}

AmdOp amd_vopd_op(unsigned number)
{
    return number < COUNT_OF(vopd_ops) ? (AmdOp)vopd_ops[number] : AMD_NONE;
}

unsigned amd_type_dwords(AmdType type, unsigned wave_size)
{
    static const uint8_t extra[AMD_TYPE_VARIES] = {
        [AMD_TYPE_S64] = 1,   [AMD_TYPE_S128] = 3, [AMD_TYPE_S256] = 7,
        [AMD_TYPE_S512] = 15, [AMD_TYPE_I64] = 1,  [AMD_TYPE_F64] = 1,
        [AMD_TYPE_V64] = 1,   [AMD_TYPE_V96] = 2,  [AMD_TYPE_V128] = 3,
    };
    if (type == AMD_TYPE_NONE || type == AMD_TYPE_VARIES)
        return 0;
    return type == AMD_TYPE_MASK ? wave_size / 32 : 1u + extra[type];
}
