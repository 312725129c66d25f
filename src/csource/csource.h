/* The C back end: a compute shader as one self-contained C11 file (docs/c-backend.md). */
#ifndef SHOAL_CSOURCE_CSOURCE_H
#define SHOAL_CSOURCE_CSOURCE_H

#include "ir/ir.h"
#include "support/buffer.h"

/* Leaves unrolling to the C compiler. With debug lines, the shader stays as written, with its variables. */
void csource_adjust_options(Options *options);
/* Takes generic code that has a wave size, and leaves it out of SSA. */
void csource_emit(Shader *shader, Buffer *text);

#endif
