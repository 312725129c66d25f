/* What all memory instructions share: bytes with their shadows, atomics, and the halves of registers. */
#include "sim/amd/alu.h"

#include <math.h>

static uint8_t *host_bytes(Wave *wave, uint64_t address, unsigned size)
{
    uint8_t *bytes = memory_find(&wave->machine->device->memory, address, size);
    if (!bytes)
        amdsim_fault(wave, FAULT_BOUNDS, "address 0x%llx is outside every buffer",
                     (unsigned long long)address);
    return bytes;
}

/* NULL for an address outside scratch, where every byte is defined. */
static uint8_t *scratch_shadow(Wave *wave, uint64_t address, unsigned size)
{
    const Machine *machine = wave->machine;
    uint64_t offset = (address - machine->scratch_address) & MEMORY_ADDRESS_MASK;
    if (offset >= machine->scratch_per_wave * machine->wave_count)
        return NULL;
    if (offset - wave->index * machine->scratch_per_wave > machine->scratch_per_wave - size)
        amdsim_fault(wave, FAULT_BOUNDS, "the address is in another wave's scratch");
    return machine->scratch_undefined + offset;
}

Word amdsim_load_memory(Wave *wave, uint64_t address, unsigned size)
{
    const uint8_t *shadow = scratch_shadow(wave, address, size);
    return (Word){get_bytes(host_bytes(wave, address, size), size), shadow ? get_bytes(shadow, size) : 0};
}

static const Changes *find_changes(const Machine *machine, uint64_t address)
{
    for (uint32_t i = 0; i < machine->changes.count; i++)
        if (((address - machine->changes.items[i].address) & MEMORY_ADDRESS_MASK) <
            machine->changes.items[i].size)
            return &machine->changes.items[i];
    return NULL;
}

static uint32_t dword_within(const Changes *changes, uint64_t address)
{
    return (uint32_t)(((address - changes->address) & MEMORY_ADDRESS_MASK) / 4);
}

void amdsim_note_change(Wave *wave, uint64_t address, unsigned size)
{
    Machine *machine = wave->machine;
    const Changes *changes = find_changes(machine, address);
    if (!changes) {
        Arena *arena = &machine->device->context->scratch;
        const Region *region = memory_region(&machine->device->memory, address);
        PUSH(arena, machine->changes,
             (Changes){region->address, region->size, bitset_new(arena, (uint32_t)(region->size / 4 + 1))});
        changes = &LAST(machine->changes);
    }
    bitset_add(changes->dwords, dword_within(changes, address));
    bitset_add(changes->dwords, dword_within(changes, address + size - 1));
}

bool amdsim_is_changed(const Wave *wave, uint64_t address)
{
    const Changes *changes = find_changes(wave->machine, address);
    return changes && bitset_has(changes->dwords, dword_within(changes, address));
}

void amdsim_check_helper_lanes(const Wave *wave)
{
    if (wave->exec & wave->machine->helper_lanes)
        amdsim_fault(wave, FAULT_CODE, "a helper lane writes memory");
    if (wave->machine->config->store_complaint)
        amdsim_fault(wave, FAULT_CODE, "%s", wave->machine->config->store_complaint);
}

void amdsim_store_memory(Wave *wave, uint64_t address, unsigned size, Word word)
{
    const Machine *machine = wave->machine;
    uint8_t *shadow = scratch_shadow(wave, address, size);
    uint8_t *bytes = host_bytes(wave, address, size);
    if (!shadow && get_bytes(bytes, size) != (word.value & low_mask(8 * size)))
        amdsim_note_change(wave, address, size);
    put_bytes(bytes, size, word.value);
    if (shadow) {
        put_bytes(shadow, size, word.undefined);
    } else if (((address - machine->ring_address) & MEMORY_ADDRESS_MASK) >= machine->ring_bytes) {
        amdsim_check_helper_lanes(wave);
        amdsim_require_defined(wave, (Bits){0, word.undefined & low_mask(8 * size)}, "the value stored");
    }
}

uint64_t amdsim_atomic_result(AmdAccess access, unsigned bits, uint64_t old, uint64_t data,
                              uint64_t comparand)
{
    bool less = sign_extend(data, bits) < sign_extend(old, bits);
    double x = float_decode(old, bits), y = float_decode(data, bits);
    /* clang-format off */
    switch (access) {
    case AMD_ACCESS_CMPSWAP: return old == comparand ? data : old;
    case AMD_ACCESS_ADD:     return old + data;
    case AMD_ACCESS_SUB:     return old - data;
    case AMD_ACCESS_SMIN:    return less ? data : old;
    case AMD_ACCESS_UMIN:    return MIN(old, data);
    case AMD_ACCESS_SMAX:    return less ? old : data;
    case AMD_ACCESS_UMAX:    return MAX(old, data);
    case AMD_ACCESS_AND:     return old & data;
    case AMD_ACCESS_OR:      return old | data;
    case AMD_ACCESS_XOR:     return old ^ data;
    case AMD_ACCESS_INC:     return old >= data ? 0 : old + 1;
    case AMD_ACCESS_DEC:     return !old || old > data ? data : old - 1;
    case AMD_ACCESS_FADD:    return amdsim_fused_multiply_add(x, 1, y, bits, ROUND_EVEN);
    case AMD_ACCESS_FMIN:    return isnan(x) || y < x || (x == y && signbit(y)) ? data : old;
    case AMD_ACCESS_FMAX:    return isnan(x) || y > x || (x == y && signbit(x)) ? data : old;
    default:                 return data;
    }
    /* clang-format on */
}

void amdsim_run_atomic(Wave *wave, unsigned lane, uint8_t *bytes)
{
    const AmdInstr *instr = &wave->step->instr;
    AmdAccess access = wave->step->info->detail;
    unsigned dwords = amd_dst_dwords(wave->chip, wave->size, instr, 0);
    uint64_t old = 0, operands[2] = {0};
    amdsim_check_helper_lanes(wave);
    for (unsigned i = 0; i < (access == AMD_ACCESS_CMPSWAP ? 2 : 1); i++)
        operands[i] = amdsim_require_defined(wave, read_lane(wave, instr->src[1] + i * dwords, dwords, lane),
                                             "the atomic's data");
    if (bytes) {
        memcpy(&old, bytes, 4 * dwords);
        uint64_t result = amdsim_atomic_result(access, 32 * dwords, old, operands[0], operands[1]);
        memcpy(bytes, &result, 4 * dwords);
    }
    for (unsigned i = 0; instr->dst[0] != AMD_OFF && i < dwords; i++)
        vgpr(wave, instr->dst[0] + i)[lane] = defined((uint32_t)(old >> 32 * i));
}

unsigned amdsim_access_bytes(const AmdOpInfo *info)
{
    if (info->detail == AMD_ACCESS_BYTE)
        return 1;
    return info->detail == AMD_ACCESS_SHORT ? 2 : 4;
}

void amdsim_deliver_load(Wave *wave, unsigned lane, unsigned index, Word word)
{
    const AmdOpInfo *info = wave->step->info;
    Bits bits = extend_bits(word_bits(word), 8 * amdsim_access_bytes(info), info->flags & AMD_SIGNED);
    unsigned first = info->flags & AMD_D16_HI ? 16 : 0;
    merge_word(&vgpr(wave, wave->step->instr.dst[0] + index)[lane],
               (Word){(uint32_t)bits.value << first, (uint32_t)bits.undefined << first},
               info->flags & (AMD_D16 | AMD_D16_HI) ? (uint32_t)UINT16_MAX << first : UINT32_MAX);
}

Word amdsim_store_data(const Wave *wave, unsigned lane, unsigned code)
{
    unsigned first = wave->step->info->flags & AMD_D16_HI ? 16 : 0;
    Word word = vgpr(wave, code)[lane];
    return (Word){word.value >> first, word.undefined >> first};
}

static bool has_16_bit_components(const Wave *wave)
{
    return wave->step->instr.d16 || wave->step->info->flags & AMD_D16;
}

/* gfx803 gives each 16-bit component a register of its own. */
static unsigned components_per_register(const Wave *wave)
{
    return has_16_bit_components(wave) && wave->chip->has_packed_d16 ? 2 : 1;
}

void amdsim_deliver_component(Wave *wave, unsigned lane, unsigned index, Word word, bool is_integer)
{
    unsigned packing = components_per_register(wave), first = index % packing * 16;
    if (has_16_bit_components(wave)) {
        uint64_t half =
            is_integer ? word.value & UINT16_MAX : float_encode(f32_from_bits(word.value), 16, ROUND_ZERO);
        word = (Word){(uint32_t)half << first, word.undefined};
    }
    merge_word(&vgpr(wave, wave->step->instr.dst[0] + index / packing)[lane], word,
               packing > 1 ? (uint32_t)UINT16_MAX << first : UINT32_MAX);
}

uint32_t amdsim_component_data(const Wave *wave, unsigned lane, unsigned index, FormatType type)
{
    unsigned packing = components_per_register(wave), first = index % packing * 16;
    Word word = vgpr(wave, wave->step->instr.src[1] + index / packing)[lane];
    unsigned bits = has_16_bit_components(wave) ? 16 : 32;
    Bits data = extend_bits((Bits){word.value >> first, word.undefined >> first}, bits, type == FORMAT_SINT);
    uint32_t value = (uint32_t)amdsim_require_defined(wave, data, "the value stored");
    return bits == 32 || type == FORMAT_UINT || type == FORMAT_SINT
               ? value
               : f32_to_bits((float)float_decode(value, 16));
}
