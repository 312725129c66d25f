/* Writing Adreno's descriptors, in the context's scratch arena. */
#ifndef SHOAL_RUNTIME_ADRENO_DESCRIPTORS_H
#define SHOAL_RUNTIME_ADRENO_DESCRIPTORS_H

#include "sim/adreno/adreno.h"

DescriptorWords adreno_uniform_buffer_descriptor(uint64_t address, uint64_t size);
/* Lays out what the launch binds, as the object's interface says. `sets` starts as zero. */
void adreno_write_sets(Context *context, const AdrenoObject *object, const Launch *launch,
                       DescriptorTable sets[MAX_SETS]);

#endif
