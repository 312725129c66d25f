/* The client's textures, views and samplers. */
#include "textures.h"

#include <math.h>

enum { MAX_TEXEL_BYTES = 16, MAX_PROBES = 8 };

static VkImageAspectFlags aspects_of(VkFormat format)
{
    if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT)
        return COLOR;
    return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

Texture new_texture(Client *client, VkImageCreateInfo info, VkDeviceMemory memory)
{
    info.sType = TYPE(IMAGE_CREATE_INFO);
    info.imageType = info.extent.depth ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
    info.extent =
        (VkExtent3D){MAX(info.extent.width, 1), MAX(info.extent.height, 1), MAX(info.extent.depth, 1)};
    info.mipLevels = MAX(info.mipLevels, 1);
    info.arrayLayers = MAX(info.arrayLayers, 1);
    info.samples = MAX(info.samples, VK_SAMPLE_COUNT_1_BIT);
    info.usage |=
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    Texture texture = {.info = info, .aspects = aspects_of(info.format)};
    MUST(vkCreateImage(client->device, &info, NULL, &texture.handle));
    OWN(client, Image, texture.handle);
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(client->device, texture.handle, &requirements);
    texture.memory = memory ? memory : allocate_memory(client, requirements);
    MUST(vkBindImageMemory(client->device, texture.handle, texture.memory, 0));
    VkImageMemoryBarrier transition = {TYPE(IMAGE_MEMORY_BARRIER),
                                       .newLayout = GENERAL,
                                       .image = texture.handle,
                                       {texture.aspects, 0, info.mipLevels, 0, info.arrayLayers}};
    vkCmdPipelineBarrier(client->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &transition);
    return texture;
}

static VkBufferImageCopy whole_level(Texture texture, uint32_t level)
{
    VkExtent3D size = texture.info.extent;
    return (VkBufferImageCopy){.imageSubresource = {texture.aspects, level, 0, texture.info.arrayLayers},
                               .imageExtent = {MAX(size.width >> level, 1), MAX(size.height >> level, 1),
                                               MAX(size.depth >> level, 1)}};
}

void upload(Client *client, Texture texture, uint32_t level, const void *bytes, size_t size)
{
    VkBufferImageCopy region = whole_level(texture, level);
    vkCmdCopyBufferToImage(client->commands, host_buffer(client, bytes, size).handle, texture.handle, GENERAL,
                           1, &region);
    barrier(client);
}

HostBuffer download(Client *client, Texture texture, uint32_t level)
{
    VkBufferImageCopy region = whole_level(texture, level);
    VkExtent3D size = region.imageExtent;
    HostBuffer texels = host_buffer(client, NULL,
                                    (size_t)MAX_TEXEL_BYTES * size.width * size.height * size.depth *
                                        texture.info.arrayLayers);
    barrier(client);
    vkCmdCopyImageToBuffer(client->commands, texture.handle, GENERAL, texels.handle, 1, &region);
    submit(client);
    return texels;
}

void clear_color(Client *client, Texture texture, uint32_t level, uint32_t layer, VkClearColorValue color)
{
    vkCmdClearColorImage(client->commands, texture.handle, GENERAL, &color, 1,
                         &(VkImageSubresourceRange){COLOR, level, 1, layer, 1});
    barrier(client);
}

VkImageView new_view(Client *client, Texture texture, VkImageViewCreateInfo info)
{
    VkImageSubresourceRange *range = &info.subresourceRange;
    info.sType = TYPE(IMAGE_VIEW_CREATE_INFO);
    info.image = texture.handle;
    info.format = info.format ? info.format : texture.info.format;
    range->aspectMask = range->aspectMask ? range->aspectMask : texture.aspects;
    range->levelCount = range->levelCount ? range->levelCount : VK_REMAINING_MIP_LEVELS;
    range->layerCount = range->layerCount ? range->layerCount : VK_REMAINING_ARRAY_LAYERS;
    VkImageView view;
    MUST(vkCreateImageView(client->device, &info, NULL, &view));
    return OWN(client, ImageView, view);
}

VkSampler new_sampler(Client *client, VkSamplerCreateInfo info)
{
    VkSampler sampler;
    info.sType = TYPE(SAMPLER_CREATE_INFO);
    MUST(vkCreateSampler(client->device, &info, NULL, &sampler));
    return OWN(client, Sampler, sampler);
}

const float *probe_descriptor(Client *client, VkDescriptorType type, const void *descriptor, const char *kind,
                              const char *expressions)
{
    Layout layout = SIMPLE_LAYOUT(client, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, type);
    HostBuffer out = host_buffer(client, NULL, MAX_PROBES * sizeof(float[4]));
    WRITE_DESCRIPTOR(client, layout.set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = WHOLE(out));
    WRITE_DESCRIPTOR(client, layout.set, 1, type, .pImageInfo = descriptor, .pTexelBufferView = descriptor);
    dispatch(
        client, layout,
        format_string(&client->context,
                      "layout(binding = 0) buffer Out { vec4 results[]; }; layout(binding = 1) uniform %s t;"
                      "void main() { vec4 all[] = {%s}; for (int i = 0; i < all.length(); i++) "
                      "results[i] = all[i]; }",
                      kind, expressions),
        1);
    submit(client);
    return out.floats;
}

const float *probe(Client *client, VkImageView view, VkSampler sampler, const char *kind,
                   const char *expressions)
{
    VkDescriptorImageInfo info = {sampler ? sampler : SAMPLER(client), view, GENERAL};
    return probe_descriptor(client, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, &info, kind, expressions);
}

void assert_near(const float *values, const float *expected, size_t count, float tolerance, const char *what)
{
    for (size_t i = 0; i < count; i++) {
        bool is_near = fabsf(values[i] - expected[i]) <= tolerance;
        if (!is_near)
            print_error("value %zu of %s is %g, not %g\n", i, what, values[i], expected[i]);
        assert_true(is_near);
    }
}
