/* debugPrintfEXT. A specifier is C's, with v2, v3 or v4 before the letter for a vector, and with l before it
 * or after u for 64 bits. Its argument's own type gives the width. What is no specifier, or has no argument,
 * is printed as it stands. */
#include "sim/interpreter/check/check.h"

#include <stdio.h>

typedef struct Specifier {
    char layout[16]; /* the %, flags, width and precision */
    unsigned count;  /* of components; 0 for all that the argument has */
    char letter;
} Specifier;

/* Returns the text after it, or NULL. */
static const char *parse_specifier(const char *text, PrintArgument argument, Specifier *specifier)
{
    enum { MOST_FLAGS = 5, MOST_DIGITS = 3 };
    static const char digits[] = "0123456789";
    const char *at = text + 1;
    at += MIN(strspn(at, "-+ #0"), MOST_FLAGS);
    at += MIN(strspn(at, digits), MOST_DIGITS);
    if (*at == '.')
        at += 1 + MIN(strspn(at + 1, digits), MOST_DIGITS);
    *specifier = (Specifier){0};
    memcpy(specifier->layout, text, (size_t)(at - text));
    if (at[0] == 'v' && at[1] >= '2' && at[1] <= '4') {
        specifier->count = (unsigned)(at[1] - '0');
        at += 2;
    }
    size_t longs = MIN(strspn(at, "l"), 2);
    at += longs;
    if (!*at || !strchr("diouxXpaAeEfFgG", *at))
        return NULL;
    specifier->letter = *at++;
    return at + (specifier->letter == 'u' && *at == 'l' && !longs && argument.type.bits == 64);
}

static void print_number(Buffer *text, const Specifier *specifier, PrintArgument argument, uint64_t bits)
{
    unsigned width = argument.type.bits;
    char format[sizeof(specifier->layout) + 8];
    if (strchr("aAeEfFgG", specifier->letter)) {
        snprintf(format, sizeof(format), "%s%c", specifier->layout, specifier->letter);
        bool has_float_bits = argument.number == NUMBER_FLOAT || width >= 32;
        buffer_printf(text, format, has_float_bits ? float_decode(bits, width) : (double)bits);
        return;
    }
    if (specifier->letter == 'p') {
        buffer_printf(text, "0x%llx", (unsigned long long)bits);
        return;
    }
    snprintf(format, sizeof(format), "%sll%c", specifier->layout, specifier->letter);
    bool is_signed = strchr("di", specifier->letter) && (width >= 32 || argument.number == NUMBER_SIGNED);
    buffer_printf(text, format, is_signed ? sign_extend(bits, width) : (long long)bits);
}

static void format_lane(const IrWave *wave, const Instr *instr, uint32_t lane, Buffer *text)
{
    const Print *print = &wave->interpreter->shader->probes->prints.items[instr->imm.probe.index];
    uint32_t next = 0, source = 0;
    for (const char *at = print->format; *at;) {
        Specifier specifier;
        bool may_convert = *at == '%' && next < print->arguments.count;
        const char *rest = may_convert ? parse_specifier(at, print->arguments.items[next], &specifier) : NULL;
        if (!rest) {
            buffer_append(text, at, 1);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
            continue;
        }
        PrintArgument argument = print->arguments.items[next++];
        for (unsigned c = 0; c < argument.type.count && (!specifier.count || c < specifier.count); c++) {
            buffer_text(text, c ? ", " : "");
            print_number(text, &specifier, argument, source_cells(wave, instr, source + c)[lane].bits);
        }
        source += argument.type.count;
        at = rest;
    }
}

void run_print(const IrWave *wave, const Instr *instr)
{
    const Inspection *inspection = wave->interpreter->launch->inspection;
    Arena *scratch = &wave->interpreter->device->context->scratch;
    if (!inspection || !inspection->print)
        return;
    FOR_REAL_LANES (lane, wave) {
        ArenaMark mark = arena_mark(scratch);
        Buffer text = {.arena = scratch};
        buffer_text(&text, "");
        format_lane(wave, instr, lane, &text);
        inspection->print(inspection->user, text.data);
        arena_rewind(scratch, mark);
    }
}
