/* ETC2 and EAC, after "ETC2 Compressed Texture Image Formats" in the Khronos Data Format Specification. A
 * block is one big-endian word, which numbers its texels by column. */
#include "vulkan/codecs/codecs.h"

#include "support/bits.h"

enum { TEXELS = 16, TRANSPARENT_INDEX = 2, DIFFERENTIAL_BIT = 33, FLIP_BIT = 32 };

typedef struct Color {
    int rgb[3];
} Color;

/* The four colours that an index can pick, for each half of a block. */
typedef struct Palette {
    Color colors[2][4];
} Palette;

static uint64_t load_word(const uint8_t *block)
{
    uint64_t word = 0;
    for (unsigned i = 0; i < 8; i++)
        word = word << 8 | block[i];
    return word;
}

static int field(uint64_t word, unsigned high, unsigned low)
{
    return (int)(word >> low & low_mask(high - low + 1));
}

/* The bits that a mask picks, side by side. */
static int gather(uint64_t word, uint64_t mask)
{
    int value = 0;
    for (unsigned bit = 0; mask; mask &= mask - 1, bit++)
        value |= (int)(word >> lowest_bit(mask) & 1) << bit;
    return value;
}

static int extend(int value, unsigned bits, unsigned wide)
{
    return value << (wide - bits) | value >> (2 * bits - wide);
}

static int clamp(int value, int low, int high)
{
    return MIN(MAX(value, low), high);
}

static unsigned by_row(unsigned texel)
{
    return texel % 4 * 4 + texel / 4;
}

static Color brighten(Color color, int amount)
{
    for (unsigned c = 0; c < 3; c++)
        color.rgb[c] = clamp(color.rgb[c] + amount, 0, UINT8_MAX);
    return color;
}

static Color from_444(int packed)
{
    return (Color){{17 * (packed >> 8), 17 * (packed >> 4 & 15), 17 * (packed & 15)}};
}

/* The differential mode's second colour, which may overflow its five bits. */
static int second_channel(uint64_t word, unsigned c)
{
    return field(word, 63 - 8 * c, 59 - 8 * c) + (int)sign_extend(word >> (56 - 8 * c), 3);
}

static Palette two_halves(uint64_t word, bool is_differential, bool is_opaque)
{
    static const int MODIFIERS[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                        {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    Palette palette;
    for (unsigned half = 0; half < 2; half++) {
        Color base;
        for (unsigned c = 0; c < 3; c++) {
            unsigned top = 63 - 8 * c;
            if (is_differential)
                base.rgb[c] = extend(half ? second_channel(word, c) : field(word, top, top - 4), 5, 8);
            else
                base.rgb[c] = extend(field(word, top - 4 * half, top - 4 * half - 3), 4, 8);
        }
        const int *modifiers = MODIFIERS[field(word, 39 - 3 * half, 37 - 3 * half)];
        for (unsigned i = 0; i < 4; i++) {
            int amount = is_opaque || i % 2 ? modifiers[i % 2] : 0;
            palette.colors[half][i] = brighten(base, i < 2 ? amount : -amount);
        }
    }
    return palette;
}

static const int DISTANCES[] = {3, 6, 11, 16, 23, 32, 41, 64};

static Palette one_palette(Color a, Color b, Color c, Color d)
{
    return (Palette){{{a, b, c, d}, {a, b, c, d}}};
}

static Palette t_mode(uint64_t word)
{
    Color first = from_444(gather(word >> 48, 0x1bff)), second = from_444(field(word, 47, 36));
    int distance = DISTANCES[gather(word >> 32, 0xd)];
    return one_palette(first, brighten(second, distance), second, brighten(second, -distance));
}

static Palette h_mode(uint64_t word)
{
    int packed[] = {gather(word >> 44, 0x7f1b8), field(word, 46, 35)};
    int distance = DISTANCES[2 * gather(word >> 32, 0x5) + (packed[0] >= packed[1])];
    Color first = from_444(packed[0]), second = from_444(packed[1]);
    return one_palette(brighten(first, distance), brighten(first, -distance), brighten(second, distance),
                       brighten(second, -distance));
}

/* The colours at the origin, and four texels to its right and below it, have 6, 7 and 6 bits. */
static void planar_mode(uint64_t word, uint8_t texels[16][4])
{
    const int corners[] = {gather(word >> 32, 0x7f7f1b80), gather(word >> 19, 0xfbfff), field(word, 18, 0)};
    static const uint8_t LOWEST[] = {13, 6, 0}, BITS[] = {6, 7, 6};
    for (unsigned c = 0; c < 3; c++) {
        int at[3];
        for (unsigned i = 0; i < 3; i++)
            at[i] = extend(corners[i] >> LOWEST[c] & (int)low_mask(BITS[c]), BITS[c], 8);
        for (int i = 0; i < TEXELS; i++) {
            int quarters = i % 4 * (at[1] - at[0]) + i / 4 * (at[2] - at[0]) + 4 * at[0] + 2;
            texels[i][c] = (uint8_t)clamp(quarters / 4, 0, UINT8_MAX);
            texels[i][3] = UINT8_MAX;
        }
    }
}

void decode_etc2(const uint8_t *block, bool has_punch_through, uint8_t texels[16][4])
{
    uint64_t word = load_word(block);
    bool mode_bit = word >> DIFFERENTIAL_BIT & 1;
    bool is_differential = mode_bit || has_punch_through, is_opaque = mode_bit || !has_punch_through;
    /* The first channel that overflows selects one of the modes that ETC1 lacks. */
    unsigned overflow = is_differential ? 0 : 3;
    while (overflow < 3 && (unsigned)second_channel(word, overflow) < 32)
        overflow++;
    if (overflow == 2) {
        planar_mode(word, texels);
        return;
    }
    Palette palette;
    if (overflow == 3)
        palette = two_halves(word, is_differential, is_opaque);
    else
        palette = overflow ? h_mode(word) : t_mode(word);
    for (unsigned i = 0; i < TEXELS; i++) {
        int index = gather(word >> i, 0x10001);
        const Color *color = &palette.colors[(word >> FLIP_BIT & 1 ? i % 4 : i / 4) / 2][index];
        bool shows = is_opaque || index != TRANSPARENT_INDEX;
        for (unsigned c = 0; c < 3; c++)
            texels[by_row(i)][c] = shows ? (uint8_t)color->rgb[c] : 0;
        texels[by_row(i)][3] = shows ? UINT8_MAX : 0;
    }
}

/* The first four indices subtract these, and the others add one less. */
static int eac_modifier(uint64_t word, unsigned texel)
{
    static const uint8_t STEPS[16][4] = {
        {3, 6, 9, 15}, {3, 7, 10, 13}, {2, 5, 8, 13}, {2, 4, 6, 13}, {3, 6, 8, 12}, {3, 7, 9, 11},
        {4, 7, 8, 11}, {3, 5, 8, 11},  {2, 6, 8, 10}, {2, 5, 8, 10}, {2, 4, 8, 10}, {2, 5, 7, 10},
        {3, 4, 7, 10}, {1, 2, 3, 10},  {4, 6, 8, 9},  {3, 5, 7, 9},
    };
    int index = field(word, 47 - 3 * texel, 45 - 3 * texel), step = STEPS[field(word, 51, 48)][index % 4];
    return index < 4 ? -step : step - 1;
}

void decode_eac_alpha(const uint8_t *block, uint8_t texels[16][4])
{
    uint64_t word = load_word(block);
    for (unsigned i = 0; i < TEXELS; i++)
        texels[by_row(i)][3] =
            (uint8_t)clamp(block[0] + field(word, 55, 52) * eac_modifier(word, i), 0, UINT8_MAX);
}

void decode_eac(const uint8_t *block, bool is_signed, unsigned channel, uint16_t texels[16][4])
{
    uint64_t word = load_word(block);
    int base = is_signed ? 8 * MAX((int)sign_extend(block[0], 8), -127) : 8 * block[0] + 4;
    int scale = MAX(8 * field(word, 55, 52), 1);
    for (unsigned i = 0; i < TEXELS; i++) {
        int value = base + scale * eac_modifier(word, i), wide;
        if (!is_signed)
            wide = extend(clamp(value, 0, 2047), 11, 16);
        else
            wide = value < 0 ? -extend(MIN(-value, 1023), 10, 15) : extend(MIN(value, 1023), 10, 15);
        texels[by_row(i)][channel] = (uint16_t)wide;
    }
}
