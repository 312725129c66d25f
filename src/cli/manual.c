/* The manual page, in roff, from the same tables as the parser. */
#include "cli/cli.h"
#include "shoal.h"

static void add_text(Buffer *page, const char *text)
{
    for (bool line_start = true; *text; line_start = *text++ == '\n') {
        if (line_start && (*text == '.' || *text == '\''))
            buffer_text(page, "\\&");
        if (*text == '-' || *text == '\\')
            buffer_text(page, *text == '-' ? "\\-" : "\\e");
        else
            buffer_append(page, text, 1);
    }
}

static void add_flags(Context *context, Buffer *page, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        buffer_text(page, ".TP\n\\fB");
        add_text(page, flag->letter ? format_string(context, "-%c, --", flag->letter) : "--");
        add_text(page, flag->name);
        buffer_text(page, "\\fI ");
        add_text(page, flag->value ? flag->value : "");
        buffer_text(page, "\\fR\n");
        add_text(page, format_string(context, "%s\n", flag->help));
    }
}

Buffer manual_page(Context *context, const Command *const *commands, size_t count)
{
    Buffer page = {.arena = &context->arena};
    buffer_text(&page,
                ".TH SHOAL 1 \"\" \"shoal " SHOAL_VERSION "\"\n.nh\n.ad l\n"
                ".SH NAME\nshoal \\- compile GPU shaders to AMD and Adreno machine code\n"
                ".SH SYNOPSIS\n.B shoal\n.I COMMAND\n.RI [ ARGUMENT ]...\n"
                ".SH DESCRIPTION\nshoal needs no driver and no GPU.\n"
                "A FILE is SPIR\\-V, known by its magic number, or GLSL, HLSL or SPIR\\-V assembly,\n"
                "known by its extension and translated by glslang or spirv\\-as from PATH.\n"
                "A dash is standard input or output. A PATH may be a folder, which is searched recursively.\n"
                ".SH COMMANDS\n");
    for (size_t i = 0; i < count; i++) {
        const Command *command = commands[i];
        buffer_text(&page, ".SS ");
        add_text(&page, format_string(context, "shoal %s %s\n%s.\n%s", command->name, command->operands,
                                      command->summary,
                                      command->compiles ? "Also takes the compiler options.\n" : ""));
        add_flags(context, &page, command->flags);
        buffer_text(&page, ".PP\n.EX\n");
        add_text(&page, command->examples);
        buffer_text(&page, ".EE\n");
    }
    buffer_text(&page, ".SH COMPILER OPTIONS\n");
    add_flags(context, &page, compile_flags);
    buffer_text(&page, ".SH ENVIRONMENT\n"
                       ".TP\n.B NO_COLOR\nIf set, output to a terminal has no colour.\n"
                       ".TP\n.B TMPDIR\nWhere source is copied for the front ends.\n"
                       ".SH EXIT STATUS\n"
                       ".TP\n.B 0\nSuccess.\n"
                       ".TP\n.B 1\nThe input was refused, or an expectation or comparison failed.\n"
                       ".TP\n.B 2\nWrong usage.\n"
                       ".TP\n.B 3\nA fault of shoal's own.\n"
                       ".SH SEE ALSO\nThe manual, installed under share/doc/shoal/docs.\n");
    return page;
}
