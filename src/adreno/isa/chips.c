/* The capability rows. They come from Mesa's freedreno_devices.py and ir3_compiler.c, not from hardware. */
#include "adreno/isa/chips.h"

#define SINCE_A660                                                                                           \
    .buffer_element_bytes = 2, .has_storage_16bit = true, .has_scalar_alu = true, .has_sad = true,           \
    .has_getfiberid = true, .has_quad_operations = true, .has_dot_product = true,                            \
    .has_buffer_offsets = true, .predication_needs_nops = true
#define GENERATION_6                                                                                         \
    .generation = 6, .compute_const_vec4s = 256, .descriptor_sets = 5, .alu_delay = 3, .other_delay = 6,     \
    .third_source_lag = 2

const AdrenoChip adreno_chips[ADRENO_CHIP_COUNT] = {
    {"a630", GENERATION_6, .register_file = 96, .buffer_element_bytes = 4},
    {"a660", GENERATION_6, SINCE_A660, .register_file = 64},
    {"a750", SINCE_A660, .generation = 7, .register_file = 96, .compute_const_vec4s = 512,
     .descriptor_sets = 8, .alu_delay = 2, .other_delay = 5, .third_source_lag = 1, .all_cat3_lag = true,
     .has_storage_8bit = true, .has_signed_dot = true, .has_64bit_atomics = true, .has_early_preamble = true,
     .has_alias = true, .preamble_loads_consts = true},
};

const AdrenoChip *adreno_find_chip(const char *name)
{
    for (size_t i = 0; i < ADRENO_CHIP_COUNT; i++)
        if (strcmp(adreno_chips[i].name, name) == 0)
            return &adreno_chips[i];
    return NULL;
}
