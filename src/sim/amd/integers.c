/* Integer operations on one lane, and which bits of their results an undefined source spoils. */
#include "sim/amd/alu.h"

static uint64_t shift_right(uint64_t value, unsigned count, bool is_signed)
{
    return is_signed && value >> 63 ? ~(~value >> count) : value >> count;
}

static uint64_t narrow(uint64_t value, unsigned bits, bool is_signed)
{
    if (!bits)
        return 0;
    return is_signed ? (uint64_t)sign_extend(value, bits) : value & low_mask(bits);
}

static uint64_t field(uint64_t value, unsigned first, unsigned count, IntegerMode mode)
{
    return narrow(shift_right(value, first & (mode.bits - 1), mode.is_signed), MIN(count, 64),
                  mode.is_signed);
}

static bool is_less(uint64_t a, uint64_t b, bool is_signed)
{
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t least(uint64_t a, uint64_t b, bool is_signed)
{
    return is_less(a, b, is_signed) ? a : b;
}

static uint64_t greatest(uint64_t a, uint64_t b, bool is_signed)
{
    return is_less(a, b, is_signed) ? b : a;
}

/* Bit i of the result is bit `source(i)` of `value`. */
static uint64_t rearrange(Operation operation, uint64_t value, unsigned bits)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < (operation == DO_REPLICATE ? 64 : bits); i++) {
        bool bit;
        if (operation == DO_REVERSE)
            bit = value >> (bits - 1 - i) & 1;
        else if (operation == DO_REPLICATE)
            bit = value >> i / 2 & 1;
        else if (operation == DO_WHOLE_QUADS)
            bit = value >> (i & ~3u) & 15;
        else
            bit = i < bits / 4 && value >> 4 * i & 15;
        result |= (uint64_t)bit << i;
    }
    return result;
}

static uint64_t permute(uint64_t bytes, uint64_t selectors, unsigned ones)
{
    uint64_t result = 0;
    for (unsigned at = 0; at < 32; at += 8) {
        unsigned select = selectors >> at & 0xff;
        uint64_t byte = select == 12 ? 0 : ones;
        if (select < 8)
            byte = bytes >> 8 * select & 0xff;
        else if (select < 12)
            byte = (bytes >> (16 * (select - 8) + 15) & 1) * 0xff;
        result |= byte << at;
    }
    return result;
}

static uint64_t sum_parts(Operation operation, unsigned bits, bool is_signed, uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    for (unsigned at = 0; at < 32; at += bits) {
        uint64_t x = narrow(a >> at, bits, is_signed), y = narrow(b >> at, bits, is_signed);
        if (operation == DO_DOT_2 || operation == DO_DOT_4)
            sum += x * y;
        else if (y || operation != DO_MASKED_SAD_8)
            sum += MAX(x, y) - MIN(x, y);
    }
    return sum;
}

static uint64_t count_leading(uint64_t value, IntegerMode mode)
{
    value = (mode.is_signed && value >> 63 ? ~value : value) & low_mask(mode.bits);
    return value ? mode.bits - 1 - highest_bit(value) : UINT64_MAX;
}

static uint64_t pack(uint64_t low, uint64_t high)
{
    return (low & UINT16_MAX) | (high & UINT16_MAX) << 16;
}

uint64_t amdsim_integer_result(Operation operation, IntegerMode mode, unsigned lane, uint64_t a, uint64_t b,
                               uint64_t c)
{
    bool sign = mode.is_signed;
    unsigned last = mode.bits - 1;
    /* clang-format off */
    switch (operation) {
    case DO_AND:            return a & b;
    case DO_OR:             return a | b;
    case DO_AND_NOT:        return a & ~b;
    case DO_OR_NOT:         return a | ~b;
    case DO_NAND:           return ~(a & b);
    case DO_NOR:            return ~(a | b);
    case DO_XOR:            return a ^ b;
    case DO_XNOR:           return ~(a ^ b);
    case DO_NOT:            return ~a;
    case DO_BIT_SELECT:     return (a & b) | (~a & c);
    case DO_SELECT:         return c ? b : a;
    case DO_WHOLE_QUADS:
    case DO_QUAD_MASK:
    case DO_REVERSE:
    case DO_REPLICATE:      return rearrange(operation, a, mode.bits);
    case DO_SIGN_EXTEND_8:  return narrow(a, 8, true);
    case DO_SIGN_EXTEND_16: return narrow(a, 16, true);
    case DO_SHL:            return a << (b & last);
    case DO_SHR:            return shift_right(a, b & last, sign);
    case DO_SHL_1:
    case DO_SHL_2:
    case DO_SHL_3:
    case DO_SHL_4:          return a << (operation - DO_SHL_1 + 1);
    case DO_FIELD:          return field(a, b, c & last, mode);
    case DO_PACKED_FIELD:   return field(a, b, b >> 16 & 0x7f, mode);
    case DO_PACK_LL:        return pack(a, b);
    case DO_PACK_LH:        return pack(a, b >> 16);
    case DO_PACK_HL:        return pack(a >> 16, b);
    case DO_PACK_HH:        return pack(a >> 16, b >> 16);
    case DO_ALIGN_BITS:     return (a << 32 | b) >> (c & 31);
    case DO_ALIGN_BYTES:    return (a << 32 | b) >> 8 * (c & 3);
    case DO_PERMUTE:        return permute(a << 32 | b, c, 0xff);
    case DO_ADD:            return a + b;
    case DO_SUB:            return a - b;
    case DO_MUL:            return a * b;
    case DO_MUL_24:         return narrow(a, 24, sign) * narrow(b, 24, sign);
    case DO_MUL_HIGH:       return a * b >> 32;
    case DO_MUL_HIGH_24:    return narrow(a, 24, sign) * narrow(b, 24, sign) >> 32;
    case DO_MIN:            return least(a, b, sign);
    case DO_MAX:            return greatest(a, b, sign);
    case DO_MEDIAN:         return greatest(least(a, b, sign), least(greatest(a, b, sign), c, sign), sign);
    case DO_ABS:            return a >> last & 1 ? 0 - a : a;
    case DO_DIFFERENCE:     return MAX(a, b) - MIN(a, b);
    case DO_SAD_8:
    case DO_MASKED_SAD_8:
    case DO_DOT_4:          return sum_parts(operation, 8, sign, a, b);
    case DO_SAD_16:
    case DO_DOT_2:          return sum_parts(operation, 16, sign, a, b);
    case DO_FIELD_MASK:     return low_mask(a & last) << (b & last);
    case DO_COUNT:          return count_bits(a) + b;
    case DO_COUNT_BELOW_LOW:  return count_bits(a & low_mask(lane)) + b;
    case DO_COUNT_BELOW_HIGH: return count_bits(a & low_mask(lane) >> 32) + b;
    case DO_LOWEST:         return a ? lowest_bit(a) : UINT64_MAX;
    case DO_LEADING:        return count_leading(a, mode);
    case DO_SET_BIT:        return b | UINT64_C(1) << (a & last);
    case DO_CLEAR_BIT:      return b & ~(UINT64_C(1) << (a & last));
    case DO_TEST_SET:       return a >> (b & last) & 1;
    case DO_TEST_CLEAR:     return ~a >> (b & last) & 1;
    case DO_PACK_SATURATED: return pack(saturate((int64_t)a, 16, sign), saturate((int64_t)b, 16, sign));
    case DO_PACK_BYTES:     return saturate(sign_extend(a, 16), 8, false) | saturate(sign_extend(a >> 16, 16), 8, false) << 8;
    case DO_COMPARE:        return !!(mode.condition & (a == b ? AMD_EQUAL : is_less(a, b, sign) ? AMD_LESS : AMD_GREATER));
    default:                return a;
    }
    /* clang-format on */
}

static Bits invert(Bits bits)
{
    return (Bits){~bits.value, bits.undefined};
}

/* A defined zero on either side settles a bit. */
static uint64_t and_undefined(Bits a, Bits b)
{
    return (a.undefined | b.undefined) & (a.value | a.undefined) & (b.value | b.undefined);
}

static uint64_t all_if(uint64_t undefined)
{
    return undefined ? UINT64_MAX : 0;
}

static uint64_t upward(uint64_t undefined)
{
    return undefined | (0 - undefined);
}

static uint64_t product_undefined(Bits a, Bits b, uint64_t used)
{
    bool by_zero = !((a.value | a.undefined) & used) || !((b.value | b.undefined) & used);
    return by_zero ? 0 : upward((a.undefined | b.undefined) & used);
}

uint64_t amdsim_integer_undefined(Operation operation, IntegerMode mode, Bits a, Bits b, Bits c)
{
    uint64_t either = a.undefined | b.undefined, last = mode.bits - 1;
    /* clang-format off */
    switch (operation) {
    case DO_AND:
    case DO_NAND:        return and_undefined(a, b);
    case DO_OR:
    case DO_NOR:         return and_undefined(invert(a), invert(b));
    case DO_AND_NOT:     return and_undefined(a, invert(b));
    case DO_OR_NOT:      return and_undefined(invert(a), b);
    case DO_XOR:
    case DO_XNOR:
    case DO_NOT:         return either;
    case DO_BIT_SELECT:  return and_undefined(a, b) | and_undefined(invert(a), c);
    case DO_SELECT:      return c.undefined ? either | (a.value ^ b.value) : c.value ? b.undefined : a.undefined;
    case DO_WHOLE_QUADS:
    case DO_QUAD_MASK:   return rearrange(operation, a.undefined, mode.bits) & ~rearrange(operation, a.value & ~a.undefined, mode.bits);
    case DO_PERMUTE:     return all_if(c.undefined) | permute(a.undefined << 32 | b.undefined, c.value, 0);
    case DO_ADD:
    case DO_SUB:         return upward(either);
    case DO_MUL:         return product_undefined(a, b, UINT64_MAX);
    case DO_MUL_24:      return product_undefined(a, b, low_mask(24));
    case DO_MUL_HIGH_24: return all_if(either & low_mask(24));
    case DO_FIELD_MASK:  return all_if(either & last);
    case DO_SET_BIT:
    case DO_CLEAR_BIT:   return all_if(a.undefined & last) | (b.undefined & ~(UINT64_C(1) << (a.value & last)));
    case DO_TEST_SET:
    case DO_TEST_CLEAR:  return all_if((b.undefined & last) | (a.undefined >> (b.value & last) & 1));
    case DO_LOWEST:      return all_if(a.undefined & (a.value ^ (a.value - 1)));
    case DO_PACK_SATURATED: return pack(all_if(a.undefined), all_if(b.undefined));
    case DO_COMPARE:
        if ((mode.condition == AMD_EQUAL || mode.condition == (AMD_LESS | AMD_GREATER)) && (a.value ^ b.value) & ~either)
            return 0;
        return all_if(either);
    default:
        break;
    }
    /* clang-format on */
    if (!has_trait(operation, MOVES_BITS))
        return all_if(either | c.undefined);
    if (has_trait(operation, MOVES_TWO))
        return all_if(c.undefined & last) |
               amdsim_integer_result(operation, mode, 0, a.undefined, b.undefined, c.value);
    uint64_t controls =
        operation == DO_PACKED_FIELD ? b.undefined & 0x7f003f : (b.undefined | c.undefined) & last;
    return all_if(controls) | amdsim_integer_result(operation, mode, 0, a.undefined, b.value, c.value);
}
