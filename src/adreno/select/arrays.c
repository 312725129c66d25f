/* Selects accesses to the Locals that have a variable index.
 *
 * As many as fit stay in registers, in SSA form: a write through a0.x makes a new vector tied to the old
 * one, and an access at a constant index only names an element. The rest go to private memory. */
#include "adreno/occupancy.h"
#include "adreno/select/select.h"

enum { MAX_ARRAY_UNITS = 128 };

static bool is_half(const Selector *s, uint32_t local)
{
    return s->old->locals.items[local].bits < 32;
}

void adreno_place_arrays(Selector *s)
{
    const Shader *old = s->old;
    if (!old->locals.count)
        return;
    s->arrays = NEW_ARRAY(s->scratch, Array, old->locals.count);
    bool *placed = NEW_ARRAY(s->scratch, bool, old->locals.count);
    uint32_t room = MIN(adreno_register_budget(s->shader, FILE_FIBER, FIBER_UNITS) / 2, MAX_ARRAY_UNITS);
    IR_FOR_BLOCKS (block, old) {
        IR_FOR_INSTRS (instr, block) {
            uint32_t local = instr->imm.local.index;
            if ((instr->op != IR_LOAD_LOCAL && instr->op != IR_STORE_LOCAL) || placed[local])
                continue;
            placed[local] = true;
            uint32_t length = old->locals.items[local].length,
                     units = is_half(s, local) ? length : 2 * length;
            if (units <= room && s->register_array_count < MAX_REGISTER_ARRAYS) {
                room -= units;
                s->arrays[local].elements = RAW_ARRAY(s->scratch, Operand, length);
                s->register_arrays[s->register_array_count++] = local;
            } else {
                s->arrays[local].scratch_offset = round_up(s->shader->scratch_bytes, 4);
                s->shader->scratch_bytes = s->arrays[local].scratch_offset + 2 * units;
            }
        }
    }
    s->array_ends = NEW_ARRAY(s->scratch, Value *, (size_t)old->block_count * MAX_REGISTER_ARRAYS);
}

/* NULL while nothing has been written. */
Value *adreno_whole_array(Selector *s, uint32_t local)
{
    Array *array = &s->arrays[local];
    if (!array->whole && array->is_split)
        array->whole = adreno_collect(s, array->elements, s->old->locals.items[local].length);
    return array->whole;
}

static Operand *elements_of(Selector *s, uint32_t local)
{
    Array *array = &s->arrays[local];
    if (!array->is_split && array->whole)
        adreno_split(s, array->whole, array->elements);
    for (uint32_t i = 0; !array->is_split && !array->whole && i < s->old->locals.items[local].length; i++)
        array->elements[i] = (Operand){.kind = OPERAND_UNDEF, .half = is_half(s, local)};
    array->is_split = true;
    return array->elements;
}

static void access_memory(Selector *s, const Instr *access, Operand index, uint32_t first)
{
    uint32_t local = access->imm.local.index, shift = is_half(s, local) ? 1 : 2;
    Operand address = index.kind == OPERAND_LITERAL
                          ? literal(index.bits << shift, false)
                          : adreno_alu2(s, ADRENO_SHL_B, index, literal(shift, false));
    uint32_t offset = s->arrays[local].scratch_offset + (first << shift), near = offset % 4096;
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

static void access_relative(Selector *s, const Instr *access, Operand index, uint32_t first)
{
    uint32_t local = access->imm.local.index;
    bool stores = access->op == IR_STORE_LOCAL, half = is_half(s, local);
    if (!s->arrays[local].whole)
        elements_of(s, local);
    Value *whole = adreno_whole_array(s, local);
    Instr *move = adreno_new(s, ADRENO_MOV, half, stores ? whole->type.count : 1, 1 + stores);
    *adreno_fields(move) = (Fields){.type = adreno_unsigned_type(half),
                                    .source_type = adreno_unsigned_type(half),
                                    .offset = (int32_t)first};
    ir_set_src(&move->srcs[stores], whole);
    move->srcs[stores].mods = MOD_RELATIVE | (stores ? MOD_HIDDEN : 0);
    if (stores) {
        move->srcs[1].flags = SRC_TIED;
        ir_set_src(move->srcs, adreno_in_register(s, source(s, access, 1)));
        s->arrays[local].whole = move->dests;
        s->arrays[local].is_split = false;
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
    Array *array = &s->arrays[local];
    Operand index = source(s, instr, 0);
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
        array->whole = NULL;
    } else {
        *adreno_define(s, instr->dests) = elements_of(s, local)[first];
    }
}
