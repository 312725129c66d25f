/* A flag is honoured or refused. These refuse the compile flags that one input gives nothing to act on. */
#ifndef SHOAL_CLI_INPUT_FLAGS_H
#define SHOAL_CLI_INPUT_FLAGS_H

#include "cli/compile_flags.h"

/* Fails if any of `flags`, which have spaces between them, was given: "--FLAG `why`". */
void refuse_flags(Context *context, const Arguments *arguments, const char *flags, const char *why);
/* `languages` has a bit for each Language that `path` holds source in. */
void refuse_source_flags(Context *context, const Arguments *arguments, const char *path, unsigned languages);
/* Those that only a chip's back end reads. */
void refuse_target_flags(Context *context, const Arguments *arguments, const char *why);
/* Those that only the SPIR-V reader reads. */
void refuse_flags_for_ir(Context *context, const Arguments *arguments, const char *path);
/* All but a target and a wave size that agree with the object's. */
void refuse_flags_for_object(Context *context, const Arguments *arguments, const char *path,
                             const ObjectView *object);
/* Those that the shader, once read, contradicts. */
void check_flags_held(Context *context, const Arguments *arguments, const char *path,
                      const Interface *interface, uint32_t wave_size);

/* spirv_of_file() for a command's only input. */
Spirv spirv_of_only_input(Context *context, const Arguments *arguments, const char *path, Buffer bytes,
                          const SourceOptions *options);

#endif
