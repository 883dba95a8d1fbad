#include "linker.h"

#include "depend.h"
#include "driver.h"
#include "flags.h"
#include "object_shim.h"
#include "side_files.h"
#include "target.h"

#include <errno.h>
#include <string.h>

#define LLD MTLC_LLVM_BIN_DIR "/ld.lld"
#define LONGEST_NAME 200

bool linker_is_for_windows(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    return target && target_is_windows(target);
}

bool linker_open(const MtlcHost *host, Linker *linker) {
    *linker = (Linker){.host = host};
    /* A DLL records its own name, so the scratch file bears the output's. */
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    const char *name = path_base(output ? output : "a.out");
    /* The linker adds to the name for files of its own. */
    name += strlen(name) > LONGEST_NAME ? strlen(name) - LONGEST_NAME : 0;
    if (linker_is_for_windows(host) && !*path_extension(name))
        name = pool_printf(&linker->pool, "%s.exe", name);
    linker->result = host->scratch_path(host, name);
    if (!linker->result)
        return false;
    linker->folder =
        pool_printf(&linker->pool, "%s/", path_directory(&linker->pool, linker->result));
    return true;
}

void linker_close(Linker *linker) {
    free(linker->files.items);
    free(linker->side_files.items);
    free(linker->messages.data);
    pool_destroy(&linker->pool);
}

void linker_add_needs(Linker *linker, const MtlcModule *module) {
    if (!linker->runtime)
        linker->runtime = linker->host->module_property(module, PROPERTY_RUNTIME);
    if (!linker->libraries)
        linker->libraries = linker->host->module_property(module, PROPERTY_LIBRARIES);
}

void linker_add_file(Linker *linker, const char *path) {
    if (*path == '-' || *path == '@')
        path = pool_printf(&linker->pool, "./%s", path);
    VEC_PUSH(linker->files, path);
}

const char *linker_add_bytes(Linker *linker, const char *id, const char *name, MtlcBytes bytes) {
    const char *path =
        pool_printf(&linker->pool, "%s%s-%.128s.o", linker->folder, id, path_base(name));
    if (!file_create(path, bytes.data, bytes.size)) {
        linker->host->error(linker->host, "cannot write '%s': %s", path, strerror(errno));
        return NULL;
    }
    VEC_PUSH(linker->files, path);
    return path;
}

static void note_undefined(void *context, const char *name, size_t length) {
    static const char *const marks[] = {"_ZNSt",          "_ZNKSt", "_ZSt",
                                        "_ZNS",           "_ZT",    "_Znw",
                                        "_Zna",           "_Zd",    "__gxx_personality",
                                        "__dynamic_cast", "__cxa_"};
    Linker *linker = context;
    const char *symbol = pool_printf(&linker->pool, "%.*s", (int)length, name);
    if (words_contain("__cxa_atexit __cxa_finalize __cxa_at_quick_exit", symbol))
        return;
    if (!linker->libraries && text_equals(symbol, "__gnat_runtime_initialize"))
        linker->libraries = "-Wl,--push-state,--as-needed\n-lgnarl\n-lgnat\n-lm\n-Wl,--pop-state";
    if (text_starts_with(symbol, "_Z") && strstr(symbol, "St3__1"))
        linker->runtime = "libc++";
    for (size_t i = 0; i < COUNT_OF(marks) && !linker->runtime; i++)
        if (text_starts_with(symbol, marks[i]))
            linker->runtime = "libstdc++";
}

static bool is_for_compiler_only(const char *flag) {
    return text_starts_with(flag, "-std=");
}

static const char **image_command(Linker *linker) {
    const MtlcHost *host = linker->host;
    Strings words = driver_begin(host, &linker->pool);
    /* IR and objects from elsewhere come with no record of their language. */
    bool recorded = linker->runtime != NULL;
    for (size_t i = 0; i < linker->files.count && !recorded; i++)
        shim_each_undefined(linker->files.items[i], note_undefined, linker);
    if (linker->runtime) {
        VEC_PUSH(words, "--driver-mode=g++");
        VEC_PUSH(words, pool_printf(&linker->pool, "-stdlib=%s", linker->runtime));
    }
    VEC_PUSH(words, "-fuse-ld=lld");
    if (flags_product(host) == PRODUCT_SHARED_LIBRARY)
        VEC_PUSH(words, "-shared");
    if (text_equals(host->setting(host, SETTING_LINKED), "static") &&
        (linker_is_for_windows(host) || flags_product(host) == PRODUCT_PROGRAM))
        VEC_PUSH(words, "-static");
    if (linker_is_for_windows(host))
        VEC_PUSH(words, "-Wl,--no-insert-timestamp");
    /* Code that is not position independent cannot go in the default kind of program. */
    if (!flags_position_independent(host))
        VEC_PUSH(words, "-no-pie");
    VEC_PUSH(words, "-o");
    VEC_PUSH(words, linker->result);
    for (size_t i = 0; i < linker->files.count; i++)
        VEC_PUSH(words, linker->files.items[i]);
    driver_add_flags(host, &words, is_for_compiler_only);
    const char *libraries = linker->libraries ? linker->libraries : "";
    for (const char **flag = pool_split(&linker->pool, libraries, "\n"); *flag; flag++)
        VEC_PUSH(words, *flag);
    return driver_command(host, &linker->pool, &words, false);
}

static const char **object_command(Linker *linker) {
    if (linker_is_for_windows(linker->host)) {
        linker->host->error(linker->host,
                            "lld cannot join COFF objects into one; put 'merge' before "
                            "the emitter, and give no objects as inputs");
        return NULL;
    }
    Strings words = {0};
    VEC_PUSH(words, LLD);
    VEC_PUSH(words, "-r");
    VEC_PUSH(words, "-o");
    VEC_PUSH(words, linker->result);
    for (size_t i = 0; i < linker->files.count; i++)
        VEC_PUSH(words, linker->files.items[i]);
    VEC_PUSH(words, NULL);
    return pool_adopt(&linker->pool, words.items);
}

static bool check_files_end(const MtlcHost *host, const char *const *command) {
    for (; *command; command++) {
        if (**command != '-' && file_is_endless(*command)) {
            host->error(host, "cannot read '%s': " ENDLESS_REFUSAL, *command);
            return false;
        }
    }
    return true;
}

int linker_run(Linker *linker, const char *const *flags) {
    const MtlcHost *host = linker->host;
    const char **command =
        flags_product(host) == PRODUCT_OBJECT ? object_command(linker) : image_command(linker);
    if (!command)
        return -1;
    side_files_divert(linker, command);
    if (!check_files_end(host, command))
        return -1;
    Strings words = {0};
    for (size_t i = 0; command[i]; i++)
        VEC_PUSH(words, command[i]);
    const char *listing = side_files_listing(linker);
    if (!listing && !linker_is_for_windows(host) && text_ends_with(command[0], "ld.lld")) {
        listing = pool_printf(&linker->pool, "%s.read", linker->result);
        VEC_PUSH(words, pool_printf(&linker->pool, "--dependency-file=%s", listing));
    }
    for (; *flags; flags++)
        VEC_PUSH(words, *flags);
    VEC_PUSH(words, NULL);
    const char *printed = "";
    int status = host->spawn(host, words.items, &printed);
    free(words.items);
    if (listing && status == 0)
        depend_on_link(host, &linker->pool, command, listing);
    if (!listing || status != 0 || !depend_flags_are_safe(host, &linker->pool))
        host->impure(host);
    side_files_add_tidy(&linker->messages, linker, printed);
    return status;
}
