/* Merges an instruction with the ones that compute its sources, in one forward walk over machine SSA.
 *
 * Each rule writes a candidate and offers it; it replaces the instruction only if the hardware can encode it
 * with no new copy to a VGPR. What a rule leaves unused is removed at once, so use counts stay true.
 *
 *     t = v_lshlrev_b32 2, a;  r = v_add_nc_u32 t, b      ->      r = v_lshl_add_u32 a, 2, b */
#include "amd/passes/combine.h"

/* `order` says where the result's three sources come from: the inner instruction's sources 0 and 1, and x,
 * the outer one's other source. `at` has a bit for each outer source that may be the inner result. */
typedef struct Fusion {
    uint16_t outer, inner, result;
    uint8_t at;
    char order[4];
} Fusion;

#define FUSE(outer, inner, result, at, order)                                                                \
    {                                                                                                        \
        AMD_##outer, AMD_##inner, AMD_##result, at, order                                                    \
    }
#define THREE(op, type) FUSE(V_##op##_##type, V_##op##_##type, V_##op##3_##type, 3, "01x")
#define LOGIC(outer, inner, result, at, order)                                                               \
    FUSE(outer##_B32, inner##_B32, result##_B32, at, order),                                                 \
        FUSE(outer##_B64, inner##_B64, result##_B64, at, order)

/* Rows with the same outer opcode stand together, the better first. */
static const Fusion fusions[] = {
    FUSE(V_ADD_NC_U32, V_MUL_U32_U24, V_MAD_U32_U24, 3, "01x"),
    FUSE(V_ADD_NC_U32, V_MUL_I32_I24, V_MAD_I32_I24, 3, "01x"),
    FUSE(V_ADD_NC_U32, V_LSHLREV_B32, V_LSHL_ADD_U32, 3, "10x"),
    FUSE(V_ADD_NC_U32, V_ADD_NC_U32, V_ADD3_U32, 3, "01x"),
    FUSE(V_ADD_NC_U32, V_XOR_B32, V_XAD_U32, 3, "01x"),
    FUSE(V_ADD_NC_U32, S_LSHL_B32, V_LSHL_ADD_U32, 3, "01x"),
    FUSE(V_ADD_NC_U32, S_ADD_U32, V_ADD3_U32, 3, "01x"),
    FUSE(V_ADD_CO_U32, V_MUL_U32_U24, V_MAD_U32_U24, 3, "01x"),
    FUSE(V_ADD_CO_U32, V_MUL_I32_I24, V_MAD_I32_I24, 3, "01x"),
    FUSE(V_LSHLREV_B32, V_ADD_NC_U32, V_ADD_LSHL_U32, 2, "01x"),
    FUSE(V_OR_B32, V_LSHLREV_B32, V_LSHL_OR_B32, 3, "10x"),
    FUSE(V_OR_B32, V_AND_B32, V_AND_OR_B32, 3, "01x"),
    FUSE(V_OR_B32, V_OR_B32, V_OR3_B32, 3, "01x"),
    FUSE(V_OR_B32, S_LSHL_B32, V_LSHL_OR_B32, 3, "01x"),
    FUSE(V_OR_B32, S_AND_B32, V_AND_OR_B32, 3, "01x"),
    FUSE(V_XOR_B32, V_XOR_B32, V_XOR3_B32, 3, "01x"),
    FUSE(V_XOR_B32, V_NOT_B32, V_XNOR_B32, 3, "0x"),
    FUSE(V_NOT_B32, V_XOR_B32, V_XNOR_B32, 1, "01"),
    FUSE(V_AND_B32, V_NOT_B32, V_BFI_B32, 3, "0zx"),
    THREE(MIN, F32),
    FUSE(V_MIN_F32, V_MAX_F32, V_MAXMIN_F32, 3, "01x"),
    THREE(MAX, F32),
    FUSE(V_MAX_F32, V_MIN_F32, V_MINMAX_F32, 3, "01x"),
    THREE(MIN, F16),
    THREE(MAX, F16),
    THREE(MIN, I32),
    FUSE(V_MIN_I32, V_MAX_I32, V_MAXMIN_I32, 3, "01x"),
    THREE(MAX, I32),
    FUSE(V_MAX_I32, V_MIN_I32, V_MINMAX_I32, 3, "01x"),
    THREE(MIN, U32),
    FUSE(V_MIN_U32, V_MAX_U32, V_MAXMIN_U32, 3, "01x"),
    THREE(MAX, U32),
    FUSE(V_MAX_U32, V_MIN_U32, V_MINMAX_U32, 3, "01x"),
    FUSE(V_PK_ADD_U16, V_PK_MUL_LO_U16, V_PK_MAD_U16, 3, "01x"),
    FUSE(V_CVT_I32_F32, V_FLOOR_F32, V_CVT_FLR_I32_F32, 1, "0"),
    LOGIC(S_AND, S_NOT, S_ANDN2, 3, "x0"),
    LOGIC(S_OR, S_NOT, S_ORN2, 3, "x0"),
    LOGIC(S_XOR, S_NOT, S_XNOR, 3, "x0"),
    LOGIC(S_ANDN2, S_NOT, S_NOR, 1, "x0"),
    LOGIC(S_ORN2, S_NOT, S_NAND, 1, "x0"),
    FUSE(S_NOT_B32, S_AND_B32, S_NAND_B32, 1, "01"),
    FUSE(S_NOT_B32, S_OR_B32, S_NOR_B32, 1, "01"),
    FUSE(S_NOT_B32, S_XOR_B32, S_XNOR_B32, 1, "01"),
    FUSE(S_NOT_B64, S_AND_B64, S_NAND_B64, 1, "01"),
    FUSE(S_NOT_B64, S_OR_B64, S_NOR_B64, 1, "01"),
    FUSE(S_NOT_B64, S_XOR_B64, S_XNOR_B64, 1, "01"),
};

Candidate amd_candidate(const Instr *instr)
{
    Candidate candidate = {.op = amd_op(instr), .count = MIN(instr->src_count, COUNT_OF(candidate.srcs))};
    candidate.imm.generic = instr->imm;
    for (unsigned i = 0; i < candidate.count; i++)
        candidate.srcs[i] = amd_operand(&instr->srcs[i]);
    return candidate;
}

bool amd_is_encodable(const Combiner *c, const Candidate *candidate)
{
    if (!amd_has_op(c->chip->gen, candidate->op))
        return false;
    Src srcs[COUNT_OF(candidate->srcs)];
    Instr trial = {.op = IR_OP_COUNT + candidate->op, .srcs = srcs, .src_count = candidate->count};
    const AmdOpInfo *info = &amd_ops[candidate->op];

    trial.imm = candidate->imm.generic;
    for (unsigned i = 0; i < candidate->count; i++) {
        const AmdOperand *operand = &candidate->srcs[i];
        srcs[i] = (Src){.kind = operand->kind,
                        .cls = operand->cls,
                        .units = operand->units,
                        .mods = operand->mods,
                        .reg = operand->kind == SRC_REGISTER ? operand->constant : NO_REGISTER};
        if (operand->kind == SRC_VALUE)
            srcs[i].value = operand->value;
        else
            srcs[i].constant = operand->constant;
    }
    if (info->src[2] == AMD_TYPE_MASK && amd_needs_vcc(c->chip, &trial))
        return false;
    /* A constant that does not fit goes to an SGPR, where others are likely to want it too. */
    Fault fault = amd_find_fault(c->shader, &trial);
    return !fault.what || (fault.cure == CLASS_SGPR && amd_is_vector_alu(&trial));
}

bool amd_offer(Combiner *c, Instr *instr, const Candidate *candidate)
{
    if (!amd_is_encodable(c, candidate))
        return false;
    Value *old[COUNT_OF(candidate->srcs)];
    unsigned count = instr->src_count;
    for (unsigned i = 0; i < count; i++)
        old[i] = ir_src(instr, i);
    if (candidate->count != count)
        ir_resize_srcs(c->shader, instr, candidate->count);
    for (unsigned i = 0; i < candidate->count; i++)
        amd_set_src(&instr->srcs[i], candidate->srcs[i]);
    amd_set_op(instr, candidate->op);
    instr->imm = candidate->imm.generic;
    for (unsigned i = 0; i < count; i++)
        if (old[i] && old[i]->def->block && ir_is_dead(c->shader, old[i]->def))
            ir_remove_with_dead_sources(c->shader, old[i]->def);
    return true;
}

bool amd_is_plain(const Instr *instr)
{
    return instr->op >= IR_OP_COUNT && !amd_has_modifiers(instr) && instr->dests->cls <= CLASS_SGPR &&
           (instr->dest_count == 1 ||
            (instr->dest_count == 2 && !instr->dests[1].uses && instr->dests[1].cls != CLASS_SCC));
}

/* A register that is not a value may hold something else by the time of the user. */
static bool reads_only_values(const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src->kind == SRC_REGISTER || (src->kind == SRC_VALUE && src->cls > CLASS_SGPR))
            return false;
    return true;
}

Instr *amd_producer(const Src *src)
{
    Instr *def = src->value ? src->value->def : NULL;
    return def && src->value == def->dests && amd_is_plain(def) && reads_only_values(def) ? def : NULL;
}

Instr *amd_sole_producer(const Src *src)
{
    return src->value && ir_has_one_use(src->value) &&
                   src->value->def->block->loop_depth >= src->user->block->loop_depth
               ? amd_producer(src)
               : NULL;
}

/* Taking in a scalar instruction saves less than being taken in by a vector one. */
static bool feeds_vector_fusion(const Combiner *c, const Instr *instr)
{
    unsigned user = ir_has_one_use(instr->dests) ? amd_op(instr->dests->uses->user) : AMD_NONE;
    return user < AMD_OP_COUNT && c->first_fusion[user];
}

static bool fuse(Combiner *c, Instr *instr, const Fusion *row, unsigned at)
{
    const Src *src = &instr->srcs[at];
    if (!(row->at >> at & 1) || !src->value || amd_op(src->value->def) != row->inner || src->mods)
        return false;
    /* A negation costs nothing to repeat. */
    bool is_not = amd_ops[row->inner].format == AMD_FORMAT_SOP1;
    const Instr *inner = is_not ? amd_producer(src) : amd_sole_producer(src);
    if (!inner || (amd_info(inner)->unit != amd_info(instr)->unit && feeds_vector_fusion(c, instr)))
        return false;
    Candidate fused = {.op = row->result};
    for (const char *from = row->order; *from; from++)
        fused.srcs[fused.count++] =
            *from == 'z' ? imm32(0)
                         : amd_operand(*from == 'x' ? &instr->srcs[!at] : &inner->srcs[*from - '0']);
    if (!amd_offer(c, instr, &fused))
        return false;
    instr->dest_count -= instr->dest_count == 2 && instr->dests[1].cls != CLASS_SCC;
    return true;
}

static bool fuse_by_table(Combiner *c, Instr *instr)
{
    unsigned op = amd_op(instr), first = c->first_fusion[op];
    if (!first || amd_has_modifiers(instr) ||
        (instr->dest_count == 2 && instr->dests[1].cls != CLASS_SCC && instr->dests[1].uses))
        return false;
    for (const Fusion *row = &fusions[first - 1]; row < fusions + COUNT_OF(fusions) && row->outer == op;
         row++)
        for (unsigned at = 0; at < instr->src_count; at++)
            if (fuse(c, instr, row, at))
                return true;
    return false;
}

/* min(max(x, low), high), either way round, for constant bounds in order. A NaN gives `low` only one way. */
static bool form_median(Combiner *c, Instr *instr)
{
    static const uint16_t rows[][3] = {{AMD_V_MIN_F32, AMD_V_MAX_F32, AMD_V_MED3_F32},
                                       {AMD_V_MIN_F16, AMD_V_MAX_F16, AMD_V_MED3_F16},
                                       {AMD_V_MIN_I32, AMD_V_MAX_I32, AMD_V_MED3_I32},
                                       {AMD_V_MIN_U32, AMD_V_MAX_U32, AMD_V_MED3_U32}};
    if (instr->src_count != 2 || instr->srcs[1].kind != SRC_CONSTANT || instr->srcs[0].mods ||
        !amd_is_plain(instr))
        return false;
    for (unsigned type = 0; type < COUNT_OF(rows); type++) {
        bool outer_is_min = amd_op(instr) == rows[type][0];
        if (!outer_is_min && amd_op(instr) != rows[type][1])
            continue;
        const Instr *inner = amd_sole_producer(instr->srcs);
        if (!inner || amd_op(inner) != rows[type][outer_is_min] || inner->srcs[1].kind != SRC_CONSTANT)
            return false;
        uint64_t low = (outer_is_min ? inner : instr)->srcs[1].constant,
                 high = (outer_is_min ? instr : inner)->srcs[1].constant;
        unsigned bits = type ? 16 : 32;
        bool in_order = type == 3 ? low <= high
                        : type == 2
                            ? sign_extend(low, 32) <= sign_extend(high, 32)
                            : float_decode(low, bits) < float_decode(high, bits) &&
                                  !((instr->flags | inner->flags) & INSTR_KEEP_SPECIAL) && outer_is_min;
        return in_order &&
               amd_offer(c, instr,
                         &(Candidate){rows[type][2], 3,
                                      .srcs = {amd_operand(inner->srcs), imm32(low), imm32(high)}});
    }
    return false;
}

static bool fold_scalar_shift(Combiner *c, Instr *instr)
{
    for (unsigned at = 0; at < 2 && instr->dest_count == 1; at++) {
        const Instr *shift = amd_sole_producer(&instr->srcs[at]);
        if (shift && amd_op(shift) == AMD_S_LSHL_B32 && shift->srcs[1].kind == SRC_CONSTANT &&
            shift->srcs[1].constant - 1 < 4)
            return amd_offer(
                c, instr,
                &(Candidate){AMD_S_LSHL1_ADD_U32 + shift->srcs[1].constant - 1, 2,
                             .srcs = {amd_operand(shift->srcs), amd_operand(&instr->srcs[!at])}});
    }
    return false;
}

/* A bit count has an addend, and a boolean is a carry. */
static bool fold_into_add(Combiner *c, Instr *instr)
{
    bool subtracts = amd_op(instr) == AMD_V_SUB_NC_U32;
    for (unsigned at = subtracts; at < 2 && amd_is_plain(instr); at++) {
        const Instr *inner = amd_sole_producer(&instr->srcs[at]);
        AmdOperand other = amd_operand(&instr->srcs[!at]);
        if (!inner || instr->srcs[at].mods || other.mods)
            continue;
        unsigned op = amd_op(inner);
        if ((op == AMD_V_BCNT_U32_B32 || op == AMD_V_MBCNT_LO_U32_B32) &&
            src_is_constant(&inner->srcs[1], 0) && !subtracts)
            return amd_offer(c, instr, &(Candidate){op, 2, .srcs = {amd_operand(inner->srcs), other}});
        if ((op == AMD_V_DOT4_I32_I8 || op == AMD_V_DOT4_U32_U8 || op == AMD_V_DOT4_I32_IU8) &&
            src_is_constant(&inner->srcs[2], 0) && !subtracts)
            return amd_offer(
                c, instr,
                &(Candidate){op, 3,
                             .srcs = {amd_operand(&inner->srcs[0]), amd_operand(&inner->srcs[1]), other}});
        if (op != AMD_V_CNDMASK_B32 || !src_is_constant(&inner->srcs[0], 0) ||
            !src_is_constant(&inner->srcs[1], 1) || !is_vgpr(other))
            continue;
        Emitter e = amd_emitter(c->shader, ir_before(instr));
        Instr *sum = BUILD(&e, subtracts ? AMD_V_SUBREV_CO_CI_U32 : AMD_V_ADD_CO_CI_U32, imm32(0), other,
                           amd_operand(&inner->srcs[2]));
        ir_replace_uses(instr->dests, sum->dests);
        ir_remove_with_dead_sources(c->shader, instr);
        return true;
    }
    return false;
}

/* The modifiers with which `src` could read the source of the extract that computes it, or 0. */
static unsigned part_for(const Src *src, AmdOperand *from)
{
    const Instr *extract =
        src->value && amd_info(src->value->def)->dst[0] != AMD_TYPE_F32 && !(src->mods & MOD_PART)
            ? amd_producer(src)
            : NULL;
    unsigned offset, bits;
    bool is_signed;
    if (!extract || ((bits = amd_field_of(extract, from, &offset, &is_signed)) != 8 && bits != 16) ||
        offset % bits || from->kind != SRC_VALUE)
        return 0;
    AmdType type = amd_info(src->user)->src[src - src->user->srcs];
    bool is_float = type == AMD_TYPE_F16 || type == AMD_TYPE_F32 || amd_info(src->user)->flags & AMD_NEG_ABS;
    if (bits == 16 && amd_is_16_bit(type))
        return offset ? MOD_WORD_1 : 0;
    if ((type != AMD_TYPE_I32 && type != AMD_TYPE_I16) || (is_signed && is_float))
        return 0;
    return (bits == 8 ? MOD_BYTE_0 * (1 + offset / 8)
            : offset  ? MOD_WORD_1
                      : MOD_WORD_0) |
           (is_signed ? MOD_SEXT : 0);
}

static void select_parts(Combiner *c, Instr *instr)
{
    if (amd_info(instr)->format != AMD_FORMAT_VALU || amd_imm(instr)->valu.dpp || instr->src_count > 3)
        return;
    for (unsigned i = 0; i < instr->src_count; i++) {
        AmdOperand from;
        unsigned mods = part_for(&instr->srcs[i], &from);
        if (!mods)
            continue;
        Candidate narrowed = amd_candidate(instr);
        narrowed.srcs[i] = with_mods(from, instr->srcs[i].mods | mods);
        if ((narrowed.op == AMD_V_CVT_F32_U32 || narrowed.op == AMD_V_CVT_F32_I32) && mods < MOD_WORD_0 &&
            !(mods & MOD_SEXT)) {
            narrowed.op = AMD_V_CVT_F32_UBYTE0 + mods / MOD_BYTE_0 - 1;
            narrowed.srcs[i].mods = 0;
        }
        amd_offer(c, instr, &narrowed);
    }
}

/* Both must run under the same EXEC; `index` counts the fences before an instruction. */
static void fold_dpp(Combiner *c, Instr *instr)
{
    for (unsigned at = 0; at < MIN(instr->src_count, 2) && !amd_imm(instr)->valu.dpp; at++) {
        const Value *value = ir_src(instr, at);
        const Instr *move = value ? value->def : NULL;
        if (!move || amd_op(move) != AMD_V_MOV_B32 || !amd_imm(move)->valu.dpp || move->src_count > 1 ||
            amd_imm(move)->valu.skipped_rows || !ir_has_one_use(value) || move->index != instr->index ||
            value->cls != CLASS_VGPR || move->srcs->cls != CLASS_VGPR || instr->src_count > 2 ||
            amd_is_vector_compare(amd_op(instr)))
            continue;
        Candidate crossed = amd_candidate(instr);
        crossed.op = at ? amd_ops[crossed.op].swapped : crossed.op;
        crossed.srcs[1] = crossed.srcs[!at];
        crossed.srcs[0] = with_mods(amd_operand(move->srcs), instr->srcs[at].mods);
        crossed.imm.valu.dpp = amd_imm(move)->valu.dpp;
        amd_offer(c, instr, &crossed);
    }
}

static void combine_instr(Combiner *c, Instr *instr)
{
    unsigned op = amd_op(instr);
    if (!amd_is_vector_alu(instr)) {
        if (amd_info(instr)->unit == AMD_UNIT_SALU && !fuse_by_table(c, instr) && op == AMD_S_ADD_U32)
            fold_scalar_shift(c, instr);
        return;
    }
    c->has_dpp |= amd_imm(instr)->valu.dpp != 0;
    if (amd_imm(instr)->valu.dpp || instr->dests->cls > CLASS_SGPR)
        return;
    if (amd_info(instr)->src[0] != AMD_TYPE_I32 || op == AMD_V_PERM_B32)
        amd_combine_floats(c, instr);
    if (instr->block && (op == AMD_V_ADD_NC_U32 || op == AMD_V_SUB_NC_U32))
        fold_into_add(c, instr);
    if (!instr->block)
        return;
    if (c->first_fusion[amd_op(instr)] && !form_median(c, instr))
        fuse_by_table(c, instr);
    select_parts(c, instr);
    if (c->has_dpp)
        fold_dpp(c, instr);
}

static void combine(Shader *shader)
{
    Combiner c = {.shader = shader, .chip = amd_chip(shader)};
    for (unsigned i = COUNT_OF(fusions); i--;)
        c.first_fusion[fusions[i].outer] = i + 1;
    amd_state(shader)->before_legalize = true;
    uint32_t fences = 0;
    IR_FOR_BLOCKS (block, shader) {
        fences++;
        IR_FOR_INSTRS (instr, block) {
            instr->index = fences += (ir_op_flags(shader, instr) & OP_FENCE) != 0;
            if (amd_info(instr)->format == AMD_FORMAT_DS)
                amd_pair_lds(shader, instr);
            else if (instr->dest_count && instr->op >= IR_OP_COUNT && amd_op(instr) < AMD_OP_COUNT)
                combine_instr(&c, instr);
        }
    }
}

const Pass amd_pass_combine = {"amd-combine", combine, true};
