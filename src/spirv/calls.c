/* Calls, which are inlined as they are met, and the ways out of a function. */
#include "spirv/control.h"
#include "spirv/shorthand.h"

static void bind_parameters(Reader *r, const Function *function)
{
    uint32_t call_at = r->at;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        spv_seek(r, function->parameters.items[i]);
        uint32_t parameter = r->words[2];
        const DataType *type = spv_type(r, 1);
        spv_seek(r, call_at);
        spv_spend(r, 1);
        Id *argument = spv_operand(r, 4 + i);
        spv_require(r, spv_same_shape(r, argument->type, type), "an argument has the wrong type");
        spv_define(r, parameter, argument);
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
    spv_spend(r, sizeof(Region) / sizeof(Value *));
    region->call = (Call){.function = function,
                          .live_variables = r->live_variables.count,
                          .caller = c->call,
                          .block = r->block,
                          .visit = r->visit,
                          .at = r->at,
                          .location = r->builder.location};
    region->call.result = spv_new_variables(r, function->result);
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
    spv_begin_call(r, function);
}

void spv_end_call(Reader *r, const Call *call, bool returns)
{
    Control *c = r->control;
    const DataType *type = call->function->result;
    call->function->call = 0;
    c->call = call->caller;
    if (returns && call->caller) {
        spv_seek(r, call->at);
        spv_resume_visit(r, call->visit);
        r->block = call->block;
        r->builder.location = call->location;
        c->next = call->at + r->length;
        Id result = {.kind = ID_VALUE, .type = spv_type(r, 1), .scalars = spv_new_scalars(r, type)};
        for (uint32_t i = 0; i < type->scalars; i++)
            result.scalars[i] = ir_variable_read(&r->builder, call->result + i);
        spv_define(r, r->words[2], &result);
    }
    while (r->live_variables.count > call->live_variables)
        ir_variable_drop(&r->builder, r->live_variables.items[--r->live_variables.count]);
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
    for (uint32_t i = 0; i < type->scalars; i++)
        ir_variable_write(&r->builder, call->result + i, scalars[i]);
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
