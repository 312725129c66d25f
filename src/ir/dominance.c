/* Dominators of a reducible graph whose blocks are listed in order: one forward walk, as back edges
 * cannot change them (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm"). */
#include "ir/ir.h"

static Block *common_dominator(Block *a, Block *b, Cfg cfg)
{
    while (a != b) {
        if (a->index > b->index)
            a = a->edges[cfg].idom;
        else
            b = b->edges[cfg].idom;
    }
    return a;
}

void ir_find_dominators(Shader *shader, Cfg cfg)
{
    IR_FOR_BLOCKS (block, shader) {
        Edges *edges = &block->edges[cfg];
        Block *idom = NULL;
        /* Latest first, so that a chain of breaks is climbed once. */
        for (uint32_t i = edges->preds.count; i--;) {
            Block *pred = edges->preds.items[i];
            if (pred->index < block->index && (pred == shader->first || pred->edges[cfg].idom))
                idom = idom ? common_dominator(idom, pred, cfg) : pred;
        }
        edges->idom = idom;
        edges->dom_last = 1;
    }
    /* `dom_last` first counts the subtree, then is the last number given out within it. */
    IR_FOR_BLOCKS_REVERSE (block, shader) {
        Edges *edges = &block->edges[cfg];
        if (edges->idom)
            edges->idom->edges[cfg].dom_last += edges->dom_last;
    }
    uint32_t next_root = 0;
    IR_FOR_BLOCKS (block, shader) {
        Edges *edges = &block->edges[cfg];
        uint32_t size = edges->dom_last;
        if (edges->idom) {
            edges->dom_first = edges->idom->edges[cfg].dom_last + 1;
            edges->idom->edges[cfg].dom_last += size;
        } else {
            edges->dom_first = next_root;
            next_root += size;
        }
        edges->dom_last = edges->dom_first;
    }
}
