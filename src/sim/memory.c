/* The device's address space. Regions stay sorted by address; a new one goes after the last in its window. */
#include "sim/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Regions start at multiples of this, with at least as much unmapped before them. */
    REGION_GAP = 1 << 20,
    /* Not zero, so that code which drops the upper half of an address is caught. */
    DEFAULT_WINDOW = 0x12,
};

uint64_t memory_allocate(Memory *memory, uint64_t size, const char *name)
{
    return memory_allocate_in(memory, DEFAULT_WINDOW, size, name);
}

/* How many regions start at or before `address`. */
static uint32_t regions_up_to(const Memory *memory, uint64_t address)
{
    uint32_t low = 0, high = memory->regions.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (memory->regions.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t memory_allocate_in(Memory *memory, uint32_t high, uint64_t size, const char *name)
{
    Context *context = memory->context;
    uint64_t address = (uint64_t)high << 32 & MEMORY_ADDRESS_MASK, last = address + UINT32_MAX;
    uint32_t at = regions_up_to(memory, last);
    if (at)
        address = MAX(address, memory->regions.items[at - 1].address + memory->regions.items[at - 1].size);
    address = (address / REGION_GAP + 2) * REGION_GAP;
    if (address > last || size > last - address)
        fail(context, STATUS_LIMIT, "%s (%" PRIu64 " bytes) does not fit the 4 GiB of device memory", name,
             size);

    uint64_t padded = (size + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    uint8_t *bytes = arena_zeroed(memory->transient ? &context->scratch : &context->arena, padded);
    Region region = {address, size, bytes, name, memory->transient};
    PUSH(&context->arena, memory->regions, region);
    Region *slot = &memory->regions.items[at];
    memmove(slot + 1, slot, (memory->regions.count - 1 - at) * sizeof(Region));
    *slot = region;
    return address;
}

uint16_t *memory_changes(Memory *memory, Region *region)
{
    if (!region->changed && !(region->changed = calloc(region->size / LINE_BYTES + 1, sizeof(uint16_t))))
        fail(memory->context, STATUS_NO_MEMORY, "out of memory");
    return region->changed;
}

void memory_end_launch(Memory *memory)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < memory->regions.count; i++) {
        Region *region = &memory->regions.items[i];
        free(region->changed);
        region->changed = NULL;
        if (!region->transient)
            memory->regions.items[kept++] = *region;
    }
    memory->regions.count = kept;
    memory->last_found = 0;
    memory->transient = false;
}

Region *memory_region(Memory *memory, uint64_t address)
{
    if (!memory->regions.count)
        return NULL;
    address &= MEMORY_ADDRESS_MASK;
    Region *region = &memory->regions.items[memory->last_found];
    if (address - region->address < region->size)
        return region;
    memory->last_found = MAX(regions_up_to(memory, address), 1) - 1;
    region = &memory->regions.items[memory->last_found];
    return address - region->address < region->size ? region : NULL;
}

uint8_t *memory_find(Memory *memory, uint64_t address, uint64_t size)
{
    const Region *region = memory_region(memory, address);
    if (!region)
        return NULL;
    uint64_t offset = (address & MEMORY_ADDRESS_MASK) - region->address;
    return size <= region->size - offset ? region->bytes + offset : NULL;
}
