/* Rasterization, by the top-left rule. The screen is cut into tiles, each of which takes its shapes in order.
 * Tiles are drawn at the same time, unless one could see what another does. */
#include "sim/raster.h"

#include "sim/fixed_function.h"
#include "support/bits.h"

#include <math.h>

enum { TILE_PIXELS = 32, TILES_OF_ROUND = 512, SHAPES_PER_STEP = 16 };

/* A rectangle of tiles, and the part of it that a round draws. */
typedef struct TileGrid {
    Raster *raster;
    uint32_t first[2], columns;
    uint32_t done, count;
    uint32_t order[TILES_OF_ROUND];
} TileGrid;

static bool is_clipped(const Raster *raster, const Shape *shape, double x, double y)
{
    const Primitive *primitive = &shape->primitive;
    const RenderState *state = &raster->draw->state;
    if (!state->depth_clamp) {
        /* The slack keeps a primitive that lies in the near or the far plane. */
        double depth = plane_at(&primitive->depth, x, y) - shape->depth_bias, slack = 1e-9;
        if (depth < fminf(state->viewport.min_depth, state->viewport.max_depth) - slack ||
            depth > fmaxf(state->viewport.min_depth, state->viewport.max_depth) + slack)
            return true;
    }
    for (unsigned left = raster->vertex->clip_mask; left; left &= left - 1) {
        uint32_t d = lowest_bit(left);
        double first = vertex_distance(primitive->vertices[0], d),
               sum = first * plane_at(&primitive->over_w[2], x, y);
        for (unsigned i = 0; i < 2; i++)
            sum += (vertex_distance(primitive->vertices[i + 1], d) - first) *
                   plane_at(&primitive->over_w[i], x, y);
        if (sum < 0)
            return true;
    }
    return false;
}

/* `turn` is the sign of the polygon's area. */
static bool contains(const Polygon *polygon, int64_t turn, int64_t x, int64_t y)
{
    for (uint32_t i = 0, from = polygon->count - 1; i < polygon->count; from = i++) {
        int64_t dx = (polygon->x[i] - polygon->x[from]) * turn,
                dy = (polygon->y[i] - polygon->y[from]) * turn;
        int64_t side = dx * (y - polygon->y[from]) - dy * (x - polygon->x[from]);
        bool top_or_left = dy < 0 || (dy == 0 && dx >= 0);
        if (side < 0 || (side == 0 && !top_or_left))
            return false;
    }
    return true;
}

static uint32_t coverage_of(const Tile *tile, const Shape *shape, uint32_t pixel_x, uint32_t pixel_y)
{
    const Raster *raster = tile->raster;
    const FragmentBatch *batch = &tile->batch;
    uint32_t coverage = 0;
    for (uint32_t s = 0; s < batch->samples; s++) {
        int64_t x = (int64_t)pixel_x * SUBPIXELS + raster->positions[s][0];
        int64_t y = (int64_t)pixel_y * SUBPIXELS + raster->positions[s][1];
        if ((!batch->per_sample || s == batch->sample) && x >= raster->low[0] && x < raster->high[0] &&
            y >= raster->low[1] && y < raster->high[1] && contains(&shape->polygon, shape->turn, x, y) &&
            !is_clipped(raster, shape, (double)x / SUBPIXELS, (double)y / SUBPIXELS))
            coverage |= 1u << s;
    }
    return coverage;
}

static void scan_quads(Tile *tile, const Shape *shape, const uint32_t first[2], const uint32_t last[2])
{
    FragmentBatch *batch = &tile->batch;
    for (uint32_t y = first[1]; y <= last[1]; y += 2) {
        device_spend(tile->core->core.device, (last[0] - first[0]) / 2 + 1);
        for (uint32_t x = first[0]; x <= last[0]; x += 2) {
            uint32_t any = 0;
            for (uint32_t i = 0; i < 4; i++) {
                Fragment *fragment = &batch->fragments[batch->count + i];
                *fragment = (Fragment){.x = x + i % 2, .y = y + i / 2};
                any |= fragment->coverage = coverage_of(tile, shape, fragment->x, fragment->y);
            }
            batch->count += any ? 4 : 0;
            if (batch->count == tile->raster->fragment->wave_size)
                framebuffer_shade(tile);
        }
    }
    framebuffer_shade(tile);
}

static void scan_tile(PooledCore *core, void *data)
{
    Tile *tile = data;
    const Raster *raster = tile->raster;
    FragmentBatch *batch = &tile->batch;
    if (!core->outputs)
        core->outputs = RAW_ARRAY(&core->core.device->context->scratch, Outputs, MAX_LANES);
    batch->outputs = core->outputs;
    device_spend(core->core.device, raster->shapes.count / SHAPES_PER_STEP);
    for (const Shape *shape = raster->shapes.items; shape <= &LAST(raster->shapes); shape++) {
        uint32_t first[2] = {MAX(shape->first[0], tile->first[0]), MAX(shape->first[1], tile->first[1])};
        uint32_t last[2] = {MIN(shape->last[0], tile->last[0]), MIN(shape->last[1], tile->last[1])};
        if (first[0] > last[0] || first[1] > last[1])
            continue;
        batch->primitive = &shape->primitive;
        for (batch->sample = 0; batch->sample < (batch->per_sample ? batch->samples : 1); batch->sample++)
            scan_quads(tile, shape, first, last);
    }
}

static void draw_tile(void *data, uint32_t job, uint32_t thread)
{
    const TileGrid *grid = data;
    const Raster *raster = grid->raster;
    uint32_t number = grid->done + grid->order[job];
    uint32_t x = (grid->first[0] + number % grid->columns) * TILE_PIXELS;
    uint32_t y = (grid->first[1] + number / grid->columns) * TILE_PIXELS;
    Tile tile = {raster,
                 cores_take(raster->cores, job, thread, raster->tiles_drawn + number),
                 {x, y},
                 {x + TILE_PIXELS - 1, y + TILE_PIXELS - 1},
                 {.samples = raster->samples, .per_sample = raster->fragment->per_sample}};
    if (tile.core && cores_run(raster->cores, job, thread, tile.core, scan_tile, &tile))
        cores_give_back(raster->cores, thread, tile.core);
}

static void order_tiles(TileGrid *grid, uint32_t count, bool shuffles)
{
    uint64_t random = grid->raster->device->seed + grid->raster->tiles_drawn + grid->done;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = shuffles ? random_below(&random, i + 1) : i;
        grid->order[i] = grid->order[place];
        grid->order[place] = i;
    }
}

void raster_draw_shapes(Raster *raster)
{
    if (!raster->shapes.count)
        return;
    TileGrid grid = {raster, {UINT32_MAX, UINT32_MAX}};
    uint32_t last[2] = {0, 0};
    for (const Shape *shape = raster->shapes.items; shape <= &LAST(raster->shapes); shape++) {
        for (unsigned axis = 0; axis < 2; axis++) {
            grid.first[axis] = MIN(grid.first[axis], shape->first[axis] / TILE_PIXELS);
            last[axis] = MAX(last[axis], shape->last[axis] / TILE_PIXELS);
        }
    }
    grid.columns = last[0] - grid.first[0] + 1;
    grid.count = grid.columns * (last[1] - grid.first[1] + 1);
    const ShaderStage *fragment = raster->fragment;
    bool is_serial = fragment->writes_memory || raster->draw->reads_attachments;
    for (; grid.done < grid.count; grid.done += TILES_OF_ROUND) {
        uint32_t count = MIN(grid.count - grid.done, TILES_OF_ROUND);
        order_tiles(&grid, count, is_serial && !fragment->is_direct && !raster->device->in_order);
        cores_run_round(raster->cores, count, is_serial, draw_tile, &grid);
    }
    raster->tiles_drawn += grid.count;
    raster->shapes.count = 0;
}

void raster_begin(Raster *raster)
{
    const RenderState *state = &raster->draw->state;
    const double starts[2] = {state->viewport.x, state->viewport.y};
    const double ends[2] = {starts[0] + state->viewport.width, starts[1] + state->viewport.height};
    raster->samples = MAX(raster->draw->samples, 1);
    for (unsigned axis = 0; axis < 2; axis++) {
        double size = axis ? state->height : state->width;
        raster->low[axis] = llrint(fmin(fmax(fmin(starts[axis], ends[axis]), 0), size) * SUBPIXELS);
        raster->high[axis] = llrint(fmin(fmax(fmax(starts[axis], ends[axis]), 0), size) * SUBPIXELS);
        for (uint32_t s = 0; s < raster->samples; s++) {
            float position[2];
            sample_position(raster->samples, s, position);
            raster->positions[s][axis] = (int64_t)(position[axis] * SUBPIXELS);
        }
    }
}
