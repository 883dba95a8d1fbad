/* The order of lowering, and the small tools that its steps and the emitters share. */
#include "gpu_shim.h"
#include "lowering.h"
#include "shim.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

bool gpu_target_is_ptx(const char *triple) {
    return triple && text_starts_with(triple, "nvptx64");
}

bool gpu_target_is_spirv(const char *triple) {
    return triple && text_starts_with(triple, "spirv64");
}

bool gpu_is_kernel(LLVMValueRef function) {
    unsigned convention = LLVMGetFunctionCallConv(function);
    return !LLVMIsDeclaration(function) &&
           (convention == LLVMPTXKernelCallConv || convention == LLVMSPIRKERNELCallConv);
}

Values gpu_instructions(LLVMModuleRef ir) {
    Values all = {0};
    FOR_EACH_FUNCTION (function, ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                VEC_PUSH(all, instruction);
    return all;
}

unsigned gpu_opencl_version(const MtlcHost *host, LLVMModuleRef ir) {
    const char *setting = host->setting(host, SETTING_OPENCL);
    unsigned version = setting ? (setting[0] - '0') * 100 + (setting[2] - '0') * 10 : 120;
    unsigned count = LLVMGetNamedMetadataNumOperands(ir, "opencl.ocl.version");
    LLVMValueRef *nodes = mem_alloc(count + 1, sizeof(*nodes));
    LLVMGetNamedMetadataOperands(ir, "opencl.ocl.version", nodes);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef parts[2] = {0};
        if (LLVMGetMDNodeNumOperands(nodes[i]) == 2)
            LLVMGetMDNodeOperands(nodes[i], parts);
        if (LLVMIsAConstantInt(parts[0]) && LLVMConstIntGetZExtValue(parts[0]) * 100 > version)
            version = (unsigned)LLVMConstIntGetZExtValue(parts[0]) * 100;
    }
    free(nodes);
    return version;
}

Values function_calls(LLVMValueRef function) {
    Values calls = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
            VEC_PUSH(calls, user);
    }
    return calls;
}

void function_force_inline(LLVMValueRef function) {
    ir_set_attribute(function, "optnone", false);
    ir_set_attribute(function, "noinline", false);
    ir_set_attribute(function, "alwaysinline", true);
}

void variables_make_private(LLVMModuleRef ir) {
    for (LLVMValueRef global = LLVMGetFirstGlobal(ir); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global) && !text_starts_with(ir_name(global), "llvm."))
            LLVMSetLinkage(global, LLVMInternalLinkage);
}

bool type_points_into(LLVMTypeRef type, unsigned space) {
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
           LLVMGetPointerAddressSpace(type) == space;
}

const char *constant_text(LLVMValueRef pointer) {
    while (LLVMIsAAddrSpaceCastInst(pointer) ||
           (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMAddrSpaceCast))
        pointer = LLVMGetOperand(pointer, 0);
    LLVMValueRef bytes = LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer)
                             ? LLVMGetInitializer(pointer)
                             : NULL;
    if (LLVMIsAConstantAggregateZero(bytes))
        return "";
    size_t size = 0;
    const char *text = LLVMIsAConstantDataArray(bytes) && LLVMIsConstantString(bytes)
                           ? LLVMGetAsString(bytes, &size)
                           : NULL;
    return text && memchr(text, 0, size) ? text : NULL;
}

LLVMValueRef gpu_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                      LLVMValueRef *args, unsigned count) {
    LLVMModuleRef ir = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef *params = mem_alloc(count + 1, sizeof(*params));
    for (unsigned i = 0; i < count; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
    free(params);
    LLVMValueRef function = LLVMGetNamedFunction(ir, name);
    if (!function) {
        function = LLVMAddFunction(ir, name, type);
        if (!LLVMGetIntrinsicID(function) && gpu_target_is_spirv(LLVMGetTarget(ir)))
            LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    }
    LLVMValueRef call = LLVMBuildCall2(builder, type, function, args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef gpu_call_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *args,
                                unsigned count) {
    LLVMModuleRef ir = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    LLVMValueRef function =
        LLVMGetIntrinsicDeclaration(ir, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return gpu_call(builder, ir_name(function), type, args, count);
}

static const char *mangled_scalar(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        unsigned bits = LLVMGetIntTypeWidth(type);
        return bits == 8 ? "h" : bits == 16 ? "t" : bits == 32 ? "j" : "m";
    }
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind    ? "Dh"
           : LLVMGetTypeKind(type) == LLVMFloatTypeKind ? "f"
                                                        : "d";
}

LLVMValueRef gpu_call_opencl(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                             LLVMValueRef *args, unsigned count) {
    Buffer symbol = {0};
    buffer_printf(&symbol, "_Z%zu%s", strlen(name), name);
    for (unsigned i = 0; i < count; i++)
        buffer_printf(&symbol, "%s", mangled_scalar(LLVMTypeOf(args[i])));
    LLVMValueRef call = gpu_call(builder, symbol.data, result, args, count);
    free(symbol.data);
    LLVMValueRef function = LLVMGetCalledValue(call);
    if (LLVMIsDeclaration(function)) {
        ir_set_attribute(function, "nounwind", true);
        ir_set_attribute(function, "willreturn", true);
        /* A built-in with a result is a pure function, and one without is a barrier. */
        ir_set_attribute(
            function, LLVMGetTypeKind(result) == LLVMVoidTypeKind ? "convergent" : "memory", true);
    }
    return call;
}

unsigned gpu_argument_alignment(LLVMValueRef call, unsigned argument) {
    LLVMAttributeRef alignment =
        LLVMGetCallSiteEnumAttribute(call, argument + 1, ir_attribute_kind("align"));
    return alignment ? (unsigned)LLVMGetEnumAttributeValue(alignment) : 1;
}

void gpu_mark_call(LLVMValueRef call, const char *attribute, bool present) {
    unsigned kind = ir_attribute_kind(attribute);
    if (present)
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                                 LLVMCreateEnumAttribute(LLVMGetValueContext(call), kind, 0));
    else
        LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind);
}

void gpu_build_before(LLVMBuilderRef builder, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
}

void gpu_replace(LLVMValueRef instruction, LLVMValueRef value) {
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

static bool keep_every_pass(void *context, const char *name, size_t length) {
    (void)context, (void)name, (void)length;
    return true;
}

/* Both back ends leave state in their machine, so none is used twice. */
LLVMMemoryBufferRef gpu_generate(const MtlcHost *host, LLVMModuleRef ir, const char *triple,
                                 LLVMCodeGenOptLevel level, bool assembly) {
    const char *cpu = host->setting(host, MTLC_SETTING_CPU);
    const char *features = host->setting(host, MTLC_SETTING_FEATURES);
    LLVMTargetRef target = NULL;
    LLVMMemoryBufferRef code = NULL;
    if (!LLVMGetTargetFromTriple(triple, &target, NULL)) {
        LLVMTargetMachineRef machine =
            LLVMCreateTargetMachine(target, triple, cpu ? cpu : "", features ? features : "", level,
                                    LLVMRelocDefault, LLVMCodeModelDefault);
        LLVMSetTargetMachineAsmVerbosity(machine, assembly);
        LLVMSetTarget(ir, triple);
        if (gpu_target_is_ptx(triple))
            shim_machine_take_layout(machine, ir);
        code = shim_machine_emit(machine, ir, assembly, 0, keep_every_pass, NULL);
        LLVMDisposeTargetMachine(machine);
    }
    if (!code)
        host->error(host, "LLVM cannot generate code for %s", triple);
    return code;
}

bool gpu_plan(const MtlcHost *host, const char *triple) {
    const char *named = host->setting(host, MTLC_SETTING_TARGET);
    if ((gpu_target_is_ptx(named) || gpu_target_is_spirv(named)) && target_matches(named, triple))
        triple = named;
    target_initialize(triple);
    return host->settle(host, MTLC_SETTING_TARGET, triple) == MTLC_OK &&
           host->settle(host, MTLC_SETTING_LOCATIONS, "yes") == MTLC_OK;
}

static bool lower(Lowering *lowering) {
    const MtlcHost *host = lowering->host;
    if (!entries_create(lowering) || !target_run_passes(host, lowering->ir, "globaldce") ||
        !indices_lower(lowering) || !printf_lower(lowering) || !libraries_link(lowering) ||
        !device_check(lowering))
        return false;
    atomics_lower(lowering);
    steer_optimizer(lowering);
    if (lowering->has_vague_pointers)
        return spaces_resolve(lowering);
    return target_run_passes(host, lowering->ir, "always-inline,globaldce");
}

bool gpu_lower(const MtlcHost *host, LLVMModuleRef ir) {
    if (!target_adopt(host, ir))
        return false;
    Lowering lowering = {
        .host = host,
        .ir = ir,
        .context = LLVMGetModuleContext(ir),
        .builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir)),
        .ptx = gpu_target_is_ptx(LLVMGetTarget(ir)),
    };
    if (lowering.ptx)
        lowering.libdevice =
            cuda_toolkit_file(host, &lowering.pool, "nvvm/libdevice/libdevice.10.bc");
    bool ok = lower(&lowering);
    LLVMDisposeBuilder(lowering.builder);
    pool_destroy(&lowering.pool);
    return ok;
}
