/* Field positions are those of the manuals' "Buffer Resource", "Image Resource" and "Image Sampler" tables.
 * Images are linear and packed, so the tiling and pitch fields stay zero. */
#include "sim/amd/descriptors.h"
#include "amd/isa/buffer_formats.h"

#include <math.h>

typedef struct Place {
    uint8_t first, bits;
} Place;

/* clang-format off */
#define EVERY_GEN(first, bits) {{first, bits}, {first, bits}, {first, bits}, {first, bits}, {first, bits}}
#define GCN_RDNA(a, b, c, d) {{a, b}, {a, b}, {c, d}, {c, d}, {c, d}}
typedef const Place Field[AMD_GEN_COUNT];

static Field BUFFER_ADDRESS = EVERY_GEN(0, 48), STRIDE = EVERY_GEN(48, 14), RECORDS = EVERY_GEN(64, 32),
    SELECTS = EVERY_GEN(96, 12), INDEX_STRIDE = EVERY_GEN(117, 2), ADD_TID = EVERY_GEN(119, 1),
    SWIZZLE = {{63, 1}, {63, 1}, {63, 1}, {63, 1}, {62, 2}},
    ELEMENT_SIZE = {{115, 2}},
    BUFFER_NUMBER = GCN_RDNA(108, 3, 0, 0),
    BUFFER_FORMAT = {{111, 4}, {111, 4}, {108, 7}, {108, 7}, {108, 6}},
    BUFFER_LEVEL = {[AMD_GFX10] = {120, 1}, {120, 1}},
    OOB_SELECT = GCN_RDNA(0, 0, 124, 2);

static Field IMAGE_ADDRESS = EVERY_GEN(0, 40), HEIGHT = EVERY_GEN(78, 14), BASE_LEVEL = EVERY_GEN(108, 4),
    LAST_LEVEL = EVERY_GEN(112, 4), TYPE = EVERY_GEN(124, 4), DEPTH = EVERY_GEN(128, 13),
    IMAGE_FORMAT = {{52, 10}, {52, 10}, {52, 9}, {52, 9}, {52, 8}},
    WIDTH = GCN_RDNA(64, 14, 62, 14),
    IMAGE_LEVEL = {[AMD_GFX10] = {95, 1}, {95, 1}},
    LAST_ARRAY = {{173, 13}};

static const Place CLAMP = {0, 3}, COMPARE = {12, 3}, UNNORMALIZED = {15, 1}, MIN_LOD = {32, 12}, MAX_LOD = {44, 12},
    LOD_BIAS = {64, 14}, MAG_FILTER = {84, 2}, MIN_FILTER = {86, 2}, MIP_FILTER = {90, 2}, BORDER = {126, 2};
/* clang-format on */

enum { FIRST_IMAGE_TYPE = 8, ADDRESS_SHIFT = 8, LOD_ONE = 256, LAST_VULKAN_FORMAT = 130 };

static void put(uint32_t *words, Place place, uint64_t value)
{
    for (unsigned i = 0; i < place.bits; i++)
        words[(place.first + i) / 32] |= (uint32_t)(value >> i & 1) << (place.first + i) % 32;
}

static uint64_t get(const uint32_t *words, Place place)
{
    unsigned at = place.first / 32, shift = place.first % 32;
    uint64_t pair = words[at] | (shift + place.bits > 32 ? (uint64_t)words[at + 1] << 32 : 0);
    return pair >> shift & low_mask(place.bits);
}

static unsigned select_of(const Format *format, unsigned channel)
{
    if (format->channels[channel].bits)
        return SELECT_FIRST + amd_channel_position(format, channel);
    return channel == 3 ? SELECT_ONE : SELECT_ZERO;
}

static uint32_t selects_of(const Format *format)
{
    return select_of(format, 0) | select_of(format, 1) << 3 | select_of(format, 2) << 6 |
           select_of(format, 3) << 9;
}

BufferView amdsim_raw_buffer(AmdGen gen, uint64_t address, uint64_t size)
{
    BufferView view = amdsim_decode_buffer(gen, (uint32_t[4]){[3] = amd_raw_buffer_word(gen)});
    view.address = address;
    view.records = round_up((uint32_t)MIN(size, UINT32_MAX - 3), 4);
    return view;
}

BufferView amdsim_typed_buffer(AmdGen gen, uint64_t address, uint64_t size, uint32_t stride,
                               const Format *format)
{
    BufferView view = amdsim_raw_buffer(gen, address, size);
    view.stride = stride;
    view.format = amd_buffer_format(gen, format) ? amd_buffer_format(gen, format) : view.format;
    for (unsigned i = 0; i < 4; i++)
        view.select[i] = (uint8_t)select_of(format, i);
    /* gfx803 counts bytes whatever the stride. */
    if (stride && gen > AMD_GFX8) {
        view.records = size < format->bytes ? 0 : (uint32_t)((size - format->bytes) / stride + 1);
        view.check = CHECK_INDEX;
    }
    return view;
}

void amdsim_encode_buffer(AmdGen gen, const BufferView *view, uint32_t words[4])
{
    const uint8_t *select = view->select;
    unsigned element = view->element_bytes ? highest_bit(view->element_bytes) - 1 : 0;
    memset(words, 0, 4 * sizeof(*words));
    put(words, BUFFER_ADDRESS[gen], view->address);
    put(words, STRIDE[gen], view->stride);
    put(words, SWIZZLE[gen], element);
    put(words, ELEMENT_SIZE[gen], element);
    put(words, RECORDS[gen], view->records);
    put(words, SELECTS[gen], select[0] | select[1] << 3 | select[2] << 6 | select[3] << 9);
    put(words, BUFFER_FORMAT[gen], view->format);
    put(words, BUFFER_NUMBER[gen], view->format >> 4);
    put(words, INDEX_STRIDE[gen], highest_bit(view->index_stride / 8));
    put(words, ADD_TID[gen], view->adds_lane);
    put(words, BUFFER_LEVEL[gen], 1);
    put(words, OOB_SELECT[gen], view->check);
}

BufferView amdsim_decode_buffer(AmdGen gen, const uint32_t words[4])
{
    uint64_t swizzle = get(words, SWIZZLE[gen]),
             element = gen == AMD_GFX8 ? get(words, ELEMENT_SIZE[gen]) : swizzle;
    BufferView view = {
        .address = get(words, BUFFER_ADDRESS[gen]),
        .stride = (uint32_t)get(words, STRIDE[gen]),
        .records = (uint32_t)get(words, RECORDS[gen]),
        .element_bytes = swizzle ? 2u << element : 0,
        .index_stride = 8u << get(words, INDEX_STRIDE[gen]),
        .adds_lane = get(words, ADD_TID[gen]),
        .check = (RangeCheck)get(words, OOB_SELECT[gen]),
        .format = (uint32_t)(get(words, BUFFER_FORMAT[gen]) | get(words, BUFFER_NUMBER[gen]) << 4),
    };
    for (unsigned i = 0; i < 4; i++)
        view.select[i] = get(words, SELECTS[gen]) >> 3 * i & 7;
    return view;
}

const Format *amdsim_decode_buffer_format(AmdGen gen, unsigned code)
{
    unsigned data, number;
    if (!amd_split_buffer_format(gen, code, &data, &number))
        return NULL;
    const uint8_t *bits = amd_data_formats[data].bits;
    return format_from_layout(number != AMD_NUMBER_FLOAT ? (FormatType)number
                              : bits[0] < 16             ? FORMAT_UFLOAT
                                                         : FORMAT_SFLOAT,
                              bits);
}

/* The formats that only images have, with their codes on GCN (the number format above bit 6), gfx10 and
 * gfx11. */
static const struct {
    FormatType type;
    uint8_t bits[4];
    uint16_t codes[3];
} image_formats[] = {
    {FORMAT_SRGB, {8}, {1 | 9 << 6, 128, 64}},
    {FORMAT_SRGB, {8, 8}, {3 | 9 << 6, 129, 65}},
    {FORMAT_SRGB, {8, 8, 8, 8}, {10 | 9 << 6, 130, 66}},
    {FORMAT_UFLOAT, {9, 9, 9}, {24 | 7 << 6, 132, 67}},
    {FORMAT_UNORM, {5, 6, 5}, {16, 133, 68}},
    {FORMAT_UNORM, {5, 5, 5, 1}, {17, 134, 69}},
    {FORMAT_UNORM, {1, 5, 5, 5}, {18, 135, 70}},
    {FORMAT_UNORM, {4, 4, 4, 4}, {19, 136, 71}},
};

static unsigned image_format_code(AmdGen gen, const Format *format)
{
    uint8_t bits[4] = {0};
    for (unsigned i = 0; i < 4; i++)
        if (format->channels[i].bits)
            bits[amd_channel_position(format, i)] = format->channels[i].bits;
    for (size_t i = 0; i < COUNT_OF(image_formats); i++)
        if (image_formats[i].type == format->type && !memcmp(bits, image_formats[i].bits, sizeof(bits)))
            return image_formats[i].codes[(gen >= AMD_GFX10) + (gen >= AMD_GFX11)];
    unsigned code = amd_buffer_format(gen, format);
    return gen < AMD_GFX10 ? (code & 15) | code >> 4 << 6 : code;
}

static AmdDim image_type(AmdGen gen, const Image *image, bool is_storage)
{
    if (image->dim == DIM_3D)
        return AMD_DIM_3D;
    if (image->dim == DIM_CUBE)
        return is_storage ? AMD_DIM_2D_ARRAY : AMD_DIM_CUBE;
    if (image->samples > 1)
        return image->arrayed ? AMD_DIM_2D_MSAA_ARRAY : AMD_DIM_2D_MSAA;
    /* gfx900 has no tiled 1D layouts, so drivers make such images 2D. */
    if (image->dim == DIM_1D && gen != AMD_GFX9)
        return image->arrayed ? AMD_DIM_1D_ARRAY : AMD_DIM_1D;
    return image->arrayed ? AMD_DIM_2D_ARRAY : AMD_DIM_2D;
}

bool amdsim_encode_image(AmdGen gen, const Image *image, bool is_storage, uint32_t words[8])
{
    const Format *format = format_from_id(image->format);
    memset(words, 0, 8 * sizeof(*words));
    if (!format)
        return true;
    put(words, IMAGE_ADDRESS[gen], image->address >> ADDRESS_SHIFT);
    put(words, IMAGE_FORMAT[gen], image_format_code(gen, format));
    put(words, WIDTH[gen], image->width - 1);
    put(words, HEIGHT[gen], image->height - 1);
    put(words, IMAGE_LEVEL[gen], 1);
    put(words, SELECTS[gen], selects_of(format));
    put(words, BASE_LEVEL[gen], image->base_level);
    put(words, LAST_LEVEL[gen],
        image->samples > 1 ? highest_bit(image->samples) : image->base_level + image->levels - 1);
    put(words, TYPE[gen], FIRST_IMAGE_TYPE + image_type(gen, image, is_storage));
    put(words, DEPTH[gen], (image->dim == DIM_3D ? image->depth : image->layers) - 1);
    put(words, LAST_ARRAY[gen], image->layers - 1);
    return image_format_code(gen, format) &&
           (MAX(image->width, image->height) - 1) >> HEIGHT[gen].bits == 0 &&
           (MAX(image->depth, image->layers) - 1) >> DEPTH[gen].bits == 0;
}

/* Prefers the Vulkan format that needs no swizzle. */
static void decode_image_format(AmdGen gen, unsigned code, uint32_t selects, Image *image)
{
    const Format *found = NULL;
    for (uint32_t id = 1; code && id <= LAST_VULKAN_FORMAT && !(found && selects_of(found) == selects);
         id++) {
        const Format *format = format_from_id(id);
        if (format && image_format_code(gen, format) == code && (!found || selects_of(format) == selects))
            found = format;
    }
    image->format = found ? found->id : 0;
    for (unsigned i = 0; found && selects_of(found) != selects && i < 4; i++) {
        unsigned select = selects >> 3 * i & 7;
        image->swizzle[i] = select == SELECT_ONE ? SWIZZLE_ONE : SWIZZLE_ZERO;
        for (unsigned channel = 0; channel < 4 && select >= SELECT_FIRST; channel++)
            if (select_of(found, channel) == select)
                image->swizzle[i] = SWIZZLE_R + channel;
    }
}

Image amdsim_decode_image(AmdGen gen, const uint32_t words[8], AmdDim *dim)
{
    static const ImageDim dims[] = {
        DIM_1D, DIM_2D, DIM_3D, DIM_CUBE, DIM_1D, DIM_2D, DIM_2D_MULTISAMPLED, DIM_2D_MULTISAMPLED};
    *dim = (AmdDim)(get(words, TYPE[gen]) % FIRST_IMAGE_TYPE);
    uint32_t base = (uint32_t)get(words, BASE_LEVEL[gen]), last = (uint32_t)get(words, LAST_LEVEL[gen]);
    uint32_t depth = (uint32_t)get(words, DEPTH[gen]) + 1;
    bool multisampled = dims[*dim] == DIM_2D_MULTISAMPLED;
    Image image = {
        .address = get(words, IMAGE_ADDRESS[gen]) << ADDRESS_SHIFT,
        .dim = dims[*dim],
        .arrayed = *dim >= AMD_DIM_CUBE && *dim != AMD_DIM_2D_MSAA,
        .width = (uint32_t)get(words, WIDTH[gen]) + 1,
        .height = (uint32_t)get(words, HEIGHT[gen]) + 1,
        .depth = *dim == AMD_DIM_3D ? depth : 1,
        .layers = *dim == AMD_DIM_3D ? 1 : depth,
        .samples = multisampled ? 1u << last : 1,
        .base_level = base,
        .levels = multisampled ? 1 : MAX(last, base) - base + 1,
    };
    if (get(words, TYPE[gen]) >= FIRST_IMAGE_TYPE)
        decode_image_format(gen, (unsigned)get(words, IMAGE_FORMAT[gen]), (uint32_t)get(words, SELECTS[gen]),
                            &image);
    return image;
}

static uint64_t fixed_point(float value, float lowest)
{
    return (uint64_t)(int64_t)(fminf(fmaxf(value, lowest), 15) * LOD_ONE);
}

void amdsim_encode_sampler(const Sampler *sampler, uint32_t words[4])
{
    static const uint8_t clamps[] = {
        [WRAP_REPEAT] = 0, [WRAP_MIRROR] = 1, [WRAP_EDGE] = 2, [WRAP_MIRROR_EDGE] = 3, [WRAP_BORDER] = 6};
    memset(words, 0, 4 * sizeof(*words));
    for (uint8_t i = 0; i < 3; i++)
        put(words, (Place){i * CLAMP.bits, CLAMP.bits}, clamps[sampler->wrap[i]]);
    put(words, COMPARE, sampler->compare);
    put(words, UNNORMALIZED, sampler->unnormalized);
    put(words, MIN_LOD, fixed_point(sampler->min_lod, 0));
    put(words, MAX_LOD, fixed_point(sampler->max_lod, 0));
    put(words, LOD_BIAS, fixed_point(sampler->lod_bias, -16));
    put(words, MAG_FILTER, sampler->magnify);
    put(words, MIN_FILTER, sampler->minify);
    put(words, MIP_FILTER, sampler->mipmap + 1);
    put(words, BORDER, sampler->border);
}

Sampler amdsim_decode_sampler(const uint32_t words[4])
{
    static const Wrap wraps[] = {WRAP_REPEAT, WRAP_MIRROR, WRAP_EDGE,   WRAP_MIRROR_EDGE,
                                 WRAP_BORDER, WRAP_BORDER, WRAP_BORDER, WRAP_BORDER};
    Sampler sampler = {
        .magnify = (Filter)(get(words, MAG_FILTER) & 1),
        .minify = (Filter)(get(words, MIN_FILTER) & 1),
        .mipmap = (Filter)(get(words, MIP_FILTER) / 2),
        .border = (Border)(get(words, BORDER) % 3),
        .compare = (Compare)get(words, COMPARE),
        .unnormalized = get(words, UNNORMALIZED),
        .min_lod = (float)get(words, MIN_LOD) / LOD_ONE,
        .max_lod = (float)get(words, MAX_LOD) / LOD_ONE,
        .lod_bias = (float)sign_extend(get(words, LOD_BIAS), LOD_BIAS.bits) / LOD_ONE,
    };
    for (uint8_t i = 0; i < 3; i++)
        sampler.wrap[i] = wraps[get(words, (Place){i * CLAMP.bits, CLAMP.bits})];
    return sampler;
}
