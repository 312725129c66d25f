/* A named step of a pipeline. Whoever runs it rewinds the scratch arena afterwards. */
#ifndef SHOAL_IR_PASS_H
#define SHOAL_IR_PASS_H

#include "ir/ir.h"

typedef struct Pass {
    const char *name; /* for `opt --passes` and `--dump-after` */
    void (*run)(Shader *shader);
    bool optional; /* -O0 leaves it out */
} Pass;

#endif
