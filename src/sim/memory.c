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

/* Mappings lie apart from the windows that drivers ask for. */
#define FIRST_MAPPED UINT64_C(0x010000000000)
#define END_OF_MAPPED UINT64_C(0x700000000000)

static bool is_mapped_address(uint64_t address)
{
    return address >= FIRST_MAPPED && address < END_OF_MAPPED;
}

uint64_t memory_allocate(Memory *memory, uint64_t size, const char *name)
{
    return memory_allocate_in(memory, DEFAULT_WINDOW, size, name);
}

/* How many regions start at or before `address`. */
static uint32_t regions_up_to(const Region *regions, uint32_t count, uint64_t address)
{
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (regions[middle].address <= address)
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
    uint32_t at = regions_up_to(memory->regions.items, memory->regions.count, last);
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
    memory->last_found = NULL;
    return address;
}

static bool make_room(Mappings *mappings)
{
    if (mappings->count < mappings->capacity)
        return true;
    uint32_t capacity = MAX(2 * mappings->capacity, 16);
    Region *regions = realloc(mappings->regions, capacity * sizeof(Region));
    if (!regions)
        return false;
    mappings->regions = regions;
    mappings->capacity = capacity;
    return true;
}

uint64_t memory_map(Memory *memory, void *bytes, uint64_t size, const char *name)
{
    if (!memory->mappings && !(memory->mappings = calloc(1, sizeof(Mappings))))
        return 0;
    Mappings *mappings = memory->mappings;
    memory->last_found = NULL;
    if (!make_room(mappings))
        return 0;
    uint64_t address = mappings->next_address, span = (size / REGION_GAP + 2) * REGION_GAP;
    uint32_t at;
    for (;;) {
        if (!is_mapped_address(address) || !is_mapped_address(address + span))
            address = FIRST_MAPPED;
        at = regions_up_to(mappings->regions, mappings->count, address + span - 1);
        const Region *before = at ? &mappings->regions[at - 1] : NULL;
        if (!before || before->address + before->size + REGION_GAP <= address)
            break;
        address = ((before->address + before->size) / REGION_GAP + 2) * REGION_GAP;
    }
    Region *slot = &mappings->regions[at];
    memmove(slot + 1, slot, (mappings->count++ - at) * sizeof(Region));
    *slot = (Region){address, size, bytes, name};
    mappings->next_address = address + span;
    return address;
}

void memory_unmap(Memory *memory, uint64_t address)
{
    Mappings *mappings = memory->mappings;
    Region *slot = memory_region(memory, address);
    memmove(slot, slot + 1, (size_t)(mappings->regions + --mappings->count - slot) * sizeof(Region));
    memory->last_found = NULL;
}

void memory_release(Memory *memory)
{
    if (memory->mappings)
        free(memory->mappings->regions);
    free(memory->mappings);
    memory->mappings = NULL;
}

static void start_changes(Memory *memory, Region *region)
{
    region->changed = calloc(region->size / LINE_BYTES + 1, sizeof(uint16_t));
    if (!region->changed)
        fail(memory->context, STATUS_NO_MEMORY, "out of memory");
    if (memory->mappings && is_mapped_address(region->address)) {
        region->next_changed = memory->mappings->changed;
        memory->mappings->changed = region;
    }
}

void memory_note_change(Memory *memory, Region *region, uint64_t line, uint16_t dwords)
{
    if (!region->changed)
        start_changes(memory, region);
    region->changed[(line - region->address) / LINE_BYTES] |= dwords;
    bounds_add_line(&region->changed_bounds, line);
}

static void forget_changes(Region *region)
{
    free(region->changed);
    region->changed = NULL;
    region->changed_bounds = (LineBounds){0};
}

void memory_end_launch(Memory *memory)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < memory->regions.count; i++) {
        Region *region = &memory->regions.items[i];
        forget_changes(region);
        if (!region->transient)
            memory->regions.items[kept++] = *region;
    }
    memory->regions.count = kept;
    for (Mappings *mappings = memory->mappings; mappings && mappings->changed;
         mappings->changed = mappings->changed->next_changed)
        forget_changes(mappings->changed);
    memory->last_found = NULL;
    memory->transient = false;
}

Region *memory_region(Memory *memory, uint64_t address)
{
    address &= MEMORY_ADDRESS_MASK;
    Region *region = memory->last_found;
    if (region && address - region->address < region->size)
        return region;
    bool is_mapped = memory->mappings && is_mapped_address(address);
    Region *regions = is_mapped ? memory->mappings->regions : memory->regions.items;
    uint32_t before =
        regions_up_to(regions, is_mapped ? memory->mappings->count : memory->regions.count, address);
    if (!before)
        return NULL;
    region = memory->last_found = &regions[before - 1];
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
