/* Walking the blocks of functions in structured order; see control.h. Each block is translated at most
 * once for each call, and one that would need translating twice shows unstructured control flow. */
#include "spirv/control.h"
#include "spirv/checks.h"
#include "spirv/instructions.h"
#include "spirv/own_variables.h"
#include "spirv/shorthand.h"

static Function *function_of(const Reader *r)
{
    return r->control->call->call.function;
}

Label *spv_label(Reader *r, uint32_t operand)
{
    Label *label = spv_of_kind(r, operand, ID_LABEL)->label;
    spv_require(r, label->function == function_of(r), "the label is in another function");
    return label;
}

static uint32_t opcode_at(const Reader *r, uint32_t at)
{
    return at ? r->module[at] & SpvOpCodeMask : SpvOpNop;
}

/* Takes up the block's first phi, or with `first` false its next one. */
static bool seek_phi(Reader *r, const Label *label, bool first)
{
    uint32_t at = first ? label->at : r->at + r->length;
    for (; at < label->phis_end; at += r->length) {
        spv_seek(r, at);
        spv_spend(r, 1);
        if (r->opcode == SpvOpPhi)
            return true;
    }
    return false;
}

/* Makes the label's phi variables, at the latest place that all ways to it pass. */
static void prepare(Reader *r, Label *label)
{
    if (label->prepared_in == label->function->call)
        return;
    label->prepared_in = label->function->call;
    label->idom = VISIT_NONE;
    if (!label->phis_end)
        return;
    uint32_t at = r->at;
    label->phis = (VariableRow){ir_variable_count(&r->builder), 0};
    for (bool found = seek_phi(r, label, true); found; found = seek_phi(r, label, false))
        label->phis.count += spv_new_variables(r, spv_type(r, 1), false).count;
    spv_seek(r, at);
}

static void drop_phis(Reader *r, const Label *label)
{
    ir_variables_drop(&r->builder, label->phis.first, label->phis.count);
}

static void read_phis(Reader *r, const Label *label)
{
    uint32_t variable = label->phis.first;
    for (bool found = seek_phi(r, label, true); found; found = seek_phi(r, label, false)) {
        Value **scalars = spv_define_value(r);
        ir_variables_read(&r->builder, variable, r->type->scalars, scalars);
        variable += r->type->scalars;
    }
}

static void write_phis(Reader *r, const Label *from, const Label *to)
{
    uint32_t at = r->at, variable = to->phis.first;
    for (bool found = seek_phi(r, to, true); found; found = seek_phi(r, to, false)) {
        uint32_t operand = 3;
        while (operand + 1 < r->length && r->words[operand + 1] != from->id)
            operand += 2;
        spv_require(r, operand + 1 < r->length, "it has no value for one of its block's predecessors");
        const DataType *type = spv_type(r, 1);
        Value **scalars = spv_value(r, operand, type);
        spv_spend(r, operand / 16 + type->scalars);
        ir_variables_write(&r->builder, variable, type->scalars, scalars);
        variable += type->scalars;
    }
    spv_seek(r, at);
}

/* The nearest common dominator of a visit and the one in hand. */
static uint32_t common_dominator(Reader *r, uint32_t visit)
{
    for (; !r->visits.items[visit].dominates; r->work++)
        visit = r->visits.items[visit].idom;
    return visit;
}

void spv_take_edge(Reader *r, const Label *from, Label *to)
{
    prepare(r, to);
    to->idom = to->idom == VISIT_NONE ? r->visit : common_dominator(r, to->idom);
    if (to->phis_end)
        write_phis(r, from, to);
}

void spv_resume_visit(Reader *r, uint32_t visit)
{
    Visit *visits = r->visits.items;
    uint32_t common = common_dominator(r, visit);
    for (uint32_t i = r->visit; i != common; i = visits[i].idom)
        visits[i].dominates = false;
    for (uint32_t i = visit; i != common; i = visits[i].idom)
        visits[i].dominates = true;
    r->visit = visit;
}

Region *spv_new_region(Reader *r, RegionKind kind, Label *label)
{
    Control *c = r->control;
    Region *region = c->spare ? c->spare : RAW_ARRAY(r->arena, Region, 1);
    c->spare = c->spare ? c->spare->parent : NULL;
    region->kind = kind;
    region->parent = region->hidden = NULL;
    region->label = label;
    region->depth = 0;
    if (label) {
        region->hidden = label->region;
        label->region = region;
        prepare(r, label);
    }
    return region;
}

void spv_push_region(Reader *r, Region *region)
{
    Control *c = r->control;
    region->parent = c->region;
    region->depth = c->region ? c->region->depth + 1 : 0;
    region->ifs = c->ifs.count;
    c->region = region;
}

static Region *begin_region(Reader *r, RegionKind kind, Label *label)
{
    Region *region = spv_new_region(r, kind, label);
    spv_push_region(r, region);
    return region;
}

/* For the OpBranchConditional in hand: the operand of the only target it can take, or 0. */
static uint32_t known_target(Reader *r, const Value *condition)
{
    if (ir_is_const(condition) || ir_is_undef(condition))
        return ir_const_bits(condition) ? 2 : 3;
    return spv_word(r, 2) == spv_word(r, 3) ? 2 : 0;
}

/* Front ends and optimizers wrap code in a loop that never repeats, only to break out of it. */
static bool repeats(Reader *r, const Label *header, const Label *next, const Label *merge)
{
    if (next != header && !next->branches)
        return false;
    spv_seek(r, next->terminator);
    Id *condition = r->opcode == SpvOpBranchConditional ? spv_id(r, spv_word(r, 1)) : NULL;
    if (!condition || !spv_is_constant(condition) || condition->type->kind != TYPE_BOOL)
        return true;
    return spv_label(r, known_target(r, *spv_scalars(r, condition))) != merge;
}

static ConstructHint loop_hint(uint32_t control)
{
    if (control & SpvLoopControlUnrollMask)
        return HINT_UNROLL;
    return control & SpvLoopControlDontUnrollMask ? HINT_DONT_UNROLL : HINT_NONE;
}

static ConstructHint selection_hint(uint32_t control)
{
    if (control & SpvSelectionControlFlattenMask)
        return HINT_FLATTEN;
    return control & SpvSelectionControlDontFlattenMask ? HINT_DONT_FLATTEN : HINT_NONE;
}

/* Returns whether it is a real loop. */
static bool begin_loop(Reader *r, Label *header)
{
    Control *c = r->control;
    spv_seek(r, header->merge);
    Label *merge = spv_label(r, 1), *next = spv_label(r, 2);
    uint32_t wishes = spv_word(r, 3);
    spv_require(r, merge != header && merge != next, "the merge block is the header or the continue target");
    bool real = repeats(r, header, next, merge);
    if (real) {
        spv_guard(r);
        Region *loop = NEW(r->arena, Region);
        *loop = (Region){.kind = REGION_LOOP, .label = merge, .hidden = merge->region};
        loop->loop = (Loop){.function = header->function,
                            .call = header->function->call,
                            .header_at = header->at,
                            .merge_at = merge->at,
                            .work_before = r->work};
        spv_push_region(r, loop);
        spv_begin_loop(r, loop, loop_hint(wishes));
        merge->region = loop;
        prepare(r, merge);
        begin_region(r, REGION_BACK_EDGE, header);
        /* A lane that returns leaves in the same iteration, so its result need not go round. */
        spv_clear_variables(r, c->call->call.result);
    } else {
        begin_region(r, REGION_MERGE, merge);
    }
    if (next != header)
        begin_region(r, REGION_MERGE, next);
    return real;
}

void spv_enter(Reader *r, Label *label)
{
    spv_require(
        r, label->visited_in != label->function->call,
        "the control flow is unstructured: a block is reached that is no merge block or continue target");
    label->visited_in = label->function->call;
    PUSH(r->arena, r->visits, (Visit){.idom = label->idom == VISIT_NONE ? VISIT_GLOBALS : label->idom});
    spv_resume_visit(r, r->visits.count - 1);
    bool is_header = opcode_at(r, label->merge) == SpvOpLoopMerge && begin_loop(r, label);
    if (label->phis_end) {
        read_phis(r, label);
        if (!is_header)
            drop_phis(r, label);
    }
    r->block = label;
    r->control->next = label->at + (r->module[label->at] >> SpvWordCountShift);
}

void spv_go_to(Reader *r, Label *label)
{
    if (!label->region) {
        spv_enter(r, label);
        return;
    }
    spv_check_goal(r, label->region);
    spv_send(r, label->region);
}

static void jump(Reader *r, Label *to)
{
    if (to->phis_end)
        spv_guard(r);
    spv_take_edge(r, r->block, to);
    spv_go_to(r, to);
}

void spv_branch(Reader *r)
{
    jump(r, spv_label(r, 1));
}

void spv_unreachable(Reader *r)
{
    spv_send(r, NULL);
}

static bool is_case(const Label *label)
{
    return label->region && label->region->kind == REGION_CASE && !label->region->hidden;
}

/* As spv_end_of(), but it also stops at a block that the same walk has passed. */
static Label *walk_on(Reader *r, Label *label)
{
    uint32_t at = r->at;
    while (label && !label->region && label->walked_in != r->control->walks) {
        label->walked_in = r->control->walks;
        spv_spend(r, 1);
        spv_seek(r, label->merge ? label->merge : label->terminator);
        if (r->opcode == SpvOpBranchConditional) {
            /* One way at least leaves the region. A case that it falls into counts before any other. */
            Label *first = spv_label(r, 2), *second = spv_label(r, 3);
            label = is_case(first) || (!first->region && !is_case(second)) ? first : second;
        } else {
            label = label->merge || r->opcode == SpvOpBranch ? spv_label(r, 1) : NULL;
        }
    }
    spv_seek(r, at);
    return label;
}

Label *spv_end_of(Reader *r, Label *label)
{
    r->control->walks++;
    return walk_on(r, label);
}

Label *spv_begin_selection(Reader *r)
{
    if (opcode_at(r, r->block->merge) != SpvOpSelectionMerge)
        return NULL;
    uint32_t at = r->at;
    spv_seek(r, r->block->merge);
    Label *merge = spv_label(r, 1);
    r->control->hint = selection_hint(spv_word(r, 2));
    begin_region(r, REGION_MERGE, merge);
    spv_seek(r, at);
    return merge;
}

/* One way out of a conditional branch, followed through empty blocks if it then jumps to a goal. */
typedef struct Way {
    const Label *from;
    Label *to;
    Region *goal; /* NULL if `to` is to be translated */
} Way;

static bool is_empty(const Label *label)
{
    return !label->region && !label->has_code && !label->phis_end && !label->merge;
}

static Way follow(Reader *r, Label *target)
{
    enum { MOST_STEPS = 4 };
    Way way = {r->block, target, NULL};
    for (unsigned step = 0; step < MOST_STEPS && is_empty(way.to); step++) {
        spv_seek(r, way.to->terminator);
        if (r->opcode == SpvOpReturn || r->opcode == SpvOpReturnValue)
            return (Way){way.from, way.to, r->control->call};
        if (r->opcode != SpvOpBranch)
            break;
        way = (Way){way.to, spv_label(r, 1), NULL};
    }
    way.goal = way.to->region;
    return way.goal ? way : (Way){r->block, target, NULL};
}

static void take_way(Reader *r, Way way)
{
    if (way.goal == r->control->call) {
        spv_seek(r, way.to->terminator);
        spv_set_result(r);
        return;
    }
    if (way.goal)
        spv_check_goal(r, way.goal);
    spv_take_edge(r, way.from, way.to);
}

static bool only_kills(const Reader *r, const Label *label)
{
    uint32_t opcode = opcode_at(r, label->terminator);
    return is_empty(label) && (opcode == SpvOpKill || opcode == SpvOpTerminateInvocation) &&
           r->shader->interface.stage == STAGE_FRAGMENT;
}

static void split_ways(Reader *r, Value *condition, Label *targets[2], const Label *merge)
{
    Way ways[2] = {follow(r, targets[0]), follow(r, targets[1])};
    unsigned first = 0;
    if (!ways[0].goal && !ways[1].goal) {
        const Label *second_end = spv_end_of(r, targets[1]);
        Label *first_end = walk_on(r, targets[0]);
        /* If only one arm comes to the merge block, it goes second, so that what follows can join it. */
        first = merge && second_end != merge && first_end == merge;
        /* The arms may meet ahead of the merge block. */
        if (first_end && !first_end->region) {
            begin_region(r, REGION_MERGE, first_end);
            for (unsigned i = 0; i < 2; i++)
                ways[i] = follow(r, targets[i]);
        }
    }
    /* Two ways to one goal would both write its phis. */
    if (ways[0].goal && ways[0].goal == ways[1].goal) {
        unsigned longer = targets[0]->region != NULL;
        ways[longer] = (Way){r->block, targets[longer], NULL};
    }
    take_way(r, ways[0]);
    take_way(r, ways[1]);
    if (ways[0].goal || ways[1].goal) {
        spv_split(r, condition, ways[0].goal, ways[1].goal);
        r->block = NULL;
        if (!ways[0].goal || !ways[1].goal)
            spv_enter(r, ways[ways[0].goal != NULL].to);
        return;
    }
    spv_open_if(r, first ? op1(r, IR_NOT, condition) : condition);
    begin_region(r, REGION_FIRST_ARM, NULL)->next = targets[!first];
    spv_enter(r, targets[first]);
}

void spv_branch_conditional(Reader *r)
{
    Value *condition = *spv_vector(r, 1, TYPE_BOOL, 1);
    Label *targets[2] = {spv_label(r, 2), spv_label(r, 3)};
    uint32_t known = known_target(r, condition);
    if (!known) {
        spv_limit_open_ifs(r);
        spv_guard(r);
    }
    /* Where it cannot show, a killed lane simply runs on with the others, as a helper. */
    for (unsigned i = 0; !known && !r->demotion_shows && i < 2; i++) {
        if (only_kills(r, targets[i])) {
            spv_demote_if(r, i ? op1(r, IR_NOT, condition) : condition);
            known = 2 + !i;
        }
    }
    const Label *merge = spv_begin_selection(r);
    if (known) {
        r->control->hint = HINT_NONE;
        jump(r, targets[known - 2]);
    } else {
        split_ways(r, condition, targets, merge);
    }
}

/* With no lane running, ends the innermost region and goes on after it. */
static void end_region(Reader *r)
{
    Control *c = r->control;
    Region *region = c->region;
    r->builder.flags = 0;
    c->hint = HINT_NONE;
    if (region->kind == REGION_LOOP)
        spv_end_loop(r, region);
    bool arrived = region->kind != REGION_FIRST_ARM && spv_arrive(r, region);
    c->region = region->parent;
    if (region->label)
        region->label->region = region->hidden;

    if (region->kind == REGION_FIRST_ARM) {
        spv_begin_second_arm(r, region);
        spv_go_to(r, region->next);
    } else if (region->kind == REGION_CALL) {
        spv_end_call(r, &region->call, arrived);
    } else if (region->kind == REGION_BACK_EDGE) {
        drop_phis(r, region->label);
    } else if (region->kind == REGION_CASE && arrived) {
        spv_begin_case(r, region);
    } else if (arrived) {
        spv_go_to(r, region->label);
    }
    if (region->kind == REGION_MERGE || region->kind == REGION_FIRST_ARM) {
        region->parent = c->spare;
        c->spare = region;
    }
}

void spv_translate_entry(Reader *r, Function *entry)
{
    Control *c = r->control = NEW(r->arena, Control);
    c->flow.count = 1;
    spv_require(r, !entry->parameters.count && entry->result->kind == TYPE_VOID,
                "an entry point has no parameters and no result");
    spv_resume_visit(r, VISIT_GLOBALS);
    spv_begin_call(r, entry);
    c->entry = c->call;
    while (c->region) {
        if (!r->block) {
            end_region(r);
            continue;
        }
        spv_seek(r, c->next);
        if (c->flow.count > 1 && r->block->has_code && r->at != r->block->terminator)
            spv_guard_block(r);
        if (r->notes)
            spv_translate_checked_block(r);
        else
            spv_translate_block(r);
    }
}
