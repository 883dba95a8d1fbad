/* Math functions have four spellings: libm's (expf), LLVM's (llvm.exp.f32), libdevice's (__nv_expf)
 * and OpenCL's (_Z3expf). Each call is given the one that the target can serve: an instruction if
 * that is exact, else libdevice if there is one, else OpenCL's, which libclc defines for PTX. */
#include "lowering.h"

#include <string.h>

#define UNARY                                                                                      \
    "acos acosh asin asinh atan atanh cbrt cos cosh cospi erf erfc exp exp10 exp2 expm1 lgamma "   \
    "log log10 log1p log2 logb rsqrt sin sinh sinpi tan tanh tgamma"
#define BINARY "atan2 fdim fmod hypot nextafter pow remainder"
/* Those that libdevice also has as __nv_fast_NAMEf. */
#define APPROXIMATE "cos exp exp10 log log10 log2 pow sin tan"

/* Both back ends have these as instructions. */
static const struct Instruction {
    const char *name, *intrinsic;
    unsigned arity;
} instructions[] = {
    {"ceil", "ceil", 1},   {"copysign", "copysign", 2}, {"fabs", "fabs", 1},
    {"floor", "floor", 1}, {"fma", "fma", 3},           {"fmax", "maxnum", 2},
    {"fmin", "minnum", 2}, {"nearbyint", "rint", 1},    {"rint", "rint", 1},
    {"round", "round", 1}, {"sqrt", "sqrt", 1},         {"trunc", "trunc", 1},
};

/* "exp", for any spelling of it that fits `type`. */
static const char *plain_name(Lowering *lowering, LLVMValueRef function, LLVMTypeRef type) {
    const char *name = ir_name(function);
    if (text_starts_with(name, "llvm."))
        return pool_printf(&lowering->pool, "%.*s", (int)strcspn(name + 5, "."), name + 5);
    if (text_starts_with(name, "_Z"))
        return lowering->ptx ? gpu_source_name(&lowering->pool, function) : "";
    if (text_starts_with(name, "__nv_"))
        name += strlen("__nv_");
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return name;
    return text_ends_with(name, "f")
               ? pool_printf(&lowering->pool, "%.*s", (int)strlen(name) - 1, name)
               : "";
}

static bool is_float(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* ptx.ll has libdevice's rsqrtf. */
static bool uses_libdevice(const Lowering *lowering, const char *name, LLVMTypeRef type) {
    return lowering->libdevice || (lowering->ptx && text_equals(name, "rsqrt") &&
                                   LLVMGetTypeKind(type) == LLVMFloatTypeKind);
}

static LLVMValueRef build_scalar(Lowering *lowering, const char *name, bool approximate,
                                 LLVMValueRef *args, unsigned count) {
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    if (LLVMGetTypeKind(type) == LLVMHalfTypeKind) {
        for (unsigned i = 0; i < count; i++)
            args[i] =
                LLVMBuildFPExt(builder, args[i], LLVMFloatTypeInContext(lowering->context), "");
        return LLVMBuildFPTrunc(builder, build_scalar(lowering, name, approximate, args, count),
                                type, "");
    }
    bool single = LLVMGetTypeKind(type) == LLVMFloatTypeKind;
    approximate &= lowering->ptx && single && words_contain(APPROXIMATE, name);
    if (!approximate && !uses_libdevice(lowering, name, type))
        return gpu_call_opencl(builder, name, type, args, count);
    return gpu_call(builder,
                    pool_printf(&lowering->pool, "__nv_%s%s%s", approximate ? "fast_" : "", name,
                                single ? "f" : ""),
                    type, args, count);
}

/* The libraries' functions are called one lane at a time. */
static void call_library(Lowering *lowering, LLVMValueRef old, const char *name, unsigned count) {
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(old);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    bool approximate = LLVMGetFastMathFlags(old) & LLVMFastMathApproxFunc;
    LLVMValueRef result = LLVMGetPoison(type);
    gpu_build_before(builder, old);
    for (unsigned lane = 0; lane < (is_vector ? LLVMGetVectorSize(type) : 1); lane++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(lowering->context), lane, 0);
        LLVMValueRef args[2] = {0};
        for (unsigned i = 0; i < count; i++)
            args[i] = is_vector
                          ? LLVMBuildExtractElement(builder, LLVMGetOperand(old, i), index, "")
                          : LLVMGetOperand(old, i);
        LLVMValueRef value = build_scalar(lowering, name, approximate, args, count);
        result = is_vector ? LLVMBuildInsertElement(builder, result, value, index, "") : value;
    }
    gpu_replace(old, result);
}

static void call_intrinsic(Lowering *lowering, LLVMValueRef old, const struct Instruction *row) {
    LLVMValueRef args[3];
    for (unsigned i = 0; i < row->arity; i++)
        args[i] = LLVMGetOperand(old, i);
    const char *name = pool_printf(&lowering->pool, "llvm.%s", row->intrinsic);
    gpu_build_before(lowering->builder, old);
    LLVMValueRef call = gpu_call_intrinsic(lowering->builder, name, args, row->arity);
    LLVMSetFastMathFlags(call, LLVMGetFastMathFlags(old));
    gpu_replace(old, call);
}

static LLVMTypeRef lane_type(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static bool lower_call(Lowering *lowering, LLVMValueRef call, LLVMValueRef function) {
    LLVMTypeRef type = LLVMTypeOf(call);
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        if (LLVMTypeOf(LLVMGetOperand(call, i)) != type)
            return false;
    const char *name = plain_name(lowering, function, type);
    if (count && count <= 2 && words_contain(count == 1 ? UNARY : BINARY, name)) {
        const char *symbol = ir_name(function);
        if (text_starts_with(symbol, uses_libdevice(lowering, name, type) ? "__nv_" : "_Z"))
            return false;
        call_library(lowering, call, name, count);
        return true;
    }
    if (LLVMGetIntrinsicID(function))
        return false;
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        if (text_equals(name, instructions[i].name) && count == instructions[i].arity) {
            call_intrinsic(lowering, call, &instructions[i]);
            return true;
        }
    }
    return false;
}

bool math_lower(Lowering *lowering) {
    Values all = gpu_instructions(lowering->ir);
    bool changed = false;
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef instruction = all.items[i], function = ir_callee(instruction);
        if (!is_float(lane_type(LLVMTypeOf(instruction))))
            continue;
        /* The PTX back end's own remainder is not exact. */
        if (LLVMGetInstructionOpcode(instruction) == LLVMFRem) {
            call_library(lowering, instruction, "fmod", 2);
            changed = true;
        } else if (function && LLVMIsDeclaration(function) && LLVMIsACallInst(instruction)) {
            changed |= lower_call(lowering, instruction, function);
        }
    }
    free(all.items);
    return changed;
}
