/* Category 6: loads, stores and atomics. Each takes effect at once and in the order of its fibers; only its
 * result and its reading of its sources are late.
 *
 * An access through a descriptor is bounded by it, as in hardware: a load gives zero and a store is dropped.
 * Workgroup and private memory remember which bytes are initialized. Helpers store nothing that others see.
 */
#include "sim/adreno/wave.h"

#include "sim/bindings.h"
#include "sim/texture.h"
#include "support/formats.h"

enum { MAX_COMPONENTS = 8 };

/* The operands of one instruction. */
typedef struct MemoryAccess {
    Wave *wave;
    const AdrenoInstr *instr;
    AdrenoFormat format;
    uint32_t address_count, data_count, bytes; /* bytes of one component */
    AdrenoOperand data_operand;
    Vector address[4], extra, data[MAX_COMPONENTS], results[4];
    Lanes addressed; /* the active fibers, less helpers with no address */
} MemoryAccess;

static void read_address(MemoryAccess *a, uint32_t count)
{
    Wave *wave = a->wave;
    a->address_count = count;
    for (uint32_t i = 0; i < count; i++) {
        wave_read_known(wave, component(a->instr->src[0], i), wave->active, "the address", &a->address[i]);
        a->addressed &= vector_known(&a->address[i]);
    }
    if (a->instr->src[2].kind) {
        wave_read_known(wave, a->instr->src[2], wave->active, "the descriptor or offset", &a->extra);
        a->addressed &= vector_known(&a->extra);
    }
}

static void read_data(MemoryAccess *a, AdrenoOperand operand, uint32_t count)
{
    a->data_operand = operand;
    a->data_count = count;
    for (uint32_t i = 0; i < count; i++)
        wave_read(a->wave, component(operand, i), a->wave->active, 0, &a->data[i]);
}

static uint32_t stored_value(const MemoryAccess *a, uint32_t index, unsigned lane)
{
    const Vector *data = &a->data[index];
    wave_require_known(a->wave, vector_known(data), lane_bit(lane), "the value to store");
    return data->lanes[lane];
}

static void give(MemoryAccess *a, uint32_t index, unsigned lane, uint32_t value)
{
    a->results[index].lanes[lane] = value;
    set_known(&a->results[index], a->results[index].known[0] | lane_bit(lane));
}

static void require_aligned(const MemoryAccess *a, uint64_t address, unsigned lane)
{
    if (address % a->bytes && !has_lane(a->wave->helpers, lane))
        wave_fault(a->wave, FAULT_UNDEFINED, "the address 0x%llx of fiber %u is not a multiple of %u",
                   (unsigned long long)address, lane, a->bytes);
}

/* NULL for a helper that strays. */
static uint8_t *global_bytes(const MemoryAccess *a, unsigned lane, uint32_t size)
{
    const AdrenoInstr *instr = a->instr;
    ShaderCore *machine = a->wave->machine;
    uint64_t address = a->address[0].lanes[lane] | (uint64_t)a->address[1].lanes[lane] << 32;
    if (!instr->src[2].kind || machine->chip->encoding.ldg_a_counts_bytes)
        address += (uint64_t)instr->offset + (instr->src[2].kind ? a->extra.lanes[lane] : 0);
    else
        address += 4 * (((uint64_t)a->extra.lanes[lane] << instr->shift) + (uint64_t)instr->offset);
    require_aligned(a, address, lane);
    uint8_t *bytes = memory_find(&machine->device->memory, address, size);
    if (!bytes && !has_lane(a->wave->helpers, lane))
        wave_fault(a->wave, FAULT_BOUNDS, "the address 0x%llx of fiber %u is outside every buffer",
                   (unsigned long long)address, lane);
    return bytes;
}

static const Slot *lane_slot(const MemoryAccess *a, unsigned lane, SlotKind kind)
{
    const AdrenoInstr *instr = a->instr;
    if (!(instr->flags & ADRENO_FLAG_NONUNIFORM) &&
        a->extra.lanes[lane] != a->extra.lanes[first_lane(a->addressed)])
        wave_fault(a->wave, FAULT_UNDEFINED,
                   "the descriptor differs between fibers, and is not marked nonuniform");
    return wave_slot(a->wave, instr->flags & ADRENO_FLAG_BINDLESS ? instr->set : NOT_BINDLESS,
                     a->extra.lanes[lane], kind);
}

static TexelAddress texel_address(const MemoryAccess *a, const Image *image, unsigned lane)
{
    TexelAddress address = {0};
    uint32_t dimensions = image->dim == DIM_3D ? 3 : image->dim == DIM_1D || image->dim == DIM_BUFFER ? 1 : 2;
    for (uint32_t i = 0; i < a->address_count; i++)
        *(i < dimensions ? &address.coord[i] : &address.layer) = (int32_t)a->address[i].lanes[lane];
    address.coord[0] = (int32_t)((uint32_t)address.coord[0] + (uint32_t)a->instr->offset);
    return address;
}

/* Element `index` after the one that a fiber names, or NULL beyond the descriptor. */
static uint8_t *buffer_element(const MemoryAccess *a, const Slot *slot, unsigned lane, uint32_t index,
                               uint32_t unit)
{
    if (slot->image.dim != DIM_BUFFER || slot->element_bytes > a->bytes)
        wave_fault(a->wave, FAULT_CODE,
                   "an untyped access needs a buffer whose elements are no wider than its own");
    uint64_t start = ((uint64_t)(a->address[0].lanes[lane] + (uint32_t)a->instr->offset) + index) * unit;
    if (start + a->bytes > slot->size)
        return NULL;
    return device_bytes(a->wave->machine->device, slot->image.address + start, a->bytes);
}

static void access_global(MemoryAccess *a, bool storing)
{
    uint32_t count = a->instr->count;
    FOR_LANES (lane, storing ? a->addressed & ~a->wave->helpers : a->addressed) {
        uint8_t *bytes = global_bytes(a, lane, count * a->bytes);
        for (uint32_t i = 0; bytes && i < count; i++, bytes += a->bytes) {
            if (storing)
                write_integer(bytes, stored_value(a, i, lane), a->bytes);
            else
                give(a, i, lane, (uint32_t)read_integer(bytes, a->bytes));
        }
    }
}

static void access_buffer(MemoryAccess *a, bool storing)
{
    const AdrenoInstr *instr = a->instr;
    Device *device = a->wave->machine->device;
    FOR_LANES (lane, storing ? a->addressed & ~a->wave->helpers : a->addressed) {
        const Slot *slot = lane_slot(a, lane, SLOT_IS_TEXTURE);
        if (!(instr->flags & ADRENO_FLAG_TYPED)) {
            for (uint32_t i = 0; i < instr->count; i++) {
                uint8_t *bytes = buffer_element(a, slot, lane, i, a->bytes);
                if (!storing)
                    give(a, i, lane, bytes ? (uint32_t)read_integer(bytes, a->bytes) : 0);
                else if (bytes)
                    write_integer(bytes, stored_value(a, i, lane), a->bytes);
            }
            continue;
        }
        TexelAddress address = texel_address(a, &slot->image, lane);
        uint32_t texel[4] = {0};
        if (storing) {
            for (uint32_t i = 0; i < a->data_count && i < format_from_id(slot->image.format)->channel_count;
                 i++)
                texel[i] = texel_from_type(stored_value(a, i, lane), instr->type);
            texture_store(&(Route){device}, &slot->image, &address, texel);
        } else {
            texture_load(&(Route){device}, &slot->image, &address, texel);
            for (uint32_t i = 0; i < instr->count; i++)
                give(a, i, lane, texel_to_type(texel[i], instr->type));
        }
    }
}

/* Where a component lies in workgroup or private memory. A load beyond it gives no value, as UINT32_MAX. */
static uint32_t storage_offset(const MemoryAccess *a, const Storage *storage, unsigned lane, uint32_t index,
                               bool storing)
{
    uint32_t offset = a->address[0].lanes[lane] + (uint32_t)a->instr->offset + index * a->bytes;
    require_aligned(a, offset, lane);
    if (offset < storage->size && a->bytes <= storage->size - offset)
        return offset + (storage == &a->wave->private_memory ? lane * storage->size : 0);
    if (storing && !has_lane(a->wave->helpers, lane))
        wave_fault(a->wave, FAULT_BOUNDS, "byte %u of fiber %u is beyond the %u that are declared", offset,
                   lane, storage->size);
    return UINT32_MAX;
}

static void access_storage(MemoryAccess *a, const Storage *storage, bool storing)
{
    uint32_t bytes = a->bytes;
    for (uint32_t i = 0; i < a->instr->count; i++) {
        FOR_LANES (lane, a->addressed) {
            uint32_t offset = storage_offset(a, storage, lane, i, storing);
            if (offset == UINT32_MAX)
                continue;
            uint8_t *known = storage->known + offset;
            if (storing) {
                write_integer(storage->bytes + offset, a->data[i].lanes[lane], bytes);
                for (uint32_t byte = 0; byte < bytes; byte++)
                    known[byte] = has_lane(a->data[i].known[byte / 2], lane);
            } else {
                a->results[i].lanes[lane] = (uint32_t)read_integer(storage->bytes + offset, bytes);
                a->results[i].known[0] |= known[0] && known[bytes > 1] ? lane_bit(lane) : 0;
                a->results[i].known[1] |= known[bytes - 1] && known[bytes / 4 * 2] ? lane_bit(lane) : 0;
            }
        }
    }
}

static uint64_t atomic_result(const MemoryAccess *a, uint64_t old, uint64_t value, uint64_t expected)
{
    /* The number of an atomic, whatever its memory. */
    enum { ADD = 16, SUB, EXCHANGE, COMPARE_EXCHANGE = 21, MINIMUM, MAXIMUM, AND, OR, XOR };
    bool less =
        a->instr->type == ADRENO_TYPE_S32 ? sign_extend(value, 32) < sign_extend(old, 32) : value < old;
    /* clang-format off */
    switch (adreno_opcodes[a->instr->opcode].number) {
    case ADD:              return old + value;
    case SUB:              return old - value;
    case EXCHANGE:         return value;
    case COMPARE_EXCHANGE: return old == expected ? value : old;
    case MINIMUM:          return less ? value : old;
    case MAXIMUM:          return less ? old : value;
    case AND:              return old & value;
    case OR:               return old | value;
    default:               return old ^ value;
    }
    /* clang-format on */
}

static uint8_t *atomic_bytes(MemoryAccess *a, unsigned lane)
{
    ShaderCore *machine = a->wave->machine;
    if (a->format == ADRENO_FORMAT_ATOMIC_G)
        return global_bytes(a, lane, a->bytes);
    if (a->format == ADRENO_FORMAT_ATOMIC_L)
        return machine->shared.bytes + storage_offset(a, &machine->shared, lane, 0, true);
    const Slot *slot = lane_slot(a, lane, SLOT_IS_TEXTURE);
    /* One of 64 bits counts in the descriptor's own 16-bit elements (Mesa's ir3_nir_lower_io_offsets.c). */
    if (!(a->instr->flags & ADRENO_FLAG_TYPED))
        return buffer_element(a, slot, lane, 0, a->bytes == 8 ? slot->element_bytes : 4);
    if (slot->element_bytes != a->bytes)
        wave_fault(a->wave, FAULT_UNDEFINED, "the image's texels are not as wide as the atomic");
    TexelAddress address = texel_address(a, &slot->image, lane);
    return texture_texel(machine->device, &slot->image, &address);
}

static unsigned run_atomic(MemoryAccess *a)
{
    const AdrenoInstr *instr = a->instr;
    AdrenoOpcode opcode = instr->opcode;
    uint32_t words = instr->type == ADRENO_TYPE_ATOMIC_64 ? 2 : 1;
    bool compares = opcode == ADRENO_ATOMIC_CMPXCHG || opcode == ADRENO_ATOMIC_G_CMPXCHG ||
                    opcode == ADRENO_ATOMIC_B_CMPXCHG;
    a->bytes = 4 * words;
    unsigned address_words = a->format == ADRENO_FORMAT_ATOMIC_G ? 2 : 1;
    read_address(a, a->format == ADRENO_FORMAT_ATOMIC_B ? instr->dimensions : address_words);
    read_data(a, a->format == ADRENO_FORMAT_ATOMIC_B ? component(instr->dst[0], words) : instr->src[1],
              compares ? 2 * words : words);
    FOR_LANES (lane, a->addressed & ~a->wave->helpers) {
        uint64_t operands[2] = {0};
        for (uint32_t i = 0; i < a->data_count; i++)
            operands[i / words] |= (uint64_t)stored_value(a, i, lane) << 32 * (i % words);
        uint8_t *bytes = atomic_bytes(a, lane);
        uint64_t old = bytes ? read_integer(bytes, a->bytes) : 0;
        if (bytes)
            write_integer(bytes, atomic_result(a, old, operands[0], operands[1]), a->bytes);
        if (a->format == ADRENO_FORMAT_ATOMIC_L) {
            const Storage *shared = &a->wave->machine->shared;
            uint8_t *known = shared->known + (bytes - shared->bytes);
            bool was_known = !memchr(known, 0, 4);
            memset(known, was_known || opcode == ADRENO_ATOMIC_XCHG, 4);
            if (!was_known)
                continue;
        }
        for (uint32_t i = 0; i < words; i++)
            give(a, i, lane, (uint32_t)(old >> 32 * i));
    }
    return (unsigned)low_mask(words);
}

static void query_size(MemoryAccess *a)
{
    FOR_LANES (lane, a->addressed) {
        const Image *image = &lane_slot(a, lane, SLOT_IS_TEXTURE)->image;
        uint32_t size[3] = {image->width, 1, 1};
        if (image->dim != DIM_BUFFER)
            texture_query_size(image, 0, size);
        for (uint32_t i = 0; i < 3; i++)
            give(a, i, lane, size[i == 1 && image->dim == DIM_1D ? 2 : i]);
    }
}

static uint32_t uniform_dword(const MemoryAccess *a, unsigned lane, uint32_t index)
{
    const Slot *slot = lane_slot(a, lane, SLOT_IS_UNIFORM_BUFFER);
    uint64_t start = 16 * (uint64_t)a->address[0].lanes[lane] + 4 * (uint64_t)index;
    if (start >= slot->size)
        return 0;
    return (uint32_t)read_integer(device_bytes(a->wave->machine->device, slot->image.address + start, 4), 4);
}

static void load_uniform(MemoryAccess *a)
{
    const AdrenoInstr *instr = a->instr;
    FOR_LANES (lane, a->addressed) {
        if (instr->flags & ADRENO_FLAG_UNIFORM &&
            a->address[0].lanes[lane] != a->address[0].lanes[first_lane(a->addressed)])
            wave_fault(a->wave, FAULT_UNDEFINED, "the address of ldc.u differs between fibers");
        for (uint32_t i = 0; i < instr->count; i++)
            give(a, i, lane, uniform_dword(a, lane, (uint32_t)instr->offset + i));
    }
}

static void store_consts(MemoryAccess *a)
{
    Wave *wave = a->wave;
    ShaderCore *machine = wave->machine;
    const AdrenoInstr *instr = a->instr;
    unsigned lane = first_lane(wave->active);
    bool copies = instr->opcode == ADRENO_LDC_K;
    uint32_t first = (uint32_t)instr->offset, count = copies ? 4U * instr->count : instr->count;
    if (!wave->in_preamble || !wave->active)
        wave_fault(wave, FAULT_CODE, "only an active fiber of the preamble may store to consts");
    if (copies || instr->flags & ADRENO_FLAG_A1) {
        Vector a1;
        wave_read_known(wave, adreno_register(ADRENO_REG_A1, true), wave->active, "a1.x", &a1);
        wave_hold(wave, adreno_register(ADRENO_REG_A1, true), 1,
                  copies ? HAZARD_READ_EITHER : HAZARD_READ_SS);
        first += a1.lanes[lane];
    }
    if (first + count > 4 * machine->state->const_vec4s)
        wave_fault(wave, FAULT_CODE, "stores to a const beyond the %u that are declared",
                   machine->state->const_vec4s);
    if (copies) {
        read_address(a, 1);
        if (first % 16 || a->address[0].lanes[lane] % 4)
            wave_fault(wave, FAULT_CODE, "both offsets of ldc.k must be multiples of 4 vec4s");
    } else if (instr->opcode == ADRENO_STC) {
        if (a->bytes != 4)
            wave_fault(wave, FAULT_CODE, "nothing confirms what a 16-bit stc does to a const");
        read_data(a, instr->src[1], count);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t push = 4 * ((uint32_t)instr->src[1].value + i);
        bool known = true;
        if (copies) {
            machine->machine->consts[first + i] = uniform_dword(a, lane, i);
        } else if (instr->opcode == ADRENO_STC) {
            machine->machine->consts[first + i] = a->data[i].lanes[lane];
            known = has_lane(vector_known(&a->data[i]), lane);
        } else if (push < MAX_PUSH_BYTES) {
            machine->machine->consts[first + i] = machine->machine->shared_consts[push / 4];
        } else {
            known = false;
        }
        machine->machine->const_known[first + i] = known;
    }
    wave->consts_wait |= copies ? ADRENO_FLAG_SY : ADRENO_FLAG_SS;
}

/* Returns a bit for each component of the result. */
static unsigned run_access(MemoryAccess *a, const AdrenoOpcodeInfo *info)
{
    const AdrenoInstr *instr = a->instr;
    bool storing = info->flags & ADRENO_OP_STORE;
    if (storing && info->flags & ADRENO_OP_LOAD)
        return run_atomic(a);
    /* Mesa stores a byte as four components of which one is real, and only that one may be read. */
    bool stores_byte =
        instr->flags & ADRENO_FLAG_TYPED && instr->type == ADRENO_TYPE_U16 && instr->dimensions == 1;
    if (storing && !stores_byte)
        read_data(a, instr->src[1], instr->count);
    switch (a->format) {
    case ADRENO_FORMAT_LDG:
    case ADRENO_FORMAT_LDG_A:
    case ADRENO_FORMAT_STG:
    case ADRENO_FORMAT_STG_A:
        read_address(a, 2);
        access_global(a, storing);
        break;
    case ADRENO_FORMAT_LDL:
    case ADRENO_FORMAT_STL:
        read_address(a, 1);
        access_storage(a, &a->wave->machine->shared, storing);
        break;
    case ADRENO_FORMAT_LDP:
    case ADRENO_FORMAT_STP:
        read_address(a, 1);
        access_storage(a, &a->wave->private_memory, storing);
        break;
    case ADRENO_FORMAT_LDIB:
    case ADRENO_FORMAT_STIB:
        read_address(a, instr->dimensions);
        if (storing && stores_byte && a->addressed) {
            const Format *format =
                format_from_id(lane_slot(a, first_lane(a->addressed), SLOT_IS_TEXTURE)->image.format);
            read_data(a, instr->src[1], MIN(instr->count, format->channel_count));
        }
        access_buffer(a, storing);
        break;
    case ADRENO_FORMAT_RESINFO:
        read_address(a, 0);
        query_size(a);
        return 7;
    case ADRENO_FORMAT_LDC:
        read_address(a, 1);
        load_uniform(a);
        break;
    default:
        store_consts(a);
    }
    return info->dests ? (unsigned)low_mask(instr->count) : 0;
}

void execute_memory(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    /* A load into no register only warms the descriptor cache. */
    if (info->dests && !(info->flags & ADRENO_OP_STORE) && instr->dst[0].value == ADRENO_REG_NONE)
        return;
    MemoryAccess a;
    a.wave = wave;
    a.instr = instr;
    a.format = info->format;
    a.address_count = a.data_count = 0;
    a.bytes = type_bytes(instr->type);
    a.addressed = wave->active;
    memset(a.results, 0,
           sizeof(Vector) * (info->format == ADRENO_FORMAT_RESINFO ? 3 : MIN(MAX(instr->count, 2), 4)));
    wave_deliver(wave, run_access(&a, info), a.results);

    bool ends_with_sy = info->flags & ADRENO_OP_SY && !is_shared(instr->dst[0]);
    Hazard late_read = ends_with_sy ? HAZARD_READ_EITHER : HAZARD_READ_SS;
    wave_hold(wave, instr->src[0], a.address_count, late_read);
    wave_hold(wave, instr->src[2], 1, late_read);
    if (a.data_count)
        wave_hold(wave, a.data_operand, a.data_count, late_read);
}
