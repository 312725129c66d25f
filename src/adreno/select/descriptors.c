/* Bindless descriptors: a handle becomes the index of a slot in its set, which an instruction takes as an
 * immediate, through a1.x or from a register. */
#include "adreno/select/descriptors.h"

#include "adreno/select/arithmetic.h"
#include "adreno/select/select.h"

enum { MAX_INDEX_IMMEDIATE = 255, MAX_INLINE_SLOT = 15, MAX_A1_SLOT = 255, A1_SLOT_SHIFT = 3 };

void adreno_set_index(Selector *s, Src *src, SelOperand index)
{
    if (index.kind == OPERAND_LITERAL && index.bits <= MAX_INDEX_IMMEDIATE)
        ir_set_src_constant(src, index.bits, 2);
    else
        ir_set_src(src, adreno_in_register(s, index));
}

void adreno_set_resource(Selector *s, Instr *instr, const Value *handle, uint32_t slots_after)
{
    Fields *fields = adreno_fields(instr);
    adreno_set_index(s, &instr->srcs[2], adreno_add_literal(s, operand_of(s, handle), slots_after));
    fields->set = (uint8_t)adreno_resource(s->shader, handle)->set;
    fields->flags |= ADRENO_FLAG_BINDLESS;
    if (instr->srcs[2].value && handle->flags & VALUE_DIVERGENT)
        fields->flags |= ADRENO_FLAG_NONUNIFORM;
}

void adreno_select_descriptor(Selector *s, const Instr *instr)
{
    uint32_t stride = adreno_slot_stride(s->shader, instr->dests);
    SelOperand index = source(s, instr, 0);
    if (index.kind == OPERAND_LITERAL)
        index = literal(stride * index.bits, false);
    else if (!is_power_of_two(stride))
        index = adreno_alu2(s, ADRENO_MUL_U24, index, literal(stride, false));
    else if (stride > 1)
        index = adreno_alu2(s, ADRENO_SHL_B, index, literal(lowest_bit(stride), false));
    *adreno_define(s, instr->dests) =
        adreno_add_literal(s, index, adreno_first_slot(s->shader, instr->dests));
}

void adreno_set_texture(Selector *s, Instr *instr, const Value *image, const Value *sampler)
{
    Fields *fields = adreno_fields(instr);
    const SelOperand slots[2] = {operand_of(s, image), sampler ? operand_of(s, sampler) : literal(0, false)};
    fields->set = (uint8_t)adreno_resource(s->shader, image)->set;
    fields->flags |= ADRENO_FLAG_BINDLESS;
    uint32_t sampler_set = sampler ? adreno_resource(s->shader, sampler)->set : fields->set, in_a1 = 0;
    bool fixed = slots[0].kind == OPERAND_LITERAL && slots[1].kind == OPERAND_LITERAL;
    uint32_t highest = fixed ? MAX(slots[0].bits, slots[1].bits) : UINT32_MAX;
    bool uses_a1 = sampler_set != fields->set || (highest > MAX_INLINE_SLOT && highest <= MAX_A1_SLOT);

    if (highest > MAX_A1_SLOT) {
        ir_resize_srcs(s->shader, instr, 3);
        ir_set_src(&instr->srcs[2], adreno_collect(s, slots, 2));
        if (!fixed && (image->flags | (sampler ? sampler->flags : 0)) & VALUE_DIVERGENT)
            fields->flags |= ADRENO_FLAG_NONUNIFORM;
    } else {
        fields->texture = (uint8_t)slots[0].bits;
        fields->sampler = (uint8_t)slots[1].bits;
        if (uses_a1) {
            uint8_t *moved = s->chip->a1_holds_sampler ? &fields->sampler : &fields->texture;
            in_a1 = *moved;
            *moved = 0;
        }
    }
    if (uses_a1) {
        fields->flags |= ADRENO_FLAG_A1;
        adreno_use_address(s, instr, 1, literal(in_a1 << A1_SLOT_SHIFT | sampler_set, true));
    }
}
