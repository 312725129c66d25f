/* The rarer operands and results, and the refusals of wrong ones; see operands.h. */
#include "spirv/operands.h"
#include "spirv/roots.h"

const char *spv_string(Reader *r, uint32_t operand, uint32_t *next)
{
    uint32_t last = operand;
    while (spv_word(r, last) >> 24)
        last++;
    size_t size = (size_t)(last + 1 - operand) * 4;
    char *text = arena_raw(&r->context->arena, size);
    for (uint32_t i = operand; i <= last; i++) {
        uint32_t word = r->words[i];
        uint8_t bytes[] = {(uint8_t)word, (uint8_t)(word >> 8), (uint8_t)(word >> 16), (uint8_t)(word >> 24)};
        memcpy(text + (i - operand) * sizeof(bytes), bytes, sizeof(bytes));
    }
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
    if (!spv_is_defined(id))
        spv_fail(r, STATUS_INVALID, "%%%u is used before its definition", number);
    return id;
}

void spv_wrong_kind(Reader *r, uint32_t operand, IdKind kind)
{
    static const char *const kinds[] = {
        [ID_TYPE] = "a type",
        [ID_LABEL] = "a label",
        [ID_FUNCTION] = "a function",
        [ID_STRING] = "a string",
        [ID_INSTRUCTION_SET] = "an instruction set",
        [ID_SOURCE_FILE] = "a source file",
    };
    defined_id(r, r->words[operand]);
    spv_fail(r, STATUS_INVALID, "%%%u is not %s", r->words[operand], kinds[kind]);
}

void spv_wrong_operand(Reader *r, uint32_t operand)
{
    uint32_t number = r->words[operand];
    const Id *id = defined_id(r, number);
    if (!(id->kind & ID_IS_OPERAND))
        spv_fail(r, STATUS_INVALID, "%%%u is not a value", number);
    if (id == r->result && id->visit == VISIT_NONE)
        spv_fail(r, STATUS_INVALID, "%%%u is used before its definition", number);
    if (!r->control)
        spv_fail(r, STATUS_INVALID, "%%%u is not a constant", number);
    spv_fail(r, STATUS_INVALID, "%%%u is used where its definition does not dominate", number);
}

void spv_wrong_type(Reader *r, uint32_t operand)
{
    spv_fail(r, STATUS_INVALID, "%%%u has the wrong type", r->words[operand]);
}

Value **spv_make_scalars(Reader *r, Id *id)
{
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
        scalars[i] = ir_const(&r->builder, widths[i], id->bits);
    id->kind = ID_VALUE;
    return id->scalars = scalars;
}

Value **spv_vector(Reader *r, uint32_t operand, TypeKind base, uint32_t length)
{
    Id *id = spv_operand(r, operand);
    if (!spv_is_vector(id->type, base, length))
        spv_wrong_type(r, operand);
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
    if (!spv_is_constant(id))
        spv_fail(r, STATUS_INVALID, "%%%u is not a constant", number);
    return id;
}

uint32_t spv_constant(Reader *r, uint32_t number)
{
    Id *id = spv_constant_id(r, number);
    if (id->type->kind != TYPE_INT)
        spv_fail(r, STATUS_INVALID, "%%%u is not an integer", number);
    uint64_t bits = id->kind == ID_LITERAL ? id->bits : ir_const_bits(*id->scalars);
    return (uint32_t)MIN(bits, UINT32_MAX);
}

Value **spv_define_value(Reader *r)
{
    r->result = &r->ids[r->words[2]];
    r->result->type = r->type = spv_type(r, 1);
    r->result->visit = r->visit;
    return spv_result(r);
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

/* A copy or a parameter may ask for more than what it is made from did. */
void spv_decorate_pointer(Reader *r, Id *id)
{
    if (id->kind == ID_POINTER || id->kind == ID_HANDLE)
        id->pointer =
            decorate_copy(r, id->pointer, id->decorated & (DECORATED(NONUNIFORM) | DECORATED_SHARING));
}
