/* Packing buffers, images and samplers into the fields that sim/amd/descriptor_fields.h names. */
#include "runtime/amd_descriptors.h"

#include "amd/isa/buffer_formats.h"
#include "sim/amd/descriptor_fields.h"

#include <math.h>

BufferView amd_raw_buffer_view(AmdGen gen, uint64_t address, uint64_t size)
{
    BufferView view = amdsim_decode_buffer(gen, (uint32_t[4]){[3] = amd_raw_buffer_word(gen)});
    view.address = address;
    view.records = round_up((uint32_t)MIN(size, UINT32_MAX - 3), 4);
    return view;
}

BufferView amd_typed_buffer_view(AmdGen gen, uint64_t address, uint64_t size, uint32_t stride,
                                 const Format *format)
{
    BufferView view = amd_raw_buffer_view(gen, address, size);
    view.stride = stride;
    view.format = amd_buffer_format(gen, format) ? amd_buffer_format(gen, format) : view.format;
    for (unsigned i = 0; i < 4; i++)
        view.select[i] = (uint8_t)amdsim_channel_select(format, i);
    if (stride && !amdsim_descriptor_formats[gen].records_are_bytes) {
        view.records = size < format->bytes ? 0 : (uint32_t)((size - format->bytes) / stride + 1);
        view.check = CHECK_INDEX;
    }
    return view;
}

void amd_write_buffer_descriptor(AmdGen gen, const BufferView *view, uint32_t words[4])
{
    const DescriptorFormat *fields = &amdsim_descriptor_formats[gen];
    uint32_t selects = 0;
    for (unsigned i = 0; i < 4; i++)
        selects |= view->select[i] << SELECT_BITS * i;
    unsigned element = view->element_bytes ? highest_bit(view->element_bytes) - 1 : 0;
    memset(words, 0, 4 * sizeof(*words));
    put_field(words, BUFFER_ADDRESS, view->address);
    put_field(words, STRIDE, view->stride);
    put_field(words, fields->swizzle, element);
    put_field(words, fields->element_size, element);
    put_field(words, RECORDS, view->records);
    put_field(words, SELECTS, selects);
    put_field(words, fields->buffer_format, view->format);
    put_field(words, fields->buffer_number, view->format >> DATA_FORMAT_BITS);
    put_field(words, INDEX_STRIDE, highest_bit(view->index_stride / 8));
    put_field(words, ADD_TID, view->adds_lane);
    put_field(words, fields->buffer_level, 1);
    put_field(words, fields->oob_select, view->check);
}

static AmdDim image_type(AmdGen gen, const Image *image, bool is_storage)
{
    if (image->dim == DIM_3D)
        return AMD_DIM_3D;
    if (image->dim == DIM_CUBE)
        return is_storage ? AMD_DIM_2D_ARRAY : AMD_DIM_CUBE;
    if (image->samples > 1)
        return image->arrayed ? AMD_DIM_2D_MSAA_ARRAY : AMD_DIM_2D_MSAA;
    if (image->dim == DIM_1D && !amdsim_descriptor_formats[gen].lacks_tiled_1d)
        return image->arrayed ? AMD_DIM_1D_ARRAY : AMD_DIM_1D;
    return image->arrayed ? AMD_DIM_2D_ARRAY : AMD_DIM_2D;
}

bool amd_write_image_descriptor(AmdGen gen, const Image *image, bool is_storage, uint32_t words[8])
{
    const DescriptorFormat *fields = &amdsim_descriptor_formats[gen];
    const Format *format = format_from_id(image->format);
    memset(words, 0, 8 * sizeof(*words));
    if (!format)
        return true;
    put_field(words, IMAGE_ADDRESS, image->address >> ADDRESS_SHIFT);
    put_field(words, fields->image_format, amdsim_image_format_code(gen, format));
    put_field(words, fields->width, image->width - 1);
    put_field(words, HEIGHT, image->height - 1);
    put_field(words, fields->image_level, 1);
    put_field(words, SELECTS, amdsim_format_selects(format));
    put_field(words, BASE_LEVEL, image->base_level);
    put_field(words, LAST_LEVEL,
              image->samples > 1 ? highest_bit(image->samples) : image->base_level + image->levels - 1);
    put_field(words, TYPE, FIRST_IMAGE_TYPE + image_type(gen, image, is_storage));
    put_field(words, DEPTH, (image->dim == DIM_3D ? image->depth : image->layers) - 1);
    put_field(words, fields->last_array, image->layers - 1);
    return amdsim_image_format_code(gen, format) &&
           (MAX(image->width, image->height) - 1) >> HEIGHT.bits == 0 &&
           (MAX(image->depth, image->layers) - 1) >> DEPTH.bits == 0;
}

static uint64_t fixed_point(float value, float lowest)
{
    return (uint64_t)(int64_t)(fminf(fmaxf(value, lowest), 15) * LOD_ONE);
}

void amd_write_sampler_descriptor(const Sampler *sampler, uint32_t words[4])
{
    static const uint8_t clamps[] = {
        [WRAP_REPEAT] = 0, [WRAP_MIRROR] = 1, [WRAP_EDGE] = 2, [WRAP_MIRROR_EDGE] = 3, [WRAP_BORDER] = 6};
    memset(words, 0, 4 * sizeof(*words));
    for (uint8_t i = 0; i < 3; i++)
        put_field(words, CLAMPS[i], clamps[sampler->wrap[i]]);
    put_field(words, COMPARE, sampler->compare);
    put_field(words, UNNORMALIZED, sampler->unnormalized);
    put_field(words, MIN_LOD, fixed_point(sampler->min_lod, 0));
    put_field(words, MAX_LOD, fixed_point(sampler->max_lod, 0));
    put_field(words, LOD_BIAS, fixed_point(sampler->lod_bias, -16));
    put_field(words, MAG_FILTER, sampler->magnify);
    put_field(words, MIN_FILTER, sampler->minify);
    put_field(words, MIP_FILTER, sampler->mipmap + 1);
    put_field(words, BORDER, sampler->border);
}
