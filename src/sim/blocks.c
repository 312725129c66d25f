/* The table of compressed formats, and a cache of decoded blocks. */
#include "sim/blocks.h"

/* VkFormat numbers. */
enum { R8 = 9, RG8 = 16, RGB8 = 23, RGBA8 = 37, R16 = 70, RG16 = 77, RGB16F = 90, RGBA16F = 97 };
enum { TO_SNORM = 1, TO_SRGB = 6 };

// clang-format off
#define WITH_SRGB(codec, bytes, texel) \
    {codec, bytes, 4, 4, texel}, {codec, bytes, 4, 4, (texel) + TO_SRGB, .is_srgb = true}
#define WITH_SNORM(codec, bytes, texel) \
    {codec, bytes, 4, 4, texel}, {codec, bytes, 4, 4, (texel) + TO_SNORM, .is_signed = true}
#define ASTC(width, height) \
    {CODEC_ASTC, 16, width, height, RGBA16F}, {CODEC_ASTC, 16, width, height, RGBA8 + TO_SRGB, .is_srgb = true}

static const BlockFormat FORMATS[BLOCK_END - BLOCK_BC1_RGB] = {
    WITH_SRGB(CODEC_BC1, 8, RGB8),
    WITH_SRGB(CODEC_BC1, 8, RGBA8),
    WITH_SRGB(CODEC_BC2, 16, RGBA8),
    WITH_SRGB(CODEC_BC3, 16, RGBA8),
    WITH_SNORM(CODEC_BC4, 8, R8),
    WITH_SNORM(CODEC_BC5, 16, RG8),
    {CODEC_BC6H, 16, 4, 4, RGB16F}, {CODEC_BC6H, 16, 4, 4, RGB16F, .is_signed = true},
    WITH_SRGB(CODEC_BC7, 16, RGBA8),
    WITH_SRGB(CODEC_ETC2_RGB, 8, RGB8),
    WITH_SRGB(CODEC_ETC2_RGB_A1, 8, RGBA8),
    WITH_SRGB(CODEC_ETC2_RGBA, 16, RGBA8),
    WITH_SNORM(CODEC_EAC_R, 8, R16),
    WITH_SNORM(CODEC_EAC_RG, 16, RG16),
    ASTC(4, 4), ASTC(5, 4), ASTC(5, 5), ASTC(6, 5), ASTC(6, 6), ASTC(8, 5), ASTC(8, 6), ASTC(8, 8),
    ASTC(10, 5), ASTC(10, 6), ASTC(10, 8), ASTC(10, 10), ASTC(12, 10), ASTC(12, 12),
};
// clang-format on

const BlockFormat *block_format(uint32_t id)
{
    return id >= BLOCK_BC1_RGB && id < BLOCK_END ? &FORMATS[id - BLOCK_BC1_RGB] : NULL;
}

typedef struct DecodedBlock {
    uint32_t compression;
    uint8_t bytes[MAX_BLOCK_BYTES];
    uint16_t texels[MAX_BLOCK_TEXELS][4];
} DecodedBlock;

const uint8_t *block_texel(const Route *route, uint32_t compression, uint64_t address, const int32_t coord[2])
{
    /* Equal bytes give equal texels, so this is never stale. A bilinear footprint's blocks do not collide. */
    static _Thread_local DecodedBlock recent[2][2];
    const BlockFormat *block = block_format(compression);
    const uint8_t *bytes = port_load(route, address, block->bytes);
    uint32_t x = (uint32_t)coord[0], y = (uint32_t)coord[1];
    DecodedBlock *decoded = &recent[y / block->height % 2][x / block->width % 2];
    if (decoded->compression != compression || memcmp(decoded->bytes, bytes, block->bytes) != 0) {
        Device *device = route->device;
        decoded->compression = 0;
        if (!device->decode_block || !device->decode_block(compression, bytes, decoded->texels))
            fail(device->context, STATUS_UNSUPPORTED, "no decoder could be had for VkFormat %u", compression);
        decoded->compression = compression;
        memcpy(decoded->bytes, bytes, block->bytes);
    }
    size_t texel_bytes = 4 * format_from_id(block->texel_format)->channels[0].bits / 8;
    return (const uint8_t *)decoded->texels +
           (y % block->height * block->width + x % block->width) * texel_bytes;
}
