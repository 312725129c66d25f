/* Instruction selection: one walk over generic code for the preamble, and one for the body.
 *
 * Each generic value becomes scalar operands. A literal or a const stays one until an instruction takes it
 * as a source, or cannot and has it moved to a register. Patterns look back through generic definitions;
 * what they make needless is removed afterwards. Booleans are 0 or 1, and bytes have any upper bits. */
#ifndef SHOAL_ADRENO_SELECT_SELECT_H
#define SHOAL_ADRENO_SELECT_SELECT_H

#include "adreno/select/preamble.h"
#include "ir/value_map.h"
#include "support/bits.h"

typedef enum OperandKind {
    OPERAND_ABSENT,
    OPERAND_UNDEF,
    OPERAND_VALUE,
    OPERAND_LITERAL,
    OPERAND_CONST,       /* a half is the low bits of the const */
    OPERAND_FLOAT_CONST, /* a half that the const holds as a 32-bit float */
} OperandKind;

typedef struct Operand {
    Value *value;
    uint32_t bits; /* of a literal, or the number of a const */
    uint8_t kind, mods;
    bool half;
} Operand;

#define ABSENT ((Operand){0})

/* A Local in registers is one vector while a0.x indexes it, and its elements in between. */
typedef struct Array {
    uint32_t scratch_offset; /* if it has no `elements` */
    Operand *elements;       /* valid if `is_split` */
    Value *whole;            /* or NULL */
    bool is_split;
} Array;

/* A literal or const that was lately moved to a register. */
typedef struct Loaded {
    Operand from;
    Value *value;
    uint32_t age;
} Loaded;

/* Likewise, a vector that was lately put together. */
typedef struct Collected {
    Operand parts[4];
    Value *value;
    uint32_t age;
} Collected;

/* A quantity that is linear on the screen. */
typedef struct Plane {
    Operand at_center, slopes[2];
} Plane;

enum {
    COLLECTED_COUNT = 32,
    LOADED_COUNT = 64,
    VARYING_SLOTS = ADRENO_SLOT_VIEW_INDEX + 1,
    MAX_REGISTER_ARRAYS = 8
};

typedef struct Selector {
    Shader *shader;
    const Shader *old;
    const AdrenoChip *chip;
    AdrenoLaunch *launch;
    Plan *plan;
    Arena *scratch;
    ValueMap resized; /* the half copy of a full machine value, or the reverse */
    Operand **parts;  /* by generic id */
    Placement part;   /* PLACED_IN_PREAMBLE or PLACED_IN_BODY */
    Block *preamble;  /* or NULL */
    Cursor cursor;
    uint32_t location;
    uint32_t age; /* counts instructions */

    Loaded loaded[LOADED_COUNT];
    Collected collected[COLLECTED_COUNT];
    uint16_t *literal_table; /* a hash table of 1 + the index in AdrenoLaunch.immediates */
    struct Address {
        Operand source;
        Value *value;
    } addresses[2];

    Array *arrays; /* by Local */
    uint32_t register_arrays[MAX_REGISTER_ARRAYS], register_array_count;
    Value **array_ends; /* MAX_REGISTER_ARRAYS for each generic block: the vectors as it ends */

    Instr *input; /* its destinations are the launch's inputs, prefetches and attributes, in that order */
    Value *system[ADRENO_SYSTEM_COUNT];
    Operand system_parts[ADRENO_SYSTEM_COUNT][4], attributes[SLOT_LOCATIONS][4];
    const Instr *prefetched[ADRENO_MAX_PREFETCHES];
    bool extrapolates[2]; /* to a sample or an offset: with perspective, and without */
    Plane planes[2][3];   /* for each of those: i, j, and with perspective 1 / w */
    bool counts_lanes;
    Operand lane; /* where it has to be counted */
    uint8_t varying_positions[VARYING_SLOTS][4];
    Operand outputs[SLOT_COUNT][4];
} Selector;

static inline Operand value_operand(Value *value)
{
    return (Operand){.value = value, .kind = OPERAND_VALUE, .half = value->type.bits == 16};
}

static inline Operand literal(uint32_t bits, bool half)
{
    return (Operand){.bits = half ? bits & 0xffff : bits, .kind = OPERAND_LITERAL, .half = half};
}

static inline Operand float_literal(double value, bool half)
{
    return literal((uint32_t)float_encode(value, half ? 16 : 32, ROUND_EVEN), half);
}

static inline Operand const_operand(uint32_t number)
{
    return (Operand){.bits = number, .kind = OPERAND_CONST};
}

static inline bool is_literal(Operand operand, uint32_t bits)
{
    return operand.kind == OPERAND_LITERAL && operand.bits == bits;
}

/* In a register of the fiber's own. */
static inline bool is_plain(Operand operand)
{
    return operand.kind == OPERAND_VALUE && operand.value->cls != CLASS_SHARED;
}

static inline Operand operand_of(const Selector *s, const Value *value)
{
    return s->parts[value->id][0];
}

static inline Operand source(const Selector *s, const Instr *instr, unsigned index)
{
    return operand_of(s, ir_src(instr, index));
}

/* The definition of `value`, if it is an `op` whose sources a pattern may use here. */
static inline const Instr *made_by(const Selector *s, const Value *value, IrOp op)
{
    return value->def->op == op && s->plan->placements[value->id] & s->part ? value->def : NULL;
}

/* operands.c. Everything is put at the cursor. */
Operand *adreno_define(Selector *s, const Value *value);
/* Sets no sources; a `count` of 0 gives no destination. */
Instr *adreno_new(Selector *s, unsigned opcode, bool half, unsigned count, unsigned src_count);
Instr *adreno_put(Selector *s, Instr *instr);
void adreno_set_dest(Value *dest, bool half, unsigned count);
/* The first always makes a new value. */
Value *adreno_load(Selector *s, Operand operand);
Value *adreno_in_register(Selector *s, Operand operand);
/* A source of a phi, collect or copy. */
void adreno_set_copied(Selector *s, Src *src, Operand operand);
Value *adreno_collect(Selector *s, const Operand *parts, unsigned count);
void adreno_split(Selector *s, Value *vector, Operand *parts);
Operand adreno_convert(Selector *s, AdrenoType from, AdrenoType to, Operand operand);
/* Categories 2 to 4. The result is as wide as the sources. */
Operand adreno_alu(Selector *s, AdrenoOpcode opcode, Operand a, Operand b, Operand c);
Operand adreno_compare(Selector *s, AdrenoOpcode opcode, AdrenoCondition condition, Operand a, Operand b);
/* A twin of the ALU instruction that made `value`, beside it, with a result of the given width. */
Instr *adreno_twin(Selector *s, const Value *value, bool half);
/* Extends with zeros or truncates. */
Operand adreno_resize(Selector *s, Operand operand, bool half);
/* Adds a hidden source for a0.x or a1.x to an instruction not yet put, and sets that register if need be. */
void adreno_use_address(Selector *s, Instr *instr, unsigned which, Operand value);
void adreno_enter_block(Selector *s, Block *block);

static inline Operand adreno_alu2(Selector *s, AdrenoOpcode opcode, Operand a, Operand b)
{
    return adreno_alu(s, opcode, a, b, ABSENT);
}

static inline Operand adreno_alu1(Selector *s, AdrenoOpcode opcode, Operand a)
{
    return adreno_alu(s, opcode, a, ABSENT, ABSENT);
}

/* select_alu.c */
void adreno_select_alu(Selector *s, const Instr *instr);
Operand adreno_choose(Selector *s, Operand condition, Operand if_true, Operand if_false);
Operand adreno_add_literal(Selector *s, Operand operand, uint32_t addend);
Operand adreno_multiply(Selector *s, Operand a, uint32_t a_bound, Operand b, uint32_t b_bound);
/* Writes a generic boolean to a predicate, and makes `src` read it. */
void adreno_set_predicate(Selector *s, Src *src, const Value *condition, unsigned predicate);
Value *adreno_to_predicate(Selector *s, Operand condition, unsigned predicate);

/* select_memory.c */
void adreno_select_memory(Selector *s, const Instr *instr);
/* Names a descriptor in source 2 of a category 6 instruction. */
void adreno_set_resource(Selector *s, Instr *instr, const Value *handle, uint32_t slots_after);
void adreno_resource_atomic(Selector *s, const Instr *atomic, Combine combine, Value *place,
                            const Value *data, const Value *expected);
void adreno_store_consts(Selector *s, uint32_t first, const Operand *parts, unsigned count);
void adreno_load_consts(Selector *s);

/* select_arrays.c */
void adreno_place_arrays(Selector *s);
void adreno_select_array(Selector *s, const Instr *instr);
Value *adreno_whole_array(Selector *s, uint32_t local);

/* select_image.c */
void adreno_select_image(Selector *s, const Instr *instr);
/* Names the descriptors of a category 5 instruction not yet put. `sampler` may be NULL. */
void adreno_set_texture(Selector *s, Instr *instr, const Value *image, const Value *sampler);
unsigned adreno_used_components(const Value *vector);

/* select_subgroup.c */
void adreno_select_subgroup(Selector *s, const Instr *instr);
Operand adreno_count_lanes(Selector *s);
Operand adreno_lane(Selector *s);

/* select_io.c */
/* The first makes the `input` instruction; the second starts the body. */
void adreno_make_inputs(Selector *s);
void adreno_take_inputs(Selector *s);
void adreno_select_io(Selector *s, const Instr *instr);
void adreno_select_end(Selector *s);

#endif
