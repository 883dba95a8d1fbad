/* frontend: picks a reader for each input by its ending. Only the readers that are picked get
 * loaded. An ending that is not in the table, such as .foo, goes to a stage called frontend-foo. */
#include "flags.h"
#include "ir.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *endings;
    const char *stages; /* run in this order, they give LLVM IR */
} readers[] = {
    {C_AND_CXX_ENDINGS " .cl .cu", "frontend-clang"},
    {".adb .ads", "frontend-ada"},
    {".ll .bc", "frontend-llvm"},
    {".ir", "frontend-tac lower-tac"},
    {".cir .CIR", "frontend-cir"},
    {".mlir .mlirbc", "frontend-mlir lower-mlir"},
};

/* Whether a name of the cir dialect appears, outside comments and strings. */
static bool mentions_cir(const char *text) {
    for (const char *at = text; *(at += strcspn(at, "c/\"")); at++) {
        if (text_starts_with(at, "//")) {
            at += strcspn(at, "\n") - 1;
        } else if (*at == '"') {
            while (at[1] && at[1] != '"')
                at += at[1] == '\\' && at[2] ? 2 : 1;
            at += at[1] != '\0';
        } else if (text_starts_with(at, "cir.") &&
                   (at == text || isspace((unsigned char)at[-1]) || strchr("!#{", at[-1]))) {
            return true;
        }
    }
    return false;
}

/* ClangIR is often saved as .mlir, but libMLIR does not know the dialect. Its types and its
 * module's attributes come first, so the start of a file tells. */
static bool holds_cir(const char *path) {
    enum { START_BYTES = 1 << 18 };
    Buffer file = {0};
    bool found = buffer_read_start(&file, path, START_BYTES) && mentions_cir(file.data);
    free(file.data);
    return found;
}

static const char *stages_for(const MtlcHost *host, Pool *pool, const char *input) {
    const char *ending = path_extension(input);
    if (text_equals(ending, ".mlir") && holds_cir(input))
        ending = ".cir";
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (words_contain(readers[i].endings, ending))
            return readers[i].stages;
    if (flags_language(host))
        return "frontend-clang";
    return pool_printf(pool, "frontend-%s", *ending ? ending + 1 : "");
}

static void refuse(const MtlcHost *host, const char *input) {
    Buffer endings = {0};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        buffer_printf(&endings, " %s", readers[i].endings);
    host->error(host, "no reader for '%s'; the known endings are%s, and .o .a .so for 'link'",
                input, endings.data);
    free(endings.data);
}

static MtlcStatus frontend_plan(const MtlcHost *host) {
    Pool pool = {0};
    const char *const *inputs = host->inputs(host);
    bool ok = true;
    for (size_t i = 0; ok && inputs[i]; i++) {
        if (path_is_linker_input(inputs[i]))
            continue;
        for (const char **stage = pool_split(&pool, stages_for(host, &pool, inputs[i]), " ");
             ok && *stage; stage++)
            ok = host->require(host, *stage, i);
        if (!ok)
            refuse(host, inputs[i]);
    }
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage), .shape = MTLC_ROUTER,
    .name = "frontend",     .summary = "Picks the reader for each input and lowers it to LLVM IR",
    .form_in = "source",    .form_out = "llvm",
    .plan = frontend_plan,
};
