/* What the files of the C back end share. */
#ifndef SHOAL_CSOURCE_WRITER_H
#define SHOAL_CSOURCE_WRITER_H

#include "csource/csource.h"
#include "ir/liveness.h"

typedef struct CLocal {
    const char *name;
    bool is_float;
    bool is_array; /* kept with the invocation; otherwise a C variable, which stops save */
} CLocal;

typedef struct CWriter {
    Shader *shader;
    Arena *arena;
    Buffer *text;
    unsigned depth;
    uint32_t location;
    const Value **values; /* by id */
    uint64_t *floats;     /* the values that are C floats; the rest are unsigned integers */
    CLocal *locals;
    const char **resources;

    /* Liveness is of values, and from Shader.value_count up of the locals that are not arrays. */
    uint32_t stop_count, most_saved;
    VEC(uint32_t) stops; /* by Instr.index */
    LiveSet *saved;      /* by stop */
} CWriter;

/* variables.c */
void c_name_variables(CWriter *w);
const char *c_format(const CWriter *w, const char *format, ...) PRINTF_LIKE(2, 3);
const char *c_type(unsigned bits, bool is_float);
const char *c_name(const CWriter *w, const Value *value, unsigned component);
const char *c_element(const CWriter *w, uint32_t local, uint32_t element);
/* Between a float and its bits. */
const char *c_recast(const CWriter *w, const char *expression, unsigned bits, bool is_float, bool to_float);
const char *c_operand(const CWriter *w, const Value *value, unsigned component, bool as_float);

/* expressions.c: an OP_EVALUATES opcode. Operands and result are floats where the signature says so and they
 * have 32 bits or more, and otherwise bits. */
const char *c_arithmetic(const CWriter *w, IrOp op, unsigned bits, unsigned src_bits,
                         const char *const *srcs);
bool c_takes_float(SignatureType type, unsigned bits);

/* stops.c: numbers the instructions and the stops, and finds what each stop must save. */
void c_find_stops(CWriter *w);

/* The stop's number, from 1; 0 if the instruction is none. */
static inline uint32_t c_stop_at(const CWriter *w, const Instr *instr)
{
    return w->stops.items[instr->index];
}

/* statements.c */
void c_line(CWriter *w, const char *format, ...) PRINTF_LIKE(2, 3);
void c_write_body(CWriter *w);

#endif
