/* Writing JSON, with text made valid UTF-8 on the way. */
#include "host/json.h"

/* The length of the well-formed sequence at `bytes`, or 0 (Unicode, table 3-7). */
static size_t sequence_length(const unsigned char *bytes)
{
    unsigned lead = bytes[0];
    size_t length = lead < 0x80   ? 1
                    : lead < 0xc2 ? 0
                    : lead < 0xe0 ? 2
                    : lead < 0xf0 ? 3
                    : lead < 0xf5 ? 4
                                  : 0;
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if (bytes[i] < low || bytes[i] > high)
            return 0;
    }
    return length;
}

static const char *as_utf8(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    buffer_text(&out, "");
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = sequence_length(at);
        if (length)
            buffer_append(&out, at, length);
        else
            buffer_append(&out, (uint8_t[]){0xc0 | *at >> 6, 0x80 | (*at & 0x3f)}, 2);
        at += MAX(length, 1);
    }
    return out.data;
}

void json_add_text(Arena *arena, cJSON *object, const char *key, const char *text)
{
    cJSON_AddStringToObject(object, key, as_utf8(arena, text));
}

cJSON *json_append(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_finish(Buffer *out, cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    cJSON_Delete(value);
    if (!text)
        fail(out->arena->context, STATUS_NO_MEMORY, "out of memory");
    buffer_text(out, text);
    cJSON_free(text);
}
