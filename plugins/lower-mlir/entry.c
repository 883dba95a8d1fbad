/* The function that a program starts in. C wants `int main()`, while MLIR programs are written for
 * mlir-runner, which takes any name and several kinds of result. */
#include "lower.h"

#include <llvm-c/DebugInfo.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <string.h>

static bool is_number(MlirType type) {
    return mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAF32(type) ||
           mlirTypeIsAF64(type);
}

/* It takes nothing or C's (argc, argv, envp), and returns nothing or one number. */
static bool can_start_program(MlirOperation function) {
    MlirType type = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
    MlirBlock entry = op_entry_block(function);
    bool ok = mlirBlockGetNumArguments(entry) <= 3;
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++) {
        MlirType given = mlirValueGetType(mlirBlockGetArgument(entry, i));
        ok &= i ? mlirTypeIsALLVMPointerType(given)
                : mlirTypeIsAInteger(given) && mlirIntegerTypeGetWidth(given) == 32;
    }
    if (!mlirTypeIsAFunction(type)) {
        MlirType result = mlirLLVMFunctionTypeGetReturnType(type);
        return ok && (is_number(result) ||
                      mlirTypeEqual(result, mlirLLVMVoidTypeGet(mlirTypeGetContext(type))));
    }
    intptr_t results = mlirFunctionTypeGetNumResults(type);
    return ok && (results == 0 || (results == 1 && is_number(mlirFunctionTypeGetResult(type, 0))));
}

static MlirOperation symbol_named(const Lowering *lowering, const char *name) {
    MlirOperation op = mlirBlockGetFirstOperation(op_entry_block(lowering->top));
    while (!mlirOperationIsNull(op) && !text_equals(op_text(op, "sym_name"), name))
        op = mlirOperationGetNextInBlock(op);
    return op;
}

static bool is_definition(MlirOperation op) {
    return op_is(op, "func.func llvm.func") && !mlirBlockIsNull(op_entry_block(op));
}

bool entry_find(const Lowering *lowering, const char **name) {
    const MtlcHost *host = lowering->host;
    const char *asked = host->option_string(host, "entry");
    const char *wanted = *asked ? asked : "main";
    bool alone = host->setting(host, SETTING_SOLE_INPUT) != NULL;
    if (!*asked && alone && mlirOperationIsNull(symbol_named(lowering, "main")))
        wanted = "entry";

    *name = "";
    MlirOperation function = symbol_named(lowering, wanted);
    if (!is_definition(function)) {
        if (*asked && alone)
            host->error(host, "the module defines no function '%s' to start in", asked);
        return !(*asked && alone);
    }
    if (can_start_program(function)) {
        *name = wanted;
        return true;
    }
    /* Outside a program, a kernel may be called main like anything else. */
    if (!*asked && !host->setting(host, SETTING_PROGRAM))
        return true;
    mlir_error(function,
               "a program cannot start in '%s': it must take nothing or (i32, !llvm.ptr), and "
               "return nothing, an integer, an f32 or an f64",
               wanted);
    return false;
}

/* The exit status for the entry's result. A float is printed instead, as mlir-runner does. */
static LLVMValueRef build_status(LLVMBuilderRef builder, LLVMModuleRef ir, LLVMValueRef result) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMTypeRef status = LLVMInt32TypeInContext(context), number = LLVMDoubleTypeInContext(context);
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(result));
    if (kind == LLVMIntegerTypeKind)
        return LLVMBuildIntCast2(builder, result, status, false, "");
    if (kind != LLVMVoidTypeKind) {
        LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &number, 1, false);
        LLVMValueRef wide = LLVMBuildFPCast(builder, result, number, "");
        LLVMBuildCall2(builder, type, runtime_declare(ir, "mtlc_print_result", type), &wide, 1, "");
    }
    return LLVMConstNull(status);
}

void entry_adapt(LLVMModuleRef ir, const char *name) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMValueRef entry = LLVMGetNamedFunction(ir, name), old = ir_find_global(ir, "main", 4);
    LLVMTypeRef type = LLVMGlobalGetValueType(entry), status = LLVMInt32TypeInContext(context);
    if (entry == old && LLVMGetReturnType(type) == status) {
        LLVMSetLinkage(entry, LLVMExternalLinkage);
        return;
    }
    if (old) {
        LLVMSetValueName2(old, "main.mlir", strlen("main.mlir"));
        if (!LLVMIsDeclaration(old))
            LLVMSetLinkage(old, LLVMInternalLinkage);
    }

    LLVMTypeRef types[3];
    LLVMValueRef arguments[3];
    unsigned count = LLVMCountParamTypes(type);
    LLVMGetParamTypes(type, types);
    LLVMValueRef start = LLVMAddFunction(ir, "main", LLVMFunctionType(status, types, count, false));
    LLVMGetParams(start, arguments);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, start, ""));
    LLVMValueRef call = LLVMBuildCall2(builder, type, entry, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(entry));
    /* Inlined into a function without debug information, the entry would lose its own. */
    if (LLVMGetSubprogram(entry))
        LLVMAddCallSiteAttribute(
            call, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(context, ir_attribute_kind("noinline"), 0));
    LLVMBuildRet(builder, build_status(builder, ir, call));
    LLVMDisposeBuilder(builder);
}
