/* Compressed formats, as shaders read them. Random blocks reach nearly every mode of a format.
 *
 * The expected means are those of Mesa 22.3's decoders for the same blocks, read with glGetTexImage. */
#include "textures.h"

#include <math.h>

enum { ACROSS = 16, BLOCKS = ACROSS * ACROSS, MAX_BLOCK_BYTES = 16 };

typedef struct Case {
    VkFormat format;
    uint32_t width, height; /* of a block */
    double mean, tolerance;
} Case;

/* Some formats leave a decoder room to round. */
#define EXACT 2e-5
#define ROUNDED 0.05

static const Case CASES[] = {
    {VK_FORMAT_BC1_RGB_UNORM_BLOCK, 4, 4, 67.690059, ROUNDED},
    {VK_FORMAT_BC1_RGB_SRGB_BLOCK, 4, 4, 50.150345, ROUNDED},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, 4, 4, 61.606763, ROUNDED},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 4, 4, 48.217474, ROUNDED},
    {VK_FORMAT_BC2_UNORM_BLOCK, 4, 4, 59.139704, ROUNDED},
    {VK_FORMAT_BC2_SRGB_BLOCK, 4, 4, 40.380323, ROUNDED},
    {VK_FORMAT_BC3_UNORM_BLOCK, 4, 4, 59.305282, ROUNDED},
    {VK_FORMAT_BC3_SRGB_BLOCK, 4, 4, 41.656229, ROUNDED},
    {VK_FORMAT_BC4_UNORM_BLOCK, 4, 4, 42.443112, ROUNDED},
    {VK_FORMAT_BC4_SNORM_BLOCK, 4, 4, 28.874524, ROUNDED},
    {VK_FORMAT_BC5_UNORM_BLOCK, 4, 4, 58.421577, ROUNDED},
    {VK_FORMAT_BC5_SNORM_BLOCK, 4, 4, 28.289334, ROUNDED},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, 4, 4, 302.872151, EXACT},
    {VK_FORMAT_BC6H_SFLOAT_BLOCK, 4, 4, 31.332604, EXACT},
    {VK_FORMAT_BC7_UNORM_BLOCK, 4, 4, 72.680746, EXACT},
    {VK_FORMAT_BC7_SRGB_BLOCK, 4, 4, 53.395996, EXACT},
    {VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, 4, 4, 72.882163, EXACT},
    {VK_FORMAT_ETC2_R8G8B8_SRGB_BLOCK, 4, 4, 57.310680, EXACT},
    {VK_FORMAT_ETC2_R8G8B8A1_UNORM_BLOCK, 4, 4, 63.725699, EXACT},
    {VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK, 4, 4, 50.971343, EXACT},
    {VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK, 4, 4, 59.421233, EXACT},
    {VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, 4, 4, 43.632197, EXACT},
    {VK_FORMAT_EAC_R11_UNORM_BLOCK, 4, 4, 42.227505, EXACT},
    {VK_FORMAT_EAC_R11_SNORM_BLOCK, 4, 4, 26.629313, EXACT},
    {VK_FORMAT_EAC_R11G11_UNORM_BLOCK, 4, 4, 57.953247, EXACT},
    {VK_FORMAT_EAC_R11G11_SNORM_BLOCK, 4, 4, 28.585510, EXACT},
    {VK_FORMAT_ASTC_4x4_UNORM_BLOCK, 4, 4, 64.235466, ROUNDED},
    {VK_FORMAT_ASTC_4x4_SRGB_BLOCK, 4, 4, 45.429731, EXACT},
    {VK_FORMAT_ASTC_5x4_UNORM_BLOCK, 5, 4, 63.666032, ROUNDED},
    {VK_FORMAT_ASTC_8x5_SRGB_BLOCK, 8, 5, 45.070158, EXACT},
    {VK_FORMAT_ASTC_10x8_UNORM_BLOCK, 10, 8, 62.574098, ROUNDED},
    {VK_FORMAT_ASTC_12x12_UNORM_BLOCK, 12, 12, 62.289175, ROUNDED},
    {VK_FORMAT_ASTC_12x12_SRGB_BLOCK, 12, 12, 45.624401, EXACT},
};

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 24;
}

/* Few random blocks of ASTC are legal, so most get a legal grid of weights and one partition of RGBA. */
static void make_blocks(VkFormat format, uint8_t blocks[BLOCKS][MAX_BLOCK_BYTES])
{
    uint32_t state = format;
    for (unsigned i = 0; i < BLOCKS; i++) {
        for (unsigned k = 0; k < MAX_BLOCK_BYTES; k++)
            blocks[i][k] = (uint8_t)next_random(&state);
        if (format >= VK_FORMAT_ASTC_4x4_UNORM_BLOCK && i % 8)
            memcpy(blocks[i], (uint8_t[]){0x42, 0x80, blocks[i][2] | 1}, 3);
    }
}

/* Random weights let no values change places. asinh() tames the range of BC6H.
 */
static double weighted_mean(const float *values, size_t count)
{
    double sum = 0;
    uint32_t state = 1;
    for (size_t i = 0; i < count; i++)
        sum += asinh(values[i]) * next_random(&state);
    return sum / (double)count;
}

static void check_case(Client *client, const Case *c)
{
    uint8_t blocks[BLOCKS][MAX_BLOCK_BYTES];
    make_blocks(c->format, blocks);
    uint32_t width = ACROSS * c->width, height = ACROSS * c->height;
    Texture texture = TEXTURE(client, c->format, .extent = {2 * width, 2 * height}, .mipLevels = 2);
    upload(client, texture, 1, blocks, sizeof(blocks));
    HostBuffer out = host_buffer(client, NULL, sizeof(float[4]) * width * height);
    Layout layout =
        SIMPLE_LAYOUT(client, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
    WRITE_DESCRIPTOR(client, layout.set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = WHOLE(out));
    WRITE_DESCRIPTOR(client, layout.set, 1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                     .pImageInfo = &(VkDescriptorImageInfo){NULL, VIEW(client, texture, 2D), GENERAL});
    dispatch(client, layout,
             "layout(local_size_x = 256) in; layout(binding = 0) buffer Out { vec4 texels[]; };"
             "layout(binding = 1) uniform texture2D t; void main() { uint i = gl_GlobalInvocationID.x;"
             "uint width = textureSize(t, 1).x; texels[i] = texelFetch(t, ivec2(i % width, i / width), 1); }",
             c->width * c->height);
    submit(client);
    double mean = weighted_mean(out.floats, (size_t)4 * width * height);
    if (!(fabs(mean - c->mean) <= c->tolerance))
        print_error("VkFormat %u has a mean of %.9g, not %.9g\n", c->format, mean, c->mean);
    assert_true(fabs(mean - c->mean) <= c->tolerance);
}

static void blocks_decode_as_in_mesa(void **state)
{
    Client *client = *state;
    for (const Case *c = CASES; c < CASES + COUNT_OF(CASES); c++)
        if (!client->is_amd || c->format <= VK_FORMAT_BC7_SRGB_BLOCK)
            check_case(client, c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CLIENT_TEST(blocks_decode_as_in_mesa)};
    return RUN_ON_CHIPS(tests);
}
