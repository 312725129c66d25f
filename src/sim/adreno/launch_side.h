/* The launch side's state. */
#ifndef SHOAL_SIM_ADRENO_LAUNCH_SIDE_H
#define SHOAL_SIM_ADRENO_LAUNCH_SIDE_H

#include "sim/adreno/adreno.h"

typedef struct SlotTable {
    Slot *slots;
    uint32_t count;
} SlotTable;

struct LaunchSide {
    Machine machine;
    ShaderCore *core;
    Device *device;
    const Launch *launch;
    const Interface *interface;
    const AdrenoLaunch *state;
    SlotTable sets[MAX_SETS], plain_buffers;
    const AdrenoVarying *varyings[ADRENO_MAX_VARYINGS]; /* by position */
};

SlotTable decode_descriptors(Arena *arena, DescriptorTable table);

#endif
