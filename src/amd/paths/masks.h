/* A symbolic analysis of EXEC: follows sets of lanes through the scalar logic that computes lane masks.
 *
 *     s_and_saveexec_b64 s[0:1], vcc
 *     buffer_load_dword v1, ...            its lanes have s[0:1] = 1 and exec = 1
 *     s_andn2_b64 exec, s[0:1], exec       and now exec = 0,
 *     v_mov_b32 v1, 0                      so this does not touch them
 *
 * A comparison gives any bit in an active lane and 0 in the others; all else that is not bitwise gives any
 * bit. So a set holds every lane that can be in it, in loops too. */
#ifndef SHOAL_AMD_PATHS_MASKS_H
#define SHOAL_AMD_PATHS_MASKS_H

#include "amd/paths/code.h"

typedef struct Masks Masks;

Masks *amd_find_masks(AmdCode *code);

/* Brings the lanes of all that is pending or started past an instruction. */
void amd_step_masks(const Masks *masks, Walk *walk, uint32_t at);
/* Likewise along an edge, which drops the lanes that would have made the branch go the other way. */
void amd_follow_masks(const Masks *masks, Walk *walk, const Edge *edge);
/* Lanes of which the wave has at least one if it takes the edge, or NO_LANE if it says nothing. */
LaneSet amd_lanes_proven(const Masks *masks, const Edge *edge);

#endif
