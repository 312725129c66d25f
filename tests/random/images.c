/* Sampled images, storage images and texel buffers. Every filter is the nearest, sizes are powers of two, and
 * coordinates and levels keep clear of the lines between texels and between levels. */
#include "generator.h"

enum { SIDE = 8, LEVELS = 3, OWN_SIDE = 2 };

typedef struct Texture {
    uint32_t id, image_type, type; /* the last is of one descriptor */
    uint32_t descriptors, axes;    /* not counting the layer */
    const TexelFormat *format;
    Image image;
    bool is_storage;
} Texture;

/* Storage images take the first few, and sampled ones all. */
enum { STORAGE_FORMATS = 6 };
static const TexelFormat FORMATS[] = {
    {"R32_UINT", 0, SpvImageFormatR32ui},
    {"R32_UINT", 0, SpvImageFormatR32ui},
    {"R32G32_UINT", 0, SpvImageFormatRg32ui},
    {"R32G32B32A32_UINT", 0, SpvImageFormatRgba32ui},
    {"R16G16_UINT", 0, SpvImageFormatRg16ui},
    {"R8G8B8A8_UINT", 0, SpvImageFormatRgba8ui},
    {"R8G8B8A8_UNORM", 255, 0},
    {"B8G8R8A8_UNORM", 255, 0},
    {"R8G8_SNORM", 127, 0},
};
static const TexelFormat DEPTH = {"D16_UNORM", 1, 0}; /* only ever compared */

uint32_t digest_texel(Generator *g, uint32_t scale, uint32_t texel, uint32_t components)
{
    if (!scale)
        return digest(g, U32, texel, components);
    uint32_t type = vector_of(g, F32, components);
    texel = MAKE(g, components > 1 ? SpvOpVectorTimesScalar : SpvOpFMul, type, texel, real(g, F32, scale));
    return digest(g, F32, MAKE(g, SpvOpExtInst, type, g->glsl, GLSLstd450RoundEven, texel), components);
}

static void add_texture(Generator *g, bool is_storage)
{
    static const SpvDim dims[] = {
        [DIM_1D] = SpvDim1D, [DIM_2D] = SpvDim2D, [DIM_3D] = SpvDim3D, [DIM_BUFFER] = SpvDimBuffer};
    ImageDim dim = ONE_OF(g, DIM_1D, DIM_2D, DIM_2D, DIM_2D, DIM_3D, DIM_BUFFER);
    bool is_buffer = dim == DIM_BUFFER, has_sampler = !is_storage && !is_buffer;
    bool arrayed = dim <= DIM_2D && !below(g, 3);
    uint32_t side = is_storage ? OWN_SIDE : SIDE;
    Texture texture = {.axes = is_buffer ? 1 : 1 + dim - DIM_1D, .is_storage = is_storage};
    texture.format = has_sampler && dim == DIM_2D && !below(g, 5)
                         ? &DEPTH
                         : &FORMATS[below(g, is_storage ? STORAGE_FORMATS : COUNT_OF(FORMATS))];
    texture.image = (Image){.format = format_from_name(texture.format->name)->id,
                            .dim = dim,
                            .arrayed = arrayed,
                            .width = is_storage ? side * g->program.lanes : side,
                            .height = texture.axes > 1 ? side : 1,
                            .depth = texture.axes > 2 ? side : 1,
                            .layers = arrayed ? OWN_SIDE : 1,
                            .samples = 1,
                            .levels = has_sampler ? LEVELS : 1};
    texture.image_type = DECLARE(g, SpvOpTypeImage, 0, g->types[texture.format->scale ? F32 : U32], dims[dim],
                                 texture.format == &DEPTH, arrayed, 0, 1 + is_storage,
                                 is_storage ? texture.format->storage : SpvImageFormatUnknown);
    texture.type =
        has_sampler ? DECLARE(g, SpvOpTypeSampledImage, 0, texture.image_type) : texture.image_type;
    texture.descriptors = ONE_OF(g, 1, 1, 2, 4);
    uint32_t type = texture.descriptors == 1
                        ? texture.type
                        : DECLARE(g, SpvOpTypeArray, 0, texture.type, constant(g, U32, texture.descriptors));
    texture.id = global(g, SpvStorageClassUniformConstant, type, false);
    Descriptor descriptor = {
        .kind = has_sampler   ? RESOURCE_COMBINED_IMAGE_SAMPLER
                : !is_storage ? RESOURCE_UNIFORM_TEXEL_BUFFER
                : is_buffer   ? RESOURCE_STORAGE_TEXEL_BUFFER
                              : RESOURCE_STORAGE_IMAGE,
        .size = image_level_offset(&texture.image, texture.image.levels),
        .image = texture.image,
        .sampler = {.compare = texture.format == &DEPTH ? COMPARE_LESS : COMPARE_NEVER, .max_lod = LEVELS}};
    for (unsigned i = 0; i < 3; i++)
        descriptor.sampler.wrap[i] = ONE_OF(g, WRAP_REPEAT, WRAP_MIRROR, WRAP_EDGE);
    add_binding(g, texture.id, descriptor, texture.descriptors);
    PUSH(g->arena, g->textures, texture);
}

/* The first is sampled. */
void add_textures(Generator *g)
{
    for (uint32_t i = 0, count = 1 + below(g, 3); i < count; i++)
        add_texture(g, i && below(g, 3));
}

typedef struct Use {
    const Texture *texture;
    uint32_t pointer;
    Spread descriptor_spread, spread;
    unsigned depth;
} Use;

static Use use_of(Generator *g, const Texture *texture, Spread most, Spread spread, unsigned depth)
{
    Use use = {texture, texture->id, texture->descriptors > 1 ? at_most(g, most, 3) : UNIFORM, spread, depth};
    if (texture->descriptors > 1)
        use.pointer = mark_divergent(
            g, use.descriptor_spread,
            MAKE(g, SpvOpAccessChain, pointer_to(g, SpvStorageClassUniformConstant, texture->type),
                 texture->id, descriptor_index(g, texture->descriptors, use.descriptor_spread)));
    return use;
}

static uint32_t handle(Generator *g, Use use, bool with_sampler)
{
    uint32_t id =
        mark_divergent(g, use.descriptor_spread, MAKE(g, SpvOpLoad, use.texture->type, use.pointer));
    if (with_sampler || use.texture->type == use.texture->image_type)
        return id;
    return mark_divergent(g, use.descriptor_spread, MAKE(g, SpvOpImage, use.texture->image_type, id));
}

static uint32_t texel_type(Generator *g, const Texture *texture)
{
    return vector_of(g, texture->format->scale ? F32 : U32, 4);
}

static uint32_t coordinate(Generator *g, Use use, uint32_t axis, uint32_t side)
{
    uint32_t mask = (axis == use.texture->axes ? OWN_SIDE : side) - 1;
    return masked_word(g, at_most(g, use.spread, 5), axis ? 0 : use.depth, mask);
}

/* In a storage image, of one of the lane's own texels. */
static uint32_t whole_coordinates(Generator *g, Use use, uint32_t side)
{
    uint32_t parts[3] = {0}, count = use.texture->axes + use.texture->image.arrayed;
    for (uint32_t i = 0; i < count; i++)
        parts[i] = coordinate(g, use, i, side);
    if (use.texture->is_storage)
        parts[0] = MAKE(g, SpvOpIAdd, g->types[U32],
                        WITH_CONSTANT(g, SpvOpIMul, U32, load(g, U32, g->lane), side), parts[0]);
    return compose(g, SpvOpCompositeConstruct, U32, parts, count);
}

static uint32_t some_offset(Generator *g, const Texture *texture, int least, uint32_t range)
{
    uint32_t parts[3];
    for (uint32_t i = 0; i < texture->axes; i++)
        parts[i] = constant(g, U32, least + below(g, range));
    return compose(g, SpvOpConstantComposite, U32, parts, texture->axes);
}

static uint32_t fetch(Generator *g, Use use)
{
    uint32_t image = handle(g, use, false), type = texel_type(g, use.texture);
    if (use.texture->image.dim == DIM_BUFFER)
        return MAKE(g, SpvOpImageFetch, type, image, whole_coordinates(g, use, SIDE));
    if (below(g, 2))
        return MAKE(g, SpvOpImageFetch, type, image, whole_coordinates(g, use, SIDE / 2),
                    SpvImageOperandsLodMask, masked_word(g, use.spread, 0, 1));
    return MAKE(g, SpvOpImageFetch, type, image, whole_coordinates(g, use, SIDE / 2),
                SpvImageOperandsLodMask | SpvImageOperandsConstOffsetMask, constant(g, U32, 0),
                some_offset(g, use.texture, 0, SIDE / 2));
}

static uint32_t scaled(Generator *g, uint32_t word, double factor)
{
    return MAKE(g, SpvOpFMul, g->types[F32], MAKE(g, SpvOpConvertUToF, g->types[F32], word),
                real(g, F32, factor));
}

typedef enum Sampling { AT_LEVEL, BY_GRADIENTS, GATHERING, IMPLICITLY } Sampling;

/* Texel centres, but corners for a gather. For an implicit level the first goes up by 1, 2 or 4 texels from
 * pixel to pixel, and the others are the same for a whole quad. */
static uint32_t sample_coordinates(Generator *g, Use use, Sampling sampling)
{
    uint32_t parts[3], axes = use.texture->axes, count = axes + use.texture->image.arrayed;
    for (uint32_t i = 0; i < count; i++) {
        use.spread = sampling == IMPLICITLY ? (i < axes ? UNIFORM : DIVERGENT) : use.spread;
        uint32_t whole = coordinate(g, use, i, 2 * SIDE);
        if (sampling == IMPLICITLY && !i)
            whole =
                MAKE(g, SpvOpIAdd, g->types[U32], whole,
                     WITH_CONSTANT(g, SpvOpShiftLeftLogical, U32, load(g, U32, g->local_lane), below(g, 3)));
        parts[i] = scaled(g, whole, i < axes ? 1.0 / SIDE : 1);
        if (i < axes)
            parts[i] = MAKE(g, SpvOpFSub, g->types[F32], parts[i],
                            real(g, F32, (sampling == GATHERING ? 4 : 3.5) / SIDE));
    }
    return compose(g, SpvOpCompositeConstruct, F32, parts, count);
}

/* Of 1, 2 or 4 texels along the first axis. */
static uint32_t gradient(Generator *g, Use use)
{
    uint32_t zero = real(g, F32, 0), parts[3] = {zero, zero, zero};
    uint32_t exponent = WITH_CONSTANT(g, SpvOpUMod, U32, expression(g, U32, use.spread, 0).id, LEVELS);
    parts[0] =
        scaled(g, MAKE(g, SpvOpShiftLeftLogical, g->types[U32], constant(g, U32, 1), exponent), 1.0 / SIDE);
    return compose(g, SpvOpCompositeConstruct, F32, parts, use.texture->axes);
}

static uint32_t sample(Generator *g, Use use, Sampling sampling)
{
    static const SpvOp opcodes[][2] = {{SpvOpImageSampleExplicitLod, SpvOpImageSampleDrefExplicitLod},
                                       {SpvOpImageSampleExplicitLod, SpvOpImageSampleDrefExplicitLod},
                                       {SpvOpImageGather, SpvOpImageDrefGather},
                                       {SpvOpImageSampleImplicitLod, SpvOpImageSampleDrefImplicitLod}};
    bool compares = use.texture->format == &DEPTH, one = compares && sampling != GATHERING;
    List list = LIST(g, opcodes[sampling][compares], one ? g->types[F32] : texel_type(g, use.texture),
                     handle(g, use, true), sample_coordinates(g, use, sampling));
    if (compares)
        list.words[list.count++] = scaled(g, masked_word(g, use.spread, 0, 15), 1.0 / 16);
    else if (sampling == GATHERING)
        list.words[list.count++] = constant(g, U32, below(g, 4));
    uint32_t mask = list.count++;
    list.words[mask] = 0;
    if (sampling == BY_GRADIENTS) {
        list.words[mask] = SpvImageOperandsGradMask;
        list.words[list.count++] = gradient(g, use);
        list.words[list.count++] = gradient(g, use);
    } else if (sampling == AT_LEVEL || (sampling == IMPLICITLY && below(g, 2))) {
        list.words[mask] = sampling == AT_LEVEL ? SpvImageOperandsLodMask : SpvImageOperandsBiasMask;
        list.words[list.count++] =
            below(g, 3) ? scaled(g, masked_word(g, sampling == AT_LEVEL ? use.spread : UNIFORM, 0, 3), 1)
                        : real(g, F32, 0);
    }
    if (!below(g, 3)) {
        list.words[mask] |= SpvImageOperandsConstOffsetMask;
        list.words[list.count++] = some_offset(g, use.texture, -8, 16);
    }
    list.count -= !list.words[mask];
    return digest_texel(g, use.texture->format->scale, make_list(g, list), one ? 1 : 4);
}

static uint32_t size_of(Generator *g, Use use)
{
    uint32_t count = use.texture->axes + use.texture->image.arrayed, type = vector_of(g, U32, count);
    uint32_t image = handle(g, use, false);
    return digest(g, U32,
                  use.texture->image.levels == 1
                      ? MAKE(g, SpvOpImageQuerySize, type, image)
                      : MAKE(g, SpvOpImageQuerySizeLod, type, image, masked_word(g, use.spread, 0, 1)),
                  count);
}

static uint32_t read_storage(Generator *g, Use use)
{
    return digest(g, U32,
                  MAKE(g, SpvOpImageRead, texel_type(g, use.texture), handle(g, use, false),
                       whole_coordinates(g, use, OWN_SIDE)),
                  4);
}

uint32_t read_texture(Generator *g, Spread spread, unsigned depth)
{
    const Texture *texture = &g->textures.items[below(g, g->textures.count)];
    texture = texture->is_storage && !reads_back(g, spread) ? g->textures.items : texture;
    bool implicit = g->derivatives && g->place.converged && spread == DIVERGENT && below(g, 2);
    Use use = use_of(g, texture, implicit ? UNIFORM : spread, spread, depth);
    if (!below(g, 10))
        return size_of(g, use);
    if (texture->is_storage)
        return read_storage(g, use);
    if (texture->image.dim == DIM_BUFFER || (texture->format != &DEPTH && !below(g, 4)))
        return digest_texel(g, texture->format->scale, fetch(g, use), 4);
    return sample(g, use, implicit ? IMPLICITLY : below(g, texture->axes == 2 ? 3 : 2));
}

uint32_t access_texture(Generator *g)
{
    const Texture *texture = &g->textures.items[below(g, g->textures.count)];
    if (!texture->is_storage)
        return read_texture(g, DIVERGENT, 1);
    Use use = use_of(g, texture, DIVERGENT, DIVERGENT, 0);
    bool readable = reads_back(g, DIVERGENT);
    uint32_t before = readable && below(g, 2) ? read_storage(g, use) : constant(g, U32, 1);
    if (readable && texture->format->storage == SpvImageFormatR32ui && below(g, 2)) {
        uint32_t pointer = MAKE(g, SpvOpImageTexelPointer, pointer_to(g, SpvStorageClassImage, g->types[U32]),
                                use.pointer, whole_coordinates(g, use, OWN_SIDE), constant(g, U32, 0));
        before = MAKE(g, SpvOpIAdd, g->types[U32], before,
                      atomic_at(g, U32, mark_divergent(g, use.descriptor_spread, pointer)));
    } else {
        /* Its multiples must fit the channels. */
        uint32_t mask = (uint32_t)low_mask(format_from_id(texture->image.format)->channels[0].bits - 3);
        DO(g, SpvOpImageWrite, handle(g, use, false), whole_coordinates(g, use, OWN_SIDE),
           spread_out(g, U32, masked_word(g, below(g, 3), 1, mask), 4));
    }
    return readable && below(g, 2) ? MAKE(g, SpvOpIAdd, g->types[U32], before, read_storage(g, use)) : before;
}
