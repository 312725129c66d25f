/* EXPECT, with Amber's default tolerances. A failure names the first place that is wrong. */
#include "amber/script.h"

#include "sim/texture.h"
#include "support/float_bits.h"

#include <inttypes.h>
#include <math.h>

static const AmberNumber VALUE_TOLERANCE = {.real = 1e-6, .is_percent = true},
                         COLOR_TOLERANCE = {.real = 0.002};

/* The bytes of the level that was last drawn to, and of those after it. */
typedef struct ShownBytes {
    const uint8_t *bytes;
    uint64_t size;
} ShownBytes;

static ShownBytes contents_of(Device *device, const AmberBuffer *buffer)
{
    uint64_t size = amber_buffer_size(buffer);
    uint64_t start = MIN(image_level_offset(&buffer->image, buffer->shown_level), size);
    return (ShownBytes){device_bytes(device, buffer->image.address, size) + start, size - start};
}

static AmberNumber number_of_bits(DataField field, uint64_t bits)
{
    unsigned width = 8 * field.bytes;
    if (field.number == NUMBER_FLOAT)
        return (AmberNumber){.integer = bits, .real = float_decode(bits, width)};
    if (field.number == NUMBER_SIGNED)
        return (AmberNumber){(uint64_t)sign_extend(bits, width), (double)sign_extend(bits, width), true};
    return (AmberNumber){bits & low_mask(width), (double)(bits & low_mask(width)), true};
}

static AmberNumber read_value(const uint8_t *bytes, DataField field)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + field.offset, field.bytes);
    return number_of_bits(field, bits);
}

static const char *spell(Context *context, DataField field, AmberNumber value)
{
    if (field.number == NUMBER_FLOAT)
        return format_string(context, "%.*g", field.bytes == 8 ? 17 : 9, value.real);
    if (value.real < 0)
        return format_string(context, "%" PRId64, (int64_t)value.integer);
    return format_string(context, "%" PRIu64, value.integer);
}

static AmberNumber tolerance_for(const AmberStep *step, uint32_t component, AmberNumber otherwise)
{
    uint32_t count = step->expect.tolerances.count;
    return count ? step->expect.tolerances.items[component < count ? component : 0] : otherwise;
}

/* A percentage is one of `base`. */
static double allowance(double base, AmberNumber tolerance)
{
    return tolerance.is_percent ? tolerance.real / 100 * fabs(base) : tolerance.real;
}

static bool is_near(double value, double base, AmberNumber tolerance)
{
    if (!isfinite(value) || !isfinite(base))
        return value == base || (isnan(value) && isnan(base));
    return fabs(value - base) <= allowance(base, tolerance);
}

/* Integers are compared as numbers, so one that its field cannot hold equals nothing there. */
static bool integer_holds(const AmberStep *step, uint32_t component, AmberNumber actual, AmberNumber expected)
{
    bool same_sign = (actual.real < 0) == (expected.real < 0);
    bool greater = same_sign ? actual.integer > expected.integer : expected.real < 0;
    bool less = same_sign ? actual.integer < expected.integer : actual.real < 0;
    if (!step->expect.tolerances.count)
        return compare_holds(step->expect.compare, greater, less);
    /* A double cannot tell large neighbours apart, but it can hold their difference. */
    uint64_t difference = greater ? actual.integer - expected.integer : expected.integer - actual.integer;
    double distance = same_sign ? (double)difference : fabs(actual.real - expected.real);
    return distance <= allowance(expected.real, tolerance_for(step, component, VALUE_TOLERANCE));
}

static bool value_holds(const AmberStep *step, uint32_t component, DataField field, AmberNumber actual,
                        AmberNumber expected)
{
    Compare compare = step->expect.compare;
    if (field.number != NUMBER_FLOAT)
        return integer_holds(step, component, actual, expected);
    if (compare == COMPARE_EQUAL || compare == COMPARE_NOT_EQUAL)
        return is_near(actual.real, expected.real, tolerance_for(step, component, VALUE_TOLERANCE)) ==
               (compare == COMPARE_EQUAL);
    return compare_holds(compare, actual.real, expected.real);
}

static void expect_values(Device *device, const AmberStep *step)
{
    static const char *const RELATIONS[] = {
        [COMPARE_LESS] = "less than ",       [COMPARE_EQUAL] = "",
        [COMPARE_LESS_EQUAL] = "at most ",   [COMPARE_GREATER] = "more than ",
        [COMPARE_NOT_EQUAL] = "other than ", [COMPARE_GREATER_EQUAL] = "at least "};
    Context *context = device->context;
    const AmberBuffer *buffer = step->buffer;
    ShownBytes contents = contents_of(device, buffer);
    for (uint32_t i = 0; i < step->expect.values.count; i++) {
        DataField field = amber_field(&buffer->type, i);
        field.offset += step->expect.position[0];
        if ((uint64_t)field.offset + field.bytes > contents.size)
            fail(context, STATUS_INVALID, "EXPECT reads byte %u of '%s', which has %" PRIu64, field.offset,
                 buffer->name, contents.size);
        AmberNumber actual = read_value(contents.bytes, field), expected = step->expect.values.items[i];
        bool fits = amber_fits(field, expected);
        if (fits && field.number != NUMBER_FLOAT)
            expected = number_of_bits(field, expected.integer);
        else if (fits && field.bytes < sizeof(double))
            expected.real = (float)expected.real;
        if (!value_holds(step, i % buffer->type.fields.count, field, actual, expected))
            fail(context, STATUS_INVALID,
                 "EXPECT failed: '%s' at index %u (byte %u): expected %s%s, actual %s", buffer->name, i,
                 field.offset, RELATIONS[step->expect.compare], spell(context, field, expected),
                 spell(context, field, actual));
    }
}

static void expect_color(Device *device, const AmberStep *step)
{
    const AmberBuffer *buffer = step->buffer;
    const Format *format = buffer->type.format;
    const uint32_t *start = step->expect.position, *size = step->expect.size;
    Image image = amber_view(buffer, buffer->shown_level);
    uint32_t extent[3];
    image_extent(&image, image.base_level, extent);
    if (start[0] + size[0] > extent[0] || start[1] + size[1] > extent[1])
        fail(device->context, STATUS_INVALID, "EXPECT reaches outside '%s', which is %u by %u", buffer->name,
             extent[0], extent[1]);
    if (!buffer->has_contents)
        fail(device->context, STATUS_INVALID, "EXPECT failed: nothing has been drawn to '%s'", buffer->name);
    for (uint32_t i = 0; i < size[0] * size[1]; i++) {
        TexelAddress at = {.coord = {(int32_t)(start[0] + i % size[0]), (int32_t)(start[1] + i / size[0])}};
        uint32_t texel[4];
        texture_load(&(Route){device}, &image, &at, texel);
        double actual[4], expected[4] = {0, 0, 0, UINT8_MAX};
        bool holds = true;
        for (uint32_t c = 0; c < 4; c++) {
            actual[c] = format_is_integer(format) ? texel[c] / 255.0 : f32_from_bits(texel[c]);
            expected[c] = c < step->expect.values.count ? step->expect.values.items[c].real : actual[c] * 255;
            if (c < format->channel_count)
                holds &= is_near(expected[c] / 255, actual[c], tolerance_for(step, c, COLOR_TOLERANCE));
        }
        if (!holds)
            fail(device->context, STATUS_INVALID,
                 "EXPECT failed: '%s' at index %d %d: expected %g %g %g %g, actual %g %g %g %g", buffer->name,
                 at.coord[0], at.coord[1], expected[0], expected[1], expected[2], expected[3],
                 actual[0] * 255, actual[1] * 255, actual[2] * 255, actual[3] * 255);
    }
}

/* The greatest over the channels of the earth mover's distance between two histograms, from 0 to 1. */
static double histogram_distance(const uint8_t *a, const uint8_t *b, uint64_t pixels)
{
    double greatest = 0;
    for (unsigned c = 0; c < 4; c++) {
        double surplus[256] = {0}, carried = 0, work = 0;
        for (uint64_t i = 0; i < pixels; i++) {
            surplus[a[4 * i + c]]++;
            surplus[b[4 * i + c]]--;
        }
        for (unsigned bin = 0; bin < 256; bin++) {
            carried += surplus[bin];
            work += fabs(carried);
        }
        greatest = fmax(greatest, work / 256 / (double)pixels);
    }
    return greatest;
}

static void expect_buffers(Device *device, const AmberStep *step)
{
    Context *context = device->context;
    const AmberType *type = &step->buffer->type;
    const char *name = step->buffer->name, *other = step->other->name;
    ShownBytes a = contents_of(device, step->buffer), b = contents_of(device, step->other);
    if (strcmp(type->name, step->other->type.name) != 0 || type->size != step->other->type.size ||
        a.size != b.size)
        fail(context, STATUS_INVALID, "'%s' and '%s' differ in type or size", name, other);
    if (!a.size)
        fail(context, STATUS_INVALID, "'%s' and '%s' are empty, so there is nothing to compare", name, other);

    uint64_t count = a.size / type->size * type->fields.count;
    double distance = 0;
    for (uint64_t i = 0; i < count; i++) {
        DataField field = amber_field(type, i);
        AmberNumber actual = read_value(a.bytes, field), expected = read_value(b.bytes, field);
        distance += (actual.real - expected.real) * (actual.real - expected.real);
        if (step->kind == STEP_EXPECT_SAME && actual.integer != expected.integer)
            fail(context, STATUS_INVALID,
                 "EXPECT failed: '%s' at index %" PRIu64 " (byte %u): expected %s as in '%s', actual %s",
                 name, i, field.offset, spell(context, field, expected), other,
                 spell(context, field, actual));
    }
    if (step->kind == STEP_EXPECT_SAME)
        return;
    bool rmse = step->kind == STEP_EXPECT_RMSE;
    if (!rmse && (type->size != 4 || type->fields.count != 4))
        fail(context, STATUS_INVALID, "histograms need four channels of 8 bits");
    distance = rmse ? sqrt(distance / (double)count) : histogram_distance(a.bytes, b.bytes, count / 4);
    if (!(distance <= step->expect.tolerances.items[0].real))
        fail(context, STATUS_INVALID,
             "EXPECT failed: the %s between '%s' and '%s': expected at most %g, actual %g",
             rmse ? "root mean square error" : "earth mover's distance", name, other,
             step->expect.tolerances.items[0].real, distance);
}

void amber_expect(Device *device, const AmberStep *step)
{
    if (step->kind == STEP_EXPECT_VALUES)
        expect_values(device, step);
    else if (step->kind == STEP_EXPECT_COLOR)
        expect_color(device, step);
    else
        expect_buffers(device, step);
}
