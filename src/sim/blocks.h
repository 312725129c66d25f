/* Block-compressed formats. The decoders are not here: a client that has such images sets the device's
 * `decode_block`. That writes a block's texels by row, each with room for four channels as wide as those of
 * `texel_format`, and returns false if it is out of memory. Several threads may call it at once. */
#ifndef SHOAL_SIM_BLOCKS_H
#define SHOAL_SIM_BLOCKS_H

#include "sim/port.h"
#include "support/formats.h"

/* The VkFormat numbers. Each format that is unsigned or linear has its signed or sRGB twin after it. */
enum {
    BLOCK_BC1_RGB = 131,
    BLOCK_BC1 = 133,
    BLOCK_BC2 = 135,
    BLOCK_BC3 = 137,
    BLOCK_BC4 = 139,
    BLOCK_BC5 = 141,
    BLOCK_BC6H = 143,
    BLOCK_BC7 = 145,
    BLOCK_ETC2_RGB = 147,
    BLOCK_ETC2_RGB_A1 = 149,
    BLOCK_ETC2_RGBA = 151,
    BLOCK_EAC_R = 153,
    BLOCK_EAC_RG = 155,
    BLOCK_ASTC = 157,
    BLOCK_END = 185,
};

enum { MAX_BLOCK_BYTES = 16, MAX_BLOCK_TEXELS = 12 * 12, ASTC_SIZES = (BLOCK_END - BLOCK_ASTC) / 2 };

typedef enum Codec {
    CODEC_BC1,
    CODEC_BC2,
    CODEC_BC3,
    CODEC_BC4,
    CODEC_BC5,
    CODEC_BC6H,
    CODEC_BC7,
    CODEC_ETC2_RGB,
    CODEC_ETC2_RGB_A1,
    CODEC_ETC2_RGBA,
    CODEC_EAC_R,
    CODEC_EAC_RG,
    CODEC_ASTC,
} Codec;

typedef struct BlockFormat {
    Codec codec;
    uint8_t bytes, width, height;
    uint8_t texel_format; /* a VkFormat */
    bool is_signed, is_srgb;
} BlockFormat;

/* NULL unless that VkFormat is compressed. */
const BlockFormat *block_format(uint32_t id);
/* Loads and decodes the block at an address, and returns the bytes of the texel that has those coordinates in
 * its image. They are valid until this thread's next call. */
const uint8_t *block_texel(const Route *route, uint32_t compression, uint64_t address,
                           const int32_t coord[2]);

#endif
