/* Loading two files of statistics, of any version, and pairing their rows. */
#include "stats/comparison.h"

#include "host/files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { LEAST_AMD_WAVE = 32 };

int compare_entries(const void *a, const void *b)
{
    const StatsEntry *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    return order ? order : strcasecmp(first->target, second->target);
}

bool is_amd_entry(const StatsEntry *entry)
{
    return strncasecmp(entry->target, "gfx", 3) == 0;
}

static uint64_t version_of(Context *context, const Sheet *sheet, const SheetRow *row, int column)
{
    uint64_t version = *sheet_text(row, column) ? sheet_number(context, sheet, row, column) : 1;
    if (!version || version > STATISTICS_VERSION)
        fail(context, STATUS_UNSUPPORTED,
             "%s: row %u is of version %" PRIu64 ", and this shoal reads 1 to %d", sheet->path, row->number,
             version, STATISTICS_VERSION);
    return version;
}

/* So a shader that failed is known without the column `error`. */
static bool lacks_figures(const Sheet *sheet, const SheetRow *row)
{
    bool any_column = false;
    for (const Figure *figure = figures; figure->name; figure++) {
        int column = sheet_column(sheet, figure->name);
        if (*sheet_text(row, column))
            return false;
        any_column |= column >= 0;
    }
    return any_column;
}

static void load_entries(Context *context, Side *side)
{
    const Sheet *sheet = &side->sheet;
    int file = sheet_column(sheet, "file"), stage = sheet_column(sheet, "stage");
    int target = sheet_column(sheet, "target"), error = sheet_column(sheet, "error");
    side->count = sheet->rows.count;
    side->entries = NEW_ARRAY(&context->arena, StatsEntry, side->count);
    for (uint32_t i = 0; i < side->count; i++) {
        const SheetRow *row = &sheet->rows.items[i];
        StatsEntry *entry = &side->entries[i];
        *entry = (StatsEntry){sheet_text(row, file), sheet_text(row, stage), sheet_text(row, target),
                              sheet_text(row, error), .row = row};
        entry->key = entry->file + (strncmp(entry->file, "./", 2) == 0 ? 2 : 0);
        if (!*entry->error && lacks_figures(sheet, row))
            entry->error = "it has no figures";
    }
}

/* Version 1 has a wave's scratch on AMD. That is whole dwords for each lane, so any other number shows that
 * the file is a later one, which has lost the column `version`. */
static void migrate_scratch(Context *context, Side *side)
{
    const Sheet *sheet = &side->sheet;
    int version = sheet_column(sheet, "version"), scratch = sheet_column(sheet, "scratch_bytes");
    int wave = sheet_column(sheet, "wave");
    bool is_later = false;
    for (StatsEntry *entry = side->entries; entry < side->entries + side->count; entry++) {
        entry->scratch_lanes = 1;
        if (version_of(context, sheet, entry->row, version) > 1 || !is_amd_entry(entry) || *entry->error ||
            scratch < 0)
            continue;
        uint64_t bytes = sheet_number(context, sheet, entry->row, scratch);
        if (!bytes)
            continue;
        uint64_t lanes = wave < 0 ? LEAST_AMD_WAVE : sheet_number(context, sheet, entry->row, wave);
        entry->scratch_lanes = MAX(lanes, 1);
        is_later |= bytes % (entry->scratch_lanes * sizeof(uint32_t)) != 0;
        side->scratch_of_waves = true;
    }
    side->scratch_of_waves &= !is_later;
}

static void load_side(Context *context, const char *path, Side *side)
{
    static const char *const labels[] = {"file", "target", "wave", "error", "version"};
    side->sheet = sheet_parse(context, path, read_text(context, path));
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        sheet_refuse_duplicates(context, &side->sheet, labels[i]);
    for (const Figure *figure = figures; figure->name; figure++)
        sheet_refuse_duplicates(context, &side->sheet, figure->name);
    load_entries(context, side);
    migrate_scratch(context, side);
    if (!side->count)
        fail(context, STATUS_INVALID, "%s: no rows follow the header", path);
    qsort(side->entries, side->count, sizeof(StatsEntry), compare_entries);
    for (const StatsEntry *entry = side->entries + 1; entry < side->entries + side->count; entry++) {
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

static void match_pair(Arena *arena, Comparison *c, const StatsEntry *before, const StatsEntry *after)
{
    if (*after->error && *before->error)
        PUSH(arena, c->still_broken, after);
    else if (*after->error)
        PUSH(arena, c->broken, after);
    else if (*before->error)
        PUSH(arena, c->mended, after);
    else if (*before->stage && *after->stage && strcasecmp(before->stage, after->stage) != 0)
        PUSH(arena, c->restaged, after);
    else
        PUSH(arena, c->pairs, (EntryPair){.entries = {before, after}});
}

static void match_entries(Context *context, Comparison *c)
{
    Arena *arena = &context->arena;
    const StatsEntry *before = c->sides[BEFORE].entries, *before_end = before + c->sides[BEFORE].count;
    const StatsEntry *after = c->sides[AFTER].entries, *after_end = after + c->sides[AFTER].count;
    c->alone[BEFORE].count = c->alone[AFTER].count = 0;
    while (before < before_end || after < after_end) {
        int order = before == before_end ? 1 : -1;
        if (before < before_end && after < after_end)
            order = compare_entries(before, after);
        if (order < 0)
            PUSH(arena, c->alone[BEFORE], before);
        else if (order > 0)
            PUSH(arena, c->alone[AFTER], after);
        else
            match_pair(arena, c, before, after);
        c->matches += order == 0;
        before += order <= 0;
        after += order >= 0;
    }
}

double percent_change(const uint64_t values[SIDES])
{
    double change = (double)values[AFTER] - (double)values[BEFORE];
    if (change == 0)
        return 0;
    return values[BEFORE] ? 100 * change / (double)values[BEFORE] : INFINITY;
}

double percent_harm(const Figure *figure, const uint64_t values[SIDES])
{
    return figure->flags & FIGURE_MORE_IS_BETTER ? -percent_change(values) : percent_change(values);
}

bool comparison_has(const Comparison *c, const Figure *figure)
{
    for (const Side *side = c->sides; side < c->sides + SIDES; side++) {
        bool scratch_unknown = side->scratch_of_waves && sheet_column(&side->sheet, "wave") < 0;
        if (sheet_column(&side->sheet, figure->name) < 0 ||
            (scratch_unknown && figure == figure_named("scratch_bytes")))
            return false;
    }
    return true;
}

void comparison_sum(Context *context, Comparison *c, const Figure *figure, uint64_t totals[SIDES])
{
    bool is_scratch = figure == figure_named("scratch_bytes");
    for (int side = 0; side < SIDES; side++) {
        const Sheet *sheet = &c->sides[side].sheet;
        int column = sheet_column(sheet, figure->name);
        totals[side] = 0;
        for (uint32_t i = 0; i < c->pairs.count; i++) {
            const StatsEntry *entry = c->pairs.items[i].entries[side];
            uint64_t value = sheet_number(context, sheet, entry->row, column);
            if (is_scratch && c->sides[side].scratch_of_waves)
                value /= entry->scratch_lanes;
            c->pairs.items[i].values[side] = value;
            totals[side] += value;
        }
    }
    for (uint32_t i = 0; i < c->pairs.count; i++)
        c->pairs.items[i].harm = percent_harm(figure, c->pairs.items[i].values);
}

Comparison comparison_load(Context *context, const char *before, const char *after)
{
    Comparison c = {0};
    load_side(context, before, &c.sides[BEFORE]);
    load_side(context, after, &c.sides[AFTER]);
    match_entries(context, &c);
    c.renamed = !c.matches;
    if (c.renamed) {
        shorten_keys(&c.sides[BEFORE]);
        shorten_keys(&c.sides[AFTER]);
        match_entries(context, &c);
    }
    if (!c.matches)
        fail(context, STATUS_INVALID, "%s and %s have no shader and target in common", before, after);
    for (const Figure *figure = figures; figure->name; figure++) {
        if (comparison_has(&c, figure))
            comparison_sum(context, &c, figure, (uint64_t[SIDES]){0});
    }
    return c;
}
