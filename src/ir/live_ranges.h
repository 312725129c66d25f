/* Where one variable is live, as ranges of blocks. The cost depends on the blocks that mention the variable
 * and on how deeply they nest, and not on how many it merely lives through. For whole sets, see liveness.h.
 */
#ifndef SHOAL_IR_LIVE_RANGES_H
#define SHOAL_IR_LIVE_RANGES_H

#include "ir/ir.h"

/* What a block does with a variable. Blocks are given by their index. */
typedef struct Mention {
    uint32_t block;
    bool reads_first; /* an upward-exposed use */
    bool writes;
    bool is_live_out; /* a result of live_ranges_find() */
} Mention;

typedef struct LiveRange {
    uint32_t first, last;
} LiveRange;

typedef struct RangeFinder {
    Shader *shader;
    Cfg cfg;
    struct FlowNode *nodes;
    uint32_t *worklist, stamp;

    /* The results for the latest variable, in no order. */
    struct {
        LiveRange *items;
        uint32_t count;
    } live_out;
    uint32_t last_live_out; /* the highest block of those */
    struct {
        uint32_t *items;
        uint32_t count;
    } dead_on_entry; /* the blocks that it is not live into, though it is live out of the fork before them */
} RangeFinder;

/* It sets itself up in the scratch arena, which must not be rewound past that while it is in use. */
void live_ranges_start(RangeFinder *finder, Shader *shader, Cfg cfg);
/* `mentions` has each block at most once, the latest first. Fails if a read has no write on some path. */
void live_ranges_find(RangeFinder *finder, Mention *mentions, uint32_t count);

#endif
