/* Arenas and failure.
 *
 * All chunks have one size, so that what any arena rewinds serves every other, and no arena holds much that
 * it does not use. A block too large for a chunk is an allocation of its own, and goes back to the allocator
 * as soon as it is rewound. */
#include "support/context.h"
#include "support/sort.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 32 << 10, FIRST_VEC_ITEMS = 4 };

struct ArenaChunk {
    ArenaChunk *older;
    size_t size; /* with this header */
    char *end;   /* Arena.end while this is the newest: for a large block, that of the chunk in use */
};

void context_init(Context *context, const Allocator *allocator)
{
    memset(context, 0, sizeof(*context));
    context->arena.context = context;
    context->scratch.context = context;
    if (allocator)
        context->allocator = *allocator;
}

static void release_chunk(Context *context, ArenaChunk *chunk)
{
    context->bytes_held -= chunk->size;
    ARENA_OPEN(chunk, chunk->size);
    if (context->allocator.allocate)
        context->allocator.release(context->allocator.user, chunk, chunk->size);
    else
        free(chunk);
}

static void release_chunks(Context *context, ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *older = chunk->older;
        release_chunk(context, chunk);
        chunk = older;
    }
}

static void release_arena(Context *context, Arena *arena)
{
    release_chunks(context, arena->chunks);
    *arena = (Arena){.context = context};
}

void context_release(Context *context)
{
    for (Arena *arena = context->more_arenas; arena; arena = arena->older)
        release_chunks(context, arena->chunks);
    release_chunks(context, context->spare);
    context->more_arenas = NULL;
    context->spare = NULL;
    release_arena(context, &context->arena);
    release_arena(context, &context->scratch);
}

Status context_run(Context *context, void (*body)(Context *context, void *data), void *data)
{
    jmp_buf escape;
    jmp_buf *outer = context->escape;
    context->escape = &escape;
    if (!setjmp(escape)) {
        body(context, data);
        context->status = STATUS_OK;
    }
    context->escape = outer;
    return context->status;
}

Status context_run_isolated(Context *context, void (*body)(Context *context, void *data), void *data)
{
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    Status status = context_run(context, body, data);
    fesetenv(&host);
    return status;
}

_Noreturn void fail(Context *context, Status status, const char *format, ...)
{
    /* An argument may be the previous message, so the new one is formatted apart. */
    char message[sizeof(context->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    memcpy(context->message, message, strlen(message) + 1);
    context->status = status;
    longjmp(*context->escape, 1);
}

static ArenaChunk *take_chunk(Context *context, size_t size)
{
    if (size == CHUNK_BYTES && context->spare) {
        ArenaChunk *chunk = context->spare;
        context->spare = chunk->older;
        return chunk;
    }
    /* Spare chunks make way for a large block, so that it does not raise the peak by itself. */
    for (size_t freed = 0; context->spare && freed < size; freed += CHUNK_BYTES)
        release_chunk(context, take_chunk(context, CHUNK_BYTES));
    if (context->byte_limit && context->bytes_held + size > context->byte_limit)
        fail(context, STATUS_LIMIT, "needs more than the limit of %zu MiB of memory",
             context->byte_limit >> 20);
    const Allocator *allocator = &context->allocator;
    ArenaChunk *chunk = allocator->allocate ? allocator->allocate(allocator->user, size) : malloc(size);
    if (!chunk)
        fail(context, STATUS_NO_MEMORY, "out of memory");
    context->bytes_held += size;
    context->peak_bytes = MAX(context->peak_bytes, context->bytes_held);
    chunk->size = size;
    ARENA_CLOSE(chunk + 1, size - sizeof(*chunk));
    return chunk;
}

Arena *arena_new(Context *context)
{
    Arena *arena = NEW(&context->arena, Arena);
    arena->context = context;
    arena->older = context->more_arenas;
    context->more_arenas = arena;
    return arena;
}

void *arena_grow(Arena *arena, size_t size)
{
    if (size > SIZE_MAX / 4)
        fail(arena->context, STATUS_NO_MEMORY, "out of memory");
    size_t room = (size + ARENA_GAP + 7) & ~(size_t)7;
    ArenaChunk *chunk = take_chunk(arena->context, MAX(room + sizeof(ArenaChunk), CHUNK_BYTES));
    if (chunk->size == CHUNK_BYTES) {
        arena->next = (char *)(chunk + 1) + room;
        arena->end = (char *)chunk + CHUNK_BYTES;
    }
    chunk->end = arena->end;
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    ARENA_OPEN(chunk + 1, size);
    return chunk + 1;
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->chunks, arena->next};
}

static void give_back(Context *context, ArenaChunk *chunk)
{
    if (chunk->size != CHUNK_BYTES) {
        release_chunk(context, chunk);
        return;
    }
    chunk->older = context->spare;
    context->spare = chunk;
    ARENA_CLOSE(chunk + 1, chunk->size - sizeof(*chunk));
}

void arena_rewind(Arena *arena, ArenaMark mark)
{
    while (arena->chunks != mark.chunk) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        give_back(arena->context, chunk);
    }
    arena->next = mark.next;
    arena->end = mark.chunk ? mark.chunk->end : NULL;
    ARENA_CLOSE(arena->next, (uintptr_t)arena->end - (uintptr_t)arena->next);
}

typedef struct Lease {
    ArenaChunk *chunk;
    uint32_t until;
} Lease;

struct ArenaLeases {
    Arena *arena;
    VEC(Lease) by_address;
    Lease *latest;
};

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)((const Lease *)a)->chunk, y = (uintptr_t)((const Lease *)b)->chunk;
    return (x > y) - (x < y);
}

ArenaLeases *arena_leases_new(Arena *arena, Arena *scratch)
{
    ArenaLeases *leases = NEW(scratch, ArenaLeases);
    leases->arena = arena;
    for (ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->older)
        PUSH(scratch, leases->by_address, (Lease){chunk, 0});
    sort_stably(arena->context, leases->by_address.items, leases->by_address.count, sizeof(Lease),
                compare_addresses);
    leases->latest = leases->by_address.items;
    arena->next = arena->end = NULL;
    return leases;
}

void arena_lease(ArenaLeases *leases, const void *block, uint32_t until)
{
    Lease *lease = leases->latest;
    if ((uintptr_t)block - (uintptr_t)lease->chunk >= lease->chunk->size) {
        lease = leases->by_address.items;
        for (uint32_t count = leases->by_address.count; count > 1; count -= count / 2)
            lease += (uintptr_t)lease[count / 2].chunk <= (uintptr_t)block ? count / 2 : 0;
        leases->latest = lease;
    }
    lease->until = until;
}

void arena_expire(ArenaLeases *leases, uint32_t now)
{
    Arena *arena = leases->arena;
    uint32_t kept = 0;
    arena->chunks = NULL;
    for (uint32_t i = 0; i < leases->by_address.count; i++) {
        Lease lease = leases->by_address.items[i];
        if (lease.until <= now) {
            give_back(arena->context, lease.chunk);
            continue;
        }
        lease.chunk->older = arena->chunks;
        arena->chunks = lease.chunk;
        leases->by_address.items[kept++] = lease;
    }
    leases->by_address.count = kept;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_raw(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static __attribute__((noinline)) void *double_vec(Arena *arena, const void *items, uint32_t *capacity,
                                                  size_t item_size)
{
    if (*capacity > UINT32_MAX / 2)
        fail(arena->context, STATUS_NO_MEMORY, "out of memory");
    size_t size = *capacity * item_size;
    void *moved = memcpy(arena_raw(arena, 2 * size), items, size);
    *capacity *= 2;
    return moved;
}

void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size)
{
    if (*capacity)
        return double_vec(arena, items, capacity, item_size);
    void *first = arena_raw(arena, FIRST_VEC_ITEMS * item_size);
    *capacity = FIRST_VEC_ITEMS;
    return first;
}
