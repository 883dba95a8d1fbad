/* bisect-llvm: how --bisect takes functions out of a step's reach in the `llvm` form. It reports
 * the functions that its action could apply to, one to a line, and spares the first `keep`. */
#include "splice.h"
#include "verify.h"

#include <errno.h>
#include <string.h>

static Values definitions(LLVMModuleRef ir) {
    Values found = {0};
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && *ir_name(function))
            VEC_PUSH(found, function);
    return found;
}

/* Reports all the functions, and leaves those that are not spared. */
static void spare(const MtlcHost *host, Values *functions) {
    size_t keep = (size_t)host->option_int(host, "keep"), left = 0;
    for (size_t i = 0; i < functions->count; i++) {
        host->report(host, "%s\n", ir_name(functions->items[i]));
        if (i >= keep)
            functions->items[left++] = functions->items[i];
    }
    functions->count = left;
}

static void unoptimize(const MtlcHost *host, LLVMModuleRef ir) {
    Values functions = definitions(ir);
    spare(host, &functions);
    static const char *const rivals[] = {"alwaysinline", "optsize", "minsize", "optdebug"};
    for (size_t i = 0; i < functions.count; i++) {
        for (size_t j = 0; j < COUNT_OF(rivals); j++)
            ir_set_attribute(functions.items[i], rivals[j], false);
        ir_set_attribute(functions.items[i], "optnone", true);
        ir_set_attribute(functions.items[i], "noinline", true);
    }
    free(functions.items);
}

/* Passes drop a private function that nothing calls, so those that stay are made public. */
static void strip(const MtlcHost *host, LLVMModuleRef ir) {
    Values functions = definitions(ir);
    spare(host, &functions);
    for (size_t i = 0; i < functions.count; i++)
        shim_make_declaration(functions.items[i]);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(ir); alias;
         alias = LLVMGetFirstGlobalAlias(ir))
        shim_make_declaration(alias);
    FOR_EACH_FUNCTION (function, ir)
        if (!LLVMIsDeclaration(function) && *ir_name(function))
            LLVMSetLinkage(function, LLVMExternalLinkage);
    free(functions.items);
}

static void isolate(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMValueRef function = LLVMGetNamedFunction(ir, host->option_string(host, "function"));
    if (function && !LLVMIsDeclaration(function)) {
        splice_keep_only(ir, &(Values){&function, 1, 1}, true);
        LLVMSetLinkage(function, LLVMExternalLinkage);
    }
}

/* ---- Old bodies ----------------------------------------------------------------------------- */

typedef struct {
    LLVMModuleRef after;
    Map seen;
    Values lost; /* definitions that the old bodies need, and that the step deleted */
} Needs;

static bool same_type(LLVMValueRef a, LLVMValueRef b) {
    char *texts[] = {LLVMPrintTypeToString(LLVMGlobalGetValueType(a)),
                     LLVMPrintTypeToString(LLVMGlobalGetValueType(b))};
    bool same = text_equals(texts[0], texts[1]);
    LLVMDisposeMessage(texts[0]);
    LLVMDisposeMessage(texts[1]);
    return same;
}

static bool same_interface(LLVMValueRef old, LLVMValueRef now) {
    return LLVMGetValueKind(old) == LLVMGetValueKind(now) && same_type(old, now) &&
           (!LLVMIsAFunction(old) || LLVMGetFunctionCallConv(old) == LLVMGetFunctionCallConv(now));
}

static bool body_fits(Needs *needs, LLVMValueRef function);

/* Whether an old value can be used in the new module, once what is `lost` has come along. */
static bool fits(Needs *needs, LLVMValueRef value) {
    if (!LLVMIsAConstant(value))
        return true;
    if (map_get(&needs->seen, value) != MAP_ABSENT)
        return map_get(&needs->seen, value);
    map_put(&needs->seen, value, true);
    bool ok = !LLVMIsABlockAddress(value);
    LLVMValueRef now = LLVMIsAGlobalValue(value) ? splice_find_like(needs->after, value) : NULL;
    if (now) {
        ok = same_interface(value, now);
    } else if (LLVMIsAGlobalValue(value) && !LLVMIsDeclaration(value)) {
        ok = *ir_name(value) && (!LLVMIsAFunction(value) || body_fits(needs, value));
        if (ok)
            VEC_PUSH(needs->lost, value);
    }
    for (int i = 0; ok && !now && !LLVMIsAFunction(value) && i < LLVMGetNumOperands(value); i++)
        ok = fits(needs, LLVMGetOperand(value, i));
    map_put(&needs->seen, value, ok);
    return ok;
}

static bool body_fits(Needs *needs, LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
                if (!fits(needs, LLVMGetOperand(instruction, i)))
                    return false;
    return true;
}

/* Validation puts a body back only where that is sure to be right. Here a trial will tell, so it is
 * enough that the result links. */
static bool revert(const MtlcHost *host, LLVMModuleRef after) {
    const char *path = host->option_string(host, "before");
    Buffer file = {0};
    LLVMModuleRef before = NULL;
    if (buffer_read_file(&file, path, SIZE_MAX))
        before = ir_load(host, (MtlcBytes){buffer_text(&file), file.size}, path);
    else
        host->option_error(host, "before", "cannot read '%s': %s", path, strerror(errno));
    free(file.data);
    if (!before)
        return false;

    Needs needs = {.after = after};
    Values changed = {0};
    FOR_EACH_FUNCTION (old, before) {
        LLVMValueRef now = splice_find_like(after, old);
        if (!LLVMIsDeclaration(old) && now && fits(&needs, old) && !LLVMIsDeclaration(now) &&
            verify_fingerprint(old) != verify_fingerprint(now) && body_fits(&needs, old))
            VEC_PUSH(changed, old);
    }
    spare(host, &changed);
    for (size_t i = 0; i < needs.lost.count; i++)
        VEC_PUSH(changed, needs.lost.items[i]);
    bool ok = splice_definitions(host, after, before, &changed);
    free(changed.items);
    free(needs.lost.items);
    free(needs.seen.slots);
    ir_destroy(before);
    return ok;
}

static MtlcStatus bisect_llvm_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    const char *action = host->option_string(host, "action");
    if (text_equals(action, "revert") && !revert(host, ir))
        return MTLC_FAILED;
    if (text_equals(action, "isolate"))
        isolate(host, ir);
    if (text_equals(action, "strip"))
        strip(host, ir);
    if (text_equals(action, "unoptimize"))
        unoptimize(host, ir);
    return ir_verify(host, ir, "") ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "action",
     .type = MTLC_OPTION_CHOICE,
     .choices = "revert strip unoptimize isolate",
     .fallback = "strip",
     .help = "Give functions their old bodies, or none; mark them optnone; or keep only one."},
    {.name = "keep",
     .type = MTLC_OPTION_INT,
     .max = INT64_MAX,
     .help = "How many functions to leave as they are."},
    {.name = "before", .type = MTLC_OPTION_PATH, .help = "The module that has the old bodies."},
    {.name = "function", .help = "The one to isolate."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "bisect-llvm",
    .summary = "Takes functions out of a step's reach, for --bisect",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .run = bisect_llvm_run,
};
