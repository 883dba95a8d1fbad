/* frontend-clang: C, C++, OpenCL C and CUDA to LLVM IR, with clang running in this process.
 *
 * The IR is what `clang -O2` hands its optimizer, unless the flags name another level. Clang runs
 * none of LLVM's passes here, so flags that need one are refused rather than ignored. */
#include "compile_shim.h"
#include "device.h"
#include "driver.h"
#include "flags.h"
#include "gpu.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* By prefix. */
static const struct {
    const char *flags, *reason;
} refusals[] = {
    {"-o --output", "name the output with mtlc-run's own -o, before '--'"},
    {"@", "response files are not read; list the flags, or put them in the pipeline's 'flags'"},
    {"-Rpass", "use the 'explain' option of 'opt'"},
    {"-ftime-report -ftime-trace", "use mtlc-run's own --time or --trace"},
    {"-mllvm -fpass-plugin -fplugin", "it would change LLVM for every stage in the process"},
    {"-fprofile-instr-gen -fprofile-generate -fprofile-instr-use -fprofile-use "
     "-fprofile-sample-use "
     "-fprofile-arcs -fcs-profile -fauto-profile -ftest-coverage --coverage -coverage "
     "-fmemory-profile -fsanitize-coverage",
     "it needs passes that only clang's own pipeline runs"},
    {"-gsplit-dwarf -fembed-bitcode -fbasic-block-sections -fno-integrated-as -no-integrated-as "
     "-fsjlj-exceptions -fstack-usage -fveclib -save-temps -fsave-optimization-record",
     "mtlc's emitters do not implement it"},
};

/* Sanitizers that are LLVM passes. The others are built into the IR or the link. */
#define PASS_SANITIZERS                                                                            \
    "address kernel-address hwaddress kernel-hwaddress memory kernel-memory thread dataflow type " \
    "numerical realtime bounds local-bounds kcfi fuzzer fuzzer-no-link alloc-token cfi"

static const char *flag_refusal(Pool *pool, const char *flag) {
    if (words_contain("-E -S -M -MM -fsyntax-only -emit-llvm -emit-ast --analyze -###", flag))
        return "the pipeline decides what is produced";
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        for (const char **prefix = pool_split(pool, refusals[i].flags, " "); *prefix; prefix++)
            if (text_starts_with(flag, *prefix))
                return refusals[i].reason;
    if (text_starts_with(flag, "-fsanitize="))
        for (const char **name = pool_split(pool, strchr(flag, '=') + 1, ","); *name; name++)
            if (words_contain(PASS_SANITIZERS, *name))
                return "it needs passes that only clang's own pipeline runs";
    return NULL;
}

static bool is_cxx_standard(const char *flag) {
    return text_starts_with(flag, "-std=") && strstr(flag, "++");
}

static bool is_c_standard(const char *flag) {
    return text_starts_with(flag, "-std=") && !strstr(flag, "++");
}

static bool is_cxx(const MtlcHost *host, const char *path) {
    const char *language = flags_language(host);
    if (language)
        return text_starts_with(language, "c++") || text_equals(language, "cuda");
    return words_contain(CXX_ENDINGS " .cu", path_extension(path));
}

/* The source is read as at -O0. The level is -O1 because -O0 forbids inlining, and drops the bodies
 * that headers offer for a library's functions. */
#define SOURCE_LIKE_FLAGS                                                                          \
    "-O1 -U__OPTIMIZE__ -D__NO_INLINE__ -Xclang=-disable-lifetime-markers "                        \
    "-D__NO_CTYPE -g -fstandalone-debug -fno-discard-value-names"

static const char *source_like_headers(Pool *pool) {
    Dl_info self = {.dli_fname = ""};
    dladdr((const void *)source_like_headers, &self);
    return pool_printf(pool, "-isystem%s/../../../share/mtlc/source-like",
                       path_directory(pool, self.dli_fname));
}

/* The `clang -cc1` command for a file, or NULL after an error. */
static const char **compile_command(const MtlcHost *host, Pool *pool, const char *path,
                                    Dialect dialect, bool trial) {
    if (!dialect_fits_target(host, dialect, path))
        return NULL;
    /* The cache serves all outputs alike, unless the stage asks for the name. */
    bool writes_rules =
        flags_value(host, "-M") || flags_value(host, "-Wp,") || flags_value(host, "--write-");
    const char *output = writes_rules ? host->setting(host, MTLC_SETTING_OUTPUT) : NULL;
    Strings words = driver_begin(host, pool);
    const char *level = host->setting(host, SETTING_LEVEL_FLAG);
    if (!level)
        level = host->setting(host, SETTING_SOURCE_LIKE) ? SOURCE_LIKE_FLAGS : "-O2";
    for (const char **flag = pool_split(pool, level, " "); *flag; flag++)
        VEC_PUSH(words, *flag);
    if (host->setting(host, SETTING_SOURCE_LIKE) && is_cxx(host, path))
        VEC_PUSH(words, source_like_headers(pool));
    /* A left shift in the IR does not say whether it may overflow. */
    if (host->setting(host, SETTING_VERIFY_ONLY)) {
        VEC_PUSH(words, "-fsanitize=shift-base");
        VEC_PUSH(words, "-fsanitize-trap=shift-base");
    }
    if (flags_product(host) == PRODUCT_SHARED_LIBRARY)
        VEC_PUSH(words, "-fPIC");
    /* Asking for remarks makes clang track source lines, without adding debug information. */
    if (host->setting(host, MTLC_SETTING_LOCATIONS))
        VEC_PUSH(words, "-Rpass=^$");
    bool for_device = dialect_add_flags(host, pool, dialect, &words);
    if (!for_device)
        driver_add_processor(host, pool, &words);
    /* One set of flags serves both languages, so -std applies only to its own. */
    driver_add_flags(host, &words, is_cxx(host, path) ? is_c_standard : is_cxx_standard);
    VEC_PUSH(words, "-Xclang=-disable-llvm-passes");
    VEC_PUSH(words, "-c");
    /* Nothing is written there, but -MD names its file and its rule after it. */
    if (output && flags_product(host) == PRODUCT_OBJECT) {
        VEC_PUSH(words, "-o");
        VEC_PUSH(words, output);
    }
    VEC_PUSH(words, *path == '-' || *path == '@' ? pool_printf(pool, "./%s", path) : path);

    const char **command = driver_command(host, pool, &words, trial);
    if (command && !(text_equals(command[1], "-cc1") &&
                     list_contains(command, for_device ? "-emit-llvm-bc" : "-emit-obj"))) {
        host->error(host, "'%s' is not C or C++ source", path);
        return NULL;
    }
    return command;
}

static const char *command_value(const char *const *command, const char *flag) {
    for (; *command; command++)
        if (text_equals(*command, flag))
            return command[1];
    return "";
}

static bool check_command(const MtlcHost *host, Pool *pool) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    const char *sample =
        flags_value(host, "-std=c++") || flags_value(host, "-std=gnu++") ? "a.cpp" : "a.c";
    for (const char *const *input = host->inputs(host); *input; input++)
        if (dialect_of(host, *input) != DIALECT_HOST)
            sample = *input;
    const char **command = compile_command(host, pool, sample, dialect_of(host, sample), true);
    if (command && target && !target_matches(command_value(command, "-triple"), target)) {
        host->error(host, "the flags select the target %s, but this pipeline's target is %s",
                    command_value(command, "-triple"), target);
        return false;
    }
    return command != NULL;
}

static MtlcStatus frontend_clang_check(const MtlcHost *host) {
    Pool pool = {0};
    const char *before = "";
    bool ok = true;
    for (const char *const *flag = host->flags(host); ok && *flag; before = *flag++) {
        const char *reason = text_equals(before, "-Xlinker") ? NULL : flag_refusal(&pool, *flag);
        if (reason)
            host->error(host, "cannot honour the flag '%s': %s", *flag, reason);
        ok = !reason;
    }
    for (const char *const *input = host->inputs(host); ok && *input; input++)
        ok = dialect_of(host, *input) == DIALECT_HOST ||
             dialect_fits_target(host, dialect_of(host, *input), *input);
    /* mtlc-cc has asked the driver already. */
    if (ok && *host->flags(host) && !host->setting(host, "flags_checked"))
        ok = check_command(host, &pool);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

/* By prefix: with these, clang prints or writes more than the host gets to see. */
#define SIDE_EFFECT_FLAGS                                                                          \
    "-v -H -MJ -Xclang -Xpreprocessor -Wp,-v -Wp,-H --verbose --trace-includes -fmodules "         \
    "-fimplicit-module-maps --serialize-diagnostics -serialize-diagnostics -gen- -save-stats "     \
    "-dependency-dot -fproc-stat-report -fdiagnostics-absolute-paths"

static MtlcStatus frontend_clang_plan(const MtlcHost *host) {
    Pool pool = {0};
    for (const char **prefix = pool_split(&pool, SIDE_EFFECT_FLAGS, " "); *prefix; prefix++)
        if (flags_value(host, *prefix))
            host->impure(host);
    pool_destroy(&pool);
    return MTLC_OK;
}

/* Clang would write make's rules in place, over whatever is there, and take a full disk for a fatal
 * error. So it writes them to memory, and the host puts them in place. */
typedef struct {
    const char *path; /* NULL if the command writes none */
    int fd;
} MakeRules;

static MakeRules rules_divert(Pool *pool, const char **command) {
    MakeRules rules = {NULL, -1};
    for (const char **word = command; *word && word[1]; word++) {
        if (!text_equals(*word, "-dependency-file"))
            continue;
        rules.path = *++word;
        rules.fd = rules.fd < 0 ? memfd_create("rules", MFD_CLOEXEC) : rules.fd;
        *word = pool_printf(pool, "/proc/self/fd/%d", rules.fd);
    }
    return rules;
}

static void rules_finish(const MtlcHost *host, MakeRules rules, bool wanted) {
    Buffer text = {0};
    if (wanted && rules.path && buffer_read_fd(&text, rules.fd, SIZE_MAX))
        host->write(host, rules.path, (MtlcBytes){text.data, text.size});
    if (rules.fd >= 0)
        close(rules.fd);
    free(text.data);
}

/* NULL after an error. */
static LLVMModuleRef compile(const MtlcHost *host, const char *path, Dialect dialect) {
    Dialect fallback = dialect_fallback(host, dialect);
    /* A pipe can be read only once. */
    if (fallback != dialect && !file_is_regular(path))
        dialect = fallback;
    Pool pool = {0};
    const char **command = compile_command(host, &pool, path, dialect, false);
    LLVMModuleRef ir = NULL;
    if (command) {
        MakeRules rules = rules_divert(&pool, command);
        target_initialize(command_value(command, "-triple"));
        LLVMContextRef context = ir_context_create(host);
        /* A first try's errors are dropped, since the second finds them again if they are real. */
        ir = shim_compile(host, command + 2, context, fallback != dialect);
        rules_finish(host, rules, ir != NULL);
        if (ir && dialect > DIALECT_OPENCL)
            cuda_follow_nvcc(ir);
        if (!ir)
            LLVMContextDispose(context);
    }
    pool_destroy(&pool);
    if (ir || !command || fallback == dialect)
        return ir;
    host->count(host, "retries", 1);
    return compile(host, path, fallback);
}

static MtlcStatus frontend_clang_run(const MtlcHost *host, MtlcModule *module) {
    const char *path = host->module_name(module);
    LLVMModuleRef ir = compile(host, path, dialect_of(host, path));
    if (!ir)
        return MTLC_FAILED;
    if (is_cxx(host, path)) {
        const char *library = flags_value(host, "-stdlib=");
        host->set_property(host, PROPERTY_RUNTIME, library ? library : "libstdc++");
    }
    host->set_property(host, PROPERTY_OPTNONE, "source");
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-clang",
    .summary = "Compiles C, C++, OpenCL C and CUDA with clang, using the flags after --",
    .form_in = "source",
    .form_out = "llvm",
    .pure = true,
    .plan = frontend_clang_plan,
    .check = frontend_clang_check,
    .run = frontend_clang_run,
};
