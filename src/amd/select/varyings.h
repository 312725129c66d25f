/* What vertex and fragment shaders share: inputs and outputs travel as 32 bits. */
#ifndef SHOAL_AMD_SELECT_VARYINGS_H
#define SHOAL_AMD_SELECT_VARYINGS_H

#include "amd/select/selector.h"

AmdOperand amd_narrow_input(Selector *s, const Instr *instr, AmdOperand value);
AmdOperand amd_widen_output(Selector *s, const Instr *instr); /* may be SRC_UNDEF */
Instr *amd_export(Selector *s, unsigned target, const AmdOperand values[4]);

#endif
