/* OpSwitch, as a row of tests. A case that ends in a break leaves the rest in its `if`'s other arm, and
 * one that falls through is followed by the next case, which also takes in the lanes that ran it. */
#include "spirv/control.h"
#include "spirv/instructions.h"
#include "spirv/shorthand.h"

typedef struct Switch {
    VEC(Region *) cases;
} Switch;

static Value *matches(Reader *r, const Case *choice, Value *others)
{
    for (uint32_t i = 0; i < choice->literals.count; i++) {
        Value *equal = op_imm(r, IR_IEQ, choice->selector, choice->literals.items[i]);
        others = others ? op2(r, IR_OR, others, equal) : equal;
    }
    return others;
}

static Value *enters(Reader *r, const Case *choice)
{
    Value *fell = choice->from ? choice->from->choice.entered : NULL;
    if (!choice->defaults)
        return matches(r, choice, fell);
    Value *elsewhere = NULL;
    for (uint32_t i = 0; i < choice->defaults->cases.count; i++) {
        const Case *other = &choice->defaults->cases.items[i]->choice;
        elsewhere = other == choice ? elsewhere : matches(r, other, elsewhere);
    }
    Value *own = elsewhere ? op1(r, IR_NOT, elsewhere) : boolean(r, true);
    return fell ? op2(r, IR_OR, fell, own) : own;
}

void spv_begin_case(Reader *r, Region *region)
{
    Case *choice = &region->choice;
    if (choice->falls_to)
        choice->falls_to->choice.open = true;
    if (!choice->is_certain) {
        spv_limit_open_ifs(r);
        spv_guard(r);
        choice->entered = enters(r, choice);
        spv_split(r, choice->entered, NULL, r->control->region);
    }
    spv_go_to(r, region->label);
}

static uint64_t literal_at(Reader *r, uint32_t operand, unsigned bits)
{
    return (r->words[operand] | (bits == 64 ? (uint64_t)r->words[operand + 1] << 32 : 0)) & low_mask(bits);
}

static Region *case_at(Reader *r, Switch *all, Label *label, Value *selector)
{
    if (label->region && label->region->kind == REGION_CASE && !label->region->parent)
        return label->region;
    if (!ir_is_const(selector))
        spv_take_edge(r, r->block, label);
    if (label->region)
        spv_check_goal(r, label->region);
    Region *region = spv_new_region(r, REGION_CASE, label);
    region->choice = (Case){.selector = selector};
    PUSH(r->arena, all->cases, region);
    return region;
}

static void find_fall_throughs(Reader *r, const Switch *all)
{
    for (uint32_t i = 0; i < all->cases.count; i++) {
        Region *region = all->cases.items[i];
        if (region->hidden)
            continue;
        region->label->region = NULL;
        const Label *end = spv_end_of(r, region->label);
        region->label->region = region;
        Region *next = end ? end->region : NULL;
        if (!next || next->kind != REGION_CASE || next->parent || next->hidden)
            continue;
        spv_require(r, !next->choice.from, "the control flow is unstructured: two cases fall through to one");
        region->choice.falls_to = next;
        next->choice.from = region;
    }
}

/* Regions are pushed last first. Returns how many. */
static uint32_t push_chain(Reader *r, Region *last)
{
    uint32_t count = 0;
    for (; last; last = last->choice.from, count++)
        spv_push_region(r, last);
    return count;
}

/* The default's chain goes last, where it needs no test. */
static void push_all(Reader *r, const Switch *all, Region *last)
{
    last->choice.is_certain = true;
    uint32_t pushed = push_chain(r, last);
    for (uint32_t i = all->cases.count; i--;) {
        Region *region = all->cases.items[i];
        pushed += region != last && !region->choice.falls_to ? push_chain(r, region) : 0;
    }
    spv_require(r, pushed == all->cases.count,
                "the control flow is unstructured: cases fall through in a circle");
}

/* With a constant selector, only one case and those that it falls through to are translated. */
static void push_known(Reader *r, Region *first, Region *last)
{
    spv_take_edge(r, r->block, first->label);
    first->choice.from = NULL;
    for (Region *region = first; region; region = region->choice.falls_to)
        region->choice.is_certain = true;
    push_chain(r, last);
}

static void dispatch(Reader *r, Value *selector, uint32_t step)
{
    Switch *all = NEW(r->arena, Switch);
    Region *known = NULL;
    for (uint32_t i = 3; i < r->length; i += step) {
        Region *region = case_at(r, all, spv_label(r, i + step - 1), selector);
        uint64_t literal = literal_at(r, i, selector->type.bits);
        PUSH(r->arena, region->choice.literals, literal);
        if (ir_is_const(selector) && literal == ir_const_bits(selector))
            known = region;
    }
    Region *fallback = case_at(r, all, spv_label(r, 2), selector);
    fallback->choice.defaults = all;
    find_fall_throughs(r, all);

    Region *first = known ? known : fallback, *last = first;
    for (uint32_t i = 0; last->choice.falls_to && i < all->cases.count; i++)
        last = last->choice.falls_to;
    spv_require(r, !last->choice.falls_to,
                "the control flow is unstructured: cases fall through in a circle");
    if (ir_is_const(selector))
        push_known(r, first, last);
    else
        push_all(r, all, last);
    /* A target that already ends a region is reached through it, and a case left out is not reached. */
    for (uint32_t i = 0; i < all->cases.count; i++) {
        Region *region = all->cases.items[i];
        if (region->hidden || !region->parent)
            region->label->region = region->hidden;
    }
    spv_send(r, r->control->region);
}

void spv_switch(Reader *r)
{
    Value *selector = *spv_vector(r, 1, TYPE_INT, 1);
    uint32_t step = selector->type.bits == 64 ? 3 : 2;
    Label *fallback = spv_label(r, 2);
    spv_require(r, (r->length - 3) % step == 0, "a case lacks its label");
    spv_spend(r, r->length * 4);
    spv_limit_open_ifs(r);
    spv_guard(r);
    spv_require(r, spv_begin_selection(r), "the control flow is unstructured: it has no OpSelectionMerge");
    if (r->length > 3) {
        dispatch(r, selector, step);
        return;
    }
    spv_take_edge(r, r->block, fallback);
    spv_go_to(r, fallback);
}
