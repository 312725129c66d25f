/* Bindings that HLSL's text does not show. The members of a struct take those after its own, a
 * [[vk::binding]] may name a constant, and glslang leaves at 0 the counter of a buffer that is only passed to
 * functions. */
#include "frontend/hlsl.h"
#include "host/text.h"

#include <spirv/unified1/spirv.h>

enum { BOUND = 3, HEADER_WORDS = 5 };

typedef struct BoundVariable {
    uint32_t set;
    uint32_t *binding; /* in the module; NULL if it has none */
    bool is_counter, is_used;
} BoundVariable;

typedef VEC(BoundVariable) BoundVariables;

static bool is_counter_name(const uint32_t *words, uint32_t count)
{
    return memchr(words, 0, count * sizeof(*words)) && has_suffix((const char *)words, "@count");
}

static void note_instruction(BoundVariable *by_id, uint32_t bound, uint32_t *words, uint32_t count)
{
    SpvOp opcode = *words & SpvOpCodeMask;
    if (count < 4)
        return;
    BoundVariable *target = &by_id[words[1] < bound ? words[1] : 0];
    if (opcode == SpvOpName)
        target->is_counter = is_counter_name(words + 2, count - 2);
    if (opcode == SpvOpDecorate && words[2] == SpvDecorationDescriptorSet)
        target->set = words[3];
    if (opcode == SpvOpDecorate && words[2] == SpvDecorationBinding)
        target->binding = &words[3];
    if (opcode == SpvOpVariable && words[3] == SpvStorageClassPushConstant && words[2] < bound)
        by_id[words[2]].binding = NULL;
    bool has_pointer = opcode == SpvOpLoad || opcode == SpvOpAccessChain || opcode == SpvOpImageTexelPointer;
    uint32_t end = has_pointer ? 4 : 0;
    for (uint32_t i = 3; i < (opcode == SpvOpFunctionCall ? count : end); i++)
        by_id[words[i] < bound ? words[i] : 0].is_used = true;
}

/* Those that have a binding, and that some code names. */
static BoundVariables find_variables(Context *context, uint32_t *words, size_t total)
{
    uint32_t bound = words[BOUND];
    BoundVariable *by_id = NEW_ARRAY(&context->arena, BoundVariable, (size_t)bound + 1);
    for (size_t at = HEADER_WORDS; at < total;) {
        uint32_t count = words[at] >> SpvWordCountShift;
        if (!count || count > total - at)
            break;
        note_instruction(by_id, bound, words + at, count);
        at += count;
    }
    BoundVariables found = {0};
    for (uint32_t id = 1; id < bound; id++) {
        if (by_id[id].binding && by_id[id].is_used)
            PUSH(&context->arena, found, by_id[id]);
    }
    return found;
}

static uint32_t count_variables(BoundVariables variables, uint32_t set, uint32_t binding)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < variables.count; i++)
        count += variables.items[i].set == set && *variables.items[i].binding == binding;
    return count;
}

static uint32_t count_claims(HlslClaims claims, uint32_t set, uint32_t binding)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < claims.count; i++)
        count += claims.items[i].set == set && claims.items[i].binding == binding;
    return count;
}

void hlsl_settle_bindings(Context *context, const char *name, HlslClaims claims, Buffer module)
{
    size_t total = module.size / sizeof(uint32_t);
    if (total < HEADER_WORDS)
        return;
    BoundVariables variables = find_variables(context, (uint32_t *)module.data, total);
    for (uint32_t i = 0; i < variables.count; i++) {
        BoundVariable counter = variables.items[i];
        if (!counter.is_counter || count_variables(variables, counter.set, *counter.binding) == 1)
            continue;
        uint32_t vacant = 0;
        while (count_variables(variables, counter.set, vacant) || count_claims(claims, counter.set, vacant))
            vacant++;
        *counter.binding = vacant;
    }
    for (uint32_t i = 0; i < claims.count; i++) {
        HlslClaim claim = claims.items[i];
        uint32_t sharing = count_variables(variables, claim.set, claim.binding);
        if (claim.reg && sharing > 1 && sharing > count_claims(claims, claim.set, claim.binding))
            fail(context, STATUS_INVALID,
                 "%s: %s of space %u and another resource both become binding %u; move it with -fvk-%c-shift "
                 "N SPACE",
                 name, claim.reg, claim.set, claim.binding, *claim.reg);
    }
}
