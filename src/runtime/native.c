/* Builds the C back end's output as a shared library, and launches it as a driver would. */
#include "runtime/native.h"

#include "csource/csource.h"
#include "host/files.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 256, SHARES_PER_THREAD = 16, DISPATCH_OUT_OF_STEPS = 2 };

/* As src/csource/runtime.c.in declares them. */
struct shoal_buffer {
    void *data;
    size_t size;
};

struct shoal_binding {
    const struct shoal_buffer *buffers;
    size_t count;
};

struct shoal_launch {
    uint32_t groups[3];
    const void *push;
    const struct shoal_binding *bindings;
    void *(*translate)(void *user, uint64_t address, size_t size);
    void *user;
    uint64_t max_iterations;
};

typedef struct Library {
    Shader *shader;
    Buffer text;
    int (*dispatch)(const struct shoal_launch *launch, uint64_t first, uint64_t count);
} Library;

typedef struct NativeRun {
    Device *device;
    const Library *library;
    struct shoal_launch launch;
    uint64_t total, share;
    _Atomic uint64_t next;
    _Atomic int status;
} NativeRun;

static void *translate(void *user, uint64_t address, size_t size)
{
    Memory memory = *(const Memory *)user; /* a look-up remembers its region, so each has its own copy */
    return memory_find(&memory, address, size);
}

static NativeRun *new_run(Device *device, const Program *program, const Launch *launch)
{
    Arena *arena = &device->context->scratch;
    const Interface *interface = program->interface;
    struct shoal_binding *bindings = NEW_ARRAY(arena, struct shoal_binding, interface->resources.count);
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        uint32_t count = launch_array_length(launch, resource);
        struct shoal_buffer *buffers = NEW_ARRAY(arena, struct shoal_buffer, count);
        for (uint32_t element = 0; element < count; element++) {
            const Descriptor *bound = launch_descriptor(launch, resource->set, resource->binding, element);
            if (bound && bound->size)
                buffers[element] =
                    (struct shoal_buffer){device_bytes(device, bound->address, bound->size), bound->size};
        }
        bindings[i] = (struct shoal_binding){buffers, count};
    }
    if (interface->push_bytes > sizeof(launch->push))
        fail(device->context, STATUS_LIMIT, "the shader has more than %zu bytes of push constants",
             sizeof(launch->push));
    const uint32_t *groups = launch->groups;
    uint64_t wave_steps = MIN(device->step_limit, UINT64_MAX / MAX_LANES);
    NativeRun *run = NEW(arena, NativeRun);
    run->device = device;
    run->library = program->code;
    run->total = (uint64_t)groups[0] * groups[1] * groups[2];
    run->launch = (struct shoal_launch){
        {groups[0], groups[1], groups[2]}, launch->push, bindings, translate, &device->memory,
        wave_steps * program->wave_size};
    return run;
}

static void *run_shares(void *data)
{
    NativeRun *run = data;
    for (uint64_t first; !run->status && (first = atomic_fetch_add(&run->next, run->share)) < run->total;) {
        int status = run->library->dispatch(&run->launch, first, MIN(run->share, run->total - first));
        if (status)
            run->status = status;
    }
    return NULL;
}

static void run_all_workgroups(void *state)
{
    NativeRun *run = state;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t wanted = MIN((uint64_t)MIN(MAX(cores, 1), MOST_THREADS), run->total);
    run->share = run->total / (wanted * SHARES_PER_THREAD) + 1;
    pthread_t threads[MOST_THREADS];
    unsigned started = 0;
    while (started + 1 < wanted && !pthread_create(&threads[started], NULL, run_shares, run))
        started++;
    run_shares(run);
    while (started)
        pthread_join(threads[--started], NULL);
    if (run->status == DISPATCH_OUT_OF_STEPS)
        device_out_of_steps(run->device);
    if (run->status)
        fail(run->device->context, STATUS_NO_MEMORY, "out of memory");
}

static ShaderStage begin(Device *device, const Program *program, const Launch *launch,
                         const Program *neighbour)
{
    static const Executor executor = {.run_all_workgroups = run_all_workgroups};
    (void)neighbour;
    ShaderStage stage = launch_stage(launch, program->interface, program->wave_size);
    stage.executor = &executor;
    stage.state = new_run(device, program, launch);
    return stage;
}

static void write_source(Context *context, void *data)
{
    Library *library = data;
    library->text.arena = &context->arena;
    csource_emit(library->shader, &library->text);
}

Buffer c_source_of(Shader *shader, const char *path)
{
    Library library = {.shader = shader};
    about_file(shader->context, path, write_source, &library);
    return library.text;
}

static void add_words(Context *context, Strings *command, const char *text)
{
    Strings words = split_string(context, text, ' ');
    for (uint32_t i = 0; i < words.count; i++) {
        if (*words.items[i])
            PUSH(&context->arena, *command, words.items[i]);
    }
}

static void build_library(Context *context, const char *folder, void *data)
{
    Library *library = data;
    const char *source = format_string(context, "%s/shader.c", folder);
    const char *object = format_string(context, "%s/shader.so", folder);
    const char *log = format_string(context, "%s/log", folder);
    write_file(context, source, library->text.data, library->text.size);

    const char *compiler = getenv("CC");
    const char *flags = getenv("CFLAGS");
    Strings command = {0};
    add_words(context, &command, compiler && compiler[strspn(compiler, " ")] ? compiler : "cc");
    add_words(context, &command,
              "-std=c11 -shared -fPIC -ffp-contract=off -fno-math-errno -DSHOAL_LIMIT_LOOPS");
    add_words(context, &command, library->shader->options->debug_lines ? "-O0 -g" : "-O2");
#ifdef __x86_64__
    add_words(context, &command, "-march=native");
#endif
    add_words(context, &command, flags ? flags : "");
    const char *const rest[] = {source, "-o", object, "-lm", NULL};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        PUSH(&context->arena, command, rest[i]);
    int status = run_program(command.items, log);
    if (status < 0)
        fail(context, STATUS_UNSUPPORTED, "-t c needs a C compiler, and cannot start %s", command.items[0]);
    if (status) {
        Buffer said = read_scratch_file(context, log);
        fail(context, STATUS_INTERNAL, "%s failed: %.*s", command.items[0], (int)strcspn(said.data, "\n"),
             said.data);
    }
    /* A debugger reads the library after its folder has gone, so it is loaded through a file left open. */
    int kept = library->shader->options->debug_lines ? open(object, O_RDONLY | O_CLOEXEC) : -1;
    const char *alias = format_string(context, "/proc/%ld/fd/%d", (long)getpid(), kept);
    object = is_file(alias) ? alias : object;
    void *handle = dlopen(object, RTLD_NOW | RTLD_LOCAL);
    void *entry = handle ? dlsym(handle, "shoal_dispatch") : NULL;
    if (!entry)
        fail(context, STATUS_INTERNAL, "cannot load the compiled shader: %s", dlerror());
    memcpy(&library->dispatch, &entry, sizeof(entry));
}

Program *program_from_c(Shader *shader, const char *path)
{
    static const ProgramDriver driver = {begin};
    Arena *arena = &shader->context->arena;
    Library *library = NEW(arena, Library);
    library->shader = shader;
    library->text = c_source_of(shader, path);
    with_scratch_folder(shader->context, build_library, library);
    Program *program = NEW(arena, Program);
    *program = (Program){
        .driver = &driver, .interface = &shader->interface, .wave_size = shader->wave_size, .code = library};
    return program;
}
