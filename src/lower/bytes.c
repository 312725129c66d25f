/* Values as strings of bytes, lowest first. Writing values and reading others back over the same bytes is
 * how bitcasts are lowered and how the data of loads and stores is cut up and joined. */
#include "lower/lower.h"

static void write_scalar(Byte *bytes, Value *value)
{
    for (unsigned i = 0; i < value->type.bits / 8u; i++)
        bytes[i] = (Byte){value, i};
}

void bytes_write(Builder *b, Byte *bytes, Value *value)
{
    for (unsigned i = 0; i < value->type.count; i++, bytes += value->type.bits / 8) {
        Value *component = ir_extract(b, value, i);
        /* A register that was never written may hold another shader's data. */
        if (ir_is_undef(component))
            component = ir_const(b, component->type.bits, 0);
        /* Each of its bytes may now be a use. */
        if (b->shader->lowering && !lowering_lacks(b->shader->lowering, IR_UBFE, 32))
            component->flags &= (uint8_t)~VALUE_SOLE_USE;
        if (component->type.bits == 64) {
            write_scalar(bytes, ir_convert(b, IR_U2U, 32, component));
            write_scalar(bytes + 4, ir_op1(b, IR_HIGH, component));
        } else {
            write_scalar(bytes, component);
        }
    }
}

/* How many of `count` bytes are consecutive ones of one value. */
static unsigned run_length(const Byte *bytes, unsigned count)
{
    unsigned length = 1;
    while (length < count && bytes[length].value == bytes->value &&
           bytes[length].index == bytes->index + length)
        length++;
    return length;
}

static Value *from_byte(Builder *b, Byte byte, unsigned bits)
{
    if (!byte.index)
        return ir_convert(b, IR_U2U, bits, byte.value);
    if (bits == 16 && byte.index == 2)
        return ir_op1(b, IR_HIGH, byte.value);
    return ir_convert(b, IR_U2U, bits,
                      ir_op_imm(b, IR_USHR, ir_convert(b, IR_U2U, 32, byte.value), byte.index * 8));
}

Value *bytes_read(Builder *b, const Byte *bytes, unsigned bits)
{
    unsigned count = bits / 8;
    if (run_length(bytes, count) == count)
        return from_byte(b, *bytes, bits);
    if (bits == 64 || (bits == 32 && run_length(bytes, 2) == 2 && run_length(bytes + 2, 2) == 2)) {
        Value *low = bytes_read(b, bytes, bits / 2);
        return ir_op2(b, IR_PACK, low, bytes_read(b, bytes + count / 2, bits / 2));
    }
    Value *word = NULL;
    for (unsigned at = 0, length; at < count; at += length) {
        length = run_length(bytes + at, count - at);
        Value *part = ir_op_imm(b, IR_AND, from_byte(b, bytes[at], 32), low_mask(length * 8));
        word = word ? ir_op2(b, IR_OR, word, ir_op_imm(b, IR_SHL, part, at * 8)) : part;
    }
    return ir_convert(b, IR_U2U, bits, word);
}

Value *bytes_read_vector(Builder *b, const Byte *bytes, Type type)
{
    Value *components[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < type.count; i++)
        components[i] = bytes_read(b, bytes + i * type.bits / 8, type.bits);
    return ir_collect(b, components, type.count);
}
