/* The ledger of what a command reads and is to write. A file that exists is known by its device and inode,
 * which no link or other spelling changes. One that does not is known by the path that it will have. */
#include "host/outputs.h"

#include "host/files.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as Linux follows */

typedef struct Input {
    struct Input *next;
    dev_t device;
    ino_t inode;
} Input;

typedef struct Output {
    const char *path;
    const void *bytes;
    size_t size;
    bool exists;
    struct stat old;
    const char *place; /* the absolute path, with no links */
} Output;

typedef struct Ledger {
    bool open;
    Input *inputs;
    VEC(Output) outputs;
    Strings folders;
} Ledger;

static Ledger ledger;
static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;

void outputs_begin(void)
{
    ledger = (Ledger){.open = true};
}

void outputs_end(void)
{
    for (Input *next; ledger.inputs; ledger.inputs = next) {
        next = ledger.inputs->next;
        free(ledger.inputs);
    }
    ledger = (Ledger){0};
}

bool note_input(const struct stat *file)
{
    if (!ledger.open)
        return true;
    Input *input = malloc(sizeof(*input));
    if (!input)
        return false;
    pthread_mutex_lock(&inputs_lock);
    *input = (Input){ledger.inputs, file->st_dev, file->st_ino};
    ledger.inputs = input;
    pthread_mutex_unlock(&inputs_lock);
    return true;
}

void add_output(Context *context, const char *path, const void *bytes, size_t size)
{
    PUSH(&context->arena, ledger.outputs, (Output){.path = path, .bytes = bytes, .size = size});
}

void add_output_folder(Context *context, const char *path)
{
    if (!*path)
        fail(context, STATUS_USAGE, "an output folder's name is empty");
    PUSH(&context->arena, ledger.folders, path);
}

/* realpath() for a path whose last parts are yet to be made, or are links to what is. */
static const char *future_path(Context *context, const char *path, unsigned *links)
{
    const char *place = real_path(context, path);
    if (place || strlen(path) >= PATH_MAX || strcmp(path, ".") == 0)
        return place ? place : path;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *folder = ".";
    if (slash)
        folder = arena_string(&context->arena, path, MAX((size_t)(slash - path), 1));
    folder = future_path(context, folder, links);
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0) {
        const char *last = strrchr(folder, '/');
        return last ? arena_string(&context->arena, folder, MAX((size_t)(last - folder), 1)) : path;
    }
    place = format_string(context, "%s/%s", strcmp(folder, "/") ? folder : "", name);
    char *target = arena_zeroed(&context->arena, PATH_MAX);
    if (readlink(place, target, PATH_MAX - 1) < 0 || ++*links > MOST_LINKS)
        return place;
    return future_path(context, path_beside(context, place, target), links);
}

static void locate(Context *context, Output *output)
{
    if (is_standard_output(output->path)) {
        output->exists = fstat(STDOUT_FILENO, &output->old) == 0;
        output->place = "-";
        return;
    }
    output->place = future_path(context, output->path, &(unsigned){0});
    output->exists = stat(output->path, &output->old) == 0 || stat(output->place, &output->old) == 0;
}

static bool is_inode(const Output *output, dev_t device, ino_t inode)
{
    return output->exists && output->old.st_dev == device && output->old.st_ino == inode;
}

static bool collide(const Output *a, const Output *b)
{
    if (is_standard_output(a->path) && is_standard_output(b->path))
        return false;
    if (a->exists)
        return is_inode(b, a->old.st_dev, a->old.st_ino);
    return path_is_within(a->place, b->place) || path_is_within(b->place, a->place);
}

static void check_output(Context *context, const Output *output)
{
    if (output->exists && S_ISDIR(output->old.st_mode))
        fail(context, STATUS_INVALID, "cannot write %s: Is a directory", output->path);
    /* A device or a pipe holds nothing that could be lost. */
    if (output->exists && !S_ISREG(output->old.st_mode))
        return;
    for (const Input *input = ledger.inputs; input; input = input->next) {
        if (is_inode(output, input->device, input->inode))
            fail(context, STATUS_USAGE, "%s is both the input and the output, so nothing was written",
                 is_standard_output(output->path) ? "the file on standard output" : output->path);
    }
    for (const Output *other = ledger.outputs.items; other < output; other++) {
        if (collide(output, other))
            fail(context, STATUS_USAGE, "two outputs, %s and %s, take the same place, so nothing was written",
                 other->path, output->path);
    }
}

void write_outputs(Context *context)
{
    for (uint32_t i = 0; i < ledger.outputs.count; i++) {
        locate(context, &ledger.outputs.items[i]);
        check_output(context, &ledger.outputs.items[i]);
    }
    for (uint32_t i = 0; i < ledger.folders.count; i++)
        make_folder(context, ledger.folders.items[i]);
    for (uint32_t i = 0; i < ledger.outputs.count; i++) {
        const Output *output = &ledger.outputs.items[i];
        write_file(context, output->path, output->bytes, output->size);
    }
}
