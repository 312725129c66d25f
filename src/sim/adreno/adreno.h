/* The Adreno simulator: runs the instruction words of an object from its launch state alone, and stops
 * where hardware would silently go wrong. docs/adreno-simulator.md lists what it checks and assumes. */
#ifndef SHOAL_SIM_ADRENO_ADRENO_H
#define SHOAL_SIM_ADRENO_ADRENO_H

#include "adreno/isa/launch.h"
#include "sim/adreno/core.h"
#include "sim/bindings.h"

enum { MAX_SETS = 8 };

/* Hardware knows a descriptor only by its words. The kind lets the simulator stop code that mistakes it. */
typedef struct DescriptorWords {
    SlotKind kind;
    uint32_t words[ADRENO_DESCRIPTOR_BYTES / 4];
} DescriptorWords;

typedef struct DescriptorTable {
    DescriptorWords *slots;
    uint32_t count;
} DescriptorTable;

/* What the driver has set up for one launch. */
typedef struct AdrenosimSetup {
    DescriptorTable sets[MAX_SETS], plain_buffers;
    uint32_t consts[CONST_DWORDS];
    bool const_known[CONST_DWORDS];    /* it holds a defined value */
    bool const_uploaded[CONST_DWORDS]; /* so it may be read even beyond the shader's declared consts */
} AdrenosimSetup;

/* Decodes and checks the words and the launch state. Returns the `state` of the others: the driver calls
 * adrenosim_bind() once, and the rest are those of an Executor. */
void *adrenosim_begin(Device *device, const AdrenoObject *object, const Launch *launch);
void adrenosim_bind(void *state, const AdrenosimSetup *setup);
void adrenosim_run_workgroup(void *state, const uint32_t id[3]);
void adrenosim_run_vertices(void *state, VertexBatch *batch);
void adrenosim_run_fragments(void *state, FragmentBatch *batch);

#endif
