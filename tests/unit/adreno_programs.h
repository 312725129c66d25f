/* Shorthand for Adreno programs as arrays of AdrenoInstr. */
#ifndef SHOAL_TESTS_UNIT_ADRENO_PROGRAMS_H
#define SHOAL_TESTS_UNIT_ADRENO_PROGRAMS_H

#include "adreno/isa/instr.h"

/* clang-format off */
#define R(n) {n, ADRENO_OPERAND_REGISTER, 0}
#define H(n) {n, ADRENO_OPERAND_REGISTER, ADRENO_MOD_HALF}
#define C(n) {n, ADRENO_OPERAND_CONST, 0}
#define I(n) {(int32_t)(n), ADRENO_OPERAND_IMMEDIATE, 0}
#define ADVANCING(n) {n, ADRENO_OPERAND_REGISTER, ADRENO_MOD_ADVANCE}
#define INDEXED(n) {n, ADRENO_OPERAND_RELATIVE, 0}
#define P0 R(ADRENO_REG_P0)
#define SHARED(n) R(ADRENO_REG_SHARED + (n))

/* The last arguments of each are further members, such as flags. */
#define OP(name, ...) {ADRENO_##name, __VA_ARGS__}
#define PLAIN .count = 0
#define SS .flags = ADRENO_FLAG_SS
#define SY .flags = ADRENO_FLAG_SY
#define JP .flags = ADRENO_FLAG_JP
#define BOTH .flags = ADRENO_FLAG_SS | ADRENO_FLAG_SY
#define U32 .type = ADRENO_TYPE_U32
#define IDLE(slots) OP(NOP, .repeat = (slots) - 1)
#define ALU1(name, d, a, ...) OP(name, .dst = {d}, .src = {a}, __VA_ARGS__)
#define ALU2(name, d, a, b, ...) OP(name, .dst = {d}, .src = {a, b}, __VA_ARGS__)
#define ALU3(name, d, a, b, c, ...) OP(name, .dst = {d}, .src = {a, b, c}, __VA_ARGS__)
#define MOV(d, a, ...) OP(MOV, U32, .source_type = ADRENO_TYPE_U32, .dst = {d}, .src = {a}, __VA_ARGS__)
#define COV(from, to, d, a, ...) \
    OP(MOV, .source_type = ADRENO_TYPE_##from, .type = ADRENO_TYPE_##to, .dst = {d}, .src = {a}, __VA_ARGS__)
#define BUFFER(sync) 1, ADRENO_FLAG_BINDLESS | (sync), U32, .dimensions = 1
#define LOAD(d, index) OP(LDIB, BUFFER(0), .dst = {d}, .src = {index, {0}, I(0)})
#define STORE(value) OP(STIB, BUFFER(0), .src = {R(0), value, I(0)})
#define GET(name, d, address) OP(name, 1, U32, .dst = {d}, .src = {address})
#define PUT(name, address, value) OP(name, 1, U32, .src = {address, value})
#define BELOW(n) ALU2(CMPS_U, P0, R(0), I(n), .condition = ADRENO_COND_LT), IDLE(6)
#define BRANCH(words) OP(BR, .offset = (words), .src = {P0})
#define PREAMBLE(words) OP(SHPS, .offset = (words) + 3), OP(GETONE, .offset = (words) + 2)
#define PREAMBLE_END OP(SHPE, BOTH), OP(NOP, JP)
#define BAR OP(BAR, .flags = ADRENO_FLAG_GLOBAL), OP(NOP, BOTH)
#define FENCE(more) OP(FENCE, .flags = ADRENO_FLAG_WRITE | (more)), OP(NOP, BOTH)
#define CODE(...) (const AdrenoInstr[]){__VA_ARGS__, OP(END, PLAIN)}
/* clang-format on */

#endif
