/* Vulkan's "Fixed-Point Data Conversions" and the Khronos Data Format Specification's small floats, shared
 * exponents and sRGB curve. Every conversion rounds to the nearest value. */
#include "sim/texel.h"

#include "support/float_bits.h"

#include <math.h>

enum { SMALL_FLOAT_EXPONENT_BITS = 5, SHARED_EXPONENT_BIAS = 15, SHARED_MANTISSA_BITS = 9 };

static const FormatChannel SHARED_EXPONENT = {27, 5};

uint64_t texel_bits(const uint8_t *bytes, FormatChannel channel)
{
    uint64_t word = 0;
    memcpy(&word, bytes + channel.offset / 8, divide_up(channel.offset % 8 + channel.bits, 8));
    return word >> channel.offset % 8 & low_mask(channel.bits);
}

void texel_set_bits(uint8_t *bytes, FormatChannel channel, uint64_t value)
{
    unsigned shift = channel.offset % 8, size = divide_up(shift + channel.bits, 8);
    uint64_t word = 0, mask = low_mask(channel.bits) << shift;
    memcpy(&word, bytes + channel.offset / 8, size);
    word = (word & ~mask) | (value << shift & mask);
    memcpy(bytes + channel.offset / 8, &word, size);
}

/* The unsigned floats of 10 and 11 bits are halves without the sign and the last mantissa bits. */
/* Floats of any width that a format has: 10, 11, 16, 32 or 64 bits. */
static double texel_float_decode(uint64_t bits, unsigned width)
{
    return width < 16 ? float_decode(bits << (15 - width), 16) : float_decode(bits, width);
}

static uint64_t texel_float_encode(double value, unsigned width)
{
    if (width >= 16)
        return float_encode(value, width, ROUND_EVEN);
    int mantissa_bits = (int)width - SMALL_FLOAT_EXPONENT_BITS;
    uint64_t infinity = low_mask(SMALL_FLOAT_EXPONENT_BITS) << mantissa_bits;
    if (isnan(value))
        return low_mask(width);
    if (value <= 0 || isinf(value))
        return value > 0 ? infinity : 0;
    int exponent = MAX(ilogb(value), -14);
    uint64_t steps = (uint64_t)nearbyint(ldexp(value, mantissa_bits - exponent));
    return MIN(((uint64_t)(exponent + 14) << mantissa_bits) + steps, infinity - 1);
}

static FormatType channel_type(const Format *format, unsigned channel)
{
    if (format->flags & FORMAT_STENCIL && channel + 1 == format->channel_count)
        return FORMAT_UINT;
    return format->type == FORMAT_SRGB && channel == 3 ? FORMAT_UNORM : format->type;
}

/* A NaN becomes zero. */
static double clamp(double value, double low, double high)
{
    if (isnan(value))
        return 0;
    if (value < low)
        return low;
    return value > high ? high : value;
}

static uint32_t unpack_channel(FormatType type, uint64_t bits, unsigned width)
{
    double value, largest = (double)low_mask(width);
    switch (type) {
    case FORMAT_UINT:
        return (uint32_t)bits;
    case FORMAT_SINT:
        return (uint32_t)sign_extend(bits, width);
    case FORMAT_UNORM:
        value = (double)bits / largest;
        break;
    case FORMAT_SNORM:
        value = fmax((double)sign_extend(bits, width) / (double)low_mask(width - 1), -1);
        break;
    case FORMAT_USCALED:
        value = (double)bits;
        break;
    case FORMAT_SSCALED:
        value = (double)sign_extend(bits, width);
        break;
    case FORMAT_SRGB:
        value = (double)bits / largest;
        value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
        break;
    default:
        if (width == 32)
            return (uint32_t)bits;
        value = texel_float_decode(bits, width);
    }
    return f32_to_bits((float)value);
}

static uint64_t pack_channel(FormatType type, uint32_t word, unsigned width)
{
    double value = f32_from_bits(word), largest = (double)low_mask(width), half = (double)low_mask(width - 1);
    switch (type) {
    case FORMAT_UINT:
        return MIN(word, low_mask(width));
    case FORMAT_SINT:
        return (uint64_t)(int64_t)clamp((int32_t)word, -half - 1, half);
    case FORMAT_UNORM:
        return (uint64_t)nearbyint(clamp(value, 0, 1) * largest);
    case FORMAT_SNORM:
        return (uint64_t)(int64_t)nearbyint(clamp(value, -1, 1) * half);
    case FORMAT_USCALED:
        return (uint64_t)nearbyint(clamp(value, 0, largest));
    case FORMAT_SSCALED:
        return (uint64_t)(int64_t)nearbyint(clamp(value, -half - 1, half));
    case FORMAT_SRGB:
        value = clamp(value, 0, 1);
        value = value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
        return (uint64_t)nearbyint(value * largest);
    default:
        return width == 32 ? word : texel_float_encode(value, width);
    }
}

static void pack_shared_exponent(const Format *format, const uint32_t texel[4], uint8_t *bytes)
{
    const int bias = SHARED_EXPONENT_BIAS + SHARED_MANTISSA_BITS;
    double values[3], greatest = 0;
    for (unsigned c = 0; c < 3; c++) {
        values[c] = clamp(f32_from_bits(texel[c]), 0, ldexp(511, 31 - bias));
        greatest = fmax(greatest, values[c]);
    }
    int exponent = greatest > 0 ? MAX(ilogb(greatest) + 1 + SHARED_EXPONENT_BIAS, 0) : 0;
    exponent += round(ldexp(greatest, bias - exponent)) == 1 << SHARED_MANTISSA_BITS;
    for (unsigned c = 0; c < 3; c++)
        texel_set_bits(bytes, format->channels[c], (uint64_t)round(ldexp(values[c], bias - exponent)));
    texel_set_bits(bytes, SHARED_EXPONENT, (uint64_t)exponent);
}

void texel_unpack(const Format *format, const uint8_t *bytes, uint32_t texel[4])
{
    texel[0] = texel[1] = texel[2] = texel[3] = 0;
    if (format->channels[0].bits == 64) {
        memcpy(texel, bytes, MIN(format->bytes, 16));
        return;
    }
    texel[3] = format_is_integer(format) ? 1 : f32_to_bits(1);
    for (unsigned c = 0; c < format->channel_count; c++) {
        uint64_t bits = texel_bits(bytes, format->channels[c]);
        if (format->flags & FORMAT_SHARED_EXPONENT) {
            int exponent = (int)texel_bits(bytes, SHARED_EXPONENT);
            texel[c] =
                f32_to_bits(ldexpf((float)bits, exponent - SHARED_EXPONENT_BIAS - SHARED_MANTISSA_BITS));
        } else {
            texel[c] = unpack_channel(channel_type(format, c), bits, format->channels[c].bits);
        }
    }
}

void texel_pack(const Format *format, const uint32_t texel[4], uint8_t *bytes)
{
    if (format->channels[0].bits == 64) {
        memcpy(bytes, texel, MIN(format->bytes, 16));
    } else if (format->flags & FORMAT_SHARED_EXPONENT) {
        pack_shared_exponent(format, texel, bytes);
    } else {
        for (unsigned c = 0; c < format->channel_count; c++) {
            FormatChannel channel = format->channels[c];
            texel_set_bits(bytes, channel, pack_channel(channel_type(format, c), texel[c], channel.bits));
        }
    }
}
