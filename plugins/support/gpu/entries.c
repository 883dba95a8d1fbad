/* Entry points. A module with no kernels gets one for each function that it exports, and an OpenCL
 * kernel gets parameters that the CUDA driver can pass. Either way the function becomes the private
 * body of a new kernel with its name. Afterwards no other function is visible from outside. */
#include "gpu_shim.h"
#include "lowering.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

#define KERNEL_MARK "mtlc-kernel"
#define DYNAMIC_WORKGROUP_MEMORY "__mtlc_local_arguments"
#define LOCAL_ARGUMENT_ALIGNMENT 128 /* that of long16 */

static bool is_marked(LLVMValueRef function) {
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, KERNEL_MARK,
                                         strlen(KERNEL_MARK)) != NULL;
}

static bool is_by_value(LLVMValueRef function, unsigned index) {
    return LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute_kind("byval")) != NULL;
}

/* How a kernel receives what its body takes as parameter `index`. */
static LLVMTypeRef received_type(const Lowering *lowering, LLVMValueRef body, unsigned index) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(body, index));
    bool neutral = !gpu_is_kernel(body);
    if (neutral && type == LLVMInt1TypeInContext(lowering->context))
        return LLVMInt8TypeInContext(lowering->context);
    if ((neutral && type_points_into(type, 0) && !is_by_value(body, index)) ||
        (lowering->ptx && type_points_into(type, SPACE_PTX_CONSTANT)))
        return LLVMPointerTypeInContext(lowering->context, SPACE_GLOBAL);
    if (lowering->ptx && type_points_into(type, SPACE_WORKGROUP))
        return LLVMInt32TypeInContext(lowering->context);
    return type;
}

static bool needs_wrapper(const Lowering *lowering, LLVMValueRef kernel) {
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        if (received_type(lowering, kernel, i) != LLVMTypeOf(LLVMGetParam(kernel, i)))
            return true;
    return false;
}

/* A `local` parameter arrives as an offset into the launch's dynamic shared memory. */
static LLVMValueRef workgroup_pointer(Lowering *lowering, LLVMValueRef offset) {
    LLVMTypeRef byte = LLVMInt8TypeInContext(lowering->context);
    LLVMValueRef base = LLVMGetNamedGlobal(lowering->ir, DYNAMIC_WORKGROUP_MEMORY);
    if (!base) {
        base = LLVMAddGlobalInAddressSpace(lowering->ir, LLVMArrayType2(byte, 0),
                                           DYNAMIC_WORKGROUP_MEMORY, SPACE_WORKGROUP);
        LLVMSetAlignment(base, LOCAL_ARGUMENT_ALIGNMENT);
    }
    return LLVMBuildGEP2(lowering->builder, byte, base, &offset, 1, "");
}

static LLVMValueRef convert(Lowering *lowering, LLVMValueRef received, LLVMTypeRef type) {
    LLVMTypeRef own = LLVMTypeOf(received);
    if (own == type)
        return received;
    if (type_points_into(type, SPACE_WORKGROUP))
        return workgroup_pointer(lowering, received);
    if (LLVMGetTypeKind(type) != LLVMPointerTypeKind)
        return LLVMBuildICmp(lowering->builder, LLVMIntNE, received, LLVMConstNull(own), "");
    /* A buffer is never in PTX's constant bank, whatever the kernel calls it. */
    if (lowering->ptx && type_points_into(type, SPACE_PTX_CONSTANT)) {
        lowering->has_vague_pointers = true;
        lowering->vague_space = SPACE_PTX_CONSTANT;
    }
    return LLVMBuildAddrSpaceCast(lowering->builder, received, type, "");
}

static void copy_attributes(Pool *pool, LLVMValueRef from, LLVMValueRef to,
                            LLVMAttributeIndex index) {
    unsigned count = LLVMGetAttributeCountAtIndex(from, index);
    LLVMAttributeRef *attributes = pool_alloc(pool, count + 1, sizeof(*attributes));
    LLVMGetAttributesAtIndex(from, index, attributes);
    for (unsigned i = 0; i < count; i++)
        if (!LLVMIsEnumAttribute(attributes[i]) ||
            LLVMGetEnumAttributeKind(attributes[i]) != ir_attribute_kind("returned"))
            LLVMAddAttributeAtIndex(to, index, attributes[i]);
}

/* Without a subprogram of its own, the kernel would lose the lines of what is inlined into it. */
static LLVMMetadataRef copy_subprogram(Lowering *lowering, LLVMValueRef body, LLVMValueRef kernel) {
    LLVMMetadataRef subprogram = shim_subprogram_copy(body, kernel);
    return subprogram ? LLVMDIBuilderCreateDebugLocation(lowering->context,
                                                         LLVMDISubprogramGetLine(subprogram), 0,
                                                         subprogram, NULL)
                      : NULL;
}

static void wrap(Lowering *lowering, LLVMValueRef body) {
    Pool *pool = &lowering->pool;
    unsigned count = LLVMCountParams(body);
    LLVMTypeRef *types = pool_alloc(pool, count + 1, sizeof(*types));
    LLVMValueRef *args = pool_alloc(pool, count + 1, sizeof(*args));
    for (unsigned i = 0; i < count; i++)
        types[i] = received_type(lowering, body, i);

    const char *name = pool_printf(pool, "%s", ir_name(body));
    const char *body_name = pool_printf(pool, "%s.body", name);
    LLVMSetValueName2(body, body_name, strlen(body_name));
    LLVMValueRef kernel = LLVMAddFunction(
        lowering->ir, name,
        LLVMFunctionType(LLVMVoidTypeInContext(lowering->context), types, count, false));
    LLVMSetFunctionCallConv(kernel, lowering->ptx ? LLVMPTXKernelCallConv : LLVMSPIRKERNELCallConv);
    copy_attributes(pool, body, kernel, LLVMAttributeFunctionIndex);
    ir_set_attribute(kernel, "alwaysinline", false);
    if (gpu_is_kernel(body))
        LLVMSetFunctionCallConv(body, LLVMCCallConv);

    LLVMPositionBuilderAtEnd(lowering->builder,
                             LLVMAppendBasicBlockInContext(lowering->context, kernel, ""));
    LLVMSetCurrentDebugLocation2(lowering->builder, copy_subprogram(lowering, body, kernel));
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(body, i));
        if (LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
            LLVMGetTypeKind(types[i]) == LLVMPointerTypeKind)
            copy_attributes(pool, body, kernel, i + 1);
        args[i] = convert(lowering, LLVMGetParam(kernel, i), type);
    }
    LLVMValueRef call =
        LLVMBuildCall2(lowering->builder, LLVMGlobalGetValueType(body), body, args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(body));
    gpu_mark_call(call, "alwaysinline", true);
    LLVMBuildRetVoid(lowering->builder);
}

void function_make_private(const Lowering *lowering, LLVMValueRef function) {
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetComdat(function, NULL);
    /* Clang keeps an OpenCL kernel's code here, so that other kernels can call it. */
    if (text_starts_with(ir_name(function), "__clang_ocl_kern_imp_"))
        function_force_inline(function);
    if (lowering->ptx || LLVMGetFunctionCallConv(function) == LLVMSPIRFUNCCallConv)
        return;
    Values calls = function_calls(function);
    for (size_t i = 0; i < calls.count; i++)
        LLVMSetInstructionCallConv(calls.items[i], LLVMSPIRFUNCCallConv);
    LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    free(calls.items);
}

static bool is_gpu_source(LLVMModuleRef ir) {
    return LLVMGetNamedMetadataNumOperands(ir, "opencl.ocl.version") ||
           LLVMGetModuleFlag(ir, "nvvm-reflect-ftz", strlen("nvvm-reflect-ftz"));
}

bool entries_create(Lowering *lowering) {
    bool has_kernels = false, has_marks = false;
    FOR_EACH_FUNCTION (function, lowering->ir) {
        has_kernels |= gpu_is_kernel(function);
        has_marks |= is_marked(function);
    }
    bool neutral = !has_kernels && !is_gpu_source(lowering->ir);
    lowering->has_vague_pointers = neutral && !lowering->ptx;

    Values bodies = {0};
    FOR_EACH_FUNCTION (function, lowering->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        if (neutral)
            ir_set_attribute(function, "convergent", true);
        bool exported = has_marks ? is_marked(function)
                                  : LLVMGetLinkage(function) == LLVMExternalLinkage &&
                                        !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
        if (neutral ? exported : gpu_is_kernel(function) && needs_wrapper(lowering, function))
            VEC_PUSH(bodies, function);
    }
    for (size_t i = 0; i < bodies.count; i++)
        wrap(lowering, bodies.items[i]);
    free(bodies.items);
    if (!has_kernels && !bodies.count) {
        lowering->host->error(lowering->host,
                              "there is no kernel in this module; a kernel template needs a "
                              "launch or an explicit instantiation");
        return false;
    }

    FOR_EACH_FUNCTION (function, lowering->ir) {
        if (gpu_is_kernel(function)) {
            LLVMSetLinkage(function, LLVMExternalLinkage);
            LLVMSetComdat(function, NULL);
        } else if (!LLVMIsDeclaration(function)) {
            function_make_private(lowering, function);
        }
    }
    return true;
}
