/* Variables whose initial value a step changed, which no function's body shows. */
#include "validate.h"

#define MAX_NESTING 64

static bool is_number(LLVMValueRef constant) {
    return LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant);
}

static bool same_type(LLVMTypeRef a, LLVMTypeRef b) {
    LLVMTypeKind kind = LLVMGetTypeKind(a);
    return kind == LLVMGetTypeKind(b) && verify_element_count(a) == verify_element_count(b) &&
           (kind != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(a) == LLVMGetIntTypeWidth(b)) &&
           (kind != LLVMStructTypeKind || LLVMIsPackedStruct(a) == LLVMIsPackedStruct(b));
}

/* Null, or a symbol that no pass may rename, merge or replace. */
static bool is_fixed_address(LLVMValueRef constant) {
    return LLVMIsAConstantPointerNull(constant) ||
           (LLVMIsAGlobalObject(constant) && !ir_is_local(constant) &&
            !LLVMGetUnnamedAddress(constant));
}

/* Looks for a scalar that plainly differs, and spells out the way to it. */
static bool find_difference(LLVMValueRef was, LLVMValueRef now, unsigned depth, Buffer *text) {
    LLVMTypeRef type = LLVMTypeOf(was);
    if (depth > MAX_NESTING || LLVMIsUndef(was) || !same_type(type, LLVMTypeOf(now)) ||
        (LLVMIsNull(was) && LLVMIsNull(now)))
        return false;
    size_t size = text->size;
    for (uint64_t i = 0; i < verify_element_count(type); i++, text->size = size) {
        LLVMValueRef a = LLVMGetAggregateElement(was, i), b = LLVMGetAggregateElement(now, i);
        buffer_printf(text, "[%llu]", (unsigned long long)i);
        if (a && b && find_difference(a, b, depth + 1, text))
            return true;
    }
    bool (*is_plain)(LLVMValueRef) = is_number(was) ? is_number : is_fixed_address;
    if (!is_plain(was) || !(is_plain(now) || LLVMIsUndef(now)) || verify_constants_match(was, now))
        return false;
    const LLVMValueRef both[] = {was, now};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        char *printed = LLVMIsAGlobalValue(both[i]) ? NULL : LLVMPrintValueToString(both[i]);
        buffer_printf(text, " %s %s%s", i ? "and is now" : "was", printed ? "" : "@",
                      printed ? printed : ir_name(both[i]));
        LLVMDisposeMessage(printed);
    }
    return true;
}

static void add_users(Map *users, LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            map_put(users, ir_function_of(user), 0);
        else if (!LLVMIsAGlobalValue(user))
            add_users(users, user);
    }
}

/* A pass may run a constructor early, and keep what it stored. */
static bool same_constructors(const MtlcValidation *validation) {
    LLVMValueRef was = LLVMGetNamedGlobal(validation->before, "llvm.global_ctors");
    LLVMValueRef now = LLVMGetNamedGlobal(validation->after, "llvm.global_ctors");
    return !was || (now && verify_fingerprint(was) == verify_fingerprint(now));
}

size_t variables_check(const MtlcHost *host, const MtlcValidation *validation, Map *users) {
    size_t refuted = 0;
    if (!same_constructors(validation))
        return 0;
    for (LLVMValueRef now = LLVMGetFirstGlobal(validation->after); now;
         now = LLVMGetNextGlobal(now)) {
        LLVMValueRef was = LLVMGetNamedGlobal(validation->before, ir_name(now));
        if (!was || LLVMIsDeclaration(was) || LLVMIsDeclaration(now) ||
            text_starts_with(ir_name(now), "llvm.") ||
            verify_constants_match(LLVMGetInitializer(was), LLVMGetInitializer(now)))
            continue;
        Buffer text = {0};
        buffer_printf(&text, "%s", ir_name(now));
        if (ir_is_local(was) ||
            !find_difference(LLVMGetInitializer(was), LLVMGetInitializer(now), 0, &text)) {
            add_users(users, now);
        } else {
            (validation->revert ? host->warning : host->error)(
                host, "refuted: step '%s' changed the initial value of '%s'\n  %s",
                validation->step, ir_name(now), buffer_text(&text));
            refuted++;
        }
        free(text.data);
    }
    return refuted;
}
