/* Joining functions from before and after a step in one module: as a pair for check-pair, or to put
 * an old body back. LLVM's linker does the joining, once every shared symbol is public. */
#include "validate.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

static void set_name(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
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
                if (callee && !LLVMIsDeclaration(callee) && !splice_contains(&kept, callee) &&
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
        LLVMValueRef own = globals.items[i], other = splice_find_like(source, own);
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
        LLVMValueRef src = splice_find_like(source, before), tgt = splice_find_like(target, after);
        Values kept[] = {with_inlined(src, tgt), with_inlined(tgt, src)};
        splice_keep_only(source, &kept[0], true);
        splice_keep_only(target, &kept[1], true);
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
    LLVMValueRef now = splice_find_like(fit->after, value);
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

bool splice_revert(const MtlcHost *host, const MtlcValidation *validation, const Changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].result.verdict == VERDICT_REFUTED &&
            !old_body_fits(validation, &changes->items[i]))
            return false;
    Values bodies = {0};
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].result.verdict == VERDICT_REFUTED)
            VEC_PUSH(bodies, changes->items[i].before);
    bool ok = splice_definitions(host, validation->after, validation->before, &bodies);
    free(bodies.items);
    return ok;
}
