/* What glslang's HLSL lacks beside DXC: registers in separate name spaces, and NonUniformResourceIndex. */
#ifndef SHOAL_FRONTEND_HLSL_H
#define SHOAL_FRONTEND_HLSL_H

#include "frontend/frontend.h"
#include "frontend/scan.h"

/* The same program, spelled so that glslang -E prints its literals as they were. */
const char *hlsl_respell_literals(Context *context, const char *text);

typedef VEC(struct Register) HlslRegisters;

/* Renumbers the registers of preprocessed text so that each is its binding. NULL if all already are. */
const char *hlsl_shift_registers(Context *context, const char *name, const char *text, RegisterShifts shifts,
                                 HlslRegisters *found);
/* Refuses a module in which a register shares its binding with a variable that the text did not show there.
 */
void hlsl_check_bindings(Context *context, const char *name, HlslRegisters registers, Buffer module);

/* The name of an array of structured or byte-address buffers that text, with its comments blanked, declares
 * and uses; its length is 0 if there is none. glslang takes such an array for one buffer. */
Token hlsl_find_buffer_array(const char *code);

/* Whether text, with its comments blanked, defines a NonUniformResourceIndex function of its own. */
bool hlsl_defines_nonuniform(const char *code);
/* One line of HLSL that defines NonUniformResourceIndex. */
extern const char hlsl_nonuniform_definition[];
/* Adds the NonUniform decorations to a module that was compiled with that line. */
Buffer hlsl_decorate_nonuniform(Context *context, Buffer input);

#endif
