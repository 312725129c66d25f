/* What every command shares: its description, its parsed arguments, and its way out.
 *
 * A command runs inside context_run(), so it may fail() at any point. The message is then printed as one
 * line, and the status picks the exit code. */
#ifndef SHOAL_CLI_CLI_H
#define SHOAL_CLI_CLI_H

#include "host/text.h"
#include "support/buffer.h"

typedef enum ExitCode { EXIT_OK, EXIT_REFUSED, EXIT_USAGE, EXIT_FAULT } ExitCode;

typedef struct Flag {
    const char *name;  /* without its dashes; a list of flags ends with NULL here */
    char letter;       /* the short form, or 0 */
    const char *value; /* what --help calls the value, or NULL if the flag takes none. With a space in it, the
                          flag takes two words, which are joined so */
    const char *help;
    bool repeats; /* otherwise two different values are refused */
} Flag;

typedef struct Setting {
    const Flag *flag;
    const char *value; /* empty if the flag takes none */
} Setting;

typedef struct Arguments {
    VEC(const char *) operands;
    VEC(Setting) settings; /* in the order given */
} Arguments;

typedef struct Command {
    const char *name;
    const char *operands; /* for the usage line */
    uint32_t least_operands, most_operands;
    const char *summary;
    const char *examples; /* whole lines */
    const Flag *flags;    /* may be NULL */
    bool compiles;        /* also takes compile_flags */
    ExitCode (*run)(Context *context, const Arguments *arguments);
} Command;

/* Declares NAME_command for each row of the list. */
#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* The flags of every command that compiles a shader. */
extern const Flag compile_flags[];

Buffer manual_page(Context *context, const Command *const *commands, size_t count);

int cli_main(int argc, char **argv);
ExitCode cli_exit_code(Status status);
/* Prints "shoal: " and one line on standard error. */
void cli_complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* The escape sequence if standard output is a terminal and NO_COLOR is unset, else "". */
const char *cli_color(const char *sequence);

void arguments_parse(Context *context, const Command *command, int argc, char **argv, Arguments *arguments);
/* As messages name it: --entry, or -fvk-b-shift. */
const char *flag_spelling(Context *context, const Flag *flag);
/* The last value given for a flag, or NULL if it was not given. */
const char *argument(const Arguments *arguments, const char *flag);
/* Steps through the values of a repeatable flag; `*at` starts at 0. NULL ends them. */
const char *argument_next(const Arguments *arguments, const char *flag, uint32_t *at);
/* A whole number from `least` to `most`, or `otherwise` if the flag was not given. */
uint64_t argument_number(Context *context, const Arguments *arguments, const char *flag, uint64_t least,
                         uint64_t most, uint64_t otherwise);
/* The value's index in `choices`, which ends with NULL, or `otherwise` if the flag was not given. */
int argument_choice(Context *context, const Arguments *arguments, const char *flag,
                    const char *const *choices, int otherwise);

#endif
