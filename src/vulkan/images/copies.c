/* Copies between images, and between images and buffers. They move whole blocks, and convert nothing. */
#include "vulkan/commands.h"
#include "vulkan/images.h"

#include "sim/blocks.h"

/* The rows of a rectangle of blocks, in a slice or a buffer. */
typedef struct Rows {
    uint8_t *first;
    uint64_t pitch;
} Rows;

static VkExtent2D block_extent(const Image *plane)
{
    const BlockFormat *block = block_format(plane->compression);
    return block ? (VkExtent2D){block->width, block->height} : (VkExtent2D){1, 1};
}

static SliceShape blocks_of(const Image *plane, uint32_t width, uint32_t height)
{
    Image part = *plane;
    part.width = width;
    part.height = height;
    return image_slice_shape(&part, 0);
}

/* `slice` counts from the region's first layer, or its first z. */
static Rows image_rows(Device *machine, VkImage image, const VkImageSubresourceLayers *part,
                       VkImageAspectFlagBits aspect, VkOffset3D offset, uint32_t slice, SliceShape area)
{
    Image found =
        image_slice(machine, image, aspect, part->mipLevel, part->baseArrayLayer + offset.z + slice);
    SliceShape whole = image_slice_shape(&found, 0);
    VkExtent2D block = block_extent(&found);
    uint64_t column = (uint32_t)offset.x / block.width, row = (uint32_t)offset.y / block.height;
    if (column + area.columns > whole.columns || row + area.rows > whole.rows)
        device_fault(machine, FAULT_BOUNDS, "the region is not within level %u of the image", part->mipLevel);
    if (area.block_bytes != whole.block_bytes)
        device_fault(machine, FAULT_UNDEFINED, "the images' texels differ in size");
    uint64_t pitch = (uint64_t)whole.columns * whole.block_bytes;
    return (Rows){slice_bytes(machine, &found) + row * pitch + column * whole.block_bytes, pitch};
}

static void copy_rows(Rows to, Rows from, SliceShape area)
{
    for (uint32_t row = 0; row < area.rows; row++)
        memmove(to.first + row * to.pitch, from.first + row * from.pitch,
                (size_t)area.columns * area.block_bytes);
}

static uint32_t slice_count(const Image *plane, const VkImageSubresourceLayers *part, VkExtent3D extent)
{
    return plane->dim == DIM_3D ? extent.depth : part->layerCount;
}

static void copy_image(Device *machine, VkImage from, VkImage to, VkImageCopy region)
{
    FOR_ASPECTS (aspect, region.srcSubresource.aspectMask) {
        const Image *plane = image_plane(machine, from, aspect);
        SliceShape area = blocks_of(plane, region.extent.width, region.extent.height);
        for (uint32_t i = 0; i < slice_count(plane, &region.srcSubresource, region.extent); i++)
            copy_rows(image_rows(machine, to, &region.dstSubresource, aspect, region.dstOffset, i, area),
                      image_rows(machine, from, &region.srcSubresource, aspect, region.srcOffset, i, area),
                      area);
    }
}

static void copy_with_buffer(Replay *replay, VkBuffer buffer, VkImage image, VkBufferImageCopy region,
                             bool to_image)
{
    const VkImageSubresourceLayers *part = &region.imageSubresource;
    const Image *plane = image_plane(replay->machine, image, part->aspectMask);
    VkExtent3D extent = region.imageExtent;
    SliceShape area = blocks_of(plane, extent.width, extent.height);
    SliceShape room = blocks_of(plane, MAX(region.bufferRowLength, extent.width),
                                MAX(region.bufferImageHeight, extent.height));
    uint64_t pitch = (uint64_t)room.columns * room.block_bytes;
    for (uint32_t i = 0; i < slice_count(plane, part, extent); i++) {
        Rows texels = image_rows(replay->machine, image, part, part->aspectMask, region.imageOffset, i, area);
        uint64_t size = (area.rows - 1) * pitch + (uint64_t)area.columns * area.block_bytes;
        Rows bytes = {replay_buffer_bytes(replay, buffer, region.bufferOffset + i * pitch * room.rows, size),
                      pitch};
        copy_rows(to_image ? texels : bytes, to_image ? bytes : texels, area);
    }
}

void shoal_CmdCopyImage(Replay *replay, VkImage from, VkImageLayout from_layout, VkImage to,
                        VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        copy_image(replay->machine, from, to, regions[i]);
}

void shoal_CmdCopyImage2(Replay *replay, const VkCopyImageInfo2 *info)
{
    for (const VkImageCopy2 *r = info->pRegions; r < info->pRegions + info->regionCount; r++)
        copy_image(
            replay->machine, info->srcImage, info->dstImage,
            (VkImageCopy){r->srcSubresource, r->srcOffset, r->dstSubresource, r->dstOffset, r->extent});
}

void shoal_CmdCopyBufferToImage(Replay *replay, VkBuffer from, VkImage to, VkImageLayout layout,
                                uint32_t count, const VkBufferImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        copy_with_buffer(replay, from, to, regions[i], true);
}

void shoal_CmdCopyImageToBuffer(Replay *replay, VkImage from, VkImageLayout layout, VkBuffer to,
                                uint32_t count, const VkBufferImageCopy *regions)
{
    for (uint32_t i = 0; i < count; i++)
        copy_with_buffer(replay, to, from, regions[i], false);
}

static VkBufferImageCopy plain_region(const VkBufferImageCopy2 *r)
{
    return (VkBufferImageCopy){r->bufferOffset,     r->bufferRowLength, r->bufferImageHeight,
                               r->imageSubresource, r->imageOffset,     r->imageExtent};
}

void shoal_CmdCopyBufferToImage2(Replay *replay, const VkCopyBufferToImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_with_buffer(replay, info->srcBuffer, info->dstImage, plain_region(&info->pRegions[i]), true);
}

void shoal_CmdCopyImageToBuffer2(Replay *replay, const VkCopyImageToBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_with_buffer(replay, info->dstBuffer, info->srcImage, plain_region(&info->pRegions[i]), false);
}
