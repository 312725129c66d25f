/* Where an image's levels lie in memory, and Vulkan's comparison operators. */
#include "sim/image.h"

#include "sim/blocks.h"
#include "support/bits.h"

static uint32_t minify(uint32_t size, uint32_t level)
{
    return level < 32 ? MAX(size >> level, 1) : 1;
}

void image_extent(const Image *image, uint32_t level, uint32_t extent[3])
{
    extent[0] = minify(image->width, level);
    extent[1] = minify(image->height, level);
    extent[2] = image->dim == DIM_3D ? minify(image->depth, level) : image->layers;
}

SliceShape image_slice_shape(const Image *image, uint32_t level)
{
    uint32_t width = minify(image->width, level), height = minify(image->height, level);
    if (image->compression) {
        const BlockFormat *block = block_format(image->compression);
        return (SliceShape){divide_up(width, block->width), divide_up(height, block->height), block->bytes};
    }
    const Format *format = format_from_id(image->format);
    return (SliceShape){width, height, format ? image->samples * format->bytes : 0};
}

static uint64_t slice_size(const Image *image, uint32_t level)
{
    SliceShape shape = image_slice_shape(image, level);
    return (uint64_t)shape.columns * shape.rows * shape.block_bytes;
}

static uint64_t align(uint64_t size, uint64_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

/* A view may take a level of blocks for an image of its own, so those are aligned. */
uint64_t image_level_offset(const Image *image, uint32_t level)
{
    uint64_t offset = 0;
    for (uint32_t i = 0; i < level; i++) {
        uint32_t extent[3];
        image_extent(image, i, extent);
        offset += slice_size(image, i) * (image->layer_pitch ? 1 : extent[2]);
        if (image->compression)
            offset = align(offset, IMAGE_ALIGNMENT);
    }
    return offset;
}

uint64_t image_slice_offset(const Image *image, uint32_t level, uint32_t slice)
{
    uint64_t offset = image_level_offset(image, level);
    if (!slice)
        return offset;
    return offset + slice * (image->layer_pitch ? image->layer_pitch : slice_size(image, level));
}

uint32_t image_most_levels(const Image *image)
{
    return image->samples > 1 ? 1 : highest_bit(image->width | image->height | image->depth | 1) + 1;
}

uint64_t image_full_layer_pitch(const Image *image)
{
    Image layer = *image;
    layer.layers = 1;
    return align(image_level_offset(&layer, image_most_levels(image)), LAYER_ALIGNMENT);
}

bool compare_holds(Compare compare, double a, double b)
{
    /* An operator's number is the set of outcomes that it accepts. */
    if (compare == COMPARE_NOT_EQUAL || compare == COMPARE_ALWAYS)
        return compare == COMPARE_ALWAYS || a != b;
    return (compare & COMPARE_LESS && a < b) || (compare & COMPARE_EQUAL && a == b) ||
           (compare & COMPARE_GREATER && a > b);
}
