/* Choosing the command, running it, and describing it. Help and completion come from the same tables
 * as parsing, so they cannot disagree. */
#include "cli/cli.h"
#include "host/files.h"
#include "host/outputs.h"
#include "shoal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
};

ExitCode cli_exit_code(Status status)
{
    switch (status) {
    case STATUS_OK:
        return EXIT_OK;
    case STATUS_USAGE:
        return EXIT_USAGE;
    case STATUS_INTERNAL:
        return EXIT_FAULT;
    default:
        return EXIT_REFUSED;
    }
}

void cli_complain(const char *format, ...)
{
    char line[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof(line), format, values);
    va_end(values);
    replace_controls(line);
    fflush(stdout);
    fprintf(stderr, "shoal: %s\n", line);
}

const char *cli_color(const char *sequence)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool plain = (no_color && *no_color) || (terminal && strcmp(terminal, "dumb") == 0);
    return !plain && isatty(STDOUT_FILENO) ? sequence : "";
}

static const Command *find_command(Context *context, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    }
    fail(context, STATUS_USAGE, "unknown command '%s'; see shoal --help", name);
}

static void print_flags(Context *context, const char *title, const Flag *flags)
{
    if (flags)
        printf("\n%s:\n", title);
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        const char *letter = flag->letter ? format_string(context, "-%c,", flag->letter) : "";
        const char *usage = format_string(context, "%s %s", flag->name, flag->value ? flag->value : "");
        printf("  %-3s --%-30s %s\n", letter, usage, flag->help);
    }
}

static const char *command_usage(Context *context, const Command *command)
{
    if (!command->flags && !command->compiles)
        return command->operands;
    bool ends_options = strncmp(command->operands, "-- ", 3) == 0;
    return format_string(context, ends_options ? "[OPTION]... %s" : "%s [OPTION]...", command->operands);
}

static void print_command_help(Context *context, const Command *command)
{
    printf("usage: shoal %s %s\n\n%s.\n", command->name, command_usage(context, command), command->summary);
    print_flags(context, "Options", command->flags);
    print_flags(context, "Compiler options", command->compiles ? compile_flags : NULL);
    printf("\nExamples:\n");
    Strings lines = split_string(context, command->examples, '\n');
    for (uint32_t i = 0; i < lines.count; i++) {
        if (*lines.items[i])
            printf("  %s\n", lines.items[i]);
    }
}

static ExitCode help(Context *context, const Arguments *arguments)
{
    if (argument(arguments, "manual")) {
        if (arguments->operands.count)
            fail(context, STATUS_USAGE, "--manual describes every command, and takes no COMMAND");
        Buffer page = manual_page(context, commands, COUNT_OF(commands));
        add_output(context, argument(arguments, "manual"), page.data, page.size);
        return EXIT_OK;
    }
    if (arguments->operands.count) {
        print_command_help(context, find_command(context, arguments->operands.items[0]));
        return EXIT_OK;
    }
    printf("usage: shoal COMMAND [ARGUMENT]...\n\n"
           "Compiles SPIR-V, GLSL and HLSL shaders to AMD and Adreno machine code.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    printf("\nExamples:\n"
           "  shoal compile blur.comp -t gfx1100 -g\n"
           "  shoal stats shaders/ -t all\n"
           "  shoal report water.frag -o water.html\n"
           "\nshoal COMMAND --help lists a command's options; shoal --version gives the release.\n");
    return EXIT_OK;
}

const Command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .most_operands = 1,
    .summary = "Describe the commands, or one of them",
    .examples = "shoal help compile\n",
    .flags = (const Flag[]){{"manual", 0, "FILE", "write the manual page, in roff"}, {0}},
    .run = help,
};

typedef struct Invocation {
    int argc;
    char **argv;
    ExitCode code;
} Invocation;

static ExitCode dispatch(Context *context, int argc, char **argv)
{
    if (argc < 1)
        fail(context, STATUS_USAGE, "no command given; see shoal --help");
    if (strcmp(argv[0], "--version") == 0) {
        printf("shoal %s\n", SHOAL_VERSION);
        return EXIT_OK;
    }
    bool wants_help = strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0;
    const Command *command = wants_help ? &help_command : find_command(context, argv[0]);
    Arguments arguments = {0};
    arguments_parse(context, command, argc, argv, &arguments);
    if (argument(&arguments, "help")) {
        print_command_help(context, command);
        return EXIT_OK;
    }
    uint32_t count = arguments.operands.count;
    if (count < command->least_operands)
        fail(context, STATUS_USAGE, "%s needs %s; see shoal %s --help", command->name, command->operands,
             command->name);
    if (count > command->most_operands)
        fail(context, STATUS_USAGE, "unexpected argument '%s'; see shoal %s --help",
             arguments.operands.items[command->most_operands], command->name);
    return command->run(context, &arguments);
}

static void invoke(Context *context, void *data)
{
    Invocation *invocation = data;
    invocation->code = dispatch(context, invocation->argc - 1, invocation->argv + 1);
    write_outputs(context);
    flush_output(context);
}

int cli_main(int argc, char **argv)
{
    /* A closed pipe or a full file is then an error from write(), reported like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Context context;
    context_init(&context, NULL);
    Invocation invocation = {argc, argv, EXIT_OK};
    outputs_begin();
    Status status = context_run(&context, invoke, &invocation);
    outputs_end();
    if (status != STATUS_OK) {
        cli_complain("%s%s", status == STATUS_INTERNAL ? "internal error: " : "", context.message);
        invocation.code = cli_exit_code(status);
    }
    context_release(&context);
    return (int)invocation.code;
}
