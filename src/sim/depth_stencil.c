/* The depth bounds, stencil and depth tests of Vulkan's "Fragment Operations". */
#include "sim/fixed_function.h"
#include "sim/raster.h"
#include "sim/texel.h"
#include "support/bits.h"
#include "support/float_bits.h"

#include <math.h>

/* Depth is compared with the attachment's precision: as a float, or as a count of its steps. */
static double depth_level(const Format *format, float depth)
{
    if (format->type != FORMAT_UNORM)
        return depth;
    return nearbyint(fmin(fmax(depth, 0), 1) * (double)low_mask(format->channels[0].bits));
}

static double load_depth(const Format *format, const uint8_t *bytes)
{
    uint32_t bits = (uint32_t)texel_bits(bytes, format->channels[0]);
    return format->type == FORMAT_UNORM ? (double)bits : f32_from_bits(bits);
}

static void store_depth(const Format *format, uint8_t *bytes, double level)
{
    texel_set_bits(bytes, format->channels[0],
                   format->type == FORMAT_UNORM ? (uint32_t)level : f32_to_bits((float)level));
}

static float incoming_depth(const Tile *tile, const Fragment *fragment, uint32_t sample,
                            const Outputs *outputs)
{
    const RenderState *state = &tile->raster->draw->state;
    const Viewport *viewport = &state->viewports[tile->shape->viewport];
    const int64_t *position = tile->raster->positions[sample];
    float depth =
        (float)plane_at(&tile->shape->primitive.depth, fragment->x + (double)position[0] / SUBPIXELS,
                        fragment->y + (double)position[1] / SUBPIXELS);
    if (outputs && writes_slot(tile, SLOT_DEPTH))
        depth = f32_from_bits(outputs->slots[SLOT_DEPTH][0]);
    if (state->depth_clamp)
        depth = fminf(fmaxf(depth, fminf(viewport->min_depth, viewport->max_depth)),
                      fmaxf(viewport->min_depth, viewport->max_depth));
    return state->depth_unrestricted ? depth : fminf(fmaxf(depth, 0), 1);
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

static bool test_stencil(const Tile *tile, uint8_t *bytes, bool depth_passes, const Outputs *outputs)
{
    const StencilFace *face = &tile->raster->draw->state.stencil[!tile->shape->primitive.front_facing];
    const Format *format = tile->surfaces.stencil.format;
    FormatChannel channel = format->channels[format->channel_count - 1];
    uint32_t old = (uint32_t)texel_bits(bytes, channel);
    uint32_t reference =
        outputs && writes_slot(tile, SLOT_STENCIL) ? outputs->slots[SLOT_STENCIL][0] : face->reference;
    bool passes =
        compare_holds(face->compare, reference & face->compare_mask & UINT8_MAX, old & face->compare_mask);
    StencilOp if_passes = depth_passes ? face->pass : face->depth_fail;
    texel_set_bits(bytes, channel, update_stencil(face, passes ? if_passes : face->fail, old, reference));
    return passes;
}

static bool test_sample(const Tile *tile, const Fragment *fragment, uint32_t sample, const Outputs *outputs)
{
    const RenderState *state = &tile->raster->draw->state;
    const Format *format = tile->surfaces.depth.format;
    uint8_t *depth = surface_texel(&tile->surfaces.depth, fragment, sample);
    uint8_t *stencil = surface_texel(&tile->surfaces.stencil, fragment, sample);
    double stored = depth ? load_depth(format, depth) : 0, incoming = 0;
    if (depth && state->depth_bounds_test &&
        (stored < depth_level(format, state->depth_bounds[0]) ||
         stored > depth_level(format, state->depth_bounds[1])))
        return false;

    bool tests_depth = depth && state->depth_test, passes = true;
    if (tests_depth) {
        incoming = depth_level(format, incoming_depth(tile, fragment, sample, outputs));
        passes = compare_holds(state->depth_compare, incoming, stored);
    }
    if (stencil && state->stencil_test && !test_stencil(tile, stencil, passes, outputs))
        return false;
    if (tests_depth && state->depth_write && passes)
        store_depth(format, depth, incoming);
    return passes;
}

void test_depth_and_stencil(const Tile *tile, Fragment *fragment, const Outputs *outputs)
{
    for (uint32_t left = fragment->coverage; left; left &= left - 1)
        if (!test_sample(tile, fragment, lowest_bit(left), outputs))
            fragment->coverage &= ~(1u << lowest_bit(left));
}
