/* Clearing slices, and the commands that clear images. */
#include "vulkan/commands.h"
#include "vulkan/images.h"

#include "sim/texel.h"
#include "support/float_bits.h"

void clear_slice(Device *machine, const Image *slice, VkRect2D area, const VkClearValue *value)
{
    area = clip_to_slice(slice, area);
    if (!area.extent.width)
        return;
    const Format *format = format_from_id(slice->format);
    uint32_t texel[4] = {0};
    if (format->flags & FORMAT_DEPTH)
        texel[0] = f32_to_bits(value->depthStencil.depth);
    else if (format->flags & FORMAT_STENCIL)
        texel[0] = value->depthStencil.stencil & UINT8_MAX;
    else
        memcpy(texel, value->color.uint32, sizeof(texel));
    if (slice->compression)
        device_fault(machine, FAULT_UNDEFINED, "a compressed image cannot be cleared");

    size_t pixel = (size_t)format->bytes * slice->samples, pitch = pixel * slice->width;
    size_t length = pixel * area.extent.width;
    uint8_t *first = slice_bytes(machine, slice) + area.offset.y * pitch + area.offset.x * pixel;
    memset(first, 0, format->bytes);
    texel_pack(format, texel, first);
    for (size_t done = format->bytes; done < length; done *= 2)
        memcpy(first + done, first, MIN(done, length - done));
    for (uint32_t y = 1; y < area.extent.height; y++)
        memcpy(first + y * pitch, first, length);
}

static void clear_range(Device *machine, VkImage image, const VkImageSubresourceRange *range,
                        const VkClearValue *value)
{
    FOR_ASPECTS (aspect, range->aspectMask) {
        const Image *plane = image_plane(machine, image, aspect);
        uint32_t first = range->baseArrayLayer;
        uint32_t levels = range->levelCount == VK_REMAINING_MIP_LEVELS ? plane->levels - range->baseMipLevel
                                                                       : range->levelCount;
        for (uint32_t level = range->baseMipLevel; levels--; level++) {
            uint32_t extent[3];
            image_extent(plane, level, extent);
            bool takes_all = plane->dim == DIM_3D || range->layerCount == VK_REMAINING_ARRAY_LAYERS;
            for (uint32_t i = 0; i < (takes_all ? extent[2] - first : range->layerCount); i++) {
                Image slice = image_slice(machine, image, aspect, level, first + i);
                clear_slice(machine, &slice, (VkRect2D){.extent = {extent[0], extent[1]}}, value);
            }
        }
    }
}

void shoal_CmdClearColorImage(Replay *replay, VkImage image, VkImageLayout layout,
                              const VkClearColorValue *color, uint32_t count,
                              const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        clear_range(replay->machine, image, &ranges[i], &(VkClearValue){.color = *color});
}

void shoal_CmdClearDepthStencilImage(Replay *replay, VkImage image, VkImageLayout layout,
                                     const VkClearDepthStencilValue *value, uint32_t count,
                                     const VkImageSubresourceRange *ranges)
{
    for (uint32_t i = 0; i < count; i++)
        clear_range(replay->machine, image, &ranges[i], &(VkClearValue){.depthStencil = *value});
}
