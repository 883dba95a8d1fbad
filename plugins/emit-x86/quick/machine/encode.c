/* Prefixes, REX, ModRM and SIB, driven by the rows of ops.h. */
#include "encode.h"

const OpInfo op_info[OP_COUNT] = {
#define X(name, text, form, opcode, digit, traits) {opcode, traits, form, digit},
    QUICK_OPS(X)
#undef X
};

_Static_assert(OP_COUNT <= UINT8_MAX, "an instruction keeps its operation in a byte");

enum { REX = 0x40, REX_W = 0x48, REX_R = 0x44, REX_X = 0x42, REX_B = 0x41 };
enum { RM_SIB = 4, RM_NO_BASE = 5, SIB_NO_INDEX = 4 };

/* Without a REX prefix these four would mean ah, ch, dh and bh. */
static bool byte_needs_rex(Reg reg) {
    return reg >= RSP && reg <= RDI;
}

static Fixup *add_fixup(Encoder *encoder, uint32_t type, uint32_t symbol, int32_t addend) {
    Fixup *fixup = APPEND(encoder->fixups);
    *fixup = (Fixup){.offset = (uint32_t)(encoder->at - encoder->start),
                     .symbol = symbol,
                     .type = type,
                     .addend = addend};
    encode_number(encoder, 0, 4);
    return fixup;
}

Fixup *encode_relative(Encoder *encoder, uint32_t type, uint32_t symbol) {
    return add_fixup(encoder, type, symbol, -4);
}

static void encode_address(Encoder *encoder, unsigned field, const Operand *rm, unsigned trailing) {
    if (rm->relocation && !rm->base) {
        *encoder->at++ = (uint8_t)(field | RM_NO_BASE);
        add_fixup(encoder, rm->relocation, rm->symbol, rm->disp - 4 - (int32_t)trailing);
        return;
    }
    unsigned base = rm->base ? rm->base & 7 : RM_NO_BASE, mode = 0, size = 4;
    if (rm->base) {
        size = rm->relocation || !fits_int8(rm->disp) ? 4 : rm->disp || base == RM_NO_BASE;
        mode = size == 4 ? 0x80 : size << 6;
    }
    if (rm->index || !rm->base || base == RM_SIB) {
        unsigned index = rm->index ? rm->index & 7 : SIB_NO_INDEX;
        *encoder->at++ = (uint8_t)(mode | field | RM_SIB);
        *encoder->at++ = (uint8_t)(rm->scale << 6 | index << 3 | base);
    } else {
        *encoder->at++ = (uint8_t)(mode | field | base);
    }
    if (rm->relocation)
        add_fixup(encoder, rm->relocation, rm->symbol, rm->disp);
    else
        encode_number(encoder, (uint32_t)rm->disp, size);
}

void encode(Encoder *encoder, uint32_t opcode, unsigned traits, unsigned size, Reg reg,
            const Operand *rm, unsigned trailing) {
    uint8_t *at = encoder->at;
    unsigned rex = (reg & 8 ? REX_R : 0) | (rm->index & 8 ? REX_X : 0) | (rm->base & 8 ? REX_B : 0);
    if (traits & LOCKED)
        *at++ = 0xf0;
    if (!(traits & SIZED))
        size = traits & WIDE ? 8 : 4;
    if (size == 8) {
        rex |= REX_W;
    } else if (size == 2) {
        *at++ = 0x66;
    } else if (size == 1) {
        opcode--;
        traits |= BYTE_RM;
        rex |= byte_needs_rex(reg) ? REX : 0;
    }
    if ((traits & BYTE_RM) && !rm->memory && byte_needs_rex(rm->base))
        rex |= REX;
    if (opcode >> 16)
        *at++ = (uint8_t)(opcode >> 16);
    *at = (uint8_t)rex;
    at += rex != 0;
    *at = 0x0f;
    at += (opcode & 0xff00) != 0;
    *at++ = (uint8_t)opcode;
    unsigned field = (reg & 7) << 3;
    if (!rm->memory)
        *at++ = (uint8_t)(0xc0 | field | (rm->base & 7));
    encoder->at = at;
    if (rm->memory)
        encode_address(encoder, field, rm, trailing);
}

void encode_op(Encoder *encoder, Op op, unsigned size, Reg reg, const Operand *rm, uint8_t imm) {
    const OpInfo *info = &op_info[op];
    if (info->form == FORM_PLAIN) {
        for (int shift = 16; shift >= 0; shift -= 8)
            if (info->opcode >> shift)
                *encoder->at++ = (uint8_t)(info->opcode >> shift);
        return;
    }
    if (info->form == FORM_SHIFT || info->form == FORM_UNARY || info->form == FORM_OPERAND)
        reg = info->digit;
    bool has_immediate = info->traits & IMMEDIATE;
    encode(encoder, info->opcode, info->traits, size, reg, rm, has_immediate);
    if (has_immediate)
        *encoder->at++ = imm;
}

void encode_alu_into(Encoder *encoder, Op op, unsigned size, Reg reg, const Operand *rm) {
    encode(encoder, op_info[op].opcode + (op == OP_TEST ? 0 : 2), SIZED, size, reg, rm, 0);
}

void encode_immediate(Encoder *encoder, Op op, unsigned size, const Operand *rm, int64_t value) {
    uint32_t opcode = op == OP_STORE ? 0xc7 : op == OP_TEST ? 0xf7 : 0x81;
    unsigned length = size < 4 ? size : 4;
    if (op_info[op].form == FORM_SHIFT) {
        opcode = 0xc1;
        length = 1;
    } else if (opcode == 0x81 && size > 1 && fits_int8(value)) {
        opcode = 0x83;
        length = 1;
    }
    encode(encoder, opcode, SIZED, size, op_info[op].digit, rm, length);
    encode_number(encoder, (uint64_t)value, length);
}

void encode_short(Encoder *encoder, uint32_t opcode, bool wide, Reg reg) {
    if (wide || (reg & 8))
        *encoder->at++ = (wide ? REX_W : 0) | (reg & 8 ? REX_B : 0);
    if (opcode >> 8)
        *encoder->at++ = 0x0f;
    *encoder->at++ = (uint8_t)(opcode + (reg & 7));
}

void encode_load_number(Encoder *encoder, Reg reg, int64_t value) {
    if (value < 0 && fits_int32(value)) {
        Operand rm = operand_register(reg);
        encode_immediate(encoder, OP_STORE, 8, &rm, value);
        return;
    }
    bool wide = (uint64_t)value > UINT32_MAX;
    encode_short(encoder, 0xb8, wide, reg);
    encode_number(encoder, (uint64_t)value, wide ? 8 : 4);
}

void encode_padding(Encoder *encoder, unsigned size) {
    /* The no-ops of 1 to 8 bytes that Intel and AMD recommend, lowest byte first. */
    static const uint64_t nops[] = {0,          0x90,         0x9066,       0x001f0f, 0x00401f0f,
                                    0x00441f0f, 0x00441f0f66, 0x0000801f0f, 0x841f0f};
    while (size) {
        unsigned length = size < 8 ? size : 8;
        encode_number(encoder, nops[length], length);
        size -= length;
    }
}
