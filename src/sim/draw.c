/* Primitive assembly. Primitives gather until their vertices fill a wave; the wave is shaded, and they are
 * rasterized in order. A vertex that several of them share is shaded once, unless it is being captured. */
#include "sim/raster.h"
#include "sim/widen.h"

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
    void *vertex_state;
    VertexBatch batch;
    uint8_t pending[MAX_LANES][3]; /* lanes of the batch */
    uint32_t pending_count, next_id;
    uint32_t feedback_room; /* vertices that can still be captured: whole primitives only */
} Assembler;

static uint32_t feedback_room(const Draw *draw, uint32_t corners)
{
    uint64_t room = UINT64_MAX;
    for (unsigned i = 0; i < FEEDBACK_BUFFERS; i++) {
        uint32_t stride = draw->vertex->interface->feedback_strides[i];
        if (stride && draw->launch->feedback[i].size)
            room = MIN(room, draw->launch->feedback[i].size / stride);
    }
    return room == UINT64_MAX ? 0 : (uint32_t)(room - room % corners);
}

static void flush(Assembler *assembler)
{
    VertexBatch *batch = &assembler->batch;
    if (!batch->count)
        return;
    batch->feedback_count = MIN(batch->count, assembler->feedback_room);
    memset(batch->outputs, 0, batch->count * sizeof(Outputs));
    device_spend(assembler->raster.device, assembler->pending_count);
    device_reset_steps(assembler->raster.device);
    assembler->raster.draw->vertex->executor->run_vertices(assembler->vertex_state, batch);
    batch->feedback_first += batch->feedback_count;
    assembler->feedback_room -= batch->feedback_count;

    for (uint32_t i = 0; i < assembler->pending_count; i++) {
        const Outputs *vertices[3] = {0};
        for (unsigned corner = 0; corner < assembler->assembly->corners; corner++)
            vertices[corner] = &batch->outputs[assembler->pending[i][corner]];
        raster_primitive(&assembler->raster, vertices, assembler->assembly->corners, assembler->next_id++);
    }
    batch->count = assembler->pending_count = 0;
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
        index += draw->launch->base_vertex;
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
        if (assembler->batch.count + assembly->corners > draw->vertex->wave_size ||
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

static void run_draw(Context *context, void *data)
{
    Assembler *assembler = data;
    Raster *raster = &assembler->raster;
    const Draw *draw = raster->draw;
    if (draw->vertex->interface->stage != STAGE_VERTEX || draw->fragment->interface->stage != STAGE_FRAGMENT)
        fail(context, STATUS_INVALID, "a draw needs a vertex shader and a fragment shader");
    if (draw->launch->samples > MAX_SAMPLES ||
        MAX(draw->state.width, draw->state.height) > MAX_FRAMEBUFFER_SIZE)
        fail(context, STATUS_LIMIT, "a framebuffer has at most %d samples, and %d pixels a side", MAX_SAMPLES,
             MAX_FRAMEBUFFER_SIZE);
    const struct Assembly *assembly = assembler->assembly = &ASSEMBLIES[draw->topology];
    uint32_t primitives =
        draw->count < assembly->span ? 0 : (draw->count - assembly->span) / assembly->stride + 1;
    device_foresee(raster->device, (double)primitives * draw->instances);
    assembler->feedback_room = feedback_room(draw, assembly->corners);
    assembler->batch.outputs = NEW_ARRAY(&context->scratch, Outputs, MAX_LANES);
    Launch launch = widen_images(raster->device, draw->launch);
    assembler->vertex_state = draw->vertex->executor->begin(raster->device, draw->vertex, &launch);
    raster->fragment_state = draw->fragment->executor->begin(raster->device, draw->fragment, &launch);
    raster->batch.primitive = &raster->primitive;
    raster->batch.outputs = NEW_ARRAY(&context->scratch, Outputs, MAX_LANES);
    raster->batch.samples = MAX(draw->launch->samples, 1);
    raster->batch.per_sample = draw->fragment->interface->flags & INTERFACE_SAMPLE_SHADING;
    for (uint32_t i = 0; primitives && i < draw->instances; i++) {
        assembler->batch.instance = draw->launch->base_instance + i;
        draw_instance(assembler, primitives);
    }
    narrow_images(raster->device, draw->launch, &launch);
}

void device_draw(Device *device, const Draw *draw)
{
    device_launch(device, run_draw, &(Assembler){.raster = {.device = device, .draw = draw}});
}
