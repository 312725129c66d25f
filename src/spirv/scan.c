/* The first look at functions: where their blocks lie, and how their variables are used. It makes no IR,
 * and what it finds about variables errs on the safe side. */
#include "spirv/reader.h"

#include <spirv/unified1/GLSL.std.450.h>

Usage *spv_usage_set(Usage *usage)
{
    while (usage->set) {
        if (usage->set->set)
            usage->set = usage->set->set;
        usage = usage->set;
    }
    return usage;
}

/* Nothing in a function is defined yet, so a pointer is a global variable or has no kind. */
static Usage *usage_of(Reader *r, uint32_t operand)
{
    const Id *id = spv_id(r, spv_word(r, operand));
    return id->kind == ID_NONE || id->kind == ID_POINTER ? id->usage : NULL;
}

static void note_write(Reader *r, uint32_t operand)
{
    Usage *usage = usage_of(r, operand);
    if (!usage)
        return;
    if (!usage->home)
        usage->home = r->function;
    usage->written_elsewhere |= usage->is_parameter || usage->home != r->function;
    usage->first_write = usage->writes++ ? usage->first_write : r->at;
    usage->last_write = r->at;
    if (r->opcode == SpvOpStore && usage->id == r->words[1] && spv_id(r, spv_word(r, 2))->is_constant)
        usage->stored_constant = r->words[2];
}

static void note_variable(Reader *r)
{
    Usage *usage = r->ids[r->words[2]].usage = NEW(r->arena, Usage);
    *usage = (Usage){.id = r->words[2], .home = r->function, .is_parameter = r->opcode != SpvOpVariable};
}

static void note_chain(Reader *r)
{
    Usage *usage = r->ids[r->words[2]].usage = usage_of(r, 3);
    bool indexed = false;
    for (uint32_t i = 4; i < r->length; i++)
        indexed |= !spv_id(r, r->words[i])->is_constant;
    if (usage)
        usage->indexed |= indexed;
    /* A discard may be all that keeps the index in range, or the same in every lane. */
    r->demotion_shows |= indexed;
}

static bool scan_extended(Reader *r)
{
    const InstructionSet *set = spv_instruction_set(r);
    if (set->handler == spv_glsl && (r->words[4] == GLSLstd450Modf || r->words[4] == GLSLstd450Frexp))
        note_write(r, EXTENDED_OPERANDS + 1);
    r->demotion_shows |= set->crosses_lanes;
    return set->makes_code;
}

static void scan_in_block(Reader *r, const Row *row)
{
    Label *block = r->block;
    bool is_code = !row || !(row->flags & (ROW_NO_CODE | ROW_ENDS));
    switch (r->opcode) {
    case SpvOpVariable:
        note_variable(r);
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR:
        note_chain(r);
        break;
    case SpvOpStore:
    case SpvOpCopyMemory:
        note_write(r, 1);
        break;
    case SpvOpExtInst:
    case NewerOpExtInstWithForwardRefsKHR:
        is_code = scan_extended(r);
        break;
    case SpvOpFunctionCall:
        PUSH(r->arena, r->calls, r->at);
        break;
    case SpvOpPhi:
        spv_require(r, !block->has_code, "it must come first in its block");
        block->phis_end = r->at + r->length;
        break;
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
        spv_require(r, !block->merge, "the block has two merge instructions");
        block->merge = r->at;
        r->demotion_shows |= r->opcode == SpvOpLoopMerge;
        break;
    default:
        break;
    }
    spv_require(r, !is_code || !block->merge, "it stands between a merge instruction and its branch");
    block->has_code |= is_code;
    if (row && row->flags & ROW_ENDS) {
        block->terminator = r->at;
        r->block = NULL;
    }
    r->demotion_shows |= row && row->flags & ROW_SUBGROUP;
}

static Label *label_in(Reader *r, const Function *function, uint32_t id)
{
    const Id *found = id < r->bound ? &r->ids[id] : NULL;
    return found && found->kind == ID_LABEL && found->label->function == function ? found->label : NULL;
}

/* Counts branches, and sees whether any leaves the span of the loop that it stands in. A switch's literal
 * or a branch's weight may be taken for a label. */
static void scan_branches(Reader *r, Function *function)
{
    typedef struct Span {
        uint32_t header, merge;
    } Span;
    VEC(Span) loops = {0};
    function->loops_contiguous = true;
    for (const Label *block = function->first; block; block = block->next) {
        while (loops.count && LAST(loops).merge <= block->at)
            loops.count--;
        const uint32_t *merge = r->module + block->merge;
        if (block->merge && (merge[0] & SpvOpCodeMask) == SpvOpLoopMerge) {
            const Label *after = label_in(r, function, merge[1]);
            Span span = {block->at, after ? after->at : 0};
            function->loops_contiguous &=
                span.merge > span.header && (!loops.count || span.merge <= LAST(loops).merge);
            PUSH(r->arena, loops, span);
        }
        const uint32_t *branch = r->module + block->terminator;
        for (uint32_t i = 1; i < branch[0] >> SpvWordCountShift; i++) {
            Label *target = label_in(r, function, branch[i]);
            if (!target)
                continue;
            target->branches++;
            function->loops_contiguous &=
                !loops.count || (target->at >= LAST(loops).header && target->at <= LAST(loops).merge);
        }
    }
}

static void begin_function(Reader *r)
{
    spv_require(r, !r->function, "the function before it has no end");
    r->function = NEW(r->arena, Function);
    r->function->result = spv_type(r, 1);
    spv_define(r, r->words[2], &(Id){.kind = ID_FUNCTION, .function = r->function});
}

static void begin_block(Reader *r)
{
    Function *function = r->function;
    Label *label = r->block = NEW(r->arena, Label);
    *label = (Label){.function = function, .id = r->words[1], .at = r->at};
    *(function->last ? &function->last->next : &function->first) = label;
    function->last = label;
    spv_define(r, label->id, &(Id){.kind = ID_LABEL, .label = label});
}

void spv_scan(Reader *r, const Row *row)
{
    if (r->block) {
        spv_require(r, !row || row->flags & ROW_BODY, "it cannot stand in a block");
        scan_in_block(r, row);
    } else if (r->opcode == SpvOpFunction) {
        begin_function(r);
    } else if (r->opcode == SpvOpLabel) {
        begin_block(r);
    } else if (r->opcode == SpvOpFunctionParameter && !r->function->first) {
        PUSH(r->arena, r->function->parameters, r->at);
        note_variable(r);
    } else if (r->opcode == SpvOpFunctionEnd) {
        scan_branches(r, r->function);
        r->function = NULL;
    } else {
        spv_require(r,
                    r->opcode == SpvOpLine || r->opcode == SpvOpNoLine ||
                        ((r->opcode == SpvOpExtInst || r->opcode == NewerOpExtInstWithForwardRefsKHR) &&
                         !scan_extended(r)),
                    "it stands outside any block");
    }
}

void spv_finish_scan(Reader *r)
{
    for (uint32_t i = 0; i < r->calls.count; i++) {
        spv_seek(r, r->calls.items[i]);
        const Function *callee = spv_of_kind(r, 3, ID_FUNCTION)->function;
        spv_require(r, r->length - 4 == callee->parameters.count, "the number of arguments is wrong");
        for (uint32_t k = 0; k < callee->parameters.count; k++) {
            Usage *argument = usage_of(r, 4 + k);
            Usage *set = spv_usage_set(r->ids[r->module[callee->parameters.items[k] + 2]].usage);
            if (!argument || (argument = spv_usage_set(argument)) == set)
                continue;
            argument->set = set;
            set->indexed |= argument->indexed;
            set->written_elsewhere |= argument->written_elsewhere;
        }
    }
}
