/* A libFuzzer target: no text may crash the reader, the lowering, or LLVM's verifier after them. */
#include "lower.h"

#include <string.h>

#define X86_64_LAYOUT "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Of the exact size, so that AddressSanitizer sees any read past the NUL. */
    char *text = memcpy(mem_alloc(size + 1, 1), data, size);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("fuzz", context);
    LLVMSetTarget(module, "x86_64-unknown-linux-gnu");
    LLVMSetDataLayout(module, X86_64_LAYOUT);
    Cir *cir = cir_create(text, size);
    cir_declare_operations(cir);
    Buffer message = {0};
    if (cir_read(cir) && cir_lower(cir, module, (LowerOptions){.line_tables = true}) &&
        cir_verify(cir, module))
        cir_runtime(cir);
    else
        cir_describe_error(cir, "fuzz", &message);
    free(message.data);
    cir_destroy(cir);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    free(text);
    return 0;
}
