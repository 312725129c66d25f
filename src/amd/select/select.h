/* Instruction selection: one walk over the generic shader, which writes the machine one.
 *
 * A divergent value goes to VGPRs. A uniform one goes to SGPRs if the scalar unit can compute it, and
 * else stays in the VGPRs where it was made until something needs it in an SGPR. Every boolean is a lane
 * mask, whose bits for inactive lanes mean nothing; a uniform one is tested into SCC by its consumer. */
#ifndef SHOAL_AMD_SELECT_SELECT_H
#define SHOAL_AMD_SELECT_SELECT_H

#include "amd/build.h"
#include "ir/value_map.h"
#include "opt/opt.h"

enum { MAX_SETS = 32, MAX_INLINE_PUSH = 64, REMEMBERED = 16 };
/* How many negations an operand is followed through. Unoptimized code may have a long chain, with a user at
 * each link. */
enum { MAX_NEGATIONS = 8 };

/* Something computed from a machine value and a constant that no generic value stands for. */
typedef struct Remembered {
    const Value *from;
    uint32_t what, constant, epoch;
    AmdOperand result;
} Remembered;

/* The registers that a wave starts with. One that the shader does not need is SRC_UNDEF. */
typedef struct Inputs {
    AmdOperand args[AMD_ARG_KIND_COUNT];
    AmdOperand sets[MAX_SETS], push[MAX_INLINE_PUSH];
    AmdOperand workgroup_id[3], workgroup_info, local_id[3];
    AmdOperand primitive_mask, pixel[AMD_PS_INPUT_COUNT][3];
    AmdOperand vertex_id, instance_id, primitive_id, primitive, group_info, wave_info;
    AmdOperand feedback_config, feedback_index, feedback_offsets[FEEDBACK_BUFFERS];
} Inputs;

/* What the shader reads. */
typedef struct Needs {
    uint32_t args; /* a bit for each AmdArgKind */
    uint32_t sets, pixel_inputs;
    bool slopes[2];
    uint64_t push;
    uint32_t system[SYSTEM_PULL_MODEL + 1], attributes[SLOT_LOCATIONS]; /* a bit for each component */
    const Instr *last_quad_use;
} Needs;

typedef struct Selector {
    Emitter e;
    Shader *shader, *old;
    const AmdChip *chip;
    AmdState *state;
    Arena *scratch;
    unsigned mask_dwords;

    AmdOperand *values; /* by generic id */
    uint8_t *deferred;  /* by generic id: for a boolean that its one user computes, its depth */
    ValueMap splits;    /* the first of the dwords that a machine value was split into */
    Block **blocks;     /* by generic index */
    VEC(Instr *) heads; /* by machine index: the last phi or head instruction, once it has been looked for */
    struct Frame *frames;
    const Block *block; /* the generic one being read */
    uint32_t now;       /* how many generic instructions have been */

    AmdOperand active; /* what EXEC holds, if a constant or a value has the same; else SRC_UNDEF */
    uint32_t saved;    /* its number for `salu.saved` */
    uint32_t epoch;    /* changes with EXEC, and with the block */
    Value *scc_of;     /* the generic boolean in `e.scc`, */
    Value *scc_value;  /* if that is still this value */
    bool scc_inverted;

    Inputs inputs;
    VEC(struct Arrival) arrivals;
    AmdOperand attributes[SLOT_LOCATIONS][4], outputs[SLOT_COUNT][4];
    AmdOperand slopes[2][2][2]; /* of the barycentrics at the center: by linear, axis and component */
    AmdOperand live;            /* the lanes that are not helpers, while there are any */
    const Instr *last_quad_use;
    unsigned parameter_loads;
    AmdOperand ring, ring_offset, ring_index; /* gfx11 stores varyings there */
    Instr *prologue_end; /* what is computed once for the whole shader goes before this */
    AmdOperand set_addresses[MAX_SETS], constant_buffer, push_buffer, push_address;
    VEC(struct Descriptor) descriptors;
    unsigned hoisted_sgprs;
    Remembered remembered[REMEMBERED];
} Selector;

/* select.c */
AmdOperand amd_get(Selector *s, Value *value);
AmdOperand amd_get_scalar(Selector *s, Value *value); /* of a uniform value */
AmdOperand amd_get_float(Selector *s, Value *value);  /* with negation and absolute value as modifiers */
void amd_define(Selector *s, const Instr *instr, AmdOperand result);
AmdOperand amd_to_scalar(Selector *s, AmdOperand operand);
AmdOperand amd_to_vgpr(Selector *s, AmdOperand operand);
AmdOperand amd_dword(Selector *s, AmdOperand vector, unsigned index);
AmdOperand amd_slice(Selector *s, AmdOperand vector, unsigned first, unsigned dwords);
AmdOperand amd_collect(Selector *s, const AmdOperand *parts, unsigned count); /* in VGPRs if any part is */
AmdOperand amd_collect_in(Selector *s, AmdClass cls, const AmdOperand *parts, unsigned count);
unsigned amd_used_components(const Value *vector); /* a bit for each; never 0 */
AmdOperand amd_narrow_input(Selector *s, const Instr *instr, AmdOperand value);
Instr *amd_export(Selector *s, unsigned target, const AmdOperand values[4]);
/* Its result is SRC_UNDEF, for the caller to set, unless it was computed under this EXEC and is still known.
 */
Remembered *amd_recall(Selector *s, AmdOp what, AmdOperand from, uint32_t constant);
/* Moves the cursor to the start of the shader, and returns the emitter to put back. */
Emitter amd_enter_prologue(Selector *s);
_Noreturn void amd_refuse(Selector *s, const Instr *instr);

/* select_alu.c. These pick the scalar unit unless an operand is in a VGPR. */
void amd_select_alu(Selector *s, Instr *instr);
AmdOperand amd_integer(Selector *s, IrOp op, AmdOperand a, AmdOperand b);
AmdOperand amd_add64(Selector *s, IrOp op, AmdOperand a, AmdOperand b);
AmdOperand amd_extract(Selector *s, AmdOperand from, unsigned offset, unsigned bits, bool is_signed);
AmdOperand amd_pack_halves(Selector *s, AmdOperand low, AmdOperand high);
bool amd_is_float_op(IrOp op);

/* select_bool.c */
void amd_select_bool(Selector *s, Instr *instr);
AmdOperand amd_get_mask(Selector *s, Value *value, bool invert);
/* Puts a uniform boolean, or its negation, in SCC, and returns whether it was the negation. */
bool amd_test(Selector *s, Value *value);
/* Whether its mask is yet to come from a vector comparison, which clears the inactive lanes. */
bool amd_is_fresh_comparison(const Selector *s, const Value *value);
AmdOperand amd_whole_mask(Selector *s, Value *value); /* of a uniform boolean: all ones or all zeros */
AmdOperand amd_mask_logic(Selector *s, AmdOp op, AmdOperand a, AmdOperand b);
AmdOperand amd_active_only(Selector *s, AmdOperand mask);
/* `mask` in the active lanes and `old` in the others. */
AmdOperand amd_merge_masks(Selector *s, AmdOperand old, AmdOperand mask, bool old_is_clear);
AmdOperand amd_compare(Selector *s, AmdOp op, AmdOperand a, AmdOperand b);

/* select_flow.c */
typedef struct Guard {
    Block *skip, *after;
} Guard;

/* Brackets code that the wave runs only if a branch would be taken. No value may leave it. */
Guard amd_begin_guard(Selector *s, AmdOp op);
void amd_end_guard(Selector *s, Guard guard);
void amd_start_flow(Selector *s);
void amd_enter_block(Selector *s, Block *block);
void amd_leave_block(Selector *s, Block *block);
Instr *amd_write_exec(Selector *s, AmdOp op, const AmdOperand *srcs, unsigned count);

/* abi.c */
void amd_begin_shader(Selector *s);
void amd_add_ring_table(Selector *s);
void amd_add_user_sgprs(Selector *s, const Needs *needs);
/* The next launch registers of a file will be found in `operand`; with NULL they are passed over. */
void amd_arrive(Selector *s, AmdOperand *operand, AmdClass cls, unsigned dwords);
void amd_select_system_value(Selector *s, Instr *instr);
AmdOperand amd_long_address(Selector *s, AmdOperand address);

AmdOperand amd_push_dword(Selector *s, unsigned index); /* SRC_UNDEF if it is not in an SGPR */
AmdOperand amd_push_address(Selector *s, uint32_t *offset);
AmdOperand amd_raw_buffer(Selector *s, AmdOperand address, AmdOperand bytes);

/* descriptors.c */
void amd_note_descriptor(Selector *s, const Instr *def);
void amd_hoist_descriptors(Selector *s);
AmdOperand amd_descriptor(Selector *s, Value *handle);

/* select_memory.c */
void amd_select_memory(Selector *s, Instr *instr);
void amd_select_barrier(Selector *s, Instr *instr);
/* From an address or through a buffer descriptor; `offset` is a constant or an SGPR, `dwords` a power of two.
 */
AmdOperand amd_scalar_load(Selector *s, AmdOperand base, AmdOperand offset, uint32_t constant,
                           unsigned dwords);
bool amd_loads_scalar(const Instr *load);
unsigned amd_cache_bits(const AmdChip *chip, const Instr *access);
AmdFormat amd_memory_format(AmdGen gen, Space space);
AmdOp amd_find_atomic(AmdGen gen, AmdFormat format, Combine combine, unsigned bits,
                      bool returns); /* or AMD_NONE */
/* Gives an atomic the result that arrives in its data's registers. */
AmdOperand amd_atomic_result(Selector *s, Instr *atomic, unsigned dwords);

/* select_image.c */
void amd_select_image(Selector *s, Instr *instr);

/* select_vertex.c */
void amd_add_vertex_inputs(Selector *s, Needs *needs);
void amd_begin_vertex(Selector *s, const Needs *needs);
void amd_end_vertex(Selector *s);

/* select_fragment.c */
void amd_note_fragment_needs(const Selector *s, Needs *needs, const Instr *instr);
void amd_add_fragment_inputs(Selector *s, Needs *needs);
void amd_begin_fragment(Selector *s, const Needs *needs);
void amd_select_fragment(Selector *s, Instr *instr);
AmdOperand amd_fragment_value(Selector *s, const Instr *instr);
AmdOperand amd_derivative(Selector *s, AmdOperand value, unsigned bits, bool vertical, bool fine);
void amd_end_fragment(Selector *s);

/* select_subgroup.c */
void amd_select_subgroup(Selector *s, Instr *instr);
AmdOperand amd_lane_index(Selector *s, AmdOperand mask); /* how many bits of `mask` are below the lane */
AmdOperand amd_move_lanes(Selector *s, AmdOperand value, unsigned dpp_control);

static inline bool chip_has(const Selector *s, AmdOp op)
{
    return amd_has_op(s->chip->gen, op);
}

static inline bool is_divergent(const Value *value)
{
    return value->flags & VALUE_DIVERGENT;
}

static inline unsigned dwords_of(const Value *value)
{
    return divide_up((unsigned)value->type.bits * value->type.count, 32);
}

static inline AmdOperand get_src(Selector *s, const Instr *instr, unsigned index)
{
    return amd_get(s, ir_src(instr, index));
}

static inline AmdOperand mask_constant(const Selector *s, bool value)
{
    return constant_operand(value ? UINT64_MAX : 0, s->mask_dwords);
}

static inline AmdOperand scc_operand(const Selector *s)
{
    return value_operand(s->e.scc);
}

static inline bool all_lanes_active(const Selector *s)
{
    return is_constant(s->active, UINT64_MAX);
}

#endif
