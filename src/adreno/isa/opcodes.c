/* The tables of opcodes, of their syntax and of float immediates. */
#include "adreno/isa/instr.h"

#define IF_ALU(category) (ADRENO_IS_ALU_CATEGORY(category) ? ADRENO_OP_ALU : 0)

const AdrenoOpcodeInfo adreno_opcodes[ADRENO_OPCODE_COUNT] = {
#define ADRENO_OPCODE(name, text, category, format, number, dests, sources, kind, flags)                     \
    {text,   category,          ADRENO_FORMAT_##format, dests, sources, (flags) | IF_ALU(category),          \
     number, ADRENO_KIND_##kind},
#include "adreno/isa/opcodes.def"
#undef ADRENO_OPCODE
};

const char *const adreno_syntax[ADRENO_FORMAT_COUNT] = {
#define FORMAT(name, widths, syntax, ...) [ADRENO_FORMAT_##name] = (syntax),
#include "adreno/isa/layouts.def"
#undef FORMAT
};

/* 0, 1/2, 1, 2, e, pi, 1/pi, ln 2, log2 e, log10 2, log2 10, 4, as Mesa's isa/ir3-common.xml lists them. */
const float adreno_float_immediates[ADRENO_FLOAT_IMMEDIATES] = {
    0.0F,         0.5F,         1.0F,        2.0F,         2.71828183F, 3.14159265F,
    0.318309886F, 0.693147181F, 1.44269504F, 0.301029996F, 3.32192809F, 4.0F,
};
