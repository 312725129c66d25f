/* The stages of a draw, as they call one another: assembly (draw.c), set-up (setup.c), the scan of each tile
 * (raster.c) and the framebuffer operations (framebuffer.c). */
#ifndef SHOAL_SIM_RASTER_H
#define SHOAL_SIM_RASTER_H

#include "sim/cores.h"
#include "sim/draw.h"

enum { SUBPIXELS = 256, MAX_CORNERS = 16 };

typedef struct Polygon {
    uint32_t count;
    int64_t x[MAX_CORNERS], y[MAX_CORNERS]; /* in subpixels */
} Polygon;

/* A primitive that is ready to be scanned. */
typedef struct Shape {
    uint32_t first[2], last[2]; /* the pixels that it may touch; the first are even */
    int64_t turn;               /* the sign of the polygon's area */
    Polygon polygon;
    Primitive primitive;
    double depth_bias; /* is part of the primitive's depth, but not of what is clipped */
} Shape;

typedef struct Raster {
    Device *device;
    const Draw *draw;
    const ShaderStage *vertex, *fragment;
    Cores *cores; /* of the fragment stage */
    uint32_t samples;
    int64_t low[2], high[2]; /* in subpixels: the viewport within the framebuffer */
    int64_t positions[MAX_SAMPLES][2];
    VEC(Shape) shapes; /* waiting to be drawn */
    uint64_t tiles_drawn;
} Raster;

/* One thread's work on one tile. */
typedef struct Tile {
    const Raster *raster;
    PooledCore *core;
    uint32_t first[2], last[2];
    FragmentBatch batch;
} Tile;

/* setup.c: adds the shapes of a point, a line or a triangle, as `count` is 1, 2 or 3. The vertices must last
 * until they are drawn. */
void raster_add_primitive(Raster *raster, const Outputs *const vertices[3], uint32_t count, uint32_t id);
double vertex_distance(const Outputs *vertex, uint32_t index);

/* raster.c */
void raster_begin(Raster *raster);
void raster_draw_shapes(Raster *raster);

/* framebuffer.c: runs the fragment shader on the batch, tests and blends what it puts out, and empties it. */
void framebuffer_shade(Tile *tile);

#endif
