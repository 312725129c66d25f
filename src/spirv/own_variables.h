/* Variables that belong to the invocation: Function, Private, Input and Output. */
#ifndef SHOAL_SPIRV_OWN_VARIABLES_H
#define SHOAL_SPIRV_OWN_VARIABLES_H

#include "spirv/io_variables.h"
#include "spirv/scan.h"

/* Builder variables for each scalar of a type. They are undefined here, and last until the function returns.
 * Only those that a call makes before any other code may be `scoped`; see ir_variables_new(). */
VariableRow spv_new_variables(Reader *r, const DataType *type, bool scoped);
void spv_clear_variables(Reader *r, VariableRow row);
void spv_drop_variables(Reader *r, uint32_t rows_kept);
const Usage *spv_usage_of_tag(const Reader *r, uint32_t tag); /* a builder variable's, or NULL */

Storage *spv_new_storage(Reader *r, uint32_t id, const DataType *type, uint32_t initializer);
Storage *spv_new_input(Reader *r, const DataType *type, const IoScalar *io_scalars);
void spv_load_own(Reader *r, const Pointer *pointer, Value **data, const SampleSite *site);
void spv_store_own(Reader *r, const Pointer *pointer, Value **data);

/* Counts off a load or a call that had this pointer. After its last, a variable needs no more phis. */
static inline void spv_count_read(Reader *r, const Id *pointer)
{
    Usage *usage = pointer->usage;
    if (usage && usage->reads_left && !--usage->reads_left)
        ir_variables_drop(&r->builder, usage->variables.first, usage->variables.count);
}

#endif
