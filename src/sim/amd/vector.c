/* The vector ALU: fetches each source for all lanes through its modifiers, computes lane by lane, and writes
 * the part of the destination that the encoding selects. */
#include "sim/amd/alu.h"

#include <math.h>

typedef struct Lanes {
    uint64_t value[LANES], undefined[LANES];
} Lanes;

/* One pass over the lanes. A packed instruction makes one for each half. */
typedef struct AluPass {
    Wave *wave;
    const AmdInstr *instr;
    const AmdOpInfo *info;
    Semantics semantics;
    bool packed;
    unsigned half;
    unsigned count;   /* the lanes from here on are off */
    uint64_t written; /* EXEC, less the lanes that DPP turns off */
    bool tainted;     /* some bit of some source is undefined */
    unsigned src_bits[3], dst_bits;
    Lanes src[3], result;
    Bits carry;
} AluPass;

static unsigned type_bits(AmdType type)
{
    return amd_is_16_bit(type) ? 16 : type == AMD_TYPE_I64 || type == AMD_TYPE_F64 ? 64 : 32;
}

static bool is_pair(AmdType type)
{
    return type == AMD_TYPE_I16X2 || type == AMD_TYPE_F16X2;
}

static void fetch_through_dpp(AluPass *pass, unsigned code, Lanes *out)
{
    const AmdInstr *instr = pass->instr;
    if (!amd_is_vgpr(code))
        amdsim_fault(pass->wave, FAULT_CODE, "DPP applies to a source that is not a VGPR");
    const Word *words = vgpr(pass->wave, code);
    for (unsigned lane = 0; lane < pass->count; lane++) {
        int from = amdsim_dpp_source(pass->wave, instr, lane);
        bool valid = from >= 0 && (instr->fetch_inactive || pass->wave->exec >> from & 1);
        bool masked = !(instr->row_mask >> lane / 16 & 1) || !(instr->bank_mask >> lane / 4 % 4 & 1);
        out->value[lane] = valid ? words[from].value : 0;
        out->undefined[lane] = valid ? words[from].undefined : 0;
        if (instr->extension == AMD_EXT_DPP && (masked || (!valid && !instr->bound_ctrl)))
            pass->written &= ~(UINT64_C(1) << lane);
    }
}

static void fetch(AluPass *pass, unsigned index, AmdType type, Lanes *out)
{
    const AmdInstr *instr = pass->instr;
    unsigned code = instr->src[index];
    bool has_dpp = instr->extension == AMD_EXT_DPP || instr->extension == AMD_EXT_DPP8;
    if (has_dpp && index == amdsim_dpp_operand(pass->wave, instr)) {
        fetch_through_dpp(pass, code, out);
    } else if (amd_is_vgpr(code)) {
        const Word *low = vgpr(pass->wave, code);
        for (unsigned lane = 0; lane < pass->count; lane++) {
            out->value[lane] = low[lane].value;
            out->undefined[lane] = low[lane].undefined;
        }
        for (unsigned lane = 0; type_bits(type) == 64 && lane < pass->count; lane++) {
            out->value[lane] |= (uint64_t)vgpr(pass->wave, code + 1)[lane].value << 32;
            out->undefined[lane] |= (uint64_t)vgpr(pass->wave, code + 1)[lane].undefined << 32;
        }
    } else {
        /* An integer constant fills all 32 bits, whichever of them the instruction then selects. */
        AmdType widened = type == AMD_TYPE_F16 ? AMD_TYPE_F16X2 : AMD_TYPE_I32;
        Bits bits = amdsim_read_scalar(pass->wave, code, amd_is_16_bit(type) ? widened : type);
        if (code == AMD_LITERAL && type == AMD_TYPE_I64)
            bits = extend_bits(bits, 32, pass->semantics.flags & IS_SIGNED);
        for (unsigned lane = 0; lane < pass->count; lane++) {
            out->value[lane] = type == AMD_TYPE_MASK ? bits.value >> lane & 1 : bits.value;
            out->undefined[lane] = type == AMD_TYPE_MASK ? bits.undefined >> lane & 1 : bits.undefined;
        }
    }
}

/* Keeps `bits` bits from `first`, and extends them to 64. */
static void select_field(const AluPass *pass, Lanes *lanes, unsigned first, unsigned bits, bool is_signed)
{
    uint64_t mask = low_mask(bits), sign = is_signed ? UINT64_C(1) << (bits - 1) : 0;
    for (unsigned lane = 0; lane < pass->count; lane++) {
        lanes->value[lane] = ((lanes->value[lane] >> first & mask) ^ sign) - sign;
        lanes->undefined[lane] = ((lanes->undefined[lane] >> first & mask) ^ sign) - sign;
    }
}

static unsigned select_bits(unsigned select)
{
    if (select == AMD_SEL_DWORD)
        return 32;
    return select >= AMD_SEL_WORD_0 ? 16 : 8;
}

static unsigned select_first(unsigned select)
{
    return select == AMD_SEL_DWORD ? 0 : select % 4 * select_bits(select);
}

static void read_source(AluPass *pass, unsigned index)
{
    const AmdInstr *instr = pass->instr;
    Lanes *out = &pass->src[index];
    AmdType type = pass->info->src[index];
    if (pass->info->flags & AMD_MIX && instr->opsel_hi >> index & 1)
        type = AMD_TYPE_F16;
    unsigned bits = pass->src_bits[index] = pass->packed ? 16 : type_bits(type);
    if (!type) {
        memset(out, 0, sizeof(*out));
        return;
    }
    fetch(pass, index, type, out);

    if (instr->extension == AMD_EXT_SDWA && index < 2)
        select_field(pass, out, select_first(instr->src_sel[index]), select_bits(instr->src_sel[index]),
                     instr->sext >> index & 1);
    bool high = (pass->half ? instr->opsel_hi : instr->opsel) >> index & 1;
    if (pass->info->flags & AMD_TIED && index == 2)
        high = instr->opsel & AMD_OPSEL_DST;
    if (instr->op == AMD_V_PK_FMAC_F16)
        high = pass->half;
    bool is_signed = pass->semantics.flags & IS_SIGNED && !has_trait(pass->semantics.first, ON_FLOATS) &&
                     type != AMD_TYPE_MASK;
    if (bits == 16 || is_signed || instr->extension == AMD_EXT_SDWA)
        select_field(pass, out, bits == 16 && high ? 16 : 0, bits, is_signed);

    uint64_t sign = UINT64_C(1) << (bits - 1), clear = instr->abs >> index & 1 ? sign : 0;
    uint64_t flip = (pass->half ? instr->neg_hi : instr->neg) >> index & 1 ? sign : 0;
    if (type == AMD_TYPE_F16X2 && !pass->packed && pass->info->format == AMD_FORMAT_VOP3P)
        flip = (instr->neg >> index & 1) << 15 | (instr->neg_hi >> index & 1u) << 31;
    if (instr->op == AMD_V_DOT4_I32_IU8)
        flip = 0;
    uint64_t undefined = 0;
    for (unsigned lane = 0; lane < pass->count; lane++) {
        out->value[lane] = (out->value[lane] & ~clear) ^ flip;
        undefined |= out->undefined[lane];
    }
    pass->tainted |= undefined != 0;
}

static Bits lane_bits(const Lanes *lanes, unsigned lane)
{
    return (Bits){lanes->value[lane], lanes->undefined[lane]};
}

static void run_operation(AluPass *pass, Operation operation, IntegerMode mode, const Lanes *a,
                          const Lanes *b, const Lanes *c)
{
    Lanes *result = &pass->result;
    for (unsigned lane = 0; pass->tainted && lane < pass->count; lane++)
        result->undefined[lane] = amdsim_integer_undefined(operation, mode, lane_bits(a, lane),
                                                           lane_bits(b, lane), lane_bits(c, lane));
    for (unsigned lane = 0; lane < pass->count; lane++)
        result->value[lane] =
            amdsim_integer_result(operation, mode, lane, a->value[lane], b->value[lane], c->value[lane]);
}

/* v_dot4_i32_iu8 has the signedness of each factor in its `neg` bit. */
static void mixed_dot_product(AluPass *pass)
{
    unsigned neg = pass->instr->neg;
    FOR_LANES (lane, pass->written) {
        uint64_t sum = extend_bits(lane_bits(&pass->src[2], lane), 32, neg & 3).value;
        for (unsigned at = 0; at < 32; at += 8)
            sum += extend_bits((Bits){pass->src[0].value[lane] >> at, 0}, 8, neg & 1).value *
                   extend_bits((Bits){pass->src[1].value[lane] >> at, 0}, 8, neg & 2).value;
        pass->result.value[lane] = pass->instr->clamp ? saturate((int64_t)sum, 32, neg & 3) : sum;
    }
}

static void compute_integers(AluPass *pass)
{
    static const Lanes zeros;
    Semantics semantics = pass->semantics;
    bool swap = semantics.flags & IS_REVERSED, carries = pass->info->dst[1] == AMD_TYPE_MASK;
    IntegerMode mode = {MAX(pass->src_bits[0], pass->src_bits[1]), semantics.flags & IS_SIGNED,
                        pass->info->detail};
    mode.bits = pass->dst_bits == 16 && pass->src_bits[0] == 16 ? 16 : mode.bits;
    Lanes *result = &pass->result;
    run_operation(pass, semantics.first, mode, &pass->src[swap], &pass->src[!swap],
                  semantics.second ? &zeros : &pass->src[2]);
    if (semantics.second)
        run_operation(pass, semantics.second, mode, result, &pass->src[2], &zeros);
    if (pass->instr->op == AMD_V_DOT4_I32_IU8) {
        mixed_dot_product(pass);
        return;
    }
    bool clamps = pass->instr->clamp && pass->info->flags & AMD_CLAMP && pass->dst_bits < 64 &&
                  semantics.first != DO_COMPARE;
    for (unsigned lane = 0; (carries || clamps) && lane < pass->count; lane++) {
        uint64_t value = result->value[lane];
        bool undefined = pass->tainted && result->undefined[lane];
        bool carry = pass->dst_bits == 64 ? value < pass->src[2].value[lane] : value >> 32 & 1;
        pass->carry.value |= (uint64_t)carry << lane;
        pass->carry.undefined |= (uint64_t)undefined << lane;
        if (clamps) {
            result->value[lane] = saturate((int64_t)value, pass->dst_bits, mode.is_signed);
            result->undefined[lane] = undefined ? UINT64_MAX : 0;
        }
    }
}

/* MODE has two bits of each kind for 32-bit floats, then two for the others. */
static unsigned mode_field(const Wave *wave, unsigned first, unsigned bits)
{
    return wave->mode >> (first + (bits == 32 ? 0 : 2)) & 3;
}

static FloatRules float_rules(const AluPass *pass)
{
    enum { ROUNDING = 0, DENORMALS = 4, KEEP_INPUTS = 1, KEEP_OUTPUTS = 2 };
    static const Rounding roundings[] = {ROUND_EVEN, ROUND_UP, ROUND_DOWN, ROUND_ZERO};
    static const double scales[] = {0, 2, 4, 0.5};
    const Wave *wave = pass->wave;
    Operation operation = pass->semantics.first;
    unsigned bits = operation == DO_PACK_RTZ ? 16 : pass->dst_bits;
    bool approximates = has_trait(operation, APPROXIMATES) && bits == 32;
    bool always = operation == DO_FMAD || approximates || (operation == DO_FDOT_2 && bits == 32);
    bool never = operation == DO_DIV_SCALE ||
                 (!wave->chip->has_min_max_denorm_modes && has_trait(operation, PICKS_OPERAND));
    FloatRules rules = {
        .semantics = pass->semantics,
        .condition = pass->info->detail,
        .bits = (uint8_t)pass->dst_bits,
        .integer_bits = (uint8_t)pass->src_bits[operation == DO_LDEXP],
        .flush = always || (!never && !(mode_field(wave, DENORMALS, bits) & KEEP_OUTPUTS)),
        .rounding = approximates ? ROUND_EVEN : roundings[mode_field(wave, ROUNDING, bits)],
        .clamp = pass->instr->clamp,
        .narrow_range = wave->chip->errata & AMD_TrigReducedRange,
        .via_32_bits = pass->info->flags & AMD_MIX && bits == 16,
    };
    if (!(mode_field(wave, DENORMALS, bits) & KEEP_OUTPUTS) && !wave->machine->config->ieee_mode)
        rules.scale = scales[pass->instr->omod];
    for (unsigned i = 0; i < 3; i++) {
        AmdType type = pass->info->src[i];
        bool is_float = type == AMD_TYPE_F16 || type == AMD_TYPE_F32 || type == AMD_TYPE_F64 || pass->packed;
        rules.src_bits[i] = is_float && type ? (uint8_t)pass->src_bits[i] : 0;
        rules.flush_src[i] = always || (!never && operation != DO_DIV_FMAS &&
                                        !(mode_field(wave, DENORMALS, pass->src_bits[i]) & KEEP_INPUTS));
    }
    return rules;
}

static uint64_t float_undefined(Operation operation, uint64_t a, uint64_t b, uint64_t c)
{
    unsigned at = 8 * (operation - DO_BYTE_0);
    if (has_trait(operation, PACKS))
        return (a ? 0xffff : 0) | (b ? 0xffff0000 : 0);
    if (has_trait(operation, FROM_BYTE))
        a = a >> at & 0xff;
    return a | b | c ? UINT64_MAX : 0;
}

static float single(uint64_t bits, uint32_t keep_denormals)
{
    enum { EXPONENT = 0x7f800000 };
    return f32_from_bits((uint32_t)bits &
                         (bits & EXPONENT ? UINT32_MAX : keep_denormals | ~(uint32_t)INT32_MAX));
}

/* Most of the time goes to 32-bit sums and products in the host's own rounding mode. */
static bool compute_on_host(AluPass *pass, const FloatRules *rules, const Lanes *a, const Lanes *b)
{
    Operation operation = pass->semantics.first;
    if (!has_trait(operation, IS_BASIC) || pass->info->format != AMD_FORMAT_VALU || rules->bits != 32 ||
        rules->rounding != ROUND_EVEN || rules->clamp || rules->scale != 0 ||
        pass->semantics.flags & IS_LEGACY)
        return false;
    uint32_t inputs = rules->flush_src[0] ? 0 : UINT32_MAX, outputs = rules->flush ? 0 : UINT32_MAX;
    for (unsigned lane = 0; lane < pass->count; lane++) {
        float x = single(a->value[lane], inputs), y = single(b->value[lane], inputs);
        float result;
        if (operation == DO_FMA)
            result = fmaf(x, y, single(pass->src[2].value[lane], inputs));
        else if (operation == DO_FMUL)
            result = x * y;
        else
            result = x + (operation == DO_FSUB ? -y : y);
        pass->result.value[lane] = f32_to_bits(single(f32_to_bits(result), outputs));
    }
    return true;
}

static void compute_floats(AluPass *pass)
{
    FloatRules rules = float_rules(pass);
    bool swap = pass->semantics.flags & IS_REVERSED;
    const Lanes *a = &pass->src[swap], *b = &pass->src[!swap], *c = &pass->src[2];
    Bits vcc = pass->info->flags & AMD_READS_VCC ? amdsim_read_scalar(pass->wave, AMD_VCC, AMD_TYPE_MASK)
                                                 : (Bits){0, 0};
    pass->tainted |= vcc.undefined != 0;
    if (!pass->tainted && compute_on_host(pass, &rules, a, b))
        return;
    FOR_LANES (lane, pass->written) {
        bool condition = vcc.value >> lane & 1;
        pass->result.value[lane] = amdsim_float_result(
            &rules, (uint64_t[3]){a->value[lane], b->value[lane], c->value[lane]}, &condition);
        pass->carry.value |= (uint64_t)condition << lane;
        if (!pass->tainted)
            continue;
        pass->result.undefined[lane] =
            float_undefined(pass->semantics.first, a->undefined[lane], b->undefined[lane],
                            c->undefined[lane] | (vcc.undefined >> lane & 1));
        pass->carry.undefined |= (pass->result.undefined[lane] & 1) << lane;
    }
}

static void compute(AluPass *pass)
{
    pass->tainted = false;
    for (unsigned i = 0; i < 3; i++)
        read_source(pass, i);
    if (has_trait(pass->semantics.first, ON_FLOATS))
        compute_floats(pass);
    else
        compute_integers(pass);
    if (!pass->tainted)
        memset(pass->result.undefined, 0, sizeof(pass->result.undefined));
}

static void write_mask(AluPass *pass, unsigned code, Bits mask)
{
    amdsim_write_scalar(pass->wave, code, AMD_TYPE_MASK,
                        (Bits){mask.value & pass->written, mask.undefined & pass->written});
}

static void write_comparison(AluPass *pass)
{
    Bits mask = {0, 0};
    FOR_LANES (lane, pass->written) {
        mask.value |= (pass->result.value[lane] & 1) << lane;
        mask.undefined |= (pass->result.undefined[lane] & 1) << lane;
    }
    write_mask(pass, pass->instr->dst[0], mask);
    if (pass->info->flags & AMD_WRITES_EXEC)
        write_mask(pass, AMD_EXEC, mask);
}

static void write_result(AluPass *pass)
{
    const AmdInstr *instr = pass->instr;
    Lanes *result = &pass->result;
    unsigned first = 0, bits = MIN(pass->dst_bits, 32);
    bool keeps = bits == 16 && amd_keeps_other_half(pass->wave->chip->gen, instr->op);
    if (instr->extension == AMD_EXT_SDWA) {
        first = select_first(instr->dst_sel);
        bits = MIN(bits, select_bits(instr->dst_sel));
        keeps = instr->dst_unused == AMD_UNUSED_PRESERVE && instr->dst_sel != AMD_SEL_DWORD;
    } else if (pass->info->flags & AMD_MIX) {
        first = instr->op == AMD_V_FMA_MIXHI_F16 || instr->op == AMD_V_MAD_MIXHI_F16 ? 16 : 0;
    } else if (bits == 16 && instr->opsel & AMD_OPSEL_DST) {
        first = 16;
        keeps = true;
    }
    if (bits < 32)
        select_field(pass, result, 0, bits,
                     instr->extension == AMD_EXT_SDWA && instr->dst_unused == AMD_UNUSED_SEXT);
    uint32_t mask = keeps ? (uint32_t)low_mask(bits) << first : UINT32_MAX;
    for (unsigned i = 0; i < divide_up(pass->dst_bits, 32); i++) {
        Word *words = vgpr(pass->wave, instr->dst[0] + i);
        FOR_LANES (lane, pass->written)
            merge_word(&words[lane],
                       (Word){(uint32_t)(result->value[lane] >> 32 * i) << first,
                              (uint32_t)(result->undefined[lane] >> 32 * i) << first},
                       mask);
    }
    if (pass->info->dst[1])
        write_mask(pass, instr->dst[1], pass->carry);
}

static void evaluate(Wave *wave, const AmdInstr *instr, AluPass *pass)
{
    pass->wave = wave;
    pass->instr = instr;
    pass->info = &amd_ops[instr->op];
    pass->semantics = amdsim_semantics_of(instr->op);
    pass->packed = is_pair(pass->info->dst[0]);
    pass->half = 0;
    pass->count = wave->exec ? highest_bit(wave->exec) + 1 : 0;
    pass->written = wave->exec;
    pass->dst_bits = pass->packed ? 16 : type_bits(pass->info->dst[0]);
    pass->carry = (Bits){0, 0};
    compute(pass);
    if (!pass->packed)
        return;
    Lanes low = pass->result;
    pass->half = 1;
    compute(pass);
    FOR_LANES (lane, pass->written) {
        pass->result.value[lane] = (low.value[lane] & UINT16_MAX) | pass->result.value[lane] << 16;
        pass->result.undefined[lane] = (low.undefined[lane] & UINT16_MAX) | pass->result.undefined[lane]
                                                                                << 16;
    }
    pass->dst_bits = 32;
}

/* For a plain `a ^= b` on two VGPRs, b; otherwise AMD_OFF. */
static unsigned xored_in(const AmdInstr *instr)
{
    bool first = instr->src[0] == instr->dst[0], second = instr->src[1] == instr->dst[0];
    return instr->op == AMD_V_XOR_B32 && !instr->extension && first != second &&
                   amd_is_vgpr(instr->src[first])
               ? instr->src[first]
               : AMD_OFF;
}

/* Right after `b ^= a`, `a ^= b` gives what b held, however undefined a is. Three of them are gfx803's swap.
 */
static void follow_xors(Wave *wave, AluPass *pass)
{
    const AmdInstr *instr = pass->instr, *previous = wave->previous ? &wave->previous->instr : instr;
    bool undoes = xored_in(previous) == instr->dst[0] && previous->dst[0] == xored_in(instr);
    FOR_LANES (lane, pass->written) {
        if (undoes)
            pass->result.undefined[lane] = wave->undefined_before_xor[lane];
        wave->undefined_before_xor[lane] = vgpr(wave, instr->dst[0])[lane].undefined;
    }
}

void amdsim_execute_vector(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    AluPass pass;
    if (instr->op == AMD_V_NOP)
        return;
    evaluate(wave, instr, &pass);
    if (xored_in(instr) != AMD_OFF)
        follow_xors(wave, &pass);
    if (instr->extension == AMD_EXT_VOPD) {
        AmdInstr half = amd_second_half(instr);
        AluPass second;
        evaluate(wave, &half, &second);
        write_result(&second);
    }
    if (amd_is_vector_compare(instr->op))
        write_comparison(&pass);
    else
        write_result(&pass);
}
