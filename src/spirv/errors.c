/* Refusals: each is one line with the word offset and the instruction's name. */
#include "spirv/reader.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct Name {
    uint8_t kind;
    uint16_t number;
} Name;

static const Name names[] = {
#define NAME(kind, name, number) {NAMES_##kind, number},
#include "spirv/names.inc"
#include "spirv/newer.def"
#undef NAME
};

/* The spellings, in the same order. As separate arrays they need no relocations. */
static const struct {
#define NAME(kind, name, number) char kind##name[sizeof(#name)];
#include "spirv/names.inc"
#undef NAME
#define NAME(kind, name, number) char newer_##kind##name[sizeof(#name)];
#include "spirv/newer.def"
#undef NAME
} spellings = {
#define NAME(kind, name, number) #name,
#include "spirv/names.inc"
#include "spirv/newer.def"
#undef NAME
};

const char *spv_name(Reader *r, NameKind kind, uint32_t number)
{
    const char *spelling = (const char *)&spellings;
    for (size_t i = 0; i < COUNT_OF(names); i++, spelling += strlen(spelling) + 1) {
        if (names[i].kind == kind && names[i].number == number)
            return spelling;
    }
    char digits[16];
    int length = snprintf(digits, sizeof(digits), "%u", number);
    return arena_string(&r->context->arena, digits, (size_t)length);
}

void spv_fail(Reader *r, Status status, const char *format, ...)
{
    char problem[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);
    /* It may quote the module's strings. */
    for (char *c = problem; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    }
    if (!r->at)
        fail(r->context, status, "%s", problem);
    const char *name = spv_name(r, NAMES_Op, r->opcode);
    fail(r->context, status, "word %u: %s%s: %s", r->at, *name <= '9' ? "opcode " : "Op", name, problem);
}

void spv_refuse(Reader *r, const char *what, NameKind kind, uint32_t number)
{
    spv_fail(r, STATUS_UNSUPPORTED, "the %s %s is not supported", what, spv_name(r, kind, number));
}
