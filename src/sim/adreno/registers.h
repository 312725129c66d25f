/* Every access to a register or a const, and with it every check of footprint, delay slots and sync flags.
 * The hardware interlocks nothing, so an access that comes too early is a fault here.
 *
 * The usual access is inline, and only asks whether anything is outstanding. registers.c then looks closer.
 * `step` is how many slots into its instruction an access comes. */
#ifndef SHOAL_SIM_ADRENO_REGISTERS_H
#define SHOAL_SIM_ADRENO_REGISTERS_H

#include "sim/adreno/wave.h"

enum {
    RESULT_HAZARDS =
        1 << HAZARD_RESULT_SS | 1 << HAZARD_RESULT_SY | 1 << HAZARD_SCALAR_HALF | 1 << HAZARD_SCALAR_FULL,
};

void check_read(const Wave *wave, Operand reg, Lanes lanes, unsigned step);
void check_write(const Wave *wave, Operand reg, Lanes lanes);
void read_transformed(Vector *value, Operand reg, Span span);
void read_rare_operand(Wave *wave, Operand operand, const Selection *on, unsigned step, Vector *value);
void write_rare_operand(Wave *wave, Operand operand, const Selection *on, unsigned step, const Vector *value);
void merge_into_register(Wave *wave, Operand reg, const Selection *on, const uint32_t *values);

ALWAYS_INLINE uint32_t *row_of(const Wave *wave, uint32_t unit)
{
    return wave->rows + ((size_t)(unit / 2) << wave->row_shift);
}

ALWAYS_INLINE void read_operand(Wave *wave, Operand operand, const Selection *on, unsigned step,
                                Vector *value)
{
    if (operand.kind > OPERAND_SPECIAL) {
        read_rare_operand(wave, operand, on, step, value);
        return;
    }
    bool half = operand.reading & READ_HALF;
    const Unit *low = &wave->units[operand.unit], *high = low + !half;
    if ((low->hazards | high->hazards) & RESULT_HAZARDS ||
        MAX(low->ready[half], high->ready[half]) + wave->op->extra_delay > wave->slot + step)
        check_read(wave, operand, on->lanes, step);
    value->known[0] = low->known;
    value->known[1] = high->known;
    value->lanes = row_of(wave, operand.unit);
    if (operand.reading)
        read_transformed(value, operand, on->span);
}

ALWAYS_INLINE void note_unit_write(const Wave *wave, Unit *unit, bool half, Lanes lanes, Lanes known,
                                   unsigned step)
{
    unit->known ^= (unit->known ^ known) & lanes;
    if (!(wave->op->traits & TRAIT_ALU)) {
        unit->fresh &= ~lanes;
    } else if (lanes) {
        unit->fresh = lanes;
        unit->ready[half] = wave->slot + step + 1 + wave->code->chip->alu_to_alu;
        unit->ready[!half] = wave->slot + step + 1 + wave->code->chip->non_alu;
        unit->writer = wave->pc;
    }
}

/* Whether a result may be computed straight into the operand's row. */
ALWAYS_INLINE bool takes_whole_rows(Operand operand, const Selection *on)
{
    return operand.kind == OPERAND_FIBER && !operand.reading && on->fills_span;
}

ALWAYS_INLINE void write_fiber_register(Wave *wave, Operand reg, const Selection *on, unsigned step,
                                        const Vector *value)
{
    Unit *unit = &wave->units[reg.unit];
    bool half = reg.reading & READ_HALF;
    if (unit->hazards | unit[!half].hazards)
        check_write(wave, reg, on->lanes);
    if (half) {
        note_unit_write(wave, unit, true, on->lanes, vector_known(value), step);
    } else {
        note_unit_write(wave, unit, false, on->lanes, value->known[0], step);
        note_unit_write(wave, unit + 1, false, on->lanes, value->known[1], step);
    }
    if (value->lanes != row_of(wave, reg.unit) || half)
        merge_into_register(wave, reg, on, value->lanes);
}

ALWAYS_INLINE void write_operand(Wave *wave, Operand operand, const Selection *on, unsigned step,
                                 const Vector *value)
{
    if (operand.kind == OPERAND_FIBER)
        write_fiber_register(wave, operand, on, step, value);
    else
        write_rare_operand(wave, operand, on, step, value);
}

/* Records that an operand stays in use until a sync flag. */
void hold_operand(Wave *wave, Operand operand, Hazard hazard);

/* For instructions that keep their operands as they were decoded. A texture instruction sees aliases. */
void wave_read_in(Wave *wave, AdrenoOperand operand, const Selection *on, unsigned step, Vector *value);
void wave_write(Wave *wave, AdrenoOperand operand, unsigned step, const Vector *value);
void wave_hold(Wave *wave, AdrenoOperand operand, uint32_t count, Hazard hazard);
/* Writes a component of the result of category 5 or 6, which a sync flag must then wait for. */
void wave_deliver(Wave *wave, unsigned index, const Vector *result);
void wave_sync(Wave *wave, uint32_t flags);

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
