/* Rasterization. Every primitive becomes a convex polygon on a grid of 1/256 pixel, whose samples are covered
 * by the top-left rule, and a set of planes that give its barycentrics anywhere.
 *
 * Only the guard band cuts the polygon. The near and far planes and the clip distances are tested at each
 * sample, so clipping makes no new vertices for the fragment shader to see. */
#include "sim/raster.h"

#include "sim/fixed_function.h"
#include "support/float_bits.h"
#include "support/formats.h"

#include <float.h>
#include <math.h>

enum { SUBPIXELS = 256, GUARD_BAND = 1 << 18, GUARD_PLANES = 4, MAX_CORNERS = 16, MAX_POINT_SIZE = 2048 };

/* Homogeneous, with the viewport applied to x and y: the pixel is at x / w, y / w. */
typedef struct Corner {
    double x, y, z, w;
} Corner;

typedef struct Polygon {
    uint32_t count;
    int64_t x[MAX_CORNERS], y[MAX_CORNERS];
} Polygon;

static Corner corner_of(const Raster *raster, const Outputs *vertex)
{
    const Viewport *viewport = &raster->draw->state.viewport;
    double clip[4];
    for (unsigned i = 0; i < 4; i++)
        clip[i] = f32_from_bits(vertex->slots[SLOT_POSITION][i]);
    return (Corner){(clip[0] + clip[3]) * viewport->width / 2 + clip[3] * viewport->x,
                    (clip[1] + clip[3]) * viewport->height / 2 + clip[3] * viewport->y, clip[2], clip[3]};
}

static Corner corner_between(Corner a, Corner b, double t)
{
    return (Corner){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.z + t * (b.z - a.z),
                    a.w + t * (b.w - a.w)};
}

/* Not negative inside a plane of the guard band. Inside all four, w is not negative either. */
static double guard_distance(Corner corner, unsigned plane)
{
    double coordinate = plane & 2 ? corner.y : corner.x;
    return GUARD_BAND * corner.w + (plane & 1 ? coordinate : -coordinate);
}

static void add_point(Polygon *polygon, double x, double y)
{
    if (!(fabs(x) <= 2 * GUARD_BAND && fabs(y) <= 2 * GUARD_BAND))
        return;
    polygon->x[polygon->count] = llrint(x * SUBPIXELS);
    polygon->y[polygon->count++] = llrint(y * SUBPIXELS);
}

static double distance_of(const Outputs *vertex, uint32_t index)
{
    return f32_from_bits(vertex->slots[SLOT_DISTANCE_0 + index / 4 % 2][index % 4]);
}

static bool is_clipped(const Raster *raster, double x, double y)
{
    const Primitive *primitive = &raster->primitive;
    const RenderState *state = &raster->draw->state;
    if (!state->depth_clamp) {
        /* The slack keeps a primitive that lies in the near or the far plane. */
        double depth = plane_at(&primitive->depth, x, y) - raster->depth_bias, slack = 1e-9;
        if (depth < fminf(state->viewport.min_depth, state->viewport.max_depth) - slack ||
            depth > fmaxf(state->viewport.min_depth, state->viewport.max_depth) + slack)
            return true;
    }
    for (uint32_t d = 0; d < raster->draw->vertex->interface->clip_distances; d++) {
        double first = distance_of(primitive->vertices[0], d),
               sum = first * plane_at(&primitive->over_w[2], x, y);
        for (unsigned i = 0; i < 2; i++)
            sum +=
                (distance_of(primitive->vertices[i + 1], d) - first) * plane_at(&primitive->over_w[i], x, y);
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

typedef struct Scan {
    const Polygon *polygon;
    int64_t turn;
    int64_t low[2], high[2]; /* in subpixels: the viewport within the framebuffer */
    int64_t positions[MAX_SAMPLES][2];
} Scan;

static uint32_t coverage_of(const Raster *raster, const Scan *scan, uint32_t pixel_x, uint32_t pixel_y)
{
    const FragmentBatch *batch = &raster->batch;
    uint32_t coverage = 0;
    for (uint32_t s = 0; s < batch->samples; s++) {
        int64_t x = (int64_t)pixel_x * SUBPIXELS + scan->positions[s][0];
        int64_t y = (int64_t)pixel_y * SUBPIXELS + scan->positions[s][1];
        if ((!batch->per_sample || s == batch->sample) && x >= scan->low[0] && x < scan->high[0] &&
            y >= scan->low[1] && y < scan->high[1] && contains(scan->polygon, scan->turn, x, y) &&
            !is_clipped(raster, (double)x / SUBPIXELS, (double)y / SUBPIXELS))
            coverage |= 1u << s;
    }
    return coverage;
}

static void scan_quads(Raster *raster, const Scan *scan)
{
    FragmentBatch *batch = &raster->batch;
    uint32_t first[2], last[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        const int64_t *coordinates = axis ? scan->polygon->y : scan->polygon->x;
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (uint32_t i = 0; i < scan->polygon->count; i++) {
            low = MIN(low, coordinates[i]);
            high = MAX(high, coordinates[i]);
        }
        low = MAX(low, scan->low[axis]);
        high = MIN(high, scan->high[axis]);
        if (low > high)
            return;
        first[axis] = (uint32_t)(low / SUBPIXELS) & ~1u;
        last[axis] = (uint32_t)(high / SUBPIXELS);
    }
    for (uint32_t y = first[1]; y <= last[1]; y += 2) {
        device_spend(raster->device, (last[0] - first[0]) / 2 + 1);
        for (uint32_t x = first[0]; x <= last[0]; x += 2) {
            uint32_t any = 0;
            for (uint32_t i = 0; i < 4; i++) {
                Fragment *fragment = &batch->fragments[batch->count + i];
                *fragment = (Fragment){.x = x + i % 2, .y = y + i / 2};
                any |= fragment->coverage = coverage_of(raster, scan, fragment->x, fragment->y);
            }
            batch->count += any ? 4 : 0;
            if (batch->count == raster->draw->fragment->wave_size)
                framebuffer_shade(raster);
        }
    }
    framebuffer_shade(raster);
}

static void fill(Raster *raster, const Polygon *polygon)
{
    const RenderState *state = &raster->draw->state;
    FragmentBatch *batch = &raster->batch;
    int64_t area = 0;
    for (uint32_t i = 0, from = polygon->count - 1; i < polygon->count; from = i++)
        area += polygon->x[from] * polygon->y[i] - polygon->x[i] * polygon->y[from];
    if (!area)
        return;

    Scan scan = {.polygon = polygon, .turn = area > 0 ? 1 : -1};
    const double starts[2] = {state->viewport.x, state->viewport.y};
    const double ends[2] = {starts[0] + state->viewport.width, starts[1] + state->viewport.height};
    for (unsigned axis = 0; axis < 2; axis++) {
        double size = axis ? state->height : state->width;
        scan.low[axis] = llrint(fmin(fmax(fmin(starts[axis], ends[axis]), 0), size) * SUBPIXELS);
        scan.high[axis] = llrint(fmin(fmax(fmax(starts[axis], ends[axis]), 0), size) * SUBPIXELS);
        for (uint32_t s = 0; s < batch->samples; s++) {
            float position[2];
            sample_position(batch->samples, s, position);
            scan.positions[s][axis] = (int64_t)(position[axis] * SUBPIXELS);
        }
    }
    for (batch->sample = 0; batch->sample < (batch->per_sample ? batch->samples : 1); batch->sample++)
        scan_quads(raster, &scan);
}

static Plane plane_mix(const Plane planes[3], double a, double b, double c)
{
    return (Plane){a * planes[0].at_origin + b * planes[1].at_origin + c * planes[2].at_origin,
                   a * planes[0].per_x + b * planes[1].per_x + c * planes[2].per_x,
                   a * planes[0].per_y + b * planes[1].per_y + c * planes[2].per_y};
}

/* Derives every plane from `weights`, which are the three barycentrics over w. */
static void set_planes(Raster *raster, const Corner corners[3], const Plane weights[3])
{
    const Viewport *viewport = &raster->draw->state.viewport;
    Primitive *primitive = &raster->primitive;
    primitive->over_w[0] = weights[1];
    primitive->over_w[1] = weights[2];
    primitive->over_w[2] = plane_mix(weights, 1, 1, 1);
    primitive->linear[0] = plane_mix(weights, 0, corners[1].w, 0);
    primitive->linear[1] = plane_mix(weights, 0, 0, corners[2].w);
    double range = (double)viewport->max_depth - viewport->min_depth;
    primitive->depth = plane_mix(weights, corners[0].z * range, corners[1].z * range, corners[2].z * range);
    primitive->depth.at_origin += viewport->min_depth + raster->depth_bias;
    primitive->point_coord[0] = primitive->point_coord[1] = (Plane){0};
}

static void draw_point(Raster *raster, const Outputs *vertex)
{
    Primitive *primitive = &raster->primitive;
    Corner corner = corner_of(raster, vertex);
    const uint32_t *clip = vertex->slots[SLOT_POSITION];
    if (!(corner.w > 0 && fabsf(f32_from_bits(clip[0])) <= corner.w &&
          fabsf(f32_from_bits(clip[1])) <= corner.w))
        return;
    double size = fmin(fmax(f32_from_bits(vertex->slots[SLOT_POINT_SIZE][0]), 1), MAX_POINT_SIZE);
    double left = corner.x / corner.w - size / 2, top = corner.y / corner.w - size / 2;
    primitive->vertices[0] = primitive->vertices[1] = primitive->vertices[2] = vertex;
    set_planes(raster, (Corner[3]){corner}, (Plane[3]){{.at_origin = 1 / corner.w}});
    primitive->point_coord[0] = (Plane){-left / size, 1 / size, 0};
    primitive->point_coord[1] = (Plane){-top / size, 0, 1 / size};
    Polygon polygon = {0};
    for (unsigned i = 0; i < 4; i++)
        add_point(&polygon, left + (i == 1 || i == 2 ? size : 0), top + (i >= 2 ? size : 0));
    fill(raster, &polygon);
}

/* A line is a parallelogram, one pixel across along its minor axis. */
static void draw_line(Raster *raster, const Outputs *from, const Outputs *to)
{
    const Corner corners[3] = {corner_of(raster, from), corner_of(raster, to)};
    double t[2] = {0, 1};
    for (unsigned plane = 0; plane < GUARD_PLANES; plane++) {
        double a = guard_distance(corners[0], plane), b = guard_distance(corners[1], plane);
        if (a < 0 && b < 0)
            return;
        t[0] = a < 0 ? fmax(t[0], a / (a - b)) : t[0];
        t[1] = b < 0 ? fmin(t[1], a / (a - b)) : t[1];
    }
    Corner a = corner_between(corners[0], corners[1], t[0]), b = corner_between(corners[0], corners[1], t[1]);
    double x = a.x / a.w, y = a.y / a.w, dx = b.x / b.w - x, dy = b.y / b.w - y, square = dx * dx + dy * dy;
    if (!(t[0] < t[1] && square > 0))
        return;

    /* The shares of the two clipped ends at a pixel, by its projection onto the line. */
    Plane ends[3] = {[1] = {-(x * dx + y * dy) / square, dx / square, dy / square}};
    ends[0] = (Plane){1 - ends[1].at_origin, -ends[1].per_x, -ends[1].per_y};
    raster->primitive.vertices[0] = raster->primitive.vertices[2] = from;
    raster->primitive.vertices[1] = to;
    set_planes(raster, corners,
               (Plane[3]){plane_mix(ends, (1 - t[0]) / a.w, (1 - t[1]) / b.w, 0),
                          plane_mix(ends, t[0] / a.w, t[1] / b.w, 0)});
    double across_x = fabs(dx) < fabs(dy) ? 0.5 : 0, across_y = 0.5 - across_x;
    Polygon polygon = {0};
    add_point(&polygon, x - across_x, y - across_y);
    add_point(&polygon, x + dx - across_x, y + dy - across_y);
    add_point(&polygon, x + dx + across_x, y + dy + across_y);
    add_point(&polygon, x + across_x, y + across_y);
    fill(raster, &polygon);
}

static Polygon clip_triangle(const Corner triangle[3])
{
    Corner corners[MAX_CORNERS], kept[MAX_CORNERS];
    uint32_t count = 3;
    memcpy(corners, triangle, 3 * sizeof(Corner));
    for (unsigned plane = 0; plane < GUARD_PLANES; plane++) {
        uint32_t kept_count = 0;
        for (uint32_t i = 0; i < count && kept_count + 2 <= MAX_CORNERS; i++) {
            Corner next = corners[(i + 1) % count];
            double a = guard_distance(corners[i], plane), b = guard_distance(next, plane);
            if (a >= 0)
                kept[kept_count++] = corners[i];
            /* Cutting from the inner end gives two triangles that share the edge the same point. */
            if ((a >= 0) != (b >= 0))
                kept[kept_count++] = a >= 0 ? corner_between(corners[i], next, a / (a - b))
                                            : corner_between(next, corners[i], b / (b - a));
        }
        count = kept_count;
        memcpy(corners, kept, count * sizeof(Corner));
    }
    Polygon polygon = {0};
    for (uint32_t i = 0; i < count; i++)
        add_point(&polygon, corners[i].x / corners[i].w, corners[i].y / corners[i].w);
    return polygon;
}

/* Of a triangle whose planes are set, without any bias yet. */
static double depth_bias(const Raster *raster, const Corner corners[3])
{
    const RenderState *state = &raster->draw->state;
    const Format *format = format_from_id(raster->draw->depth_stencil.format);
    const Plane *plane = &raster->primitive.depth;
    if (!format || (state->bias_constant == 0 && state->bias_slope == 0))
        return 0;
    double greatest = FLT_MIN;
    for (unsigned i = 0; i < 3; i++)
        greatest =
            fmax(greatest, fabs(plane_at(plane, corners[i].x / corners[i].w, corners[i].y / corners[i].w)));
    /* The least step that the attachment can tell, at the triangle's far corner. */
    int step = format->type == FORMAT_UNORM ? -format->channels[0].bits
                                            : ilogbf((float)fmin(greatest, FLT_MAX)) - (FLT_MANT_DIG - 1);
    double bias =
        state->bias_slope * fmax(fabs(plane->per_x), fabs(plane->per_y)) + ldexp(state->bias_constant, step);
    if (state->bias_clamp > 0)
        return fmin(bias, state->bias_clamp);
    return state->bias_clamp < 0 ? fmax(bias, state->bias_clamp) : bias;
}

static void draw_triangle(Raster *raster, const Outputs *const vertices[3])
{
    /* The barycentrics over w are the rows of the inverse of the matrix whose columns are (x, y, w). */
    Corner corners[3];
    Plane weights[3];
    for (unsigned i = 0; i < 3; i++)
        corners[i] = corner_of(raster, vertices[i]);
    for (unsigned i = 0; i < 3; i++) {
        Corner a = corners[(i + 1) % 3], b = corners[(i + 2) % 3];
        weights[i] = (Plane){a.x * b.y - a.y * b.x, a.y * b.w - a.w * b.y, a.w * b.x - a.x * b.w};
    }
    double determinant = corners[0].w * weights[0].at_origin + corners[0].x * weights[0].per_x +
                         corners[0].y * weights[0].per_y;
    if (determinant == 0 || !isfinite(determinant))
        return;
    raster->primitive.front_facing = determinant < 0;

    for (unsigned i = 0; i < 3; i++)
        weights[i] = (Plane){weights[i].at_origin / determinant, weights[i].per_x / determinant,
                             weights[i].per_y / determinant};
    memcpy(raster->primitive.vertices, vertices, sizeof(raster->primitive.vertices));
    set_planes(raster, corners, weights);
    raster->depth_bias = depth_bias(raster, corners);
    raster->primitive.depth.at_origin += raster->depth_bias;

    PolygonMode mode = raster->draw->state.polygon_mode;
    for (unsigned i = 0; i < 3; i++) {
        if (mode == POLYGON_POINT)
            draw_point(raster, vertices[i]);
        else if (mode == POLYGON_LINE)
            draw_line(raster, vertices[i], vertices[(i + 1) % 3]);
    }
    if (mode != POLYGON_FILL)
        return;
    Polygon polygon = clip_triangle(corners);
    fill(raster, &polygon);
}

static bool is_culled(const Interface *interface, const Outputs *const vertices[3], uint32_t count)
{
    for (uint32_t d = 0; d < interface->cull_distances; d++) {
        uint32_t outside = 0;
        for (uint32_t i = 0; i < count; i++)
            outside += distance_of(vertices[i], interface->clip_distances + d) < 0;
        if (outside == count)
            return true;
    }
    return false;
}

void raster_primitive(Raster *raster, const Outputs *const vertices[3], uint32_t count, uint32_t id)
{
    if (is_culled(raster->draw->vertex->interface, vertices, count))
        return;
    raster->primitive.id = id;
    raster->depth_bias = 0;
    raster->primitive.layer = vertices[0]->slots[SLOT_LAYER][0];
    raster->primitive.front_facing = true;
    if (count == 1)
        draw_point(raster, vertices[0]);
    else if (count == 2)
        draw_line(raster, vertices[0], vertices[1]);
    else
        draw_triangle(raster, vertices);
}
