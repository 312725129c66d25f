/* The one place where generic blocks are joined into constructs, for the builder and the text parser. */
#ifndef SHOAL_IR_STRUCTURE_H
#define SHOAL_IR_STRUCTURE_H

#include "ir/ir.h"

/* Makes the edges into `block`, its construct and its depth, from its kind and the blocks before it. */
void ir_link_block(Shader *shader, Block *block);

/* Whether what `def` defines is still inside its construct, and arm, at the later block `at`. */
static inline bool ir_in_scope(const Block *def, const Block *at)
{
    const Construct *within = def->within;
    if (!within)
        return true;
    const Block *end = within->second && !def->in_else ? within->second : within->after;
    return !end || at->index < end->index;
}

#endif
