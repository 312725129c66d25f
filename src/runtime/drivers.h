/* The driver of each family. Both load an ELF object, whose bytes must outlive the program. */
#ifndef SHOAL_RUNTIME_DRIVERS_H
#define SHOAL_RUNTIME_DRIVERS_H

#include "runtime/runtime.h"

/* Takes an object of shoal's, or any HSA code object. */
Program *amd_program_load(Context *context, const uint8_t *bytes, size_t size);
Program *adreno_program_load(Context *context, const uint8_t *bytes, size_t size);

#endif
