/* A growing run of bytes or text in an arena. Once written to, `data` is followed by a NUL. */
#ifndef SHOAL_SUPPORT_BUFFER_H
#define SHOAL_SUPPORT_BUFFER_H

#include "support/context.h"

typedef struct Buffer {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Buffer;

/* Adds `size` zero bytes and returns where they start. */
void *buffer_extend(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* As printf's %g and %f, but with a point whatever the host's locale. */
void buffer_float(Buffer *buffer, double value);
void buffer_fixed(Buffer *buffer, double value);
/* Appends the low `size` bytes of `value`, little-endian. */
void buffer_integer(Buffer *buffer, uint64_t value, unsigned size);
void buffer_align(Buffer *buffer, size_t alignment);

#endif
