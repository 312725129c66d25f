/* What a stage gets and gives: built-ins, attributes, varyings and colours. */
#include "generator.h"

static Kind kind_of(const Port *port)
{
    return (port->is_float ? F32 : U32) - port->is_narrow;
}

static void add_port(Generator *g, Port *port, SpvStorageClass storage, uint32_t location)
{
    bool is_varying = (storage == SpvStorageClassOutput) == (g->program.stage == STAGE_VERTEX);
    port->components = 1 + below(g, 4);
    port->first = is_varying ? below(g, 5 - port->components) : 0;
    if (!is_varying && storage == SpvStorageClassInput) {
        port->format = any_attribute_format(g);
        port->per_instance = !below(g, 5);
    }
    port->is_float = port->format ? port->format->scale : below(g, 2);
    port->is_narrow = !port->format && !below(g, 4);
    port->id = global(g, storage, vector_of(g, kind_of(port), port->components), false);
    DECORATE(g, port->id, SpvDecorationLocation, location);
    if (port->first)
        DECORATE(g, port->id, SpvDecorationComponent, port->first);
    if (is_varying && (!port->is_float || below(g, 2)))
        DECORATE(g, port->id,
                 port->is_float ? ONE_OF(g, SpvDecorationNoPerspective, SpvDecorationFlat)
                                : SpvDecorationFlat);
}

static void add_extra(Generator *g)
{
    static const struct {
        SpvBuiltIn which;
        Stage stage;
        uint32_t components;
        Spread spread;
        bool of_subgroups;
    } rows[] = {
        {SpvBuiltInLocalInvocationId, STAGE_COMPUTE, 3, DIVERGENT, false},
        {SpvBuiltInGlobalInvocationId, STAGE_COMPUTE, 3, DIVERGENT, false},
        {SpvBuiltInNumWorkgroups, STAGE_COMPUTE, 3, UNIFORM, false},
        {SpvBuiltInNumSubgroups, STAGE_COMPUTE, 1, UNIFORM, true},
        {SpvBuiltInSubgroupId, STAGE_COMPUTE, 1, OFTEN_UNIFORM, true},
        {SpvBuiltInSubgroupLocalInvocationId, STAGE_COMPUTE, 1, DIVERGENT, true},
        {SpvBuiltInSubgroupGeMask, STAGE_COMPUTE, 4, DIVERGENT, true},
        {SpvBuiltInSubgroupLtMask, STAGE_COMPUTE, 4, DIVERGENT, true},
        {SpvBuiltInBaseVertex, STAGE_VERTEX, 1, UNIFORM, false},
        {SpvBuiltInDrawIndex, STAGE_VERTEX, 1, UNIFORM, false},
        {SpvBuiltInFrontFacing, STAGE_FRAGMENT, 1, OFTEN_UNIFORM, false},
    };
    uint32_t row = below(g, COUNT_OF(rows));
    while (rows[row].stage != g->program.stage || rows[row].of_subgroups > g->subgroups)
        row = below(g, COUNT_OF(rows));
    g->extra.kind = rows[row].which == SpvBuiltInFrontFacing ? BOOL : U32;
    g->extra.components = rows[row].components;
    g->extra.spread = rows[row].spread;
    g->extra.id = global(g, SpvStorageClassInput, vector_of(g, g->extra.kind, g->extra.components), false);
    DECORATE(g, g->extra.id, SpvDecorationBuiltIn, rows[row].which);
}

void add_ports(Generator *g)
{
    add_extra(g);
    for (uint32_t i = 0; i < PORTS && g->program.stage != STAGE_COMPUTE; i++) {
        if (!i || below(g, 2))
            add_port(g, &g->program.inputs[i], SpvStorageClassInput, i);
        if (!i || below(g, 2))
            add_port(g, &g->program.outputs[i], SpvStorageClassOutput, i);
    }
}

static uint32_t built_in(Generator *g, SpvBuiltIn which, Kind kind, uint32_t components)
{
    uint32_t type = vector_of(g, kind, components), variable = global(g, SpvStorageClassInput, type, false);
    DECORATE(g, variable, SpvDecorationBuiltIn, which);
    return MAKE(g, SpvOpLoad, type, variable);
}

void number_lanes(Generator *g)
{
    uint32_t word = g->types[U32], across, down;
    if (g->program.stage == STAGE_FRAGMENT) {
        uint32_t pixel =
            MAKE(g, SpvOpConvertFToU, vector_of(g, U32, 4), built_in(g, SpvBuiltInFragCoord, F32, 4));
        across = MAKE(g, SpvOpCompositeExtract, word, pixel, 0);
        down = MAKE(g, SpvOpCompositeExtract, word, pixel, 1);
    } else if (g->program.stage == STAGE_VERTEX) {
        across = built_in(g, SpvBuiltInVertexIndex, U32, 1);
        down = built_in(g, SpvBuiltInInstanceIndex, U32, 1);
        uint32_t type = vector_of(g, F32, 4), position = global(g, SpvStorageClassOutput, type, false);
        DECORATE(g, position, SpvDecorationBuiltIn, SpvBuiltInPosition);
        DO(g, SpvOpStore, position, DECLARE(g, SpvOpConstantNull, type));
    } else {
        across = built_in(g, SpvBuiltInLocalInvocationIndex, U32, 1);
        down = MAKE(g, SpvOpCompositeExtract, word, built_in(g, SpvBuiltInWorkgroupId, U32, 3), 0);
    }
    DO(g, SpvOpStore, g->local_lane, across);
    DO(g, SpvOpStore, g->group, down);
    DO(g, SpvOpStore, g->lane,
       MAKE(g, SpvOpIAdd, word, WITH_CONSTANT(g, SpvOpIMul, U32, down, g->invocations), across));
}

/* A float varying is a whole number at every pixel's centre, give or take the interpolation's rounding. */
uint32_t read_input(Generator *g, Spread spread)
{
    const Port *port = &g->program.inputs[below(g, PORTS)];
    if (spread >= g->extra.spread && !below(g, 3))
        return digest(g, g->extra.kind,
                      MAKE(g, SpvOpLoad, vector_of(g, g->extra.kind, g->extra.components), g->extra.id),
                      g->extra.components);
    if (spread != DIVERGENT)
        return g->program.stage == STAGE_COMPUTE ? load(g, U32, g->group) : constant(g, U32, 3);
    if (!port->id)
        return load(g, U32, g->lane);
    uint32_t value = MAKE(g, SpvOpLoad, vector_of(g, kind_of(port), port->components), port->id);
    if (port->is_narrow)
        value = MAKE(g, port->is_float ? SpvOpFConvert : SpvOpUConvert,
                     vector_of(g, kind_of(port) + 1, port->components), value);
    return digest_texel(g, port->format ? port->format->scale : port->is_float, value, port->components);
}

void write_output(Generator *g, const Port *port)
{
    uint32_t word = masked_word(g, at_most(g, DIVERGENT, 6), 1, port->is_float ? 0xff : ~0U);
    uint32_t value = spread_out(g, U32, word, port->components);
    if (kind_of(port) != U32)
        value = MAKE(g, port->is_float ? SpvOpConvertUToF : SpvOpUConvert,
                     vector_of(g, kind_of(port), port->components), value);
    DO(g, SpvOpStore, port->id, value);
}
