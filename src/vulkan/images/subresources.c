/* Finding the slices of images and views. */
#include "vulkan/images.h"

static Image slice_of(const Image *plane, uint32_t level, uint32_t layer)
{
    uint32_t extent[3];
    image_extent(plane, level, extent);
    Image slice = {
        .address = plane->address + image_slice_offset(plane, level, layer),
        .format = plane->format,
        .dim = plane->samples > 1 ? DIM_2D_MULTISAMPLED : DIM_2D,
        .width = extent[0],
        .height = extent[1],
        .depth = 1,
        .layers = 1,
        .samples = plane->samples,
        .levels = 1,
        .compression = plane->compression,
    };
    memcpy(slice.swizzle, plane->swizzle, sizeof(slice.swizzle));
    return slice;
}

Image view_slice(VkImageView view, VkImageAspectFlagBits aspect, uint32_t layer)
{
    if (!view || layer >= view->layers || !aspect_format(view->format, aspect))
        return (Image){0};
    const Image *plane = &view->planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT];
    return slice_of(plane, plane->base_level, layer);
}

const Image *image_plane(Device *machine, VkImage image, VkImageAspectFlagBits aspect)
{
    if (!aspect_format(image->format, aspect))
        device_fault(machine, FAULT_BOUNDS, "an image of VkFormat %u has no aspect %#x", image->format,
                     aspect);
    return &image->planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT];
}

Image image_slice(Device *machine, VkImage image, VkImageAspectFlagBits aspect, uint32_t level,
                  uint32_t layer)
{
    const Image *plane = image_plane(machine, image, aspect);
    uint32_t extent[3];
    image_extent(plane, level, extent);
    if (level >= plane->levels || layer >= extent[2])
        device_fault(machine, FAULT_BOUNDS, "the image has no layer or slice %u at level %u", layer, level);
    if (!plane->address)
        device_fault(machine, FAULT_BOUNDS, "the image is bound to no memory");
    return slice_of(plane, level, layer);
}

uint8_t *slice_bytes(Device *machine, const Image *slice)
{
    SliceShape shape = image_slice_shape(slice, 0);
    return device_bytes(machine, slice->address, (uint64_t)shape.columns * shape.rows * shape.block_bytes);
}

VkRect2D clip_to_slice(const Image *slice, VkRect2D area)
{
    int64_t left = MAX(area.offset.x, 0), top = MAX(area.offset.y, 0);
    int64_t right = MIN((int64_t)area.offset.x + area.extent.width, (int64_t)slice->width);
    int64_t bottom = MIN((int64_t)area.offset.y + area.extent.height, (int64_t)slice->height);
    if (!slice->format || right <= left || bottom <= top)
        return (VkRect2D){0};
    return (VkRect2D){{(int32_t)left, (int32_t)top}, {(uint32_t)(right - left), (uint32_t)(bottom - top)}};
}
