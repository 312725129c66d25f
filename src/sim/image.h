/* Images and samplers as the texture unit sees them, whatever hardware descriptor they were decoded from.
 *
 * A slice is one layer, or one z, of one level. Its texels lie packed by row, column and sample; or its
 * blocks, by row and column. Slices lie in one of two orders:
 *
 *   without a layer pitch   by level, then by layer or z
 *   with one                by layer, then by level, so that a view can leave layers out
 *
 * No tiling is simulated. The only padding is up to the layer pitch, and after a level of blocks. */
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

typedef enum Reduction { REDUCTION_AVERAGE, REDUCTION_MIN, REDUCTION_MAX } Reduction;

/* Its one is a float or an integer, as the image's format is. */
typedef enum Border {
    BORDER_TRANSPARENT_BLACK,
    BORDER_OPAQUE_BLACK,
    BORDER_OPAQUE_WHITE,
    BORDER_CUSTOM,
} Border;

enum { IMAGE_ALIGNMENT = 256, LAYER_ALIGNMENT = 4096, MAX_ANISOTROPY_LOG2 = 4 };

typedef struct Image {
    uint64_t address; /* of level 0 */
    uint32_t format;  /* a VkFormat; 0 for a null image, which reads as zero */
    ImageDim dim;
    bool arrayed;
    uint32_t width, height, depth; /* of level 0, at least 1; a texel buffer has `width` texels */
    uint32_t layers;               /* at least 1; six for each cube */
    uint32_t samples;              /* at least 1 */
    uint32_t base_level, levels;   /* what the view shows */
    Swizzle swizzle[4];            /* applied on reading and undone on writing */
    uint32_t compression;          /* the VkFormat of its blocks, which decode to `format`; or 0 */
    uint64_t layer_pitch;          /* in bytes, or 0 */
} Image;

typedef struct Sampler {
    Filter magnify, minify, mipmap;
    Wrap wrap[3];
    Border border;
    Compare compare; /* for requests that have a reference value */
    bool unnormalized;
    float min_lod, max_lod, lod_bias;
    Reduction reduction;
    uint8_t anisotropy_log2;
    bool has_cube_seams; /* each face is filtered alone */
    uint32_t custom_border[4];
} Sampler;

/* Width, height, and depth or layers of a level counted from level 0. */
void image_extent(const Image *image, uint32_t level, uint32_t extent[3]);
/* The size of a slice of that level. A block of an uncompressed image is a texel with all its samples. */
typedef struct SliceShape {
    uint32_t columns, rows, block_bytes;
} SliceShape;

SliceShape image_slice_shape(const Image *image, uint32_t level);
/* Bytes before that level's first slice; with the number of levels, the size of an image that has no layer
 * pitch. */
uint64_t image_level_offset(const Image *image, uint32_t level);
uint64_t image_slice_offset(const Image *image, uint32_t level, uint32_t slice);
/* How many levels its size allows. */
uint32_t image_most_levels(const Image *image);
/* A pitch that leaves room for all of those. It is the only one that an AMD descriptor can imply. */
uint64_t image_full_layer_pitch(const Image *image);
/* What a channel shows, never as SWIZZLE_IDENTITY. */
static inline Swizzle image_swizzle(const Image *image, unsigned channel)
{
    return image->swizzle[channel] ? image->swizzle[channel] : (Swizzle)(SWIZZLE_R + channel);
}

/* Whether `a` stands in that relation to `b`. */
bool compare_holds(Compare compare, double a, double b);

#endif
