/* Types, each with its size as scalars, as leaves and in workgroup memory. Sizes saturate at NONE. */
#include "spirv/reader.h"

static uint32_t saturate(uint64_t size)
{
    return (uint32_t)MIN(size, NONE);
}

static uint32_t align_up(uint32_t size, uint32_t align)
{
    return saturate(((uint64_t)size + align - 1) / align * align);
}

static void make_scalar(DataType *type, unsigned bits)
{
    type->base = type->kind;
    type->bits = (uint8_t)bits;
    type->length = type->scalars = type->leaves = 1;
    type->natural_size = type->natural_align = bits == 1 ? 4 : bits / 8;
}

/* See handle_values.c. */
static void make_handle(DataType *type)
{
    make_scalar(type, 32);
    type->length = type->scalars = type->kind == TYPE_SAMPLED_IMAGE ? 4 : 2;
    type->natural_size *= type->length;
}

static void make_number(Reader *r, DataType *type)
{
    uint32_t bits = spv_word(r, 2);
    if (!is_power_of_two(bits) || bits < (type->kind == TYPE_INT ? 8 : 16) || bits > 64 ||
        (type->kind == TYPE_FLOAT && r->length > 3))
        spv_fail(r, STATUS_UNSUPPORTED, "this %u-bit type is not supported", bits);
    make_scalar(type, bits);
    type->is_signed = type->kind == TYPE_INT && spv_word(r, 3);
}

static const DataType *part(Reader *r, DataType *whole, uint32_t operand)
{
    const DataType *type = spv_type(r, operand);
    spv_require(r, type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION, "a part of it is not data");
    if (type->depth >= MAX_TYPE_DEPTH)
        spv_fail(r, STATUS_LIMIT, "types nest more than %d deep", MAX_TYPE_DEPTH);
    whole->depth = (uint8_t)MAX(whole->depth, type->depth + 1);
    return type;
}

static void make_sequence(Reader *r, DataType *type)
{
    const DataType *element = type->element = part(r, type, 2);
    if (r->opcode != SpvOpTypeRuntimeArray) {
        type->length = type->kind == TYPE_ARRAY ? spv_constant(r, spv_word(r, 3)) : spv_word(r, 3);
        spv_require(r, type->length && type->length <= INT32_MAX, "the length is not positive");
    }
    type->scalars = type->length ? saturate((uint64_t)type->length * element->scalars) : NONE;
    type->natural_size = type->length ? saturate((uint64_t)type->length * element->natural_size) : NONE;
    type->natural_align = element->natural_align;
    type->leaves = element->leaves;
    type->sharing = element->sharing;
    if (type->kind == TYPE_ARRAY)
        return;
    spv_require(r, type->length >= 2 && type->length <= 4, "the length must be 2, 3 or 4");
    type->bits = element->bits;
    if (type->kind == TYPE_MATRIX) {
        spv_require(r, element->kind == TYPE_VECTOR && element->base == TYPE_FLOAT,
                    "a column must hold floats");
        return;
    }
    spv_require(r, element->kind <= TYPE_FLOAT, "a component must be a scalar");
    type->base = element->kind;
    type->is_signed = element->is_signed;
    if (type->length != 3)
        type->natural_align = MIN(type->natural_size, 16);
}

static void make_struct(Reader *r, DataType *type)
{
    type->length = r->length - 2;
    type->members = NEW_ARRAY(r->arena, Member, type->length);
    type->scalars = 0;
    spv_spend(r, type->length * 4);
    for (uint32_t i = 0; i < type->length; i++) {
        const DataType *inner = part(r, type, 2 + i);
        uint32_t offset = align_up(type->natural_size, inner->natural_align);
        type->members[i] = (Member){.type = inner,
                                    .first_scalar = type->scalars,
                                    .first_leaf = type->leaves,
                                    .natural_offset = offset};
        type->scalars = saturate((uint64_t)type->scalars + inner->scalars);
        type->leaves = saturate((uint64_t)type->leaves + inner->leaves);
        type->natural_size = saturate((uint64_t)offset + inner->natural_size);
        type->natural_align = MAX(type->natural_align, inner->natural_align);
    }
    type->natural_size = align_up(type->natural_size, type->natural_align);
}

static void make_image(Reader *r, DataType *type)
{
    /* The VkFormat of each SpvImageFormat. */
    static const uint8_t formats[] = {0,  109, 97,  100, 37, 38, 103, 83,  122, 76, 91, 64,  77, 16,
                                      70, 9,   92,  78,  17, 71, 10,  108, 96,  42, 99, 102, 82, 21,
                                      75, 14,  107, 95,  41, 98, 68,  101, 81,  20, 74, 13};
    const DataType *texel = spv_type(r, 2);
    uint32_t format = spv_word(r, 8), dim = r->words[3];
    bool multisampled = r->words[6];
    spv_require(r, texel->kind == TYPE_INT || texel->kind == TYPE_FLOAT, "the sampled type is not a number");
    if (dim == SpvDimRect || dim > SpvDimSubpassData)
        spv_refuse(r, "image dimension", NAMES_Dim, dim);
    if (format >= COUNT_OF(formats))
        spv_refuse(r, "image format", NAMES_ImageFormat, format);
    if (texel->bits == 64)
        spv_refuse(r, "capability", NAMES_Capability, SpvCapabilityInt64ImageEXT);
    type->is_attachment = dim == SpvDimSubpassData;
    type->dim = dim == SpvDimBuffer ? DIM_BUFFER : type->is_attachment ? DIM_2D : (ImageDim)dim;
    type->arrayed = r->words[5];
    spv_require(r, !multisampled || type->dim == DIM_2D, "only a 2D image can be multisampled");
    spv_require(r, !type->arrayed || (type->dim != DIM_3D && dim < SpvDimBuffer), "it cannot have layers");
    if (multisampled)
        type->dim = DIM_2D_MULTISAMPLED;
    type->is_storage = r->words[7] == 2 && !type->is_attachment;
    type->number = texel->kind == TYPE_FLOAT ? NUMBER_FLOAT
                   : texel->is_signed        ? NUMBER_SIGNED
                                             : NUMBER_UNSIGNED;
    type->format = formats[format];
}

static DataType *new_type(Reader *r, TypeKind kind)
{
    spv_spend(r, sizeof(DataType) / sizeof(Value *));
    DataType *type = NEW(r->arena, DataType);
    *type = (DataType){.kind = kind, .id = r->words[1], .scalars = NONE, .natural_align = 1};
    if (kind == TYPE_POINTER) {
        make_scalar(type, 64);
        type->storage = spv_word(r, 2);
    }
    return type;
}

void spv_forward_pointer(Reader *r)
{
    Id *id = spv_id(r, spv_word(r, 1));
    spv_require(r, !id->declared, "it follows the type's declaration");
    *id = (Id){.kind = ID_TYPE, .annotations = id->annotations, .defined_type = new_type(r, TYPE_POINTER)};
}

void spv_declare_type(Reader *r)
{
    const Id *id = &r->ids[r->words[1]];
    DataType *type = id->kind ? id->defined_type : new_type(r, r->row->detail);
    spv_require(r, type->kind == r->row->detail, "it was announced as a pointer");
    switch (type->kind) {
    case TYPE_VOID:
        type->scalars = 0;
        break;
    case TYPE_BOOL:
        make_scalar(type, 1);
        break;
    case TYPE_INT:
    case TYPE_FLOAT:
        make_number(r, type);
        break;
    case TYPE_VECTOR:
    case TYPE_MATRIX:
    case TYPE_ARRAY:
        make_sequence(r, type);
        break;
    case TYPE_STRUCT:
        make_struct(r, type);
        break;
    case TYPE_POINTER:
        type->element = spv_type(r, 3);
        break;
    case TYPE_IMAGE:
        make_image(r, type);
        break;
    case TYPE_SAMPLED_IMAGE:
        type->element = spv_type(r, 2);
        spv_require(r, type->element->kind == TYPE_IMAGE, "it needs an image type");
        break;
    default:
        break;
    }
    if (spv_is_handle(type))
        make_handle(type);
    Decorations decorations =
        spv_decorations(r, r->words[1], type->members, type->members ? type->length : 0);
    for (uint32_t i = 0; type->members && i < type->length; i++)
        type->sharing |=
            type->members[i].type->sharing | (type->members[i].decorations.has & DECORATED_SHARING);
    type->decorated = decorations.has;
    type->stride = decorations.values[DECOR_ARRAY_STRIDE];
    r->result = (Id){.kind = ID_TYPE, .defined_type = type};
}

/* Front ends declare a struct again for each layout, and mix signed and unsigned integers. */
bool spv_same_shape(Reader *r, const DataType *a, const DataType *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->base != b->base || a->bits != b->bits || a->length != b->length ||
        a->storage != b->storage)
        return false;
    spv_spend(r, 1);
    for (uint32_t i = 0; a->kind == TYPE_STRUCT && i < a->length; i++) {
        if (!spv_same_shape(r, a->members[i].type, b->members[i].type))
            return false;
    }
    return (a->kind != TYPE_ARRAY && a->kind != TYPE_MATRIX) || spv_same_shape(r, a->element, b->element);
}

void spv_require_value(Reader *r, const DataType *type)
{
    if (type->scalars > MAX_VALUE_SCALARS)
        spv_fail(r, STATUS_LIMIT, "a value is unsized, or has more than %d scalars", MAX_VALUE_SCALARS);
}

static void list_widths(Reader *r, const DataType *type, uint8_t *widths)
{
    spv_spend(r, 1);
    if (type->bits) {
        memset(widths, type->bits, type->scalars);
        return;
    }
    for (uint32_t i = 0; i < type->length; i++) {
        if (type->kind == TYPE_STRUCT)
            list_widths(r, type->members[i].type, widths + type->members[i].first_scalar);
        else
            list_widths(r, type->element, widths + i * type->element->scalars);
    }
}

const uint8_t *spv_widths(Reader *r, const DataType *type)
{
    if (type->bits && type->scalars == 1)
        return &type->bits;
    spv_require_value(r, type);
    uint8_t *widths = RAW_ARRAY(r->arena, uint8_t, type->scalars);
    list_widths(r, type, widths);
    return widths;
}
