/* The strict simulator of AMD machine code, as a driver sees it. docs/amd-simulator.md says what it checks.
 */
#ifndef SHOAL_SIM_AMD_AMD_SIM_H
#define SHOAL_SIM_AMD_AMD_SIM_H

#include "amd/isa/object.h"
#include "sim/bindings.h"

enum { AMDSIM_USER_SGPRS = 48, AMDSIM_MOST_LANES = 64 };

/* The ring holds a parameter of this many vertices together. A wave's part of it starts at some offset. */
enum { ATTRIBUTE_RING_GROUP = 32, ATTRIBUTE_RING_START = 1024 };

/* What the driver has set up for one launch. */
typedef struct AmdsimSetup {
    uint64_t code_address;
    uint64_t scratch_address, scratch_per_wave; /* 0 without scratch */
    uint64_t ring_address, ring_bytes;          /* the attribute ring, if the stage has one */
    uint32_t user_sgprs[AMDSIM_USER_SGPRS];
    uint64_t user_sgprs_written; /* a bit for each; the others are undefined */
} AmdsimSetup;

/* An object with its decoded instructions, which last from one launch to the next. */
typedef struct AmdsimCode AmdsimCode;

/* Fails if no chip could launch the object. */
AmdsimCode *amdsim_load(Context *context, const AmdObject *object);
/* The waves that are resident together: those of a workgroup, or one of a draw. */
uint32_t amdsim_wave_count(const AmdObject *object);

/* Returns the `state` of the others, which are those of an Executor. */
void *amdsim_begin(Device *device, AmdsimCode *code, const Launch *launch, const AmdsimSetup *setup);
void amdsim_run_workgroup(void *state, const uint32_t id[3]);
void amdsim_run_vertices(void *state, VertexBatch *batch);
void amdsim_run_fragments(void *state, FragmentBatch *batch);

#endif
