/* The executor of generic IR, before or after any pass: the reference that machine code is compared with.
 *
 * Lanes reconverge wherever the structure lets them, helper lanes take part in subgroup operations, and
 * whatever the IR leaves open is zero. */
#ifndef SHOAL_SIM_INTERPRETER_INTERPRETER_H
#define SHOAL_SIM_INTERPRETER_INTERPRETER_H

#include "ir/ir.h"
#include "sim/device.h"

/* The shader must outlive the program, and not change. A wave size of 0 means 64. */
Program *program_from_ir(Shader *shader);

#endif
