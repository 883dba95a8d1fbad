/* Names and places in device code, for messages. */
#include "analysis_shim.h"
#include "blame.h"
#include "gpu.h"

#include <string.h>

#define LIBRARY_PATHS                                                                              \
    "/__clang_cuda share/mtlc/gpu/ /include/c++/ /include/crt/ /include/cuda_ /include/sm_"

/* Without what clang and entries.c add to the name of a kernel's body. */
static const char *as_written(Pool *pool, const char *name) {
    if (text_starts_with(name, "__clang_ocl_kern_imp_"))
        name += strlen("__clang_ocl_kern_imp_");
    return pool_printf(pool, "%.*s", (int)(strlen(name) - text_ends_with(name, ".body") * 5UL),
                       name);
}

const char *gpu_source_name(Pool *pool, LLVMValueRef global) {
    return as_written(pool, pool_adopt(pool, shim_demangle(ir_name(global), false)));
}

bool gpu_is_user_code(LLVMValueRef instruction) {
    return blame_is_users(instruction, LIBRARY_PATHS);
}

const char *gpu_place(Pool *pool, LLVMValueRef where) {
    return blame_place(pool, where, LIBRARY_PATHS, as_written);
}

bool gpu_refuse(const MtlcHost *host, LLVMValueRef where, const char *format, ...) {
    Pool pool = {0};
    Buffer reason = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&reason, format, args);
    va_end(args);
    host->error(host, "%s: %s", gpu_place(&pool, where), reason.data);
    free(reason.data);
    pool_destroy(&pool);
    return false;
}
