/* What the validator's two halves share: validate.c has the rules of the graph and of SSA, and
 * validate_types.c those of declarations and of each instruction's operands. */
#ifndef SHOAL_IR_VALIDATE_H
#define SHOAL_IR_VALIDATE_H

#include "ir/text.h"

typedef struct Validator {
    Shader *shader;
    Status status;
    const char *when;
    const Block *block; /* where it is looking; either may be NULL */
    const Instr *instr;
    uint8_t outputs_stored[SLOT_COUNT]; /* a bit for each component */
} Validator;

_Noreturn void validator_fail(const Validator *v, const char *rule);

static inline void require(const Validator *v, bool holds, const char *rule)
{
    if (!holds)
        validator_fail(v, rule);
}

void validate_declarations(const Validator *v);
/* Of `v->instr`, whose sources are known to be defined. */
void validate_generic_operands(Validator *v);
void validate_machine_operands(const Validator *v);

#endif
