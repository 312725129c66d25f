/* Calls, which are inlined as they are met, and the ways out of a function. */
#include "spirv/control.h"
#include "spirv/instructions.h"
#include "spirv/own_variables.h"
#include "spirv/shorthand.h"

static void bind_parameters(Reader *r, const Function *function)
{
    uint32_t call_at = r->at;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        spv_seek(r, function->parameters.items[i]);
        Id *parameter = &r->ids[r->words[2]];
        const DataType *type = spv_type(r, 1);
        spv_seek(r, call_at);
        const Id *argument = spv_operand(r, 4 + i);
        spv_require(r, spv_same_shape(r, argument->type, type), "an argument has the wrong type");
        parameter->kind = argument->kind;
        parameter->type = argument->type;
        parameter->bits = argument->bits; /* the widest member of its union */
        parameter->decorated |= argument->decorated & DECORATED(NONUNIFORM);
        spv_publish(r, parameter, r->visit);
    }
}

void spv_begin_call(Reader *r, Function *function)
{
    Control *c = r->control;
    spv_require(r, !function->call, "recursion is not allowed");
    if (!function->first)
        spv_fail(r, STATUS_UNSUPPORTED, "the function has no body, and linking is not supported");
    spv_require(r, !function->first->phis_end, "the function's first block has an OpPhi");
    bind_parameters(r, function);
    Region *region = spv_new_region(r, REGION_CALL, NULL);
    spv_spend(r, sizeof(Region) / sizeof(Value *) + function->parameters.count);
    region->call = (Call){.function = function,
                          .live_rows = r->live_rows.count,
                          .start = r->builder.cursor.block,
                          .caller = c->call,
                          .block = r->block,
                          .visit = r->visit,
                          .at = r->at,
                          .location = r->builder.location};
    region->call.result = spv_new_variables(r, function->result, true);
    spv_push_region(r, region);
    c->call = region;
    function->call = ++c->calls;
    function->first->idom = r->visit;
    spv_enter(r, function->first);
}

void spv_call(Reader *r)
{
    Function *function = spv_of_kind(r, 3, ID_FUNCTION)->function;
    spv_require(r, spv_same_shape(r, r->type, function->result), "the result has the wrong type");
    r->result->kind = ID_DECLARED; /* until it returns */
    spv_begin_call(r, function);
}

void spv_end_call(Reader *r, const Call *call, bool returns)
{
    Control *c = r->control;
    call->function->call = 0;
    c->call = call->caller;
    if (returns && call->caller) {
        spv_seek(r, call->at);
        spv_resume_visit(r, call->visit);
        r->block = call->block;
        r->builder.location = call->location;
        c->next = call->at + r->length;
        ir_variables_read(&r->builder, call->result.first, call->result.count, spv_define_value(r));
        for (uint32_t i = 4; i < r->length; i++) {
            if (r->ids[r->words[i]].kind == ID_POINTER)
                spv_count_read(r, &r->ids[r->words[i]]);
        }
    }
    spv_drop_variables(r, call->live_rows);
    if (!call->caller)
        spv_close_ifs(r, 0);
}

void spv_set_result(Reader *r)
{
    const Call *call = &r->control->call->call;
    const DataType *type = call->function->result;
    spv_require(r, (type->kind == TYPE_VOID) == (r->opcode == SpvOpReturn),
                "it does not fit the function's type");
    if (type->kind == TYPE_VOID)
        return;
    Value **scalars = spv_value(r, 1, type);
    spv_spend(r, type->scalars);
    ir_variables_write(&r->builder, call->result.first, call->result.count, scalars);
}

void spv_return(Reader *r)
{
    if (r->opcode == SpvOpReturnValue)
        spv_guard(r);
    spv_set_result(r);
    spv_send(r, r->control->call);
}

void spv_demote_if(Reader *r, Value *condition)
{
    r->shader->interface.flags |= INTERFACE_DISCARDS;
    ir_build(&r->builder, &(InstrTemplate){.op = IR_DEMOTE_IF, .src_count = 1, .srcs = &condition});
}

void spv_demote(Reader *r)
{
    spv_demote_if(r, boolean(r, true));
}

void spv_kill(Reader *r)
{
    spv_guard(r);
    spv_demote(r);
    spv_send(r, r->control->entry);
}

void spv_is_helper(Reader *r)
{
    *spv_vector_result(r, TYPE_BOOL, 1) = spv_built_in(r, SpvBuiltInHelperInvocation, 0);
}
