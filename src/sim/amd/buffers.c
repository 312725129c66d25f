/* Scalar loads, and buffer, global and scratch instructions. */
#include "sim/amd/descriptor_fields.h"
#include "sim/amd/descriptors.h"
#include "sim/amd/wave.h"
#include "sim/texel.h"
#include "support/float_bits.h"

static uint64_t scalar_address(const Wave *wave, unsigned code, AmdType type)
{
    return amdsim_require_defined(wave, amdsim_read_scalar(wave, code, type), "the address");
}

static uint64_t lane_address(const Wave *wave, unsigned code, unsigned dwords, unsigned lane)
{
    return code == AMD_OFF ? 0
                           : amdsim_require_defined(wave, read_lane(wave, code, dwords, lane), "the address");
}

/* A word that may be stale is undefined rather than a fault, as a wide load often takes more than it uses. */
static Word load_through_cache(Wave *wave, uint64_t address)
{
    Word word = amdsim_load_memory(wave, address, 4);
    if (!wave->step->instr.glc && amdsim_is_changed(wave, address)) {
        wave->machine->stale_load = wave->step;
        word.undefined = UINT32_MAX;
    }
    return word;
}

void amdsim_execute_scalar_memory(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdOpInfo *info = wave->step->info;
    if (!info->src[0]) {
        uint64_t now = instr->op == AMD_S_MEMTIME ? wave->timing.now : amdsim_real_time(wave);
        amdsim_write_scalar(wave, instr->dst[0], info->dst[0], (Bits){now, 0});
        return;
    }
    uint64_t base = scalar_address(wave, instr->src[0], AMD_TYPE_S64), size = UINT64_MAX;
    uint64_t offset = scalar_address(wave, instr->src[1], AMD_TYPE_S32) + (uint64_t)instr->offset;
    if (info->src[0] == AMD_TYPE_S128) {
        uint64_t stride = base >> STRIDE.first & low_mask(STRIDE.bits);
        size = scalar_address(wave, instr->src[0] + 2, AMD_TYPE_S32) *
               (stride && !wave->chip->counts_records_in_bytes ? stride : 1);
    }
    if (info->src[0] == AMD_TYPE_S128 ? instr->offset < 0 : (int64_t)offset < 0 && instr->src[1] != AMD_OFF)
        amdsim_fault(wave, FAULT_CODE, "the offset is negative");
    offset &= ~UINT64_C(3);
    unsigned count = instr->dst[0] == AMD_NULL ? 0 : amd_type_dwords(info->dst[0], wave->size);
    for (unsigned i = 0; i < count; i++, offset += 4)
        wave->sgprs[instr->dst[0] + i] =
            offset < size ? load_through_cache(wave, (base & ~UINT64_C(3)) + offset) : defined(0);
}

static unsigned data_registers(const Wave *wave)
{
    const AmdOpInfo *info = wave->step->info;
    return amd_type_dwords(info->dst[0] ? info->dst[0] : info->src[1], wave->size);
}

/* One register of a plain load or store. */
static void transfer(Wave *wave, unsigned lane, unsigned index, uint64_t address, bool in_range)
{
    const AmdOpInfo *info = wave->step->info;
    if (info->flags & AMD_LOADS)
        amdsim_deliver_load(wave, lane, index,
                            in_range ? amdsim_load_memory(wave, address, amdsim_access_bytes(info))
                                     : defined(0));
    else if (in_range)
        amdsim_store_memory(wave, address, amdsim_access_bytes(info),
                            amdsim_store_data(wave, lane, wave->step->instr.src[1] + index));
}

/* Beyond its scratch a lane reads undefined values, and may not write. */
static void miss_scratch(Wave *wave, unsigned lane, unsigned index, uint64_t offset)
{
    if (wave->step->info->flags & AMD_STORES)
        amdsim_fault(wave, FAULT_BOUNDS, "offset %llu is beyond the declared scratch",
                     (unsigned long long)offset);
    amdsim_deliver_load(wave, lane, index, (Word){0, UINT32_MAX});
}

static void atomic_at(Wave *wave, unsigned lane, uint64_t address, bool in_range)
{
    unsigned size = 4 * data_registers(wave);
    uint8_t *bytes = in_range ? memory_find(&wave->machine->device->memory, address, size) : NULL;
    if (in_range && (!bytes || address % size))
        amdsim_fault(wave, FAULT_BOUNDS, "address 0x%llx is misaligned or outside every buffer",
                     (unsigned long long)address);
    if (bytes)
        amdsim_note_change(wave, address, size);
    amdsim_run_atomic(wave, lane, bytes);
}

typedef struct BufferAccess {
    BufferView view;
    uint32_t scalar_offset, index, offset;
} BufferAccess;

static bool is_in_range(const Wave *wave, const BufferAccess *access, uint32_t offset, unsigned size)
{
    const BufferView *view = &access->view;
    uint64_t end = (uint64_t)offset + size;
    bool structured = view->stride && (wave->step->instr.idxen || view->adds_lane);
    bool bytes_fit = end + access->scalar_offset <= view->records, index_fits = access->index < view->records;
    if (!wave->chip->has_oob_select) {
        if (view->adds_lane && !wave->step->instr.idxen)
            return true;
        if (wave->chip->counts_records_in_bytes)
            return end + access->scalar_offset + (uint64_t)access->index * view->stride <= view->records;
        return structured ? index_fits : bytes_fit;
    }
    if (view->check == CHECK_RAW && !(view->element_bytes && view->stride))
        return bytes_fit;
    if (view->check == CHECK_NOTHING)
        return view->records != 0;
    return index_fits && (view->check == CHECK_INDEX || end <= view->stride);
}

static uint64_t buffer_address(const BufferAccess *access, uint32_t offset)
{
    const BufferView *view = &access->view;
    uint64_t base = view->address + access->scalar_offset, element = view->element_bytes;
    if (!element)
        return base + (uint64_t)access->index * view->stride + offset;
    uint64_t block =
        (uint64_t)(access->index / view->index_stride) * view->stride + offset / element * element;
    return base + block * view->index_stride + access->index % view->index_stride * element +
           offset % element;
}

/* What gfx803 fetches for a vertex's two-bit alpha, signed or not. */
static uint32_t unsigned_alpha(FormatType type, unsigned bits)
{
    if (type == FORMAT_UINT || type == FORMAT_SINT)
        return bits;
    return f32_to_bits(type == FORMAT_UNORM || type == FORMAT_SNORM ? (float)bits / 3 : (float)bits);
}

static void formatted_access(Wave *wave, unsigned lane, const BufferAccess *access, const Format *format)
{
    const AmdOpInfo *info = wave->step->info;
    unsigned count = info->detail - AMD_ACCESS_FORMAT_1 + 1;
    uint64_t address = buffer_address(access, access->offset);
    bool in_range = format && is_in_range(wave, access, access->offset, format->bytes);
    bool is_integer = format && format_is_integer(format);
    uint8_t *bytes = in_range ? device_bytes(wave->machine->device, address, format->bytes) : NULL;
    uint32_t texel[4] = {0};
    if (bytes && info->flags & AMD_LOADS)
        texel_unpack(format, bytes, texel);
    if (bytes && wave->chip->errata & AMD_UnsignedAlphaBug && info->format == AMD_FORMAT_MTBUF &&
        format->channels[3].bits == 2)
        texel[3] = unsigned_alpha(format->type, bytes[3] >> 6);
    for (unsigned i = 0; i < count; i++) {
        unsigned select = info->format == AMD_FORMAT_MTBUF ? SELECT_FIRST + i : access->view.select[i];
        bool has_channel = format && select - SELECT_FIRST < format->channel_count;
        uint32_t one = is_integer ? 1 : f32_to_bits(1), constant = select == SELECT_ONE ? one : 0;
        if (info->flags & AMD_LOADS)
            amdsim_deliver_component(
                wave, lane, i, defined(has_channel ? texel[select - SELECT_FIRST] : constant), is_integer);
        else if (bytes && has_channel)
            texel[select - SELECT_FIRST] = amdsim_component_data(wave, lane, i, format->type);
    }
    if (bytes && info->flags & AMD_STORES) {
        amdsim_check_helper_lanes(wave);
        texel_pack(format, texel, bytes);
    }
}

void amdsim_execute_buffer(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdOpInfo *info = wave->step->info;
    if (!info->src[0] || !wave->exec)
        return;
    uint32_t words[4];
    amdsim_read_descriptor(wave, instr->src[2], 4, words);
    BufferAccess access = {amdsim_decode_buffer(wave->chip->gen, words),
                           (uint32_t)scalar_address(wave, instr->src[3], AMD_TYPE_S32), 0, 0};
    bool formatted = info->detail >= AMD_ACCESS_FORMAT_1 && info->detail <= AMD_ACCESS_FORMAT_4;
    unsigned code = info->format == AMD_FORMAT_MTBUF ? instr->format : access.view.format,
             count = data_registers(wave);
    const Format *format = formatted ? amdsim_decode_buffer_format(wave->chip->gen, code) : NULL;
    bool has_elements = wave->chip->has_swizzle_element_size && access.view.element_bytes;
    if (has_elements && 4 * count > access.view.element_bytes)
        amdsim_fault(wave, FAULT_CODE, "the access is wider than an element of the swizzled buffer");
    FOR_LANES (lane, wave->exec) {
        access.index = (uint32_t)lane_address(wave, instr->idxen ? instr->src[0] : AMD_OFF, 1, lane) +
                       (access.view.adds_lane ? lane : 0);
        uint64_t sum = lane_address(wave, instr->offen ? instr->src[0] + instr->idxen : AMD_OFF, 1, lane) +
                       (uint32_t)instr->offset;
        access.offset = (uint32_t)sum;
        if (formatted) {
            formatted_access(wave, lane, &access, format);
        } else if (amd_is_atomic(instr->op)) {
            atomic_at(wave, lane, buffer_address(&access, access.offset),
                      is_in_range(wave, &access, access.offset, 4 * count));
        } else if (has_elements && sum > UINT32_MAX) {
            miss_scratch(wave, lane, 0, sum);
        } else {
            for (uint32_t i = 0, offset = access.offset; i < count; i++, offset += 4)
                transfer(wave, lane, i, buffer_address(&access, offset),
                         is_in_range(wave, &access, offset, amdsim_access_bytes(info)));
        }
    }
}

/* A lane's dwords lie a wave's width apart. The parts of `offset` were added without wrapping. */
static void access_scratch(Wave *wave, unsigned lane, uint64_t offset)
{
    const Word *base = wave->chip->sgpr_file ? &wave->sgprs[AMD_FLAT_SCRATCH] : wave->flat_scratch;
    const AmdOpInfo *info = wave->step->info;
    uint64_t area = amdsim_require_defined(wave, pair_bits(base[0], base[1]), "FLAT_SCRATCH");
    for (unsigned i = 0; i < data_registers(wave); i++, offset += 4) {
        if (offset % 4 + amdsim_access_bytes(info) > 4)
            amdsim_fault(wave, FAULT_CODE, "a scratch access spans two dwords");
        if (offset < wave->machine->scratch_per_wave / wave->size)
            transfer(wave, lane, i, area + (offset / 4 * wave->size + lane) * 4 + offset % 4, true);
        else
            miss_scratch(wave, lane, i, offset);
    }
}

void amdsim_execute_flat(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdOpInfo *info = wave->step->info;
    unsigned dwords = amd_src_dwords(wave->chip, wave->size, instr, 0), count = data_registers(wave);
    FOR_LANES (lane, wave->exec) {
        uint64_t address = scalar_address(wave, instr->src[2], info->src[2]) +
                           lane_address(wave, instr->src[0], dwords, lane) + (uint64_t)instr->offset;
        if (info->format == AMD_FORMAT_SCRATCH)
            access_scratch(wave, lane, address);
        else if (amd_is_atomic(instr->op))
            atomic_at(wave, lane, address, true);
        else
            for (unsigned i = 0; i < count; i++)
                transfer(wave, lane, i, address + 4 * i, true);
    }
}
