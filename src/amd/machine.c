/* AMD's opcodes and register classes as the IR sees them, and the making of instructions. */
#include "amd/machine.h"

#define F(name) AMD_##name
#define HAS(flags, wanted) (((flags) & (wanted)) != 0)
#define IS(format, name) ((int)AMD_FORMAT_##format == (int)AMD_FORMAT_##name)

#define IR_FLAGS(format, flags)                                                                              \
    (HAS(flags, AMD_BRANCHES)                   ? OP_TERMINATOR                                              \
     : HAS(flags, AMD_EFFECT | AMD_WRITES_EXEC) ? OP_EFFECT | (IS(format, EXP) ? 0 : OP_FENCE)               \
     : HAS(flags, AMD_LOADS | AMD_STORES)                                                                    \
         ? HAS(flags, AMD_LOADS) * OP_READS | HAS(flags, AMD_STORES) * OP_WRITES                             \
     : HAS(flags, AMD_CROSS_LANE) ? OP_CONVERGENT                                                            \
                                  : OP_PURE)

#define IMMEDIATES(format)                                                                                   \
    (IS(format, VALU) || IS(format, VOP3P)      ? "clamp,omod,high,dpp,skipped"                              \
     : IS(format, SOP1) || IS(format, SOP2)     ? "saved"                                                    \
     : IS(format, SOPK) || IS(format, SOPP)     ? "imm"                                                      \
     : IS(format, SOPC)                         ? ""                                                         \
     : IS(format, DS)                           ? "offset,cache,offset1"                                     \
     : IS(format, MIMG)                         ? "dmask,cache,dim"                                          \
     : IS(format, EXP)                          ? "target,compressed,done,vm"                                \
     : IS(format, VINTERP)                      ? "wait"                                                     \
     : IS(format, VINTRP) || IS(format, LDSDIR) ? "attribute,channel,vertex"                                 \
                                                : "offset,cache,indexed,format")

enum { CLOBBERS_SCC = 1 << CLASS_SCC };

static const OpInfo ops[AMD_MACHINE_OP_COUNT] = {
    {"none", NULL, "", 0, 0},
#define OP(id, name, format, numbers, dsts, srcs, unit, swapped, detail, flags)                              \
    {name, NULL, IMMEDIATES(format), IR_FLAGS(format, flags), HAS(flags, AMD_WRITES_SCC) * CLOBBERS_SCC},
#include "amd/isa/opcodes.def"
    {"enter_whole", NULL, "", OP_EFFECT | OP_FENCE, CLOBBERS_SCC},
    {"memory_barrier", NULL, "waited", OP_READS | OP_WRITES | OP_EFFECT, 0},
    {"constant_address", NULL, "waits", OP_PURE, CLOBBERS_SCC},
    {"exit_if_none", NULL, "", OP_EFFECT | OP_FENCE, 0},
};

static const RegisterClass classes[CLASS_COUNT] = {
    [CLASS_VGPR] = {"v", FILE_VGPR, DWORD_UNITS, DWORD_UNITS},
    [CLASS_SGPR] = {"s", FILE_SGPR, DWORD_UNITS, 4 * DWORD_UNITS},
    [CLASS_SCC] = {"scc", FILE_SGPR, DWORD_UNITS, DWORD_UNITS, .pinned = true},
    [CLASS_SPECIAL] = {"special", FILE_SGPR, DWORD_UNITS, DWORD_UNITS, .pinned = true},
    [CLASS_WHOLE] = {"whole", FILE_SGPR, DWORD_UNITS, DWORD_UNITS, .pinned = true},
    [CLASS_SHARED] = {"shared", FILE_SGPR, DWORD_UNITS, DWORD_UNITS, .pinned = true},
};

static const char *check(const Shader *shader, const Instr *instr)
{
    const char *wrong = amd_check_shape(shader, instr);
    if (wrong)
        return wrong;
    Fault fault = amd_find_fault(shader, instr);
    return fault.cure && amd_state(shader)->before_legalize ? NULL : fault.what;
}

const MachineInfo amd_machine = {ops,         AMD_MACHINE_OP_COUNT,      classes,
                                 CLASS_COUNT, {CFG_LOGICAL, CFG_LINEAR}, check};

Emitter amd_emitter(Shader *shader, Cursor cursor)
{
    return (Emitter){shader, amd_chip(shader), cursor,
                     .location = cursor.before ? cursor.before->location : 0};
}

void amd_set_dest(Value *dest, AmdClass cls, unsigned dwords)
{
    dest->type = ir_vector(32, dwords);
    dest->cls = cls;
}

void amd_place_dest(Value *dest, Operand reg)
{
    amd_set_dest(dest, reg.cls, reg.units / DWORD_UNITS);
    dest->reg = reg.constant;
    dest->flags = 0;
    if (reg.cls == CLASS_SPECIAL && reg.constant != AMD_NULL * DWORD_UNITS)
        dest->def->flags |= INSTR_FENCE;
}

static inline void set_src(Src *src, Operand operand)
{
    if (operand.kind == SRC_VALUE) {
        ir_set_src(src, operand.value);
        if (operand.cls > CLASS_SGPR)
            src->reg = operand.value->reg;
    } else if (operand.kind == SRC_CONSTANT) {
        ir_set_src_constant(src, operand.constant, operand.units);
    } else if (operand.kind == SRC_REGISTER) {
        ir_set_src_register(src, operand.cls, operand.constant, operand.units);
    } else {
        ir_set_src(src, NULL);
        src->units = operand.units;
    }
    src->mods = operand.mods;
}

void amd_set_src(Src *src, Operand operand)
{
    set_src(src, operand);
}

Operand amd_register(const Src *src)
{
    return (Operand){.constant = src->kind == SRC_CONSTANT ? src->constant : src->reg,
                     .kind = src_is_register(src) ? SRC_REGISTER : src->kind,
                     .cls = src_is_register(src) ? src->cls : 0,
                     .units = src->units,
                     .mods = src->mods};
}

Operand amd_operand(const Src *src)
{
    return src->kind == SRC_VALUE ? with_mods(value_operand(src->value), src->mods) : amd_register(src);
}

Instr *amd_insert(Emitter *e, unsigned op, unsigned dest_count, const Operand *srcs, unsigned src_count)
{
    Instr *instr = ir_instr_new(e->shader, op, dest_count, src_count);
    instr->flags = e->flags;
    instr->location = e->location;
    for (unsigned i = 0; srcs && i < src_count; i++)
        set_src(&instr->srcs[i], srcs[i]);
    if (ir_op_info(e->shader, op)->clobbers)
        e->scc = NULL;
    ir_insert(e->cursor, instr);
    return instr;
}

static Instr *build(Emitter *e, AmdOp op, const Operand *srcs, unsigned src_count, bool with_scc)
{
    const AmdOpInfo *info = &amd_ops[op];
    unsigned dest_count = (info->dst[0] != AMD_TYPE_NONE) + (info->dst[1] != AMD_TYPE_NONE);
    Instr *instr = amd_insert(e, IR_OP_COUNT + op, dest_count + with_scc, srcs, src_count);
    for (unsigned i = 0; i < dest_count; i++) {
        Value *dest = &instr->dests[i];
        AmdType type = info->dst[i];
        amd_set_dest(dest, type <= AMD_TYPE_MASK ? CLASS_SGPR : CLASS_VGPR,
                     amd_type_dwords(type, e->shader->wave_size));
        if (type == AMD_TYPE_MASK) {
            dest->flags |= VALUE_PREFERS;
            dest->reg = AMD_VCC * DWORD_UNITS;
        }
    }
    if (with_scc) {
        e->scc = &instr->dests[dest_count];
        amd_place_dest(e->scc, register_operand(CLASS_SCC, 0, 1));
    }
    return instr;
}

Instr *amd_build(Emitter *e, AmdOp op, const Operand *srcs, unsigned src_count)
{
    return build(e, op, srcs, src_count, amd_ops[op].format == AMD_FORMAT_SOPC);
}

Instr *amd_build_scc(Emitter *e, AmdOp op, const Operand *srcs, unsigned src_count)
{
    return build(e, op, srcs, src_count, true);
}

Instr *amd_insert_control(Shader *shader, Instr *before, AmdOp op, uint32_t imm)
{
    Emitter e = amd_emitter(shader, ir_before(before));
    e.flags = before->flags & INSTR_HEAD;
    Instr *instr = amd_build(&e, op, NULL, 0);
    amd_imm(instr)->salu.simm16 = imm;
    return instr;
}

Operand amd_copy(Emitter *e, AmdClass cls, Operand from)
{
    from.mods = 0;
    Instr *copy = amd_insert(e, IR_COPY, 1, &from, 1);
    amd_set_dest(copy->dests, cls, from.units / DWORD_UNITS);
    return result_of(copy);
}

bool amd_commute(AmdGen gen, Instr *instr)
{
    AmdOp swapped = amd_info(instr)->swapped;
    if (swapped == AMD_NONE || !amd_has_op(gen, swapped))
        return false;
    amd_set_op(instr, swapped);
    ir_swap_srcs(&instr->srcs[0], &instr->srcs[1]);
    return true;
}

AmdOp amd_mask_op(const Shader *shader, AmdOp op)
{
    if (shader->wave_size == 32)
        return op;
    switch (op) {
    case AMD_S_AND_SAVEEXEC_B32:
        return AMD_S_AND_SAVEEXEC_B64;
    case AMD_S_OR_SAVEEXEC_B32:
        return AMD_S_OR_SAVEEXEC_B64;
    case AMD_S_ANDN1_SAVEEXEC_B32:
        return AMD_S_ANDN1_SAVEEXEC_B64;
    default:
        return (AmdOp)(op + 1); /* the table lists each 64-bit form after its 32-bit one */
    }
}

unsigned amd_field_of(const Instr *def, Operand *from, unsigned *offset, bool *is_signed)
{
    unsigned op = amd_op(def);
    const Src *srcs = def->srcs;
    *is_signed = op == AMD_V_BFE_I32 || op == AMD_S_BFE_I32 || op == AMD_V_ASHRREV_I32;
    switch (op) {
    case AMD_V_BFE_U32:
    case AMD_V_BFE_I32:
        *from = amd_operand(&srcs[0]);
        *offset = srcs[1].constant % 32;
        return srcs[1].kind == SRC_CONSTANT && srcs[2].kind == SRC_CONSTANT
                   ? MIN(srcs[2].constant % 32, 32 - *offset)
                   : 0;
    case AMD_S_BFE_U32:
    case AMD_S_BFE_I32:
        *from = amd_operand(&srcs[0]);
        *offset = srcs[1].constant % 32;
        return srcs[1].kind == SRC_CONSTANT ? MIN(srcs[1].constant >> 16, 32 - *offset) : 0;
    case AMD_V_LSHRREV_B32:
    case AMD_V_ASHRREV_I32:
    case AMD_S_LSHR_B32: {
        bool reversed = op != AMD_S_LSHR_B32;
        *from = amd_operand(&srcs[reversed]);
        *offset = srcs[!reversed].constant % 32;
        return srcs[!reversed].kind == SRC_CONSTANT && !from->mods ? 32 - *offset : 0;
    }
    case AMD_V_AND_B32:
    case AMD_S_AND_B32:
        *from = amd_operand(&srcs[0]);
        *offset = 0;
        return srcs[1].kind == SRC_CONSTANT && is_power_of_two(srcs[1].constant + 1) && !from->mods
                   ? count_bits(srcs[1].constant)
                   : 0;
    default:
        return 0;
    }
}

bool amd_reads_exec(const Instr *instr)
{
    const AmdOpInfo *info = amd_info(instr);
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src) && is_exec(src->cls, src->reg))
            return true;
    return info->flags & AMD_READS_EXEC || info->unit >= AMD_UNIT_VALU || amd_op(instr) == AMD_EXIT_IF_NONE;
}
