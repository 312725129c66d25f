/* Images and samplers as the texture unit sees them, whatever hardware descriptor they were decoded from.
 *
 * Texels lie packed with no padding: by level, then layer or slice, row, column and sample. So the layout
 * follows from the sizes alone, and a descriptor's pitches carry nothing. */
#ifndef SHOAL_SIM_IMAGE_H
#define SHOAL_SIM_IMAGE_H

#include "ir/interface.h"

/* These enums have Vulkan's numbers. */
typedef enum Filter { FILTER_NEAREST, FILTER_LINEAR } Filter;
typedef enum Wrap { WRAP_REPEAT, WRAP_MIRROR, WRAP_EDGE, WRAP_BORDER, WRAP_MIRROR_EDGE } Wrap;
typedef enum Compare {
    COMPARE_NEVER,
    COMPARE_LESS,
    COMPARE_EQUAL,
    COMPARE_LESS_EQUAL,
    COMPARE_GREATER,
    COMPARE_NOT_EQUAL,
    COMPARE_GREATER_EQUAL,
    COMPARE_ALWAYS,
} Compare;
typedef enum Swizzle {
    SWIZZLE_IDENTITY,
    SWIZZLE_ZERO,
    SWIZZLE_ONE,
    SWIZZLE_R,
    SWIZZLE_G,
    SWIZZLE_B,
    SWIZZLE_A,
} Swizzle;

/* Its one is a float or an integer, as the image's format is. */
typedef enum Border { BORDER_TRANSPARENT_BLACK, BORDER_OPAQUE_BLACK, BORDER_OPAQUE_WHITE } Border;

typedef struct Image {
    uint64_t address; /* of level 0 */
    uint32_t format;  /* a VkFormat; 0 for a null image, which reads as zero */
    ImageDim dim;
    bool arrayed;
    uint32_t width, height, depth; /* of level 0, at least 1; a texel buffer has `width` texels */
    uint32_t layers;               /* at least 1; six for each cube */
    uint32_t samples;              /* at least 1 */
    uint32_t base_level, levels;   /* what the view shows */
    Swizzle swizzle[4];            /* applied on reading and undone on writing; launchers leave it identity */
} Image;

typedef struct Sampler {
    Filter magnify, minify, mipmap;
    Wrap wrap[3];
    Border border;
    Compare compare; /* for requests that have a reference value */
    bool unnormalized;
    float min_lod, max_lod, lod_bias;
} Sampler;

/* Width, height, and depth or layers of a level counted from level 0. */
void image_extent(const Image *image, uint32_t level, uint32_t extent[3]);
/* Bytes before that level; with the number of levels, the size of the image. */
uint64_t image_level_offset(const Image *image, uint32_t level);
/* Whether `a` stands in that relation to `b`. */
bool compare_holds(Compare compare, double a, double b);

#endif
