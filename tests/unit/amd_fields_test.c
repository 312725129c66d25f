/* Every field of AMD's launch registers matters to some script, or has an excuse here. The simulator stops at
 * a bit that is in no field, so the compiler and the driver can set none that this does not try. */
#include "field_sweep.h"

#include "sim/amd/amd_sim.h"
#include "sim/amd/register_fields.h"

#include <stdio.h>

/* A field is named CHIP:REGISTER.FIELD, and is judged on each generation. */
static const Excuse excuses[] = {
    /* Speed alone. */
    {"*.ORDER_MODE", "it lets workgroups start out of order, as they always may here"},
    {"*.TUNNEL_ENABLE", "it raises the dispatch's priority"},
    {"*.FWD_PROGRESS", "it changes how waves take turns, which is seeded here"},
    {"*.INST_PREF_SIZE", "it prefetches code"},
    {"*.MAX_PRIMGRP_IN_WAVE", "it tunes how primitives are shared among the shader engines"},
    {"*.CONSERVATIVE_Z_EXPORT", "it lets the coarse depth test cull, by a promise that the shader made"},
    {"*.Z_ORDER", "zero, LATE_Z, is never wrong; the other direction is tried as Z_ORDER(LATE_Z)"},
    {"gfx1[01][03]0:*.DUAL_QUAD_DISABLE", "these chips work with RB+ on or off"},
    {"*.NGG_DISABLE_PROVOK_REUSE", "setting it shades more vertices; shoal's NGG has no ID for each vertex"},
    /* A script has no custom border colours; tests/vulkan does. */
    {"*:TA_*BC_BASE_ADDR*", "only such a sampler reads the table"},
    /* The chip ignores them. */
    {"gfx1???:*.SGPRS", "from gfx10 every wave has all the SGPRs"},
    {"gfx1100:*.PRIMITIVEID_EN", "a primitive shader always has the ID"},
    {"gfx1010:*.GS_W32_EN", "shoal has no primitive shaders on gfx1010"},
    {"gfx1010:*.PRIMGEN_PASSTHRU_EN", "likewise"},
    /* shoal's code never needs them. ACO's does, in tests/peers/run_aco.py, or LLVM's. */
    {"gfx1010:*_[GE]S[._]*", "likewise"},
    {"gfx1010:GE_*", "likewise"},
    {"gfx1010:SPI_SHADER_IDX_FORMAT.*", "likewise"},
    {"gfx1???:VGT_INSTANCE_STEP_RATE_0.*", "from gfx10 the instance ID is in v3"},
    {"*VGT_REUSE_OFF.*", "only gfx803 needs it"},
    {"gfx1[01][03]0:*.ORDERED_APPEND_ENBL", "from gfx10.3 the wave's index has bits of its own"},
    {"gfx1030:*_GS.LDS_SIZE", "a primitive shader uses LDS only for gfx11's transform feedback"},
    {"*.EXTRA_LDS_SIZE", "fragment shaders use no LDS"},
    {"*_GS.WGP_MODE", "a primitive shader's waves share nothing"},
    {"*.ATTR?_VALID", "16-bit varyings are widened"},
    {"*.PNT_SPRITE_OVRD_[ZW]", "PointCoord has two components"},
    /* Not simulated. */
    {"*.USE_VTX_VIEWPORT_INDX", "a draw has one viewport; `shoal verify` compares the index itself"},
    {0},
};

static uint32_t field_mask(const FieldRow *row)
{
    return (uint32_t)low_mask(row->bits) << row->first;
}

ShaderStage __real_amdsim_start(Device *device, const char *chip, Stage kind, const AmdRegisters *registers,
                                AmdsimCode *code);

ShaderStage __wrap_amdsim_start(Device *device, const char *chip, Stage kind, const AmdRegisters *registers,
                                AmdsimCode *code)
{
    AmdRegisters swept = *registers;
    AmdGen gen = amd_find_chip(chip)->gen;
    for (const FieldRow *row = &amdsim_fields[NO_FIELD + 1]; row < amdsim_fields + FIELD_COUNT; row++) {
        if (!(row->generations >> gen & 1))
            continue;
        char name[96];
        snprintf(name, sizeof(name), "%s:%s", chip, row->name);
        uint32_t mask = field_mask(row);
        sweep_field(name, NULL, mask);
        for (unsigned i = 0; i < row->reg_count; i++)
            if (swept.written[row->reg + i])
                sweep_field(name, &swept.values[row->reg + i], mask);
    }
    uint32_t *control = &swept.values[REG_DB_SHADER_CONTROL],
             order = field_mask(&amdsim_fields[DB_SHADER_CONTROL__Z_ORDER]);
    if (kind == STAGE_FRAGMENT && !(*control & order))
        sweep_field("DB_SHADER_CONTROL.Z_ORDER(LATE_Z)", control, order);
    return __real_amdsim_start(device, chip, kind, &swept, code);
}

int main(void)
{
    static const char *const targets[] = {"gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", NULL};
    static const char *const scripts[] = {
        "tests/amd_sim/launch_state.amber",
        "tests/amber/graphics/interpolation.amber",
        "tests/amber/graphics/transform_feedback.amber",
        "tests/amber/graphics/multisampling.amber",
        "tests/amber/graphics/depth_and_stencil.amber",
        "tests/amber/graphics/color_formats.amber",
        "tests/amber/graphics/distance_inputs.amber",
        "tests/amber/graphics/primitive_id.amber",
        "tests/amber/graphics/primitives.amber",
        "tests/amber/graphics/explicit_vertex_parameter.amber",
        NULL,
    };
    return sweep_run(&(Sweep){targets, scripts, excuses});
}
