/* Every access to a register or a const, and with it every check of footprint, delay slots and sync flags.
 * The hardware interlocks nothing, so an access that comes too early is a fault here. */
#include "sim/adreno/wave.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    RESULT_HAZARDS =
        1 << HAZARD_RESULT_SS | 1 << HAZARD_RESULT_SY | 1 << HAZARD_SCALAR_HALF | 1 << HAZARD_SCALAR_FULL,
    EVERY_HAZARD = (1 << HAZARD_COUNT) - 1,
    ENDED_BY_SY = 1 << HAZARD_RESULT_SY | 1 << HAZARD_READ_EITHER,
    ENDED_BY_SS = EVERY_HAZARD & ~(1 << HAZARD_RESULT_SY),
};

void wave_fault(const Wave *wave, Fault fault, const char *format, ...)
{
    const ShaderCore *machine = wave->machine;
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (!wave->instr)
        device_fault(machine->device, fault, "the launch state: %s", message);
    Buffer text = {.arena = &machine->device->context->scratch};
    adreno_print(&text, &machine->chip->encoding, wave->instr);
    device_fault(machine->device, fault, "word %u, `%s`: %s", wave->pc, text.data, message);
}

/* A register's units. */
typedef struct RegisterPlace {
    uint32_t unit, count;
    AdrenoOperand name;
} RegisterPlace;

typedef struct Name {
    char text[16];
} Name;

static Name name_of(RegisterPlace place)
{
    Name name;
    unsigned number = (unsigned)place.name.value & 255;
    if (place.unit >= UNIT_P0)
        snprintf(name.text, sizeof(name.text), "p0.%c", "xyzw"[number % 4]);
    else if (place.unit >= UNIT_A0)
        snprintf(name.text, sizeof(name.text), "a%u.x", number % 4);
    else
        snprintf(name.text, sizeof(name.text), "%sr%u.%c", place.count == 1 ? "h" : "", number / 4,
                 "xyzw"[number % 4]);
    return name;
}

static bool in_footprint(const Wave *wave, int32_t number, bool half)
{
    return number >= 0 && number < ADRENO_REG_SHARED &&
           (uint32_t)number < wave->machine->state->footprint * (half ? 8 : 4);
}

static RegisterPlace place_of(const Wave *wave, AdrenoOperand reg)
{
    uint32_t number = (uint32_t)reg.value, count = is_half(reg) ? 1 : 2;
    if (in_footprint(wave, reg.value, is_half(reg)))
        return (RegisterPlace){number * count, count, reg};
    if (is_shared(reg))
        return (RegisterPlace){UNIT_SHARED + (number - ADRENO_REG_SHARED) * count, count, reg};
    if (number == ADRENO_REG_A0 || number == ADRENO_REG_A1)
        return (RegisterPlace){UNIT_A0 + number - ADRENO_REG_A0, 1, reg};
    if (number / 4 == ADRENO_REG_P0 / 4)
        return (RegisterPlace){UNIT_P0 + number % 4, 1, reg};
    wave_fault(wave, FAULT_CODE, "%s is beyond the footprint of %u",
               name_of((RegisterPlace){0, count, reg}).text, wave->machine->state->footprint);
}

static bool is_shared_place(RegisterPlace place)
{
    return place.unit >= UNIT_SHARED && place.unit < UNIT_A0;
}

static unsigned category(const Wave *wave)
{
    return wave->instr ? adreno_opcodes[wave->instr->opcode].category : 0;
}

static bool on_alu(const Wave *wave)
{
    return category(wave) >= 1 && category(wave) <= 3;
}

static void check_hazards(const Wave *wave, RegisterPlace place, const Unit *unit, Lanes lanes, bool writing)
{
    unsigned hazards = unit->hazards & (writing ? EVERY_HAZARD : RESULT_HAZARDS);
    if (wave->is_scalar)
        hazards &=
            ~(1U << HAZARD_READ_SCALAR | 1U << (place.count == 1 ? HAZARD_SCALAR_HALF : HAZARD_SCALAR_FULL));
    for (; hazards; hazards &= hazards - 1) {
        Hazard hazard = lowest_bit(hazards);
        if (!(unit->pending[hazard] & lanes))
            continue;
        if (hazard >= HAZARD_READ_SS)
            wave_fault(wave, FAULT_CODE,
                       "overwrites %s, which word %u may not have read yet: (ss) is missing",
                       name_of(place).text, unit->cause[hazard]);
        wave_fault(wave, FAULT_CODE, "%s %s before the result of word %u has arrived: (%s) is missing",
                   writing ? "overwrites" : "reads", name_of(place).text, unit->cause[hazard],
                   hazard == HAZARD_RESULT_SY ? "sy" : "ss");
    }
}

static void check_delay(const Wave *wave, RegisterPlace place, const Unit *unit, unsigned step)
{
    const ChipModel *chip = wave->machine->chip;
    bool forwarded = on_alu(wave) && place.unit < UNIT_A0 && unit->written_half == (place.count == 1);
    uint64_t ready = unit->write_slot + (forwarded ? chip->alu_to_alu : chip->non_alu);
    if (wave->slot + step < ready && wave->instr->opcode != ADRENO_END)
        wave_fault(wave, FAULT_CODE,
                   "reads %s too soon after word %u wrote it: %u more delay slots are needed",
                   name_of(place).text, unit->writer, (unsigned)(ready - wave->slot - step));
}

static void read_register(Wave *wave, AdrenoOperand reg, Lanes lanes, unsigned step, Vector *value)
{
    RegisterPlace place = place_of(wave, reg);
    for (uint32_t i = 0; i < place.count; i++) {
        const Unit *unit = &wave->units[place.unit + i];
        if (unit->hazards)
            check_hazards(wave, place, unit, lanes, false);
        if (unit->fresh & lanes)
            check_delay(wave, place, unit, step);
        value->known[i] = value->known[1] = unit->known;
    }
    const uint32_t *row = wave->rows[place.unit / 2];
    unsigned shift = place.unit % 2 * 16, first = first_lane(lanes), end = end_lane(lanes);
    if (place.count == 1)
        FOR_SPAN (lane, lanes)
            value->lanes[lane] = row[lane] >> shift & UINT16_MAX;
    else if (lanes)
        memcpy(value->lanes + first, row + first, (end - first) * sizeof(*row));
}

static void broadcast(Vector *value, Lanes lanes, uint32_t bits, bool known)
{
    set_known(value, known ? ALL_LANES : 0);
    FOR_SPAN (lane, lanes)
        value->lanes[lane] = bits;
}

static bool reads_floats(const AdrenoInstr *instr)
{
    if (instr->opcode == ADRENO_MOV)
        return instr->source_type == ADRENO_TYPE_F16;
    if (adreno_opcodes[instr->opcode].format == ADRENO_FORMAT_ALIAS)
        return instr->type == ADRENO_TYPE_F16;
    return adreno_opcodes[instr->opcode].kind == ADRENO_KIND_FLOAT;
}

static bool is_declared_const(const Wave *wave, int32_t number)
{
    return number >= 0 && number < CONST_DWORDS &&
           ((uint32_t)number < 4 * wave->machine->state->const_vec4s ||
            wave->machine->machine->const_uploaded[number]);
}

static void read_const(Wave *wave, AdrenoOperand operand, Lanes lanes, Vector *value)
{
    const ShaderCore *machine = wave->machine;
    if (wave->consts_wait)
        wave_fault(wave, FAULT_CODE, "reads a const while a store to consts is under way: (%s) is missing",
                   wave->consts_wait & ADRENO_FLAG_SY ? "sy" : "ss");
    if (!is_declared_const(wave, operand.value))
        wave_fault(wave, FAULT_CODE, "reads a const beyond the %u that are declared",
                   machine->state->const_vec4s);
    uint32_t bits = machine->machine->consts[operand.value];
    if (is_half(operand))
        bits = reads_floats(wave->instr) ? (uint32_t)float_encode(f32_from_bits(bits), 16, ROUND_ZERO)
                                         : bits & UINT16_MAX;
    broadcast(value, lanes, bits, machine->machine->const_known[operand.value]);
}

/* Takes from `*rest` the lanes that share an a0.x, and returns the operand that they name. */
static AdrenoOperand next_target(AdrenoOperand relative, const Vector *a0, Lanes *rest, Lanes *group)
{
    uint32_t index = a0->lanes[first_lane(*rest)];
    *group = 0;
    FOR_LANES (lane, *rest)
        *group |= a0->lanes[lane] == index ? lane_bit(lane) : 0;
    *rest &= ~*group;
    relative.kind = relative.kind == ADRENO_OPERAND_RELATIVE ? ADRENO_OPERAND_REGISTER : ADRENO_OPERAND_CONST;
    relative.value += (int32_t)sign_extend(index, 16);
    return relative;
}

/* An index out of range gives no value, which is a fault only if it is used. */
static void read_relative(Wave *wave, AdrenoOperand operand, Lanes lanes, unsigned step, Vector *value)
{
    Vector a0, part;
    read_register(wave, adreno_register(ADRENO_REG_A0, true), lanes, 0, &a0);
    broadcast(value, lanes, 0, false);
    for (Lanes rest = lanes & vector_known(&a0), group; rest;) {
        AdrenoOperand target = next_target(operand, &a0, &rest, &group);
        if (target.kind == ADRENO_OPERAND_CONST ? !is_declared_const(wave, target.value)
                                                : !in_footprint(wave, target.value, is_half(target)))
            continue;
        wave_read(wave, target, group, step, &part);
        FOR_LANES (lane, group)
            value->lanes[lane] = part.lanes[lane];
        for (unsigned i = 0; i < 2; i++)
            value->known[i] |= part.known[i] & group;
    }
}

static const Alias *find_alias(const Wave *wave, AdrenoOperand reg)
{
    for (uint32_t i = 0; i < wave->alias_count && category(wave) == 5; i++)
        if (wave->aliases[i].name.value == reg.value && is_half(wave->aliases[i].name) == is_half(reg))
            return &wave->aliases[i];
    return NULL;
}

void wave_read(Wave *wave, AdrenoOperand operand, Lanes lanes, unsigned step, Vector *value)
{
    switch (operand.kind) {
    case ADRENO_OPERAND_REGISTER: {
        const Alias *alias = find_alias(wave, operand);
        if (alias)
            *value = alias->value;
        else
            read_register(wave, operand, lanes, step, value);
        break;
    }
    case ADRENO_OPERAND_CONST:
        read_const(wave, operand, lanes, value);
        break;
    case ADRENO_OPERAND_IMMEDIATE:
        broadcast(value, lanes, (uint32_t)operand.value & (is_half(operand) ? UINT16_MAX : UINT32_MAX), true);
        break;
    case ADRENO_OPERAND_FLOAT:
        broadcast(value, lanes,
                  float_result(adreno_float_immediates[operand.value], is_half(operand), ROUND_EVEN), true);
        break;
    default:
        read_relative(wave, operand, lanes, step, value);
    }
}

void wave_require_known(const Wave *wave, Lanes known, Lanes lanes, const char *use)
{
    Lanes unknown = lanes & ~known & ~wave->helpers;
    if (unknown)
        wave_fault(wave, FAULT_UNDEFINED, "%s is uninitialized in fiber %u", use, first_lane(unknown));
}

void wave_read_known(Wave *wave, AdrenoOperand operand, Lanes lanes, const char *use, Vector *value)
{
    wave_read(wave, operand, lanes, 0, value);
    wave_require_known(wave, vector_known(value), lanes, use);
}

static void store_lanes(uint32_t *row, RegisterPlace place, Lanes lanes, const Vector *value)
{
    unsigned shift = place.unit % 2 * 16, first = first_lane(lanes), end = end_lane(lanes);
    uint32_t mask = (place.count == 2 ? UINT32_MAX : UINT16_MAX) << shift;
    Lanes run = lanes >> first;
    if (is_shared_place(place))
        for (unsigned lane = 0; lane < MAX_LANES; lane++)
            row[lane] = (row[lane] & ~mask) | (value->lanes[first] << shift & mask);
    else if (run & (run + 1))
        FOR_LANES (lane, lanes)
            row[lane] = (row[lane] & ~mask) | (value->lanes[lane] << shift & mask);
    else if (place.count == 1)
        for (unsigned lane = first; lane < end; lane++)
            row[lane] = (row[lane] & ~mask) | (value->lanes[lane] << shift & mask);
    else
        memcpy(row + first, value->lanes + first, (end - first) * sizeof(*row));
}

static void write_register(Wave *wave, AdrenoOperand reg, Lanes lanes, unsigned step, const Vector *value)
{
    RegisterPlace place = place_of(wave, reg);
    bool shared = is_shared_place(place);
    /* An early preamble's a1.x is waited for with (ss), like a shared register. */
    bool early = place.unit == UNIT_A1 && wave->in_preamble && wave->machine->state->early_preamble;
    for (uint32_t i = 0; i < place.count; i++) {
        Unit *unit = &wave->units[place.unit + i];
        if (unit->hazards)
            check_hazards(wave, place, unit, shared ? ALL_LANES : lanes, true);
        Lanes known = place.count == 2 ? value->known[i] : vector_known(value);
        /* A shared register takes the first active fiber's value. */
        if (shared)
            unit->known = lanes && has_lane(known, first_lane(lanes)) ? ALL_LANES : 0;
        else
            unit->known = (unit->known & ~lanes) | (known & lanes);
        if (!on_alu(wave) || shared || early) {
            unit->fresh &= ~lanes;
        } else if (lanes) {
            unit->fresh = lanes;
            unit->write_slot = wave->slot + step + 1;
            unit->writer = wave->pc;
            unit->written_half = place.count == 1;
        }
    }
    if (lanes)
        store_lanes(wave->rows[place.unit / 2], place, lanes, value);
    if (wave->is_scalar)
        wave_hold(wave, reg, 1, place.count == 1 ? HAZARD_SCALAR_HALF : HAZARD_SCALAR_FULL);
    else if ((shared && wave->instr) || early)
        wave_hold(wave, reg, 1, HAZARD_RESULT_SS);
}

void wave_write(Wave *wave, AdrenoOperand operand, Lanes lanes, unsigned step, const Vector *value)
{
    if (operand.kind == ADRENO_OPERAND_REGISTER) {
        if (operand.value != ADRENO_REG_NONE)
            write_register(wave, operand, lanes, step, value);
        return;
    }
    Vector a0;
    wave_read_known(wave, adreno_register(ADRENO_REG_A0, true), lanes, "a0.x", &a0);
    for (Lanes rest = lanes & vector_known(&a0), group; rest;) {
        AdrenoOperand target = next_target(operand, &a0, &rest, &group);
        if (in_footprint(wave, target.value, is_half(target)))
            write_register(wave, target, group, step, value);
        else if (group & ~wave->helpers)
            wave_fault(wave, FAULT_BOUNDS, "a0.x leads outside the footprint in fiber %u", first_lane(group));
    }
}

void wave_hold(Wave *wave, AdrenoOperand operand, uint32_t count, Hazard hazard)
{
    if (operand.kind == ADRENO_OPERAND_RELATIVE || operand.kind == ADRENO_OPERAND_RELATIVE_CONST) {
        operand = adreno_register(ADRENO_REG_A0, true);
        count = 1;
    }
    if (operand.kind != ADRENO_OPERAND_REGISTER || operand.value == ADRENO_REG_NONE)
        return;
    for (uint32_t i = 0; i < count; i++) {
        if (hazard >= HAZARD_READ_SS && find_alias(wave, component(operand, i)))
            continue;
        RegisterPlace place = place_of(wave, component(operand, i));
        for (uint32_t index = place.unit; index < place.unit + place.count; index++) {
            Unit *unit = &wave->units[index];
            if (!unit->hazards)
                wave->hazard_units[wave->hazard_unit_count++] = (uint16_t)index;
            if (!(unit->hazards & 1U << hazard))
                unit->pending[hazard] = 0;
            unit->hazards |= 1U << hazard;
            unit->pending[hazard] |= is_shared_place(place) ? ALL_LANES : wave->active;
            unit->cause[hazard] = wave->pc;
        }
    }
}

void wave_sync(Wave *wave, uint32_t flags)
{
    unsigned ended = (flags & ADRENO_FLAG_SS ? ENDED_BY_SS : 0) | (flags & ADRENO_FLAG_SY ? ENDED_BY_SY : 0);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < wave->hazard_unit_count; i++) {
        Unit *unit = &wave->units[wave->hazard_units[i]];
        unit->hazards &= ~ended;
        if (unit->hazards)
            wave->hazard_units[kept++] = wave->hazard_units[i];
    }
    wave->hazard_unit_count = kept;
    wave->consts_wait &= ~flags;
}

void wave_forget_changes(Wave *wave, const Wave *before)
{
    for (uint32_t i = 0; i < UNIT_COUNT; i++) {
        wave->units[i].known &= before->units[i].known;
        FOR_LANES (lane, wave->units[i].known)
            if ((uint16_t)((wave->rows[i / 2][lane] ^ before->rows[i / 2][lane]) >> i % 2 * 16))
                wave->units[i].known &= ~lane_bit(lane);
    }
}

void wave_deliver(Wave *wave, unsigned mask, const Vector *results)
{
    const AdrenoInstr *instr = wave->instr;
    Hazard hazard = adreno_opcodes[instr->opcode].flags & ADRENO_OP_SY ? HAZARD_RESULT_SY : HAZARD_RESULT_SS;
    for (; mask; mask &= mask - 1) {
        unsigned i = lowest_bit(mask);
        wave_write(wave, component(instr->dst[0], i), wave->active, 0, &results[i]);
        wave_hold(wave, component(instr->dst[0], i), 1, hazard);
    }
}
