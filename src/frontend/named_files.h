/* Files that a module or a script merely names. Either may come from anyone, so what it names is read only
 * if, with links resolved, it lies under its own folder or a --source-root. */
#ifndef SHOAL_FRONTEND_NAMED_FILES_H
#define SHOAL_FRONTEND_NAMED_FILES_H

#include "frontend/frontend.h"
#include "ir/ir.h"

/* `owner` is the path of the module or script. */
bool may_read_named(Context *context, const char *owner, Strings roots, const char *path);
/* The line that says how to allow a path. */
const char *how_to_allow(Context *context, const char *owner, const char *path);

/* Gives text to each of the shader's files that has none, where it may be read. Returns how_to_allow() for
 * the first that may not, or NULL. */
const char *find_source_texts(Shader *shader, const Spirv *spirv, Strings roots);

#endif
