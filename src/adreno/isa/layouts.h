/* Where the members of an instruction lie in its word, for each format. Private to this folder. */
#ifndef SHOAL_ADRENO_ISA_LAYOUTS_H
#define SHOAL_ADRENO_ISA_LAYOUTS_H

#include "adreno/isa/instr.h"

typedef enum AdrenoRole {
    ROLE_END,
    ROLE_FIXED,    /* always `what` */
    ROLE_NUMBER,   /* the opcode's number, from its bit `what` */
    ROLE_FLAG,     /* the flag `what`, inverted if `extra` */
    ROLE_BYTE,     /* the byte member at offset `what`, less `extra` */
    ROLE_COUNT,    /* `count`, less `extra` */
    ROLE_OFFSET,   /* `offset` from its bit `what`; `extra` if the field ends in a sign */
    ROLE_NONZERO,  /* whether `offset` is */
    ROLE_REPEAT,   /* (rptN), or (nopN) in the (r) bits, of which that of source 1 is at bit `extra` */
    ROLE_FULL,     /* whether the sources are full */
    ROLE_CONVERT,  /* whether the destination has the other width */
    ROLE_SAMPLING, /* source 1 and the descriptor of a texture instruction */
    ROLE_RESOURCE, /* the descriptor of a memory instruction */
    /* For the rest, `what` is the offset of an operand. */
    ROLE_MODIFIER, /* the modifier `extra` */
    ROLE_PREDICATE,
    ROLE_REGISTER,
    ROLE_IMMEDIATE,
    ROLE_EITHER,       /* a register, or the kind of operand in `width` if bit `extra` is set */
    ROLE_ALU_SOURCE,   /* any kind */
    ROLE_CAT3_SOURCE,  /* a register, a relative operand, or the kind in `extra` */
    ROLE_MOVE_SOURCE,  /* any kind but a float, told by the two bits at `extra` */
    ROLE_ALIAS_TARGET, /* with the type, on which it depends */
} AdrenoRole;

typedef struct AdrenoField {
    uint8_t role, low, width, extra;
    uint32_t what;
} AdrenoField;

/* Which operands are half. */
typedef enum AdrenoWidths {
    WIDTHS_FULL,
    WIDTHS_MOVE,    /* by the two types */
    WIDTHS_ALU,     /* by ROLE_FULL or the opcode, and ROLE_CONVERT */
    WIDTHS_TEXTURE, /* the destination by the type, sources 0 and 1 by ROLE_FULL */
    WIDTHS_DATA,    /* the destination and source 1 by the type */
    WIDTHS_SHUFFLE, /* the destination and source 0 by the type */
} AdrenoWidths;

typedef struct AdrenoLayout {
    const AdrenoField *fields;
    AdrenoWidths widths;
    const char *syntax;                     /* print.c lists the escapes */
    const AdrenoField *generation_7_fields; /* where they differ */
} AdrenoLayout;

extern const AdrenoLayout adreno_layouts[ADRENO_FORMAT_COUNT];

#endif
