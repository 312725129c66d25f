/* Image views, buffer views and samplers, as the Images and Samplers that descriptors are written from. */
#include "vulkan/images.h"

#include "sim/blocks.h"

static uint32_t count_within(Context *context, uint32_t first, uint32_t count, uint32_t total,
                             const char *what)
{
    if (count == VK_REMAINING_MIP_LEVELS)
        count = total - first;
    if (first >= total || !count || count > total - first)
        fail(context, STATUS_INVALID, "the view's %s are not within the image's %u", what, total);
    return count;
}

/* Makes one level an image of its own. Its slices become layers, and its blocks may become texels. */
static void isolate_level(Image *plane, uint32_t level, bool takes_blocks)
{
    SliceShape shape = image_slice_shape(plane, level);
    uint32_t extent[3];
    image_extent(plane, level, extent);
    plane->address += image_level_offset(plane, level);
    plane->width = takes_blocks ? shape.columns : extent[0];
    plane->height = takes_blocks ? shape.rows : extent[1];
    *(plane->dim == DIM_3D ? &plane->depth : &plane->layers) = extent[2];
    plane->base_level = 0;
    plane->levels = 1;
}

static Image view_plane(Context *context, const VkImageViewCreateInfo *info, Image plane, VkFormat format)
{
    static const ImageDim DIMS[] = {DIM_1D, DIM_2D, DIM_3D, DIM_CUBE, DIM_1D, DIM_2D, DIM_CUBE};
    const VkImageSubresourceRange *range = &info->subresourceRange;
    ImageDim dim = plane.samples > 1 ? DIM_2D_MULTISAMPLED : DIMS[info->viewType % COUNT_OF(DIMS)];
    bool takes_blocks = plane.compression && !block_format(format);
    uint32_t block_bytes = image_slice_shape(&plane, 0).block_bytes;
    plane.levels = count_within(context, range->baseMipLevel, range->levelCount, plane.levels, "levels");
    plane.base_level = range->baseMipLevel;
    if (takes_blocks || (plane.dim == DIM_3D && dim != DIM_3D))
        isolate_level(&plane, plane.base_level, takes_blocks);
    if (plane.dim == DIM_3D && dim != DIM_3D) {
        plane.layers = plane.depth;
        plane.depth = 1;
    }
    plane.dim = dim;
    plane.arrayed = info->viewType >= VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    set_image_format(context, &plane, format);
    if (image_slice_shape(&plane, 0).block_bytes != block_bytes)
        fail(context, STATUS_INVALID, "the view's format is not as large as the image's");

    uint32_t layers = count_within(context, range->baseArrayLayer, range->layerCount, plane.layers, "layers");
    plane.address += image_slice_offset(&plane, 0, range->baseArrayLayer);
    plane.layers = layers;
    if (layers == 1)
        plane.layer_pitch = 0;
    return plane;
}

static void add_swizzle(Image *image, VkComponentMapping mapping)
{
    const VkComponentSwizzle wanted[] = {mapping.r, mapping.g, mapping.b, mapping.a};
    const Image before = *image;
    for (unsigned c = 0; c < 4; c++) {
        Swizzle swizzle = (Swizzle)MIN(wanted[c], VK_COMPONENT_SWIZZLE_A);
        if (swizzle >= SWIZZLE_R)
            image->swizzle[c] = image_swizzle(&before, swizzle - SWIZZLE_R);
        else if (swizzle != SWIZZLE_IDENTITY)
            image->swizzle[c] = swizzle;
    }
}

VkResult shoal_CreateImageView(Call *call, VkDevice device, const VkImageViewCreateInfo *info,
                               VkImageView *made)
{
    VkImageView view = *made = NEW_OBJECT(call, VkImageView, NULL);
    bool is_color = aspect_format(info->image->format, VK_IMAGE_ASPECT_COLOR_BIT);
    view->format = is_color ? info->format : info->image->format;
    for (unsigned i = 0; i < PLANE_COUNT; i++) {
        const Image *plane = &info->image->planes[i];
        if (!plane->format)
            continue;
        view->planes[i] = view_plane(&call->context, info, *plane, is_color ? info->format : plane->format);
        view->layers = view->planes[i].layers;
    }
    view->image = view->planes[info->subresourceRange.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT];
    add_swizzle(&view->image, info->components);
    return VK_SUCCESS;
}

VkResult shoal_CreateBufferView(Call *call, VkDevice device, const VkBufferViewCreateInfo *info,
                                VkBufferView *made)
{
    const Format *format = format_from_id(info->format);
    if (!format)
        call_fail(call, VK_ERROR_FORMAT_NOT_SUPPORTED, "there are no texel buffers of VkFormat %u",
                  info->format);
    *made = NEW_OBJECT(call, VkBufferView, NULL);
    (*made)->image = (Image){
        .address = info->buffer->address + info->offset,
        .format = format->id,
        .dim = DIM_BUFFER,
        .width = (uint32_t)(buffer_range(info->buffer, info->offset, info->range) / format->bytes),
        .height = 1,
        .depth = 1,
        .layers = 1,
        .samples = 1,
        .levels = 1,
    };
    return VK_SUCCESS;
}

VkResult shoal_CreateSampler(Call *call, VkDevice device, const VkSamplerCreateInfo *info, VkSampler *made)
{
    const VkSamplerReductionModeCreateInfo *reduction =
        FIND_CHAINED(info, SAMPLER_REDUCTION_MODE_CREATE_INFO);
    const VkSamplerAddressMode modes[] = {info->addressModeU, info->addressModeV, info->addressModeW};
    *made = NEW_OBJECT(call, VkSampler, NULL);
    Sampler *sampler = &(*made)->sampler;
    *sampler = (Sampler){
        .magnify = info->magFilter != VK_FILTER_NEAREST,
        .minify = info->minFilter != VK_FILTER_NEAREST,
        .mipmap = info->mipmapMode != VK_SAMPLER_MIPMAP_MODE_NEAREST,
        /* Vulkan has each colour twice, for floats and for integers. */
        .border = (Border)MIN(info->borderColor / 2, BORDER_CUSTOM),
        .compare = info->compareEnable ? (Compare)info->compareOp : COMPARE_NEVER,
        .unnormalized = info->unnormalizedCoordinates,
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .lod_bias = info->mipLodBias,
        .reduction = reduction ? (Reduction)reduction->reductionMode : REDUCTION_AVERAGE,
        .has_cube_seams = info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT,
    };
    for (unsigned i = 0; i < 3; i++)
        sampler->wrap[i] = (Wrap)MIN(modes[i], VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE);
    const VkSamplerCustomBorderColorCreateInfoEXT *custom =
        FIND_CHAINED(info, SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
    if (custom)
        memcpy(sampler->custom_border, custom->customBorderColor.uint32, sizeof(sampler->custom_border));
    while (info->anisotropyEnable && sampler->anisotropy_log2 < MAX_ANISOTROPY_LOG2 &&
           (float)(2 << sampler->anisotropy_log2) <= info->maxAnisotropy)
        sampler->anisotropy_log2++;
    return VK_SUCCESS;
}

VkResult shoal_CreateSamplerYcbcrConversion(Call *call, VkDevice device,
                                            const VkSamplerYcbcrConversionCreateInfo *info,
                                            VkSamplerYcbcrConversion *made)
{
    call_fail(call, VK_ERROR_FEATURE_NOT_PRESENT, "samplerYcbcrConversion is not offered");
}
