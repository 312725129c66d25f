/* Parsing a command's arguments against its table of flags. */
#include "cli/cli.h"

#include <getopt.h>
#include <inttypes.h>

/* getopt_long() returns this plus its row for a flag that has no letter. */
enum { FIRST_LONG_CODE = 256 };

typedef struct FlagTable {
    VEC(const Flag *) flags;
    VEC(struct option) options;
    Buffer letters;
} FlagTable;

static void add_flags(Context *context, FlagTable *table, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        int code = flag->letter ? flag->letter : FIRST_LONG_CODE + (int)table->flags.count;
        PUSH(&context->arena, table->flags, flag);
        PUSH(&context->arena, table->options,
             (struct option){flag->name, flag->value ? required_argument : no_argument, NULL, code});
        if (flag->letter)
            buffer_printf(&table->letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
}

/* DXC spells its flags with one dash, which getopt_long() reads as -f and a value. */
static bool is_dxc_flag(const Flag *flag)
{
    return strncmp(flag->name, "fvk-", strlen("fvk-")) == 0;
}

const char *flag_spelling(Context *context, const Flag *flag)
{
    if (flag->letter)
        return format_string(context, "--%s (-%c)", flag->name, flag->letter);
    return format_string(context, "%s%s", is_dxc_flag(flag) ? "-" : "--", flag->name);
}

static const Flag *find_flag(const FlagTable *table, int code)
{
    for (uint32_t i = 0; i < table->flags.count; i++) {
        const Flag *flag = table->flags.items[i];
        if (table->options.items[i].val == code ||
            (code == 'f' && is_dxc_flag(flag) && strcmp(flag->name + 1, optarg) == 0))
            return flag;
    }
    return NULL;
}

/* Takes those words of the flag's value that getopt_long() has not. */
static const char *take_value(Context *context, const Flag *flag, const char *first, int argc, char **argv)
{
    if (!flag->value)
        return "";
    if (!strchr(flag->value, ' '))
        return first;
    if (optind + !first >= argc)
        fail(context, STATUS_USAGE, "%s needs %s", flag_spelling(context, flag), flag->value);
    first = first ? first : argv[optind++];
    return format_string(context, "%s %s", first, argv[optind++]);
}

static void add_setting(Context *context, Arguments *arguments, const Flag *flag, const char *value)
{
    const char *earlier = flag->repeats ? NULL : argument(arguments, flag->name);
    if (earlier && strcmp(earlier, value) != 0)
        fail(context, STATUS_USAGE, "%s is given twice, as '%s' and as '%s'", flag_spelling(context, flag),
             earlier, value);
    PUSH(&context->arena, arguments->settings, (Setting){flag, value});
}

void arguments_parse(Context *context, const Command *command, int argc, char **argv, Arguments *arguments)
{
    static const Flag help_flags[] = {{"help", 'h', NULL, ""}, {0}};
    FlagTable table = {.letters = {.arena = &context->arena}};
    /* The leading dash keeps operands in place whatever POSIXLY_CORRECT says; the colon keeps getopt quiet.
     */
    buffer_text(&table.letters, command->compiles ? "-:f:" : "-:");
    add_flags(context, &table, help_flags);
    add_flags(context, &table, command->flags);
    add_flags(context, &table, command->compiles ? compile_flags : NULL);
    PUSH(&context->arena, table.options, (struct option){0});

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, table.letters.data, table.options.items, NULL)) != -1;) {
        if (code == ':')
            fail(context, STATUS_USAGE, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_LONG_CODE && strncmp(argv[optind - 1], "--", 2) != 0)
            fail(context, STATUS_USAGE, "unknown option -%c; see shoal %s --help", optopt, command->name);
        if (code == '?')
            fail(context, STATUS_USAGE, "unknown option %s; see shoal %s --help", argv[optind - 1],
                 command->name);
        if (code == 1) {
            PUSH(&context->arena, arguments->operands, optarg);
            continue;
        }
        const Flag *flag = find_flag(&table, code);
        if (!flag)
            fail(context, STATUS_USAGE, "unknown option -f%s; see shoal %s --help", optarg, command->name);
        add_setting(context, arguments, flag,
                    take_value(context, flag, code == 'f' ? NULL : optarg, argc, argv));
    }
    for (; optind < argc; optind++)
        PUSH(&context->arena, arguments->operands, argv[optind]);
}

const char *argument_next(const Arguments *arguments, const char *flag, uint32_t *at)
{
    while (*at < arguments->settings.count) {
        const Setting *setting = &arguments->settings.items[(*at)++];
        if (strcmp(setting->flag->name, flag) == 0)
            return setting->value;
    }
    return NULL;
}

const char *argument(const Arguments *arguments, const char *flag)
{
    const char *last = NULL;
    uint32_t at = 0;
    for (const char *value; (value = argument_next(arguments, flag, &at));)
        last = value;
    return last;
}

uint64_t argument_number(Context *context, const Arguments *arguments, const char *flag, uint64_t least,
                         uint64_t most, uint64_t otherwise)
{
    const char *text = argument(arguments, flag);
    uint64_t value = otherwise;
    if (text && (!parse_unsigned(text, &value) || value < least || value > most))
        fail(context, STATUS_USAGE, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
             flag, least, most, text);
    return value;
}

int argument_choice(Context *context, const Arguments *arguments, const char *flag,
                    const char *const *choices, int otherwise)
{
    const char *text = argument(arguments, flag);
    if (!text)
        return otherwise;
    Buffer list = {.arena = &context->arena};
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], text) == 0)
            return i;
        const char *joint = choices[i + 1] ? ", " : " or ";
        buffer_printf(&list, "%s%s", i ? joint : "", choices[i]);
    }
    fail(context, STATUS_USAGE, "--%s takes %s, not '%s'", flag, list.data, text);
}
