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

/* Picks the shortest encoding. The first of a VOPD pair stands for both. */
void amd_describe(const AmdChip *chip, const AmdRegisterMap *map, const Instr *instr, AmdInstr *out);

#endif
