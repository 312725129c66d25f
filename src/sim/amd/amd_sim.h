/* The strict simulator of AMD machine code, as a driver sees it: registers and memory. docs/amd-simulator.md
 * says what it checks. */
#ifndef SHOAL_SIM_AMD_AMD_SIM_H
#define SHOAL_SIM_AMD_AMD_SIM_H

#include "sim/amd/registers.h"
#include "sim/executor.h"

/* The rasterizer makes and numbers the primitives, so a vertex wave is given stand-ins for them and their
 * IDs. This slot of each vertex, which only fragments use otherwise, has a bit for each parameter that the
 * wave filled with those IDs. A pixel shader finds the real one there. */
enum { AMDSIM_SLOT_ID_PARAMETERS = SLOT_DEPTH };

/* Keeps a program's decoded instructions from one launch to the next. */
typedef struct AmdsimCode AmdsimCode;

AmdsimCode *amdsim_new_code(Context *context);
/* Decodes a compute shader ahead of its dispatches, which decode it again only if they differ from this. */
void amdsim_expect_dispatch(AmdsimCode *code, const char *chip_name, const AmdRegisters *registers,
                            const uint8_t *bytes, size_t size);
/* Starts a dispatch, or one half of a draw. A vertex's first slots hold its parameters, by index. */
ShaderStage amdsim_start(Device *device, const char *chip_name, Stage kind, const AmdRegisters *registers,
                         AmdsimCode *code);

#endif
