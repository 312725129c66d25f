/* Lays out the blocks, encodes them, and makes the object and its statistics.
 *
 * Branches start short. If one cannot reach, it is marked long and the code is written again; a long one
 * computes its target in the spare SGPRs, and may overwrite SCC, which is never live between blocks. */
#include "amd/isa/object.h"
#include "amd/machine.h"

typedef enum Count {
    COUNT_VALU,
    COUNT_SALU,
    COUNT_VMEM,
    COUNT_SMEM,
    COUNT_LDS,
    COUNT_BRANCHES,
    COUNT_WAITS,
    COUNTS
} Count;

typedef enum BranchForm { BRANCH_SHORT, BRANCH_PADDED, BRANCH_LONG } BranchForm;

typedef struct Patch {
    uint32_t word;   /* the branch, or the literal */
    uint32_t origin; /* the word from which the distance counts */
    uint32_t target; /* a block's index, or one of the two places past the last */
    uint32_t branch; /* its number, in order */
    bool is_literal;
} Patch;

typedef struct Writer {
    Shader *shader;
    const AmdChip *chip;
    Compiled *compiled;
    Arena *arena;
    VEC(uint32_t) words;
    VEC(Patch) patches;
    uint32_t *starts; /* by target, in words */
    uint32_t early_exit, constant_data;
    VEC(uint8_t) forms; /* by branch */
    uint32_t branches;
    const Instr *source;
    uint32_t counts[COUNTS];
} Writer;

static Count count_of(AmdOp op)
{
    switch (amd_ops[op].unit) {
    case AMD_UNIT_SALU:
        return COUNT_SALU;
    case AMD_UNIT_BRANCH:
        return COUNT_BRANCHES;
    case AMD_UNIT_CONTROL:
        return COUNT_WAITS;
    case AMD_UNIT_SMEM:
        return COUNT_SMEM;
    case AMD_UNIT_LDS:
        return COUNT_LDS;
    default:
        return amd_is_valu(op) ? COUNT_VALU : COUNT_VMEM;
    }
}

static void put_words(Writer *w, AmdOp op, const uint32_t *words, unsigned count)
{
    if (w->shader->options->debug_lines)
        PUSH(&w->shader->context->arena, w->compiled->records,
             (CodeRecord){4 * w->words.count, w->source->location, w->source->block->index, 1,
                          w->source->index});
    for (unsigned i = 0; i < count; i++)
        PUSH(w->arena, w->words, words[i]);
    w->compiled->instructions++;
    w->counts[count_of(op)]++;
}

static void put(Writer *w, const AmdInstr *instr)
{
    uint32_t words[AMD_MAX_WORDS];
    unsigned count = amd_encode(w->chip, instr, words);
    if (!count)
        fail(w->shader->context, STATUS_INTERNAL, "%s cannot encode this %s", w->chip->name,
             amd_ops[instr->op].name);
    put_words(w, instr->op, words, count);
}

/* When validating, the long way is taken, and the short cut held against it. */
static void put_instr(Writer *w, const Instr *instr)
{
    uint32_t words[2];
    unsigned count = amd_encode_plain(w->shader, instr, words), at = w->words.count;
    if (count && !w->shader->options->validate) {
        put_words(w, amd_op(instr), words, count);
        return;
    }
    AmdInstr fields;
    amd_describe(w->shader, instr, &fields);
    put(w, &fields);
    ENSURE(w->shader->context, !count || (w->words.count == at + count &&
                                          !memcmp(words, &w->words.items[at], count * sizeof(*words))));
}

static void put_wait(Writer *w, unsigned field)
{
    put(w, &(AmdInstr){AMD_S_WAITCNT_DEPCTR, .imm = UINT16_MAX & ~field});
}

/* Leaves in an SGPR pair the address of `target`. */
static void put_address(Writer *w, unsigned pair, uint32_t target, bool backward, bool waits)
{
    put(w, &(AmdInstr){.op = AMD_S_GETPC_B64, .dst = {pair}});
    uint32_t origin = w->words.count;
    if (waits)
        put_wait(w, AMD_DEPCTR_SA_SDST);
    put(w, &(AmdInstr){.op = AMD_S_ADD_U32, .dst = {pair}, .src = {pair, AMD_LITERAL}});
    PUSH(w->arena, w->patches, (Patch){w->words.count - 1, origin, target, .is_literal = true});
    put(w, &(AmdInstr){.op = AMD_S_ADDC_U32,
                       .dst = {pair + 1},
                       .src = {pair + 1, backward ? AMD_MINUS_ONE : AMD_ZERO}});
}

/* The table lists each conditional branch next to its opposite. */
static AmdOp opposite_branch(AmdOp op)
{
    return (AmdOp)(AMD_S_CBRANCH_SCC0 + ((op - AMD_S_CBRANCH_SCC0) ^ 1));
}

static void put_branch(Writer *w, AmdOp op, uint32_t target)
{
    enum { LONG_BRANCH_WORDS = 5 };
    uint32_t branch = w->branches++;
    if (branch == w->forms.count)
        PUSH(w->arena, w->forms, BRANCH_SHORT);
    if (w->forms.items[branch] != BRANCH_LONG) {
        put(w, &(AmdInstr){.op = op});
        PUSH(w->arena, w->patches, (Patch){w->words.count - 1, w->words.count, target, branch, false});
        if (w->forms.items[branch] == BRANCH_PADDED)
            put(w, &(AmdInstr){.op = AMD_S_NOP});
        return;
    }
    /* On RDNA1 a spill may still be reading its address from the spare SGPRs. */
    bool waits = w->chip->errata & AMD_VMEMtoScalarWriteHazard;
    if (op != AMD_S_BRANCH)
        put(w, &(AmdInstr){opposite_branch(op), .imm = LONG_BRANCH_WORDS + waits});
    if (waits)
        put_wait(w, AMD_DEPCTR_VM_VSRC);
    unsigned pair = amd_spare_sgprs(w->shader);
    amd_state(w->shader)->uses_spare_sgprs = true;
    put_address(w, pair, target, target <= w->source->block->index, false);
    put(w, &(AmdInstr){AMD_S_SETPC_B64, .src = {pair}});
}

static void put_block(Writer *w, const Block *block, const BranchPlan *plan)
{
    for (const Instr *instr = block->first; instr; instr = instr->next) {
        w->source = instr;
        if (instr->op == IR_END) {
            put(w, &(AmdInstr){.op = AMD_S_ENDPGM});
        } else if (amd_op(instr) == AMD_CONSTANT_ADDRESS) {
            put_address(w, instr->dests->reg / DWORD_UNITS, w->constant_data, false,
                        amd_imm(instr)->constant_address.waits);
        } else if (amd_op(instr) == AMD_EXIT_IF_NONE) {
            w->starts[w->early_exit] = 1;
            put_branch(w, AMD_S_CBRANCH_EXECZ, w->early_exit);
        } else if (instr->op != IR_INPUT && instr != block->last) {
            put_instr(w, instr);
            instr = amd_is_dual(instr) ? instr->next : instr;
        }
    }
    AmdOp op = amd_op(block->last);
    if (plan->branch)
        put_branch(w, plan->inverted ? opposite_branch(op) : op, plan->branch->index);
    if (plan->jump)
        put_branch(w, AMD_S_BRANCH, plan->jump->index);
}

/* A fragment wave must export something, even if it has no pixel left. Any other shares the last s_endpgm. */
static void put_early_exit(Writer *w)
{
    w->starts[w->early_exit] = w->words.count - 1;
    if (w->shader->interface.stage != STAGE_FRAGMENT)
        return;
    w->starts[w->early_exit]++;
    put(w, &(AmdInstr){AMD_EXP, .src = {AMD_OFF, AMD_OFF, AMD_OFF, AMD_OFF}, .done = true,
                       .target = amd_null_target(w->shader), .valid_mask = w->chip->gen < AMD_GFX11});
    put(w, &(AmdInstr){.op = AMD_S_ENDPGM});
}

/* Returns whether every branch reaches. */
static bool put_program(Writer *w, const BranchPlan *plans)
{
    w->words.count = w->patches.count = w->branches = w->starts[w->early_exit] = 0;
    w->compiled->instructions = w->compiled->records.count = 0;
    memset(w->counts, 0, sizeof(w->counts));
    IR_FOR_BLOCKS (block, w->shader) {
        w->starts[block->index] = w->words.count;
        if (!plans[block->index].skipped)
            put_block(w, block, &plans[block->index]);
    }
    if (w->starts[w->early_exit])
        put_early_exit(w);
    w->starts[w->constant_data] = amd_constant_data_offset(w->chip, 4 * w->words.count) / 4;

    enum { RDNA1_BAD_DISTANCE = 0x3f };
    bool reaches = true;
    for (unsigned i = 0; i < w->patches.count; i++) {
        const Patch *patch = &w->patches.items[i];
        int64_t distance = (int64_t)w->starts[patch->target] - patch->origin;
        bool is_faulty = distance == RDNA1_BAD_DISTANCE && w->chip->errata & AMD_Offset3fBug;
        if (!patch->is_literal && (distance != (int16_t)distance || is_faulty)) {
            uint8_t *form = &w->forms.items[patch->branch];
            *form = is_faulty && *form == BRANCH_SHORT ? BRANCH_PADDED : BRANCH_LONG;
            reaches = false;
        }
        w->words.items[patch->word] |= patch->is_literal ? (uint32_t)(4 * distance) : (uint16_t)distance;
    }
    return reaches;
}

static void count_registers(Shader *shader, Compiled *compiled)
{
    const AmdChip *chip = amd_chip(shader);
    AmdState *state = amd_state(shader);
    compiled->vgprs = state->resources.vgprs = amd_used_vgprs(shader);
    compiled->sgprs = amd_spare_sgprs(shader) + (state->uses_spare_sgprs ? 2 : 0);
    if (state->launch.scratch_bytes && !chip->flat_offset_bits)
        compiled->sgprs = amd_scratch_descriptor(chip) + 4;
    state->resources.sgprs = compiled->sgprs;
    compiled->waves = amd_occupancy(shader, compiled->vgprs);
}

static void add_statistics(const Writer *w)
{
    static const char *const names[COUNTS] = {"valu", "salu", "vmem", "smem", "lds", "branches", "control"};
    const Shader *shader = w->shader;
    Arena *arena = &shader->context->arena;
    Compiled *compiled = w->compiled;
    const struct FileUse *vector = &shader->file_use[FILE_VGPR], *scalar = &shader->file_use[FILE_SGPR];
    compiled->wave = shader->wave_size;
    compiled->spills = (vector->slots + scalar->slots) / DWORD_UNITS;
    compiled->scratch_bytes = amd_state(shader)->launch.scratch_bytes;
    compiled->lds_bytes = shader->interface.shared_bytes;
    for (unsigned i = 0; i < COUNTS; i++)
        PUSH(arena, compiled->statistics, (NamedValue){names[i], w->counts[i]});
    PUSH(arena, compiled->statistics, (NamedValue){"spilled_sgprs", scalar->slots / DWORD_UNITS});
    PUSH(arena, compiled->statistics, (NamedValue){"spilled_vgprs", vector->slots / DWORD_UNITS});
}

void amd_emit_code(Shader *shader, Compiled *compiled)
{
    Context *context = shader->context;
    AmdState *state = amd_state(shader);
    Writer w = {shader,
                amd_chip(shader),
                compiled,
                &context->scratch,
                .early_exit = shader->block_count,
                .constant_data = shader->block_count + 1};
    w.starts = NEW_ARRAY(w.arena, uint32_t, shader->block_count + 2);
    if (shader->options->debug_lines)
        codegen_count_live(shader);
    const BranchPlan *plans = codegen_plan_branches(shader, 0);
    while (!put_program(&w, plans))
        continue;

    Buffer *image = &compiled->image;
    *image = (Buffer){.arena = &context->arena};
    compiled->code_bytes = 4 * w.words.count;
    uint8_t *bytes = buffer_extend(image, compiled->code_bytes);
    for (const uint32_t *word = w.words.items; word <= &LAST(w.words); word++, bytes += 4)
        memcpy(bytes, (uint8_t[]){*word, *word >> 8, *word >> 16, *word >> 24}, 4);
    if (shader->constant_data.count) {
        buffer_extend(image, 4 * w.starts[w.constant_data] - image->size);
        buffer_append(image, shader->constant_data.items, shader->constant_data.count);
        buffer_align(image, 4);
    }

    count_registers(shader, compiled);
    add_statistics(&w);
    state->launch.wave_size = shader->wave_size;
    state->launch.instruction_bytes = compiled->code_bytes;
    state->launch.lds_bytes = shader->interface.shared_bytes;
    amd_finish_launch(w.chip, &shader->interface, state->resources, &state->launch);
    AmdObject object = {w.chip,
                        shader->interface,
                        state->launch,
                        (const uint8_t *)image->data,
                        .code_bytes = image->size,
                        .sgprs = compiled->sgprs,
                        .vgprs = compiled->vgprs};
    compiled->launch = &state->launch;
    compiled->launch_fields = amd_launch_fields;
    compiled->object = amd_write_object(context, &object, NULL);
}
