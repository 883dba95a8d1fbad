/* The `mlir` form: the pointer in an MlirModule that is alone in its context, saved as bytecode. */
#include "context.h"

/* A saved module was let in once, whatever its dialects. */
static void *form_load(const MtlcHost *host, MtlcBytes bytes) {
    return (void *)mlir_load(host, bytes, "", true).ptr;
}

static MtlcStatus write_to(MtlcSink *sink, void *data, unsigned style) {
    Buffer bytes = mlir_write((MlirModule){data}, style);
    sink->write(sink, bytes.data, bytes.size);
    free(bytes.data);
    return MTLC_OK;
}

static MtlcStatus form_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    return write_to(sink, data, MLIR_BYTECODE);
}

static MtlcStatus form_print(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    return write_to(sink, data, 0);
}

/* mlirOperationClone would share the context, so the copy goes through bytecode. */
static void *form_clone(const MtlcHost *host, void *data) {
    Buffer bytes = mlir_write((MlirModule){data}, MLIR_BYTECODE);
    void *copy = form_load(host, (MtlcBytes){bytes.data, bytes.size});
    free(bytes.data);
    return copy;
}

static void form_destroy(void *data) {
    mlir_destroy((MlirModule){data});
}

/* The error goes through the host, which adds the name of the stage to blame. */
static MtlcStatus form_verify(const MtlcHost *host, void *data) {
    MlirModule module = {data};
    Buffer why = {0};
    uint64_t capture = mlir_capture_begin(mlirModuleGetContext(module), &why);
    bool ok = mlirOperationVerify(mlirModuleGetOperation(module));
    mlir_capture_end(mlirModuleGetContext(module), capture);
    if (!ok)
        host->error(host, "%s", buffer_text(&why));
    free(why.data);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static void form_attach(const MtlcHost *host, void *data) {
    mlir_context_attach(mlirModuleGetContext((MlirModule){data}), host);
}

const MtlcForm mtlc_form_entry = {
    LLVM_PLUGIN(MtlcForm), .name = "mlir",        .extension = ".mlirbc",  .clone = form_clone,
    .save = form_save,     .load = form_load,     .destroy = form_destroy, .print = form_print,
    .verify = form_verify, .attach = form_attach,
};
