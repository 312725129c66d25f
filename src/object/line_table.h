/* Source lines in objects, as DWARF. */
#ifndef SHOAL_OBJECT_LINE_TABLE_H
#define SHOAL_OBJECT_LINE_TABLE_H

#include "support/buffer.h"

/* Where the code from `offset` on comes from. Line 0 is DWARF's mark for code that belongs to no line. */
typedef struct LineRow {
    uint32_t offset; /* in bytes */
    uint32_t file, line, column;
} LineRow;

typedef struct LineTable {
    const char *entry;
    uint32_t code_bytes;
    VEC(const char *) files; /* their names; at least one */
    VEC(LineRow) rows;       /* in order of offset */
} LineTable;

/* Adds debug sections to a finished ELF object. Nothing that is loaded moves. */
void line_table_add(Context *context, Buffer *object, const LineTable *table);

#endif
