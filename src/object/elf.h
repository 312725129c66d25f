/* Little-endian ELF64 objects as plain lists of sections, symbols and notes. The writer derives the string,
 * symbol and dynamic tables and the program headers; the reader trusts no offset in the file. */
#ifndef SHOAL_OBJECT_ELF_H
#define SHOAL_OBJECT_ELF_H

#include "support/buffer.h"

enum { ELF_RELOCATABLE = 1, ELF_SHARED = 3 };
enum { ELF_MACHINE_NONE = 0, ELF_MACHINE_AMDGPU = 224 };
enum { ELF_WRITABLE = 1, ELF_LOADED = 2, ELF_EXECUTABLE = 4 };
enum { ELF_SYMBOL_OBJECT = 1, ELF_SYMBOL_FUNCTION = 2 };

typedef enum ElfSectionType {
    ELF_PROGBITS = 1,
    ELF_SYMTAB = 2,
    ELF_STRTAB = 3,
    ELF_HASH = 5,
    ELF_DYNAMIC = 6,
    ELF_NOTE = 7,
    ELF_NOBITS = 8,
    ELF_DYNSYM = 11,
} ElfSectionType;

/* The sizes of the format's own records. */
enum { ELF_HEADER_BYTES = 64, ELF_SECTION_BYTES = 64, ELF_SEGMENT_BYTES = 56, ELF_SYMBOL_BYTES = 24 };

typedef struct ElfSection {
    const char *name;
    uint32_t type;      /* 0 is written as ELF_PROGBITS */
    uint32_t flags;     /* none for debug information */
    uint32_t alignment; /* 0 is 1 */
    const void *data;   /* NULL for ELF_NOBITS */
    size_t size;
    uint64_t address, file_offset; /* set by elf_write() and elf_read() */
} ElfSection;

/* Symbols are written as global and protected. */
typedef struct ElfSymbol {
    const char *name;
    uint32_t type;
    uint32_t section;      /* an index into Elf.sections */
    uint64_t offset, size; /* within the section */
} ElfSymbol;

typedef struct ElfNote {
    const char *owner;
    uint32_t type;
    const void *data;
    size_t size;
} ElfNote;

typedef struct Elf {
    uint32_t type, machine, flags, os_abi, abi_version;
    VEC(ElfSection) sections;
    VEC(ElfSymbol) symbols;
    VEC(ElfNote) notes;
} Elf;

/* Returns the file, and tells each section where it went, so that the caller can patch in a distance
 * between sections. Sections that are not loaded move none that is. ELF_SHARED adds program headers and
 * exports every symbol; in ELF_RELOCATABLE all addresses are 0. */
Buffer elf_write(Arena *arena, Elf *elf);

bool elf_has_magic(const void *bytes, size_t size);
/* The result points into `bytes`, at any alignment. It lists every section of the file but the null one,
 * and the symbols that lie inside a section. Fails with STATUS_INVALID. */
Elf elf_read(Context *context, const void *bytes, size_t size);

/* Each returns NULL if there is none. */
const ElfSection *elf_find_section(const Elf *elf, const char *name);
const ElfSymbol *elf_find_symbol(const Elf *elf, const char *name);
const ElfNote *elf_find_note(const Elf *elf, const char *owner, uint32_t type);

/* The little-endian number in `size` bytes. */
static inline uint64_t read_integer(const void *bytes, unsigned size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | ((const uint8_t *)bytes)[size];
    return value;
}

#endif
