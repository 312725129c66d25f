/* Running one trial on both sides, and comparing all that they leave: every byte of memory, and the outputs.
 */
#include "cli/verify/trial.h"

#include "opt/opt.h"
#include "sim/texel.h"

#include <inttypes.h>

/* Machine code takes several instructions for some of the IR's, and spills. */
enum { MACHINE_STEPS_FACTOR = 64 };

typedef struct Run {
    Trial *trial;
    const Program *program;
    Results *results;
} Run;

static void run_launch(Context *context, void *data)
{
    (void)context;
    const Run *run = data;
    Trial *trial = run->trial;
    const Executor *executor = run->program->executor;
    void *state = executor->begin(&trial->device, run->program, &trial->launch);
    if (run->results == &trial->expected)
        analysis_attach(state, &trial->analysis);
    VertexBatch vertices = trial->vertices;
    FragmentBatch fragments = trial->fragments;
    vertices.outputs = fragments.outputs = run->results->outputs;
    if (vertices.count)
        executor->run_vertices(state, &vertices);
    if (fragments.count)
        executor->run_fragments(state, &fragments);
    for (uint32_t lane = 0; lane < fragments.count; lane++)
        run->results->discarded[lane] =
            fragments.fragments[lane].discarded || !fragments.fragments[lane].coverage;
    for (uint32_t x = 0; x < trial->launch.groups[0] && !trial->lanes; x++) {
        device_reset_steps(&trial->device);
        executor->run_workgroup(state, (uint32_t[3]){x, 0, 0});
    }
}

static void launch(Context *context, void *data)
{
    (void)context;
    device_launch(&((Run *)data)->trial->device, run_launch, data);
}

Status trial_run_reference(Trial *trial, bool inexact)
{
    static const Lowering LACKS_NOTHING;
    Context *context = trial->device.context;
    const Subject *subject = trial->subject;
    const Lowering *lowering = subject->lowering ? subject->lowering : &LACKS_NOTHING;
    Analysis *analysis = &trial->analysis;
    analysis->arena = &context->arena;
    analysis->inexact = inexact;
    analysis->narrows_relaxed = lowering->narrows_relaxed;
    analysis->reduces_angles = lowering->reduce_angles;
    analysis->lacks = lowering->lacks;
    analysis->supply = trial_supply;
    analysis->user = trial;
    analysis->blocks_reached = NEW_ARRAY(&context->arena, bool, subject->shader->block_count);
    trial->device.step_limit = subject->step_limit;
    return context_run(context, launch, &(Run){trial, subject->reference, &trial->expected});
}

Status trial_run_program(Trial *trial, const Program *program)
{
    Context *context = trial->device.context;
    const Memory *memory = &trial->device.memory;
    trial->expected_memory = NEW_ARRAY(&context->arena, uint8_t *, memory->regions.count);
    for (uint32_t i = 0; i < memory->regions.count; i++) {
        const Region *region = &memory->regions.items[i];
        trial->expected_memory[i] =
            memcpy(arena_raw(&context->arena, region->size), region->bytes, region->size);
    }
    analysis_undo_writes(&trial->analysis, &trial->device.memory);
    for (const FeedbackBuffer *buffer = trial->launch.feedback;
         buffer < trial->launch.feedback + FEEDBACK_BUFFERS; buffer++)
        if (buffer->size)
            memset(device_bytes(&trial->device, buffer->address, buffer->size), 0, buffer->size);
    trial->device.step_limit = trial->subject->step_limit * MACHINE_STEPS_FACTOR;
    return context_run(context, launch, &(Run){trial, program, &trial->actual});
}

/* Where the bound is zero and zeros keep their signs, only the same bits agree. */
static bool numbers_agree(const Trial *trial, uint64_t expected, uint64_t actual, unsigned bits, double error)
{
    if (expected == actual || error == UNSPECIFIED)
        return true;
    if (bits < 16 || (error == 0 && !trial->analysis.inexact))
        return false;
    if (error == 0)
        return !((expected | actual) & low_mask(bits - 1));
    double a = float_decode(expected, bits), b = float_decode(actual, bits);
    return fabs(a - b) <= error || (isnan(a) && isnan(b));
}

static bool texels_agree(const Trial *trial, const Format *format, const uint8_t *expected,
                         const uint8_t *actual, float error)
{
    uint32_t a[4], b[4];
    texel_unpack(format, expected, a);
    texel_unpack(format, actual, b);
    bool floating = format->type == FORMAT_SFLOAT || format->type == FORMAT_UFLOAT;
    for (unsigned c = 0; c < format->channel_count; c++) {
        /* Two values that are close may round to neighbouring steps of the format. */
        int bits = format->channels[c].bits;
        double step = floating ? ldexp(fmax(fabsf(f32_from_bits(a[c])), 0x1p-14), bits == 32 ? -23 : 6 - bits)
                               : ldexp(2, -bits + 1);
        if (!numbers_agree(trial, a[c], b[c], 32, error > 0 ? error + step : 0))
            return false;
    }
    return true;
}

static const Format *format_of_region(const Trial *trial, const Region *region)
{
    for (uint32_t i = 0; i < trial->launch.descriptor_count; i++)
        if (trial->launch.descriptors[i].image.address == region->address)
            return format_from_id(trial->launch.descriptors[i].image.format);
    return NULL;
}

static const char *describe(Context *context, const char *place, uint64_t expected, uint64_t actual,
                            unsigned bits, float error)
{
    const char *floats = bits < 16
                             ? ""
                             : format_string(context, " (as floats %.9g and %.9g, allowed error %g)",
                                             float_decode(expected, bits), float_decode(actual, bits), error);
    return format_string(context, "%s: expected 0x%" PRIx64 ", actual 0x%" PRIx64 "%s", place, expected,
                         actual, floats);
}

static const char *region_difference(Trial *trial, const Region *region, const uint8_t *expected)
{
    const Format *format = format_of_region(trial, region);
    for (uint64_t at = memcmp(expected, region->bytes, region->size) ? 0 : region->size; at < region->size;
         at++) {
        if (expected[at] == region->bytes[at])
            continue;
        const Shadow *shadow = analysis_shadow(&trial->analysis, region->bytes + at);
        bool written = shadow && shadow->write.invocation;
        uint64_t start = at - (written ? shadow->position : 0), a = 0, b = 0;
        unsigned size = written ? shadow->size : 1;
        float error = written ? shadow->error : 0;
        if (written && format ? texels_agree(trial, format, expected + start, region->bytes + start, error)
                              : error == UNSPECIFIED)
            continue;
        if (format && size > sizeof(uint32_t)) {
            start = at - at % sizeof(uint32_t);
            size = sizeof(uint32_t);
        }
        size = is_power_of_two(size) ? size : 1;
        memcpy(&a, expected + start, size);
        memcpy(&b, region->bytes + start, size);
        if (format || !numbers_agree(trial, a, b, 8 * size, error))
            return describe(trial->device.context,
                            format_string(trial->device.context, "%s, byte %" PRIu64 "%s", region->name,
                                          start, written ? "" : ", which should not be written"),
                            a, b, 8 * size, error);
    }
    return NULL;
}

static bool is_lost(const Trial *trial, uint32_t lane)
{
    const bool *quad = &trial->analysis.lost[lane & ~3u];
    return trial->fragments.count ? quad[0] || quad[1] || quad[2] || quad[3] : trial->analysis.lost[lane];
}

static const char *lane_difference(const Trial *trial, uint32_t lane)
{
    Context *context = trial->device.context;
    if (trial->expected.discarded[lane] != trial->actual.discarded[lane])
        return format_string(context, "lane %u should %sbe discarded", lane,
                             trial->expected.discarded[lane] ? "" : "not ");
    for (unsigned i = 0; i < SLOT_COUNT * 4 && !trial->expected.discarded[lane]; i++) {
        uint32_t expected = trial->expected.outputs[lane].slots[i / 4][i % 4],
                 actual = trial->actual.outputs[lane].slots[i / 4][i % 4];
        float error = trial->analysis.output_errors[lane][i / 4][i % 4];
        if (!numbers_agree(trial, expected, actual, 32, error))
            return describe(
                context, format_string(context, "lane %u, output slot %u, component %u", lane, i / 4, i % 4),
                expected, actual, 32, error);
    }
    return NULL;
}

/* Captures are copies of outputs, so they have the outputs' bounds. */
static const char *capture_difference(Trial *trial, uint32_t lane)
{
    const Interface *interface = &trial->subject->shader->interface;
    for (uint32_t i = 0; i < interface->captures.count; i++) {
        const Capture *capture = &interface->captures.items[i];
        uint64_t address = trial->launch.feedback[capture->buffer].address +
                           (uint64_t)lane * interface->feedback_strides[capture->buffer] + capture->offset;
        uint32_t expected = trial->expected.outputs[lane].slots[capture->slot][capture->component], actual;
        float error = trial->analysis.output_errors[lane][capture->slot][capture->component];
        memcpy(&actual, device_bytes(&trial->device, address, sizeof(actual)), sizeof(actual));
        if (!numbers_agree(trial, expected, actual, 32, error))
            return describe(trial->device.context,
                            format_string(trial->device.context, "vertex %u, feedback buffer %u, offset %u",
                                          lane, capture->buffer, capture->offset),
                            expected, actual, 32, error);
    }
    return NULL;
}

const char *trial_difference(Trial *trial)
{
    const char *difference = NULL;
    for (uint32_t lane = 0; lane < trial->lanes && !difference; lane++)
        if (!is_lost(trial, lane)) {
            difference = lane_difference(trial, lane);
            difference = difference ? difference : capture_difference(trial, lane);
        }
    const Memory *memory = &trial->device.memory;
    for (uint32_t i = 0; i < memory->regions.count && !difference; i++) {
        bool captures = false;
        for (unsigned buffer = 0; buffer < FEEDBACK_BUFFERS; buffer++)
            captures |= trial->launch.feedback[buffer].address == memory->regions.items[i].address;
        if (!captures)
            difference = region_difference(trial, &memory->regions.items[i], trial->expected_memory[i]);
    }
    return difference;
}
