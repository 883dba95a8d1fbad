/* Compiling single functions to count their bytes.
 *
 * Trials are dealt into batches. Each batch loads just its own functions from a snapshot of the
 * module into a context of its own, so batches run in parallel and the module is never touched. */
#include "search.h"
#include "size.h"
#include "target.h"
#include "trial_shim.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <string.h>

#define MAX_BATCHES 16
#define TRIAL_NAME "mtlc.trial."

/* In instructions: what a function, a batch and each kilobyte of the snapshot cost to set up. */
#define FUNCTION_WORK 16
#define BATCH_WORK 100
#define KILOBYTE_WORK 1
/* A batch has this many times its overhead to do, or is the only one. */
#define BATCH_YIELD 16

typedef struct {
    LLVMMemoryBufferRef snapshot;
    LLVMTargetMachineRef machine;
    VEC(Trial *) trials;
    Strings names; /* for each trial, its function's and then its callee's or its own again */
    size_t work;
} Batch;

size_t work_of(size_t instructions) {
    return instructions + FUNCTION_WORK;
}

LLVMMemoryBufferRef trials_snapshot(LLVMModuleRef ir) {
    if (!LLVMGetNamedMetadata(ir, "llvm.dbg.cu", strlen("llvm.dbg.cu")))
        return LLVMWriteBitcodeToMemoryBuffer(ir);
    LLVMModuleRef copy = LLVMCloneModule(ir);
    LLVMStripModuleDebugInfo(copy);
    LLVMMemoryBufferRef snapshot = LLVMWriteBitcodeToMemoryBuffer(copy);
    LLVMDisposeModule(copy);
    return snapshot;
}

/* Assembly is the same size in every trial, and may not assemble apart from its module. */
static void blank_assembly(LLVMValueRef function) {
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (call, block) {
            LLVMValueRef old = ir_is_call(call) ? LLVMGetCalledValue(call) : NULL;
            if (!old || !LLVMIsAInlineAsm(old))
                continue;
            size_t length = 0;
            const char *constraints = LLVMGetInlineAsmConstraintString(old, &length);
            LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1,
                           LLVMGetInlineAsm(LLVMGetInlineAsmFunctionType(old), "", 0, constraints,
                                            length, LLVMGetInlineAsmHasSideEffects(old),
                                            LLVMGetInlineAsmNeedsAlignedStack(old),
                                            LLVMGetInlineAsmDialect(old),
                                            LLVMGetInlineAsmCanUnwind(old)));
        }
    }
}

static LLVMValueRef copy_with_inlined(LLVMValueRef function, LLVMValueRef callee) {
    LLVMValueRef copy = shim_copy_function(function);
    Values calls = calls_to(callee, copy);
    for (size_t i = 0; i < calls.count; i++)
        shim_inline_call(calls.items[i]);
    free(calls.items);
    return copy;
}

/* Gives the bytes of the tables that the recipe made. */
static int64_t follow_recipe(Passes *passes, LLVMValueRef function, Recipe recipe) {
    LLVMModuleRef ir = LLVMGetGlobalParent(function);
    LLVMValueRef last = LLVMGetLastGlobal(ir);
    recipe_apply(passes, function, recipe);
    int64_t bytes = 0;
    for (LLVMValueRef table = LLVMGetLastGlobal(ir); table && table != last;
         table = LLVMGetPreviousGlobal(table))
        bytes +=
            (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), LLVMGlobalGetValueType(table));
    return bytes;
}

/* In a comdat, a function's code and tables get sections that end in its name. */
static void set_apart(LLVMValueRef function, size_t index) {
    char name[48];
    int length = snprintf(name, sizeof(name), TRIAL_NAME "%zu", index);
    LLVMSetValueName2(function, name, (size_t)length);
    LLVMSetLinkage(function, LLVMExternalLinkage);
    LLVMSetSection(function, "");
    LLVMSetComdat(function, LLVMGetOrInsertComdat(LLVMGetGlobalParent(function), name));
    blank_assembly(function);
}

static void keep_only_trials(LLVMModuleRef ir) {
    LLVMSetModuleInlineAsm2(ir, "", 0);
    Values globals = ir_globals(ir);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        if (LLVMGetLinkage(global) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(global);
        else if (!LLVMIsDeclaration(global) && !text_starts_with(ir_name(global), TRIAL_NAME))
            shim_declare(global);
    }
    free(globals.items);
}

static void add_costs(Batch *batch, const Sizes *sizes) {
    for (size_t i = 0; i < sizes->sections.count; i++) {
        const SectionSize *section = &sizes->sections.items[i];
        const char *name = strstr(section->name, TRIAL_NAME);
        size_t index = name ? strtoul(name + strlen(TRIAL_NAME), NULL, 10) : SIZE_MAX;
        uint64_t weight = text_starts_with(section->name, ".text") ? CODE_WEIGHT : 1;
        if (index < batch->trials.count)
            batch->trials.items[index]->cost += (int64_t)(weight * section->size + section->frames);
    }
}

static void run_batch(void *batches, size_t index) {
    Batch *batch = (Batch *)batches + index;
    LLVMContextRef context = ir_context_create(NULL);
    LLVMContextSetDiscardValueNames(context, true);
    const char *const *names = batch->names.items;
    LLVMModuleRef ir = shim_load_functions(context, batch->snapshot, names, batch->names.count);

    /* Every copy is made before any original changes. */
    Values functions = {0};
    for (size_t i = 0; i < batch->trials.count; i++) {
        LLVMValueRef function = LLVMGetNamedFunction(ir, names[2 * i]);
        if (batch->trials.items[i]->callee)
            function = copy_with_inlined(function, LLVMGetNamedFunction(ir, names[2 * i + 1]));
        VEC_PUSH(functions, function);
    }
    Passes *passes = shim_passes_create(batch->machine);
    for (size_t i = 0; i < functions.count; i++) {
        Trial *trial = batch->trials.items[i];
        trial->cost = follow_recipe(passes, functions.items[i], trial->recipe);
    }
    shim_passes_destroy(passes);
    for (size_t i = 0; i < functions.count; i++)
        set_apart(functions.items[i], i);
    keep_only_trials(ir);

    Sizes sizes;
    if (sizes_of_spare_module(batch->machine, ir, &sizes))
        add_costs(batch, &sizes);
    else
        for (size_t i = 0; i < batch->trials.count; i++)
            batch->trials.items[i]->cost = COST_UNKNOWN;
    sizes_destroy(&sizes);
    free(functions.items);
    ir_destroy(ir);
}

static void deal(Trial *trial, Batch *batches, size_t count) {
    Batch *batch = batches;
    for (size_t i = 1; i < count; i++)
        if (batches[i].work < batch->work)
            batch = &batches[i];
    batch->work += trial->work;
    VEC_PUSH(batch->trials, trial);
    VEC_PUSH(batch->names, ir_name(trial->function));
    VEC_PUSH(batch->names, ir_name(trial->callee ? trial->callee : trial->function));
}

void trials_run(Search *search, LLVMMemoryBufferRef snapshot, Trials *trials) {
    const MtlcHost *host = search->host;
    size_t work = 0, overhead = BATCH_WORK + KILOBYTE_WORK * LLVMGetBufferSize(snapshot) / 1024;
    for (size_t i = 0; i < trials->count; i++)
        work += trials->items[i].work;
    size_t count = 1 + work / (BATCH_YIELD * overhead);
    count = count < MAX_BATCHES ? count : MAX_BATCHES;
    count = count < trials->count ? count : trials->count;

    Batch batches[MAX_BATCHES] = {0};
    for (size_t i = 0; i < trials->count; i++)
        deal(&trials->items[i], batches, count);
    for (size_t i = 0; i < count; i++) {
        batches[i].snapshot = snapshot;
        batches[i].machine =
            target_machine_acquire(host, search->tuning.ir, LLVMCodeGenLevelDefault);
    }
    host->parallel(host, count, run_batch, batches);
    for (size_t i = 0; i < count; i++) {
        target_machine_release(batches[i].machine);
        free(batches[i].trials.items);
        free(batches[i].names.items);
    }
    search->budget -= (int64_t)(work + count * overhead);
    host->count(host, "trials", (int64_t)trials->count);
}
