/* A stage that goes wrong in the way that its option names. */
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <mtlc/stage.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *crash(void *unused) {
    (void)raise(SIGSEGV);
    return unused;
}

static int descend(int depth) {
    volatile char frame[4096] = {(char)depth};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void run_passes(LLVMModuleRef ir, const char *passes) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMRunPasses(ir, passes, NULL, options);
    LLVMDisposePassBuilderOptions(options);
}

static void remove_terminator(LLVMValueRef function) {
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(LLVMGetLastBasicBlock(function)));
}

/* Leaves a scratch file, and waits on a child that writes its process id to child.pid. */
static void wait_on_child(const MtlcHost *host) {
    FILE *file = fopen(host->scratch_path(host, "half-done"), "w");
    if (file)
        fclose(file);
    const char *argv[] = {"/bin/sh", "-c",
                          "echo $$ > pid.new; mv pid.new child.pid; exec sleep 600", NULL};
    host->spawn(host, argv, NULL);
}

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    const char *how = host->option_string(host, "how");
    LLVMModuleRef ir = host->module_data(module);
    LLVMValueRef victim = LLVMGetNamedFunction(ir, host->option_string(host, "at"));
    if (!victim || LLVMIsDeclaration(victim))
        return MTLC_OK;
    LLVMSetSection(victim, "touched-by-the-stage");

    pthread_t thread;
    if (!strcmp(how, "segfault"))
        crash(NULL);
    if (!strcmp(how, "thread") && pthread_create(&thread, NULL, crash, NULL) == 0)
        pthread_join(thread, NULL);
    if (!strcmp(how, "overflow"))
        descend(0);
    if (!strcmp(how, "exit"))
        exit(0);
    if (!strcmp(how, "invalid") || !strcmp(how, "fatal"))
        remove_terminator(victim);
    if (!strcmp(how, "fatal"))
        run_passes(ir, "verify");
    if (!strcmp(how, "wait"))
        wait_on_child(host);
    if (!strcmp(how, "error"))
        host->error(host, "%d things went wrong", 3);
    if (!strcmp(how, "undeclared"))
        host->option_int(host, "depth");
    return strcmp(how, "silent") != 0 ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {{.name = "how"}, {.name = "at", .fallback = "main"}, {0}};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = MTLC_LLVM_MAJOR,
    .name = "misbehave",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .run = run,
};
