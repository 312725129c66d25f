/* Copies, blits and resolves. */
#include "textures.h"

#define R32U VK_FORMAT_R32_UINT

static const uint32_t COUNTING[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

static Texture zeros(Client *client, VkImageCreateInfo info)
{
    Texture texture = new_texture(client, info, NULL);
    vkCmdClearColorImage(
        client->commands, texture.handle, GENERAL, &(VkClearColorValue){0}, 1,
        &(VkImageSubresourceRange){COLOR, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS});
    barrier(client);
    return texture;
}

static void a_buffer_may_have_longer_rows_and_taller_layers(void **state)
{
    Client *client = *state;
    Texture texture = zeros(
        client, (VkImageCreateInfo){.format = R32U, .extent = {6, 4}, .mipLevels = 2, .arrayLayers = 3});
    VkBufferImageCopy2 region = {TYPE(BUFFER_IMAGE_COPY_2), NULL,      4,        3, 3,
                                 {COLOR, 1, 1, 2},          {1, 0, 0}, {2, 2, 1}};
    vkCmdCopyBufferToImage2(
        client->commands, &(VkCopyBufferToImageInfo2){TYPE(COPY_BUFFER_TO_IMAGE_INFO_2), NULL,
                                                      host_buffer(client, COUNTING, sizeof(COUNTING)).handle,
                                                      texture.handle, GENERAL, 1, &region});
    ASSERT_WORDS(download(client, texture, 1).words, 0, 0, 0, 0, 0, 0, 0, 2, 3, 0, 5, 6, 0, 11, 12, 0, 14,
                 15);

    HostBuffer back = host_buffer(client, NULL, sizeof(COUNTING));
    vkCmdCopyImageToBuffer2(client->commands,
                            &(VkCopyImageToBufferInfo2){TYPE(COPY_IMAGE_TO_BUFFER_INFO_2), NULL,
                                                        texture.handle, GENERAL, back.handle, 1, &region});
    submit(client);
    ASSERT_WORDS(back.words, 0, 2, 3, 0, 5, 6, 0, 0, 0, 0, 11, 12, 0, 14, 15, 0);
}

static void slices_are_copied_to_layers(void **state)
{
    Client *client = *state;
    Texture volume = TEXTURE(client, R32U, .extent = {2, 2, 4});
    Texture array = zeros(
        client, (VkImageCreateInfo){.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {2}, .arrayLayers = 3});
    upload(client, volume, 0, COUNTING, sizeof(COUNTING));
    VkImageCopy2 region = {TYPE(IMAGE_COPY_2), NULL,      {COLOR, 0, 0, 1}, {0, 1, 2},
                           {COLOR, 0, 1, 2},   {1, 0, 0}, {1, 1, 2}};
    vkCmdCopyImage2(client->commands, &(VkCopyImageInfo2){TYPE(COPY_IMAGE_INFO_2), NULL, volume.handle,
                                                          GENERAL, array.handle, GENERAL, 1, &region});
    ASSERT_WORDS(download(client, array, 0).words, 0, 0, 0, 11, 0, 15);
}

/* Level 1 is 5 by 3 texels, and so two blocks. */
static void blocks_are_copied_and_viewed_as_texels(void **state)
{
    Client *client = *state;
    Texture blocks = TEXTURE(
        client, VK_FORMAT_BC1_RGBA_UNORM_BLOCK, .extent = {10, 6}, .mipLevels = 2, .arrayLayers = 2,
        .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT);
    Texture texels = TEXTURE(client, VK_FORMAT_R32G32_UINT, .extent = {2});
    upload(client, blocks, 1, COUNTING, sizeof(COUNTING));
    vkCmdCopyImage(client->commands, blocks.handle, GENERAL, texels.handle, GENERAL, 1,
                   &(VkImageCopy){{COLOR, 1, 1, 1}, {0}, {COLOR, 0, 0, 1}, {0}, {5, 3, 1}});
    ASSERT_WORDS(download(client, texels, 0).words, 5, 6, 7, 8);
    VkImageView view =
        VIEW(client, blocks, 2D, .format = VK_FORMAT_R32G32_UINT, .subresourceRange = {0, 1, 1, 1, 1});
    ASSERT_FLOATS(
        probe(client, view, NULL, "usampler2D", "vec4(texelFetch(t, ivec2(1, 0), 0).xy, textureSize(t, 0))"),
        7, 8, 2, 1);
}

static void a_blit_mirrors_scales_and_converts(void **state)
{
    Client *client = *state;
    Texture from = TEXTURE(client, R32U, .extent = {4, 4});
    Texture to = zeros(client, (VkImageCreateInfo){.format = VK_FORMAT_R8_UINT, .extent = {5, 2}});
    upload(client, from, 0, COUNTING, sizeof(COUNTING));
    VkImageBlit2 region = {TYPE(IMAGE_BLIT_2), NULL,
                           {COLOR, 0, 0, 1},   {{1, 3, 0}, {3, 1, 1}},
                           {COLOR, 0, 0, 1},   {{5, 0, 0}, {1, 2, 1}}};
    vkCmdBlitImage2(client->commands, &(VkBlitImageInfo2){TYPE(BLIT_IMAGE_INFO_2), NULL, from.handle, GENERAL,
                                                          to.handle, GENERAL, 1, &region, VK_FILTER_NEAREST});
    assert_memory_equal(download(client, to, 0).bytes, ((uint8_t[]){0, 11, 11, 10, 10, 0, 7, 7, 6, 6}), 10);
}

/* Half of full brightness is 188 in sRGB. */
static void a_blit_filters_a_volume_in_linear_light(void **state)
{
    Client *client = *state;
    Texture volume = TEXTURE(client, VK_FORMAT_R8G8B8A8_SRGB, .extent = {1, 1, 2}, .mipLevels = 2);
    upload(client, volume, 0, (uint8_t[]){255, 0, 255, 200, 0, 0, 255, 100}, 8);
    VkImageBlit region = {{COLOR, 0, 0, 1}, {{0}, {1, 1, 2}}, {COLOR, 1, 0, 1}, {{0}, {1, 1, 1}}};
    vkCmdBlitImage(client->commands, volume.handle, GENERAL, volume.handle, GENERAL, 1, &region,
                   VK_FILTER_LINEAR);
    assert_memory_equal(download(client, volume, 1).bytes, ((uint8_t[]){188, 0, 255, 150}), 4);
}

static void a_resolve_moves_its_region(void **state)
{
    Client *client = *state;
    Texture from = TEXTURE(client, VK_FORMAT_R32_SFLOAT, .extent = {3, 2}, .arrayLayers = 2,
                           .samples = VK_SAMPLE_COUNT_4_BIT);
    Texture to = zeros(client, (VkImageCreateInfo){.format = VK_FORMAT_R32_SFLOAT, .extent = {3, 2}});
    clear_color(client, from, 0, 0, (VkClearColorValue){{1}});
    clear_color(client, from, 0, 1, (VkClearColorValue){{2}});
    VkImageResolve2 region = {TYPE(IMAGE_RESOLVE_2), NULL,      {COLOR, 0, 1, 1}, {0},
                              {COLOR, 0, 0, 1},      {1, 1, 0}, {2, 1, 1}};
    vkCmdResolveImage2(client->commands, &(VkResolveImageInfo2){TYPE(RESOLVE_IMAGE_INFO_2), NULL, from.handle,
                                                                GENERAL, to.handle, GENERAL, 1, &region});
    ASSERT_FLOATS(download(client, to, 0).floats, 0, 0, 0, 0, 2, 2);
    ASSERT_FLOATS(probe(client, VIEW(client, from, 2D_ARRAY), NULL, "sampler2DMSArray",
                        "vec4(texelFetch(t, ivec3(2, 1, 0), 3).x, texelFetch(t, ivec3(2, 1, 1), 3).x, "
                        "textureSamples(t), 0)"),
                  1, 2, 4);
}

static void a_region_outside_its_image_loses_the_device(void **state)
{
    Client *client = *state;
    Texture texture = TEXTURE(client, R32U, .extent = {2, 2});
    vkCmdCopyBufferToImage(client->commands, host_buffer(client, COUNTING, sizeof(COUNTING)).handle,
                           texture.handle, GENERAL, 1,
                           &(VkBufferImageCopy){0, 0, 0, {COLOR, 0, 0, 1}, {1, 0, 0}, {2, 2, 1}});
    start_overhearing(client);
    VkResult result = try_submit(client);
    assert_matches(overheard(client), "vkCmdCopyBufferToImage: the region is not within level 0");
    assert_int_equal(result, VK_ERROR_DEVICE_LOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_buffer_may_have_longer_rows_and_taller_layers),
        CLIENT_TEST(slices_are_copied_to_layers),
        CLIENT_TEST(blocks_are_copied_and_viewed_as_texels),
        CLIENT_TEST(a_blit_mirrors_scales_and_converts),
        CLIENT_TEST(a_blit_filters_a_volume_in_linear_light),
        CLIENT_TEST(a_resolve_moves_its_region),
        CLIENT_TEST(a_region_outside_its_image_loses_the_device),
    };
    return RUN_ON_CHIPS(tests);
}
