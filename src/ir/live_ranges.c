/* Liveness by path exploration (Brandner et al., "Computing Liveness Sets for SSA-Form Programs"), which
 * bypasses single-entry, single-exit regions.
 *
 * A variable walks up from the blocks that read it to those that write it. If it is live at the exit of a
 * region that does not mention it, it is live in all of the region, and the walk goes on from the entry.
 * Regions in sequence form a chain, which skew-binary jump pointers climb in logarithmic time.
 *
 *     0: x = ...      1: if ... 4: merge      5: loop ... 9: exit      10: use x
 *
 * Here x goes from 10 to 0 in one climb, and is live out of the one range 0 to 9. */
#include "ir/live_ranges.h"

typedef struct FlowNode {
    const Edges *edges;
    /* The entry of the smallest region that this block is the exit of, or else the block itself; one further
     * up the same chain; and how many regions the chain has up to here. */
    uint32_t entry, jump, depth;
    uint32_t sibling;                   /* the other way out of the fork that leads here, or 0 */
    uint32_t live_in, live_out, writes; /* the stamp of the latest variable of which that was so */
} FlowNode;

static uint32_t climb(const FlowNode *nodes, uint32_t block, uint32_t lowest)
{
    while (nodes[block].depth && nodes[block].entry >= lowest)
        block = nodes[block].jump >= lowest ? nodes[block].jump : nodes[block].entry;
    return block;
}

static bool leads_only_within(const Edges *edges, uint32_t first, uint32_t last)
{
    for (unsigned s = 0; s < 2 && edges->succs[s]; s++) {
        if (edges->succs[s]->index < first || edges->succs[s]->index > last)
            return false;
    }
    return true;
}

/* Lowers *entry to the block's predecessors. Returns false if one lies at or beyond `exit`. */
static bool take_in_preds(const Edges *edges, uint32_t *entry, uint32_t exit)
{
    for (uint32_t i = 0; i < edges->preds.count; i++) {
        if (edges->preds.items[i]->index >= exit)
            return false;
        *entry = MIN(*entry, edges->preds.items[i]->index);
    }
    return true;
}

/* Grows the region upward until no edge crosses its border. Returns `exit` if that cannot be. */
static uint32_t find_region_entry(const FlowNode *nodes, uint32_t exit)
{
    uint32_t entry = exit;
    if (!take_in_preds(nodes[exit].edges, &entry, exit) || entry == exit)
        return exit;
    for (uint32_t inner = exit - 1; inner > entry;) {
        const Edges *edges = nodes[inner].edges;
        if (!leads_only_within(edges, 1, exit) || !take_in_preds(edges, &entry, exit))
            return exit;
        for (unsigned s = 0; s < 2 && edges->succs[s]; s++)
            entry = MIN(entry, edges->succs[s]->index - 1);
        inner = nodes[inner].depth ? climb(nodes, inner, entry) : inner - 1;
    }
    return leads_only_within(nodes[entry].edges, entry + 1, exit) ? entry : exit;
}

void live_ranges_start(RangeFinder *finder, Shader *shader, Cfg cfg)
{
    Arena *arena = &shader->context->scratch;
    FlowNode *nodes = RAW_ARRAY(arena, FlowNode, shader->block_count);
    *finder = (RangeFinder){.shader = shader, .cfg = cfg, .nodes = nodes};
    finder->worklist = RAW_ARRAY(arena, uint32_t, shader->block_count);
    finder->live_out.items = RAW_ARRAY(arena, LiveRange, shader->block_count);
    finder->dead_on_entry.items = RAW_ARRAY(arena, uint32_t, shader->block_count);
    IR_FOR_BLOCKS (block, shader) {
        FlowNode *node = &nodes[block->index];
        *node = (FlowNode){.edges = &block->edges[cfg], .jump = block->index};
        if (node->edges->preds.count == 1) {
            Block *const *succs = node->edges->preds.items[0]->edges[cfg].succs;
            node->sibling = succs[1] ? succs[succs[0] == block]->index : 0;
        }
        node->entry = find_region_entry(nodes, block->index);
        if (node->entry == block->index)
            continue;
        const FlowNode *entry = &nodes[node->entry];
        const FlowNode *far = &nodes[entry->jump];
        node->depth = entry->depth + 1;
        node->jump =
            entry->depth - far->depth == far->depth - nodes[far->jump].depth ? far->jump : node->entry;
    }
}

/* The latest block before `block` that mentions the variable, or 0. */
static uint32_t mention_before(const Mention *mentions, uint32_t count, uint32_t block)
{
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (mentions[middle].block >= block)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? mentions[low].block : 0;
}

/* The state of one search, apart from the finder so that it can stay in registers. */
typedef struct RangeSearch {
    FlowNode *nodes;
    uint32_t stamp, last_live_out;
    uint32_t *pending;
    LiveRange *live_out;
} RangeSearch;

static inline void mark_live_in(RangeSearch *search, uint32_t block)
{
    search->nodes[block].live_in = search->stamp;
    *search->pending++ = block;
}

static inline void mark_live_out(RangeSearch *search, uint32_t first, uint32_t last)
{
    FlowNode *node = &search->nodes[first];
    if (node->live_out == search->stamp)
        return;
    node->live_out = search->stamp;
    *search->live_out++ = (LiveRange){first, last};
    search->last_live_out = MAX(search->last_live_out, last);
    if (node->writes != search->stamp && node->live_in != search->stamp)
        mark_live_in(search, first);
}

void live_ranges_find(RangeFinder *finder, Mention *mentions, uint32_t count)
{
    FlowNode *nodes = finder->nodes;
    uint32_t stamp = ++finder->stamp;
    RangeSearch search = {nodes, stamp, 0, finder->worklist, finder->live_out.items};
    uint32_t *siblings = finder->dead_on_entry.items;
    uint32_t sibling_count = 0;
    for (const Mention *mention = mentions; mention < mentions + count; mention++) {
        if (mention->writes)
            nodes[mention->block].writes = stamp;
        if (mention->reads_first)
            mark_live_in(&search, mention->block);
    }
    while (search.pending > finder->worklist) {
        uint32_t block = *--search.pending;
        const FlowNode *node = &nodes[block];
        uint32_t entry = node->depth ? climb(nodes, block, mention_before(mentions, count, block)) : block;
        if (entry != block) {
            mark_live_out(&search, entry, block - 1);
            continue;
        }
        const Edges *edges = node->edges;
        if (!edges->preds.count)
            fail(finder->shader->context, STATUS_INTERNAL,
                 "a value is live into block %u, which nothing leads to", block);
        for (uint32_t i = 0; i < edges->preds.count; i++)
            mark_live_out(&search, edges->preds.items[i]->index, edges->preds.items[i]->index);
        if (node->sibling)
            siblings[sibling_count++] = node->sibling;
    }
    for (Mention *mention = mentions; mention < mentions + count; mention++)
        mention->is_live_out = nodes[mention->block].live_out == stamp;
    finder->live_out.count = (uint32_t)(search.live_out - finder->live_out.items);
    finder->last_live_out = search.last_live_out;
    finder->dead_on_entry.count = 0;
    for (uint32_t i = 0; i < sibling_count; i++) {
        if (nodes[siblings[i]].live_in != stamp)
            siblings[finder->dead_on_entry.count++] = siblings[i];
    }
}
