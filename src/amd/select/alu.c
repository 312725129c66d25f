/* Arithmetic and conversions. Narrow integers use the 32-bit opcodes, and are extended where it matters. */
#include "amd/select/select.h"

#define ALL_WIDTHS(name)                                                                                     \
    {                                                                                                        \
        AMD_V_##name##_F16, AMD_V_##name##_F32, AMD_V_##name##_F64                                           \
    }

/* 16, 32 and 64 bits, then pairs. */
static const struct FloatRow {
    uint16_t ops[3], packed;
} float_rows[IR_OP_COUNT] = {
    [IR_FADD] = {ALL_WIDTHS(ADD), AMD_V_PK_ADD_F16},
    [IR_FMUL] = {ALL_WIDTHS(MUL), AMD_V_PK_MUL_F16},
    [IR_FFMA] = {ALL_WIDTHS(FMA), AMD_V_PK_FMA_F16},
    [IR_FMAD] = {ALL_WIDTHS(FMA), AMD_V_PK_FMA_F16},
    [IR_FMIN] = {ALL_WIDTHS(MIN), AMD_V_PK_MIN_F16},
    [IR_FMAX] = {ALL_WIDTHS(MAX), AMD_V_PK_MAX_F16},
    [IR_FSAT] = {ALL_WIDTHS(MAX), AMD_V_PK_MAX_F16},
    [IR_FFLOOR] = {ALL_WIDTHS(FLOOR)},
    [IR_FCEIL] = {ALL_WIDTHS(CEIL)},
    [IR_FTRUNC] = {ALL_WIDTHS(TRUNC)},
    [IR_FROUND] = {ALL_WIDTHS(RNDNE)},
    [IR_FFRACT] = {ALL_WIDTHS(FRACT)},
    [IR_FRCP] = {ALL_WIDTHS(RCP)},
    [IR_FRSQ] = {ALL_WIDTHS(RSQ)},
    [IR_FSQRT] = {ALL_WIDTHS(SQRT)},
    [IR_FEXP2] = {{AMD_V_EXP_F16, AMD_V_EXP_F32}},
    [IR_FLOG2] = {{AMD_V_LOG_F16, AMD_V_LOG_F32}},
    [IR_FSIN_TURNS] = {{AMD_V_SIN_F16, AMD_V_SIN_F32}},
    [IR_FCOS_TURNS] = {{AMD_V_COS_F16, AMD_V_COS_F32}},
    [IR_LDEXP] = {{AMD_NONE, AMD_V_LDEXP_F32, AMD_V_LDEXP_F64}},
    [IR_FREXP_FRACT] = {ALL_WIDTHS(FREXP_MANT)},
    [IR_FREXP_EXP] = {{AMD_NONE, AMD_V_FREXP_EXP_I32_F32, AMD_V_FREXP_EXP_I32_F64}},
};

static const struct IntegerRow {
    uint16_t scalar, vector, packed;
    bool reversed; /* the vector opcode takes its sources the other way round */
} integer_rows[IR_OP_COUNT] = {
    [IR_IADD] = {AMD_S_ADD_U32, AMD_V_ADD_NC_U32, AMD_V_PK_ADD_U16},
    [IR_ISUB] = {AMD_S_SUB_U32, AMD_V_SUB_NC_U32, AMD_V_PK_SUB_U16},
    [IR_IMUL] = {AMD_S_MUL_I32, AMD_V_MUL_LO_U32, AMD_V_PK_MUL_LO_U16},
    [IR_UMUL_HIGH] = {AMD_S_MUL_HI_U32, AMD_V_MUL_HI_U32},
    [IR_SMUL_HIGH] = {AMD_S_MUL_HI_I32, AMD_V_MUL_HI_I32},
    [IR_UMIN] = {AMD_S_MIN_U32, AMD_V_MIN_U32},
    [IR_UMAX] = {AMD_S_MAX_U32, AMD_V_MAX_U32},
    [IR_SMIN] = {AMD_S_MIN_I32, AMD_V_MIN_I32},
    [IR_SMAX] = {AMD_S_MAX_I32, AMD_V_MAX_I32},
    [IR_AND] = {AMD_S_AND_B32, AMD_V_AND_B32},
    [IR_OR] = {AMD_S_OR_B32, AMD_V_OR_B32},
    [IR_XOR] = {AMD_S_XOR_B32, AMD_V_XOR_B32},
    [IR_NOT] = {AMD_S_NOT_B32, AMD_V_NOT_B32},
    [IR_SHL] = {AMD_S_LSHL_B32, AMD_V_LSHLREV_B32, .reversed = true},
    [IR_USHR] = {AMD_S_LSHR_B32, AMD_V_LSHRREV_B32, .reversed = true},
    [IR_SSHR] = {AMD_S_ASHR_I32, AMD_V_ASHRREV_I32, .reversed = true},
    [IR_BIT_REVERSE] = {AMD_S_BREV_B32, AMD_V_BFREV_B32},
    [IR_FIND_LSB] = {AMD_S_FF1_I32_B32, AMD_V_FFBL_B32},
    [IR_FIND_UMSB] = {AMD_S_FLBIT_I32_B32, AMD_V_FFBH_U32}, /* these two count from the top */
    [IR_FIND_SMSB] = {AMD_S_FLBIT_I32, AMD_V_FFBH_I32},
};

/* By the operand's width, then the result's. */
static const uint16_t conversions[][3][3] = {
    [IR_U2F] = {{AMD_V_CVT_F16_U16}, {0, AMD_V_CVT_F32_U32, AMD_V_CVT_F64_U32}},
    [IR_S2F] = {{AMD_V_CVT_F16_I16}, {0, AMD_V_CVT_F32_I32, AMD_V_CVT_F64_I32}},
    [IR_F2U] = {{AMD_V_CVT_U16_F16}, {0, AMD_V_CVT_U32_F32}, {0, AMD_V_CVT_U32_F64}},
    [IR_F2S] = {{AMD_V_CVT_I16_F16}, {0, AMD_V_CVT_I32_F32}, {0, AMD_V_CVT_I32_F64}},
    [IR_F2F] = {{0, AMD_V_CVT_F32_F16}, {AMD_V_CVT_F16_F32, 0, AMD_V_CVT_F64_F32}, {0, AMD_V_CVT_F32_F64}},
};

bool amd_is_float_op(IrOp op)
{
    return (ir_op_is(op, OP_FLOAT) && ir_gives_float(op)) || op == IR_U2F || op == IR_S2F || op == IR_F2F ||
           op == IR_INTERPOLATE;
}

/* gfx803 adds only with a carry out. */
static AmdOp vector_op(const Selector *s, IrOp op)
{
    AmdOp found = integer_rows[op].vector;
    return chip_has(s, found) ? found : op == IR_IADD ? AMD_V_ADD_CO_U32 : AMD_V_SUB_CO_U32;
}

AmdOperand amd_integer(Selector *s, IrOp op, AmdOperand a, AmdOperand b)
{
    const struct IntegerRow *row = &integer_rows[op];
    unsigned count = amd_ops[row->vector].src[1] ? 2 : 1;
    bool scalar = !is_vgpr(a) && !is_vgpr(b);
    if (scalar && chip_has(s, row->scalar))
        return result_of(amd_build(&s->e, row->scalar, (AmdOperand[]){a, b}, count));
    AmdOperand result = result_of(amd_build(
        &s->e, vector_op(s, op), row->reversed ? (AmdOperand[]){b, a} : (AmdOperand[]){a, b}, count));
    return scalar ? amd_to_scalar(s, result) : result;
}

static unsigned loaded_bits(const Instr *def)
{
    const AmdOpInfo *info = amd_info(def);
    if (!(info->flags & AMD_LOADS) || info->format == AMD_FORMAT_MIMG)
        return 0;
    return info->detail == AMD_ACCESS_BYTE ? 8 : info->detail == AMD_ACCESS_SHORT ? 16 : 0;
}

/* `offset` + `bits` is at most 32. */
AmdOperand amd_extract(Selector *s, AmdOperand from, unsigned offset, unsigned bits, bool is_signed)
{
    if (from.kind == SRC_CONSTANT) {
        uint64_t field = from.constant >> offset & low_mask(bits);
        return imm32(is_signed ? (uint64_t)sign_extend(field, bits) : field);
    }
    const Instr *def = from.value->def;
    if (!offset && loaded_bits(def) == bits && is_signed == ((amd_info(def)->flags & AMD_SIGNED) != 0))
        return from;
    AmdOperand inner;
    unsigned inner_offset;
    bool inner_signed;
    unsigned inner_bits = amd_field_of(def, &inner, &inner_offset, &inner_signed);
    if (!offset && inner_bits == bits && inner_signed == is_signed)
        return from;
    if (offset + bits <= inner_bits && inner.kind == SRC_VALUE && inner_offset + inner_bits <= 32) {
        from = inner;
        offset += inner_offset;
    }
    if (offset + bits == 32)
        return amd_integer(s, is_signed ? IR_SSHR : IR_USHR, from, imm32(offset));
    if (!offset && !is_signed)
        return amd_integer(s, IR_AND, from, imm32(low_mask(bits)));
    if (is_vgpr(from))
        return EMIT(&s->e, is_signed ? AMD_V_BFE_I32 : AMD_V_BFE_U32, from, imm32(offset), imm32(bits));
    if (!offset && (bits == 8 || bits == 16))
        return EMIT(&s->e, bits == 8 ? AMD_S_SEXT_I32_I8 : AMD_S_SEXT_I32_I16, from);
    return EMIT(&s->e, is_signed ? AMD_S_BFE_I32 : AMD_S_BFE_U32, from, imm32(bits << 16 | offset));
}

/* Steps from a value shifted right by 16 to the value itself, and says so. */
static bool take_high_half(AmdOperand *half)
{
    AmdOperand whole;
    unsigned offset;
    bool is_signed;
    if (half->kind != SRC_VALUE || amd_field_of(half->value->def, &whole, &offset, &is_signed) != 16 ||
        offset != 16)
        return false;
    *half = whole;
    return true;
}

AmdOperand amd_pack_halves(Selector *s, AmdOperand low, AmdOperand high)
{
    if (low.kind == SRC_CONSTANT && high.kind == SRC_CONSTANT)
        return imm32((low.constant & 0xffff) | high.constant << 16);
    if (is_constant(high, 0))
        return amd_extract(s, low, 0, 16, false);
    if (is_constant(low, 0))
        return amd_integer(s, IR_SHL, high, imm32(16));
    bool scalar = !is_vgpr(low) && !is_vgpr(high);
    AmdOperand low_word = low, high_word = high;
    bool low_is_high = take_high_half(&low_word), high_is_high = take_high_half(&high_word);
    if (!low_is_high && high_is_high && low.kind == high_word.kind && low.value == high_word.value)
        return low;
    if (scalar && chip_has(s, AMD_S_PACK_LL_B32_B16)) {
        if (!high_is_high)
            return EMIT(&s->e, AMD_S_PACK_LL_B32_B16, low, high);
        return EMIT(&s->e, low_is_high ? AMD_S_PACK_HH_B32_B16 : AMD_S_PACK_LH_B32_B16, low_word, high_word);
    }
    if (scalar)
        return amd_integer(s, IR_OR, amd_extract(s, low, 0, 16, false),
                           amd_integer(s, IR_SHL, high, imm32(16)));
    /* v_perm_b32 numbers the bytes of its second source from 0, and those of its first from 4. */
    uint32_t bytes = (low_is_high ? 0x0302 : 0x0100) | (high_is_high ? 0x07060000 : 0x05040000);
    return EMIT(&s->e, AMD_V_PERM_B32, high_word, low_word, imm32(bytes));
}

AmdOperand amd_add64(Selector *s, IrOp op, AmdOperand a, AmdOperand b)
{
    AmdOperand a0 = amd_dword(s, a, 0), a1 = amd_dword(s, a, 1), b0 = amd_dword(s, b, 0),
               b1 = amd_dword(s, b, 1);
    bool adds = op == IR_IADD;
    if (!is_vgpr(a) && !is_vgpr(b)) {
        AmdOperand low =
            result_of(amd_build_scc(&s->e, adds ? AMD_S_ADD_U32 : AMD_S_SUB_U32, OPERANDS(a0, b0)));
        AmdOperand high = EMIT(&s->e, adds ? AMD_S_ADDC_U32 : AMD_S_SUBB_U32, a1, b1, scc_operand(s));
        return amd_collect(s, OPERANDS(low, high));
    }
    Instr *low = BUILD(&s->e, adds ? AMD_V_ADD_CO_U32 : AMD_V_SUB_CO_U32, a0, b0);
    AmdOperand high =
        EMIT(&s->e, adds ? AMD_V_ADD_CO_CI_U32 : AMD_V_SUB_CO_CI_U32, a1, b1, value_operand(&low->dests[1]));
    return amd_collect(s, OPERANDS(result_of(low), high));
}

static AmdOperand select_integer64(Selector *s, const Instr *instr)
{
    AmdOperand a = get_src(s, instr, 0), b = get_src(s, instr, 1);
    if (instr->op == IR_IADD || instr->op == IR_ISUB)
        return amd_add64(s, instr->op, a, b);
    AmdOp shift = AMD_V_LSHLREV_B64;
    if (instr->op == IR_USHR)
        shift = AMD_V_LSHRREV_B64;
    else if (instr->op == IR_SSHR)
        shift = AMD_V_ASHRREV_I64;
    else if (instr->op != IR_SHL)
        amd_refuse(s, instr);
    if (is_vgpr(a) || is_vgpr(b))
        return EMIT(&s->e, shift, b, a);
    return EMIT(&s->e, integer_rows[instr->op].scalar + 1, a, b);
}

/* Returns whether their number is odd. */
static bool strip_negations(Value **value)
{
    unsigned count = 0;
    for (; count < MAX_NEGATIONS && (*value)->def->op == IR_FNEG; count++)
        *value = ir_src((*value)->def, 0);
    return count % 2;
}

/* A source of a packed instruction: its halves may come from either half of one register. */
static AmdOperand get_pair(Selector *s, Value *value, bool is_float)
{
    unsigned negate = 0;
    if (is_float && strip_negations(&value))
        negate = MOD_NEG | MOD_NEG_HI;
    if (value->def->op == IR_COLLECT) {
        Value *halves[2] = {ir_src(value->def, 0), ir_src(value->def, 1)};
        unsigned mods = negate;
        for (unsigned i = 0; i < 2; i++)
            if (is_float && strip_negations(&halves[i]))
                mods ^= i ? MOD_NEG_HI : MOD_NEG;
        AmdOperand low = amd_get(s, halves[0]), high = amd_get(s, halves[1]);
        mods |= take_high_half(&low) ? MOD_WORD_1 : 0;
        mods |= take_high_half(&high) ? 0 : MOD_HI_FROM_LO;
        if (low.kind == SRC_VALUE && high.kind == SRC_VALUE && low.value == high.value)
            return with_mods(low, mods);
    }
    AmdOperand pair = amd_get(s, value);
    if (pair.kind == SRC_CONSTANT && pair.constant >> 16 == (pair.constant & 0xffff))
        return with_mods(imm32(pair.constant & 0xffff), negate | MOD_HI_FROM_LO);
    return with_mods(pair, negate);
}

static AmdOperand select_float(Selector *s, const Instr *instr)
{
    const struct FloatRow *row = &float_rows[instr->op];
    Type type = ir_src(instr, 0)->type;
    AmdOp op = type.count > 1 ? row->packed : row->ops[type.bits / 32];
    if (op == AMD_V_FMA_F32 && instr->op == IR_FMAD && !(instr->flags & INSTR_EXACT) &&
        amd_prefers_mad(s->shader))
        op = AMD_V_MAD_F32;
    if (!chip_has(s, op))
        amd_refuse(s, instr);
    AmdOperand srcs[3];
    unsigned count = instr->src_count;
    for (unsigned i = 0; i < count; i++) {
        Value *value = ir_src(instr, i);
        srcs[i] = type.count > 1               ? get_pair(s, value, true)
                  : i && instr->op == IR_LDEXP ? amd_get(s, value)
                                               : amd_get_float(s, value);
    }
    if (instr->op == IR_FSAT)
        srcs[count++] = srcs[0];
    Instr *result = amd_build(&s->e, op, srcs, count);
    amd_imm(result)->valu.clamp = instr->op == IR_FSAT;
    /* gfx803's minimum and maximum pass denormals on in every mode. */
    bool chooses = instr->op == IR_FMIN || instr->op == IR_FMAX || instr->op == IR_FSAT;
    if (chooses && s->chip->gen == AMD_GFX8 && instr->flags & INSTR_KEEP_SPECIAL &&
        ir_float_mode(s->shader, type.bits).denormals == DENORMALS_FLUSH)
        return EMIT(&s->e, float_rows[IR_FMUL].ops[type.bits / 32], result_of(result),
                    constant_operand(float_encode(1, type.bits, ROUND_EVEN), dwords_of(instr->dests)));
    return result_of(result);
}

static AmdOperand select_sign(Selector *s, const Instr *instr)
{
    Type type = instr->dests->type;
    uint32_t sign = type.bits > 16 ? 0x80000000 : type.count > 1 ? 0x80008000 : 0x8000;
    AmdOperand value = get_src(s, instr, 0), top = amd_dword(s, value, type.bits == 64);
    top = instr->op == IR_FNEG ? amd_integer(s, IR_XOR, top, imm32(sign))
                               : amd_integer(s, IR_AND, top, imm32(~sign));
    return type.bits == 64 ? amd_collect(s, OPERANDS(amd_dword(s, value, 0), top)) : top;
}

static AmdOperand select_multiply(Selector *s, const Instr *instr, AmdOperand a, AmdOperand b)
{
    enum { MOST_24_BITS = 0xffffff };
    Value *x = ir_src(instr, 0), *y = ir_src(instr, 1);
    if (!is_vgpr(a) && !is_vgpr(b))
        return amd_integer(s, IR_IMUL, a, b);
    if (x->type.bits == 16 ||
        (opt_upper_bound(s->old, x) <= MOST_24_BITS && opt_upper_bound(s->old, y) <= MOST_24_BITS))
        return EMIT(&s->e, AMD_V_MUL_U32_U24, a, b);
    if (opt_fits_signed(s->old, x, 24) && opt_fits_signed(s->old, y, 24))
        return EMIT(&s->e, AMD_V_MUL_I32_I24, a, b);
    return amd_integer(s, IR_IMUL, a, b);
}

static AmdOperand select_field(Selector *s, const Instr *instr)
{
    AmdOperand value = get_src(s, instr, 0), offset = get_src(s, instr, 1), bits = get_src(s, instr, 2);
    bool is_signed = instr->op == IR_SBFE;
    if (offset.kind == SRC_CONSTANT && bits.kind == SRC_CONSTANT) {
        unsigned first = offset.constant % 32, count = MIN(bits.constant % 32, 32 - first);
        return count ? amd_extract(s, value, first, count, is_signed) : imm32(0);
    }
    if (is_vgpr(value) || is_vgpr(offset) || is_vgpr(bits))
        return EMIT(&s->e, is_signed ? AMD_V_BFE_I32 : AMD_V_BFE_U32, value, offset, bits);
    /* The scalar unit reads seven bits of the size, where the IR means five. */
    bits = bits.kind == SRC_CONSTANT ? imm32(bits.constant % 32) : amd_integer(s, IR_AND, bits, imm32(31));
    AmdOperand control = amd_pack_halves(s, offset, bits);
    return EMIT(&s->e, is_signed ? AMD_S_BFE_I32 : AMD_S_BFE_U32, value, control);
}

static AmdOperand select_choice(Selector *s, const Instr *instr)
{
    Value *condition = ir_src(instr, 0), *choices[2] = {ir_src(instr, 2), ir_src(instr, 1)};
    for (unsigned left = MAX_NEGATIONS;
         left && condition->def->op == IR_NOT && !s->deferred[ir_src(condition->def, 0)->id];
         left--, condition = ir_src(condition->def, 0)) {
        Value *first = choices[0];
        choices[0] = choices[1];
        choices[1] = first;
    }
    AmdOperand no = amd_get(s, choices[0]), yes = amd_get(s, choices[1]);
    unsigned dwords = dwords_of(instr->dests);
    if (!is_divergent(condition) && !is_vgpr(no) && !is_vgpr(yes)) {
        bool inverted = amd_test(s, condition);
        return EMIT(&s->e, dwords == 2 ? AMD_S_CSELECT_B64 : AMD_S_CSELECT_B32, inverted ? no : yes,
                    inverted ? yes : no, scc_operand(s));
    }
    if (instr->dests->type.bits == 32) {
        no = amd_get_float(s, choices[0]);
        yes = amd_get_float(s, choices[1]);
    }
    /* Two high halves are chosen where they lie. */
    AmdOperand no_word = no, yes_word = yes;
    bool in_high_halves = ir_same_type(instr->dests->type, ir_scalar(16)) && take_high_half(&no_word) &&
                          take_high_half(&yes_word);
    no = in_high_halves ? no_word : no;
    yes = in_high_halves ? yes_word : yes;
    /* The short encoding wants a VGPR as the value for true. */
    bool swaps = s->deferred[condition->id] && is_vgpr(no) && !is_vgpr(yes);
    AmdOperand mask = amd_get_mask(s, condition, swaps), parts[2];
    for (unsigned i = 0; i < dwords; i++) {
        AmdOperand a = dwords > 1 ? amd_dword(s, no, i) : no, b = dwords > 1 ? amd_dword(s, yes, i) : yes;
        parts[i] = EMIT(&s->e, AMD_V_CNDMASK_B32, swaps ? b : a, swaps ? a : b, mask);
    }
    return in_high_halves ? amd_extract(s, parts[0], 16, 16, false) : amd_collect(s, parts, dwords);
}

static AmdOperand select_resize(Selector *s, const Instr *instr)
{
    unsigned from = ir_src(instr, 0)->type.bits, to = instr->dests->type.bits;
    bool is_signed = instr->op == IR_S2S;
    const Instr *shift = ir_src(instr, 0)->def;
    if (from == 64 && shift->op == IR_USHR && is_divergent(instr->dests) &&
        opt_upper_bound(s->old, ir_src(shift, 1)) < 32) {
        AmdOperand pair = get_src(s, shift, 0);
        return EMIT(&s->e, AMD_V_ALIGNBIT_B32, amd_dword(s, pair, 1), amd_dword(s, pair, 0),
                    get_src(s, shift, 1));
    }
    AmdOperand value = amd_dword(s, get_src(s, instr, 0), 0);
    if (from < 32 && to > from)
        value = amd_extract(s, value, 0, from, is_signed);
    if (to < 64)
        return value;
    return amd_collect(s, OPERANDS(value, is_signed ? amd_integer(s, IR_SSHR, value, imm32(31)) : imm32(0)));
}

static AmdOperand convert(Selector *s, const Instr *instr, IrOp op, unsigned to, unsigned from,
                          AmdOperand value)
{
    AmdOp found = conversions[op][from / 32][to / 32];
    if (found != AMD_NONE)
        return result_of(amd_build(&s->e, found, &value, 1));
    if (from == 32 && to == 32)
        amd_refuse(s, instr);
    /* What is left goes by way of 32 bits. An integer that a float rounds is too large for a half anyway. */
    bool from_integer = op == IR_U2F || op == IR_S2F;
    if (from == 16 && from_integer)
        return convert(s, instr, op, to, 32, amd_extract(s, value, 0, 16, op == IR_S2F));
    if (from == 16)
        return convert(s, instr, op, to, 32, EMIT(&s->e, AMD_V_CVT_F32_F16, value));
    if (to != 16 || op == IR_F2F)
        amd_refuse(s, instr);
    value = convert(s, instr, op, 32, from, value);
    return from_integer ? EMIT(&s->e, AMD_V_CVT_F16_F32, value) : value;
}

static AmdOperand select_conversion(Selector *s, const Instr *instr)
{
    Value *source = ir_src(instr, 0);
    unsigned from = source->type.bits, to = instr->dests->type.bits;
    IrOp op = instr->op;
    AmdOperand value = op == IR_U2F || op == IR_S2F ? amd_get(s, source) : amd_get_float(s, source);
    bool truncates = ir_float_mode(s->shader, to).rounding == ROUND_ZERO;
    if (op == IR_F2F_RTZ && from == 32)
        return EMIT(&s->e, AMD_V_CVT_PKRTZ_F16_F32, value, imm32(0));
    bool names_rounding = op == IR_F2F_RTE || op == IR_F2F_RTZ;
    if (names_rounding && truncates != (op == IR_F2F_RTZ))
        amd_refuse(s, instr);
    return convert(s, instr, names_rounding ? IR_F2F : op, to, from, value);
}

static AmdOperand select_saturating_sum(Selector *s, const Instr *instr, AmdOperand a, AmdOperand b)
{
    Instr *sum = BUILD(&s->e, instr->op == IR_SADD_SAT ? AMD_V_ADD_NC_I32 : vector_op(s, IR_IADD), a, b);
    amd_imm(sum)->valu.clamp = 1;
    return result_of(sum);
}

static AmdOperand select_dot(Selector *s, const Instr *instr, AmdOperand a, AmdOperand b)
{
    AmdOperand sum = get_src(s, instr, 2);
    if (instr->op == IR_UDOT4 || chip_has(s, AMD_V_DOT4_I32_I8))
        return EMIT(&s->e, instr->op == IR_UDOT4 ? AMD_V_DOT4_U32_U8 : AMD_V_DOT4_I32_I8, a, b, sum);
    /* Here negation marks a source as signed. */
    return EMIT(&s->e, AMD_V_DOT4_I32_IU8, with_mods(a, MOD_NEG), with_mods(b, MOD_NEG), sum);
}

static AmdOperand select_integer(Selector *s, const Instr *instr)
{
    const struct IntegerRow *row = &integer_rows[instr->op];
    if (instr->dests->type.count > 1 && row->packed)
        return EMIT(&s->e, row->packed, get_pair(s, ir_src(instr, 0), false),
                    get_pair(s, ir_src(instr, 1), false));
    AmdOperand a = get_src(s, instr, 0), b = instr->src_count > 1 ? get_src(s, instr, 1) : imm32(0);
    switch (instr->op) {
    case IR_IMUL:
        return select_multiply(s, instr, a, b);
    case IR_UADD_SAT:
    case IR_SADD_SAT:
        return select_saturating_sum(s, instr, a, b);
    case IR_UDOT4:
    case IR_SDOT4:
        return select_dot(s, instr, a, b);
    case IR_IABS:
        return is_vgpr(a) ? amd_integer(s, IR_SMAX, a, amd_integer(s, IR_ISUB, b, a))
                          : EMIT(&s->e, AMD_S_ABS_I32, a);
    case IR_BIT_COUNT:
        return is_vgpr(a) ? EMIT(&s->e, AMD_V_BCNT_U32_B32, a, b) : EMIT(&s->e, AMD_S_BCNT1_I32_B32, a);
    case IR_BIT_SELECT: {
        AmdOperand c = get_src(s, instr, 2);
        if (is_vgpr(a) || is_vgpr(b) || is_vgpr(c))
            return EMIT(&s->e, AMD_V_BFI_B32, a, b, c);
        return amd_integer(s, IR_XOR, amd_integer(s, IR_AND, amd_integer(s, IR_XOR, b, c), a), c);
    }
    case IR_FIND_UMSB:
    case IR_FIND_SMSB: {
        /* 31 - n for a count of 0 to 31, and -1 for -1. */
        AmdOperand count = amd_integer(s, instr->op, a, b);
        return amd_integer(s, IR_SMAX, amd_integer(s, IR_XOR, count, imm32(31)), imm32(UINT32_MAX));
    }
    default:
        if (!row->vector)
            amd_refuse(s, instr);
        return amd_integer(s, instr->op, a, b);
    }
}

static AmdOperand select_value(Selector *s, const Instr *instr)
{
    switch (instr->op) {
    case IR_SELECT:
        return select_choice(s, instr);
    case IR_FNEG:
    case IR_FABS:
        return select_sign(s, instr);
    case IR_UBFE:
    case IR_SBFE:
        return select_field(s, instr);
    case IR_U2U:
    case IR_S2S:
        return select_resize(s, instr);
    case IR_PACK:
        return instr->dests->type.bits == 64
                   ? amd_collect(s, OPERANDS(get_src(s, instr, 0), get_src(s, instr, 1)))
                   : amd_pack_halves(s, get_src(s, instr, 0), get_src(s, instr, 1));
    case IR_HIGH: {
        unsigned bits = instr->dests->type.bits;
        return bits == 32 ? amd_dword(s, get_src(s, instr, 0), 1)
                          : amd_extract(s, get_src(s, instr, 0), bits, bits, false);
    }
    default:
        if (ir_op_is(instr->op, OP_CONVERTS))
            return select_conversion(s, instr);
        if (ir_op_is(instr->op, OP_FLOAT))
            return select_float(s, instr);
        return instr->dests->type.bits == 64 ? select_integer64(s, instr) : select_integer(s, instr);
    }
}

void amd_select_alu(Selector *s, Instr *instr)
{
    amd_define(s, instr, select_value(s, instr));
}
