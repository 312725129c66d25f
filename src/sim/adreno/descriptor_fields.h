/* The fields of Adreno's texture, uniform buffer and sampler descriptors. They and the format numbers are
 * facts from Mesa's register descriptions, a6xx.xml. */
#ifndef SHOAL_SIM_ADRENO_DESCRIPTOR_FIELDS_H
#define SHOAL_SIM_ADRENO_DESCRIPTOR_FIELDS_H

#include "sim/bit_field.h"
#include "sim/image.h"
#include "support/formats.h"

static const DescriptorField SRGB = {2, 1}, SWIZZLE = {4, 12}, LAST_LEVEL = {16, 4}, SAMPLES_LOG2 = {20, 2},
                             FORMAT = {22, 8}, SWAP = {30, 2}, WIDTH = {32, 15}, HEIGHT = {47, 15},
                             BUFFER_TEXELS = {32, 30}, STRUCT_TEXELS = {68, 12}, START_TEXELS = {80, 6},
                             PITCH = {71, 22}, TYPE = {93, 3}, BASE_LOW = {128, 32}, BASE_HIGH = {160, 17},
                             DEPTH = {177, 13};
static const DescriptorField UNIFORM_LOW = {0, 32}, UNIFORM_HIGH = {32, 17}, UNIFORM_VEC4S = {49, 15};
static const DescriptorField MIP_LINEAR = {0, 1}, MAGNIFY = {1, 2}, MINIFY = {3, 2},
                             WRAPS[3] = {{5, 3}, {8, 3}, {11, 3}}, LOD_BIAS = {19, 13}, COMPARE = {33, 3},
                             UNNORMALIZED = {37, 1}, MAX_LOD = {40, 12}, MIN_LOD = {52, 12},
                             BORDER = {71, 25};

enum { TYPE_1D, TYPE_2D, TYPE_CUBE, TYPE_3D, TYPE_BUFFER };
enum { IDENTITY_SWIZZLE = 0 | 1 << 3 | 2 << 6 | 3 << 9, LOD_UNITS = 256, BUFFER_ALIGNMENT = 64 };

static const Wrap wrap_modes[] = {WRAP_REPEAT, WRAP_EDGE, WRAP_MIRROR, WRAP_BORDER, WRAP_MIRROR_EDGE};

/* A format's part of a texture's first word, or 0 if the hardware has no such format. */
uint32_t adrenosim_format_word(const Format *format);
/* The format that a texture's words name, or NULL. */
const Format *adrenosim_texture_format(const uint32_t *words);

#endif
