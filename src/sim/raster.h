/* The stages of a draw, as they call one another: assembly (draw.c), rasterization (raster.c) and the
 * framebuffer operations (framebuffer.c). */
#ifndef SHOAL_SIM_RASTER_H
#define SHOAL_SIM_RASTER_H

#include "sim/draw.h"

typedef struct Raster {
    Device *device;
    const Draw *draw;
    void *fragment_state;
    Primitive primitive;
    double depth_bias; /* is part of the primitive's depth, but not of what is clipped */
    FragmentBatch batch;
} Raster;

/* Draws a point, a line or a triangle, as `count` is 1, 2 or 3. */
void raster_primitive(Raster *raster, const Outputs *const vertices[3], uint32_t count, uint32_t id);
/* Runs the fragment program on the batch, tests and blends what it puts out, and empties the batch. */
void framebuffer_shade(Raster *raster);

#endif
