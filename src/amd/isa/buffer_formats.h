/* The formats of typed buffer instructions and descriptors: a layout of channels and a kind of number, which
 * each generation numbers in its own way. */
#ifndef SHOAL_AMD_ISA_BUFFER_FORMATS_H
#define SHOAL_AMD_ISA_BUFFER_FORMATS_H

#include "amd/isa/chips.h"
#include "support/formats.h"

enum { AMD_DATA_FORMAT_COUNT = 15, AMD_NUMBER_FLOAT = 7, AMD_NUMBER_FORMAT_COUNT = 8 };

/* Indexed by GCN's DATA_FORMAT. Its NUM_FORMAT is a FormatType up to FORMAT_SINT, or AMD_NUMBER_FLOAT. */
typedef struct AmdDataFormat {
    const char *name;
    uint8_t bits[4];                  /* from the lowest channel up */
    uint8_t numbers, reduced_numbers; /* a bit for each number format that exists; RDNA3 has fewer */
} AmdDataFormat;

extern const AmdDataFormat amd_data_formats[AMD_DATA_FORMAT_COUNT];

/* Whether a format is one code (FORMAT), and not the pair of DATA_FORMAT and NUM_FORMAT. */
bool amd_has_unified_formats(AmdGen gen);
/* The seven bits that stand for a format in an instruction or a descriptor, or 0 if there are none. */
unsigned amd_join_buffer_format(AmdGen gen, unsigned data, unsigned number);
bool amd_split_buffer_format(AmdGen gen, unsigned code, unsigned *data, unsigned *number);

/* The same for a format's channels in the order in which they lie in memory: B8G8R8A8 reads blue as x. */
unsigned amd_buffer_format(AmdGen gen, const Format *format);
/* Where in that order a colour channel is. */
unsigned amd_channel_position(const Format *format, unsigned channel);

#endif
