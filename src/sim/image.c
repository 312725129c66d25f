/* Where an image's levels lie in memory, and Vulkan's comparison operators. */
#include "sim/image.h"

#include "support/formats.h"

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

uint64_t image_level_offset(const Image *image, uint32_t level)
{
    const Format *format = format_from_id(image->format);
    uint64_t texels = 0;
    for (uint32_t i = 0; i < level; i++) {
        uint32_t extent[3];
        image_extent(image, i, extent);
        texels += (uint64_t)extent[0] * extent[1] * extent[2];
    }
    return format ? texels * image->samples * format->bytes : 0;
}

bool compare_holds(Compare compare, double a, double b)
{
    /* An operator's number is the set of outcomes that it accepts. */
    if (compare == COMPARE_NOT_EQUAL || compare == COMPARE_ALWAYS)
        return compare == COMPARE_ALWAYS || a != b;
    return (compare & COMPARE_LESS && a < b) || (compare & COMPARE_EQUAL && a == b) ||
           (compare & COMPARE_GREATER && a > b);
}
