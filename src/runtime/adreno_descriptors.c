/* Packing what a launch binds into the fields that sim/adreno/descriptor_fields.h names. */
#include "runtime/adreno_descriptors.h"

#include "sim/adreno/descriptor_fields.h"

enum { MAX_SLOTS = 1 << 16 };

static bool encode_texture(uint32_t *words, const Image *image, bool is_storage)
{
    static const uint8_t types[] = {
        [DIM_1D] = TYPE_1D,     [DIM_2D] = TYPE_2D,         [DIM_3D] = TYPE_3D,
        [DIM_CUBE] = TYPE_CUBE, [DIM_BUFFER] = TYPE_BUFFER, [DIM_2D_MULTISAMPLED] = TYPE_2D};
    const Format *format = format_from_id(image->format);
    uint32_t type = image->dim == DIM_CUBE && is_storage ? TYPE_2D : types[image->dim];
    uint64_t address = image->address;
    words[0] = adrenosim_format_word(format);
    if (!words[0])
        return false;
    bool fits = put_field(words, SWIZZLE, IDENTITY_SWIZZLE) && put_field(words, TYPE, type);
    if (type == TYPE_BUFFER) {
        uint32_t start = address % BUFFER_ALIGNMENT;
        address -= start;
        fits &= start % format->bytes == 0 && put_field(words, START_TEXELS, start / format->bytes) &&
                put_field(words, STRUCT_TEXELS, 1) && put_field(words, BUFFER_TEXELS, image->width);
    } else {
        uint32_t extent[3];
        image_extent(image, image->base_level, extent);
        address += image_level_offset(image, image->base_level);
        fits &= put_field(words, WIDTH, extent[0]) && put_field(words, HEIGHT, extent[1]) &&
                put_field(words, DEPTH, type == TYPE_CUBE ? extent[2] / 6 : extent[2]) &&
                put_field(words, PITCH, (uint64_t)extent[0] * format->bytes * image->samples) &&
                put_field(words, LAST_LEVEL, image->levels - 1) &&
                put_field(words, SAMPLES_LOG2, highest_bit(image->samples));
    }
    return fits && put_field(words, BASE_LOW, (uint32_t)address) &&
           put_field(words, BASE_HIGH, address >> 32);
}

static void bind_texture(Context *context, DescriptorWords *slot, const Image *image, bool is_storage)
{
    *slot = (DescriptorWords){.kind = SLOT_IS_TEXTURE};
    if (!encode_texture(slot->words, image, is_storage) || !adrenosim_texture_format(slot->words))
        fail(context, STATUS_UNSUPPORTED,
             "no Adreno descriptor has this format, size or alignment (VkFormat %u, %u texels wide)",
             image->format, image->width);
}

static uint64_t fixed_point(float lod, DescriptorField field, bool is_signed)
{
    float highest = (float)low_mask(field.bits - is_signed), lowest = is_signed ? -highest - 1 : 0;
    float scaled = lod * LOD_UNITS;
    return (uint64_t)(int64_t)(scaled > lowest ? MIN(scaled, highest) : lowest) & low_mask(field.bits);
}

static void bind_sampler(DescriptorWords *slot, const Sampler *sampler)
{
    *slot = (DescriptorWords){.kind = SLOT_IS_SAMPLER};
    uint32_t *words = slot->words;
    put_field(words, MIP_LINEAR, sampler->mipmap);
    put_field(words, MAGNIFY, sampler->magnify);
    put_field(words, MINIFY, sampler->minify);
    put_field(words, LOD_BIAS, fixed_point(sampler->lod_bias, LOD_BIAS, true));
    put_field(words, MIN_LOD, fixed_point(sampler->min_lod, MIN_LOD, false));
    put_field(words, MAX_LOD, fixed_point(sampler->max_lod, MAX_LOD, false));
    put_field(words, COMPARE, sampler->compare);
    put_field(words, UNNORMALIZED, sampler->unnormalized);
    put_field(words, BORDER, sampler->border);
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned mode = 0; mode < COUNT_OF(wrap_modes); mode++)
            put_field(words, WRAPS[axis], wrap_modes[mode] == sampler->wrap[axis] ? mode : 0);
}

DescriptorWords adreno_uniform_buffer_descriptor(uint64_t address, uint64_t size)
{
    DescriptorWords slot = {.kind = SLOT_IS_UNIFORM_BUFFER};
    put_field(slot.words, UNIFORM_LOW, (uint32_t)address);
    put_field(slot.words, UNIFORM_HIGH, address >> 32);
    put_field(slot.words, UNIFORM_VEC4S, MIN((size + 15) / 16, low_mask(UNIFORM_VEC4S.bits)));
    return slot;
}

/* The resource may name the format of the first descriptor; if not, its elements are the chip's.
 * Naming R16_UINT also asks for a range of whole words. */
static void bind_storage_buffer(Context *context, const AdrenoChip *chip, DescriptorWords *slots,
                                const Resource *resource, const Descriptor *bound)
{
    for (uint32_t i = 0; i < adreno_descriptor_slots(chip, resource->kind); i++) {
        const uint8_t bits[4] = {i ? 8 : 8 * chip->buffer_element_bytes};
        const Format *format = i ? NULL : format_from_id(resource->format);
        uint64_t size = format && format->bytes == 2 ? (bound->size + 3) & ~UINT64_C(3) : bound->size;
        format = format ? format : format_from_layout(FORMAT_UINT, bits);
        Image image = {.address = bound->address, .format = format->id, .dim = DIM_BUFFER};
        image.width = (uint32_t)MIN((size + format->bytes - 1) / format->bytes, UINT32_MAX);
        bind_texture(context, &slots[i], &image, true);
    }
}

static void bind(Context *context, const AdrenoChip *chip, DescriptorWords *slots, const Resource *resource,
                 const Descriptor *bound)
{
    switch (resource->kind) {
    case RESOURCE_UNIFORM_BUFFER:
        slots[0] = adreno_uniform_buffer_descriptor(bound->address, bound->size);
        break;
    case RESOURCE_STORAGE_BUFFER:
        bind_storage_buffer(context, chip, slots, resource, bound);
        break;
    case RESOURCE_SAMPLER:
        bind_sampler(&slots[0], &bound->sampler);
        break;
    default:
        if (bound->image.format)
            bind_texture(context, &slots[0], &bound->image, resource->kind == RESOURCE_STORAGE_IMAGE);
        if (resource->kind == RESOURCE_COMBINED_IMAGE_SAMPLER)
            bind_sampler(&slots[1], &bound->sampler);
    }
}

static uint64_t slot_of(const Resource *resource, uint32_t element)
{
    return (resource->offset + (uint64_t)element * resource->stride) / ADRENO_DESCRIPTOR_BYTES;
}

void adreno_write_sets(Context *context, const AdrenoObject *object, const Launch *launch,
                       DescriptorTable sets[MAX_SETS])
{
    const Interface *interface = &object->interface;
    const AdrenoChip *chip = object->chip;
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        uint64_t end = slot_of(resource, launch_array_length(launch, resource) - 1) +
                       adreno_descriptor_slots(chip, resource->kind);
        if (resource->set >= chip->descriptor_sets || end > MAX_SLOTS)
            fail(context, STATUS_LIMIT, "set %u, binding %u is beyond the simulator's descriptors",
                 resource->set, resource->binding);
        sets[resource->set].count = MAX(sets[resource->set].count, (uint32_t)end);
    }
    for (DescriptorTable *set = sets; set < sets + MAX_SETS; set++)
        set->slots = NEW_ARRAY(&context->scratch, DescriptorWords, set->count);
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        for (const Descriptor *bound = NULL;
             (bound = launch_next_element(launch, interface, resource, bound));)
            bind(context, chip, &sets[resource->set].slots[slot_of(resource, bound->element)], resource,
                 bound);
    }
}
