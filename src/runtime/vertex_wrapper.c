/* An executor that hands each batch of another to a function. */
#include "runtime/vertex_wrapper.h"

typedef struct WrappedStage {
    const Executor *executor;
    void *inner; /* the stage's state or, in a core, its `self` */
    VertexWrapper *run;
    const void *data;
} WrappedStage;

static void *new_core(void *state, Core *core)
{
    WrappedStage *wrapped = NEW(&core->device->context->scratch, WrappedStage);
    *wrapped = *(const WrappedStage *)state;
    wrapped->inner = wrapped->executor->new_core(wrapped->inner, core);
    return wrapped;
}

static void run_vertices(void *self, VertexBatch *batch)
{
    const WrappedStage *wrapped = self;
    wrapped->run(wrapped->data, wrapped->executor, wrapped->inner, batch);
}

void wrap_vertex_stage(Device *device, ShaderStage *stage, VertexWrapper *run, const void *data)
{
    static const Executor EXECUTOR = {.new_core = new_core, .run_vertices = run_vertices};
    WrappedStage *wrapped = NEW(&device->context->scratch, WrappedStage);
    *wrapped = (WrappedStage){stage->executor, stage->state, run, data};
    stage->executor = &EXECUTOR;
    stage->state = wrapped;
}
