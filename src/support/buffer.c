/* Growing bytes and text. */
#include "support/buffer.h"

#include <stdarg.h>
#include <stdio.h>

static void widen(Buffer *buffer, size_t size)
{
    size_t capacity = MAX(buffer->capacity * 2, buffer->size + size + 64);
    char *data = arena_raw(buffer->arena, capacity);
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    buffer->data = data;
    buffer->capacity = capacity;
}

/* Adds `size` bytes for the caller to fill in. */
static inline char *claim(Buffer *buffer, size_t size)
{
    if (size >= buffer->capacity - buffer->size)
        widen(buffer, size);
    char *start = buffer->data + buffer->size;
    buffer->size += size;
    start[size] = '\0';
    return start;
}

void *buffer_extend(Buffer *buffer, size_t size)
{
    return memset(claim(buffer, size), 0, size);
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    void *start = claim(buffer, size);
    if (size)
        memcpy(start, bytes, size);
}

void buffer_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    char line[128];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    size_t size = length > 0 ? (size_t)length : 0;
    char *start = claim(buffer, size);
    if (size < sizeof(line)) {
        memcpy(start, line, size);
        return;
    }
    va_start(arguments, format);
    vsnprintf(start, size + 1, format, arguments);
    va_end(arguments);
}

/* The locale's decimal mark may be several bytes long. It is all that is neither a sign, a digit nor a
 * letter. */
static void restore_point(Buffer *buffer, size_t start)
{
    char *mark = buffer->data + start + strspn(buffer->data + start, "+-0123456789aefin");
    if (!*mark)
        return;
    const char *rest = mark + strcspn(mark, "0123456789");
    *mark = '.';
    buffer->size -= (size_t)(rest - mark) - 1;
    memmove(mark + 1, rest, strlen(rest) + 1);
}

void buffer_float(Buffer *buffer, double value)
{
    size_t start = buffer->size;
    buffer_printf(buffer, "%g", value);
    restore_point(buffer, start);
}

void buffer_fixed(Buffer *buffer, double value)
{
    size_t start = buffer->size;
    buffer_printf(buffer, "%f", value);
    restore_point(buffer, start);
}

void buffer_integer(Buffer *buffer, uint64_t value, unsigned size)
{
    uint8_t *bytes = (uint8_t *)claim(buffer, size);
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

void buffer_align(Buffer *buffer, size_t alignment)
{
    buffer_extend(buffer, (alignment - buffer->size % alignment) % alignment);
}
