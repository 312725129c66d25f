/* What the target-neutral optimizer offers to back ends. docs/optimizer.md describes it. */
#ifndef SHOAL_OPT_OPT_H
#define SHOAL_OPT_OPT_H

#include "ir/pass.h"
#include "opt/capabilities.h"

Simplifier opt_simplify;

/* known_bits.c: what is known of a generic integer of up to 32 bits. Cheap, and remembered in the value. */
uint32_t opt_upper_bound(const Shader *shader, Value *value); /* unsigned */
unsigned opt_low_zeros(const Shader *shader, Value *value);
bool opt_fits_signed(const Shader *shader, Value *value, unsigned bits);
/* Whether float arithmetic made a scalar, or could have: more of it would then flush or quiet nothing that
 * the shader may count on. The term is IEEE 754's and LLVM's. */
bool opt_is_canonical(const Value *value);

/* divergence.c, once it has run: whether lanes may leave `loop` in different iterations. */
bool opt_loop_is_divergent(const Construct *loop);

#endif
