/* Files and other programs. Each function fails with a message that names the path, and `-` is standard
 * input or output. Memory comes from the context's arena. */
#ifndef SHOAL_HOST_FILES_H
#define SHOAL_HOST_FILES_H

#include "host/text.h"
#include "support/buffer.h"

/* The data is aligned to 8 bytes and followed by a NUL. No output may then replace the file. */
Buffer read_file(Context *context, const char *path);
/* The same for a file in a scratch folder, whose inode an output may come to have. */
Buffer read_scratch_file(Context *context, const char *path);
/* read_file() as UTF-8 text: a byte-order mark is dropped, lines end in LF, and a NUL is refused. */
Buffer read_text(Context *context, const char *path);
Buffer clean_text(Context *context, const char *path, Buffer bytes);
/* Replaces the file in one step, so a failure leaves what was there. A command's own outputs go through
 * add_output() instead. */
void write_file(Context *context, const char *path, const void *bytes, size_t size);
void flush_output(Context *context);
/* Makes the folder and any missing above it. */
void make_folder(Context *context, const char *path);

/* Calls `body`, and if it fails puts "PATH: " before the message. */
void about_file(Context *context, const char *path, void (*body)(Context *context, void *data), void *data);

/* `name` as seen from the folder that holds `file`. */
const char *path_beside(Context *context, const char *file, const char *name);
/* Absolute, with links resolved; NULL if there is no such file. */
const char *real_path(Context *context, const char *path);
/* Whether one such path is the other or lies under it. */
bool path_is_within(const char *path, const char *folder);
bool is_standard_output(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
bool is_same_file(const char *a, const char *b);

/* Each path that is no folder, and in name order the wanted files under each that is. */
Strings find_files(Context *context, const char *const *paths, uint32_t count,
                   bool (*wanted)(const char *path));

/* Calls `body` with a new private folder, and removes the folder and its files however `body` ends. */
void with_scratch_folder(Context *context, void (*body)(Context *context, const char *folder, void *data),
                         void *data);
/* Runs argv[0] from PATH without a shell, with both outputs sent to the file `log`. Returns its exit
 * status, 128 plus the signal that ended it, or -1 if it could not be started. */
int run_program(const char *const *argv, const char *log);
/* The same, with standard output sent to `output` unless that is NULL. */
int run_program_into(const char *const *argv, const char *output, const char *log);

#endif
