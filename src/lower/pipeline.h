/* The passes over generic IR, with which every target's pipeline starts.
 *
 * After GENERIC_PASSES, at any level of optimization:
 * - No instruction is dead, or is one that Lowering.lacks names.
 * - 8-bit values appear only in const, undef, phi, u2u, s2s, and as the data of a one-byte load or store.
 * - 64-bit values appear only in const, undef, phi, `pack` (of two 32-bit halves), `high` and u2u (to 32
 *   bits), as a global address or an atomic's data, and in the opcodes that the target has at 64 bits.
 * - The data of a load or store is 1x8, 1x16 or Nx32 (or Nx16 if MemoryRules.half_vectors), of a size that
 *   Lowering.access_bytes gave, and imm.access.offset obeys MemoryRules.
 * - `bitcast` is only between 2x16 and 32 bits, and only for a target that has pairs. Other vectors come
 *   from `collect` and memory, image and subgroup instructions, and are taken apart by `split`.
 * - A comparison may be negated by `not`; as a rule, constants are folded, and one that can commute is
 *   source 1; not where a loop's phi turned out to be a constant only as the loop closed.
 * - VALUE_DIVERGENT is set.
 * Shader.simplify then lowers too, so arithmetic that a target builds later is as legal as the rest. */
#ifndef SHOAL_LOWER_PIPELINE_H
#define SHOAL_LOWER_PIPELINE_H

#include "ir/pass.h"

extern const Pass lower_pass, memory_pass, refine_pass, divergence_pass, motion_pass;

/* The start of every target's pipeline. A target that then changes the generic code runs
 * divergence_pass again. */
#define GENERIC_PASSES &lower_pass, &memory_pass, &refine_pass, &divergence_pass, &motion_pass

/* Both end in NULL: the pipeline where there is no target, and all that `shoal opt` can name. */
extern const Pass *const targetless_pipeline[];
extern const Pass *const named_generic_passes[];

#endif
