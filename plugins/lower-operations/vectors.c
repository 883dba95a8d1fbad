/* Vector operations, lane by lane. LLVM's scalarizer does those that keep each lane to itself. This
 * file first does the rest, and afterwards refuses what is left. */
#include "operations.h"

#include <string.h>

/* Each lane becomes code, so a long vector would make too much. */
#define MAX_LANES 1024

static bool is_vector(LLVMValueRef value) {
    return edit_has_kind(value, LLVMVectorTypeKind) ||
           edit_has_kind(value, LLVMScalableVectorTypeKind);
}

/* The instruction or an operand of it that is a vector, or NULL. */
static LLVMValueRef vector_in(LLVMValueRef instruction) {
    for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; i++)
        if (is_vector(LLVMGetOperand(instruction, i)))
            return LLVMGetOperand(instruction, i);
    return is_vector(instruction) ? instruction : NULL;
}

/* A scalar counts as a vector of one lane. */
static unsigned lane_count(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static LLVMTypeRef lane_type(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static LLVMValueRef get_lane(Editor *editor, LLVMValueRef value, unsigned index) {
    LLVMValueRef at = LLVMConstInt(editor->i32, index, false);
    return is_vector(value) ? LLVMBuildExtractElement(editor->builder, value, at, "") : value;
}

static LLVMValueRef set_lane(Editor *editor, LLVMValueRef whole, unsigned index,
                             LLVMValueRef lane) {
    LLVMValueRef at = LLVMConstInt(editor->i32, index, false);
    return is_vector(whole) ? LLVMBuildInsertElement(editor->builder, whole, lane, at, "") : lane;
}

static LLVMTypeRef lane_bits(Editor *editor, LLVMTypeRef type) {
    return LLVMIntTypeInContext(editor->context,
                                LLVMSizeOfTypeInBits(editor->layout, lane_type(type)));
}

/* Each new lane is put together from the old lanes that overlap it. */
static LLVMValueRef reinterpret(Editor *editor, LLVMValueRef value, LLVMTypeRef type) {
    LLVMBuilderRef builder = editor->builder;
    LLVMTypeRef old_bits = lane_bits(editor, LLVMTypeOf(value)), new_bits = lane_bits(editor, type);
    unsigned from = LLVMGetIntTypeWidth(old_bits), to = LLVMGetIntTypeWidth(new_bits);
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned lane = 0; lane < lane_count(type); lane++) {
        LLVMValueRef sum = NULL;
        unsigned start = lane * to;
        for (unsigned old = start / from; old * from < start + to; old++) {
            LLVMValueRef part =
                LLVMBuildBitCast(builder, get_lane(editor, value, old), old_bits, "");
            if (old * from < start)
                part = LLVMBuildLShr(builder, part, integer_like(part, start - old * from), "");
            part = LLVMBuildIntCast2(builder, part, new_bits, false, "");
            if (old * from > start)
                part = LLVMBuildShl(builder, part, integer_like(part, old * from - start), "");
            sum = sum ? LLVMBuildOr(builder, sum, part, "") : part;
        }
        whole = set_lane(editor, whole, lane, LLVMBuildBitCast(builder, sum, lane_type(type), ""));
    }
    return whole;
}

static const struct {
    const char *name;
    LLVMOpcode opcode;
    const char *intrinsic;
} reductions[] = {
    {"add", LLVMAdd, NULL},
    {"mul", LLVMMul, NULL},
    {"and", LLVMAnd, NULL},
    {"or", LLVMOr, NULL},
    {"xor", LLVMXor, NULL},
    {"fadd", LLVMFAdd, NULL},
    {"fmul", LLVMFMul, NULL},
    {"smax", LLVMCall, "llvm.smax"},
    {"smin", LLVMCall, "llvm.smin"},
    {"umax", LLVMCall, "llvm.umax"},
    {"umin", LLVMCall, "llvm.umin"},
    {"fmax", LLVMCall, "llvm.maxnum"},
    {"fmin", LLVMCall, "llvm.minnum"},
    {"fmaximum", LLVMCall, "llvm.maximum"},
    {"fminimum", LLVMCall, "llvm.minimum"},
};

static LLVMValueRef reduce(Editor *editor, LLVMValueRef call, const char *name) {
    for (size_t i = 0; i < COUNT_OF(reductions); i++) {
        if (!text_equals(name, reductions[i].name))
            continue;
        LLVMValueRef vector = vector_in(call);
        LLVMValueRef sum = LLVMGetNumArgOperands(call) == 2 ? LLVMGetOperand(call, 0) : NULL;
        for (unsigned lane = 0; lane < lane_count(LLVMTypeOf(vector)); lane++) {
            LLVMValueRef next = get_lane(editor, vector, lane);
            if (sum && reductions[i].intrinsic)
                next = intrinsic_call(editor, reductions[i].intrinsic, VALUES(sum, next));
            else if (sum)
                next = LLVMBuildBinOp(editor->builder, reductions[i].opcode, sum, next, "");
            sum = next;
        }
        return sum;
    }
    return NULL;
}

/* The sign of each lane, as one bit. */
static LLVMValueRef x86_signs(Editor *editor, LLVMValueRef call) {
    LLVMValueRef vector = LLVMGetOperand(call, 0), signs = LLVMConstNull(editor->i32);
    LLVMTypeRef bits = lane_bits(editor, LLVMTypeOf(vector));
    for (unsigned i = 0; i < lane_count(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane =
            LLVMBuildBitCast(editor->builder, get_lane(editor, vector, i), bits, "");
        LLVMValueRef sign =
            LLVMBuildICmp(editor->builder, LLVMIntSLT, lane, LLVMConstNull(bits), "");
        sign = LLVMBuildZExt(editor->builder, sign, editor->i32, "");
        sign = LLVMBuildShl(editor->builder, sign, integer_like(sign, i), "");
        signs = LLVMBuildOr(editor->builder, sign, signs, "");
    }
    return signs;
}

/* The second operand wins a tie, and also if either is NaN. */
static LLVMValueRef x86_extreme(Editor *editor, LLVMValueRef call, LLVMRealPredicate first_wins) {
    LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1);
    return LLVMBuildSelect(editor->builder, LLVMBuildFCmp(editor->builder, first_wins, a, b, ""), a,
                           b, "");
}

static LLVMValueRef cross_lanes(Editor *editor, LLVMValueRef instruction) {
    if (LLVMIsABitCastInst(instruction))
        return reinterpret(editor, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction));
    size_t length = 0;
    const char *name =
        ir_callee(instruction) ? intrinsic_name(ir_callee(instruction), &length) : "";
    name = pool_printf(&editor->pool, "%.*s", (int)length, name);
    if (text_starts_with(name, "vector.reduce."))
        return reduce(editor, instruction, name + strlen("vector.reduce."));
    if (words_contain("x86.sse.movmsk.ps x86.sse2.movmsk.pd x86.sse2.pmovmskb.128 "
                      "x86.avx.movmsk.ps.256 x86.avx.movmsk.pd.256 x86.avx2.pmovmskb",
                      name))
        return x86_signs(editor, instruction);
    if (words_contain("x86.sse.min.ps x86.sse2.min.pd x86.avx.min.ps.256 x86.avx.min.pd.256", name))
        return x86_extreme(editor, instruction, LLVMRealOLT);
    if (words_contain("x86.sse.max.ps x86.sse2.max.pd x86.avx.max.ps.256 x86.avx.max.pd.256", name))
        return x86_extreme(editor, instruction, LLVMRealOGT);
    return NULL;
}

/* Whether plain IR may hold an instruction that touches this vector. */
static bool only_carries(Editor *editor, LLVMValueRef instruction, LLVMValueRef vector) {
    unsigned width = LLVMGetIntTypeWidth(lane_bits(editor, LLVMTypeOf(vector)));
    if (width < 8 || (width & (width - 1)))
        return false;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall: /* An intrinsic is refused later, by name. */
    case LLVMLoad:
    case LLVMStore:
    case LLVMRet:
    case LLVMPHI:
    case LLVMVAArg:
    case LLVMExtractValue:
    case LLVMInsertValue:
        return true;
    case LLVMExtractElement:
    case LLVMInsertElement:
        return LLVMIsAConstantInt(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1));
    default:
        return false;
    }
}

void lower_vectors(Editor *editor, LLVMValueRef function) {
    bool has_work = false;
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function)) {
        LLVMValueRef vector = vector_in(instruction);
        if (!vector)
            continue;
        if (!edit_has_kind(vector, LLVMVectorTypeKind) ||
            lane_count(LLVMTypeOf(vector)) > MAX_LANES) {
            edit_refuse(editor, instruction, "a vector may have up to %d lanes, but this is %s",
                        MAX_LANES, edit_type_name(editor, LLVMTypeOf(vector)));
            return;
        }
        has_work |= !only_carries(editor, instruction, vector) || LLVMIsAIntrinsicInst(instruction);
        edit_before(editor, instruction);
        LLVMValueRef plain = cross_lanes(editor, instruction);
        if (plain)
            edit_replace(instruction, plain);
    }
    if (!has_work)
        return;
    edit_run_passes(editor, function,
                    "unreachableblockelim,scalarize-masked-mem-intrin,scalarizer<load-store>");
    /* Masked accesses test their mask as an integer. */
    bool has_casts = false;
    FOR_EACH_VALUE (cast, edit_instructions(editor, function)) {
        if (!LLVMIsABitCastInst(cast) || !vector_in(cast))
            continue;
        has_casts = true;
        edit_before(editor, cast);
        edit_replace(cast, cross_lanes(editor, cast));
    }
    if (has_casts)
        edit_run_passes(editor, function, "scalarizer<load-store>");
    edit_sweep(editor, function);
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function)) {
        LLVMValueRef vector = vector_in(instruction);
        if (vector && !only_carries(editor, instruction, vector))
            edit_refuse(editor, instruction, "this use of a %s has no model",
                        edit_type_name(editor, LLVMTypeOf(vector)));
    }
}
