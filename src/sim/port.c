/* Loads through stale caches, atomics, and telling when a workgroup waits for another. */
#include "sim/port_state.h"

#include "support/bits.h"

enum {
    /* Where nothing has been stored a load reads memory, and leaves only its first lines in the caches. */
    LINES_REMEMBERED = 4,
    /* A workgroup is taken to be spinning once it has looked this often at one address, or at any. */
    POLLS_OF_ONE_ADDRESS = 64,
    POLLS_OF_ANY_ADDRESS = 1 << 14,
};

#define GENERATION (MEMORY_ADDRESS_MASK + 1)
/* In a tag: the line is still as memory has it, and has not been copied. Most workgroups end before memory
 * changes. */
#define BORROWED UINT64_C(1)
#define FOR_CACHES(cache, port, mask)                                                                        \
    for (unsigned left_ = (mask); left_; left_ &= left_ - 1)                                                 \
        for (Cache *cache = &(port)->caches[lowest_bit(left_)]; cache; cache = NULL)

MemoryPort *port_new(Arena *arena)
{
    MemoryPort *port = NEW(arena, MemoryPort);
    port->staged = arena_raw(arena, (size_t)(STAGED_LINES + PORT_CACHES * CACHE_LINES) * LINE_BYTES);
    for (size_t i = 0; i < PORT_CACHES; i++)
        port->caches[i].lines = port->staged + STAGED_LINES + i * CACHE_LINES;
    return port;
}

static void empty_caches(MemoryPort *port, unsigned caches)
{
    FOR_CACHES (cache, port, caches) {
        cache->generation += GENERATION;
        if (!cache->generation) {
            memset(cache->tags, 0, sizeof(cache->tags));
            cache->generation = GENERATION;
        }
    }
}

void port_open(MemoryPort *port, StoreBuffer *stores)
{
    port->stores = stores;
    port->communicates = port->changed_memory = port->has_borrowed = false;
    port->looks = 0;
    memset(port->polled, 0, sizeof(port->polled));
    empty_caches(port, low_mask(PORT_CACHES));
    store_buffer_restart(stores);
}

/* Regions start at round addresses, so their first lines are spread apart. */
static unsigned place_of(uint64_t line)
{
    return (line / LINE_BYTES + (line >> 20) * 21) % CACHE_LINES;
}

static void note_look(MemoryPort *port)
{
    if (++port->looks < POLLS_OF_ANY_ADDRESS)
        return;
    port->looks = 0;
    port->communicates = true;
}

bool port_note_poll(MemoryPort *port, uint64_t address)
{
    PolledAddress *polled = &port->polled[(address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % POLLED_ADDRESSES];
    if (polled->address != address)
        *polled = (PolledAddress){address};
    port->communicates |= ++polled->count > POLLS_OF_ONE_ADDRESS;
    note_look(port);
    return port->communicates;
}

void port_note_change(MemoryPort *port)
{
    port->changed_memory = true;
}

void port_invalidate(MemoryPort *port, unsigned caches)
{
    empty_caches(port, caches);
    note_look(port);
}

static bool holds(const Cache *cache, unsigned place, uint64_t line)
{
    return (cache->tags[place] & ~BORROWED) == (line | cache->generation);
}

static void evict(const Route *route, uint64_t line)
{
    unsigned place = place_of(line);
    FOR_CACHES (cache, route->port, route->evicts)
        if (holds(cache, place, line))
            cache->tags[place] = 0;
}

static void fill(MemoryPort *port, unsigned caches, uint64_t line, const uint8_t *bytes)
{
    unsigned place = place_of(line);
    FOR_CACHES (cache, port, caches) {
        if (holds(cache, place, line))
            continue;
        cache->tags[place] = line | cache->generation;
        memcpy(cache->lines[place], bytes, LINE_BYTES);
    }
}

/* For lines that nothing has stored to, so that any copy in a cache is the same. */
static void borrow(MemoryPort *port, unsigned caches, uint64_t first, uint64_t lines)
{
    port->has_borrowed = true;
    FOR_CACHES (cache, port, caches)
        for (uint64_t line = first; line < first + lines * LINE_BYTES; line += LINE_BYTES)
            cache->tags[place_of(line)] = line | cache->generation | BORROWED;
}

void port_pause(MemoryPort *port, Memory *memory)
{
    FOR_CACHES (cache, port, port->has_borrowed ? low_mask(PORT_CACHES) : 0) {
        for (unsigned place = 0; place < CACHE_LINES; place++) {
            uint64_t line = cache->tags[place] & MEMORY_ADDRESS_MASK & ~BORROWED;
            if (cache->tags[place] != (line | cache->generation | BORROWED))
                continue;
            cache->tags[place] &= ~BORROWED;
            memcpy(cache->lines[place], memory_find(memory, line, 1), LINE_BYTES);
        }
    }
    port->has_borrowed = false;
}

static void read_line(const Route *route, const Region *region, uint64_t line, uint8_t *bytes)
{
    MemoryPort *port = route->port;
    unsigned place = place_of(line), missed = 0;
    const uint8_t *in_memory = region->bytes + (line - region->address);
    evict(route, line);
    FOR_CACHES (cache, port, route->through) {
        if (holds(cache, place, line)) {
            memcpy(bytes, cache->tags[place] & BORROWED ? in_memory : cache->lines[place], LINE_BYTES);
            fill(port, missed, line, bytes);
            return;
        }
        missed |= 1u << (cache - port->caches);
    }
    memcpy(bytes, in_memory, LINE_BYTES);
    /* A line that lacks a store in flight must not be kept where the unit that made the store would find it.
     */
    if (store_buffer_overlay(port->stores, line, route->unit, bytes))
        fill(port, missed, line, bytes);
}

/* Whether this launch may have stored to any line of the range. */
static bool may_be_stored_to(const Route *route, const Region *region, uint64_t address, uint64_t size)
{
    return bounds_meet(region->changed_bounds, address, size) ||
           (route->port && store_buffer_may_touch(route->port->stores, region, address, size));
}

const uint8_t *port_view(const Route *route, uint64_t address, uint64_t size)
{
    address &= MEMORY_ADDRESS_MASK;
    const Region *region = memory_region(&route->device->memory, address);
    if (!region || size > region->size - (address - region->address))
        return NULL;
    const uint8_t *bytes = region->bytes + (address - region->address);
    MemoryPort *port = route->port;
    if (!port)
        return bytes;
    if (!route->through)
        port_note_poll(port, address);
    uint64_t skipped = address % LINE_BYTES, first = address - skipped;
    uint64_t lines = (skipped + size + LINE_BYTES - 1) / LINE_BYTES;
    if (!may_be_stored_to(route, region, address, size)) {
        lines = MIN(lines, LINES_REMEMBERED);
        if (!port->is_exclusive)
            borrow(port, route->through, first, lines);
        for (uint64_t at = 0; port->is_exclusive && at < lines * LINE_BYTES; at += LINE_BYTES)
            fill(port, route->through, first + at, bytes - skipped + at);
        return bytes;
    }
    if (lines > STAGED_LINES)
        return NULL;
    for (uint64_t i = 0; i < lines; i++)
        read_line(route, region, first + i * LINE_BYTES, port->staged[i]);
    return (const uint8_t *)port->staged + skipped;
}

const uint8_t *port_load(const Route *route, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = port_view(route, address, size);
    if (!bytes)
        device_outside_memory(route->device, address, size);
    return bytes;
}

static Region *region_of(Device *device, uint64_t address, uint64_t size)
{
    Region *region = memory_region(&device->memory, address);
    if (!region || size > region->size - (address - region->address))
        device_outside_memory(device, address, size);
    return region;
}

void port_store(const Route *route, uint64_t address, const void *bytes, uint64_t size)
{
    address &= MEMORY_ADDRESS_MASK;
    Region *region = region_of(route->device, address, size);
    if (!route->port) {
        memcpy(region->bytes + (address - region->address), bytes, size);
        return;
    }
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = address + done;
        part = MIN(size - done, LINE_BYTES - at % LINE_BYTES);
        store_buffer_add(route->port->stores, route, region, at, (const uint8_t *)bytes + done,
                         (unsigned)part);
        evict(route, at - at % LINE_BYTES);
    }
}

void port_complete_stores(MemoryPort *port, unsigned wave, uint64_t ticket)
{
    store_buffer_complete(port->stores, wave, ticket);
}

/* Two workgroups that each complete a store, and then load what the other stored, may not both miss it. So
 * such a load waits until the store is in memory. */
bool port_ready(MemoryPort *port, PortNeed need)
{
    if (need == NEED_COHERENT_LOAD && !port->stores->has_completed)
        return true;
    port->communicates = true;
    return port->is_exclusive;
}

uint64_t port_begin_atomic(const Route *route, uint64_t address, unsigned size)
{
    address &= MEMORY_ADDRESS_MASK;
    const Region *region = region_of(route->device, address, size);
    ENSURE(route->device->context, !route->port || route->port->is_exclusive);
    for (uint64_t line = address - address % LINE_BYTES; route->port && line < address + size;
         line += LINE_BYTES) {
        route->port->changed_memory |= store_buffer_commit_line(route->port->stores, route->device, line);
        evict(route, line);
    }
    uint64_t value = 0;
    memcpy(&value, region->bytes + (address - region->address), size);
    return value;
}

void port_end_atomic(const Route *route, uint64_t address, unsigned size, uint64_t value)
{
    address &= MEMORY_ADDRESS_MASK;
    Region *region = region_of(route->device, address, size);
    uint64_t offset = address - region->address;
    if (!memcmp(region->bytes + offset, &value, size))
        return;
    memcpy(region->bytes + offset, &value, size);
    if (!route->port)
        return;
    route->port->changed_memory = true;
    for (uint64_t dword = offset / 4; dword <= (offset + size - 1) / 4; dword++)
        memory_note_change(&route->device->memory, region, region->address + dword / LINE_DWORDS * LINE_BYTES,
                           1u << dword % LINE_DWORDS);
}

bool port_is_changed(const Route *route, uint64_t address)
{
    address &= MEMORY_ADDRESS_MASK & ~UINT64_C(3);
    const Region *region = memory_region(&route->device->memory, address);
    if (!region)
        return false;
    uint64_t offset = address - region->address;
    if (region->changed && region->changed[offset / LINE_BYTES] >> offset / 4 % LINE_DWORDS & 1)
        return true;
    return route->port && store_buffer_may_touch(route->port->stores, region, address, 4) &&
           store_buffer_changes_dword(route->port->stores, address);
}

uint32_t port_changed_dwords(const Route *route, uint64_t address, unsigned count)
{
    const Region *region = memory_region(&route->device->memory, address);
    uint32_t changed = 0;
    if (!region || !may_be_stored_to(route, region, address & MEMORY_ADDRESS_MASK & ~UINT64_C(3), 4 * count))
        return 0;
    for (unsigned i = 0; i < count; i++)
        changed |= (uint32_t)port_is_changed(route, address + 4 * i) << i;
    return changed;
}
