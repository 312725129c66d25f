/* Objects and their launch note come back as written, and no damaged one is read out of bounds. */
#include <stdarg.h>
#include <stdlib.h>

#include "object/elf_note.h"

#include <cmocka.h>

typedef struct Pair {
    uint8_t small;
    uint64_t wide;
} Pair;

typedef struct State {
    uint32_t ids[3];
    VEC(Pair) pairs;
    VEC(uint16_t) numbers;
    bool flag;
    NamedValues registers;
} State;

static const NoteField pair_fields[] = {NOTE_NUMBER(Pair, small), NOTE_NUMBER(Pair, wide), {0}};
static const NoteField old_fields[] = {NOTE_ARRAY(State, ids, 0), {0}};
static const NoteField narrow_fields[] = {NOTE_ARRAY(State, ids, 8), {0}};
static const NoteField state_fields[] = {
    NOTE_ARRAY(State, ids, 0), NOTE_RECORD_VEC(State, pairs, pair_fields), NOTE_NUMBER_VEC(State, numbers),
    NOTE_BOOL(State, flag),    NOTE_REGISTERS(State, registers),           {0}};

static Buffer sample(Context *context, uint32_t type)
{
    Arena *arena = &context->arena;
    State state = {.ids = {7, 8, 9}, .flag = true};
    PUSH(arena, state.pairs, (Pair){1, UINT64_C(1) << 40});
    PUSH(arena, state.pairs, (Pair){2, 3});
    PUSH(arena, state.numbers, 500);
    PUSH(arena, state.registers, (NamedValue){"R", 0xffffffff});
    PUSH(arena, state.registers, (NamedValue){"LONGER[2]", 7});
    Interface interface = {.entry = "main", .workgroup_size = {4, 2, 1}};
    PUSH(arena, interface.resources, (Resource){.name = "data", .binding = 5});
    Elf elf = {.type = type, .machine = ELF_MACHINE_AMDGPU, .flags = 0x36};
    PUSH(arena, elf.sections,
         (ElfSection){".text", 0, ELF_LOADED | ELF_EXECUTABLE, 256, "codecode", 8, 0, 0});
    PUSH(arena, elf.sections, (ElfSection){.name = ".debug_line", .data = "abc", .size = 3});
    PUSH(arena, elf.symbols, (ElfSymbol){"main", ELF_SYMBOL_FUNCTION, 0, 4, 4});
    note_add(arena, &elf, "chip", &interface, state_fields, &state);
    return elf_write(arena, &elf);
}

typedef struct Loaded {
    Buffer file;
    const NoteField *fields;
    Elf elf;
    const char *target;
    Interface interface;
    State state;
} Loaded;

static void load(Context *context, void *data)
{
    Loaded *loaded = data;
    loaded->elf = elf_read(context, loaded->file.data, loaded->file.size);
    loaded->target = note_read(context, &loaded->elf, &loaded->interface, loaded->fields, &loaded->state);
}

static void round_trip(void **state)
{
    Context *context = *state;
    for (uint32_t type = ELF_RELOCATABLE; type <= ELF_SHARED; type += 2) {
        Loaded loaded = {.file = sample(context, type), .fields = state_fields};
        assert_int_equal(context_run(context, load, &loaded), STATUS_OK);
        const ElfSection *text = elf_find_section(&loaded.elf, ".text");
        assert_memory_equal(text->data, "codecode", 8);
        assert_int_equal(text->address % 256, 0);
        assert_int_equal(text->address != 0, type == ELF_SHARED);
        assert_int_equal(elf_find_symbol(&loaded.elf, "main")->offset, 4);
        assert_int_equal(loaded.elf.flags, 0x36);
        assert_string_equal(loaded.target, "chip");
        assert_string_equal(loaded.interface.resources.items[0].name, "data");
        assert_int_equal(loaded.interface.workgroup_size[1], 2);
        NamedValues values = note_values(&context->arena, state_fields, &loaded.state);
        assert_int_equal(values.count, 13);
        assert_string_equal(values.items[11].name, "R");
        assert_int_equal(values.items[11].value, 0xffffffff);
        assert_int_equal(find_named_value(values, "LONGER[2]")->value, 7);
        assert_string_equal(values.items[5].name, "pairs[0].wide");
        assert_int_equal(values.items[5].value, UINT64_C(1) << 40);
        assert_int_equal(values.items[9].value, 500);
    }
}

static void unknown_tags_are_skipped_and_limits_kept(void **state)
{
    Loaded old = {.file = sample(*state, ELF_RELOCATABLE), .fields = old_fields};
    Loaded narrow = {.file = old.file, .fields = narrow_fields};
    assert_int_equal(context_run(*state, load, &old), STATUS_OK);
    assert_int_equal(old.state.ids[2], 9);
    assert_false(old.state.flag);
    assert_int_equal(context_run(*state, load, &narrow), STATUS_INVALID);
}

static void damage_is_refused_or_harmless(void **state)
{
    Buffer file = sample(*state, ELF_SHARED);
    for (size_t at = 1; at < file.size; at++) {
        char *copy = memcpy(malloc(file.size), file.data, file.size);
        Loaded cut = {.file = {.data = copy, .size = at}, .fields = state_fields};
        assert_int_equal(context_run(*state, load, &cut), STATUS_INVALID);
        copy[at] = (char)~copy[at];
        Loaded flipped = {.file = {.data = copy, .size = file.size}, .fields = state_fields};
        assert_in_range(context_run(*state, load, &flipped), STATUS_OK, STATUS_UNSUPPORTED);
        free(copy);
    }
}

/* Many sections over one run of empty notes would otherwise cost the product of their sizes. */
static void overlapping_notes_are_refused(void **state)
{
    enum { NOTE_BYTES = 12 * 1000, TABLE_AT = 40, OFFSET_AT = 24 };
    Arena *arena = &((Context *)*state)->arena;
    Elf elf = {.type = ELF_RELOCATABLE};
    PUSH(arena, elf.sections, (ElfSection){.name = "a", .type = ELF_NOTE, .size = NOTE_BYTES});
    PUSH(arena, elf.sections, (ElfSection){.name = "b", .type = ELF_NOTE});
    Loaded loaded = {.file = elf_write(arena, &elf)};
    assert_int_equal(context_run(*state, load, &loaded), STATUS_OK);
    char *first = loaded.file.data + read_integer(loaded.file.data + TABLE_AT, 8) + ELF_SECTION_BYTES;
    memcpy(first + ELF_SECTION_BYTES + OFFSET_AT, first + OFFSET_AT, 16);
    assert_int_equal(context_run(*state, load, &loaded), STATUS_INVALID);
}

int main(void)
{
    Context context;
    context_init(&context, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(round_trip, &context),
        cmocka_unit_test_prestate(unknown_tags_are_skipped_and_limits_kept, &context),
        cmocka_unit_test_prestate(damage_is_refused_or_harmless, &context),
        cmocka_unit_test_prestate(overlapping_notes_are_refused, &context),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_release(&context);
    return failures;
}
