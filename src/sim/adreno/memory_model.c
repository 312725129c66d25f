/* Which caches each access goes through, and what fences do. docs/adreno-simulator.md gives the sources.
 *
 * UCHE is the point of coherence, and the port stands for it. Where Mesa does not say what the chip does, the
 * model is the weakest under which Mesa's own sequences are right. */
#include "sim/adreno/memory_access.h"

enum { CACHE_TEXTURE = 1 << 0, CACHE_CONSTANT = 1 << 1, CACHE_CCHE = 1 << 2 };

enum {
    /* The texture and constant paths see no store in flight, not even their own wave's. */
    READ_ONLY_UNIT = MAX_WAVES,
    /* CCHE loses a line now and then, so that a loop that polls it with no ccinv ends. */
    EVICTION_ODDS = 8,
};

/* Stores by address and by descriptor are fenced apart, so the port knows each wave as two. */
static unsigned stream_of(const Wave *wave, Path path)
{
    return 2 * wave->index + (path == PATH_UAV);
}

Route route_of(Wave *wave, Path path)
{
    Core *host = wave->core->host;
    Route route = {wave->device, host->port};
    if (path == PATH_TEXTURE || path == PATH_CONSTANT) {
        route.through = path == PATH_TEXTURE ? CACHE_TEXTURE : CACHE_CONSTANT;
        route.unit = READ_ONLY_UNIT;
        return route;
    }
    route.unit = (uint8_t)wave->index;
    route.wave = (uint8_t)stream_of(wave, path);
    route.ticket = ++wave->stores;
    if (!wave->code->chip->has_cche)
        return route;
    if (wave->op->traits & TRAIT_COHERENT_LOAD && random_below(&host->random, EVICTION_ODDS))
        route.through = CACHE_CCHE;
    else
        route.evicts = CACHE_CCHE;
    return route;
}

/* The next instruction waits for a fence, so it takes effect at once. */
void execute_fence(Wave *wave)
{
    const Op *op = wave->op;
    MemoryPort *port = wave->core->host->port;
    if (op->opcode == ADRENO_FENCE)
        land_local_stores(wave);
    if (!port)
        return;
    if (op->opcode == ADRENO_CCINV)
        port_invalidate(port, CACHE_CCHE);
    if (op->opcode != ADRENO_FENCE || !(op->flags & ADRENO_FLAG_GLOBAL))
        return;
    port_complete_stores(port, stream_of(wave, PATH_GLOBAL), wave->stores);
    /* Mesa drops .l only beside a ccinv, and .r with it. */
    if (op->flags & ADRENO_FLAG_LOCAL || !(op->flags & ADRENO_FLAG_READ))
        port_complete_stores(port, stream_of(wave, PATH_UAV), wave->stores);
}
