/* Scalarization: moves uniform arithmetic to the scalar ALU, whose results need no delay slots and no fiber's
 * register.
 *
 * The analysis is optimistic: all that might be scalar is assumed to be, and gives that up if a source is per
 * fiber, if a user would need a move to read it, or if shared registers run out. So no instruction is added.
 *
 * Shared registers follow the wave's path, which passes through both arms of a divergent `if`. Only blocks
 * that no fiber skips get scalar instructions, so the allocator never writes one where that would matter. */
#include "adreno/backend.h"
#include "adreno/passes/allocated.h"
#include "adreno/pipeline.h"

/* The rest of the file is room for the scheduler, for the copies of phis and for vectors to find a place. */
enum { MAX_LIVE_UNITS = 32 };

typedef struct Scalarizer {
    Shader *shader;
    bool *scalar; /* by the id of an instruction's first result */
    VEC(Instr *) changed;
} Scalarizer;

static bool may_be_scalar(const Instr *instr)
{
    const AdrenoOpcodeInfo *info = adreno_info(instr);
    if (!instr->dest_count || instr->dests->cls != CLASS_FULL)
        return false;
    const Edges *edges = &instr->block->edges[CFG_LOGICAL];
    for (uint32_t i = 0; instr->op == IR_PHI && i < edges->preds.count; i++)
        if (!(edges->preds.items[i]->flags & BLOCK_UNIFORM))
            return false;
    IR_FOR_SRCS (src, instr)
        if (src->units == 1 || src->mods & MOD_HIDDEN)
            return false;
    if (!info)
        return instr->op == IR_SPLIT || instr->op == IR_COLLECT ||
               ((instr->op == IR_COPY || instr->op == IR_PHI) && instr->dests->type.count == 1);
    if (info->format == ADRENO_FORMAT_ALU3)
        return adreno_opcode(instr) == ADRENO_SEL_B32;
    if (info->format == ADRENO_FORMAT_LDC)
        return !instr->srcs[0].value && !instr->srcs[2].value;
    return info->category <= 4 && info->format != ADRENO_FORMAT_VARYING && info->format != ADRENO_FORMAT_DOT;
}

static inline bool is_scalar(const Scalarizer *z, const Instr *instr)
{
    return instr->dest_count && z->scalar[instr->dests->id];
}

static inline bool is_shared(const Scalarizer *z, const Src *src)
{
    return adreno_is_register(src) &&
           (src->cls == CLASS_SHARED || (src->value && is_scalar(z, src->value->def)));
}

/* Whether an instruction that stays per fiber can read this source from a shared register. */
static bool takes_shared(const Scalarizer *z, const Src *src)
{
    const Instr *user = src->user;
    const AdrenoOpcodeInfo *info = adreno_info(user);
    if (!info || src->mods & (MOD_HIDDEN | MOD_RELATIVE) || info->format == ADRENO_FORMAT_VARYING)
        return false;
    if (info->category == 2 && info->sources == 2) {
        const Src *other = &user->srcs[src == user->srcs];
        return !(other->mods & MOD_CONST) && !is_shared(z, other);
    }
    if (info->category == 3)
        return src != &user->srcs[1];
    return info->category == 2 || info->format == ADRENO_FORMAT_STC ||
           (info->category == 1 && user->dests->cls != CLASS_ADDRESS);
}

static void give_up(Scalarizer *z, Instr *instr)
{
    if (is_scalar(z, instr)) {
        z->scalar[instr->dests->id] = false;
        PUSH(&z->shader->context->scratch, z->changed, instr);
    }
}

static void check_sources(Scalarizer *z, Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src->value && !is_shared(z, src))
            give_up(z, instr);
    IR_FOR_SRCS (src, instr)
        if (src->value && !is_scalar(z, instr) && is_scalar(z, src->value->def) && !takes_shared(z, src))
            give_up(z, src->value->def);
}

static void settle(Scalarizer *z)
{
    while (z->changed.count) {
        Instr *instr = z->changed.items[--z->changed.count];
        check_sources(z, instr);
        IR_FOR_DESTS (dest, instr)
            IR_FOR_USES (use, dest)
                give_up(z, use->user);
    }
}

/* The index of the instruction up to which a value lives, at most. `loop_ends` is by block. */
static uint32_t end_of_life(const Value *value, const uint32_t *loop_ends)
{
    uint32_t end = value->def->index;
    IR_FOR_USES (use, value) {
        const Instr *user = use->user;
        bool local = user->block == value->def->block && user->op != IR_PHI;
        end = MAX(end, MAX(user->index, local ? 0 : loop_ends[user->block->index]));
    }
    return end;
}

static void limit_pressure(Scalarizer *z)
{
    uint32_t count = 0;
    IR_FOR_BLOCKS (block, z->shader)
        IR_FOR_INSTRS (instr, block)
            instr->index = count++;
    Arena *scratch = &z->shader->context->scratch;
    uint32_t *loop_ends = NEW_ARRAY(scratch, uint32_t, z->shader->block_count), live = 0;
    uint8_t *freed = NEW_ARRAY(scratch, uint8_t, count);
    IR_FOR_BLOCKS_REVERSE (block, z->shader)
        if (block->loop_depth)
            loop_ends[block->index] = MAX(block->last->index, loop_ends[block->next->index]);
    IR_FOR_BLOCKS (block, z->shader) {
        IR_FOR_INSTRS (instr, block) {
            if (is_scalar(z, instr) && live + instr->dest_count * ir_units(instr->dests) > MAX_LIVE_UNITS)
                give_up(z, instr);
            if (is_scalar(z, instr) || (instr->dest_count && instr->dests->cls == CLASS_SHARED)) {
                IR_FOR_DESTS (dest, instr) {
                    live += ir_units(dest);
                    freed[end_of_life(dest, loop_ends)] += ir_units(dest);
                }
            }
            live -= freed[instr->index];
        }
    }
}

/* Gives an instruction to the scalar ALU, or to the fibers. */
static void set_unit(Instr *instr, bool scalar)
{
    Fields *fields = adreno_fields(instr);
    if (adreno_opcode(instr) == ADRENO_LDC)
        fields->flags = scalar ? fields->flags | ADRENO_FLAG_UNIFORM : fields->flags & ~ADRENO_FLAG_UNIFORM;
    IR_FOR_DESTS (dest, instr) {
        dest->cls = scalar ? CLASS_SHARED : CLASS_FULL;
        IR_FOR_USES (use, dest)
            use->cls = dest->cls;
    }
}

/* A phi's source that comes by a back edge is taken on trust. */
static inline bool has_shared_sources(const Scalarizer *z, const Instr *instr)
{
    IR_FOR_SRCS (src, instr) {
        if (src->value && !is_shared(z, src) &&
            (instr->op != IR_PHI || src->value->def->block->index < instr->block->index))
            return false;
    }
    return true;
}

static void scalarize(Shader *shader)
{
    if (!adreno_chip(shader)->has_scalar_alu)
        return;
    Scalarizer z = {.shader = shader,
                    .scalar = NEW_ARRAY(&shader->context->scratch, bool, shader->value_count)};
    VEC(Instr *) assumed = {0};
    uint32_t units = 0; /* of all shared values */
    IR_FOR_BLOCKS (block, shader) {
        for (Instr *instr = block->flags & BLOCK_UNIFORM ? block->first : NULL; instr; instr = instr->next) {
            if (!instr->dest_count || !has_shared_sources(&z, instr))
                continue;
            if (instr->dests->cls == CLASS_SHARED) {
                units += ir_units(instr->dests);
            } else if (may_be_scalar(instr)) {
                z.scalar[instr->dests->id] = true;
                PUSH(&shader->context->scratch, assumed, instr);
            }
        }
    }
    for (uint32_t i = 0; i < assumed.count; i++) {
        check_sources(&z, assumed.items[i]);
        IR_FOR_DESTS (dest, assumed.items[i])
            IR_FOR_USES (use, dest)
                if (!is_scalar(&z, use->user) && !takes_shared(&z, use))
                    give_up(&z, assumed.items[i]);
    }
    settle(&z);
    for (uint32_t i = 0; i < assumed.count; i++)
        if (is_scalar(&z, assumed.items[i]))
            units += assumed.items[i]->dest_count * ir_units(assumed.items[i]->dests);
    if (units > MAX_LIVE_UNITS) {
        limit_pressure(&z);
        settle(&z);
    }
    for (uint32_t i = 0; i < assumed.count; i++)
        if (is_scalar(&z, assumed.items[i]))
            set_unit(assumed.items[i], true);
}

void adreno_unscalarize(Shader *shader)
{
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (!instr->dest_count || instr->dests->cls != CLASS_SHARED)
                continue;
            set_unit(instr, false);
            /* Only the scalar ALU reads the workgroup ID beside a const. */
            if (instr->src_count && instr->srcs->kind == SRC_REGISTER) {
                Instr *move = adreno_make_move(shader, (PhysOperand){CLASS_FULL, 2, NO_REGISTER},
                                               adreno_phys_src(instr->srcs));
                move->location = instr->location;
                ir_insert(ir_before(instr), move);
                ir_set_src(instr->srcs, move->dests);
            }
        }
    }
}

const Pass adreno_scalarize = {"scalarize", scalarize, true};
