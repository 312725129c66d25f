/* Making instructions on registers that are already chosen. */
#ifndef SHOAL_ADRENO_PASSES_ALLOCATED_H
#define SHOAL_ADRENO_PASSES_ALLOCATED_H

#include "adreno/backend.h"

typedef struct PhysOperand {
    uint8_t cls; /* 0 for an immediate; both 0 with `units` for no operand */
    uint8_t units;
    uint32_t at; /* the register, or the immediate */
} PhysOperand;

#define NO_OPERAND ((PhysOperand){0, 0, 0})

static inline PhysOperand adreno_phys_dest(const Value *dest)
{
    return (PhysOperand){dest->cls, (uint8_t)ir_units(dest), dest->reg};
}

static inline PhysOperand adreno_phys_src(const Src *src)
{
    bool is_register = adreno_is_register(src);
    return (PhysOperand){is_register ? src->cls : 0, src->units,
                         is_register ? src->reg : (uint32_t)src->constant};
}

static inline PhysOperand adreno_number(uint32_t bits, unsigned units)
{
    return (PhysOperand){0, (uint8_t)units, bits};
}

/* Neither inserts what it makes. A move converts between the widths of its operands. */
Instr *adreno_make(Shader *shader, unsigned opcode, PhysOperand dest, PhysOperand a, PhysOperand b);
Instr *adreno_make_move(Shader *shader, PhysOperand dest, PhysOperand source);

#endif
