/* The combiner's rules for floats: multiply-adds, mixed precision, output modifiers and packing.
 *
 * A rule that changes a rounding leaves INSTR_EXACT instructions alone, and one that loses a signed zero or
 * a denormal says what it needs. */
#include "amd/passes/combine.h"

enum { SIGN_MODS = MOD_NEG | MOD_NEG_HI };

static const struct MultiplyAdd {
    uint16_t add, multiply, fused;
    uint8_t bits;
} multiply_adds[] = {
    {AMD_V_ADD_F32, AMD_V_MUL_F32, AMD_V_FMA_F32, 32},
    {AMD_V_ADD_F16, AMD_V_MUL_F16, AMD_V_FMA_F16, 16},
    {AMD_V_PK_ADD_F16, AMD_V_PK_MUL_F16, AMD_V_PK_FMA_F16, 16},
    {AMD_V_ADD_F64, AMD_V_MUL_F64, AMD_V_FMA_F64, 64},
};

static bool flushes(const Combiner *c, unsigned bits)
{
    return ir_float_mode(c->shader, bits).denormals == DENORMALS_FLUSH;
}

/* What `operand` becomes under the negation and absolute value in `mods`. */
static AmdOperand apply_signs(AmdOperand operand, unsigned mods, unsigned bits, bool packed)
{
    if (operand.kind == SRC_CONSTANT && !packed && !operand.mods) {
        uint64_t sign = UINT64_C(1) << (bits - 1);
        operand.constant = (operand.constant & ~(mods & MOD_ABS ? sign : 0)) ^ (mods & MOD_NEG ? sign : 0);
        return operand;
    }
    if (mods & MOD_ABS)
        operand.mods = (operand.mods & ~MOD_NEG) | MOD_ABS;
    operand.mods ^= mods & SIGN_MODS;
    return operand;
}

/* A multiply that has to stay for another user is not worth repeating. */
static bool only_feeds_adds(const Value *product, unsigned add)
{
    enum { MAX_USERS = 8 };
    unsigned count = 0;
    IR_FOR_USES (use, product) {
        const Instr *user = use->user;
        if (amd_op(user) != add || user->flags & INSTR_EXACT || amd_imm(user)->valu.dpp ||
            ++count > MAX_USERS || ir_src(user, 0) == ir_src(user, 1) ||
            user->block->loop_depth > product->def->block->loop_depth)
            return false;
    }
    return true;
}

/* A product whose factor was a half has already become a mixed multiply-add of nothing. */
static bool is_product(const Instr *instr, const struct MultiplyAdd *row)
{
    return amd_op(instr) == row->multiply ||
           (row->bits == 32 && amd_info(instr)->flags & AMD_MIX && amd_info(instr)->dst[0] == AMD_TYPE_F32 &&
            src_is_constant(&instr->srcs[2], 0) && instr->srcs[2].mods == MOD_NEG);
}

static bool fuse_multiply_add(Combiner *c, Instr *instr, const struct MultiplyAdd *row, unsigned at)
{
    const Src *src = &instr->srcs[at];
    const Instr *product = amd_producer(src);
    if (!product || !is_product(product, row) || (product->flags | instr->flags) & INSTR_EXACT ||
        src->mods & (MOD_PART | MOD_HI_FROM_LO) || !only_feeds_adds(product->dests, row->add))
        return false;
    bool packed = amd_info(instr)->format == AMD_FORMAT_VOP3P;
    Candidate fused = amd_candidate(instr);
    fused.op = amd_op(product) != row->multiply ? amd_op(product) : row->fused;
    if (fused.op == AMD_V_FMA_F32 && amd_prefers_mad(c->shader))
        fused.op = AMD_V_MAD_F32;
    else if (fused.op == AMD_V_FMA_F32 && !c->chip->has_fast_fma)
        return false;
    fused.count = 3;
    fused.srcs[2] = fused.srcs[!at];
    /* The sign goes to a constant if there is one, which spares a modifier. */
    unsigned signed_factor = product->srcs[1].kind == SRC_CONSTANT;
    for (unsigned i = 0; i < 2; i++)
        fused.srcs[i] =
            apply_signs(amd_operand(&product->srcs[i]),
                        src->mods & (i == signed_factor ? SIGN_MODS | MOD_ABS : MOD_ABS), row->bits, packed);
    return amd_offer(c, instr, &fused);
}

static void form_multiply_add(Combiner *c, Instr *instr)
{
    for (const struct MultiplyAdd *row = multiply_adds; row < multiply_adds + COUNT_OF(multiply_adds);
         row++) {
        if (amd_op(instr) != row->add)
            continue;
        unsigned first = !(ir_src(instr, 0) && ir_has_one_use(ir_src(instr, 0)));
        if (!fuse_multiply_add(c, instr, row, first))
            fuse_multiply_add(c, instr, row, !first);
    }
}

/* Whether the instruction is a 32-bit multiply-add, or can be written as one with the same result. */
static bool as_mixed(const Combiner *c, const Instr *instr, Candidate *mixed)
{
    unsigned op = amd_op(instr);
    bool fused = amd_has_op(c->chip->gen, AMD_V_FMA_MIX_F32);
    unsigned mix = fused ? AMD_V_FMA_MIX_F32 : AMD_V_MAD_MIX_F32;
    bool is_multiply_add = op == mix || op == (fused ? AMD_V_FMA_F32 : AMD_V_MAD_F32);
    /* The unfused form flushes every denormal, the halves' too. */
    if ((!is_multiply_add && op != AMD_V_ADD_F32 && op != AMD_V_MUL_F32) || amd_imm(instr)->valu.omod ||
        amd_imm(instr)->valu.dpp || !amd_has_op(c->chip->gen, mix) ||
        (!fused && !(flushes(c, 16) && flushes(c, 32))))
        return false;
    *mixed = amd_candidate(instr);
    if (op == AMD_V_ADD_F32) {
        mixed->srcs[2] = mixed->srcs[1];
        mixed->srcs[1] = imm32(FLOAT_ONE);
    } else if (op == AMD_V_MUL_F32) {
        mixed->srcs[2] = with_mods(imm32(0), MOD_NEG);
    }
    mixed->op = mix;
    mixed->count = 3;
    return true;
}

static bool only_feeds_arithmetic(const Value *value)
{
    enum { MAX_USERS = 16 };
    unsigned count = 0;
    IR_FOR_USES (use, value) {
        unsigned op = amd_op(use->user);
        if ((op != AMD_V_ADD_F32 && op != AMD_V_MUL_F32 && op != AMD_V_FMA_F32 && op != AMD_V_MAD_F32 &&
             !(amd_info(use->user)->flags & AMD_MIX)) ||
            ++count > MAX_USERS)
            return false;
    }
    return true;
}

/* Reads a 16-bit value where it lies: in the register that it was shifted down from, if it was. */
static AmdOperand pick_half(AmdOperand half)
{
    AmdOperand whole;
    unsigned offset;
    bool is_signed;
    if (amd_is_plain(half.value->def) && amd_field_of(half.value->def, &whole, &offset, &is_signed) == 16 &&
        offset == 16 && whole.kind == SRC_VALUE)
        return with_mods(whole, half.mods | MOD_WORD_1);
    return with_mods(half, half.mods | MOD_WORD_0);
}

static void widen_in_place(Combiner *c, Instr *instr)
{
    Candidate mixed;
    bool any = false;
    IR_FOR_SRCS (src, instr)
        any |= src->value && amd_op(src->value->def) == AMD_V_CVT_F32_F16;
    if (!any || !as_mixed(c, instr, &mixed))
        return;
    any = false;
    for (AmdOperand *src = mixed.srcs; src < mixed.srcs + mixed.count; src++) {
        const Instr *widen = src->kind == SRC_VALUE && !(src->mods & MOD_PART) ? src->value->def : NULL;
        if (!widen || amd_op(widen) != AMD_V_CVT_F32_F16 || !amd_is_plain(widen) ||
            widen->srcs->kind != SRC_VALUE || !only_feeds_arithmetic(src->value))
            continue;
        *src = apply_signs(amd_operand(widen->srcs), src->mods, 16, false);
        if (!(src->mods & MOD_PART))
            *src = pick_half(*src);
        any = true;
    }
    if (any)
        amd_offer(c, instr, &mixed);
}

static bool are_other_halves(const Src *a, const Src *b)
{
    return a->value && a->value == b->value && (a->mods ^ b->mods) == (MOD_WORD_0 ^ MOD_WORD_1) &&
           (a->mods == MOD_WORD_0 || a->mods == MOD_WORD_1);
}

/* Two mixed multiply-adds in a chain, on the low and the high halves of two registers. The dot product
 * flushes its 32-bit denormals, and rounds in its own way. */
static void form_dot_product(Combiner *c, Instr *instr)
{
    const Src *outer = instr->srcs;
    const Instr *inner =
        amd_op(instr) == AMD_V_FMA_MIX_F32 && !outer[2].mods ? amd_sole_producer(&outer[2]) : NULL;
    if (!inner || inner->op != instr->op ||
        (instr->flags | inner->flags) & (INSTR_EXACT | INSTR_KEEP_SPECIAL) || !flushes(c, 32) ||
        !amd_is_plain(instr) || inner->srcs[2].mods || outer[0].mods != outer[1].mods)
        return;
    unsigned first = inner->srcs[0].value != outer[0].value;
    if (are_other_halves(&outer[0], &inner->srcs[first]) && are_other_halves(&outer[1], &inner->srcs[!first]))
        amd_offer(c, instr,
                  &(Candidate){AMD_V_DOT2_F32_F16, 3,
                               .srcs = {value_operand(outer[0].value), value_operand(outer[1].value),
                                        amd_operand(&inner->srcs[2])}});
}

/* The hardware may round once where the source rounds twice. */
static void narrow_in_place(Combiner *c, Instr *instr)
{
    const Instr *wide = amd_sole_producer(instr->srcs);
    Candidate mixed;
    if (!wide || instr->srcs->mods || !amd_is_plain(instr) || (instr->flags | wide->flags) & INSTR_EXACT ||
        !as_mixed(c, wide, &mixed))
        return;
    mixed.op++; /* the table lists the forms for 32 bits, the low half and the high half in that order */
    amd_offer(c, instr, &mixed);
}

/* The instruction that computes `src` alone and takes output modifiers for a result like that of its user. */
static Instr *modifiable(const Src *src, unsigned flag, unsigned uses)
{
    Instr *def = src->value && !src->mods ? src->value->def : NULL;
    if (!def || !(amd_info(def)->flags & flag) || amd_info(def)->dst[0] != amd_info(src->user)->dst[0] ||
        amd_imm(def)->valu.dpp || amd_imm(def)->valu.high || def->dests->cls != CLASS_VGPR ||
        !amd_is_vector_alu(def))
        return NULL;
    IR_FOR_USES (use, src->value)
        if (!uses--)
            return NULL;
    return def;
}

static void hand_over(Combiner *c, Instr *instr, Instr *def, bool clamp, unsigned omod)
{
    Candidate modified = amd_candidate(def);
    modified.imm.valu.clamp |= clamp;
    modified.imm.valu.omod |= omod;
    if (!amd_is_encodable(c, &modified))
        return;
    *amd_imm(def) = modified.imm;
    ir_replace_uses(instr->dests, def->dests);
    ir_remove(instr);
}

/* The output modifier does nothing where denormals are kept, and turns -0 into +0. */
static void fold_scale(Combiner *c, Instr *instr)
{
    static const uint32_t factors[] = {
        [AMD_OMOD_MUL_2] = 0x40000000, [AMD_OMOD_MUL_4] = 0x40800000, [AMD_OMOD_DIV_2] = 0x3f000000};
    if (instr->srcs[1].kind != SRC_CONSTANT || !amd_is_plain(instr) || !flushes(c, 32) ||
        instr->flags & (INSTR_EXACT | INSTR_KEEP_SPECIAL))
        return;
    for (unsigned omod = AMD_OMOD_MUL_2; omod < COUNT_OF(factors); omod++) {
        Instr *def = instr->srcs[1].constant == factors[omod] ? modifiable(instr->srcs, AMD_OMOD, 1) : NULL;
        /* A product is better left for an add to take in. */
        if (def && amd_is_plain(def) && !only_feeds_adds(instr->dests, AMD_V_ADD_F32))
            hand_over(c, instr, def, false, omod);
    }
}

static bool is_saturation(const Instr *instr)
{
    unsigned op = amd_op(instr);
    return (op == AMD_V_MAX_F32 || op == AMD_V_MAX_F16 || op == AMD_V_MAX_F64 || op == AMD_V_PK_MAX_F16) &&
           amd_imm(instr)->valu.clamp && !amd_imm(instr)->valu.omod && ir_src(instr, 0) == ir_src(instr, 1) &&
           instr->srcs[0].mods == instr->srcs[1].mods;
}

/* Has the instruction that computes the high half write it beside the low one. */
static bool pack_in_place(Combiner *c, Instr *instr)
{
    const Instr *high = amd_sole_producer(&instr->srcs[0]);
    if (!high || amd_info(high)->dst[0] != AMD_TYPE_F16 || !amd_is_vector_alu(high) ||
        high->index != instr->index || !src_is_vgpr(&instr->srcs[1]))
        return false;
    Candidate joined = amd_candidate(high);
    joined.op += (amd_info(high)->flags & AMD_MIX) != 0;
    joined.imm.valu.high = 1;
    joined.srcs[joined.count++] = amd_operand(&instr->srcs[1]);
    if (!amd_offer(c, instr, &joined))
        return false;
    instr->srcs[joined.count - 1].flags = SRC_TIED;
    return true;
}

/* Has the load of the high half put it beside the low one, if that is there by then. */
static bool load_in_place(Combiner *c, Instr *instr)
{
    enum { WINDOW = 16 };
    static const uint16_t loads[][2] = {
        {AMD_BUFFER_LOAD_USHORT, AMD_BUFFER_LOAD_SHORT_D16_HI},
        {AMD_GLOBAL_LOAD_USHORT, AMD_GLOBAL_LOAD_SHORT_D16_HI},
        {AMD_DS_READ_U16, AMD_DS_READ_U16_D16_HI},
    };
    Value *high = ir_src(instr, 0), *low = ir_src(instr, 1);
    Instr *load = high && ir_has_one_use(high) && low->cls == CLASS_VGPR ? high->def : NULL;
    for (unsigned i = 0; load && i < COUNT_OF(loads); i++) {
        if (amd_op(load) != loads[i][0] || !amd_has_op(c->chip->gen, loads[i][1]) ||
            load->index != instr->index)
            continue;
        const Instr *earlier = load->prev;
        for (unsigned left = WINDOW; earlier && earlier != low->def && left; left--)
            earlier = earlier->prev;
        if (earlier != low->def)
            return false;
        amd_set_op(load, loads[i][1]);
        ir_resize_srcs(c->shader, load, load->src_count + 1);
        ir_set_src(&load->srcs[load->src_count - 1], low);
        load->srcs[load->src_count - 1].flags = SRC_TIED;
        ir_replace_uses(instr->dests, high);
        ir_remove(instr);
        return true;
    }
    return false;
}

static bool is_half_result(const Src *src)
{
    return src->kind == SRC_VALUE && amd_info(src->value->def)->dst[0] == AMD_TYPE_F16 &&
           !amd_imm(src->value->def)->valu.high;
}

static void combine_pack(Combiner *c, Instr *instr)
{
    enum { LOW_HALVES = 0x05040100 };
    if (!src_is_constant(&instr->srcs[2], LOW_HALVES))
        return;
    const Instr *high = amd_sole_producer(&instr->srcs[0]), *low = amd_sole_producer(&instr->srcs[1]);
    if (high && low && amd_op(high) == AMD_V_CVT_PKRTZ_F16_F32 && amd_op(low) == AMD_V_CVT_PKRTZ_F16_F32) {
        amd_offer(c, instr,
                  &(Candidate){AMD_V_CVT_PKRTZ_F16_F32, 2,
                               .srcs = {amd_operand(low->srcs), amd_operand(high->srcs)}});
        return;
    }
    if (ir_src(instr, 1) && ir_has_one_use(ir_src(instr, 1)) &&
        (load_in_place(c, instr) || pack_in_place(c, instr)))
        return;
    /* v_pack_b32_f16 treats its sources as floats, which changes nothing in the results of float arithmetic.
     */
    if (is_half_result(&instr->srcs[0]) && is_half_result(&instr->srcs[1]) && !flushes(c, 16))
        amd_offer(c, instr,
                  &(Candidate){AMD_V_PACK_B32_F16, 2,
                               .srcs = {amd_operand(&instr->srcs[1]), amd_operand(&instr->srcs[0])}});
}

void amd_combine_floats(Combiner *c, Instr *instr)
{
    unsigned op = amd_op(instr);
    if (op == AMD_V_PERM_B32) {
        combine_pack(c, instr);
    } else if (op == AMD_V_CVT_F16_F32) {
        narrow_in_place(c, instr);
    } else if (is_saturation(instr)) {
        Instr *def = modifiable(instr->srcs, AMD_CLAMP, 2);
        if (def)
            hand_over(c, instr, def, true, 0);
    } else if (amd_info(instr)->flags & AMD_CLAMP) {
        if (op == AMD_V_MUL_F32)
            fold_scale(c, instr);
        if (!instr->block)
            return;
        form_multiply_add(c, instr);
        c->has_halves |= op == AMD_V_CVT_F32_F16 || op == AMD_V_FMA_MIX_F32;
        if (c->has_halves) {
            widen_in_place(c, instr);
            form_dot_product(c, instr);
        }
    }
}
