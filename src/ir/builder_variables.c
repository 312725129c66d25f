/* SSA construction for structured code, as it is built.
 *
 * Each variable has a current definition, and a log of what writes replaced lets an arm or a loop be
 * undone when it closes; only what it wrote is looked at. A loop's phi is made when a definition from
 * before the loop is first wanted inside it, and removed again if the loop turns out not to change it. */
#include "ir/appender.h"

static Arena *arena_of(const Builder *b)
{
    return &b->shader->context->scratch;
}

static Definition *new_definition(Builder *b, Value *value, uint32_t serial)
{
    Definition *definition = RAW_ARRAY(arena_of(b), Definition, 1);
    *definition = (Definition){.value = value, .serial = serial};
    return definition;
}

uint32_t ir_variable_new(Builder *b, Type type)
{
    Appender *a = b->appender;
    PUSH(arena_of(b), a->variables, (Variable){.current = new_definition(b, NULL, 0), .type = type});
    return a->variables.count - 1;
}

void ir_variable_drop(Builder *b, uint32_t variable)
{
    b->appender->variables.items[variable].dropped = true;
}

void ir_variable_write(Builder *b, uint32_t variable, Value *value)
{
    Appender *a = b->appender;
    Variable *v = &a->variables.items[variable];
    ENSURE(b->shader->context, !value || ir_same_type(value->type, v->type));
    value = value && ir_is_undef(value) ? NULL : value;
    if (v->logged_in == a->stretch) {
        v->current->value = value;
        return;
    }
    v->logged_in = a->stretch;
    PUSH(arena_of(b), a->log, (Binding){variable, v->current});
    v->current = new_definition(b, value, b->shader->construct_count);
}

static Value *or_undef(Builder *b, uint32_t variable, Value *value)
{
    return value ? value : ir_undef(b, b->appender->variables.items[variable].type);
}

/* What the variable holds inside the open loops, or NULL if it is undefined. */
static Value *current_value(Builder *b, uint32_t variable)
{
    Appender *a = b->appender;
    const Variable *v = &a->variables.items[variable];
    Definition *definition = v->current;
    uint32_t depth = a->loops.count;
    while (depth && a->loops.items[depth - 1].construct->index >= definition->serial)
        depth--;
    for (; depth < a->loops.count; depth++, definition = definition->inner) {
        OpenConstruct *open = &a->loops.items[depth];
        Construct *loop = open->construct;
        if (definition->inner_loop == loop)
            continue;
        if (b->loop_writes && !b->loop_writes(b, loop, variable))
            break;
        Instr *phi = ir_phi_new(b, loop->first, v->type, 2);
        ir_set_phi_src(b, phi, 0, or_undef(b, variable, definition->value));
        definition->inner_loop = loop;
        definition->inner = new_definition(b, phi->dests, loop->index + 1);
        PUSH(arena_of(b), open->bindings, (Binding){variable, definition->inner});
    }
    return definition->value;
}

Value *ir_variable_read(Builder *b, uint32_t variable)
{
    return ir_reach(b, or_undef(b, variable, current_value(b, variable)));
}

void variables_enter(Builder *b, Construct *construct)
{
    Appender *a = b->appender;
    OpenConstruct open = {.construct = construct, .log_start = a->log.count};
    if (construct->is_loop)
        PUSH(arena_of(b), a->loops, open);
    else
        PUSH(arena_of(b), a->ifs, open);
}

/* The variables written since `log_start`, with what they hold now. Each gets `seen_in` for this stretch. */
static Bindings written_since(Builder *b, uint32_t log_start)
{
    Appender *a = b->appender;
    Bindings written = {0};
    for (uint32_t i = log_start; i < a->log.count; i++) {
        uint32_t variable = a->log.items[i].variable;
        Variable *v = &a->variables.items[variable];
        if (v->seen_in != a->stretch && !v->dropped)
            PUSH(arena_of(b), written, (Binding){variable, v->current});
        v->seen_in = a->stretch;
        v->saved = v->current;
    }
    return written;
}

static void undo_to(Appender *a, uint32_t log_length)
{
    while (a->log.count > log_length) {
        Binding replaced = a->log.items[--a->log.count];
        a->variables.items[replaced.variable].current = replaced.definition;
    }
}

void variables_else(Builder *b)
{
    OpenConstruct *open = &LAST(b->appender->ifs);
    open->bindings = written_since(b, open->log_start);
    undo_to(b->appender, open->log_start);
}

static void merge_variable(Builder *b, uint32_t variable, Value *from_then, Value *from_else)
{
    /* With one side undefined, the other is carried out only if it is ever read. */
    Value *either = from_then ? from_then : from_else;
    ir_variable_write(b, variable, from_then && from_else ? ir_merge(b, from_then, from_else) : either);
}

void variables_merge(Builder *b)
{
    Appender *a = b->appender;
    OpenConstruct open = a->ifs.items[--a->ifs.count];
    Bindings in_else = written_since(b, open.log_start);
    undo_to(a, open.log_start);
    for (uint32_t i = 0; i < open.bindings.count; i++) {
        Binding then = open.bindings.items[i];
        const Variable *v = &a->variables.items[then.variable];
        if (!v->dropped)
            merge_variable(b, then.variable, then.definition->value,
                           v->seen_in == a->stretch ? v->saved->value : current_value(b, then.variable));
    }
    for (uint32_t i = 0; i < in_else.count; i++) {
        Binding other = in_else.items[i];
        if (a->variables.items[other.variable].logged_in != a->stretch)
            merge_variable(b, other.variable, current_value(b, other.variable), other.definition->value);
    }
}

void variables_break(Builder *b)
{
    PUSH(arena_of(b), LAST(b->appender->loops).breaks, b->appender->log.count);
}

static Value *exit_value(Builder *b, uint32_t variable, Value **at_break, uint32_t break_count)
{
    uint32_t same = 1;
    while (same < break_count && at_break[same] == at_break[0])
        same++;
    if (same == break_count)
        return at_break[0];
    Instr *phi = ir_phi_new(b, b->cursor.block, b->appender->variables.items[variable].type, break_count);
    for (uint32_t i = 0; i < break_count; i++)
        ir_set_phi_src(b, phi, i, or_undef(b, variable, at_break[i]));
    return phi->dests;
}

void variables_exit(Builder *b)
{
    Appender *a = b->appender;
    OpenConstruct *open = &LAST(a->loops);
    Bindings written = written_since(b, open->log_start);
    uint32_t break_count = open->breaks.count;
    Value **at_break = RAW_ARRAY(arena_of(b), Value *, (size_t)written.count * break_count);
    for (uint32_t i = break_count; i--;) {
        undo_to(a, open->breaks.items[i]);
        for (uint32_t w = 0; w < written.count; w++)
            at_break[(size_t)w * break_count + i] = current_value(b, written.items[w].variable);
    }
    undo_to(a, open->log_start);

    for (uint32_t i = 0; i < open->bindings.count; i++) {
        Binding header = open->bindings.items[i];
        const Variable *v = &a->variables.items[header.variable];
        Value *back = v->seen_in == a->stretch ? v->saved->value : header.definition->value;
        ir_close_header_phi(b, header.definition->value->def, or_undef(b, header.variable, back));
    }
    a->loops.count--;
    for (uint32_t w = 0; w < written.count; w++) {
        uint32_t variable = written.items[w].variable;
        ir_variable_write(b, variable,
                          exit_value(b, variable, &at_break[(size_t)w * break_count], break_count));
    }
}
