/* The tables that registers.def makes, and reading through them. */
#include "sim/amd/register_fields.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct RegisterRow {
    const char *name;
    uint16_t first, count;
} RegisterRow;

static const RegisterRow REGISTERS[] = {
#define REGISTER(name, count) {#name, REG_##name, count},
#include "sim/amd/registers.def"
};

const FieldRow amdsim_fields[FIELD_COUNT] = {
    {"", 0, 0, 0, 0, 0},
#define FIELD(reg, name, first, bits, since, until)                                                          \
    {#reg "." #name, REG_##reg, REG_##reg##_LAST - REG_##reg + 1,                                            \
     first,          bits,      (2 << AMD_##until) - (1 << AMD_##since)},
#include "sim/amd/registers.def"
};

enum { NAME_BYTES = 48 };

static const char *register_name(AmdRegister reg, char name[NAME_BYTES])
{
    const RegisterRow *row = REGISTERS;
    while (reg >= row->first + row->count)
        row++;
    if (row->count == 1)
        return row->name;
    snprintf(name, NAME_BYTES, "%s_%u", row->name, (unsigned)(reg - row->first));
    return name;
}

AmdRegister amdsim_register_named(const char *name)
{
    char numbered[NAME_BYTES];
    for (const RegisterRow *row = REGISTERS; row < REGISTERS + COUNT_OF(REGISTERS); row++) {
        if (strncmp(name, row->name, strlen(row->name)) != 0)
            continue;
        for (AmdRegister reg = row->first; reg < row->first + row->count; reg++)
            if (strcmp(name, register_name(reg, numbered)) == 0)
                return reg;
    }
    return REG_COUNT;
}

void amdsim_refuse_launch(const RegisterReader *reader, const char *format, ...)
{
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    device_fault(reader->device, FAULT_CODE, "%s: at launch: %s", reader->chip, reason);
}

void amdsim_check_registers(const RegisterReader *reader)
{
    char name[NAME_BYTES];
    uint32_t known[REG_COUNT] = {0};
    for (const FieldRow *row = amdsim_fields; row < amdsim_fields + FIELD_COUNT; row++)
        for (unsigned i = 0; i < row->reg_count && row->generations >> reader->gen & 1; i++)
            known[row->reg + i] |= (uint32_t)low_mask(row->bits) << row->first;
    for (AmdRegister reg = 0; reg < REG_COUNT; reg++)
        if (reader->registers->values[reg] & ~known[reg])
            amdsim_refuse_launch(reader, "bits 0x%x of %s are not simulated",
                                 reader->registers->values[reg] & ~known[reg], register_name(reg, name));
}

uint32_t amdsim_read_register(const RegisterReader *reader, AmdRegister reg)
{
    char name[NAME_BYTES];
    if (!reader->registers->written[reg])
        amdsim_refuse_launch(reader, "%s was not programmed", register_name(reg, name));
    return reader->registers->values[reg];
}

uint32_t amdsim_read_field_of(const RegisterReader *reader, RegisterField field, unsigned index)
{
    const FieldRow *row = &amdsim_fields[field];
    if (!(row->generations >> reader->gen & 1))
        return 0;
    return amdsim_read_register(reader, row->reg + index) >> row->first & low_mask(row->bits);
}
