/* A stage that reports how many calls each function makes, and leaves the module as it is. */
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <mtlc/stage.h>

static int count_calls(LLVMValueRef function) {
    int calls = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            calls += (LLVMIsACallInst(at) || LLVMIsAInvokeInst(at)) && !LLVMIsAIntrinsicInst(at);
    return calls;
}

static MtlcStatus run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    for (LLVMValueRef function = LLVMGetFirstFunction(ir); function;
         function = LLVMGetNextFunction(function)) {
        size_t length = 0;
        const char *name = LLVMGetValueName2(function, &length);
        int calls = count_calls(function);
        if (!LLVMIsDeclaration(function) && calls >= host->option_int(host, "at_least"))
            host->report(host, "%.*s: %d calls\n", (int)length, name, calls);
    }
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "at_least",
     .type = MTLC_OPTION_INT,
     .fallback = "1",
     .help = "Leave out functions with fewer calls."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    .abi_major = MTLC_ABI_MAJOR,
    .size = sizeof(MtlcStage),
    .llvm_major = LLVM_VERSION_MAJOR,
    .name = "count-calls",
    .summary = "Reports how many calls each function makes",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .run = run,
};
