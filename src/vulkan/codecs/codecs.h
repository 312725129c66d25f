/* Decoders of compressed blocks. Each writes its texels by row. */
#ifndef SHOAL_VULKAN_CODECS_CODECS_H
#define SHOAL_VULKAN_CODECS_CODECS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* codecs.c. This is the machine's `decode_block`. */
bool decode_block(uint32_t compression, const uint8_t *block, void *texels);

/* libraries.cpp */

/* BC1, BC2 or BC3. */
void decode_s3tc(unsigned number, const uint8_t *block, uint8_t texels[16][4]);
/* Gives bytes for sRGB, and otherwise halves. Returns false if it is out of memory. */
bool decode_astc(unsigned width, unsigned height, bool is_srgb, const uint8_t *block, void *texels);

/* bptc.c */

void decode_bc6h(const uint8_t *block, bool is_signed, uint16_t texels[16][4]);
void decode_bc7(const uint8_t *block, uint8_t texels[16][4]);

/* etc2.c */

void decode_etc2(const uint8_t *block, bool has_punch_through, uint8_t texels[16][4]);
/* These two write one channel. */
void decode_eac_alpha(const uint8_t *block, uint8_t texels[16][4]);
void decode_eac(const uint8_t *block, bool is_signed, unsigned channel, uint16_t texels[16][4]);

#ifdef __cplusplus
}
#endif

#endif
