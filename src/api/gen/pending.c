/* Linked last, for the parts of the compiler that are not written yet. */
#include "api/compile.h"
#include "opt/opt.h"
#include "spirv/spirv.h"
#define WEAK __attribute__((weak))
WEAK const Target adreno_targets[32];
WEAK const Pass *const opt_generic_pipeline[] = {NULL};
WEAK const Pass *const opt_all_passes[] = {NULL};
WEAK Value *opt_simplify(Builder *builder, IrOp op, Type type, Value *const *srcs)
{
    return (void)builder, (void)op, (void)type, (void)srcs, NULL;
}
WEAK void spirv_read(Shader *shader, const void *bytes, size_t size)
{
    fail(shader->context, STATUS_UNSUPPORTED, "there is no reader yet for %zu bytes at %p", size, bytes);
}
