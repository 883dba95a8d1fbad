/* A module's globals: their names and attributes, promotion, and what assembly says of them. */
#include "ir.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define PROMOTED_MARK ".mtlc."

Values ir_globals(LLVMModuleRef module) {
    static const struct {
        LLVMValueRef (*first)(LLVMModuleRef);
        LLVMValueRef (*next)(LLVMValueRef);
    } lists[] = {
        {LLVMGetFirstFunction, LLVMGetNextFunction},
        {LLVMGetFirstGlobal, LLVMGetNextGlobal},
        {LLVMGetFirstGlobalAlias, LLVMGetNextGlobalAlias},
        {LLVMGetFirstGlobalIFunc, LLVMGetNextGlobalIFunc},
    };
    Values globals = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (LLVMValueRef global = lists[i].first(module); global; global = lists[i].next(global))
            VEC_PUSH(globals, global);
    return globals;
}

LLVMValueRef ir_find_global(LLVMModuleRef module, const char *name, size_t length) {
    LLVMValueRef found = LLVMGetNamedFunctionWithLength(module, name, length);
    found = found ? found : LLVMGetNamedGlobalWithLength(module, name, length);
    found = found ? found : LLVMGetNamedGlobalAlias(module, name, length);
    return found ? found : LLVMGetNamedGlobalIFunc(module, name, length);
}

const char *ir_name(LLVMValueRef value) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool ir_is_local(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

LLVMValueRef ir_callee(LLVMValueRef instruction) {
    return ir_is_call(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

LLVMValueRef ir_function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

unsigned ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(LLVMValueRef function, const char *name) {
    unsigned kind = ir_attribute_kind(name);
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind) != NULL;
}

void ir_set_attribute(LLVMValueRef function, const char *name, bool present) {
    unsigned kind = ir_attribute_kind(name);
    LLVMContextRef context = LLVMGetValueContext(function);
    if (present)
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                LLVMCreateEnumAttribute(context, kind, 0));
    else
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
}

static bool is_symbol_character(char c, bool with_dollar) {
    return isalnum((unsigned char)c) || c == '_' || c == '.' || (unsigned char)c >= 0x80 ||
           (c == '$' && with_dollar);
}

void ir_add_named_in_asm(LLVMModuleRef module, const char *text, size_t length, Values *named) {
    /* A dollar sign may be in a name or mark an immediate, so both readings are tried. */
    for (int with_dollar = 0; with_dollar <= (memchr(text, '$', length) != NULL); with_dollar++) {
        for (size_t start = 0, end = 0; start < length; start = end + 1) {
            for (end = start; end < length && is_symbol_character(text[end], with_dollar);)
                end++;
            LLVMValueRef global =
                end > start ? ir_find_global(module, text + start, end - start) : NULL;
            if (global)
                VEC_PUSH(*named, global);
        }
    }
}

/* The top-level assembly, and then each inline piece on a line of its own. */
static Buffer all_assembly(LLVMModuleRef module) {
    Buffer all = {0};
    size_t length = 0;
    const char *text = LLVMGetModuleInlineAsm(module, &length);
    buffer_add(&all, text, length);
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (!ir_is_call(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
                    continue;
                text = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
                buffer_add(&all, "\n", 1);
                buffer_add(&all, text, length);
            }
        }
    }
    return all;
}

Values ir_named_in_asm(LLVMModuleRef module) {
    Values named = {0};
    Buffer text = all_assembly(module);
    ir_add_named_in_asm(module, text.data, text.size, &named);
    free(text.data);
    return named;
}

void ir_note_included_files(const MtlcHost *host, LLVMModuleRef module) {
    Buffer text = all_assembly(module);
    if (strcasestr(text.data, ".incbin") || strcasestr(text.data, ".include"))
        host->impure(host);
    free(text.data);
}

bool ir_is_call(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMCall || opcode == LLVMInvoke || opcode == LLVMCallBr;
}

void ir_promote(LLVMValueRef global, const char *name, uint64_t tag) {
    Buffer promoted = {0};
    buffer_printf(&promoted, "%s" PROMOTED_MARK "%" PRIu64, name, tag);
    LLVMSetValueName2(global, promoted.data, promoted.size);
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
    free(promoted.data);
}

size_t ir_promoted_length(const char *name, size_t length) {
    const char *mark = memmem(name, length, PROMOTED_MARK, strlen(PROMOTED_MARK));
    return mark ? (size_t)(mark - name) : 0;
}
