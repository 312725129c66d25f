/* One walk over a layout serves both directions. Each field passes through transfer(), which in encoding
 * stores the wanted value in the word, and in both directions returns what the word holds; from that the
 * walk builds the instruction that the word means. An encoding is right if this equals what was wanted, and a
 * decoding if the walk has explained every set bit. */
#include "adreno/isa/layouts.h"

#include "support/bits.h"

typedef struct Walk {
    const AdrenoChip *chip;
    const AdrenoOpcodeInfo *info;
    const AdrenoInstr *want; /* all zero when decoding */
    AdrenoInstr got;
    uint64_t word, explained;
    bool encoding, mismatch;
    bool half_sources, convert;
} Walk;

static inline uint32_t transfer(Walk *w, unsigned low, unsigned width, uint32_t value)
{
    uint64_t mask = ((UINT64_C(1) << width) - 1) << low;
    w->explained |= mask;
    if (w->encoding)
        w->word |= (uint64_t)value << low & mask;
    return (uint32_t)((w->word & mask) >> low);
}

static int32_t transfer_signed(Walk *w, unsigned low, unsigned width, int32_t value)
{
    return (int32_t)sign_extend(transfer(w, low, width, (uint32_t)value), width);
}

static void transfer_fixed(Walk *w, unsigned low, unsigned width, uint32_t value)
{
    w->mismatch |= transfer(w, low, width, value) != (value & low_mask(width));
}

static void transfer_flag(Walk *w, unsigned bit, uint32_t flag, bool inverted)
{
    if (transfer(w, bit, 1, !(w->want->flags & flag) == inverted) != inverted)
        w->got.flags |= flag;
}

/* An operand as wanted, and where the one that the word means goes. */
typedef struct OperandPair {
    AdrenoOperand want, *got;
} OperandPair;

static OperandPair source(Walk *w, unsigned index)
{
    return (OperandPair){w->want->src[index], &w->got.src[index]};
}

static void transfer_operand(Walk *w, OperandPair pair, AdrenoOperandKind kind, unsigned low, unsigned width)
{
    pair.got->kind = kind;
    pair.got->value = (int32_t)transfer(w, low, width, (uint32_t)pair.want.value);
}

static void transfer_modifier(Walk *w, OperandPair pair, unsigned bit, unsigned modifier)
{
    if (transfer(w, bit, 1, (pair.want.modifiers & modifier) != 0))
        pair.got->modifiers |= modifier;
}

static bool is_relative(AdrenoOperand operand)
{
    return operand.kind == ADRENO_OPERAND_RELATIVE || operand.kind == ADRENO_OPERAND_RELATIVE_CONST;
}

/* The twelve bits that categories 1 to 4 share. */
static void register_or_relative(Walk *w, OperandPair pair, unsigned low)
{
    if (transfer(w, low + 11, 1, is_relative(pair.want))) {
        bool is_const = transfer(w, low + 10, 1, pair.want.kind == ADRENO_OPERAND_RELATIVE_CONST);
        pair.got->kind = is_const ? ADRENO_OPERAND_RELATIVE_CONST : ADRENO_OPERAND_RELATIVE;
        pair.got->value = transfer_signed(w, low, 10, pair.want.value);
    } else {
        transfer_operand(w, pair, ADRENO_OPERAND_REGISTER, low, 8);
    }
}

static void alu_source(Walk *w, OperandPair pair, unsigned low)
{
    AdrenoOperandKind kind = pair.want.kind;
    transfer_modifier(w, pair, low + 14, ADRENO_MOD_NEG);
    transfer_modifier(w, pair, low + 15, ADRENO_MOD_ABS);
    if (transfer(w, low + 12, 1, kind == ADRENO_OPERAND_CONST)) {
        transfer_operand(w, pair, ADRENO_OPERAND_CONST, low, 11);
    } else if (!transfer(w, low + 13, 1, kind == ADRENO_OPERAND_IMMEDIATE || kind == ADRENO_OPERAND_FLOAT)) {
        register_or_relative(w, pair, low);
    } else if (transfer(w, low + 11, 1, kind == ADRENO_OPERAND_FLOAT)) {
        transfer_operand(w, pair, ADRENO_OPERAND_FLOAT, low, 10);
        transfer_fixed(w, low + 10, 1, w->half_sources);
        w->mismatch |= pair.got->value >= ADRENO_FLOAT_IMMEDIATES;
    } else {
        pair.got->kind = ADRENO_OPERAND_IMMEDIATE;
        pair.got->value = transfer_signed(w, low, 11, pair.want.value);
    }
}

static void move_source(Walk *w, OperandPair pair, unsigned kind_bits)
{
    AdrenoType type = w->got.source_type;
    bool is_alias = w->info->format == ADRENO_FORMAT_ALIAS;
    if (transfer(w, kind_bits, 1, pair.want.kind == ADRENO_OPERAND_CONST)) {
        transfer_operand(w, pair, ADRENO_OPERAND_CONST, 0, 11);
    } else if (transfer(w, kind_bits + 1, 1, pair.want.kind == ADRENO_OPERAND_IMMEDIATE)) {
        bool narrow = type == ADRENO_TYPE_F16 || type == ADRENO_TYPE_S16;
        narrow = is_alias ? adreno_type_is_half(w->got.type) : narrow;
        transfer_operand(w, pair, ADRENO_OPERAND_IMMEDIATE, 0, narrow ? 16 : 32);
        /* A 16-bit pattern may be given sign-extended. */
        if (narrow && w->encoding && sign_extend((uint32_t)pair.got->value, 16) == pair.want.value)
            pair.got->value = pair.want.value;
    } else if (is_alias) {
        transfer_operand(w, pair, ADRENO_OPERAND_REGISTER, 0, 8);
    } else {
        register_or_relative(w, pair, 0);
    }
}

static void repeat_or_nop(Walk *w, unsigned second_bit)
{
    enum { FIRST_BIT = 43, THIRD_BIT = 29 };
    w->got.repeat = transfer(w, 40, 2, w->want->repeat);
    if (!w->got.repeat) {
        w->got.nop = transfer(w, FIRST_BIT, 1, w->want->nop) | transfer(w, second_bit, 1, w->want->nop >> 1)
                                                                   << 1;
        return;
    }
    transfer_modifier(w, source(w, 0), FIRST_BIT, ADRENO_MOD_ADVANCE);
    if (w->info->sources > 1)
        transfer_modifier(w, source(w, 1), second_bit, ADRENO_MOD_ADVANCE);
    if (w->info->sources > 2)
        transfer_modifier(w, source(w, 2), THIRD_BIT, ADRENO_MOD_ADVANCE);
}

static void texture_descriptor(Walk *w)
{
    enum { BINDLESS = ADRENO_FLAG_BINDLESS, NONUNIFORM = ADRENO_FLAG_NONUNIFORM, A1 = ADRENO_FLAG_A1 };
    enum { FIRST_IMMEDIATE_MODE = 6 };
    static const uint32_t modes[8] = {
        0,        BINDLESS | A1, BINDLESS | NONUNIFORM, BINDLESS | A1 | NONUNIFORM, NONUNIFORM,
        BINDLESS, BINDLESS,      BINDLESS | A1};
    const AdrenoInstr *want = w->want;
    unsigned sampler_bits = w->info->flags & ADRENO_OP_SAMPLER ? 4 : 0, texture_bits = 7;
    bool indirect = want->src[2].kind != ADRENO_OPERAND_NONE;
    if (transfer(w, 51, 1, indirect || want->flags & BINDLESS)) {
        unsigned mode = indirect ? 0 : FIRST_IMMEDIATE_MODE;
        while (mode < 7 && modes[mode] != (want->flags & (BINDLESS | NONUNIFORM | A1)))
            mode++;
        mode = transfer(w, 29, 3, mode);
        w->got.flags |= modes[mode];
        if (modes[mode] & BINDLESS)
            w->got.set = transfer(w, 47, 1, want->set) | transfer(w, 19, 2, want->set >> 1) << 1;
        texture_bits = 4;
        if (mode < FIRST_IMMEDIATE_MODE) {
            transfer_operand(w, source(w, 2), ADRENO_OPERAND_REGISTER, 21, 8);
            w->got.src[2].modifiers = modes[mode] & BINDLESS ? 0 : ADRENO_MOD_HALF;
            return;
        }
        if (modes[mode] & A1) {
            if (w->chip->generation >= 7)
                w->got.texture = transfer(w, 21, 8, want->texture);
            else
                w->got.sampler = transfer(w, 21, 2 * sampler_bits, want->sampler);
            return;
        }
    }
    w->got.sampler = transfer(w, 21, sampler_bits, want->sampler);
    w->got.texture = transfer(w, 25, texture_bits, want->texture);
}

static void sampling(Walk *w)
{
    if (w->info->sources > 0)
        transfer_operand(w, source(w, 0), ADRENO_OPERAND_REGISTER, 1, 8);
    if (w->info->sources > 1 || w->got.flags & ADRENO_FLAG_OFFSETS)
        transfer_operand(w, source(w, 1), ADRENO_OPERAND_REGISTER, 9, 8);
    else if (w->info->format == ADRENO_FORMAT_ISAM)
        w->got.offset = (int32_t)transfer(w, 9, 8, (uint32_t)w->want->offset);
    if (w->info->flags & ADRENO_OP_TEXTURE)
        texture_descriptor(w);
}

static void resource(Walk *w)
{
    transfer_flag(w, 8, ADRENO_FLAG_BINDLESS, false);
    if (w->got.flags & ADRENO_FLAG_BINDLESS)
        w->got.set = transfer(w, 1, 3, w->want->set);
    transfer_flag(w, 7, ADRENO_FLAG_NONUNIFORM, false);
    bool indirect = w->got.flags & ADRENO_FLAG_NONUNIFORM ||
                    transfer(w, 6, 1, w->want->src[2].kind == ADRENO_OPERAND_REGISTER);
    transfer_operand(w, source(w, 2), indirect ? ADRENO_OPERAND_REGISTER : ADRENO_OPERAND_IMMEDIATE, 41, 8);
}

static bool wants_half_sources(const Walk *w)
{
    const AdrenoOperand *src = w->want->src;
    unsigned third = w->info->category == 3 ? src[2].modifiers : 0;
    return (src[0].modifiers | src[1].modifiers | third) & ADRENO_MOD_HALF;
}

static void operand_field(Walk *w, const AdrenoField *field)
{
    OperandPair pair = {*(const AdrenoOperand *)((const char *)w->want + field->what),
                        (AdrenoOperand *)((char *)&w->got + field->what)};
    switch (field->role) {
    case ROLE_MODIFIER:
        transfer_modifier(w, pair, field->low, field->extra);
        break;
    case ROLE_PREDICATE:
        transfer_operand(w, pair, ADRENO_OPERAND_REGISTER, field->low, field->width);
        pair.got->value += ADRENO_REG_P0;
        break;
    case ROLE_REGISTER:
        transfer_operand(w, pair, ADRENO_OPERAND_REGISTER, field->low, field->width);
        break;
    case ROLE_IMMEDIATE:
        transfer_operand(w, pair, ADRENO_OPERAND_IMMEDIATE, field->low, field->width);
        break;
    case ROLE_EITHER: {
        bool other = transfer(w, field->extra, 1, pair.want.kind == field->width);
        transfer_operand(w, pair, other ? field->width : ADRENO_OPERAND_REGISTER, field->low, 8);
        break;
    }
    case ROLE_ALU_SOURCE:
        alu_source(w, pair, field->low);
        break;
    case ROLE_CAT3_SOURCE:
        if (transfer(w, field->low + 12, 1, pair.want.kind == field->extra))
            transfer_operand(w, pair, field->extra, field->low,
                             field->extra == ADRENO_OPERAND_CONST ? 11 : 12);
        else
            register_or_relative(w, pair, field->low);
        break;
    case ROLE_MOVE_SOURCE:
        move_source(w, pair, field->extra);
        break;
    default: /* ROLE_ALIAS_TARGET */
        w->got.type = transfer(w, 50, 1, w->want->type) | transfer(w, 48, 1, w->want->type >> 1) << 1;
        if (w->got.opcode == ADRENO_ALIAS_RT)
            transfer_operand(w, pair, ADRENO_OPERAND_IMMEDIATE, field->low, 5);
        else
            transfer_operand(w, pair, ADRENO_OPERAND_REGISTER, field->low, field->width);
    }
}

static void walk_field(Walk *w, const AdrenoField *field)
{
    const AdrenoInstr *want = w->want;
    unsigned low = field->low, width = field->width;
    switch (field->role) {
    case ROLE_FIXED:
        transfer_fixed(w, low, width, field->what);
        break;
    case ROLE_NUMBER:
        transfer_fixed(w, low, width, w->info->number >> field->what);
        break;
    case ROLE_FLAG:
        transfer_flag(w, low, field->what, field->extra);
        break;
    case ROLE_BYTE:
        ((uint8_t *)&w->got)[field->what] =
            transfer(w, low, width, ((const uint8_t *)want)[field->what] - field->extra) + field->extra;
        break;
    case ROLE_COUNT:
        w->got.count = transfer(w, low, width, want->count - field->extra) + field->extra;
        break;
    case ROLE_OFFSET: {
        uint32_t part = transfer(w, low, width, (uint32_t)want->offset >> field->what);
        w->got.offset |= (int32_t)((field->extra ? (uint32_t)sign_extend(part, width) : part) << field->what);
        break;
    }
    case ROLE_NONZERO:
        transfer_fixed(w, low, 1, w->got.offset != 0);
        break;
    case ROLE_REPEAT:
        repeat_or_nop(w, field->extra);
        break;
    case ROLE_FULL:
        if (w->info->sources)
            w->half_sources = !transfer(w, low, 1, !wants_half_sources(w));
        break;
    case ROLE_CONVERT:
        if (w->got.dst[0].value < ADRENO_REG_P0)
            w->convert = transfer(w, low, 1, w->half_sources == !(want->dst[0].modifiers & ADRENO_MOD_HALF));
        break;
    case ROLE_SAMPLING:
        sampling(w);
        break;
    case ROLE_RESOURCE:
        resource(w);
        break;
    default:
        operand_field(w, field);
    }
}

static void set_widths(Walk *w, AdrenoWidths widths)
{
    AdrenoInstr *got = &w->got;
    bool typed = adreno_type_is_half(got->type), dests = typed;
    unsigned sources = 0; /* a bit for each that is half */
    switch (widths) {
    case WIDTHS_FULL:
        return;
    case WIDTHS_MOVE:
        sources = adreno_type_is_half(w->info->category == 1 ? got->source_type : got->type) ? 15 : 0;
        break;
    case WIDTHS_ALU:
        dests = w->half_sources != w->convert && got->dst[0].value < ADRENO_REG_P0;
        sources = w->half_sources ? 7 : 0;
        break;
    case WIDTHS_TEXTURE:
        sources = w->half_sources ? 3 : 0;
        break;
    case WIDTHS_DATA:
        sources = typed ? 2 : 0;
        break;
    case WIDTHS_SHUFFLE:
        sources = typed ? 1 : 0;
        break;
    }
    for (unsigned i = 0; i < 4; i++) {
        if (dests && got->dst[i].kind)
            got->dst[i].modifiers |= ADRENO_MOD_HALF;
        if (sources >> i & 1 && got->src[i].kind)
            got->src[i].modifiers |= ADRENO_MOD_HALF;
    }
}

static void walk(Walk *w, AdrenoOpcode opcode)
{
    w->got.opcode = opcode;
    w->info = &adreno_opcodes[opcode];
    w->half_sources = w->info->flags & ADRENO_OP_HALF;
    const AdrenoLayout *layout = &adreno_layouts[w->info->format];
    const AdrenoField *field = layout->fields;
    if (w->chip->generation >= 7 && layout->generation_7_fields)
        field = layout->generation_7_fields;
    transfer_fixed(w, 61, 3, w->info->category);
    transfer_flag(w, 60, ADRENO_FLAG_SY, false);
    transfer_flag(w, 59, ADRENO_FLAG_JP, false);
    for (; field->role != ROLE_END && !w->mismatch; field++)
        walk_field(w, field);
    w->mismatch |= w->got.condition > ADRENO_COND_NE;
    if (!w->mismatch)
        set_widths(w, layout->widths);
}

static bool same_operand(AdrenoOperand a, AdrenoOperand b)
{
    bool has_width = a.kind == ADRENO_OPERAND_REGISTER
                         ? a.value < ADRENO_REG_A0
                         : a.kind != ADRENO_OPERAND_IMMEDIATE && a.kind != ADRENO_OPERAND_FLOAT;
    unsigned ignored = has_width ? 0 : ADRENO_MOD_HALF;
    return a.kind == b.kind && a.value == b.value && !((a.modifiers ^ b.modifiers) & ~ignored);
}

static const char *first_difference(const AdrenoInstr *a, const AdrenoInstr *b)
{
#define MEMBER(name)                                                                                         \
    {                                                                                                        \
#name, offsetof(AdrenoInstr, name), sizeof(a->name)                                                  \
    }
    static const struct {
        const char *name;
        size_t offset, size;
    } members[] = {MEMBER(count), MEMBER(flags),       MEMBER(offset),   MEMBER(repeat),    MEMBER(nop),
                   MEMBER(type),  MEMBER(source_type), MEMBER(rounding), MEMBER(condition), MEMBER(mask),
                   MEMBER(shift), MEMBER(dimensions),  MEMBER(set),      MEMBER(texture),   MEMBER(sampler)};
#undef MEMBER
    static const char *const sources[] = {"source 0", "source 1", "source 2", "source 3"};
    for (unsigned i = 0; i < 4; i++) {
        if (!same_operand(a->dst[i], b->dst[i]))
            return "destination";
        if (!same_operand(a->src[i], b->src[i]))
            return sources[i];
    }
    if (memcmp(a, b, offsetof(AdrenoInstr, dst)) == 0)
        return NULL;
    size_t i = 0;
    while (memcmp((const char *)a + members[i].offset, (const char *)b + members[i].offset,
                  members[i].size) == 0)
        i++;
    return members[i].name;
}

const char *adreno_encode(const AdrenoChip *chip, const AdrenoInstr *instr, uint64_t *word)
{
    if (!adreno_chip_has_opcode(chip, instr->opcode))
        return "opcode";
    Walk w = {.chip = chip, .want = instr, .encoding = true};
    walk(&w, instr->opcode);
    *word = w.word;
    return w.mismatch ? "condition or float immediate" : first_difference(instr, &w.got);
}

bool adreno_decode(const AdrenoChip *chip, uint64_t word, AdrenoInstr *instr)
{
    static const AdrenoInstr nothing;
    for (AdrenoOpcode opcode = 0; opcode < ADRENO_OPCODE_COUNT; opcode++) {
        if (adreno_opcodes[opcode].category != word >> 61 || !adreno_chip_has_opcode(chip, opcode))
            continue;
        Walk w = {.chip = chip, .want = &nothing, .word = word};
        walk(&w, opcode);
        if (!w.mismatch && !(word & ~w.explained)) {
            *instr = w.got;
            return true;
        }
    }
    return false;
}
