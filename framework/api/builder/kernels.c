/* What a kernel needs beyond plain IR, in the target-neutral form that `lower-gpu` takes. */
#include "lower.h"

#include <stdio.h>
#include <string.h>

static LLVMValueRef call_named(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                               LLVMValueRef argument, const char *const *attributes) {
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef param = argument ? LLVMTypeOf(argument) : NULL;
    LLVMTypeRef type = LLVMFunctionType(result, &param, argument != NULL, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function) {
        function = LLVMAddFunction(module, name, type);
        for (; attributes && *attributes; attributes++)
            lower_attribute(function, LLVMAttributeFunctionIndex, *attributes);
    }
    return LLVMBuildCall2(builder, type, function, &argument, argument != NULL, "");
}

LLVMValueRef kernel_index(LLVMBuilderRef builder, MtlcGpuIndex index, unsigned dimension) {
    static const char *const names[] = {"mtlc.gpu.local_id",  "mtlc.gpu.local_size",
                                        "mtlc.gpu.group_id",  "mtlc.gpu.group_count",
                                        "mtlc.gpu.global_id", "mtlc.gpu.global_size"};
    /* `memory` without a value is memory(none). */
    static const char *const attributes[] = {"memory", "nounwind", "willreturn", NULL};
    LLVMContextRef context = LLVMGetBuilderContext(builder);
    return call_named(builder, names[index], LLVMInt64TypeInContext(context),
                      LLVMConstInt(LLVMInt32TypeInContext(context), dimension, false), attributes);
}

void kernel_barrier(LLVMBuilderRef builder) {
    static const char *const attributes[] = {"convergent", "nounwind", NULL};
    call_named(builder, "mtlc.gpu.barrier", LLVMVoidTypeInContext(LLVMGetBuilderContext(builder)),
               NULL, attributes);
}

/* ---- Externs that a GPU provides ------------------------------------------------------------ */

typedef enum { INDEX, BARRIER, INVERSE_ROOT, FROM_HALF, TO_HALF, ATOMIC_ADD, ATOMIC_MIN } Meaning;

typedef struct {
    const char *name; /* for an index, without its x, y or z */
    Meaning meaning;
    unsigned arguments;
    unsigned detail; /* the MtlcGpuIndex, or an atomic's bits */
} Builtin;

static const Builtin builtins[] = {
    {"gpu_tid_", INDEX, 0, MTLC_GPU_LOCAL_ID},
    {"gpu_ntid_", INDEX, 0, MTLC_GPU_LOCAL_SIZE},
    {"gpu_ctaid_", INDEX, 0, MTLC_GPU_GROUP_ID},
    {"gpu_nctaid_", INDEX, 0, MTLC_GPU_GROUP_COUNT},
    {"gpu_barrier", BARRIER, 0, 0},
    {"rsqrtf", INVERSE_ROOT, 1, 0},
    {"h2f", FROM_HALF, 1, 0},
    {"f2h", TO_HALF, 1, 0},
    {"atomic_add_u32", ATOMIC_ADD, 3, 32},
    {"atomic_min_u32", ATOMIC_MIN, 3, 32},
    {"atomic_min_u64", ATOMIC_MIN, 3, 64},
};

static const Builtin *find_builtin(const char *name) {
    for (const Builtin *builtin = builtins; builtin < builtins + COUNT_OF(builtins); builtin++) {
        if (!text_starts_with(name, builtin->name))
            continue;
        const char *rest = name + strlen(builtin->name);
        if (builtin->meaning == INDEX ? words_contain("x y z", rest) && *rest : !*rest)
            return builtin;
    }
    return NULL;
}

/* The caller chose the extern's types, so any scalar may stand for any other. */
static LLVMValueRef coerce(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildCast(builder, LLVMGetCastOpcode(value, false, type, false), value, type, "");
}

/* OpenCL has no half type without an extension, so there these two work on the bits. */
#define WORD(number) LLVMConstInt(word, (number), false)
#define DO(opcode, left, right) LLVMBuildBinOp(builder, LLVM##opcode, (left), (right), "")
#define IF_BELOW(value, limit, then, otherwise)                                                    \
    LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, (value), WORD(limit), ""), (then), \
                    (otherwise), "")

static LLVMValueRef widen_half(LLVMBuilderRef builder, LLVMValueRef bits, LLVMTypeRef real) {
    LLVMTypeRef word = LLVMTypeOf(bits);
    LLVMValueRef size = DO(And, bits, WORD(0x7fff));
    LLVMValueRef tiny = DO(FMul, coerce(builder, size, real), LLVMConstReal(real, 0x1p-24));
    LLVMValueRef bias = IF_BELOW(size, 0x7c00, WORD(112U << 23), WORD(224U << 23));
    LLVMValueRef normal = DO(Add, DO(Shl, size, WORD(13)), bias);
    size = IF_BELOW(size, 0x400, LLVMBuildBitCast(builder, tiny, word, ""), normal);
    LLVMValueRef sign = DO(Shl, DO(And, bits, WORD(0x8000)), WORD(16));
    return LLVMBuildBitCast(builder, DO(Or, size, sign), real, "");
}

/* Rounds to nearest even. Adding 0.5 has the processor do that for a subnormal result. */
static LLVMValueRef narrow_to_half(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef word) {
    LLVMTypeRef real = LLVMTypeOf(value);
    LLVMValueRef bits = LLVMBuildBitCast(builder, value, word, "");
    LLVMValueRef size = DO(And, bits, WORD(0x7fffffff));
    LLVMValueRef sum =
        DO(FAdd, LLVMBuildBitCast(builder, size, real, ""), LLVMConstReal(real, 0.5));
    LLVMValueRef tiny = DO(Sub, LLVMBuildBitCast(builder, sum, word, ""), WORD(126U << 23));
    LLVMValueRef is_odd = DO(And, DO(LShr, size, WORD(13)), WORD(1));
    LLVMValueRef normal =
        DO(LShr, DO(Add, DO(Sub, size, WORD((112U << 23) - 0xfff)), is_odd), WORD(13));
    LLVMValueRef huge = IF_BELOW(size, 0x7f800001, WORD(0x7c00), WORD(0x7e00));
    LLVMValueRef large = IF_BELOW(size, 143U << 23, normal, huge);
    size = IF_BELOW(size, 113U << 23, tiny, large);
    return DO(Or, size, DO(And, DO(LShr, bits, WORD(16)), WORD(0x8000)));
}

static LLVMValueRef expand(LLVMBuilderRef builder, const Builtin *builtin, LLVMValueRef call,
                           const char *name, bool has_half) {
    LLVMContextRef context = LLVMGetBuilderContext(builder);
    LLVMTypeRef real = LLVMFloatTypeInContext(context), half = LLVMHalfTypeInContext(context);
    LLVMTypeRef half_bits = LLVMInt16TypeInContext(context), word = LLVMInt32TypeInContext(context);
    LLVMValueRef first = LLVMGetOperand(call, 0);
    switch (builtin->meaning) {
    case INDEX:
        return kernel_index(builder, builtin->detail, (unsigned)(name[strlen(name) - 1] - 'x'));
    case BARRIER:
        kernel_barrier(builder);
        return LLVMConstNull(half_bits);
    case INVERSE_ROOT:
        first = call_named(builder, "llvm.sqrt.f32", real, coerce(builder, first, real), NULL);
        return LLVMBuildFDiv(builder, LLVMConstReal(real, 1), first, "");
    case FROM_HALF:
        if (!has_half)
            return widen_half(builder, coerce(builder, first, word), real);
        first = LLVMBuildBitCast(builder, coerce(builder, first, half_bits), half, "");
        return coerce(builder, first, real);
    case TO_HALF:
        if (!has_half)
            return narrow_to_half(builder, coerce(builder, first, real), word);
        return LLVMBuildBitCast(builder, coerce(builder, first, half), half_bits, "");
    case ATOMIC_ADD:
    case ATOMIC_MIN:
        break;
    }
    LLVMTypeRef element = LLVMIntTypeInContext(context, builtin->detail);
    LLVMValueRef base = coerce(builder, first, LLVMPointerTypeInContext(context, 0));
    LLVMValueRef index = coerce(builder, LLVMGetOperand(call, 1), word);
    LLVMValueRef address = LLVMBuildGEP2(builder, element, base, &index, 1, "");
    return LLVMBuildAtomicRMW(
        builder, builtin->meaning == ATOMIC_ADD ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpUMin,
        address, coerce(builder, LLVMGetOperand(call, 2), element), LLVMAtomicOrderingMonotonic,
        false);
}

static bool is_kind(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

/* Whether `coerce` can do all that `expand` will ask of it. */
static bool fits(const Builtin *builtin, LLVMValueRef call) {
    bool ok =
        LLVMGetNumArgOperands(call) == builtin->arguments && !is_kind(call, LLVMPointerTypeKind);
    for (unsigned i = 0; ok && i < builtin->arguments; i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        bool is_pointer = is_kind(argument, LLVMPointerTypeKind);
        ok = builtin->meaning >= ATOMIC_ADD && i == 0
                 ? is_pointer || is_kind(argument, LLVMIntegerTypeKind)
                 : !is_pointer;
    }
    return ok;
}

/* A call that does not fit is left, for the emitter to refuse as an unknown function. */
static void prepare_call(LLVMBuilderRef builder, LLVMValueRef call, bool has_half) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    size_t length = 0;
    const char *name = callee ? LLVMGetValueName2(callee, &length) : "";
    const Builtin *builtin = callee && LLVMIsDeclaration(callee) ? find_builtin(name) : NULL;
    LLVMPositionBuilderBefore(builder, call);
    if (text_equals(name, DIVISION_FAULT)) {
        call_named(builder, "llvm.trap", LLVMTypeOf(call), NULL, NULL);
    } else if (builtin && fits(builtin, call)) {
        LLVMValueRef result = expand(builder, builtin, call, name, has_half);
        if (!is_kind(call, LLVMVoidTypeKind))
            LLVMReplaceAllUsesWith(call, coerce(builder, result, LLVMTypeOf(call)));
    } else {
        return;
    }
    LLVMInstructionEraseFromParent(call);
}

/* A GPU would move an unaligned value one byte at a time. */
static void align_access(LLVMValueRef access, LLVMValueRef value) {
    unsigned bytes = 8;
    if (is_kind(value, LLVMIntegerTypeKind))
        bytes = LLVMGetIntTypeWidth(LLVMTypeOf(value)) / 8;
    else if (is_kind(value, LLVMFloatTypeKind))
        bytes = 4;
    else if (!is_kind(value, LLVMDoubleTypeKind) && !is_kind(value, LLVMPointerTypeKind))
        return;
    if (bytes > LLVMGetAlignment(access) && (bytes & (bytes - 1)) == 0)
        LLVMSetAlignment(access, bytes);
}

void kernels_prepare(LLVMModuleRef ir, MtlcArch arch, bool align) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    for (LLVMValueRef function = LLVMGetFirstFunction(ir); function;
         function = LLVMGetNextFunction(function)) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block)) {
            for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
                next = LLVMGetNextInstruction(at);
                if (LLVMIsACallInst(at))
                    prepare_call(builder, at, arch == MTLC_ARCH_PTX);
                else if (align && LLVMIsALoadInst(at))
                    align_access(at, at);
                else if (align && LLVMIsAStoreInst(at))
                    align_access(at, LLVMGetOperand(at, 0));
            }
        }
    }
    LLVMValueRef fault = LLVMGetNamedFunction(ir, DIVISION_FAULT);
    if (fault && !LLVMGetFirstUse(fault))
        LLVMDeleteFunction(fault);
    LLVMDisposeBuilder(builder);
}
