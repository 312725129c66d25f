/* The parts of lowering, shared by the optimizer's own files. */
#ifndef SHOAL_OPT_LOWER_H
#define SHOAL_OPT_LOWER_H

#include "opt/opt.h"

/* lower_arithmetic.c */

bool lower_lacks(const Lowering *lowering, IrOp op, unsigned bits);
/* Applies the rewrite rules, unless at -O0, and replaces what Shader.lowering lacks. */
Simplifier lower_simplify;
/* What is done once to an instruction that stays itself: reducing an angle, refining an estimate. */
Value *lower_approximation(Rebuild *r, const Instr *instr);

/* lower_division.c: udiv or urem, of 32 or 64 bits. */
Value *lower_division(Builder *b, IrOp op, Value *dividend, Value *divisor);

/* lower_fma.c: ffma, of 16 or 32 bits. */
Value *lower_fma(Builder *b, Value *const *srcs);

/* unroll.c */

typedef struct Unroller Unroller;

/* Of a shader without dead code. NULL if no loop is to be written out. */
Unroller *unroll_plan(Shader *shader);
uint32_t unroll_count(Unroller *unroller, Rebuild *r, const Construct *loop);
/* Whether every index of a Local within a loop is sure to become a constant. */
bool unroll_settles_indices(const Unroller *unroller);
void unroll_alone(Shader *shader, Unroller *unroller);

/* lower_locals.c */

typedef struct LocalPlan LocalPlan;
typedef struct Locals {
    LocalPlan *plans;
    struct BlockSpan *stores; /* by variable */
    uint32_t variable_count;
} Locals;

/* Before the rebuild; then at its start, before any other variable is made. */
void locals_plan(Locals *locals, Shader *shader, bool loops_settle_indices);
void locals_begin(const Locals *locals, Builder *b);
bool locals_loop_writes(const Locals *locals, const Construct *old_loop, uint32_t variable);
Value *lower_local_access(const Locals *locals, Rebuild *r, const Instr *instr);

/* lower_subgroup.c */

Value *lower_system_value(Builder *b, SystemValue which, unsigned component);
/* Any of vote_any to scan. `data` and `index` are NULL where the opcode has none. */
Value *lower_subgroup(Builder *b, IrOp op, Value *data, Value *index, uint32_t imm0, uint32_t imm1);

/* lower_access.c: an instruction that has a handle or an address. */
Value *lower_access(Rebuild *r, const Instr *instr);

/* address.c: moves what is constant in the offset of a load, store or atomic to its immediate. */
void address_gather_constants(Builder *b, Value **offset, InstrTemplate *access);
/* Likewise for a global address. It looks at the old one, whose 64-bit sums are still whole. */
void address_gather_base(Rebuild *r, const Instr *instr, Value **base, Value *offset, InstrTemplate *access);

/* Whether address_gather_constants() might find a constant. */
bool address_has_constant(const Value *offset, unsigned depth);

/* bytes.c: values as strings of bytes. */

typedef struct Byte {
    Value *value; /* a scalar of up to 32 bits */
    unsigned index;
} Byte;

void bytes_write(Builder *b, Byte *bytes, Value *value);
Value *bytes_read(Builder *b, const Byte *bytes, unsigned bits);
Value *bytes_read_vector(Builder *b, const Byte *bytes, Type type);

/* narrow.c */

/* The values to compute in 16 bits, as a set of ids; NULL if there are none. */
const uint64_t *narrow_choose(Shader *shader);
Value *narrow_instr(Rebuild *r, const Instr *instr);

/* flatten.c: for each construct, whether it is an `if` that is better as selects. */
const bool *flatten_choose(const Shader *shader);

#endif
