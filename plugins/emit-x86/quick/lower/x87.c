/* The x87's stack is empty between IR instructions. Values reach it through memory. */
#include "lowering.h"

#define ROUND_TO_ZERO 0x0c00

static unsigned x87_rank(const Shape *shape) {
    return shape->kind == SHAPE_X87 ? 2 : shape->bits == 64;
}

void x87_push(Lowering *l, Value value) {
    store_value(l, value, temporary(l));
    add(l, memory_access(OP_FLD32 + x87_rank(value.shape), 0, temporary(l)));
}

Value x87_pop(Lowering *l, const Shape *shape) {
    add(l, memory_access(OP_FSTP32 + x87_rank(shape), 0, temporary(l)));
    return load_value(l, shape, temporary(l), 1);
}

Value x87_from_integer(Lowering *l, Value value, const Shape *to, bool is_signed) {
    Reg whole = extend(l, value.reg, value.shape->bits, is_signed);
    store_integer(l, temporary(l), 8, whole);
    add(l, memory_access(OP_FILD64, 0, temporary(l)));
    if (!is_signed) {
        /* With its top bit set it was read as 2^64 too small. */
        Reg excess = compute_with(l, OP_AND, 4, compute_with(l, OP_SAR, 8, whole, 63), 0x5f800000);
        store_integer(l, temporary(l), 4, excess);
        add(l, memory_access(OP_FLD32, 0, temporary(l)));
        add(l, (Ins){.op = OP_FADDP});
    }
    return x87_pop(l, to);
}

static Reg truncate_to_signed(Lowering *l, Value value) {
    Address usual = address_plus(l, temporary(l), 16), changed = address_plus(l, usual, 2);
    x87_push(l, value);
    add(l, memory_access(OP_FNSTCW, 0, usual));
    store_integer(l, changed, 2,
                  compute_with(l, OP_OR, 4, load_integer(l, usual, 2), ROUND_TO_ZERO));
    add(l, memory_access(OP_FLDCW, 0, changed));
    add(l, memory_access(OP_FISTP64, 0, temporary(l)));
    add(l, memory_access(OP_FLDCW, 0, usual));
    return load_integer(l, temporary(l), 8);
}

Value x87_to_integer(Lowering *l, Value value, const Shape *to, bool is_signed) {
    Reg direct = truncate_to_signed(l, value);
    if (is_signed || to->bits < 64)
        return (Value){to, direct};
    /* From 2^63 up to 2^64, the mantissa is the integer. */
    set_flags(l, OP_CMP, 2, part(l, value, 1), number(l, 0x3fff + 63));
    return (Value){to, flag_select(l, CC_E, part(l, value, 0), direct)};
}
