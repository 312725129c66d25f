/* Decoding descriptors, and the hardware's numbers for formats. */
#include "sim/amd/descriptors.h"

#include "amd/isa/buffer_formats.h"
#include "sim/amd/descriptor_fields.h"

enum { LAST_VULKAN_FORMAT = 130, GCN_IMAGE_NUMBER_SHIFT = 6 };

#define GCN_FIELDS                                                                                           \
    .swizzle = {63, 1}, .buffer_format = {111, 4}, .buffer_number = {108, 3}, .image_format = {52, 10},      \
    .width = {64, 14}, .numbering = NUMBERING_GCN
#define RDNA_FIELDS                                                                                          \
    .swizzle = {63, 1}, .buffer_format = {108, 7}, .buffer_level = {120, 1}, .oob_select = {124, 2},         \
    .image_format = {52, 9}, .width = {62, 14}, .image_level = {95, 1}, .numbering = NUMBERING_RDNA

const DescriptorFormat amdsim_descriptor_formats[AMD_GEN_COUNT] = {
    [AMD_GFX8] = {GCN_FIELDS, .element_size = {115, 2}, .last_array = {173, 13}, .records_are_bytes = true},
    [AMD_GFX9] = {GCN_FIELDS, .lacks_tiled_1d = true},
    [AMD_GFX10] = {RDNA_FIELDS},
    [AMD_GFX10_3] = {RDNA_FIELDS},
    [AMD_GFX11] = {.swizzle = {62, 2},
                   .buffer_format = {108, 6},
                   .oob_select = {124, 2},
                   .image_format = {52, 8},
                   .width = {62, 14},
                   .numbering = NUMBERING_RDNA3},
};

unsigned amdsim_channel_select(const Format *format, unsigned channel)
{
    if (format->channels[channel].bits)
        return SELECT_FIRST + amd_channel_position(format, channel);
    return channel == 3 ? SELECT_ONE : SELECT_ZERO;
}

uint32_t amdsim_format_selects(const Format *format)
{
    uint32_t selects = 0;
    for (unsigned i = 0; i < 4; i++)
        selects |= amdsim_channel_select(format, i) << SELECT_BITS * i;
    return selects;
}

BufferView amdsim_decode_buffer(AmdGen gen, const uint32_t words[4])
{
    const DescriptorFormat *fields = &amdsim_descriptor_formats[gen];
    uint64_t swizzle = get_field(words, fields->swizzle),
             element = fields->element_size.bits ? get_field(words, fields->element_size) : swizzle;
    BufferView view = {
        .address = get_field(words, BUFFER_ADDRESS),
        .stride = (uint32_t)get_field(words, STRIDE),
        .records = (uint32_t)get_field(words, RECORDS),
        .element_bytes = swizzle ? 2u << element : 0,
        .index_stride = 8u << get_field(words, INDEX_STRIDE),
        .adds_lane = get_field(words, ADD_TID),
        .check = (RangeCheck)get_field(words, fields->oob_select),
        .format = (uint32_t)(get_field(words, fields->buffer_format) | get_field(words, fields->buffer_number)
                                                                           << DATA_FORMAT_BITS),
    };
    for (unsigned i = 0; i < 4; i++)
        view.select[i] = get_field(words, SELECTS) >> SELECT_BITS * i & low_mask(SELECT_BITS);
    return view;
}

const Format *amdsim_decode_buffer_format(AmdGen gen, unsigned code)
{
    unsigned data, number;
    if (!amd_split_buffer_format(gen, code, &data, &number))
        return NULL;
    const uint8_t *bits = amd_data_formats[data].bits;
    FormatType floats = bits[0] < 16 ? FORMAT_UFLOAT : FORMAT_SFLOAT;
    return format_from_layout(number == AMD_NUMBER_FLOAT ? floats : (FormatType)number, bits);
}

/* The formats that only images have, with their codes by FormatNumbering. GCN's has the number format above
 * the data format. */
static const struct {
    FormatType type;
    uint8_t bits[4];
    uint16_t codes[NUMBERING_COUNT];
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

unsigned amdsim_image_format_code(AmdGen gen, const Format *format)
{
    const DescriptorFormat *fields = &amdsim_descriptor_formats[gen];
    uint8_t bits[4] = {0};
    for (unsigned i = 0; i < 4; i++)
        if (format->channels[i].bits)
            bits[amd_channel_position(format, i)] = format->channels[i].bits;
    for (size_t i = 0; i < COUNT_OF(image_formats); i++)
        if (image_formats[i].type == format->type && !memcmp(bits, image_formats[i].bits, sizeof(bits)))
            return image_formats[i].codes[fields->numbering];
    unsigned code = amd_buffer_format(gen, format);
    if (fields->numbering != NUMBERING_GCN)
        return code;
    return (code & low_mask(DATA_FORMAT_BITS)) | code >> DATA_FORMAT_BITS << GCN_IMAGE_NUMBER_SHIFT;
}

/* Prefers the Vulkan format that needs no swizzle. */
static void decode_image_format(AmdGen gen, unsigned code, uint32_t selects, Image *image)
{
    const Format *found = NULL;
    for (uint32_t id = 1;
         code && id <= LAST_VULKAN_FORMAT && !(found && amdsim_format_selects(found) == selects); id++) {
        const Format *format = format_from_id(id);
        if (format && amdsim_image_format_code(gen, format) == code &&
            (!found || amdsim_format_selects(format) == selects))
            found = format;
    }
    image->format = found ? found->id : 0;
    for (unsigned i = 0; found && amdsim_format_selects(found) != selects && i < 4; i++) {
        unsigned select = selects >> SELECT_BITS * i & low_mask(SELECT_BITS);
        image->swizzle[i] = select == SELECT_ONE ? SWIZZLE_ONE : SWIZZLE_ZERO;
        for (unsigned channel = 0; channel < 4 && select >= SELECT_FIRST; channel++)
            if (amdsim_channel_select(found, channel) == select)
                image->swizzle[i] = SWIZZLE_R + channel;
    }
}

Image amdsim_decode_image(AmdGen gen, const uint32_t words[8], AmdDim *dim)
{
    const DescriptorFormat *fields = &amdsim_descriptor_formats[gen];
    static const ImageDim dims[] = {
        DIM_1D, DIM_2D, DIM_3D, DIM_CUBE, DIM_1D, DIM_2D, DIM_2D_MULTISAMPLED, DIM_2D_MULTISAMPLED};
    *dim = (AmdDim)(get_field(words, TYPE) % FIRST_IMAGE_TYPE);
    uint32_t base = (uint32_t)get_field(words, BASE_LEVEL), last = (uint32_t)get_field(words, LAST_LEVEL);
    uint32_t depth = (uint32_t)get_field(words, DEPTH) + 1;
    bool multisampled = dims[*dim] == DIM_2D_MULTISAMPLED;
    Image image = {
        .address = get_field(words, IMAGE_ADDRESS) << ADDRESS_SHIFT,
        .dim = dims[*dim],
        .arrayed = *dim >= AMD_DIM_CUBE && *dim != AMD_DIM_2D_MSAA,
        .width = (uint32_t)get_field(words, fields->width) + 1,
        .height = (uint32_t)get_field(words, HEIGHT) + 1,
        .depth = *dim == AMD_DIM_3D ? depth : 1,
        .layers = *dim == AMD_DIM_3D ? 1 : depth,
        .samples = multisampled ? 1u << last : 1,
        .base_level = base,
        .levels = multisampled ? 1 : MAX(last, base) - base + 1,
    };
    if (get_field(words, TYPE) >= FIRST_IMAGE_TYPE)
        decode_image_format(gen, (unsigned)get_field(words, fields->image_format),
                            (uint32_t)get_field(words, SELECTS), &image);
    return image;
}

Sampler amdsim_decode_sampler(const uint32_t words[4])
{
    static const Wrap wraps[] = {WRAP_REPEAT, WRAP_MIRROR, WRAP_EDGE,   WRAP_MIRROR_EDGE,
                                 WRAP_BORDER, WRAP_BORDER, WRAP_BORDER, WRAP_BORDER};
    Sampler sampler = {
        .magnify = (Filter)(get_field(words, MAG_FILTER) & 1),
        .minify = (Filter)(get_field(words, MIN_FILTER) & 1),
        .mipmap = (Filter)(get_field(words, MIP_FILTER) / 2),
        .border = (Border)(get_field(words, BORDER) % 3),
        .compare = (Compare)get_field(words, COMPARE),
        .unnormalized = get_field(words, UNNORMALIZED),
        .min_lod = (float)get_field(words, MIN_LOD) / LOD_ONE,
        .max_lod = (float)get_field(words, MAX_LOD) / LOD_ONE,
        .lod_bias = (float)sign_extend(get_field(words, LOD_BIAS), LOD_BIAS.bits) / LOD_ONE,
    };
    for (uint8_t i = 0; i < 3; i++)
        sampler.wrap[i] = wraps[get_field(words, CLAMPS[i])];
    return sampler;
}
