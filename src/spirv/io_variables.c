/* The entry point's inputs and outputs. Each scalar gets an IoScalar. An input is read where it is used; an
 * output is an ordinary variable, stored once at the end. */
#include "spirv/io_variables.h"
#include "spirv/own_variables.h"
#include "spirv/shorthand.h"

/* Gives places to the scalars of one variable, in order. */
typedef struct IoLayout {
    const GlobalVariable *variable;
    IoScalar *next;
    IoScalar io; /* what the next one will be like */
} IoLayout;

static Interpolation interpolation_of(const IoScalar *io)
{
    if (io->decorated & DECORATED(FLAT))
        return INTERPOLATE_FLAT;
    return io->decorated & DECORATED(NO_PERSPECTIVE) ? INTERPOLATE_LINEAR : INTERPOLATE_PERSPECTIVE;
}

static void note_varying(Reader *r, const IoLayout *layout, const DataType *type, uint32_t mask)
{
    Interface *interface = &r->shader->interface;
    const Options *options = r->shader->options;
    const IoScalar *io = &layout->io;
    bool input = layout->variable->storage == SpvStorageClassInput,
         fragment = interface->stage == STAGE_FRAGMENT;
    Varying varying = {
        .location = io->slot,
        .index = !input && fragment && layout->variable->decorations.values[DECOR_INDEX],
        .component_mask = mask,
        .bits = type->bits == 16 ? 16 : 32,
        .number = type->bits == 64 ? NUMBER_UNSIGNED : spv_number_kind(type),
        .interpolation = interpolation_of(io),
        .relaxed = io->decorated & DECORATED(RELAXED),
    };
    if (input != fragment) {
        spv_require(r, input || varying.location < (varying.index ? 1 : COUNT_OF(options->color_formats)),
                    "there is no such colour output");
        varying.format = (input ? options->vertex_formats : options->color_formats)[varying.location];
        varying.interpolation = INTERPOLATE_PERSPECTIVE;
    }
    Varying *all = input ? interface->inputs.items : interface->outputs.items;
    Varying *like = NULL;
    for (uint32_t i = 0; i < (input ? interface->inputs.count : interface->outputs.count); i++) {
        Varying *other = &all[i];
        if (other->location != varying.location || other->index != varying.index)
            continue;
        spv_require(r, !(other->component_mask & mask), "two variables have the same location and component");
        if (other->bits == varying.bits && other->number == varying.number &&
            other->interpolation == varying.interpolation)
            like = other;
    }
    if (like) {
        like->component_mask |= mask;
        like->relaxed &= varying.relaxed;
        return;
    }
    varying.name = spv_name_of(r, layout->variable->id);
    if (input)
        PUSH(&r->context->arena, interface->inputs, varying);
    else
        PUSH(&r->context->arena, interface->outputs, varying);
}

static void add_scalar(IoLayout *layout, unsigned bits)
{
    IoScalar *io = &layout->io;
    if (io->capture_offset != NONE && bits == 64)
        io->capture_offset = (io->capture_offset + 7) & ~7U;
    *layout->next++ = *io;
    if (io->capture_offset != NONE)
        io->capture_offset += bits / 8;
}

static void lay_out_vector(Reader *r, IoLayout *layout, const DataType *type)
{
    IoScalar *io = &layout->io;
    if (io->built_in != NONE) {
        for (uint32_t i = 0; i < type->length; i++, io->component++)
            add_scalar(layout, type->bits);
        return;
    }
    spv_require(r, r->shader->interface.stage != STAGE_COMPUTE, "a compute shader has only built-in inputs");
    spv_require(r, io->decorated & DECORATED(LOCATION), "an input or output has no Location");
    spv_require(r, (type->base == TYPE_INT || type->base == TYPE_FLOAT) && type->bits >= 16,
                "an input or output must hold numbers of 16 bits or more");
    IoScalar first = *io;
    unsigned width = type->bits == 64 ? 2 : 1;
    if (type->base == TYPE_INT || width == 2)
        io->decorated |= DECORATED(FLAT);
    uint32_t mask = 0;
    for (uint32_t i = 0; i < type->length; i++, io->component += width) {
        if (io->component == 4 && width == 2) {
            if (mask)
                note_varying(r, layout, type, mask);
            mask = io->component = 0;
            io->slot++;
        }
        spv_require(r, io->component <= 4 - width, "an input or output does not fit its location");
        if (io->slot >= SLOT_LOCATIONS)
            spv_fail(r, STATUS_LIMIT, "an input or output lies beyond the %d locations", SLOT_LOCATIONS);
        mask |= (uint32_t)low_mask(width) << io->component;
        add_scalar(layout, type->bits);
    }
    note_varying(r, layout, type, mask);
    io->slot++;
    io->component = first.component;
    io->decorated = first.decorated;
}

static void apply(Reader *r, IoScalar *io, const Decorations *decorations)
{
    const uint32_t *values = decorations->values;
    io->decorated |= decorations->has;
    if (decorations->has & DECORATED(BUILT_IN))
        io->built_in = values[DECOR_BUILT_IN];
    io->component = io->built_in == NONE ? values[DECOR_COMPONENT] : 0;
    if (decorations->has & DECORATED(LOCATION))
        io->slot = values[DECOR_LOCATION];
    if (!r->captures)
        return;
    if (decorations->has & DECORATED(XFB_BUFFER))
        io->capture_buffer = values[DECOR_XFB_BUFFER];
    if (decorations->has & DECORATED(XFB_STRIDE))
        io->capture_stride = values[DECOR_XFB_STRIDE];
    spv_require(r, io->capture_buffer < FEEDBACK_BUFFERS, "there is no such transform feedback buffer");
    if (io->decorated & DECORATED(XFB_STRIDE))
        r->shader->interface.feedback_strides[io->capture_buffer] = io->capture_stride;
    if (decorations->has & DECORATED(OFFSET))
        io->capture_offset = values[DECOR_OFFSET];
}

static void lay_out(Reader *r, IoLayout *layout, const DataType *type)
{
    spv_spend(r, 1);
    if (type->base) {
        lay_out_vector(r, layout, type);
        return;
    }
    IoScalar *io = &layout->io;
    IoScalar outer = *io;
    for (uint32_t i = 0; i < type->length; i++) {
        if (type->kind != TYPE_STRUCT) {
            lay_out(r, layout, type->element);
            /* Each block of an array is captured into the next buffer. */
            io->capture_buffer += r->captures && type->element->kind == TYPE_STRUCT &&
                                  type->element->decorated & DECORATED(BLOCK);
            continue;
        }
        apply(r, io, &type->members[i].decorations);
        lay_out(r, layout, type->members[i].type);
        io->built_in = outer.built_in;
        io->capture_buffer = outer.capture_buffer;
        io->capture_stride = outer.capture_stride;
        io->decorated = outer.decorated | (io->decorated & DECORATED(LOCATION));
        if (outer.capture_offset == NONE)
            io->capture_offset = NONE;
    }
}

static void count_distances(Reader *r, const IoScalar *io)
{
    enum { MOST_DISTANCES = 8 };
    Interface *interface = &r->shader->interface;
    if (io->built_in == SpvBuiltInClipDistance)
        interface->clip_distances = MAX(interface->clip_distances, io->component + 1);
    if (io->built_in == SpvBuiltInCullDistance)
        interface->cull_distances = MAX(interface->cull_distances, io->component + 1);
    if (interface->clip_distances + interface->cull_distances > MOST_DISTANCES)
        spv_fail(r, STATUS_LIMIT, "there are more than %d clip and cull distances", MOST_DISTANCES);
}

static void begin_variable(Reader *r, GlobalVariable *variable)
{
    enum { MOST_SCALARS = SLOT_COUNT * 4 };
    const DataType *type = variable->type;
    if (type->scalars > MOST_SCALARS)
        spv_fail(r, STATUS_LIMIT, "an input or output is opaque, or has more than %d scalars", MOST_SCALARS);
    IoScalar *io_scalars = RAW_ARRAY(r->arena, IoScalar, type->scalars);
    IoLayout layout = {variable, io_scalars, {.built_in = NONE, .capture_offset = NONE}};
    apply(r, &layout.io, &variable->decorations);
    lay_out(r, &layout, type);
    variable->io_scalars = io_scalars;
    if (variable->storage == SpvStorageClassOutput) {
        variable->own = spv_new_storage(r, variable->id, type, variable->initializer);
        for (uint32_t i = 0; i < type->scalars; i++)
            r->builder.invariant |= (io_scalars[i].decorated & DECORATED(INVARIANT)) != 0;
        return;
    }
    variable->own = spv_new_input(r, type, io_scalars);
    for (uint32_t i = 0; i < type->scalars && r->shader->interface.stage == STAGE_FRAGMENT; i++) {
        count_distances(r, &io_scalars[i]);
        /* To be in the interface is enough. */
        if (io_scalars[i].decorated & DECORATED(SAMPLE) || io_scalars[i].built_in == SpvBuiltInSampleId ||
            io_scalars[i].built_in == SpvBuiltInSamplePosition)
            r->shader->interface.flags |= INTERFACE_SAMPLE_SHADING;
    }
}

void spv_begin_io(Reader *r)
{
    uint32_t operand;
    spv_seek(r, r->entry_at);
    for (spv_string(r, 3, &operand); operand < r->length; operand++) {
        const Id *id = spv_id(r, r->words[operand]);
        /* glslang 12 also lists the parameters that take HLSL's structured buffers. */
        if (id->kind != ID_POINTER)
            continue;
        GlobalVariable *variable = id->pointer->global;
        if (variable->own ||
            (variable->storage != SpvStorageClassInput && variable->storage != SpvStorageClassOutput))
            continue;
        spv_seek(r, variable->at);
        begin_variable(r, variable);
        spv_seek(r, r->entry_at);
    }
}

static bool is_distance(const IoScalar *io)
{
    return io->built_in == SpvBuiltInClipDistance || io->built_in == SpvBuiltInCullDistance;
}

static void place_distance(const Reader *r, IoScalar *io)
{
    uint32_t index = io->component;
    if (io->built_in == SpvBuiltInCullDistance)
        index += r->shader->interface.clip_distances;
    io->slot = SLOT_DISTANCE_0 + index / 4;
    io->component = index % 4;
}

const Pointer *spv_interpolant(Reader *r, uint32_t operand)
{
    const Pointer *input = spv_pointer(r, operand);
    spv_require(r,
                r->shader->interface.stage == STAGE_FRAGMENT && input->global &&
                    input->global->storage == SpvStorageClassInput && spv_same_shape(r, input->type, r->type),
                "it needs a fragment shader's input, of the result's type");
    return input;
}

Value *spv_barycentrics(Reader *r, bool linear, const SampleSite *site)
{
    Value *where[] = {site->x ? site->x : undefined(r, 32), site->y ? site->y : undefined(r, 32)};
    return ir_build(&r->builder, &(InstrTemplate){.op = IR_BARYCENTRIC,
                                                  .type = ir_vector(32, 2),
                                                  .imm.barycentric = {linear, site->at},
                                                  .src_count = 2,
                                                  .srcs = where});
}

/* Those that the input's decorations ask for. */
static Value *own_barycentrics(Reader *r, const IoScalar *io)
{
    bool linear = io->decorated & DECORATED(NO_PERSPECTIVE);
    SamplePoint at = io->decorated & DECORATED(CENTROID) ? AT_CENTROID : AT_CENTER;
    if (io->decorated & DECORATED(SAMPLE))
        at = AT_OWN_SAMPLE;
    Value **last = &r->barycentrics[linear][at];
    if (!can_reuse(r, *last))
        *last = spv_barycentrics(r, linear, &(SampleSite){.at = at});
    return *last;
}

static Value *read_varying(Reader *r, const IoScalar *io, unsigned bits, const SampleSite *site)
{
    Builder *b = &r->builder;
    InstrTemplate tmpl = {
        .op = IR_LOAD_INPUT, .type = ir_scalar(MIN(bits, 32)), .imm.io = {io->slot, io->component}};
    tmpl.flags = io->decorated & DECORATED(RELAXED) ? INSTR_RELAXED : 0;
    if (site && site->at_vertex) {
        tmpl.op = IR_LOAD_VERTEX;
        tmpl.imm.io.vertex = site->vertex;
    }
    if (tmpl.op == IR_LOAD_VERTEX || r->shader->interface.stage == STAGE_VERTEX ||
        io->decorated & DECORATED(FLAT)) {
        Value *low = ir_build(b, &tmpl);
        tmpl.imm.io.component++;
        return bits == 64 ? op2(r, IR_PACK, low, ir_build(b, &tmpl)) : low;
    }
    Value *weights =
        site ? spv_barycentrics(r, io->decorated & DECORATED(NO_PERSPECTIVE), site) : own_barycentrics(r, io);
    tmpl.op = IR_INTERPOLATE;
    tmpl.src_count = 1;
    tmpl.srcs = &weights;
    return ir_build(b, &tmpl);
}

Value *spv_read_input(Reader *r, const IoScalar *io, unsigned bits, const SampleSite *site)
{
    if (io->built_in == NONE)
        return read_varying(r, io, bits, site);
    Value *value;
    if (is_distance(io) && r->shader->interface.stage == STAGE_FRAGMENT) {
        IoScalar placed = *io;
        place_distance(r, &placed);
        value = read_varying(r, &placed, 32, site);
    } else {
        value = spv_built_in(r, io->built_in, io->component);
    }
    spv_require(r, value->type.bits == bits, "a built-in has the wrong type");
    return value;
}

static void place_built_in(Reader *r, IoScalar *io)
{
    static const struct {
        uint16_t built_in;
        uint8_t stage, slot, components;
    } outputs[] = {
        {SpvBuiltInPosition, STAGE_VERTEX, SLOT_POSITION, 4},
        {SpvBuiltInPointSize, STAGE_VERTEX, SLOT_POINT_SIZE, 1},
        {SpvBuiltInClipDistance, STAGE_VERTEX, SLOT_DISTANCE_0, 8},
        {SpvBuiltInCullDistance, STAGE_VERTEX, SLOT_DISTANCE_0, 8},
        {SpvBuiltInLayer, STAGE_VERTEX, SLOT_LAYER, 1},
        {SpvBuiltInViewportIndex, STAGE_VERTEX, SLOT_VIEWPORT, 1},
        {SpvBuiltInFragDepth, STAGE_FRAGMENT, SLOT_DEPTH, 1},
        {SpvBuiltInFragStencilRefEXT, STAGE_FRAGMENT, SLOT_STENCIL, 1},
        {SpvBuiltInSampleMask, STAGE_FRAGMENT, SLOT_SAMPLE_MASK, 1},
    };
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (outputs[i].built_in != io->built_in || outputs[i].stage != r->shader->interface.stage)
            continue;
        spv_require(r, io->component < outputs[i].components, "a built-in has too many components");
        io->slot = outputs[i].slot;
        if (is_distance(io))
            place_distance(r, io);
        return;
    }
    spv_refuse(r, "built-in output", NAMES_BuiltIn, io->built_in);
}

static void store_output(Reader *r, const IoScalar *io, Value *value, uint8_t stored[SLOT_COUNT])
{
    Interface *interface = &r->shader->interface;
    spv_require(r, !(stored[io->slot] >> io->component & 1), "two variables are the same output");
    stored[io->slot] |= (uint8_t)(1U << io->component);
    interface->slots_written |= UINT64_C(1) << io->slot;
    ir_build(&r->builder, &(InstrTemplate){.op = IR_STORE_OUTPUT,
                                           .flags = io->decorated & DECORATED(RELAXED) ? INSTR_RELAXED : 0,
                                           .imm.io = {io->slot, io->component},
                                           .src_count = 1,
                                           .srcs = &value});
    if (io->decorated & DECORATED(INVARIANT))
        PUSH(r->arena, r->invariant_outputs, ir_reach(&r->builder, value));
    if (io->capture_offset == NONE)
        return;
    if (value->type.bits != 32 || io->capture_offset % 4)
        spv_fail(r, STATUS_UNSUPPORTED, "transform feedback captures only whole 32-bit words");
    PUSH(&r->context->arena, interface->captures,
         (Capture){io->slot, io->component, io->capture_buffer, io->capture_offset});
}

static void store_outputs(Reader *r, const GlobalVariable *variable, Value **values,
                          uint8_t stored[SLOT_COUNT])
{
    for (uint32_t i = 0; i < variable->type->scalars; i++) {
        IoScalar io = variable->io_scalars[i];
        Value *value = values[i];
        if (ir_is_undef(value))
            continue;
        if (io.built_in != NONE) {
            spv_require(r, value->type.bits == 32, "a built-in has the wrong type");
            place_built_in(r, &io);
        } else if (r->shader->interface.stage == STAGE_FRAGMENT &&
                   variable->decorations.values[DECOR_INDEX]) {
            io.slot = SLOT_SECOND_COLOR;
        }
        if (value->type.bits == 64) {
            store_output(r, &io, convert(r, IR_U2U, 32, value), stored);
            value = op1(r, IR_HIGH, value);
            io.component++;
            io.capture_offset += io.capture_offset == NONE ? 0 : 4;
        }
        store_output(r, &io, value, stored);
    }
}

/* Front ends declare distances that the shader never writes, so only the written ones count. */
static Value **read_output(Reader *r, const GlobalVariable *variable)
{
    spv_seek(r, variable->at);
    Value **values = spv_new_scalars(r, variable->type);
    spv_load_own(r, &(Pointer){.type = variable->type, .own = variable->own}, values, NULL);
    for (uint32_t i = 0; i < variable->type->scalars; i++) {
        if (is_distance(&variable->io_scalars[i]) && !ir_is_undef(values[i]))
            count_distances(r, &variable->io_scalars[i]);
    }
    return values;
}

void spv_finish_io(Reader *r)
{
    Value ***values = RAW_ARRAY(r->arena, Value **, r->globals.count);
    for (uint32_t i = 0; i < r->globals.count; i++) {
        const GlobalVariable *variable = r->globals.items[i];
        values[i] =
            variable->storage == SpvStorageClassOutput && variable->own ? read_output(r, variable) : NULL;
    }
    uint8_t stored[SLOT_COUNT] = {0};
    for (uint32_t i = 0; i < r->globals.count; i++) {
        if (!values[i])
            continue;
        spv_seek(r, r->globals.items[i]->at);
        store_outputs(r, r->globals.items[i], values[i], stored);
    }
}
