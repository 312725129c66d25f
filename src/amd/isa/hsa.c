/* The metadata of HSA code objects, version 5, as LLVM's AMDGPUUsage defines it, in the subset of
 * MessagePack that it uses.
 *
 * An argument's name says what it is: "buffer_SET_BINDING_ELEMENT" or "size_SET_BINDING_ELEMENT". In another
 * compiler's kernel the nth pointer is binding n of set 0, and the other arguments are the push constants. */
#include "amd/isa/hsa.h"
#include "support/bits.h"

#include <stdio.h>
#include <stdlib.h>

/* A "fix" tag holds a small value in its low bits. The others are followed by 1, 2, 4 or 8 bytes of it. */
enum {
    FIX_MAP = 0x80,
    FIX_ARRAY = 0x90,
    FIX_STRING = 0xa0,
    NIL = 0xc0,
    TRUE = 0xc3,
    UINT_8 = 0xcc,
    UINT_32 = 0xce,
    UINT_64 = 0xcf,
    STRING_8 = 0xd9,
    STRING_32 = 0xdb,
    ARRAY_16 = 0xdc,
    ARRAY_32 = 0xdd,
    MAP_16 = 0xde,
    MAP_32 = 0xdf,
};

static void put_head(Buffer *out, uint32_t value, unsigned fix, unsigned fix_limit, unsigned wide)
{
    buffer_integer(out, value < fix_limit ? fix + value : wide, 1);
    if (value >= fix_limit)
        buffer_integer(out, __builtin_bswap32(value), 4);
}

static void put_number(Buffer *out, uint32_t value)
{
    put_head(out, value, 0, FIX_MAP, UINT_32);
}

static void put_string(Buffer *out, const char *text)
{
    put_head(out, (uint32_t)strlen(text), FIX_STRING, 32, STRING_32);
    buffer_text(out, text);
}

static void put_map(Buffer *out, uint32_t count)
{
    put_head(out, count, FIX_MAP, 16, MAP_32);
}

static void put_array_entry(Buffer *out, const char *key, uint32_t count)
{
    put_string(out, key);
    put_head(out, count, FIX_ARRAY, 16, ARRAY_32);
}

static void put_number_entry(Buffer *out, const char *key, uint32_t value)
{
    put_string(out, key);
    put_number(out, value);
}

static void put_string_entry(Buffer *out, const char *key, const char *value)
{
    put_string(out, key);
    put_string(out, value);
}

static void put_argument(Buffer *out, const char *name, const char *kind, uint32_t offset, uint32_t size)
{
    bool pointer = !strcmp(kind, "global_buffer");
    put_map(out, 3 + pointer + (name != NULL));
    if (pointer)
        put_string_entry(out, ".address_space", "global");
    if (name)
        put_string_entry(out, ".name", name);
    put_number_entry(out, ".offset", offset);
    put_number_entry(out, ".size", size);
    put_string_entry(out, ".value_kind", kind);
}

static void put_arguments(Buffer *out, const Interface *interface, AmdKernargs layout)
{
    static const char *const counts[] = {"hidden_block_count_x", "hidden_block_count_y",
                                         "hidden_block_count_z"};
    put_array_entry(out, ".args", layout.push_offset / AMD_BUFFER_BYTES * 2 + !!interface->push_bytes + 3);
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Resource *resource = &interface->resources.items[i];
        for (uint32_t element = 0; element < resource->count; element++) {
            char name[48];
            uint32_t offset = resource->offset + element * resource->stride;
            snprintf(name, sizeof(name), "buffer_%u_%u_%u", resource->set, resource->binding, element);
            put_argument(out, name, "global_buffer", offset, 8);
            snprintf(name, sizeof(name), "size_%u_%u_%u", resource->set, resource->binding, element);
            put_argument(out, name, "by_value", offset + 8, 4);
        }
    }
    if (interface->push_bytes)
        put_argument(out, "push_constants", "by_value", layout.push_offset, interface->push_bytes);
    for (unsigned i = 0; i < 3; i++)
        put_argument(out, NULL, counts[i], layout.groups_offset + 4 * i, 4);
}

Buffer hsa_write_metadata(Context *context, const AmdObject *object, const char *descriptor,
                          uint32_t *kernarg_bytes)
{
    Interface interface = object->interface;
    AmdKernargs layout = amd_lay_out_kernargs(context, &interface);
    const uint32_t *size = interface.workgroup_size;
    char target[64];
    snprintf(target, sizeof(target), "amdgcn-amd-amdhsa--%s%s", object->chip->name,
             object->chip->has_xnack ? ":xnack-" : "");

    Buffer out = {.arena = &context->arena};
    put_map(&out, 3);
    put_array_entry(&out, "amdhsa.kernels", 1);
    put_map(&out, 13);
    put_arguments(&out, &interface, layout);
    put_number_entry(&out, ".group_segment_fixed_size", object->launch.lds_bytes);
    put_number_entry(&out, ".kernarg_segment_align", AMD_BUFFER_BYTES);
    put_number_entry(&out, ".kernarg_segment_size", layout.bytes);
    put_number_entry(&out, ".max_flat_workgroup_size", size[0] * size[1] * size[2]);
    put_string_entry(&out, ".name", interface.entry);
    put_number_entry(&out, ".private_segment_fixed_size", object->launch.scratch_bytes);
    put_array_entry(&out, ".reqd_workgroup_size", 3);
    for (unsigned i = 0; i < 3; i++)
        put_number(&out, size[i]);
    put_number_entry(&out, ".sgpr_count", object->sgprs + amd_special_sgprs(object->chip, &object->launch));
    put_string_entry(&out, ".symbol", descriptor);
    put_number_entry(&out, ".uniform_work_group_size", 1);
    put_number_entry(&out, ".vgpr_count", object->vgprs);
    put_number_entry(&out, ".wavefront_size", object->launch.wave_size);
    put_string_entry(&out, "amdhsa.target", target);
    put_array_entry(&out, "amdhsa.version", 2);
    put_number(&out, 1);
    put_number(&out, 2);
    *kernarg_bytes = layout.bytes;
    return out;
}

typedef struct Reader {
    Context *context;
    const uint8_t *next, *end;
    uint32_t pointers, push_bytes; /* of another compiler's arguments so far */
} Reader;

typedef struct Item {
    enum { NUMBER, STRING, ARRAY, MAP } kind;
    uint32_t value; /* or the length */
    const uint8_t *text;
} Item;

static _Noreturn void malformed(Reader *reader)
{
    fail(reader->context, STATUS_INVALID, "the code object's metadata is malformed");
}

static const uint8_t *take_bytes(Reader *reader, size_t count)
{
    if (count > (size_t)(reader->end - reader->next))
        malformed(reader);
    reader->next += count;
    return reader->next - count;
}

static uint32_t take_number(Reader *reader, unsigned bytes)
{
    uint32_t value = 0;
    while (bytes--)
        value = value << 8 | *take_bytes(reader, 1);
    return value;
}

static Item take_item(Reader *reader)
{
    unsigned tag = take_number(reader, 1);
    Item item = {NUMBER, tag, NULL};
    if (tag >= FIX_MAP && tag < FIX_STRING)
        item = (Item){tag < FIX_ARRAY ? MAP : ARRAY, tag % 16, NULL};
    else if (tag >= FIX_STRING && tag < NIL)
        item = (Item){STRING, tag % 32, NULL};
    else if (tag >= UINT_8 && tag <= UINT_64)
        item.value = take_number(reader, 1 << (tag - UINT_8));
    else if (tag >= STRING_8 && tag <= STRING_32)
        item = (Item){STRING, take_number(reader, 1 << (tag - STRING_8)), NULL};
    else if (tag >= ARRAY_16 && tag <= MAP_32)
        item = (Item){tag < MAP_16 ? ARRAY : MAP, take_number(reader, 2 << tag % 2), NULL};
    else if (tag > TRUE)
        malformed(reader);
    if (item.kind == STRING)
        item.text = take_bytes(reader, item.value);
    return item;
}

static uint32_t take(Reader *reader, unsigned kind)
{
    Item item = take_item(reader);
    if (item.kind != kind)
        malformed(reader);
    return item.value;
}

static const char *take_string(Reader *reader)
{
    uint32_t length = take(reader, STRING);
    return arena_string(&reader->context->arena, (const char *)reader->next - length, length);
}

static void skip_value(Reader *reader)
{
    for (uint64_t left = 1; left; left--) {
        Item item = take_item(reader);
        if (item.kind == MAP || item.kind == ARRAY)
            left += (uint64_t)item.value * (item.kind == MAP ? 2 : 1);
    }
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool parse_binding(const char *text, AmdKernarg *arg)
{
    uint32_t numbers[3];
    for (unsigned i = 0; i < 3; i++) {
        char *end;
        if (!text || *text != '_')
            return false;
        numbers[i] = (uint32_t)strtoul(text + 1, &end, 10);
        text = end;
    }
    arg->set = numbers[0];
    arg->binding = numbers[1];
    arg->index = numbers[2];
    return true;
}

static void classify_argument(Reader *reader, const char *name, const char *kind, AmdKernarg *arg)
{
    const char *count = after(kind, "hidden_block_count_"), *size = after(kind, "hidden_group_size_");
    if (!strcmp(kind, "global_buffer")) {
        arg->kind = AMD_KERNARG_POINTER;
        if (!parse_binding(after(name, "buffer"), arg))
            arg->binding = reader->pointers++;
    } else if (!strcmp(kind, "by_value") && parse_binding(after(name, "size"), arg)) {
        arg->kind = AMD_KERNARG_SIZE;
    } else if (!strcmp(kind, "by_value")) {
        arg->kind = AMD_KERNARG_PUSH;
        arg->index = reader->push_bytes;
        reader->push_bytes += arg->size;
    } else if (count || size) {
        arg->kind = count ? AMD_KERNARG_GROUPS : AMD_KERNARG_GROUP_SIZE;
        arg->index = (unsigned)(*(count ? count : size) - 'x') % 3;
    } else if (!strcmp(kind, "hidden_grid_dims")) {
        arg->kind = AMD_KERNARG_DIMENSIONS;
    } else if (after(kind, "hidden_")) {
        arg->kind = AMD_KERNARG_ZERO;
    } else {
        fail(reader->context, STATUS_UNSUPPORTED, "a kernel argument of kind %s", kind);
    }
}

static AmdKernarg read_argument(Reader *reader)
{
    AmdKernarg arg = {0};
    const char *name = "", *kind = "";
    for (uint32_t entries = take(reader, MAP); entries--;) {
        const char *key = take_string(reader);
        if (!strcmp(key, ".name"))
            name = take_string(reader);
        else if (!strcmp(key, ".value_kind"))
            kind = take_string(reader);
        else if (!strcmp(key, ".offset"))
            arg.offset = take(reader, NUMBER);
        else if (!strcmp(key, ".size"))
            arg.size = take(reader, NUMBER);
        else
            skip_value(reader);
    }
    classify_argument(reader, name, kind, &arg);
    return arg;
}

static const char *read_kernel(Reader *reader, AmdObject *object)
{
    const char *descriptor = "";
    for (uint32_t entries = take(reader, MAP); entries--;) {
        const char *key = take_string(reader);
        if (!strcmp(key, ".args")) {
            for (uint32_t count = take(reader, ARRAY); count--;)
                PUSH(&reader->context->arena, object->kernargs, read_argument(reader));
        } else if (!strcmp(key, ".reqd_workgroup_size")) {
            if (take(reader, ARRAY) != 3)
                malformed(reader);
            for (unsigned i = 0; i < 3; i++)
                object->interface.workgroup_size[i] = take(reader, NUMBER);
        } else if (!strcmp(key, ".kernarg_segment_size")) {
            object->kernarg_bytes = take(reader, NUMBER);
        } else if (!strcmp(key, ".name")) {
            object->interface.entry = take_string(reader);
        } else if (!strcmp(key, ".symbol")) {
            descriptor = take_string(reader);
        } else {
            skip_value(reader);
        }
    }
    for (uint32_t i = 0; i < object->kernargs.count; i++)
        if ((uint64_t)object->kernargs.items[i].offset + object->kernargs.items[i].size >
            object->kernarg_bytes)
            malformed(reader);
    return descriptor;
}

const char *hsa_read_metadata(Context *context, const ElfNote *note, AmdObject *object)
{
    Reader reader = {context, note->data, (const uint8_t *)note->data + note->size, 0, 0};
    for (uint32_t entries = take(&reader, MAP); entries--; skip_value(&reader))
        if (!strcmp(take_string(&reader), "amdhsa.kernels") && take(&reader, ARRAY))
            return read_kernel(&reader, object);
    fail(context, STATUS_INVALID, "the code object has no kernel");
}
