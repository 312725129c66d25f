/* Making a Program from a module or an object. The machine in an object's ELF header picks its driver. */
#include "runtime/runtime.h"

#include "csource/csource.h"
#include "runtime/drivers.h"
#include "runtime/native.h"
#include "runtime/sanitizer.h"
#include "sim/interpreter/interpreter.h"

enum { ELF_MACHINE_OFFSET = 18, LEAST_GENERIC_WAVE = 32, DEFAULT_WAVE_SIZE = 64 };

typedef struct Loader {
    uint32_t machine;
    Program *(*load)(Context *context, const uint8_t *bytes, size_t size);
} Loader;

static const Loader LOADERS[] = {
    {ELF_MACHINE_NONE, adreno_program_load},
    {ELF_MACHINE_AMDGPU, amd_program_load},
    {0, NULL},
};

static ShaderStage begin_interpreted(Device *device, const Program *program, const Launch *launch,
                                     const Program *neighbour)
{
    (void)neighbour;
    return interpreter_begin(device, program->code, launch);
}

Program *program_from_ir(Shader *shader)
{
    static const ProgramDriver driver = {begin_interpreted};
    Program *program = NEW(&shader->context->arena, Program);
    uint32_t wave_size = shader->wave_size ? shader->wave_size : DEFAULT_WAVE_SIZE;
    *program = (Program){&driver, &shader->interface, wave_size, interpreter_load(shader, wave_size)};
    return program;
}

Program *program_from_object(Context *context, const uint8_t *bytes, size_t size)
{
    if (size < ELF_MACHINE_OFFSET + 2 || !elf_has_magic(bytes, size))
        fail(context, STATUS_INVALID, "not an ELF object");
    uint32_t machine = (uint32_t)read_integer(bytes + ELF_MACHINE_OFFSET, 2);
    for (const Loader *loader = LOADERS; loader->load; loader++) {
        if (loader->machine != machine)
            continue;
        Program *program = loader->load(context, bytes, size);
        program->object = bytes;
        program->object_size = size;
        return program;
    }
    fail(context, STATUS_UNSUPPORTED, "no simulator runs ELF machine %u", machine);
}

Program *compile_program(Context *context, const Job *job, bool as_c, const char *name, Spirv spirv)
{
    Job adjusted = *job;
    if (as_c)
        csource_adjust_options(&adjusted.options);
    Build build = compile_module(context, &adjusted, name, &spirv);
    const Buffer *object = &build.compiled.object;
    Program *program;
    if (job->target)
        program = program_from_object(context, (const uint8_t *)object->data, object->size);
    else
        program = as_c ? program_from_c(build.shader, name) : program_from_ir(build.shader);
    program->source = NEW(&context->arena, ProgramSource);
    *program->source = (ProgramSource){context, *job, spirv, name, build.shader->prints};
    return program;
}

uint32_t extreme_wave_size(const Target *target, bool greatest)
{
    if (!target)
        return greatest ? MAX_LANES : LEAST_GENERIC_WAVE;
    return greatest ? target->most_wave : target->least_wave;
}
