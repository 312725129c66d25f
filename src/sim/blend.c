/* Vulkan's "The Framebuffer": blending, logic operations and the write mask. */
#include "sim/raster.h"
#include "sim/texel.h"
#include "support/bits.h"
#include "support/float_bits.h"

#include <math.h>

enum { ALPHA = 3, LARGEST_TEXEL = 32 };

typedef struct BlendInputs {
    float source[4], second[4], dest[4], constant[4];
} BlendInputs;

/* How a colour gets into one attachment. */
typedef struct ColorTarget {
    const RenderState *state;
    const ColorState *color;
    const Format *format;
    bool blends, has_logic_op;
} ColorTarget;

static float blend_factor(BlendFactor factor, const BlendInputs *in, unsigned c)
{
    const float factors[] = {
        0,
        1,
        in->source[c],
        1 - in->source[c],
        in->dest[c],
        1 - in->dest[c],
        in->source[ALPHA],
        1 - in->source[ALPHA],
        in->dest[ALPHA],
        1 - in->dest[ALPHA],
        in->constant[c],
        1 - in->constant[c],
        in->constant[ALPHA],
        1 - in->constant[ALPHA],
        c == ALPHA ? 1 : fminf(in->source[ALPHA], 1 - in->dest[ALPHA]),
        in->second[c],
        1 - in->second[c],
        in->second[ALPHA],
        1 - in->second[ALPHA],
    };
    return factors[factor];
}

static float blend_input(const Format *format, float value)
{
    if (format->type == FORMAT_UNORM || format->type == FORMAT_SRGB || format->type == FORMAT_SNORM)
        return fminf(fmaxf(value, format->type == FORMAT_SNORM ? -1 : 0), 1);
    return value;
}

/* A factor of zero leaves its term out, even if that is infinite. */
static float blend_term(float value, BlendFactor factor, const BlendInputs *in, unsigned c)
{
    return factor == BLEND_ZERO ? 0 : value * blend_factor(factor, in, c);
}

static void blend(const ColorTarget *target, const uint32_t first[4], const uint32_t second[4],
                  const uint8_t *bytes, uint32_t texel[4])
{
    BlendInputs in;
    texel_unpack(target->format, bytes, texel);
    for (unsigned c = 0; c < 4; c++) {
        in.source[c] = blend_input(target->format, f32_from_bits(first[c]));
        in.second[c] = blend_input(target->format, f32_from_bits(second[c]));
        in.constant[c] = blend_input(target->format, target->state->blend_constants[c]);
        in.dest[c] = f32_from_bits(texel[c]);
    }
    for (unsigned c = 0; c < 4; c++) {
        const Blend *equation = c == ALPHA ? &target->color->alpha : &target->color->color;
        float source = blend_term(in.source[c], equation->source, &in, c);
        float dest = blend_term(in.dest[c], equation->dest, &in, c);
        const float results[] = {source + dest, source - dest, dest - source, fminf(in.source[c], in.dest[c]),
                                 fmaxf(in.source[c], in.dest[c])};
        texel[c] = f32_to_bits(results[equation->op]);
    }
}

/* An operation's number is its truth table. */
static uint64_t apply_logic_op(uint32_t op, uint64_t source, uint64_t dest)
{
    const uint64_t minterms[] = {source & dest, source & ~dest, ~source & dest, ~source & ~dest};
    uint64_t result = 0;
    for (unsigned i = 0; i < COUNT_OF(minterms); i++)
        result |= op >> i & 1 ? minterms[i] : 0;
    return result;
}

static void write_sample(const ColorTarget *target, const Outputs *outputs, uint32_t slot, uint8_t *bytes)
{
    const Format *format = target->format;
    const uint32_t *texel = outputs->slots[slot];
    uint32_t blended[4], written = ~target->color->kept_channels & (uint32_t)low_mask(format->channel_count);
    if (target->blends) {
        blend(target, texel, outputs->slots[SLOT_SECOND_COLOR], bytes, blended);
        texel = blended;
    }
    if (written == low_mask(format->channel_count) && !target->has_logic_op) {
        texel_pack(format, texel, bytes);
        return;
    }
    uint8_t packed[LARGEST_TEXEL] = {0};
    texel_pack(format, texel, packed);
    for (; written; written &= written - 1) {
        FormatChannel channel = format->channels[lowest_bit(written)];
        uint64_t bits = texel_bits(packed, channel);
        if (target->has_logic_op)
            bits = apply_logic_op(target->state->logic_op, bits, texel_bits(bytes, channel));
        texel_set_bits(bytes, channel, bits);
    }
}

void write_colors(const Tile *tile, uint32_t slot)
{
    const FragmentBatch *batch = &tile->batch;
    const RenderState *state = &tile->raster->draw->state;
    const Surface *surface = &tile->surfaces.colors[slot];
    ColorTarget target = {state, &state->colors[slot], surface->format};
    target.blends = target.color->blend && !state->has_logic_op && !format_is_integer(target.format);
    target.has_logic_op = state->has_logic_op && target.format->type < FORMAT_SFLOAT;
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        for (uint32_t left = batch->fragments[lane].coverage; left; left &= left - 1) {
            uint8_t *bytes = surface_texel(surface, &batch->fragments[lane], lowest_bit(left));
            if (bytes)
                write_sample(&target, &batch->outputs[lane], slot, bytes);
        }
    }
}
