/* What an HSA code object has beyond the code: the kernel descriptor and the metadata note. */
#ifndef SHOAL_AMD_ISA_HSA_H
#define SHOAL_AMD_ISA_HSA_H

#include "amd/isa/object.h"

#define HSA_NOTE_OWNER "AMDGPU"
enum { HSA_NOTE_TYPE = 32, HSA_OS_ABI = 64, HSA_ABI_VERSION = 3 /* code object version 5 */ };

/* Byte offsets in the kernel descriptor. */
enum {
    HSA_LDS_BYTES = 0,
    HSA_SCRATCH_BYTES = 4,
    HSA_KERNARG_BYTES = 8,
    HSA_ENTRY_OFFSET = 16,
    HSA_RSRC3 = 44,
    HSA_RSRC1 = 48,
    HSA_RSRC2 = 52,
    HSA_PROPERTIES = 56, /* a bit for each argument kind from AMD_ARG_SCRATCH_DESCRIPTOR on, and this: */
    HSA_WAVE32 = 1 << 10,
    HSA_DESCRIPTOR_BYTES = 64,
};

/* Returns the note's MessagePack, and the size of the kernel arguments. */
Buffer hsa_write_metadata(Context *context, const AmdObject *object, const char *descriptor,
                          uint32_t *kernarg_bytes);
/* Fills in the kernel arguments, the workgroup size and the entry's name, and returns the descriptor's name.
 */
const char *hsa_read_metadata(Context *context, const ElfNote *note, AmdObject *object);

#endif
