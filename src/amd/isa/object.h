/* AMD objects: the relocatable ELF of the vulkan ABI, and the HSA code object. */
#ifndef SHOAL_AMD_ISA_OBJECT_H
#define SHOAL_AMD_ISA_OBJECT_H

#include "amd/isa/launch.h"

typedef enum AmdKernargKind {
    AMD_KERNARG_POINTER,
    AMD_KERNARG_SIZE,
    AMD_KERNARG_PUSH,       /* bytes of the push constants from `index` on */
    AMD_KERNARG_GROUPS,     /* the count in dimension `index` */
    AMD_KERNARG_GROUP_SIZE, /* likewise */
    AMD_KERNARG_DIMENSIONS, /* of the grid */
    AMD_KERNARG_ZERO,
} AmdKernargKind;

typedef struct AmdKernarg {
    AmdKernargKind kind;
    uint32_t offset, size;
    uint32_t set, binding, index;
} AmdKernarg;

typedef struct AmdObject {
    const AmdChip *chip;
    Interface interface;
    AmdLaunch launch;
    /* The entry point is byte 0. Constant data comes at amd_constant_data_offset() or later. */
    const uint8_t *code;
    size_t code_bytes;
    /* For an HSA object's metadata: the registers that the code uses, without the special ones. */
    uint32_t sgprs, vgprs;
    /* Set by amd_read_object() from an HSA object's metadata. */
    VEC(AmdKernarg) kernargs;
    uint32_t kernarg_bytes;
} AmdObject;

/* Where constant data may start: after the padding that instruction prefetch needs. amd_write_object() writes
 * that padding, whether or not `code` has room for it. */
uint32_t amd_constant_data_offset(const AmdChip *chip, uint32_t instruction_bytes);

/* Describes the object in `elf`, to which the caller may have added sections that are not loaded, and returns
 * the file. `elf` may be NULL. */
Buffer amd_write_object(Context *context, const AmdObject *object, Elf *elf);

/* Reads an object of shoal's, or the first kernel of any HSA code object. The launch state of an HSA object
 * comes from its kernel descriptor and metadata alone. The result points into `bytes`. */
AmdObject amd_read_object(Context *context, const void *bytes, size_t size);

#endif
