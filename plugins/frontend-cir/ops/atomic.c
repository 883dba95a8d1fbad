/* Atomic operations and fences. */
#include "ops.h"

#define ORDERS "relaxed consume acquire release acq_rel seq_cst"
#define UPDATES "add sub and or xor nand max min uinc_wrap udec_wrap maximum minimum"

static LLVMAtomicOrdering order_in(Lower *lower, const Item *items) {
    static const LLVMAtomicOrdering orders[] = {
        LLVMAtomicOrderingMonotonic,      LLVMAtomicOrderingAcquire,
        LLVMAtomicOrderingAcquire,        LLVMAtomicOrderingRelease,
        LLVMAtomicOrderingAcquireRelease, LLVMAtomicOrderingSequentiallyConsistent,
    };
    return orders[op_choice(lower, items, ORDERS)];
}

/* On a processor, every wider scope is the whole system. */
static bool is_single_thread(const Op *op) {
    const Item *scope = item_find(op->items, "syncscope");
    return scope && item_is(scope->first, ITEM_WORD, "single_thread");
}

void set_atomic_access(Lower *lower, const Op *op, LLVMValueRef access) {
    const Item *atomic = item_find(op->items, "atomic");
    if (!atomic)
        return;
    LLVMSetOrdering(access, order_in(lower, atomic->first));
    LLVMSetAtomicSingleThread(access, is_single_thread(op));
}

static LLVMValueRef finish(Lower *lower, const Op *op, LLVMValueRef instruction, Type *type) {
    uint64_t size = layout_of(lower, type)->size;
    require(lower, op, !(size & (size - 1)));
    LLVMSetAlignment(instruction, (unsigned)op_alignment(lower, op, size));
    LLVMSetVolatile(instruction, op_has(op, "volatile"));
    return instruction;
}

static LLVMValueRef update(Lower *lower, const Op *op, LLVMAtomicRMWBinOp how, Type *type,
                           LLVMValueRef value) {
    require(lower, op, type->bits);
    LLVMValueRef old =
        LLVMBuildAtomicRMW(lower->builder, how, operand(op, 0), to_stored(lower, type, value),
                           order_in(lower, op->items), is_single_thread(op));
    return from_stored(lower, type, finish(lower, op, old, type));
}

static LLVMValueRef lower_exchange(Lower *lower, Op *op) {
    return update(lower, op, LLVMAtomicRMWBinOpXchg, op->type, operand(op, 1));
}

/* How memory is updated, and how the new value follows from the old. */
typedef struct {
    LLVMAtomicRMWBinOp how;
    unsigned opcode; /* LLVMOpcode, or 0 */
    const char *intrinsic;
} Update;

#define BY_OPCODE(how, opcode) {LLVMAtomicRMWBinOp##how, LLVM##opcode, NULL}
#define BY_INTRINSIC(how, name) {LLVMAtomicRMWBinOp##how, 0, "llvm." name}

/* In the order of UPDATES; for signed, unsigned and float. An exchange marks what does not exist.
 */
static const Update updates[][3] = {
    {BY_OPCODE(Add, Add), BY_OPCODE(Add, Add), BY_OPCODE(FAdd, FAdd)},
    {BY_OPCODE(Sub, Sub), BY_OPCODE(Sub, Sub), BY_OPCODE(FSub, FSub)},
    {BY_OPCODE(And, And), BY_OPCODE(And, And)},
    {BY_OPCODE(Or, Or), BY_OPCODE(Or, Or)},
    {BY_OPCODE(Xor, Xor), BY_OPCODE(Xor, Xor)},
    {BY_OPCODE(Nand, And), BY_OPCODE(Nand, And)},
    {BY_INTRINSIC(Max, "smax"), BY_INTRINSIC(UMax, "umax"), BY_INTRINSIC(FMax, "maxnum")},
    {BY_INTRINSIC(Min, "smin"), BY_INTRINSIC(UMin, "umin"), BY_INTRINSIC(FMin, "minnum")},
    {{.how = LLVMAtomicRMWBinOpUIncWrap}, {.how = LLVMAtomicRMWBinOpUIncWrap}},
    {{.how = LLVMAtomicRMWBinOpUDecWrap}, {.how = LLVMAtomicRMWBinOpUDecWrap}},
    {[2] = BY_INTRINSIC(FMaximum, "maximum")},
    {[2] = BY_INTRINSIC(FMinimum, "minimum")},
};

static LLVMValueRef lower_fetch(Lower *lower, Op *op) {
    const Update *row = &updates[op_choice(lower, op->items, UPDATES)]
                                [op->type->kind == TYPE_FLOAT ? 2 : !op->type->is_signed];
    bool gives_old = op_has(op, "fetch_first");
    require(lower, op, row->how != LLVMAtomicRMWBinOpXchg);
    LLVMValueRef old = update(lower, op, row->how, op->type, operand(op, 1));
    if (gives_old)
        return old;
    if (row->intrinsic)
        return call_intrinsic(lower, row->intrinsic, LLVMTypeOf(old),
                              ARGUMENTS(old, operand(op, 1)));
    if (!row->opcode)
        FAIL(lower, "this kind of update needs 'fetch_first'");
    LLVMValueRef updated = LLVMBuildBinOp(lower->builder, row->opcode, old, operand(op, 1), "");
    return row->how == LLVMAtomicRMWBinOpNand ? LLVMBuildNot(lower->builder, updated, "") : updated;
}

static LLVMValueRef lower_compare_exchange(Lower *lower, Op *op) {
    LLVMBuilderRef builder = lower->builder;
    Type *type = op->type;
    require(lower, op, type->bits);
    /* LLVM compares only integers and pointers. */
    LLVMTypeRef stored = layout_of(lower, type)->stored;
    LLVMTypeRef bits =
        type->kind == TYPE_FLOAT ? LLVMIntTypeInContext(lower->context, type->bits) : stored;
    LLVMValueRef values[2];
    for (size_t i = 0; i < 2; i++)
        values[i] = LLVMBuildBitCast(builder, to_stored(lower, type, operand(op, i + 1)), bits, "");
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(
        builder, operand(op, 0), values[0], values[1],
        order_in(lower, op_word(lower, op, "success")->first),
        order_in(lower, op_word(lower, op, "failure")->first), is_single_thread(op));
    LLVMSetWeak(finish(lower, op, pair, type), op_has(op, "weak"));
    set_second_result(op, lower->cir->bool_type, LLVMBuildExtractValue(builder, pair, 1, ""));
    return from_stored(
        lower, type,
        LLVMBuildBitCast(builder, LLVMBuildExtractValue(builder, pair, 0, ""), stored, ""));
}

static LLVMValueRef lower_test_and_set(Lower *lower, Op *op) {
    LLVMValueRef old = update(lower, op, LLVMAtomicRMWBinOpXchg, type_int(lower->cir, 8, true),
                              LLVMConstInt(lower->i8, 1, false));
    return LLVMBuildIsNotNull(lower->builder, old, "");
}

static LLVMValueRef lower_clear(Lower *lower, Op *op) {
    LLVMValueRef store = store_raw(lower, LLVMConstNull(lower->i8), operand(op, 0), 1);
    LLVMSetOrdering(finish(lower, op, store, lower->cir->bool_type), order_in(lower, op->items));
    return NULL;
}

static LLVMValueRef lower_fence(Lower *lower, Op *op) {
    LLVMAtomicOrdering order = order_in(lower, op->items);
    if (order != LLVMAtomicOrderingMonotonic)
        LLVMBuildFence(lower->builder, order, is_single_thread(op), "");
    return NULL;
}

#define ATOMIC ORDERS " syncscope volatile align alignment "

const OpRow atomic_ops[] = {
    {"atomic.fetch", "pN", AS_SECOND, ATOMIC "fetch_first " UPDATES, lower_fetch},
    {"atomic.xchg", "pa", AS_SECOND, ATOMIC, lower_exchange},
    {"atomic.cmpxchg", "pa=", AS_SECOND, ATOMIC "weak success failure", lower_compare_exchange},
    {"atomic.test_and_set", "p", A_BOOL, ATOMIC, lower_test_and_set},
    {"atomic.clear", "p", 0, ATOMIC, lower_clear},
    {"atomic.fence", "", 0, ATOMIC, lower_fence},
    {0},
};
