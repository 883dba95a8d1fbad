/* Atomic operations of up to 8 bytes. On x86 only a sequentially consistent store or fence needs
 * more than the instruction itself gives. */
#include "lowering.h"

void require_atomic(Lowering *l, LLVMValueRef instruction, const Shape *shape) {
    if ((shape->kind != SHAPE_INT && shape->kind != SHAPE_FLOAT) ||
        !is_machine_width(shape->bits) || LLVMGetAlignment(instruction) < shape->size)
        refuse(l, "an atomic operation that is wide or unaligned");
}

static Value as_integer(Lowering *l, Value value) {
    return reinterpret(l, value, shape_integer(l, value.shape->bits));
}

/* xchg or xadd: gives what the memory held. */
static Value exchange(Lowering *l, Op op, Value value, Address address) {
    Value bits = as_integer(l, value);
    Ins ins = memory_access(op, value.shape->bits / 8, address);
    ins.a = bits.reg;
    bits.reg = result_of(l, ins);
    return reinterpret(l, bits, value.shape);
}

void store_ordered(Lowering *l, LLVMValueRef instruction, Value value, Address address) {
    require_atomic(l, instruction, value.shape);
    if (LLVMGetOrdering(instruction) == LLVMAtomicOrderingSequentiallyConsistent)
        exchange(l, OP_XCHG, value, address);
    else
        store_value(l, value, address);
}

/* Leaves what the memory held in rax, and the zero flag set if that was `expected`. */
static void compare_exchange(Lowering *l, Address address, Reg expected, Value replacement) {
    Ins ins = memory_access(OP_CMPXCHG, replacement.shape->bits / 8, address);
    ins.a = replacement.reg;
    move(l, RAX, expected);
    add(l, ins);
}

Value lower_compare_exchange(Lowering *l, LLVMValueRef instruction) {
    Address address = address_of(l, operand(l, instruction, 0).reg);
    Value expected = operand(l, instruction, 1), replacement = operand(l, instruction, 2);
    require_atomic(l, instruction, expected.shape);
    compare_exchange(l, address, expected.reg, replacement);
    Reg stored = flag_value(l, CC_E);
    return value_gather(l, shape_of(l, instruction), (Reg[]){copy_of(l, RAX), stored});
}

static Value updated(Lowering *l, LLVMAtomicRMWBinOp kind, Value old, Value value) {
    /* An opcode, or the predicate under which the old value stays. */
    static const int rows[] = {
        [LLVMAtomicRMWBinOpAnd] = LLVMAnd,     [LLVMAtomicRMWBinOpNand] = LLVMAnd,
        [LLVMAtomicRMWBinOpOr] = LLVMOr,       [LLVMAtomicRMWBinOpXor] = LLVMXor,
        [LLVMAtomicRMWBinOpMax] = LLVMIntSGT,  [LLVMAtomicRMWBinOpMin] = LLVMIntSLT,
        [LLVMAtomicRMWBinOpUMax] = LLVMIntUGT, [LLVMAtomicRMWBinOpUMin] = LLVMIntULT,
        [LLVMAtomicRMWBinOpFAdd] = LLVMFAdd,   [LLVMAtomicRMWBinOpFSub] = LLVMFSub,
    };
    if (kind >= COUNT_OF(rows))
        refuse(l, "an unknown atomic operation");
    if (kind >= LLVMAtomicRMWBinOpMax && kind <= LLVMAtomicRMWBinOpUMin)
        return select_value(l, integer_compare(l, rows[kind], old, value), old, value);
    Value result = arithmetic(l, rows[kind], old, value);
    return kind == LLVMAtomicRMWBinOpNand
               ? arithmetic(l, LLVMXor, result, value_integer(l, value.shape, -1))
               : result;
}

Value lower_atomic_update(Lowering *l, LLVMValueRef instruction) {
    Address address = address_of(l, operand(l, instruction, 0).reg);
    Value value = operand(l, instruction, 1);
    LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(instruction);
    require_atomic(l, instruction, value.shape);
    if (kind == LLVMAtomicRMWBinOpSub)
        value.reg = transform(l, OP_NEG, 8, value.reg, 0);
    if (kind <= LLVMAtomicRMWBinOpSub)
        return exchange(l, kind == LLVMAtomicRMWBinOpXchg ? OP_XCHG : OP_XADD, value, address);

    Value seen = value_fresh(l, shape_integer(l, value.shape->bits));
    uint32_t again = label_create(l), done = label_create(l);
    move(l, seen.reg, load_integer(l, address, value.shape->bits / 8));
    block_jump(l, again);
    block_continue(l, again);
    Value next = updated(l, kind, reinterpret(l, seen, value.shape), value);
    compare_exchange(l, address, seen.reg, as_integer(l, next));
    Reg stored = flag_value(l, CC_E);
    move(l, seen.reg, RAX);
    block_branch(l, test_truth(l, stored), done, again);
    block_continue(l, done);
    return reinterpret(l, seen, value.shape);
}
