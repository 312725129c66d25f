/* Conversion between a format's bytes and the four 32-bit words that a shader sees: floats, or integers for
 * an integer format. A 64-bit channel takes two words, so only the first two of those are reached. */
#ifndef SHOAL_SIM_TEXEL_H
#define SHOAL_SIM_TEXEL_H

#include "support/formats.h"

/* Channels that the format lacks read as 0, 0, 0, 1. */
void texel_unpack(const Format *format, const uint8_t *bytes, uint32_t texel[4]);
void texel_pack(const Format *format, const uint32_t texel[4], uint8_t *bytes);

/* The raw bits of one channel. */
uint64_t texel_bits(const uint8_t *bytes, FormatChannel channel);
void texel_set_bits(uint8_t *bytes, FormatChannel channel, uint64_t value);

#endif
