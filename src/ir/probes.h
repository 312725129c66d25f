/* Instrumentation: what the reader adds on request, for the interpreter alone. No pass and no target sees it,
 * and text IR cannot hold it.
 *
 *     b[i] = p[k];        check_index %k [array='p', of 4]
 *                         %x = load_local %k
 *                         %y = track_read %x */
#ifndef SHOAL_IR_PROBES_H
#define SHOAL_IR_PROBES_H

#include "ir/ir.h"

/* One translation of one SPIR-V instruction. All that is built for it has a Location of its own, with line 0
 * if the module gives none. */
typedef struct Site {
    const char *variable;  /* what it accesses, as in "lights[].color"; or NULL */
    uint32_t word;         /* its offset in the module */
    uint32_t first_member; /* in Probes.members, if its `track_read` is of a struct */
    bool is_atomic;        /* an atomic load or store is otherwise only a volatile one */
    uint8_t scope;         /* of an atomic */
} Site;

/* An array, a matrix or a vector. The sources of `check_index` are the index; for one in a buffer that is
 * unsized or robust, the buffer's size; and for one that is robust, the byte offset of the access. */
typedef struct IndexedArray {
    const char *name, *parts; /* as in "elements" */
    uint32_t length;          /* 0 if it runs to the end of its buffer, from `offset` on */
    uint32_t offset, stride;
    bool is_signed; /* the index */
} IndexedArray;

/* One scalar of a struct. */
typedef struct ScalarMember {
    const char *name; /* as in "light.color" */
    bool is_padding;  /* by its name */
} ScalarMember;

typedef struct PrintArgument {
    Type type;
    NumberKind number;
} PrintArgument;

/* A call of debugPrintfEXT. The sources of `print` are the components of its arguments. */
typedef struct Print {
    const char *format;
    VEC(PrintArgument) arguments;
} Print;

struct Probes {
    VEC(Site) sites; /* one for each of Shader.locations */
    VEC(IndexedArray) arrays;
    VEC(Print) prints;
    VEC(ScalarMember) members;
    bool has_vulkan_memory_model, is_hlsl;
};

static inline Site ir_site(const Shader *shader, const Instr *instr)
{
    const Probes *probes = shader->probes;
    bool has_site = probes && instr->location && instr->location <= probes->sites.count;
    return has_site ? probes->sites.items[instr->location - 1] : (Site){0};
}

#endif
