/* Vertex and fragment waves: the registers that they start with, interpolation, and exports. */
#include "sim/amd/alu.h"
#include "sim/fixed_function.h"

enum { COLOR_TARGETS = 8 };
#define EVEN_LANES UINT64_C(0x5555555555555555)

/* What the wave in hand is working on. */
struct Graphics {
    VertexBatch *vertices;
    FragmentBatch *fragments;
    uint32_t primitives;
    uint32_t exported; /* a bit for each target below the parameters */
    bool allocated, finished;
    bool delivered_ids; /* the primitive IDs are where a fragment shader would read them */
    uint64_t surviving;
};

/* Stands for the hardware's primitive mask and LDS offset, which a shader only hands on to M0. */
enum { PRIMITIVE_MASK = 0x1c0 };

/* The rasterizer numbers the primitives, so a vertex wave is given stand-ins. If it does not hand them on,
 * its vertices are marked, in a slot that only fragments use. */
enum { FIRST_PRIMITIVE_ID = 0x1d00, SLOT_LOST_ID = SLOT_DEPTH };

static const AmdLaunch *launch_of(const Wave *wave)
{
    return &wave->machine->code->object.launch;
}

static void require(const Wave *wave, bool holds, const char *complaint)
{
    if (!holds)
        amdsim_fault(wave, FAULT_CODE, "%s", complaint);
}

/* Where fields start in an NGG wave's SGPRs (gs_tg_info, merged_wave_info), in a legacy wave's
 * streamout_config, in the ANCILLARY VGPR, and in M0 for GS_ALLOC_REQ. */
enum {
    GROUP_VERTICES_SHIFT = 12,
    GROUP_PRIMITIVES_SHIFT = 22,
    WAVE_PRIMITIVES_SHIFT = 8,
    WAVE_COUNT_SHIFT = 28
};
enum { STREAMOUT_VERTICES_SHIFT = 16, SAMPLE_ID_SHIFT = 8, LAYER_SHIFT = 16, REQUEST_PRIMITIVES_SHIFT = 12 };
enum { VERTEX_INDEX_BITS = 10 };

/* A triangle in the passthrough format: three vertex indices. */
static uint32_t connectivity(const Graphics *graphics, unsigned lane)
{
    uint32_t word = 0;
    for (unsigned i = 0; i < 3; i++)
        word |= (3 * lane + i) % graphics->vertices->count << VERTEX_INDEX_BITS * i;
    return word;
}

static void start_primitive_wave(Wave *wave)
{
    enum { GROUP_INFO = 2, RING_OFFSET = 5, RING_UNIT = 512, PRIMITIVE_ID = 2 };
    Graphics *graphics = wave->machine->graphics;
    uint32_t count = graphics->vertices->count, primitives = graphics->primitives = divide_up(count, 3);
    unsigned next = GROUP_INFO;
    require(wave, wave->chip->has_ngg, "this chip has no primitive shaders");
    amdsim_give_sgpr(wave, &next, count << GROUP_VERTICES_SHIFT | primitives << GROUP_PRIMITIVES_SHIFT);
    amdsim_give_sgpr(wave, &next, count | primitives << WAVE_PRIMITIVES_SHIFT | 1 << WAVE_COUNT_SHIFT);
    amdsim_give_scratch_offset(wave, RING_OFFSET);
    if (wave->chip->has_attribute_ring)
        wave->sgprs[RING_OFFSET] = defined(ATTRIBUTE_RING_START / RING_UNIT);
    for (unsigned lane = 0; lane < primitives; lane++) {
        amdsim_give_vgpr(wave, 0, lane, connectivity(graphics, lane));
        amdsim_give_vgpr(wave, PRIMITIVE_ID, lane, FIRST_PRIMITIVE_ID + lane);
    }
    /* The shader must work out EXEC for itself. */
    amdsim_write_scalar(wave, AMD_EXEC, AMD_TYPE_S64, (Bits){1, 0});
}

static void start_legacy_wave(Wave *wave)
{
    const VertexBatch *batch = wave->machine->graphics->vertices;
    const AmdResources *resources = &wave->machine->code->resources;
    unsigned next = resources->user_sgprs;
    require(wave, !wave->chip->has_attribute_ring, "this chip has no legacy vertex shaders");
    if (resources->feedback_buffers) {
        amdsim_give_sgpr(wave, &next,
                         resources->feedback_buffers | batch->feedback_count << STREAMOUT_VERTICES_SHIFT);
        amdsim_give_sgpr(wave, &next, batch->feedback_first);
    }
    for (unsigned i = 0; i < count_bits(resources->feedback_buffers); i++)
        amdsim_give_sgpr(wave, &next, 0);
    amdsim_give_scratch_offset(wave, next);
}

static const uint8_t *ring_entry(const Wave *wave, unsigned lane, unsigned index, unsigned count)
{
    const unsigned group = ATTRIBUTE_RING_GROUP, bytes = 4 * sizeof(uint32_t);
    uint64_t offset = ATTRIBUTE_RING_START + ((lane / group * count + index) * group + lane % group) * bytes;
    return device_bytes(wave->machine->device, wave->machine->ring_address + offset, bytes);
}

/* The hardware counts at least one parameter of the vertex before the primitive's (RADV's
 * radv_shader_info.c). */
static void read_attribute_ring(const Wave *wave, Graphics *graphics)
{
    const AmdLaunch *launch = launch_of(wave);
    VertexBatch *batch = graphics->vertices;
    bool has_id = launch->parameters.count && LAST(launch->parameters).slot == AMD_SLOT_PRIMITIVE_ID;
    unsigned count = MAX(launch->parameters.count - has_id, 1) + has_id;
    for (unsigned i = 0; i < launch->parameters.count; i++) {
        uint32_t slot = launch->parameters.items[i].slot;
        for (unsigned lane = 0; slot < SLOT_COUNT && lane < batch->count; lane++)
            memcpy(batch->outputs[lane].slots[slot], ring_entry(wave, lane, i, count),
                   sizeof(batch->outputs->slots[0]));
    }
    graphics->delivered_ids = has_id;
    for (unsigned lane = 0; has_id && lane < graphics->primitives; lane++)
        graphics->delivered_ids &=
            get_bytes(ring_entry(wave, lane, count - 1, count), 4) == FIRST_PRIMITIVE_ID + lane;
}

static unsigned position_count(const AmdLaunch *launch)
{
    return 1 + count_bits(launch->pa_cl_vs_out_cntl &
                          (AMD_VS_OUT_MISC | AMD_VS_OUT_DISTANCES_0 | AMD_VS_OUT_DISTANCES_1));
}

static const AmdArg *find_feedback_range(const AmdLaunch *launch)
{
    for (uint32_t i = 0; i < launch->args.count; i++)
        if (launch->args.items[i].kind == AMD_ARG_FEEDBACK_RANGE)
            return &launch->args.items[i];
    return NULL;
}

/* Describes the batch as part of a list draw with as many vertices to an instance. */
static void give_feedback_range(Wave *wave, const VertexBatch *batch, unsigned sgpr)
{
    const Launch *launch = wave->machine->launch;
    uint32_t skipped =
        batch->indices[0] - launch->base_vertex + (batch->instance - launch->base_instance) * batch->count;
    amdsim_give_sgpr(wave, &sgpr, batch->feedback_first - skipped);
    amdsim_give_sgpr(wave, &sgpr, batch->count);
    amdsim_give_sgpr(wave, &sgpr, batch->feedback_first + batch->feedback_count);
}

static void run_vertex_wave(Machine *machine, VertexBatch *batch)
{
    enum { NGG_VERTEX_ID = 5, PRIMITIVE_ID = 2 };
    Wave *wave = machine->waves;
    const AmdLaunch *launch = launch_of(wave);
    Graphics graphics = {.vertices = batch};
    machine->graphics = &graphics;
    amdsim_wave_reset(wave, low_mask(batch->count));
    if (launch->ngg)
        start_primitive_wave(wave);
    else
        start_legacy_wave(wave);
    const AmdArg *range = find_feedback_range(launch);
    if (range)
        give_feedback_range(wave, batch, range->sgpr);
    unsigned first = launch->ngg ? NGG_VERTEX_ID : 0;
    for (unsigned lane = 0; lane < batch->count; lane++) {
        amdsim_give_vgpr(wave, first, lane, batch->indices[lane] - machine->launch->base_vertex);
        if (!launch->ngg && machine->code->resources.primitive_id)
            amdsim_give_vgpr(wave, PRIMITIVE_ID, lane, FIRST_PRIMITIVE_ID + lane / 3);
        if (machine->code->resources.instance_id)
            amdsim_give_vgpr(wave, first + wave->chip->instance_id_vgpr, lane,
                             batch->instance - machine->launch->base_instance);
    }
    amdsim_run_waves(machine);
    machine->graphics = NULL;
    require(wave,
            graphics.finished && (graphics.exported >> AMD_EXP_POS & 15) == low_mask(position_count(launch)),
            "the wave ends without all of its position exports, the last marked done");
    require(wave, !launch->ngg || graphics.exported >> AMD_EXP_PRIM & 1,
            "the wave ends without exporting its primitives");
    if (wave->chip->has_attribute_ring)
        read_attribute_ring(wave, &graphics);
    for (unsigned lane = 0; !graphics.delivered_ids && lane < batch->count; lane++)
        batch->outputs[lane].slots[SLOT_LOST_ID][0] = f32_to_bits(1);
}

/* A shader that numbers its captures by vertex ID needs a draw for each run of consecutive indices. */
void amdsim_run_vertices(void *state, VertexBatch *batch)
{
    Machine *machine = state;
    bool splits = batch->feedback_count && find_feedback_range(&machine->code->object.launch);
    for (uint32_t first = 0; first < batch->count;) {
        VertexBatch run = {.instance = batch->instance,
                           .feedback_first = batch->feedback_first + first,
                           .outputs = batch->outputs + first};
        for (uint32_t lane = first;
             lane < batch->count && (!splits || batch->indices[lane] == batch->indices[first] + run.count);
             lane++)
            run.indices[run.count++] = batch->indices[lane];
        run.feedback_count = MIN(MAX(batch->feedback_count, first) - first, run.count);
        run_vertex_wave(machine, &run);
        first += run.count;
    }
}

/* The hardware spreads barycentrics over a point's square, which is how its coordinate is interpolated. */
static void barycentrics(const FragmentBatch *batch, unsigned lane, AmdPixelInput input, float values[3])
{
    static const SamplePoint points[] = {AT_OWN_SAMPLE, AT_CENTER, AT_CENTROID};
    const Primitive *primitive = batch->primitive;
    bool is_point =
        primitive->vertices[0] == primitive->vertices[1] && primitive->vertices[0] == primitive->vertices[2];
    double x = batch->fragments[lane].x + 0.5, y = batch->fragments[lane].y + 0.5;
    for (unsigned i = 0; i < 3; i++)
        values[i] =
            (float)plane_at(is_point && i < 2 ? &primitive->point_coord[i] : &primitive->over_w[i], x, y);
    if (!is_point && input != AMD_PS_PERSP_PULL_MODEL)
        fragment_barycentrics(batch, lane, input < AMD_PS_LINEAR_SAMPLE, points[input % 4], values);
}

static uint32_t pixel_input(const FragmentBatch *batch, unsigned lane, AmdPixelInput input)
{
    const Fragment *fragment = &batch->fragments[lane];
    float coord[4];
    switch (input) {
    case AMD_PS_LINE_STIPPLE:
        return 0;
    case AMD_PS_FRONT_FACE:
        return f32_to_bits(batch->primitive->front_facing ? 1 : -1);
    case AMD_PS_ANCILLARY:
        return batch->sample << SAMPLE_ID_SHIFT | batch->primitive->layer << LAYER_SHIFT;
    case AMD_PS_SAMPLE_COVERAGE:
        return fragment->coverage;
    case AMD_PS_POS_FIXED:
        return fragment->x | fragment->y << 16;
    default:
        fragment_coord(batch, lane, coord);
        return f32_to_bits(input == AMD_PS_POS_W ? 1 / coord[3] : coord[input - AMD_PS_POS_X]);
    }
}

static void give_pixel_inputs(Wave *wave, const FragmentBatch *batch)
{
    uint32_t enabled = launch_of(wave)->spi_ps_input_ena & (uint32_t)low_mask(AMD_PS_INPUT_COUNT);
    require(wave, enabled & low_mask(AMD_PS_LINE_STIPPLE),
            "SPI_PS_INPUT_ENA enables no barycentrics, which hangs the hardware");
    require(wave, !(enabled >> AMD_PS_POS_W & 1) || enabled & low_mask(AMD_PS_LINEAR_SAMPLE),
            "SPI_PS_INPUT_ENA enables POS_W with no perspective barycentrics");
    FOR_LANES (input, enabled) {
        unsigned first = amd_pixel_input_vgpr(enabled, input), end = amd_pixel_input_vgpr(enabled, input + 1);
        for (unsigned lane = 0; lane < batch->count; lane++) {
            float values[3];
            if (input >= AMD_PS_LINE_STIPPLE) {
                amdsim_give_vgpr(wave, first, lane, pixel_input(batch, lane, input));
                continue;
            }
            barycentrics(batch, lane, input, values);
            for (unsigned i = first; i < end; i++)
                amdsim_give_vgpr(wave, i, lane, f32_to_bits(values[i - first]));
        }
    }
}

static uint32_t color_exports(const AmdLaunch *launch)
{
    unsigned count = 0;
    for (unsigned target = 0; target < COLOR_TARGETS; target++)
        count += (launch->cb_shader_mask >> 4 * target & 15) != 0;
    return (uint32_t)low_mask(count);
}

void amdsim_run_fragments(void *state, FragmentBatch *batch)
{
    Machine *machine = state;
    Wave *wave = machine->waves;
    const AmdLaunch *launch = launch_of(wave);
    uint64_t covered = 0;
    for (unsigned lane = 0; lane < batch->count; lane++)
        covered |= (uint64_t)(batch->fragments[lane].coverage != 0) << lane;
    Graphics graphics = {.fragments = batch, .surviving = covered};
    machine->graphics = &graphics;
    machine->helper_lanes = ~covered;
    amdsim_wave_reset(wave, covered);
    unsigned next = machine->code->resources.user_sgprs;
    amdsim_give_sgpr(wave, &next, PRIMITIVE_MASK);
    amdsim_give_scratch_offset(wave, next);
    give_pixel_inputs(wave, batch);
    amdsim_run_waves(machine);
    machine->graphics = NULL;

    bool discards = machine->code->object.interface.flags & INTERFACE_DISCARDS;
    uint32_t expected = color_exports(launch) | (launch->spi_shader_z_format ? 1 << AMD_EXP_MRTZ : 0);
    require(wave,
            graphics.finished ||
                (!wave->chip->needs_pixel_export && !expected && !discards && !graphics.exported),
            "the wave ends without an export marked done");
    require(wave, !discards || launch->spi_shader_col_format || launch->spi_shader_z_format,
            "with no export format, no pixel can be discarded");
    require(wave, !graphics.surviving || !(expected & ~graphics.exported),
            "the wave ends without an export that its formats promise");
    FOR_LANES (lane, covered & ~graphics.surviving)
        batch->fragments[lane].discarded = true;
}

void amdsim_send_message(Wave *wave)
{
    Graphics *graphics = wave->machine->graphics;
    if (wave->step->instr.imm == AMD_MSG_DEALLOC_VGPRS && wave->chip->has_dealloc_vgprs)
        return;
    require(wave, wave->step->instr.imm == AMD_MSG_GS_ALLOC_REQ && graphics && graphics->primitives,
            "this message is not simulated here");
    uint64_t request = amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]), "M0");
    require(wave,
            !graphics->allocated &&
                request == (graphics->vertices->count | graphics->primitives << REQUEST_PRIMITIVES_SHIFT),
            "M0 must ask, once, for the group's vertices and primitives");
    graphics->allocated = true;
}

/* P0, P10 and P20 of one component. */
static void read_parameter(const Wave *wave, uint32_t values[3])
{
    const AmdInstr *instr = &wave->step->instr;
    const Graphics *graphics = wave->machine->graphics;
    require(wave, graphics && graphics->fragments && instr->attribute < launch_of(wave)->parameters.count,
            "there is no such attribute");
    require(wave, amdsim_require_defined(wave, word_bits(wave->sgprs[AMD_M0]), "M0") == PRIMITIVE_MASK,
            "M0 does not hold the primitive mask");
    const Primitive *primitive = graphics->fragments->primitive;
    AmdParameter parameter = launch_of(wave)->parameters.items[instr->attribute];
    require(wave, parameter.slot != AMD_SLOT_PRIMITIVE_ID || !primitive->vertices[0]->slots[SLOT_LOST_ID][0],
            "the vertex shader did not put the primitive ID where the hardware reads it");
    require(wave, !parameter.passthrough || (parameter.flat && parameter.slot < SLOT_COUNT),
            "only a vertex's output is passed through, and only with FLAT_SHADE");
    if (parameter.passthrough) {
        for (unsigned i = 0; i < 3; i++)
            values[i] = primitive->vertices[i]->slots[parameter.slot][instr->channel];
        return;
    }
    unsigned bits = parameter.fp16 ? 16 : 32;
    values[0] = parameter.slot == AMD_SLOT_PRIMITIVE_ID ? primitive->id : 0;
    if (parameter.slot < SLOT_COUNT)
        values[0] = primitive->vertices[0]->slots[parameter.slot][instr->channel];
    for (unsigned i = 1; i < 3; i++) {
        values[i] = parameter.slot == AMD_SLOT_POINT_COORD && instr->channel == i - 1 ? f32_to_bits(1) : 0;
        for (unsigned at = 0; !parameter.flat && parameter.slot < SLOT_COUNT && at < 32; at += bits) {
            uint32_t other = primitive->vertices[i]->slots[parameter.slot][instr->channel];
            values[i] |=
                amdsim_fused_multiply_add(float_decode(values[0] >> at & low_mask(bits), bits), -1,
                                          float_decode(other >> at & low_mask(bits), bits), bits, ROUND_EVEN)
                << at;
        }
    }
}

/* `p` times a barycentric plus `sum`, where `p` and `sum` may be halves of their words. */
typedef struct InterpolationTerm {
    Word word;
    unsigned bits, half;
} InterpolationTerm;

static void interpolate(Wave *wave, unsigned lane, const InterpolationTerm terms[3], Word *result)
{
    const AmdInstr *instr = &wave->step->instr;
    unsigned bits = wave->step->info->dst[0] == AMD_TYPE_F16 ? 16 : 32,
             first = instr->opsel & AMD_OPSEL_DST ? 16 : 0;
    unsigned neg = wave->step->info->format == AMD_FORMAT_VINTERP ? instr->neg : instr->neg << 1;
    bool rtz = instr->op == AMD_V_INTERP_P10_RTZ_F16_F32 || instr->op == AMD_V_INTERP_P2_RTZ_F16_F32,
         undefined = false;
    double x[3];
    for (unsigned i = 0; i < 3; i++) {
        uint64_t mask = low_mask(terms[i].bits);
        x[i] = float_decode(terms[i].word.value >> 16 * terms[i].half & mask, terms[i].bits) *
               (neg >> i & 1 ? -1 : 1);
        undefined |= (terms[i].word.undefined >> 16 * terms[i].half & mask) != 0;
    }
    uint32_t value = amdsim_fused_multiply_add(x[0], x[1], x[2], bits, rtz ? ROUND_ZERO : ROUND_EVEN);
    double real = float_decode(value, bits);
    if (instr->clamp)
        value = (uint32_t)float_encode(real > 0 ? MIN(real, 1) : 0, bits, ROUND_EVEN);
    result[lane] = vgpr(wave, instr->dst[0])[lane];
    merge_word(&result[lane], (Word){value << first, undefined ? UINT32_MAX : 0},
               (uint32_t)low_mask(bits) << first);
}

/* On gfx11 the parameters are in the first three lanes of each quad. */
static void terms_from_registers(const Wave *wave, unsigned lane, InterpolationTerm terms[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool second = instr->op == AMD_V_INTERP_P2_F32_INREG || wave->step->info->dst[0] == AMD_TYPE_F16;
    unsigned bits = wave->step->info->flags & AMD_OPSEL_11 ? 16 : 32, quad = lane & ~3u;
    terms[0] = (InterpolationTerm){vgpr(wave, instr->src[0])[quad + 1 + second], bits, instr->opsel & 1};
    terms[1] = (InterpolationTerm){vgpr(wave, instr->src[1])[lane], 32, 0};
    terms[2] = second ? (InterpolationTerm){vgpr(wave, instr->src[2])[lane], 32, 0}
                      : (InterpolationTerm){vgpr(wave, instr->src[2])[quad], bits, instr->opsel >> 2 & 1};
}

static void terms_from_parameter(const Wave *wave, unsigned lane, const uint32_t values[3],
                                 InterpolationTerm terms[3])
{
    const AmdInstr *instr = &wave->step->instr;
    bool second = instr->op == AMD_V_INTERP_P2_F32 || instr->op == AMD_V_INTERP_P2_F16;
    unsigned bits = wave->step->info->format == AMD_FORMAT_VINTRP ? 32 : 16;
    terms[0] = (InterpolationTerm){defined(values[1 + second]), bits, instr->high};
    terms[1] = (InterpolationTerm){vgpr(wave, instr->src[0])[lane], 32, 0};
    terms[2] =
        (InterpolationTerm){instr->src[1] == AMD_OFF ? defined(values[0]) : vgpr(wave, instr->src[1])[lane],
                            second ? 32 : bits, !second && instr->high};
}

void amdsim_execute_interpolation(Wave *wave)
{
    const AmdInstr *instr = &wave->step->instr;
    uint32_t values[3] = {0};
    Word result[LANES];
    uint64_t lanes = wave->exec;
    if (wave->step->info->flags & AMD_ATTRIBUTE)
        read_parameter(wave, values);
    for (unsigned i = 0; i < 3; i++)
        require(wave, instr->src[i] >= AMD_VGPR, "interpolation reads only VGPRs");
    if (instr->op == AMD_LDS_PARAM_LOAD)
        lanes = amdsim_integer_result(DO_WHOLE_QUADS, (IntegerMode){.bits = 64}, 0, lanes, 0, 0);
    FOR_LANES (lane, lanes) {
        InterpolationTerm terms[3];
        if (instr->op == AMD_LDS_PARAM_LOAD || instr->op == AMD_V_INTERP_MOV_F32) {
            unsigned which = instr->op == AMD_LDS_PARAM_LOAD ? lane % 4 : (instr->vertex + 1u) % 3;
            result[lane] = defined(which < 3 ? values[which] : 0);
            continue;
        }
        if (wave->step->info->flags & AMD_ATTRIBUTE)
            terms_from_parameter(wave, lane, values, terms);
        else
            terms_from_registers(wave, lane, terms);
        interpolate(wave, lane, terms, result);
    }
    FOR_LANES (lane, lanes)
        vgpr(wave, instr->dst[0])[lane] = result[lane];
}

/* A lane's nth exported word; a channel that is not enabled is zero. */
static Word exported(const Wave *wave, unsigned lane, unsigned index)
{
    unsigned code = wave->step->instr.src[index];
    return code == AMD_OFF ? defined(0) : vgpr(wave, code)[lane];
}

static uint32_t exported_value(const Wave *wave, unsigned lane, unsigned index)
{
    return (uint32_t)amdsim_require_defined(wave, word_bits(exported(wave, lane, index)),
                                            "the value exported");
}

static void export_position(const Wave *wave, unsigned lane, unsigned index, Outputs *outputs)
{
    uint32_t control = launch_of(wave)->pa_cl_vs_out_cntl;
    bool has_misc = control & AMD_VS_OUT_MISC, packs_viewport = wave->chip->packs_viewport_with_layer;
    if (index == 1 && has_misc) {
        uint32_t z = exported(wave, lane, 2).value;
        outputs->slots[SLOT_POINT_SIZE][0] =
            control & AMD_VS_OUT_POINT_SIZE ? exported_value(wave, lane, 0) : 0;
        outputs->slots[SLOT_LAYER][0] = control & AMD_VS_OUT_LAYER ? z & UINT16_MAX : 0;
        uint32_t viewport = packs_viewport ? z >> 16 : exported(wave, lane, 3).value;
        outputs->slots[SLOT_VIEWPORT][0] = control & AMD_VS_OUT_VIEWPORT ? viewport : 0;
        return;
    }
    bool writes_position = wave->machine->code->object.interface.slots_written >> SLOT_POSITION & 1;
    for (unsigned i = 0; i < 4; i++)
        outputs->slots[index ? SLOT_DISTANCE_0 + index - 1 - has_misc : SLOT_POSITION][i] =
            !index && writes_position ? exported_value(wave, lane, i) : exported(wave, lane, i).value;
}

/* From gfx10.3 a primitive shader exports the ID from the primitive's lane, and others from its first
 * vertex's. */
static bool exports_primitive_ids(const Wave *wave, const Graphics *graphics)
{
    unsigned stride = launch_of(wave)->ngg && wave->chip->has_per_primitive_exports ? 1 : 3;
    for (unsigned i = 0; i < divide_up(graphics->vertices->count, 3); i++)
        if (!(wave->exec >> i * stride & 1) || exported_value(wave, i * stride, 0) != FIRST_PRIMITIVE_ID + i)
            return false;
    return true;
}

static void export_from_vertices(Wave *wave, Graphics *graphics)
{
    const AmdInstr *instr = &wave->step->instr;
    const AmdLaunch *launch = launch_of(wave);
    VertexBatch *batch = graphics->vertices;
    unsigned position = instr->target - AMD_EXP_POS, parameter = instr->target - AMD_EXP_PARAM;
    require(wave, !launch->ngg || graphics->allocated || wave->chip->has_attribute_ring,
            "an export comes before GS_ALLOC_REQ");
    if (instr->target == AMD_EXP_PRIM) {
        require(wave, launch->ngg && instr->done && wave->exec == low_mask(graphics->primitives),
                "the primitive export must be done, by exactly the primitives' lanes");
        FOR_LANES (lane, wave->exec)
            require(wave, exported_value(wave, lane, 0) == connectivity(graphics, lane),
                    "the primitive is not the one that came in");
        return;
    }
    if (position < position_count(launch)) {
        require(wave, wave->exec == low_mask(batch->count) && !graphics->finished,
                "positions must be exported by exactly the vertices' lanes, before done");
        require(wave,
                !wave->chip->has_attribute_ring || !instr->done ||
                    wave->waits.done[QUEUE_STORE] == wave->waits.issued[QUEUE_STORE],
                "hazard: the last position export needs a wait on vscnt for the attribute stores");
        graphics->finished = instr->done;
        FOR_LANES (lane, wave->exec)
            export_position(wave, lane, position, &batch->outputs[lane]);
        return;
    }
    require(wave, parameter < launch->parameters.count && !wave->chip->has_attribute_ring,
            "the launch state has no such export");
    uint32_t slot = launch->parameters.items[parameter].slot;
    if (slot == AMD_SLOT_PRIMITIVE_ID)
        graphics->delivered_ids = exports_primitive_ids(wave, graphics);
    FOR_LANES (lane, slot < SLOT_COUNT ? wave->exec & low_mask(batch->count) : 0)
        for (unsigned i = 0; i < 4; i++)
            if (instr->enable >> i & 1)
                batch->outputs[lane].slots[slot][i] = exported(wave, lane, i).value;
}

static uint32_t widen(AmdExportFormat format, uint32_t half)
{
    float number = (float)sign_extend(half, 16);
    /* clang-format off */
    switch (format) {
    case AMD_EXPORT_FP16:    return f32_to_bits((float)float_decode(half, 16));
    case AMD_EXPORT_UNORM16: return f32_to_bits((float)half / UINT16_MAX);
    case AMD_EXPORT_SNORM16: return f32_to_bits(MAX(number / INT16_MAX, -1));
    case AMD_EXPORT_SINT16:  return (uint32_t)sign_extend(half, 16);
    default:                 return half;
    }
    /* clang-format on */
}

static uint32_t declared_components(const Interface *interface, unsigned slot)
{
    uint32_t mask = 0;
    for (uint32_t i = 0; i < interface->outputs.count; i++) {
        const Varying *output = &interface->outputs.items[i];
        mask |= (output->index ? SLOT_SECOND_COLOR : output->location) == slot ? output->component_mask : 0;
    }
    return mask;
}

/* Each lane's colour comes from the registers of the lane `shift` above it. */
static void export_color(Wave *wave, unsigned index, uint64_t lanes, int shift, Outputs *outputs)
{
    const Interface *interface = &wave->machine->code->object.interface;
    unsigned target = 0, format = launch_of(wave)->spi_shader_col_format >> 4 * index & 15;
    for (unsigned seen = 0; target < COLOR_TARGETS; target++)
        if (launch_of(wave)->cb_shader_mask >> 4 * target & 15 && seen++ == index)
            break;
    bool packed = format >= AMD_EXPORT_FP16 && format <= AMD_EXPORT_SINT16;
    require(wave,
            target < COLOR_TARGETS && format &&
                (!wave->chip->has_compressed_exports || packed == wave->step->instr.compressed),
            "the export does not fit SPI_SHADER_COL_FORMAT");
    unsigned slot =
        target == 1 && interface->slots_written >> SLOT_SECOND_COLOR & 1 ? SLOT_SECOND_COLOR : target;
    unsigned channels = launch_of(wave)->cb_shader_mask >> 4 * target & 15,
             declared = declared_components(interface, slot);
    FOR_LANES (channel, channels) {
        bool alpha_is_second =
            format == AMD_EXPORT_32_AR && channel && wave->chip->exports_32_ar_alpha_second;
        unsigned unpacked_word = alpha_is_second ? 1 : channel, word = packed ? channel / 2 : unpacked_word;
        FOR_LANES (lane, lanes) {
            Bits bits = word_bits(exported(wave, lane + shift, word));
            if (packed)
                bits = extend_bits((Bits){bits.value >> channel % 2 * 16, bits.undefined >> channel % 2 * 16},
                                   16, false);
            if (declared >> channel & 1)
                amdsim_require_defined(wave, bits, "the colour exported");
            outputs[lane].slots[slot][channel] =
                packed ? widen(format, (uint32_t)bits.value) : (uint32_t)bits.value;
        }
    }
}

static void export_from_fragments(Wave *wave, Graphics *graphics)
{
    static const uint8_t depth_slots[] = {SLOT_DEPTH, SLOT_STENCIL, SLOT_SAMPLE_MASK};
    const AmdInstr *instr = &wave->step->instr;
    uint64_t lanes = wave->exec & ~wave->machine->helper_lanes;
    unsigned odd = instr->target - AMD_EXP_DUAL_SOURCE;
    bool interleaves = wave->chip->interleaves_dual_source &&
                       wave->machine->code->object.interface.slots_written >> SLOT_SECOND_COLOR & 1;
    require(wave, !graphics->finished, "an export follows the one marked done");
    require(wave, !instr->done || instr->valid_mask || !wave->chip->has_export_valid_mask,
            "the last export lacks the valid mask");
    graphics->finished = instr->done;
    if (instr->done)
        graphics->surviving &= lanes;
    if (instr->target == AMD_EXP_MRTZ) {
        for (unsigned i = 0; i < COUNT_OF(depth_slots); i++)
            FOR_LANES (lane, lanes)
                graphics->fragments->outputs[lane].slots[depth_slots[i]][0] = exported_value(wave, lane, i);
    } else if (instr->target < COLOR_TARGETS) {
        require(wave, !instr->enable || !interleaves, "dual-source colours have export targets of their own");
        if (instr->enable)
            export_color(wave, instr->target, lanes, 0, graphics->fragments->outputs);
    } else if (interleaves && odd < 2) {
        /* One export has both colours of the even pixels, in neighbouring lanes, and the other those of the
         * odd. */
        for (unsigned color = 0; color < 2 && instr->enable; color++)
            export_color(wave, color, lanes & EVEN_LANES << odd, (int)(color - odd),
                         graphics->fragments->outputs);
        graphics->exported |= 1 << odd;
    } else {
        require(wave, instr->target == AMD_EXP_NULL && wave->chip->has_null_export,
                "a fragment shader has no such export");
    }
}

void amdsim_execute_export(Wave *wave)
{
    Graphics *graphics = wave->machine->graphics;
    unsigned target = wave->step->instr.target;
    require(wave, graphics != NULL, "a compute shader cannot export");
    if (graphics->vertices)
        export_from_vertices(wave, graphics);
    else
        export_from_fragments(wave, graphics);
    graphics->exported |= target < AMD_EXP_PARAM ? 1u << target : 0;
}
