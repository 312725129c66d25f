/* The descriptors of resources, and of push constants and constant data. */
#ifndef SHOAL_AMD_SELECT_DESCRIPTORS_H
#define SHOAL_AMD_SELECT_DESCRIPTORS_H

#include "amd/select/selector.h"

void amd_start_descriptors(Selector *s);
/* Those noted before the walk are loaded at the start of the shader, while there is room. */
void amd_note_descriptor(Selector *s, const Instr *def);
void amd_hoist_descriptors(Selector *s);
AmdOperand amd_descriptor(Selector *s, Value *handle);
/* For SPACE_PUSH or SPACE_CONSTANT; the data begins at byte `start`. */
AmdOperand amd_constant_buffer(Selector *s, Space space, uint32_t *start);

#endif
