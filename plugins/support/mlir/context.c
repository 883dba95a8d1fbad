/* Contexts, reading and writing. */
#include "context.h"

#include "parse_shim.h"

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

/* The closing quote, or else the end of the line. */
static const char *string_end(const char *quote) {
    const char *at = quote + 1;
    while (*(at += strcspn(at, "\"\\\n")) == '\\' && at[1])
        at += 2;
    return at;
}

/* The first bracket that is nested too deep, or NULL. */
static const char *find_deep_nesting(MtlcBytes text) {
    size_t depth = 0;
    for (const char *at = text.data; at < text.data + text.size; at++) {
        bool arrow = *at == '>' && at > text.data && at[-1] == '-';
        if (*at == '"') {
            at = string_end(at);
        } else if (*at == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
        } else if (*at == '(' || *at == '[' || *at == '{' || (*at == '<' && at[1] != '=')) {
            if (++depth > MAX_NESTING)
                return at;
        } else if (*at == ')' || *at == ']' || *at == '}' || (*at == '>' && at[1] != '=')) {
            depth -= depth && !arrow;
        }
    }
    return NULL;
}

static bool check_nesting(const MtlcHost *host, MtlcBytes text) {
    const char *deep = find_deep_nesting(text);
    if (!deep)
        return true;
    size_t line = 1;
    for (const char *at = text.data; at < deep; at++)
        line += *at == '\n';
    host->error(host, "brackets are nested more than %d deep on line %zu", MAX_NESTING, line);
    return false;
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
    if (!check_one_mlir(host) ||
        (!text_starts_with(bytes.data, BYTECODE_MAGIC) && !check_nesting(host, bytes)))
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
