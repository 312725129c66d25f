/* Accesses out of bounds. One that has been reported is left out, and reads zero, so that it causes no other
 * bug. */
#include "sim/interpreter/check/check.h"
#include "sim/interpreter/check/hooks.h"
#include "support/formats.h"

#include <inttypes.h>

static bool is_reported(const IrWave *wave, const Instr *instr, uint32_t lane)
{
    return has_lane(wave->helpers, lane) || !is_new_bug(wave, BUG_OUT_OF_BOUNDS, instr, NULL);
}

/* The last element of an unsized array may lack its padding, so it counts if it starts within the buffer. */
static uint64_t length_for_lane(const IrWave *wave, const Instr *instr, const IndexedArray *array,
                                uint32_t lane)
{
    if (array->length)
        return array->length;
    uint32_t size = (uint32_t)source_cells(wave, instr, 1)[lane].bits;
    return divide_up(size - MIN(size, array->offset), MAX(array->stride, 1));
}

/* To index an array that is no variable, glslang copies it to one named indexable. */
static const char *array_name(const IrWave *wave, const IndexedArray *array)
{
    if (strcmp(array->name, "indexable") == 0)
        return "a constant or temporary array";
    return *array->name ? check_text(wave, "'%s'", array->name) : "a vector";
}

void check_index(IrWave *wave, const Instr *instr)
{
    const IndexedArray *array = &wave->interpreter->shader->probes->arrays.items[instr->imm.probe.index];
    const LaneCell *indices = source_cells(wave, instr, 0);
    bool is_robust = instr->src_count == 3;
    FOR_ACTIVE (lane, wave) {
        uint64_t index = indices[lane].bits, length = length_for_lane(wave, instr, array, lane);
        if (index < length || has_lane(wave->strays, lane))
            continue;
        if (is_robust && source_cells(wave, instr, 2)[lane].bits >= source_cells(wave, instr, 1)[lane].bits)
            continue;
        wave->strays |= (Lanes)1 << lane;
        if (is_reported(wave, instr, lane))
            continue;
        Bug bug = bug_at(wave, BUG_OUT_OF_BOUNDS, instr);
        bug.variable = array_name(wave, array);
        const char *number =
            array->is_signed ? check_text(wave, "%" PRId64, sign_extend(index, ir_src(instr, 0)->type.bits))
                             : check_text(wave, "%" PRIu64, index);
        add_bug(wave, bug, "index %s is outside %s, of %" PRIu64 " %s%s, in %s", number, bug.variable, length,
                array->parts, array->length ? "" : " in its buffer", lane_name(wave, lane));
    }
}

void check_descriptor(IrWave *wave, const Instr *instr)
{
    const Resource *resource =
        &wave->interpreter->shader->interface.resources.items[instr->imm.descriptor.resource];
    LaneCell *handles = cells_of(wave, instr->dests);
    FOR_ACTIVE (lane, wave) {
        uint32_t element = (uint32_t)source_cells(wave, instr, 0)[lane].bits;
        bool is_outside = resource->count && element >= resource->count;
        if (!is_outside && handles[lane].bits != UNBOUND_HANDLE)
            continue;
        handles[lane].bits = UNBOUND_HANDLE;
        wave->strays |= (Lanes)1 << lane;
        if (is_reported(wave, instr, lane))
            continue;
        Bug bug = bug_at(wave, BUG_OUT_OF_BOUNDS, instr);
        uint32_t length = launch_array_length(wave->interpreter->launch, resource);
        add_bug(wave, bug, "index %d is %s %s, of %u descriptors, in %s", (int32_t)element,
                element < length ? "not bound in" : "outside", bug.variable, length, lane_name(wave, lane));
    }
}

Lanes stray_lanes(const IrWave *wave, const Instr *instr)
{
    Lanes strays = wave->strays;
    for (uint32_t i = 0; i < MIN(instr->src_count, 2); i++) {
        if (ir_src(instr, i)->def->op != IR_DESCRIPTOR)
            continue;
        const LaneCell *handles = source_cells(wave, instr, i);
        FOR_ACTIVE (lane, wave)
            if (handles[lane].bits == UNBOUND_HANDLE)
                strays |= (Lanes)1 << lane;
    }
    return strays;
}

void report_outside_memory(const IrWave *wave, const Instr *instr, uint32_t lane, const char *memory,
                           uint64_t offset, uint64_t size)
{
    if (is_reported(wave, instr, lane))
        return;
    Bug bug = bug_at(wave, BUG_OUT_OF_BOUNDS, instr);
    add_bug(wave, bug, "%s at byte %" PRIu64 " is outside %s, of %" PRIu64 " bytes, in %s", bug.variable,
            offset, memory, size, lane_name(wave, lane));
}

void report_wild_address(const IrWave *wave, const Instr *instr, uint32_t lane, uint64_t address)
{
    if (is_reported(wave, instr, lane))
        return;
    Bug bug = bug_at(wave, BUG_OUT_OF_BOUNDS, instr);
    add_bug(wave, bug, "%s at address 0x%" PRIx64 " is outside every buffer, in %s", bug.variable, address,
            lane_name(wave, lane));
}

/* Vulkan drops a store outside an image, and shaders rely on it. A texel buffer is a buffer. */
void check_texel(const IrWave *wave, const Instr *instr, uint32_t lane, const Image *image,
                 const TexelAddress *address, const void *stored)
{
    const Interpreter *interpreter = wave->interpreter;
    const uint8_t *bytes = texture_texel(interpreter->device, image, address);
    if (bytes) {
        check_race(wave, instr, lane, bytes, format_from_id(image->format)->bytes, stored);
        return;
    }
    if (image->dim != DIM_BUFFER || interpreter->shader->options->robust || is_reported(wave, instr, lane))
        return;
    Bug bug = bug_at(wave, BUG_OUT_OF_BOUNDS, instr);
    add_bug(wave, bug, "index %d is outside %s, of %u texels, in %s", address->coord[0], bug.variable,
            image->width, lane_name(wave, lane));
}
