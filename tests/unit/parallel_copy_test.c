/* Every parallel copy over a few locations, against a direct evaluation. */
#include "codegen/regalloc/parallel_copy.h"

#include <stdarg.h>

#include <cmocka.h>
#undef fail

/* The last location is never written, so as a source it stands for a constant. */
enum { REGISTERS = 6, CONSTANT = REGISTERS, SPARE, LOCATIONS };

typedef struct File {
    uint32_t holds[LOCATIONS];
    unsigned moves, swaps, wide;
} File;

static void apply(void *user, bool is_swap, uint32_t to, uint32_t from, unsigned width)
{
    File *file = user;
    assert_true(width == 1 || (to % 2 == 0 && from % 2 == 0));
    for (unsigned i = 0; i < width; i++) {
        uint32_t old = file->holds[to + i];
        file->holds[to + i] = file->holds[from + i];
        file->holds[from + i] = is_swap ? old : file->holds[from + i];
    }
    *(is_swap ? &file->swaps : &file->moves) += width;
    file->wide += width == 2;
}

/* A cycle that also feeds a location outside it still counts. */
static unsigned count_cycles(const uint32_t *from)
{
    unsigned cycles = 0;
    for (uint32_t start = 0; start < REGISTERS; start++) {
        uint32_t at = from[start];
        for (unsigned steps = 0; steps < REGISTERS && at > start && at < REGISTERS; steps++)
            at = from[at];
        cycles += at == start && from[start] != start;
    }
    return cycles;
}

static void try_all(Context *context, void *data)
{
    const CopyResolver *mode = data;
    CopyResolver resolver = copy_resolver_new(&context->arena, CONSTANT + 1);
    resolver.emit = apply;
    resolver.pairs = mode->pairs;
    resolver.spare = mode->spare;
    unsigned wide = 0;
    for (unsigned code = 0; code < 7 * 7 * 7 * 7 * 7 * 7; code++) {
        File file = {.holds = {0, 1, 2, 3, 4, 5, CONSTANT, SPARE}};
        uint32_t from[REGISTERS];
        unsigned changed = 0;
        for (unsigned to = 0, digits = code; to < REGISTERS; to++, digits /= 7) {
            from[to] = digits % 7;
            changed += from[to] != to;
            copy_resolver_add(&resolver, to, from[to]);
        }
        resolver.user = &file;
        copy_resolver_run(&resolver);
        assert_memory_equal(file.holds, from, sizeof(from));
        assert_int_equal(file.holds[CONSTANT], CONSTANT);
        if (mode->spare == NO_LOCATION)
            assert_int_equal(file.moves + file.swaps, changed - count_cycles(from));
        else
            assert_true(!file.swaps && file.moves <= changed + count_cycles(from));
        wide += file.wide;
    }
    assert_true((wide != 0) == mode->pairs);
}

static void every_copy_is_right_and_short(void **state)
{
    (void)state;
    CopyResolver modes[] = {{.spare = NO_LOCATION}, {.spare = NO_LOCATION, .pairs = true}, {.spare = SPARE}};
    for (unsigned i = 0; i < COUNT_OF(modes); i++) {
        Context context;
        context_init(&context, NULL);
        assert_int_equal(context_run(&context, try_all, &modes[i]), STATUS_OK);
        context_release(&context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_copy_is_right_and_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
