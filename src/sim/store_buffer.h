/* The stores of one workgroup that have not reached device memory, by line. It outlasts the workgroup. */
#ifndef SHOAL_SIM_STORE_BUFFER_H
#define SHOAL_SIM_STORE_BUFFER_H

#include "sim/port.h"

typedef struct PendingLine PendingLine;

typedef struct WaveTickets {
    uint64_t issued, completed;
} WaveTickets;

/* Zero is empty. */
typedef struct StoreBuffer {
    PendingLine *lines;
    uint32_t *table; /* a hash table of twice the capacity: 0, or 1 more than an index in `lines` */
    uint32_t count, capacity, latest;
    uint64_t regions;   /* a bit for the hash of each that was stored to */
    LineBounds bounds;  /* of those stores */
    uint64_t waves;     /* those that have stored, and whose entries below count */
    bool has_completed; /* a wave has waited for a store that is still here */
    uint32_t ticket_capacity;
    WaveTickets *tickets; /* by wave */
} StoreBuffer;

/* Gives an empty buffer to another workgroup. */
void store_buffer_restart(StoreBuffer *buffer);
/* Makes room for that many lines in all. */
void store_buffer_reserve(StoreBuffer *buffer, Context *context, uint32_t count);
void store_buffer_release(StoreBuffer *buffer);

/* The bytes lie within one line. */
void store_buffer_add(StoreBuffer *buffer, const Route *route, Region *region, uint64_t address,
                      const uint8_t *bytes, unsigned size);
void store_buffer_complete(StoreBuffer *buffer, unsigned wave, uint64_t ticket);
/* Lays what a unit can see over a line's bytes. Returns false if it could not see everything. */
bool store_buffer_overlay(const StoreBuffer *buffer, uint64_t line, unsigned unit, uint8_t *bytes);
bool store_buffer_changes_dword(const StoreBuffer *buffer, uint64_t address);

/* These write to device memory, so no other workgroup may be running. They return whether that changed. */
bool store_buffer_commit_line(StoreBuffer *buffer, Device *device, uint64_t line);
/* Commits the complete stores, and a few of those in flight; or with no `random`, all. */
bool store_buffer_drain(StoreBuffer *buffer, Device *device, uint64_t *random);

static inline uint64_t region_bit(const Region *region)
{
    return UINT64_C(1) << (region->address * UINT64_C(0x9e3779b97f4a7c15) >> 58);
}

static inline bool store_buffer_may_touch(const StoreBuffer *buffer, const Region *region, uint64_t address,
                                          uint64_t size)
{
    return buffer->regions & region_bit(region) && bounds_meet(buffer->bounds, address, size);
}

#endif
