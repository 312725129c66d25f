/* The custom border colours of a launch's samplers, which each family reads from a table in memory. */
#ifndef SHOAL_RUNTIME_BORDER_COLORS_H
#define SHOAL_RUNTIME_BORDER_COLORS_H

#include "sim/bindings.h"

enum { MAX_BORDER_COLORS = 4096 };

typedef struct BorderColor {
    uint32_t words[4];
} BorderColor;

typedef VEC(BorderColor) BorderColors;

/* The distinct ones, in the scratch arena. Fails if a table cannot hold them. */
BorderColors collect_border_colors(Context *context, const Launch *launch);
/* 0 for a sampler that has none. */
uint32_t border_color_index(const BorderColors *colors, const Sampler *sampler);

#endif
