/* Translating with Options.instrumentation; see ir/probes.h. */
#ifndef SHOAL_SPIRV_CHECKS_H
#define SHOAL_SPIRV_CHECKS_H

#include "spirv/instructions.h"

void spv_begin_checks(Reader *r); /* once the declarations have been read */
/* In place of spv_translate_block(). */
void spv_translate_checked_block(Reader *r);
/* Appends an instruction with any number of sources and destinations. The latter have no types yet. */
Instr *spv_add_probe(Reader *r, IrOp op, uint32_t dest_count, Value *const *srcs, uint32_t src_count);

/* print.c */

Handler spv_debug_printf;

#endif
