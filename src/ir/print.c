/* IR to text. Values keep their ids, so printing what the parser made of the text gives the same text. */
#include "ir/spelling.h"
#include "ir/text.h"

#include <inttypes.h>

/* Deeper constructs are indented no further, so that the text stays linear in size. */
enum { DEEPEST_INDENT = 16 };

static void print_number(Buffer *text, uint64_t value, Words words)
{
    if (words && value < ir_word_count(words))
        buffer_text(text, words[value]);
    else
        buffer_printf(text, value < 4096 ? "%" PRIu64 : "0x%" PRIx64, value);
}

static void print_string(Buffer *text, const char *string)
{
    buffer_text(text, " \"");
    for (; string && *string; string++) {
        unsigned char byte = (unsigned char)*string;
        buffer_printf(text, byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7f ? "\\%02x" : "%c",
                      byte);
    }
    buffer_text(text, "\"");
}

static void print_record(Buffer *text, const char *keyword, const char *name, const Field *fields,
                         const void *record)
{
    buffer_text(text, keyword);
    if (name)
        print_string(text, name);
    for (const Field *field = fields; field->name; field++) {
        bool shown = field == fields;
        for (unsigned i = 0; i < field->count; i++)
            shown |= ir_field_get(field, record, i) != field->fallback;
        for (unsigned i = 0; shown && i < field->count; i++) {
            buffer_printf(text, i ? "," : " %s=", field->name);
            print_number(text, ir_field_get(field, record, i), field->words);
        }
    }
    buffer_text(text, "\n");
}

static void print_declarations(const Shader *shader, Buffer *text)
{
    const Interface *io = &shader->interface;
    print_record(text, "entry", io->entry ? io->entry : "main", ir_shader_fields, shader);
    for (uint32_t i = 0; i < io->resources.count; i++)
        print_record(text, "resource", io->resources.items[i].name, ir_resource_fields,
                     &io->resources.items[i]);
    for (uint32_t i = 0; i < io->inputs.count; i++)
        print_record(text, "in", io->inputs.items[i].name, ir_varying_fields, &io->inputs.items[i]);
    for (uint32_t i = 0; i < io->outputs.count; i++)
        print_record(text, "out", io->outputs.items[i].name, ir_varying_fields, &io->outputs.items[i]);
    for (uint32_t i = 0; i < io->captures.count; i++)
        print_record(text, "capture", NULL, ir_capture_fields, &io->captures.items[i]);
    for (uint32_t i = 0; i < shader->locals.count; i++)
        print_record(text, "local", shader->locals.items[i].name, ir_local_fields, &shader->locals.items[i]);
    for (uint32_t i = 0; i < shader->constant_data.count; i++) {
        bool ends_line = i % 32 == 31 || i + 1 == shader->constant_data.count;
        buffer_printf(text, "%s%02x%s", i % 32 ? "" : "data ", shader->constant_data.items[i],
                      ends_line ? "\n" : "");
    }
    for (uint32_t i = 0; i < shader->files.count; i++) {
        buffer_text(text, "file");
        print_string(text, shader->files.items[i].name);
        buffer_text(text, "\n");
    }
}

/* A list in brackets, which is left out if nothing is put in it. */
typedef struct List {
    Buffer *text;
    const char *open, *close;
    bool started;
} List;

static Buffer *list_item(List *list)
{
    buffer_text(list->text, list->started ? " " : list->open);
    list->started = true;
    return list->text;
}

static void list_flags(List *list, uint32_t flags, Words words)
{
    for (unsigned bit = 0; words[bit]; bit++) {
        if (flags >> bit & 1)
            buffer_text(list_item(list), words[bit]);
    }
}

static void list_end(const List *list)
{
    buffer_text(list->text, list->started ? list->close : "");
}

static void print_type(Buffer *text, Type type)
{
    if (type.count == 1)
        buffer_printf(text, ":%u", type.bits);
    else
        buffer_printf(text, ":%ux%u", type.count, type.bits);
}

static Type type_of_units(unsigned units)
{
    return units % 2 ? ir_vector(16, units) : ir_vector(32, units / 2);
}

static void print_class(const Shader *shader, Buffer *text, const char *prefix, unsigned cls)
{
    bool known = shader->machine && cls && cls < shader->machine->class_count;
    buffer_printf(text, "%s%s", prefix, known ? shader->machine->classes[cls].name : "none");
}

static void print_register(Buffer *text, unsigned reg)
{
    if (reg != NO_REGISTER)
        buffer_printf(text, "@%u%s", reg / 2, reg % 2 ? ".h" : "");
}

static void print_dest(const Shader *shader, const Value *dest, Buffer *text)
{
    if (shader->allocated) {
        print_class(shader, text, "$", dest->cls);
        print_register(text, dest->reg);
        print_type(text, dest->type);
        return;
    }
    buffer_printf(text, "%%%u", dest->id);
    print_type(text, dest->type);
    if (shader->machine) {
        print_class(shader, text, ":", dest->cls);
        print_register(text, dest->reg);
    }
    List flags = {text, "{", "}", false};
    list_flags(&flags, dest->flags, ir_value_flag_words);
    list_end(&flags);
}

/* What a constant or undefined source holds, for the reader; the parser skips it. */
static void print_remark(const Shader *shader, const Src *src, Buffer *text)
{
    const Value *value = src->value;
    if (ir_is_undef(value))
        buffer_text(text, "(undef)");
    if (!ir_is_const(value))
        return;
    const char *signature = ir_op_info(shader, src->user->op)->signature;
    const char *letters = signature ? strchr(signature, ':') + 1 : "";
    size_t index = (size_t)(src - src->user->srcs);
    bool is_float_width = value->type.bits == 16 || value->type.bits == 32 || value->type.bits == 64;
    buffer_text(text, "(");
    if (index < strlen(letters) && letters[index] == 'f' && value->type.count == 1 && is_float_width) {
        buffer_float(text, float_decode(ir_const_bits(value), value->type.bits));
        buffer_text(text, "f");
    } else {
        print_number(text, ir_const_bits(value), NULL);
    }
    buffer_text(text, ")");
}

static void print_src(const Shader *shader, const Src *src, Buffer *text)
{
    bool has_role = !shader->machine && src->mods && src->mods < ir_word_count(ir_role_words);
    if (has_role)
        buffer_printf(text, "%s=", ir_role_words[src->mods]);
    /* After allocation only the register means anything. */
    if (src->kind == SRC_REGISTER || (src->kind == SRC_VALUE && shader->allocated)) {
        print_class(shader, text, "$", src->cls);
        print_register(text, src->reg);
        print_type(text, type_of_units(src->units));
    } else {
        if (src->kind == SRC_VALUE) {
            buffer_printf(text, "%%%u", src->value->id);
            print_remark(shader, src, text);
        } else {
            if (src->kind == SRC_CONSTANT)
                print_number(text, src->constant, NULL);
            else
                buffer_text(text, "undef");
            if (src->units)
                print_type(text, type_of_units(src->units));
        }
        print_register(text, src->flags & SRC_FIXED ? src->reg : NO_REGISTER);
    }
    List details = {text, "{", "}", false};
    list_flags(&details, src->flags, ir_src_flag_words);
    if (src->mods && !has_role)
        buffer_printf(list_item(&details), "mods=0x%x", src->mods);
    list_end(&details);
}

void ir_print_instr(const Shader *shader, const Instr *instr, Buffer *text)
{
    IR_FOR_DESTS (dest, instr) {
        print_dest(shader, dest, text);
        buffer_text(text, dest + 1 < instr->dests + instr->dest_count ? ", " : " = ");
    }
    buffer_text(text, ir_op_info(shader, instr->op)->name);
    IR_FOR_SRCS (src, instr) {
        buffer_text(text, src == instr->srcs ? " " : ", ");
        print_src(shader, src, text);
    }
    if (instr->op == IR_CONST) {
        buffer_text(text, " ");
        print_number(text, instr->imm.constant.low | (uint64_t)instr->imm.constant.high << 32, NULL);
    }
    List details = {text, " [", "]", false};
    list_flags(&details, instr->spaces, ir_space_words);
    for (unsigned i = instr->op == IR_CONST ? 2 : 0; i < IR_IMMEDIATES; i++) {
        Immediate immediate = ir_immediate(shader, instr->op, i);
        if (instr->imm.words[i] || (immediate.words && immediate.words != ir_hint_words)) {
            buffer_printf(list_item(&details), "%.*s=", immediate.length, immediate.name);
            print_number(text, instr->imm.words[i], immediate.words);
        }
    }
    list_flags(&details, instr->flags, ir_instr_flag_words);
    if (instr->location && instr->location <= shader->locations.count) {
        Location at = shader->locations.items[instr->location - 1];
        buffer_printf(list_item(&details), "source=%u,%u,%u", at.file, at.line, at.column);
    }
    list_end(&details);
}

static void print_blocks(Buffer *text, const char *prefix, const char *key, Block *const *blocks,
                         uint32_t count)
{
    for (uint32_t i = 0; i < count && blocks[i]; i++) {
        buffer_printf(text, i ? "," : " %s%s=", prefix, key);
        buffer_printf(text, "b%u", blocks[i]->index);
    }
}

static void print_edges(Buffer *text, const char *prefix, const Edges *edges)
{
    print_blocks(text, prefix, "from", edges->preds.items, edges->preds.count);
    print_blocks(text, prefix, "to", edges->succs, 2);
}

static bool same_edges(const Edges *a, const Edges *b)
{
    return a->succs[0] == b->succs[0] && a->succs[1] == b->succs[1] && a->preds.count == b->preds.count &&
           (!a->preds.count || memcmp(a->preds.items, b->preds.items, a->preds.count * sizeof(Block *)) == 0);
}

static void print_label(const Shader *shader, const Block *block, Buffer *text)
{
    const Edges *logical = &block->edges[CFG_LOGICAL], *linear = &block->edges[CFG_LINEAR];
    buffer_printf(text, "b%u:", block->index);
    if (!shader->machine) {
        if (block->kind != BLOCK_PLAIN)
            buffer_printf(text, " %s", ir_block_words[block->kind]);
        if (block->kind == BLOCK_HEADER && block->construct && block->construct->hint)
            buffer_printf(text, " hint=%s", ir_hint_words[block->construct->hint]);
        if (logical->preds.count > 1)
            print_blocks(text, "; ", "from", logical->preds.items, logical->preds.count);
        return;
    }
    if (same_edges(logical, linear)) {
        print_edges(text, "", linear);
    } else {
        print_edges(text, "logical_", logical);
        print_edges(text, "linear_", linear);
    }
    if (block->loop_depth)
        buffer_printf(text, " depth=%u", block->loop_depth);
    if (block->flags)
        buffer_printf(text, " flags=0x%x", block->flags);
}

void ir_print(const Shader *shader, Buffer *text)
{
    buffer_printf(text, "shoal-ir %d%s\n", IR_TEXT_VERSION,
                  shader->machine ? " machine ; a debug dump, which only this release can read" : "");
    print_declarations(shader, text);
    int depth = 0;
    IR_FOR_BLOCKS (block, shader) {
        depth += block->kind == BLOCK_THEN || block->kind == BLOCK_HEADER;
        depth -= depth && (block->kind == BLOCK_MERGE || block->kind == BLOCK_EXIT);
        int indent = 2 * MIN(depth, DEEPEST_INDENT);
        buffer_printf(text, "%*s", indent, "");
        print_label(shader, block, text);
        IR_FOR_INSTRS (instr, block) {
            buffer_printf(text, "\n%*s", indent + 2, "");
            ir_print_instr(shader, instr, text);
        }
        buffer_text(text, "\n");
    }
}
