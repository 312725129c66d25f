/* Cutting, joining and testing strings. */
#include "host/text.h"

#include "api/compile.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool parse_unsigned(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

Strings split_string(Context *context, const char *text, char separator)
{
    Strings parts = {0};
    for (const char *end; (end = strchr(text, separator)); text = end + 1)
        PUSH(&context->arena, parts, arena_string(&context->arena, text, (size_t)(end - text)));
    PUSH(&context->arena, parts, text);
    return parts;
}

char *format_string(Context *context, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    size_t size = (size_t)MAX(length, 0) + 1;
    char *text = arena_zeroed(&context->arena, size);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcasecmp(text + length - wanted, suffix) == 0;
}

void replace_controls(char *text)
{
    blot_controls(text, strlen(text), '?');
}
