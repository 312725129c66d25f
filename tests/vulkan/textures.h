/* Images that tests fill and then read through shaders. They are always in the general layout. */
#ifndef SHOAL_TESTS_VULKAN_TEXTURES_H
#define SHOAL_TESTS_VULKAN_TEXTURES_H

#include "client.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define COLOR VK_IMAGE_ASPECT_COLOR_BIT

typedef struct Texture {
    VkImage handle;
    VkImageCreateInfo info;
    VkImageAspectFlags aspects;
    VkDeviceMemory memory;
} Texture;

/* Members that are left out are 1, and make a 2D image unless it has a depth. It can always be sampled and
 * copied. `memory` is NULL for new memory. */
Texture new_texture(Client *client, VkImageCreateInfo info, VkDeviceMemory memory);
#define TEXTURE(client, of, ...) new_texture(client, (VkImageCreateInfo){.format = (of), __VA_ARGS__}, NULL)
/* All layers of a level, packed. The second submits, and has room for texels of any size. */
void upload(Client *client, Texture texture, uint32_t level, const void *bytes, size_t size);
HostBuffer download(Client *client, Texture texture, uint32_t level);
void clear_color(Client *client, Texture texture, uint32_t level, uint32_t layer, VkClearColorValue color);

/* Members that are left out show all of the image. */
VkImageView new_view(Client *client, Texture texture, VkImageViewCreateInfo info);
#define VIEW(client, texture, TYPE_NAME, ...)                                                                \
    new_view(client, texture,                                                                                \
             (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_##TYPE_NAME, __VA_ARGS__})
VkSampler new_sampler(Client *client, VkSamplerCreateInfo info);
#define SAMPLER(client, ...) new_sampler(client, (VkSamplerCreateInfo){.maxLod = 16, __VA_ARGS__})

/* Runs a shader in which `t` is the descriptor, declared as `kind`, and returns the value of each expression
 * of a list as a vec4. `descriptor` is a VkBufferView or a VkDescriptorImageInfo. */
const float *probe_descriptor(Client *client, VkDescriptorType type, const void *descriptor, const char *kind,
                              const char *expressions);
/* For a combined image and sampler. A null sampler takes the nearest texel. */
const float *probe(Client *client, VkImageView view, VkSampler sampler, const char *kind,
                   const char *expressions);

void assert_near(const float *values, const float *expected, size_t count, float tolerance, const char *what);
#define ASSERT_FLOATS(values, ...)                                                                           \
    assert_near(values, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}) / sizeof(float),  \
                0.005f, #__VA_ARGS__)

#endif
