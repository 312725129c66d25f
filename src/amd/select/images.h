/* Sampling, image access and queries. */
#ifndef SHOAL_AMD_SELECT_IMAGES_H
#define SHOAL_AMD_SELECT_IMAGES_H

#include "amd/select/selector.h"

void amd_select_image(Selector *s, Instr *instr);

#endif
