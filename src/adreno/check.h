/* The limits on operands, for --validate. */
#ifndef SHOAL_ADRENO_CHECK_H
#define SHOAL_ADRENO_CHECK_H

#include "ir/ir.h"

/* NULL, or what is wrong with the instruction. */
const char *adreno_check(const Shader *shader, const Instr *instr);

#endif
