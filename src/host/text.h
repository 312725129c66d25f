/* Strings as the tools need them. New ones come from the context's arena. */
#ifndef SHOAL_HOST_TEXT_H
#define SHOAL_HOST_TEXT_H

#include "support/context.h"

/* Reads all of `text` as a decimal or 0x number. */
bool parse_unsigned(const char *text, uint64_t *value);

typedef VEC(const char *) Strings;
/* Cuts `text` at each `separator`. */
Strings split_string(Context *context, const char *text, char separator);
char *format_string(Context *context, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whatever the case of its letters. */
bool has_suffix(const char *text, const char *suffix);
/* Replaces control characters, so that a name stays one line and cannot drive a terminal. */
void replace_controls(char *text);

#endif
