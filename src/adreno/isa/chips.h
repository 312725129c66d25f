/* What each Adreno chip has. Passes ask for a capability, never for a chip or a generation. */
#ifndef SHOAL_ADRENO_ISA_CHIPS_H
#define SHOAL_ADRENO_ISA_CHIPS_H

#include "support/context.h"

enum {
    ADRENO_MAX_WAVES = 16,
    ADRENO_MAX_BRANCH_STACK = 64,
    ADRENO_MAX_SHARED_BYTES = 32768,
    ADRENO_MAX_PRIVATE_BYTES = 255 * 512, /* what the hardware's size field holds */
    ADRENO_MAX_INVOCATIONS = 1024,
    ADRENO_CONST_VEC4S = 512,
    ADRENO_DESCRIPTOR_BYTES = 64,
    ADRENO_LINE_WORDS = 16, /* instructions are uploaded, fetched and cached in lines of this many */
};

typedef struct AdrenoChip {
    const char *name;
    uint8_t generation;           /* 6 or 7; it picks between encodings */
    uint8_t register_file;        /* vec4s per fiber that two waves of 64 may have each */
    uint16_t compute_const_vec4s; /* other stages have ADRENO_CONST_VEC4S */
    uint8_t descriptor_sets;
    /* Slots between an ALU write and a read by the ALU at the same width, or by anything else. */
    uint8_t alu_delay, other_delay;
    uint8_t third_source_lag;     /* how many slots late mad and madsh read their third source */
    bool all_cat3_lag;            /* so does the rest of category 3 in Mesa 25.0, though not in 26 */
    uint8_t buffer_element_bytes; /* of a storage buffer's descriptor, and so the unit of resinfo */
    bool has_storage_16bit;
    bool has_storage_8bit; /* through a second descriptor, in the slot after the first */
    bool has_scalar_alu, has_sad, has_getfiberid, has_quad_operations;
    bool has_dot_product;    /* dp2acc and dp4acc */
    bool has_signed_dot;     /* dp4acc takes a signed second source with ADRENO_FLAG_HIGH, and saturates */
    bool has_buffer_offsets; /* immediate offsets on ldib, stib and isam, and isam.v */
    bool has_64bit_atomics;
    bool predication_needs_nops; /* 5 idle slots after the second of predt and predf, 7 after prede */
    bool has_early_preamble, has_alias;
    bool preamble_loads_consts; /* the driver uploads only push constants and a draw's parameters */
} AdrenoChip;

enum { ADRENO_CHIP_COUNT = 3 };
extern const AdrenoChip adreno_chips[ADRENO_CHIP_COUNT];

/* NULL for an unknown name. */
const AdrenoChip *adreno_find_chip(const char *name);

#endif
