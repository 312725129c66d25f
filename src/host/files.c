/* Files and other programs. No function fails while it holds a descriptor, so failures leak none. */
#include "host/files.h"

#include "host/outputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { READ_STEP = 64 << 10, LARGEST_FILE = 1 << 30 };

static _Noreturn void fail_on_file(Context *context, const char *verb, const char *path, int error)
{
    fail(context, STATUS_INVALID, "cannot %s %s: %s", verb, path, strerror(error));
}

void about_file(Context *context, const char *path, void (*body)(Context *context, void *data), void *data)
{
    Status status = context_run(context, body, data);
    if (status != STATUS_OK)
        fail(context, status, "%s: %s", path, context->message);
}

typedef struct Reading {
    const char *path;
    int descriptor;
    bool is_input;
    Buffer bytes;
} Reading;

static void read_descriptor(Context *context, void *data)
{
    Reading *reading = data;
    Buffer *bytes = &reading->bytes;
    struct stat status;
    bool sized = fstat(reading->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (sized && status.st_size > LARGEST_FILE)
        fail_on_file(context, "read", reading->path, EFBIG);
    if (sized && reading->is_input && !note_input(&status))
        fail_on_file(context, "read", reading->path, ENOMEM);
    for (size_t step = sized ? (size_t)status.st_size + 1 : READ_STEP;; step = sized ? 32 : READ_STEP) {
        size_t start = bytes->size;
        ssize_t count = read(reading->descriptor, buffer_extend(bytes, step), step);
        if (count < 0 || start > LARGEST_FILE)
            fail_on_file(context, "read", reading->path, count < 0 ? errno : EFBIG);
        bytes->size = start + (size_t)count;
        if (!count)
            return;
    }
}

static Buffer read_whole(Context *context, const char *path, bool is_input)
{
    bool standard = strcmp(path, "-") == 0;
    Reading reading = {path, standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC), is_input, {0}};
    if (reading.descriptor < 0)
        fail_on_file(context, "read", path, errno);
    reading.bytes.arena = &context->arena;
    Status status = context_run(context, read_descriptor, &reading);
    if (!standard)
        close(reading.descriptor);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
    return reading.bytes;
}

Buffer read_file(Context *context, const char *path)
{
    return read_whole(context, path, true);
}

Buffer read_scratch_file(Context *context, const char *path)
{
    return read_whole(context, path, false);
}

Buffer clean_text(Context *context, const char *path, Buffer bytes)
{
    if (memchr(bytes.data, 0, bytes.size)) {
        bool wide = strncmp(bytes.data, "\xff\xfe", 2) == 0 || strncmp(bytes.data, "\xfe\xff", 2) == 0;
        fail(context, STATUS_INVALID, "%s: %s", path,
             wide ? "the text is UTF-16; save it as UTF-8" : "not UTF-8 text: it holds a NUL byte");
    }
    char *out = bytes.data;
    for (const char *in = out + (strncmp(out, "\xef\xbb\xbf", 3) == 0 ? 3 : 0); *in; in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
    bytes.size = (size_t)(out - bytes.data);
    return bytes;
}

Buffer read_text(Context *context, const char *path)
{
    return clean_text(context, path, read_file(context, path));
}

/* Writes and closes. Returns 0 or an errno. */
static int write_descriptor(int descriptor, const char *bytes, size_t size)
{
    int error = 0;
    for (size_t done = 0; done < size && !error;) {
        ssize_t count = write(descriptor, bytes + done, size - done);
        if (count < 0)
            error = errno;
        else
            done += (size_t)count;
    }
    return close(descriptor) != 0 && !error ? errno : error;
}

void flush_output(Context *context)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_on_file(context, "write", "standard output", errno);
}

/* Containers that share a folder may also share a process number, so a name that is taken is passed over. */
static int create_beside(Context *context, const char *file, const char **path)
{
    for (long number = getpid();; number++) {
        *path = path_beside(context, file, format_string(context, ".shoal-%ld", number));
        int descriptor = open(*path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

void write_file(Context *context, const char *path, const void *bytes, size_t size)
{
    if (is_standard_output(path)) {
        if (size)
            fwrite(bytes, 1, size, stdout);
        flush_output(context);
        return;
    }
    /* A device or a pipe is written in place, and a link is followed, as renaming would replace them. */
    struct stat old;
    bool exists = stat(path, &old) == 0, in_place = exists && !S_ISREG(old.st_mode);
    char resolved[4096];
    const char *final = exists && !in_place && realpath(path, resolved) ? resolved : path;
    const char *first = path;
    int descriptor = in_place ? open(path, O_WRONLY | O_CLOEXEC) : create_beside(context, final, &first);
    if (descriptor < 0)
        fail_on_file(context, "write", path, errno);
    if (exists && !in_place)
        fchmod(descriptor, old.st_mode & 0777);
    int error = write_descriptor(descriptor, bytes, size);
    if (!error && !in_place && rename(first, final) != 0)
        error = errno;
    if (error && !in_place)
        unlink(first);
    if (error)
        fail_on_file(context, "write", path, error);
}

void make_folder(Context *context, const char *path)
{
    char *partial = format_string(context, "%s/", path);
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            fail_on_file(context, "create", partial, errno);
        *slash = '/';
    }
}

const char *path_beside(Context *context, const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    return !slash || name[0] == '/' ? name
                                    : format_string(context, "%.*s/%s", (int)(slash - file), file, name);
}

const char *real_path(Context *context, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(&context->arena, resolved, strlen(resolved)) : NULL;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") ? strlen(folder) : 0;
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* The folder's entries in byte order, hidden ones left out. */
static Strings list_folder(Context *context, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, compare_entries);
    if (count < 0)
        fail_on_file(context, "read", folder, errno);
    Strings paths = {0};
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            PUSH(&context->arena, paths,
                 format_string(context, "%s%s%s", folder, has_suffix(folder, "/") ? "" : "/",
                               entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return paths;
}

/* Links to folders are not followed, so the depth is bounded by the longest path. */
static void search_folder(Context *context, const char *folder, bool (*wanted)(const char *path),
                          Strings *found)
{
    Strings paths = list_folder(context, folder);
    for (uint32_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (lstat(paths.items[i], &status) == 0 && S_ISDIR(status.st_mode))
            search_folder(context, paths.items[i], wanted, found);
        else if (is_file(paths.items[i]) && wanted(paths.items[i]))
            PUSH(&context->arena, *found, paths.items[i]);
    }
}

Strings find_files(Context *context, const char *const *paths, uint32_t count,
                   bool (*wanted)(const char *path))
{
    Strings found = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct stat status;
        uint32_t before = found.count;
        if (stat(paths[i], &status) == 0 && S_ISDIR(status.st_mode))
            search_folder(context, paths[i], wanted, &found);
        else
            PUSH(&context->arena, found, paths[i]);
        if (found.count == before)
            fail(context, STATUS_INVALID, "%s: the folder holds no shader", paths[i]);
    }
    return found;
}

typedef struct ScratchCall {
    void (*body)(Context *context, const char *folder, void *data);
    const char *folder;
    void *data;
} ScratchCall;

static void call_with_folder(Context *context, void *data)
{
    const ScratchCall *call = data;
    call->body(context, call->folder, call->data);
}

void with_scratch_folder(Context *context, void (*body)(Context *context, const char *folder, void *data),
                         void *data)
{
    const char *parent = getenv("TMPDIR");
    char *folder = format_string(context, "%s/shoal-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(folder))
        fail_on_file(context, "create", folder, errno);
    Status status = context_run(context, call_with_folder, &(ScratchCall){body, folder, data});
    DIR *listing = opendir(folder);
    if (listing) {
        for (const struct dirent *entry; (entry = readdir(listing));)
            unlinkat(dirfd(listing), entry->d_name, 0);
        closedir(listing);
    }
    rmdir(folder);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
}

int run_program(const char *const *argv, const char *log)
{
    return run_program_into(argv, NULL, log);
}

int run_program_into(const char *const *argv, const char *output, const char *log)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (output)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status;
    if (error || waitpid(child, &status, 0) != child)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
