/* Groups of lanes, and the ifs and breaks that keep the waiting ones from running; see control.h. */
#include "spirv/control.h"
#include "spirv/own_variables.h"
#include "spirv/shorthand.h"

/* Beyond this many ifs in a row, one flag stands for them all, so a long list of exits nests no deeper. */
enum { MOST_OPEN_IFS = 12 };

/* Each break gives each variable a phi source. Once a loop has this many of both, it funnels the rest. */
enum { MANY_BREAKS = 4, MANY_EXIT_SOURCES = 4096 };

static Lanes *find(Flow *flow, const Region *goal)
{
    for (unsigned i = 0; i < flow->count; i++) {
        if (flow->groups[i].goal == goal)
            return &flow->groups[i];
    }
    return NULL;
}

static void drop(Flow *flow, Lanes *lanes)
{
    *lanes = flow->groups[--flow->count];
}

/* The mask of a lone group is not kept. */
static Value *mask_of(Reader *r, Flow *flow, const Region *goal)
{
    const Lanes *lanes = find(flow, goal);
    return lanes && flow->count > 1 ? lanes->mask : boolean(r, lanes != NULL);
}

static void join(Reader *r, Flow *flow, Region *goal, Value *mask)
{
    Lanes *lanes = find(flow, goal);
    if (lanes) {
        lanes->mask = op2(r, IR_OR, lanes->mask, mask);
        return;
    }
    spv_require(r, flow->count < MAX_GROUPS, "the control flow is unstructured");
    flow->groups[flow->count++] = (Lanes){goal, mask};
}

static void all_run(Control *c)
{
    c->flow.count = 1;
    c->flow.groups[0].goal = NULL;
}

static bool leaves_loop(const Control *c, const Region *goal)
{
    return goal && goal->depth <= c->loop->depth;
}

/* Whether a break_if may stand within this many open ifs. */
static bool may_break(const Control *c, uint32_t ifs)
{
    return c->loop && c->loop->ifs == ifs && !c->loop->loop.funnels;
}

static void check_nesting(Reader *r)
{
    if (r->control->ifs.count + r->control->loops >= MAX_NESTING)
        spv_fail(r, STATUS_LIMIT, "control flow nests more than %d deep", MAX_NESTING);
}

void spv_open_if(Reader *r, Value *condition)
{
    Control *c = r->control;
    check_nesting(r);
    ir_begin_if(&r->builder, condition, c->hint);
    c->hint = HINT_NONE;
    PUSH(r->arena, c->ifs, (OpenIf){.condition = condition, .other = c->flow});
    all_run(c);
}

static void begin_else(Reader *r)
{
    Control *c = r->control;
    ir_begin_else(&r->builder);
    LAST(c->ifs).in_else = true;
    LAST(c->ifs).other = c->flow;
    all_run(c);
}

static Value *merge_masks(Reader *r, Value *condition, Value *from_then, Value *from_else)
{
    if (!ir_is_const(from_then) || !ir_is_const(from_else) || from_then == from_else)
        return ir_merge(&r->builder, from_then, from_else);
    return ir_const_bits(from_then) ? condition : op1(r, IR_NOT, condition);
}

static void close_if(Reader *r)
{
    Control *c = r->control;
    OpenIf *open = &c->ifs.items[--c->ifs.count];
    spv_spend(r, 1);
    ir_end_if(&r->builder);
    Flow merged = c->flow;
    for (unsigned i = 0; i < open->other.count; i++) {
        if (!find(&merged, open->other.groups[i].goal))
            join(r, &merged, open->other.groups[i].goal, NULL);
    }
    Flow *then = open->in_else ? &open->other : &c->flow,
         *otherwise = open->in_else ? &c->flow : &open->other;
    for (unsigned i = 0; merged.count > 1 && i < merged.count; i++) {
        const Region *goal = merged.groups[i].goal;
        Value *from_then = mask_of(r, then, goal);
        merged.groups[i].mask = merge_masks(r, open->condition, from_then, mask_of(r, otherwise, goal));
    }
    c->flow = merged;
}

void spv_close_ifs(Reader *r, uint32_t keep)
{
    while (r->control->ifs.count > keep)
        close_if(r);
}

static unsigned count_leaving(const Control *c)
{
    unsigned leaving = 0;
    for (unsigned i = 0; i < c->flow.count; i++)
        leaving += leaves_loop(c, c->flow.groups[i].goal);
    return leaving;
}

static void break_out(Reader *r)
{
    Control *c = r->control;
    Builder *b = &r->builder;
    Loop *loop = &c->loop->loop;
    unsigned leaving = count_leaving(c);
    if (!leaving)
        return;
    Flow staying = {0};
    Value *condition = NULL;
    unsigned escaping = 0;
    for (unsigned i = 0; i < c->flow.count; i++) {
        Lanes lanes = c->flow.groups[i];
        if (!leaves_loop(c, lanes.goal)) {
            staying.groups[staying.count++] = lanes;
            continue;
        }
        Value *mask = leaving == c->flow.count ? boolean(r, true) : lanes.mask;
        condition = condition && condition != mask ? op2(r, IR_OR, condition, mask) : mask;
        if (lanes.goal == c->loop) {
            loop->breaks = true;
            continue;
        }
        unsigned escape = lanes.goal == c->entry;
        loop->escapes[escape] = lanes.goal;
        escaping |= 1U << escape;
        ir_variable_write(b, loop->first_escape + escape, leaving == 1 ? boolean(r, true) : lanes.mask);
    }
    ir_break_if(b, condition);
    loop->break_count++;
    loop->funnels = loop->break_count >= MANY_BREAKS &&
                    (uint64_t)loop->break_count * r->live_variables >= MANY_EXIT_SOURCES;
    for (; escaping; escaping &= escaping - 1)
        ir_variable_write(b, loop->first_escape + lowest_bit(escaping), boolean(r, false));
    c->flow = staying;
}

void spv_guard(Reader *r)
{
    Control *c = r->control;
    if (c->flow.count == 1)
        return;
    r->builder.flags = 0;
    if (may_break(c, c->ifs.count))
        break_out(r);
    if (c->flow.count == 1)
        return;
    Lanes *running = find(&c->flow, NULL);
    Value *condition = running->mask;
    drop(&c->flow, running);
    spv_open_if(r, condition);
}

void spv_check_goal(Reader *r, const Region *goal)
{
    const Control *c = r->control;
    spv_require(r, goal->kind != REGION_CASE || goal->choice.open, "the control flow is unstructured");
    spv_require(r, !c->loop || goal->depth >= c->loop->depth || goal->kind == REGION_CALL,
                "the control flow is unstructured: it leaves a loop other than through its merge block");
}

void spv_send(Reader *r, Region *goal)
{
    Flow *flow = &r->control->flow;
    Lanes *running = find(flow, NULL);
    Value *mask = running->mask;
    drop(flow, running);
    if (goal && (flow->count != 1 || flow->groups[0].goal != goal))
        join(r, flow, goal, mask);
    r->block = NULL;
}

void spv_split(Reader *r, Value *condition, Region *if_true, Region *if_false)
{
    Flow *flow = &r->control->flow;
    flow->count = if_true == if_false ? 1 : 2;
    flow->groups[0] = (Lanes){if_true, condition};
    flow->groups[1] = (Lanes){if_false, op1(r, IR_NOT, condition)};
}

void spv_limit_open_ifs(Reader *r)
{
    Control *c = r->control;
    if (c->ifs.count - c->region->ifs > MOST_OPEN_IFS)
        spv_close_ifs(r, c->region->ifs);
}

void spv_guard_block(Reader *r)
{
    Control *c = r->control;
    /* In a nest of guards, each write would take a phi for each level. */
    if (c->loop && c->loop->loop.funnels)
        spv_close_ifs(r, c->region->ifs);
    spv_guard(r);
}

void spv_begin_second_arm(Reader *r, const Region *first_arm)
{
    spv_close_ifs(r, first_arm->ifs);
    begin_else(r);
}

/* Whether the `if` at this depth stands right in the loop, and all these lanes are about to break. */
static bool all_break(const Control *c, uint32_t depth, const Flow *flow)
{
    bool all = may_break(c, depth);
    for (unsigned i = 0; all && i < flow->count; i++)
        all = leaves_loop(c, flow->groups[i].goal);
    return all;
}

bool spv_arrive(Reader *r, Region *region)
{
    Control *c = r->control;
    uint32_t depth = region->ifs;
    while (depth < c->ifs.count && !find(&c->ifs.items[depth].other, region) &&
           !all_break(c, depth, &c->ifs.items[depth].other))
        depth++;
    spv_spend(r, depth - region->ifs);
    if (depth < c->ifs.count) {
        spv_close_ifs(r, depth + 1);
        OpenIf *open = &LAST(c->ifs);
        if (!open->in_else && open->other.count == 1 && open->other.groups[0].goal == region &&
            !find(&c->flow, region) && !all_break(c, depth, &c->flow)) {
            begin_else(r);
            return true;
        }
        close_if(r);
    }
    Lanes *arrived = find(&c->flow, region);
    if (arrived)
        arrived->goal = NULL;
    return arrived != NULL;
}

void spv_begin_loop(Reader *r, Region *region, ConstructHint hint)
{
    Control *c = r->control;
    Builder *b = &r->builder;
    check_nesting(r);
    const Construct *construct = ir_begin_loop(b, hint);
    while (c->loops_by_construct.count <= construct->index)
        PUSH(r->arena, c->loops_by_construct, region);
    region->outer_loop = c->loop;
    region->loop.first_escape = ir_variable_count(b);
    for (unsigned i = 0; i < COUNT_OF(region->loop.escapes); i++)
        ir_variable_write(b, ir_variable_new(b, ir_scalar(1)), boolean(r, false));
    c->loop = region;
    c->loops++;
}

void spv_end_loop(Reader *r, Region *region)
{
    Control *c = r->control;
    Builder *b = &r->builder;
    const Loop *loop = &region->loop;
    spv_close_ifs(r, region->ifs);
    break_out(r);
    /* The builder looks, at each break, at each variable that the loop wrote. */
    spv_spend(r, 1 + MIN(r->live_variables, r->work - loop->work_before) * loop->break_count / 4);
    ir_end_loop(b);
    c->loop = region->outer_loop;
    c->loops--;

    c->flow.count = 0;
    Value *escaped = NULL;
    for (unsigned i = 0; i < COUNT_OF(loop->escapes); i++) {
        if (loop->escapes[i]) {
            Value *mask = ir_variable_read(b, loop->first_escape + i);
            join(r, &c->flow, loop->escapes[i], mask);
            escaped = escaped ? op2(r, IR_OR, escaped, mask) : mask;
        }
        ir_variable_drop(b, loop->first_escape + i);
    }
    if (loop->breaks)
        join(r, &c->flow, region, escaped ? op1(r, IR_NOT, escaped) : NULL);
}

bool spv_loop_writes(Builder *b, const Construct *construct, uint32_t tag)
{
    const Reader *r = (const Reader *)b;
    const Loop *loop = &r->control->loops_by_construct.items[construct->index]->loop;
    const Usage *usage = spv_usage_of_tag(r, tag);
    if (!usage || usage->written_elsewhere)
        return true;
    /* Nothing recurses, so the loop cannot call a function that was already running when it began. */
    if (usage->home != loop->function)
        return usage->home && (!usage->home->call || usage->home->call > loop->call);
    return !loop->function->loops_contiguous ||
           (usage->first_write < loop->merge_at && usage->last_write > loop->header_at);
}
