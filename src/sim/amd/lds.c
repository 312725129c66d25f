/* The local data share. Beyond the declared size a load gives an undefined value, and a store stops the run.
 */
#include "sim/amd/wave.h"

static bool is_in_range(const Wave *wave, uint32_t address, unsigned size)
{
    uint64_t limit = round_up(wave->machine->config->lds_bytes, 4);
    if (wave->chip->lds_needs_m0)
        limit = MIN(limit, amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]),
                                                  "M0, which limits LDS addresses,"));
    return (uint64_t)address + size <= limit;
}

/* A barrier orders only the stores that their wave had waited for. */
static void check_writer(const Wave *wave, uint32_t address)
{
    LdsWriter writer = wave->machine->lds_writers[address / 4];
    const Waits *waits = &wave->machine->waves[writer.wave].waits;
    if (writer.wave != wave->index && writer.ticket > waits->lds_done_at_barrier &&
        writer.ticket <= waits->lds_issued_at_barrier)
        amdsim_fault(wave, FAULT_CODE,
                     "wave %u stored LDS byte %u with no wait on lgkmcnt before the barrier", writer.wave,
                     address);
}

static Word load(const Wave *wave, uint32_t address, unsigned size)
{
    if (!is_in_range(wave, address, size))
        return (Word){0, UINT32_MAX};
    check_writer(wave, address);
    return (Word){get_bytes(wave->machine->lds + address, size),
                  get_bytes(wave->machine->lds_undefined + address, size)};
}

static void store(const Wave *wave, uint32_t address, unsigned size, Word word)
{
    if (!is_in_range(wave, address, size))
        amdsim_fault(wave, FAULT_BOUNDS, "address %u is beyond the declared LDS", address);
    put_bytes(wave->machine->lds + address, size, word.value);
    put_bytes(wave->machine->lds_undefined + address, size, word.undefined);
    wave->machine->lds_writers[address / 4] = (LdsWriter){wave->index, wave->waits.issued[QUEUE_LDS] + 1};
}

static void run_lds_atomic(Wave *wave, unsigned lane, uint32_t address, unsigned dwords)
{
    const AmdInstr *instr = &wave->step->instr;
    AmdAccess access = wave->step->info->detail;
    bool compares = access == AMD_ACCESS_CMPSWAP;
    Bits old = pair_bits(load(wave, address, 4), dwords > 1 ? load(wave, address + 4, 4) : defined(0));
    Bits first = read_lane(wave, instr->src[1], dwords, lane),
         data = read_lane(wave, instr->src[1 + compares], dwords, lane);
    uint64_t result = amdsim_atomic_result(access, 32 * dwords, old.value, data.value, first.value);
    uint64_t undefined = first.undefined | data.undefined | (access == AMD_ACCESS_SWAP ? 0 : old.undefined);
    if (access == AMD_ACCESS_AND || access == AMD_ACCESS_OR)
        undefined &= (access == AMD_ACCESS_AND ? data.value : ~data.value) | data.undefined;
    else
        undefined = undefined ? UINT64_MAX : 0;
    for (unsigned i = 0; i < dwords; i++) {
        store(wave, address + 4 * i, 4,
              (Word){(uint32_t)(result >> 32 * i), (uint32_t)(undefined >> 32 * i)});
        if (instr->dst[0] != AMD_OFF)
            vgpr(wave, instr->dst[0] + i)[lane] =
                (Word){(uint32_t)(old.value >> 32 * i), (uint32_t)(old.undefined >> 32 * i)};
    }
}

/* Later chips run in unaligned mode, but for an erratum of gfx1010 in WGP mode. */
static unsigned required_alignment(const Wave *wave, unsigned bytes)
{
    bool erratum = wave->chip->errata & AMD_LdsMisalignedBug && wave->machine->config->wgp_mode && bytes > 4;
    bool strict = erratum || !wave->chip->has_unaligned_lds || amd_is_atomic(wave->step->instr.op);
    if (strict)
        return bytes == 12 ? 16 : bytes;
    return wave->step->info->flags & AMD_TWO_ADDRESSES ? 4 : 1;
}

/* Without an address register, lanes take consecutive dwords from M0. */
static uint32_t lane_address(const Wave *wave, unsigned lane)
{
    unsigned code = wave->step->instr.src[0];
    if (code == AMD_OFF)
        return (amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]), "M0") & UINT16_MAX) + 4 * lane;
    return (uint32_t)amdsim_require_defined(wave, read_lane(wave, code, 1, lane), "the address");
}

/* ds_append and ds_consume move a counter by the number of active lanes. ACO shows that M0 plays no part. */
static void count_lanes(Wave *wave, const AmdInstr *instr)
{
    Word old = load(wave, instr->offset, 4);
    uint32_t lanes = count_bits(wave->exec);
    store(wave, instr->offset, 4,
          (Word){instr->op == AMD_DS_APPEND ? old.value + lanes : old.value - lanes,
                 old.undefined ? UINT32_MAX : 0});
    FOR_LANES (lane, wave->exec)
        vgpr(wave, instr->dst[0])[lane] = old;
}

void amdsim_execute_lds(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdOpInfo *info = wave->step->info;
    if (instr->op == AMD_DS_APPEND || instr->op == AMD_DS_CONSUME) {
        count_lanes(wave, instr);
        return;
    }
    unsigned parts = info->flags & AMD_TWO_ADDRESSES ? 2 : 1, size = amdsim_access_bytes(info);
    unsigned dwords = info->src[1] ? amd_type_dwords(info->src[1], wave->size)
                                   : amd_type_dwords(info->dst[0], wave->size) / parts;
    unsigned unit = parts == 1 ? 1 : 4 * dwords * (info->flags & AMD_STRIDE_64 ? 64 : 1);
    unsigned alignment = required_alignment(wave, size * dwords);
    FOR_LANES (lane, wave->exec) {
        uint32_t base = lane_address(wave, lane);
        for (unsigned part = 0; part < parts; part++) {
            uint32_t address = base + unit * (part ? instr->offset1 : (uint32_t)instr->offset);
            if (address % alignment)
                amdsim_fault(wave, FAULT_CODE, "LDS address %u is not a multiple of %u", address, alignment);
            if (amd_is_atomic(instr->op))
                run_lds_atomic(wave, lane, address, dwords);
            for (unsigned i = 0; !amd_is_atomic(instr->op) && i < dwords; i++) {
                if (info->flags & AMD_LOADS)
                    amdsim_deliver_load(wave, lane, part * dwords + i, load(wave, address + 4 * i, size));
                else
                    store(wave, address + 4 * i, size,
                          amdsim_store_data(wave, lane, instr->src[1 + part] + i));
            }
        }
    }
}
