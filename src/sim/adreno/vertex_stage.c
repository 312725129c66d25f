/* Around the vertex shader: the fetch (VFD) before it, and after it the VPC, in which each output component
 * has a location. Locations 0 to 127 are the words of the varyings' slots in Outputs. */
#include "sim/adreno/launch_side.h"

#include "sim/fixed_function.h"
#include "support/float_bits.h"

enum { MAX_FETCHES = 32, MAX_OUTPUT_ENTRIES = 32, VPC_LOCATIONS = 256 };

typedef struct Fetch {
    Attribute attribute;
    uint32_t reg, mask;
    const Format *scaled; /* if its integers are given as floats */
} Fetch;

/* One component on its way to the VPC. */
typedef struct Export {
    uint8_t reg, location;
    uint8_t built_in; /* the word of Outputs that the fixed function reads it from, or 0 */
} Export;

typedef struct VertexState {
    uint32_t vertex_reg, instance_reg, view_reg;
    uint32_t vertex_bias, instance_bias,
        view; /* a bias is the part of an index that the shader is not given */
    Fetch fetches[MAX_FETCHES];
    Export exports[4 * MAX_OUTPUT_ENTRIES];
    Capture captures[VPC_VARYINGS];
    uint32_t fetch_count, export_count;
    StreamOut stream_out;
} VertexState;

static Fetch read_fetch(const RegisterReader *reader, uint32_t i, uint32_t buffers)
{
    Fetch fetch = {.reg = read_element(reader, VFD_DEST_CNTL_REGID, i),
                   .mask = read_element(reader, VFD_DEST_CNTL_WRITEMASK, i)};
    if (fetch.reg + highest_bit(fetch.mask) >= ADRENO_REG_SHARED)
        field_fault(reader, VFD_DEST_CNTL_REGID, i, "that is no register of a fiber");
    const Format *format = decode_format(read_element(reader, VFD_FETCH_INSTR_FORMAT, i),
                                         read_element(reader, VFD_FETCH_INSTR_SWAP, i));
    if (!format)
        field_fault(reader, VFD_FETCH_INSTR_FORMAT, i, "there is no such format, with that swap");
    bool as_floats = read_element(reader, VFD_FETCH_INSTR_FLOAT, i);
    if (!as_floats && !format_is_integer(format))
        field_fault(reader, VFD_FETCH_INSTR_FLOAT, i, "the format has no integers");
    if (!read_element(reader, VFD_FETCH_INSTR_UNK30, i))
        field_fault(reader, VFD_FETCH_INSTR_UNK30, i, "every known driver sets it");
    bool per_instance = read_element(reader, VFD_FETCH_INSTR_INSTANCED, i);
    if (per_instance && read_element(reader, VFD_FETCH_INSTR_STEP_RATE_RATE, i) != 1)
        field_fault(reader, VFD_FETCH_INSTR_STEP_RATE_RATE, i, "only 1 is simulated");
    uint32_t buffer = read_element(reader, VFD_FETCH_INSTR_IDX, i);
    if (buffer >= buffers)
        field_fault(reader, VFD_FETCH_INSTR_IDX, i, "FETCH_CNT leaves that buffer out");
    uint32_t offset = read_element(reader, VFD_FETCH_INSTR_OFFSET, i);
    uint32_t size = read_element(reader, VFD_VERTEX_BUFFER_SIZE_BYTES, buffer);
    fetch.attribute = (Attribute){
        format->id, read_address(reader, VFD_VERTEX_BUFFER_BASE_LO_ADDR, buffer) + offset,
        size - MIN(offset, size), read_element(reader, VFD_VERTEX_BUFFER_STRIDE_BYTES, buffer), per_instance};
    fetch.scaled = as_floats && format_is_integer(format) ? format : NULL;
    return fetch;
}

static void check_inputs_apart(const RegisterReader *reader, const VertexState *state)
{
    uint8_t writers[NO_REGID + 1] = {0};
    writers[state->vertex_reg]++;
    writers[state->instance_reg]++;
    writers[state->view_reg]++;
    for (const Fetch *fetch = state->fetches; fetch < state->fetches + state->fetch_count; fetch++)
        for (uint32_t mask = fetch->mask; mask; mask &= mask - 1)
            writers[fetch->reg + lowest_bit(mask)]++;
    for (uint32_t reg = 0; reg < ADRENO_REG_SHARED; reg++)
        if (writers[reg] > 1)
            device_fault(reader->device, FAULT_CODE, "the launch state: two inputs go to r%u.%c", reg / 4,
                         "xyzw"[reg % 4]);
}

static void read_inputs(const RegisterReader *reader, VertexState *state)
{
    expect_field(reader, VFD_CNTL_1_REGID4PRIMID, NO_REGID, "that input is not simulated");
    state->vertex_reg = read_input_register(reader, VFD_CNTL_1_REGID4VTX);
    state->instance_reg = read_input_register(reader, VFD_CNTL_1_REGID4INST);
    state->view_reg = read_input_register(reader, VFD_CNTL_1_REGID4VIEWID);
    if (!read_field(reader, VFD_MODE_CNTL_VERTEX))
        state->vertex_bias = read_field(reader, VFD_INDEX_OFFSET_OFFSET);
    if (!read_field(reader, VFD_MODE_CNTL_INSTANCE))
        state->instance_bias = read_field(reader, VFD_INSTANCE_START_OFFSET_OFFSET);
    if (state->view_reg != NO_REGID)
        state->view = read_view(reader);
    uint32_t count = read_field(reader, VFD_CNTL_0_DECODE_CNT),
             buffers = read_field(reader, VFD_CNTL_0_FETCH_CNT);
    for (uint32_t i = 0; i < count; i++) {
        if (read_element(reader, VFD_DEST_CNTL_WRITEMASK, i))
            state->fetches[state->fetch_count++] = read_fetch(reader, i, buffers);
    }
}

/* `at` gets the export of each location. */
static void read_exports(const RegisterReader *reader, VertexState *state, Export *at[VPC_LOCATIONS])
{
    uint32_t entries = read_field(reader, SP_VS_OUTPUT_CNTL_OUT);
    uint32_t stride = read_twins(reader, VPC_VS_CNTL_STRIDE_IN_VPC, PC_VS_CNTL_STRIDE_IN_VPC);
    if (!entries || entries > MAX_OUTPUT_ENTRIES)
        field_fault(reader, SP_VS_OUTPUT_CNTL_OUT, 0,
                    "there are 1 to 32 outputs; with none the GPU may hang");
    for (uint32_t i = 0; i < entries; i++) {
        uint32_t reg = read_element(reader, SP_VS_OUTPUT_A_REGID + i % 2, i / 2);
        uint32_t mask = read_element(reader, SP_VS_OUTPUT_A_COMPMASK + i % 2, i / 2);
        uint32_t location = read_element(reader, SP_VS_VPC_DEST_OUTLOC0 + i % 4, i / 4);
        if (mask & (mask + 1))
            field_fault(reader, SP_VS_OUTPUT_A_COMPMASK + i % 2, i / 2, "nothing confirms what a gap does");
        if (reg + count_bits(mask) > ADRENO_REG_SHARED)
            field_fault(reader, SP_VS_OUTPUT_A_REGID + i % 2, i / 2, "that is no register of a fiber");
        for (; mask; mask >>= 1, reg++, location++) {
            if (location >= stride || at[location])
                field_fault(reader, SP_VS_VPC_DEST_OUTLOC0 + i % 4, i / 4,
                            "an output lies beyond STRIDE_IN_VPC, or on another");
            at[location] = &state->exports[state->export_count++];
            *at[location] = (Export){(uint8_t)reg, (uint8_t)location, 0};
        }
    }
}

/* The components in `mask` of a built-in must be in the VPC, from the location in `field`. */
static void find_built_in(const RegisterReader *reader, Export *at[VPC_LOCATIONS], LaunchField field,
                          uint32_t slot, uint32_t mask)
{
    for (uint32_t first = read_field(reader, field); mask; mask &= mask - 1) {
        uint32_t location = first + lowest_bit(mask);
        if (location >= VPC_LOCATIONS || !at[location] || at[location]->built_in)
            field_fault(reader, field, 0, "no output of its own goes to that location");
        at[location]->built_in = (uint8_t)(4 * slot + lowest_bit(mask));
    }
}

static void read_built_ins(const RegisterReader *reader, Export *at[VPC_LOCATIONS], ShaderStage *stage)
{
    uint32_t position = read_field(reader, VPC_VS_CNTL_POSITIONLOC), written = 0;
    for (uint32_t i = 0; i < 4 && position + i < NO_LOCATION; i++)
        written |= at[position + i] ? 1U << i : 0;
    find_built_in(reader, at, VPC_VS_CNTL_POSITIONLOC, SLOT_POSITION, written);
    find_built_in(reader, at, VPC_VS_CNTL_PSIZELOC, SLOT_POINT_SIZE, read_field(reader, PC_VS_CNTL_PSIZE));

    for (unsigned i = 0; i < 3; i++) {
        read_twins(reader, VPC_VS_SIV_CNTL_LAYERLOC + i, VPC_VS_SIV_CNTL_V2_LAYERLOC + i);
        read_twins(reader, VPC_VS_CLIP_CULL_CNTL_CLIP_MASK + i, VPC_VS_CLIP_CULL_CNTL_V2_CLIP_MASK + i);
    }
    if (reader->chip->generation >= 7)
        expect_field(reader, VPC_VS_SIV_CNTL_SHADINGRATELOC, NO_LOCATION, "that output is not simulated");
    find_built_in(reader, at, VPC_VS_SIV_CNTL_LAYERLOC, SLOT_LAYER,
                  read_twins(reader, PC_VS_CNTL_LAYER, GRAS_SU_VS_SIV_CNTL_WRITES_LAYER));
    find_built_in(reader, at, VPC_VS_SIV_CNTL_VIEWLOC, SLOT_VIEWPORT,
                  read_twins(reader, PC_VS_CNTL_VIEW, GRAS_SU_VS_SIV_CNTL_WRITES_VIEW));

    uint32_t distances = read_twins(reader, VPC_VS_CLIP_CULL_CNTL_CLIP_MASK, PC_VS_CNTL_CLIP_MASK);
    stage->clip_mask = (uint8_t)read_field(reader, GRAS_CL_VS_CLIP_CULL_DISTANCE_CLIP_MASK);
    stage->cull_mask = (uint8_t)read_field(reader, GRAS_CL_VS_CLIP_CULL_DISTANCE_CULL_MASK);
    if ((stage->clip_mask | stage->cull_mask) & ~distances)
        field_fault(reader, VPC_VS_CLIP_CULL_CNTL_CLIP_MASK, 0, "the clipper is told of other distances");
    find_built_in(reader, at, VPC_VS_CLIP_CULL_CNTL_CLIP_DIST_03_LOC, SLOT_DISTANCE_0, distances & 15);
    find_built_in(reader, at, VPC_VS_CLIP_CULL_CNTL_CLIP_DIST_47_LOC, SLOT_DISTANCE_1, distances >> 4);
}

static void read_stream_out(const RegisterReader *reader, VertexState *state)
{
    enum { FROM_STREAM_0 = 1 };
    StreamOut *out = &state->stream_out;
    if (reader->chip->has_pc_dgen_so_cntl)
        read_twins(reader, VPC_SO_CNTL_STREAM_ENABLE, PC_DGEN_SO_CNTL_STREAM_ENABLE);
    if (!(read_field(reader, VPC_SO_CNTL_STREAM_ENABLE) & 1) || read_field(reader, VPC_SO_OVERRIDE_DISABLE))
        return;
    for (uint32_t i = 0; i < FEEDBACK_BUFFERS; i++) {
        if (read_field(reader, VPC_SO_CNTL_BUF0_STREAM + i) != FROM_STREAM_0)
            continue;
        uint32_t offset = read_element(reader, VPC_SO_BUFFER_OFFSET_BYTES, i);
        uint32_t size = read_element(reader, VPC_SO_BUFFER_SIZE_BYTES, i);
        out->buffers[i] = (FeedbackBuffer){read_address(reader, VPC_SO_BUFFER_BASE_LO_ADDR, i) + offset,
                                           size - MIN(offset, size)};
        out->strides[i] = 4 * read_element(reader, VPC_SO_BUFFER_STRIDE_DWORDS, i);
    }
    out->captures = state->captures;
    for (uint32_t location = 0; location < VPC_VARYINGS; location++) {
        uint32_t word = location / 2, half = location % 2;
        if (read_element(reader, VPC_SO_MAPPING_PORT_A_EN + half, word))
            state->captures[out->capture_count++] = (Capture){
                location / 4, location % 4, read_element(reader, VPC_SO_MAPPING_PORT_A_BUF + half, word),
                4 * read_element(reader, VPC_SO_MAPPING_PORT_A_OFF + half, word)};
    }
}

static void fetch_attribute(const LaunchCore *self, Wave *wave, const Fetch *fetch, const VertexBatch *batch)
{
    uint32_t rows[4][MAX_LANES] = {0};
    for (uint32_t lane = 0; lane < batch->count; lane++) {
        uint32_t value[4];
        vertex_fetch(self->device, &fetch->attribute, batch, lane, value);
        for (unsigned c = 0; c < 4; c++) {
            if (fetch->scaled)
                value[c] = f32_to_bits(fetch->scaled->type == FORMAT_SINT ? (float)(int32_t)value[c]
                                                                          : (float)value[c]);
            rows[c][lane] = value[c];
        }
    }
    for (uint32_t mask = fetch->mask; mask; mask &= mask - 1)
        wave_set_input(wave, fetch->reg + lowest_bit(mask), false, rows[lowest_bit(mask)]);
}

static void set_uniform_input(Wave *wave, uint32_t reg, uint32_t value)
{
    uint32_t values[MAX_LANES];
    if (reg == NO_REGID)
        return;
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        values[lane] = value;
    wave_set_input(wave, reg, false, values);
}

static void run_vertices(void *data, VertexBatch *batch)
{
    const LaunchCore *self = data;
    const VertexState *state = self->side->vertex;
    Wave *wave = shader_core_start_wave(self->shader_core, 0, first_lanes(batch->count), NULL);
    uint32_t values[MAX_LANES] = {0};
    for (uint32_t lane = 0; lane < batch->count; lane++)
        values[lane] = batch->indices[lane] - state->vertex_bias;
    if (state->vertex_reg != NO_REGID)
        wave_set_input(wave, state->vertex_reg, false, values);
    set_uniform_input(wave, state->instance_reg, batch->instance - state->instance_bias);
    set_uniform_input(wave, state->view_reg, state->view);
    for (uint32_t i = 0; i < state->fetch_count; i++)
        fetch_attribute(self, wave, &state->fetches[i], batch);

    shader_core_run(self->shader_core, false);

    for (const Export *out = state->exports; out < state->exports + state->export_count; out++) {
        Lanes known = take_output(wave, out->reg, false, values);
        FOR_LANES (lane, first_lanes(batch->count) & ~known)
            values[lane] = UNWRITTEN_OUTPUT;
        for (uint32_t lane = 0; lane < batch->count && out->location < VPC_VARYINGS; lane++)
            batch->outputs[lane].slots[out->location / 4][out->location % 4] = values[lane];
        for (uint32_t lane = 0; lane < batch->count && out->built_in; lane++)
            batch->outputs[lane].slots[out->built_in / 4][out->built_in % 4] = values[lane];
    }
    vertex_capture(self->device, &state->stream_out, batch);
}

void begin_vertices(const RegisterReader *reader, LaunchSide *side, ShaderStage *stage)
{
    static const Executor executor = {launch_core_new, .run_vertices = run_vertices};
    VertexState *state = NEW(&reader->device->context->scratch, VertexState);
    Export *at[VPC_LOCATIONS] = {0};
    read_inputs(reader, state);
    check_inputs_apart(reader, state);
    read_exports(reader, state, at);
    read_built_ins(reader, at, stage);
    read_stream_out(reader, state);
    side->vertex = state;
    stage->executor = &executor;
    stage->feedback_room = stream_out_room(&state->stream_out);
}
