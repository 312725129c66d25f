/* Computes RelaxedPrecision floats in 16 bits, which halves their registers.
 *
 * Relaxed instructions that feed one another form a web. A web is narrowed as a whole, and only if it is
 * large beside the conversions at its edge. Uniform work is left alone: it takes no per-lane register. */
#include "opt/known_bits.h"
#include "opt/passes.h"

#include <math.h>

enum { INSTRUCTIONS_PER_CONVERSION = 8 };

typedef struct Web {
    uint32_t parent; /* 1 + an id; 0 for a value in no web */
    int32_t worth;
} Web;

/* A constant must keep its magnitude: a small one is often there to keep a divisor from zero. */
static bool survives(const Value *value)
{
    double magnitude = ir_is_const(value) ? fabs(float_decode(ir_const_bits(value), 32)) : 1;
    return magnitude == 0 || (magnitude >= 0x1p-14 && magnitude <= 65504);
}

/* These would lose their range or their period in 16 bits, or have an operand or result that is no float. */
static const bool needs_32_bits[IR_OP_COUNT] = {
    [IR_FDIV] = true,       [IR_FSIN] = true,  [IR_FCOS] = true,        [IR_FSIN_TURNS] = true,
    [IR_FCOS_TURNS] = true, [IR_LDEXP] = true, [IR_FREXP_FRACT] = true, [IR_FREXP_EXP] = true,
    [IR_FEQ] = true,        [IR_FNE] = true,   [IR_FLT] = true,         [IR_FGE] = true,
};

static bool can_narrow(const Shader *shader, const Instr *instr)
{
    bool is_suited = ir_op_is(instr->op, OP_FLOAT) && !needs_32_bits[instr->op];
    if (!is_suited || (instr->flags & (INSTR_RELAXED | INSTR_EXACT | INSTR_KEEP_SPECIAL)) != INSTR_RELAXED ||
        !ir_same_type(instr->dests->type, ir_scalar(32)))
        return false;
    IR_FOR_SRCS (src, instr) {
        if (!survives(src->value))
            return false;
    }
    return !facts_uniform(shader, ir_dest(instr));
}

static Web *root_of(Web *webs, uint32_t id)
{
    while (webs[id].parent != id + 1)
        id = (webs[id].parent = webs[webs[id].parent - 1].parent) - 1;
    return &webs[id];
}

/* Arithmetic can give its result at either width, but not at both. */
static bool needs_conversion(const Shader *shader, const Web *webs, Value *value)
{
    bool narrow_use = false, wide_use = false;
    IR_FOR_USES (use, value)
        *(use->user->dest_count && webs[use->user->dests->id].parent ? &narrow_use : &wide_use) = true;
    return narrow_use && !facts_uniform(shader, value) &&
           (wide_use || !(ir_generic_ops[value->def->op].flags & OP_EVALUATES));
}

const uint64_t *narrow_choose(Shader *shader)
{
    if (!shader->lowering || !shader->lowering->narrows_relaxed || shader->options->exact ||
        shader->options->unoptimized)
        return NULL;
    Arena *arena = &shader->context->scratch;
    VEC(Instr *) members = {0};
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (can_narrow(shader, instr))
                PUSH(arena, members, instr);
        }
    }
    if (!members.count)
        return NULL;
    Web *webs = NEW_ARRAY(arena, Web, shader->value_count);
    for (uint32_t i = 0; i < members.count; i++) {
        uint32_t id = members.items[i]->dests->id;
        webs[id].parent = id + 1;
        IR_FOR_SRCS (src, members.items[i]) {
            if (webs[src->value->id].parent)
                root_of(webs, src->value->id)->parent = id + 1;
        }
    }
    uint64_t *counted = bitset_new(arena, shader->value_count);
    for (uint32_t i = 0; i < members.count; i++) {
        const Instr *instr = members.items[i];
        Web *web = root_of(webs, instr->dests->id);
        web->worth += instr->op != IR_FNEG && instr->op != IR_FABS;
        IR_FOR_SRCS (src, instr) {
            if (!bitset_has(counted, src->value->id) && needs_conversion(shader, webs, src->value))
                web->worth -= INSTRUCTIONS_PER_CONVERSION;
            bitset_add(counted, src->value->id);
        }
    }
    uint64_t *chosen = bitset_new(arena, shader->value_count);
    for (uint32_t i = 0; i < members.count; i++) {
        if (root_of(webs, members.items[i]->dests->id)->worth > 1)
            bitset_add(chosen, members.items[i]->dests->id);
    }
    return chosen;
}

/* The rules cancel the conversions between neighbours. */
Value *narrow_instr(Rebuild *r, const Instr *instr)
{
    Builder *b = &r->builder;
    Value *srcs[3];
    for (unsigned i = 0; i < instr->src_count; i++)
        srcs[i] = ir_convert(b, IR_F2F, 16, ir_rebuilt_src(r, instr, i));
    return ir_convert(b, IR_F2F, 32, ir_alu(b, instr->op, ir_scalar(16), srcs));
}
