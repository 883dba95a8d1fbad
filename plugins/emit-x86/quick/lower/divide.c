/* Division and remainder. Dividing by a constant becomes multiplying by its reciprocal, by the
 * method of Granlund and Montgomery (1994). */
#include "lowering.h"

typedef unsigned __int128 Wide;

Reg multiply_high(Lowering *l, bool is_signed, Reg a, Reg b, Reg *low) {
    move(l, RAX, b);
    add(l, (Ins){.op = is_signed ? OP_IMUL_WIDE : OP_MUL_WIDE, .size = 8, .b = a});
    if (low)
        *low = copy_of(l, RAX);
    return copy_of(l, RDX);
}

static Reg high_product(Lowering *l, bool is_signed, Reg a, Wide factor) {
    return multiply_high(l, is_signed, a, number(l, (int64_t)factor), NULL);
}

static unsigned ceiling_log2(uint64_t value) {
    return value > 1 ? 64 - (unsigned)__builtin_clzll(value - 1) : 0;
}

static Reg unsigned_quotient(Lowering *l, unsigned size, Reg a, uint64_t divisor) {
    unsigned log = ceiling_log2(divisor), power = 8 * size - 1 + log;
    if (!(divisor & (divisor - 1)))
        return compute_with(l, OP_SHR, size, a, log);
    Wide factor = ((Wide)1 << power) / divisor + 1;
    bool exact = factor * divisor - ((Wide)1 << power) <= (Wide)1 << (log - 1);
    if (size == 4) {
        a = zero_extend(l, a, 32);
        Reg quotient = exact ? compute_with(l, OP_SHR, 8,
                                            compute_with(l, OP_IMUL, 8, a, (int64_t)factor), power)
                             : high_product(l, false, a, UINT64_MAX / divisor + 1);
        return narrow(l, quotient, 32);
    }
    if (exact)
        return compute_with(l, OP_SHR, 8, high_product(l, false, a, factor), log - 1);
    /* The factor has 65 bits, so its top bit is added by hand. */
    Reg high = high_product(l, false, a, ((((Wide)1 << log) - divisor) << 64) / divisor + 1);
    Reg half = compute_with(l, OP_SHR, 8, compute(l, OP_SUB, 8, a, high), 1);
    return compute_with(l, OP_SHR, 8, compute(l, OP_ADD, 8, half, high), log - 1);
}

static Reg signed_quotient(Lowering *l, unsigned size, Reg a, uint64_t magnitude) {
    unsigned log = ceiling_log2(magnitude), width = 8 * size;
    if (magnitude == 1)
        return a;
    Reg sign = compute_with(l, OP_SAR, size, a, width - 1);
    if (!(magnitude & (magnitude - 1))) {
        Reg bias = compute_with(l, OP_SHR, size, log == 1 ? a : sign, width - log);
        return compute_with(l, OP_SAR, size, compute(l, OP_ADD, size, bias, a), log);
    }
    Wide factor = ((Wide)1 << (width - 1 + log)) / magnitude + 1;
    Reg scaled = size == 4 ? compute_with(l, OP_IMUL, 8, sign_extend(l, a, 32), (int64_t)factor)
                           : compute(l, OP_ADD, 8, high_product(l, true, a, factor), a);
    return compute(l, OP_SUB, size,
                   compute_with(l, OP_SAR, 8, scaled, size == 4 ? 31 + log : log - 1), sign);
}

Reg integer_divide(Lowering *l, LLVMOpcode opcode, unsigned bits, Reg a, Reg b) {
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    bool wants_remainder = opcode == LLVMSRem || opcode == LLVMURem;
    unsigned size = size_for(bits);
    int64_t divisor = 0;
    if (bits != 8 * size)
        a = extend(l, a, bits, is_signed);
    if (bits != 8 * size || is_number(l, b, &divisor))
        b = extend(l, b, bits, is_signed);

    if (!is_number(l, b, &divisor) || divisor == 0) {
        move(l, RAX, a);
        if (is_signed)
            add(l, (Ins){.op = size == 4 ? OP_CDQ : OP_CQO});
        else
            move(l, RDX, number(l, 0));
        add(l, (Ins){.op = is_signed ? OP_IDIV : OP_DIV, .size = (uint8_t)size, .b = b});
        return narrow(l, copy_of(l, wants_remainder ? RDX : RAX), 8 * size);
    }

    bool negative = is_signed && divisor < 0;
    uint64_t magnitude = negative ? -(uint64_t)divisor : (uint64_t)divisor;
    is_signed &= reg_at(l, a)->bits >= 8 * size;
    if (wants_remainder && !is_signed && !(magnitude & (magnitude - 1)))
        return integer_arithmetic(l, LLVMAnd, 8 * size, a, number(l, (int64_t)(magnitude - 1)));
    Reg quotient = (is_signed ? signed_quotient : unsigned_quotient)(l, size, a, magnitude);
    if (!wants_remainder)
        return negative ? transform(l, OP_NEG, size, quotient, 0) : quotient;
    /* A remainder by 2^n has n as its `imm`, for a comparison with zero to find. */
    uint8_t power = magnitude & (magnitude - 1) ? 0 : (uint8_t)ceiling_log2(magnitude);
    Reg whole = integer_multiply(l, size, quotient, number(l, (int64_t)magnitude));
    return result_of(l,
                     (Ins){.op = OP_SUB, .size = (uint8_t)size, .imm = power, .a = a, .b = whole});
}
