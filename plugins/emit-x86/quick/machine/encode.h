/* The bytes of one x86-64 instruction. */
#ifndef MTLC_QUICK_ENCODE_H
#define MTLC_QUICK_ENCODE_H

#include "machine.h"

#include <string.h>

/* The caller keeps room at `at`. Fixups count their offsets from `start`. */
typedef struct {
    uint8_t *start, *at;
    Fixups fixups;
} Encoder;

/* The r/m operand: a register, or memory. Registers are physical. */
typedef struct {
    bool memory;
    uint8_t base, index, scale; /* `base` is the register itself, if this is not memory */
    int32_t disp;
    /* With a relocation type, the displacement is relative to a symbol; and with no base, the
     * address is relative to rip. */
    uint32_t relocation, symbol;
} Operand;

static inline Operand operand_register(Reg reg) {
    return (Operand){.base = (uint8_t)reg};
}

static inline Operand operand_memory(Reg base, int32_t disp) {
    return (Operand){.memory = true, .base = (uint8_t)base, .disp = disp};
}

static inline bool fits_int8(int64_t value) {
    return value == (int8_t)value;
}

static inline bool fits_int32(int64_t value) {
    return value == (int32_t)value;
}

static inline void encode_number(Encoder *encoder, uint64_t value, unsigned size) {
    memcpy(encoder->at, &value, sizeof(value));
    encoder->at += size;
}

/* `reg` is a physical register, or a digit. `trailing` is the size of the immediate that the caller
 * will add. */
void encode(Encoder *encoder, uint32_t opcode, unsigned traits, unsigned size, Reg reg,
            const Operand *rm, unsigned trailing);
/* The operation's own encoding. `reg` is ignored where it has a digit. */
void encode_op(Encoder *encoder, Op op, unsigned size, Reg reg, const Operand *rm, uint8_t imm);
/* reg = reg op rm, for FORM_ALU, whose own encoding is rm = rm op reg. */
void encode_alu_into(Encoder *encoder, Op op, unsigned size, Reg reg, const Operand *rm);
/* rm = rm op value, for FORM_ALU, FORM_SHIFT and STORE. The value must fit in 32 bits. */
void encode_immediate(Encoder *encoder, Op op, unsigned size, const Operand *rm, int64_t value);
/* An operation whose register is in its opcode, such as push. */
void encode_short(Encoder *encoder, uint32_t opcode, bool wide, Reg reg);
/* Leaves the flags alone. */
void encode_load_number(Encoder *encoder, Reg reg, int64_t value);
void encode_padding(Encoder *encoder, unsigned size);
/* Four bytes that refer to a symbol, relative to their own end. */
Fixup *encode_relative(Encoder *encoder, uint32_t type, uint32_t symbol);

#endif
