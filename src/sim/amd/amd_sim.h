/* The strict simulator of AMD machine code. docs/amd-simulator.md says what it checks. */
#ifndef SHOAL_SIM_AMD_AMD_SIM_H
#define SHOAL_SIM_AMD_AMD_SIM_H

#include "sim/device.h"

/* Takes an object of shoal's, or any HSA code object. */
Program *amd_program_load(Context *context, const uint8_t *bytes, size_t size);

#endif
