/* Fetching an instruction's operands and defining its result. What comes back has been checked. */
#include "spirv/reader.h"

const char *spv_string(Reader *r, uint32_t operand, uint32_t *next)
{
    uint32_t last = operand;
    while (spv_word(r, last) >> 24)
        last++;
    size_t size = (size_t)(last + 1 - operand) * 4;
    char *text = arena_raw(&r->context->arena, size);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(r->words[operand + i / 4] >> i % 4 * 8);
    if (next)
        *next = last + 1;
    return text;
}

const char *spv_name_of(Reader *r, uint32_t id)
{
    enum { LONGEST_NAME = 64 }; /* in words */
    uint32_t at = r->at, name = r->ids[id].name;
    if (!name || r->module[name] >> SpvWordCountShift > LONGEST_NAME)
        return "";
    spv_seek(r, name);
    const char *text = spv_string(r, 2, NULL);
    spv_seek(r, at);
    return text;
}

static Id *defined_id(Reader *r, uint32_t number)
{
    Id *id = spv_id(r, number);
    if (!id->kind)
        spv_fail(r, STATUS_INVALID, "%%%u is used before its definition", number);
    return id;
}

Id *spv_of_kind(Reader *r, uint32_t operand, IdKind kind)
{
    static const char *const kinds[] = {
        [ID_TYPE] = "a type",
        [ID_LABEL] = "a label",
        [ID_FUNCTION] = "a function",
        [ID_STRING] = "a string",
        [ID_INSTRUCTION_SET] = "an instruction set",
        [ID_SOURCE_FILE] = "a source file",
    };
    Id *id = defined_id(r, spv_word(r, operand));
    if (id->kind != kind)
        spv_fail(r, STATUS_INVALID, "%%%u is not %s", r->words[operand], kinds[kind]);
    return id;
}

const DataType *spv_type(Reader *r, uint32_t operand)
{
    return spv_of_kind(r, operand, ID_TYPE)->defined_type;
}

Id *spv_operand(Reader *r, uint32_t operand)
{
    Id *id = defined_id(r, spv_word(r, operand));
    if (id->kind < ID_VALUE || id->kind > ID_HANDLE)
        spv_fail(r, STATUS_INVALID, "%%%u is not a value", r->words[operand]);
    if (!r->visit && !id->is_constant)
        spv_fail(r, STATUS_INVALID, "%%%u is not a constant", r->words[operand]);
    const Visit *visit = id->visit;
    if (visit && (visit->depth >= r->dominators.count || r->dominators.items[visit->depth] != visit))
        spv_fail(r, STATUS_INVALID, "%%%u is used where its definition does not dominate", r->words[operand]);
    return id;
}

Value **spv_new_scalars(Reader *r, const DataType *type)
{
    spv_require_value(r, type);
    spv_spend(r, type->scalars);
    return RAW_ARRAY(r->arena, Value *, type->scalars);
}

Value **spv_scalars(Reader *r, Id *id)
{
    if (id->kind == ID_VALUE && id->scalars)
        return id->scalars;
    Value **scalars = spv_new_scalars(r, id->type);
    if (id->kind == ID_HANDLE) {
        spv_handle_scalars(r, id->type, id->pointer, scalars);
        return scalars;
    }
    if (id->kind == ID_POINTER) {
        scalars[0] = spv_pointer_bits(r, id);
        return scalars;
    }
    const uint8_t *widths = spv_widths(r, id->type);
    for (uint32_t i = 0; i < id->type->scalars; i++)
        scalars[i] = ir_const(&r->builder, widths[i], 0);
    return id->scalars = scalars;
}

static _Noreturn void wrong_type(Reader *r, uint32_t operand)
{
    spv_fail(r, STATUS_INVALID, "%%%u has the wrong type", r->words[operand]);
}

Value **spv_value(Reader *r, uint32_t operand, const DataType *type)
{
    Id *id = spv_operand(r, operand);
    if (id->type != type && !spv_same_shape(r, id->type, type))
        wrong_type(r, operand);
    return spv_scalars(r, id);
}

Value **spv_vector(Reader *r, uint32_t operand, TypeKind base, uint32_t length)
{
    Id *id = spv_operand(r, operand);
    if (!spv_is_vector(id->type, base, length))
        wrong_type(r, operand);
    return spv_scalars(r, id);
}

Value *spv_integer(Reader *r, uint32_t operand, IrOp extend)
{
    Value *value = *spv_vector(r, operand, TYPE_INT, 1);
    unsigned bits = value->type.bits;
    if (bits == 32 || !ir_is_const(value))
        return ir_convert(&r->builder, extend, 32, value);
    uint64_t number = ir_const_bits(value);
    return ir_const(&r->builder, 32, extend == IR_S2S ? (uint64_t)sign_extend(number, bits) : number);
}

Id *spv_constant_id(Reader *r, uint32_t number)
{
    Id *id = defined_id(r, number);
    if (!id->is_constant)
        spv_fail(r, STATUS_INVALID, "%%%u is not a constant", number);
    return id;
}

uint32_t spv_constant(Reader *r, uint32_t number)
{
    Id *id = spv_constant_id(r, number);
    if (id->type->kind != TYPE_INT)
        spv_fail(r, STATUS_INVALID, "%%%u is not an integer", number);
    return (uint32_t)MIN(ir_const_bits(*spv_scalars(r, id)), UINT32_MAX);
}

Value **spv_result(Reader *r)
{
    r->result.kind = ID_VALUE;
    return r->result.scalars = spv_new_scalars(r, r->type);
}

Value **spv_vector_result(Reader *r, TypeKind base, uint32_t length)
{
    spv_require(r, spv_is_vector(r->type, base, length), "the result has the wrong type");
    return spv_result(r);
}

static Pointer *decorate_copy(Reader *r, const Pointer *pointer, uint32_t decorated)
{
    Pointer *copy = memcpy(RAW_ARRAY(r->arena, Pointer, 1), pointer, sizeof(Pointer));
    spv_spend(r, 4);
    copy->decorated |= decorated;
    if (copy->sampler)
        copy->sampler = decorate_copy(r, copy->sampler, decorated);
    return copy;
}

void spv_define(Reader *r, uint32_t number, const Id *as)
{
    Id *id = &r->ids[number];
    id->kind = as->kind;
    id->type = as->type;
    id->visit = r->visit;
    id->is_constant = !r->visit && as->kind == ID_VALUE;
    id->decorated |= as->decorated & DECORATED(NONUNIFORM);
    memcpy(&id->scalars, &as->scalars, sizeof(id->scalars));
    /* A copy or a parameter may ask for more than what it is made from did. */
    uint32_t demands = id->decorated & (DECORATED(NONUNIFORM) | DECORATED_SHARING);
    if (demands && (id->kind == ID_POINTER || id->kind == ID_HANDLE))
        id->pointer = decorate_copy(r, id->pointer, demands);
}
