/* Every access to a register or a const, and with it every check of footprint, delay slots and sync flags.
 * The hardware interlocks nothing, so an access that comes too early is a fault here.
 *
 * The usual access is inline, and only asks whether anything is outstanding. registers.c then looks closer.
 * `step` is how many slots into its instruction an access comes. */
#ifndef SHOAL_SIM_ADRENO_REGISTERS_H
#define SHOAL_SIM_ADRENO_REGISTERS_H

#include "sim/adreno/wave.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    RESULT_HAZARDS =
        1 << HAZARD_RESULT_SS | 1 << HAZARD_RESULT_SY | 1 << HAZARD_SCALAR_HALF | 1 << HAZARD_SCALAR_FULL,
    LOW_UNIT = 0x001, /* these multiply a set of hazards */
    HIGH_UNIT = 0x100,
};

void check_read(const Wave *wave, const Operand *reg, Lanes lanes, unsigned step);
void check_write(const Wave *wave, const Operand *reg, Lanes lanes);
void read_other_operand(Wave *wave, const Operand *operand, const Selection *on, unsigned step,
                        Vector *value);
void write_other_operand(Wave *wave, const Operand *operand, const Selection *on, unsigned step,
                         const Vector *value);
void merge_into_register(Wave *wave, const Operand *reg, const Selection *on, const uint32_t *values);

ALWAYS_INLINE uint32_t *row_of(const Wave *wave, size_t unit)
{
    return wave->rows + (unit / 2 << wave->row_shift);
}

ALWAYS_INLINE RowState *state_of(const Wave *wave, size_t unit)
{
    return &wave->states[unit / 2];
}

ALWAYS_INLINE Lanes *known_of(const Wave *wave, size_t unit)
{
    return &state_of(wave, unit)->known.of[unit % 2];
}

/* The `now` of a read: a register that the ALU could read by then is ready for this instruction. */
ALWAYS_INLINE uint64_t cautious_slot(const Wave *wave)
{
    return wave->slot - wave->op->extra_delay;
}

ALWAYS_INLINE void read_full_register(Wave *wave, const Operand *reg, const Selection *on, uint64_t now,
                                      unsigned step, Vector *value)
{
    const RowState *state = state_of(wave, reg->unit);
    if (UNLIKELY(state->hazards & RESULT_HAZARDS * (LOW_UNIT | HIGH_UNIT) || state->full_ready > now + step))
        check_read(wave, reg, on->lanes, step);
    value->both_known = state->known.both;
    value->lanes = row_of(wave, reg->unit);
}

ALWAYS_INLINE void read_operand(Wave *wave, const Operand *operand, const Selection *on, uint64_t now,
                                unsigned step, Vector *value)
{
    if (!operand->reading && operand->kind <= OPERAND_SHARED) {
        read_full_register(wave, operand, on, now, step, value);
    } else if (!operand->reading && operand->kind == OPERAND_IMMEDIATE) {
        value->both_known = ~(BothUnits){0};
        value->lanes = value->own;
        fill_inline(value->own, (uint32_t)operand->value, on->span);
    } else if (!operand->reading && operand->kind == OPERAND_DECLARED_CONST && !wave->consts_wait) {
        value->both_known = (BothUnits){0} - (uint64_t)wave->machine->const_known[operand->value];
        value->lanes = value->own;
        fill_inline(value->own, wave->machine->consts[operand->value], on->span);
    } else {
        read_other_operand(wave, operand, on, step, value);
    }
}

ALWAYS_INLINE bool is_full_fiber_register(const Operand *operand)
{
    return operand->kind == OPERAND_FIBER && !operand->reading;
}

/* All of a write but its values. */
ALWAYS_INLINE void note_full_write(Wave *wave, const Operand *reg, const Selection *on, unsigned step,
                                   const BothUnits *known)
{
    RowState *state = state_of(wave, reg->unit);
    if (UNLIKELY(state->hazards))
        check_write(wave, reg, on->lanes);
    state->known.both = (state->known.both & ~on->outdates.both) | (*known & on->twice);
    if (!(wave->op->traits & TRAIT_ALU)) {
        state->fresh.both &= ~on->twice;
    } else if (on->span.count) {
        uint64_t slot = wave->slot + step;
        state->full_ready = slot + wave->alu_delay;
        state->half_ready[0] = state->half_ready[1] = slot + wave->other_delay;
        state->writer[0] = state->writer[1] = wave->pc;
        state->fresh.both = on->twice;
        state->written_half[0] = state->written_half[1] = false;
    }
}

ALWAYS_INLINE void write_operand(Wave *wave, const Operand *operand, const Selection *on, unsigned step,
                                 const Vector *value)
{
    if (!is_full_fiber_register(operand)) {
        write_other_operand(wave, operand, on, step, value);
        return;
    }
    note_full_write(wave, operand, on, step, &value->both_known);
    if (value->lanes != row_of(wave, operand->unit))
        merge_into_register(wave, operand, on, value->lanes);
}

/* Records that an operand stays in use until a sync flag. */
void hold_operand(Wave *wave, const Operand *operand, Hazard hazard);

/* For instructions that keep their operands as they were decoded. A texture instruction sees aliases. */
void wave_read_in(Wave *wave, AdrenoOperand operand, const Selection *on, unsigned step, Vector *value);
void wave_write(Wave *wave, AdrenoOperand operand, unsigned step, const Vector *value);
void wave_hold_registers(Wave *wave, AdrenoOperand first, uint32_t count, Hazard hazard);
/* Writes a component of the result of category 5 or 6, which a sync flag must then wait for. */
void wave_deliver(Wave *wave, unsigned index, const Vector *result);
void wave_sync(Wave *wave, uint32_t flags);

static inline void wave_hold(Wave *wave, AdrenoOperand operand, uint32_t count, Hazard hazard)
{
    if (operand.kind == ADRENO_OPERAND_REGISTER)
        wave_hold_registers(wave, operand, count, hazard);
}

static inline void wave_read(Wave *wave, AdrenoOperand operand, Vector *value)
{
    wave_read_in(wave, operand, &wave->active, 0, value);
}

/* For what steers an access or a branch: it must be initialized in every fiber that is not a helper. */
static inline void wave_require_known(const Wave *wave, Lanes known, Lanes lanes, const char *use)
{
    Lanes unknown = lanes & ~known & ~wave->helpers;
    if (unknown)
        wave_fault(wave, FAULT_UNDEFINED, "%s is uninitialized in fiber %u", use, first_lane(unknown));
}

/* Returns the active fibers in which it is. */
static inline Lanes wave_read_known(Wave *wave, AdrenoOperand operand, const char *use, Vector *value)
{
    wave_read(wave, operand, value);
    wave_require_known(wave, vector_known(value), wave->active.lanes, use);
    return vector_known(value) & wave->active.lanes;
}

#endif
