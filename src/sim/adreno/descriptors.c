/* Descriptor sets. What the launcher binds is packed into the hardware's words, as a driver would, and the
 * texture unit is then given only what can be read back from those words. The fields and format numbers
 * are facts from Mesa's register descriptions, a6xx.xml. */
#include "sim/adreno/wave.h"

#include "support/formats.h"

typedef struct BitField {
    uint8_t word, low, width;
} BitField;

static const BitField SRGB = {0, 2, 1}, SWIZZLE = {0, 4, 12}, LAST_LEVEL = {0, 16, 4},
                      SAMPLES_LOG2 = {0, 20, 2}, FORMAT = {0, 22, 8}, SWAP = {0, 30, 2}, WIDTH = {1, 0, 15},
                      HEIGHT = {1, 15, 15}, BUFFER_TEXELS = {1, 0, 30}, STRUCT_TEXELS = {2, 4, 12},
                      START_TEXELS = {2, 16, 6}, PITCH = {2, 7, 22}, TYPE = {2, 29, 3}, BASE_LOW = {4, 0, 32},
                      BASE_HIGH = {5, 0, 17}, DEPTH = {5, 17, 13};
static const BitField UNIFORM_LOW = {0, 0, 32}, UNIFORM_HIGH = {1, 0, 17}, UNIFORM_VEC4S = {1, 17, 15};
static const BitField MIP_LINEAR = {0, 0, 1}, MAGNIFY = {0, 1, 2}, MINIFY = {0, 3, 2},
                      WRAPS[3] = {{0, 5, 3}, {0, 8, 3}, {0, 11, 3}}, LOD_BIAS = {0, 19, 13},
                      COMPARE = {1, 1, 3}, UNNORMALIZED = {1, 5, 1}, MAX_LOD = {1, 8, 12},
                      MIN_LOD = {1, 20, 12}, BORDER = {2, 7, 25};

enum { TYPE_1D, TYPE_2D, TYPE_CUBE, TYPE_3D, TYPE_BUFFER };
enum { IDENTITY_SWIZZLE = 0 | 1 << 3 | 2 << 6 | 3 << 9, LOD_UNITS = 256, BUFFER_ALIGNMENT = 64 };
enum { MAX_SLOTS = 1 << 16, LAST_COLOR_FORMAT = 123 };

/* The hardware's format numbers, by the widths of the channels from bit 0 up. */
static const struct {
    uint8_t bits[4];
    uint8_t unorm, snorm, uint, sint, real;
} format_numbers[] = {
    {{8}, 0x03, 0x04, 0x05, 0x06, 0},
    {{8, 8}, 0x0f, 0x10, 0x11, 0x12, 0},
    {{8, 8, 8}, 0x21, 0x22, 0x23, 0x24, 0},
    {{8, 8, 8, 8}, 0x30, 0x32, 0x33, 0x34, 0},
    {{16}, 0x15, 0x16, 0x18, 0x19, 0x17},
    {{16, 16}, 0x43, 0x44, 0x46, 0x47, 0x45},
    {{16, 16, 16}, 0x58, 0x59, 0x5b, 0x5c, 0x5a},
    {{16, 16, 16, 16}, 0x60, 0x61, 0x63, 0x64, 0x62},
    {{32}, 0, 0, 0x4b, 0x4c, 0x4a},
    {{32, 32}, 0, 0, 0x68, 0x69, 0x67},
    {{32, 32, 32}, 0, 0, 0x72, 0x73, 0x74},
    {{32, 32, 32, 32}, 0, 0, 0x83, 0x84, 0x82},
    {{4, 4, 4, 4}, 0x08, 0, 0, 0, 0},
    {{5, 5, 5, 1}, 0x0a, 0, 0, 0, 0},
    {{1, 5, 5, 5}, 0x0c, 0, 0, 0, 0},
    {{5, 6, 5}, 0x0e, 0, 0, 0, 0},
    {{10, 10, 10, 2}, 0x36, 0x39, 0x3a, 0x3b, 0},
    {{11, 11, 10}, 0, 0, 0, 0, 0x42},
    {{9, 9, 9}, 0, 0, 0, 0, 0x35},
};

/* For each SWAP, the channels from bit 0 up. */
static const uint8_t channel_orders[4][4] = {{0, 1, 2, 3}, {2, 1, 0, 3}, {3, 0, 1, 2}, {3, 2, 1, 0}};

static const Wrap wrap_modes[] = {WRAP_REPEAT, WRAP_EDGE, WRAP_MIRROR, WRAP_BORDER, WRAP_MIRROR_EDGE};

/* Returns whether the value fits. */
static bool put(uint32_t *words, BitField field, uint64_t value)
{
    words[field.word] |= (uint32_t)((value & low_mask(field.width)) << field.low);
    return value <= low_mask(field.width);
}

static uint32_t get(const uint32_t *words, BitField field)
{
    return (uint32_t)(words[field.word] >> field.low & low_mask(field.width));
}

static uint8_t format_number(const uint8_t bits[4], FormatType type)
{
    for (size_t i = 0; i < COUNT_OF(format_numbers); i++) {
        const uint8_t numbers[] = {
            [FORMAT_UNORM] = format_numbers[i].unorm, [FORMAT_SRGB] = format_numbers[i].unorm,
            [FORMAT_SNORM] = format_numbers[i].snorm, [FORMAT_UINT] = format_numbers[i].uint,
            [FORMAT_SINT] = format_numbers[i].sint,   [FORMAT_SFLOAT] = format_numbers[i].real,
            [FORMAT_UFLOAT] = format_numbers[i].real};
        if (memcmp(format_numbers[i].bits, bits, 4) == 0)
            return numbers[type];
    }
    return 0;
}

/* The format's part of the first word, or 0 if the hardware has no such format. */
static uint32_t format_word(const Format *format)
{
    for (uint32_t swap = 0; format && swap < 4; swap++) {
        uint8_t bits[4];
        uint32_t next = 0, word = 0;
        bool in_order = true;
        for (unsigned i = 0; i < 4; i++) {
            FormatChannel channel = format->channels[channel_orders[swap][i]];
            in_order &= !channel.bits || channel.offset == next;
            next += bits[i] = channel.bits;
        }
        if (!in_order || !format_number(bits, format->type))
            continue;
        put(&word, FORMAT, format_number(bits, format->type));
        put(&word, SWAP, swap);
        put(&word, SRGB, format->type == FORMAT_SRGB);
        return word;
    }
    return 0;
}

static const Format *decode_format(const uint32_t *words)
{
    uint32_t wanted = 0;
    put(&wanted, FORMAT, get(words, FORMAT));
    put(&wanted, SWAP, get(words, SWAP));
    put(&wanted, SRGB, get(words, SRGB));
    for (uint32_t id = 1; id <= LAST_COLOR_FORMAT; id++)
        if (format_word(format_from_id(id)) == wanted)
            return format_from_id(id);
    return NULL;
}

static bool encode_texture(uint32_t *words, const Image *image, bool is_storage)
{
    static const uint8_t types[] = {
        [DIM_1D] = TYPE_1D,     [DIM_2D] = TYPE_2D,         [DIM_3D] = TYPE_3D,
        [DIM_CUBE] = TYPE_CUBE, [DIM_BUFFER] = TYPE_BUFFER, [DIM_2D_MULTISAMPLED] = TYPE_2D};
    const Format *format = format_from_id(image->format);
    uint32_t type = image->dim == DIM_CUBE && is_storage ? TYPE_2D : types[image->dim];
    uint64_t address = image->address;
    words[0] = format_word(format);
    if (!words[0])
        return false;
    bool fits = put(words, SWIZZLE, IDENTITY_SWIZZLE) && put(words, TYPE, type);
    if (type == TYPE_BUFFER) {
        uint32_t start = address % BUFFER_ALIGNMENT;
        address -= start;
        fits &= start % format->bytes == 0 && put(words, START_TEXELS, start / format->bytes) &&
                put(words, STRUCT_TEXELS, 1) && put(words, BUFFER_TEXELS, image->width);
    } else {
        uint32_t extent[3];
        image_extent(image, image->base_level, extent);
        address += image_level_offset(image, image->base_level);
        fits &= put(words, WIDTH, extent[0]) && put(words, HEIGHT, extent[1]) &&
                put(words, DEPTH, type == TYPE_CUBE ? extent[2] / 6 : extent[2]) &&
                put(words, PITCH, (uint64_t)extent[0] * format->bytes * image->samples) &&
                put(words, LAST_LEVEL, image->levels - 1) &&
                put(words, SAMPLES_LOG2, highest_bit(image->samples));
    }
    return fits && put(words, BASE_LOW, (uint32_t)address) && put(words, BASE_HIGH, address >> 32);
}

static bool decode_texture(Slot *slot)
{
    static const ImageDim dims[] = {DIM_1D, DIM_2D, DIM_CUBE, DIM_3D, DIM_BUFFER};
    const uint32_t *words = slot->words;
    const Format *format = decode_format(words);
    if (!format)
        return false;
    Image *image = &slot->image;
    *image = (Image){.address = get(words, BASE_LOW) | (uint64_t)get(words, BASE_HIGH) << 32,
                     .format = format->id,
                     .dim = get(words, SAMPLES_LOG2) ? DIM_2D_MULTISAMPLED : dims[get(words, TYPE)],
                     .height = 1,
                     .depth = 1,
                     .layers = 1,
                     .samples = 1U << get(words, SAMPLES_LOG2),
                     .levels = get(words, LAST_LEVEL) + 1};
    slot->element_bytes = format->bytes;
    if (image->dim == DIM_BUFFER) {
        image->address += (uint64_t)get(words, START_TEXELS) * format->bytes;
        image->width = get(words, BUFFER_TEXELS);
        slot->size = (uint64_t)image->width * format->bytes;
        return true;
    }
    image->width = get(words, WIDTH);
    image->height = get(words, HEIGHT);
    *(image->dim == DIM_3D ? &image->depth : &image->layers) =
        get(words, DEPTH) * (image->dim == DIM_CUBE ? 6 : 1);
    image->arrayed = get(words, DEPTH) > 1 && image->dim != DIM_3D;
    return true;
}

static void bind_texture(Machine *machine, Slot *slot, const Image *image, bool is_storage)
{
    *slot = (Slot){.kind = SLOT_IS_TEXTURE};
    if (!encode_texture(slot->words, image, is_storage) || !decode_texture(slot))
        fail(machine->device->context, STATUS_UNSUPPORTED,
             "no Adreno descriptor has this format, size or alignment (VkFormat %u, %u texels wide)",
             image->format, image->width);
}

static uint64_t fixed_point(float lod, BitField field, bool is_signed)
{
    float highest = (float)low_mask(field.width - is_signed), lowest = is_signed ? -highest - 1 : 0;
    float scaled = lod * LOD_UNITS;
    return (uint64_t)(int64_t)(scaled > lowest ? MIN(scaled, highest) : lowest) & low_mask(field.width);
}

static void bind_sampler(Slot *slot, const Sampler *sampler)
{
    *slot = (Slot){.kind = SLOT_IS_SAMPLER};
    uint32_t *words = slot->words;
    put(words, MIP_LINEAR, sampler->mipmap);
    put(words, MAGNIFY, sampler->magnify);
    put(words, MINIFY, sampler->minify);
    put(words, LOD_BIAS, fixed_point(sampler->lod_bias, LOD_BIAS, true));
    put(words, MIN_LOD, fixed_point(sampler->min_lod, MIN_LOD, false));
    put(words, MAX_LOD, fixed_point(sampler->max_lod, MAX_LOD, false));
    put(words, COMPARE, sampler->compare);
    put(words, UNNORMALIZED, sampler->unnormalized);
    put(words, BORDER, sampler->border);
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned mode = 0; mode < COUNT_OF(wrap_modes); mode++)
            put(words, WRAPS[axis], wrap_modes[mode] == sampler->wrap[axis] ? mode : 0);

    slot->sampler = (Sampler){
        .magnify = get(words, MAGNIFY),
        .minify = get(words, MINIFY),
        .mipmap = get(words, MIP_LINEAR),
        .wrap = {wrap_modes[get(words, WRAPS[0])], wrap_modes[get(words, WRAPS[1])],
                 wrap_modes[get(words, WRAPS[2])]},
        .border = get(words, BORDER),
        .compare = get(words, COMPARE),
        .unnormalized = get(words, UNNORMALIZED),
        .min_lod = (float)get(words, MIN_LOD) / LOD_UNITS,
        .max_lod = (float)get(words, MAX_LOD) / LOD_UNITS,
        .lod_bias = (float)sign_extend(get(words, LOD_BIAS), LOD_BIAS.width) / LOD_UNITS,
    };
}

Slot uniform_buffer_slot(uint64_t address, uint64_t size)
{
    Slot slot = {.kind = SLOT_IS_UNIFORM_BUFFER};
    put(slot.words, UNIFORM_LOW, (uint32_t)address);
    put(slot.words, UNIFORM_HIGH, address >> 32);
    put(slot.words, UNIFORM_VEC4S, MIN((size + 15) / 16, low_mask(UNIFORM_VEC4S.width)));
    slot.image.address = get(slot.words, UNIFORM_LOW) | (uint64_t)get(slot.words, UNIFORM_HIGH) << 32;
    slot.size = 16 * (uint64_t)get(slot.words, UNIFORM_VEC4S);
    return slot;
}

/* The resource may name the format of the first descriptor; if not, its elements are the chip's.
 * Naming R16_UINT also asks for a range of whole words. */
static void bind_storage_buffer(Machine *machine, Slot *slots, const Resource *resource,
                                const Descriptor *bound)
{
    for (uint32_t i = 0; i < adreno_descriptor_slots(machine->chip, resource->kind); i++) {
        const uint8_t bits[4] = {i ? 8 : 8 * machine->chip->buffer_element_bytes};
        const Format *format = i ? NULL : format_from_id(resource->format);
        uint64_t size = format && format->bytes == 2 ? (bound->size + 3) & ~UINT64_C(3) : bound->size;
        format = format ? format : format_from_layout(FORMAT_UINT, bits);
        Image image = {.address = bound->address, .format = format->id, .dim = DIM_BUFFER};
        image.width = (uint32_t)MIN((size + format->bytes - 1) / format->bytes, UINT32_MAX);
        bind_texture(machine, &slots[i], &image, true);
    }
}

static void bind(Machine *machine, Slot *slots, const Resource *resource, const Descriptor *bound)
{
    switch (resource->kind) {
    case RESOURCE_UNIFORM_BUFFER:
        slots[0] = uniform_buffer_slot(bound->address, bound->size);
        break;
    case RESOURCE_STORAGE_BUFFER:
        bind_storage_buffer(machine, slots, resource, bound);
        break;
    case RESOURCE_SAMPLER:
        bind_sampler(&slots[0], &bound->sampler);
        break;
    default:
        if (bound->image.format)
            bind_texture(machine, &slots[0], &bound->image, resource->kind == RESOURCE_STORAGE_IMAGE);
        if (resource->kind == RESOURCE_COMBINED_IMAGE_SAMPLER)
            bind_sampler(&slots[1], &bound->sampler);
    }
}

static uint64_t slot_of(const Resource *resource, uint32_t element)
{
    return (resource->offset + (uint64_t)element * resource->stride) / ADRENO_DESCRIPTOR_BYTES;
}

void bind_descriptors(Machine *machine)
{
    const Interface *interface = machine->interface;
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        uint64_t end = slot_of(resource, launch_array_length(machine->launch, resource) - 1) +
                       adreno_descriptor_slots(machine->chip, resource->kind);
        if (resource->set >= machine->chip->descriptor_sets || end > MAX_SLOTS)
            fail(machine->device->context, STATUS_LIMIT,
                 "set %u, binding %u is beyond the simulator's descriptors", resource->set,
                 resource->binding);
        machine->sets[resource->set].count = MAX(machine->sets[resource->set].count, (uint32_t)end);
    }
    for (SlotTable *set = machine->sets; set < machine->sets + MAX_SETS; set++)
        set->slots = NEW_ARRAY(&machine->device->context->scratch, Slot, set->count);
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        for (const Descriptor *bound = NULL;
             (bound = launch_next_element(machine->launch, interface, resource, bound));)
            bind(machine, &machine->sets[resource->set].slots[slot_of(resource, bound->element)], resource,
                 bound);
    }
}

const Slot *wave_slot(const Wave *wave, const SlotTable *table, uint32_t index, SlotKind kind)
{
    static const char *const kinds[] = {[SLOT_IS_UNIFORM_BUFFER] = "uniform buffer",
                                        [SLOT_IS_TEXTURE] = "storage buffer or image",
                                        [SLOT_IS_SAMPLER] = "sampler"};
    if (index >= table->count || table->slots[index].kind != kind)
        wave_fault(wave, FAULT_BOUNDS, "no %s is bound in slot %u", kinds[kind], index);
    return &table->slots[index];
}
