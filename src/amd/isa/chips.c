/* One row for each chip: its generation's capabilities, then what sets it apart from its siblings. The
 * figures are from AMD's ISA manuals, Mesa's ac_gpu_info.c and ACO, and LLVM's AMDGPUUsage. */
#include "amd/isa/chips.h"

#define GCN                                                                                                  \
    .hazards = AMD_HAZARDS_WAIT_STATES, .vgpr_file = 256, .vgpr_granule = 4, .sgpr_file = 800,               \
    .sgpr_granule = 16, .sgpr_limit = 102, .simds_per_cu = 4, .lds_granule = 512, .scratch_granule = 1024,   \
    .constant_bus_limit = 1, .max_lgkmcnt = 15, .has_sdwa = true, .has_dpp_broadcast = true,                 \
    .cmpx_writes_sgpr = true

#define RDNA                                                                                                 \
    .address_high = 0xffff8000, .sgpr_limit = 106, .simds_per_cu = 2, .constant_bus_limit = 2,               \
    .max_vmcnt = 63, .max_lgkmcnt = 63, .has_wave32 = true, .has_vop3_literal = true, .has_null = true,      \
    .has_vscnt = true, .has_fast_fma = true, .has_ngg = true

#define RDNA2                                                                                                \
    RDNA, .architecture = "RDNA2", .gen = AMD_GFX10_3, .hazards = AMD_HAZARDS_RDNA2, .vgpr_file = 512,       \
          .vgpr_granule = 8, .max_waves = 16, .lds_granule = 1024, .scratch_granule = 1024,                  \
          .flat_offset_bits = 12, .max_nsa = 13, .has_sdwa = true, .has_sdwa_scalar = true

#define RDNA3(file, granule)                                                                                 \
    RDNA, .architecture = "RDNA3", .gen = AMD_GFX11, .hazards = AMD_HAZARDS_RDNA3, .vgpr_file = file,        \
          .vgpr_granule = granule, .max_waves = 16, .lds_granule = 1024, .scratch_granule = 256,             \
          .flat_offset_bits = 13, .max_nsa = 5, .has_vop3_dpp = true, .has_vopd = true,                      \
          .has_packed_ids = true, .has_scratch_setup = true, .has_attribute_ring = true

const AmdChip amd_chips[AMD_CHIP_COUNT] = {
    {"gfx803", "GCN4", "Radeon RX 460 to RX 590", AMD_GFX8, 0x2a, GCN, .max_waves = 8, .max_vmcnt = 15,
     .lds_needs_m0 = true},
    {"gfx900", "GCN5", "Radeon RX Vega 56 and 64, Instinct MI25", AMD_GFX9, 0x2c, GCN, .max_waves = 10,
     .address_high = 0xffff8000, .max_vmcnt = 63, .flat_offset_bits = 13, .has_sdwa_scalar = true,
     .has_fast_fma = true, .has_xnack = true},
    {"gfx1010", "RDNA1", "Radeon RX 5600 XT, RX 5700 and RX 5700 XT", AMD_GFX10, 0x33, AMD_HAZARDS_RDNA1,
     RDNA, .vgpr_file = 512, .vgpr_granule = 4, .max_waves = 20, .lds_granule = 512, .scratch_granule = 1024,
     .flat_offset_bits = 12, .max_nsa = 5, .has_xnack = true, .has_sdwa = true, .has_sdwa_scalar = true},
    {"gfx1030", .products = "Radeon RX 6800 to RX 6950 XT, Pro W6800", .elf_machine = 0x36, RDNA2},
    {"gfx1031", .products = "Radeon RX 6700 to RX 6750 XT", .elf_machine = 0x37, RDNA2},
    {"gfx1032", .products = "Radeon RX 6600 to RX 6650 XT", .elf_machine = 0x38, RDNA2},
    {"gfx1033", .products = "Steam Deck", .elf_machine = 0x39, RDNA2},
    {"gfx1034", .products = "Radeon RX 6400 and RX 6500 XT", .elf_machine = 0x3e, RDNA2},
    {"gfx1035", .products = "Radeon 660M and 680M", .elf_machine = 0x3d, RDNA2},
    {"gfx1036", .products = "Ryzen 7000 desktop graphics", .elf_machine = 0x45, RDNA2},
    {"gfx1100", .products = "Radeon RX 7900 GRE, XT and XTX, Pro W7900", .elf_machine = 0x41, RDNA3(768, 12),
     .wave32_needs_16_sgprs = true},
    {"gfx1101", .products = "Radeon RX 7700 XT and RX 7800 XT", .elf_machine = 0x46, RDNA3(768, 12)},
    {"gfx1102", .products = "Radeon RX 7600 and RX 7600 XT", .elf_machine = 0x47, RDNA3(512, 8),
     .wave32_needs_16_sgprs = true},
    {"gfx1103", .products = "Radeon 740M, 760M and 780M", .elf_machine = 0x44, RDNA3(512, 8)},
};

const AmdChip *amd_find_chip(const char *name)
{
    for (unsigned i = 0; i < AMD_CHIP_COUNT; i++)
        if (!strcmp(amd_chips[i].name, name))
            return &amd_chips[i];
    return NULL;
}

const AmdChip *amd_chip_of_machine(uint32_t elf_machine)
{
    for (unsigned i = 0; i < AMD_CHIP_COUNT; i++)
        if (amd_chips[i].elf_machine == elf_machine)
            return &amd_chips[i];
    return NULL;
}
