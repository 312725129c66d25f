/* Collecting custom border colours. */
#include "runtime/border_colors.h"

uint32_t border_color_index(const BorderColors *colors, const Sampler *sampler)
{
    uint32_t index = 0;
    while (sampler->border == BORDER_CUSTOM && index < colors->count &&
           memcmp(&colors->items[index], sampler->custom_border, sizeof(BorderColor)) != 0)
        index++;
    return index;
}

BorderColors collect_border_colors(Context *context, const Launch *launch)
{
    BorderColors colors = {0};
    for (uint32_t i = 0; i < launch->descriptor_count; i++) {
        const Sampler *sampler = &launch->descriptors[i].sampler;
        if (sampler->border != BORDER_CUSTOM || border_color_index(&colors, sampler) < colors.count)
            continue;
        if (colors.count == MAX_BORDER_COLORS)
            fail(context, STATUS_LIMIT, "the samplers have more than %d border colours", MAX_BORDER_COLORS);
        BorderColor color;
        memcpy(&color, sampler->custom_border, sizeof(color));
        PUSH(&context->scratch, colors, color);
    }
    return colors;
}
