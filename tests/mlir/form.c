// A stage that puts the form's functions to work, and misbehaves when asked to.
// RUN: %fresh && %build-stage %s -L%{build}/lib/mtlc -lmtlc-mlir -ldl -o probe.so
// RUN: echo 'func.func @f() { return }' > in.mlir
// RUN: echo '{params: {act: clone}, stages: [frontend-mlir, {use: ./probe.so, with: {act: "${act}",' > p.yaml
// RUN: echo '  form: "%{build}/lib/mtlc/plugins/form-mlir.so"}}, emit-mlir]}' >> p.yaml

// RUN: mtlc-run p.yaml in.mlir | FileCheck %s --check-prefix=CLONE
// CLONE: func.func @f()

// RUN: %exits 1 mtlc-run p.yaml in.mlir --set act=complain | FileCheck %s --check-prefix=COMPLAIN
// COMPLAIN: in.mlir:1:18: error: not to my taste

// RUN: %exits 1 mtlc-run p.yaml in.mlir --set act=break | FileCheck %s --check-prefix=BREAK
// BREAK: probe: this stage left the module malformed: in.mlir:1:1: empty block

#include <dlfcn.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/IR.h>
#include <mtlc/stage.h>
#include <string.h>

typedef struct {
    MtlcSink sink;
    char bytes[4096];
    size_t size;
} Saved;

static void keep(MtlcSink *sink, const void *bytes, size_t size) {
    Saved *saved = (Saved *)sink;
    if (size <= sizeof(saved->bytes) - saved->size)
        memcpy(saved->bytes + saved->size, bytes, size);
    saved->size += size;
}

/* The copy has a context of its own, saves as the same bytes, and outlives the original. */
static void pass_on_a_clone(const MtlcHost *host, void *data) {
    const MtlcForm *form =
        dlsym(dlopen(host->option_string(host, "form"), RTLD_NOW), "mtlc_form_entry");
    void *copy = form->clone(host, data);
    Saved first = {.sink = {keep}}, second = {.sink = {keep}};
    form->save(host, data, &first.sink);
    form->save(host, copy, &second.sink);
    if (!first.size || first.size != second.size ||
        memcmp(first.bytes, second.bytes, sizeof(first.bytes)) != 0)
        host->error(host, "the clone differs");
    if (mlirContextEqual(mlirModuleGetContext((MlirModule){data}),
                         mlirModuleGetContext((MlirModule){copy})))
        host->error(host, "the clone shares a context");
    host->emit(host, NULL, copy);
}

static MtlcStatus probe_run(const MtlcHost *host, MtlcModule *module) {
    const char *act = host->option_string(host, "act");
    MlirModule ir = {host->module_data(module)};
    MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(ir));
    MlirOperation last =
        mlirBlockGetTerminator(mlirRegionGetFirstBlock(mlirOperationGetRegion(function, 0)));
    if (strcmp(act, "clone") == 0)
        pass_on_a_clone(host, host->module_data(module));
    else if (strcmp(act, "complain") == 0)
        mlirEmitError(mlirOperationGetLocation(last), "not to my taste");
    else
        mlirOperationDestroy(last);
    return MTLC_OK;
}

static const MtlcOption options[] = {{.name = "act"}, {.name = "form"}, {0}};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .name = "probe",
    .form_in = "mlir",
    .form_out = "mlir",
    .options = options,
    .run = probe_run,
};
