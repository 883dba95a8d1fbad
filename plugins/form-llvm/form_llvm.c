/* The `llvm` form: an LLVMModuleRef, alone in its context, saved as bitcode. */
#include "ir.h"
#include "save_shim.h"

#include <llvm-c/BitWriter.h>
#include <string.h>

static void *llvm_load(const MtlcHost *host, MtlcBytes bytes) {
    LLVMModuleRef module = ir_load(host, bytes, "");
    if (module) {
        size_t length = 0;
        const char *source = LLVMGetSourceFileName(module, &length);
        LLVMSetModuleIdentifier(module, source, length);
    }
    return module;
}

static MtlcStatus llvm_save(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    shim_save(data, sink);
    return MTLC_OK;
}

/* LLVMCloneModule would share the context, so the copy goes through bitcode. */
static void *llvm_clone(const MtlcHost *host, void *data) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(data);
    void *copy = llvm_load(host, ir_buffer_bytes(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

static void llvm_destroy(void *data) {
    ir_destroy(data);
}

static MtlcStatus llvm_print(const MtlcHost *host, void *data, MtlcSink *sink) {
    (void)host;
    char *text = LLVMPrintModuleToString(data);
    sink->write(sink, text, strlen(text));
    LLVMDisposeMessage(text);
    return MTLC_OK;
}

static MtlcStatus llvm_verify(const MtlcHost *host, void *data) {
    return ir_verify(host, data, "") ? MTLC_OK : MTLC_FAILED;
}

static void llvm_attach(const MtlcHost *host, void *data) {
    ir_initialize();
    ir_context_attach(LLVMGetModuleContext(data), host);
}

const MtlcForm mtlc_form_entry = {
    LLVM_PLUGIN(MtlcForm), .name = "llvm",        .extension = ".bc",      .clone = llvm_clone,
    .save = llvm_save,     .load = llvm_load,     .destroy = llvm_destroy, .print = llvm_print,
    .verify = llvm_verify, .attach = llvm_attach,
};
