/* Pointers, images and samplers as values, and accesses through them; see roots.c. */
#ifndef SHOAL_SPIRV_ROOTS_H
#define SHOAL_SPIRV_ROOTS_H

#include "spirv/pointers.h"

/* The variables that some values may stand for. */
struct RootSet {
    VEC(GlobalVariable *) variables;
    bool used_in_loop;
};

typedef struct RootChoice {
    Value *number;
    GlobalVariable *const *roots; /* a NULL one has the number 0 */
    uint32_t count;
} RootChoice;

typedef struct RootVisit {
    void (*access)(Reader *r, const Pointer *pointer, Value **values, const void *data);
    const void *data;
    uint32_t result_count; /* how many of the values it writes: all or none */
    const uint8_t *widths; /* theirs; needed only if the pointer has a choice */
    bool needs_quads;      /* it takes derivatives, and writes nothing */
} RootVisit;

/* The number of the pointer's root, for a value of the pointer type with that id, or with 0 for a handle. */
Value *spv_name_root(Reader *r, const Pointer *pointer, uint32_t pointer_type);
RootSet *spv_roots_of(Reader *r, uint32_t pointer_type); /* likewise */
const RootChoice *spv_choose_among(Reader *r, RootSet *set, Value *number);
void spv_recall_roots(Reader *r); /* those in `found_roots`, from an earlier reading */
/* Makes an access through each root that the pointer may have, for the lanes that mean that one. */
void spv_visit_roots(Reader *r, const Pointer *pointer, RootVisit visit, Value **results);

/* pointer_values.c */

Value *spv_pointer_bits(Reader *r, const Id *id);
const Pointer *spv_pointer_from_bits(Reader *r, Id *id);

/* handle_values.c */

void spv_handle_scalars(Reader *r, const DataType *type, const Pointer *handle, Value **scalars);
Pointer *spv_handle_from_scalars(Reader *r, const DataType *type, Value *const *scalars);

#endif
