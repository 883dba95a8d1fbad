/* A stage that walks the `mlir` form through the MLIR C API, and reports each function's loops. */
#include <llvm/Config/llvm-config.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/IR.h>
#include <mtlc/stage.h>

static bool is_named(MlirOperation op, const char *name) {
    return mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(op)),
                              mlirStringRefCreateFromCString(name));
}

static bool is_loop(MlirOperation op) {
    return is_named(op, "affine.for") || is_named(op, "scf.for") || is_named(op, "scf.while");
}

typedef struct {
    int loops, deepest;
} Tally;

static MlirWalkResult count_loop(MlirOperation op, void *context) {
    Tally *tally = context;
    if (!is_loop(op))
        return MlirWalkResultAdvance;
    int depth = 0;
    for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
        depth += is_loop(op);
    tally->loops++;
    if (depth > tally->deepest)
        tally->deepest = depth;
    return MlirWalkResultAdvance;
}

static MtlcStatus loop_report_run(const MtlcHost *host, MtlcModule *module) {
    /* The form's data is the pointer inside an MlirModule. A stage may change it in place. */
    MlirModule ir = {host->module_data(module)};
    for (MlirOperation op = mlirBlockGetFirstOperation(mlirModuleGetBody(ir));
         !mlirOperationIsNull(op); op = mlirOperationGetNextInBlock(op)) {
        if (!is_named(op, "func.func"))
            continue;
        Tally tally = {0};
        mlirOperationWalk(op, count_loop, &tally, MlirWalkPreOrder);
        MlirStringRef name = mlirStringAttrGetValue(
            mlirOperationGetAttributeByName(op, mlirSymbolTableGetSymbolAttributeName()));
        host->report(host, "%.*s: %d loops, %d deep\n", (int)name.length, name.data, tally.loops,
                     tally.deepest);
    }
    return MTLC_OK;
}

MTLC_EXPORT const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = LLVM_VERSION_MAJOR,
    .name = "loop-report",
    .summary = "Reports how many loops each function has, and how deep they nest",
    .form_in = "mlir",
    .form_out = "mlir",
    .run = loop_report_run,
};
