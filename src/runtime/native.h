/* `shoal run -t c`: a shader built by the host's C compiler, loaded, and run on every core. */
#ifndef SHOAL_RUNTIME_NATIVE_H
#define SHOAL_RUNTIME_NATIVE_H

#include "ir/ir.h"
#include "runtime/runtime.h"
#include "support/buffer.h"

/* csource_emit(), with `path` in any message. */
Buffer c_source_of(Shader *shader, const char *path);

/* The compiler is $CC or cc, with $CFLAGS after shoal's own. The code stays loaded until the process ends. */
Program *program_from_c(Shader *shader, const char *path);

#endif
