/* The accesses of registers.h that are rare or need a closer look, and what is outstanding on registers. */
#include "sim/adreno/registers.h"

#include <stdio.h>

enum {
    EVERY_HAZARD = (1 << HAZARD_COUNT) - 1,
    ENDED_BY_SY = 1 << HAZARD_RESULT_SY | 1 << HAZARD_READ_EITHER,
    ENDED_BY_SS = EVERY_HAZARD & ~(1 << HAZARD_RESULT_SY),
};

static const Operand A0 = {ADRENO_REG_A0, UNIT_A0, OPERAND_SPECIAL, READ_HALF};

typedef struct Name {
    char text[16];
} Name;

static Name name_of(Operand reg)
{
    Name name;
    unsigned number = (unsigned)reg.value & 255;
    if (reg.kind != OPERAND_SPECIAL)
        snprintf(name.text, sizeof(name.text), "%sr%u.%c", reg.reading & READ_HALF ? "h" : "", number / 4,
                 "xyzw"[number % 4]);
    else if (reg.unit >= UNIT_P0)
        snprintf(name.text, sizeof(name.text), "p0.%c", "xyzw"[number % 4]);
    else
        snprintf(name.text, sizeof(name.text), "a%u.x", number % 4);
    return name;
}

static _Noreturn void beyond_footprint(const Wave *wave, Operand reg)
{
    wave_fault(wave, FAULT_CODE, "%s is beyond the footprint of %u", name_of(reg).text,
               wave->code->config.footprint);
}

static uint32_t end_unit(Operand reg)
{
    return reg.unit + (reg.reading & READ_HALF ? 1U : 2U);
}

static _Noreturn void report_hazard(const Wave *wave, Operand reg, Hazard hazard, uint32_t cause,
                                    bool writing)
{
    if (hazard >= HAZARD_READ_SS)
        wave_fault(wave, FAULT_CODE, "overwrites %s, which word %u may not have read yet: (ss) is missing",
                   name_of(reg).text, cause);
    wave_fault(wave, FAULT_CODE, "%s %s before the result of word %u has arrived: (%s) is missing",
               writing ? "overwrites" : "reads", name_of(reg).text, cause,
               hazard == HAZARD_RESULT_SY ? "sy" : "ss");
}

ALWAYS_INLINE void check_hazards(const Wave *wave, Operand reg, uint32_t unit, Lanes lanes, bool writing)
{
    unsigned hazards = wave->units[unit].hazards & (writing ? EVERY_HAZARD : RESULT_HAZARDS);
    if (wave->op->traits & TRAIT_SCALAR)
        hazards &= ~(1U << HAZARD_READ_SCALAR |
                     1U << (reg.reading & READ_HALF ? HAZARD_SCALAR_HALF : HAZARD_SCALAR_FULL));
    for (; hazards; hazards &= hazards - 1) {
        Hazard hazard = lowest_bit(hazards);
        if (wave->pending[unit].lanes[hazard] & lanes)
            report_hazard(wave, reg, hazard, wave->pending[unit].cause[hazard], writing);
    }
}

void check_read(const Wave *wave, Operand reg, Lanes lanes, unsigned step)
{
    for (uint32_t at = reg.unit; at < end_unit(reg); at++) {
        const Unit *unit = &wave->units[at];
        check_hazards(wave, reg, at, lanes, false);
        uint64_t ready = wave->op->traits & TRAIT_ALU ? unit->ready[reg.reading & READ_HALF]
                                                      : MAX(unit->ready[0], unit->ready[1]);
        /* The outputs of `end` need no slots. */
        if (unit->fresh & lanes && wave->slot + step < ready && wave->op->opcode != ADRENO_END)
            wave_fault(wave, FAULT_CODE,
                       "reads %s too soon after word %u wrote it: %u more delay slots are needed",
                       name_of(reg).text, unit->writer, (unsigned)(ready - wave->slot - step));
    }
}

void check_write(const Wave *wave, Operand reg, Lanes lanes)
{
    for (uint32_t at = reg.unit; at < end_unit(reg); at++)
        check_hazards(wave, reg, at, lanes, true);
}

ALWAYS_INLINE Transform transform_of(unsigned reading, unsigned shift)
{
    uint32_t keep = reading & READ_HALF ? UINT16_MAX : UINT32_MAX, sign = keep ^ keep >> 1;
    if (reading <= (READ_HALF | READ_NARROWED_FLOAT))
        return (Transform){shift, keep};
    uint32_t flip = (reading & READ_NEGATED_FLOAT ? sign : 0) | (reading & READ_INVERTED ? keep : 0);
    uint32_t bias = (reading & READ_SIGNED_HALF ? 0x8000 : 0) | (reading & READ_SIGNED_BYTE ? 0x80 : 0);
    uint32_t negation = reading & READ_NEGATED ? UINT32_MAX : 0;
    keep &= (reading & READ_ABSOLUTE_FLOAT ? ~sign : keep) & (reading & READ_SIGNED_BYTE ? UINT8_MAX : keep);
    return (Transform){shift, keep, flip ^ bias ^ negation, bias ^ negation};
}

void read_transformed(Vector *value, Operand reg, Span span)
{
    row_transform(value->own, value->lanes, transform_of(reg.reading, reg.unit % 2 * 16), span);
    value->lanes = value->own;
}

static bool is_declared_const(const Wave *wave, int32_t number)
{
    return (uint32_t)number < CONST_DWORDS &&
           ((uint32_t)number / 4 < wave->code->config.const_vec4s || wave->machine->const_uploaded[number]);
}

static uint32_t read_const(const Wave *wave, Operand operand)
{
    if (wave->consts_wait)
        wave_fault(wave, FAULT_CODE, "reads a const while a store to consts is under way: (%s) is missing",
                   wave->consts_wait & ADRENO_FLAG_SY ? "sy" : "ss");
    if (!is_declared_const(wave, operand.value))
        wave_fault(wave, FAULT_CODE, "reads a const beyond the %u that are declared",
                   wave->code->config.const_vec4s);
    uint32_t bits = wave->machine->consts[operand.value];
    return operand.reading & READ_NARROWED_FLOAT ? (uint32_t)float_encode(f32_from_bits(bits), 16, ROUND_ZERO)
                                                 : bits;
}

/* Takes from `*rest` the fibers that share an a0.x, and returns the operand that they name. */
static Operand next_target(const Wave *wave, Operand relative, const Vector *a0, Lanes *rest,
                           Selection *group)
{
    int32_t number = relative.value + (int32_t)sign_extend(a0->lanes[first_lane(*rest)], 16);
    bool half = relative.reading & READ_HALF;
    *group = select_lanes(wave, row_like_first(a0->lanes, *rest));
    *rest &= ~group->lanes;
    Operand target = {number, .kind = OPERAND_BEYOND, relative.reading};
    if (relative.kind == OPERAND_RELATIVE_CONST && is_declared_const(wave, number)) {
        target.kind = OPERAND_CONST;
    } else if (relative.kind == OPERAND_RELATIVE && in_footprint(wave->code, number, half)) {
        target.kind = OPERAND_FIBER;
        target.unit = UNIT_FIBER + (number << !half);
    }
    return target;
}

static const uint32_t *mask_of(Wave *wave, const Selection *on)
{
    ShaderCore *core = wave->core;
    if (on->fills_span)
        return NULL;
    if (core->masked != on->lanes)
        row_from_lanes(core->mask, core->masked = on->lanes, on->span);
    return core->mask;
}

/* An index out of range gives no value, which is a fault only if it is used. */
static void read_relative(Wave *wave, Operand operand, const Selection *on, unsigned step, Vector *value)
{
    Vector a0, part;
    read_operand(wave, A0, on, 0, &a0);
    uint32_t *row = vector_begin(value, 0);
    for (Lanes rest = on->lanes & vector_known(&a0); rest;) {
        Selection group;
        Operand target = next_target(wave, operand, &a0, &rest, &group);
        if (target.kind == OPERAND_BEYOND)
            continue;
        read_operand(wave, target, &group, step, &part);
        row_merge(row, part.lanes, mask_of(wave, &group), 0, UINT32_MAX, group.span);
        for (unsigned i = 0; i < 2; i++)
            value->known[i] |= part.known[i] & group.lanes;
    }
}

void read_rare_operand(Wave *wave, Operand operand, const Selection *on, unsigned step, Vector *value)
{
    if (operand.kind == OPERAND_IMMEDIATE || operand.kind == OPERAND_CONST) {
        bool is_const = operand.kind == OPERAND_CONST;
        uint32_t bits = is_const ? read_const(wave, operand) : (uint32_t)operand.value;
        bool is_known = !is_const || wave->machine->const_known[operand.value];
        row_fill(vector_begin(value, is_known ? ALL_LANES : 0),
                 transformed(bits, transform_of(operand.reading, 0)), on->span);
    } else if (operand.kind == OPERAND_RELATIVE || operand.kind == OPERAND_RELATIVE_CONST) {
        read_relative(wave, operand, on, step, value);
    } else {
        beyond_footprint(wave, operand);
    }
}

void merge_into_register(Wave *wave, Operand reg, const Selection *on, const uint32_t *values)
{
    unsigned shift = reg.unit % 2 * 16;
    uint32_t field = reg.reading & READ_HALF ? (uint32_t)UINT16_MAX << shift : UINT32_MAX;
    if (field == UINT32_MAX && on->fills_span)
        row_copy(row_of(wave, reg.unit), values, on->span);
    else
        row_merge(row_of(wave, reg.unit), values, mask_of(wave, on), shift, field, on->span);
}

/* It takes the first active fiber's value. */
static void write_shared(Wave *wave, Operand reg, Lanes lanes, const Vector *value)
{
    bool half = reg.reading & READ_HALF;
    check_write(wave, reg, ALL_LANES);
    for (uint32_t at = reg.unit; at < end_unit(reg); at++) {
        Lanes known = half ? vector_known(value) : value->known[at - reg.unit];
        wave->units[at].known = known & lanes & -lanes ? ALL_LANES : 0;
    }
    if (lanes) {
        uint32_t *row = row_of(wave, reg.unit), bits = value->lanes[first_lane(lanes)],
                 shift = reg.unit % 2 * 16;
        row_fill(row, half ? row[0] ^ ((row[0] ^ bits << shift) & (uint32_t)UINT16_MAX << shift) : bits,
                 whole_wave(wave));
    }
    if (wave->op->traits & TRAIT_SCALAR)
        hold_operand(wave, reg, half ? HAZARD_SCALAR_HALF : HAZARD_SCALAR_FULL);
    else
        hold_operand(wave, reg, HAZARD_RESULT_SS);
}

static void write_special(Wave *wave, Operand reg, const Selection *on, unsigned step, const Vector *value)
{
    Unit *unit = &wave->units[reg.unit];
    write_fiber_register(wave, reg, on, step, value);
    unit->ready[1] = unit->ready[0];
    /* An early preamble's a1.x is waited for with (ss), like a shared register. */
    if (reg.unit == UNIT_A1 && wave->in_preamble && wave->code->config.early_preamble) {
        unit->fresh = 0;
        hold_operand(wave, reg, HAZARD_RESULT_SS);
    }
}

static void write_relative(Wave *wave, Operand operand, const Selection *on, unsigned step,
                           const Vector *value)
{
    Vector a0;
    read_operand(wave, A0, on, 0, &a0);
    wave_require_known(wave, vector_known(&a0), on->lanes, "a0.x");
    for (Lanes rest = on->lanes & vector_known(&a0); rest;) {
        Selection group;
        Operand target = next_target(wave, operand, &a0, &rest, &group);
        if (target.kind == OPERAND_FIBER)
            write_fiber_register(wave, target, &group, step, value);
        else if (group.lanes & ~wave->helpers)
            wave_fault(wave, FAULT_BOUNDS, "a0.x leads outside the footprint in fiber %u",
                       first_lane(group.lanes));
    }
}

void write_rare_operand(Wave *wave, Operand operand, const Selection *on, unsigned step, const Vector *value)
{
    if (operand.kind == OPERAND_SHARED)
        write_shared(wave, operand, on->lanes, value);
    else if (operand.kind == OPERAND_SPECIAL)
        write_special(wave, operand, on, step, value);
    else if (operand.kind == OPERAND_RELATIVE)
        write_relative(wave, operand, on, step, value);
    else if (operand.kind != OPERAND_NONE)
        beyond_footprint(wave, operand);
}

void hold_operand(Wave *wave, Operand operand, Hazard hazard)
{
    if (operand.kind == OPERAND_RELATIVE || operand.kind == OPERAND_RELATIVE_CONST)
        operand = A0;
    if (operand.kind == OPERAND_BEYOND)
        beyond_footprint(wave, operand);
    if (operand.kind > OPERAND_SPECIAL)
        return;
    Lanes lanes = operand.kind == OPERAND_SHARED ? ALL_LANES : wave->active.lanes;
    for (uint32_t at = operand.unit; at < end_unit(operand); at++) {
        unsigned before = wave->units[at].hazards;
        Pending *pending = &wave->pending[at];
        if (!before)
            wave->hazard_units[wave->hazard_unit_count++] = (uint16_t)at;
        pending->lanes[hazard] = before >> hazard & 1 ? pending->lanes[hazard] | lanes : lanes;
        pending->cause[hazard] = wave->pc;
        wave->units[at].hazards = (uint8_t)(before | 1U << hazard);
    }
}

void wave_sync(Wave *wave, uint32_t flags)
{
    unsigned ended = (flags & ADRENO_FLAG_SS ? ENDED_BY_SS : 0) | (flags & ADRENO_FLAG_SY ? ENDED_BY_SY : 0);
    uint32_t kept = 0, count = wave->hazard_unit_count;
    uint16_t *list = wave->hazard_units;
    Unit *units = wave->units;
    for (uint32_t i = 0; i < count; i++) {
        list[kept] = list[i];
        kept += (units[list[i]].hazards &= ~ended) != 0;
    }
    wave->hazard_unit_count = kept;
    wave->consts_wait &= ~flags;
}

static const Alias *find_alias(const Wave *wave, AdrenoOperand reg)
{
    for (uint32_t i = 0; i < wave->alias_count && adreno_opcodes[wave->op->opcode].category == 5; i++)
        if (reg.kind == ADRENO_OPERAND_REGISTER && wave->aliases[i].name.value == reg.value &&
            is_half(wave->aliases[i].name) == is_half(reg))
            return &wave->aliases[i];
    return NULL;
}

void wave_read_in(Wave *wave, AdrenoOperand operand, const Selection *on, unsigned step, Vector *value)
{
    const Alias *alias = find_alias(wave, operand);
    if (alias)
        memcpy(value, &alias->value, offsetof(Vector, own));
    else
        read_operand(wave, resolve_operand(wave->code, operand), on, step, value);
}

void wave_write(Wave *wave, AdrenoOperand operand, unsigned step, const Vector *value)
{
    write_operand(wave, resolve_operand(wave->code, operand), &wave->active, step, value);
}

void wave_hold(Wave *wave, AdrenoOperand operand, uint32_t count, Hazard hazard)
{
    for (uint32_t i = 0; i < count && operand.kind == ADRENO_OPERAND_REGISTER; i++)
        if (hazard < HAZARD_READ_SS || !find_alias(wave, component(operand, i)))
            hold_operand(wave, resolve_operand(wave->code, component(operand, i)), hazard);
}

void wave_deliver(Wave *wave, unsigned index, const Vector *result)
{
    Operand dst = resolve_operand(wave->code, component(wave->op->instr->dst[0], index));
    write_operand(wave, dst, &wave->active, 0, result);
    hold_operand(wave, dst, wave->op->traits & TRAIT_RESULT_SY ? HAZARD_RESULT_SY : HAZARD_RESULT_SS);
}
