/* Refuses what no device can do, or what this target forbids. Only code that a kernel can reach is
 * left in the module by now. Each emitter checks what is peculiar to its format. */
#include "lowering.h"

#include <string.h>

#define DRIVER_FUNCTIONS "vprintf malloc free __assertfail"
#define EXCEPTION_FUNCTIONS "__cxa_allocate_exception __cxa_throw __cxa_rethrow __cxa_begin_catch"

#define COMMON_INTRINSICS                                                                          \
    "assume ceil copysign ctpop dbg expect experimental fabs floor fma fmuladd fshl fshr "         \
    "invariant lifetime maxnum memcpy memmove memset minnum rint round smax smin sqrt trunc umax " \
    "umin"

static bool is_opencl_builtin(const char *name) {
    return text_starts_with(name, "_Z") || text_starts_with(name, "__spirv_") ||
           words_contain("printf __translate_sampler_initializer __to_global __to_local "
                         "__to_private",
                         name);
}

static bool check_declaration(Lowering *lowering, LLVMValueRef function) {
    const MtlcHost *host = lowering->host;
    const char *name = ir_name(function);
    if (text_starts_with(name, "llvm.") ||
        (lowering->ptx ? words_contain(DRIVER_FUNCTIONS, name) : is_opencl_builtin(name)))
        return true;
    if (words_contain(EXCEPTION_FUNCTIONS, name) || strstr(name, "_personality_"))
        return gpu_refuse(host, function, "a device cannot throw or catch exceptions");
    if (lowering->ptx && !lowering->libdevice && text_starts_with(name, "__nv_"))
        return gpu_refuse(
            host, function,
            "'%s' is defined only in CUDA's libdevice, which was not found; " CUDA_TOOLKIT_HINT,
            name);
    if (lowering->ptx && text_starts_with(name, "_Z") && !gpu_file_exists(host, LIBCLC))
        return gpu_refuse(
            host, function,
            "'%s' is not defined; if it is math or part of OpenCL, it needs " LIBCLC_HINT,
            gpu_source_name(&lowering->pool, function));
    if (text_starts_with(name, "_Z") &&
        LLVMGetNamedMetadataNumOperands(lowering->ir, "opencl.ocl.version"))
        return gpu_refuse(host, function,
                          "'%s' is not defined for the device, and PTX has no such built-in",
                          gpu_source_name(&lowering->pool, function));
    return gpu_refuse(host, function,
                      "'%s' is not defined for the device, and a device cannot call the host",
                      gpu_source_name(&lowering->pool, function));
}

static bool check_global(Lowering *lowering, LLVMValueRef global) {
    const MtlcHost *host = lowering->host;
    if (LLVMIsAFunction(global))
        return !LLVMIsDeclaration(global) || check_declaration(lowering, global);
    const char *name = gpu_source_name(&lowering->pool, global);
    if (!LLVMIsAGlobalVariable(global))
        return gpu_refuse(host, global, "'%s' is an alias, which a device cannot have", name);
    if (words_contain("llvm.global_ctors llvm.global_dtors", name))
        return LLVMIsNull(LLVMGetInitializer(global)) ||
               gpu_refuse(host, LLVMGetOperand(LLVMGetOperand(LLVMGetInitializer(global), 0), 1),
                          "a device runs no constructors or destructors of globals");
    bool is_workgroup = type_points_into(LLVMTypeOf(global), SPACE_WORKGROUP);
    if (LLVMIsThreadLocal(global))
        return gpu_refuse(host, global, "'%s' is thread-local, which a device cannot have", name);
    if (LLVMIsDeclaration(global))
        return (lowering->ptx ? is_workgroup : text_starts_with(name, "__spirv_")) ||
               gpu_refuse(host, global, "the variable '%s' is not defined for the device", name);
    return !is_workgroup || LLVMIsUndef(LLVMGetInitializer(global)) ||
           gpu_refuse(host, global, "'%s' is workgroup memory, which has no initial value", name);
}

static bool is_host_float(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind ||
           kind == LLVMPPC_FP128TypeKind;
}

static const char *instruction_fault(const Lowering *lowering, LLVMValueRef instruction) {
    if (is_host_float(LLVMTypeOf(instruction)) ||
        (LLVMGetNumOperands(instruction) &&
         is_host_float(LLVMTypeOf(LLVMGetOperand(instruction, 0)))))
        return "a device has no floats wider than double";
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMInvoke:
    case LLVMResume:
        return "a device cannot throw or catch exceptions";
    case LLVMIndirectBr:
    case LLVMCallBr:
        return "a device cannot jump to a computed address";
    case LLVMAlloca:
        return lowering->ptx || LLVMIsAConstant(LLVMGetOperand(instruction, 0))
                   ? NULL
                   : "SPIR-V has no arrays of variable length";
    case LLVMCall:
        if (ir_callee(instruction))
            return gpu_is_kernel(ir_callee(instruction)) ? "a kernel cannot be called" : NULL;
        if (lowering->ptx)
            return NULL;
        return LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))
                   ? "SPIR-V has no inline assembly"
                   : "SPIR-V has no calls through pointers";
    default:
        return NULL;
    }
}

typedef struct {
    LLVMValueRef function, next; /* the instruction to go on from, or NULL */
} Frame;

static Frame frame_at_start(LLVMValueRef function) {
    return (Frame){function, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function))};
}

static LLVMValueRef following(LLVMValueRef instruction) {
    if (LLVMGetNextInstruction(instruction))
        return LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

/* A call that closes a cycle, or NULL. */
static LLVMValueRef find_recursion(LLVMModuleRef ir) {
    enum { ENTERED, LEFT };
    Map state = {0};
    VEC(Frame) stack = {0};
    LLVMValueRef found = NULL;
    FOR_EACH_FUNCTION (function, ir) {
        if (gpu_is_kernel(function))
            VEC_PUSH(stack, frame_at_start(function));
        while (stack.count && !found) {
            Frame *top = &stack.items[stack.count - 1];
            LLVMValueRef at = top->next;
            if (!at) {
                map_put(&state, top->function, LEFT);
                stack.count--;
                continue;
            }
            top->next = following(at);
            LLVMValueRef callee = ir_callee(at);
            if (!callee || LLVMIsDeclaration(callee))
                continue;
            if (map_get(&state, callee) == ENTERED) {
                found = at;
            } else if (map_get(&state, callee) == MAP_ABSENT) {
                map_put(&state, callee, ENTERED);
                VEC_PUSH(stack, frame_at_start(callee));
            }
        }
    }
    free(state.slots);
    free(stack.items);
    return found;
}

bool device_check(Lowering *lowering) {
    Values all = gpu_instructions(lowering->ir), globals = ir_globals(lowering->ir);
    bool ok = true;
    for (size_t i = 0; ok && i < all.count; i++) {
        const char *fault = instruction_fault(lowering, all.items[i]);
        ok = !fault || gpu_refuse(lowering->host, all.items[i], "%s", fault);
    }
    for (size_t i = 0; ok && i < globals.count; i++)
        if (LLVMGetFirstUse(globals.items[i]) || !LLVMIsDeclaration(globals.items[i]))
            ok = check_global(lowering, globals.items[i]);
    free(all.items);
    free(globals.items);
    LLVMValueRef call = ok && !lowering->ptx ? find_recursion(lowering->ir) : NULL;
    if (call)
        return gpu_refuse(lowering->host, call,
                          "the call of '%s' is recursive, and SPIR-V forbids recursion",
                          gpu_source_name(&lowering->pool, ir_callee(call)));
    return ok;
}

bool gpu_check_intrinsics(const MtlcHost *host, LLVMModuleRef ir, const char *known) {
    Pool pool = {0};
    bool ok = true;
    FOR_EACH_FUNCTION (function, ir) {
        if (!ok || !text_starts_with(ir_name(function), "llvm.") || !LLVMGetFirstUse(function))
            continue;
        const char *family = pool_split(&pool, ir_name(function), ".")[1];
        if (!LLVMGetIntrinsicID(function) ||
            (!words_contain(COMMON_INTRINSICS, family) && !words_contain(known, family)))
            ok = gpu_refuse(host, function, "the device has nothing that does '%s'",
                            ir_name(function));
    }
    pool_destroy(&pool);
    return ok;
}
