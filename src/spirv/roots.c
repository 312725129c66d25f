/* Accesses through a descriptor that is chosen at run time: by a variable pointer, or by an image or a
 * sampler that was stored, selected, returned or passed to a phi.
 *
 * The variable that such a value stands for is its *root*. The value carries the root's number and an index
 * in its array of descriptors, and an access branches among the roots that it may have:
 *
 *     t = c ? day : night;  fetch(t)      if (root == 1) fetch(day) else fetch(night)
 *
 * A loop may make an access before the reader has seen all that goes round it. Then the reader starts again,
 * and knows those roots from the beginning. */
#include "spirv/roots.h"
#include "spirv/control.h"
#include "spirv/shorthand.h"

/* By ids, which outlast a new start. */
typedef struct FoundRoot {
    uint32_t pointer_type; /* 0 for an image or a sampler */
    uint32_t variable;
} FoundRoot;

static void number_root(Reader *r, GlobalVariable *variable)
{
    if (variable->root)
        return;
    if (variable->storage != SpvStorageClassUniformConstant) {
        if (r->buffer_roots == MAX_BUFFER_ROOTS)
            spv_fail(r, STATUS_LIMIT, "variable pointers lead into more than %d buffers", MAX_BUFFER_ROOTS);
        variable->root = ++r->buffer_roots;
    } else {
        variable->root = variable->id;
    }
}

RootSet *spv_roots_of(Reader *r, uint32_t pointer_type)
{
    RootSet **set = pointer_type ? &r->ids[pointer_type].defined_type->roots : &r->handle_roots;
    if (!*set)
        *set = NEW(r->arena, RootSet);
    return *set;
}

static bool insert(Reader *r, RootSet *set, GlobalVariable *variable)
{
    spv_spend(r, 1 + set->variables.count / 8);
    for (uint32_t i = 0; i < set->variables.count; i++) {
        if (set->variables.items[i] == variable)
            return false;
    }
    number_root(r, variable);
    PUSH(r->arena, set->variables, variable);
    return true;
}

static void add_root(Reader *r, uint32_t pointer_type, GlobalVariable *variable)
{
    RootSet *set = spv_roots_of(r, pointer_type);
    if (!insert(r, set, variable))
        return;
    PUSH(r->arena, r->found_roots, (FoundRoot){pointer_type, variable->id});
    r->missed_roots |= set->used_in_loop && r->control->loop;
}

void spv_recall_roots(Reader *r)
{
    for (uint32_t i = 0; i < r->found_roots.count; i++) {
        FoundRoot found = r->found_roots.items[i];
        insert(r, spv_roots_of(r, found.pointer_type), r->ids[found.variable].pointer->global);
    }
}

Value *spv_name_root(Reader *r, const Pointer *pointer, uint32_t pointer_type)
{
    if (!pointer->choice) {
        add_root(r, pointer_type, pointer->global);
        return word(r, pointer->global->root);
    }
    for (uint32_t i = 0; i < pointer->choice->count; i++) {
        if (pointer->choice->roots[i])
            add_root(r, pointer_type, pointer->choice->roots[i]);
    }
    return pointer->choice->number;
}

const RootChoice *spv_choose_among(Reader *r, RootSet *set, Value *number)
{
    RootChoice *choice = RAW_ARRAY(r->arena, RootChoice, 1);
    *choice = (RootChoice){number, set->variables.items, set->variables.count};
    set->used_in_loop |= r->control->loop != NULL;
    return choice;
}

static Pointer pointer_to_root(Reader *r, const Pointer *pointer, GlobalVariable *root)
{
    Pointer one = *pointer;
    one.choice = NULL;
    one.global = root;
    if (!root)
        return one;
    one.space = r->ids[root->id].pointer->space;
    if (one.space == SPACE_IMAGE && !one.texel)
        one.type = root->element;
    if (root->type->kind != TYPE_ARRAY)
        one.base = NULL;
    /* Which member it points into is not known, nor whether the lanes agree on its index. */
    one.decorated |= root->decorations.has | root->type->sharing | DECORATED(NONUNIFORM);
    return one;
}

/* Derivatives need the whole quad, so the lanes with other roots come too, and borrow an index that is valid.
 */
static void visit_with_all_lanes(Reader *r, Pointer one, Value *meant, const RootVisit *visit,
                                 Value **results)
{
    Builder *b = &r->builder;
    Value **own = RAW_ARRAY(r->arena, Value *, visit->result_count);
    ir_begin_if(b, unary(r, IR_VOTE_ANY, meant, 0, 0), HINT_DONT_FLATTEN);
    if (one.base) {
        Value *borrowed = unary(r, IR_REDUCE, choose(r, meant, one.base, word(r, 0)), COMBINE_UMAX, 0);
        one.base = choose(r, meant, one.base, borrowed);
    }
    visit->access(r, &one, own, visit->data);
    for (uint32_t i = 0; i < visit->result_count; i++)
        own[i] = choose(r, meant, own[i], results[i]);
    ir_end_if(b);
    for (uint32_t i = 0; i < visit->result_count; i++)
        results[i] = ir_merge(b, own[i], results[i]);
}

static void visit_with_own_lanes(Reader *r, Pointer one, Value *meant, const RootVisit *visit,
                                 Value **results)
{
    Builder *b = &r->builder;
    Value **own = visit->result_count ? RAW_ARRAY(r->arena, Value *, visit->result_count) : results;
    ir_begin_if(b, meant, HINT_DONT_FLATTEN);
    visit->access(r, &one, own, visit->data);
    ir_end_if(b);
    for (uint32_t i = 0; i < visit->result_count; i++)
        results[i] = ir_merge(b, own[i], results[i]);
}

void spv_visit_roots(Reader *r, const Pointer *pointer, RootVisit visit, Value **results)
{
    const RootChoice *choice = pointer->choice;
    if (!choice) {
        visit.access(r, pointer, results, visit.data);
        return;
    }
    if (choice->count == 1) {
        Pointer one = pointer_to_root(r, pointer, choice->roots[0]);
        visit.access(r, &one, results, visit.data);
        return;
    }
    for (uint32_t i = 0; i < visit.result_count; i++)
        results[i] = ir_const(&r->builder, visit.widths[i], 0);
    for (uint32_t i = 0; i < choice->count; i++) {
        GlobalVariable *root = choice->roots[i];
        spv_spend(r, 1 + visit.result_count);
        Value *meant = op_imm(r, IR_IEQ, choice->number, root ? root->root : 0);
        (visit.needs_quads ? visit_with_all_lanes : visit_with_own_lanes)(
            r, pointer_to_root(r, pointer, root), meant, &visit, results);
    }
}
