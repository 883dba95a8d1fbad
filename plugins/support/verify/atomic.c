/* Atomics in the interpreter, whose world has one thread. A proof must allow for others, so there
 * they are events. */
#include "machine.h"

static const struct {
    LLVMAtomicRMWBinOp action;
    LLVMOpcode opcode;
    const char *intrinsic;
} updates[] = {
    {LLVMAtomicRMWBinOpXchg, 0, NULL},      {LLVMAtomicRMWBinOpAdd, LLVMAdd, NULL},
    {LLVMAtomicRMWBinOpSub, LLVMSub, NULL}, {LLVMAtomicRMWBinOpAnd, LLVMAnd, NULL},
    {LLVMAtomicRMWBinOpOr, LLVMOr, NULL},   {LLVMAtomicRMWBinOpXor, LLVMXor, NULL},
    {LLVMAtomicRMWBinOpMax, 0, "smax"},     {LLVMAtomicRMWBinOpMin, 0, "smin"},
    {LLVMAtomicRMWBinOpUMax, 0, "umax"},    {LLVMAtomicRMWBinOpUMin, 0, "umin"},
};

static Value run_update(Machine *m, LLVMValueRef update, const Facts *facts) {
    size_t row = 0;
    while (row < COUNT_OF(updates) && updates[row].action != LLVMGetAtomicRMWBinOp(update))
        row++;
    LLVMTypeRef type = LLVMTypeOf(update);
    if (row == COUNT_OF(updates) || shape_of(m, type)->count != 1)
        unsupported(m, "this atomic operation");
    Lane pointer = *operand(m, update, 0), made = *operand(m, update, 1);
    Value old = access_load(m, pointer, type, LLVMGetAlignment(update), facts);
    Lane x[] = {lane_pick(m, *old), lane_pick(m, made)};
    if (updates[row].opcode)
        made = integer_binary(m, updates[row].opcode, 0, x[0], x[1]);
    else if (updates[row].intrinsic)
        integer_intrinsic(updates[row].intrinsic, x, 2, made.bits->width, &made);
    access_store(m, pointer, &made, type, LLVMGetAlignment(update), facts);
    return old;
}

static Value run_exchange(Machine *m, LLVMValueRef exchange, const Facts *facts) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(exchange, 1));
    Lane pointer = *operand(m, exchange, 0), wanted = *operand(m, exchange, 1);
    Value result = value_create(m, 2);
    result[0] = *access_load(m, pointer, type, LLVMGetAlignment(exchange), facts);
    const char *why = "cmpxchg compares poison or undef";
    m->lenient = true;
    Term old = lane_require(m, result[0], why).bits;
    result[1] = lane_of(bv_eq(old, lane_require(m, wanted, why).bits));
    m->lenient = false;
    if (LLVMGetWeak(exchange))
        doubt_if(m, result[1].bits, "a weak cmpxchg may fail for no reason");
    access_store_if(m, result[1].bits, pointer, operand(m, exchange, 2), type,
                    LLVMGetAlignment(exchange), facts);
    return result;
}

Value atomic_run(Machine *m, LLVMValueRef instruction) {
    if (!m->run->mode.concrete || (!LLVMIsAFenceInst(instruction) && LLVMGetVolatile(instruction)))
        return opaque_run(m, instruction);
    if (LLVMIsAFenceInst(instruction))
        return NULL;
    const Facts *facts = access_facts(m->pair, instruction);
    return (LLVMIsAAtomicRMWInst(instruction) ? run_update : run_exchange)(m, instruction, facts);
}
