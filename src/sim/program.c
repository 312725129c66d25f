/* Which simulator runs an object is decided by the machine in its ELF header. */
#include "sim/adreno/adreno.h"
#include "sim/amd/amd_sim.h"
#include "sim/device.h"

enum { ELF_MACHINE_OFFSET = 18 };

typedef struct Loader {
    uint32_t machine;
    Program *(*load)(Context *context, const uint8_t *bytes, size_t size);
} Loader;

static const Loader LOADERS[] = {
    {ELF_MACHINE_NONE, adreno_program_from_elf},
    {ELF_MACHINE_AMDGPU, amd_program_load},
    {0, NULL},
};

Program *program_from_object(Context *context, const uint8_t *bytes, size_t size)
{
    if (size < ELF_MACHINE_OFFSET + 2 || !elf_has_magic(bytes, size))
        fail(context, STATUS_INVALID, "not an ELF object");
    uint32_t machine = (uint32_t)read_integer(bytes + ELF_MACHINE_OFFSET, 2);
    for (const Loader *loader = LOADERS; loader->load; loader++)
        if (loader->machine == machine)
            return loader->load(context, bytes, size);
    fail(context, STATUS_UNSUPPORTED, "no simulator runs ELF machine %u", machine);
}
