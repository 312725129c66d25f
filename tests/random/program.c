/* A random program's frame: its memory, its variables, its functions, and writing out what it ends with. */
#include "generator.h"

enum { TALLIES = 8, LOCALS = 3 };

static uint32_t fresh_type(Generator *g, SpvOp opcode, const uint32_t *operands, size_t count)
{
    uint32_t words[4] = {g->bound};
    memcpy(words + 1, operands, count * sizeof(*operands));
    put(g, &g->declarations, opcode, words, count + 1);
    return g->bound++;
}

static uint32_t global(Generator *g, SpvStorageClass storage, uint32_t type, uint32_t initializer)
{
    const uint32_t operands[] = {pointer_to(g, storage, type), g->bound, storage, initializer};
    put(g, &g->declarations, SpvOpVariable, operands, initializer ? 4 : 3);
    PUSH(g->arena, g->interface, g->bound);
    return g->bound++;
}

static uint32_t zeroed(Generator *g, uint32_t type)
{
    return global(g, SpvStorageClassPrivate, type, declare(g, SpvOpConstantNull, type, NULL, 0));
}

static uint32_t laid_out_array(Generator *g, uint32_t element, uint32_t length, uint32_t stride)
{
    uint32_t type = length ? fresh_type(g, SpvOpTypeArray, WORDS(element, constant(g, U32, length)))
                           : fresh_type(g, SpvOpTypeRuntimeArray, WORDS(element));
    PUT(g, decorations, SpvOpDecorate, type, SpvDecorationArrayStride, stride);
    return type;
}

static uint32_t block_of(Generator *g, const uint32_t *members, size_t count, uint32_t offset)
{
    uint32_t block = fresh_type(g, SpvOpTypeStruct, members, count);
    PUT(g, decorations, SpvOpDecorate, block, SpvDecorationBlock);
    for (uint32_t i = 0; i < count; i++)
        PUT(g, decorations, SpvOpMemberDecorate, block, i, SpvDecorationOffset, offset + i * PUSH_WORDS * 4);
    return block;
}

static void bind(Generator *g, Array *array, uint32_t elements)
{
    bool uniform = array->storage == SpvStorageClassUniform;
    bool by_address = array->storage == SpvStorageClassPhysicalStorageBuffer;
    uint32_t size = bits_of(array->kind) / 8 * (array->components == 3 ? 4 : array->components);
    uint32_t stride = uniform ? round_up(size, 16) : size, offset = below(g, 3) * stride;
    uint32_t type = laid_out_array(g, vector_of(g, array->kind, array->components),
                                   uniform || below(g, 2) ? elements : 0, stride);
    uint32_t block = block_of(g, WORDS(type), offset), binding = g->program.buffer_count++;
    g->program.buffers[binding] = (BufferNeed){round_up(offset + elements * stride, 4), uniform, by_address};
    if (by_address) {
        array->block_pointer = pointer_to(g, array->storage, block);
        return;
    }
    array->id = global(g, array->storage, block, 0);
    PUT(g, decorations, SpvOpDecorate, array->id, SpvDecorationDescriptorSet, 0);
    PUT(g, decorations, SpvOpDecorate, array->id, SpvDecorationBinding, binding);
    if (array->holding == HOLDS_INPUT && !uniform && below(g, 2))
        PUT(g, decorations, SpvOpMemberDecorate, block, 0, SpvDecorationNonWritable);
}

static uint32_t word_buffer(Generator *g, uint32_t length)
{
    Array array = {
        .storage = SpvStorageClassStorageBuffer, .kind = U32, .components = 1, .holding = HOLDS_BY_LANE};
    bind(g, &array, length);
    return array.id;
}

static uint32_t table(Generator *g, const Array *array, uint32_t type)
{
    uint32_t elements[16 + SLACK], components[4];
    for (uint32_t i = 0; i < array->length + SLACK; i++) {
        for (uint32_t k = 0; k < array->components; k++)
            elements[i] = components[k] = constant(g, array->kind, next_random(&g->random) % 1000);
        if (array->components > 1)
            elements[i] = declare(g, SpvOpConstantComposite, vector_of(g, array->kind, array->components),
                                  components, array->components);
    }
    return global(g, SpvStorageClassPrivate, type,
                  declare(g, SpvOpConstantComposite, type, elements, array->length + SLACK));
}

static void add_array(Generator *g, SpvStorageClass storage, Holding holding)
{
    Kind kind = any_kind(g);
    Array array = {.storage = storage,
                   .kind = kind >= U8 && kind <= U64 ? kind : U32,
                   .components = ONE_OF(g, 1, 1, 1, 2, 3, 4),
                   .length = holding == HOLDS_BY_LANE ? 2U << below(g, 2) : 2U << below(g, 4),
                   .holding = holding};
    bool shared = storage == SpvStorageClassWorkgroup;
    if (shared && bits_of(array.kind) * array.components > 128)
        array.components = 2;
    uint32_t elements = (array.length + SLACK) * (holding != HOLDS_BY_LANE ? 1
                                                  : shared                 ? g->invocations
                                                                           : g->lanes);
    if (storage == SpvStorageClassPrivate || shared) {
        uint32_t type = fresh_type(
            g, SpvOpTypeArray, WORDS(vector_of(g, array.kind, array.components), constant(g, U32, elements)));
        array.id = shared ? global(g, storage, type, declare(g, SpvOpConstantNull, type, NULL, 0))
                   : holding == HOLDS_INPUT ? table(g, &array, type)
                                            : zeroed(g, type);
    } else {
        bind(g, &array, elements);
    }
    PUSH(g->arena, g->arrays, array);
}

static void add_memory(Generator *g)
{
    uint32_t words = laid_out_array(g, g->types[U32], PUSH_WORDS, 4);
    g->push = global(g, SpvStorageClassPushConstant, block_of(g, WORDS(words, g->types[U64]), 0), 0);
    g->tallies = word_buffer(g, TALLIES);
    g->results = word_buffer(g, g->lanes * g->variables.count);
    add_array(g, SpvStorageClassStorageBuffer, HOLDS_INPUT);
    add_array(g, ONE_OF(g, SpvStorageClassStorageBuffer, SpvStorageClassUniform), HOLDS_INPUT);
    add_array(g, SpvStorageClassStorageBuffer, HOLDS_BY_LANE);
    if (!g->wishes->portable && below(g, 2))
        add_array(g, SpvStorageClassPhysicalStorageBuffer, ONE_OF(g, HOLDS_INPUT, HOLDS_BY_LANE));
    for (uint32_t count = below(g, 3); count--;)
        add_array(g, SpvStorageClassPrivate, ONE_OF(g, HOLDS_INPUT, HOLDS_OWN, HOLDS_OWN));
    if (g->program.fragment)
        return;
    if (below(g, 2))
        add_array(g, SpvStorageClassWorkgroup, HOLDS_BY_LANE);
    uint32_t slots = fresh_type(g, SpvOpTypeArray, WORDS(g->types[U32], constant(g, U32, g->invocations)));
    g->exchange = global(g, SpvStorageClassWorkgroup, slots, 0);
}

/* Each program draws on a few kinds, so that one fault does not hide all others. */
static void add_variables(Generator *g)
{
    uint32_t allowed =
        (below(g, 1U << KINDS) & ~(g->wishes->doubles ? 0 : 1U << F64)) | 1U << BOOL | 1U << U32;
    for (size_t i = 0; i < COUNT_OF(g->kinds); i++) {
        Kind kind = below(g, KINDS);
        g->kinds[i] = i > 2 && allowed >> kind & 1 ? kind : U32;
    }
    for (uint32_t count = ONE_OF(g, 3, 6, 10, 16, 30, 70); count--;) {
        Kind kind = g->variables.count ? any_kind(g) : U32;
        Variable variable = {zeroed(g, g->types[kind]), kind, below(g, 3) ? DIVERGENT : OFTEN_UNIFORM, false};
        PUSH(g->arena, g->variables, variable);
    }
    g->lane = zeroed(g, g->types[U32]);
    g->local_lane = zeroed(g, g->types[U32]);
    g->group = zeroed(g, g->types[U32]);
}

static uint32_t local(Generator *g, Kind kind)
{
    return MAKE(g, SpvOpVariable, pointer_to(g, SpvStorageClassFunction, g->types[kind]),
                SpvStorageClassFunction, constant(g, kind, 0));
}

static void begin_body(Generator *g)
{
    begin_block(g, g->bound++);
    for (unsigned i = 0; i < MAX_LOOP_DEPTH; i++)
        g->counters[i] = local(g, U32);
    g->argument = local(g, U32);
}

static void add_function(Generator *g)
{
    uint32_t word = g->types[U32], pointer = pointer_to(g, SpvStorageClassFunction, word),
             globals = g->variables.count;
    uint32_t function =
        MAKE(g, SpvOpFunction, word, 0, DECLARE(g, SpvOpTypeFunction, 0, word, word, pointer));
    uint32_t value = make(g, SpvOpFunctionParameter, word, NULL, 0);
    PUSH(g->arena, g->variables,
         (Variable){make(g, SpvOpFunctionParameter, pointer, NULL, 0), U32, DIVERGENT, false});
    begin_body(g);
    for (unsigned i = 0; i < LOCALS; i++) {
        Kind kind = i == LOCALS - 1 ? U32 : any_kind(g);
        PUSH(g->arena, g->variables,
             (Variable){local(g, kind), kind, ONE_OF(g, OFTEN_UNIFORM, DIVERGENT), false});
    }
    DO(g, SpvOpStore, LAST(g->variables).id, value);
    g->place = (Place){.loops = 1, .may_return = true};
    statements(g, 2 + below(g, 8));
    leave_function(g);
    put(g, &g->code, SpvOpFunctionEnd, NULL, 0);
    g->variables.count = globals;
    PUSH(g->arena, g->functions, function);
}

static uint32_t built_in(Generator *g, SpvBuiltIn which, Kind kind, uint32_t components)
{
    uint32_t type = vector_of(g, kind, components), variable = global(g, SpvStorageClassInput, type, 0);
    PUT(g, decorations, SpvOpDecorate, variable, SpvDecorationBuiltIn, which);
    return MAKE(g, SpvOpLoad, type, variable);
}

static void number_lanes(Generator *g)
{
    uint32_t word = g->types[U32], across, down;
    if (g->program.fragment) {
        uint32_t pixel =
            MAKE(g, SpvOpConvertFToU, vector_of(g, U32, 4), built_in(g, SpvBuiltInFragCoord, F32, 4));
        across = MAKE(g, SpvOpCompositeExtract, word, pixel, 0);
        down = MAKE(g, SpvOpCompositeExtract, word, pixel, 1);
    } else {
        across = built_in(g, SpvBuiltInLocalInvocationIndex, U32, 1);
        down = MAKE(g, SpvOpCompositeExtract, word, built_in(g, SpvBuiltInWorkgroupId, U32, 3), 0);
    }
    DO(g, SpvOpStore, g->local_lane, across);
    DO(g, SpvOpStore, g->group, down);
    DO(g, SpvOpStore, g->lane,
       MAKE(g, SpvOpIAdd, word, with_constant(g, SpvOpIMul, U32, down, g->invocations), across));
}

static void start_variables(Generator *g)
{
    for (uint32_t i = 0; i < g->variables.count; i++) {
        Variable variable = g->variables.items[i];
        uint64_t outer;
        if (begin_node(g, &outer)) {
            uint32_t value = storable(g, variable.kind, variable.spread, 1);
            if (variable.kind == U32 && variable.spread == DIVERGENT) {
                const Array *input = g->arrays.items;
                uint32_t index =
                    with_constant(g, SpvOpUMod, U32, load(g, U32, g->lane), input->length + i % SLACK);
                uint32_t noise =
                    as_word(g, input->kind, load_element(g, input, element_pointer(g, input, index, 0)));
                value = MAKE(g, SpvOpIAdd, g->types[U32], value, noise);
            }
            DO(g, SpvOpStore, variable.id, value);
        }
        g->random = outer;
    }
}

static void write_results(Generator *g, uint32_t color)
{
    uint32_t first = with_constant(g, SpvOpIMul, U32, load(g, U32, g->lane), g->variables.count);
    for (uint32_t i = 0; i < g->variables.count; i++) {
        Variable variable = g->variables.items[i];
        uint64_t outer;
        if (begin_node(g, &outer)) {
            uint32_t index = with_constant(g, SpvOpIAdd, U32, first, i);
            uint32_t word = as_word(g, variable.kind, load(g, variable.kind, variable.id));
            DO(g, SpvOpStore, member_pointer(g, SpvStorageClassStorageBuffer, g->results, index), word);
        }
        g->random = outer;
    }
    if (color)
        DO(g, SpvOpStore, color, load(g, U32, g->variables.items[0].id));
}

static uint32_t add_main(Generator *g)
{
    uint32_t nothing = declare(g, SpvOpTypeVoid, 0, NULL, 0);
    uint32_t function = MAKE(g, SpvOpFunction, nothing, 0, DECLARE(g, SpvOpTypeFunction, 0, nothing));
    uint32_t color = g->program.fragment ? global(g, SpvStorageClassOutput, g->types[U32], 0) : 0;
    if (color)
        PUT(g, decorations, SpvOpDecorate, color, SpvDecorationLocation, 0);
    g->in_main = true;
    g->place = (Place){.converged = true};
    begin_body(g);
    number_lanes(g);
    start_variables(g);
    statements(g, ONE_OF(g, 4, 10, 20, 40));
    write_results(g, color);
    if (below(g, 2)) {
        g->place = (Place){.may_return = true};
        statements(g, 2 + below(g, 12));
        write_results(g, color);
    }
    put(g, &g->code, SpvOpReturn, NULL, 0);
    put(g, &g->code, SpvOpFunctionEnd, NULL, 0);
    return function;
}

static void add_types(Generator *g)
{
    g->types[BOOL] = declare(g, SpvOpTypeBool, 0, NULL, 0);
    for (Kind kind = U8; kind < (g->wishes->doubles ? KINDS : F64); kind++)
        g->types[kind] = kind < F16 ? DECLARE(g, SpvOpTypeInt, 0, bits_of(kind), 0)
                                    : DECLARE(g, SpvOpTypeFloat, 0, bits_of(kind));
}

static void add_text(Generator *g, Words *words, const char *text)
{
    for (size_t at = 0; at <= strlen(text); at += 4) {
        uint32_t word = 0;
        memcpy(&word, text + at, MIN(strlen(text) - at, 4));
        PUSH(g->arena, *words, word);
    }
}

static void append(Generator *g, Words *to, const Words *from)
{
    for (uint32_t i = 0; i < from->count; i++)
        PUSH(g->arena, *to, from->items[i]);
}

static void add_head(Generator *g, uint32_t entry)
{
    static const SpvCapability always[] = {SpvCapabilityShader,
                                           SpvCapabilityInt8,
                                           SpvCapabilityInt16,
                                           SpvCapabilityInt64,
                                           SpvCapabilityFloat16,
                                           SpvCapabilityUniformAndStorageBuffer8BitAccess,
                                           SpvCapabilityUniformAndStorageBuffer16BitAccess,
                                           SpvCapabilityDotProduct,
                                           SpvCapabilityDotProductInput4x8BitPacked,
                                           SpvCapabilityDerivativeControl,
                                           SpvCapabilityDemoteToHelperInvocation};
    bool addresses = false, fragment = g->program.fragment;
    for (uint32_t i = 0; i < g->program.buffer_count; i++)
        addresses |= g->program.buffers[i].by_address;
    for (size_t i = 0; i < COUNT_OF(always); i++)
        PUT(g, head, SpvOpCapability, always[i]);
    for (uint32_t i = SpvCapabilityGroupNonUniform; g->subgroups && i <= SpvCapabilityGroupNonUniformQuad;
         i++)
        PUT(g, head, SpvOpCapability, i);
    if (g->wishes->doubles)
        PUT(g, head, SpvOpCapability, SpvCapabilityFloat64);
    if (addresses)
        PUT(g, head, SpvOpCapability, SpvCapabilityPhysicalStorageBufferAddresses);

    Words operands = {0};
    PUSH(g->arena, operands, g->glsl);
    add_text(g, &operands, "GLSL.std.450");
    put(g, &g->head, SpvOpExtInstImport, operands.items, operands.count);
    PUT(g, head, SpvOpMemoryModel,
        addresses ? SpvAddressingModelPhysicalStorageBuffer64 : SpvAddressingModelLogical,
        SpvMemoryModelGLSL450);
    operands.count = 0;
    PUSH(g->arena, operands, fragment ? SpvExecutionModelFragment : SpvExecutionModelGLCompute);
    PUSH(g->arena, operands, entry);
    add_text(g, &operands, "main");
    append(g, &operands, &g->interface);
    put(g, &g->head, SpvOpEntryPoint, operands.items, operands.count);
    uint32_t rows = g->invocations % 4 ? 1 : ONE_OF(g, 1, 1, 2, 4);
    if (fragment)
        PUT(g, head, SpvOpExecutionMode, entry, SpvExecutionModeOriginUpperLeft);
    else
        PUT(g, head, SpvOpExecutionMode, entry, SpvExecutionModeLocalSize, g->invocations / rows, rows, 1);
}

RandomProgram generate(Arena *arena, const Wishes *wishes)
{
    enum { VERSION_1_6 = 0x10600 };
    Generator generator = {.arena = arena, .wishes = wishes, .random = wishes->seed, .glsl = 1, .bound = 2};
    Generator *g = &generator;
    bool fragment = g->program.fragment = !below(g, 5) && wishes->fragments;
    g->subgroups = below(g, 2) && !fragment && !wishes->portable;
    g->invocations = fragment ? PICTURE_WIDTH : ONE_OF(g, 1, 7, 20, 32, 32, 64, 64, 64, 72, 128);
    g->program.groups = fragment ? PICTURE_HEIGHT : g->invocations > 64 ? 1 : 1 + below(g, 2);
    g->lanes = g->invocations * g->program.groups;
    add_types(g);
    add_variables(g);
    add_memory(g);
    for (uint32_t count = below(g, 3); count--;)
        add_function(g);
    add_head(g, add_main(g));

    const uint32_t header[] = {SpvMagicNumber, VERSION_1_6, 0, g->bound, 0};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        PUSH(arena, g->program.words, header[i]);
    const Words *sections[] = {&g->head, &g->decorations, &g->declarations, &g->code};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        append(g, &g->program.words, sections[i]);
    return g->program;
}
