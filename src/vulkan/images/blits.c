/* Blits, after Vulkan's "Image Copies with Scaling": the texture unit samples the source at the centre of
 * each texel of the destination. */
#include "vulkan/commands.h"
#include "vulkan/images.h"

#include "sim/texture.h"

/* Along one axis: the texels to write, and where the two regions start and end. */
typedef struct Span {
    int32_t first, end;
    double from[2], to[2];
} Span;

static Span span(int32_t from_start, int32_t from_end, int32_t to_start, int32_t to_end)
{
    return (Span){MIN(to_start, to_end), MAX(to_start, to_end), {from_start, from_end}, {to_start, to_end}};
}

static float source_coordinate(const Span *span, int32_t texel)
{
    double along =
        (texel + 0.5 - span->to[0]) * (span->from[1] - span->from[0]) / (span->to[1] - span->to[0]);
    return (float)(span->from[0] + along);
}

/* One level of one layer, or of a whole 3D image. */
static Image source_of(Device *machine, VkImage image, VkImageAspectFlagBits aspect, uint32_t level,
                       uint32_t layer)
{
    Image source = image_slice(machine, image, aspect, level, layer);
    const Image *plane = image_plane(machine, image, aspect);
    if (plane->dim == DIM_3D) {
        source.dim = DIM_3D;
        source.depth = MAX(plane->depth >> level, 1);
    }
    return source;
}

static void blit_slice(Device *machine, const Image *source, const Image *target, const Span spans[3],
                       int32_t z, Filter filter)
{
    const Route route = {machine};
    const Sampler sampler = {filter, filter, .wrap = {WRAP_EDGE, WRAP_EDGE, WRAP_EDGE}, .unnormalized = true};
    if (spans[0].first < 0 || spans[1].first < 0 || (uint32_t)spans[0].end > target->width ||
        (uint32_t)spans[1].end > target->height)
        device_fault(machine, FAULT_BOUNDS, "the region is not within the destination");
    SampleRequest request = {.coord[2] = source_coordinate(&spans[2], z)};
    for (int32_t y = spans[1].first; y < spans[1].end; y++) {
        request.coord[1] = source_coordinate(&spans[1], y);
        for (int32_t x = spans[0].first; x < spans[0].end; x++) {
            uint32_t texel[4];
            request.coord[0] = source_coordinate(&spans[0], x);
            texture_sample(&route, source, &sampler, &request, texel);
            texture_store(&route, target, &(TexelAddress){.coord = {x, y}}, texel);
        }
    }
}

static void blit(Device *machine, VkImage from, VkImage to, const VkImageBlit *region, VkFilter filter)
{
    const VkImageSubresourceLayers *read = &region->srcSubresource, *written = &region->dstSubresource;
    const VkOffset3D *in = region->srcOffsets, *out = region->dstOffsets;
    const Span spans[] = {span(in[0].x, in[1].x, out[0].x, out[1].x),
                          span(in[0].y, in[1].y, out[0].y, out[1].y),
                          span(in[0].z, in[1].z, out[0].z, out[1].z)};
    FOR_ASPECTS (aspect, read->aspectMask) {
        for (uint32_t i = 0; i < read->layerCount; i++) {
            Image source = source_of(machine, from, aspect, read->mipLevel, read->baseArrayLayer + i);
            for (int32_t z = spans[2].first; z < spans[2].end; z++) {
                Image target =
                    image_slice(machine, to, aspect, written->mipLevel, written->baseArrayLayer + i + z);
                blit_slice(machine, &source, &target, spans, z, filter != VK_FILTER_NEAREST);
            }
        }
    }
}

void shoal_CmdBlitImage(Replay *replay, VkImage from, VkImageLayout from_layout, VkImage to,
                        VkImageLayout to_layout, uint32_t count, const VkImageBlit *regions, VkFilter filter)
{
    for (uint32_t i = 0; i < count; i++)
        blit(replay->machine, from, to, &regions[i], filter);
}

void shoal_CmdBlitImage2(Replay *replay, const VkBlitImageInfo2 *info)
{
    for (const VkImageBlit2 *r = info->pRegions; r < info->pRegions + info->regionCount; r++) {
        VkImageBlit region = {r->srcSubresource,
                              {r->srcOffsets[0], r->srcOffsets[1]},
                              r->dstSubresource,
                              {r->dstOffsets[0], r->dstOffsets[1]}};
        blit(replay->machine, info->srcImage, info->dstImage, &region, info->filter);
    }
}
