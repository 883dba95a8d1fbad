/* link: objects to a program, a shared library or one relocatable object, through lld. */
#include "depend.h"
#include "driver.h"
#include "flags.h"
#include "object_shim.h"
#include "target.h"

#include <errno.h>
#include <string.h>

#define LLD MTLC_LLVM_BIN_DIR "/ld.lld"

typedef struct {
    const MtlcHost *host;
    MtlcModule *const *modules;
    size_t count;
    Pool pool;
    const char *folder; /* of scratch files, ending in a slash */
    const char *result;
    const char *listing; /* for lld to name the files that it read, or NULL */
    Strings files;
    const char *runtime;
} Link;

static bool for_windows(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    return target && target_is_windows(target);
}

static MtlcStatus link_check(const MtlcHost *host) {
    const char *output = host->setting(host, MTLC_SETTING_OUTPUT);
    if (!output) {
        bool object = flags_product(host) == PRODUCT_OBJECT;
        return host->settle(host, MTLC_SETTING_OUTPUT,
                            object              ? "a.o"
                            : for_windows(host) ? "a.exe"
                                                : "a.out");
    }
    if (text_ends_with(output, "/") ||
        words_contain(".a .lib .s .ll .bc .c .cc .cpp .cxx .h .hpp .yaml .yml",
                      path_extension(output))) {
        host->error(host,
                    "cannot write '%s': the result is a program, a shared library (.so, .dll) "
                    "or an object (.o, .obj)",
                    output);
        return MTLC_FAILED;
    }
    return MTLC_OK;
}

static MtlcStatus link_plan(const MtlcHost *host) {
    if (flags_product(host) == PRODUCT_OBJECT)
        host->set_form_out(host, "object");
    if (flags_product(host) == PRODUCT_PROGRAM)
        return host->settle(host, "program", "yes");
    return MTLC_OK;
}

/* An input file goes to the linker as it is; an object in memory gets a file named after it. */
static const char *module_file(Link *link, MtlcModule *module) {
    const MtlcHost *host = link->host;
    const MtlcBytes *bytes = host->module_data(module);
    const char *name = host->module_name(module);
    if (!bytes && !path_is_linker_input(name)) {
        host->error(host, "'%s' is not an object file or a library; start with 'frontend'", name);
        return NULL;
    }
    if (!bytes)
        return *name == '-' || *name == '@' ? pool_printf(&link->pool, "./%s", name) : name;

    const char *path = pool_printf(&link->pool, "%s%s-%.128s.o", link->folder,
                                   host->module_id(module), path_base(name));
    if (!file_create(path, bytes->data, bytes->size))
        host->error(host, "cannot write '%s': %s", path, strerror(errno));
    else
        return path;
    return NULL;
}

static void note_undefined(void *context, const char *name, size_t length) {
    static const char *const marks[] = {"_ZNSt",          "_ZNKSt", "_ZSt",
                                        "_ZNS",           "_ZT",    "_Znw",
                                        "_Zna",           "_Zd",    "__gxx_personality",
                                        "__dynamic_cast", "__cxa_"};
    Link *link = context;
    const char *symbol = pool_printf(&link->pool, "%.*s", (int)length, name);
    if (words_contain("__cxa_atexit __cxa_finalize __cxa_at_quick_exit", symbol))
        return;
    if (text_starts_with(symbol, "_Z") && strstr(symbol, "St3__1"))
        link->runtime = "libc++";
    for (size_t i = 0; i < COUNT_OF(marks) && !link->runtime; i++)
        if (text_starts_with(symbol, marks[i]))
            link->runtime = "libstdc++";
}

/* What a front end recorded; or else, for IR and objects from elsewhere, what the symbols show. */
static void find_runtime(Link *link) {
    for (size_t i = 0; i < link->count && !link->runtime; i++)
        link->runtime = link->host->module_property(link->modules[i], PROPERTY_RUNTIME);
    if (link->runtime)
        return;
    for (size_t i = 0; i < link->files.count; i++)
        shim_each_undefined(link->files.items[i], note_undefined, link);
}

static bool is_for_compiler_only(const char *flag) {
    return text_starts_with(flag, "-std=");
}

static const char **image_command(Link *link) {
    const MtlcHost *host = link->host;
    Strings words = driver_begin(host, &link->pool);
    find_runtime(link);
    if (link->runtime) {
        VEC_PUSH(words, "--driver-mode=g++");
        VEC_PUSH(words, pool_printf(&link->pool, "-stdlib=%s", link->runtime));
    }
    VEC_PUSH(words, "-fuse-ld=lld");
    if (link->listing) {
        VEC_PUSH(words, "-Xlinker");
        VEC_PUSH(words, pool_printf(&link->pool, "--dependency-file=%s", link->listing));
    }
    if (flags_product(host) == PRODUCT_SHARED_LIBRARY)
        VEC_PUSH(words, "-shared");
    if (host->option_bool(host, "static") &&
        (for_windows(host) || flags_product(host) == PRODUCT_PROGRAM))
        VEC_PUSH(words, "-static");
    if (for_windows(host))
        VEC_PUSH(words, "-Wl,--no-insert-timestamp");
    /* Code that is not position independent cannot go in the default kind of program. */
    if (!flags_position_independent(host))
        VEC_PUSH(words, "-no-pie");
    VEC_PUSH(words, "-o");
    VEC_PUSH(words, link->result);
    for (size_t i = 0; i < link->files.count; i++)
        VEC_PUSH(words, link->files.items[i]);
    driver_add_flags(host, &words, is_for_compiler_only);
    return driver_command(host, &link->pool, &words, false);
}

static const char **object_command(Link *link) {
    if (for_windows(link->host)) {
        link->host->error(link->host, "lld cannot join COFF objects into one; put 'merge' before "
                                      "the emitter, and give no objects as inputs");
        return NULL;
    }
    Strings words = {0};
    VEC_PUSH(words, LLD);
    VEC_PUSH(words, "-r");
    if (link->listing)
        VEC_PUSH(words, pool_printf(&link->pool, "--dependency-file=%s", link->listing));
    VEC_PUSH(words, "-o");
    VEC_PUSH(words, link->result);
    for (size_t i = 0; i < link->files.count; i++)
        VEC_PUSH(words, link->files.items[i]);
    VEC_PUSH(words, NULL);
    return pool_adopt(&link->pool, words.items);
}

/* Passes on the linker's messages without the scratch folder, which will be gone. */
static bool run_linker(Link *link, const char *const *command) {
    const char *printed = "";
    int status = link->host->spawn(link->host, command, &printed);
    Buffer text = {0};
    for (const char *at = NULL; (at = strstr(printed, link->folder));
         printed = at + strlen(link->folder))
        buffer_add(&text, printed, (size_t)(at - printed));
    buffer_printf(&text, "%s", printed);
    if (status >= 0)
        link->host->relay(link->host, text.data, false);
    if (status > 0)
        link->host->error(link->host, "the linker failed");
    free(text.data);
    return status == 0;
}

static bool emit_result(Link *link, bool is_object) {
    const MtlcHost *host = link->host;
    Buffer file = {0};
    bool ok = buffer_read_file(&file, link->result, SIZE_MAX);
    LLVMMemoryBufferRef demoted = NULL;
    if (!ok)
        host->error(host, "cannot read what the linker wrote: %s", strerror(errno));
    else if (is_object)
        ok =
            ir_succeeded(host, shim_demote(file.data, file.size, ir_promoted_length, &demoted), "");
    if (ok)
        host->emit_saved(host, NULL,
                         demoted ? ir_buffer_bytes(demoted) : (MtlcBytes){file.data, file.size});
    if (demoted)
        LLVMDisposeMemoryBuffer(demoted);
    free(file.data);
    return ok;
}

static bool link_files(Link *link, bool is_object) {
    const MtlcHost *host = link->host;
    /* A DLL records its own name, so the scratch file bears the output's. */
    const char *name = path_base(host->setting(host, MTLC_SETTING_OUTPUT));
    if (for_windows(host) && !*path_extension(name))
        name = pool_printf(&link->pool, "%s.exe", name);
    link->result = host->scratch_path(host, name);
    if (!link->result)
        return false;
    link->folder = pool_printf(&link->pool, "%s/", path_directory(&link->pool, link->result));
    for (size_t i = 0; i < link->count; i++) {
        const char *file = module_file(link, link->modules[i]);
        if (!file)
            return false;
        VEC_PUSH(link->files, file);
    }
    if (!for_windows(host) && depend_flags_are_safe(host, &link->pool))
        link->listing = pool_printf(&link->pool, "%s.read", link->result);
    const char **command = is_object ? object_command(link) : image_command(link);
    if (!command || !run_linker(link, command))
        return false;
    if (link->listing)
        depend_on_link(host, &link->pool, command, link->listing);
    else
        host->impure(host);
    return emit_result(link, is_object);
}

static MtlcStatus link_join(const MtlcHost *host, MtlcModule *const *modules, size_t count) {
    bool is_object = flags_product(host) == PRODUCT_OBJECT;
    if (is_object && count == 1 && host->module_data(modules[0]))
        return MTLC_OK;
    Link link = {.host = host, .modules = modules, .count = count};
    bool ok = link_files(&link, is_object);
    free(link.files.items);
    pool_destroy(&link.pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "static",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Link the C and C++ runtimes into the program."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .shape = MTLC_MANY_TO_ONE,
    .name = "link",
    .summary = "Links a program, a shared library or one object with lld, by the output's name",
    .form_in = "object source",
    .form_out = "program",
    .options = options,
    .pure = true,
    .plan = link_plan,
    .check = link_check,
    .join = link_join,
};
