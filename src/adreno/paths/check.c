/* The check's own table of chips, from Mesa's freedreno_devices.py and ir3_compiler.c, and the order of its
 * parts. */
#include "adreno/paths/check.h"

#include "adreno/paths/code.h"

#define A6XX .alu_delay = 3, .other_delay = 6, .third_source_lag = 2

static const ChipRules chips[] = {
    {"a630", A6XX},
    {"a660", A6XX, .has_scalar_alu = true, .needs_predication_nops = true},
    {"a750", .alu_delay = 2, .other_delay = 5, .third_source_lag = 1, .has_scalar_alu = true,
     .needs_predication_nops = true, .flat_ei_erratum = true, .lone_alu_erratum = true},
};

Findings adreno_check_paths(Context *context, const uint8_t *bytes, size_t size)
{
    Elf elf = elf_read(context, bytes, size);
    AdrenoObject object;
    ENSURE(context, adreno_object_from_elf(context, &elf, &object));
    AdrenoCode code = {.object = &object};
    for (size_t i = 0; i < COUNT_OF(chips); i++)
        if (!strcmp(chips[i].name, object.chip->name))
            code.rules = &chips[i];
    ENSURE(context, code.rules);
    adreno_decode_paths(&context->scratch, &code);
    if (!code.paths.count)
        fail(context, STATUS_INVALID, "the object has no instructions");
    adreno_check_parking(&code);
    adreno_check_hazards(&code);
    return paths_findings(&code.paths);
}
