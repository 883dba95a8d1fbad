/* Joining functions from before and after a step in one module: as a pair for check-pair, or to put
 * an old body back. LLVM's linker does the joining, once every shared symbol is public. */
#include "splice_shim.h"
#include "validate.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

LLVMModuleRef splice_copy(const MtlcHost *host, LLVMContextRef context, LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    LLVMModuleRef copy = ir_parse(host, context, ir_buffer_bytes(bitcode), "");
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

static LLVMValueRef find_like(LLVMModuleRef module, LLVMValueRef global) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(global, &length);
    return length ? ir_find_global(module, name, length) : NULL;
}

static void set_name(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

static bool is_kept(const Values *kept, LLVMValueRef global) {
    for (size_t i = 0; i < kept->count; i++)
        if (kept->items[i] == global)
            return true;
    return false;
}

/* Leaves only the `kept` definitions, and with `constants` the constants too. */
static void reduce(LLVMModuleRef module, const Values *kept, bool constants) {
    Values globals = ir_globals(module);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        bool is_constant = LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global);
        if (LLVMGetLinkage(global) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(global);
        else if (is_kept(kept, global) || (constants && is_constant))
            LLVMSetComdat(global, NULL);
        else if (!LLVMIsDeclaration(global))
            shim_make_declaration(global);
    }
    LLVMSetModuleInlineAsm2(module, "", 0);
    free(globals.items);
}

/* ---- A pair --------------------------------------------------------------------------------- */

/* The function, and the callees that `other` has fewer calls to, as it would after inlining. */
static Values with_inlined(LLVMValueRef function, LLVMValueRef other) {
    Values kept = {0};
    VEC_PUSH(kept, function);
    for (size_t i = 0; i < kept.count; i++) {
        FOR_EACH_BLOCK (block, kept.items[i]) {
            FOR_EACH_INSTRUCTION (call, block) {
                LLVMValueRef callee =
                    ir_is_call(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
                if (callee && !LLVMIsDeclaration(callee) && !is_kept(&kept, callee) &&
                    verify_count_calls(other, ir_name(callee)) <
                        verify_count_calls(kept.items[i], ir_name(callee)))
                    VEC_PUSH(kept, callee);
            }
        }
    }
    return kept;
}

/* Gives the function its name in the pair. Its own calls to itself keep the old one. */
static void rename_side(LLVMValueRef function, const char *side) {
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    char *name = text_copy(ir_name(function));
    set_name(function, "");
    LLVMValueRef stand_in = LLVMAddFunction(module, name, LLVMGlobalGetValueType(function));
    LLVMSetFunctionCallConv(stand_in, LLVMGetFunctionCallConv(function));
    LLVMReplaceAllUsesWith(function, stand_in);
    const char *const taken[] = {"src", "tgt"};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        LLVMValueRef other = ir_find_global(module, taken[i], strlen(taken[i]));
        if (other)
            set_name(other, i ? "original.tgt" : "original.src");
    }
    set_name(function, side);
    LLVMSetLinkage(function, LLVMExternalLinkage);
    LLVMStripModuleDebugInfo(module);
    free(name);
}

static bool same_constant(LLVMValueRef a, LLVMValueRef b) {
    return b && LLVMIsAGlobalVariable(a) && LLVMIsAGlobalVariable(b) && LLVMGetInitializer(a) &&
           LLVMGetInitializer(b) && verify_fingerprint(a) == verify_fingerprint(b);
}

/* What both define, the source's module defines for both. A constant that changed stays apart. */
static void share_definitions(LLVMModuleRef source, LLVMModuleRef target) {
    Values globals = ir_globals(target);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef own = globals.items[i], other = find_like(source, own);
        if (same_constant(own, other))
            shim_make_declaration(own);
        if (other && LLVMIsDeclaration(own) && !LLVMIsDeclaration(other))
            LLVMSetLinkage(other, LLVMExternalLinkage);
        else if (other && !LLVMIsDeclaration(own))
            LLVMSetLinkage(own, LLVMInternalLinkage);
    }
    free(globals.items);
}

static void prune(const MtlcHost *host, LLVMModuleRef module) {
    Values globals = ir_globals(module);
    for (size_t i = 0; i < globals.count; i++)
        if (!LLVMIsDeclaration(globals.items[i]) &&
            !words_contain("src tgt", ir_name(globals.items[i])))
            LLVMSetLinkage(globals.items[i], LLVMInternalLinkage);
    free(globals.items);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    ir_succeeded(host, LLVMRunPasses(module, "globaldce", NULL, options), "");
    LLVMDisposePassBuilderOptions(options);
}

char *splice_pair(const MtlcHost *host, LLVMValueRef before, LLVMValueRef after) {
    LLVMContextRef context = ir_context_create(host);
    LLVMModuleRef source = splice_copy(host, context, LLVMGetGlobalParent(before));
    LLVMModuleRef target = splice_copy(host, context, LLVMGetGlobalParent(after));
    char *text = NULL;
    if (source && target) {
        LLVMValueRef src = find_like(source, before), tgt = find_like(target, after);
        Values kept[] = {with_inlined(src, tgt), with_inlined(tgt, src)};
        reduce(source, &kept[0], true);
        reduce(target, &kept[1], true);
        rename_side(src, "src");
        rename_side(tgt, "tgt");
        share_definitions(source, target);
        free(kept[0].items);
        free(kept[1].items);
        if (!LLVMLinkModules2(source, target)) {
            prune(host, source);
            char *printed = LLVMPrintModuleToString(source);
            text = text_copy(printed);
            LLVMDisposeMessage(printed);
        }
    }
    /* The context owns whichever modules are left. */
    LLVMContextDispose(context);
    return text;
}

/* ---- An old body ---------------------------------------------------------------------------- */

typedef struct {
    LLVMModuleRef after;
    bool isolated;
    Map seen;
} Fit;

/* Whether what an old body refers to is still there, and still as that body expects. */
static bool still_fits(Fit *fit, LLVMValueRef value) {
    if (!LLVMIsAConstant(value) || map_get(&fit->seen, value) != MAP_ABSENT)
        return true;
    map_put(&fit->seen, value, 0);
    if (!LLVMIsAGlobalValue(value)) {
        bool fits = !LLVMIsABlockAddress(value);
        for (int i = 0; fits && i < LLVMGetNumOperands(value); i++)
            fits = still_fits(fit, LLVMGetOperand(value, i));
        return fits;
    }
    LLVMValueRef now = find_like(fit->after, value);
    if (!now || !ir_is_local(now))
        return now || (*ir_name(value) && LLVMIsDeclaration(value));
    /* A private symbol may have been tailored to the new body's use of it. */
    return fit->isolated ||
           (!LLVMIsAGlobalAlias(now) && LLVMGetValueKind(now) == LLVMGetValueKind(value) &&
            verify_fingerprint(now) == verify_fingerprint(value));
}

static bool old_body_fits(const MtlcValidation *validation, const Change *change) {
    /* Its callers may have been tailored to it too. */
    Fit fit = {validation->after, validation->isolated, {0}};
    bool fits =
        validation->isolated || !ir_is_local(change->after) || !LLVMGetFirstUse(change->after);
    FOR_EACH_BLOCK (block, change->before)
        FOR_EACH_INSTRUCTION (instruction, block)
            for (int i = 0; fits && i < LLVMGetNumOperands(instruction); i++)
                fits = still_fits(&fit, LLVMGetOperand(instruction, i));
    free(fit.seen.slots);
    return fits;
}

typedef struct {
    char *name;
    LLVMLinkage linkage;
    LLVMVisibility visibility;
    LLVMComdatRef comdat;
} Symbol;

static void link_by_name(LLVMModuleRef after, LLVMModuleRef old, const Values *bodies) {
    VEC(Symbol) symbols = {0};
    Values globals = ir_globals(after);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i], other = find_like(old, global);
        bool replaced = other && is_kept(bodies, other);
        if (!other || (!replaced && !ir_is_local(global)))
            continue;
        VEC_PUSH(symbols,
                 (Symbol){text_copy(ir_name(global)), LLVMGetLinkage(global),
                          LLVMGetVisibility(global), replaced ? LLVMGetComdat(global) : NULL});
        if (replaced)
            shim_make_declaration(global);
        LLVMSetLinkage(global, LLVMExternalLinkage);
        LLVMSetLinkage(other, LLVMExternalLinkage);
    }
    free(globals.items);
    LLVMLinkModules2(after, old);
    for (size_t i = 0; i < symbols.count; i++) {
        const Symbol *symbol = &symbols.items[i];
        LLVMValueRef global = ir_find_global(after, symbol->name, strlen(symbol->name));
        LLVMSetVisibility(global, symbol->visibility);
        LLVMSetLinkage(global, symbol->linkage);
        if (symbol->comdat)
            LLVMSetComdat(global, symbol->comdat);
        free(symbol->name);
    }
    free(symbols.items);
}

bool splice_revert(const MtlcHost *host, const MtlcValidation *validation, const Changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].result.verdict == VERDICT_REFUTED &&
            !old_body_fits(validation, &changes->items[i]))
            return false;
    LLVMModuleRef old =
        splice_copy(host, LLVMGetModuleContext(validation->after), validation->before);
    if (!old)
        return false;
    Values bodies = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].result.verdict == VERDICT_REFUTED)
            VEC_PUSH(bodies, find_like(old, changes->items[i].before));
    reduce(old, &bodies, false);
    link_by_name(validation->after, old, &bodies);
    free(bodies.items);
    return true;
}
