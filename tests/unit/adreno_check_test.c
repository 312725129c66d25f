/* For each operand limit of Adreno, an instruction that breaks it and a near one that does not. */
#include "adreno/adreno.h"
#include "adreno/backend.h"
#include "ir/text.h"

#include <stdarg.h>

#include <cmocka.h>

typedef struct Case {
    const char *good, *bad, *message;

} Case;

#define CONST(n) #n ":32 {mods=0x10}"
#define RELATIVE(n) #n ":32 {mods=0x50}"
#define A0 "%a {mods=0x80}"
#define SAT " [flags=16]"

static const Case cases[] = {

    {"%x:32:r = add.u %r, %r", "%x:32:r = add.u %r", "number of operands"},
    {"%x:32:r = mad.f32 " CONST(1) ", %r, " CONST(2), "%x:32:r = mad.f32 %r, " CONST(1) ", %r", "of a kind"},
    {"%x:32:r = mad.u24 %s, %r, %r", "%x:32:r = mad.u24 %r, %s, %r", "of a kind"},
    {"%x:32:r = shrm 1:32, %r, 3:32", "%x:32:r = mad.u24 1:32, %r, %r", "of a kind"},
    {"%x:32:r = shlg %s, %r, %r", "%x:32:r = shlg " CONST(1) ", %r, %r", "of a kind"},
    {"%x:32:r = dp4acc %r, %r, %r", "%x:32:r = dp4acc " CONST(1) ", %r, %r", "of a kind"},
    {"%x:32:r = rcp %r", "%x:32:r = rcp " CONST(1), "of a kind"},
    {"%x:32:r = shfl.xor %r, %s", "%x:32:r = shfl.xor %s, %r", "of a kind"},
    {"%x:32:r = ldl %r", "%x:32:r = ldl 0:32", "of a kind"},
    {"stc undef, %s", "stl %r, %s", "of a kind"},
    {"%x:32:r = ldc 0:32, undef, 0:32", "%x:32:r = ldc %s, undef, 0:32", "of a kind"},
    {"kill %p", "kill %h", "of a kind"},
    {"%x:32:shared = add.u %s, %s", "%x:32:shared = add.u %s, %r", "reads a fiber's"},

    {"%x:32:shared = sel.b32 %s, %s, %s", "%x:32:shared = mad.f32 %s, %s, %s", "scalar ALU cannot"},
    {"%x:32:r = add.f %r {mods=2}, %r", "%x:32:r = mad.f32 %r {mods=2}, %r, %r", "modifier"},
    {"%x:32:r = add.f %r {mods=1}, %r", "%x:32:r = and.b %r {mods=1}, %r", "modifier"},
    {"%x:32:r = and.b %h, %h", "%x:32:r = and.b %r, %h", "mixed"},
    {"%x:16:hr = sel.b16 %h, %h, %h", "%x:16:hr = sel.b32 %h, %h, %h", "mixed"},
    {"%x:32:r = add.f %r, 2:32 {mods=0x20}", "%x:32:r = add.f %r, 2:32", "opcode's kind"},
    {"%x:32:r = add.u %r, 511:32", "%x:32:r = add.u %r, 512:32", "out of range"},
    {"%x:32:r = shrm 1:32, %r, 4095:32", "%x:32:r = shrm 1:32, %r, 4096:32", "out of range"},
    {"%x:32:r = add.u " CONST(1) ", 1:32", "%x:32:r = add.u 1:32, 1:32", "two sources"},
    {"%x:32:shared = add.u " CONST(1) ", %s", "%x:32:r = add.u " CONST(1) ", %s", "two sources"},
    {"%x:16:p@1 = and.b %h, %h", "%x:16:p@1 = add.u %h, %h", "writes a predicate"},
    {"%x:16:a@1 = mov %h", "%x:16:a@1 = add.u %h, %h", "writes an address"},
    {"%x:32:r = add.f %r, %r" SAT, "%x:32:r = sel.b32 %r, %r, %r" SAT, "does not saturate"},
    {"%x:32:r = mov " RELATIVE(1) ", " A0, "%x:32:r = mov " RELATIVE(1), "has no a0.x"},
    {"%x:32:r = mad.f32 " RELATIVE(1) ", %r, " CONST(1) ", " A0,
     "%x:32:r = mad.f32 " RELATIVE(1) ", %r, " RELATIVE(1) ", " A0, "two operands are relative"},
    {"%x:32:r = mad.f32 %r, %r, " RELATIVE(1) ", " A0, "%x:32:r = mad.f32 %r, %r, " RELATIVE(0) ", " A0,
     "is a third source"},
};

typedef struct Attempt {
    const char *line;
    const Target *target;
    const char *fault;
} Attempt;

static void check_line(Context *context, void *data)
{
    static const Options options;
    Attempt *attempt = data;
    Buffer text = {.arena = &context->arena};
    buffer_printf(
        &text,
        "shoal-ir 1 machine\nb0:\n%%r:32:r = mov 0:32\n%%h:16:hr = mov 0:16\n%%s:32:shared = mov 0:32\n"
        "%%a:16:a@0 = mov %%h\n%%p:16:p@0 = cmps.s %%r, %%r\n%s\njump\n",
        attempt->line);
    Shader *shader = ir_shader_new(context, &options);
    shader->target = attempt->target;
    ir_parse(shader, text.data, &adreno_machine);
    attempt->fault = adreno_machine.check(shader, shader->first->last->prev);
}

static const char *fault_of(const char *line, unsigned chip)
{
    Context context;
    Attempt attempt = {line, &adreno_targets[chip], NULL};
    context_init(&context, NULL);
    Status status = context_run(&context, check_line, &attempt);
    context_release(&context);
    if (status != STATUS_OK)
        fail_msg("%s: %s", line, context.message);
    return attempt.fault;
}

static void each_limit_is_enforced(void **state)
{
    (void)state;
    for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
        const char *fault = fault_of(c->good, 1);
        if (fault)
            fail_msg("%s: %s", c->good, fault);
        fault = fault_of(c->bad, 1);
        if (!fault || !strstr(fault, c->message))
            fail_msg("%s: %s", c->bad, fault ? fault : "accepted");
    }
}

static void the_a630_lacks_what_the_a660_has(void **state)
{
    (void)state;
    static const char *const lines[] = {"%x:32:r = sad.s32 %r, %r, %r", "%x:32:shared = add.u %s, %s"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_null(fault_of(lines[i], 1));
        assert_non_null(fault_of(lines[i], 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_limit_is_enforced),
                                       cmocka_unit_test(the_a630_lacks_what_the_a660_has)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
