/* A libFuzzer target for each parser; FUZZ_TARGET in the environment picks one. Any refusal is fine. A crash,
 * a sanitizer's report or an internal error is a finding. tests/fuzz/run builds and starts this. */
#include "api/compile.h"
#include "cli/amber/script.h"
#include "cli/files.h"
#include "cli/sheet.h"
#include "ir/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { GENERATOR_WORD_AT = 8, FUZZ_BYTE_LIMIT = 256 << 20 };

/* The header's generator word means nothing to the reader, so it chooses the target and the options. */
static void fuzz_spirv(Context *context, void *data)
{
    const Buffer *input = data;
    uint64_t choice =
        input->size >= GENERATOR_WORD_AT + 4 ? read_integer(input->data + GENERATOR_WORD_AT, 4) : 0;
    size_t target_count = 0;
    while (target_at(target_count))
        target_count++;
    Job job = {
        .target = target_at((choice & 0xff) % (target_count + 1)),
        .options = {.validate = true,
                    .unoptimized = choice >> 8 & 1,
                    .robust = choice >> 9 & 1,
                    .debug_lines = choice >> 10 & 1,
                    .perf_warnings = true,
                    .max_regs = {choice >> 11 & 1 ? 24 : 0}},
    };
    Build build = compile_spirv(context, &job, input->data, input->size);
    if (job.target)
        build_assembly(&build);
}

static Buffer reprint(Context *context, const char *text)
{
    Job job = {.target = strstr(text, "machine") ? target_named(context, DEFAULT_TARGET) : NULL};
    Buffer printed = {.arena = &context->arena};
    ir_print(compile_parse(context, &job, text), &printed);
    return printed;
}

static void check_round_trip(Context *context, void *data)
{
    const Buffer *printed = data;
    ENSURE(context, strcmp(reprint(context, printed->data).data, printed->data) == 0);
}

static void fuzz_ir(Context *context, void *data)
{
    Buffer printed = reprint(context, ((const Buffer *)data)->data);
    if (context_run(context, check_round_trip, &printed) != STATUS_OK && context->status != STATUS_LIMIT)
        fail(context, STATUS_INTERNAL, "the text does not parse back: %s", context->message);
}

static void fuzz_object(Context *context, void *data)
{
    const Buffer *input = data;
    ObjectView view = view_object(context, input->data, input->size);
    Buffer text = {.arena = &context->arena};
    view.target->family->disassemble(context, view.target, view.wave_size, view.code, view.code_bytes, true,
                                     &text);
}

static void fuzz_csv(Context *context, void *data)
{
    Sheet sheet = sheet_parse(context, "input", clean_text(context, "input", *(Buffer *)data));
    int column = sheet_column(&sheet, "instructions");
    for (uint32_t i = 0; column >= 0 && i < sheet.rows.count; i++)
        sheet_number(context, &sheet, &sheet.rows.items[i], column);
}

static void fuzz_amber(Context *context, void *data)
{
    Buffer text = clean_text(context, "input", *(Buffer *)data);
    /* A script that names a file would have the fuzzer read whatever path it made up. */
    if (!strstr(text.data, "FILE"))
        amber_parse(context, "input", text.data);
}

static const struct {
    const char *name;
    void (*run)(Context *context, void *data);
} targets[] = {
    {"spirv", fuzz_spirv}, {"ir", fuzz_ir}, {"object", fuzz_object}, {"csv", fuzz_csv}, {"amber", fuzz_amber},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    size_t index = 0;
    while (index + 1 < COUNT_OF(targets) && (!name || strcmp(targets[index].name, name) != 0))
        index++;
    /* A block of its own, so that ASan sees a read past the end. */
    Buffer input = {.data = memcpy(calloc(size + 1, 1), data, size), .size = size};
    Context context;
    context_init(&context, NULL);
    context.byte_limit = FUZZ_BYTE_LIMIT;
    if (context_run(&context, targets[index].run, &input) == STATUS_INTERNAL) {
        fprintf(stderr, "internal error: %s\n", context.message);
        abort();
    }
    context_release(&context);
    free(input.data);
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Changed bytes rarely leave a module that gets far, so SPIR-V is mostly changed an operand or an instruction
 * at a time, with words from nearby. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { HEADER_WORDS = 5, MOST_WORDS = 8192, NEARBY = 24, MAGIC = 0x07230203 };
    uint32_t words[MOST_WORDS], starts[MOST_WORDS + 1], count = 0, at = HEADER_WORDS;
    if (size % 4 || size < 4 || size > sizeof(words) || rand_r(&seed) % 8 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    memcpy(words, data, size);
    for (; at < size / 4 && words[at] >> 16; at += words[at] >> 16)
        starts[count++] = at;
    if (words[0] != MAGIC || !count || at != size / 4)
        return LLVMFuzzerMutate(data, size, max_size);
    starts[count] = at;

    uint32_t chosen = rand_r(&seed) % count,
             other = (chosen + count * NEARBY - rand_r(&seed) % NEARBY) % count;
    uint32_t *instr = words + starts[chosen], length = *instr >> 16;
    uint32_t *operand = instr + length - 1 - rand_r(&seed) % MAX(length - 1, 1);
    switch (rand_r(&seed) % 8) {
    case 0:
        words[GENERATOR_WORD_AT / 4] = rand_r(&seed);
        break;
    case 1:
        *instr += rand_r(&seed) % 9 - 4;
        break;
    case 2:
        *operand += rand_r(&seed) % 5 - 2;
        break;
    case 3:
        *operand ^= UINT32_C(1) << rand_r(&seed) % 32;
        break;
    case 4:
        memmove(instr, instr + length, (at - starts[chosen + 1]) * sizeof(*words));
        size -= length * sizeof(*words);
        break;
    default:
        *operand =
            words[starts[other + 1] - 1 - rand_r(&seed) % MAX(starts[other + 1] - starts[other] - 1, 1)];
    }
    memcpy(data, words, size);
    return size;
}
