/* What the elements of a bindless heap hold. Only the shader's use of an element tells that, so the reference
 * stops at one that is not known yet, and starts again with it bound as that use needs. */
#include "verify/trial.h"

enum { UNSIZED_HEAP_LENGTH = 1024 }; /* the room that the layout leaves */

static bool has_shape(const Resource *resource, const Instr *access)
{
    return resource->dim == access->imm.image.dim && resource->arrayed == access->imm.image.arrayed;
}

/* A query does not say what kind of number the image holds. */
static bool tells_number(const Instr *access)
{
    return ir_generic_ops[access->op].flags & (OP_READS | OP_WRITES) &&
           !(ir_generic_ops[access->op].flags & OP_PURE);
}

static bool has_view(const Resource *resource, const Instr *access)
{
    return has_shape(resource, access) &&
           (!tells_number(access) || resource->number == access->imm.image.number);
}

static bool is_image_of(const Instr *access, const Instr *descriptor)
{
    return ir_generic_ops[access->op].flags & OP_IMAGE && ir_src(access, 0)->def == descriptor;
}

const bool *find_heaps(Arena *arena, const Shader *shader)
{
    const Interface *interface = &shader->interface;
    bool *is_heap = NEW_ARRAY(arena, bool, interface->resources.count), any = false;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->op != IR_DESCRIPTOR)
                continue;
            uint32_t index = instr->imm.descriptor.resource;
            const Resource *resource = &interface->resources.items[index];
            is_heap[index] |= is_mutable(interface, resource);
            IR_FOR_USES (use, instr->dests)
                is_heap[index] |= is_image_of(use->user, instr) && !has_view(resource, use->user);
            any |= is_heap[index];
        }
    }
    return any ? is_heap : NULL;
}

static bool suits_access(Trial *trial, const Instr *access, const Instr *descriptor, uint32_t element)
{
    TrialInputs *inputs = &trial->inputs;
    uint32_t index = descriptor->imm.descriptor.resource;
    const Resource *resource = &trial->subject->shader->interface.resources.items[index];
    bool is_image = is_image_of(access, descriptor);
    HeapElement *known = inputs->elements, *end = known + inputs->element_count;
    while (known < end && !(known->index == element && same_binding(&known->view, resource)))
        known++;
    if (known < end) {
        if (known->view.kind != resource->kind || (is_image && !has_shape(&known->view, access)))
            return false;
        if (!is_image || known->has_number || !tells_number(access))
            return !is_image || has_view(&known->view, access);
    } else {
        uint32_t length = resource->count ? resource->count : UNSIZED_HEAP_LENGTH;
        if (inputs->element_count == MAX_HEAP_ELEMENTS || element >= length)
            return false;
        inputs->element_count++;
    }
    *known = (HeapElement){*resource, element, is_image && tells_number(access)};
    if (is_image) {
        known->view.dim = access->imm.image.dim;
        known->view.arrayed = access->imm.image.arrayed;
    }
    if (known->has_number)
        known->view.number = access->imm.image.number;
    trial->found_element = true;
    return false;
}

bool trial_element_suits(void *user, const Instr *descriptor, uint32_t element)
{
    Trial *trial = user;
    if (!trial->subject->is_heap[descriptor->imm.descriptor.resource])
        return true;
    bool suits = true;
    IR_FOR_USES (use, descriptor->dests)
        suits &= suits_access(trial, use->user, descriptor, element);
    return suits;
}
