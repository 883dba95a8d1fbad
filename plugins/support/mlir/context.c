/* Contexts, reading and writing. */
#include "context.h"

#include "parse_shim.h"
#include "source.h"

#include <link.h>
#include <mlir-c/RegisterEverything.h>
#include <pthread.h>
#include <string.h>

/* MLIR's parser, verifier and passes all recurse on nesting, with no limit of their own. */
#define MAX_NESTING 1000
#define BYTECODE_MAGIC "ML\xefR"

MlirContext mlir_context_create(const MtlcHost *host) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ir_initialize();
    pthread_once(&once, mlirRegisterAllPasses);

    MlirDialectRegistry registry = mlirDialectRegistryCreate();
    mlirRegisterAllDialects(registry);
    MlirContext context = mlirContextCreateWithRegistry(registry, false);
    mlirDialectRegistryDestroy(registry);
    mlirRegisterAllLLVMTranslations(context);
    mlir_context_attach(context, host);
    return context;
}

void mlir_destroy(MlirModule module) {
    MlirContext context = mlirModuleGetContext(module);
    mlirModuleDestroy(module);
    mlirContextDestroy(context);
}

static int is_libmlir(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    return text_starts_with(path_base(library->dlpi_name), "libMLIR.so");
}

/* MLIR tells types apart by address, so a second copy of it would misread every module. */
static bool check_one_mlir(const MtlcHost *host) {
    if (MTLC_SHARED_MLIR || !dl_iterate_phdr(is_libmlir, NULL))
        return true;
    host->error(host, "a plugin has loaded libMLIR, but this mtlc has MLIR built in; link the "
                      "plugin with mtlc::mlir instead, or build mtlc with -DMTLC_SHARED_MLIR=ON");
    return false;
}

MlirModule mlir_load(const MtlcHost *host, MtlcBytes bytes, const char *name,
                     bool allow_unregistered) {
    if (!check_one_mlir(host) || (!text_starts_with(bytes.data, BYTECODE_MAGIC) &&
                                  !source_check_nesting(host, bytes, "//", MAX_NESTING)))
        return (MlirModule){NULL};
    MlirContext context = mlir_context_create(host);
    mlirContextSetAllowUnregisteredDialects(context, allow_unregistered);
    MlirModule module = shim_parse(context, mlirStringRefCreate(bytes.data, bytes.size), name);
    if (mlirModuleIsNull(module))
        mlirContextDestroy(context);
    return module;
}

void mlir_append(MlirStringRef text, void *buffer) {
    buffer_add(buffer, text.data, text.length);
}

Buffer mlir_write(MlirModule module, unsigned style) {
    Buffer bytes = {0};
    MlirOperation top = mlirModuleGetOperation(module);
    if (style & MLIR_BYTECODE) {
        mlirOperationWriteBytecode(top, mlir_append, &bytes);
        return bytes;
    }
    MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
    if (style & MLIR_GENERIC)
        mlirOpPrintingFlagsPrintGenericOpForm(flags);
    mlirOpPrintingFlagsEnableDebugInfo(flags, style & MLIR_LOCATIONS, false);
    mlirOperationPrintWithFlags(top, flags, mlir_append, &bytes);
    mlirOpPrintingFlagsDestroy(flags);
    return bytes;
}
