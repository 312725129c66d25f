/* shoal diff: what changed between two runs of shoal stats.
 *
 * Totals cover only the shaders that compiled in both runs, so a failure never shows as a gain. */
#include "cli/figures.h"
#include "cli/files.h"
#include "cli/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define RED "\033[31m"
#define GREEN "\033[32m"
#define PLAIN "\033[0m"

enum { BEFORE, AFTER, SIDES };

typedef struct Entry {
    const char *file, *target, *error;
    const char *key; /* what must equal the other side's, with the target */
    const SheetRow *row;
} Entry;

typedef struct Side {
    Sheet sheet;
    Entry *entries;
    uint32_t count;
} Side;

typedef struct Pair {
    const Entry *entries[SIDES];
    uint64_t values[SIDES]; /* in the column at hand */
    double harm;
} Pair;

typedef struct Comparison {
    Side sides[SIDES];
    VEC(Pair) pairs;
    VEC(const Entry *) alone[SIDES], broken, mended;
    uint32_t matches, listed;
} Comparison;

static int compare_entries(const void *a, const void *b)
{
    const Entry *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    return order ? order : strcasecmp(first->target, second->target);
}

static void load_side(Context *context, const char *path, Side *side)
{
    Sheet *sheet = &side->sheet;
    *sheet = sheet_parse(context, path, read_text(context, path));
    side->count = sheet->rows.count;
    side->entries = NEW_ARRAY(&context->arena, Entry, side->count);
    int file = sheet_column(sheet, "file"), target = sheet_column(sheet, "target");
    int error = sheet_column(sheet, "error");
    for (uint32_t i = 0; i < side->count; i++) {
        const SheetRow *row = &sheet->rows.items[i];
        const char *name = sheet_text(row, file);
        side->entries[i] = (Entry){name, sheet_text(row, target), sheet_text(row, error),
                                   name + (strncmp(name, "./", 2) == 0 ? 2 : 0), row};
    }
    if (!side->count)
        fail(context, STATUS_INVALID, "%s: no rows follow the header", path);
    qsort(side->entries, side->count, sizeof(Entry), compare_entries);
    for (const Entry *entry = side->entries + 1; entry < side->entries + side->count; entry++) {
        if (compare_entries(entry - 1, entry) == 0)
            fail(context, STATUS_INVALID, "%s: rows %u and %u are both %s on %s", path,
                 MIN(entry[-1].row->number, entry->row->number),
                 MAX(entry[-1].row->number, entry->row->number), entry->file, entry->target);
    }
}

/* Drops the folder that all of a side's files share, or the whole name if it has one file. */
static void shorten_keys(Side *side)
{
    const char *first = side->entries[0].key, *last = side->entries[side->count - 1].key;
    size_t shared = 0, i = 0;
    for (; first[i] && first[i] == last[i]; i++)
        shared = first[i] == '/' ? i + 1 : shared;
    shared = first[i] == last[i] ? i : shared;
    for (uint32_t j = 0; j < side->count; j++)
        side->entries[j].key += shared;
}

static void match_entries(Context *context, Comparison *c)
{
    Arena *arena = &context->arena;
    const Entry *before = c->sides[BEFORE].entries, *before_end = before + c->sides[BEFORE].count;
    const Entry *after = c->sides[AFTER].entries, *after_end = after + c->sides[AFTER].count;
    c->alone[BEFORE].count = c->alone[AFTER].count = 0;
    while (before < before_end || after < after_end) {
        int order = before == before_end ? 1 : after == after_end ? -1 : compare_entries(before, after);
        if (order < 0)
            PUSH(arena, c->alone[BEFORE], before);
        else if (order > 0)
            PUSH(arena, c->alone[AFTER], after);
        else if (!*before->error && !*after->error)
            PUSH(arena, c->pairs, (Pair){.entries = {before, after}});
        else if (!*before->error)
            PUSH(arena, c->broken, after);
        else if (!*after->error)
            PUSH(arena, c->mended, after);
        c->matches += order == 0;
        before += order <= 0;
        after += order >= 0;
    }
}

static double percent_change(const uint64_t values[SIDES])
{
    double change = (double)values[AFTER] - (double)values[BEFORE];
    return change == 0 ? 0 : values[BEFORE] ? 100 * change / (double)values[BEFORE] : INFINITY;
}

static double percent_harm(const Figure *figure, const uint64_t values[SIDES])
{
    return figure->flags & FIGURE_MORE_IS_BETTER ? -percent_change(values) : percent_change(values);
}

static void print_change(const Figure *figure, const uint64_t values[SIDES])
{
    double change = percent_change(values), harm = percent_harm(figure, values);
    printf(" %12" PRIu64 " %12" PRIu64 " %s", values[BEFORE], values[AFTER],
           cli_color(harm > 0   ? RED
                     : harm < 0 ? GREEN
                                : ""));
    if (isinf(change))
        printf("%9s", "new");
    else
        printf("%+8.2f%%", change);
    printf("%s", cli_color(PLAIN));
}

static bool has_column(const Comparison *c, const Figure *figure)
{
    return sheet_column(&c->sides[BEFORE].sheet, figure->name) >= 0 &&
           sheet_column(&c->sides[AFTER].sheet, figure->name) >= 0;
}

/* Loads a column into the pairs. */
static void sum_column(Context *context, Comparison *c, const Figure *figure, uint64_t totals[SIDES])
{
    for (int side = 0; side < SIDES; side++) {
        const Sheet *sheet = &c->sides[side].sheet;
        int column = sheet_column(sheet, figure->name);
        totals[side] = 0;
        for (Pair *pair = c->pairs.items; pair && pair < c->pairs.items + c->pairs.count; pair++) {
            pair->values[side] = sheet_number(context, sheet, pair->entries[side]->row, column);
            totals[side] += pair->values[side];
        }
    }
    for (uint32_t i = 0; i < c->pairs.count; i++)
        c->pairs.items[i].harm = percent_harm(figure, c->pairs.items[i].values);
}

static void print_totals(Context *context, Comparison *c)
{
    printf("%-22s %12s %12s %9s %7s %7s\n", "", "before", "after", "change", "helped", "hurt");
    for (const Figure *figure = figures; figure->name; figure++) {
        uint64_t totals[SIDES] = {0};
        if (has_column(c, figure))
            sum_column(context, c, figure, totals);
        if (!totals[BEFORE] && !totals[AFTER])
            continue;
        uint32_t helped = 0, hurt = 0;
        for (uint32_t i = 0; i < c->pairs.count; i++) {
            helped += c->pairs.items[i].harm < 0;
            hurt += c->pairs.items[i].harm > 0;
        }
        printf("%-22s", figure->name);
        print_change(figure, totals);
        printf(" %7u %7u\n", helped, hurt);
    }
}

static int compare_harm(const void *a, const void *b)
{
    const Pair *first = a, *second = b;
    if (first->harm != second->harm)
        return first->harm > second->harm ? -1 : 1;
    return compare_entries(first->entries[AFTER], second->entries[AFTER]);
}

static void print_entry(Context *context, const Entry *entry)
{
    char *line = format_string(context, "%s (%s)%s%s", entry->file, entry->target, *entry->error ? ": " : "",
                               entry->error);
    replace_controls(line);
    printf("  %s\n", line);
}

static void print_regressions(Context *context, Comparison *c, const Figure *figure)
{
    uint64_t totals[SIDES];
    sum_column(context, c, figure, totals);
    qsort(c->pairs.items, c->pairs.count, sizeof(Pair), compare_harm);
    for (uint32_t i = 0; i < MIN(c->pairs.count, c->listed) && c->pairs.items[i].harm > 0; i++) {
        if (!i)
            printf("\nWorst regressions in %s:\n", figure->name);
        print_change(figure, c->pairs.items[i].values);
        print_entry(context, c->pairs.items[i].entries[AFTER]);
    }
}

static void print_entries(Context *context, const Comparison *c, const char *title, const Entry **entries,
                          uint32_t count)
{
    if (count)
        printf("\n%s: %u\n", title, count);
    for (uint32_t i = 0; i < MIN(count, c->listed); i++)
        print_entry(context, entries[i]);
}

typedef struct Gate {
    const Figure *figure;
    double percent;
} Gate;

static Gate parse_gate(Context *context, const char *text)
{
    Strings parts = split_string(context, text, '=');
    char *end = NULL;
    Gate gate = {figure_named(parts.items[0]), parts.count == 2 ? strtod(parts.items[1], &end) : 0};
    if (!end || end == parts.items[1] || (*end && strcmp(end, "%") != 0) || !isfinite(gate.percent))
        fail(context, STATUS_USAGE, "--fail-above takes COLUMN=PERCENT, such as instructions=0.5, not '%s'",
             text);
    if (!gate.figure)
        fail(context, STATUS_USAGE, "--fail-above: '%s' is not one of the figures of shoal stats",
             parts.items[0]);
    return gate;
}

static bool passes_gate(Context *context, Comparison *c, Gate gate)
{
    if (!has_column(c, gate.figure))
        fail(context, STATUS_INVALID, "--fail-above: both files need the column %s", gate.figure->name);
    uint64_t totals[SIDES];
    sum_column(context, c, gate.figure, totals);
    bool passes = percent_harm(gate.figure, totals) <= gate.percent;
    if (!passes)
        cli_complain("%s went from %" PRIu64 " to %" PRIu64 ", which is worse by more than %g%%",
                     gate.figure->name, totals[BEFORE], totals[AFTER], gate.percent);
    return passes;
}

static ExitCode diff(Context *context, const Arguments *arguments)
{
    VEC(Gate) gates = {0};
    uint32_t at = 0;
    for (const char *text; (text = argument_next(arguments, "fail-above", &at));)
        PUSH(&context->arena, gates, parse_gate(context, text));
    Comparison c = {.listed = (uint32_t)argument_number(context, arguments, "top", 0, UINT32_MAX, 5)};
    for (int side = 0; side < SIDES; side++)
        load_side(context, arguments->operands.items[side], &c.sides[side]);
    match_entries(context, &c);
    bool renamed = !c.matches;
    if (renamed) {
        shorten_keys(&c.sides[BEFORE]);
        shorten_keys(&c.sides[AFTER]);
        match_entries(context, &c);
    }
    if (!c.matches)
        fail(context, STATUS_INVALID, "%s and %s have no shader and target in common",
             c.sides[BEFORE].sheet.path, c.sides[AFTER].sheet.path);
    /* A bad cell is found before anything is printed. */
    for (const Figure *figure = figures; figure->name; figure++) {
        if (has_column(&c, figure))
            sum_column(context, &c, figure, (uint64_t[SIDES]){0});
    }

    printf("%u compiled both before and after%s\n\n", c.pairs.count,
           renamed ? ", paired across different paths" : "");
    print_totals(context, &c);
    for (const Figure *figure = figures; figure->name && c.pairs.count; figure++) {
        bool listed = figure->flags & FIGURE_HEADLINE;
        for (uint32_t i = 0; i < gates.count; i++)
            listed |= gates.items[i].figure == figure;
        if (listed && has_column(&c, figure))
            print_regressions(context, &c, figure);
    }
    print_entries(context, &c, "No longer compile", c.broken.items, c.broken.count);
    print_entries(context, &c, "Now compile", c.mended.items, c.mended.count);
    print_entries(context, &c, "Only before", c.alone[BEFORE].items, c.alone[BEFORE].count);
    print_entries(context, &c, "Only after", c.alone[AFTER].items, c.alone[AFTER].count);

    bool passes = !gates.count || !c.broken.count;
    if (!passes)
        cli_complain("%u no longer compile%s", c.broken.count, c.broken.count == 1 ? "s" : "");
    for (uint32_t i = 0; i < gates.count; i++)
        passes &= passes_gate(context, &c, gates.items[i]);
    return passes ? EXIT_OK : EXIT_REFUSED;
}

static const Flag diff_flags[] = {
    {"fail-above", 0, "COLUMN=PERCENT", "exit 1 if the total worsens by more, or a shader stops compiling"},
    {"top", 0, "N", "list at most N shaders under each heading (default 5)"},
    {0},
};

const Command diff_command = {
    .name = "diff",
    .operands = "BEFORE.csv AFTER.csv",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Compare two runs of stats",
    .examples = "shoal diff before.csv after.csv\n"
                "shoal diff main.csv branch.csv --fail-above instructions=0.5 --fail-above spills=0\n",
    .flags = diff_flags,
    .run = diff,
};
