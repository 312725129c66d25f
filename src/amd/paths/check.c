/* What the check must know of the launch state, and the order of its parts. */
#include "amd/paths/check.h"

#include "amd/isa/object.h"
#include "amd/paths/code.h"

/* Bits of each stage's PGM_RSRC1, from Mesa's gfx10.json. */
enum {
    COMPUTE_WGP_MODE = 29,
    COMPUTE_MEM_ORDERED = 30,
    PS_AND_GS_MEM_ORDERED = 25,
    VS_MEM_ORDERED = 27,
    GS_WGP_MODE = 27
};

static void read_modes(const AmdObject *object, AmdCode *code)
{
    uint32_t rsrc1 = object->launch.rsrc1;
    if (object->chip->gen < AMD_GFX10) {
        code->mem_ordered = true;
    } else if (object->interface.stage == STAGE_COMPUTE) {
        code->mem_ordered = rsrc1 >> COMPUTE_MEM_ORDERED & 1;
        code->wgp_mode = rsrc1 >> COMPUTE_WGP_MODE & 1;
    } else if (code->is_vertex_shader && !object->launch.ngg) {
        code->mem_ordered = rsrc1 >> VS_MEM_ORDERED & 1;
    } else {
        code->mem_ordered = rsrc1 >> PS_AND_GS_MEM_ORDERED & 1;
        code->wgp_mode = code->is_vertex_shader && rsrc1 >> GS_WGP_MODE & 1;
    }
}

Findings amd_check_paths(Context *context, const uint8_t *bytes, size_t size)
{
    AmdObject object = amd_read_object(context, bytes, size);
    AmdCode code = {.chip = object.chip,
                    .wave_size = object.launch.wave_size,
                    .is_vertex_shader = object.interface.stage == STAGE_VERTEX};
    read_modes(&object, &code);
    amd_decode_paths(&context->scratch, &code, object.code, object.launch.instruction_bytes);
    if (!code.paths.count)
        fail(context, STATUS_INVALID, "the object has no instructions");
    amd_check_waits(&code);
    amd_check_hazards(&code);
    return paths_findings(&code.paths);
}
