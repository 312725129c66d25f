/* The entry point's inputs and outputs. Each scalar gets a Port. An input is read where it is used; an
 * output is an ordinary variable, stored once at the end. */
#include "spirv/shorthand.h"

/* Gives ports to the scalars of one variable, in order. */
typedef struct Layout {
    const GlobalVariable *variable;
    Port *next;
    Port port; /* what the next one will be like */
} Layout;

static void note_varying(Reader *r, const Layout *layout, const DataType *type, uint32_t mask)
{
    Interface *interface = &r->shader->interface;
    const Options *options = r->shader->options;
    const Port *port = &layout->port;
    bool input = layout->variable->storage == SpvStorageClassInput,
         fragment = interface->stage == STAGE_FRAGMENT;
    Varying varying = {
        .location = port->slot,
        .index = !input && fragment && layout->variable->decorations.values[DECOR_INDEX],
        .component_mask = mask,
        .bits = type->bits == 16 ? 16 : 32,
        .number = type->bits == 64           ? NUMBER_UNSIGNED
                  : type->base == TYPE_FLOAT ? NUMBER_FLOAT
                  : type->is_signed          ? NUMBER_SIGNED
                                             : NUMBER_UNSIGNED,
        .interpolation = port->decorated & DECORATED(FLAT)             ? INTERPOLATE_FLAT
                         : port->decorated & DECORATED(NO_PERSPECTIVE) ? INTERPOLATE_LINEAR
                                                                       : INTERPOLATE_PERSPECTIVE,
        .relaxed = port->decorated & DECORATED(RELAXED),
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

static void add_port(Layout *layout, unsigned bits)
{
    Port *port = &layout->port;
    if (port->capture_offset != NONE && bits == 64)
        port->capture_offset = (port->capture_offset + 7) & ~7U;
    *layout->next++ = *port;
    if (port->capture_offset != NONE)
        port->capture_offset += bits / 8;
}

static void lay_out_vector(Reader *r, Layout *layout, const DataType *type)
{
    Port *port = &layout->port;
    if (port->built_in != NONE) {
        for (uint32_t i = 0; i < type->length; i++, port->component++)
            add_port(layout, type->bits);
        return;
    }
    spv_require(r, r->shader->interface.stage != STAGE_COMPUTE, "a compute shader has only built-in inputs");
    spv_require(r, port->decorated & DECORATED(LOCATION), "an input or output has no Location");
    spv_require(r, (type->base == TYPE_INT || type->base == TYPE_FLOAT) && type->bits >= 16,
                "an input or output must hold numbers of 16 bits or more");
    Port first = *port;
    unsigned width = type->bits == 64 ? 2 : 1;
    if (type->base == TYPE_INT || width == 2)
        port->decorated |= DECORATED(FLAT);
    for (uint32_t i = 0; i < type->length; i++, port->component += width) {
        if (port->component == 4 && width == 2) {
            port->component = 0;
            port->slot++;
        }
        spv_require(r, port->component <= 4 - width, "an input or output does not fit its location");
        if (port->slot >= SLOT_LOCATIONS)
            spv_fail(r, STATUS_LIMIT, "an input or output lies beyond the %d locations", SLOT_LOCATIONS);
        note_varying(r, layout, type, (uint32_t)low_mask(width) << port->component);
        add_port(layout, type->bits);
    }
    port->slot++;
    port->component = first.component;
    port->decorated = first.decorated;
}

static void apply(Reader *r, Port *port, const Decorations *decorations)
{
    const uint32_t *values = decorations->values;
    port->decorated |= decorations->has;
    if (decorations->has & DECORATED(BUILT_IN))
        port->built_in = values[DECOR_BUILT_IN];
    port->component = port->built_in == NONE ? values[DECOR_COMPONENT] : 0;
    if (decorations->has & DECORATED(LOCATION))
        port->slot = values[DECOR_LOCATION];
    if (!r->captures)
        return;
    if (decorations->has & DECORATED(XFB_BUFFER))
        port->capture_buffer = values[DECOR_XFB_BUFFER];
    if (decorations->has & DECORATED(XFB_STRIDE))
        port->capture_stride = values[DECOR_XFB_STRIDE];
    spv_require(r, port->capture_buffer < FEEDBACK_BUFFERS, "there is no such transform feedback buffer");
    if (port->decorated & DECORATED(XFB_STRIDE))
        r->shader->interface.feedback_strides[port->capture_buffer] = port->capture_stride;
    if (decorations->has & DECORATED(OFFSET))
        port->capture_offset = values[DECOR_OFFSET];
}

static void lay_out(Reader *r, Layout *layout, const DataType *type)
{
    spv_spend(r, 1);
    if (type->base) {
        lay_out_vector(r, layout, type);
        return;
    }
    Port *port = &layout->port;
    Port outer = *port;
    for (uint32_t i = 0; i < type->length; i++) {
        if (type->kind != TYPE_STRUCT) {
            lay_out(r, layout, type->element);
            /* Each block of an array is captured into the next buffer. */
            port->capture_buffer += r->captures && type->element->kind == TYPE_STRUCT &&
                                    type->element->decorated & DECORATED(BLOCK);
            continue;
        }
        apply(r, port, &type->members[i].decorations);
        lay_out(r, layout, type->members[i].type);
        port->built_in = outer.built_in;
        port->capture_buffer = outer.capture_buffer;
        port->capture_stride = outer.capture_stride;
        port->decorated = outer.decorated | (port->decorated & DECORATED(LOCATION));
        if (outer.capture_offset == NONE)
            port->capture_offset = NONE;
    }
}

static void count_distances(Reader *r, const Port *port)
{
    enum { MOST_DISTANCES = 8 };
    Interface *interface = &r->shader->interface;
    if (port->built_in == SpvBuiltInClipDistance)
        interface->clip_distances = MAX(interface->clip_distances, port->component + 1);
    if (port->built_in == SpvBuiltInCullDistance)
        interface->cull_distances = MAX(interface->cull_distances, port->component + 1);
    if (interface->clip_distances + interface->cull_distances > MOST_DISTANCES)
        spv_fail(r, STATUS_LIMIT, "there are more than %d clip and cull distances", MOST_DISTANCES);
}

static void begin_port(Reader *r, GlobalVariable *variable)
{
    enum { MOST_SCALARS = SLOT_COUNT * 4 };
    const DataType *type = variable->type;
    if (type->scalars > MOST_SCALARS)
        spv_fail(r, STATUS_LIMIT, "an input or output is opaque, or has more than %d scalars", MOST_SCALARS);
    Port *ports = RAW_ARRAY(r->arena, Port, type->scalars);
    Layout layout = {variable, ports, {.built_in = NONE, .capture_offset = NONE}};
    apply(r, &layout.port, &variable->decorations);
    lay_out(r, &layout, type);
    variable->ports = ports;
    if (variable->storage == SpvStorageClassOutput) {
        variable->own = spv_new_storage(r, variable->id, type, variable->initializer);
        for (uint32_t i = 0; i < type->scalars; i++)
            r->builder.invariant |= (ports[i].decorated & DECORATED(INVARIANT)) != 0;
        return;
    }
    variable->own = spv_new_input(r, type, ports);
    for (uint32_t i = 0; i < type->scalars && r->shader->interface.stage == STAGE_FRAGMENT; i++) {
        count_distances(r, &ports[i]);
        /* To be in the interface is enough. */
        if (ports[i].decorated & DECORATED(SAMPLE) || ports[i].built_in == SpvBuiltInSampleId ||
            ports[i].built_in == SpvBuiltInSamplePosition)
            r->shader->interface.flags |= INTERFACE_SAMPLE_SHADING;
    }
}

void spv_begin_ports(Reader *r)
{
    uint32_t operand;
    spv_seek(r, r->entry_at);
    for (spv_string(r, 3, &operand); operand < r->length; operand++) {
        const Id *id = spv_id(r, r->words[operand]);
        spv_require(r, id->kind == ID_POINTER, "its interface lists something that is not a global variable");
        GlobalVariable *variable = id->pointer->global;
        spv_seek(r, variable->at);
        if (!variable->own &&
            (variable->storage == SpvStorageClassInput || variable->storage == SpvStorageClassOutput))
            begin_port(r, variable);
        spv_seek(r, r->entry_at);
    }
}

static bool is_distance(const Port *port)
{
    return port->built_in == SpvBuiltInClipDistance || port->built_in == SpvBuiltInCullDistance;
}

static void place_distance(const Reader *r, Port *port)
{
    uint32_t index = port->component;
    if (port->built_in == SpvBuiltInCullDistance)
        index += r->shader->interface.clip_distances;
    port->slot = SLOT_DISTANCE_0 + index / 4;
    port->component = index % 4;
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

static Value *read_varying(Reader *r, const Port *port, unsigned bits, const SampleSite *site)
{
    Builder *b = &r->builder;
    InstrTemplate tmpl = {
        .op = IR_LOAD_INPUT, .type = ir_scalar(MIN(bits, 32)), .imm.io = {port->slot, port->component}};
    tmpl.flags = port->decorated & DECORATED(RELAXED) ? INSTR_RELAXED : 0;
    if (site && site->at_vertex) {
        tmpl.op = IR_LOAD_VERTEX;
        tmpl.imm.io.vertex = site->vertex;
    }
    if (tmpl.op == IR_LOAD_VERTEX || r->shader->interface.stage == STAGE_VERTEX ||
        port->decorated & DECORATED(FLAT)) {
        Value *low = ir_build(b, &tmpl);
        tmpl.imm.io.component++;
        return bits == 64 ? op2(r, IR_PACK, low, ir_build(b, &tmpl)) : low;
    }
    SampleSite own = {.at = port->decorated & DECORATED(CENTROID) ? AT_CENTROID : AT_CENTER};
    if (port->decorated & DECORATED(SAMPLE))
        own.at = AT_OWN_SAMPLE;
    Value *weights = spv_barycentrics(r, port->decorated & DECORATED(NO_PERSPECTIVE), site ? site : &own);
    tmpl.op = IR_INTERPOLATE;
    tmpl.src_count = 1;
    tmpl.srcs = &weights;
    return ir_build(b, &tmpl);
}

Value *spv_read_port(Reader *r, const Port *port, unsigned bits, const SampleSite *site)
{
    if (port->built_in == NONE)
        return read_varying(r, port, bits, site);
    Value *value;
    if (is_distance(port) && r->shader->interface.stage == STAGE_FRAGMENT) {
        Port placed = *port;
        place_distance(r, &placed);
        value = read_varying(r, &placed, 32, site);
    } else {
        value = spv_built_in(r, port->built_in, port->component);
    }
    spv_require(r, value->type.bits == bits, "a built-in has the wrong type");
    return value;
}

static void place_built_in(Reader *r, Port *port)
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
        if (outputs[i].built_in != port->built_in || outputs[i].stage != r->shader->interface.stage)
            continue;
        spv_require(r, port->component < outputs[i].components, "a built-in has too many components");
        port->slot = outputs[i].slot;
        if (is_distance(port))
            place_distance(r, port);
        return;
    }
    spv_refuse(r, "built-in output", NAMES_BuiltIn, port->built_in);
}

static void store_output(Reader *r, const Port *port, Value *value, uint8_t stored[SLOT_COUNT])
{
    Interface *interface = &r->shader->interface;
    spv_require(r, !(stored[port->slot] >> port->component & 1), "two variables are the same output");
    stored[port->slot] |= (uint8_t)(1U << port->component);
    interface->slots_written |= UINT64_C(1) << port->slot;
    ir_build(&r->builder, &(InstrTemplate){.op = IR_STORE_OUTPUT,
                                           .flags = port->decorated & DECORATED(RELAXED) ? INSTR_RELAXED : 0,
                                           .imm.io = {port->slot, port->component},
                                           .src_count = 1,
                                           .srcs = &value});
    if (port->decorated & DECORATED(INVARIANT))
        PUSH(r->arena, r->invariant_outputs, ir_reach(&r->builder, value));
    if (port->capture_offset == NONE)
        return;
    if (value->type.bits != 32 || port->capture_offset % 4)
        spv_fail(r, STATUS_UNSUPPORTED, "transform feedback captures only whole 32-bit words");
    PUSH(&r->context->arena, interface->captures,
         (Capture){port->slot, port->component, port->capture_buffer, port->capture_offset});
}

static void store_outputs(Reader *r, const GlobalVariable *variable, Value **values,
                          uint8_t stored[SLOT_COUNT])
{
    for (uint32_t i = 0; i < variable->type->scalars; i++) {
        Port port = variable->ports[i];
        Value *value = values[i];
        if (ir_is_undef(value))
            continue;
        if (port.built_in != NONE) {
            spv_require(r, value->type.bits == 32, "a built-in has the wrong type");
            place_built_in(r, &port);
        } else if (r->shader->interface.stage == STAGE_FRAGMENT &&
                   variable->decorations.values[DECOR_INDEX]) {
            port.slot = SLOT_SECOND_COLOR;
        }
        if (value->type.bits == 64) {
            store_output(r, &port, convert(r, IR_U2U, 32, value), stored);
            value = op1(r, IR_HIGH, value);
            port.component++;
            port.capture_offset += port.capture_offset == NONE ? 0 : 4;
        }
        store_output(r, &port, value, stored);
    }
}

/* Front ends declare distances that the shader never writes, so only the written ones count. */
void spv_finish_ports(Reader *r)
{
    uint8_t stored[SLOT_COUNT] = {0};
    for (unsigned storing = 0; storing < 2; storing++) {
        for (uint32_t i = 0; i < r->globals.count; i++) {
            const GlobalVariable *variable = r->globals.items[i];
            if (variable->storage != SpvStorageClassOutput || !variable->own)
                continue;
            spv_seek(r, variable->at);
            Value **values = spv_new_scalars(r, variable->type);
            spv_access_own(r, &(Pointer){.type = variable->type, .own = variable->own}, values, false, NULL);
            if (storing)
                store_outputs(r, variable, values, stored);
            for (uint32_t k = 0; !storing && k < variable->type->scalars; k++) {
                if (!ir_is_undef(values[k]))
                    count_distances(r, &variable->ports[k]);
            }
        }
    }
}
