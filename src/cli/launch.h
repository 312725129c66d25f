/* What `run` and `verify` need before they can launch a shader: a program for the target, and buffers. */
#ifndef SHOAL_CLI_LAUNCH_H
#define SHOAL_CLI_LAUNCH_H

#include "cli/compile_flags.h"
#include "sim/device.h"

/* Acts as if one of compile_flags had been given last. */
void add_compile_flag(Context *context, Arguments *arguments, const char *flag, const char *value);
bool runs_as_c(const Arguments *arguments);
bool runs_in_interpreter(const Arguments *arguments);
/* NULL for the interpreter and for C. */
const Target *running_target(Context *context, const Arguments *arguments);
/* The least or the greatest wave size of the arguments' target. */
uint32_t extreme_wave_size(Context *context, const Arguments *arguments, bool greatest);
/* Compiles for the arguments' target, which may be `ir`. Messages start with `name`. */
Program *compile_program(Context *context, const Arguments *arguments, const char *name, Spirv spirv);
Program *program_for_job(Context *context, const Job *job, const char *name, Spirv spirv);

/* Device memory for `size` bytes, of which the first `given` are `bytes` and the rest zero. */
uint64_t allocate_buffer(Device *device, const char *name, uint64_t size, const void *bytes, uint64_t given);
/* Fails unless every resource of the shader is bound, as its kind. */
void check_bindings(Context *context, const Interface *interface, const Launch *launch);

#endif
