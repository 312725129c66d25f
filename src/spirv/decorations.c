/* Decorations, kept as a list for each id until what they decorate is declared. Others than those here
 * are hints, or need a capability that is refused. */
#include "spirv/reader.h"

static const uint16_t known[] = {
    [DECOR_SPEC_ID] = SpvDecorationSpecId,
    [DECOR_ARRAY_STRIDE] = SpvDecorationArrayStride,
    [DECOR_MATRIX_STRIDE] = SpvDecorationMatrixStride,
    [DECOR_OFFSET] = SpvDecorationOffset,
    [DECOR_BUILT_IN] = SpvDecorationBuiltIn,
    [DECOR_LOCATION] = SpvDecorationLocation,
    [DECOR_COMPONENT] = SpvDecorationComponent,
    [DECOR_INDEX] = SpvDecorationIndex,
    [DECOR_SET] = SpvDecorationDescriptorSet,
    [DECOR_BINDING] = SpvDecorationBinding,
    [DECOR_XFB_BUFFER] = SpvDecorationXfbBuffer,
    [DECOR_XFB_STRIDE] = SpvDecorationXfbStride,
    [DECOR_ROUNDING] = SpvDecorationFPRoundingMode,
    [DECOR_FAST_MATH] = SpvDecorationFPFastMathMode,
    [DECOR_RELAXED] = SpvDecorationRelaxedPrecision,
    [DECOR_NO_CONTRACTION] = SpvDecorationNoContraction,
    [DECOR_NO_UNSIGNED_WRAP] = SpvDecorationNoUnsignedWrap,
    [DECOR_NONUNIFORM] = SpvDecorationNonUniform,
    [DECOR_BLOCK] = SpvDecorationBlock,
    [DECOR_BUFFER_BLOCK] = SpvDecorationBufferBlock,
    [DECOR_ROW_MAJOR] = SpvDecorationRowMajor,
    [DECOR_FLAT] = SpvDecorationFlat,
    [DECOR_NO_PERSPECTIVE] = SpvDecorationNoPerspective,
    [DECOR_CENTROID] = SpvDecorationCentroid,
    [DECOR_SAMPLE] = SpvDecorationSample,
    [DECOR_INVARIANT] = SpvDecorationInvariant,
    [DECOR_COHERENT] = SpvDecorationCoherent,
    [DECOR_VOLATILE] = SpvDecorationVolatile,
    [DECOR_RESTRICT] = SpvDecorationRestrict,
    [DECOR_ALIASED] = SpvDecorationAliased,
    [DECOR_NON_WRITABLE] = SpvDecorationNonWritable,
};

static void annotate(Reader *r, uint32_t target, Annotation annotation)
{
    Id *id = spv_id(r, target);
    spv_require(r, !id->kind, "it follows what it decorates");
    if (annotation.member == NONE)
        id->decorated |= UINT32_C(1) << annotation.decoration;
    if (annotation.decoration == DECOR_BUILT_IN && annotation.value == SpvBuiltInWorkgroupSize)
        r->size_built_in = target;
    annotation.next = id->annotations;
    PUSH(r->arena, r->annotations, annotation);
    id->annotations = r->annotations.count;
}

void spv_decorate(Reader *r)
{
    uint32_t operand = 2 + r->row->detail;
    uint32_t number = spv_word(r, operand);
    /* Such an input is not interpolated either. The instruction that reads it names the vertex. */
    if (number == SpvDecorationExplicitInterpAMD)
        number = SpvDecorationFlat;
    Annotation annotation = {.member = r->row->detail ? r->words[2] : NONE};
    while (annotation.decoration < COUNT_OF(known) && known[annotation.decoration] != number)
        annotation.decoration++;
    if (annotation.decoration < DECOR_VALUED)
        annotation.value = spv_word(r, operand + 1);
    if (annotation.decoration < COUNT_OF(known))
        annotate(r, r->words[1], annotation);
}

void spv_decorate_group(Reader *r)
{
    uint32_t first = spv_id(r, spv_word(r, 1))->annotations;
    for (uint32_t operand = 2; operand < r->length; operand += 1 + r->row->detail) {
        for (uint32_t i = first; i; i = r->annotations.items[i - 1].next) {
            Annotation annotation = r->annotations.items[i - 1];
            annotation.member = r->row->detail ? spv_word(r, operand + 1) : NONE;
            spv_spend(r, 1);
            annotate(r, r->words[operand], annotation);
        }
    }
}

Decorations spv_decorations(Reader *r, uint32_t id, Member *members, uint32_t member_count)
{
    Decorations own = {0};
    for (uint32_t i = r->ids[id].annotations; i; i = r->annotations.items[i - 1].next) {
        const Annotation *annotation = &r->annotations.items[i - 1];
        spv_spend(r, 1);
        spv_require(r, annotation->member == NONE || annotation->member < member_count,
                    "a member that it lacks is decorated");
        Decorations *to = annotation->member == NONE ? &own : &members[annotation->member].decorations;
        to->has |= UINT32_C(1) << annotation->decoration;
        if (annotation->decoration < DECOR_VALUED)
            to->values[annotation->decoration] = annotation->value;
    }
    return own;
}
