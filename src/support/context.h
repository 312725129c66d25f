/* What one compile owns: its memory and its way out.
 *
 * All memory comes from arenas that the context frees together, so any code may give up at any point
 * with fail(), which returns to the enclosing context_run(). Allocation never returns NULL. */
#ifndef SHOAL_SUPPORT_CONTEXT_H
#define SHOAL_SUPPORT_CONTEXT_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at)
#endif

/* AddressSanitizer sees only an arena's chunks. So it is told which bytes are handed out, and a gap follows
 * each block. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_GUARDED
#endif
#endif
#if defined(ARENA_GUARDED) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 16
#define ARENA_OPEN(block, size) __asan_unpoison_memory_region(block, size)
#define ARENA_CLOSE(block, size) __asan_poison_memory_region(block, size)
#else
#define ARENA_GAP 0
#define ARENA_OPEN(block, size) ((void)0)
#define ARENA_CLOSE(block, size) ((void)0)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef enum Status {
    STATUS_OK,
    STATUS_INVALID,     /* the input breaks its specification */
    STATUS_UNSUPPORTED, /* valid input that shoal refuses, by name */
    STATUS_LIMIT,       /* past a documented limit */
    STATUS_USAGE,       /* the options make no sense */
    STATUS_NO_MEMORY,
    STATUS_INTERNAL, /* a fault of shoal's own */
} Status;

/* With a NULL `allocate`, malloc and free are used. Blocks are aligned as malloc's are. */
typedef struct Allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *block, size_t size);
    void *user;
} Allocator;

typedef struct Context Context;
typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
    char *next, *end;
    ArenaChunk *chunks;  /* newest first */
    struct Arena *older; /* in Context.more_arenas */
    Context *context;
} Arena;

typedef struct ArenaMark {
    ArenaChunk *chunk;
    char *next;
} ArenaMark;

struct Context {
    Arena arena;   /* lives as long as the context */
    Arena scratch; /* for one pass; the pass runner rewinds it */
    Arena *more_arenas;
    ArenaChunk *spare; /* rewound chunks, kept for reuse */
    Allocator allocator;
    size_t bytes_held, peak_bytes;
    size_t byte_limit; /* a limit of 0 is none */
    jmp_buf *escape;
    Status status;
    char message[512];
};

/* A context holds pointers to itself, so it must not be moved. `allocator` may be NULL. */
void context_init(Context *context, const Allocator *allocator);
void context_release(Context *context);

/* Calls `body`, and returns STATUS_OK or what it failed with; `message` then says why. Calls may nest. */
Status context_run(Context *context, void (*body)(Context *context, void *data), void *data);
/* The same, in the default floating-point environment. A host program may round otherwise, flush denormals or
 * trap, and none of that may reach folded constants. */
Status context_run_isolated(Context *context, void (*body)(Context *context, void *data), void *data);
_Noreturn void fail(Context *context, Status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* An invariant of shoal's own, checked in every build. */
#define ENSURE(context, condition)                                                                           \
    ((condition) ? (void)0 : fail(context, STATUS_INTERNAL, "%s: expected %s", __func__, #condition))

Arena *arena_new(Context *context);
void *arena_grow(Arena *arena, size_t size);
ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);
char *arena_string(Arena *arena, const char *text, size_t length);

/* Rewinding an arena piecemeal, in an order of the caller's own. Nothing more may be put in it. A chunk is
 * rewound by arena_expire() once `now` has reached the `until` of the latest lease on any block in it. */
typedef struct ArenaLeases ArenaLeases;
ArenaLeases *arena_leases_new(Arena *arena, Arena *scratch);
void arena_lease(ArenaLeases *leases, const void *block, uint32_t until);
void arena_expire(ArenaLeases *leases, uint32_t now);

/* Uninitialized, and aligned to 8 bytes. */
static inline void *arena_raw(Arena *arena, size_t size)
{
    /* The room left is a multiple of 8, so rounding up cannot pass the end. */
    if (size + ARENA_GAP >= (size_t)((uintptr_t)arena->end - (uintptr_t)arena->next))
        return arena_grow(arena, size);
    void *block = arena->next;
    arena->next += (size + ARENA_GAP + 7) & ~(size_t)7;
    ARENA_OPEN(block, size);
    return block;
}

static inline void *arena_zeroed(Arena *arena, size_t size)
{
    return memset(arena_raw(arena, size), 0, size);
}

#define NEW(arena, Type) ((Type *)arena_zeroed(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_zeroed(arena, sizeof(Type) * (size_t)(count)))
#define RAW_ARRAY(arena, Type, count) ((Type *)arena_raw(arena, sizeof(Type) * (size_t)(count)))

/* A growing array in an arena; zero is empty. PUSH evaluates `vec` more than once and may move `items`. */
#define VEC(Type)                                                                                            \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        uint32_t count, capacity;                                                                            \
    }
void *vec_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);
#define PUSH(arena, vec, ...)                                                                                \
    do {                                                                                                     \
        if ((vec).count == (vec).capacity)                                                                   \
            (vec).items = vec_grow(arena, (vec).items, &(vec).capacity, sizeof(*(vec).items));               \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                            \
        (vec).count++;                                                                                       \
    } while (0)
/* Adds a zeroed item and gives its address, to be filled in there. */
#define PUSH_ZEROED(arena, vec)                                                                              \
    ((vec).items = (vec).count == (vec).capacity                                                             \
                       ? vec_grow(arena, (vec).items, &(vec).capacity, sizeof(*(vec).items))                 \
                       : (vec).items,                                                                        \
     memset(&(vec).items[(vec).count++], 0, sizeof(*(vec).items)))
#define LAST(vec) ((vec).items[(vec).count - 1])

#endif
