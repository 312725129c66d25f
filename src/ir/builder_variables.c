/* SSA construction for structured code, in the one pass that builds it (Brandis and Mössenböck, "Single-pass
 * generation of static single-assignment form for structured languages", 1994).
 *
 *     x = a;  if (c) { x = b; }  use(x)          if (c) { }  x1 = phi(b, a);  use(x1)
 *
 * Each variable has a current definition. A log of what writes replaced lets an arm or a loop be undone when
 * it closes, so only what it wrote is looked at. A loop's phi is made when a definition from before the loop
 * is first wanted inside it, and removed again if the loop turns out not to change it. The form is pruned as
 * far as ir_variables_drop() tells: a variable that is not live gets no phi. */
#include "ir/appender.h"
#include "ir/structure.h"

/* What a variable holds from some point on. */
typedef struct Definition {
    Value *value;        /* NULL if undefined; it may lie in a construct since closed */
    uint32_t serial;     /* loops with this Construct.index or a higher one need a phi for it */
    uint32_t header_phi; /* 1 + the index of the last such phi in Variables.header_phis, or 0 */
} Definition;

typedef struct Variable {
    Definition current;
    uint32_t logged_in; /* the stretch in which a write needs no more logging */
    uint32_t slot;      /* in Variables.written, if that entry names this variable */
    uint32_t tag;
    Type type;
    uint16_t dropped : 1;
    uint16_t phi_depth : 15; /* 1 + the depth of the outermost open loop that has a phi for it, or 0 */
} Variable;

typedef struct HeaderPhi {
    Definition definition;
    uint32_t loop, variable;
} HeaderPhi;

typedef struct Overwritten {
    Definition definition;
    uint32_t variable;
} Overwritten;

/* What a variable held at the end of an arm or a loop's body. */
typedef struct Written {
    Value *value;
    uint32_t variable;
} Written;

typedef struct OpenArms {
    uint32_t log_start, written_start;
} OpenArms;

typedef struct OpenLoop {
    Construct *construct;
    uint32_t log_start;
    VEC(uint32_t) header_phis;
    VEC(uint32_t) breaks; /* the length of the log at each */
} OpenLoop;

struct Variables {
    VEC(Variable) all;
    uint32_t stretch;     /* changes whenever control flow is added */
    uint32_t loop_serial; /* 1 + the index of the innermost open loop, or 0 */
    VEC(Overwritten) log; /* once for each variable and stretch */
    VEC(Written) written; /* a stack, for the open ifs' first arms and the construct being closed */
    VEC(HeaderPhi) header_phis;
    VEC(OpenArms) ifs;
    VEC(OpenLoop) loops;
};

static Arena *arena_of(const Builder *b)
{
    return &b->shader->context->scratch;
}

static __attribute__((noinline)) Variables *start_variables(Builder *b)
{
    enum { FEW = 32 };
    Variables *s = b->appender->variables = NEW(arena_of(b), Variables);
    s->stretch = 1;
    s->all.items = RAW_ARRAY(arena_of(b), Variable, s->all.capacity = 2 * FEW);
    s->log.items = RAW_ARRAY(arena_of(b), Overwritten, s->log.capacity = FEW);
    s->written.items = RAW_ARRAY(arena_of(b), Written, s->written.capacity = FEW);
    return s;
}

static Variables *variables_of(Builder *b)
{
    return b->appender->variables ? b->appender->variables : start_variables(b);
}

/* A dropped variable still goes round each open loop that read it through a phi. */
static bool is_live(const Variable *v)
{
    return !v->dropped || v->phi_depth;
}

uint32_t ir_variables_new(Builder *b, Type type, uint32_t count, uint32_t tag)
{
    Variables *s = variables_of(b);
    while (count > s->all.capacity - s->all.count)
        s->all.items = vec_grow(arena_of(b), s->all.items, &s->all.capacity, sizeof(Variable));
    uint32_t first = s->all.count;
    s->all.count += count;
    Definition undefined = {.serial = b->shader->construct_count};
    for (Variable *v = s->all.items + first; count--; v++) {
        v->current = undefined;
        v->logged_in = s->stretch;
        v->slot = 0;
        v->tag = tag;
        v->type = type;
        v->dropped = v->phi_depth = 0;
    }
    return first;
}

uint32_t ir_variable_new(Builder *b, Type type)
{
    uint32_t variable = ir_variables_new(b, type, 1, 0);
    b->appender->variables->all.items[variable] = (Variable){.tag = variable, .type = type};
    return variable;
}

uint32_t ir_variable_count(Builder *b)
{
    return variables_of(b)->all.count;
}

void ir_variables_drop(Builder *b, uint32_t first, uint32_t count)
{
    for (Variable *v = b->appender->variables->all.items + first; count--; v++)
        v->dropped = true;
}

static inline void log_write(Builder *b, Variables *s, Variable *v)
{
    PUSH(arena_of(b), s->log, (Overwritten){v->current, (uint32_t)(v - s->all.items)});
    v->logged_in = s->stretch;
    v->current = (Definition){.serial = b->shader->construct_count};
}

static inline void assign(Builder *b, Variables *s, Variable *v, Value *value)
{
    if (v->logged_in != s->stretch)
        log_write(b, s, v);
    v->current.value = value && ir_is_undef(value) ? NULL : value;
}

void ir_variables_write(Builder *b, uint32_t first, uint32_t count, Value *const *values)
{
    Variables *s = b->appender->variables;
    for (Variable *v = s->all.items + first; count--; v++, values++) {
        ENSURE(b->shader->context, !*values || memcmp(&(*values)->type, &v->type, sizeof(Type)) == 0);
        assign(b, s, v, *values);
    }
}

static Value *or_undef(Builder *b, const Variable *v, Value *value)
{
    return value ? value : ir_undef(b, v->type);
}

/* The depth of the outermost open loop that began after the definition. */
static uint32_t first_later_loop(const Variables *s, const Definition *definition)
{
    uint32_t low = 0, high = s->loops.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (s->loops.items[middle].construct->index < definition->serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_header_phi(Builder *b, Variable *v, Definition *entering, uint32_t depth)
{
    Variables *s = b->appender->variables;
    OpenLoop *open = &s->loops.items[depth];
    uint32_t loop = open->construct->index;
    Instr *phi = ir_phi_new(b, open->construct->first, v->type, 2);
    ir_set_phi_src(b, phi, 0, or_undef(b, v, entering->value));
    if (!v->phi_depth || v->phi_depth > depth)
        v->phi_depth = depth + 1;
    entering->header_phi = s->header_phis.count + 1;
    PUSH(arena_of(b), open->header_phis, s->header_phis.count);
    PUSH(arena_of(b), s->header_phis,
         (HeaderPhi){{phi->dests, loop + 1}, loop, (uint32_t)(v - s->all.items)});
}

/* Follows a definition from before the innermost loop through the phis of the loops that may write it. */
static Value *value_in_loops(Builder *b, Variables *s, Variable *v)
{
    Definition *definition = &v->current;
    for (uint32_t depth = first_later_loop(s, definition); definition->serial < s->loop_serial; depth++) {
        const Construct *loop = s->loops.items[depth].construct;
        uint32_t phi = definition->header_phi;
        if (!phi || s->header_phis.items[phi - 1].loop != loop->index) {
            if (b->loop_writes && !b->loop_writes(b, loop, v->tag)) {
                definition->serial = b->shader->construct_count; /* so as not to ask again */
                break;
            }
            add_header_phi(b, v, definition, depth);
            phi = s->header_phis.count;
        }
        definition = &s->header_phis.items[phi - 1].definition;
    }
    return definition->value;
}

/* NULL if it is undefined. */
static inline Value *current_value(Builder *b, Variables *s, Variable *v)
{
    return v->current.serial >= s->loop_serial ? v->current.value : value_in_loops(b, s, v);
}

void ir_variables_read(Builder *b, uint32_t first, uint32_t count, Value **values)
{
    Variables *s = b->appender->variables;
    const Block *here = b->cursor.block;
    for (Variable *v = s->all.items + first; count--; v++) {
        Value *value = or_undef(b, v, current_value(b, s, v));
        const Block *block = value->def->block;
        *values++ = block == here || (block && ir_in_scope(block, here)) ? value : ir_reach(b, value);
    }
}

void variables_enter(Builder *b, Construct *construct)
{
    Variables *s = variables_of(b);
    s->stretch++;
    if (construct->is_loop) {
        PUSH(arena_of(b), s->loops, (OpenLoop){.construct = construct, .log_start = s->log.count});
        s->loop_serial = construct->index + 1;
    } else {
        PUSH(arena_of(b), s->ifs, (OpenArms){s->log.count, s->written.count});
    }
}

/* The variable's entry among those of `written` from `start` on, or NULL. */
static const Written *find_written(const Variables *s, uint32_t start, uint32_t variable)
{
    uint32_t slot = s->all.items[variable].slot;
    bool found = slot >= start && slot < s->written.count && s->written.items[slot].variable == variable;
    return found ? &s->written.items[slot] : NULL;
}

/* Adds to `written` the live variables in the log from `log_start` on. Returns where they start. */
static uint32_t list_written(Builder *b, Variables *s, uint32_t log_start)
{
    uint32_t start = s->written.count;
    for (uint32_t i = log_start; i < s->log.count; i++) {
        uint32_t variable = s->log.items[i].variable;
        Variable *v = &s->all.items[variable];
        if (is_live(v) && !find_written(s, start, variable)) {
            v->slot = s->written.count;
            PUSH(arena_of(b), s->written, (Written){v->current.value, variable});
        }
    }
    return start;
}

static void undo_to(Variables *s, uint32_t log_length)
{
    while (s->log.count > log_length) {
        const Overwritten *last = &s->log.items[--s->log.count];
        s->all.items[last->variable].current = last->definition;
    }
}

void variables_else(Builder *b)
{
    Variables *s = b->appender->variables;
    s->stretch++;
    list_written(b, s, LAST(s->ifs).log_start);
    undo_to(s, LAST(s->ifs).log_start);
}

static void merge_variable(Builder *b, Variables *s, Variable *v, Value *from_then, Value *from_else)
{
    /* With one side undefined, the other is carried out only if it is ever read. It stands for both, but
     * not to the sanitizer, which looks for the path that writes nothing. */
    Value *either = from_then ? from_then : from_else;
    if (either && b->shader->probes) {
        from_then = or_undef(b, v, from_then);
        from_else = or_undef(b, v, from_else);
    }
    assign(b, s, v, from_then && from_else ? ir_merge(b, from_then, from_else) : either);
}

void variables_merge(Builder *b)
{
    Variables *s = b->appender->variables;
    OpenArms open = s->ifs.items[--s->ifs.count];
    s->stretch++;
    uint32_t else_start = list_written(b, s, open.log_start);
    undo_to(s, open.log_start);
    for (uint32_t i = open.written_start; i < else_start; i++) {
        Written then = s->written.items[i];
        Variable *v = &s->all.items[then.variable];
        const Written *other = find_written(s, else_start, then.variable);
        if (is_live(v))
            merge_variable(b, s, v, then.value, other ? other->value : current_value(b, s, v));
    }
    for (uint32_t i = else_start; i < s->written.count; i++) {
        Written other = s->written.items[i];
        Variable *v = &s->all.items[other.variable];
        if (v->logged_in != s->stretch)
            merge_variable(b, s, v, current_value(b, s, v), other.value);
    }
    s->written.count = open.written_start;
}

void variables_break(Builder *b)
{
    Variables *s = b->appender->variables;
    s->stretch++;
    PUSH(arena_of(b), LAST(s->loops).breaks, s->log.count);
}

bool variables_have_break(const Builder *b)
{
    const Variables *s = b->appender->variables;
    ENSURE(b->shader->context, s && s->loops.count);
    return LAST(s->loops).breaks.count;
}

static bool outlives_loop(const Variables *s, const Variable *v)
{
    return !v->dropped || (v->phi_depth && v->phi_depth < s->loops.count);
}

/* Undoes the innermost loop, and returns for each written variable its value at each break. */
static Value **values_at_breaks(Builder *b, Variables *s, uint32_t written_start)
{
    const OpenLoop *open = &LAST(s->loops);
    uint32_t count = s->written.count - written_start, breaks = open->breaks.count;
    Value **values = RAW_ARRAY(arena_of(b), Value *, (size_t)count * breaks);
    for (uint32_t i = breaks; i--;) {
        undo_to(s, open->breaks.items[i]);
        for (uint32_t w = 0; w < count; w++) {
            Variable *v = &s->all.items[s->written.items[written_start + w].variable];
            if (outlives_loop(s, v))
                values[(size_t)w * breaks + i] = current_value(b, s, v);
        }
    }
    undo_to(s, open->log_start);
    return values;
}

static void close_header_phis(Builder *b, Variables *s, uint32_t written_start)
{
    const OpenLoop *open = &LAST(s->loops);
    for (uint32_t i = 0; i < open->header_phis.count; i++) {
        const HeaderPhi *phi = &s->header_phis.items[open->header_phis.items[i]];
        Variable *v = &s->all.items[phi->variable];
        const Written *written = find_written(s, written_start, phi->variable);
        Value *back = written ? written->value : phi->definition.value;
        ir_close_header_phi(b, phi->definition.value->def, or_undef(b, v, back));
        if (v->phi_depth == s->loops.count)
            v->phi_depth = 0;
    }
}

static Value *exit_value(Builder *b, const Variable *v, Value *const *at_break, uint32_t break_count)
{
    uint32_t same = 1;
    while (same < break_count && at_break[same] == at_break[0])
        same++;
    if (same == break_count)
        return at_break[0];
    Instr *phi = ir_phi_new(b, b->cursor.block, v->type, break_count);
    for (uint32_t i = 0; i < break_count; i++)
        ir_set_phi_src(b, phi, i, or_undef(b, v, at_break[i]));
    return phi->dests;
}

void variables_exit(Builder *b)
{
    Variables *s = b->appender->variables;
    s->stretch++;
    uint32_t breaks = LAST(s->loops).breaks.count;
    uint32_t start = list_written(b, s, LAST(s->loops).log_start);
    Value *const *at_break = values_at_breaks(b, s, start);
    close_header_phis(b, s, start);
    s->loops.count--;
    s->loop_serial = s->loops.count ? LAST(s->loops).construct->index + 1 : 0;
    for (uint32_t i = start; i < s->written.count; i++, at_break += breaks) {
        Variable *v = &s->all.items[s->written.items[i].variable];
        if (is_live(v))
            assign(b, s, v, exit_value(b, v, at_break, breaks));
    }
    s->written.count = start;
}
