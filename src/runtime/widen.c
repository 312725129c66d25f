/* Copies between an image and its wide copy, which has the same shape and so the same order of texels. */
#include "runtime/widen.h"

#include "sim/texel.h"

/* NULL if the format needs no widening. */
static const Format *wider_format(const Format *format)
{
    if (!format)
        return NULL;
    if (format->flags & FORMAT_DEPTH)
        return format->channel_count > 1 ? format_from_name("D32_SFLOAT") : NULL;
    bool scaled = format->type == FORMAT_USCALED || format->type == FORMAT_SSCALED;
    bool three_narrow = format->bytes == 3 || format->bytes == 6;
    bool two_nibbles = format->bytes == 1 && format->channel_count == 2;
    if (!scaled && !three_narrow && !two_nibbles)
        return NULL;
    uint8_t bits[4] = {0};
    memset(bits, 32, format->channel_count);
    return format_from_layout(format_is_integer(format) ? format->type : FORMAT_SFLOAT, bits);
}

static uint64_t size_of(const Image *image)
{
    return image_level_offset(image, image->base_level + image->levels);
}

static void convert(Device *device, const Image *from, const Image *to)
{
    const Format *from_format = format_from_id(from->format), *to_format = format_from_id(to->format);
    const uint8_t *in = device_bytes(device, from->address, size_of(from));
    uint8_t *out = device_bytes(device, to->address, size_of(to));
    for (uint64_t i = 0, count = size_of(from) / from_format->bytes; i < count; i++) {
        uint32_t texel[4];
        texel_unpack(from_format, in + i * from_format->bytes, texel);
        texel_pack(to_format, texel, out + i * to_format->bytes);
    }
}

Launch widen_images(Device *device, const Launch *launch)
{
    Launch widened = *launch;
    Descriptor *descriptors = NEW_ARRAY(&device->context->scratch, Descriptor, launch->descriptor_count);
    widened.descriptors = descriptors;
    for (uint32_t i = 0; i < launch->descriptor_count; i++) {
        descriptors[i] = launch->descriptors[i];
        Image *image = &descriptors[i].image;
        const Format *wider = wider_format(format_from_id(image->format));
        if (!wider || image->compression || descriptors[i].kind <= RESOURCE_SAMPLER)
            continue;
        image->format = wider->id;
        image->address = memory_allocate(&device->memory, size_of(image), "a widened image");
        convert(device, &launch->descriptors[i].image, image);
    }
    return widened;
}

void narrow_images(Device *device, const Launch *launch, const Launch *widened)
{
    for (uint32_t i = 0; i < launch->descriptor_count; i++) {
        const Descriptor *narrow = &launch->descriptors[i], *wide = &widened->descriptors[i];
        bool stored = narrow->kind == RESOURCE_STORAGE_IMAGE || narrow->kind == RESOURCE_STORAGE_TEXEL_BUFFER;
        if (stored && narrow->image.format != wide->image.format)
            convert(device, &wide->image, &narrow->image);
    }
}
