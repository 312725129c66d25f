/* HLSL that glslang would get wrong without a word: literals that -E garbles, and arrays of buffers. */
#include "frontend/hlsl.h"

/* The length of the character literal that starts here, or 0. */
static size_t parse_character(const char *at, unsigned *value)
{
    static const char letters[] = "abfnrtv", codes[] = "\a\b\f\n\r\t\v";
    size_t last = 1 + (at[1] == '\\');
    if (!at[last] || at[last] == '\n' || at[last + 1] != '\'')
        return 0;
    const char *letter = last == 2 ? strchr(letters, at[last]) : NULL;
    *value = (unsigned char)(letter ? codes[letter - letters] : at[last]);
    return last + 2;
}

/* -E prints 'x' as x and 1.#INF as 1.INF, and in glslang 12 undoes a string's escapes. No string reaches the
 * code, so its backslashes can go. */
const char *hlsl_respell_literals(Context *context, const char *text)
{
    const char *code = blank_comments(context, text), *at = code;
    Buffer out = {.arena = &context->arena};
    size_t copied = 0;
    for (Token token; (token = next_token(&at)).length;) {
        const char *spelling = NULL;
        unsigned value;
        size_t length = token_is(token, "'") ? parse_character(token.start, &value) : 0;
        if (length) {
            spelling = format_string(context, " %u ", value);
        } else if (strncmp(token.start, ".#INF", strlen(".#INF")) == 0) {
            spelling = ".e999";
            length = strlen(".#INF");
        } else if (*token.start == '"' && memchr(token.start, '\\', token.length) &&
                   !memchr(token.start, '\n', token.length)) {
            char *string = arena_string(&context->arena, token.start, token.length);
            for (char *backslash; (backslash = strchr(string, '\\'));)
                memset(backslash, '/', backslash[1] == '"' || backslash[1] == '\\' ? 2 : 1);
            spelling = string;
            length = token.length;
        } else {
            continue;
        }
        size_t start = (size_t)(token.start - code);
        buffer_append(&out, text + copied, start - copied);
        buffer_text(&out, spelling);
        copied = start + length;
        at = code + copied;
    }
    buffer_text(&out, text + copied);
    return out.data;
}

static bool ends_with(Token token, const char *suffix)
{
    size_t length = strlen(suffix);
    return token.length >= length && memcmp(token.start + token.length - length, suffix, length) == 0;
}

static bool occurs_in(const char *code, Token name)
{
    for (Token token; (token = next_token(&code)).length;) {
        if (token.length == name.length && memcmp(token.start, name.start, name.length) == 0)
            return true;
    }
    return false;
}

Token hlsl_find_buffer_array(const char *code)
{
    for (Token token; (token = next_token(&code)).length;) {
        if (!ends_with(token, "StructuredBuffer") && !ends_with(token, "ByteAddressBuffer"))
            continue;
        for (int depth = accept_token(&code, "<"); depth && (token = next_token(&code)).length;)
            depth += token_is(token, "<") - token_is(token, ">");
        Token name = next_token(&code);
        if (accept_token(&code, "[") && occurs_in(code, name))
            return name;
    }
    return (Token){code, 0};
}
