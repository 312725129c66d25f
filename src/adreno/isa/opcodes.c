/* The opcode table, and which chips have which rows, by Mesa's encodings and device tables. */
#include "adreno/isa/instr.h"

const AdrenoOpcodeInfo adreno_opcodes[ADRENO_OPCODE_COUNT] = {
#define ADRENO_OPCODE(name, text, category, format, number, dests, sources, kind, flags)                     \
    {text, category, ADRENO_FORMAT_##format, number, dests, sources, ADRENO_KIND_##kind, flags},
#include "adreno/isa/opcodes.def"
#undef ADRENO_OPCODE
};

/* 0, 1/2, 1, 2, e, pi, 1/pi, ln 2, log2 e, log10 2, log2 10, 4, as Mesa's isa/ir3-common.xml lists them. */
const float adreno_float_immediates[ADRENO_FLOAT_IMMEDIATES] = {
    0.0F,         0.5F,         1.0F,        2.0F,         2.71828183F, 3.14159265F,
    0.318309886F, 0.693147181F, 1.44269504F, 0.301029996F, 3.32192809F, 4.0F,
};

bool adreno_chip_has_opcode(const AdrenoChip *chip, AdrenoOpcode opcode)
{
    switch (opcode) {
    case ADRENO_SAD_S16:
    case ADRENO_SAD_S32:
        return chip->has_sad;
    case ADRENO_DP2ACC:
    case ADRENO_DP4ACC:
        return chip->has_dot_product;
    case ADRENO_ALIAS_TEX:
    case ADRENO_ALIAS_RT:
        return chip->has_alias;
    case ADRENO_STSC:
    case ADRENO_CCINV:
    case ADRENO_LOCK:
    case ADRENO_UNLOCK:
        return chip->generation >= 7;
    default:
        return true;
    }
}
