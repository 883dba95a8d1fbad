/* The passes assume C's use of the registers and the stack, and that nothing but the unwinder cares
 * where an instruction is. Hardening, tracing and run-time patching break that, and a module that
 * uses any of them is compiled as it is. */
#include "listing.h"
#include "tuning.h"

#include <string.h>

#define SPECIAL_ATTRIBUTES "fn_ret_thunk_extern speculative_load_hardening safestack"
#define SPECIAL_STRING_ATTRIBUTES                                                                  \
    "fentry-call function-instrument xray-instruction-threshold patchable-function "               \
    "patchable-function-entry patchable-function-prefix split-stack zero-call-used-regs"
#define SPECIAL_FEATURES "+retpoline +harden-sls +lvi- +seses +reserve- +push2pop2 +ppx"
#define SPECIAL_INTRINSICS                                                                         \
    "llvm.eh.sjlj llvm.eh.return llvm.eh.unwind.init llvm.experimental.stackmap "                  \
    "llvm.experimental.patchpoint llvm.experimental.gc llvm.read_register llvm.write_register "    \
    "llvm.read_volatile_register llvm.localescape llvm.codeview"
/* They pass arguments in saved registers. */
#define SPECIAL_PARAMETERS "swiftself swifterror swiftasync"

typedef struct {
    const char **attributes, **string_attributes, **features, **intrinsics, **parameters;
} Specials;

static bool has_parameter(LLVMValueRef function_or_call, const char *attribute) {
    unsigned kind = ir_attribute_kind(attribute);
    bool is_call = !LLVMIsAFunction(function_or_call);
    unsigned count =
        is_call ? LLVMGetNumArgOperands(function_or_call) : LLVMCountParams(function_or_call);
    for (unsigned i = 1; i <= count; i++)
        if (is_call ? LLVMGetCallSiteEnumAttribute(function_or_call, i, kind)
                    : LLVMGetEnumAttributeAtIndex(function_or_call, i, kind))
            return true;
    return false;
}

static bool has_special_parameter(const Specials *specials, LLVMValueRef function) {
    bool found = false;
    for (const char **name = specials->parameters; *name; name++) {
        found |= has_parameter(function, *name);
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                found |= ir_is_call(instruction) && has_parameter(instruction, *name);
    }
    return found;
}

static bool is_special(Pool *pool, const Specials *specials, LLVMValueRef function) {
    bool found = LLVMGetGC(function) || has_special_parameter(specials, function);
    for (const char **name = specials->intrinsics; *name; name++)
        found |= text_starts_with(ir_name(function), *name);
    if (LLVMIsDeclaration(function))
        return found;
    for (const char **name = specials->attributes; *name; name++)
        found |= ir_has_attribute(function, *name);
    for (const char **name = specials->string_attributes; *name; name++)
        found |= function_attribute(pool, function, *name) != NULL;
    const char *features = function_attribute(pool, function, "target-features");
    for (const char **name = specials->features; features && *name; name++)
        found |= strstr(features, *name) != NULL;
    return found || !function_keeps_to_c_convention(function);
}

bool module_is_ordinary(LLVMModuleRef ir) {
    Pool pool = {0};
    const Specials specials = {
        pool_split(&pool, SPECIAL_ATTRIBUTES, " "),
        pool_split(&pool, SPECIAL_STRING_ATTRIBUTES, " "), pool_split(&pool, SPECIAL_FEATURES, " "),
        pool_split(&pool, SPECIAL_INTRINSICS, " "), pool_split(&pool, SPECIAL_PARAMETERS, " ")};
    bool special = LLVMGetModuleFlag(ir, "kcfi", strlen("kcfi")) != NULL;
    FOR_EACH_FUNCTION (function, ir)
        special = special || is_special(&pool, &specials, function);
    pool_destroy(&pool);
    return !special;
}

bool module_reserves_rbp(LLVMModuleRef ir) {
    Pool pool = {0};
    bool reserves = false;
    FOR_EACH_FUNCTION (function, ir) {
        const char *kind = function_attribute(&pool, function, "frame-pointer");
        reserves |= kind && !words_contain("none all", kind);
    }
    pool_destroy(&pool);
    return reserves;
}

void listing_mark_dead_ends(Listing *listing, LLVMModuleRef ir) {
    for (size_t i = 0; i < listing->lines.count; i++) {
        Line *line = &listing->lines.items[i];
        if (line->kind != LINE_CODE || !mnemonic_is(line->text, "callq"))
            continue;
        const char *name = operands_of(line->text);
        LLVMValueRef callee = LLVMGetNamedFunctionWithLength(ir, name, strcspn(name, "@"));
        line->never_returns = callee && ir_has_attribute(callee, "noreturn");
    }
}
