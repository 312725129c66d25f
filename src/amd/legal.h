/* What the hardware accepts as the operands of each opcode. */
#ifndef SHOAL_AMD_LEGAL_H
#define SHOAL_AMD_LEGAL_H

#include "amd/build.h"

typedef struct Fault {
    const char *what; /* NULL if there is none */
    uint8_t src;
    uint8_t copy_to; /* the class of register in which a copy of that source would fix it, or 0 */
} Fault;

typedef enum Encoding { ENCODING_SHORT, ENCODING_LONG, ENCODING_SDWA, ENCODING_DPP } Encoding;

/* The numbers, files and sizes of the operands, which nothing can put right afterwards. */
const char *amd_check_shape(const Shader *shader, const Instr *instr);
/* The rest, for an instruction of the right shape. */
Fault amd_find_fault(const Shader *shader, const Instr *instr);

/* An ALU instruction that may be made, without its destination. */
typedef struct Candidate {
    unsigned op, count;
    AmdOperand srcs[4];
    AmdImmediates imm;
} Candidate;

/* Whether the chip has it, and it needs no copy to a VGPR. */
bool amd_is_encodable(const Shader *shader, const Candidate *candidate);

/* What a vector ALU instruction needs, if its lane masks are in VCC. */
Encoding amd_encoding(AmdGen gen, const Instr *instr);
AmdType amd_source_type(const Instr *instr, unsigned src);
bool amd_is_literal(const Instr *instr, unsigned src);
/* Whether it has no VOP3 form as it stands, so that its lane masks must be in VCC. */
bool amd_needs_vcc(const AmdChip *chip, const Instr *instr);

#endif
