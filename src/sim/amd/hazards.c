/* Dependencies that the hardware does not interlock, checked along the path that the wave takes.
 * docs/amd-simulator.md lists the rules and where each comes from. */
#include "sim/amd/wave.h"

#define FOR_CODES(code, ranges, range_count)                                                                 \
    for (const RegisterRange *range_ = (ranges); range_ < (ranges) + (range_count); range_++)                \
        for (unsigned code = range_->first; code < range_->first + range_->count; code++)
#define FOR_READS(code, step) FOR_CODES (code, (step)->reads, (step)->read_count)
#define FOR_WRITES(code, step) FOR_CODES (code, (step)->writes, (step)->write_count)

static void forbid(const Wave *wave, bool happens, const char *rule)
{
    if (happens)
        amdsim_fault(wave, FAULT_CODE, "hazard: %s", rule);
}

static void forbid_under(const Wave *wave, AmdErratum erratum, bool happens, const char *rule)
{
    forbid(wave, happens && wave->chip->errata & erratum, rule);
}

static ScalarSet scalars_of(const RegisterRange *ranges, unsigned count)
{
    ScalarSet set = {{0}};
    FOR_CODES (code, ranges, count)
        if (code < SCALAR_REGISTERS)
            bitset_add(set.words, code);
    return set;
}

static bool meet(ScalarSet a, ScalarSet b)
{
    return a.words[0] & b.words[0] || a.words[1] & b.words[1];
}

static void join(ScalarSet *set, ScalarSet more)
{
    set->words[0] |= more.words[0];
    set->words[1] |= more.words[1];
}

static void remove_all(ScalarSet *set, ScalarSet these)
{
    set->words[0] &= ~these.words[0];
    set->words[1] &= ~these.words[1];
}

static const ScalarSet no_scalars, every_scalar = {{UINT64_MAX, UINT64_MAX}};
static const ScalarSet vcc_set = {{0, UINT64_C(3) << (AMD_VCC - 64)}},
                       exec_set = {{0, UINT64_C(3) << (AMD_EXEC - 64)}};

static bool waits_on(const AmdInstr *instr, unsigned depctr_field)
{
    return instr->op == AMD_S_WAITCNT_DEPCTR && !(instr->imm & depctr_field);
}

static bool is_permlane(unsigned op)
{
    return op == AMD_V_PERMLANE16_B32 || op == AMD_V_PERMLANEX16_B32 || op == AMD_V_PERMLANE64_B32;
}

/* Whether fewer than `states` wait states lie between the instruction issued at `time` and this one. */
static bool within(const Hazards *hazards, uint64_t time, unsigned states)
{
    return time && hazards->now - time <= states;
}

static bool holds_wide_store_data(const Wave *wave, const DecodedInstr *store, unsigned code)
{
    if (!store || store->info->unit != AMD_UNIT_VMEM || !store->info->src[1] ||
        store->info->format == AMD_FORMAT_MIMG)
        return false;
    RegisterRange data = {store->instr.src[1], amd_src_dwords(wave->chip, wave->size, &store->instr, 1),
                          false};
    return data.count > 2 && range_has(data, code) && store->instr.src[3] >= SCALAR_REGISTERS;
}

/* Vega manual, "Manually Inserted Wait States". */
static void check_wait_states(Wave *wave, const DecodedInstr *step)
{
    Hazards *h = &wave->hazards;
    const AmdInstr *instr = &step->instr;
    bool valu = amd_is_valu(instr->op), dpp = instr->extension == AMD_EXT_DPP;
    uint64_t vcc = MAX(h->valu_wrote[AMD_VCC], h->valu_wrote[AMD_VCC_HI]);
    uint64_t exec = MAX(h->valu_wrote[AMD_EXEC], h->valu_wrote[AMD_EXEC_HI]);
    h->now++;
    FOR_READS (code, step) {
        forbid(wave, is_vector_memory(step) && code < AMD_VGPR && within(h, h->valu_wrote[code], 5),
               "vector memory needs 5 wait states after a VALU write of its SGPR");
        forbid(wave,
               dpp && code == instr->src[amdsim_dpp_operand(wave, instr)] &&
                   within(h, h->valu_wrote[code], 2),
               "DPP needs 2 wait states after a VALU write of its VGPR");
        forbid(wave,
               (instr->op == AMD_V_READLANE_B32 || instr->op == AMD_V_WRITELANE_B32) &&
                   code == instr->src[1] && within(h, h->valu_wrote[code], 4),
               "a lane select needs 4 wait states after a VALU write");
        forbid(wave,
               code == AMD_M0 && within(h, h->salu_wrote_m0, 1) &&
                   (instr->op == AMD_S_SENDMSG ||
                    (wave->chip->errata & AMD_ReadM0MovRelInterpHazard && step->info->flags & AMD_READS_M0 &&
                     (!valu || step->info->flags & AMD_ATTRIBUTE))),
               "this use of M0 needs 1 wait state after an SALU write");
    }
    forbid(wave, dpp && within(h, exec, 5), "DPP needs 5 wait states after a VALU write of EXEC");
    forbid(wave, valu && step->info->flags & AMD_READS_VCC && within(h, vcc, 4),
           "v_div_fmas needs 4 wait states after a VALU write of VCC");
    for (unsigned i = 0; valu && i < AMD_MAX_SRCS; i++)
        forbid(wave,
               (instr->src[i] == AMD_VCCZ && within(h, vcc, 5)) ||
                   (instr->src[i] == AMD_EXECZ && within(h, exec, 5)),
               "VCCZ and EXECZ as data need 5 wait states after a VALU write");
    /* Known from LLVM, not from the manual. */
    forbid_under(wave, AMD_PartialVccWriteHazard,
                 h->vccz_is_stale && step->info->unit == AMD_UNIT_BRANCH && step->info->flags & AMD_READS_VCC,
                 "VCCZ is stale after a write of half of VCC");
    if (step->info->format == AMD_FORMAT_SOPK && step->info->unit == AMD_UNIT_CONTROL) {
        uint64_t *set = &h->set_register[instr->imm % COUNT_OF(h->set_register)];
        forbid(wave, within(h, *set, 2), "a hardware register needs 2 wait states after s_setreg");
        *set = instr->op == AMD_S_GETREG_B32 ? *set : h->now;
    }
    FOR_WRITES (code, step) {
        forbid(wave, valu && holds_wide_store_data(wave, wave->previous, code),
               "the data of a store wider than 64 bits needs 1 wait state before it is overwritten");
        h->valu_wrote[code] = valu ? h->now : 0;
        if (code == AMD_M0 && step->info->unit == AMD_UNIT_SALU)
            h->salu_wrote_m0 = h->now;
    }
    for (const RegisterRange *written = step->writes; written < step->writes + step->write_count; written++)
        if (range_has(*written, AMD_VCC) || range_has(*written, AMD_VCC_HI))
            h->vccz_is_stale = written->count == 1;
    h->now += instr->op == AMD_S_NOP ? instr->imm & 15 : 0;
}

static void check_cmpx_then_permlane(Wave *wave, const DecodedInstr *step)
{
    unsigned op = step->instr.op;
    forbid(wave, wave->hazards.after_cmpx && is_permlane(op),
           "v_permlane needs another VALU instruction after v_cmpx");
    if (amd_is_valu(op) && (op != AMD_V_NOP || wave->chip->discards_v_nop))
        wave->hazards.after_cmpx = step->info->flags & AMD_WRITES_EXEC;
}

static void check_scalar_overwrites(Wave *wave, const DecodedInstr *step)
{
    Hazards *h = &wave->hazards;
    const AmdInstr *instr = &step->instr;
    ScalarSet reads = scalars_of(step->reads, step->read_count),
              writes = scalars_of(step->writes, step->write_count);
    AmdWait wait = instr->op == AMD_S_WAITCNT ? amd_unpack_wait(wave->chip, instr->imm) : amd_no_wait();
    bool valu = amd_is_valu(instr->op), drains = valu || waits_on(instr, AMD_DEPCTR_VM_VSRC);
    Queue queue = amdsim_queue_of(wave, step);

    if (drains || !wait.counts[AMD_VMCNT])
        h->read_by_load = no_scalars;
    if (drains || !wait.counts[AMD_LGKMCNT])
        h->read_by_lds = no_scalars;
    if (drains || (instr->op == AMD_S_WAITCNT_VSCNT && !instr->imm))
        h->read_by_store = no_scalars;
    /* LLVM shows that the implied write of s_and_saveexec and its kin is safe. */
    ScalarSet named = scalars_of(step->writes, MIN(step->write_count, 1));
    forbid_under(wave, AMD_VMEMtoScalarWriteHazard,
                 meet(named, h->read_by_load) || meet(named, h->read_by_store) || meet(named, h->read_by_lds),
                 "a scalar write of a register that a memory instruction may still read");
    if (queue <= QUEUE_LDS) {
        ScalarSet *by_memory = queue == QUEUE_LOAD ? &h->read_by_load : &h->read_by_store;
        ScalarSet *set = queue == QUEUE_LDS ? &h->read_by_lds : by_memory;
        join(set, reads);
        join(set, exec_set);
    }

    forbid_under(wave, AMD_SMEMtoVectorWriteHazard, valu && meet(writes, h->read_by_smem),
                 "a VALU write of an SGPR that a scalar load may still read");
    if (step->info->unit == AMD_UNIT_SMEM)
        join(&h->read_by_smem, reads);
    else if (!wait.counts[AMD_LGKMCNT] || step->info->unit == AMD_UNIT_SALU)
        h->read_by_smem = no_scalars;

    forbid_under(wave, AMD_VcmpxExecWARHazard, valu && meet(writes, exec_set) && h->exec_read_by_scalar,
                 "a VALU write of EXEC after a scalar read of it");
    if (!valu && step->info->unit != AMD_UNIT_BRANCH && meet(reads, exec_set))
        h->exec_read_by_scalar = true;
    else if ((valu && meet(writes, every_scalar)) || waits_on(instr, AMD_DEPCTR_SA_SDST))
        h->exec_read_by_scalar = false;
}

static void check_branches(Wave *wave, const DecodedInstr *step)
{
    enum { LDS = 1, MEMORY = 2, BAD_BRANCH = 0x3f };
    Hazards *h = &wave->hazards;
    const AmdInstr *instr = &step->instr;
    unsigned format = step->info->format;

    unsigned access = format == AMD_FORMAT_DS ? LDS : 0;
    if (is_vector_memory(step) && format != AMD_FORMAT_FLAT)
        access = MEMORY;
    forbid_under(wave, AMD_LdsBranchVmemWARHazard, access && h->accessed_before_branch & ~access,
                 "LDS and vector memory on the two sides of a branch need s_waitcnt_vscnt null, 0");
    if (access || (instr->op == AMD_S_WAITCNT_VSCNT && !instr->imm)) {
        h->accessed = (uint8_t)access;
        h->accessed_before_branch = 0;
    } else if (format == AMD_FORMAT_SOPP && step->info->unit == AMD_UNIT_BRANCH) {
        h->accessed_before_branch |= h->accessed;
        forbid_under(wave, AMD_Offset3fBug, instr->imm == BAD_BRANCH, "a branch over 0x3f words");
    }
}

/* The errata that one instruction, or it and the one before, can show. */
static void check_forms(Wave *wave, const DecodedInstr *step)
{
    const Hazards *h = &wave->hazards;
    const AmdInstr *instr = &step->instr;
    const AmdInstr *previous = wave->previous ? &wave->previous->instr : &(AmdInstr){0};
    forbid_under(wave, AMD_NsaCannotFollowWritelane, instr->nsa_count && previous->op == AMD_V_WRITELANE_B32,
                 "scattered image addresses right after v_writelane");
    forbid_under(wave, AMD_NSAClauseBug, instr->nsa_count && h->clause_left,
                 "scattered image addresses in a clause");
    forbid_under(wave, AMD_FlatSegmentOffsetBug, step->info->format == AMD_FORMAT_FLAT && instr->offset,
                 "an offset on a flat instruction");
    forbid_under(wave, AMD_InstFwdPrefetchBug, instr->op == AMD_S_INST_PREFETCH,
                 "s_inst_prefetch can hang this chip");
}

static void check_exec_write_to_nsa(Wave *wave, const DecodedInstr *step)
{
    enum { LONG_NSA_BYTES = 16 };
    const DecodedInstr *previous = wave->previous;
    forbid(wave,
           step->instr.nsa_count && step->bytes >= LONG_NSA_BYTES && previous &&
               previous->info->unit == AMD_UNIT_SALU &&
               meet(scalars_of(previous->writes, previous->write_count), exec_set),
           "more than 5 scattered image addresses right after an SALU write of EXEC");
}

/* The fields of s_waitcnt_depctr that an instruction waits on, whether it names them or not. */
static unsigned implied_depctr(const DecodedInstr *step, ScalarSet reads, ScalarSet writes)
{
    enum { SCALAR_WRITES = AMD_DEPCTR_SA_SDST | AMD_DEPCTR_VA_SDST | AMD_DEPCTR_VA_VCC };
    static const unsigned fields[] = {AMD_DEPCTR_SA_SDST, AMD_DEPCTR_VA_VCC, AMD_DEPCTR_VM_VSRC,
                                      AMD_DEPCTR_VA_SDST, AMD_DEPCTR_VA_VDST};
    static const ScalarSet numbered = {{UINT64_MAX, (UINT64_C(1) << (AMD_VCC - 64)) - 1}};
    const AmdOpInfo *info = step->info;
    unsigned waited = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        waited |= waits_on(&step->instr, fields[i]) ? fields[i] : 0;
    join(&reads, writes);
    if (is_vector_memory(step))
        return AMD_DEPCTR_VA_VDST | SCALAR_WRITES;
    if (info->unit == AMD_UNIT_LDS)
        return info->format == AMD_FORMAT_DS || !step->instr.wait ? AMD_DEPCTR_VA_VDST : 0;
    if (info->unit == AMD_UNIT_EXPORT)
        return AMD_DEPCTR_VA_VDST | AMD_DEPCTR_VM_VSRC;
    if (info->unit == AMD_UNIT_SMEM)
        return SCALAR_WRITES;
    if (info->unit == AMD_UNIT_BRANCH && info->flags & AMD_READS_VCC)
        return AMD_DEPCTR_VA_VCC | AMD_DEPCTR_SA_SDST;
    if (info->unit == AMD_UNIT_BRANCH)
        return info->flags & AMD_READS_SCC ? AMD_DEPCTR_SA_SDST : 0;
    if (info->unit == AMD_UNIT_SALU)
        return (meet(reads, numbered) ? AMD_DEPCTR_VA_SDST : 0) |
               (meet(reads, vcc_set) ? AMD_DEPCTR_VA_VCC : 0);
    if (amd_is_valu(step->instr.op))
        return AMD_DEPCTR_VM_VSRC | (meet(writes, every_scalar) ? AMD_DEPCTR_SA_SDST : 0);
    return waited;
}

/* In wave64, a scalar that a VALU instruction has read as a lane mask is unsafe to read once rewritten. */
static void check_mask_writes(Wave *wave, const DecodedInstr *step, ScalarSet reads, ScalarSet writes,
                              unsigned waited)
{
    Hazards *h = &wave->hazards;
    bool valu = amd_is_valu(step->instr.op), salu = step->info->unit == AMD_UNIT_SALU;
    remove_all(&reads, exec_set);
    /* The wait that the reader itself implies is not enough for an SALU's write (ACO in Mesa 26). */
    forbid(wave, (valu || salu) && meet(reads, h->mask_written_by_salu),
           "a rewritten lane mask is read with no s_waitcnt_depctr");
    if (waited & AMD_DEPCTR_SA_SDST)
        h->mask_written_by_salu = no_scalars;
    if (waited & (AMD_DEPCTR_VA_VCC | AMD_DEPCTR_VA_VDST))
        remove_all(&h->mask_written_by_valu, vcc_set);
    if (waited & (AMD_DEPCTR_VA_SDST | AMD_DEPCTR_VA_VDST))
        h->mask_written_by_valu = (ScalarSet){{0, h->mask_written_by_valu.words[1] & vcc_set.words[1]}};
    forbid(wave, (valu || salu) && meet(reads, h->mask_written_by_valu),
           "a rewritten lane mask is read with no s_waitcnt_depctr");
    if (valu && meet(reads, every_scalar))
        h->read_as_mask = no_scalars;
    if ((valu || salu) && meet(writes, h->read_as_mask))
        join(valu ? &h->mask_written_by_valu : &h->mask_written_by_salu, writes);
    for (unsigned i = 0; valu && i < step->read_count; i++)
        if (step->reads[i].is_mask && step->reads[i].first != AMD_EXEC)
            join(&h->read_as_mask, scalars_of(&step->reads[i], 1));
}

/* A VALU write that no wait has drained, and after which fewer than `count` VALU instructions have come. */
static bool is_recent(const Hazards *h, uint64_t time, unsigned count)
{
    return time > h->valu_drained && h->now - time < count;
}

static void check_partial_forwarding(Wave *wave, const DecodedInstr *step)
{
    const Hazards *h = &wave->hazards;
    for (const RegisterRange *later = step->reads; later < step->reads + step->read_count; later++) {
        uint64_t second = h->valu_wrote[later->first];
        if (later->first < AMD_VGPR || !is_recent(h, second, 5))
            continue;
        FOR_READS (code, step) {
            uint64_t first = code >= AMD_VGPR ? h->valu_wrote[code] : 0;
            for (uint64_t time = first; first > h->valu_drained && time < second && second - first <= 3;
                 time++)
                forbid(
                    wave, h->exec_writes[time % COUNT_OF(h->exec_writes)] == time,
                    "two VGPRs written just before and just after an SALU write of EXEC are read too soon");
        }
    }
}

static void check_parameter_load(Wave *wave, const DecodedInstr *step)
{
    const Hazards *h = &wave->hazards;
    unsigned index = step->instr.dst[0] - AMD_VGPR, wait = step->instr.wait;
    uint64_t used = h->valu_used[index];
    forbid_under(wave, AMD_LdsDirectVALUHazard,
                 is_recent(h, used, 15) && (h->last_trans >= used || wait > h->now - used),
                 "lds_param_load overwrites a VGPR that a VALU instruction may still use");
    forbid_under(wave, AMD_LdsDirectVMEMHazard,
                 h->memory_used[index] > h->memory_drained &&
                     h->memory_ticket[index] > wave->waits.done[h->memory_queue[index]],
                 "lds_param_load overwrites a VGPR that a memory instruction may still use");
}

static void record_valu(Hazards *h, const DecodedInstr *step)
{
    bool trans = step->info->unit == AMD_UNIT_TRANS || step->info->unit == AMD_UNIT_DOUBLE_TRANS;
    h->now++;
    h->trans_count += trans;
    h->last_trans = trans ? h->now : h->last_trans;
    FOR_READS (code, step)
        if (code >= AMD_VGPR)
            h->valu_used[code - AMD_VGPR] = h->now;
    FOR_WRITES (code, step) {
        if (code < AMD_VGPR)
            continue;
        h->valu_wrote[code] = h->valu_used[code - AMD_VGPR] = h->now;
        h->trans_number[code - AMD_VGPR] = trans ? h->trans_count : 0;
    }
}

static void check_dependency_counters(Wave *wave, const DecodedInstr *step)
{
    Hazards *h = &wave->hazards;
    const AmdInstr *instr = &step->instr;
    ScalarSet reads = scalars_of(step->reads, step->read_count),
              writes = scalars_of(step->writes, step->write_count);
    unsigned waited = implied_depctr(step, reads, writes);
    Queue queue = amdsim_queue_of(wave, step);
    uint64_t clock = wave->machine->device->statistics.instructions;
    h->valu_drained = waited & AMD_DEPCTR_VA_VDST ? h->now : h->valu_drained;
    h->memory_drained = waited & AMD_DEPCTR_VM_VSRC ? clock : h->memory_drained;
    if (wave->size == 64 && wave->chip->errata & AMD_VALUMaskWriteHazard)
        check_mask_writes(wave, step, reads, writes, waited);
    forbid_under(wave, AMD_NopBeforeDeallocVGPRs,
                 instr->op == AMD_S_SENDMSG && instr->imm == AMD_MSG_DEALLOC_VGPRS &&
                     (!wave->previous || wave->previous->instr.op != AMD_S_NOP),
                 "releasing the VGPRs needs an s_nop first");

    if (amd_is_valu(instr->op)) {
        FOR_READS (code, step) {
            uint64_t number = code >= AMD_VGPR ? h->trans_number[code - AMD_VGPR] : 0;
            forbid_under(wave, AMD_VALUTransUseHazard,
                         number && is_recent(h, h->valu_wrote[code], 6) && h->trans_count - number < 2,
                         "the result of a transcendental instruction is read too soon");
        }
        if (wave->size == 64 && wave->chip->errata & AMD_VALUPartialForwardingHazard)
            check_partial_forwarding(wave, step);
        record_valu(h, step);
    } else if (queue == QUEUE_LDS_PARAMETER) {
        check_parameter_load(wave, step);
    } else if (queue <= QUEUE_LDS) {
        FOR_READS (code, step) {
            if (code < AMD_VGPR)
                continue;
            h->memory_used[code - AMD_VGPR] = clock;
            h->memory_queue[code - AMD_VGPR] = queue;
            h->memory_ticket[code - AMD_VGPR] = wave->waits.issued[queue] + 1;
        }
    } else if (step->info->unit == AMD_UNIT_SALU && meet(writes, exec_set)) {
        h->exec_writes[h->now % COUNT_OF(h->exec_writes)] = h->now;
    }
}

static unsigned clause_kind(const DecodedInstr *step)
{
    if (is_vector_memory(step))
        return AMD_UNIT_VMEM;
    return amd_is_valu(step->instr.op) ? AMD_UNIT_VALU : step->info->unit;
}

static void check_clause(Wave *wave, const DecodedInstr *step)
{
    Hazards *h = &wave->hazards;
    if (h->clause_left) {
        h->clause_left--;
        h->clause_first = h->clause_first ? h->clause_first : step;
        forbid(wave,
               step->instr.op != AMD_S_NOP &&
                   (!amd_unit_in(step->info->unit, 1 << AMD_UNIT_SMEM | AMD_UNITS_VECTOR) ||
                    clause_kind(step) != clause_kind(h->clause_first)),
               "a clause holds instructions of different kinds");
    } else if (step->instr.op == AMD_S_CLAUSE) {
        h->clause_left = (step->instr.imm & 63) + 1;
        h->clause_first = NULL;
    }
}

void amdsim_check_hazards(Wave *wave)
{
    /* Errata that share their bookkeeping share a check. */
    static const struct {
        uint64_t errata;
        void (*check)(Wave *, const DecodedInstr *);
    } checks[] = {
        {AMD_ManualWaitStates | AMD_PartialVccWriteHazard, check_wait_states},
        {AMD_VMEMtoScalarWriteHazard | AMD_SMEMtoVectorWriteHazard | AMD_VcmpxExecWARHazard,
         check_scalar_overwrites},
        {AMD_VcmpxPermlaneHazard, check_cmpx_then_permlane},
        {AMD_LdsBranchVmemWARHazard | AMD_Offset3fBug, check_branches},
        {AMD_NsaCannotFollowWritelane | AMD_NSAClauseBug | AMD_FlatSegmentOffsetBug | AMD_InstFwdPrefetchBug,
         check_forms},
        {AMD_ExecWriteToNsaHazard, check_exec_write_to_nsa},
        {AMD_VALUTransUseHazard | AMD_VALUPartialForwardingHazard | AMD_VALUMaskWriteHazard |
             AMD_LdsDirectVALUHazard | AMD_LdsDirectVMEMHazard | AMD_NopBeforeDeallocVGPRs,
         check_dependency_counters},
    };
    forbid(wave, wave->step->instr.nsa_count >= MAX(wave->chip->max_nsa, 1),
           "too many scattered image addresses");
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (wave->chip->errata & checks[i].errata)
            checks[i].check(wave, wave->step);
    check_clause(wave, wave->step);
}
