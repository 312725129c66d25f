/* The types of buffer elements, each flattened to a list of numbers at offsets by GLSL's layout rules. */
#include "amber/parser.h"

#include "support/bits.h"
#include "support/float_bits.h"

#include <math.h>
#include <stdio.h>

enum { VEC4_BYTES = 16, MAX_STRUCT_BYTES = 1 << 20, MAX_FIELDS = 1 << 22 };

typedef struct Struct {
    const char *name;
    AmberType layouts[2]; /* std430 and std140 */
} Struct;

static const struct Scalar {
    const char *name;
    uint8_t bits;
    FormatType type;
} SCALARS[] = {
    {"int8", 8, FORMAT_SINT},     {"int16", 16, FORMAT_SINT},    {"int32", 32, FORMAT_SINT},
    {"int64", 64, FORMAT_SINT},   {"uint8", 8, FORMAT_UINT},     {"uint16", 16, FORMAT_UINT},
    {"uint32", 32, FORMAT_UINT},  {"uint64", 64, FORMAT_UINT},   {"float16", 16, FORMAT_SFLOAT},
    {"float", 32, FORMAT_SFLOAT}, {"double", 64, FORMAT_SFLOAT},
};

static NumberKind number_kind(FormatType type)
{
    if (type == FORMAT_SINT || type == FORMAT_SNORM || type == FORMAT_SSCALED)
        return NUMBER_SIGNED;
    return type == FORMAT_SFLOAT ? NUMBER_FLOAT : NUMBER_UNSIGNED;
}

/* A script gives a format's numbers as raw bits, in memory order; a packed format is one number. */
static AmberType type_of_format(AmberParser *parser, const Format *format, PackingRule layout)
{
    Arena *arena = &parser->context->arena;
    AmberType type = {.name = format->name, .size = format->bytes, .format = format};
    uint32_t bytes = format->channels[0].bits / 8u;
    if (format->flags & FORMAT_PACKED || bytes == 3) {
        PUSH(arena, type.fields, (DataField){0, format->bytes, NUMBER_UNSIGNED});
    } else if (format->flags & FORMAT_DEPTH && format->flags & FORMAT_STENCIL) {
        PUSH(arena, type.fields, (DataField){0, bytes, number_kind(format->type)});
        PUSH(arena, type.fields, (DataField){bytes, 1, NUMBER_UNSIGNED});
    } else {
        for (uint32_t c = 0; c < format->channel_count; c++)
            PUSH(arena, type.fields, (DataField){c * bytes, bytes, number_kind(format->type)});
        if (format->channel_count == 3 && layout != LAYOUT_TIGHT)
            type.size += bytes;
    }
    type.alignment = type.size;
    return type;
}

static void add_fields(AmberParser *parser, AmberType *to, const AmberType *from, uint32_t offset)
{
    parser->fields += from->fields.count;
    if (parser->fields > MAX_FIELDS)
        parser_fail(parser, "the structs together hold more than the limit of %d numbers", MAX_FIELDS / 2);
    for (uint32_t i = 0; i < from->fields.count; i++) {
        DataField field = from->fields.items[i];
        field.offset += offset;
        PUSH(&parser->context->arena, to->fields, field);
    }
}

/* `column_stride` is 0 for the layout's own. */
static AmberType numeric_type(AmberParser *parser, const char *name, PackingRule layout,
                              uint32_t column_stride)
{
    char inner[16] = "", columns[2] = "1", rows[2] = "1";
    int end = 0;
    if (!strncmp(name, "mat", 3))
        (void)sscanf(name, "mat%1[234]x%1[234]<%15[a-z0-9]>%n", columns, rows, inner, &end);
    else if (!strncmp(name, "vec", 3))
        (void)sscanf(name, "vec%1[234]<%15[a-z0-9]>%n", rows, inner, &end);
    else
        (void)sscanf(name, "%15[a-z0-9]%n", inner, &end);
    const struct Scalar *scalar = SCALARS;
    while (scalar < SCALARS + COUNT_OF(SCALARS) && strcmp(scalar->name, inner) != 0)
        scalar++;
    bool array = !strcmp(name + end, "[]"), matrix = columns[0] != '1';
    if (!end || scalar == SCALARS + COUNT_OF(SCALARS) || (name[end] && !array))
        parser_fail(parser, "unknown data type '%s'", name);

    uint8_t bits[4] = {0};
    memset(bits, scalar->bits, (size_t)(rows[0] - '0'));
    AmberType column = type_of_format(parser, format_from_layout(scalar->type, bits), layout);
    if (layout == LAYOUT_STD140 && (array || matrix))
        column.size = column.alignment = round_up(column.size, VEC4_BYTES);
    if (!matrix)
        return column;
    if (column_stride && column_stride < LAST(column.fields).offset + LAST(column.fields).bytes)
        parser_fail(parser, "a MATRIX_STRIDE of %u is less than a column", column_stride);
    AmberType type = {.name = name, .alignment = column.alignment};
    for (char c = '0'; c < columns[0]; c++, type.size += column_stride ? column_stride : column.size)
        add_fields(parser, &type, &column, type.size);
    return type;
}

AmberType data_type_named(AmberParser *parser, const char *name, PackingRule layout)
{
    const Struct *declared = find_named(&parser->structs, name);
    if (declared && !declared->layouts[0].size)
        parser_fail(parser, "the struct '%s' contains itself", name);
    if (declared)
        return declared->layouts[layout == LAYOUT_STD140];
    const Format *format = format_from_name(name);
    return format ? type_of_format(parser, format, layout) : numeric_type(parser, name, layout, 0);
}

static void parse_member(AmberParser *parser, AmberType layouts[2])
{
    const char *type_name = parse_word(parser, "a type");
    parse_word(parser, "a name for the member");
    uint32_t given_offset = UINT32_MAX, matrix_stride = 0;
    for (;;) {
        if (accept_word(parser, "OFFSET"))
            given_offset = parse_uint32(parser, 0, MAX_STRUCT_BYTES);
        else if (!strncmp(type_name, "mat", 3) && accept_word(parser, "MATRIX_STRIDE"))
            matrix_stride = parse_uint32(parser, 1, MAX_STRUCT_BYTES);
        else
            break;
    }
    for (PackingRule layout = LAYOUT_STD430; layout <= LAYOUT_STD140; layout++) {
        AmberType *type = &layouts[layout];
        AmberType member = matrix_stride ? numeric_type(parser, type_name, layout, matrix_stride)
                                         : data_type_named(parser, type_name, layout);
        uint32_t used = type->fields.count ? LAST(type->fields).offset + LAST(type->fields).bytes : 0;
        uint32_t offset = given_offset == UINT32_MAX ? round_up(type->size, member.alignment) : given_offset;
        if (layout == LAYOUT_STD430 && offset < used)
            parser_fail(parser, "the member at OFFSET %u overlaps the one before it", offset);
        add_fields(parser, type, &member, offset);
        /* A scalar may follow in the padding of a three-component vector. */
        type->size = offset + (member.format ? member.format->bytes : member.size);
        type->alignment = MAX(type->alignment, member.alignment);
        if (type->size > MAX_STRUCT_BYTES)
            parser_fail(parser, "a struct may have at most %d bytes", MAX_STRUCT_BYTES);
    }
}

void parse_struct(AmberParser *parser, void *owner)
{
    (void)owner;
    Struct *declared = parse_definition(parser, &parser->structs, sizeof(Struct), "struct");
    uint32_t stride = accept_word(parser, "STRIDE") ? parse_uint32(parser, 1, MAX_STRUCT_BYTES) : 0;
    AmberType layouts[2] = {{.name = declared->name}, {.name = declared->name, .alignment = VEC4_BYTES}};
    for (end_line(parser); in_block(parser); end_line(parser))
        parse_member(parser, layouts);
    if (!layouts[0].size)
        parser_fail(parser, "the struct '%s' has no members", declared->name);
    if (stride && stride < layouts[0].size)
        parser_fail(parser, "the members of '%s' do not fit its STRIDE", declared->name);
    for (unsigned i = 0; i < 2; i++) {
        layouts[i].size =
            stride ? MAX(stride, layouts[i].size) : round_up(layouts[i].size, layouts[i].alignment);
        declared->layouts[i] = layouts[i];
    }
}

DataField amber_field(const AmberType *type, uint64_t index)
{
    DataField field = type->fields.items[index % type->fields.count];
    field.offset += (uint32_t)(index / type->fields.count) * type->size;
    return field;
}

AmberNumber parse_value(AmberParser *parser, DataField field)
{
    AmberNumber value = parse_number(parser);
    if (field.number != NUMBER_FLOAT && !value.is_integer)
        parser_fail(parser, "expected an integer, not %g", value.real);
    if (value.is_percent)
        parser_fail(parser, "only a TOLERANCE can be a percentage");
    return value;
}

bool amber_fits(DataField field, AmberNumber value)
{
    unsigned width = 8 * field.bytes;
    if (field.number == NUMBER_FLOAT)
        return !isfinite(value.real) ||
               isfinite(float_decode(float_encode(value.real, width, ROUND_EVEN), width));
    bool is_signed = field.number == NUMBER_SIGNED;
    if (value.real < 0 && value.integer)
        return is_signed && (uint64_t)sign_extend(value.integer, width) == value.integer;
    return value.integer <= low_mask(width - (is_signed && !value.is_hex));
}

bool data_fits(DataField field, AmberNumber value)
{
    DataField other = field;
    if (field.number != NUMBER_FLOAT)
        other.number = field.number == NUMBER_SIGNED ? NUMBER_UNSIGNED : NUMBER_SIGNED;
    return amber_fits(field, value) || amber_fits(other, value);
}

void require_fit(const AmberParser *parser, DataField field, AmberNumber value)
{
    if (!data_fits(field, value))
        parser_fail(parser, "%.*g does not fit %s of %u bits", value.is_integer ? 20 : 9, value.real,
                    field.number == NUMBER_FLOAT ? "a float" : "an integer", 8 * field.bytes);
}

void write_value(uint8_t *bytes, DataField field, AmberNumber value)
{
    uint64_t bits = value.integer;
    /* Amber makes a half by truncating a float, and scripts' expected values rest on that. */
    if (field.number == NUMBER_FLOAT && field.bytes == 2)
        bits = float_encode((float)value.real, 16, ROUND_ZERO);
    else if (field.number == NUMBER_FLOAT)
        bits = float_encode(value.real, 8 * field.bytes, ROUND_EVEN);
    memcpy(bytes + field.offset, &bits, field.bytes);
}
