/* Where the interpreter calls the sanitizer. But for the first two, these need Interpreter.check. */
#ifndef SHOAL_SIM_INTERPRETER_CHECK_HOOKS_H
#define SHOAL_SIM_INTERPRETER_CHECK_HOOKS_H

#include "sim/interpreter/wave.h"
#include "sim/texture.h"

/* Sets `check`, if the launch has an inspection and the shader is instrumented for it. */
void check_begin_stage(Interpreter *common);
void interpret_probe(IrWave *wave, const Instr *instr);

void check_new_core(Interpreter *interpreter);
void check_start_group(Interpreter *interpreter);
/* In place of interpret_instruction(). */
void check_and_interpret(IrWave *wave, const Instr *instr);
void check_branch(IrWave *wave, const Instr *terminator);
/* When a wave comes to any barrier, and when the waves go on from one of their workgroup. */
void check_barrier(IrWave *wave, const Instr *barrier);
void check_leaving_barrier(Interpreter *interpreter);

/* One component of a load, store or atomic, before any bytes change. `cell` is its result or data, and
 * `stored` is NULL for a load. */
void check_access(const IrWave *wave, const Instr *instr, uint32_t lane, const uint8_t *bytes, unsigned size,
                  LaneCell *cell, const void *stored);
/* Likewise for a texel, whose `stored` bytes are packed. */
void check_texel(const IrWave *wave, const Instr *instr, uint32_t lane, const Image *image,
                 const TexelAddress *address, const void *stored);
void report_outside_memory(const IrWave *wave, const Instr *instr, uint32_t lane, const char *memory,
                           uint64_t offset, uint64_t size);
void report_wild_address(const IrWave *wave, const Instr *instr, uint32_t lane, uint64_t address);

#endif
