/* Sorting, and what AddressSanitizer is told of arenas. */
#include "support/sort.h"

#include <stdarg.h>

#include <cmocka.h>

typedef struct Item {
    uint32_t key, place;
} Item;

static int by_key(const void *a, const void *b)
{
    return (int)((const Item *)a)->key - (int)((const Item *)b)->key;
}

static void test_sorting_is_stable(void **state)
{
    enum { MOST = 70 };
    for (uint32_t count = 0; count <= MOST; count++) {
        Item items[MOST];
        for (uint32_t i = 0; i < count; i++)
            items[i] = (Item){(i * i + count) % 11, i};
        sort_stably(*state, items, count, sizeof(Item), by_key);
        for (uint32_t i = 0; i < count; i++) {
            assert_int_equal(items[i].key, (items[i].place * items[i].place + count) % 11);
            assert_true(!i ||
                        items[i - 1].key * MOST + items[i - 1].place < items[i].key * MOST + items[i].place);
        }
    }
}

static void fill_arena(Arena *arena)
{
    for (unsigned i = 0; i < 1000; i++)
        memset(arena_raw(arena, 1000), 0xa5, 1000);
}

static void test_rewound_memory_is_shared_or_given_back(void **state)
{
    Context *context = *state;
    Arena *first = arena_new(context), *second = arena_new(context);
    fill_arena(first);
    size_t held = context->bytes_held;
    arena_rewind(first, (ArenaMark){0});
    fill_arena(second);
    assert_int_equal(context->bytes_held, held);

    /* A large block leaves the chunk in use as it is, also for a mark that is made after it. */
    char *before = arena_raw(first, 8);
    held = context->bytes_held;
    ArenaMark outer = arena_mark(first);
    arena_raw(first, 1 << 20);
    ArenaMark inner = arena_mark(first);
    fill_arena(first);
    arena_rewind(first, inner);
    assert_ptr_equal(arena_raw(first, 8), before + 8 + ARENA_GAP);
    size_t with_block = context->bytes_held;
    arena_rewind(first, outer);
    assert_true(context->peak_bytes >= with_block);
    assert_true(with_block >= held + (1 << 20) && context->bytes_held < with_block - (1 << 20));
}

static void test_expired_chunks_are_reused_and_leased_ones_kept(void **state)
{
    enum { BLOCKS = 1000, BYTES = 1000 };
    Context *context = *state;
    Arena *leased = arena_new(context), *other = arena_new(context);
    char *blocks[BLOCKS];
    for (unsigned i = 0; i < BLOCKS; i++)
        blocks[i] = memset(arena_raw(leased, BYTES), 1, BYTES);
    ArenaLeases *leases = arena_leases_new(leased, &context->scratch);
    for (unsigned i = 0; i < BLOCKS; i++)
        arena_lease(leases, blocks[i], i + 1);
    arena_lease(leases, blocks[0], BLOCKS);
    size_t held = context->bytes_held;
    arena_expire(leases, BLOCKS / 2);
    fill_arena(other);
    assert_true(context->bytes_held - held < BLOCKS * BYTES * 2 / 3);
    assert_int_equal(blocks[0][0], 1);
    for (unsigned i = BLOCKS / 2; i < BLOCKS; i++)
        assert_int_equal(blocks[i][0], 1);
}

#if ARENA_GAP
static void test_sanitizer_sees_blocks(void **state)
{
    Arena *arena = arena_new(*state);
    for (size_t size = 1; size < 1 << 20; size = size * 3 + 1) {
        char *kept = arena_raw(arena, size);
        ArenaMark mark = arena_mark(arena);
        char *dropped = arena_raw(arena, size);
        assert_null(__asan_region_is_poisoned(dropped, size));
        arena_rewind(arena, mark);
        assert_null(__asan_region_is_poisoned(kept, size));
        assert_true(__asan_address_is_poisoned(kept + size) && __asan_address_is_poisoned(dropped));
    }
}
#endif

static int start(void **state)
{
    static Context context;
    context_init(&context, NULL);
    *state = &context;
    return 0;
}

static int finish(void **state)
{
    context_release(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sorting_is_stable),
        cmocka_unit_test(test_rewound_memory_is_shared_or_given_back),
        cmocka_unit_test(test_expired_chunks_are_reused_and_leased_ones_kept),
#if ARENA_GAP
        cmocka_unit_test(test_sanitizer_sees_blocks),
#endif
    };
    return cmocka_run_group_tests(tests, start, finish);
}
