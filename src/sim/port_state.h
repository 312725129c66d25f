/* What a port holds, for the memory model and for those who schedule workgroups. */
#ifndef SHOAL_SIM_PORT_STATE_H
#define SHOAL_SIM_PORT_STATE_H

#include "sim/store_buffer.h"

enum { CACHE_LINES = 128, STAGED_LINES = 32, POLLED_ADDRESSES = 16 };

/* Direct-mapped. A tag is an address and, above it, the generation: so a new one empties the cache. */
typedef struct Cache {
    uint64_t generation, tags[CACHE_LINES];
    uint8_t (*lines)[LINE_BYTES];
} Cache;

typedef struct PolledAddress {
    uint64_t address, count;
} PolledAddress;

struct MemoryPort {
    StoreBuffer *stores;
    bool is_exclusive;   /* no other workgroup is running */
    bool communicates;   /* it has done something that needs that, or would like to */
    bool changed_memory; /* by an atomic */
    bool has_borrowed;   /* some lines are in a cache by their tags alone */
    uint32_t looks;      /* coherent loads and invalidations since it last communicated */
    PolledAddress polled[POLLED_ADDRESSES];
    Cache caches[PORT_CACHES];
    uint8_t (*staged)[LINE_BYTES];
};

MemoryPort *port_new(Arena *arena);
/* For a new workgroup or wave, with empty caches. */
void port_open(MemoryPort *port, StoreBuffer *stores);
/* Memory is about to change, and the workgroup will go on afterwards. */
void port_pause(MemoryPort *port, Memory *memory);

#endif
