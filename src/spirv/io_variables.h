/* The entry point's inputs and outputs, built-in ones included. */
#ifndef SHOAL_SPIRV_IO_VARIABLES_H
#define SHOAL_SPIRV_IO_VARIABLES_H

#include "spirv/pointers.h"

/* One scalar of an input or an output. */
typedef struct IoScalar {
    uint32_t built_in;        /* or NONE */
    uint32_t slot, component; /* of a built-in, `component` counts all its scalars */
    uint32_t decorated;
    uint32_t capture_buffer, capture_stride, capture_offset; /* the offset is NONE if it is not captured */
} IoScalar;

/* Where to interpolate, if not where the input's decorations say. */
typedef struct SampleSite {
    SamplePoint at;
    Value *x, *y;
    bool at_vertex; /* in place of the above: the bits that `vertex` gave */
    uint32_t vertex;
} SampleSite;

void spv_begin_io(Reader *r);
void spv_finish_io(Reader *r);
/* Fails unless the operand points to an input of the result's type, in a fragment shader. */
const Pointer *spv_interpolant(Reader *r, uint32_t operand);
Value *spv_barycentrics(Reader *r, bool linear, const SampleSite *site);
Value *spv_read_input(Reader *r, const IoScalar *io, unsigned bits, const SampleSite *site);

/* built_ins.c */

Value *spv_built_in(Reader *r, uint32_t number, unsigned component);
void spv_clock_result(Reader *r, Scope scope);
Value *spv_wave_size(Reader *r);

#endif
