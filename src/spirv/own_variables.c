/* Variables that belong to the invocation: Function, Private, Input and Output.
 *
 * A variable is cut into leaves, one for each scalar or vector member, each holding that member of all the
 * elements of the arrays around it. A leaf that is indexed by a non-constant becomes a Local, and any other
 * a builder variable for each scalar. A variable that only ever holds one constant needs neither. */
#include "spirv/shorthand.h"

enum { MOST_VARIABLES_IN_LEAF = 1024, MOST_SELECTED_CONSTANTS = 4 };

typedef enum LeafKind { LEAF_VARIABLES, LEAF_LOCAL, LEAF_CONSTANT, LEAF_INPUT } LeafKind;

typedef struct Leaf {
    uint8_t kind, bits;
    uint32_t length;
    uint32_t
        place; /* the first variable, the Local, or the offset in constant data; NONE until it is needed */
    uint32_t *order; /* constants and inputs: where each scalar is in the whole value */
} Leaf;

struct Storage {
    uint32_t id;
    Leaf *leaves;
    Value **constants;
    const Port *ports;
};

/* Scalars of a leaf from `constant` + `dynamic` * `scale` on. */
typedef struct Place {
    uint32_t leaf, constant, scale;
} Place;

typedef struct Transfer {
    Storage *storage;
    Value *dynamic;
    uint32_t span;
    Value **data; /* NULL to fill in the leaves' `order` instead */
    bool store;
    const SampleSite *site;
} Transfer;

uint32_t spv_new_variable(Reader *r, unsigned bits, const Usage *usage)
{
    uint32_t variable = ir_variable_new(&r->builder, ir_scalar(bits));
    spv_spend(r, 4);
    PUSH(r->arena, r->usages, usage);
    PUSH(r->arena, r->live_variables, variable);
    ir_variable_write(&r->builder, variable, NULL);
    return variable;
}

uint32_t spv_new_variables(Reader *r, const DataType *type)
{
    uint32_t first = r->usages.count;
    const uint8_t *widths = spv_widths(r, type);
    for (uint32_t i = 0; i < type->scalars; i++)
        spv_new_variable(r, widths[i], NULL);
    return first;
}

void spv_clear_variables(Reader *r, uint32_t first, const DataType *type)
{
    spv_spend(r, type->scalars);
    for (uint32_t i = 0; i < type->scalars; i++)
        ir_variable_write(&r->builder, first + i, NULL);
}

/* Those that lie in an array or a matrix start as LEAF_LOCAL. */
static void list_leaves(Reader *r, const DataType *type, Leaf *leaves, uint32_t repeats, LeafKind kind)
{
    spv_spend(r, 1);
    if (type->base) {
        *leaves = (Leaf){.kind = kind, .bits = type->bits, .length = repeats * type->length, .place = NONE};
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        list_leaves(r, type->element, leaves, repeats * type->length, LEAF_LOCAL);
    } else {
        for (uint32_t i = 0; i < type->length; i++)
            list_leaves(r, type->members[i].type, leaves + type->members[i].first_leaf, repeats, kind);
    }
}

static Storage *new_storage(Reader *r, const DataType *type)
{
    if (type->scalars > MAX_LOCAL_SCALARS)
        spv_fail(r, STATUS_LIMIT, "a variable is unsized, or has more than %d scalars", MAX_LOCAL_SCALARS);
    spv_spend(r, type->leaves * 4);
    Storage *storage = NEW(r->arena, Storage);
    storage->leaves = RAW_ARRAY(r->arena, Leaf, type->leaves);
    list_leaves(r, type, storage->leaves, 1, LEAF_VARIABLES);
    return storage;
}

static unsigned stored_bits(const Leaf *leaf)
{
    return leaf->bits == 1 ? 32 : leaf->bits;
}

static Value *scaled(Reader *r, Value *index, uint32_t scale)
{
    if (!index || scale == 1)
        return index ? index : word(r, 0);
    Value *srcs[] = {index, word(r, scale)};
    uint16_t flags = r->shader->options->robust ? 0 : INSTR_NO_WRAP;
    return ir_build(
        &r->builder,
        &(InstrTemplate){.op = IR_IMUL, .type = ir_scalar(32), .flags = flags, .src_count = 2, .srcs = srcs});
}

static void transfer_local(Reader *r, const Transfer *t, Leaf *leaf, Place place, Value **data,
                           uint32_t count)
{
    Shader *shader = r->shader;
    if (leaf->place == NONE) {
        leaf->place = shader->locals.count;
        PUSH(&r->context->arena, shader->locals,
             (Local){spv_name_of(r, t->storage->id), leaf->length, (uint8_t)stored_bits(leaf)});
    }
    Value *srcs[2] = {scaled(r, t->dynamic, place.scale)};
    InstrTemplate tmpl = {.op = t->store ? IR_STORE_LOCAL : IR_LOAD_LOCAL,
                          .spaces = SPACE_LOCAL,
                          .imm.local = {place.constant, leaf->place},
                          .src_count = 1,
                          .srcs = srcs};
    spv_move_vector(r, &tmpl, srcs, ir_vector(leaf->bits, count), data, 1);
}

static void load_constant(Reader *r, const Transfer *t, Leaf *leaf, Place place, Value **data, uint32_t count)
{
    enum { TABLE_ALIGN = 16 };
    Shader *shader = r->shader;
    unsigned bytes = stored_bits(leaf) / 8;
    if (leaf->place == NONE) {
        while (shader->constant_data.count % TABLE_ALIGN)
            PUSH(&r->context->arena, shader->constant_data, 0);
        leaf->place = shader->constant_data.count;
        for (uint32_t i = 0; i < leaf->length * bytes; i++) {
            uint64_t bits = ir_const_bits(t->storage->constants[leaf->order[i / bytes]]);
            PUSH(&r->context->arena, shader->constant_data, (uint8_t)(bits >> i % bytes * 8));
        }
    }
    uint32_t offset = leaf->place + place.constant * bytes;
    Value *srcs[2] = {undefined(r, 32), scaled(r, t->dynamic, place.scale * bytes)};
    InstrTemplate tmpl = {
        .op = IR_LOAD,
        .flags = INSTR_REORDERS | (shader->options->robust ? 0 : INSTR_NO_WRAP),
        .spaces = SPACE_CONSTANT,
        .imm.access = {offset, 1U << lowest_bit(offset | place.scale * bytes | TABLE_ALIGN)},
        .src_count = 2,
        .srcs = srcs};
    spv_move_vector(r, &tmpl, srcs, ir_vector(leaf->bits, count), data, 1);
}

static Value *read_scalar(Reader *r, const Transfer *t, const Leaf *leaf, uint32_t index)
{
    if (leaf->kind == LEAF_VARIABLES)
        return ir_variable_read(&r->builder, leaf->place + index);
    if (leaf->kind == LEAF_CONSTANT)
        return t->storage->constants[leaf->order[index]];
    return spv_read_port(r, &t->storage->ports[leaf->order[index]], leaf->bits, t->site);
}

/* With a dynamic index, this looks at every scalar that it could mean. */
static void transfer_scalar(Reader *r, const Transfer *t, const Leaf *leaf, Place place, Value **datum)
{
    if (!t->dynamic && t->store) {
        ir_variable_write(&r->builder, leaf->place + place.constant, *datum);
        return;
    }
    if (!t->store)
        *datum = read_scalar(r, t, leaf, place.constant);
    for (uint32_t i = !t->store; t->dynamic && i < t->span && place.constant + i * place.scale < leaf->length;
         i++) {
        uint32_t index = place.constant + i * place.scale;
        Value *meant = op_imm(r, IR_IEQ, t->dynamic, i);
        Value *held = read_scalar(r, t, leaf, index);
        spv_spend(r, 1);
        if (t->store)
            ir_variable_write(&r->builder, leaf->place + index, choose(r, meant, *datum, held));
        else
            *datum = choose(r, meant, held, *datum);
    }
}

static void transfer(Reader *r, const Transfer *t, const DataType *type, Place place, uint32_t first)
{
    spv_spend(r, 1);
    if (type->kind == TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->length; i++) {
            const Member *member = &type->members[i];
            Place inner = {place.leaf + member->first_leaf, place.constant, place.scale};
            transfer(r, t, member->type, inner, first + member->first_scalar);
        }
        return;
    }
    place.constant *= type->length;
    place.scale *= type->length;
    Leaf *leaf = &t->storage->leaves[place.leaf];
    if (type->base && leaf->kind == LEAF_LOCAL) {
        transfer_local(r, t, leaf, place, t->data + first, type->length);
    } else if (type->base && leaf->kind == LEAF_CONSTANT && t->dynamic && t->span > MOST_SELECTED_CONSTANTS) {
        load_constant(r, t, leaf, place, t->data + first, type->length);
    } else {
        for (uint32_t i = 0; i < type->length; i++, place.constant++) {
            if (!type->base)
                transfer(r, t, type->element, place, first + i * type->element->scalars);
            else if (!t->data)
                leaf->order[place.constant] = first + i;
            else
                transfer_scalar(r, t, leaf, place, t->data + first + i);
        }
    }
}

void spv_access_own(Reader *r, const Pointer *pointer, Value **data, bool store, const SampleSite *site)
{
    Storage *storage = pointer->own;
    spv_require(r, !store || !storage->ports, "an input cannot be written");
    /* The one store to such a variable is of its constant. */
    if (store && storage->constants)
        return;
    Transfer t = {storage, pointer->dynamic, pointer->span, data, store, site};
    transfer(r, &t, pointer->type, (Place){pointer->leaf, pointer->constant, pointer->scale}, 0);
}

static Storage *new_read_only(Reader *r, const DataType *type, LeafKind kind)
{
    Storage *storage = new_storage(r, type);
    spv_spend(r, type->scalars);
    for (uint32_t i = 0; i < type->leaves; i++) {
        storage->leaves[i].kind = kind;
        storage->leaves[i].order = RAW_ARRAY(r->arena, uint32_t, storage->leaves[i].length);
    }
    transfer(r, &(Transfer){.storage = storage}, type, (Place){0}, 0);
    return storage;
}

Storage *spv_new_input(Reader *r, const DataType *type, const Port *ports)
{
    Storage *storage = new_read_only(r, type, LEAF_INPUT);
    storage->ports = ports;
    return storage;
}

static Id *constant_of_type(Reader *r, uint32_t id, const DataType *type)
{
    Id *constant = spv_constant_id(r, id);
    spv_require(r, spv_same_shape(r, constant->type, type),
                "the variable is given a constant of another type");
    return constant;
}

Storage *spv_new_storage(Reader *r, uint32_t id, const DataType *type, uint32_t initializer)
{
    Usage *usage = r->ids[id].usage;
    bool named = usage && r->shader->options->named_variables && *spv_name_of(r, id);
    if (usage) {
        const Usage *set = spv_usage_set(usage);
        usage->indexed = set->indexed;
        usage->written_elsewhere = set->written_elsewhere;
    }
    if (usage && !named && !usage->written_elsewhere && usage->writes == !initializer &&
        (initializer || usage->stored_constant)) {
        Id *constant = constant_of_type(r, initializer ? initializer : usage->stored_constant, type);
        if (!constant->table) {
            constant->table = new_read_only(r, type, LEAF_CONSTANT);
            constant->table->constants = spv_scalars(r, constant);
        }
        return constant->table;
    }

    Storage *storage = new_storage(r, type);
    storage->id = id;
    for (Leaf *leaf = storage->leaves; leaf < storage->leaves + type->leaves; leaf++) {
        bool indexed = usage && (usage->indexed || leaf->length > MOST_VARIABLES_IN_LEAF);
        if (named || (leaf->kind == LEAF_LOCAL && indexed)) {
            leaf->kind = LEAF_LOCAL;
            continue;
        }
        leaf->kind = LEAF_VARIABLES;
        leaf->place = r->usages.count;
        for (uint32_t i = 0; i < leaf->length; i++)
            spv_new_variable(r, leaf->bits, usage);
    }
    if (initializer) {
        Value **scalars = spv_scalars(r, constant_of_type(r, initializer, type));
        spv_access_own(r, &(Pointer){.type = type, .own = storage}, scalars, true, NULL);
    }
    return storage;
}
