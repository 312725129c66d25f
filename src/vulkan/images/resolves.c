/* Resolving the samples of slices, and the commands that resolve images. */
#include "vulkan/commands.h"
#include "vulkan/images.h"

#include "sim/texel.h"
#include "support/float_bits.h"

VkResolveModeFlagBits default_resolve_mode(const Image *slice)
{
    const Format *format = format_from_id(slice->format);
    bool is_averaged = format && !format_is_integer(format) && !(format->flags & FORMAT_DEPTH);
    return is_averaged ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
}

static bool is_less(const Format *format, uint32_t a, uint32_t b)
{
    return format_is_integer(format) ? a < b : f32_from_bits(a) < f32_from_bits(b);
}

/* The least and the greatest are asked only of depth and stencil, which have one channel. */
static void resolve_pixel(const Format *format, const uint8_t *bytes, uint32_t samples,
                          VkResolveModeFlagBits mode, uint32_t texel[4])
{
    double sum[4] = {0};
    texel_unpack(format, bytes, texel);
    for (uint32_t i = 0; i < samples && mode != VK_RESOLVE_MODE_SAMPLE_ZERO_BIT; i++) {
        uint32_t sample[4];
        texel_unpack(format, bytes + (size_t)i * format->bytes, sample);
        for (unsigned c = 0; c < 4; c++)
            sum[c] += f32_from_bits(sample[c]);
        if (is_less(format, sample[0], texel[0]) == (mode == VK_RESOLVE_MODE_MIN_BIT))
            texel[0] = sample[0];
    }
    for (unsigned c = 0; c < 4 && mode == VK_RESOLVE_MODE_AVERAGE_BIT; c++)
        texel[c] = f32_to_bits((float)(sum[c] / samples));
}

void resolve_slice(Device *machine, const Image *from, VkOffset2D from_offset, const Image *to, VkRect2D area,
                   VkResolveModeFlagBits mode)
{
    VkRect2D inside = clip_to_slice(to, area);
    if (!inside.extent.width || !from->format || mode == VK_RESOLVE_MODE_NONE)
        return;
    if (from->compression || to->compression)
        device_fault(machine, FAULT_UNDEFINED, "a compressed image cannot be resolved");
    const Format *from_format = format_from_id(from->format), *to_format = format_from_id(to->format);
    const uint8_t *in = slice_bytes(machine, from);
    uint8_t *out = slice_bytes(machine, to);
    for (uint64_t i = 0; i < (uint64_t)inside.extent.width * inside.extent.height; i++) {
        uint64_t x = inside.offset.x + i % inside.extent.width, y = inside.offset.y + i / inside.extent.width;
        uint64_t from_x = x - area.offset.x + from_offset.x, from_y = y - area.offset.y + from_offset.y;
        if (from_x >= from->width || from_y >= from->height)
            continue;
        uint32_t texel[4];
        resolve_pixel(from_format, in + (from_y * from->width + from_x) * from->samples * from_format->bytes,
                      from->samples, mode, texel);
        texel_pack(to_format, texel, out + (y * to->width + x) * to->samples * to_format->bytes);
    }
}

static void resolve_region(Device *machine, VkImage from, VkImage to, VkImageResolve region)
{
    VkRect2D area = {{region.dstOffset.x, region.dstOffset.y}, {region.extent.width, region.extent.height}};
    for (uint32_t i = 0; i < region.srcSubresource.layerCount; i++) {
        Image source = image_slice(machine, from, VK_IMAGE_ASPECT_COLOR_BIT, region.srcSubresource.mipLevel,
                                   region.srcSubresource.baseArrayLayer + i);
        Image target = image_slice(machine, to, VK_IMAGE_ASPECT_COLOR_BIT, region.dstSubresource.mipLevel,
                                   region.dstSubresource.baseArrayLayer + region.dstOffset.z + i);
        resolve_slice(machine, &source, (VkOffset2D){region.srcOffset.x, region.srcOffset.y}, &target, area,
                      default_resolve_mode(&source));
    }
}

void shoal_CmdResolveImage(Replay *replay, VkImage from, VkImageLayout from_layout, VkImage to,
                           VkImageLayout to_layout, uint32_t count, const VkImageResolve *regions)
{
    for (uint32_t i = 0; i < count; i++)
        resolve_region(replay->machine, from, to, regions[i]);
}

void shoal_CmdResolveImage2(Replay *replay, const VkResolveImageInfo2 *info)
{
    for (const VkImageResolve2 *r = info->pRegions; r < info->pRegions + info->regionCount; r++)
        resolve_region(
            replay->machine, info->srcImage, info->dstImage,
            (VkImageResolve){r->srcSubresource, r->srcOffset, r->dstSubresource, r->dstOffset, r->extent});
}
