/* Scheduling for the fewest registers, ahead of scheduling for latency. */
#ifndef SHOAL_CODEGEN_SCHEDULE_PRESSURE_SCHEDULING_H
#define SHOAL_CODEGEN_SCHEDULE_PRESSURE_SCHEDULING_H

#include "codegen/schedule/dependences.h"
#include "codegen/schedule/pressure.h"

/* Family.register_budget, for any demand. */
int budget_for_demand(const Shader *shader, unsigned file, int demand);

/* Returns the shader's peak, after reordering the blocks that set it where that gains a wave or spares a
 * spill. BlockPressure.peak means nothing afterward. */
Units schedule_for_pressure(Shader *shader, Pressure *pressure, DagBuilder *builder);

#endif
