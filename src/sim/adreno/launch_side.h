/* The launch side: the fixed-function hardware around the shader core. It reads the registers once, into the
 * state here, which the cores then share. */
#ifndef SHOAL_SIM_ADRENO_LAUNCH_SIDE_H
#define SHOAL_SIM_ADRENO_LAUNCH_SIDE_H

#include "sim/adreno/launch_registers.h"
#include "support/formats.h"

enum { MAX_SETS = 8, PLAIN_BUFFERS = 16, VPC_VARYINGS = 128 };

/* An output that was never written: a NaN, and no likely integer. */
#define UNWRITTEN_OUTPUT 0x7fdead00U

struct DecodedShader {
    ShaderConfig config;
    const uint8_t *bytes;
    size_t size;
    const Code *code;
    CodeNeeds needs;
};

/* Descriptors in device memory, as far as their region goes. */
typedef struct DescriptorTable {
    const uint8_t *bytes;
    uint64_t size;
    uint32_t stride;
} DescriptorTable;

struct LaunchSide {
    Machine machine;
    const DecodedShader *shader;
    DescriptorTable sets[MAX_SETS], plain_buffers;
    uint64_t border_colors; /* their table's address, or 0 */
    union {
        const struct ComputeState *compute;
        const struct VertexState *vertex;
        const struct FragmentState *fragment;
    };
};

/* The `self` of an Executor. */
typedef struct LaunchCore {
    const LaunchSide *side;
    ShaderCore *shader_core;
    Device *device;
    bool is_first; /* its workgroup is the launch's first */
} LaunchCore;

/* stage.c */
void *launch_core_new(void *state, Core *core);
/* As wave_get_output(), but a register beyond the footprint is only undefined: Turnip enables all four
 * components of an output, however many it has. */
Lanes take_output(Wave *wave, uint32_t reg, bool half, uint32_t values[MAX_LANES]);
/* The view that is drawn. Multiview must be on. */
uint32_t read_view(const RegisterReader *reader);
/* A field that names a fiber's register, or NO_REGISTER. */
uint32_t read_input_register(const RegisterReader *reader, LaunchField field);

/* compute_stage.c, vertex_stage.c and fragment_stage.c. Each reads its own part of the registers. */
void configure_compute(const RegisterReader *reader, ShaderConfig *config);
void begin_compute(const RegisterReader *reader, LaunchSide *side, ShaderStage *stage);
void begin_vertices(const RegisterReader *reader, LaunchSide *side, ShaderStage *stage);
void begin_fragments(const RegisterReader *reader, LaunchSide *side, ShaderStage *stage);

/* consts.c */
void load_state(const RegisterReader *reader, LaunchSide *side);

/* descriptors.c */
void find_descriptor_sets(const RegisterReader *reader, LaunchSide *side);
/* NULL if the hardware has no such format. */
const Format *decode_format(uint32_t number, uint32_t swap);

#endif
