/* Reads ELF64. Every access to the file goes through slice(), which checks it against what encloses it. */
#include "object/elf.h"

typedef struct FileSpan {
    Context *context;
    const uint8_t *bytes;
    uint64_t size;
} FileSpan;

static FileSpan slice(FileSpan whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        fail(whole.context, STATUS_INVALID,
             "the ELF object is truncated, or an offset in it is out of range");
    return (FileSpan){whole.context, whole.bytes + offset, size};
}

static uint64_t take(FileSpan *span, unsigned size)
{
    uint64_t value = read_integer(slice(*span, 0, size).bytes, size);
    *span = slice(*span, size, span->size - size);
    return value;
}

static const char *string_at(FileSpan table, uint64_t offset)
{
    if (offset >= table.size || table.bytes[table.size - 1])
        fail(table.context, STATUS_INVALID, "a name in the ELF object lies outside its string table");
    return (const char *)table.bytes + offset;
}

/* The bytes of the section that the file numbers `index`. */
static FileSpan contents(Context *context, const Elf *elf, uint64_t index)
{
    if (index < 1 || index > elf->sections.count || !elf->sections.items[index - 1].data)
        fail(context, STATUS_INVALID, "the ELF object refers to a section that it lacks");
    const ElfSection *section = &elf->sections.items[index - 1];
    return (FileSpan){context, section->data, section->size};
}

static void read_notes(Elf *elf, FileSpan notes)
{
    for (uint64_t at = 0; at < notes.size;) {
        FileSpan header = slice(notes, at, 12);
        uint64_t owner_bytes = take(&header, 4), size = take(&header, 4);
        uint64_t data = (at + 12 + owner_bytes + 3) / 4 * 4;
        ElfNote note = {"", (uint32_t)take(&header, 4), slice(notes, data, size).bytes, size};
        if (owner_bytes)
            note.owner = string_at(slice(notes, at + 12, owner_bytes), 0);
        PUSH(&notes.context->arena, elf->notes, note);
        at = (data + size + 3) / 4 * 4;
    }
}

static void read_symbols(Elf *elf, FileSpan table, FileSpan names)
{
    while (table.size) {
        ElfSymbol symbol = {.name = string_at(names, take(&table, 4))};
        symbol.type = take(&table, 2) & 15;
        symbol.section = (uint32_t)take(&table, 2) - 1;
        symbol.offset = take(&table, 8);
        symbol.size = take(&table, 8);
        if (symbol.section >= elf->sections.count)
            continue;
        const ElfSection *section = &elf->sections.items[symbol.section];
        if (elf->type != ELF_RELOCATABLE)
            symbol.offset -= section->address;
        if (symbol.offset <= section->size && symbol.size <= section->size - symbol.offset)
            PUSH(&table.context->arena, elf->symbols, symbol);
    }
}

bool elf_has_magic(const void *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "\177ELF", 4) == 0;
}

Elf elf_read(Context *context, const void *bytes, size_t size)
{
    enum { IDENTITY_BYTES = 7, WIDE_LITTLE_ENDIAN = 0x0102 };
    if (size < IDENTITY_BYTES || !elf_has_magic(bytes, size) ||
        read_integer((const uint8_t *)bytes + 4, 2) != WIDE_LITTLE_ENDIAN)
        fail(context, STATUS_INVALID, "not a little-endian ELF64 object");
    FileSpan file = {context, bytes, size};
    FileSpan header = slice(file, IDENTITY_BYTES, ELF_HEADER_BYTES - IDENTITY_BYTES);
    Elf elf = {.os_abi = (uint32_t)take(&header, 1)};
    elf.abi_version = take(&header, 8) & 0xff;
    elf.type = (uint32_t)take(&header, 2);
    elf.machine = (uint32_t)take(&header, 2);
    header = slice(header, 20, header.size - 20); /* version, entry point, program headers */
    uint64_t table_offset = take(&header, 8);
    elf.flags = (uint32_t)take(&header, 4);
    take(&header, 8); /* the sizes of records */
    uint64_t count = take(&header, 2), names_index = take(&header, 2);
    FileSpan table = slice(file, table_offset, count * ELF_SECTION_BYTES);

    uint64_t symbols = 0, symbol_names = 0;
    for (uint64_t i = 1; i < count; i++) {
        FileSpan row = slice(table, i * ELF_SECTION_BYTES + 4, ELF_SECTION_BYTES - 4);
        ElfSection section = {.type = (uint32_t)take(&row, 4)};
        section.flags = (uint32_t)take(&row, 8);
        section.address = take(&row, 8);
        section.file_offset = take(&row, 8);
        section.size = take(&row, 8);
        uint32_t link = (uint32_t)take(&row, 8);
        section.alignment = (uint32_t)take(&row, 8);
        if (section.type != ELF_NOBITS)
            section.data = slice(file, section.file_offset, section.size).bytes;
        if (section.type == ELF_SYMTAB || (section.type == ELF_DYNSYM && !symbols)) {
            symbols = i;
            symbol_names = link;
        }
        PUSH(&context->arena, elf.sections, section);
    }
    /* Sections that shared their bytes could hold more notes than memory does. */
    uint64_t note_bytes = 0;
    for (uint64_t i = 1; i < count; i++) {
        FileSpan row = slice(table, i * ELF_SECTION_BYTES, 4);
        elf.sections.items[i - 1].name = string_at(contents(context, &elf, names_index), take(&row, 4));
        if (elf.sections.items[i - 1].type != ELF_NOTE)
            continue;
        note_bytes += elf.sections.items[i - 1].size;
        if (note_bytes > size)
            fail(context, STATUS_INVALID, "the ELF object's note sections overlap");
        read_notes(&elf, contents(context, &elf, i));
    }
    if (symbols)
        read_symbols(&elf, contents(context, &elf, symbols), contents(context, &elf, symbol_names));
    return elf;
}

const ElfSection *elf_find_section(const Elf *elf, const char *name)
{
    for (uint32_t i = 0; i < elf->sections.count; i++)
        if (strcmp(elf->sections.items[i].name, name) == 0)
            return &elf->sections.items[i];
    return NULL;
}

const ElfSymbol *elf_find_symbol(const Elf *elf, const char *name)
{
    for (uint32_t i = 0; i < elf->symbols.count; i++)
        if (strcmp(elf->symbols.items[i].name, name) == 0)
            return &elf->symbols.items[i];
    return NULL;
}

const ElfNote *elf_find_note(const Elf *elf, const char *owner, uint32_t type)
{
    for (uint32_t i = 0; i < elf->notes.count; i++)
        if (elf->notes.items[i].type == type && strcmp(elf->notes.items[i].owner, owner) == 0)
            return &elf->notes.items[i];
    return NULL;
}
