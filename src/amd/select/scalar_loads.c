/* Loads by the scalar unit (SMEM), and the addresses and descriptors that they go through. */
#include "amd/select/scalar_loads.h"
#include "amd/select/integers.h"

enum { MAX_SCALAR_OFFSET = 0xfffff };

static const uint16_t address_loads[] = {AMD_S_LOAD_DWORD, AMD_S_LOAD_DWORDX2, AMD_S_LOAD_DWORDX4,
                                         AMD_S_LOAD_DWORDX8, AMD_S_LOAD_DWORDX16};
static const uint16_t buffer_loads[] = {AMD_S_BUFFER_LOAD_DWORD, AMD_S_BUFFER_LOAD_DWORDX2,
                                        AMD_S_BUFFER_LOAD_DWORDX4, AMD_S_BUFFER_LOAD_DWORDX8,
                                        AMD_S_BUFFER_LOAD_DWORDX16};

AmdOperand amd_scalar_load(Selector *s, AmdOperand base, AmdOperand offset, uint32_t constant,
                           unsigned dwords)
{
    if (offset.kind == SRC_CONSTANT) {
        constant += offset.constant;
        offset = undef_operand(1);
    }
    if (constant > MAX_SCALAR_OFFSET ||
        (constant && offset.kind != SRC_UNDEF && !s->chip->has_smem_sgpr_and_offset)) {
        offset =
            offset.kind == SRC_UNDEF ? imm32(constant) : amd_integer(s, IR_IADD, offset, imm32(constant));
        constant = 0;
    }
    const uint16_t *loads = base.units == 2 * DWORD_UNITS ? address_loads : buffer_loads;
    Instr *load = BUILD(&s->e, loads[highest_bit(dwords)], base, offset);
    amd_imm(load)->memory.offset = constant;
    load->flags |= INSTR_REORDERS;
    load->spaces = SPACE_UNIFORM;
    return result_of(load);
}

/* The move is explicit because the argument's own register seldom has a free neighbour. */
AmdOperand amd_long_address(Selector *s, AmdOperand address)
{
    if (address.kind == SRC_VALUE && address.value->def->op == IR_INPUT)
        address = EMIT(&s->e, AMD_S_MOV_B32, address);
    return amd_collect(s, OPERANDS(address, imm32(s->chip->address_high)));
}

AmdOperand amd_raw_buffer(Selector *s, AmdOperand address, AmdOperand bytes)
{
    AmdOperand high = amd_extract(s, amd_dword(s, address, 1), 0, 16, false);
    return amd_collect(
        s, OPERANDS(amd_dword(s, address, 0), high, bytes, imm32(amd_raw_buffer_word(s->chip->gen))));
}
