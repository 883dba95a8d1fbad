/* The operations of machine code, one row each: X(NAME, mnemonic, form, opcode, digit, traits).
 *
 * An opcode is up to three bytes: a mandatory prefix, the 0F escape, and the operation. The digit
 * is the number that the manuals write as /n. Nothing here is newer than SSE2. */
#ifndef MTLC_QUICK_OPS_H
#define MTLC_QUICK_OPS_H

#include <stdint.h>

/* How an instruction's d, a and b become operands. B is `b`, or memory at an address based on it.
 */
typedef enum {
    FORM_NONE,    /* no bytes */
    FORM_PLAIN,   /* the opcode alone */
    FORM_MOVE,    /* d = a */
    FORM_ALU,     /* d = a op B, where b may be an immediate; when reversed, B = B op a */
    FORM_UPDATE,  /* d = a op B */
    FORM_SHIFT,   /* d = a op b, where b is an immediate or rcx */
    FORM_UNARY,   /* d = op a, in place, with the digit */
    FORM_READ,    /* d = op B */
    FORM_WRITE,   /* B = a */
    FORM_EXPORT,  /* d = op a, where a is encoded as the register and d as the r/m */
    FORM_COMPARE, /* flags = a op B */
    FORM_OPERAND, /* op B, with the digit */
    FORM_SPECIAL, /* a sequence of its own */
} Form;

enum {
    SIZED = 1 << 0,     /* the instruction's size picks the 8, 16, 32 or 64-bit encoding */
    WIDE = 1 << 1,      /* always has REX.W */
    COMMUTES = 1 << 2,  /* a and b may change places */
    EFFECT = 1 << 3,    /* does more than compute its result */
    IMMEDIATE = 1 << 4, /* is followed by the byte `imm` */
    TO_XMM = 1 << 5,    /* d is an xmm register */
    NO_MEMORY = 1 << 6, /* B must be a register */
    BYTE_RM = 1 << 7,   /* B is a byte, whatever d is */
    READS_FLAGS = 1 << 8,
    LOCKED = 1 << 9,
    MERGES = 1 << 10,   /* keeps part of d, so clearing d first breaks a false dependency */
    LOADS = 1 << 11,    /* a plain load, which its only user may take over */
    IMPLICIT = 1 << 12, /* reads or writes registers that it does not name */
};

// clang-format off
#define SSE(X, name, text, opcode, traits) X(name, text, FORM_UPDATE, opcode, 0, TO_XMM | (traits))
/* An operation on floats in its four kinds, which must stay in this order. */
#define SSE_FLOAT(X, name, text, form, code, traits) \
    X(name##SS, text "ss", form, 0xf30f00 | (code), 0, TO_XMM | (traits)) \
    X(name##SD, text "sd", form, 0xf20f00 | (code), 0, TO_XMM | (traits)) \
    X(name##PS, text "ps", form, 0x000f00 | (code), 0, TO_XMM | (traits)) \
    X(name##PD, text "pd", form, 0x660f00 | (code), 0, TO_XMM | (traits))
#define SSE_SHIFT(X, name, text, by_register, by_immediate, digit) \
    SSE(X, name, text, 0x660f00 | (by_register), 0) \
    X(name##_BY, text, FORM_UNARY, 0x660f00 | (by_immediate), digit, TO_XMM | IMMEDIATE)
#define X87(X, name, text, opcode, digit) X(name, text, FORM_OPERAND, opcode, digit, EFFECT)
#define X87_STACK(X, name, text, opcode) X(name, text, FORM_PLAIN, opcode, 0, EFFECT)

#define QUICK_OPS(X) \
    X(NOP, "", FORM_NONE, 0, 0, 0) \
    X(LABEL, "", FORM_NONE, 0, 0, 0) \
    X(BARRIER, "", FORM_NONE, 0, 0, EFFECT) \
    X(LANDING, "", FORM_NONE, 0, 0, EFFECT | IMPLICIT) \
    X(MOVE, "", FORM_MOVE, 0, 0, 0) \
    X(CALL, "", FORM_SPECIAL, 0, 0, EFFECT | IMPLICIT) \
    X(TLS_CALL, "", FORM_SPECIAL, 0, 0, EFFECT | IMPLICIT) \
    X(TAIL_CALL, "", FORM_SPECIAL, 0, 0, EFFECT | IMPLICIT) \
    X(RETURN, "", FORM_SPECIAL, 0, 0, EFFECT | IMPLICIT) \
    X(JUMP_TABLE, "", FORM_SPECIAL, 0, 0, EFFECT) \
    X(THREAD_LOAD, "", FORM_SPECIAL, 0, 0, 0) \
    X(SET, "", FORM_SPECIAL, 0, 0, READS_FLAGS) \
    X(SELECT, "", FORM_SPECIAL, 0, 0, READS_FLAGS) \
    X(BSWAP, "", FORM_SPECIAL, 0, 0, 0) \
    X(ADD, "add", FORM_ALU, 0x01, 0, SIZED | COMMUTES) \
    X(OR, "or", FORM_ALU, 0x09, 1, SIZED | COMMUTES) \
    X(ADC, "adc", FORM_ALU, 0x11, 2, SIZED | COMMUTES | READS_FLAGS) \
    X(SBB, "sbb", FORM_ALU, 0x19, 3, SIZED | READS_FLAGS) \
    X(AND, "and", FORM_ALU, 0x21, 4, SIZED | COMMUTES) \
    X(SUB, "sub", FORM_ALU, 0x29, 5, SIZED) \
    X(XOR, "xor", FORM_ALU, 0x31, 6, SIZED | COMMUTES) \
    X(CMP, "cmp", FORM_ALU, 0x39, 7, SIZED) \
    X(TEST, "test", FORM_ALU, 0x85, 0, SIZED) \
    X(IMUL, "imul", FORM_UPDATE, 0x0faf, 0, SIZED | COMMUTES) \
    X(ROL, "rol", FORM_SHIFT, 0xd3, 0, SIZED) \
    X(ROR, "ror", FORM_SHIFT, 0xd3, 1, SIZED) \
    X(SHL, "shl", FORM_SHIFT, 0xd3, 4, SIZED) \
    X(SHR, "shr", FORM_SHIFT, 0xd3, 5, SIZED) \
    X(SAR, "sar", FORM_SHIFT, 0xd3, 7, SIZED) \
    X(NOT, "not", FORM_UNARY, 0xf7, 2, SIZED) \
    X(NEG, "neg", FORM_UNARY, 0xf7, 3, SIZED) \
    X(MUL_WIDE, "mul", FORM_OPERAND, 0xf7, 4, SIZED | IMPLICIT) \
    X(IMUL_WIDE, "imul", FORM_OPERAND, 0xf7, 5, SIZED | IMPLICIT) \
    X(DIV, "div", FORM_OPERAND, 0xf7, 6, SIZED | IMPLICIT) \
    X(IDIV, "idiv", FORM_OPERAND, 0xf7, 7, SIZED | IMPLICIT) \
    X(CDQ, "cdq", FORM_PLAIN, 0x99, 0, IMPLICIT) \
    X(CQO, "cqo", FORM_PLAIN, 0x4899, 0, IMPLICIT) \
    X(JUMP, "jmp", FORM_OPERAND, 0xff, 4, EFFECT) \
    X(LEA, "lea", FORM_READ, 0x8d, 0, SIZED) \
    X(ZERO8, "movzx", FORM_READ, 0x0fb6, 0, BYTE_RM | LOADS) \
    X(ZERO16, "movzx", FORM_READ, 0x0fb7, 0, LOADS) \
    X(ZERO32, "mov", FORM_READ, 0x8b, 0, LOADS) \
    X(LOAD64, "mov", FORM_READ, 0x8b, 0, WIDE | LOADS) \
    X(SIGN8, "movsx", FORM_READ, 0x0fbe, 0, WIDE | BYTE_RM) \
    X(SIGN16, "movsx", FORM_READ, 0x0fbf, 0, WIDE) \
    X(SIGN32, "movsxd", FORM_READ, 0x63, 0, WIDE) \
    X(BSF, "bsf", FORM_READ, 0x0fbc, 0, SIZED) \
    X(BSR, "bsr", FORM_READ, 0x0fbd, 0, SIZED) \
    X(STORE, "mov", FORM_WRITE, 0x89, 0, SIZED | EFFECT) \
    X(XCHG, "xchg", FORM_UPDATE, 0x87, 0, SIZED | EFFECT) \
    X(XADD, "xadd", FORM_UPDATE, 0x0fc1, 0, SIZED | EFFECT | LOCKED) \
    X(CMPXCHG, "cmpxchg", FORM_WRITE, 0x0fb1, 0, SIZED | EFFECT | LOCKED | IMPLICIT) \
    X(MFENCE, "mfence", FORM_PLAIN, 0x0faef0, 0, EFFECT) \
    X(LFENCE, "lfence", FORM_PLAIN, 0x0faee8, 0, EFFECT) \
    X(SFENCE, "sfence", FORM_PLAIN, 0x0faef8, 0, EFFECT) \
    X(PAUSE, "pause", FORM_PLAIN, 0xf390, 0, EFFECT) \
    X(UD2, "ud2", FORM_PLAIN, 0x0f0b, 0, EFFECT) \
    X(INT3, "int3", FORM_PLAIN, 0xcc, 0, EFFECT) \
    X(PREFETCH0, "prefetchnta", FORM_OPERAND, 0x0f18, 0, EFFECT) \
    X(PREFETCH1, "prefetcht2", FORM_OPERAND, 0x0f18, 3, EFFECT) \
    X(PREFETCH2, "prefetcht1", FORM_OPERAND, 0x0f18, 2, EFFECT) \
    X(PREFETCH3, "prefetcht0", FORM_OPERAND, 0x0f18, 1, EFFECT) \
    X(LOADSS, "movss", FORM_READ, 0xf30f10, 0, TO_XMM | LOADS) \
    X(LOADSD, "movsd", FORM_READ, 0xf20f10, 0, TO_XMM | LOADS) \
    X(LOADUPS, "movups", FORM_READ, 0x0f10, 0, TO_XMM) \
    X(LOADAPS, "movaps", FORM_READ, 0x0f28, 0, TO_XMM | LOADS) \
    X(STORESS, "movss", FORM_WRITE, 0xf30f11, 0, EFFECT) \
    X(STORESD, "movsd", FORM_WRITE, 0xf20f11, 0, EFFECT) \
    X(STOREUPS, "movups", FORM_WRITE, 0x0f11, 0, EFFECT) \
    X(MOVD_IN, "movd", FORM_READ, 0x660f6e, 0, TO_XMM) \
    X(MOVQ_IN, "movq", FORM_READ, 0x660f6e, 0, TO_XMM | WIDE) \
    X(MOVD_OUT, "movd", FORM_EXPORT, 0x660f7e, 0, 0) \
    X(MOVQ_OUT, "movq", FORM_EXPORT, 0x660f7e, 0, WIDE) \
    SSE_FLOAT(X, ADD, "add", FORM_UPDATE, 0x58, COMMUTES) \
    SSE_FLOAT(X, MUL, "mul", FORM_UPDATE, 0x59, COMMUTES) \
    SSE_FLOAT(X, SUB, "sub", FORM_UPDATE, 0x5c, 0) \
    SSE_FLOAT(X, DIV, "div", FORM_UPDATE, 0x5e, 0) \
    SSE_FLOAT(X, MIN, "min", FORM_UPDATE, 0x5d, 0) \
    SSE_FLOAT(X, MAX, "max", FORM_UPDATE, 0x5f, 0) \
    SSE_FLOAT(X, CMP, "cmp", FORM_UPDATE, 0xc2, IMMEDIATE) \
    SSE_FLOAT(X, SQRT, "sqrt", FORM_READ, 0x51, MERGES) \
    X(UCOMISS, "ucomiss", FORM_COMPARE, 0x0f2e, 0, 0) \
    X(UCOMISD, "ucomisd", FORM_COMPARE, 0x660f2e, 0, 0) \
    X(CVTSI2SS, "cvtsi2ss", FORM_READ, 0xf30f2a, 0, TO_XMM | SIZED | MERGES) \
    X(CVTSI2SD, "cvtsi2sd", FORM_READ, 0xf20f2a, 0, TO_XMM | SIZED | MERGES) \
    X(CVTTSS2SI, "cvttss2si", FORM_READ, 0xf30f2c, 0, 0) \
    X(CVTTSD2SI, "cvttsd2si", FORM_READ, 0xf20f2c, 0, 0) \
    X(CVTTSS2SQ, "cvttss2si", FORM_READ, 0xf30f2c, 0, WIDE) \
    X(CVTTSD2SQ, "cvttsd2si", FORM_READ, 0xf20f2c, 0, WIDE) \
    X(CVTSS2SI, "cvtss2si", FORM_READ, 0xf30f2d, 0, 0) \
    X(CVTSD2SI, "cvtsd2si", FORM_READ, 0xf20f2d, 0, 0) \
    X(CVTSS2SQ, "cvtss2si", FORM_READ, 0xf30f2d, 0, WIDE) \
    X(CVTSD2SQ, "cvtsd2si", FORM_READ, 0xf20f2d, 0, WIDE) \
    X(CVTSS2SD, "cvtss2sd", FORM_READ, 0xf30f5a, 0, TO_XMM | MERGES) \
    X(CVTSD2SS, "cvtsd2ss", FORM_READ, 0xf20f5a, 0, TO_XMM | MERGES) \
    X(CVTPD2PS, "cvtpd2ps", FORM_READ, 0x660f5a, 0, TO_XMM) \
    X(CVTDQ2PS, "cvtdq2ps", FORM_READ, 0x0f5b, 0, TO_XMM) \
    X(CVTPS2DQ, "cvtps2dq", FORM_READ, 0x660f5b, 0, TO_XMM) \
    X(CVTTPS2DQ, "cvttps2dq", FORM_READ, 0xf30f5b, 0, TO_XMM) \
    X(CVTPD2DQ, "cvtpd2dq", FORM_READ, 0xf20fe6, 0, TO_XMM) \
    X(CVTTPD2DQ, "cvttpd2dq", FORM_READ, 0x660fe6, 0, TO_XMM) \
    X(RCPPS, "rcpps", FORM_READ, 0x0f53, 0, TO_XMM) \
    X(RSQRTPS, "rsqrtps", FORM_READ, 0x0f52, 0, TO_XMM) \
    X(PSHUFD, "pshufd", FORM_READ, 0x660f70, 0, TO_XMM | IMMEDIATE) \
    X(PSHUFLW, "pshuflw", FORM_READ, 0xf20f70, 0, TO_XMM | IMMEDIATE) \
    X(PSHUFHW, "pshufhw", FORM_READ, 0xf30f70, 0, TO_XMM | IMMEDIATE) \
    X(PEXTRW, "pextrw", FORM_READ, 0x660fc5, 0, IMMEDIATE | NO_MEMORY) \
    X(PMOVMSKB, "pmovmskb", FORM_READ, 0x660fd7, 0, NO_MEMORY) \
    X(MOVMSKPS, "movmskps", FORM_READ, 0x0f50, 0, NO_MEMORY) \
    X(MOVMSKPD, "movmskpd", FORM_READ, 0x660f50, 0, NO_MEMORY) \
    SSE(X, PINSRW, "pinsrw", 0x660fc4, IMMEDIATE) \
    SSE(X, SHUFPS, "shufps", 0x0fc6, IMMEDIATE) \
    SSE(X, SHUFPD, "shufpd", 0x660fc6, IMMEDIATE) \
    SSE(X, MOVSS, "movss", 0xf30f10, NO_MEMORY) \
    SSE(X, PAND, "andps", 0x0f54, COMMUTES) \
    SSE(X, PANDN, "andnps", 0x0f55, 0) \
    SSE(X, POR, "orps", 0x0f56, COMMUTES) \
    SSE(X, PXOR, "xorps", 0x0f57, COMMUTES) \
    SSE(X, PADDB, "paddb", 0x660ffc, COMMUTES) \
    SSE(X, PADDW, "paddw", 0x660ffd, COMMUTES) \
    SSE(X, PADDD, "paddd", 0x660ffe, COMMUTES) \
    SSE(X, PADDQ, "paddq", 0x660fd4, COMMUTES) \
    SSE(X, PSUBB, "psubb", 0x660ff8, 0) \
    SSE(X, PSUBW, "psubw", 0x660ff9, 0) \
    SSE(X, PSUBD, "psubd", 0x660ffa, 0) \
    SSE(X, PSUBQ, "psubq", 0x660ffb, 0) \
    SSE(X, PADDSB, "paddsb", 0x660fec, COMMUTES) \
    SSE(X, PADDSW, "paddsw", 0x660fed, COMMUTES) \
    SSE(X, PADDUSB, "paddusb", 0x660fdc, COMMUTES) \
    SSE(X, PADDUSW, "paddusw", 0x660fdd, COMMUTES) \
    SSE(X, PSUBSB, "psubsb", 0x660fe8, 0) \
    SSE(X, PSUBSW, "psubsw", 0x660fe9, 0) \
    SSE(X, PSUBUSB, "psubusb", 0x660fd8, 0) \
    SSE(X, PSUBUSW, "psubusw", 0x660fd9, 0) \
    SSE(X, PMINUB, "pminub", 0x660fda, COMMUTES) \
    SSE(X, PMAXUB, "pmaxub", 0x660fde, COMMUTES) \
    SSE(X, PMINSW, "pminsw", 0x660fea, COMMUTES) \
    SSE(X, PMAXSW, "pmaxsw", 0x660fee, COMMUTES) \
    SSE(X, PAVGB, "pavgb", 0x660fe0, COMMUTES) \
    SSE(X, PAVGW, "pavgw", 0x660fe3, COMMUTES) \
    SSE(X, PMULLW, "pmullw", 0x660fd5, COMMUTES) \
    SSE(X, PMULHW, "pmulhw", 0x660fe5, COMMUTES) \
    SSE(X, PMULHUW, "pmulhuw", 0x660fe4, COMMUTES) \
    SSE(X, PMULUDQ, "pmuludq", 0x660ff4, COMMUTES) \
    SSE(X, PMADDWD, "pmaddwd", 0x660ff5, COMMUTES) \
    SSE(X, PSADBW, "psadbw", 0x660ff6, COMMUTES) \
    SSE(X, PCMPEQB, "pcmpeqb", 0x660f74, COMMUTES) \
    SSE(X, PCMPEQW, "pcmpeqw", 0x660f75, COMMUTES) \
    SSE(X, PCMPEQD, "pcmpeqd", 0x660f76, COMMUTES) \
    SSE(X, PCMPGTB, "pcmpgtb", 0x660f64, 0) \
    SSE(X, PCMPGTW, "pcmpgtw", 0x660f65, 0) \
    SSE(X, PCMPGTD, "pcmpgtd", 0x660f66, 0) \
    SSE(X, PACKSSWB, "packsswb", 0x660f63, 0) \
    SSE(X, PACKSSDW, "packssdw", 0x660f6b, 0) \
    SSE(X, PACKUSWB, "packuswb", 0x660f67, 0) \
    SSE(X, PUNPCKLBW, "punpcklbw", 0x660f60, 0) \
    SSE(X, PUNPCKLWD, "punpcklwd", 0x660f61, 0) \
    SSE(X, PUNPCKLDQ, "punpckldq", 0x660f62, 0) \
    SSE(X, PUNPCKLQDQ, "punpcklqdq", 0x660f6c, 0) \
    SSE(X, PUNPCKHBW, "punpckhbw", 0x660f68, 0) \
    SSE(X, PUNPCKHWD, "punpckhwd", 0x660f69, 0) \
    SSE(X, PUNPCKHDQ, "punpckhdq", 0x660f6a, 0) \
    SSE(X, PUNPCKHQDQ, "punpckhqdq", 0x660f6d, 0) \
    SSE_SHIFT(X, PSLLW, "psllw", 0xf1, 0x71, 6) \
    SSE_SHIFT(X, PSLLD, "pslld", 0xf2, 0x72, 6) \
    SSE_SHIFT(X, PSLLQ, "psllq", 0xf3, 0x73, 6) \
    SSE_SHIFT(X, PSRLW, "psrlw", 0xd1, 0x71, 2) \
    SSE_SHIFT(X, PSRLD, "psrld", 0xd2, 0x72, 2) \
    SSE_SHIFT(X, PSRLQ, "psrlq", 0xd3, 0x73, 2) \
    SSE_SHIFT(X, PSRAW, "psraw", 0xe1, 0x71, 4) \
    SSE_SHIFT(X, PSRAD, "psrad", 0xe2, 0x72, 4) \
    X(PSRLDQ, "psrldq", FORM_UNARY, 0x660f73, 3, TO_XMM | IMMEDIATE) \
    X(PSLLDQ, "pslldq", FORM_UNARY, 0x660f73, 7, TO_XMM | IMMEDIATE) \
    X87(X, FLD32, "fld", 0xd9, 0) \
    X87(X, FLD64, "fld", 0xdd, 0) \
    X87(X, FLD80, "fld", 0xdb, 5) \
    X87(X, FSTP32, "fstp", 0xd9, 3) \
    X87(X, FSTP64, "fstp", 0xdd, 3) \
    X87(X, FSTP80, "fstp", 0xdb, 7) \
    X87(X, FILD64, "fild", 0xdf, 5) \
    X87(X, FISTP64, "fistp", 0xdf, 7) \
    X87(X, FNSTCW, "fnstcw", 0xd9, 7) \
    X87(X, FLDCW, "fldcw", 0xd9, 5) \
    X87_STACK(X, FADDP, "faddp st(1), st", 0xdec1) \
    X87_STACK(X, FMULP, "fmulp st(1), st", 0xdec9) \
    X87_STACK(X, FSUBP, "fsubp st(1), st", 0xdee9) \
    X87_STACK(X, FDIVP, "fdivp st(1), st", 0xdef9) \
    X87_STACK(X, FSQRT, "fsqrt", 0xd9fa) \
    X87_STACK(X, FUCOMIP, "fucompi st, st(1)", 0xdfe9) \
    X87_STACK(X, FPOP, "fstp st(0)", 0xddd8)
// clang-format on

typedef enum {
#define X(name, ...) OP_##name,
    QUICK_OPS(X)
#undef X
        OP_COUNT
} Op;

/* From this row on, operations compute with floats or vectors, and do not just move them. */
#define FIRST_FLOAT_OP OP_MOVD_IN

typedef struct {
    uint32_t opcode;
    uint16_t traits;
    uint8_t form, digit;
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

/* The processor's condition codes. Flipping the lowest bit negates one. */
typedef enum {
    CC_O,
    CC_NO,
    CC_B,
    CC_AE,
    CC_E,
    CC_NE,
    CC_BE,
    CC_A,
    CC_S,
    CC_NS,
    CC_P,
    CC_NP,
    CC_L,
    CC_GE,
    CC_LE,
    CC_G,
} Condition;

#endif
