/* Generic code with registers in place of phis, for back ends that have no SSA allocator.
 *
 * A register is a Local that is only ever indexed by constants, so the result is ordinary IR: it prints,
 * validates and runs, and the `promote` pass is the way back into SSA. */
#ifndef SHOAL_CODEGEN_REGALLOC_OUT_OF_SSA_H
#define SHOAL_CODEGEN_REGALLOC_OUT_OF_SSA_H

#include "ir/pass.h"

/* Coalesced, after divergence analysis: a uniform value never shares a register with a divergent one. The
 * first gives every value but constants and handles a register; the second only the webs of phis. */
extern const Pass codegen_out_of_ssa, codegen_phi_webs_to_registers;

/* The local forms, for passes that are about to change control flow. Each value gets a register of its own.
 */
void block_phis_to_registers(Shader *shader, Block *block);
void block_values_to_registers(Shader *shader, Block *block); /* those that other blocks use */

/* All that `shoal opt` can name, ending in NULL: the above, and the local forms applied to every block. */
extern const Pass *const codegen_out_of_ssa_passes[];

#endif
