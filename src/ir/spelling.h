/* The words of text IR, shared by the printer, the parser and the validator. They are part of a stored
 * format: add to them, and change none. Each list ends with NULL. */
#ifndef SHOAL_IR_SPELLING_H
#define SHOAL_IR_SPELLING_H

#include "ir/ir.h"

enum { IR_TEXT_VERSION = 1 };

typedef const char *const *Words;

/* By value. */
extern const char *const ir_stage_words[], *const ir_block_words[], *const ir_hint_words[],
                                                                        *const ir_role_words[];
/* By bit number. */
extern const char *const ir_instr_flag_words[], *const ir_space_words[], *const ir_value_flag_words[],
                                                                             *const ir_src_flag_words[];

/* An unsigned member of a struct, or an array of them, written NAME=A,B,C. */
typedef struct Field {
    const char *name;
    uint32_t offset, size, count;
    uint32_t fallback; /* what it is when left out */
    Words words;       /* for an enum */
    uint64_t limit;    /* the largest value, or 0 for any */
} Field;

extern const Field ir_shader_fields[], ir_resource_fields[], ir_varying_fields[], ir_capture_fields[],
    ir_local_fields[];

uint64_t ir_field_get(const Field *field, const void *record, unsigned element);
void ir_field_set(const Field *field, void *record, unsigned element, uint64_t value);

unsigned ir_word_count(Words words);

typedef struct Immediate {
    const char *name; /* not terminated */
    int length;
    Words words; /* for an enum */
} Immediate;

/* One that the opcode does not name is called imm0, imm1 and so on. */
Immediate ir_immediate(const Shader *shader, unsigned op, unsigned index);

#endif
