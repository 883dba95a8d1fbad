#include "blame.h"

#include "analysis_shim.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define MAX_CALLERS 64

typedef struct {
    const char *file, *function;
    unsigned line;
} Place;

static const char *source_name(Pool *pool, LLVMValueRef global) {
    return pool_adopt(pool, shim_demangle(ir_name(global), false));
}

/* An instruction that uses a value, maybe through constants and variables; or NULL. */
static LLVMValueRef some_user(LLVMValueRef value) {
    for (int depth = 0; depth < MAX_CALLERS && LLVMGetFirstUse(value); depth++) {
        value = LLVMGetUser(LLVMGetFirstUse(value));
        if (LLVMIsAInstruction(value))
            return value;
    }
    return NULL;
}

/* NULL for a location in a library. */
static const char *user_file(Pool *pool, LLVMMetadataRef location, const char *libraries) {
    unsigned length = 0;
    LLVMMetadataRef source = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    const char *file = source ? LLVMDIFileGetFilename(source, &length) : "";
    file = pool_printf(pool, "%.*s", (int)length, file);
    for (const char **part = pool_split(pool, libraries, " "); *part; part++)
        if (strstr(file, *part))
            return NULL;
    return file;
}

bool blame_is_users(LLVMValueRef instruction, const char *libraries) {
    Pool pool = {0};
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    bool found = location && user_file(&pool, location, libraries);
    pool_destroy(&pool);
    return found;
}

/* Its file is NULL if the instruction is all a library's, or has no line. */
static Place place_of(Pool *pool, LLVMValueRef instruction, const char *libraries) {
    /* Allocas and phis have no line of their own, but what follows them does. */
    while (!LLVMGetDebugLocLine(instruction) && LLVMGetNextInstruction(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    for (LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction); location;
         location = LLVMDILocationGetInlinedAt(location)) {
        Place place = {user_file(pool, location, libraries), NULL, LLVMDILocationGetLine(location)};
        if (!place.file || !place.line)
            continue;
        size_t length = 0;
        const char *inlined = shim_location_function(location, &length);
        place.function = LLVMDILocationGetInlinedAt(location)
                             ? pool_printf(pool, "%.*s", (int)length, inlined)
                             : source_name(pool, ir_function_of(instruction));
        return place;
    }
    return (Place){0};
}

const char *blame_place(Pool *pool, LLVMValueRef where, const char *libraries,
                        const char *(*as_written)(Pool *pool, const char *name)) {
    LLVMValueRef first = where;
    if (LLVMIsAFunction(where) && !LLVMIsDeclaration(where))
        first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(where));
    else if (!LLVMIsAInstruction(where))
        first = some_user(where);
    Place place = {0};
    LLVMValueRef at = first;
    for (int depth = 0; at && !place.file && depth < MAX_CALLERS; depth++) {
        place = place_of(pool, at, libraries);
        at = some_user(ir_function_of(at));
    }
    const char *name =
        place.file ? place.function : source_name(pool, first ? ir_function_of(first) : where);
    name = as_written ? as_written(pool, name) : name;
    if (place.file)
        return pool_printf(pool, "%s:%u: in function '%s'", place.file, place.line, name);
    return pool_printf(pool, "in %s'%s'", first ? "function " : "", name);
}
