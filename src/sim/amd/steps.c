/* Decodes an instruction when a wave first reaches it, lists its registers, and checks what needs no state:
 * register counts and alignment, the constant bus, dual issue, and the fields of memory instructions. */
#include "amd/isa/fields.h"
#include "sim/amd/wave.h"

static void check_sgprs(Wave *wave, RegisterRange range)
{
    enum { VCC_SGPRS = 2, WITH_FLAT_SCRATCH = 6 };
    AmdsimCode *code = wave->machine->code;
    const AmdChip *chip = wave->chip;
    unsigned end = range.first + range.count;
    bool flat_scratch = chip->sgpr_file && range.first >= AMD_FLAT_SCRATCH && end <= AMD_FLAT_SCRATCH + 2;
    bool vcc = range.first >= AMD_VCC && end <= AMD_VCC + 2;
    if (range.first % MIN(range.count, 4))
        amdsim_fault(wave, FAULT_CODE, "a scalar operand is not aligned");
    if (flat_scratch || vcc)
        code->sgprs_reserved = MAX(code->sgprs_reserved, vcc ? VCC_SGPRS : WITH_FLAT_SCRATCH);
    else if (end <= chip->sgpr_limit + (chip->sgpr_limit == AMD_VCC ? VCC_SGPRS : 0u))
        code->sgprs_named = MAX(code->sgprs_named, end);
    else if (range.first < AMD_EXEC ? range.first != AMD_M0 || range.count > 1 : end > SCALAR_REGISTERS)
        amdsim_fault(wave, FAULT_CODE, "there is no such scalar register");
    if (chip->sgpr_file && code->sgprs_named + code->sgprs_reserved > wave->machine->config->sgprs)
        amdsim_fault(wave, FAULT_CODE, "the code uses %u SGPRs, beyond the declared %u",
                     code->sgprs_named + code->sgprs_reserved, wave->machine->config->sgprs);
}

static void add_range(Wave *wave, DecodedInstr *step, bool writes, RegisterRange range)
{
    const WaveConfig *resources = wave->machine->config;
    unsigned code = range.first, vgprs = resources->vgprs + resources->shared_vgprs;
    bool is_condition = code >= AMD_VCCZ && code <= AMD_SCC;
    bool is_constant = amd_is_inline_constant(code) || code == AMD_LITERAL || is_condition;
    if (code == AMD_OFF || !range.count || (code == AMD_NULL && wave->chip->has_null && range.count <= 2) ||
        (is_constant && !writes))
        return;
    if (code < AMD_VGPR)
        check_sgprs(wave, range);
    else if (code - AMD_VGPR + range.count > MIN(vgprs, AMD_MAX_VGPRS))
        amdsim_fault(wave, FAULT_CODE, "v%u is beyond the declared %u VGPRs",
                     code - AMD_VGPR + range.count - 1, vgprs);
    if (writes)
        step->writes[step->write_count++] = range;
    else
        step->reads[step->read_count++] = range;
}

static void list_operands(Wave *wave, DecodedInstr *step, const AmdInstr *instr)
{
    const AmdOpInfo *info = &amd_ops[instr->op];
    const AmdChip *chip = wave->chip;
    for (unsigned i = 0; i < AMD_MAX_DSTS; i++)
        add_range(wave, step, true,
                  (RegisterRange){instr->dst[i], amd_dst_dwords(chip, wave->size, instr, i),
                                  info->dst[i] == AMD_TYPE_MASK});
    for (unsigned i = 0; i < AMD_MAX_SRCS; i++) {
        RegisterRange range = {instr->src[i], amd_src_dwords(chip, wave->size, instr, i),
                               info->src[i] == AMD_TYPE_MASK};
        bool wants_vgpr = amd_type_needs_vgpr(info->src[i]), wants_scalar = amd_is_scalar_type(info->src[i]);
        if (range.first != AMD_OFF && (amd_is_vgpr(range.first) ? wants_scalar : wants_vgpr))
            amdsim_fault(wave, FAULT_CODE, "source %u is in the wrong register file", i);
        /* Before gfx10 the image's descriptor decides how many addresses there are. */
        if (!i && info->format == AMD_FORMAT_MIMG && !chip->has_image_dim)
            range.count = 1;
        add_range(wave, step, false, range);
    }
    for (unsigned i = 0; i < instr->nsa_count; i++) {
        unsigned count = i + 1 < instr->nsa_count ? 1 : amd_image_addresses(instr) - instr->nsa_count;
        add_range(wave, step, false, (RegisterRange){instr->nsa[i], count, false});
    }
}

static void list_registers(Wave *wave, DecodedInstr *step)
{
    const AmdInstr *instr = &step->instr;
    uint32_t flags = step->info->flags;
    uint16_t mask = wave->size / 32;
    list_operands(wave, step, instr);
    if (instr->extension == AMD_EXT_VOPD) {
        AmdInstr second = amd_second_half(instr);
        list_operands(wave, step, &second);
    }
    bool limits_lds =
        wave->chip->lds_needs_m0 && step->info->format == AMD_FORMAT_DS && !(flags & AMD_CROSS_LANE);
    if ((flags & AMD_READS_M0 && instr->op != AMD_S_SENDMSG) || limits_lds ||
        (instr->op == AMD_S_SENDMSG && instr->imm == AMD_MSG_GS_ALLOC_REQ))
        add_range(wave, step, false, (RegisterRange){AMD_M0, 1, false});
    if (flags & AMD_READS_VCC)
        add_range(wave, step, false, (RegisterRange){AMD_VCC, mask, true});
    if (flags & AMD_READS_EXEC)
        add_range(wave, step, false, (RegisterRange){AMD_EXEC, mask, false});
    if (flags & AMD_WRITES_EXEC && instr->dst[0] != AMD_EXEC)
        add_range(wave, step, true, (RegisterRange){AMD_EXEC, mask, false});
    if (step->info->format == AMD_FORMAT_SCRATCH && wave->chip->sgpr_file)
        add_range(wave, step, false, (RegisterRange){AMD_FLAT_SCRATCH, 2, false});
}

static void check_constant_bus(Wave *wave, const DecodedInstr *step)
{
    const AmdInstr *instr = &step->instr;
    unsigned count =
        instr->src[0] == AMD_LITERAL || instr->src[1] == AMD_LITERAL || instr->src[2] == AMD_LITERAL;
    if (instr->extension == AMD_EXT_VOPD)
        count |= instr->dual.src[0] == AMD_LITERAL || instr->dual.src[1] == AMD_LITERAL ||
                 instr->dual.src[2] == AMD_LITERAL;
    for (unsigned i = 0; i < step->read_count; i++) {
        RegisterRange range = step->reads[i];
        bool is_free = range.first >= AMD_VGPR || (instr->op == AMD_V_WRITELANE_B32 && range.first == AMD_M0);
        for (unsigned earlier = 0; earlier < i; earlier++)
            is_free |= step->reads[earlier].first == range.first;
        count += !is_free;
    }
    bool wide_shift = step->info->unit == AMD_UNIT_WIDE && !amd_is_vector_compare(instr->op);
    if (count > (wide_shift ? 1 : wave->chip->constant_bus_limit))
        amdsim_fault(wave, FAULT_CODE, "%u scalar values are too many for the constant bus", count);
}

/* RDNA2 manual, "Wave64 Destination Restrictions". */
static void check_wave64_halves(Wave *wave, const DecodedInstr *step)
{
    for (const RegisterRange *written = step->writes; written < step->writes + step->write_count; written++)
        for (const RegisterRange *read = step->reads; read < step->reads + step->read_count; read++)
            if (written->is_mask && !read->is_mask && range_has(*read, written->first) &&
                written->first != AMD_EXEC)
                amdsim_fault(wave, FAULT_CODE,
                             "the first half of the wave overwrites a scalar that the second reads");
}

/* The VGPR that a half of a pair reads through its third port. */
static unsigned accumulator(unsigned op, const uint16_t *src)
{
    return amd_ops[op].src[2] && amd_is_vgpr(src[2]) ? src[2] : AMD_OFF;
}

static bool share_bank(unsigned a, unsigned b, unsigned banks)
{
    return amd_is_vgpr(a) && amd_is_vgpr(b) && a % banks == b % banks;
}

static bool reads_two_sgprs(const uint16_t *src)
{
    return src[0] < SCALAR_REGISTERS && src[0] != AMD_NULL && src[2] < SCALAR_REGISTERS && src[0] != src[2];
}

static void check_dual_issue(Wave *wave, const AmdInstr *instr)
{
    const uint16_t *x = instr->src, *y = instr->dual.src;
    if (wave->size != 32)
        amdsim_fault(wave, FAULT_CODE, "dual issue needs wave32");
    if (reads_two_sgprs(x) || reads_two_sgprs(y))
        amdsim_fault(wave, FAULT_CODE, "a half of a pair reads two SGPRs");
    if (share_bank(x[0], y[0], 4) || share_bank(x[1], y[1], 4) ||
        share_bank(accumulator(instr->op, x), accumulator(instr->dual.op, y), 2))
        amdsim_fault(wave, FAULT_CODE, "both halves read one VGPR bank through the same port");
}

/* The mask of an image atomic covers its data, and for a compare-and-swap the comparand too. */
static void check_memory_fields(const Wave *wave, const DecodedInstr *step)
{
    const AmdInstr *instr = &step->instr;
    const AmdChip *chip = wave->chip;
    unsigned operands = step->info->detail == AMD_ACCESS_CMPSWAP ? 2 : 1;
    if (step->info->format == AMD_FORMAT_MIMG && amd_is_atomic(instr->op) &&
        (instr->d16 || (instr->dmask != low_mask(operands) && instr->dmask != low_mask(2 * operands))))
        amdsim_fault(wave, FAULT_CODE, "an image atomic works on 32 or 64 bits");
    if (instr->dlc && step->info->flags & AMD_STORES && chip->errata & AMD_DlcStoreBug)
        amdsim_fault(wave, FAULT_CODE, "hazard: dlc on a store or an atomic can hang this chip");
    if (step->info->format == AMD_FORMAT_SCRATCH && instr->offset < 0 &&
        (instr->src[0] == AMD_OFF
             ? chip->errata & AMD_NegativeScratchOffsetBug
             : chip->errata & AMD_NegativeUnalignedScratchOffsetBug && instr->offset % 4))
        amdsim_fault(wave, FAULT_CODE, "hazard: this negative scratch offset does not work");
}

static void (*executor_of(AmdOp op))(Wave *)
{
    const AmdOpInfo *info = &amd_ops[op];
    static void (*const executors[])(Wave *) = {
        [AMD_FORMAT_SMEM] = amdsim_execute_scalar_memory,
        [AMD_FORMAT_VALU] = amdsim_execute_vector,
        [AMD_FORMAT_VOP3P] = amdsim_execute_vector,
        [AMD_FORMAT_VINTERP] = amdsim_execute_interpolation,
        [AMD_FORMAT_DS] = amdsim_execute_lds,
        [AMD_FORMAT_MUBUF] = amdsim_execute_buffer,
        [AMD_FORMAT_MTBUF] = amdsim_execute_buffer,
        [AMD_FORMAT_FLAT] = amdsim_execute_flat,
        [AMD_FORMAT_GLOBAL] = amdsim_execute_flat,
        [AMD_FORMAT_SCRATCH] = amdsim_execute_flat,
        [AMD_FORMAT_MIMG] = amdsim_execute_image,
        [AMD_FORMAT_EXP] = amdsim_execute_export,
    };
    if (amd_unit_in(info->unit, 1 << AMD_UNIT_SALU | 1 << AMD_UNIT_BRANCH | 1 << AMD_UNIT_CONTROL))
        return info->unit == AMD_UNIT_SALU ? amdsim_execute_scalar : amdsim_execute_control;
    if (info->flags & AMD_ATTRIBUTE)
        return amdsim_execute_interpolation;
    if (info->format == AMD_FORMAT_DS && info->flags & AMD_CROSS_LANE)
        return amdsim_execute_cross_lane;
    return info->format == AMD_FORMAT_VALU &&
                   (info->flags & (AMD_CROSS_LANE | AMD_READS_M0) || amd_is_swap(op))
               ? amdsim_execute_cross_lane
               : executors[info->format];
}

const DecodedInstr *amdsim_fetch_step(Wave *wave)
{
    AmdsimCode *code = wave->machine->code;
    uint32_t end = code->size, pc = wave->pc;
    if (pc >= end || pc % 4)
        amdsim_fault(wave, FAULT_CODE, "execution goes on at 0x%x, outside the code", pc);
    if (code->steps[pc / 4])
        return code->steps[pc / 4];

    DecodedInstr *step = NEW(&wave->machine->device->context->arena, DecodedInstr);
    step->offset = pc;
    step->bytes = 4 * amd_decode(wave->chip, code->bytes + pc, end - pc, &step->instr);
    if (!step->bytes)
        device_fault(wave->machine->device, FAULT_CODE, "%s: unknown instruction 0x%08x at 0x%x",
                     wave->chip->name, get_bytes(code->bytes + pc, MIN(end - pc, 4)), pc);
    step->info = &amd_ops[step->instr.op];
    step->execute = executor_of(step->instr.op);
    wave->step = step;
    list_registers(wave, step);
    if (step->execute == amdsim_execute_vector || step->execute == amdsim_execute_cross_lane)
        check_constant_bus(wave, step);
    if (step->execute == amdsim_execute_vector && wave->chip->has_wave32 && wave->size == 64)
        check_wave64_halves(wave, step);
    if (step->instr.extension == AMD_EXT_VOPD)
        check_dual_issue(wave, &step->instr);
    if (is_vector_memory(step))
        check_memory_fields(wave, step);
    if (step->instr.gds)
        amdsim_fault(wave, FAULT_CODE, "the global data share is not simulated");
    return code->steps[pc / 4] = step;
}
