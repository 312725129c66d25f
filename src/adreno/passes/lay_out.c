/* Lays the blocks out as one list of steps, with macros expanded and needless jumps left out. */
#include "adreno/passes/flat_code.h"
#include "codegen/codegen.h"

enum { MAX_PREDICATED = 12 };

Step *adreno_add_step(Code *code, Instr *instr)
{
    instr->location = code->source->location;
    instr->index = code->source->index;
    PUSH(&code->shader->context->scratch, code->steps,
         (Step){.instr = instr,
                .in_early_preamble = code->source->block->flags & BLOCK_PREAMBLE &&
                                     adreno_backend(code->shader)->launch.early_preamble,
                .block = code->source->block->index});
    return &LAST(code->steps);
}

void adreno_add_branch(Code *code, Instr *branch, uint32_t label, bool diverges)
{
    Step *step = adreno_add_step(code, branch);
    step->target = label;
    step->diverges = diverges;
}

uint32_t adreno_new_label(Code *code)
{
    PUSH(&code->shader->context->scratch, code->labels, 0);
    return code->labels.count - 1;
}

void adreno_place_label(Code *code, uint32_t label)
{
    code->labels.items[label] = code->steps.count;
}

static Instr *bare(Code *code, unsigned opcode)
{
    return adreno_make(code->shader, opcode, NO_PLACE, NO_PLACE, NO_PLACE);
}

static void invert(Instr *branch)
{
    static const uint16_t opposite[][2] = {{ADRENO_BRAA, ADRENO_BRAO}, {ADRENO_BANY, ADRENO_BALL}};
    IR_FOR_SRCS (src, branch)
        src->mods ^= MOD_NEG;
    unsigned opcode = adreno_opcode(branch);
    for (unsigned i = 0; i < 2 * COUNT_OF(opposite); i++)
        if (opposite[i / 2][i % 2] == opcode)
            branch->op = IR_OP_COUNT + opposite[i / 2][1 - i % 2];
}

static void end_block(Code *code, Block *block, const BranchPlan *plan)
{
    Instr *last = block->last;
    if (adreno_opcode(last) == ADRENO_END) {
        /* Turnip ends compute shaders so where these opcodes exist; what they are for is not known. */
        if (code->shader->interface.stage == STAGE_COMPUTE &&
            adreno_chip_has_opcode(adreno_chip(code->shader), ADRENO_LOCK)) {
            adreno_add_step(code, bare(code, ADRENO_LOCK))->flags = ADRENO_FLAG_JP;
            adreno_add_step(code, bare(code, ADRENO_UNLOCK));
        }
        adreno_add_step(code, last);
    } else if (block->flags & BLOCK_PREAMBLE) {
        adreno_add_step(code, bare(code, ADRENO_SHPE));
    } else if (adreno_opcode(last) == MACRO_PREAMBLE) {
        /* The preamble is the next block. Other waves, and all fibers but one, go round it. */
        ENSURE(code->shader->context, plan->branch && !plan->inverted);
        adreno_add_branch(code, bare(code, ADRENO_SHPS), plan->branch->index, false);
        adreno_add_branch(code, bare(code, ADRENO_GETONE), plan->branch->index, true);
    } else if (plan->branch && adreno_opcode(last) == ADRENO_GETONE && !plan->inverted) {
        /* getone is true for the fiber that does not branch, and has no opposite. */
        adreno_add_branch(code, last, plan->jump ? plan->jump->index : block->next->index, true);
        adreno_add_branch(code, bare(code, ADRENO_JUMP), plan->branch->index, false);
        return;
    } else if (plan->branch) {
        if (plan->inverted)
            invert(last);
        adreno_add_branch(code, last, plan->branch->index, block->flags & BLOCK_DIVERGES);
    }
    if (plan->jump)
        adreno_add_branch(code, bare(code, ADRENO_JUMP), plan->jump->index, false);
}

/* Short enough that no skipping is missed, and with nothing that branches or touches a predicate. */
static bool can_be_masked(const Block *arm)
{
    unsigned count = 0;
    for (const Instr *instr = arm->first; instr != arm->last; instr = instr->next) {
        const AdrenoOpcodeInfo *info = adreno_info(instr);
        if (++count > MAX_PREDICATED || !info || info->category == 0 || info->category == 7 ||
            (instr->dest_count && instr->dests->cls == CLASS_PREDICATE))
            return false;
    }
    return arm->last->op == IR_JUMP;
}

/* Predication parks no fibers. Chips that must idle after it do better with a branch. */
static bool is_predicated(const Shader *shader, const Block *block, const BranchPlan *plans)
{
    Block *const *arms = block->edges[CFG_LOGICAL].succs;
    return !adreno_chip(shader)->predication_needs_nops && !shader->options->unoptimized &&
           adreno_opcode(block->last) == ADRENO_BR && block->flags & BLOCK_DIVERGES &&
           block->last->srcs->reg == 0 && !plans[arms[0]->index].skipped &&
           arms[0]->edges[CFG_LOGICAL].succs[0] == arms[1]->next && arms[0]->next == arms[1] &&
           arms[1]->edges[CFG_LOGICAL].succs[0] == arms[1]->next && can_be_masked(arms[0]) &&
           can_be_masked(arms[1]);
}

/* Lays out both arms of the `if` that ends `block`, and returns the last that has instructions. */
static Block *predicate_arms(Code *code, Block *block, const BranchPlan *plans)
{
    Block *last = block;
    for (unsigned i = 0; i < 2 && !plans[last->next->index].skipped; i++) {
        bool on_true = (i == 0) != ((block->last->srcs->mods & MOD_NEG) != 0);
        Instr *mask = adreno_make(code->shader, on_true ? ADRENO_PREDT : ADRENO_PREDF, NO_PLACE,
                                  adreno_src_place(block->last->srcs), NO_PLACE);
        mask->srcs->mods = MOD_HIDDEN;
        adreno_add_step(code, mask);
        last = last->next;
        IR_FOR_INSTRS (instr, last) {
            code->source = instr;
            if (instr != last->last)
                adreno_add_step(code, instr);
        }
    }
    adreno_add_step(code, bare(code, ADRENO_PREDE));
    return last;
}

/* A preamble that needs nothing of a fiber can run before any is launched. */
static bool can_run_early(const Shader *shader)
{
    const Instr *branch = shader->first->last;
    if (adreno_opcode(branch) != MACRO_PREAMBLE || (branch->prev && branch->prev->op != IR_INPUT))
        return false;
    IR_FOR_INSTRS (instr, shader->first->next) {
        IR_FOR_DESTS (dest, instr)
            if (dest->cls != CLASS_SHARED && (dest->cls != CLASS_ADDRESS || dest->reg != 1))
                return false;
        IR_FOR_SRCS (src, instr)
            if (adreno_is_register(src) && src->cls != CLASS_SHARED && src->cls != CLASS_ADDRESS)
                return false;
    }
    return true;
}

Code adreno_lay_out(Shader *shader)
{
    Code code = {.shader = shader};
    adreno_backend(shader)->launch.early_preamble =
        adreno_chip(shader)->has_early_preamble && can_run_early(shader);

    bool prefetches = adreno_backend(shader)->launch.prefetches.count;
    const BranchPlan *plans = codegen_plan_branches(shader, BLOCK_RECONVERGES | BLOCK_PREAMBLE |
                                                                (prefetches ? BLOCK_TOP_LEVEL : 0));
    uint32_t count = 0;
    bool holds_varyings = prefetches;
    IR_FOR_BLOCKS (block, shader) {
        adreno_new_label(&code);
        IR_FOR_INSTRS (instr, block) {
            count++;
            holds_varyings &= !adreno_info(instr) || adreno_info(instr)->format != ADRENO_FORMAT_VARYING;
        }
    }
    code.steps.items = RAW_ARRAY(&shader->context->scratch, Step, count);
    code.steps.capacity = count;

    IR_FOR_BLOCKS (block, shader) {
        adreno_place_label(&code, block->index);
        if (plans[block->index].skipped)
            continue;
        IR_FOR_INSTRS (instr, block) {
            code.source = instr;
            /* Varyings that only prefetches read are freed by a bary.f into no register. */
            if (holds_varyings && block->flags & BLOCK_TOP_LEVEL) {
                adreno_add_step(&code, adreno_make(shader, ADRENO_BARY_F, NO_PLACE, adreno_number(0, 2),
                                                   (Place){CLASS_FULL, 2, 0}));
                holds_varyings = false;
            }
            if (instr == block->last)
                break;
            if (adreno_info(instr))
                adreno_add_step(&code, instr);
            else if (instr->op != IR_INPUT)
                adreno_expand_macro(&code, instr);
        }
        if (is_predicated(shader, block, plans))
            block = predicate_arms(&code, block, plans);
        end_block(&code, block, &plans[block->index]);
    }
    for (Step *step = code.steps.items; step < code.steps.items + code.steps.count; step++) {
        if (adreno_is_branch(step)) {
            step->target = code.labels.items[step->target];
            code.steps.items[step->target].is_target = true;
        }
    }
    return code;
}
