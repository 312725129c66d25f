/* glslang has no NonUniformResourceIndex (KhronosGroup/glslang#1637), and no other way for HLSL to ask for
 * the NonUniform decoration. So the function is defined to add a specialization constant of 0, which
 * glslang's optimizer cannot remove. In the module, whatever is computed from that constant is tainted, and a
 * descriptor that a tainted index chooses is decorated.
 *
 * An operand that is a literal may be mistaken for a tainted ID. That costs speed, and never a result. */
#include "frontend/hlsl.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.h>

/* The header's definition is inline, and this makes it the program's external one too. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

#define FUNCTION "NonUniformResourceIndex"
#define OVERLOAD(type) type " " FUNCTION "(" type " shoal_i) { return shoal_i + (" type ")shoal_zero; } "
#define OVERLOADS(type) OVERLOAD(type) OVERLOAD(type "2") OVERLOAD(type "3") OVERLOAD(type "4")

enum {
    MARKER_SPEC_ID = 2046, /* the greatest that glslang takes */
    HEADER_WORDS = 5,
    MOST_SWEEPS = 16,
    VERSION_WITH_NONUNIFORM = 0x10500,
};

const char hlsl_nonuniform_definition[] =
    "[[vk::constant_id(2046)]] const int shoal_zero = 0; " OVERLOADS("uint") OVERLOADS("int")
        OVERLOAD("float") "\n";

typedef struct TracedId {
    uint32_t variable; /* the one that a pointer leads into */
    bool is_local;     /* a Function or Private variable */
    bool is_descriptor, is_handle;
    bool tainted, decorated;
} TracedId;

typedef struct Module {
    const uint32_t *words, *end;
    uint32_t bound;
    TracedId *ids;
    bool changed;
    bool taints_all; /* the flow of values is not followed through calls, nor for ever */
} Module;

#define FOR_INSTRUCTIONS(at, module)                                                                         \
    for (const uint32_t *at = (module)->words + HEADER_WORDS; at < (module)->end; at += length_of(at))

bool hlsl_defines_nonuniform(const char *code)
{
    for (Token token; (token = next_token(&code)).length;) {
        if ((token_is(token, "uint") || token_is(token, "int")) && accept_token(&code, FUNCTION))
            return true;
    }
    return false;
}

static uint32_t length_of(const uint32_t *instruction)
{
    return *instruction >> SpvWordCountShift;
}

static SpvOp opcode_of(const uint32_t *instruction)
{
    return *instruction & SpvOpCodeMask;
}

/* ID 0 stands for a word that is missing or is no ID. */
static TracedId *operand(const Module *module, const uint32_t *instruction, uint32_t index)
{
    bool valid = index < length_of(instruction) && instruction[index] < module->bound;
    return &module->ids[valid ? instruction[index] : 0];
}

static bool is_access_chain(SpvOp opcode)
{
    return opcode == SpvOpAccessChain || opcode == SpvOpInBoundsAccessChain;
}

static bool is_marker(const uint32_t *at)
{
    return opcode_of(at) == SpvOpDecorate && length_of(at) == 4 && at[2] == SpvDecorationSpecId &&
           at[3] == MARKER_SPEC_ID;
}

static void set(Module *module, const TracedId *id, bool *flag)
{
    if (id == module->ids || *flag)
        return;
    *flag = module->changed = true;
}

static void visit_value(Module *module, const uint32_t *at)
{
    SpvOp opcode = opcode_of(at);
    TracedId *result = operand(module, at, 2), *first = operand(module, at, 3);
    if (opcode == SpvOpVariable) {
        result->variable = (uint32_t)(result - module->ids);
        result->is_local = at[3] == SpvStorageClassFunction || at[3] == SpvStorageClassPrivate;
        result->is_handle = at[3] == SpvStorageClassUniformConstant;
        result->is_descriptor =
            result->is_handle || at[3] == SpvStorageClassUniform || at[3] == SpvStorageClassStorageBuffer;
        return;
    }
    if (is_access_chain(opcode) || opcode == SpvOpCopyObject)
        result->variable = first->variable;
    module->taints_all |= opcode == SpvOpFunctionCall;

    bool ends_in_literals = opcode == SpvOpCompositeExtract || opcode == SpvOpLoad;
    for (uint32_t i = 3; i < (ends_in_literals ? 4 : length_of(at)); i++) {
        if (operand(module, at, i)->tainted)
            set(module, result, &result->tainted);
    }

    /* Only a buffer has members, so every index of an image or a sampler is one of its descriptor's. */
    bool index_is_tainted = first->is_handle ? result->tainted : operand(module, at, 4)->tainted;
    bool chooses =
        is_access_chain(opcode) && first->is_descriptor && (module->taints_all || index_is_tainted);
    bool passes_on = is_access_chain(opcode) || opcode == SpvOpLoad || opcode == SpvOpCopyObject ||
                     opcode == SpvOpImage || opcode == SpvOpImageTexelPointer || opcode == SpvOpSampledImage;
    bool has_sampler = opcode == SpvOpSampledImage && operand(module, at, 4)->decorated;
    if (chooses || has_sampler || (passes_on && first->decorated))
        set(module, result, &result->decorated);
}

static void sweep(Module *module)
{
    module->changed = false;
    FOR_INSTRUCTIONS (at, module) {
        SpvOp opcode = opcode_of(at);
        bool has_result, has_type;
        SpvHasResultAndType(opcode, &has_result, &has_type);
        if (is_marker(at)) {
            TracedId *marker = operand(module, at, 1);
            set(module, marker, &marker->tainted);
        } else if (opcode == SpvOpStore || opcode == SpvOpCopyMemory) {
            TracedId *variable = &module->ids[operand(module, at, 1)->variable];
            if (variable->is_local && operand(module, at, 2)->tainted)
                set(module, variable, &variable->tainted);
        } else if (has_type && length_of(at) > 3 && opcode != SpvOpConstant && opcode != SpvOpFunction) {
            visit_value(module, at);
        }
    }
}

static void append_words(Buffer *out, SpvOp opcode, const void *operands, uint32_t count)
{
    buffer_integer(out, (count + 1) << SpvWordCountShift | opcode, 4);
    buffer_append(out, operands, count * sizeof(uint32_t));
}

/* The decorations take the place of the marker's, so --spec cannot reach it. */
static Buffer rewrite(Context *context, const Module *module)
{
    static const char extension[28] = "SPV_EXT_descriptor_indexing";
    Buffer out = {.arena = &context->arena};
    buffer_append(&out, module->words, HEADER_WORDS * sizeof(uint32_t));
    append_words(&out, SpvOpCapability, &(uint32_t){SpvCapabilityShaderNonUniform}, 1);
    bool lacks_extension = module->words[1] < VERSION_WITH_NONUNIFORM;
    FOR_INSTRUCTIONS (at, module) {
        if (lacks_extension && opcode_of(at) != SpvOpCapability) {
            append_words(&out, SpvOpExtension, extension, sizeof(extension) / 4);
            lacks_extension = false;
        }
        if (!is_marker(at)) {
            buffer_append(&out, at, length_of(at) * sizeof(*at));
            continue;
        }
        for (uint32_t id = 1; id < module->bound; id++) {
            if (module->ids[id].decorated)
                append_words(&out, SpvOpDecorate, (uint32_t[]){id, SpvDecorationNonUniform}, 2);
        }
    }
    return out;
}

Buffer hlsl_decorate_nonuniform(Context *context, Buffer input)
{
    const uint32_t *words = (const uint32_t *)input.data;
    Module module = {.words = words, .end = words + input.size / 4};
    if (module.end - words < HEADER_WORDS)
        return input;
    FOR_INSTRUCTIONS (at, &module) {
        if (!length_of(at) || length_of(at) > module.end - at)
            return input;
    }
    module.bound = words[3];
    module.ids = NEW_ARRAY(&context->arena, TracedId, (size_t)module.bound + 1);
    unsigned sweeps = 0;
    do
        sweep(&module);
    while (module.changed && ++sweeps < MOST_SWEEPS);
    module.taints_all |= module.changed;
    sweep(&module);
    return rewrite(context, &module);
}
