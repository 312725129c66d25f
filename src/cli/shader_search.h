/* The shaders that the operands of stats and verify stand for. */
#ifndef SHOAL_CLI_SHADER_SEARCH_H
#define SHOAL_CLI_SHADER_SEARCH_H

#include "cli/cli.h"

/* Each file, and the shaders under each folder. One line on standard error counts the source files that are
 * passed over. Fails on a folder that gives no shader. */
Strings find_shaders(Context *context, const Arguments *arguments);

#endif
