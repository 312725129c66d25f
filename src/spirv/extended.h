/* The extended instruction sets, whose handlers are in glsl.c, amd_extensions.c and debug_lines.c. */
#ifndef SHOAL_SPIRV_EXTENDED_H
#define SHOAL_SPIRV_EXTENDED_H

#include "spirv/instructions.h"

typedef struct InstructionSet {
    const char *name;
    Handler *handler;
    bool is_prefix, makes_code, crosses_lanes;
} InstructionSet;

enum { EXTENDED_OPERANDS = 5 }; /* the word of an OpExtInst's first operand */

const InstructionSet *spv_instruction_set(Reader *r);        /* of the OpExtInst in hand */
const char *spv_string_operand(Reader *r, uint32_t operand); /* the text of the OpString that it names */
Handler spv_glsl, spv_amd_trinary_minmax, spv_amd_ballot, spv_amd_gcn, spv_amd_vertex_parameter,
    spv_debug_info;

#endif
