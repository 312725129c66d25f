/* Gives each block to its format's decoder. */
#include "vulkan/codecs/codecs.h"

#include "sim/blocks.h"

enum { HALF_BLOCK = 8, SIGN_BIAS = 0x80, HALF_ONE = 0x3c00, HALF_INFINITY = 0x7c00 };

/* A channel of BC4 or BC5 is coded as BC3's alpha is. A signed one differs by a bias, and -128 means -127. */
static void decode_rgtc(const uint8_t *half, bool is_signed, unsigned channel, uint8_t texels[16][4])
{
    uint8_t block[2 * HALF_BLOCK] = {0}, decoded[16][4], bias = is_signed ? SIGN_BIAS : 0;
    memcpy(block, half, HALF_BLOCK);
    for (unsigned i = 0; i < 2 && is_signed; i++)
        block[i] = MAX(block[i] ^ bias, 1);
    decode_s3tc(3, block, decoded);
    for (unsigned i = 0; i < 16; i++)
        texels[i][channel] = decoded[i][3] ^ bias;
}

/* astcenc marks an illegal block with NaNs, as a chip with HDR may. Without HDR it must be magenta. */
static void replace_astc_errors(uint16_t (*texels)[4], unsigned count)
{
    static const uint16_t MAGENTA[4] = {HALF_ONE, 0, HALF_ONE, HALF_ONE};
    for (unsigned i = 0; i < count; i++)
        if (texels[i][0] > HALF_INFINITY)
            memcpy(texels[i], MAGENTA, sizeof(MAGENTA));
}

bool decode_block(uint32_t compression, const uint8_t *block, void *texels)
{
    const BlockFormat *format = block_format(compression);
    switch (format->codec) {
    case CODEC_BC1:
    case CODEC_BC2:
    case CODEC_BC3:
        decode_s3tc(1 + format->codec - CODEC_BC1, block, texels);
        break;
    case CODEC_BC4:
    case CODEC_BC5:
        for (size_t c = 0; c < format->bytes / HALF_BLOCK; c++)
            decode_rgtc(block + c * HALF_BLOCK, format->is_signed, c, texels);
        break;
    case CODEC_BC6H:
        decode_bc6h(block, format->is_signed, texels);
        break;
    case CODEC_BC7:
        decode_bc7(block, texels);
        break;
    case CODEC_ETC2_RGB:
    case CODEC_ETC2_RGB_A1:
        decode_etc2(block, format->codec == CODEC_ETC2_RGB_A1, texels);
        break;
    case CODEC_ETC2_RGBA:
        decode_etc2(block + HALF_BLOCK, false, texels);
        decode_eac_alpha(block, texels);
        break;
    case CODEC_EAC_R:
    case CODEC_EAC_RG:
        for (size_t c = 0; c < format->bytes / HALF_BLOCK; c++)
            decode_eac(block + c * HALF_BLOCK, format->is_signed, c, texels);
        break;
    case CODEC_ASTC:
        if (!decode_astc(format->width, format->height, format->is_srgb, block, texels))
            return false;
        if (!format->is_srgb)
            replace_astc_errors(texels, format->width * format->height);
        break;
    }
    return true;
}
