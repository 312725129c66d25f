/* Two files of statistics, with their rows paired. */
#ifndef SHOAL_STATS_COMPARISON_H
#define SHOAL_STATS_COMPARISON_H

#include "stats/figures.h"
#include "stats/sheet.h"

enum { BEFORE, AFTER, SIDES };

typedef struct StatsEntry {
    const char *file, *stage, *target, *error;
    const char *key; /* what must equal the other side's, with the target */
    const SheetRow *row;
    uint64_t scratch_lanes; /* how many its scratch_bytes are for, if the side has scratch_of_waves */
} StatsEntry;

typedef VEC(const StatsEntry *) StatsEntries;

typedef struct Side {
    Sheet sheet;
    StatsEntry *entries;
    uint32_t count;
    bool scratch_of_waves; /* as version 1 has it on AMD */
} Side;

typedef struct EntryPair {
    const StatsEntry *entries[SIDES];
    uint64_t values[SIDES]; /* in the column at hand */
    double harm;
} EntryPair;

typedef struct Comparison {
    Side sides[SIDES];
    VEC(EntryPair) pairs; /* compiled on both sides */
    StatsEntries alone[SIDES];
    StatsEntries broken, still_broken, mended, restaged; /* on both sides; these are AFTER's */
    uint32_t matches;
    bool renamed; /* paired without the folder that each side's files share */
} Comparison;

/* Fails on a cell that cannot be read, and if the files have no shader in common. */
Comparison comparison_load(Context *context, const char *before, const char *after);
int compare_entries(const void *a, const void *b);
bool is_amd_entry(const StatsEntry *entry);

bool comparison_has(const Comparison *c, const Figure *figure);
/* Loads a column into the pairs, in the units of STATISTICS_VERSION. */
void comparison_sum(Context *context, Comparison *c, const Figure *figure, uint64_t totals[SIDES]);
/* Infinite from zero. */
double percent_change(const uint64_t values[SIDES]);
double percent_harm(const Figure *figure, const uint64_t values[SIDES]);

#endif
