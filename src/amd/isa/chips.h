/* What each supported AMD chip has. Code asks for a capability, and compares generations only where an
 * encoding or a register layout changed. */
#ifndef SHOAL_AMD_ISA_CHIPS_H
#define SHOAL_AMD_ISA_CHIPS_H

#include "support/context.h"

typedef enum AmdGen { AMD_GFX8, AMD_GFX9, AMD_GFX10, AMD_GFX10_3, AMD_GFX11, AMD_GEN_COUNT } AmdGen;

/* The families of dependencies that the hardware does not interlock; docs/amd-simulator.md lists the rules.
 */
typedef enum AmdHazards {
    AMD_HAZARDS_WAIT_STATES,
    AMD_HAZARDS_RDNA1,
    AMD_HAZARDS_RDNA2,
    AMD_HAZARDS_RDNA3,
} AmdHazards;

typedef struct AmdChip {
    char name[8], architecture[8], products[48]; /* arrays, so that static tables can point to them */
    AmdGen gen;
    uint32_t elf_machine; /* EF_AMDGPU_MACH */
    AmdHazards hazards;
    uint32_t address_high; /* the upper half of every 32-bit "short" address of the vulkan ABI */

    /* One SIMD. Vector registers are counted for wave64; a wave32 has twice as many, in granules twice as
     * large. */
    uint16_t vgpr_file, vgpr_granule;
    uint16_t sgpr_file, sgpr_granule; /* a file of 0 never limits occupancy */
    uint16_t sgpr_limit;              /* s0 up to here may be named; VCC is apart */
    uint16_t max_waves;
    uint16_t simds_per_cu;
    uint16_t lds_granule;     /* bytes; allocation, not the unit of LDS_SIZE */
    uint16_t scratch_granule; /* bytes for a wave */

    uint8_t constant_bus_limit; /* 64-bit shifts always have 1 */
    uint8_t max_vmcnt, max_lgkmcnt;
    uint8_t flat_offset_bits; /* signed, of global and scratch instructions; 0 for no offset */
    uint8_t max_nsa;          /* image addresses that may lie apart; 0 for none */

    bool has_wave32;
    bool has_vop3_literal;
    bool has_null;          /* the operand AMD_NULL */
    bool has_vscnt;         /* stores are counted apart from loads */
    bool has_sdwa;          /* on gfx803: VGPR sources only, no output modifier, and comparisons write VCC */
    bool has_sdwa_scalar;   /* SDWA without those limits */
    bool has_dpp_broadcast; /* row_bcast and the wave shifts; else row_share, row_xmask and DPP8 */
    bool has_vop3_dpp;
    bool has_vopd;
    bool has_fast_fma;      /* v_fma_f32 runs at full rate */
    bool has_packed_ids;    /* the local invocation ID arrives in v0, 10 bits to a dimension */
    bool has_scratch_setup; /* the launcher points FLAT_SCRATCH at each wave's area */
    bool has_ngg;
    bool has_attribute_ring;    /* varyings go through memory, and there are no legacy vertex shaders */
    bool has_xnack;             /* it can replay a faulting access, which shoal's code does not allow for */
    bool wave32_needs_16_sgprs; /* an HSA kernel must be launched with that many initialized */
    bool lds_needs_m0;
    bool cmpx_writes_sgpr; /* v_cmpx has a destination beside EXEC */
} AmdChip;

enum { AMD_CHIP_COUNT = 14, AMD_MAX_VGPRS = 256, AMD_MAX_LDS_BYTES = 65536 };
extern const AmdChip amd_chips[AMD_CHIP_COUNT];

/* Each returns NULL if there is none. */
const AmdChip *amd_find_chip(const char *name);
const AmdChip *amd_chip_of_machine(uint32_t elf_machine);

#endif
