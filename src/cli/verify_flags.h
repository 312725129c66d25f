/* What the flags of shoal verify say about the code to check. One that could have no effect is refused. */
#ifndef SHOAL_CLI_VERIFY_FLAGS_H
#define SHOAL_CLI_VERIFY_FLAGS_H

#include "cli/compile_flags.h"
#include "runtime/runtime.h"

typedef struct CodeChoice {
    Targets targets; /* one NULL for the interpreter */
    Options options;
    const Program *object; /* from --object, which then gives the target and the formats; or NULL */
} CodeChoice;

CodeChoice choose_code(Context *context, const Arguments *arguments);

#endif
