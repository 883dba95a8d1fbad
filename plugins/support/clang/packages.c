/* See packages.h. A package counts as absent if one file of it is. */
#include "packages.h"

#include "flags.h"
#include "target.h"

#include <glob.h>
#include <string.h>

typedef enum {
    FOR_ARM64 = 1,
    FOR_WINDOWS = 2,
    FOR_THIS_MACHINE = 4,
    FOR_LIBSTDCXX = 8,
    FOR_LIBCXX = 16,
    FOR_SANITIZERS = 32,
} Need;

#define ARM64_GCC "/usr/lib/gcc-cross/aarch64-linux-gnu/*/"
#define WINDOWS_GCC "/usr/lib/gcc/x86_64-w64-mingw32/*/"
#define LLVM_LIBRARIES MTLC_LLVM_BIN_DIR "/../lib/"

static const struct {
    unsigned needs;
    const char *name, *pattern;
} packages[] = {
    {FOR_ARM64, "libc6-dev-arm64-cross", "/usr/aarch64-linux-gnu/lib/libc.a"},
    {FOR_ARM64, "libgcc-12-dev-arm64-cross", ARM64_GCC "libgcc.a"},
    {FOR_ARM64 | FOR_LIBSTDCXX, "libstdc++-12-dev-arm64-cross", ARM64_GCC "libstdc++.a"},
    {FOR_WINDOWS, "mingw-w64-x86-64-dev", "/usr/x86_64-w64-mingw32/lib/libkernel32.a"},
    {FOR_WINDOWS, "gcc-mingw-w64-x86-64-win32", WINDOWS_GCC "libgcc.a"},
    {FOR_WINDOWS | FOR_LIBSTDCXX, "g++-mingw-w64-x86-64-win32", WINDOWS_GCC "libstdc++.a"},
    {FOR_THIS_MACHINE | FOR_LIBCXX, "libc++-22-dev", LLVM_LIBRARIES "libc++.a"},
    {FOR_THIS_MACHINE | FOR_LIBCXX, "libc++abi-22-dev", LLVM_LIBRARIES "libc++abi.a"},
    {FOR_THIS_MACHINE | FOR_SANITIZERS, "libclang-rt-22-dev",
     LLVM_LIBRARIES "clang/*/lib/linux/libclang_rt.*"},
};

static bool tells_of_missing_file(const char *messages) {
    return strstr(messages, "file not found") || strstr(messages, "unable to find library") ||
           strstr(messages, "cannot open") || strstr(messages, "could not open");
}

static unsigned needs_of(const MtlcHost *host, const char *messages, bool is_cxx) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    unsigned needs = !target                                      ? FOR_THIS_MACHINE
                     : target_is_windows(target)                  ? FOR_WINDOWS
                     : target_has_architecture(target, "aarch64") ? FOR_ARM64
                     : target_has_architecture(target, "x86_64")  ? FOR_THIS_MACHINE
                                                                  : 0;
    if (strstr(messages, "-lc++") || text_equals(flags_value(host, "-stdlib="), "libc++"))
        needs |= FOR_LIBCXX;
    else if (is_cxx || strstr(messages, "-lstdc++"))
        needs |= FOR_LIBSTDCXX;
    return needs | (strstr(messages, "libclang_rt.") ? FOR_SANITIZERS : 0);
}

void packages_note_missing(const MtlcHost *host, const char *messages, bool is_cxx) {
    if (!tells_of_missing_file(messages) || flags_value(host, "--sysroot"))
        return;
    unsigned needs = needs_of(host, messages, is_cxx);
    Buffer note = {0};
    for (size_t i = 0; i < COUNT_OF(packages); i++) {
        glob_t found = {0};
        if (!(packages[i].needs & ~needs) && glob(packages[i].pattern, 0, NULL, &found) != 0)
            buffer_printf(&note, "%s %s",
                          note.size ? ""
                                    : "note: a package is missing; on Debian, run: apt install",
                          packages[i].name);
        globfree(&found);
    }
    if (note.size) {
        buffer_printf(&note, "\n");
        host->relay(host, note.data, false);
    }
    free(note.data);
}
