/* The fields and the syntax of each format. Bits 59 to 63, the same in every word, are left to encode.c.
 * The positions are facts from Mesa's isa/ir3-cat*.xml. */
#include "adreno/isa/layouts.h"

/* clang-format off */
#define D(n) offsetof(AdrenoInstr, dst[n])
#define S(n) offsetof(AdrenoInstr, src[n])
#define FIELDS(...) (const AdrenoField[]){__VA_ARGS__, {0}}

#define FIXED(low, width, value) {ROLE_FIXED, low, width, 0, value}
#define SET(bit) FIXED(bit, 1, 1)
#define NUMBER(low, width, from) {ROLE_NUMBER, low, width, 0, from}
#define FLAG(bit, name) {ROLE_FLAG, bit, 1, 0, ADRENO_FLAG_##name}
#define NOT_FLAG(bit, name) {ROLE_FLAG, bit, 1, 1, ADRENO_FLAG_##name}
#define BYTE(low, width, member) {ROLE_BYTE, low, width, 0, offsetof(AdrenoInstr, member)}
#define COUNT(low, width) {ROLE_COUNT, low, width, 0, 0}
#define COUNT_LESS_ONE(low, width) {ROLE_COUNT, low, width, 1, 0}
#define OFFSET(low, width, from) {ROLE_OFFSET, low, width, 0, from}
#define SIGNED_OFFSET(low, width, from) {ROLE_OFFSET, low, width, 1, from}
#define HAS_OFFSET(bit) {ROLE_NONZERO, bit, 1, 0, 0}
#define REPEAT_OR_NOP(second_bit) {ROLE_REPEAT, 40, 2, second_bit, 0}
#define FULL(bit) {ROLE_FULL, bit, 1, 0, 0}
#define CONVERT {ROLE_CONVERT, 46, 1, 0, 0}
#define MODIFIER(bit, operand, name) {ROLE_MODIFIER, bit, 1, ADRENO_MOD_##name, operand}
#define PREDICATE(low, operand) MODIFIER(low, operand, NEG), {ROLE_PREDICATE, (low) + 1, 2, 0, operand}
#define REGISTER(low, operand) {ROLE_REGISTER, low, 8, 0, operand}
#define REGISTER_OR(kind, bit, low, operand) {ROLE_EITHER, low, ADRENO_OPERAND_##kind, bit, operand}
#define ALU_SOURCE(low, operand) {ROLE_ALU_SOURCE, low, 16, 0, operand}
#define CAT3_SOURCE(low, operand, kind) {ROLE_CAT3_SOURCE, low, 13, ADRENO_OPERAND_##kind, operand}

#define SS FLAG(44, SS)
#define DEST REGISTER(32, D(0))
#define FLOW NUMBER(55, 4, 0), NUMBER(49, 1, 4), SS
#define TARGET SIGNED_OFFSET(0, 32, 0)
#define BRANCH FLOW, NUMBER(37, 3, 5), FLAG(48, EQ), TARGET, PREDICATE(52, S(0))
#define MOVE SS, FLAG(45, UL), BYTE(46, 3, type), BYTE(50, 3, source_type), BYTE(55, 2, rounding)
#define MULTIPLE_MOVE FIXED(57, 2, 2), NUMBER(40, 2, 0), MOVE, DEST, REGISTER(0, S(0))
#define ALU SS, FLAG(45, UL), DEST
#define CAT2 ALU, FLAG(42, SAT), FLAG(47, EI), FULL(52), CONVERT, ALU_SOURCE(0, S(0)), REPEAT_OR_NOP(51)
#define CAT3(kind) ALU, CAT3_SOURCE(0, S(0), kind), REGISTER(47, S(1)), CAT3_SOURCE(16, S(2), kind), \
    REPEAT_OR_NOP(15), MODIFIER(31, S(2), NEG)
#define NEGATIONS MODIFIER(14, S(0), NEG), MODIFIER(30, S(1), NEG)
#define CAT5 DEST, FULL(0), BYTE(40, 4, mask), BYTE(44, 3, type)
#define SAMPLING NUMBER(54, 5, 0), CAT5, FLAG(48, 3D), FLAG(49, ARRAY), FLAG(52, OFFSETS), \
    {ROLE_SAMPLING, 0, 0, 0, 0}
#define TYPE BYTE(49, 3, type)
#define CAT6 NUMBER(54, 5, 0), TYPE
#define LOAD CAT6, SET(0), SET(23), DEST
#define STORE CAT6, SET(23), SET(40), REGISTER(1, S(1))
#define STORE_AT STORE, REGISTER(41, S(0)), OFFSET(32, 8, 0), SIGNED_OFFSET(9, 5, 8)
#define LOAD_AT LOAD, REGISTER(14, S(0)), SIGNED_OFFSET(1, 13, 0)
#define SCALED_OFFSET OFFSET(9, 2, 0), BYTE(12, 2, shift)
#define SHAPE {ROLE_BYTE, 9, 2, 1, offsetof(AdrenoInstr, dimensions)}, FLAG(11, TYPED), COUNT_LESS_ONE(12, 2)
#define ATOMIC CAT6, SET(0), SHAPE, DEST, REGISTER_OR(IMMEDIATE, 22, 14, S(0)), \
    REGISTER_OR(IMMEDIATE, 23, 24, S(1))
#define RESOURCE NUMBER(14, 6, 0), SET(22), SET(53), {ROLE_RESOURCE, 0, 0, 0, 0}
#define IMAGE RESOURCE, SET(21), TYPE, SHAPE
#define IMAGE_AT IMAGE, REGISTER(24, S(0)), OFFSET(54, 5, 0), OFFSET(4, 2, 5), HAS_OFFSET(23)
#define UNIFORM_LOAD RESOURCE, FIXED(49, 2, 3), REGISTER_OR(IMMEDIATE, 23, 24, S(0))

#define FORMAT(name, widths, syntax, ...) [ADRENO_FORMAT_##name] = {FIELDS(__VA_ARGS__), WIDTHS_##widths, syntax}
#define FORMAT_BY_GENERATION(name, widths, syntax, sixth, seventh) \
    [ADRENO_FORMAT_##name] = {sixth, WIDTHS_##widths, syntax, seventh}

const AdrenoLayout adreno_layouts[ADRENO_FORMAT_COUNT] = {
    FORMAT(FLOW, FULL, "%n", FLOW, FLAG(48, EQ), BYTE(40, 3, repeat)),
    FORMAT(KILL, FULL, "%n %0", FLOW, FLAG(48, EQ), PREDICATE(52, S(0))),
    FORMAT(JUMP, FULL, "%n #%i", FLOW, TARGET),
    FORMAT(GETLAST, FULL, "%n #%i", FLOW, TARGET, FIXED(52, 3, 2)),
    FORMAT(BRANCH, FULL, "%n %0, #%i", BRANCH),
    FORMAT(BRANCH2, FULL, "%n %0, %1, #%i", BRANCH, PREDICATE(45, S(1))),

    FORMAT(MOVE, MOVE, "%M, %0", FIXED(57, 2, 0), MOVE, BYTE(40, 2, repeat), MODIFIER(43, S(0), ADVANCE),
           REGISTER_OR(RELATIVE, 49, 32, D(0)), {ROLE_MOVE_SOURCE, 0, 32, 53, S(0)}),
    FORMAT(SWZ, MOVE, "%M, %5, %0, %1", MULTIPLE_MOVE, REGISTER(8, S(1)), REGISTER(16, D(1))),
    FORMAT(GAT, MOVE, "%M, %0, %1, %2, %3", MULTIPLE_MOVE, REGISTER(8, S(1)), REGISTER(16, S(2)),
           REGISTER(24, S(3))),
    FORMAT(SCT, MOVE, "%M, %5, %6, %7, %0", MULTIPLE_MOVE, REGISTER(8, D(1)), REGISTER(16, D(2)),
           REGISTER(24, D(3))),
    FORMAT(MOVMSK, FULL, "%n%w %4", FIXED(57, 2, 3), SS, FLAG(45, UL), FIXED(46, 3, ADRENO_TYPE_U32),
           FIXED(50, 3, ADRENO_TYPE_U32), DEST, BYTE(40, 2, repeat)),

    FORMAT(ALU1, ALU, "%n %4, %0", NUMBER(53, 6, 0), CAT2),
    FORMAT(ALU2, ALU, "%n %4, %0, %1", NUMBER(53, 6, 0), CAT2, ALU_SOURCE(16, S(1))),
    FORMAT(COMPARE, ALU, "%n%? %4, %0, %1", NUMBER(53, 6, 0), CAT2, ALU_SOURCE(16, S(1)),
           BYTE(48, 3, condition)),
    FORMAT(VARYING, ALU, "%n %4, %0, %1", FIXED(53, 6, 57), NUMBER(50, 1, 0), CAT2, ALU_SOURCE(16, S(1))),

    FORMAT(ALU3, ALU, "%n %4, %0, %1, %2", NUMBER(55, 4, 0), FIXED(13, 1, 0), CAT3(CONST), NEGATIONS,
           FLAG(42, SAT), CONVERT),
    FORMAT(SHIFT3, ALU, "%n %4, %0, %1, %2", NUMBER(55, 4, 0), SET(13), CAT3(IMMEDIATE), NEGATIONS, FULL(42),
           CONVERT),
    FORMAT(DOT, FULL, "%n%. %4, %0, %1, %2", FIXED(55, 4, 13), SET(13), NUMBER(46, 1, 0), CAT3(CONST),
           FLAG(14, MIXED), FLAG(30, HIGH), FLAG(42, SAT)),

    FORMAT(FUNCTION, ALU, "%n %4, %0", NUMBER(53, 6, 0), ALU, FLAG(42, SAT), FULL(52), CONVERT,
           ALU_SOURCE(0, S(0)), BYTE(40, 2, repeat), MODIFIER(43, S(0), ADVANCE)),

    FORMAT(ISAM, TEXTURE, "%n%T", SAMPLING, NOT_FLAG(18, 1D), FLAG(50, VECTOR), HAS_OFFSET(53)),
    FORMAT(TEXTURE, TEXTURE, "%n%T", SAMPLING, FLAG(50, SHADOW), FLAG(53, PROJECT)),
    FORMAT(BROADCAST, TEXTURE, "%n%w%T", FIXED(53, 6, 62), CAT5, REGISTER(1, S(0)), BYTE(19, 2, shift)),
    FORMAT(QUAD, TEXTURE, "%n%T", FIXED(53, 6, 63), NUMBER(19, 2, 0), CAT5, {ROLE_SAMPLING, 0, 0, 0, 0}),

    FORMAT(LDG, DATA, "%n%t %4, g[%0%o], %c", LOAD_AT, COUNT(24, 3)),
    FORMAT_BY_GENERATION(LDG_A, DATA, "%n%t %4, g[%0%x], %c",
        FIELDS(LOAD, SET(22), COUNT(24, 3), REGISTER(1, S(2)), REGISTER(14, S(0)), SCALED_OFFSET),
        FIELDS(LOAD, SET(22), COUNT(24, 3), REGISTER(1, S(2)), REGISTER_OR(CONST, 13, 14, S(0)),
               OFFSET(41, 8, 0))),
    FORMAT(STG, DATA, "%n%t g[%0%o], %1, %c", STORE_AT, COUNT(24, 3)),
    FORMAT_BY_GENERATION(STG_A, DATA, "%n%t g[%0%x], %1, %c",
        FIELDS(STORE, SET(52), COUNT(24, 3), REGISTER(32, S(2)), REGISTER(41, S(0)), SCALED_OFFSET),
        FIELDS(STORE, SET(52), COUNT(24, 3), REGISTER(32, S(2)), REGISTER_OR(CONST, 13, 41, S(0)),
               OFFSET(14, 8, 0))),
    FORMAT(LDL, DATA, "%n%t %-4, l[%0%o], %c", LOAD_AT, COUNT(24, 8)),
    FORMAT(LDP, DATA, "%n%t %4, p[%0%o], %c", LOAD_AT, COUNT(24, 8)),
    FORMAT(STL, DATA, "%n%t l[%0%o], %-1, %c", STORE_AT, COUNT(24, 8)),
    FORMAT(STP, DATA, "%n%t p[%0%o], %-1, %c", STORE_AT, COUNT(24, 8)),
    FORMAT(LDIB, DATA, "%n%s%r %4, %0%o, %2", IMAGE_AT, DEST),
    FORMAT(STIB, DATA, "%n%s%r %1, %0%o, %2", IMAGE_AT, REGISTER(32, S(1))),
    FORMAT(RESINFO, FULL, "%n%s%r %4, %2", IMAGE, DEST),
    FORMAT(LDC, FULL, "%n%u.offset%i.%c%r %4, %0, %2", UNIFORM_LOAD, DEST, OFFSET(9, 2, 0), FLAG(11, UNIFORM),
           COUNT_LESS_ONE(12, 2)),
    FORMAT(LDC_K, FULL, "ldc.%c.k%r c[a1.x], %0, %2", UNIFORM_LOAD, SET(52), COUNT_LESS_ONE(32, 8)),
    FORMAT(STC, DATA, "%n%t c[%k], %-1, %c", CAT6, SET(23), REGISTER(1, S(1)), COUNT(24, 3), OFFSET(32, 8, 0),
           FLAG(40, A1)),
    FORMAT(STSC, FULL, "%n%t c[%i], %1, %c", CAT6, FIXED(22, 2, 3), {ROLE_IMMEDIATE, 1, 8, 0, S(1)},
           COUNT(24, 8), OFFSET(32, 8, 0), OFFSET(9, 5, 8)),
    FORMAT(ATOMIC_L, FULL, "%n%s.l %4, l[%0], %1", ATOMIC),
    FORMAT(ATOMIC_G, FULL, "%n%s.g %4, %0, %1", ATOMIC, SET(52)),
    FORMAT(ATOMIC_B, FULL, "%n%s%r %4, %0, %2", IMAGE, SET(52), REGISTER(24, S(0)), DEST),
    FORMAT(SHUFFLE, SHUFFLE, "%n%t %4, %0, %1", FIXED(54, 5, 27), SET(53), NUMBER(45, 3, 0), TYPE, DEST,
           REGISTER(1, S(0)), REGISTER_OR(IMMEDIATE, 23, 24, S(1))),
    FORMAT(GETFIBERID, FULL, "%n%t %4", NUMBER(14, 6, 0), FIXED(22, 2, 3), SET(53), TYPE, DEST),

    FORMAT(BARRIER, FULL, "%n%b", NUMBER(55, 4, 0), SET(49), SS, FLAG(51, WRITE), FLAG(52, READ),
           FLAG(53, LOCAL), FLAG(54, GLOBAL)),
    FORMAT(CONTROL, FULL, "%n", NUMBER(45, 14, 0), SS),
    FORMAT(ALIAS, MOVE, "%n%A, %0", FIXED(54, 5, 17), NUMBER(47, 1, 0), SS, COUNT(40, 4),
           {ROLE_ALIAS_TARGET, 32, 8, 0, D(0)}, {ROLE_MOVE_SOURCE, 0, 32, 51, S(0)}),
};
/* clang-format on */
