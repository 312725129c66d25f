/* From the flags of compile_flags, and a file, to a compile. */
#ifndef SHOAL_CLI_COMPILE_FLAGS_H
#define SHOAL_CLI_COMPILE_FLAGS_H

#include "api/compile.h"
#include "cli/front_end.h"

Options compile_options(Context *context, const Arguments *arguments);
/* What --target names: one chip, or a list with commas, or all. */
const Target *chosen_target(Context *context, const Arguments *arguments);
typedef VEC(const Target *) Targets;
Targets chosen_targets(Context *context, const Arguments *arguments);

/* Calls `body`, and if it fails puts "PATH: " before the message. */
void about_file(Context *context, const char *path, void (*body)(Context *context, void *data), void *data);
/* SPIR-V or generic text IR, before any pass. */
Shader *read_module(Context *context, const Job *job, const Spirv *spirv);
/* The whole compile, with the path in any message. */
Build compile_module(Context *context, const Job *job, const char *path, const Spirv *spirv);

#endif
