/* reduce-llvm: shrinks a module with llvm-reduce, for as long as a test still accepts it. */
#include "ir.h"

#include <errno.h>
#include <llvm-c/BitWriter.h>
#include <string.h>

/* These only take things away. The others invent values and arguments, and a program that is then
 * wrong for a new reason would pass for the one that was sought. */
#define CAUTIOUS_PASSES                                                                            \
    "strip-debug-info,functions,function-bodies,special-globals,aliases,global-variables,"         \
    "simplify-conditionals-true,simplify-conditionals-false,unreachable-basic-blocks,simplify-"    \
    "cfg,"                                                                                         \
    "instructions,metadata,named-metadata,module-data"

static MtlcStatus reduce_llvm_check(const MtlcHost *host) {
    if (!*host->option_list(host, "test"))
        host->option_error(host, "test", "there must be a test to say what to keep");
    return MTLC_OK;
}

static bool run_reducer(const MtlcHost *host, const char *input, const char *output) {
    Pool pool = {0};
    Strings words = {0};
    const char *const *test = host->option_list(host, "test");
    VEC_PUSH(words, MTLC_LLVM_BIN_DIR "/llvm-reduce");
    VEC_PUSH(words, pool_printf(&pool, "--test=%s", *test));
    while (*++test)
        VEC_PUSH(words, pool_printf(&pool, "--test-arg=%s", *test));
    if (host->option_bool(host, "cautious"))
        VEC_PUSH(words, "--delta-passes=" CAUTIOUS_PASSES);
    VEC_PUSH(words, "--write-tmp-files-as-bitcode");
    VEC_PUSH(words, pool_printf(&pool, "-o=%s", output));
    VEC_PUSH(words, input);
    VEC_PUSH(words, NULL);
    const char *printed = "";
    int status = host->spawn(host, words.items, &printed);
    const size_t length = strlen(printed), shown = 2000;
    if (status > 0)
        host->error(host, "llvm-reduce failed:\n%s",
                    printed + (length > shown ? length - shown : 0));
    free(words.items);
    pool_destroy(&pool);
    return status == 0;
}

static MtlcStatus reduce_llvm_run(const MtlcHost *host, MtlcModule *module) {
    const char *input = host->scratch_path(host, "whole.bc");
    const char *output = input ? host->scratch_path(host, "reduced.bc") : NULL;
    if (!output)
        return MTLC_FAILED;
    if (LLVMWriteBitcodeToFile(host->module_data(module), input) != 0) {
        host->error(host, "cannot write '%s'", input);
        return MTLC_FAILED;
    }
    if (!run_reducer(host, input, output))
        return MTLC_FAILED;
    Buffer file = {0};
    if (buffer_read_file(&file, output, SIZE_MAX))
        host->emit_saved(host, NULL, (MtlcBytes){file.data, file.size});
    else
        host->error(host, "cannot read what llvm-reduce wrote: %s", strerror(errno));
    free(file.data);
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "test",
     .type = MTLC_OPTION_LIST,
     .help =
         "A program's path and arguments. Given a module's file too, it exits with 0 to keep it."},
    {.name = "cautious",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Only remove things, for a test that runs the module."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "reduce-llvm",
    .summary = "Shrinks a module with llvm-reduce, for --reduce",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .check = reduce_llvm_check,
    .run = reduce_llvm_run,
};
