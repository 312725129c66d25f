/* From an opcode to its handler, and what all handlers need done before and after. */
#include "spirv/reader.h"

enum {
    ANYWHERE = ROW_GLOBAL | ROW_BODY,
    TYPE = ROW_GLOBAL | ROW_RESULT,
    CONSTANT = ROW_GLOBAL | ROW_VALUE,
    VALUE = ROW_BODY | ROW_VALUE,
    SUBGROUP = VALUE | ROW_SUBGROUP,
    END = ROW_BODY | ROW_ENDS,
};

const Row *spv_row(uint32_t opcode)
{
    enum {
#define INSTRUCTION(opcode, ...) ROW_OF_##opcode,
#include "spirv/instructions.def"
#undef INSTRUCTION
        FIRST_ARITHMETIC
    };
    enum {
#define ARITHMETIC(opcode, ...) ROW_OF_##opcode,
#include "spirv/arithmetic.def"
#undef ARITHMETIC
    };
    static const Row rows[] = {
#define INSTRUCTION(opcode, flags, handler, detail) {spv_##handler, flags, detail},
#define ARITHMETIC(opcode, flags, ...) {spv_arithmetic, VALUE | (flags), ROW_OF_##opcode},
#include "spirv/instructions.def"
/* These come second. */
#include "spirv/arithmetic.def"
#undef INSTRUCTION
#undef ARITHMETIC
    };
    static const uint16_t row_numbers[] = {
#define INSTRUCTION(opcode, ...) [opcode] = 1 + ROW_OF_##opcode,
#define ARITHMETIC(opcode, ...) [opcode] = 1 + FIRST_ARITHMETIC + ROW_OF_##opcode,
#include "spirv/arithmetic.def"
#include "spirv/instructions.def"
#undef INSTRUCTION
#undef ARITHMETIC
    };
    return opcode < COUNT_OF(row_numbers) && row_numbers[opcode] ? &rows[row_numbers[opcode] - 1] : NULL;
}

uint16_t spv_float_flags(Reader *r, const DataType *type)
{
    uint32_t id = r->words[2];
    if (type->base != TYPE_FLOAT && type->kind != TYPE_MATRIX)
        return 0;
    uint16_t flags = r->ids[id].decorated & DECORATED(FAST_MATH)
                         ? spv_fast_math_flags(spv_decorations(r, id, NULL, 0).values[DECOR_FAST_MATH])
                         : r->float_flags[type->bits / 32];
    /* A multiplication by 1 must stay if it is there to flush. */
    return flags |
           (ir_float_mode(r->shader, type->bits).denormals == DENORMALS_FLUSH ? INSTR_KEEP_SPECIAL : 0);
}

void spv_translate(Reader *r, const Row *row)
{
    r->row = row;
    r->result.kind = ID_NONE;
    r->builder.flags = r->shader->options->exact ? INSTR_EXACT | INSTR_KEEP_SPECIAL : 0;
    if (row->flags & ROW_FRAGMENT)
        spv_require(r, r->shader->interface.stage == STAGE_FRAGMENT, "it is for fragment shaders only");
    /* The first pass over the module has checked the result's id. */
    uint32_t id = row->flags & ROW_TYPED ? r->words[2] : row->flags & ROW_RESULT ? r->words[1] : 0;
    if (row->flags & ROW_TYPED) {
        r->result.type = r->type = spv_type(r, 1);
        r->result.decorated = r->ids[id].decorated;
        r->builder.flags |= spv_float_flags(r, r->type);
        if (r->result.decorated & DECORATED(NO_CONTRACTION))
            r->builder.flags |= INSTR_EXACT;
    }
    row->handler(r);
    if (r->result.kind)
        spv_define(r, id, &r->result);
}

void spv_relax(Reader *r)
{
    if (r->result.decorated & DECORATED(RELAXED))
        r->builder.flags |= INSTR_RELAXED;
}

void spv_ignore(Reader *r)
{
    (void)r;
}
