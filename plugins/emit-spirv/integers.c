/* Integers of widths that SPIR-V lacks. The back end would round them up and forget to wrap.
 *
 * An instruction is redone in a carrier type, between a `zext` of each operand and a `trunc` of the
 * result. Once all are done, each zext meets a trunc, and the pair becomes a mask. Widths from 65
 * to 128, which come from closed forms of loops, are carried in i128, and that in turn in two
 * halves. */
#include "spirv.h"

typedef struct {
    LLVMBuilderRef builder;
    LLVMContextRef context;
    Values entries; /* the casts into a carrier */
} Widener;

static unsigned bits_of(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

static bool is_carried(LLVMTypeRef type) {
    return type_is_odd_integer(type) && bits_of(type) < 128;
}

static LLVMTypeRef carrier(LLVMTypeRef type) {
    unsigned bits = bits_of(type);
    return is_carried(type) ? LLVMIntTypeInContext(LLVMGetTypeContext(type), bits < 32   ? 32
                                                                             : bits < 64 ? 64
                                                                                         : 128)
                            : type;
}

static LLVMValueRef enter(Widener *widener, LLVMOpcode cast, LLVMValueRef value, LLVMTypeRef type) {
    LLVMValueRef result = LLVMBuildCast(widener->builder, cast, value, type, "");
    if (LLVMIsAInstruction(result) && result != value)
        VEC_PUSH(widener->entries, result);
    return result;
}

static LLVMValueRef carried(Widener *widener, LLVMValueRef value, bool is_signed) {
    LLVMTypeRef type = LLVMTypeOf(value), wide = carrier(type);
    value = enter(widener, LLVMZExt, value, wide);
    if (!is_signed || wide == type)
        return value;
    LLVMValueRef spare = LLVMConstInt(wide, bits_of(wide) - bits_of(type), false);
    return LLVMBuildAShr(widener->builder, LLVMBuildShl(widener->builder, value, spare, ""), spare,
                         "");
}

static LLVMValueRef carry_incoming(LLVMBuilderRef builder, LLVMValueRef value, void *widener) {
    (void)builder;
    return carried(widener, value, false);
}

/* NULL for an instruction that cannot be redone. */
static LLVMValueRef redo_in_carrier(Widener *widener, LLVMValueRef old) {
    LLVMBuilderRef builder = widener->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(old);
    LLVMTypeRef type = carrier(LLVMTypeOf(old));
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMAShr ||
                     opcode == LLVMSExt || opcode == LLVMSIToFP ||
                     (opcode == LLVMICmp && LLVMGetICmpPredicate(old) >= LLVMIntSGT);
    if (opcode == LLVMPHI)
        return spirv_map_phi(builder, old, type, carry_incoming, widener);
    if (opcode != LLVMICmp && opcode != LLVMSelect && !LLVMIsABinaryOperator(old) &&
        (!LLVMIsACastInst(old) || opcode == LLVMBitCast))
        return NULL;
    LLVMValueRef operands[3] = {0};
    for (int i = 0; i < LLVMGetNumOperands(old); i++)
        operands[i] = carried(widener, LLVMGetOperand(old, i), is_signed);
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(old), operands[0], operands[1], "");
    if (opcode == LLVMSelect)
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt)
        return LLVMBuildIntCast2(builder, operands[0], type, is_signed, "");
    return LLVMIsACastInst(old) ? LLVMBuildCast(builder, opcode, operands[0], type, "")
                                : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
}

typedef struct {
    LLVMValueRef low, high;
} Halves;

static LLVMTypeRef pair_type(const Widener *widener) {
    return LLVMVectorType(LLVMInt64TypeInContext(widener->context), 2);
}

static LLVMValueRef word(const Widener *widener, unsigned long long value) {
    return LLVMConstInt(LLVMInt64TypeInContext(widener->context), value, false);
}

static Halves halves_of(Widener *widener, LLVMValueRef value) {
    LLVMBuilderRef builder = widener->builder;
    LLVMTypeRef half = LLVMInt64TypeInContext(widener->context);
    if (LLVMIsAConstant(value)) {
        LLVMValueRef high =
            LLVMBuildLShr(builder, value, LLVMConstInt(LLVMTypeOf(value), 64, 0), "");
        return (Halves){LLVMConstTrunc(value, half), LLVMConstTrunc(high, half)};
    }
    value = enter(widener, LLVMBitCast, value, pair_type(widener));
    return (Halves){LLVMBuildExtractElement(builder, value, word(widener, 0), ""),
                    LLVMBuildExtractElement(builder, value, word(widener, 1), "")};
}

static Halves shift_halves(Widener *widener, LLVMOpcode opcode, Halves a, unsigned by) {
    LLVMBuilderRef builder = widener->builder;
    bool left = opcode == LLVMShl;
    /* Bits move from the half `from` into the half `to`. */
    LLVMValueRef from = left ? a.low : a.high, to = left ? a.high : a.low;
    LLVMValueRef count = word(widener, by % 64);
    LLVMValueRef rest = LLVMBuildBinOp(builder, opcode, from, count, "");
    if (by >= 64) {
        to = rest;
        rest = opcode == LLVMAShr ? LLVMBuildAShr(builder, from, word(widener, 63), "")
                                  : word(widener, 0);
    } else if (by) {
        to = LLVMBuildOr(
            builder, LLVMBuildBinOp(builder, left ? LLVMShl : LLVMLShr, to, count, ""),
            LLVMBuildBinOp(builder, left ? LLVMLShr : LLVMShl, from, word(widener, 64 - by), ""),
            "");
    }
    return left ? (Halves){rest, to} : (Halves){to, rest};
}

/* The low half is NULL for an operation that is not implemented. */
static Halves combine_halves(Widener *widener, LLVMOpcode opcode, Halves a, Halves b) {
    LLVMBuilderRef builder = widener->builder;
    if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
        return LLVMIsAConstantInt(b.low)
                   ? shift_halves(widener, opcode, a, LLVMConstIntGetZExtValue(b.low))
                   : (Halves){0};
    Halves result = {LLVMBuildBinOp(builder, opcode, a.low, b.low, ""),
                     LLVMBuildBinOp(builder, opcode, a.high, b.high, "")};
    if (opcode == LLVMAdd || opcode == LLVMSub) {
        LLVMValueRef carry =
            LLVMBuildICmp(builder, LLVMIntULT, opcode == LLVMAdd ? result.low : a.low, b.low, "");
        carry = LLVMBuildZExt(builder, carry, LLVMTypeOf(a.low), "");
        result.high = LLVMBuildBinOp(builder, opcode, result.high, carry, "");
    } else if (opcode == LLVMMul) {
        LLVMValueRef lows[] = {a.low, b.low};
        LLVMValueRef cross = LLVMBuildAdd(builder, LLVMBuildMul(builder, a.low, b.high, ""),
                                          LLVMBuildMul(builder, a.high, b.low, ""), "");
        result.high = LLVMBuildAdd(
            builder, cross, gpu_call_opencl(builder, "mul_hi", LLVMTypeOf(a.low), lows, 2), "");
    } else if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor) {
        result.low = NULL;
    }
    return result;
}

static LLVMValueRef redo_in_halves(Widener *widener, LLVMValueRef old) {
    LLVMBuilderRef builder = widener->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(old);
    LLVMValueRef operand = LLVMGetOperand(old, 0);
    Halves result = {0};
    if (opcode == LLVMTrunc)
        return LLVMBuildTrunc(builder, halves_of(widener, operand).low, LLVMTypeOf(old), "");
    if (opcode == LLVMZExt || opcode == LLVMSExt) {
        result.low = LLVMBuildCast(builder, opcode, operand, LLVMTypeOf(word(widener, 0)), "");
        result.high = opcode == LLVMZExt
                          ? word(widener, 0)
                          : LLVMBuildAShr(builder, result.low, word(widener, 63), "");
    } else if (LLVMIsABinaryOperator(old)) {
        result = combine_halves(widener, opcode, halves_of(widener, operand),
                                halves_of(widener, LLVMGetOperand(old, 1)));
    }
    if (!result.low)
        return NULL;
    LLVMValueRef pair = LLVMBuildInsertElement(builder, LLVMConstNull(pair_type(widener)),
                                               result.low, word(widener, 0), "");
    return LLVMBuildInsertElement(builder, pair, result.high, word(widener, 1), "");
}

/* Has each cast into a carrier take the value from before the cast out of it. */
static void join_casts(Widener *widener) {
    for (size_t i = 0; i < widener->entries.count; i++) {
        LLVMValueRef entry = widener->entries.items[i], odd = LLVMGetOperand(entry, 0);
        LLVMTypeRef type = LLVMTypeOf(entry);
        gpu_build_before(widener->builder, entry);
        LLVMValueRef value = LLVMIsACastInst(odd) ? LLVMGetOperand(odd, 0) : odd;
        if (LLVMIsAConstant(odd) && bits_of(type))
            gpu_replace(entry, LLVMBuildZExt(widener->builder, odd, type, ""));
        if (LLVMTypeOf(value) != type)
            continue;
        if (bits_of(type))
            value = LLVMBuildAnd(
                widener->builder, value,
                LLVMBuildZExt(widener->builder, LLVMConstAllOnes(LLVMTypeOf(odd)), type, ""), "");
        gpu_replace(entry, value);
        if (!LLVMGetFirstUse(odd))
            LLVMInstructionEraseFromParent(odd);
    }
    widener->entries.count = 0;
}

static bool is_double_word(LLVMTypeRef type) {
    return bits_of(type) == 128;
}

static void redo_all(Widener *widener, LLVMModuleRef ir, bool (*test)(LLVMTypeRef),
                     LLVMValueRef (*redo)(Widener *, LLVMValueRef)) {
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef old = all.items[i];
        if (!test(LLVMTypeOf(old)) &&
            !(LLVMGetNumOperands(old) && test(LLVMTypeOf(LLVMGetOperand(old, 0)))))
            continue;
        gpu_build_before(widener->builder, old);
        LLVMValueRef value = redo(widener, old);
        if (value)
            gpu_replace(old, LLVMBuildTruncOrBitCast(widener->builder, value, LLVMTypeOf(old), ""));
    }
    free(all.items);
    join_casts(widener);
}

void spirv_widen_integers(LLVMBuilderRef builder, LLVMModuleRef ir) {
    Widener widener = {.builder = builder, .context = LLVMGetModuleContext(ir)};
    redo_all(&widener, ir, is_carried, redo_in_carrier);
    redo_all(&widener, ir, is_double_word, redo_in_halves);
    free(widener.entries.items);
}
