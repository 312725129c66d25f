/* The scalar ALU and program control. */
#include "sim/amd/alu.h"

static unsigned type_bits(AmdType type)
{
    return type == AMD_TYPE_S64 ? 64 : 32;
}

static Bits apply(Operation operation, IntegerMode mode, Bits a, Bits b, Bits c)
{
    return (Bits){amdsim_integer_result(operation, mode, 0, a.value, b.value, c.value),
                  a.undefined | b.undefined | c.undefined ? amdsim_integer_undefined(operation, mode, a, b, c)
                                                          : 0};
}

static Word is_nonzero(Bits bits)
{
    return (Word){bits.value != 0, bits.undefined && !(bits.value & ~bits.undefined)};
}

static void move_relative(Wave *wave, const AmdInstr *instr)
{
    uint64_t index = amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]), "M0");
    bool from = instr->op == AMD_S_MOVRELS_B32;
    uint64_t code = index + (from ? instr->src[0] : instr->dst[0]);
    if (code >= MIN(wave->chip->sgpr_limit, wave->machine->config->sgprs))
        amdsim_fault(wave, FAULT_BOUNDS, "M0 leads beyond the SGPRs");
    amdsim_check_read(wave, (RegisterRange){(uint16_t)code, 1, false}, wave->exec);
    amdsim_write_scalar(wave, from ? instr->dst[0] : code, AMD_TYPE_S32,
                        amdsim_read_scalar(wave, from ? code : instr->src[0], AMD_TYPE_S32));
}

static Word scalar_condition(unsigned flags, IntegerMode mode, Bits wide, Bits result, Bits second)
{
    if (flags & SCC_CARRY)
        return (Word){wide.value >> 32 != 0, wide.undefined != 0};
    if (flags & SCC_OVERFLOW)
        return (Word){wide.value != (uint64_t)sign_extend(wide.value, mode.bits), wide.undefined != 0};
    if (flags & SCC_FIRST_WINS)
        return (Word){wide.value != second.value, wide.undefined != 0};
    return is_nonzero(result);
}

void amdsim_execute_scalar(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdOpInfo *info = wave->step->info;
    if (instr->op == AMD_S_GETPC_B64) {
        amdsim_write_scalar(wave, instr->dst[0], AMD_TYPE_S64,
                            (Bits){wave->machine->code_address + wave->pc, 0});
        return;
    }
    if (info->flags & AMD_READS_M0) {
        move_relative(wave, instr);
        return;
    }
    Semantics semantics = amdsim_semantics_of(instr->op);
    IntegerMode mode = {MAX(type_bits(info->dst[0]), type_bits(info->src[0])), semantics.flags & IS_SIGNED,
                        info->detail};
    Bits src[2], none = {0, 0}, exec = amdsim_read_scalar(wave, AMD_EXEC, info->src[0]);
    for (unsigned i = 0; i < 2; i++) {
        unsigned bits = instr->src[i] == AMD_LITERAL ? 32 : type_bits(info->src[i]);
        src[i] = extend_bits(amdsim_read_scalar(wave, instr->src[i], info->src[i]), bits, mode.is_signed);
    }
    if (info->format == AMD_FORMAT_SOPK)
        src[info->src[0] != AMD_TYPE_NONE] = extend_bits((Bits){instr->imm, 0}, 16, mode.is_signed);
    if (info->flags & AMD_READS_EXEC)
        src[1] = exec;

    bool swap = semantics.flags & IS_REVERSED;
    Bits scc = info->flags & AMD_READS_SCC ? word_bits(wave->scc) : none;
    bool shifts_then_adds = has_trait(semantics.first, SCALES);
    Bits wide = apply(semantics.first, mode, src[swap], shifts_then_adds ? none : src[!swap],
                      semantics.second ? none : scc);
    if (semantics.second)
        wide = apply(semantics.second, mode, wide, shifts_then_adds ? src[1] : scc, none);
    Bits result = extend_bits(wide, type_bits(info->dst[0]), false);

    if (info->flags & AMD_WRITES_SCC)
        wave->scc = scalar_condition(semantics.flags, mode, wide, result, src[1]);
    bool saves_exec = info->flags & AMD_WRITES_EXEC && instr->op != AMD_S_ANDN2_WREXEC_B32 &&
                      instr->op != AMD_S_ANDN2_WREXEC_B64;
    amdsim_write_scalar(wave, instr->dst[0], info->dst[0], saves_exec ? exec : result);
    if (info->flags & AMD_WRITES_EXEC)
        amdsim_write_scalar(wave, AMD_EXEC, info->dst[0], result);
}

static void branch(Wave *wave, const AmdInstr *instr)
{
    uint32_t flags = wave->step->info->flags;
    if (instr->op == AMD_S_SETPC_B64) {
        uint64_t target = amdsim_require_defined(wave, amdsim_read_scalar(wave, instr->src[0], AMD_TYPE_S64),
                                                 "the branch target");
        wave->pc = (uint32_t)MIN((target - wave->machine->code_address) & MEMORY_ADDRESS_MASK, UINT32_MAX);
        return;
    }
    unsigned source = AMD_ZERO;
    if (flags & AMD_READS_SCC)
        source = AMD_SCC;
    else if (flags & AMD_READS_VCC)
        source = AMD_VCCZ;
    else if (flags & AMD_READS_EXEC)
        source = AMD_EXECZ;
    bool taken_if_set = instr->op == AMD_S_CBRANCH_SCC1 || instr->op == AMD_S_CBRANCH_VCCZ ||
                        instr->op == AMD_S_CBRANCH_EXECZ;
    if (amdsim_require_defined(wave, amdsim_read_scalar(wave, source, AMD_TYPE_S32),
                               "the branch condition") == taken_if_set)
        wave->pc += 4 * (int16_t)instr->imm;
}

static void access_hardware_register(Wave *wave, const AmdInstr *instr)
{
    enum { FLOAT_MODE_BITS = 0xff };
    unsigned id = amd_get_bits(instr->imm, AMD_HWREG_ID), first = amd_get_bits(instr->imm, AMD_HWREG_OFFSET);
    uint32_t mask = (uint32_t)low_mask(amd_get_bits(instr->imm, AMD_HWREG_SIZE) + 1) << first;
    Word mode = defined(wave->mode), clock = defined((uint32_t)wave->timing.now), *word = &mode;
    if ((id | 1) == AMD_HWREG_FLAT_SCRATCH_HI && wave->chip->has_flat_scratch_hwreg)
        word = &wave->flat_scratch[id & 1];
    else if (id == AMD_HWREG_CYCLES)
        word = &clock;
    else if (id != AMD_HWREG_MODE || mask & ~(uint32_t)FLOAT_MODE_BITS)
        amdsim_fault(wave, FAULT_CODE, "these bits of the hardware registers are not simulated");
    if (instr->op == AMD_S_GETREG_B32) {
        amdsim_write_scalar(wave, instr->dst[0], AMD_TYPE_S32,
                            (Bits){(word->value & mask) >> first, (word->undefined & mask) >> first});
        return;
    }
    uint64_t value = amdsim_require_defined(wave, amdsim_read_scalar(wave, instr->src[0], AMD_TYPE_S32),
                                            "the register's value");
    merge_word(word, defined((uint32_t)value << first), mask);
    wave->mode = mode.value;
}

void amdsim_execute_control(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    if (wave->step->info->unit == AMD_UNIT_BRANCH) {
        branch(wave, instr);
        return;
    }
    switch (instr->op) {
    case AMD_S_ENDPGM:
        wave->state = WAVE_ENDED;
        for (Queue queue = 0; queue < QUEUE_COUNT; queue++)
            amdsim_wait_for(wave, queue, 0);
        break;
    case AMD_S_BARRIER:
        wave->state = WAVE_AT_BARRIER;
        break;
    case AMD_S_WAITCNT:
        amdsim_execute_waitcnt(wave);
        break;
    case AMD_S_WAITCNT_VSCNT:
        amdsim_wait_for(wave, QUEUE_STORE, amd_get_bits(instr->imm, AMD_HWREG_ID));
        break;
    case AMD_S_WAITCNT_DEPCTR:
        if (!(instr->imm & AMD_DEPCTR_VM_VSRC) && !wave->machine->config->wgp_mode)
            wave->waits.lds_sent = wave->waits.issued[QUEUE_LDS];
        break;
    case AMD_S_ROUND_MODE:
        wave->mode = (wave->mode & 0xf0) | (instr->imm & 15);
        break;
    case AMD_S_DENORM_MODE:
        wave->mode = (wave->mode & 15) | (instr->imm & 15) << 4;
        break;
    case AMD_S_GETREG_B32:
    case AMD_S_SETREG_B32:
    case AMD_S_SETREG_IMM32_B32:
        access_hardware_register(wave, instr);
        break;
    case AMD_S_SENDMSG:
        amdsim_send_message(wave);
        break;
    case AMD_S_SENDMSG_RTN_B32:
    case AMD_S_SENDMSG_RTN_B64:
        amdsim_write_scalar(wave, instr->dst[0], wave->step->info->dst[0], (Bits){amdsim_real_time(wave), 0});
        break;
    case AMD_S_CODE_END:
        amdsim_fault(wave, FAULT_CODE, "execution has run into the padding");
    default:
        break;
    }
}
