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
#if ARENA_GAP
        cmocka_unit_test(test_sanitizer_sees_blocks),
#endif
    };
    return cmocka_run_group_tests(tests, start, finish);
}
