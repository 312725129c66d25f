/* The device's 48-bit address space. Only allocated regions can be reached, and unmapped gaps lie between
 * them, so no address that a shader makes up can touch other host memory. */
#ifndef SHOAL_SIM_MEMORY_H
#define SHOAL_SIM_MEMORY_H

#include "support/context.h"

#define MEMORY_ADDRESS_MASK UINT64_C(0xffffffffffff)

typedef struct Region {
    uint64_t address, size;
    uint8_t *bytes;
    const char *name;
    bool transient; /* allocated during a launch, and gone when it ends */
} Region;

typedef struct Memory {
    Context *context;
    VEC(Region) regions; /* by address */
    uint32_t last_found;
    bool transient; /* whether new regions are; their bytes then come from the scratch arena */
} Memory;

/* Returns the address of `size` zero bytes: aligned to 64 KiB, above 4 GiB, and not across a 4 GiB line.
 * `name` is kept, for messages. */
uint64_t memory_allocate(Memory *memory, uint64_t size, const char *name);
/* The same, in the 4 GiB window whose addresses have `high` as their upper half (of which 16 bits count). */
uint64_t memory_allocate_in(Memory *memory, uint32_t high, uint64_t size, const char *name);
void memory_drop_transient(Memory *memory);

/* The region that holds an address, or NULL. Here and below, bits above the 48th are ignored. */
const Region *memory_region(Memory *memory, uint64_t address);
/* The host bytes of a range, or NULL unless one region holds all of it. */
uint8_t *memory_find(Memory *memory, uint64_t address, uint64_t size);

#endif
