/* Operations across lanes. */
#ifndef SHOAL_AMD_SELECT_SUBGROUPS_H
#define SHOAL_AMD_SELECT_SUBGROUPS_H

#include "amd/select/selector.h"

void amd_select_subgroup(Selector *s, Instr *instr);
void amd_select_derivative(Selector *s, Instr *instr);
AmdOperand amd_lane_index(Selector *s, AmdOperand mask); /* how many bits of `mask` are below the lane */
AmdOperand amd_move_lanes(Selector *s, AmdOperand value, unsigned dpp_control);
AmdOperand amd_derivative(Selector *s, AmdOperand value, unsigned bits, bool vertical, bool fine);

#endif
