/* Pointers as 64-bit values, which they become only when stored, selected, returned or passed to a phi.
 *
 * Such a value is an address, or else has the byte offset in its low half. Its high half, never 0, says which
 * buffer variable it points into, its root, and which descriptor of that variable. Each pointer type knows
 * the roots that its values may have, and an access branches among them. */
#include "spirv/control.h"
#include "spirv/shorthand.h"

enum { ELEMENT_BITS = 25, MAX_ROOTS = 63 };

static unsigned root_number(Reader *r, GlobalVariable *variable)
{
    if (!variable->root) {
        if (r->roots.count == MAX_ROOTS)
            spv_fail(r, STATUS_LIMIT, "variable pointers lead into more than %d buffers", MAX_ROOTS);
        PUSH(r->arena, r->roots, variable);
        variable->root = r->roots.count;
    }
    return variable->root;
}

static Value *name_buffer(Reader *r, const Pointer *pointer, DataType *type)
{
    uint64_t roots = pointer->roots ? pointer->roots : UINT64_C(1) << root_number(r, pointer->global);
    /* The accesses that the loop has already made cannot learn of another root. */
    if (roots & ~type->roots && type->used_in_loop && r->control->loop)
        spv_fail(r, STATUS_UNSUPPORTED,
                 "a variable pointer that a loop has used moves to a new buffer within it");
    type->roots |= roots;
    if (pointer->roots)
        return pointer->which_root;
    uint32_t number = pointer->global->root << ELEMENT_BITS;
    return pointer->base ? op_imm(r, IR_OR, pointer->base, number) : word(r, number);
}

Value *spv_pointer_bits(Reader *r, const Id *id)
{
    Pointer pointer = *id->pointer;
    if (!(pointer.space & (SPACE_GLOBAL | SPACE_STORAGE | SPACE_SHARED)) || pointer.in_descriptors ||
        pointer.component_stride)
        spv_fail(r, STATUS_UNSUPPORTED, "a pointer into this storage cannot be stored, selected or returned");
    if (pointer.space == SPACE_SHARED && pointer.global)
        spv_locate_shared(r, &pointer);
    Value *offset =
        pointer.dynamic ? op_imm(r, IR_IADD, pointer.dynamic, pointer.constant) : word(r, pointer.constant);
    if (pointer.space == SPACE_GLOBAL)
        return pointer.dynamic || pointer.constant
                   ? op2(r, IR_IADD, pointer.base, convert(r, IR_U2U, 64, offset))
                   : pointer.base;
    if (pointer.space == SPACE_SHARED)
        return op2(r, IR_PACK, offset, word(r, 1));
    return op2(r, IR_PACK, offset, name_buffer(r, &pointer, r->ids[id->type->id].defined_type));
}

const Pointer *spv_pointer_from_bits(Reader *r, Id *id)
{
    DataType *type = r->ids[id->type->id].defined_type;
    Value *bits = *spv_scalars(r, id);
    Pointer *pointer = NEW(r->arena, Pointer);
    spv_spend(r, 4);
    *pointer = (Pointer){.type = type->element, .space = SPACE_GLOBAL, .base = bits};
    if (type->storage == SpvStorageClassPhysicalStorageBuffer)
        return pointer;
    *pointer = (Pointer){
        .type = type->element, .dynamic = convert(r, IR_U2U, 32, bits), .scale = 1, .may_wrap = true};
    if (type->storage == SpvStorageClassWorkgroup && r->shader->interface.stage == STAGE_COMPUTE) {
        pointer->space = SPACE_SHARED;
        pointer->natural = !r->has_shared_blocks;
        return pointer;
    }
    if (!type->roots)
        spv_fail(r, STATUS_UNSUPPORTED, "the variable pointer does not lead into a storage buffer");
    type->used_in_loop = r->control->loop != NULL;
    pointer->space = SPACE_STORAGE;
    pointer->roots = type->roots;
    pointer->which_root = op1(r, IR_HIGH, bits);
    return pointer;
}

static void visit_roots(Reader *r, const Pointer *pointer, uint64_t roots, const RootVisit *visit,
                        Value **results)
{
    Builder *b = &r->builder;
    unsigned number = lowest_bit(roots);
    Pointer one = *pointer;
    one.roots = 0;
    one.global = r->roots.items[number - 1];
    /* Which member it points into is not known. */
    one.decorated |= one.global->decorations.has | one.global->type->sharing | DECORATED(NONUNIFORM);
    if (one.global->type->kind == TYPE_ARRAY)
        one.base = op_imm(r, IR_AND, pointer->which_root, low_mask(ELEMENT_BITS));
    if (is_power_of_two(roots)) {
        visit->access(r, &one, results, visit->data);
        return;
    }
    spv_spend(r, visit->result_count);
    Value **own = RAW_ARRAY(r->arena, Value *, visit->result_count);
    ir_begin_if(b, op_imm(r, IR_IEQ, op_imm(r, IR_USHR, pointer->which_root, ELEMENT_BITS), number),
                HINT_DONT_FLATTEN);
    visit->access(r, &one, visit->result_count ? own : results, visit->data);
    ir_begin_else(b);
    visit_roots(r, pointer, roots & (roots - 1), visit, results);
    ir_end_if(b);
    for (uint32_t i = 0; i < visit->result_count; i++)
        results[i] = ir_merge(b, own[i], results[i]);
}

void spv_visit_roots(Reader *r, const Pointer *pointer, RootVisit visit, Value **results)
{
    if (pointer->roots)
        visit_roots(r, pointer, pointer->roots, &visit, results);
    else
        visit.access(r, pointer, results, visit.data);
}
