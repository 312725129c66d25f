/* The module as a whole: its header, its entry points, and the order in which it is read. */
#include "spirv/reader.h"
#include "spirv/spirv.h"

enum { HEADER_VERSION = 1, HEADER_BOUND = 3 };

static void open_module(Reader *r, const void *bytes, size_t size)
{
    uint32_t magic = 0;
    if (size >= sizeof(magic))
        memcpy(&magic, bytes, sizeof(magic));
    bool swapped = __builtin_bswap32(magic) == SpvMagicNumber;
    spv_require(r, swapped || magic == SpvMagicNumber, "word 0: not SPIR-V: the magic number is missing");
    if (size / 4 > MAX_MODULE_WORDS)
        spv_fail(r, STATUS_LIMIT, "the module has more than %d words", MAX_MODULE_WORDS);
    r->size = (uint32_t)(size / 4);
    if (size % 4 || r->size < HEADER_WORDS)
        spv_fail(r, STATUS_INVALID, "word %u: the module is truncated", r->size);

    uint32_t *words = memcpy(RAW_ARRAY(r->arena, uint32_t, r->size), bytes, size);
    for (uint32_t i = 0; swapped && i < r->size; i++)
        words[i] = __builtin_bswap32(words[i]);
    r->module = words;
    uint32_t major = words[HEADER_VERSION] >> 16, minor = words[HEADER_VERSION] >> 8 & 0xff;
    if (major != 1 || minor > 6)
        spv_fail(r, STATUS_UNSUPPORTED, "word 1: SPIR-V %u.%u is not supported", major, minor);
    r->bound = words[HEADER_BOUND];
    if (r->bound > MAX_ID_BOUND)
        spv_fail(r, STATUS_LIMIT, "word 3: the id bound is above %d", MAX_ID_BOUND);
}

/* Takes up the instruction after the one in hand, or the first. */
static bool advance(Reader *r)
{
    uint32_t at = r->at ? r->at + r->length : HEADER_WORDS;
    if (at == r->size)
        return false;
    spv_seek(r, at);
    spv_require(r, r->length, "the word count is 0");
    spv_require(r, r->length <= r->size - at, "the module is truncated");
    return true;
}

typedef struct EntryPoint {
    const char *name;
    bool supported; /* if not, `stage` means nothing */
    Stage stage;
} EntryPoint;

static bool next_entry_point(Reader *r, EntryPoint *entry)
{
    while (advance(r) && r->opcode != SpvOpFunction) {
        if (r->opcode != SpvOpEntryPoint)
            continue;
        if (++r->entry_points > MAX_ENTRY_POINTS)
            spv_fail(r, STATUS_LIMIT, "the module has more than %d entry points", MAX_ENTRY_POINTS);
        uint32_t model = spv_word(r, 1);
        *entry = (EntryPoint){
            .name = spv_string(r, 3, NULL),
            .supported = model == SpvExecutionModelGLCompute || model == SpvExecutionModelVertex ||
                         model == SpvExecutionModelFragment,
            .stage = model == SpvExecutionModelVertex     ? STAGE_VERTEX
                     : model == SpvExecutionModelFragment ? STAGE_FRAGMENT
                                                          : STAGE_COMPUTE,
        };
        return true;
    }
    r->at = r->entry_points = 0;
    return false;
}

static _Noreturn void fail_listing_entry_points(Reader *r, const char *problem)
{
    enum { MOST_LISTED = 16 };
    Buffer list = {.arena = r->arena};
    EntryPoint entry;
    for (unsigned count = 0; count < MOST_LISTED && next_entry_point(r, &entry); count++)
        buffer_printf(&list, "%s%s (%s)", count ? ", " : "", entry.name,
                      spv_name(r, NAMES_ExecutionModel, r->words[1]));
    r->at = 0;
    spv_require(r, list.size, "the module has no OpEntryPoint");
    spv_fail(r, STATUS_INVALID, "%s; the module has %s", problem, list.data);
}

static void choose_entry_point(Reader *r)
{
    const Options *options = r->shader->options;
    EntryPoint entry, chosen = {0};
    unsigned matches = 0;
    while (next_entry_point(r, &entry)) {
        if ((options->entry && strcmp(options->entry, entry.name) != 0) ||
            (options->has_stage && (!entry.supported || entry.stage != options->stage)))
            continue;
        matches++;
        chosen = entry;
        r->entry_at = r->at;
    }
    if (matches != 1)
        fail_listing_entry_points(r, matches ? "choose one entry point" : "there is no such entry point");
    spv_seek(r, r->entry_at);
    if (!chosen.supported)
        spv_refuse(r, "execution model", NAMES_ExecutionModel, r->words[1]);
    r->entry_id = r->words[2];
    r->shader->interface.entry = chosen.name;
    r->shader->interface.stage = chosen.stage;
    r->shader->interface.workgroup_size[0] = 0;
    r->at = 0;
}

static void read_declarations(Reader *r)
{
    bool seen_function = false;
    while (advance(r)) {
        const Row *row = spv_row(r->opcode);
        if (row && row->flags & ROW_RESULT) {
            Id *id = spv_id(r, spv_word(r, row->flags & ROW_TYPED ? 2 : 1));
            bool announced = id->kind && r->opcode != SpvOpTypePointer;
            spv_require(r, !id->declared && !announced, "its result id is defined twice");
            id->declared = true;
        }
        seen_function |= r->opcode == SpvOpFunction;
        if (r->function || r->opcode == SpvOpFunction) {
            spv_scan(r, row);
            continue;
        }
        if (!row)
            spv_refuse(r, "instruction", NAMES_Op, r->opcode);
        spv_require(r, row->flags & ROW_GLOBAL, "it cannot stand outside a function");
        spv_require(r, !seen_function || row->flags & ROW_BODY, "it cannot follow the functions");
        spv_translate(r, row);
    }
    spv_require(r, !r->function, "the module is truncated");
    spv_finish_scan(r);
}

static void translate_module(Reader *r)
{
    Shader *shader = r->shader;
    choose_entry_point(r);
    r->ids = NEW_ARRAY(r->arena, Id, r->bound);
    r->byte_limit = r->byte_limit ? r->byte_limit : r->context->bytes_held + MAX_GROWTH_BYTES;
    r->builder = ir_builder_append(shader);
    r->builder.loop_writes = spv_loop_writes;
    read_declarations(r);
    spv_finish_modes(r);
    spv_recall_roots(r);

    r->builder.flags = 0;
    r->builder.location = 0;
    spv_begin_ports(r);
    for (uint32_t i = 0; i < r->globals.count; i++) {
        GlobalVariable *variable = r->globals.items[i];
        spv_seek(r, variable->at);
        if (variable->storage == SpvStorageClassPrivate)
            variable->own = spv_new_storage(r, variable->id, variable->type, variable->initializer);
    }
    spv_zero_shared(r);
    spv_seek(r, r->entry_at);
    spv_translate_entry(r, spv_of_kind(r, 2, ID_FUNCTION)->function);

    r->builder.flags = 0;
    spv_finish_ports(r);
    ir_builder_finish(&r->builder);
    spv_finish_resources(r);
    spv_mark_invariant(r);
}

void spirv_read(Shader *shader, const void *bytes, size_t size)
{
    Reader start = {.shader = shader, .context = shader->context, .arena = &shader->context->scratch};
    open_module(&start, bytes, size);
    const Shader empty = *shader;
    for (;;) {
        Reader reader = start;
        translate_module(&reader);
        if (!reader.missed_roots)
            return;
        /* See roots.c. The limits on growth hold for all readings together. */
        start.found_roots = reader.found_roots;
        start.work = reader.work + reader.size + reader.bound;
        start.byte_limit = reader.byte_limit;
        *shader = empty;
        ir_take_body(shader);
    }
}
