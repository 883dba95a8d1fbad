/* The order of legalization, and the last check before the back end. */
#include "spirv.h"

#include <llvm-c/Target.h>

bool type_is_odd_integer(LLVMTypeRef type) {
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 1;
    return bits != 1 && bits != 8 && bits != 16 && bits != 32 && bits != 64;
}

LLVMValueRef spirv_map_phi(LLVMBuilderRef builder, LLVMValueRef old, LLVMTypeRef type,
                           LLVMValueRef (*map)(LLVMBuilderRef, LLVMValueRef, void *),
                           void *context) {
    LLVMValueRef phi = LLVMBuildPhi(builder, type, "");
    Map made = {0}; /* a block that comes twice must bring the same value */
    for (unsigned i = 0; i < LLVMCountIncoming(old); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(old, i);
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(from));
        LLVMValueRef value = map_get(&made, from) == MAP_ABSENT
                                 ? map(builder, LLVMGetIncomingValue(old, i), context)
                                 : LLVMGetIncomingValue(phi, map_get(&made, from));
        LLVMAddIncoming(phi, &value, &from, 1);
        map_put(&made, from, i);
    }
    free(made.slots);
    while (LLVMIsAPHINode(old))
        old = LLVMGetNextInstruction(old);
    gpu_build_before(builder, old);
    return phi;
}

static bool is_odd_vector(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return false;
    unsigned lanes = LLVMGetVectorSize(type);
    LLVMTypeRef lane = LLVMGetElementType(type);
    return !((lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16) ||
           type_is_odd_integer(lane) || LLVMGetTypeKind(lane) == LLVMPointerTypeKind;
}

static bool is_odd(LLVMTypeRef type) {
    return type_is_odd_integer(type) || is_odd_vector(type) ||
           LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

/* The type of the instruction or of an operand for which `test` holds, or NULL. */
static LLVMTypeRef find_type(LLVMValueRef instruction, bool (*test)(LLVMTypeRef)) {
    if (test(LLVMTypeOf(instruction)))
        return LLVMTypeOf(instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (test(LLVMTypeOf(LLVMGetOperand(instruction, i))))
            return LLVMTypeOf(LLVMGetOperand(instruction, i));
    return NULL;
}

/* The first instruction that find_type accepts, or NULL. */
static LLVMValueRef find_instruction(LLVMModuleRef ir, bool (*test)(LLVMTypeRef)) {
    FOR_EACH_FUNCTION (function, ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (find_type(instruction, test))
                    return instruction;
    return NULL;
}

static bool is_half(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind;
}

bool spirv_computes_in_half(LLVMModuleRef ir) {
    return find_instruction(ir, is_half) != NULL;
}

static bool check_types(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMValueRef instruction = find_instruction(ir, is_odd);
    if (!instruction)
        return true;
    char *name = LLVMPrintTypeToString(find_type(instruction, is_odd));
    gpu_refuse(host, instruction, "SPIR-V cannot compute this in the type %s", name);
    LLVMDisposeMessage(name);
    return false;
}

static bool check_atomics(const MtlcHost *host, LLVMModuleRef ir) {
    Values all = gpu_instructions(ir);
    bool ok = true;
    for (size_t i = 0; ok && i < all.count; i++) {
        LLVMValueRef atomic = all.items[i];
        if (!LLVMIsAAtomicRMWInst(atomic) && !LLVMIsAAtomicCmpXchgInst(atomic))
            continue;
        LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(atomic, 1));
        LLVMAtomicRMWBinOp operation =
            LLVMIsAAtomicRMWInst(atomic) ? LLVMGetAtomicRMWBinOp(atomic) : LLVMAtomicRMWBinOpXchg;
        if (LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir), type) < 32 ||
            operation == LLVMAtomicRMWBinOpNand || operation > LLVMAtomicRMWBinOpUMin)
            ok = gpu_refuse(host, atomic, "OpenCL has no such atomic operation");
    }
    free(all.items);
    return ok;
}

static bool check_variables(const MtlcHost *host, LLVMModuleRef ir) {
    for (LLVMValueRef global = LLVMGetFirstGlobal(ir); global; global = LLVMGetNextGlobal(global))
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_GLOBAL &&
            !LLVMIsDeclaration(global) && !LLVMIsGlobalConstant(global) &&
            gpu_opencl_version(host, ir) < 200)
            return gpu_refuse(host, global,
                              "OpenCL 1.2 has no global variables that change, such as '%s'; pass "
                              "a buffer, or set 'opencl' to 2.0",
                              ir_name(global));
    return true;
}

static bool resizes(LLVMValueRef value) {
    return (LLVMIsATruncInst(value) || LLVMIsAZExtInst(value) || LLVMIsASExtInst(value));
}

/* The back end merges two such casts in a row, and gets the width of the result wrong. */
static void separate_casts(LLVMBuilderRef builder, LLVMModuleRef ir) {
    Values all = gpu_instructions(ir);
    for (size_t i = 0; i < all.count; i++) {
        LLVMValueRef inner = resizes(all.items[i]) ? LLVMGetOperand(all.items[i], 0) : NULL;
        if (!resizes(inner))
            continue;
        gpu_build_before(builder, all.items[i]);
        LLVMSetOperand(all.items[i], 0,
                       LLVMBuildOr(builder, inner, LLVMConstNull(LLVMTypeOf(inner)), ""));
    }
    free(all.items);
}

bool spirv_legalize(const MtlcHost *host, LLVMModuleRef ir) {
    FOR_EACH_FUNCTION (function, ir)
        ir_set_attribute(function, "optnone", false);
    if (!target_run_passes(host, ir, "function(lower-constant-intrinsics,expand-reductions)"))
        return false;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(ir));
    bool ok = !spirv_split_aggregates(builder, ir) ||
              target_run_passes(host, ir, "function(instsimplify,adce)");
    spirv_rewrite(builder, ir);
    if (ok && find_instruction(ir, is_odd_vector))
        ok = target_run_passes(host, ir, "function(scalarizer<load-store>,instsimplify,dce)");
    if (ok && find_instruction(ir, type_is_odd_integer)) {
        ok = target_run_passes(host, ir, "function(lower-switch)");
        spirv_widen_integers(builder, ir);
    }
    spirv_recompute_indices(builder, ir);
    separate_casts(builder, ir);
    LLVMDisposeBuilder(builder);
    return ok && target_run_passes(host, ir, "function(unreachableblockelim,adce),globaldce") &&
           check_types(host, ir) && check_atomics(host, ir) && check_variables(host, ir) &&
           gpu_check_intrinsics(host, ir, "");
}
