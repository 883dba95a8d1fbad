#include "driver.h"

#include "driver_shim.h"
#include "target.h"

/* What clang and its driver read from the environment. */
#define DRIVER_VARIABLES                                                                           \
    "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH "             \
    "LIBRARY_PATH "                                                                                \
    "COMPILER_PATH PATH SOURCE_DATE_EPOCH CLANG_NO_DEFAULT_CONFIG RC_DEBUG_OPTIONS"

Strings driver_begin(const MtlcHost *host, Pool *pool) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    target_initialize(target ? target : LLVM_DEFAULT_TARGET_TRIPLE);
    Strings words = {0};
    VEC_PUSH(words, MTLC_LLVM_BIN_DIR "/clang");
    VEC_PUSH(words, "-Qunused-arguments");
    if (target)
        VEC_PUSH(words, pool_printf(pool, "--target=%s", target));
    if (host->setting(host, MTLC_SETTING_COLOR))
        VEC_PUSH(words, "-fcolor-diagnostics");
    else
        VEC_PUSH(words, "-fno-color-diagnostics");
    return words;
}

void driver_add_processor(const MtlcHost *host, Pool *pool, Strings *words) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    const char *cpu = host->setting(host, MTLC_SETTING_CPU);
    const char *features = host->setting(host, MTLC_SETTING_FEATURES);
    bool x86 = target_has_architecture(target ? target : LLVM_DEFAULT_TARGET_TRIPLE, "x86_64");
    if (cpu)
        VEC_PUSH(*words, pool_printf(pool, "%s=%s", x86 ? "-march" : "-mcpu", cpu));
    for (const char **feature = pool_split(pool, features ? features : "", ","); *feature;
         feature++) {
        VEC_PUSH(*words, "-Xclang=-target-feature");
        VEC_PUSH(*words, pool_printf(pool, "-Xclang=%s", *feature));
    }
}

void driver_add_flags(const MtlcHost *host, Strings *words, bool (*drop)(const char *flag)) {
    const char *before = "";
    for (const char *const *flag = host->flags(host); *flag; before = *flag++) {
        /* After -Xlinker and its kind comes another tool's flag. */
        bool for_ada = text_starts_with(*flag, "-gnat") || text_starts_with(*flag, "-aI");
        bool ours = !text_starts_with(before, "-X") &&
                    (words_contain("-c -r", *flag) || text_starts_with(*flag, "-flto") || for_ada ||
                     drop(*flag));
        if (!ours)
            VEC_PUSH(*words, *flag);
    }
}

typedef struct {
    Pool *pool;
    Strings command;
    size_t commands;
    Buffer diagnostics;
} Answer;

static void on_word(void *context, size_t command, const char *word) {
    Answer *answer = context;
    answer->commands = command + 1;
    VEC_PUSH(answer->command, pool_adopt(answer->pool, text_copy(word)));
}

static void on_diagnostics(void *context, const char *text) {
    buffer_printf(&((Answer *)context)->diagnostics, "%s", text);
}

const char **driver_command(const MtlcHost *host, Pool *pool, Strings *words, bool trial) {
    for (const char **name = pool_split(pool, DRIVER_VARIABLES, " "); *name; name++)
        host->environment(host, *name);
    Answer answer = {.pool = pool};
    bool ok = shim_driver_plan(host, words->items, words->count, !trial, on_word, on_diagnostics,
                               &answer);
    if (!ok || trial)
        host->relay(host, buffer_text(&answer.diagnostics), !ok);
    if (ok && answer.commands != 1)
        host->error(host, "the flags after '--' must not name source files or ask for further "
                          "tools; put inputs before '--'");
    VEC_PUSH(answer.command, NULL);
    pool_adopt(pool, answer.command.items);
    free(answer.diagnostics.data);
    free(words->items);
    *words = (Strings){0};
    return ok && answer.commands == 1 ? answer.command.items : NULL;
}
