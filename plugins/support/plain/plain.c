/* What the emitters call: the plan that gives plain IR, and the reading of its special calls. */
#include "plain.h"

#include "flags.h"

#include <string.h>

static const char *const stages[] = {"merge", "model-library", "lower-startup", "lower-exceptions",
                                     "lower-operations"};

bool plain_plan(const MtlcHost *host) {
    const char *externalize = host->option_bool(host, "externalize_std") ? "true" : "false";
    if (host->settle(host, SETTING_EXTERNALIZE_STD, externalize) != MTLC_OK ||
        host->settle(host, SETTING_SOURCE_LIKE, "yes") != MTLC_OK ||
        host->settle(host, MTLC_SETTING_LOCATIONS, "yes") != MTLC_OK)
        return false;
    if (!host->setting(host, MTLC_SETTING_TARGET) &&
        host->settle(host, MTLC_SETTING_TARGET, "x86_64-pc-linux-gnu") != MTLC_OK)
        return false;
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        if (!host->require(host, stages[i], MTLC_EVERY_INPUT)) {
            host->error(host, "the stage '%s' is not installed", stages[i]);
            return false;
        }
    }
    return true;
}

static const struct {
    const char *name;
    PlainCall kind;
} special_calls[] = {
    {"__mtlc_assert", PLAIN_ASSERT},
    {"__mtlc_check", PLAIN_CHECK},
    {"__mtlc_approximation", PLAIN_APPROXIMATION},
    {"__VERIFIER_assume", PLAIN_ASSUME},
    {"__VERIFIER_nondet_memory", PLAIN_HAVOC},
    {"__VERIFIER_error", PLAIN_ERROR},
    {"reach_error", PLAIN_ERROR},
};

PlainCall plain_name_kind(const char *name) {
    for (size_t i = 0; i < COUNT_OF(special_calls); i++)
        if (text_equals(name, special_calls[i].name))
            return special_calls[i].kind;
    return text_starts_with(name, "__VERIFIER_nondet_") ? PLAIN_UNKNOWN : PLAIN_ORDINARY;
}

PlainCall plain_function_kind(LLVMValueRef callee) {
    bool is_declared = LLVMIsAFunction(callee) && LLVMIsDeclaration(callee);
    return is_declared ? plain_name_kind(ir_name(callee)) : PLAIN_ORDINARY;
}

const char *plain_text(LLVMValueRef pointer) {
    bool is_constant = LLVMIsAGlobalVariable(pointer) && LLVMIsGlobalConstant(pointer);
    LLVMValueRef bytes = is_constant ? LLVMGetInitializer(pointer) : NULL;
    if (bytes && LLVMIsAConstantAggregateZero(bytes))
        return "";
    if (!bytes || !LLVMIsAConstantDataArray(bytes) || !LLVMIsConstantString(bytes))
        return NULL;
    size_t size = 0;
    const char *text = LLVMGetAsString(bytes, &size);
    return memchr(text, 0, size) ? text : NULL;
}
