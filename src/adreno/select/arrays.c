/* Selects accesses to the Locals that have a variable index.
 *
 * As many as fit stay in registers, in SSA form: a write through a0.x makes a new vector tied to the old
 * one, and an access at a constant index only names an element. The rest go to private memory. */
#include "adreno/select/arrays.h"
#include "adreno/occupancy.h"
#include "adreno/select/arithmetic.h"
#include "adreno/select/select.h"

enum { MAX_ARRAY_UNITS = 128 };

/* A Local in registers is one vector while a0.x indexes it, and its elements in between. */
typedef struct Array {
    uint32_t scratch_offset; /* if it has no `elements` */
    SelOperand *elements;    /* valid if `is_split` */
    Value **whole;           /* its place in Selector.register_arrays */
    bool is_split;
} Array;

/* An array in registers, in one generic block. */
typedef struct BlockArray {
    Instr *phi; /* or NULL */
    Value *at_end;
} BlockArray;

typedef struct Arrays {
    Array *by_local;
    uint32_t locals[MAX_REGISTER_ARRAYS]; /* of Selector.register_arrays */
    BlockArray *by_block;                 /* as many for each block as there are of those */
} Arrays;

static bool is_half(const Selector *s, uint32_t local)
{
    return s->old->locals.items[local].bits < 32;
}

static Array *array_of(const Selector *s, uint32_t local)
{
    return &s->arrays->by_local[local];
}

/* Returns the units of `room` that it takes. */
static uint32_t place_array(Selector *s, uint32_t local, uint32_t room)
{
    Array *array = array_of(s, local);
    uint32_t length = s->old->locals.items[local].length, units = is_half(s, local) ? length : 2 * length;
    if (units > room || s->register_array_count == MAX_REGISTER_ARRAYS) {
        array->scratch_offset = round_up(s->shader->scratch_bytes, 4);
        s->shader->scratch_bytes = array->scratch_offset + 2 * units;
        return 0;
    }
    array->elements = RAW_ARRAY(s->scratch, SelOperand, length);
    array->whole = &s->register_arrays[s->register_array_count];
    s->arrays->locals[s->register_array_count++] = local;
    return units;
}

void adreno_place_arrays(Selector *s)
{
    const Shader *old = s->old;
    if (!s->plan->has_arrays)
        return;
    s->arrays = NEW(s->scratch, Arrays);
    s->arrays->by_local = NEW_ARRAY(s->scratch, Array, old->locals.count);
    bool *placed = NEW_ARRAY(s->scratch, bool, old->locals.count);
    uint32_t room = MIN(adreno_register_budget(s->shader, FILE_FIBER, FIBER_UNITS) / 2, MAX_ARRAY_UNITS);
    IR_FOR_BLOCKS (block, old) {
        IR_FOR_INSTRS (instr, block) {
            if ((instr->op != IR_LOAD_LOCAL && instr->op != IR_STORE_LOCAL) || placed[instr->imm.local.index])
                continue;
            placed[instr->imm.local.index] = true;
            room -= place_array(s, instr->imm.local.index, room);
        }
    }
    s->arrays->by_block =
        NEW_ARRAY(s->scratch, BlockArray, (size_t)old->block_count * s->register_array_count);
}

/* NULL while nothing has been written. */
static Value *whole_array(Selector *s, uint32_t local)
{
    Array *array = array_of(s, local);
    if (!*array->whole && array->is_split)
        *array->whole = adreno_collect(s, array->elements, s->old->locals.items[local].length);
    return *array->whole;
}

static SelOperand *elements_of(Selector *s, uint32_t local)
{
    Array *array = array_of(s, local);
    if (!array->is_split && *array->whole)
        adreno_split(s, *array->whole, array->elements);
    for (uint32_t i = 0; !array->is_split && !*array->whole && i < s->old->locals.items[local].length; i++)
        array->elements[i] = (SelOperand){.kind = OPERAND_UNDEF, .half = is_half(s, local)};
    array->is_split = true;
    return array->elements;
}

static BlockArray *in_block(const Selector *s, const Block *old, unsigned array)
{
    return &s->arrays->by_block[old->index * s->register_array_count + array];
}

/* An array gets a phi at each loop header, and wherever its versions differ. */
void adreno_enter_arrays(Selector *s, const Block *old)
{
    const Edges *edges = &old->edges[CFG_LOGICAL];
    for (unsigned i = 0; i < s->register_array_count && edges->preds.count; i++) {
        uint32_t local = s->arrays->locals[i];
        Value *whole = in_block(s, edges->preds.items[0], i)->at_end;
        bool differs = old->kind == BLOCK_HEADER;
        for (uint32_t pred = 1; pred < edges->preds.count; pred++)
            differs |= in_block(s, edges->preds.items[pred], i)->at_end != whole;
        if (differs) {
            whole = adreno_new_phi(s, old, is_half(s, local), s->old->locals.items[local].length);
            in_block(s, old, i)->phi = whole->def;
        }
        s->register_arrays[i] = whole;
        array_of(s, local)->is_split = false;
    }
}

void adreno_leave_arrays(Selector *s, const Block *old)
{
    for (unsigned i = 0; i < s->register_array_count; i++)
        in_block(s, old, i)->at_end = whole_array(s, s->arrays->locals[i]);
}

void adreno_fill_array_phis(Selector *s, const Block *old, const Block *pred, uint32_t edge)
{
    for (unsigned i = 0; i < s->register_array_count; i++) {
        Instr *phi = in_block(s, old, i)->phi;
        if (phi)
            ir_set_src(&phi->srcs[edge], in_block(s, pred, i)->at_end);
    }
}

static void access_memory(Selector *s, const Instr *access, SelOperand index, uint32_t first)
{
    uint32_t local = access->imm.local.index, shift = is_half(s, local) ? 1 : 2;
    SelOperand address = index.kind == OPERAND_LITERAL
                             ? literal(index.bits << shift, false)
                             : adreno_alu2(s, ADRENO_SHL_B, index, literal(shift, false));
    uint32_t offset = array_of(s, local)->scratch_offset + (first << shift), near = offset % 4096;
    bool stores = access->op == IR_STORE_LOCAL;
    Instr *instr = adreno_new(s, stores ? ADRENO_STP : ADRENO_LDP, shift == 1, !stores, 1 + stores);
    *adreno_fields(instr) =
        (Fields){.type = adreno_unsigned_type(shift == 1), .count = 1, .offset = (int32_t)near};
    instr->spaces = SPACE_SCRATCH;
    ir_set_src(instr->srcs, adreno_in_register(s, adreno_add_literal(s, address, offset - near)));
    if (stores)
        ir_set_src(&instr->srcs[1], adreno_in_register(s, source(s, access, 1)));
    else
        *adreno_define(s, access->dests) = value_operand(instr->dests);
    adreno_put(s, instr);
}

static void access_relative(Selector *s, const Instr *access, SelOperand index, uint32_t first)
{
    uint32_t local = access->imm.local.index;
    bool stores = access->op == IR_STORE_LOCAL, half = is_half(s, local);
    if (!*array_of(s, local)->whole)
        elements_of(s, local);
    Value *whole = whole_array(s, local);
    Instr *move = adreno_new(s, ADRENO_MOV, half, stores ? whole->type.count : 1, 1 + stores);
    *adreno_fields(move) = (Fields){.type = adreno_unsigned_type(half),
                                    .source_type = adreno_unsigned_type(half),
                                    .offset = (int32_t)first};
    ir_set_src(&move->srcs[stores], whole);
    move->srcs[stores].mods = MOD_RELATIVE | (stores ? MOD_HIDDEN : 0);
    if (stores) {
        move->srcs[1].flags = SRC_TIED;
        ir_set_src(move->srcs, adreno_in_register(s, source(s, access, 1)));
        *array_of(s, local)->whole = move->dests;
        array_of(s, local)->is_split = false;
    } else {
        *adreno_define(s, access->dests) = value_operand(move->dests);
    }
    adreno_use_address(s, move, 0, index);
    adreno_put(s, move);
}

void adreno_select_array(Selector *s, const Instr *instr)
{
    uint32_t local = instr->imm.local.index, first = instr->imm.local.offset,
             last = s->old->locals.items[local].length - 1;
    Array *array = array_of(s, local);
    SelOperand index = source(s, instr, 0);
    bool stores = instr->op == IR_STORE_LOCAL;
    if (index.kind == OPERAND_LITERAL) {
        first = MIN(first + index.bits, last);
        index = literal(0, false);
    } else if (first > last || (stores && opt_upper_bound(s->old, ir_src(instr, 0)) > last - first)) {
        /* A write out of range must not reach other values. */
        index = adreno_alu2(s, ADRENO_MIN_U, adreno_add_literal(s, index, first), literal(last, false));
        first = 0;
    }

    if (!array->elements) {
        access_memory(s, instr, index, first);
    } else if (index.kind != OPERAND_LITERAL) {
        access_relative(s, instr, index, first);
    } else if (stores) {
        elements_of(s, local)[first] = source(s, instr, 1);
        *array->whole = NULL;
    } else {
        *adreno_define(s, instr->dests) = elements_of(s, local)[first];
    }
}
