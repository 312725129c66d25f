/* Vertex attributes, fetched and converted by the shader. */
#ifndef SHOAL_AMD_SELECT_ATTRIBUTES_H
#define SHOAL_AMD_SELECT_ATTRIBUTES_H

#include "amd/select/selector.h"

/* `used` has a bit for each component that is read, by location. `attributes` gets four components for each
 * location that has any. */
void amd_fetch_attributes(Selector *s, const uint32_t used[SLOT_LOCATIONS], AmdOperand vertex_index,
                          AmdOperand instance_index, AmdOperand *attributes[SLOT_LOCATIONS]);

#endif
