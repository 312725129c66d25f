/* The IR as text (docs/ir.md), and its validator. */
#ifndef SHOAL_IR_TEXT_H
#define SHOAL_IR_TEXT_H

#include "ir/ir.h"
#include "support/buffer.h"

/* Both print broken IR too, as long as its pointers are good. An instruction gets no newline. */
void ir_print(const Shader *shader, Buffer *text);
void ir_print_instr(const Shader *shader, const Instr *instr, Buffer *text);

/* Fills in a shader fresh from ir_shader_new(), or fails with STATUS_INVALID and "line N: ...". `machine`
 * is used if the text is machine code, and may be NULL. The result has not been validated. */
void ir_parse(Shader *shader, const char *text, const MachineInfo *machine);

/* Rewrites the loose forms that generic text may use into those that the validator and the passes take. */
void ir_tighten(Shader *shader);

/* Fails with `status` at the first rule that the shader breaks; the message ends with `when`, such as
 * "after unroll". Recomputes dominators, and leaves the scratch arena as it was. */
void ir_validate(Shader *shader, Status status, const char *when);

#endif
