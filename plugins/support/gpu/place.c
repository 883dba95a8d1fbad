/* Says where in the user's source an instruction came from. Code from a device header or library is
 * blamed on whatever called it. */
#include "gpu.h"
#include "gpu_shim.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define MAX_CALLERS 16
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

/* An instruction that uses a value, maybe through constants; or NULL. */
static LLVMValueRef first_user(LLVMValueRef value) {
    for (int depth = 0; depth < MAX_CALLERS && LLVMGetFirstUse(value); depth++) {
        value = LLVMGetUser(LLVMGetFirstUse(value));
        if (LLVMIsAInstruction(value))
            return value;
    }
    return NULL;
}

/* NULL for a location in a device header. */
static const char *user_file(Pool *pool, LLVMMetadataRef location) {
    unsigned length = 0;
    LLVMMetadataRef source = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    const char *file = source ? LLVMDIFileGetFilename(source, &length) : "";
    file = pool_printf(pool, "%.*s", (int)length, file);
    for (const char **part = pool_split(pool, LIBRARY_PATHS, " "); *part; part++)
        if (strstr(file, *part))
            return NULL;
    return file;
}

bool gpu_is_user_code(LLVMValueRef instruction) {
    Pool pool = {0};
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    bool found = location && user_file(&pool, location);
    pool_destroy(&pool);
    return found;
}

static const char *describe(Pool *pool, LLVMMetadataRef location) {
    for (; location; location = LLVMDILocationGetInlinedAt(location)) {
        size_t length = 0;
        const char *file = user_file(pool, location);
        const char *function = shim_location_function(location, &length);
        if (file && LLVMDILocationGetLine(location))
            return pool_printf(pool, "%s:%u: in function '%s'", file,
                               LLVMDILocationGetLine(location),
                               as_written(pool, pool_printf(pool, "%.*s", (int)length, function)));
    }
    return NULL;
}

/* Allocas and phis have no line of their own, but what follows them does. */
static LLVMMetadataRef nearest_location(LLVMValueRef instruction) {
    while (instruction && !LLVMInstructionGetDebugLoc(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction ? LLVMInstructionGetDebugLoc(instruction) : NULL;
}

const char *gpu_place(Pool *pool, LLVMValueRef where) {
    LLVMValueRef first = where;
    if (LLVMIsAFunction(where) && !LLVMIsDeclaration(where))
        first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(where));
    else if (!LLVMIsAInstruction(where))
        first = first_user(where);
    if (!first)
        return pool_printf(pool, "in '%s'", gpu_source_name(pool, where));
    LLVMValueRef at = first;
    for (int depth = 0; at && depth < MAX_CALLERS; depth++, at = first_user(ir_function_of(at))) {
        const char *place = describe(pool, nearest_location(at));
        if (place)
            return place;
    }
    return pool_printf(pool, "in function '%s'", gpu_source_name(pool, ir_function_of(first)));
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
