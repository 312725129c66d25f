/* shoal diff: what changed between two runs of shoal stats.
 *
 * Totals cover only the shaders that compiled in both runs, so a failure never shows as a gain. */
#include "cli/cli.h"
#include "stats/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define RED "\033[31m"
#define GREEN "\033[32m"
#define PLAIN "\033[0m"

enum { DEFAULT_TOP = 5 };

static void print_change(const Figure *figure, const uint64_t values[SIDES])
{
    double change = percent_change(values), harm = percent_harm(figure, values);
    const char *color = harm > 0 ? RED : GREEN;
    printf(" %12" PRIu64 " %12" PRIu64 " %s", values[BEFORE], values[AFTER],
           harm == 0 ? "" : cli_color(color));
    if (isinf(change))
        printf("%9s", "new");
    else
        printf("%+8.2f%%", change);
    printf("%s", cli_color(PLAIN));
}

static void print_totals(Context *context, Comparison *c)
{
    printf("%-22s %12s %12s %9s %7s %7s\n", "", "before", "after", "change", "helped", "hurt");
    for (const Figure *figure = figures; figure->name; figure++) {
        uint64_t totals[SIDES] = {0};
        if (comparison_has(c, figure))
            comparison_sum(context, c, figure, totals);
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
    const EntryPair *first = a, *second = b;
    if (first->harm != second->harm)
        return first->harm > second->harm ? -1 : 1;
    return compare_entries(first->entries[AFTER], second->entries[AFTER]);
}

static void print_entry(Context *context, const StatsEntry *entry)
{
    char *line = format_string(context, "%s (%s)%s%s", entry->file, entry->target, *entry->error ? ": " : "",
                               entry->error);
    replace_controls(line);
    printf("  %s\n", line);
}

static void print_regressions(Context *context, Comparison *c, const Figure *figure, uint32_t most)
{
    uint64_t totals[SIDES];
    comparison_sum(context, c, figure, totals);
    qsort(c->pairs.items, c->pairs.count, sizeof(EntryPair), compare_harm);
    for (uint32_t i = 0; i < MIN(c->pairs.count, most) && c->pairs.items[i].harm > 0; i++) {
        if (!i)
            printf("\nWorst regressions in %s:\n", figure->name);
        print_change(figure, c->pairs.items[i].values);
        print_entry(context, c->pairs.items[i].entries[AFTER]);
    }
}

static void print_entries(Context *context, const char *title, StatsEntries entries, uint32_t most)
{
    if (entries.count)
        printf("\n%s: %u\n", title, entries.count);
    for (uint32_t i = 0; i < MIN(entries.count, most); i++)
        print_entry(context, entries.items[i]);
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
    const char *name = gate.figure->name;
    if (!comparison_has(c, gate.figure)) {
        bool lacks_wave = sheet_column(&c->sides[BEFORE].sheet, name) >= 0 &&
                          sheet_column(&c->sides[AFTER].sheet, name) >= 0;
        cli_complain("--fail-above: both files need the column %s%s", name,
                     lacks_wave ? ", and in version 1 wave" : "");
        return false;
    }
    bool is_measured = !(gate.figure->flags & FIGURE_ADRENO);
    for (uint32_t i = 0; i < c->pairs.count; i++)
        is_measured |= !is_amd_entry(c->pairs.items[i].entries[AFTER]);
    uint64_t totals[SIDES];
    comparison_sum(context, c, gate.figure, totals);
    if (!is_measured && !totals[BEFORE] && !totals[AFTER]) {
        cli_complain("--fail-above: nothing was compared, since only Adreno has %s", name);
        return false;
    }
    bool passes = percent_harm(gate.figure, totals) <= gate.percent;
    if (!passes)
        cli_complain("%s went from %" PRIu64 " to %" PRIu64 ", which is %s %g%%", name, totals[BEFORE],
                     totals[AFTER], gate.percent < 0 ? "not better by" : "worse by more than",
                     fabs(gate.percent));
    return passes;
}

static bool has_name(Strings names, const char *name)
{
    for (uint32_t i = 0; i < names.count; i++) {
        if (strcasecmp(names.items[i], name) == 0)
            return true;
    }
    return false;
}

static void add_name(Context *context, Strings *names, const char *name)
{
    if (!has_name(*names, name))
        PUSH(&context->arena, *names, name);
}

/* The targets of BEFORE of which AFTER has none of the shaders. */
static Strings vanished_targets(Context *context, const Comparison *c)
{
    const Side *before = &c->sides[BEFORE];
    Strings kept = {0}, vanished = {0};
    for (uint32_t i = 0, alone = 0; i < before->count; i++) {
        if (alone < c->alone[BEFORE].count && c->alone[BEFORE].items[alone] == &before->entries[i])
            alone++;
        else
            add_name(context, &kept, before->entries[i].target);
    }
    for (uint32_t i = 0; i < before->count; i++) {
        if (!has_name(kept, before->entries[i].target))
            add_name(context, &vanished, before->entries[i].target);
    }
    return vanished;
}

/* What every gate asks: that its totals leave out nothing that might have failed it. */
static bool is_complete(Context *context, const Comparison *c)
{
    Strings vanished = vanished_targets(context, c);
    for (uint32_t i = 0; i < vanished.count; i++)
        cli_complain("%s has none of the shaders on %s", c->sides[AFTER].sheet.path, vanished.items[i]);
    uint32_t errors = c->still_broken.count;
    for (uint32_t i = 0; i < c->alone[AFTER].count; i++)
        errors += *c->alone[AFTER].items[i]->error != '\0';
    if (c->broken.count)
        cli_complain("%u no longer compile%s", c->broken.count, c->broken.count == 1 ? "s" : "");
    if (errors)
        cli_complain("%u %s an error in %s, and never compiled", errors, errors == 1 ? "has" : "have",
                     c->sides[AFTER].sheet.path);
    if (c->restaged.count)
        cli_complain("%u changed stage, and could not be compared", c->restaged.count);
    if (!c->pairs.count)
        cli_complain("nothing was compared, since no shader compiled both before and after");
    return !vanished.count && !errors && !c->broken.count && !c->restaged.count && c->pairs.count;
}

static ExitCode diff(Context *context, const Arguments *arguments)
{
    VEC(Gate) gates = {0};
    uint32_t at = 0;
    for (const char *text; (text = argument_next(arguments, "fail-above", &at));)
        PUSH(&context->arena, gates, parse_gate(context, text));
    uint32_t top = (uint32_t)argument_number(context, arguments, "top", 0, UINT32_MAX, DEFAULT_TOP);
    uint32_t all = argument(arguments, "top") ? top : UINT32_MAX;
    Comparison c =
        comparison_load(context, arguments->operands.items[BEFORE], arguments->operands.items[AFTER]);

    printf("%u compiled both before and after%s\n\n", c.pairs.count,
           c.renamed ? ", paired across different paths" : "");
    print_totals(context, &c);
    for (int side = 0; side < SIDES; side++) {
        if (c.sides[side].scratch_of_waves && comparison_has(&c, figure_named("scratch_bytes")))
            printf("\n%s has no later version than 1, so its scratch_bytes on AMD are divided by wave.\n",
                   side == BEFORE ? "BEFORE" : "AFTER");
    }
    for (const Figure *figure = figures; figure->name && c.pairs.count; figure++) {
        bool listed = figure->flags & FIGURE_HEADLINE;
        for (uint32_t i = 0; i < gates.count; i++)
            listed |= gates.items[i].figure == figure;
        if (listed && comparison_has(&c, figure))
            print_regressions(context, &c, figure, top);
    }
    StatsEntries added = {0}, added_broken = {0};
    for (uint32_t i = 0; i < c.alone[AFTER].count; i++) {
        const StatsEntry *entry = c.alone[AFTER].items[i];
        if (*entry->error)
            PUSH(&context->arena, added_broken, entry);
        else
            PUSH(&context->arena, added, entry);
    }
    print_entries(context, "No longer compile", c.broken, all);
    print_entries(context, "Still do not compile", c.still_broken, all);
    print_entries(context, "New, and do not compile", added_broken, all);
    print_entries(context, "Changed stage", c.restaged, all);
    print_entries(context, "Now compile", c.mended, top);
    print_entries(context, "Only before (removed)", c.alone[BEFORE], all);
    print_entries(context, "Only after", added, top);

    bool passes = !gates.count || is_complete(context, &c);
    for (uint32_t i = 0; i < gates.count && c.pairs.count; i++)
        passes &= passes_gate(context, &c, gates.items[i]);
    return passes ? EXIT_OK : EXIT_REFUSED;
}

static const Flag diff_flags[] = {
    {"fail-above", 0, "COLUMN=PERCENT",
     "exit 1 if the total worsens by more, or AFTER has an error or lacks a target", true},
    {"top", 0, "N", "list at most N shaders under each heading (default: 5, but all removed or failed)"},
    {0},
};

const Command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Compare two runs of stats",
    .examples = "shoal diff before.csv after.csv\n"
                "shoal diff main.csv branch.csv --fail-above instructions=0.5 --fail-above spills=0\n",
    .flags = diff_flags,
    .run = diff,
};
