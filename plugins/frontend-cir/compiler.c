#include "compiler.h"

#include "flags.h"

#include "base.h"

#include <string.h>
#include <unistd.h>

#define ADVICE "no packaged clang has ClangIR, and frontend-clang compiles C and C++ without it"

bool compiler_takes(const char *path) {
    return words_contain(C_AND_CXX_ENDINGS, path_extension(path));
}

static bool is_for_linker(const char *flag) {
    return text_starts_with(flag, "-l") || text_starts_with(flag, "-L") ||
           text_starts_with(flag, "-Wl,");
}

static const char **command_for(const MtlcHost *host, Pool *pool, const char *path,
                                const char *output) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    Strings words = {0};
    const char *clang = host->option_string(host, "clang");
    /* A bare name would be looked for on PATH alone. */
    bool is_here = !strchr(clang, '/') && file_is_regular(clang);
    VEC_PUSH(words, is_here ? pool_printf(pool, "./%s", clang) : clang);
    if (target)
        VEC_PUSH(words, pool_printf(pool, "--target=%s", target));
    /* As in frontend-clang. At -O0, clang would forbid all inlining. */
    VEC_PUSH(words, "-O2");
    for (const char *const *flag = host->flags(host); *flag; flag++)
        if (!is_for_linker(*flag))
            VEC_PUSH(words, *flag);
    const char *const rest[] = {"-fclangir",
                                "-emit-cir",
                                "-o",
                                output,
                                *path == '-' || *path == '@' ? pool_printf(pool, "./%s", path)
                                                             : path,
                                NULL};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        VEC_PUSH(words, rest[i]);
    return pool_adopt(pool, words.items);
}

/* A clang without ClangIR refuses the flags, or says that it was built without it. */
static bool lacks_clangir(const char *said) {
    return strstr(said, "CLANG_ENABLE_CIR") || strstr(said, "-fclangir'") ||
           strstr(said, "-emit-cir'");
}

const char *compiler_run(const MtlcHost *host, const char *path) {
    const char *clang = host->option_string(host, "clang"), *said = "";
    if (!*clang) {
        host->error(host,
                    "this is source, not CIR: set the option 'clang' to a compiler built with "
                    "ClangIR, or use frontend-clang");
        return NULL;
    }
    const char *output = host->scratch_path(host, "source.cir");
    if (!output)
        return NULL;
    Pool pool = {0};
    int status = host->spawn(host, command_for(host, &pool, path, output), &said);
    pool_destroy(&pool);
    if (status == 0 && access(output, R_OK) == 0) {
        if (*said)
            host->relay(host, said, false);
        return output;
    }
    if (status == 0 || lacks_clangir(said))
        host->option_error(host, "clang", "'%s' was not built with ClangIR; " ADVICE, clang);
    else if (status > 0 && *said)
        host->relay(host, said, true);
    else if (status > 0)
        host->error(host, "'%s' failed with exit code %d", clang, status);
    return NULL;
}
