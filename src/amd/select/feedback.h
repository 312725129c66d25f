/* Transform feedback, which the vertex shader writes itself. */
#ifndef SHOAL_AMD_SELECT_FEEDBACK_H
#define SHOAL_AMD_SELECT_FEEDBACK_H

#include "amd/select/selector.h"

/* Where a wave's captures go. */
typedef struct Feedback {
    AmdOperand config, first_vertex;      /* as a legacy wave is launched with them */
    AmdOperand offsets[FEEDBACK_BUFFERS]; /* likewise, in dwords; a primitive shader's are in bytes */
    AmdOperand primitives;                /* how many of a primitive shader's fit */
} Feedback;

uint32_t amd_feedback_buffers(const Interface *interface); /* a bit for each */
/* The first thing that a primitive shader does. It changes EXEC. */
void amd_reserve_feedback(Selector *s, Feedback *feedback, AmdOperand group_info, AmdOperand primitive_count,
                          AmdOperand primitive);
/* Follows the exports of the vertices. It changes EXEC. */
void amd_write_feedback(Selector *s, const Feedback *feedback, AmdOperand (*outputs)[4]);
/* The primitive that each lane of a primitive shader was launched with. */
AmdOperand amd_recorded_primitive(Selector *s);

#endif
