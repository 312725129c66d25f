/* What a driver does: objects and bindings in, a launch on a device out.
 *
 * A client makes a Program, allocates its buffers, describes a Launch, and calls device_dispatch() or
 * device_draw(). Each family's driver then turns the Launch into what its chips read (descriptors, tables,
 * kernel arguments, user registers) and starts the simulator. */
#ifndef SHOAL_RUNTIME_RUNTIME_H
#define SHOAL_RUNTIME_RUNTIME_H

#include "frontend/module.h"
#include "sim/device.h"

/* program.c */

/* Loads an ELF object for whichever simulator runs its machine. The bytes must outlive the program. */
Program *program_from_object(Context *context, const uint8_t *bytes, size_t size);
/* Compiles for the job's target. Without one the interpreter runs it or, with `as_c`, the host's processor.
 * Messages start with `name`. */
Program *compile_program(Context *context, const Job *job, bool as_c, const char *name, Spirv spirv);
/* The least or the greatest wave size of a target, which may be NULL. */
uint32_t extreme_wave_size(const Target *target, bool greatest);

/* bindings.c */

/* Device memory for `size` bytes, of which the first `given` are `bytes` and the rest zero. */
uint64_t allocate_buffer(Device *device, const char *name, uint64_t size, const void *bytes, uint64_t given);
/* Fails unless every resource of the shader is bound, as its kind. */
void check_bindings(Context *context, const Interface *interface, const Launch *launch);

#endif
