/* A DWARF 4 line table, and the one compile unit through which tools find it. Names are stored as the module
 * gives them, with no working folder, so that objects are reproducible. */
#include "object/line_table.h"

#include "object/elf.h"

/* From DWARF 4, chapter 7. */
enum { DWARF_VERSION = 4, ADDRESS_BYTES = 8, DW_TAG_COMPILE_UNIT = 0x11, DW_TAG_SUBPROGRAM = 0x2e };
enum { DW_AT_NAME = 0x03, DW_AT_STMT_LIST = 0x10, DW_AT_LOW_PC = 0x11, DW_AT_HIGH_PC = 0x12 };
enum { DW_FORM_ADDR = 0x01, DW_FORM_DATA4 = 0x06, DW_FORM_STRING = 0x08, DW_FORM_SEC_OFFSET = 0x17 };
enum { DW_LNS_COPY = 1, DW_LNS_ADVANCE_PC, DW_LNS_ADVANCE_LINE, DW_LNS_SET_FILE, DW_LNS_SET_COLUMN };
enum { DW_LNE_END_SEQUENCE = 1, DW_LNE_SET_ADDRESS };

/* Byte offsets in the ELF header, and in a section's. */
enum { E_SHOFF = 40, E_SHNUM = 60, E_SHSTRNDX = 62 };
enum { SH_NAME = 0, SH_TYPE = 4, SH_OFFSET = 24, SH_SIZE = 32, SH_ADDRALIGN = 48 };

/* A number that is not negative reads the same as signed and as unsigned LEB128. */
static void add_leb128(Buffer *out, int64_t value)
{
    for (; value < -64 || value > 63; value = (value - (value & 127)) / 128)
        buffer_integer(out, (uint64_t)(value & 127) | 128, 1);
    buffer_integer(out, (uint64_t)(value & 127), 1);
}

static void add_string(Buffer *out, const char *string)
{
    buffer_append(out, string, strlen(string) + 1);
}

/* Fills in a 32-bit length at `at`, of all that follows it. */
static void patch_length(Buffer *out, size_t at)
{
    write_integer(out->data + at, out->size - at - 4, 4);
}

static void add_step(Buffer *out, uint8_t opcode, int64_t operand)
{
    buffer_integer(out, opcode, 1);
    add_leb128(out, operand);
}

static void write_lines(Buffer *out, const LineTable *table, uint64_t address)
{
    /* Instruction size, operations in one, is_stmt, line base and range, the first special opcode, each
     * standard opcode's operand count, and an empty list of folders. */
    static const uint8_t parameters[] = {1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0};
    buffer_extend(out, 4);
    buffer_integer(out, DWARF_VERSION, 2);
    size_t header_length_at = out->size;
    buffer_extend(out, 4);
    buffer_append(out, parameters, sizeof(parameters));
    for (uint32_t i = 0; i < table->files.count; i++) {
        add_string(out, *table->files.items[i] ? table->files.items[i] : "unnamed");
        buffer_extend(out, 3); /* no folder, time or size */
    }
    buffer_extend(out, 1);
    patch_length(out, header_length_at);

    buffer_append(out, (uint8_t[]){0, 1 + ADDRESS_BYTES, DW_LNE_SET_ADDRESS}, 3);
    buffer_integer(out, address, ADDRESS_BYTES);
    LineRow last = {.line = 1};
    for (uint32_t i = 0; i < table->rows.count; i++) {
        LineRow at = table->rows.items[i];
        if (i && at.file == last.file && at.line == last.line && at.column == last.column)
            continue;
        add_step(out, DW_LNS_ADVANCE_PC, at.offset - last.offset);
        add_step(out, DW_LNS_ADVANCE_LINE, (int64_t)at.line - last.line);
        if (at.file != last.file)
            add_step(out, DW_LNS_SET_FILE, at.file + 1);
        if (at.column != last.column)
            add_step(out, DW_LNS_SET_COLUMN, at.column);
        buffer_integer(out, DW_LNS_COPY, 1);
        last = at;
    }
    add_step(out, DW_LNS_ADVANCE_PC, table->code_bytes - last.offset);
    buffer_append(out, (uint8_t[]){0, 1, DW_LNE_END_SEQUENCE}, 3);
    patch_length(out, 0);
}

/* The unit is named for the source, and its one child for the entry point. */
static void write_unit(Buffer *abbreviations, Buffer *info, const LineTable *table, uint64_t address)
{
    static const uint8_t extent[] = {DW_AT_NAME,   DW_FORM_STRING, DW_AT_LOW_PC,
                                     DW_FORM_ADDR, DW_AT_HIGH_PC,  DW_FORM_DATA4};
    buffer_extend(info, 4);
    buffer_integer(info, DWARF_VERSION, 2);
    buffer_extend(info, 4); /* where the abbreviations start */
    buffer_integer(info, ADDRESS_BYTES, 1);
    for (uint8_t code = 1; code <= 2; code++) {
        bool is_unit = code == 1;
        buffer_append(abbreviations,
                      (uint8_t[]){code, is_unit ? DW_TAG_COMPILE_UNIT : DW_TAG_SUBPROGRAM, is_unit}, 3);
        buffer_append(abbreviations, extent, sizeof(extent));
        buffer_integer(info, code, 1);
        add_string(info, is_unit ? table->files.items[0] : table->entry);
        buffer_integer(info, address, ADDRESS_BYTES);
        buffer_integer(info, table->code_bytes, 4);
        if (is_unit) {
            buffer_append(abbreviations, (uint8_t[]){DW_AT_STMT_LIST, DW_FORM_SEC_OFFSET}, 2);
            buffer_extend(info, 4);
        }
        buffer_extend(abbreviations, 2);
    }
    buffer_extend(abbreviations, 1);
    buffer_extend(info, 1);
    patch_length(info, 0);
}

/* Appends the sections to a finished file, with longer copies of its section names and headers. */
static void append_sections(Arena *scratch, Buffer *file, const char *const *names, const Buffer *contents,
                            unsigned count)
{
    size_t old_count = read_integer(file->data + E_SHNUM, 2);
    size_t names_header = read_integer(file->data + E_SHSTRNDX, 2) * ELF_SECTION_BYTES;
    Buffer headers = {.arena = scratch}, strings = {.arena = scratch};
    buffer_append(&headers, file->data + read_integer(file->data + E_SHOFF, 8),
                  old_count * ELF_SECTION_BYTES);
    buffer_append(&strings, file->data + read_integer(headers.data + names_header + SH_OFFSET, 8),
                  read_integer(headers.data + names_header + SH_SIZE, 8));
    for (unsigned i = 0; i < count; i++) {
        char *header = buffer_extend(&headers, ELF_SECTION_BYTES);
        write_integer(header + SH_NAME, strings.size, 4);
        write_integer(header + SH_TYPE, ELF_PROGBITS, 4);
        write_integer(header + SH_OFFSET, file->size, 8);
        write_integer(header + SH_SIZE, contents[i].size, 8);
        write_integer(header + SH_ADDRALIGN, 1, 8);
        add_string(&strings, names[i]);
        buffer_append(file, contents[i].data, contents[i].size);
    }
    write_integer(headers.data + names_header + SH_OFFSET, file->size, 8);
    write_integer(headers.data + names_header + SH_SIZE, strings.size, 8);
    buffer_append(file, strings.data, strings.size);
    buffer_align(file, 8);
    write_integer(file->data + E_SHOFF, file->size, 8);
    write_integer(file->data + E_SHNUM, old_count + count, 2);
    buffer_append(file, headers.data, headers.size);
}

void line_table_add(Context *context, Buffer *object, const LineTable *table)
{
    static const char *const names[] = {".debug_abbrev", ".debug_info", ".debug_line"};
    Arena *scratch = &context->scratch;
    Elf elf = elf_read(context, object->data, object->size);
    const ElfSection *text = elf_find_section(&elf, ".text");
    ENSURE(context, text);
    Buffer contents[] = {{.arena = scratch}, {.arena = scratch}, {.arena = scratch}};
    write_unit(&contents[0], &contents[1], table, text->address);
    write_lines(&contents[2], table, text->address);
    append_sections(scratch, object, names, contents, COUNT_OF(names));
}
