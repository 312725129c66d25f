/* BC6H and BC7, after "BPTC Compressed Texture Image Formats" in the Khronos Data Format Specification. The
 * figures of the partitions and of BC6H's layouts were taken from Mesa's copy of its tables. */
#include "vulkan/codecs/codecs.h"

#include "support/bits.h"

enum { TEXELS = 16, MAX_ENDPOINTS = 6, MAX_FIELDS = 24, HALF_SIGN = 0x8000 };

/* For two subsets and for three: each texel's subset. A letter marks a subset's anchor. */
// clang-format off
static const char PARTITIONS[2][64][TEXELS + 1] = {
    {
        "a01100110011001b", "a00100010001000b", "a11101110111011b", "a00100110011011b",
        "a00000010001001b", "a01101110111111b", "a00100110111111b", "a00000010011011b",
        "a00000000001001b", "a01101111111111b", "a00000010111111b", "a00000000001011b",
        "a00101111111111b", "a00000001111111b", "a00011111111111b", "a00000000000111b",
        "a00010001110111b", "a1b1000100000000", "a0000000b0001110", "a1b1001100010000",
        "a0b1000100000000", "a0001000b1001110", "a0000000b0001100", "a11100110011000b",
        "a0b1000100010000", "a0001000b0001100", "a1b0011001100110", "a0b1011001101100",
        "a0010111b1101000", "a0001111b1110000", "a1b1000110001110", "a0b1100110011100",
        "a10101010101010b", "a00011110000111b", "a10110b001011010", "a0110011b1001100",
        "a0b1110000111100", "a1010101b0101010", "a11010010110100b", "a10110101010010b",
        "a1b1001111001110", "a0010011b1001000", "a0b1001001001100", "a0b1101111011100",
        "a1b0100110010110", "a01111001100001b", "a11001101001100b", "a00001b001100000",
        "a10011b001000000", "a0b0011100100000", "a00000b001110010", "a0000100b1100100",
        "a11011001001001b", "a01101101100100b", "a1b0001110011100", "a0b1100111000110",
        "a11011001100100b", "a11000110011100b", "a11111101000000b", "a00110001110011b",
        "a00011110011001b", "a0b1001111110000", "a0b0001011101110", "a10001000111011b",
    },
    {
        "a01b00110221222c", "a00b0011c2112221", "a0002001c211221b", "a22c00220011011b",
        "a0000000b122112c", "a01b00110022002c", "a02c00221111111b", "a0110011c211221b",
        "a0000000b111222c", "a0001111b111222c", "a00011b12222222c", "a01200b20012001c",
        "a11201b20112011c", "a1220b220122012c", "a01b01121122122c", "a01b2001c2002220",
        "a00b00110112112c", "a11b0011c0012200", "a0001122b122112c", "a02c00220022111b",
        "a11b01110222022c", "a00b0001c2212221", "a00000b10122012c", "a0001100c2b02210",
        "a12c0b2200110000", "a0120012b122222c", "a11012c1b2210110", "a00001b012c11221",
        "a0221102b102002c", "a1100b102002222c", "a011012201c2001b", "a0002000c211222b",
        "a0000002b122122c", "a22c00220012001b", "a01b00120022022c", "a1200b2001c00120",
        "a00011b122c20000", "a1201201c0b20120", "a1202012bc010120", "a011220011c2001b",
        "a01111c22200001b", "a10b01012222222c", "a0000000c121212b", "a0221b220022112c",
        "a02c00110022001b", "a22012c10220122b", "a10122c22222010b", "a0002121c121212b",
        "a10b01010101222c", "a22c01110222011b", "a0021b120002111c", "a0002b122112211c",
        "a2220b110111022c", "a0021112b112000c", "a1100b100110222c", "a000000021b2211c",
        "a1100b102222222c", "a022001100b1002c", "a0221122b122002c", "a000000000002b1c",
        "a00c00010002000b", "a22212220222b22c", "a10b22222222222c", "a11b2011c2012220",
    },
};
// clang-format on

typedef struct BitReader {
    const uint8_t *block;
    unsigned at;
} BitReader;

static unsigned take(BitReader *reader, unsigned bits)
{
    unsigned value = 0;
    for (unsigned i = 0; i < bits; i++, reader->at++)
        value |= (reader->block[reader->at / 8] >> reader->at % 8 & 1u) << i;
    return value;
}

static const char *partition_of(unsigned subsets, unsigned number)
{
    return subsets == 1 ? "a000000000000000" : PARTITIONS[subsets - 2][number];
}

static unsigned subset_of(char mark)
{
    return (unsigned)(mark >= 'a' ? mark - 'a' : mark - '0');
}

/* The second endpoint's weight in 64ths, for each texel. An anchor's index has one bit fewer. */
static void take_weights(BitReader *reader, const char *partition, unsigned bits, int weights[TEXELS])
{
    unsigned last = (1u << bits) - 1;
    for (unsigned i = 0; i < TEXELS; i++)
        weights[i] = (int)((64 * take(reader, bits - (partition[i] >= 'a')) + last / 2) / last);
}

static int interpolate(int first, int second, int weight)
{
    return (first * (64 - weight) + second * weight + 32) >> 6;
}

/* All but the first are counts of bits. The last bit of an endpoint may be its own, or its subset's. */
typedef struct Bc7Mode {
    uint8_t subsets, partition, rotation, selection, color, alpha, own_last, shared_last, index, second_index;
} Bc7Mode;

static const Bc7Mode BC7_MODES[] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

static void take_bc7_endpoints(BitReader *reader, const Bc7Mode *mode, int endpoints[MAX_ENDPOINTS][4])
{
    unsigned count = 2 * mode->subsets, extra = mode->own_last + mode->shared_last, last = 0;
    for (unsigned c = 0; c < 4; c++)
        for (unsigned e = 0; e < count; e++)
            endpoints[e][c] = (int)take(reader, c == 3 ? mode->alpha : mode->color);
    for (unsigned e = 0; e < count; e++) {
        if (mode->own_last || e % 2 == 0)
            last = take(reader, extra);
        for (unsigned c = 0; c < 4; c++) {
            unsigned bits = (c == 3 ? mode->alpha : mode->color) + extra;
            unsigned high = ((unsigned)endpoints[e][c] << extra | last) << (8 - bits);
            endpoints[e][c] = c == 3 && !mode->alpha ? UINT8_MAX : (int)(high | high >> bits);
        }
    }
}

void decode_bc7(const uint8_t *block, uint8_t texels[16][4])
{
    memset(texels, 0, TEXELS * sizeof(*texels));
    if (!block[0])
        return;
    const Bc7Mode *mode = &BC7_MODES[lowest_bit(block[0])];
    BitReader reader = {block, lowest_bit(block[0]) + 1};
    const char *partition = partition_of(mode->subsets, take(&reader, mode->partition));
    unsigned rotation = take(&reader, mode->rotation), selection = take(&reader, mode->selection);
    int endpoints[MAX_ENDPOINTS][4] = {0}, weights[2][TEXELS];
    take_bc7_endpoints(&reader, mode, endpoints);
    take_weights(&reader, partition, mode->index, weights[0]);
    if (mode->second_index)
        take_weights(&reader, partition, mode->second_index, weights[1]);
    /* A rotation swaps alpha with a colour. */
    unsigned places[4] = {0, 1, 2, (rotation + 3) % 4};
    places[places[3]] = 3;
    for (unsigned i = 0; i < TEXELS; i++) {
        unsigned first = 2 * subset_of(partition[i]);
        for (unsigned c = 0; c < 4; c++) {
            int weight = weights[mode->second_index && (c == 3) != selection][i];
            texels[i][places[c]] = (uint8_t)interpolate(endpoints[first][c], endpoints[first + 1][c], weight);
        }
    }
}

/* A run of bits of one channel of an endpoint, in the order in which the block has them. */
typedef struct Bc6Field {
    uint8_t channel, endpoint, first, last;
    bool exists;
} Bc6Field;

// clang-format off
#define R(endpoint, first, last) {0, endpoint, first, last, true}
#define G(endpoint, first, last) {1, endpoint, first, last, true}
#define B(endpoint, first, last) {2, endpoint, first, last, true}

/* By mode. Those that have no row are reserved. */
static const Bc6Field BC6_LAYOUTS[32][MAX_FIELDS] = {
    [0] = {G(2, 4, 4), B(2, 4, 4), B(3, 4, 4), R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 4), G(3, 4, 4),
           G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1), B(2, 0, 3), R(2, 0, 4),
           B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)},
    [1] = {G(2, 5, 5), G(3, 4, 4), G(3, 5, 5), R(0, 0, 6), B(3, 0, 0), B(3, 1, 1), B(2, 4, 4), G(0, 0, 6),
           B(2, 5, 5), B(3, 2, 2), G(2, 4, 4), B(0, 0, 6), B(3, 3, 3), B(3, 5, 5), B(3, 4, 4), R(1, 0, 5),
           G(2, 0, 3), G(1, 0, 5), G(3, 0, 3), B(1, 0, 5), B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)},
    [2] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 4), R(0, 10, 10), G(2, 0, 3), G(1, 0, 3), G(0, 10, 10),
           B(3, 0, 0), G(3, 0, 3), B(1, 0, 3), B(0, 10, 10), B(3, 1, 1), B(2, 0, 3), R(2, 0, 4), B(3, 2, 2),
           R(3, 0, 4), B(3, 3, 3)},
    [3] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 9), G(1, 0, 9), B(1, 0, 9)},
    [6] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 3), R(0, 10, 10), G(3, 4, 4), G(2, 0, 3), G(1, 0, 4),
           G(0, 10, 10), G(3, 0, 3), B(1, 0, 3), B(0, 10, 10), B(3, 1, 1), B(2, 0, 3), R(2, 0, 3), B(3, 0, 0),
           B(3, 2, 2), R(3, 0, 3), G(2, 4, 4), B(3, 3, 3)},
    [7] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 8), R(0, 10, 10), G(1, 0, 8), G(0, 10, 10), B(1, 0, 8),
           B(0, 10, 10)},
    [10] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 3), R(0, 10, 10), B(2, 4, 4), G(2, 0, 3), G(1, 0, 3),
           G(0, 10, 10), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(0, 10, 10), B(2, 0, 3), R(2, 0, 3), B(3, 1, 1),
           B(3, 2, 2), R(3, 0, 3), B(3, 4, 4), B(3, 3, 3)},
    [11] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 7), R(0, 11, 10), G(1, 0, 7), G(0, 11, 10),
           B(1, 0, 7), B(0, 11, 10)},
    [14] = {R(0, 0, 8), B(2, 4, 4), G(0, 0, 8), G(2, 4, 4), B(0, 0, 8), B(3, 4, 4), R(1, 0, 4), G(3, 4, 4),
           G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1), B(2, 0, 3), R(2, 0, 4),
           B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)},
    [15] = {R(0, 0, 9), G(0, 0, 9), B(0, 0, 9), R(1, 0, 3), R(0, 15, 10), G(1, 0, 3), G(0, 15, 10),
           B(1, 0, 3), B(0, 15, 10)},
    [18] = {R(0, 0, 7), G(3, 4, 4), B(2, 4, 4), G(0, 0, 7), B(3, 2, 2), G(2, 4, 4), B(0, 0, 7), B(3, 3, 3),
           B(3, 4, 4), R(1, 0, 5), G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1),
           B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)},
    [22] = {R(0, 0, 7), B(3, 0, 0), B(2, 4, 4), G(0, 0, 7), G(2, 5, 5), G(2, 4, 4), B(0, 0, 7), G(3, 5, 5),
           B(3, 4, 4), R(1, 0, 4), G(3, 4, 4), G(2, 0, 3), G(1, 0, 5), G(3, 0, 3), B(1, 0, 4), B(3, 1, 1),
           B(2, 0, 3), R(2, 0, 4), B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)},
    [26] = {R(0, 0, 7), B(3, 1, 1), B(2, 4, 4), G(0, 0, 7), B(2, 5, 5), G(2, 4, 4), B(0, 0, 7), B(3, 5, 5),
           B(3, 4, 4), R(1, 0, 4), G(3, 4, 4), G(2, 0, 3), G(1, 0, 4), B(3, 0, 0), G(3, 0, 3), B(1, 0, 5),
           B(2, 0, 3), R(2, 0, 4), B(3, 2, 2), R(3, 0, 4), B(3, 3, 3)},
    [30] = {R(0, 0, 5), G(3, 4, 4), B(3, 0, 0), B(3, 1, 1), B(2, 4, 4), G(0, 0, 5), G(2, 5, 5), B(2, 5, 5),
           B(3, 2, 2), G(2, 4, 4), B(0, 0, 5), G(3, 5, 5), B(3, 3, 3), B(3, 5, 5), B(3, 4, 4), R(1, 0, 5),
           G(2, 0, 3), G(1, 0, 5), G(3, 0, 3), B(1, 0, 5), B(2, 0, 3), R(2, 0, 5), R(3, 0, 5)},
};
// clang-format on

typedef struct Bc6Endpoints {
    int values[4][3];
    unsigned bits[4][3];
} Bc6Endpoints;

static Bc6Endpoints take_bc6_fields(BitReader *reader, const Bc6Field *layout)
{
    Bc6Endpoints endpoints = {0};
    for (const Bc6Field *field = layout; field->exists; field++) {
        int step = field->first > field->last ? -1 : 1;
        for (int bit = field->first; bit != field->last + step; bit += step) {
            endpoints.values[field->endpoint][field->channel] |= (int)(take(reader, 1) << bit);
            endpoints.bits[field->endpoint][field->channel]++;
        }
    }
    return endpoints;
}

/* Widens a magnitude of `bits` bits to `wide`. */
static int widen(int value, unsigned bits, unsigned wide)
{
    if (bits >= 15 || !value)
        return value;
    return value >= (1 << bits) - 1 ? (1 << wide) - 1 : (2 * value + 1) << (wide - 1) >> bits;
}

/* An endpoint that is narrower than the first is a difference from it. */
static int unquantize(const Bc6Endpoints *endpoints, unsigned e, unsigned c, bool is_signed)
{
    unsigned bits = endpoints->bits[0][c];
    int value = endpoints->values[e][c];
    if (endpoints->bits[e][c] < bits)
        value =
            (endpoints->values[0][c] + (int)sign_extend(value, endpoints->bits[e][c])) & (int)low_mask(bits);
    if (!is_signed)
        return widen(value, bits, 16);
    value = (int)sign_extend(value, bits);
    return value < 0 ? -widen(-value, bits - 1, 15) : widen(value, bits - 1, 15);
}

static uint16_t to_half(int value, bool is_signed)
{
    if (!is_signed)
        return (uint16_t)(value * 31 >> 6);
    return (uint16_t)(value < 0 ? HALF_SIGN | -value * 31 >> 5 : value * 31 >> 5);
}

void decode_bc6h(const uint8_t *block, bool is_signed, uint16_t texels[16][4])
{
    BitReader reader = {block};
    const Bc6Field *layout = BC6_LAYOUTS[take(&reader, block[0] & 2 ? 5 : 2)];
    memset(texels, 0, TEXELS * sizeof(*texels));
    if (!layout->exists)
        return;
    Bc6Endpoints endpoints = take_bc6_fields(&reader, layout);
    bool has_two = endpoints.bits[2][0];
    const char *partition = has_two ? partition_of(2, take(&reader, 5)) : partition_of(1, 0);
    int weights[TEXELS];
    take_weights(&reader, partition, has_two ? 3 : 4, weights);
    for (unsigned i = 0; i < TEXELS; i++) {
        unsigned first = 2 * subset_of(partition[i]);
        for (unsigned c = 0; c < 3; c++) {
            int value = interpolate(unquantize(&endpoints, first, c, is_signed),
                                    unquantize(&endpoints, first + 1, c, is_signed), weights[i]);
            texels[i][c] = to_half(value, is_signed);
        }
    }
}
