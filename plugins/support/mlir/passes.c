#include "passes.h"

#include "operations.h"

#include <mlir-c/Pass.h>

static MlirPassManager manager_create(MlirOperation op) {
    return mlirPassManagerCreateOnOperation(mlirOperationGetContext(op), mlir_ref(op_name(op)));
}

static bool manager_add(MlirPassManager manager, const char *passes, Buffer *why) {
    return mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
        mlirPassManagerGetAsOpPassManager(manager), mlir_ref(passes), mlir_append, why));
}

bool mlir_passes_run(MlirOperation op, const char *passes, bool verify_each) {
    Buffer why = {0};
    MlirPassManager manager = manager_create(op);
    mlirPassManagerEnableVerifier(manager, verify_each);
    bool ok = manager_add(manager, passes, &why);
    if (ok)
        ok = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op));
    else
        mlir_error(op, "%s", buffer_text(&why));
    mlirPassManagerDestroy(manager);
    free(why.data);
    return ok;
}

static void do_nothing(void *reached) {
    (void)reached;
}

static void *share(void *reached) {
    return reached;
}

static void stop(MlirOperation op, MlirExternalPass pass, void *reached) {
    (void)op;
    *(bool *)reached = true;
    mlirExternalPassSignalFailure(pass);
}

/* MLIR finds some faults, such as a function pass on a module, only as a pipeline starts. So the
 * check starts it, behind a pass that stops it at once. */
bool mlir_passes_check(const char *passes, Buffer *why) {
    static const uint64_t identity = 0;
    MlirContext context = mlir_context_create(NULL);
    mlir_capture_begin(context, why);
    MlirModule empty = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
    MlirPassManager manager = manager_create(mlirModuleGetOperation(empty));

    bool reached = false;
    MlirExternalPassCallbacks callbacks = {
        .construct = do_nothing, .destruct = do_nothing, .clone = share, .run = stop};
    MlirStringRef name = mlir_ref("stop"), none = mlir_ref("");
    mlirPassManagerAddOwnedPass(manager,
                                mlirCreateExternalPass(mlirTypeIDCreate(&identity), name, name,
                                                       none, none, 0, NULL, callbacks, &reached));
    if (manager_add(manager, passes, why))
        mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(empty));
    mlirPassManagerDestroy(manager);
    mlir_destroy(empty);
    return reached;
}
