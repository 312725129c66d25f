/* What each id stands for, and the functions that fetch an instruction's operands and make its result. An
 * `operand` is the index of a word in the instruction in hand. What comes back has been checked. */
#ifndef SHOAL_SPIRV_OPERANDS_H
#define SHOAL_SPIRV_OPERANDS_H

#include "spirv/types.h"

typedef enum IdKind {
    ID_NONE,
    ID_DECLARED, /* an instruction has it as its result, but has not been translated */
    ID_TYPE,
    ID_LABEL,
    ID_FUNCTION,
    ID_STRING,
    ID_INSTRUCTION_SET,
    ID_SOURCE_FILE,
    ID_IS_OPERAND = 1 << 3, /* a bit that the rest have */
    ID_VALUE = ID_IS_OPERAND,
    ID_LITERAL, /* a value whose scalars all hold `bits`, until IR is needed for it */
    ID_POINTER,
    ID_HANDLE, /* a loaded image or sampler, as the pointer that it came through */
} IdKind;

struct Id {
    uint32_t kind : 8;
    uint32_t visit : 24;  /* where an operand was last defined */
    uint32_t decorated;   /* DECORATED bits */
    uint32_t annotations; /* 1 + an index in Reader.annotations */
    uint32_t name;        /* the word offset of its OpName */
    const DataType *type;
    union {
        Value **scalars;
        uint64_t bits;
        Pointer *pointer;
        DataType *defined_type;
        struct Label *label;
        Function *function;
        const struct InstructionSet *set;
        struct {
            uint32_t number; /* a string's word offset, or an index in Shader.files */
            uint32_t file;   /* a string's: 1 + the index of the file that it names */
        };
    };
    union {
        struct Usage *usage;   /* of the variable or parameter that a pointer comes from */
        struct Storage *table; /* a constant's, for all the variables that only ever hold it */
    };
};

_Static_assert(MAX_WORK < 1 << 24, "each visit takes a step, and its number must fit an Id");

const char *spv_string(Reader *r, uint32_t operand, uint32_t *next);
const char *spv_name_of(Reader *r, uint32_t id);
Value **spv_vector(Reader *r, uint32_t operand, TypeKind base, uint32_t length);
Value *spv_integer(Reader *r, uint32_t operand, IrOp extend); /* a scalar, made 32 bits wide */
Id *spv_constant_id(Reader *r, uint32_t number);
uint32_t spv_constant(Reader *r, uint32_t number);
Value **spv_vector_result(Reader *r, TypeKind base, uint32_t length);
Value **spv_define_value(Reader *r); /* the result of the instruction in hand, for the caller to fill in */

/* The rare halves of the functions below. */
_Noreturn void spv_wrong_kind(Reader *r, uint32_t operand, IdKind kind);
_Noreturn void spv_wrong_operand(Reader *r, uint32_t operand);
_Noreturn void spv_wrong_type(Reader *r, uint32_t operand);
Value **spv_make_scalars(Reader *r, Id *id);
void spv_decorate_pointer(Reader *r, Id *id);

static inline Id *spv_id(Reader *r, uint32_t id)
{
    if (id - 1 >= r->last_id)
        spv_fail(r, STATUS_INVALID, "%%%u is outside the module's id bound", id);
    return &r->ids[id];
}

static inline bool spv_is_defined(const Id *id)
{
    return id->kind != ID_NONE && id->kind != ID_DECLARED;
}

static inline bool spv_is_constant(const Id *id)
{
    return id->visit == VISIT_CONSTANTS;
}

/* By OpTypeForwardPointer, and not yet declared. */
static inline bool spv_is_announced(const Id *id)
{
    return id->kind == ID_TYPE && id->defined_type->kind == TYPE_POINTER && !id->defined_type->element;
}

static inline Id *spv_of_kind(Reader *r, uint32_t operand, IdKind kind)
{
    uint32_t number = spv_word(r, operand);
    if (number > r->last_id || r->ids[number].kind != kind)
        spv_wrong_kind(r, operand, kind);
    return &r->ids[number];
}

static inline const DataType *spv_type(Reader *r, uint32_t operand)
{
    return spv_of_kind(r, operand, ID_TYPE)->defined_type;
}

/* A value, pointer or handle whose definition dominates. */
static inline Id *spv_operand(Reader *r, uint32_t operand)
{
    uint32_t number = spv_word(r, operand);
    if (number > r->last_id || !r->visits.items[r->ids[number].visit].dominates)
        spv_wrong_operand(r, operand);
    return &r->ids[number];
}

static inline Value **spv_scalars(Reader *r, Id *id)
{
    return id->kind == ID_VALUE ? id->scalars : spv_make_scalars(r, id);
}

static inline Value **spv_value(Reader *r, uint32_t operand, const DataType *type)
{
    Id *id = spv_operand(r, operand);
    if (!spv_same_shape(r, id->type, type))
        spv_wrong_type(r, operand);
    return spv_scalars(r, id);
}

static inline Value **spv_new_scalars(Reader *r, const DataType *type)
{
    enum { MATRIX_SCALARS = 16 }; /* so few can wait for the next instruction's check of the limits */
    r->work += type->scalars;
    if (type->scalars > MATRIX_SCALARS) {
        spv_require_value(r, type);
        spv_check_growth(r);
    }
    return RAW_ARRAY(r->arena, Value *, type->scalars);
}

/* For the handler to fill in. */
static inline Value **spv_result(Reader *r)
{
    Value **scalars = spv_new_scalars(r, r->type);
    r->result->kind = ID_VALUE;
    return r->result->scalars = scalars;
}

/* Lets an id that has been filled in be used wherever that visit dominates. */
static inline void spv_publish(Reader *r, Id *id, uint32_t visit)
{
    id->visit = visit;
    if (id->decorated & (DECORATED(NONUNIFORM) | DECORATED_SHARING))
        spv_decorate_pointer(r, id);
}

#endif
