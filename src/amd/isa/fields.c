/* The microcode formats, from the chapter of that name in each generation's manual. */
#include "amd/isa/fields.h"

enum {
    G8 = 1 << AMD_GFX8,
    G9 = 1 << AMD_GFX9,
    G10 = 1 << AMD_GFX10 | 1 << AMD_GFX10_3,
    G11 = 1 << AMD_GFX11,
    GCN = G8 | G9,
    RDNA = G10 | G11,
    TO_10 = GCN | G10,
    FROM_9 = G9 | RDNA,
    ALL = GCN | RDNA,
};

/* clang-format off */
#define FIELD(gens, kind, shift, member, first, bits) \
    {gens, AMD_FIELD_##kind, shift, offsetof(AmdFields, member), sizeof(((AmdFields *)0)->member), first, bits}
#define RAW(gens, member, first, bits) FIELD(gens, NUMBER, 0, member, first, bits)
#define NUMBER(gens, member, first, bits) RAW(gens, instr.member, first, bits)
#define FLAG(gens, member, at) NUMBER(gens, member, at, 1)
#define SIGNED(gens, member, first, bits) FIELD(gens, SIGNED, 0, instr.member, first, bits)
#define BIT_OF(gens, member, bit, at) FIELD(gens, SLICE, bit, instr.member, at, 1)
#define OPERAND(gens, member, first, bits) FIELD(gens, OPERAND, 0, instr.member, first, bits)
#define ALIGNED(gens, member, shift, first, bits) FIELD(gens, OPERAND, shift, instr.member, first, bits)
#define VGPR(member, first) FIELD(ALL, VGPR, 0, instr.member, first, 8)
#define OPCODE(gens, first, bits) RAW(gens, number, first, bits)
#define FIELDS(...) (const AmdField[]){__VA_ARGS__, {0}}

/* The bits that mark an encoding on gfx8 and gfx9, on gfx10, and on gfx11. */
#define BY_FAMILY(gcn, gfx10, gfx11) {gcn, gcn, gfx10, gfx10, gfx11}
#define SAME(word) BY_FAMILY(word, word, word)
#define TOP_6 SAME(0xfc000000)

#define THREE_SOURCES OPERAND(ALL, src[0], 32, 9), OPERAND(ALL, src[1], 41, 9), OPERAND(ALL, src[2], 50, 9), \
    NUMBER(ALL, neg, 61, 3), FLAG(ALL, clamp, 15), VGPR(dst[0], 0)
#define VOP3_MARK BY_FAMILY(0xd0000000, 0xd4000000, 0xd4000000), TOP_6
#define BUFFER NUMBER(ALL, offset, 0, 12), FLAG(TO_10, offen, 12), FLAG(TO_10, idxen, 13), FLAG(ALL, glc, 14), \
    FLAG(G10, dlc, 15), FLAG(G11, slc, 12), FLAG(G11, dlc, 13), FLAG(G11, offen, 54), FLAG(G11, idxen, 55), \
    VGPR(src[0], 32), VGPR(src[1], 40), ALIGNED(ALL, src[2], 2, 48, 5), OPERAND(ALL, src[3], 56, 8)
#define SEGMENT FLAG(G10, dlc, 12), FLAG(TO_10, glc, 16), FLAG(TO_10, slc, 17), FLAG(G11, dlc, 13), \
    FLAG(G11, glc, 14), FLAG(G11, slc, 15), OPCODE(ALL, 18, 7), VGPR(src[0], 32), VGPR(src[1], 40), \
    OPERAND(FROM_9, src[2], 48, 7), RAW(G11, has_vaddr, 55, 1), VGPR(dst[0], 56)
#define SEGMENT_OFFSET SIGNED(G9 | G11, offset, 0, 13), SIGNED(G10, offset, 0, 12)
#define SEGMENT_MARK(n, gfx8_mask) \
    BY_FAMILY(0xdc000000 | (n) << 14, 0xdc000000 | (n) << 14, 0xdc000000 | (n) << 16), \
    {gfx8_mask, 0xfc00c000, 0xfc00c000, 0xfc00c000, 0xfc030000}
#define SDWA_SOURCES FIELD(ALL, VGPR, 0, extended_src, 0, 8), NUMBER(ALL, src_sel[0], 16, 3), \
    BIT_OF(ALL, sext, 0, 19), BIT_OF(ALL, neg, 0, 20), BIT_OF(ALL, abs, 0, 21), \
    FIELD(FROM_9, SLICE, 0, scalar_src, 23, 1), NUMBER(ALL, src_sel[1], 24, 3), BIT_OF(ALL, sext, 1, 27), \
    BIT_OF(ALL, neg, 1, 28), BIT_OF(ALL, abs, 1, 29), FIELD(FROM_9, SLICE, 1, scalar_src, 31, 1)

const AmdLayout amd_layouts[AMD_LAYOUT_COUNT] = {
    [AMD_FORMAT_SOP2] = {
        FIELDS(OPERAND(ALL, src[0], 0, 8), OPERAND(ALL, src[1], 8, 8), OPERAND(ALL, dst[0], 16, 7), OPCODE(ALL, 23, 7)),
        1, SAME(0x80000000), SAME(0xc0000000)},
    [AMD_FORMAT_SOP1] = {
        FIELDS(OPERAND(ALL, src[0], 0, 8), OPCODE(ALL, 8, 8), OPERAND(ALL, dst[0], 16, 7)),
        1, SAME(0xbe800000), SAME(0xff800000)},
    [AMD_FORMAT_SOPC] = {
        FIELDS(OPERAND(ALL, src[0], 0, 8), OPERAND(ALL, src[1], 8, 8), OPCODE(ALL, 16, 7)),
        1, SAME(0xbf000000), SAME(0xff800000)},
    [AMD_FORMAT_SOPK] = {
        FIELDS(NUMBER(ALL, imm, 0, 16), OPERAND(ALL, dst[0], 16, 7), OPCODE(ALL, 23, 5)),
        1, SAME(0xb0000000), SAME(0xf0000000)},
    [AMD_FORMAT_SOPP] = {
        FIELDS(NUMBER(ALL, imm, 0, 16), OPCODE(ALL, 16, 7)),
        1, SAME(0xbf800000), SAME(0xff800000)},
    [AMD_FORMAT_SMEM] = {
        FIELDS(ALIGNED(ALL, src[0], 1, 0, 6), OPERAND(ALL, dst[0], 6, 7), RAW(G9, has_soffset, 14, 1),
               FLAG(G10, dlc, 14), FLAG(TO_10, glc, 16), FLAG(G11, dlc, 13), FLAG(G11, glc, 14),
               RAW(GCN, has_imm, 17, 1), OPCODE(ALL, 18, 8), NUMBER(G8, offset, 32, 20),
               SIGNED(FROM_9, offset, 32, 21), OPERAND(FROM_9, src[1], 57, 7)),
        2, BY_FAMILY(0xc0000000, 0xf4000000, 0xf4000000), TOP_6},
    [AMD_FORMAT_VOP1] = {
        FIELDS(OPERAND(ALL, src[0], 0, 9), OPCODE(ALL, 9, 8), VGPR(dst[0], 17)),
        1, SAME(0x7e000000), SAME(0xfe000000)},
    [AMD_FORMAT_VOP2] = {
        FIELDS(OPERAND(ALL, src[0], 0, 9), VGPR(src[1], 9), VGPR(dst[0], 17), OPCODE(ALL, 25, 6)),
        1, SAME(0), SAME(0x80000000)},
    [AMD_FORMAT_VOPC] = {
        FIELDS(OPERAND(ALL, src[0], 0, 9), VGPR(src[1], 9), OPCODE(ALL, 17, 8)),
        1, SAME(0x7c000000), SAME(0xfe000000)},
    [AMD_FORMAT_VOP3] = {
        FIELDS(THREE_SOURCES, NUMBER(ALL, abs, 8, 3), NUMBER(FROM_9, opsel, 11, 4), OPCODE(ALL, 16, 10),
               NUMBER(ALL, omod, 59, 2)),
        2, VOP3_MARK},
    [AMD_LAYOUT_VOP3B] = {
        FIELDS(THREE_SOURCES, OPERAND(ALL, dst[1], 8, 7), OPCODE(ALL, 16, 10), NUMBER(ALL, omod, 59, 2)),
        2, VOP3_MARK},
    [AMD_LAYOUT_VOP3_INTERP] = {
        FIELDS(VGPR(dst[0], 0), NUMBER(ALL, abs, 9, 2), BIT_OF(FROM_9, opsel, 3, 14), FLAG(ALL, clamp, 15),
               OPCODE(ALL, 16, 10), NUMBER(ALL, attribute, 32, 6), NUMBER(ALL, channel, 38, 2), FLAG(ALL, high, 40),
               OPERAND(ALL, src[0], 41, 9), OPERAND(ALL, src[1], 50, 9), NUMBER(ALL, omod, 59, 2),
               NUMBER(ALL, neg, 62, 2)),
        2, VOP3_MARK},
    [AMD_FORMAT_VOP3P] = {
        FIELDS(THREE_SOURCES, NUMBER(ALL, neg_hi, 8, 3), NUMBER(ALL, opsel, 11, 3), BIT_OF(ALL, opsel_hi, 2, 14),
               OPCODE(ALL, 16, 7), FIELD(ALL, SLICE, 0, instr.opsel_hi, 59, 2)),
        2, BY_FAMILY(0xd3800000, 0xcc000000, 0xcc000000), {0, 0xff800000, 0xff000000, 0xff000000, 0xff000000}},
    [AMD_FORMAT_VINTRP] = {
        FIELDS(VGPR(src[0], 0), NUMBER(ALL, channel, 8, 2), NUMBER(ALL, attribute, 10, 6), OPCODE(ALL, 16, 2),
               VGPR(dst[0], 18)),
        1, BY_FAMILY(0xd4000000, 0xc8000000, 0), BY_FAMILY(0xfc000000, 0xfc000000, 0)},
    [AMD_FORMAT_VINTERP] = {
        FIELDS(THREE_SOURCES, NUMBER(ALL, wait, 8, 3), NUMBER(ALL, opsel, 11, 4), OPCODE(ALL, 16, 7)),
        2, SAME(0xcd000000), BY_FAMILY(0, 0, 0xff000000)},
    [AMD_FORMAT_LDSDIR] = {
        FIELDS(VGPR(dst[0], 0), NUMBER(ALL, channel, 8, 2), NUMBER(ALL, attribute, 10, 6), NUMBER(ALL, wait, 16, 4),
               OPCODE(ALL, 20, 2)),
        1, SAME(0xce000000), BY_FAMILY(0, 0, 0xff000000)},
    [AMD_LAYOUT_VOPD] = {
        FIELDS(OPERAND(ALL, src[0], 0, 9), VGPR(src[1], 9), RAW(ALL, dual_number, 17, 5), OPCODE(ALL, 22, 4),
               OPERAND(ALL, dual.src[0], 32, 9), VGPR(dual.src[1], 41), FIELD(ALL, SLICE, 1, instr.dual.dst, 49, 7),
               VGPR(dst[0], 56)),
        2, SAME(0xc8000000), BY_FAMILY(0, 0, 0xfc000000)},
    [AMD_FORMAT_DS] = {
        FIELDS(NUMBER(ALL, offset, 0, 16), FLAG(GCN, gds, 16), OPCODE(GCN, 17, 8), FLAG(RDNA, gds, 17),
               OPCODE(RDNA, 18, 8), VGPR(src[0], 32), VGPR(src[1], 40), VGPR(src[2], 48), VGPR(dst[0], 56)),
        2, SAME(0xd8000000), TOP_6},
    [AMD_FORMAT_MUBUF] = {
        FIELDS(BUFFER, FLAG(GCN, slc, 17), FLAG(G10, slc, 54), OPCODE(GCN, 18, 7), OPCODE(RDNA, 18, 8)),
        2, SAME(0xe0000000), BY_FAMILY(0xfc010000, 0xfc010000, 0xfc000000)},
    [AMD_FORMAT_MTBUF] = {
        FIELDS(BUFFER, FLAG(TO_10, slc, 54), OPCODE(GCN | G11, 15, 4), FIELD(G10, SLICE, 0, number, 16, 3),
               FIELD(G10, SLICE, 3, number, 53, 1), NUMBER(ALL, format, 19, 7)),
        2, SAME(0xe8000000), TOP_6},
    [AMD_FORMAT_FLAT] = {
        FIELDS(SEGMENT, NUMBER(G9 | G11, offset, 0, 12), NUMBER(G10, offset, 0, 11)), 2, SEGMENT_MARK(0, 0xfc00c000)},
    [AMD_FORMAT_SCRATCH] = {FIELDS(SEGMENT, SEGMENT_OFFSET), 2, SEGMENT_MARK(1, 0)},
    [AMD_FORMAT_GLOBAL] = {FIELDS(SEGMENT, SEGMENT_OFFSET), 2, SEGMENT_MARK(2, 0)},
    [AMD_FORMAT_MIMG] = {
        FIELDS(RAW(G10, nsa_words, 1, 2), NUMBER(G10, dim, 3, 3), FLAG(G10, dlc, 7), NUMBER(ALL, dmask, 8, 4),
               FLAG(TO_10, unorm, 12), FLAG(TO_10, glc, 13), RAW(GCN, is_array, 14, 1), FLAG(G9, a16, 15),
               OPCODE(GCN, 18, 7), FIELD(G10, SLICE, 0, number, 18, 7), FIELD(G10, SLICE, 7, number, 0, 1),
               FLAG(TO_10, slc, 25), ALIGNED(TO_10, src[3], 2, 53, 5), FLAG(G10, a16, 62),
               FLAG(TO_10, d16, 63), RAW(G11, nsa_words, 0, 1), NUMBER(G11, dim, 2, 3), FLAG(G11, unorm, 7),
               FLAG(G11, slc, 12), FLAG(G11, dlc, 13), FLAG(G11, glc, 14), FLAG(G11, a16, 16), FLAG(G11, d16, 17),
               OPCODE(G11, 18, 8), ALIGNED(G11, src[3], 2, 58, 5), VGPR(src[0], 32), VGPR(src[1], 40),
               ALIGNED(ALL, src[2], 2, 48, 5)),
        2, SAME(0xf0000000), BY_FAMILY(0xfc030000, 0xfc038000, 0xfc008000)},
    [AMD_FORMAT_EXP] = {
        FIELDS(NUMBER(ALL, enable, 0, 4), NUMBER(ALL, target, 4, 6), FLAG(TO_10, compressed, 10), FLAG(ALL, done, 11),
               FLAG(TO_10, valid_mask, 12), VGPR(src[0], 32), VGPR(src[1], 40), VGPR(src[2], 48), VGPR(src[3], 56)),
        2, BY_FAMILY(0xc4000000, 0xf8000000, 0xf8000000), TOP_6},
    [AMD_LAYOUT_SDWA] = {
        FIELDS(SDWA_SOURCES, NUMBER(ALL, dst_sel, 8, 3), NUMBER(ALL, dst_unused, 11, 2), FLAG(ALL, clamp, 13),
               NUMBER(FROM_9, omod, 14, 2)),
        1, SAME(0), SAME(0)},
    [AMD_LAYOUT_SDWA_COMPARE] = {
        FIELDS(SDWA_SOURCES, OPERAND(FROM_9, dst[0], 8, 7), RAW(FROM_9, has_sdst, 15, 1)), 1, SAME(0), SAME(0)},
    [AMD_LAYOUT_DPP] = {
        FIELDS(FIELD(ALL, VGPR, 0, extended_src, 0, 8), NUMBER(ALL, dpp, 8, 9), FLAG(RDNA, fetch_inactive, 18),
               FLAG(ALL, bound_ctrl, 19), BIT_OF(ALL, neg, 0, 20), BIT_OF(ALL, abs, 0, 21), BIT_OF(ALL, neg, 1, 22),
               BIT_OF(ALL, abs, 1, 23), NUMBER(ALL, bank_mask, 24, 4), NUMBER(ALL, row_mask, 28, 4)),
        1, SAME(0), SAME(0)},
    [AMD_LAYOUT_DPP8] = {
        FIELDS(FIELD(ALL, VGPR, 0, extended_src, 0, 8), NUMBER(ALL, dpp, 8, 24)), 1, SAME(0), SAME(0)},
};
/* clang-format on */
