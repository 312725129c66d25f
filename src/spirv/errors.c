/* Refusals: each is one line with the word offset and the instruction's name. */
#include "spirv/operands.h"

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

static bool is_number(const char *name)
{
    return *name <= '9';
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
    fail(r->context, status, "word %u: %s%s: %s", r->at, is_number(name) ? "opcode " : "Op", name, problem);
}

/* What is newer than the grammar has no name, but the extension that brings it has. */
static const char *list_extensions(Reader *r)
{
    enum { MOST_LISTED = 8 };
    Buffer list = {.arena = r->arena};
    uint32_t at = r->at;
    unsigned count = 0;
    for (uint32_t next = HEADER_WORDS; next < r->size && count < MOST_LISTED; next += r->length) {
        spv_seek(r, next);
        if (!r->length || r->length > r->size - next ||
            (r->opcode != SpvOpCapability && r->opcode != SpvOpExtension))
            break;
        if (r->opcode == SpvOpExtension)
            buffer_printf(&list, "%s%s", count++ ? ", " : "; the module declares ", spv_string(r, 1, NULL));
    }
    spv_seek(r, at);
    return count ? list.data : "";
}

void spv_refuse(Reader *r, const char *what, NameKind kind, uint32_t number)
{
    const char *name = spv_name(r, kind, number);
    if (is_number(name))
        spv_fail(r, STATUS_UNSUPPORTED, "the %s %s is in no SPIR-V grammar that shoal knows%s", what, name,
                 list_extensions(r));
    if (kind == NAMES_Op)
        spv_fail(r, STATUS_UNSUPPORTED, "the instruction is not supported");
    spv_fail(r, STATUS_UNSUPPORTED, "the %s %s is not supported", what, name);
}

void spv_check_growth(Reader *r)
{
    enum { STEPS_BETWEEN_CHECKS = 64 };
    if (r->work > MAX_WORK || r->shader->value_count > MAX_VALUES || r->context->bytes_held > r->byte_limit)
        spv_fail(r, STATUS_LIMIT, "the shader grows too large as it is inlined and split into scalars");
    r->next_check = r->work + STEPS_BETWEEN_CHECKS;
}
