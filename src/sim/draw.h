/* Draws: Vulkan's graphics pipeline around a vertex and a fragment program. The enums have Vulkan's numbers.
 * Front faces wind counter-clockwise, no face is culled, and lines are one pixel wide. */
#ifndef SHOAL_SIM_DRAW_H
#define SHOAL_SIM_DRAW_H

#include "sim/executor.h"
#include "sim/image.h"

enum { MAX_COLOR_ATTACHMENTS = 8, MAX_SAMPLES = 16, MAX_FRAMEBUFFER_SIZE = 16384 };

typedef enum Topology {
    TOPOLOGY_POINT_LIST,
    TOPOLOGY_LINE_LIST,
    TOPOLOGY_LINE_STRIP,
    TOPOLOGY_TRIANGLE_LIST,
    TOPOLOGY_TRIANGLE_STRIP,
    TOPOLOGY_TRIANGLE_FAN,
    TOPOLOGY_LINE_LIST_ADJACENT,
    TOPOLOGY_LINE_STRIP_ADJACENT,
    TOPOLOGY_TRIANGLE_LIST_ADJACENT,
    TOPOLOGY_TRIANGLE_STRIP_ADJACENT,
} Topology;

typedef enum PolygonMode { POLYGON_FILL, POLYGON_LINE, POLYGON_POINT } PolygonMode;

typedef enum StencilOp {
    STENCIL_KEEP,
    STENCIL_ZERO,
    STENCIL_REPLACE,
    STENCIL_INCREMENT_CLAMP,
    STENCIL_DECREMENT_CLAMP,
    STENCIL_INVERT,
    STENCIL_INCREMENT_WRAP,
    STENCIL_DECREMENT_WRAP,
} StencilOp;

typedef enum BlendFactor {
    BLEND_ZERO,
    BLEND_ONE,
    BLEND_SOURCE_COLOR,
    BLEND_ONE_MINUS_SOURCE_COLOR,
    BLEND_DEST_COLOR,
    BLEND_ONE_MINUS_DEST_COLOR,
    BLEND_SOURCE_ALPHA,
    BLEND_ONE_MINUS_SOURCE_ALPHA,
    BLEND_DEST_ALPHA,
    BLEND_ONE_MINUS_DEST_ALPHA,
    BLEND_CONSTANT_COLOR, /* the constant is zero */
    BLEND_ONE_MINUS_CONSTANT_COLOR,
    BLEND_CONSTANT_ALPHA,
    BLEND_ONE_MINUS_CONSTANT_ALPHA,
    BLEND_SOURCE_ALPHA_SATURATE,
    BLEND_SECOND_COLOR,
    BLEND_ONE_MINUS_SECOND_COLOR,
    BLEND_SECOND_ALPHA,
    BLEND_ONE_MINUS_SECOND_ALPHA,
} BlendFactor;

typedef enum BlendOp { BLEND_ADD, BLEND_SUBTRACT, BLEND_REVERSE_SUBTRACT, BLEND_MIN, BLEND_MAX } BlendOp;

typedef struct Blend {
    BlendFactor source, dest;
    BlendOp op;
} Blend;

typedef struct StencilFace {
    StencilOp fail, pass, depth_fail;
    Compare compare;
    uint32_t compare_mask, write_mask, reference;
} StencilFace;

typedef struct Viewport {
    float x, y, width, height, min_depth, max_depth;
} Viewport;

typedef struct RenderState {
    uint32_t width, height; /* of the framebuffer */
    Viewport viewport;
    PolygonMode polygon_mode;
    bool depth_test, depth_write, depth_clamp, depth_bounds_test, stencil_test, blend;
    bool depth_unrestricted; /* depth may leave the range from 0 to 1 */
    Compare depth_compare;
    float depth_bounds[2];
    float bias_constant, bias_clamp, bias_slope;
    StencilFace stencil[2]; /* front, back */
    Blend color_blend, alpha_blend;
} RenderState;

typedef struct Draw {
    RenderState state;
    /* Drawn at their base level. One with no format is absent. */
    Image colors[MAX_COLOR_ATTACHMENTS], depth_stencil;
    Topology topology;
    uint32_t first, count, instances;
    uint64_t index_address;
    uint32_t index_bytes; /* 0 for a draw without indices */
    /* The runtime sets these from the launch. */
    uint32_t base_vertex, base_instance, samples;
    bool reads_attachments; /* the shaders may, so tiles cannot be drawn at the same time */
} Draw;

/* Called within device_launch(). */
void device_draw(Device *device, const Draw *draw, const ShaderStage *vertex, const ShaderStage *fragment);
/* Sets every texel of an image's base level; for depth and stencil, the texel is the two in that order. */
void device_clear(Device *device, const Image *image, const uint32_t texel[4]);
/* Averages the samples of each texel; of integers, takes the first. */
void device_resolve(Device *device, const Image *from, const Image *to);

#endif
