/* The Adreno simulator: runs the instruction words of an object from its launch state alone, and stops
 * where hardware would silently go wrong. docs/adreno-simulator.md lists what it checks and assumes. */
#ifndef SHOAL_SIM_ADRENO_ADRENO_H
#define SHOAL_SIM_ADRENO_ADRENO_H

#include "adreno/isa/launch.h"
#include "sim/device.h"

/* Words are decoded and checked when it is launched. */
Program *adreno_program_from_elf(Context *context, const uint8_t *bytes, size_t size);

#endif
