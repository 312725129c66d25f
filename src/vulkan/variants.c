/* Compiling a stage. The compile has a context of its own, of which only the object and its figures are kept.
 */
#include "vulkan/pipeline.h"

#include "ir/spelling.h"
#include "runtime/sanitizer.h"
#include "vulkan/capture.h"

#include <stdlib.h>

Build stage_compile(Context *context, const PipelineStage *stage, const Options *options)
{
    VkPhysicalDevice physical = stage->pipeline->device->physical;
    Job job = {*options, physical->chip.target};
    Shader *shader = compile_read(context, &job, stage->module.words, stage->module.size);
    uint32_t subgroup_size = physical->properties.subgroupSize;
    if (stage->has_fixed_subgroups && shader->interface.flags & INTERFACE_USES_SUBGROUPS &&
        shader->wave_size != subgroup_size) {
        job.options.wave_size = subgroup_size;
        shader = compile_read(context, &job, stage->module.words, stage->module.size);
    }
    return compile_finish(&job, shader);
}

typedef struct Compilation {
    const PipelineStage *stage;
    Variant *variant;
    Build build;
} Compilation;

static void load_variant(Context *context, void *data)
{
    Compilation *compilation = data;
    Variant *variant = compilation->variant;
    const Buffer *object = &compilation->build.compiled.object;
    variant->program = program_from_object(
        context, keep_array(&context->arena, object->data, 1, object->size, NULL), object->size);
    variant->statistics.items = keep_array(&context->arena, variant->statistics.items,
                                           variant->statistics.count, sizeof(NamedValue), NULL);
    const PipelineStage *stage = compilation->stage;
    Job job = {variant->options, stage->pipeline->device->physical->chip.target};
    variant->program->source = NEW(&context->arena, ProgramSource);
    *variant->program->source =
        (ProgramSource){context, job, stage->module, stage->module_name, compilation->build.shader->prints};
}

static void compile_variant(Context *context, void *data)
{
    Compilation *compilation = data;
    Variant *variant = compilation->variant;
    compilation->build = stage_compile(context, compilation->stage, &variant->options);
    variant->statistics = build_statistics(&compilation->build);
    Status status = context_run(&variant->context, load_variant, compilation);
    if (status != STATUS_OK)
        fail(context, status, "%s", variant->context.message);
    capture_variant(variant, compilation->build.shader);
}

/* A simulator adds its decoded code to the program's context during a launch, and then it is the launch that
 * must fail. */
static void *allocate_for_variant(void *user, size_t size)
{
    Variant *variant = user;
    void *block = malloc(size);
    if (!block && !variant->context.escape)
        fail(&variant->stage->pipeline->device->context, STATUS_NO_MEMORY, "out of memory");
    return block;
}

static void free_for_variant(void *user, void *block, size_t size)
{
    free(block);
}

static void free_variant(Variant *variant)
{
    context_release(&variant->context);
    free(variant);
}

static Variant *new_variant(Context *context, const PipelineStage *stage, const Options *options)
{
    Variant *variant = calloc(1, sizeof(Variant));
    if (!variant)
        fail(context, STATUS_NO_MEMORY, "out of memory");
    memcpy(&variant->options, options, sizeof(Options));
    variant->stage = stage;
    context_init(&variant->context, &(Allocator){allocate_for_variant, free_for_variant, variant});
    Context compiler;
    context_init(&compiler, NULL);
    compiler.byte_limit = COMPILE_BYTE_LIMIT;
    Status status = context_run_isolated(&compiler, compile_variant, &(Compilation){stage, variant});
    context_release(&compiler);
    if (status == STATUS_OK)
        return variant;
    free_variant(variant);
    fail(context, status, "the %s shader %s is refused: %s", ir_stage_words[options->stage],
         stage->module_name, compiler.message);
}

Variant *stage_variant(Context *context, PipelineStage *stage, const Options *options)
{
    Variant **link = &stage->variants;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both are copies of the stage's bytes. */
    while (*link && memcmp(&(*link)->options, options, sizeof(Options)) != 0)
        link = &(*link)->next;
    if (!*link)
        *link = new_variant(context, stage, options);
    return *link;
}

void stage_release(PipelineStage *stage)
{
    for (Variant *variant = stage->variants, *next; variant; variant = next) {
        next = variant->next;
        free_variant(variant);
    }
}
