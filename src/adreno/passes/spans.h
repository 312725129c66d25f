/* Allocated registers of every class as spans of one row of 16-bit units, and sets of those units. */
#ifndef SHOAL_ADRENO_PASSES_SPANS_H
#define SHOAL_ADRENO_PASSES_SPANS_H

#include "adreno/backend.h"
#include "support/bits.h"

/* Those of each fiber, the shared ones, a0.x and a1.x, the predicates, and one that stands for all consts. */
enum {
    UNIT_SHARED = FIBER_UNITS,
    UNIT_ADDRESS = UNIT_SHARED + SHARED_UNITS,
    UNIT_PREDICATE = UNIT_ADDRESS + 2,
    UNIT_WORDS = UNIT_PREDICATE / 64 + 1,
    UNIT_CONSTS = 64 * UNIT_WORDS - 1,
};

typedef struct Span {
    uint32_t start, end;
} Span;

#define CONSTS_SPAN ((Span){UNIT_CONSTS, UNIT_CONSTS + 1})

static inline Span adreno_span(unsigned cls, unsigned reg, unsigned units)
{
    static const uint16_t starts[CLASS_COUNT] = {
        [CLASS_SHARED] = UNIT_SHARED, [CLASS_ADDRESS] = UNIT_ADDRESS, [CLASS_PREDICATE] = UNIT_PREDICATE};
    return (Span){starts[cls] + reg, starts[cls] + reg + units};
}

static inline Span adreno_dest_span(const Value *dest)
{
    return adreno_span(dest->cls, dest->reg, ir_units(dest));
}

/* Empty for an immediate, and for the array that a relative destination lies in. */
static inline Span adreno_src_span(const Src *src)
{
    if (adreno_is_register(src) && src->mods != (MOD_HIDDEN | MOD_RELATIVE))
        return adreno_span(src->cls, src->reg, src->units);
    return src->mods & MOD_CONST ? CONSTS_SPAN : (Span){0, 0};
}

static inline bool adreno_overlap(Span a, Span b)
{
    return a.start < b.end && b.start < a.end;
}

/* A span's signature has bit `unit % 64` for each unit. Spans whose signatures share no bit do not overlap,
 * which is the common case and takes one test for all the operands of an instruction. */
static inline uint64_t adreno_signature(Span span)
{
    uint64_t ones = low_mask(span.end - span.start);
    return ones << span.start % 64 | ones >> -span.start % 64;
}

typedef struct UnitSet {
    uint64_t words[UNIT_WORDS];
} UnitSet;

/* Nearly every span lies in one word of a set. */
static inline bool adreno_is_in_one_word(Span span)
{
    return span.start / 64 == span.end / 64;
}

static inline uint64_t adreno_one_word_bits(Span span)
{
    return (UINT64_C(1) << span.end % 64) - (UINT64_C(1) << span.start % 64);
}

static inline void adreno_include(UnitSet *set, Span span)
{
    if (adreno_is_in_one_word(span))
        set->words[span.start / 64] |= adreno_one_word_bits(span);
    else
        for (uint32_t unit = span.start; unit < span.end; unit++)
            bitset_add(set->words, unit);
}

static inline void adreno_exclude(UnitSet *set, Span span)
{
    if (adreno_is_in_one_word(span))
        set->words[span.start / 64] &= ~adreno_one_word_bits(span);
    else
        for (uint32_t unit = span.start; unit < span.end; unit++)
            bitset_remove(set->words, unit);
}

static inline bool adreno_touches(const UnitSet *set, Span span)
{
    if (adreno_is_in_one_word(span))
        return set->words[span.start / 64] & adreno_one_word_bits(span);
    for (uint32_t unit = span.start; unit < span.end; unit++)
        if (bitset_has(set->words, unit))
            return true;
    return false;
}

#endif
