/* Register pressure of machine SSA, followed backward through a block. Sizes are in units. */
#ifndef SHOAL_CODEGEN_SCHEDULE_PRESSURE_H
#define SHOAL_CODEGEN_SCHEDULE_PRESSURE_H

#include "codegen/schedule/dependences.h"
#include "ir/liveness.h"

typedef struct Units {
    int in[MAX_REGISTER_FILES];
} Units;

typedef struct Pressure {
    Shader *shader;
    const RegisterClass *classes;
    const Liveness *live;
    const Value **values; /* by id */
    uint32_t *live_at;    /* by value: `stamp` while it is live */
    uint32_t stamp;
    Units now, peak; /* the peak since the end of the block */
} Pressure;

Pressure pressure_new(Shader *shader);
void pressure_at_end_of(Pressure *p, const Block *block);
/* Returns the pressure at the instruction. */
Units pressure_step_back(Pressure *p, const Instr *instr);

static inline bool pressure_is_live(const Pressure *p, const Value *value)
{
    return p->live_at[value->id] == p->stamp;
}

static inline void pressure_add(const Pressure *p, Units *units, const Value *value, int sign)
{
    const RegisterClass *cls = &p->classes[value->cls];
    if (!cls->pinned)
        units->in[cls->file] += sign * (int)ir_units(value);
}

/* relieve.c: returns the shader's peak, after reordering the blocks that set it where that gains a wave or
 * spares a spill. */
Units relieve_pressure(Pressure *p, Dependences *graph);

#endif
