/* Writes ELF64. The file holds, in order: the headers, read-only loaded sections, code, writable sections,
 * and what is not loaded. In a shared object each of the three loaded kinds is one segment, a page further
 * from its file offset than the one before, so that no two share a page of memory. */
#include "object/elf.h"

enum { PAGE_BYTES = 4096, DYNAMIC_ENTRY_BYTES = 16 };
enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_NOTE = 4 };
enum { MAY_EXECUTE = 1, MAY_WRITE = 2, MAY_READ = 4 };
enum { TAG_END = 0, TAG_HASH = 4, TAG_STRTAB = 5, TAG_SYMTAB = 6, TAG_STRSZ = 10, TAG_SYMENT = 11 };
enum { BINDING_GLOBAL = 1, VISIBILITY_PROTECTED = 3 };

typedef enum FileRegion { REGION_READ, REGION_CODE, REGION_WRITE, REGION_UNLOADED, REGION_COUNT } FileRegion;

/* The sections that the writer adds after the caller's. Those from DYNSYM on are for shared objects. */
typedef enum DerivedSection {
    NOTES,
    SYMTAB,
    STRTAB,
    DYNSYM,
    DYNSTR,
    HASH,
    DYNAMIC,
    DERIVED_COUNT
} DerivedSection;

static const struct {
    ElfSection section;
    DerivedSection link; /* NOTES for none */
    uint32_t entry_bytes;
} derived_sections[DERIVED_COUNT] = {
    [NOTES] = {{.name = ".note", .type = ELF_NOTE, .flags = ELF_LOADED, .alignment = 4}},
    [SYMTAB] = {{.name = ".symtab", .type = ELF_SYMTAB, .alignment = 8},
                .link = STRTAB,
                .entry_bytes = ELF_SYMBOL_BYTES},
    [STRTAB] = {{.name = ".strtab", .type = ELF_STRTAB, .alignment = 1}},
    [DYNSYM] = {{.name = ".dynsym", .type = ELF_DYNSYM, .flags = ELF_LOADED, .alignment = 8},
                .link = DYNSTR,
                .entry_bytes = ELF_SYMBOL_BYTES},
    [DYNSTR] = {{.name = ".dynstr", .type = ELF_STRTAB, .flags = ELF_LOADED, .alignment = 1}},
    [HASH] = {{.name = ".hash", .type = ELF_HASH, .flags = ELF_LOADED, .alignment = 4},
              .link = DYNSYM,
              .entry_bytes = 4},
    [DYNAMIC] =
        {{.name = ".dynamic", .type = ELF_DYNAMIC, .flags = ELF_LOADED | ELF_WRITABLE, .alignment = 8},
         .link = DYNSTR,
         .entry_bytes = DYNAMIC_ENTRY_BYTES},
};

typedef struct ElfWriter {
    Arena *arena;
    const Elf *elf;
    bool shared;
    ElfSection *sections, *derived;
    uint32_t count;
    ElfSection regions[REGION_COUNT]; /* only their extents */
} ElfWriter;

static FileRegion region_of(const ElfSection *section)
{
    if (!(section->flags & ELF_LOADED))
        return REGION_UNLOADED;
    if (section->flags & ELF_EXECUTABLE)
        return REGION_CODE;
    return section->flags & ELF_WRITABLE ? REGION_WRITE : REGION_READ;
}

static void append_string(Buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

static void fill(ElfSection *section, const Buffer *contents)
{
    section->data = contents->data;
    section->size = contents->size;
}

static void make_notes(ElfWriter *w)
{
    Buffer out = {.arena = w->arena};
    for (uint32_t i = 0; i < w->elf->notes.count; i++) {
        const ElfNote *note = &w->elf->notes.items[i];
        buffer_integer(&out, strlen(note->owner) + 1, 4);
        buffer_integer(&out, note->size, 4);
        buffer_integer(&out, note->type, 4);
        append_string(&out, note->owner);
        buffer_align(&out, 4);
        if (note->size)
            buffer_append(&out, note->data, note->size);
        buffer_align(&out, 4);
    }
    fill(&w->derived[NOTES], &out);
}

/* The section names follow the symbols' in .strtab, so that both symbol tables have the same bytes. */
static void make_symbols(ElfWriter *w)
{
    Buffer table = {.arena = w->arena}, names = {.arena = w->arena};
    buffer_extend(&table, ELF_SYMBOL_BYTES);
    buffer_extend(&names, 1);
    for (uint32_t i = 0; i < w->elf->symbols.count; i++) {
        const ElfSymbol *symbol = &w->elf->symbols.items[i];
        buffer_integer(&table, names.size, 4);
        buffer_integer(&table, BINDING_GLOBAL << 4 | symbol->type, 1);
        buffer_integer(&table, VISIBILITY_PROTECTED, 1);
        buffer_integer(&table, symbol->section + 1, 2);
        buffer_integer(&table, w->sections[symbol->section].address + symbol->offset, 8);
        buffer_integer(&table, symbol->size, 8);
        append_string(&names, symbol->name);
    }
    size_t symbol_name_bytes = names.size;
    for (uint32_t i = 0; i < w->count; i++)
        append_string(&names, w->sections[i].name);
    fill(&w->derived[SYMTAB], &table);
    fill(&w->derived[DYNSYM], &table);
    fill(&w->derived[STRTAB], &names);
    names.size = symbol_name_bytes;
    fill(&w->derived[DYNSTR], &names);
}

static void make_dynamic(ElfWriter *w)
{
    /* One bucket that chains every symbol is a valid table for any hash function. */
    Buffer hash = {.arena = w->arena}, dynamic = {.arena = w->arena};
    uint32_t count = w->elf->symbols.count;
    buffer_integer(&hash, 1, 4);
    buffer_integer(&hash, count + 1, 4);
    buffer_integer(&hash, count, 4);
    for (uint32_t i = 0; i <= count; i++)
        buffer_integer(&hash, i ? i - 1 : 0, 4);
    fill(&w->derived[HASH], &hash);

    const uint64_t entries[][2] = {
        {TAG_SYMTAB, w->derived[DYNSYM].address}, {TAG_SYMENT, ELF_SYMBOL_BYTES},
        {TAG_STRTAB, w->derived[DYNSTR].address}, {TAG_STRSZ, w->derived[DYNSTR].size},
        {TAG_HASH, w->derived[HASH].address},     {TAG_END, 0},
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        buffer_integer(&dynamic, entries[i][0], 8);
        buffer_integer(&dynamic, entries[i][1], 8);
    }
    fill(&w->derived[DYNAMIC], &dynamic);
}

static uint32_t segment_count(const ElfWriter *w)
{
    return w->shared ? REGION_UNLOADED + 2 : 0;
}

static uint64_t align_to(uint64_t offset, uint32_t alignment)
{
    return alignment ? (offset + alignment - 1) / alignment * alignment : offset;
}

/* Returns the end of the last section. */
static uint64_t place_sections(ElfWriter *w)
{
    uint64_t offset = ELF_HEADER_BYTES + segment_count(w) * ELF_SEGMENT_BYTES;
    for (FileRegion region = 0; region < REGION_COUNT; region++) {
        ElfSection *extent = &w->regions[region];
        bool started = region == REGION_READ; /* the first segment includes the headers */
        extent->file_offset = started ? 0 : offset;
        for (uint32_t i = 0; i < w->count; i++) {
            ElfSection *section = &w->sections[i];
            if (region_of(section) != region)
                continue;
            section->file_offset = offset = align_to(offset, section->alignment);
            section->address = w->shared && region != REGION_UNLOADED ? offset + region * PAGE_BYTES : 0;
            if (!started)
                extent->file_offset = offset;
            started = true;
            offset += section->size;
        }
        extent->address = extent->file_offset + region * PAGE_BYTES;
        extent->size = offset - extent->file_offset;
        extent->alignment = PAGE_BYTES;
    }
    return offset;
}

static void write_header(const ElfWriter *w, Buffer *out, uint64_t section_table)
{
    buffer_text(out, "\177ELF\2\1\1"); /* 64 bits, little-endian, version 1 */
    buffer_integer(out, w->elf->os_abi, 1);
    buffer_integer(out, w->elf->abi_version, 8);
    buffer_integer(out, w->elf->type, 2);
    buffer_integer(out, w->elf->machine, 2);
    buffer_integer(out, 1, 4); /* version */
    buffer_integer(out, 0, 8); /* entry point */
    buffer_integer(out, w->shared ? ELF_HEADER_BYTES : 0, 8);
    buffer_integer(out, section_table, 8);
    buffer_integer(out, w->elf->flags, 4);
    buffer_integer(out, ELF_HEADER_BYTES, 2);
    buffer_integer(out, w->shared ? ELF_SEGMENT_BYTES : 0, 2);
    buffer_integer(out, segment_count(w), 2);
    buffer_integer(out, ELF_SECTION_BYTES, 2);
    buffer_integer(out, w->count + 1, 2);
    buffer_integer(out, w->elf->sections.count + STRTAB + 1, 2);
}

static void write_segment(Buffer *out, uint32_t type, uint32_t access, const ElfSection *extent)
{
    buffer_integer(out, type, 4);
    buffer_integer(out, access, 4);
    const uint64_t fields[] = {extent->file_offset, extent->address, extent->address,
                               extent->size,        extent->size,    extent->alignment};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_integer(out, fields[i], 8);
}

static void write_section_table(const ElfWriter *w, Buffer *out)
{
    uint32_t first_derived = w->elf->sections.count;
    size_t name = w->derived[DYNSTR].size;
    buffer_extend(out, ELF_SECTION_BYTES);
    for (uint32_t i = 0; i < w->count; i++) {
        const ElfSection *section = &w->sections[i];
        DerivedSection row = i < first_derived ? NOTES : i - first_derived, link = derived_sections[row].link;
        buffer_integer(out, name, 4);
        buffer_integer(out, section->type ? section->type : ELF_PROGBITS, 4);
        buffer_integer(out, section->flags, 8);
        buffer_integer(out, section->address, 8);
        buffer_integer(out, section->file_offset, 8);
        buffer_integer(out, section->size, 8);
        buffer_integer(out, link == NOTES ? 0 : first_derived + link + 1, 4);
        buffer_integer(out, row == SYMTAB || row == DYNSYM, 4); /* the first global symbol */
        buffer_integer(out, MAX(section->alignment, 1), 8);
        buffer_integer(out, derived_sections[row].entry_bytes, 8);
        name += strlen(section->name) + 1;
    }
}

Buffer elf_write(Arena *arena, Elf *elf)
{
    ElfWriter w = {.arena = arena, .elf = elf, .shared = elf->type == ELF_SHARED};
    w.count = elf->sections.count + (w.shared ? DERIVED_COUNT : DYNSYM);
    w.sections = RAW_ARRAY(arena, ElfSection, elf->sections.count + DERIVED_COUNT);
    w.derived = w.sections + elf->sections.count;
    for (uint32_t i = 0; i < elf->sections.count; i++)
        w.sections[i] = elf->sections.items[i];
    for (DerivedSection i = 0; i < DERIVED_COUNT; i++)
        w.derived[i] = derived_sections[i].section;

    make_notes(&w);
    make_symbols(&w);
    if (w.shared)
        make_dynamic(&w);
    uint64_t section_table = align_to(place_sections(&w), 8);
    /* A shared object's tables hold addresses, which follow from the sizes that the first round found. */
    if (w.shared) {
        make_symbols(&w);
        make_dynamic(&w);
    }

    Buffer out = {.arena = arena};
    buffer_reserve(&out, section_table + (size_t)(w.count + 1) * ELF_SECTION_BYTES);
    write_header(&w, &out, section_table);
    if (w.shared) {
        write_segment(&out, SEGMENT_LOAD, MAY_READ, &w.regions[REGION_READ]);
        write_segment(&out, SEGMENT_LOAD, MAY_READ | MAY_EXECUTE, &w.regions[REGION_CODE]);
        write_segment(&out, SEGMENT_LOAD, MAY_READ | MAY_WRITE, &w.regions[REGION_WRITE]);
        write_segment(&out, SEGMENT_DYNAMIC, MAY_READ | MAY_WRITE, &w.derived[DYNAMIC]);
        write_segment(&out, SEGMENT_NOTE, MAY_READ, &w.derived[NOTES]);
    }
    for (FileRegion region = 0; region < REGION_COUNT; region++) {
        for (const ElfSection *section = w.sections; section < w.sections + w.count; section++) {
            if (region_of(section) != region || !section->data)
                continue;
            buffer_extend(&out, section->file_offset - out.size);
            buffer_append(&out, section->data, section->size);
        }
    }
    buffer_extend(&out, section_table - out.size);
    for (uint32_t i = 0; i < elf->sections.count; i++)
        elf->sections.items[i] = w.sections[i];
    write_section_table(&w, &out);
    return out;
}
