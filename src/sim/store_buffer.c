/* A line remembers only its last store as being in flight. Those before it count as complete, which a chip
 * may make them at any time. */
#include "sim/store_buffer.h"

#include "sim/executor.h"
#include "support/bits.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 16, TICKET_STEP = 8, LANDING_ODDS = 8, LINES_FETCHED_AHEAD = 8 };

struct PendingLine {
    uint8_t bytes[LINE_BYTES];
    uint64_t address;
    Region *region;
    uint64_t written, in_flight; /* a bit for each byte */
    uint64_t ticket;
    uint32_t entry; /* in the table */
    uint8_t wave, unit;
};

void store_buffer_restart(StoreBuffer *buffer)
{
    buffer->regions = buffer->waves = 0;
    buffer->bounds = (LineBounds){0};
    buffer->has_completed = false;
}

void store_buffer_release(StoreBuffer *buffer)
{
    free(buffer->lines);
    free(buffer->table);
    free(buffer->tickets);
}

/* Where a line is in the table, or would be. */
static uint32_t entry_of(const StoreBuffer *buffer, uint64_t line)
{
    uint32_t mask = 2 * buffer->capacity - 1;
    uint32_t entry = (uint32_t)(line / LINE_BYTES * UINT64_C(0x9e3779b97f4a7c15) >> 36) & mask;
    while (buffer->table[entry] && buffer->lines[buffer->table[entry] - 1].address != line)
        entry = (entry + 1) & mask;
    return entry;
}

static PendingLine *find_line(const StoreBuffer *buffer, uint64_t line)
{
    uint32_t number = buffer->count ? buffer->table[entry_of(buffer, line)] : 0;
    return number ? &buffer->lines[number - 1] : NULL;
}

static void enter_lines(StoreBuffer *buffer)
{
    for (uint32_t i = 0; i < buffer->count; i++) {
        buffer->lines[i].entry = entry_of(buffer, buffer->lines[i].address);
        buffer->table[buffer->lines[i].entry] = i + 1;
    }
}

void store_buffer_reserve(StoreBuffer *buffer, Context *context, uint32_t count)
{
    if (count <= buffer->capacity)
        return;
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity < count)
        capacity *= 2;
    PendingLine *lines = realloc(buffer->lines, capacity * sizeof(PendingLine));
    if (lines)
        buffer->lines = lines;
    uint32_t *table = lines ? calloc(2 * (size_t)capacity, sizeof(uint32_t)) : NULL;
    if (!table)
        fail(context, STATUS_NO_MEMORY, "out of memory");
    free(buffer->table);
    buffer->table = table;
    buffer->capacity = capacity;
    enter_lines(buffer);
}

static PendingLine *line_for_store(StoreBuffer *buffer, Context *context, Region *region, uint64_t line)
{
    if (buffer->latest < buffer->count && buffer->lines[buffer->latest].address == line)
        return &buffer->lines[buffer->latest];
    uint32_t entry = buffer->capacity ? entry_of(buffer, line) : 0;
    if (buffer->count == buffer->capacity && !(buffer->capacity && buffer->table[entry])) {
        store_buffer_reserve(buffer, context, buffer->count + 1);
        entry = entry_of(buffer, line);
    }
    if (!buffer->table[entry]) {
        buffer->lines[buffer->count] = (PendingLine){.address = line, .region = region, .entry = entry};
        buffer->table[entry] = ++buffer->count;
        buffer->regions |= region_bit(region);
        bounds_add_line(&buffer->bounds, line);
    }
    buffer->latest = buffer->table[entry] - 1;
    return &buffer->lines[buffer->latest];
}

static void add_wave(StoreBuffer *buffer, Context *context, unsigned wave)
{
    if (wave >= buffer->ticket_capacity) {
        uint32_t capacity = (wave / TICKET_STEP + 1) * TICKET_STEP;
        WaveTickets *tickets = realloc(buffer->tickets, capacity * sizeof(WaveTickets));
        if (!tickets)
            fail(context, STATUS_NO_MEMORY, "out of memory");
        buffer->tickets = tickets;
        buffer->ticket_capacity = capacity;
    }
    buffer->tickets[wave].completed = 0;
    buffer->waves |= UINT64_C(1) << wave;
}

void store_buffer_add(StoreBuffer *buffer, const Route *route, Region *region, uint64_t address,
                      const uint8_t *bytes, unsigned size)
{
    unsigned offset = address % LINE_BYTES;
    if (!(buffer->waves >> route->wave & 1))
        add_wave(buffer, route->device->context, route->wave);
    PendingLine *line = line_for_store(buffer, route->device->context, region, address - offset);
    if (line->wave != route->wave || line->ticket != route->ticket || !line->written) {
        line->in_flight = 0;
        line->wave = route->wave;
        line->unit = route->unit;
        line->ticket = buffer->tickets[route->wave].issued = route->ticket;
    }
    uint64_t mask = low_mask(size) << offset;
    line->in_flight |= mask & ~line->written;
    line->written |= mask;
    if (size == sizeof(uint32_t))
        memcpy(line->bytes + offset, bytes, sizeof(uint32_t));
    else if (size == LINE_BYTES)
        memcpy(line->bytes, bytes, LINE_BYTES);
    else
        memcpy(line->bytes + offset, bytes, size);
}

void store_buffer_complete(StoreBuffer *buffer, unsigned wave, uint64_t ticket)
{
    WaveTickets *tickets = buffer->waves >> wave & 1 ? &buffer->tickets[wave] : NULL;
    if (!tickets || MIN(ticket, tickets->issued) <= tickets->completed)
        return;
    tickets->completed = MIN(ticket, tickets->issued);
    buffer->has_completed |= buffer->count != 0;
}

static uint64_t bytes_in_flight(const StoreBuffer *buffer, const PendingLine *line)
{
    return line->ticket > buffer->tickets[line->wave].completed ? line->in_flight : 0;
}

static uint16_t replace_line(uint8_t *restrict to, const uint8_t *restrict from)
{
    static const uint32_t bits[LINE_DWORDS] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                                               0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};
    uint32_t old[LINE_DWORDS], new[LINE_DWORDS], changed = 0;
    memcpy(old, to, LINE_BYTES);
    memcpy(new, from, LINE_BYTES);
#pragma GCC unroll 4 /* else it is unrolled before it can be vectorized */
    for (unsigned i = 0; i < LINE_DWORDS; i++)
        changed |= bits[i] & (0 - (uint32_t)(old[i] != new[i]));
    memcpy(to, from, LINE_BYTES);
    return (uint16_t)changed;
}

/* Copies the bytes of a mask, and returns a bit for each dword that this changed. */
static uint16_t merge_bytes(uint8_t *to, const uint8_t *from, uint64_t mask)
{
    uint32_t changed = 0;
    if (mask == UINT64_MAX)
        return replace_line(to, from);
    while (mask) {
        unsigned at = lowest_bit(mask) / 4 * 4;
        uint32_t old, new, spread = (uint32_t)(mask >> at & 15) * 0x204081 & 0x01010101;
        memcpy(&old, to + at, 4);
        memcpy(&new, from + at, 4);
        uint32_t difference = (old ^ new) & spread * 0xff;
        old ^= difference;
        memcpy(to + at, &old, 4);
        changed |= (uint32_t)(difference != 0) << at / 4;
        mask &= ~(UINT64_C(15) << at);
    }
    return (uint16_t)changed;
}

bool store_buffer_overlay(const StoreBuffer *buffer, uint64_t line, unsigned unit, uint8_t *bytes)
{
    const PendingLine *pending = find_line(buffer, line);
    if (!pending)
        return true;
    uint64_t hidden = pending->unit == unit ? 0 : bytes_in_flight(buffer, pending);
    merge_bytes(bytes, pending->bytes, pending->written & ~hidden);
    return !hidden;
}

static uint8_t *bytes_in_memory(const PendingLine *line)
{
    return line->region->bytes + (line->address - line->region->address);
}

bool store_buffer_changes_dword(const StoreBuffer *buffer, uint64_t address)
{
    const PendingLine *line = find_line(buffer, address - address % LINE_BYTES);
    uint8_t bytes[LINE_BYTES];
    if (!line)
        return false;
    memcpy(bytes, bytes_in_memory(line), LINE_BYTES);
    return merge_bytes(bytes, line->bytes, line->written) >> address / 4 % LINE_DWORDS & 1;
}

static bool commit(PendingLine *line, Device *device, uint64_t mask)
{
    uint16_t changed = merge_bytes(bytes_in_memory(line), line->bytes, mask);
    if (changed)
        memory_note_change(&device->memory, line->region, line->address, changed);
    line->written &= ~mask;
    line->in_flight &= ~mask;
    return changed;
}

bool store_buffer_commit_line(StoreBuffer *buffer, Device *device, uint64_t line)
{
    PendingLine *pending = find_line(buffer, line);
    return pending && commit(pending, device, pending->written);
}

bool store_buffer_drain(StoreBuffer *buffer, Device *device, uint64_t *random)
{
    bool changed = false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < buffer->count; i++) {
        PendingLine *line = &buffer->lines[i];
        if (i + 2 * LINES_FETCHED_AHEAD < buffer->count) {
            __builtin_prefetch(line[2 * LINES_FETCHED_AHEAD].bytes);
            __builtin_prefetch(&line[2 * LINES_FETCHED_AHEAD].address, 1);
            __builtin_prefetch(bytes_in_memory(&line[LINES_FETCHED_AHEAD]), 1);
        }
        bool lands = !random || !random_below(random, LANDING_ODDS);
        changed |= commit(line, device, line->written & ~(lands ? 0 : bytes_in_flight(buffer, line)));
        buffer->table[line->entry] = 0;
        if (line->written)
            buffer->lines[kept++] = *line;
    }
    buffer->count = kept;
    buffer->has_completed = false;
    enter_lines(buffer);
    return changed;
}
