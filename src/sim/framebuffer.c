/* Vulkan's "Fragment Operations" and "The Framebuffer": the depth and stencil tests come before the shader
 * only if it asks for that, and blending comes last. */
#include "sim/fixed_function.h"
#include "sim/raster.h"
#include "sim/texel.h"
#include "sim/texture.h"
#include "support/float_bits.h"

#include <math.h>

static uint8_t *attachment_texel(const Tile *tile, const Image *image, uint32_t lane, uint32_t sample)
{
    const Fragment *fragment = &tile->batch.fragments[lane];
    TexelAddress address = {.coord = {(int32_t)fragment->x, (int32_t)fragment->y}, .sample = (int32_t)sample};
    return texture_texel(tile->core->core.device, image, &address);
}

static bool writes_slot(const Tile *tile, uint32_t slot)
{
    return tile->raster->fragment->slots_written >> slot & 1;
}

static float sample_depth(const Tile *tile, uint32_t lane, uint32_t sample)
{
    const Fragment *fragment = &tile->batch.fragments[lane];
    float position[2];
    sample_position(tile->batch.samples, sample, position);
    return (float)plane_at(&tile->batch.primitive->depth, fragment->x + (double)position[0],
                           fragment->y + (double)position[1]);
}

static uint32_t update_stencil(const StencilFace *face, StencilOp op, uint32_t old, uint32_t reference)
{
    const uint32_t results[] = {
        [STENCIL_KEEP] = old,
        [STENCIL_ZERO] = 0,
        [STENCIL_REPLACE] = reference,
        [STENCIL_INCREMENT_CLAMP] = MIN(old + 1, UINT8_MAX),
        [STENCIL_DECREMENT_CLAMP] = MAX(old, 1) - 1,
        [STENCIL_INVERT] = ~old,
        [STENCIL_INCREMENT_WRAP] = old + 1,
        [STENCIL_DECREMENT_WRAP] = old - 1,
    };
    return (old & ~face->write_mask) | (results[op] & face->write_mask);
}

/* Tests and updates one sample. `outputs` is NULL before the shader has run. */
static bool test_sample(const Tile *tile, uint32_t lane, uint32_t sample, const Outputs *outputs)
{
    const RenderState *state = &tile->raster->draw->state;
    uint8_t *bytes = attachment_texel(tile, &tile->raster->draw->depth_stencil, lane, sample);
    if (!bytes)
        return true;
    const Format *format = format_from_id(tile->raster->draw->depth_stencil.format);
    bool has_depth = format->flags & FORMAT_DEPTH, depth_passes = true;
    uint32_t stored[4], incoming[4] = {0};
    uint8_t packed[32] = {0};
    texel_unpack(format, bytes, stored);
    float old_depth = f32_from_bits(stored[0]);
    if (has_depth && state->depth_bounds_test &&
        (old_depth < state->depth_bounds[0] || old_depth > state->depth_bounds[1]))
        return false;

    if (has_depth && state->depth_test) {
        float depth = outputs && writes_slot(tile, SLOT_DEPTH) ? f32_from_bits(outputs->slots[SLOT_DEPTH][0])
                                                               : sample_depth(tile, lane, sample);
        float near = state->viewport.min_depth, far = state->viewport.max_depth;
        if (state->depth_clamp)
            depth = fminf(fmaxf(depth, fminf(near, far)), fmaxf(near, far));
        /* The comparison has the attachment's precision. */
        incoming[0] = f32_to_bits(state->depth_unrestricted ? depth : fminf(fmaxf(depth, 0), 1));
        texel_pack(format, incoming, packed);
        texel_unpack(format, packed, incoming);
        depth_passes = compare_holds(state->depth_compare, f32_from_bits(incoming[0]), old_depth);
    }
    if (format->flags & FORMAT_STENCIL && state->stencil_test) {
        const StencilFace *face = &state->stencil[!tile->batch.primitive->front_facing];
        uint32_t channel = format->channel_count - 1u, old = stored[channel];
        uint32_t reference =
            outputs && writes_slot(tile, SLOT_STENCIL) ? outputs->slots[SLOT_STENCIL][0] : face->reference;
        bool passes = compare_holds(face->compare, reference & face->compare_mask & UINT8_MAX,
                                    old & face->compare_mask);
        StencilOp if_passes = depth_passes ? face->pass : face->depth_fail;
        StencilOp op = passes ? if_passes : face->fail;
        texel_set_bits(bytes, format->channels[channel], update_stencil(face, op, old, reference));
        if (!passes)
            return false;
    }
    if (has_depth && state->depth_test && state->depth_write && depth_passes)
        texel_set_bits(bytes, format->channels[0], texel_bits(packed, format->channels[0]));
    return depth_passes;
}

static void test_samples(Tile *tile, uint32_t lane, const Outputs *outputs)
{
    uint32_t *coverage = &tile->batch.fragments[lane].coverage;
    for (uint32_t sample = 0; sample < tile->batch.samples; sample++)
        if (*coverage >> sample & 1 && !test_sample(tile, lane, sample, outputs))
            *coverage &= ~(1u << sample);
}

typedef struct BlendInputs {
    float source[4], second[4], dest[4];
} BlendInputs;

static float blend_factor(BlendFactor factor, const BlendInputs *in, unsigned c)
{
    const float factors[] = {
        0,
        1,
        in->source[c],
        1 - in->source[c],
        in->dest[c],
        1 - in->dest[c],
        in->source[3],
        1 - in->source[3],
        in->dest[3],
        1 - in->dest[3],
        0,
        1,
        0,
        1,
        c == 3 ? 1 : fminf(in->source[3], 1 - in->dest[3]),
        in->second[c],
        1 - in->second[c],
        in->second[3],
        1 - in->second[3],
    };
    return factors[factor];
}

static float blend_input(const Format *format, uint32_t bits)
{
    float value = f32_from_bits(bits);
    if (format->type == FORMAT_UNORM || format->type == FORMAT_SRGB || format->type == FORMAT_SNORM)
        return fminf(fmaxf(value, format->type == FORMAT_SNORM ? -1 : 0), 1);
    return value;
}

static void write_color(const RenderState *state, const Format *format, const Outputs *outputs, uint32_t slot,
                        uint8_t *bytes)
{
    if (!state->blend || format_is_integer(format)) {
        texel_pack(format, outputs->slots[slot], bytes);
        return;
    }
    BlendInputs in;
    uint32_t texel[4];
    texel_unpack(format, bytes, texel);
    for (unsigned c = 0; c < 4; c++) {
        in.source[c] = blend_input(format, outputs->slots[slot][c]);
        in.second[c] = blend_input(format, outputs->slots[SLOT_SECOND_COLOR][c]);
        in.dest[c] = f32_from_bits(texel[c]);
    }
    for (unsigned c = 0; c < 4; c++) {
        const Blend *blend = c == 3 ? &state->alpha_blend : &state->color_blend;
        float source = in.source[c] * blend_factor(blend->source, &in, c);
        float dest = in.dest[c] * blend_factor(blend->dest, &in, c);
        const float results[] = {source + dest, source - dest, dest - source, fminf(in.source[c], in.dest[c]),
                                 fmaxf(in.source[c], in.dest[c])};
        texel[c] = f32_to_bits(results[blend->op]);
    }
    texel_pack(format, texel, bytes);
}

static void write_colors(const Tile *tile, uint32_t lane)
{
    const FragmentBatch *batch = &tile->batch;
    for (uint32_t slot = 0; slot < MAX_COLOR_ATTACHMENTS; slot++) {
        const Image *image = &tile->raster->draw->colors[slot];
        for (uint32_t sample = 0; image->format && writes_slot(tile, slot) && sample < batch->samples;
             sample++) {
            uint8_t *bytes = attachment_texel(tile, image, lane, sample);
            if (bytes && batch->fragments[lane].coverage >> sample & 1)
                write_color(&tile->raster->draw->state, format_from_id(image->format), &batch->outputs[lane],
                            slot, bytes);
        }
    }
}

void framebuffer_shade(Tile *tile)
{
    FragmentBatch *batch = &tile->batch;
    bool early = tile->raster->fragment->early_tests;
    uint32_t kept = 0;
    for (uint32_t quad = 0; quad < batch->count; quad += 4) {
        uint32_t any = 0;
        for (uint32_t lane = quad; lane < quad + 4; lane++) {
            if (early)
                test_samples(tile, lane, NULL);
            any |= batch->fragments[lane].coverage;
        }
        memmove(&batch->fragments[kept], &batch->fragments[quad], 4 * sizeof(Fragment));
        kept += any ? 4 : 0;
    }
    batch->count = kept;
    if (!kept)
        return;

    memset(batch->outputs, 0, batch->count * sizeof(Outputs));
    core_shade_fragments(tile->raster->fragment, tile->core, batch);
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        if (batch->fragments[lane].discarded)
            continue;
        if (writes_slot(tile, SLOT_SAMPLE_MASK))
            batch->fragments[lane].coverage &= batch->outputs[lane].slots[SLOT_SAMPLE_MASK][0];
        if (!early)
            test_samples(tile, lane, &batch->outputs[lane]);
        write_colors(tile, lane);
    }
    batch->count = 0;
}

void device_clear(Device *device, const Image *image, const uint32_t texel[4])
{
    const Format *format = format_from_id(image->format);
    if (!format)
        return;
    uint8_t packed[32] = {0};
    texel_pack(format, format->flags == FORMAT_STENCIL ? (const uint32_t[4]){texel[1]} : texel, packed);
    uint64_t start = image_level_offset(image, image->base_level);
    uint64_t size = image_level_offset(image, image->base_level + 1) - start;
    uint8_t *bytes = device_bytes(device, image->address + start, size);
    for (uint64_t at = 0; at < size; at += format->bytes)
        memcpy(bytes + at, packed, format->bytes);
}

void device_resolve(Device *device, const Image *from, const Image *to)
{
    uint32_t extent[3];
    image_extent(from, from->base_level, extent);
    bool integer = format_is_integer(format_from_id(from->format));
    for (uint32_t i = 0; i < extent[0] * extent[1]; i++) {
        TexelAddress address = {.coord = {(int32_t)(i % extent[0]), (int32_t)(i / extent[0])}};
        uint32_t texel[4] = {0};
        double sum[4] = {0};
        for (uint32_t sample = from->samples; sample-- > 0;) {
            address.sample = (int32_t)sample;
            texture_load(&(Route){device}, from, &address, texel);
            for (unsigned c = 0; c < 4; c++)
                sum[c] += f32_from_bits(texel[c]);
        }
        for (unsigned c = 0; c < 4 && !integer; c++)
            texel[c] = f32_to_bits((float)(sum[c] / from->samples));
        texture_store(&(Route){device}, to, &address, texel);
    }
}
