/* Images, views and samplers.
 *
 * An image is one or two planes, each laid out as sim/image.h says whatever its tiling. Depth and stencil lie
 * in planes of their own, as on the chips: D16_UNORM, X8_D24_UNORM_PACK32 or D32_SFLOAT, and S8_UINT. */
#ifndef SHOAL_VULKAN_IMAGES_H
#define SHOAL_VULKAN_IMAGES_H

#include "vulkan/memory.h"

enum { PLANE_COLOR_OR_DEPTH, PLANE_STENCIL, PLANE_COUNT };

struct VkImage_T {
    Object object;
    VkFormat format;
    Image planes[PLANE_COUNT]; /* one that it lacks has no format; their addresses are 0 until it is bound */
    uint64_t offsets[PLANE_COUNT], size;
};

struct VkImageView_T {
    Object object;
    VkFormat format;
    Image image; /* what a descriptor takes */
    /* For attachments: every plane of the image, whatever the view's aspects. */
    Image planes[PLANE_COUNT];
    uint32_t first_slice, layers; /* a view of a 3D image takes its slices for layers */
};

struct VkBufferView_T {
    Object object;
    Image image;
};

struct VkSampler_T {
    Object object;
    Sampler sampler;
};

/* images/formats.c */

/* The format of the plane that holds an aspect, or 0 if the format lacks that aspect. */
VkFormat aspect_format(VkFormat format, VkImageAspectFlagBits aspect);
VkFormatProperties3 format_properties(const Chip *chip, VkFormat format);

/* images/subresources.c
 *
 * A slice is one layer, or one z, of one level of one plane: a 2D Image with one level, one layer and no
 * swizzle, whose rows are packed. */

/* Has no format if the view is null, or lacks the aspect or the layer. */
Image view_slice(VkImageView view, VkImageAspectFlagBits aspect, uint32_t layer);
/* Faults if the image has no such slice. */
Image image_slice(Device *machine, VkImage image, VkImageAspectFlagBits aspect, uint32_t level,
                  uint32_t layer);
/* All of its host bytes, or a fault. */
uint8_t *slice_bytes(Device *machine, const Image *slice);

/* images/clears.c. A slice with no format is left alone, and so is what lies outside it. */

/* Takes from the value its colour, its depth or its stencil, as the slice's format says. */
void clear_slice(Device *machine, const Image *slice, VkRect2D area, const VkClearValue *value);

/* images/resolves.c. The same holds here. */

void resolve_slice(Device *machine, const Image *from, VkOffset2D from_offset, const Image *to, VkRect2D area,
                   VkResolveModeFlagBits mode);
/* The average, or for integers, depth and stencil the first sample. */
VkResolveModeFlagBits default_resolve_mode(const Image *slice);

#endif
