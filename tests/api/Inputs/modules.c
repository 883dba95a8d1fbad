/* For modules.test. */
#include "check.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <signal.h>

static MtlcContext *context;
static LLVMContextRef own;

static MtlcModule *adopt(const char *text) {
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
    LLVMModuleRef ir = NULL;
    CHECK(!LLVMParseIRInContext2(own, buffer, &ir, NULL));
    LLVMDisposeMemoryBuffer(buffer);
    MtlcModule *module = mtlc_module_adopt_ir(ir);
    CHECK(mtlc_module_ir(module) == ir);
    return module;
}

static void adopted(void) {
    MtlcModule *module = adopt("define i64 @scale(i64 %x) {\n %y = shl i64 %x, 2\n ret i64 %y\n}");
    CHECK(mtlc_module_function_count(module) == 1 && run_scale(context, module, 5) == 20);
    CHECK(!mtlc_build_executable(context, module, "none") && error_has(context, "'main'"));
    CHECK(mtlc_optimize(NULL, module) && run_scale(context, module, 6) == 24);
    mtlc_module_destroy(module);

    module = adopt("define i32 @main() {\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a\n}");
    CHECK(!mtlc_emit_object(context, module, "none") && error_has(context, "does not dominate"));
    mtlc_module_destroy(module);

    module = adopt("target triple = \"x86_64-linux-gnu\"\ndefine i32 @main() {\n ret i32 0\n}");
    CHECK(!mtlc_emit(context, module, MTLC_ARCH_ARM64, "none") && error_has(context, "made for"));
    mtlc_module_destroy(module);
}

/* One module goes through call after call, and the caller's change to its IR counts. */
static void reused(int level) {
    MtlcModule *module = scaling_module(7);
    LLVMValueRef scale = LLVMGetNamedFunction(mtlc_module_ir(module), "scale");
    LLVMValueRef product = LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(scale));
    LLVMSetOperand(product, 1, LLVMConstInt(LLVMTypeOf(product), 9, 0));
    mtlc_context_set_opt_level(context, level);
    MtlcCode early = mtlc_jit_function(context, module, "main");
    CHECK(mtlc_emit_object(context, module, "before.o") && mtlc_optimize(context, module));
    CHECK(mtlc_optimize(context, module) && mtlc_build_executable(NULL, module, "fifty four"));
    CHECK(run_scale(context, module, 2) == 18 && early && ((int (*)(void))early)() == 54);
    mtlc_module_destroy(module);
}

static void pipelines(void) {
    const char *const combine[] = {"passes=function(instcombine)", NULL};
    const char *const malformed[] = {"passes", NULL}, *const unknown[] = {"pases=sroa", NULL};
    MtlcModule *module = scaling_module(8);
    CHECK(mtlc_run_pipeline(context, module, "passes.yaml", combine, NULL));
    CHECK(mtlc_run_pipeline(context, module, "to-llvm", NULL, "shifted.ll"));
    CHECK(mtlc_run_pipeline(context, module, "native", NULL, "forty-eight"));
    CHECK(mtlc_run_pipeline(context, NULL, "files.yaml", NULL, NULL));
    CHECK(!mtlc_run_pipeline(context, module, "passes.yaml", malformed, NULL));
    CHECK(!mtlc_run_pipeline(context, module, "passes.yaml", unknown, NULL));
    CHECK(error_has(context, "pases"));
    CHECK(!mtlc_run_pipeline(context, module, "nativ", NULL, "none") &&
          error_has(context, "native"));
    CHECK(run_scale(context, module, 2) == 16);
    mtlc_module_destroy(module);
}

static void sweeps(void) {
    const char *const chosen[] = {"level=O1", NULL};
    MtlcModule *module = scaling_module(8);
    CHECK(!mtlc_run_pipeline(context, module, "matrix.yaml", NULL, NULL));
    CHECK(error_has(context, "matrix"));
    CHECK(mtlc_run_pipeline(context, module, "matrix.yaml", chosen, NULL));
    mtlc_module_destroy(module);
}

/* The second round finds its results in the cache, and the third must not. */
static void cached(int level) {
    mtlc_context_set_cache(context, "cache");
    mtlc_context_set_opt_level(context, level);
    for (int round = 0; round < 3; round++) {
        MtlcModule *module = scaling_module(5 + round / 2);
        CHECK(mtlc_optimize(context, module) && mtlc_emit_object(context, module, "cached.o"));
        CHECK(run_scale(context, module, 1) == 5 + round / 2);
        mtlc_module_destroy(module);
    }
    mtlc_context_set_cache(context, NULL);
}

static void linking(void) {
    MtlcModule *module = adopt("declare i32 @answer()\n"
                               "define i32 @main() {\n %a = call i32 @answer()\n ret i32 %a\n}");
    CHECK(!mtlc_build_executable(context, module, "kept") && error_has(context, "answer"));
    mtlc_context_add_flag(context, "answer.o");
    CHECK(mtlc_build_executable(context, module, "linked"));
    mtlc_module_destroy(module);
}

/* No x86-64 back end can select this. The stage's memory is lost, but the process goes on. */
static void fatal(int level) {
    MtlcModule *module =
        adopt("define void @f() {\n call void @llvm.aarch64.isb(i32 15)\n ret void\n}");
    mtlc_context_set_opt_level(context, level);
    CHECK(!mtlc_emit_object(context, module, "none") && error_has(context, "Cannot select"));
    CHECK(mtlc_module_function_count(module) == 1);
    mtlc_module_destroy(module);
    module = scaling_module(3);
    CHECK(mtlc_optimize(context, module) && run_scale(context, module, 2) == 6);
    mtlc_module_destroy(module);
}

int main(int argc, char **argv) {
    struct sigaction before[SIGSYS + 1], after;
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    context = mtlc_context_create();
    own = LLVMContextCreate();
    if (argc > 1 && strcmp(argv[1], "fatal") == 0) {
        fatal(0);
        fatal(2);
    } else {
        adopted();
        reused(1);
        reused(2);
        pipelines();
        sweeps();
        cached(1);
        cached(2);
        linking();
    }
    LLVMContextDispose(own);
    mtlc_context_destroy(context);
    for (int number = 1; number <= SIGSYS; number++)
        CHECK(!sigaction(number, NULL, &after) && after.sa_handler == before[number].sa_handler);
    return 0;
}
