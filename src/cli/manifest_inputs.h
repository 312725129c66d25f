/* What shoal stats compiles: files, or the stages of a manifest's pipelines. */
#ifndef SHOAL_CLI_MANIFEST_INPUTS_H
#define SHOAL_CLI_MANIFEST_INPUTS_H

#include "cli/compile_flags.h"

typedef struct ManifestInputs {
    Strings names, paths; /* of each stage's row, and of its module */
    VEC(Options) options; /* the stage's flags, then the command's */
    Targets targets;
} ManifestInputs;

ManifestInputs manifest_inputs(Context *context, const Arguments *arguments, const char *path);

#endif
