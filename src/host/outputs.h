/* The files that a command makes. They wait here until it has ended, when all that it read is known, and are
 * written only if none replaces a file that was read, or another of them. */
#ifndef SHOAL_HOST_OUTPUTS_H
#define SHOAL_HOST_OUTPUTS_H

#include "support/context.h"

#include <sys/stat.h>

/* These enclose one command. Outside them nothing is recorded. */
void outputs_begin(void);
void outputs_end(void);

/* Records a file as read. Any thread may call this. False if there is no memory. */
bool note_input(const struct stat *file);
/* The path and the bytes must last until the command ends. `-` is standard output. */
void add_output(Context *context, const char *path, const void *bytes, size_t size);
/* A folder to make, with any missing above it, before the outputs are written. */
void add_output_folder(Context *context, const char *path);
void write_outputs(Context *context);

#endif
