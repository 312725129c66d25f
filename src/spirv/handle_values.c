/* Images and samplers as values, which they become only when stored, selected, returned or passed to a phi.
 * Vulkan forbids that, but HLSL allows it, and its front ends leave what their optimizer cannot remove.
 *
 * An image or a sampler is two scalars: the number of its root (see roots.c), and its index. A sampled image
 * has two more for its sampler, whose root is 0 if the image's descriptor holds it. */
#include "spirv/control.h"
#include "spirv/roots.h"
#include "spirv/shorthand.h"

enum { ROOT, INDEX, SAMPLER };
enum { MOST_TRACED_VALUES = 256 };

static void name_handle(Reader *r, const Pointer *handle, Value **scalars)
{
    scalars[ROOT] = handle ? spv_name_root(r, handle, 0) : word(r, 0);
    scalars[INDEX] = handle && handle->base ? handle->base : word(r, 0);
}

void spv_handle_scalars(Reader *r, const DataType *type, const Pointer *handle, Value **scalars)
{
    name_handle(r, handle, scalars);
    if (type->kind == TYPE_SAMPLED_IMAGE)
        name_handle(r, handle->sampler, scalars + SAMPLER);
}

typedef struct Trace {
    Value *values[MOST_TRACED_VALUES];
    uint32_t count;
} Trace;

static bool add_to_trace(Trace *trace, Value *value)
{
    for (uint32_t i = 0; i < trace->count; i++) {
        if (trace->values[i] == value)
            return true;
    }
    if (!value || trace->count == MOST_TRACED_VALUES)
        return false;
    trace->values[trace->count++] = value;
    return true;
}

/* Follows a root's number back through selects and phis. Returns whether they all end in constants: not so
 * for the phi of a loop that is still open, or an array's element. */
static bool trace_number(Reader *r, Trace *trace, Value *number)
{
    trace->count = 0;
    add_to_trace(trace, ir_reach(&r->builder, number));
    for (uint32_t i = 0; i < trace->count; i++) {
        const Instr *def = trace->values[i]->def;
        spv_spend(r, 1 + def->src_count);
        if (def->op != IR_CONST && def->op != IR_UNDEF && def->op != IR_PHI && def->op != IR_SELECT)
            return false;
        for (uint32_t k = def->op == IR_SELECT; k < def->src_count; k++) {
            if (!add_to_trace(trace, ir_src(def, k)))
                return false;
        }
    }
    return true;
}

static bool is_traced(const Trace *trace, uint32_t number)
{
    for (uint32_t i = 0; i < trace->count; i++) {
        if (ir_is_const(trace->values[i]) && ir_const_bits(trace->values[i]) == number)
            return true;
    }
    return false;
}

/* Front ends declare one kind of image several times, with and without a format or depth. */
static bool may_stand_for(const DataType *declared, const DataType *wanted)
{
    if (wanted->kind == TYPE_SAMPLER || declared->kind == TYPE_SAMPLER)
        return declared->kind == wanted->kind;
    const DataType *a = spv_image_type(declared), *b = spv_image_type(wanted);
    return a->dim == b->dim && a->arrayed == b->arrayed && a->is_storage == b->is_storage &&
           a->is_attachment == b->is_attachment && (a->number == NUMBER_FLOAT) == (b->number == NUMBER_FLOAT);
}

static Pointer *find_handle(Reader *r, const DataType *type, Value *const *scalars, bool may_be_absent)
{
    Trace trace;
    bool traced = trace_number(r, &trace, scalars[ROOT]);
    RootSet found = {0}, *all = spv_roots_of(r, 0);
    all->used_in_loop |= !traced && r->control->loop;
    spv_spend(r, 4 + all->variables.count);
    if (may_be_absent && (!traced || is_traced(&trace, 0)))
        PUSH(r->arena, found.variables, NULL);
    for (uint32_t i = 0; i < all->variables.count; i++) {
        GlobalVariable *root = all->variables.items[i];
        if (traced && !is_traced(&trace, root->root))
            continue;
        if (may_stand_for(root->element, type))
            PUSH(r->arena, found.variables, root);
        else
            spv_require(r, !traced, "an image or a sampler is used as one of another type");
    }
    Pointer *handle = NEW(r->arena, Pointer);
    *handle = (Pointer){.type = type, .space = SPACE_IMAGE, .base = scalars[INDEX]};
    handle->choice = spv_choose_among(r, &found, scalars[ROOT]);
    return handle;
}

Pointer *spv_handle_from_scalars(Reader *r, const DataType *type, Value *const *scalars)
{
    static const DataType sampler = {.kind = TYPE_SAMPLER};
    Pointer *handle = find_handle(r, type, scalars, false);
    if (type->kind == TYPE_SAMPLED_IMAGE)
        handle->sampler = find_handle(r, &sampler, scalars + SAMPLER, true);
    return handle;
}
