/* Allocated instructions in the terms of the ISA. */
#ifndef SHOAL_AMD_ENCODE_H
#define SHOAL_AMD_ENCODE_H

#include "amd/machine.h"

/* The operand code at which each class of registers starts; resources.c has the layout. */
typedef struct AmdRegisterMap {
    uint16_t first[CLASS_COUNT];
} AmdRegisterMap;

AmdRegisterMap amd_register_map(const Shader *shader);

static inline unsigned amd_src_code(const AmdRegisterMap *map, const Src *src)
{
    return map->first[src->cls] + src->reg / DWORD_UNITS;
}

static inline unsigned amd_dest_code(const AmdRegisterMap *map, const Value *dest)
{
    return map->first[dest->cls] + dest->reg / DWORD_UNITS;
}

typedef struct AmdEncoder {
    const AmdChip *chip;
    AmdRegisterMap map;
} AmdEncoder;

/* `info` is the instruction's row. The first of a VOPD pair stands for both. Returns the number of words, or
 * 0. */
unsigned amd_encode_instr(const AmdEncoder *encoder, const Instr *instr, const AmdOpInfo *info,
                          uint32_t words[AMD_MAX_WORDS]);

#endif
