/* Pipelines and their stages.
 *
 * A stage keeps its module and its options, and has a variant for each set of options that it was compiled
 * with: one at the pipeline's creation, and more if state that is compiled in turns out to be dynamic. */
#ifndef SHOAL_VULKAN_PIPELINE_H
#define SHOAL_VULKAN_PIPELINE_H

#include "vulkan/commands.h"

enum { PIPELINE_STAGES = STAGE_FRAGMENT + 1, MODULE_NAME_BYTES = 24 };

typedef struct Variant {
    struct Variant *next;
    const struct PipelineStage *stage;
    uint64_t id; /* in a capture; else 0 */
    Options options;
    Context context; /* of all below */
    Program *program;
    NamedValues statistics;
} Variant;

typedef struct PipelineStage {
    VkPipeline pipeline;
    Spirv module; /* no words if the pipeline lacks this stage */
    char module_name[MODULE_NAME_BYTES];
    Options options;
    bool has_fixed_subgroups; /* if it uses subgroups, they must have the device's `subgroupSize` */
    Variant *variants;        /* the oldest first */
} PipelineStage;

struct VkPipeline_T {
    Object object;
    VkDevice device;
    const char *_Atomic name; /* the application's, or NULL */
    PipelineStage stages[PIPELINE_STAGES];
    struct GraphicsPipeline *graphics;
};

/* pipelines.c */

/* Fills in a new pipeline from a VkComputePipelineCreateInfo or a VkGraphicsPipelineCreateInfo. */
typedef void PipelineBuilder(Call *call, VkPipeline pipeline, const void *info);
/* One that fails is null, and does not stop the others. */
VkResult create_pipelines(Call *call, VkDevice device, uint32_t count, const void *infos, size_t info_size,
                          PipelineBuilder *build, VkPipeline *made);
/* Keeps a stage's module, and sets its options for specialization, robustness, the subgroup size and the
 * layout. `chain` is the pipeline's. */
PipelineStage *pipeline_add_stage(Call *call, VkPipeline pipeline,
                                  const VkPipelineShaderStageCreateInfo *info, VkPipelineLayout layout,
                                  const void *chain);

/* variants.c */

/* `options` are the stage's, or a memcpy() of them with other formats. Compiles, unless that has been done;
 * a refusal fails in `context`. */
Variant *stage_variant(Context *context, PipelineStage *stage, const Options *options);
/* Compiles a stage once more, in a context of the caller's. */
Build stage_compile(Context *context, const PipelineStage *stage, const Options *options);
void stage_release(PipelineStage *stage);

/* launching.c. These add the pipeline's name to a stop, and do the work of --check and --capture. */

void replay_dispatch(Replay *replay, Variant *compute, const Launch *launch);
void replay_draw(Replay *replay, Variant *vertex, Variant *fragment, const Launch *launch, const Draw *draw);

#endif
