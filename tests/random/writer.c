/* Random numbers, and writing SPIR-V words. */
#include "generator.h"
#include "support/float_bits.h"

/* Steele, Lea and Flood's SplitMix64. */
uint64_t next_random(uint64_t *state)
{
    uint64_t x = *state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

uint32_t below(Generator *g, uint32_t limit)
{
    return (uint32_t)(next_random(&g->random) % limit);
}

uint32_t one_of(Generator *g, List choices)
{
    return choices.words[below(g, choices.count)];
}

bool uses(Generator *g, Feature feature, uint32_t odds)
{
    return !below(g, odds) && g->wishes->features & feature;
}

void hold(Generator *g, int64_t word)
{
    PUSH(g->arena, g->held, word);
}

List take_list(Generator *g)
{
    List list = {0};
    g->held.count -= COUNT_OF(list.words);
    const int64_t *held = &g->held.items[g->held.count];
    for (; list.count < COUNT_OF(list.words) && held[list.count] != NIL; list.count++)
        list.words[list.count] = (uint32_t)held[list.count];
    return list;
}

bool begin_node(Generator *g, uint64_t *outer)
{
    uint64_t node = next_random(&g->random);
    *outer = g->random;
    g->random = node;
    if (g->wishes->bare)
        return false;
    for (uint32_t i = 0; i < g->wishes->left_out.count; i++) {
        if (g->wishes->left_out.items[i] == node)
            return false;
    }
    PUSH(g->arena, g->program.nodes, node);
    return true;
}

static void put_all(Generator *g, Words *section, SpvOp opcode, uint32_t type, uint32_t id,
                    const uint32_t *operands, size_t count)
{
    PUSH(g->arena, *section, (uint32_t)(1 + !!type + !!id + count) << SpvWordCountShift | opcode);
    if (type)
        PUSH(g->arena, *section, type);
    if (id)
        PUSH(g->arena, *section, id);
    for (size_t i = 0; i < count; i++)
        PUSH(g->arena, *section, operands[i]);
}

void put(Generator *g, Words *section, SpvOp opcode, const uint32_t *operands, size_t count)
{
    put_all(g, section, opcode, 0, 0, operands, count);
}

uint32_t make(Generator *g, SpvOp opcode, uint32_t type, const uint32_t *operands, size_t count)
{
    put_all(g, &g->code, opcode, type, g->bound, operands, count);
    return g->bound++;
}

uint32_t declare(Generator *g, SpvOp opcode, uint32_t type, const uint32_t *operands, size_t count)
{
    uint32_t first = type ? 3 : 2, head = (uint32_t)(first + count) << SpvWordCountShift | opcode;
    for (uint32_t at = 0; at < g->declarations.count; at += g->declarations.items[at] >> SpvWordCountShift) {
        const uint32_t *words = &g->declarations.items[at];
        if (words[0] == head && (!type || words[1] == type) &&
            (!count || !memcmp(words + first, operands, count * sizeof(*words))))
            return words[first - 1];
    }
    put_all(g, &g->declarations, opcode, type, g->bound, operands, count);
    return g->bound++;
}

void put_list(Generator *g, Words *section, List list)
{
    put(g, section, list.words[0], list.words + 1, list.count - 1);
}

uint32_t make_list(Generator *g, List list)
{
    return make(g, list.words[0], list.words[1], list.words + 2, list.count - 2);
}

uint32_t declare_list(Generator *g, List list)
{
    return declare(g, list.words[0], list.words[1], list.words + 2, list.count - 2);
}

bool is_float(Kind kind)
{
    return kind >= F16;
}

unsigned bits_of(Kind kind)
{
    static const uint8_t bits[] = {1, 8, 16, 32, 64, 16, 32, 64};
    return bits[kind];
}

unsigned fraction_bits(Kind kind)
{
    return float_mantissa_bits(bits_of(kind));
}

Kind integer_like(Kind kind)
{
    return kind - F16 + U16;
}

uint32_t constant(Generator *g, Kind kind, uint64_t bits)
{
    if (kind == BOOL)
        return declare(g, bits & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, g->types[BOOL], NULL, 0);
    bits &= low_mask(bits_of(kind));
    const uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return declare(g, SpvOpConstant, g->types[kind], words, bits_of(kind) == 64 ? 2 : 1);
}

uint32_t real(Generator *g, Kind kind, double value)
{
    return constant(g, kind, float_encode(value, bits_of(kind), ROUND_EVEN));
}

uint32_t vector_of(Generator *g, Kind kind, uint32_t components)
{
    return components == 1 ? g->types[kind] : DECLARE(g, SpvOpTypeVector, 0, g->types[kind], components);
}

uint32_t pointer_to(Generator *g, SpvStorageClass storage, uint32_t type)
{
    return DECLARE(g, SpvOpTypePointer, 0, storage, type);
}

uint32_t compose(Generator *g, SpvOp opcode, Kind kind, const uint32_t *parts, uint32_t components)
{
    if (components == 1)
        return parts[0];
    return (opcode == SpvOpConstantComposite ? declare : make)(g, opcode, vector_of(g, kind, components),
                                                               parts, components);
}

uint32_t component_of(Generator *g, Kind kind, uint32_t vector, uint32_t components, uint32_t index)
{
    return components == 1 ? vector : MAKE(g, SpvOpCompositeExtract, g->types[kind], vector, index);
}

uint32_t initialized_global(Generator *g, SpvStorageClass storage, uint32_t type, uint32_t initializer)
{
    List operands = LIST(g, pointer_to(g, storage, type), g->bound, storage, initializer);
    put(g, &g->declarations, SpvOpVariable, operands.words, initializer ? 4 : 3);
    PUSH(g->arena, g->interface, g->bound);
    return g->bound++;
}

uint32_t global(Generator *g, SpvStorageClass storage, uint32_t type, bool zeroed)
{
    return initialized_global(g, storage, type, zeroed ? DECLARE(g, SpvOpConstantNull, type) : 0);
}

uint32_t load(Generator *g, Kind kind, uint32_t pointer)
{
    return MAKE(g, SpvOpLoad, g->types[kind], pointer);
}

void begin_block(Generator *g, uint32_t label)
{
    DO(g, SpvOpLabel, label);
    g->block = label;
}

Detour begin_detour(Generator *g, uint32_t test, bool taken_if)
{
    uint32_t arm = g->bound++;
    Detour detour = {g->block, g->bound++, g->place.converged};
    DO(g, SpvOpSelectionMerge, detour.merge, below(g, 3));
    DO(g, SpvOpBranchConditional, test, taken_if ? arm : detour.merge, taken_if ? detour.merge : arm);
    begin_block(g, arm);
    g->place.converged = false;
    return detour;
}

uint32_t end_detour(Generator *g, Detour detour, Kind kind, uint32_t skipped, uint32_t taken)
{
    uint32_t arm = g->block;
    g->place.converged = detour.converged;
    DO(g, SpvOpBranch, detour.merge);
    begin_block(g, detour.merge);
    return MAKE(g, SpvOpPhi, g->types[kind], skipped, detour.from, taken, arm);
}
