#include "fallback.h"

#include "flags.h"

#include <llvm-c/Core.h>
#include <string.h>

/* Before an input's path. The value is the object in hexadecimal. */
#define PROPERTY_PREFIX "fallback "
#define PROPERTY_FORCED "fallback-forced"

static const char digits[] = "0123456789abcdef";

void fallback_record(const MtlcHost *host, const char *input, MtlcBytes object) {
    Pool pool = {0};
    char *text = pool_alloc(&pool, object.size + 1, 2);
    for (size_t i = 0; i < object.size; i++) {
        text[2 * i] = digits[(unsigned char)object.data[i] >> 4];
        text[2 * i + 1] = digits[object.data[i] & 15];
    }
    host->set_property(host, pool_printf(&pool, PROPERTY_PREFIX "%s", input), text);
    pool_destroy(&pool);
}

static const char *recorded(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                            const char *input) {
    Buffer key = {0};
    buffer_printf(&key, PROPERTY_PREFIX "%s", input);
    const char *text = NULL;
    for (size_t i = 0; i < count && !text; i++)
        text = host->module_property(modules[i], key.data);
    free(key.data);
    return text;
}

bool fallback_is_held(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    bool any = false;
    for (const char *const *input = host->inputs(host); *input; input++) {
        if (path_is_linker_input(*input))
            continue;
        if (!recorded(host, modules, count, *input))
            return false;
        any = true;
    }
    return any;
}

static int digit_value(char digit) {
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

Buffer fallback_object(const MtlcHost *host, MtlcModule *const *modules, size_t count,
                       const char *input) {
    Buffer object = {0};
    for (const char *at = recorded(host, modules, count, input); at && at[0] && at[1]; at += 2)
        buffer_add(&object, &(char){(char)(16 * digit_value(at[0]) + digit_value(at[1]))}, 1);
    return object;
}

void fallback_force(const MtlcHost *host, const char *reason) {
    host->warning(host, "the result is that of plain -Oz, because %s", reason);
    host->set_property(host, PROPERTY_FORCED, "yes");
}

bool fallback_is_forced(const MtlcHost *host, const MtlcModule *module) {
    return host->module_property(module, PROPERTY_FORCED) != NULL;
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *context) {
    Buffer *why = context;
    if (why->size || LLVMGetDiagInfoSeverity(info) != LLVMDSError)
        return;
    char *text = LLVMGetDiagInfoDescription(info);
    buffer_printf(why, "LLVM says: %.*s", (int)strcspn(text, "\n"), text);
    LLVMDisposeMessage(text);
}

void fallback_catch_errors(LLVMContextRef context, Buffer *why) {
    LLVMContextSetDiagnosticHandler(context, on_diagnostic, why);
}
