/* Dead-code elimination by use lists alone, for a pass that leaves no dead cycle of phis or empty construct.
 */
#ifndef SHOAL_IR_UNUSED_H
#define SHOAL_IR_UNUSED_H

#include "ir/ir.h"

static inline void ir_remove_unused(Shader *shader)
{
    IR_FOR_BLOCKS_REVERSE (block, shader)
        IR_FOR_INSTRS_REVERSE (instr, block)
            if (instr->dest_count && !instr->dests->uses && ir_is_dead(shader, instr))
                ir_remove(instr);
}

#endif
