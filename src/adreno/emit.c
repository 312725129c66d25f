/* From allocated IR to instruction words, the launch state and the object. */
#include "adreno/passes/flat_code.h"
#include "codegen/codegen.h"
#include "support/bits.h"

enum { SYNCS = ADRENO_FLAG_SS | ADRENO_FLAG_SY, MAX_IDLE_AFTER = 3, MAX_REPEAT = 3, MAX_NOP_SLOTS = 6 };
enum { MAX_STEP_ALIASES = 4 };

typedef struct Word {
    AdrenoInstr instr;
    const Step *step;
} Word;

typedef struct Emitter {
    Shader *shader;
    Word *words;
    uint32_t count;
} Emitter;

static AdrenoOperand register_operand(unsigned cls, unsigned reg)
{
    switch (cls) {
    case CLASS_HALF:
        return adreno_register(reg, true);
    case CLASS_SHARED:
        return adreno_register(
            ADRENO_REG_SHARED + (reg + SHARED_UNITS - SHARED_WORKGROUP_ID) % SHARED_UNITS / 2, false);
    case CLASS_ADDRESS:
        return adreno_register(ADRENO_REG_A0 + reg, true);
    case CLASS_PREDICATE:
        return adreno_register(ADRENO_REG_P0 + reg, false);
    default:
        return adreno_register(reg / 2, false);
    }
}

static AdrenoOperand source_operand(const Src *src)
{
    AdrenoOperand operand = {.value = (int32_t)src->constant,
                             .modifiers = src->units == 1 ? ADRENO_MOD_HALF : 0};
    if (adreno_is_register(src))
        operand = register_operand(src->cls, src->reg);
    else if (src->mods & MOD_CONST)
        operand.kind = src->mods & MOD_RELATIVE ? ADRENO_OPERAND_RELATIVE_CONST : ADRENO_OPERAND_CONST;
    else
        operand.kind = src->mods & MOD_FLOAT ? ADRENO_OPERAND_FLOAT : ADRENO_OPERAND_IMMEDIATE;
    operand.modifiers |= src->mods & (MOD_NEG | MOD_ABS);
    return operand;
}

static void translate(AdrenoInstr *out, const Instr *instr)
{
    const Fields *f = adreno_fields(instr);
    *out = (AdrenoInstr){.opcode = (uint16_t)adreno_opcode(instr),
                         .count = f->count,
                         .flags = f->flags,
                         .offset = f->offset,
                         .repeat = f->repeat,
                         .nop = (uint8_t)adreno_least_nops(instr),
                         .type = f->type,
                         .source_type = f->source_type,
                         .rounding = f->rounding,
                         .condition = f->condition,
                         .mask = f->mask,
                         .dimensions = f->dimensions,
                         .shift = f->shift,
                         .set = f->set,
                         .texture = f->texture,
                         .sampler = f->sampler};
    if (out->opcode == ADRENO_ALIAS_RT) {
        out->dst[0] = adreno_immediate(f->offset);
        out->offset = 0;
    }
    if (out->opcode == ADRENO_BARY_F)
        out->dst[0] = adreno_register(ADRENO_REG_NONE, false);
    for (unsigned i = 0; i < instr->dest_count; i++)
        out->dst[i] = register_operand(instr->dests[i].cls, instr->dests[i].reg);
    for (unsigned i = 0; i < instr->src_count; i++) {
        const Src *src = &instr->srcs[i];
        AdrenoOperand *operand = out->dst;
        if (src->kind != SRC_UNDEF && !(src->mods & MOD_HIDDEN)) {
            operand = &out->src[i];
            *operand = source_operand(src);
        }
        if (src->mods & MOD_RELATIVE && !(src->mods & MOD_CONST)) {
            operand->kind = ADRENO_OPERAND_RELATIVE;
            operand->value += f->offset;
            out->offset = 0;
        }
    }
}

/* Makes `next` one more step of `group`, if it is the same but for registers and consts that count up. */
static bool join_repeat(AdrenoInstr *group, const AdrenoInstr *next)
{
    const AdrenoOpcodeInfo *info = &adreno_opcodes[next->opcode];
    int32_t step = group->repeat + 1;
    if (group->opcode != next->opcode || group->dst[0].value + step != next->dst[0].value ||
        next->dst[0].value >= ADRENO_REG_SHARED || info->category < 1 || info->category > 3 ||
        info->dests != 1 || info->format == ADRENO_FORMAT_DOT || step > MAX_REPEAT)
        return false;
    AdrenoInstr joined = *next;
    joined.flags |= group->flags & (SYNCS | ADRENO_FLAG_JP);
    joined.repeat = group->repeat;
    joined.dst[0].value -= step;
    uint16_t advances[3] = {0};
    for (unsigned i = 0; i < info->sources; i++) {
        AdrenoOperand *src = &joined.src[i];
        bool counts = src->kind == ADRENO_OPERAND_REGISTER || src->kind == ADRENO_OPERAND_CONST;
        if (info->format == ADRENO_FORMAT_VARYING)
            counts = !counts;
        if (src->kind >= ADRENO_OPERAND_RELATIVE)
            return false;
        /* r48.x follows r47.w in number only. */
        if (src->kind == ADRENO_OPERAND_REGISTER && src->value == ADRENO_REG_SHARED)
            counts = false;
        if (counts && src->value == (int64_t)group->src[i].value + step) {
            src->value -= step;
            advances[i] = ADRENO_MOD_ADVANCE;
        }
        src->modifiers |= group->repeat ? advances[i] : 0;
    }
    if (next->flags & (SYNCS | ADRENO_FLAG_JP) || next->dst[0].kind != ADRENO_OPERAND_REGISTER ||
        memcmp(&joined, group, sizeof(joined)) != 0)
        return false;
    group->repeat++;
    for (unsigned i = 0; i < info->sources; i++)
        group->src[i].modifiers |= advances[i];
    return true;
}

/* How many words do the work of one instruction. */
static unsigned part_count(const Shader *shader, unsigned opcode)
{
    if (opcode == ADRENO_SAMGQ && shader->interface.stage == STAGE_VERTEX)
        return 4;
    return opcode == ADRENO_DSXPP || opcode == ADRENO_DSYPP ? 2 : 1;
}

/* Turns the last word into the first of its parts, and adds the others. */
static void add_parts(Emitter *e, unsigned count)
{
    Word *first = &e->words[e->count - 1];
    bool samples = first->instr.opcode == ADRENO_SAMGQ;
    if (samples)
        first->instr.opcode = ADRENO_SAMGP0;
    for (unsigned i = 1; i < count; i++) {
        Word *part = &e->words[e->count++];
        *part = *first;
        part->instr.opcode += samples ? i : 0;
        part->instr.flags &= ~(uint32_t)(SYNCS | ADRENO_FLAG_JP);
        part->instr.flags |= !samples ? ADRENO_FLAG_PROJECT : i > 1 ? ADRENO_FLAG_SY : 0;
    }
}

static bool reads_span(const Instr *instr, Span span)
{
    IR_FOR_SRCS (src, instr)
        if (adreno_overlap(adreno_src_span(src), span))
            return true;
    return false;
}

/* Adds an alias.tex for each hidden constant, and returns the name that they give their vector. */
static AdrenoOperand add_aliases(Emitter *e, const Step *step, uint32_t *flags)
{
    enum { NAME_STEP = 4 };
    const Instr *instr = step->instr;
    uint32_t name = ADRENO_REG_SHARED - NAME_STEP, first = e->count;
    while (reads_span(instr, adreno_span(CLASS_FULL, 2 * name, 2 * NAME_STEP)))
        name -= NAME_STEP;
    IR_FOR_SRCS (src, instr) {
        if (src->kind != SRC_CONSTANT)
            continue;
        e->words[e->count] = (Word){{.opcode = ADRENO_ALIAS_TEX,
                                     .type = ADRENO_TYPE_U32,
                                     .dst = {adreno_register(name + e->count - first, false)},
                                     .src = {source_operand(src)}},
                                    step};
        e->count++;
    }
    e->words[first].instr.count = (uint16_t)(e->count - first - 1);
    /* The first word takes these, as it is what a branch reaches or a barrier precedes. */
    e->words[first].instr.flags = *flags & (ADRENO_FLAG_JP | ADRENO_FLAG_SY);
    *flags &= ~e->words[first].instr.flags;
    return adreno_register(name, false);
}

static unsigned count_aliases(const Instr *instr)
{
    unsigned count = 0;
    if (adreno_info(instr)->category == 5)
        IR_FOR_SRCS (src, instr)
            count += src->kind == SRC_CONSTANT;
    return count;
}

/* How many more words must come before `at` for a sample to share a cache line with its aliases. The chip may
 * hang otherwise (Mesa's align_aliases()). */
static unsigned alias_padding(uint32_t at, unsigned aliases)
{
    unsigned room = ADRENO_LINE_WORDS - at % ADRENO_LINE_WORDS;
    return aliases >= room ? room : 0;
}

/* Spends the idle slots before a step, as (nopN) on `before` where it can. Padding is made of the same slots,
 * as far as they go. The first nop takes those of the step's `flags` that belong there. */
static void add_idle_slots(Emitter *e, const Step *step, AdrenoInstr *before, uint32_t *flags)
{
    unsigned category = adreno_info(step->instr)->category, absorbed = 0;
    uint32_t on_nop = ADRENO_FLAG_JP | (category == 5 || category == 6 ? ADRENO_FLAG_SS : 0);
    if (step->idle && before && !before->repeat && adreno_opcodes[before->opcode].category / 2 == 1 &&
        adreno_opcodes[before->opcode].format != ADRENO_FORMAT_VARYING)
        absorbed =
            MIN((unsigned)step->idle - ((*flags & on_nop) != 0), (unsigned)MAX_IDLE_AFTER - before->nop);
    unsigned words = divide_up(step->idle - absorbed, MAX_NOP_SLOTS);
    words += alias_padding(e->count + words, count_aliases(step->instr));
    unsigned idle = MAX(step->idle - absorbed, words);
    if (absorbed && step->idle > idle)
        before->nop += step->idle - idle;
    for (; words; words--) {
        unsigned slots = MIN(idle - (words - 1), MAX_NOP_SLOTS);
        e->words[e->count++] =
            (Word){{.opcode = ADRENO_NOP, .flags = *flags & on_nop, .repeat = (uint8_t)(slots - 1)}, step};
        *flags &= ~on_nop;
        idle -= slots;
    }
}

static void add_step(Emitter *e, const Step *step, bool idles_after)
{
    const Instr *instr = step->instr;
    unsigned category = adreno_info(instr)->category;
    uint32_t flags = step->flags;
    /* What a branch or a waking fiber arrives at must begin a word. */
    AdrenoInstr *before =
        e->count && !step->is_target && !(flags & ADRENO_FLAG_JP) ? &e->words[e->count - 1].instr : NULL;
    bool aliases = count_aliases(instr);
    if (step->idle || aliases)
        add_idle_slots(e, step, before, &flags);
    AdrenoOperand name = aliases ? add_aliases(e, step, &flags) : (AdrenoOperand){0};
    Word *word = &e->words[e->count];
    word->step = step;
    translate(&word->instr, instr);
    if (aliases)
        word->instr.src[instr->srcs[0].mods != MOD_ALIASED] = name;
    if (step->in_early_preamble && instr->dest_count && instr->dests->cls == CLASS_ADDRESS)
        word->instr.src[0].modifiers |= ADRENO_MOD_ADVANCE;
    word->instr.flags |= flags;
    /* A pair that must give up its (nopN) for (rptN) is no shorter. */
    bool may_join = before && !step->idle && (!idles_after || before->repeat || category == 1);
    if (!may_join || !join_repeat(before, &word->instr))
        e->count++;
    if (category == 5 && part_count(e->shader, word->instr.opcode) > 1)
        add_parts(e, part_count(e->shader, word->instr.opcode));
}

/* (ul) goes on the last reader of each a0.x, and (ei) on the last read of a varying if every fiber gets
 * there unkilled. Without (ei) the varyings are freed when the wave ends. */
static void mark_last_uses(Code *code)
{
    bool *top_level = NEW_ARRAY(&code->shader->context->scratch, bool, code->shader->block_count);
    IR_FOR_BLOCKS (block, code->shader)
        top_level[block->index] = block->flags & BLOCK_TOP_LEVEL;
    bool address_read = false;
    Step *last_varying = NULL;
    for (uint32_t at = code->steps.count; at--;) {
        Step *step = &code->steps.items[at];
        const Instr *instr = step->instr;
        if (instr->dest_count && instr->dests->cls == CLASS_ADDRESS && instr->dests->reg == 0)
            address_read = false;
        IR_FOR_SRCS (src, instr) {
            if (src->mods & MOD_RELATIVE && !address_read) {
                step->flags |= ADRENO_FLAG_UL;
                address_read = true;
            }
        }
        if (adreno_info(instr)->format == ADRENO_FORMAT_VARYING && !last_varying) {
            step->flags |= top_level[step->block] ? ADRENO_FLAG_EI : 0;
            last_varying = step;
        }
        if (adreno_opcode(instr) == ADRENO_KILL && last_varying)
            last_varying->flags &= ~(uint32_t)ADRENO_FLAG_EI;
    }
}

/* Returns the register of the next input, which the footprint must hold whether it is read or not. */
static uint32_t take_input(const Value **dest, uint32_t *used)
{
    const Value *value = (*dest)++;
    *used = MAX(*used, value->reg + ir_units(value));
    return (uint32_t)register_operand(value->cls, value->reg).value;
}

static void finish_launch(Shader *shader, uint32_t branch_stack)
{
    AdrenoLaunch *launch = &adreno_backend(shader)->launch;
    const struct FileUse *use = &shader->file_use[FILE_FIBER];
    const Value *input = shader->first->first->dests;
    uint32_t used = use->used;
    for (uint32_t i = 0; i < launch->inputs.count; i++)
        if (launch->inputs.items[i].value != ADRENO_SYSTEM_WORKGROUP_ID)
            launch->inputs.items[i].reg = take_input(&input, &used);
    for (uint32_t i = 0; i < launch->prefetches.count; i++)
        launch->prefetches.items[i].reg = take_input(&input, &used);
    for (uint32_t i = 0; i < launch->attributes.count; i++)
        launch->attributes.items[i].reg = take_input(&input, &used);
    launch->footprint = divide_up(used, 8);
    launch->wave_size = adreno_wave_size(shader, launch->footprint);
    launch->branch_stack = branch_stack;
    launch->private_bytes = round_up(shader->scratch_bytes, 4) + round_up(2 * use->slots, 4);
    launch->shared_bytes = shader->interface.shared_bytes;
    const Instr *end = shader->last->last;
    for (uint32_t i = 0; i < end->src_count; i++)
        launch->outputs.items[i].reg = (uint32_t)register_operand(end->srcs[i].cls, end->srcs[i].reg).value;

    ENSURE(shader->context, used <= FIBER_UNITS);
    if (launch->private_bytes > ADRENO_MAX_PRIVATE_BYTES)
        fail(shader->context, STATUS_LIMIT, "%u bytes of private memory for each invocation: %s has %u",
             launch->private_bytes, shader->target->name, ADRENO_MAX_PRIVATE_BYTES);
    if (branch_stack > ADRENO_MAX_BRANCH_STACK)
        fail(shader->context, STATUS_LIMIT,
             "divergent control flow nests deeper than the branch stack of %s, which holds %u",
             shader->target->name, ADRENO_MAX_BRANCH_STACK);
    uint32_t fibers = adreno_occupancy(adreno_chip(shader), &shader->interface, launch) * launch->wave_size;
    if (shader->interface.flags & INTERFACE_USES_BARRIER && fibers < adreno_invocations(shader))
        fail(shader->context, STATUS_LIMIT,
             "a workgroup of %u with a barrier does not fit: %s can hold %u fibers of this shader",
             adreno_invocations(shader), shader->target->name, fibers);
}

/* Encodes, and counts as Mesa's statistics do: the preamble apart from the body. */
static void encode_words(const Emitter *e, const uint32_t *addresses, Compiled *compiled)
{
    Context *context = e->shader->context;
    uint64_t nops = 0, ss = 0, sy = 0, preamble = 0;
    bool in_preamble = false;
    for (uint32_t i = 0; i < e->count; i++) {
        AdrenoInstr *instr = &e->words[i].instr;
        const Step *step = e->words[i].step;
        if (adreno_opcodes[instr->opcode].flags & ADRENO_OP_BRANCH)
            instr->offset = (int32_t)addresses[step->target] - (int32_t)i;
        uint64_t bits;
        const char *fault = adreno_encode(adreno_chip(e->shader), instr, &bits);
        if (fault)
            fail(context, STATUS_INTERNAL, "%s cannot encode its %s", adreno_opcodes[instr->opcode].name,
                 fault);
        buffer_integer(&compiled->image, bits, 8);

        in_preamble |= instr->opcode == ADRENO_SHPS;
        uint32_t slots = adreno_slots(instr);
        if (in_preamble) {
            preamble += slots;
        } else {
            compiled->instructions += slots;
            nops += instr->opcode == ADRENO_NOP ? slots : instr->nop;
            ss += (instr->flags & ADRENO_FLAG_SS) != 0;
            sy += (instr->flags & ADRENO_FLAG_SY) != 0;
        }
        if (e->shader->options->debug_lines)
            PUSH(&context->arena, compiled->records,
                 (CodeRecord){8 * i, step->instr->location, step->block, in_preamble ? 0 : slots,
                              step->instr->index});
        in_preamble &= instr->opcode != ADRENO_SHPE;
    }
    const AdrenoLaunch *launch = &adreno_backend(e->shader)->launch;
    const NamedValue statistics[] = {{"nops", nops},
                                     {"ss", ss},
                                     {"sy", sy},
                                     {"preamble_instructions", preamble},
                                     {"constlen", launch->const_vec4s},
                                     {"branchstack", launch->branch_stack},
                                     {"prefetches", launch->prefetches.count}};
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        PUSH(&context->arena, compiled->statistics, statistics[i]);
}

static void warn(Shader *shader, const char *what, uint32_t amount)
{
    Buffer text = {.arena = &shader->context->arena};
    if (!amount || !shader->options->perf_warnings)
        return;
    buffer_printf(&text, "%u %s", amount, what);
    PUSH(&shader->context->arena, shader->warnings, text.data);
}

void adreno_emit(Shader *shader, Compiled *compiled)
{
    Context *context = shader->context;
    if (shader->options->debug_lines)
        codegen_count_live(shader);
    Code code = adreno_lay_out(shader);
    finish_launch(shader, adreno_mark_reconvergence(&code));
    warn(shader, "values are spilled to private memory", shader->file_use[FILE_FIBER].spills);
    warn(shader, "bytes of indexed arrays are in private memory", shader->scratch_bytes);
    adreno_insert_syncs(&code);
    adreno_insert_delays(&code);
    mark_last_uses(&code);

    const Step *steps = code.steps.items;
    uint32_t most = 0, *addresses = RAW_ARRAY(&context->scratch, uint32_t, code.steps.count);
    for (uint32_t at = 0; at < code.steps.count; at++)
        most += part_count(shader, adreno_opcode(steps[at].instr)) +
                (adreno_info(steps[at].instr)->category == 5 ? 2 * MAX_STEP_ALIASES : 0) +
                divide_up(steps[at].idle, MAX_NOP_SLOTS);
    Emitter e = {shader, RAW_ARRAY(&context->scratch, Word, most), 0};

    for (uint32_t at = 0; at < code.steps.count; at++) {
        addresses[at] = e.count;
        add_step(&e, &steps[at], at + 1 < code.steps.count && steps[at + 1].idle);
    }
    compiled->image.arena = &context->arena;
    encode_words(&e, addresses, compiled);

    const AdrenoLaunch *launch = &adreno_backend(shader)->launch;
    compiled->code_bytes = (uint32_t)compiled->image.size;
    compiled->wave = launch->wave_size;
    compiled->vgprs = 4 * launch->footprint;
    compiled->sgprs = divide_up(shader->file_use[FILE_SHARED].used, 2);
    compiled->spills = shader->file_use[FILE_FIBER].spills;
    compiled->scratch_bytes = launch->private_bytes;
    compiled->lds_bytes = launch->shared_bytes;
    compiled->waves = adreno_occupancy(adreno_chip(shader), &shader->interface, launch);

    AdrenoObject object = {adreno_chip(shader),        shader->interface,           *launch,
                           compiled->image.data,       shader->constant_data.items, compiled->code_bytes,
                           shader->constant_data.count};
    Elf elf = adreno_object_to_elf(&context->arena, &object);
    compiled->launch = launch;
    compiled->launch_fields = adreno_launch_fields;
    compiled->object = elf_write(&context->arena, &elf);
    buffer_align(&compiled->image, 8 * ADRENO_LINE_WORDS);
    if (shader->constant_data.count)
        buffer_append(&compiled->image, shader->constant_data.items, shader->constant_data.count);
}
