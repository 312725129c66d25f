/* Views and samplers, as shaders see them. */
#include "textures.h"

#define R32F VK_FORMAT_R32_SFLOAT
#define LINEAR .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR
#define ADDRESS_MODE(NAME)                                                                                   \
    .addressModeU = VK_SAMPLER_ADDRESS_MODE_##NAME, .addressModeV = VK_SAMPLER_ADDRESS_MODE_##NAME

/* Each texel is 100 times its level, and its layer. */
static Texture numbered_layers(Client *client, uint32_t layers)
{
    Texture texture = TEXTURE(client, R32F, .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT, .extent = {40, 40},
                              .mipLevels = 3, .arrayLayers = layers);
    for (uint32_t level = 0; level < 3; level++)
        for (uint32_t layer = 0; layer < layers; layer++)
            clear_color(client, texture, level, layer, (VkClearColorValue){{100 * level + layer}});
    return texture;
}

static VkImageView row_of(Client *client, const float texels[4])
{
    Texture texture = TEXTURE(client, R32F, .extent = {4});
    upload(client, texture, 0, texels, sizeof(float[4]));
    return VIEW(client, texture, 2D);
}

static void a_view_takes_some_levels_of_some_layers(void **state)
{
    Client *client = *state;
    Texture texture = numbered_layers(client, 14);
    ASSERT_FLOATS(
        probe(client, VIEW(client, texture, 2D_ARRAY, .subresourceRange = {0, 1, 2, 3, 4}), NULL,
              "sampler2DArray",
              "vec4(texelFetch(t, ivec3(19, 19, 0), 0).x, texelFetch(t, ivec3(9, 9, 2), 1).x,"
              "textureLod(t, vec3(0, 0, 9), 9).x, textureQueryLevels(t)), vec4(textureSize(t, 1), 0)"),
        103, 205, 206, 2, 10, 10, 4);
    ASSERT_FLOATS(probe(client, VIEW(client, texture, CUBE_ARRAY, .subresourceRange = {0, 0, 2, 1, 12}), NULL,
                        "samplerCubeArray",
                        "vec4(textureLod(t, vec4(-1, 0, 0, 0), 0).x, textureLod(t, vec4(0, 0, -1, 1), 2).x,"
                        "textureSize(t, 0).yz)"),
                  2, 112, 40, 2);
    ASSERT_FLOATS(probe(client, VIEW(client, texture, 2D, .subresourceRange = {0, 2, 1, 13, 1}), NULL,
                        "sampler2D", "textureLod(t, vec2(0.99), 0)"),
                  213);
}

static void a_swizzle_follows_the_order_of_the_format(void **state)
{
    Client *client = *state;
    const VkFormat formats[] = {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_A4R4G4B4_UNORM_PACK16};
    const VkComponentMapping mapping = {VK_COMPONENT_SWIZZLE_A, VK_COMPONENT_SWIZZLE_ONE,
                                        VK_COMPONENT_SWIZZLE_IDENTITY, VK_COMPONENT_SWIZZLE_R};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Texture texture = TEXTURE(client, formats[i]);
        clear_color(client, texture, 0, 0, (VkClearColorValue){{0.2f, 0.4f, 0.6f, 0.8f}});
        ASSERT_FLOATS(probe(client, VIEW(client, texture, 2D, .components = mapping), NULL, "sampler2D",
                            "textureLod(t, vec2(0), 0), textureGather(t, vec2(0), 3)"),
                      0.8f, 1, 0.6f, 0.2f, 0.2f);
    }
}

static void a_view_or_an_alias_reads_the_same_bits(void **state)
{
    Client *client = *state;
    Texture texture = TEXTURE(client, VK_FORMAT_R32_UINT,
                              .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_ALIAS_BIT);
    Texture alias =
        new_texture(client, (VkImageCreateInfo){.format = texture.info.format, .flags = texture.info.flags},
                    texture.memory);
    upload(client, texture, 0, &(uint32_t){0x04030201}, 4);
    ASSERT_FLOATS(probe(client, VIEW(client, alias, 2D, .format = VK_FORMAT_R8G8B8A8_UINT), NULL,
                        "usampler2D", "vec4(texelFetch(t, ivec2(0), 0))"),
                  1, 2, 3, 4);
}

static void a_linear_image_is_laid_out_as_it_says(void **state)
{
    Client *client = *state;
    Texture texture = TEXTURE(client, R32F, .extent = {5, 3}, .tiling = VK_IMAGE_TILING_LINEAR);
    submit(client);
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(client->device, texture.handle, &(VkImageSubresource){COLOR}, &layout);
    char *bytes;
    MUST(vkMapMemory(client->device, texture.memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes));
    memcpy(bytes + layout.offset + 2 * layout.rowPitch + 3 * sizeof(float), &(float){7}, sizeof(float));
    ASSERT_FLOATS(
        probe(client, VIEW(client, texture, 2D), NULL, "sampler2D", "texelFetch(t, ivec2(3, 2), 0)"), 7);
}

static void each_address_mode_wraps_in_its_own_way(void **state)
{
    Client *client = *state;
    VkImageView view = row_of(client, (const float[]){2, 3, 4, 5});
    const float expected[][2] = {{4, 3}, {3, 4}, {2, 5}, {1, 1}, {3, 5}};
    for (VkSamplerAddressMode mode = 0; mode < COUNT_OF(expected); mode++)
        ASSERT_FLOATS(
            probe(client, view,
                  SAMPLER(client, .addressModeU = mode, .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE),
                  "sampler2D", "vec4(textureLod(t, vec2(-0.4, 0), 0).x, textureLod(t, vec2(1.4, 0), 0).xxx)"),
            expected[mode][0], expected[mode][1]);
    VkSampler in_texels = new_sampler(
        client, (VkSamplerCreateInfo){LINEAR, ADDRESS_MODE(CLAMP_TO_EDGE), .unnormalizedCoordinates = true});
    ASSERT_FLOATS(probe(client, view, in_texels, "sampler2D", "textureLod(t, vec2(2.75, 0), 0)"), 4.25f);
}

static VkSampler bordered(Client *client, VkClearColorValue color)
{
    VkSamplerCustomBorderColorCreateInfoEXT custom = {TYPE(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT), NULL,
                                                      color};
    return SAMPLER(client, .pNext = &custom, ADDRESS_MODE(CLAMP_TO_BORDER),
                   .borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT);
}

static void each_sampler_has_its_own_border_colour(void **state)
{
    Client *client = *state;
    const VkDescriptorType combined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    Layout layout = SIMPLE_LAYOUT(client, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, combined, combined);
    HostBuffer out = host_buffer(client, NULL, 32);
    WRITE_DESCRIPTOR(client, layout.set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = WHOLE(out));
    const VkDescriptorImageInfo images[] = {
        {bordered(client, (VkClearColorValue){{0.2f, 0.4f, 2, 0.8f}}),
         VIEW(client, TEXTURE(client, VK_FORMAT_B8G8R8A8_UNORM), 2D), GENERAL},
        {bordered(client, (VkClearColorValue){{-5, 6, 7, 8}}),
         VIEW(client, TEXTURE(client, VK_FORMAT_R16G16_SFLOAT), 2D), GENERAL}};
    for (uint32_t i = 0; i < COUNT_OF(images); i++)
        WRITE_DESCRIPTOR(client, layout.set, 1 + i, combined, .pImageInfo = &images[i]);
    dispatch(client, layout,
             "layout(binding = 0) buffer Out { vec4 a, b; }; layout(binding = 1) uniform sampler2D s;"
             "layout(binding = 2) uniform sampler2D t;"
             "void main() { a = textureLod(s, vec2(3), 0); b = textureLod(t, vec2(3), 0); }",
             1);
    submit(client);
    ASSERT_FLOATS(out.floats, 0.2f, 0.4f, 1, 0.8f, -5, 6, 0, 1);
}

static void a_reduction_takes_only_texels_that_have_weight(void **state)
{
    Client *client = *state;
    VkImageView view = row_of(client, (const float[]){9, 3, 5, 1});
    const float expected[][2] = {{3.5f, 5}, {3, 5}, {5, 5}};
    for (VkSamplerReductionMode mode = 0; mode < COUNT_OF(expected); mode++) {
        VkSamplerReductionModeCreateInfo reduction = {TYPE(SAMPLER_REDUCTION_MODE_CREATE_INFO), NULL, mode};
        ASSERT_FLOATS(
            probe(client, view, SAMPLER(client, .pNext = &reduction, LINEAR), "sampler2D",
                  "vec4(textureLod(t, vec2(0.4375, 0.5), 0).x, textureLod(t, vec2(0.625, 0.5), 0).xxx)"),
            expected[mode][0], expected[mode][1]);
    }
}

/* The footprint is four texels long and one wide. */
static void the_sampler_and_the_gradients_choose_the_level(void **state)
{
    Client *client = *state;
    VkImageView view = VIEW(client, numbered_layers(client, 6), 2D, .subresourceRange.layerCount = 1);
    const struct {
        VkSamplerCreateInfo sampler;
        float level;
    } cases[] = {
        {{.maxLod = 9}, 2},
        {{.maxLod = 9, .mipLodBias = -1.5f}, 0.5f},
        {{.maxLod = 1.25f}, 1.25f},
        {{.maxLod = 9, .minLod = 0.75f, .mipLodBias = -2}, 0.75f},
        {{.maxLod = 9, LINEAR, .anisotropyEnable = true, .maxAnisotropy = 2}, 1},
        {{.maxLod = 9, LINEAR, .anisotropyEnable = true, .maxAnisotropy = 16}, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        VkSamplerCreateInfo info = cases[i].sampler;
        info.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR;
        ASSERT_FLOATS(probe(client, view, new_sampler(client, info), "sampler2D",
                            "textureGrad(t, vec2(0.5), vec2(0.1, 0), vec2(0, 0.025)) / 100"),
                      cases[i].level);
    }
}

/* Two taps lie a third of a texel to either side of the bright texel's centre. */
static void an_anisotropic_filter_reaches_along_the_footprint(void **state)
{
    Client *client = *state;
    ASSERT_FLOATS(probe(client, row_of(client, (const float[]){0, 1, 0, 0}),
                        SAMPLER(client, LINEAR, .anisotropyEnable = true, .maxAnisotropy = 4), "sampler2D",
                        "textureGrad(t, vec2(0.375, 0.5), vec2(0.5, 0), vec2(0))"),
                  2 / 3.0f);
}

/* The direction is a quarter of a texel from the edge between faces 0 and 4. */
static void a_cube_may_keep_its_seams(void **state)
{
    Client *client = *state;
    VkImageView view = VIEW(client, numbered_layers(client, 6), CUBE);
    const char *near_edge = "textureLod(t, vec3(1, 0, 0.9875), 0)";
    ASSERT_FLOATS(probe(client, view, SAMPLER(client, LINEAR), "samplerCube", near_edge), 1);
    VkSampler seamed = SAMPLER(client, .flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT, LINEAR);
    ASSERT_FLOATS(probe(client, view, seamed, "samplerCube", "textureLod(t, vec3(0.9875, 0, 1), 0)"), 4);
}

static void null_descriptors_read_as_zero(void **state)
{
    Client *client = *state;
    ASSERT_FLOATS(probe(client, NULL, NULL, "sampler2DArray",
                        "textureLod(t, vec3(0.5), 0) + 1, texelFetch(t, ivec3(0), 0) + 1,"
                        "vec4(textureSize(t, 0), textureQueryLevels(t)) + 1"),
                  1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    ASSERT_FLOATS(probe(client, NULL, NULL, "sampler2DMS",
                        "vec4(textureSize(t), textureSamples(t), texelFetch(t, ivec2(0), 0).x) + 1"),
                  1, 1, 1, 1);
    ASSERT_FLOATS(probe_descriptor(client, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, &(VkBufferView){NULL},
                                   "samplerBuffer", "vec4(texelFetch(t, 0).xyz, textureSize(t)) + 1"),
                  1, 1, 1, 1);
    ASSERT_FLOATS(
        probe_descriptor(client, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &(VkDescriptorImageInfo){0},
                         "layout(r32ui) uimage2D",
                         "vec4(imageAtomicAdd(t, ivec2(0), 5), imageLoad(t, ivec2(0)).x, imageSize(t)) + 1"),
        1, 1, 1, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_view_takes_some_levels_of_some_layers),
        CLIENT_TEST(a_swizzle_follows_the_order_of_the_format),
        CLIENT_TEST(a_view_or_an_alias_reads_the_same_bits),
        CLIENT_TEST(a_linear_image_is_laid_out_as_it_says),
        CLIENT_TEST(each_address_mode_wraps_in_its_own_way),
        CLIENT_TEST(each_sampler_has_its_own_border_colour),
        CLIENT_TEST(a_reduction_takes_only_texels_that_have_weight),
        CLIENT_TEST(the_sampler_and_the_gradients_choose_the_level),
        CLIENT_TEST(an_anisotropic_filter_reaches_along_the_footprint),
        CLIENT_TEST(a_cube_may_keep_its_seams),
        CLIENT_TEST(null_descriptors_read_as_zero),
    };
    return RUN_ON_CHIPS(tests);
}
