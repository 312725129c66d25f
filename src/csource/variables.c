/* The names and types of C variables. The IR does not say which bits are floats; they are declared so where
 * arithmetic suggests it, for the sake of debuggers and the host's optimizer. */
#include "csource/writer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_NAME = 40, LONGEST_VARIABLE = 16 };

/* Keywords, macros, and the functions that the shader's body calls, less any final `f`. */
static const char RESERVED[] =
    " alignas alignof asm auto bool break case ceil char const constexpr continue cos default do double else"
    " enum errno exp2 extern fabs false float floor fma for goto i i386 inline int ldexp linux log2 long"
    " math_errhandling nearbyint nullptr register restrict return short signed sin sizeo sqrt static"
    " static_assert struct switch thread_local true trunc typede typeo typeof_unqual union unix unsigned"
    " void volatile while ";

const char *c_format(const CWriter *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_raw(w->arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_reserved(const CWriter *w, const char *name)
{
    int length = (int)strlen(name);
    bool has_lower = false;
    for (int i = 0; i < length; i++)
        has_lower |= is_lower(name[i]);
    return !has_lower || (length > 2 && !strcmp(name + length - 2, "_t")) || !strncmp(name, "sh_", 3) ||
           !strncmp(name, "shoal_", 6) || !strncmp(name, "atomic_", 7) || !strncmp(name, "memory_", 7) ||
           !strncmp(name, "M_", 2) || (name[0] == 'v' && is_digit(name[1])) ||
           (is_digit(name[length - 1]) && strchr(name, '_')) ||
           (strcmp(name, "i") != 0 &&
            strstr(RESERVED, c_format(w, " %.*s ", length - (name[length - 1] == 'f' && length > 1), name)));
}

/* `taken` is a Bloom filter with one hash: a false alarm only adds a suffix that was not needed. A suffix
 * could make a component's name of `v1`, and a macro of `M_PI`, so such names are dropped. */
static const char *safe_name(const CWriter *w, uint64_t *taken, const char *source, const char *unnamed,
                             uint32_t number)
{
    char name[LONGEST_NAME + 1];
    unsigned length = 0;
    uint32_t hash = 0;
    for (; *source && length < LONGEST_NAME; source++) {
        bool is_letter = is_lower(*source) || (*source >= 'A' && *source <= 'Z');
        if (is_letter || length)
            name[length++] = is_letter || is_digit(*source) ? *source : '_';
        hash = length ? hash * 31 + (uint8_t)name[length - 1] : 0;
    }
    name[length] = '\0';
    hash %= 1U << 16;
    if (!length || bitset_has(taken, hash) || is_reserved(w, name))
        return c_format(w, "%s_%u", length && name[0] != 'v' && name[0] != 'M' ? name : unnamed, number);
    bitset_add(taken, hash);
    return c_format(w, "%s", name);
}

static bool is_used_as_float(const Value *value)
{
    for (const Src *use = value->uses; use; use = use->next_use) {
        IrOp op = use->user->op;
        if (ir_op_is(op, OP_EVALUATES) && ir_takes_float(op, (unsigned)(use - use->user->srcs)))
            return true;
    }
    return false;
}

static bool is_made_float(const CWriter *w, const Value *value)
{
    const Instr *def = value->def;
    if (def->op == IR_SELECT || def->op == IR_COLLECT)
        return bitset_has(w->floats, ir_src(def, MIN(def->src_count - 1, 1))->id) || is_used_as_float(value);
    return ir_generic_ops[def->op].flags & OP_EVALUATES ? ir_gives_float(def->op) : is_used_as_float(value);
}

static void note_local_access(CWriter *w, const Instr *instr)
{
    CLocal *local = &w->locals[instr->imm.local.index];
    const Value *data = instr->op == IR_LOAD_LOCAL ? instr->dests : ir_src(instr, 1);
    local->is_array |= !ir_is_const(ir_src(instr, 0));
    local->is_float |= bitset_has(w->floats, data->id);
}

void c_name_variables(CWriter *w)
{
    Shader *shader = w->shader;
    w->values = NEW_ARRAY(w->arena, const Value *, shader->value_count);
    w->floats = bitset_new(w->arena, shader->value_count);
    w->locals = NEW_ARRAY(w->arena, CLocal, shader->locals.count);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_DESTS (dest, instr) {
                w->values[dest->id] = dest;
                if (dest->type.bits >= 32 && !ir_is_const(dest) && is_made_float(w, dest))
                    bitset_add(w->floats, dest->id);
            }
            if (instr->op == IR_LOAD_LOCAL || instr->op == IR_STORE_LOCAL) {
                note_local_access(w, instr);
                w->locals[instr->imm.local.index].name = "";
            }
        }
    }
    uint64_t *taken = bitset_new(w->arena, 1U << 16);
    const Interface *interface = &shader->interface;
    for (uint32_t i = 0; i < shader->locals.count; i++) {
        w->locals[i].is_array |= shader->locals.items[i].length > LONGEST_VARIABLE;
        if (w->locals[i].name)
            w->locals[i].name = safe_name(w, taken, shader->locals.items[i].name, "r", i);
    }
    w->resources = NEW_ARRAY(w->arena, const char *, interface->resources.count);
    for (uint32_t i = 0; i < interface->resources.count; i++)
        w->resources[i] =
            safe_name(w, taken, interface->resources.items[i].name, "buffer", shader->locals.count + i);
}

const char *c_type(unsigned bits, bool is_float)
{
    if (is_float)
        return bits == 64 ? "double" : "float";
    return bits == 64 ? "uint64_t" : "uint32_t";
}

const char *c_name(const CWriter *w, const Value *value, unsigned component)
{
    return value->type.count > 1 ? c_format(w, "v%u_%u", value->id, component)
                                 : c_format(w, "v%u", value->id);
}

const char *c_element(const CWriter *w, uint32_t local, uint32_t element)
{
    const CLocal *variable = &w->locals[local];
    bool is_scalar = w->shader->locals.items[local].length == 1 && !variable->is_array;
    return is_scalar ? variable->name : c_format(w, "%s[%u]", variable->name, element);
}

const char *c_recast(const CWriter *w, const char *expression, unsigned bits, bool is_float, bool to_float)
{
    return is_float == to_float ? expression
                                : c_format(w, "sh_%s%u(%s)", to_float ? "float" : "bits", bits, expression);
}

const char *c_operand(const CWriter *w, const Value *value, unsigned component, bool as_float)
{
    unsigned bits = value->type.bits;
    if (!ir_is_const(value) && !ir_is_undef(value))
        return c_recast(w, c_name(w, value, component), bits, bitset_has(w->floats, value->id), as_float);
    uint64_t constant =
        ir_is_undef(value) ? 0 : ir_const_bits(value) >> component * bits % 64 & low_mask(bits);
    double number = as_float ? float_decode(constant, bits) : NAN;
    if (isfinite(number) && number == trunc(number) && fabs(number) < 1e6 && !signbit(number))
        return c_format(w, "%u.0%s", (unsigned)number, bits == 32 ? "f" : "");
    const char *narrow = constant > 4096 ? "%#llxu" : "%lluu";
    const char *literal = c_format(w, bits == 64 ? "UINT64_C(%#llx)" : narrow, (unsigned long long)constant);
    return c_recast(w, literal, bits, false, as_float);
}
