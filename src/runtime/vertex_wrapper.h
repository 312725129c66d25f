/* A driver's own work around each wave of vertices. */
#ifndef SHOAL_RUNTIME_VERTEX_WRAPPER_H
#define SHOAL_RUNTIME_VERTEX_WRAPPER_H

#include "sim/executor.h"

/* `executor` and `self` are the stage's as it was. `data` must outlive the launch. */
typedef void VertexWrapper(const void *data, const Executor *executor, void *self, VertexBatch *batch);

void wrap_vertex_stage(Device *device, ShaderStage *stage, VertexWrapper *run, const void *data);

#endif
