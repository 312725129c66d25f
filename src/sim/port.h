/* The memory model: a workgroup's way to device memory, which stands for the chip's last, coherent cache.
 *
 * A load goes through some of the workgroup's own caches. A cache keeps a line until it is invalidated, or
 * until another line takes its place, whatever others store meanwhile.
 *
 * A store is in flight until its wave completes it, or for a seeded while. Until then only the unit that made
 * it can see it, and later stores may overtake it. A complete store reaches other workgroups before anything
 * that follows it does.
 *
 * Device memory changes only while one workgroup has it to itself. So workgroups can run on several threads,
 * and still give one result. */
#ifndef SHOAL_SIM_PORT_H
#define SHOAL_SIM_PORT_H

#include "sim/device.h"

enum { PORT_CACHES = 4, PORT_WAVES = 64 };

typedef struct MemoryPort MemoryPort;

/* The way that one access takes. A simulator numbers its own caches, the nearest first, and its own units. */
typedef struct Route {
    Device *device;
    MemoryPort *port; /* NULL to go straight to memory, so that the rest does not count */
    uint8_t through;  /* a bit for each cache that a load may hit in, and fills */
    uint8_t evicts;   /* those that lose the line: the ones a store or an atomic passes, or a load bypasses */
    uint8_t unit;     /* waves that share one see each other's stores in flight */
    uint8_t wave;     /* of the workgroup */
    uint64_t ticket;  /* of a store: it counts from 1 and never falls, for each wave of each workgroup */
} Route;

/* The bytes that a load of a range finds, valid until the port's next call. One view serves a whole wave.
 * NULL unless one region holds the range, and for a long range in a region that the launch has stored to. */
const uint8_t *port_view(const Route *route, uint64_t address, uint64_t size);
/* The same for at most 512 bytes, but it faults outside memory. */
const uint8_t *port_load(const Route *route, uint64_t address, uint64_t size);
/* Any number of bytes. It faults outside memory. */
void port_store(const Route *route, uint64_t address, const void *bytes, uint64_t size);
/* The wave has waited for its stores, as far as that ticket. */
void port_complete_stores(MemoryPort *port, unsigned wave, uint64_t ticket);
void port_invalidate(MemoryPort *port, unsigned caches);

typedef enum PortNeed {
    NEED_COHERENT_LOAD, /* one that goes through no cache */
    NEED_ATOMIC,
} PortNeed;

/* Asked before such an instruction starts. If the answer is no, the workgroup must pause and try again. */
bool port_ready(MemoryPort *port, PortNeed need);
/* The two halves of one lane's atomic, of at most 8 bytes. The first faults outside memory. */
uint64_t port_begin_atomic(const Route *route, uint64_t address, unsigned size);
void port_end_atomic(const Route *route, uint64_t address, unsigned size, uint64_t value);

/* Whether the launch has changed the dword at an address, as far as this workgroup can know. */
bool port_is_changed(const Route *route, uint64_t address);
/* The same for up to 32 dwords of one region, as a bit for each. */
uint32_t port_changed_dwords(const Route *route, uint64_t address, unsigned count);
/* For an executor whose routes have no port: notes a load or an atomic that may be part of a spin loop.
 * Returns true if the workgroup should pause for the others. */
bool port_note_poll(MemoryPort *port, uint64_t address);
/* Likewise: it has changed memory, so those that wait for it may go on. */
void port_note_change(MemoryPort *port);

#endif
