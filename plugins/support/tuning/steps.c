/* The steps that work on the whole module. tuning.h gives their order.
 *
 * They leave out whatever may make a function larger and cannot be undone, such as hoisting out of
 * loops or inlining a large function into its only caller. Those are choices. */
#include "target.h"
#include "tuning.h"

#include <llvm-c/Comdat.h>
#include <string.h>

/* A function of more instructions is inlined only by choice. */
#define SURELY_SMALL 40

#define SIMPLIFY                                                                                   \
    "sroa<modify-cfg>,early-cse<memssa>,correlated-propagation," TIDY "," COMBINE                  \
    ",tailcallelim,gvn<no-pre;no-load-pre>,sccp," COMBINE ",adce,memcpyopt,dse,coro-elide," TIDY

static const char first_passes[] =
    "forceattrs,inferattrs,coro-early,"
    "function<eager-inv>(ee-instrument,lower-expect," TIDY ",sroa<modify-cfg>,early-cse),"
    "ipsccp<no-func-spec>,called-value-propagation,globalopt,"
    "function<eager-inv>(mem2reg," COMBINE "," TIDY "),always-inline";

static const char small_inlining[] =
    "require<globals-aa>,function(invalidate<aa>),require<profile-summary>,"
    "cgscc(devirt<4>(inline,function-attrs,function<eager-inv>(" SIMPLIFY
    "),function-attrs,coro-split)),coro-cleanup";

static const char across_functions[] =
    "elim-avail-extern,globaldce,ipsccp<no-func-spec>,globalopt,cgscc(function-attrs,argpromotion),"
    "deadargelim,rpo-function-attrs,globaldce,constmerge";

bool function_is_tunable(LLVMValueRef function) {
    return !LLVMIsDeclaration(function) && !ir_has_attribute(function, "optnone") &&
           !ir_has_attribute(function, "naked");
}

size_t function_instructions(LLVMValueRef function) {
    size_t count = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            count++;
    return count;
}

const char *function_attribute(Pool *pool, LLVMValueRef function, const char *key) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                               key, (unsigned)strlen(key));
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    return attribute ? pool_printf(pool, "%.*s", (int)length, length ? value : "") : NULL;
}

bool function_has_assembly(LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (ir_is_call(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
                return true;
    return false;
}

static bool is_like_c(unsigned convention) {
    return convention == LLVMCCallConv || convention == LLVMFastCallConv;
}

bool function_keeps_to_c_convention(LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (ir_is_call(instruction) && !is_like_c(LLVMGetInstructionCallConv(instruction)))
                return false;
    return is_like_c(LLVMGetFunctionCallConv(function));
}

static bool use_is_call(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    return LLVMIsAInstruction(user) && ir_is_call(user) &&
           LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use;
}

Values calls_to(LLVMValueRef callee, LLVMValueRef caller) {
    Values calls = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(callee); use; use = LLVMGetNextUse(use))
        if (use_is_call(use) && (!caller || ir_function_of(LLVMGetUser(use)) == caller))
            VEC_PUSH(calls, LLVMGetUser(use));
    return calls;
}

bool function_is_only_called(LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (!use_is_call(use))
            return false;
    return true;
}

MtlcStatus tuning_plan(const MtlcHost *host) {
    if (host->require(host, "merge", MTLC_EVERY_INPUT))
        return MTLC_OK;
    host->error(host, "the 'merge' stage is missing");
    return MTLC_FAILED;
}

bool tuning_open(const MtlcHost *host, LLVMModuleRef ir, Tuning *tuning) {
    *tuning = (Tuning){.ir = ir};
    if (!target_adopt(host, ir))
        return false;
    tuning->machine = target_machine_acquire(host, ir, LLVMCodeGenLevelDefault);
    if (!tuning->machine) {
        host->error(host,
                    "sizes are those of machine code, and LLVM can generate none for '%s'; "
                    "end the pipeline with an emitter, or give it a 'target'",
                    LLVMGetTarget(ir));
        return false;
    }
    tuning->passes = shim_passes_create(tuning->machine);
    FOR_EACH_FUNCTION (function, ir) {
        if (function_is_tunable(function)) {
            ir_set_attribute(function, "optsize", true);
            ir_set_attribute(function, "minsize", true);
        }
    }
    return true;
}

void tuning_close(Tuning *tuning) {
    shim_passes_destroy(tuning->passes);
    target_machine_release(tuning->machine);
    free(tuning->changed.items);
    free(tuning->weakened.items);
    pool_destroy(&tuning->pool);
}

void tuning_run_oz(Tuning *tuning) {
    shim_run_oz(tuning->passes, tuning->ir);
}

static bool has_flag(LLVMModuleRef ir, const char *name) {
    return LLVMGetModuleFlag(ir, name, strlen(name)) != NULL;
}

/* The dynamic linker may replace what a library exports, and code from another of the library's
 * files must then use the replacement. Passes look into a weak definition no more than they could
 * look into another file. */
static void weaken_exports(Tuning *tuning) {
    if (!has_flag(tuning->ir, "PIC Level") || has_flag(tuning->ir, "PIE Level"))
        return;
    Values globals = ir_globals(tuning->ir);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) != LLVMExternalLinkage ||
            LLVMGetVisibility(global) != LLVMDefaultVisibility)
            continue;
        LLVMSetLinkage(global, LLVMWeakAnyLinkage);
        VEC_PUSH(tuning->weakened, pool_printf(&tuning->pool, "%s", ir_name(global)));
    }
    free(globals.items);
}

/* Merging leaves shared bodies without a name. */
static void name_functions(Tuning *tuning) {
    FOR_EACH_FUNCTION (function, tuning->ir) {
        if (*ir_name(function))
            continue;
        LLVMSetValueName2(function, "shared.body", strlen("shared.body"));
        LLVMSetLinkage(function, LLVMInternalLinkage);
    }
}

static void forget_promises(LLVMValueRef function) {
    static const char *const kinds[] = {"tbaa",    "tbaa.struct", "alias.scope",
                                        "noalias", "llvm.loop",   "llvm.access.group"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        unsigned kind = LLVMGetMDKindIDInContext(LLVMGetValueContext(function), kinds[i],
                                                 (unsigned)strlen(kinds[i]));
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                LLVMSetMetadata(instruction, kind, NULL);
    }
}

/* `mergefunc` is meant to run last. It overlooks nested metadata, so the body that it keeps may
 * promise that it stores an `int *` where its twin stored a `long *`, and later passes would
 * believe that. So functions that may have a twin first give up such promises. */
static void merge_functions(Tuning *tuning) {
    Map shapes = {0}; /* the place in `firsts` of the first function that has each */
    Values firsts = {0};
    FOR_EACH_FUNCTION (function, tuning->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const void *shape = (const void *)(uintptr_t)(shim_shape_hash(function) | 1);
        size_t first = map_get(&shapes, shape);
        if (first >= firsts.count) {
            map_put(&shapes, shape, firsts.count);
            VEC_PUSH(firsts, function);
            continue;
        }
        forget_promises(firsts.items[first]);
        forget_promises(function);
    }
    free(shapes.slots);
    free(firsts.items);
    shim_run_on_module(tuning->passes, tuning->ir, "mergefunc");
}

static void work_across_functions(Tuning *tuning) {
    shim_run_on_module(tuning->passes, tuning->ir, across_functions);
    merge_functions(tuning);
    name_functions(tuning);
}

/* The inliner deletes functions, so an attribute rather than a list says which are held back. */
static void hold_back_large_functions(LLVMModuleRef ir, bool hold) {
    static const char mark[] = "mtlc-held";
    const unsigned length = sizeof(mark) - 1, index = LLVMAttributeFunctionIndex;
    FOR_EACH_FUNCTION (function, ir) {
        if (hold && function_instructions(function) > SURELY_SMALL &&
            !ir_has_attribute(function, "noinline") &&
            !ir_has_attribute(function, "alwaysinline")) {
            ir_set_attribute(function, "noinline", true);
            LLVMAddTargetDependentFunctionAttr(function, mark, "");
        } else if (!hold && LLVMGetStringAttributeAtIndex(function, index, mark, length)) {
            ir_set_attribute(function, "noinline", false);
            LLVMRemoveStringAttributeAtIndex(function, index, mark, length);
        }
    }
}

void tuning_begin(Tuning *tuning, bool merged) {
    if (merged)
        weaken_exports(tuning);
    shim_run_on_module(tuning->passes, tuning->ir, first_passes);
    hold_back_large_functions(tuning->ir, true);
    shim_run_on_module(tuning->passes, tuning->ir, small_inlining);
    hold_back_large_functions(tuning->ir, false);
    work_across_functions(tuning);
}

void tuning_inline(Tuning *tuning, LLVMValueRef callee, LLVMValueRef caller) {
    Values calls = calls_to(callee, caller);
    for (size_t i = 0; i < calls.count; i++) {
        LLVMValueRef around = ir_function_of(calls.items[i]);
        int cost = 0;
        if (around != callee && function_is_tunable(around) &&
            shim_may_inline(tuning->passes, calls.items[i], &cost) &&
            shim_inline_call(calls.items[i]))
            VEC_PUSH(tuning->changed, around);
    }
    free(calls.items);
}

static bool is_discardable_and_unused(LLVMValueRef function) {
    return ir_is_local(function) && !LLVMGetComdat(function) && !LLVMGetFirstUse(function);
}

void tuning_end_wave(Tuning *tuning) {
    if (!tuning->changed.count)
        return;
    Map changed = {0};
    for (size_t i = 0; i < tuning->changed.count; i++)
        map_put(&changed, tuning->changed.items[i], 0);
    FOR_EACH_FUNCTION (function, tuning->ir)
        if (map_get(&changed, function) != MAP_ABSENT && !is_discardable_and_unused(function))
            shim_run_on_function(tuning->passes, function, (const char *[]){SIMPLIFY, NULL});
    shim_run_on_module(tuning->passes, tuning->ir, "globaldce");
    tuning->changed.count = 0;
    free(changed.slots);
}

void tuning_end_inlining(Tuning *tuning) {
    work_across_functions(tuning);
}

void tuning_end(Tuning *tuning) {
    shim_run_on_module(tuning->passes, tuning->ir,
                       "globaldce,constmerge,rel-lookup-table-converter");
    /* C++ aligns member functions for the sake of pointers to them. */
    FOR_EACH_FUNCTION (function, tuning->ir)
        if (ir_is_local(function) && LLVMGetAlignment(function) == 2 &&
            function_is_only_called(function))
            LLVMSetAlignment(function, 0);
    for (size_t i = 0; i < tuning->weakened.count; i++) {
        const char *name = tuning->weakened.items[i];
        LLVMValueRef global = ir_find_global(tuning->ir, name, strlen(name));
        if (global)
            LLVMSetLinkage(global, LLVMExternalLinkage);
    }
}
