/* Integer arithmetic, choices and changes of width. */
#ifndef SHOAL_AMD_SELECT_ALU_H
#define SHOAL_AMD_SELECT_ALU_H

#include "amd/select/selector.h"

void amd_select_alu(Selector *s, Instr *instr);

#endif
