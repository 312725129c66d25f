/* Primitive assembly. Primitives gather until their vertices fill a wave; the wave is shaded, and they are
 * set up in order, to be drawn many at a time. A vertex that several of them share is shaded once, unless it
 * is being captured. */
#include "sim/raster.h"

enum { VERTICES_OF_ROUND = 1024, SHAPES_OF_ROUND = 1024 };

/* Primitive p of a topology has the vertices p * stride + offsets[p & 1][...], provoking vertex first. */
static const struct Assembly {
    uint8_t corners, stride, span, offsets[2][3];
} ASSEMBLIES[] = {
    [TOPOLOGY_POINT_LIST] = {1, 1, 1, {{0}, {0}}},
    [TOPOLOGY_LINE_LIST] = {2, 2, 2, {{0, 1}, {0, 1}}},
    [TOPOLOGY_LINE_STRIP] = {2, 1, 2, {{0, 1}, {0, 1}}},
    [TOPOLOGY_TRIANGLE_LIST] = {3, 3, 3, {{0, 1, 2}, {0, 1, 2}}},
    [TOPOLOGY_TRIANGLE_STRIP] = {3, 1, 3, {{0, 1, 2}, {0, 2, 1}}},
    [TOPOLOGY_TRIANGLE_FAN] = {3, 1, 3, {{1, 2}, {1, 2}}}, /* and the draw's first vertex */
    [TOPOLOGY_LINE_LIST_ADJACENT] = {2, 4, 4, {{1, 2}, {1, 2}}},
    [TOPOLOGY_LINE_STRIP_ADJACENT] = {2, 1, 4, {{1, 2}, {1, 2}}},
    [TOPOLOGY_TRIANGLE_LIST_ADJACENT] = {3, 6, 6, {{0, 2, 4}, {0, 2, 4}}},
    [TOPOLOGY_TRIANGLE_STRIP_ADJACENT] = {3, 2, 6, {{0, 2, 4}, {0, 4, 2}}},
};

typedef struct Assembler {
    Raster raster;
    const struct Assembly *assembly;
    Cores *cores;      /* of the vertex stage */
    Outputs *vertices; /* of the shapes that wait, and then of the batch */
    VertexBatch batch;
    uint8_t pending[MAX_LANES][3]; /* lanes of the batch */
    uint32_t pending_count, next_id;
    uint32_t feedback_room; /* vertices that can still be captured: whole primitives only */
} Assembler;

/* One wave, on any core. */
typedef struct LoneWave {
    const ShaderStage *stage;
    VertexBatch *vertices;
    FragmentBatch *fragments;
    Cores *cores;
} LoneWave;

static void shade_wave(PooledCore *core, void *data)
{
    const LoneWave *wave = data;
    if (wave->vertices)
        core_shade_vertices(wave->stage, core, wave->vertices);
    else
        core_shade_fragments(wave->stage, core, wave->fragments);
}

static void take_wave(void *data, uint32_t job, uint32_t thread)
{
    const LoneWave *wave = data;
    PooledCore *core = cores_take(wave->cores, job, thread, 0);
    if (core && cores_run(wave->cores, job, thread, core, shade_wave, data))
        cores_give_back(wave->cores, thread, core);
}

static void run_wave(Cores *cores, void *data)
{
    ((LoneWave *)data)->cores = cores;
    cores_run_round(cores, 1, true, take_wave, data);
}

void device_shade_vertices(Device *device, const ShaderStage *stage, VertexBatch *batch)
{
    with_cores(device, stage, run_wave, &(LoneWave){stage, .vertices = batch});
}

void device_shade_fragments(Device *device, const ShaderStage *stage, FragmentBatch *batch)
{
    with_cores(device, stage, run_wave, &(LoneWave){stage, .fragments = batch});
}

static void flush(Assembler *assembler)
{
    VertexBatch *batch = &assembler->batch;
    if (!batch->count)
        return;
    batch->feedback_count = MIN(batch->count, assembler->feedback_room);
    memset(batch->outputs, 0, batch->count * sizeof(Outputs));
    device_spend(assembler->raster.device, assembler->pending_count);
    run_wave(assembler->cores, &(LoneWave){assembler->raster.vertex, batch});
    batch->feedback_first += batch->feedback_count;
    assembler->feedback_room -= batch->feedback_count;

    for (uint32_t i = 0; i < assembler->pending_count; i++) {
        const Outputs *vertices[3] = {0};
        for (unsigned corner = 0; corner < assembler->assembly->corners; corner++)
            vertices[corner] = &batch->outputs[assembler->pending[i][corner]];
        raster_add_primitive(&assembler->raster, vertices, assembler->assembly->corners,
                             assembler->next_id++);
    }
    batch->outputs += batch->count;
    batch->count = assembler->pending_count = 0;
    if (batch->outputs + MAX_LANES > assembler->vertices + VERTICES_OF_ROUND ||
        assembler->raster.shapes.count >= SHAPES_OF_ROUND) {
        raster_draw_shapes(&assembler->raster);
        batch->outputs = assembler->vertices;
    }
}

static uint8_t lane_of_vertex(Assembler *assembler, uint32_t position)
{
    const Draw *draw = assembler->raster.draw;
    VertexBatch *batch = &assembler->batch;
    uint32_t index = draw->first + position;
    if (draw->index_bytes) {
        uint64_t address = draw->index_address + (uint64_t)index * draw->index_bytes;
        index = 0;
        memcpy(&index, device_bytes(assembler->raster.device, address, draw->index_bytes), draw->index_bytes);
        index += draw->base_vertex;
    }
    for (uint32_t lane = 0; lane < batch->count && !assembler->feedback_room; lane++)
        if (batch->indices[lane] == index)
            return (uint8_t)lane;
    batch->indices[batch->count] = index;
    return (uint8_t)batch->count++;
}

static void draw_instance(Assembler *assembler, uint32_t primitives)
{
    const Draw *draw = assembler->raster.draw;
    const struct Assembly *assembly = assembler->assembly;
    assembler->next_id = 0;
    for (uint32_t p = 0; p < primitives; p++) {
        if (assembler->batch.count + assembly->corners > assembler->raster.vertex->wave_size ||
            assembler->pending_count == MAX_LANES)
            flush(assembler);
        for (unsigned corner = 0; corner < assembly->corners; corner++) {
            bool hub = draw->topology == TOPOLOGY_TRIANGLE_FAN && corner == 2;
            uint32_t position = hub ? 0 : p * assembly->stride + assembly->offsets[p & 1][corner];
            assembler->pending[assembler->pending_count][corner] = lane_of_vertex(assembler, position);
        }
        assembler->pending_count++;
    }
    flush(assembler);
}

static void draw_instances(Cores *fragment_cores, void *data)
{
    Assembler *assembler = data;
    Raster *raster = &assembler->raster;
    const Draw *draw = raster->draw;
    const struct Assembly *assembly = assembler->assembly = &ASSEMBLIES[draw->topology];
    uint32_t primitives =
        draw->count < assembly->span ? 0 : (draw->count - assembly->span) / assembly->stride + 1;
    device_foresee(raster->device, (double)primitives * draw->instances);
    assembler->feedback_room = raster->vertex->feedback_room / assembly->corners * assembly->corners;
    assembler->vertices = RAW_ARRAY(&raster->device->context->scratch, Outputs, VERTICES_OF_ROUND);
    assembler->batch.outputs = assembler->vertices;
    assembler->batch.base_vertex = draw->base_vertex;
    assembler->batch.base_instance = draw->base_instance;
    raster->cores = fragment_cores;
    raster_begin(raster);
    for (uint32_t i = 0; primitives && i < draw->instances; i++) {
        assembler->batch.instance = draw->base_instance + i;
        draw_instance(assembler, primitives);
    }
    raster_draw_shapes(raster);
}

static void add_fragment_cores(Cores *vertex_cores, void *data)
{
    Assembler *assembler = data;
    assembler->cores = vertex_cores;
    with_cores(assembler->raster.device, assembler->raster.fragment, draw_instances, assembler);
}

void device_draw(Device *device, const Draw *draw, const ShaderStage *vertex, const ShaderStage *fragment)
{
    if (draw->samples > MAX_SAMPLES || MAX(draw->state.width, draw->state.height) > MAX_FRAMEBUFFER_SIZE)
        fail(device->context, STATUS_LIMIT, "a framebuffer has at most %d samples, and %d pixels a side",
             MAX_SAMPLES, MAX_FRAMEBUFFER_SIZE);
    with_cores(device, vertex, add_fragment_cores, &(Assembler){.raster = {device, draw, vertex, fragment}});
}
