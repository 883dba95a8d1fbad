/* emit-ptx: a self-contained PTX module, or through ptxas a cubin. */
#include "ptx.h"

#include <errno.h>
#include <string.h>

/* Drivers since CUDA 12.0 load it. */
#define DEFAULT_VERSION 80

/* The first PTX version that knows each architecture. Later ones need the newest. */
static const struct {
    const char *archs;
    unsigned version;
} first_versions[] = {
    {"sm_50 sm_52 sm_53 sm_60 sm_61 sm_62 sm_70", 60},
    {"sm_72", 61},
    {"sm_75", 63},
    {"sm_80", 70},
    {"sm_86", 71},
    {"sm_87", 74},
    {"sm_89 sm_90", 78},
    {"sm_90a", 80},
    {"sm_100 sm_100a sm_101 sm_101a", 86},
    {"sm_120 sm_120a", 87},
    {"sm_103 sm_103a sm_121 sm_121a", 88},
    {"sm_88 sm_110 sm_110a", 90},
};

static bool wants_cubin(const MtlcHost *host) {
    const char *format = host->option_string(host, "format");
    if (text_equals(format, "auto"))
        return text_equals(host->setting(host, MTLC_SETTING_ENDING), ".cubin");
    return text_equals(format, "cubin");
}

/* 0 after an error. */
static unsigned first_version(const MtlcHost *host, Pool *pool, const char *arch) {
    Buffer all = {0};
    unsigned version = 0;
    for (size_t i = 0; i < COUNT_OF(first_versions); i++) {
        buffer_printf(&all, "%s ", first_versions[i].archs);
        if (words_contain(first_versions[i].archs, arch))
            version = first_versions[i].version;
    }
    Strings known = pool_split_strings(pool, pool_adopt(pool, all.data), " ");
    if (!version)
        host->option_error(host, "arch", "%s", text_unknown(pool, "architecture", arch, &known));
    return version;
}

static bool settle_processor(const MtlcHost *host, Pool *pool) {
    const char *arch = host->option_string(host, "arch");
    const char *wanted = host->option_string(host, "ptx_version");
    if (!*arch)
        arch = host->setting(host, MTLC_SETTING_CPU) ? host->setting(host, MTLC_SETTING_CPU)
                                                     : PTX_DEFAULT_ARCH;
    unsigned first = first_version(host, pool, arch);
    unsigned version = first > DEFAULT_VERSION ? first : DEFAULT_VERSION;
    if (*wanted)
        version = (unsigned)((wanted[0] - '0') * 10 + wanted[2] - '0');
    if (version < first)
        host->option_error(host, "ptx_version", "%s needs PTX %u.%u or later", arch, first / 10,
                           first % 10);
    return first && version >= first && host->settle(host, MTLC_SETTING_CPU, arch) == MTLC_OK &&
           host->settle(host, MTLC_SETTING_FEATURES, pool_printf(pool, "+ptx%u", version)) ==
               MTLC_OK;
}

static MtlcStatus emit_ptx_plan(const MtlcHost *host) {
    Pool pool = {0};
    bool ok = gpu_plan(host, PTX_TRIPLE) && settle_processor(host, &pool);
    if (ok && wants_cubin(host)) {
        host->set_form_out(host, "binary");
        ok = cuda_toolkit_file(host, &pool, "bin/ptxas") != NULL;
        if (!ok)
            host->error(host, "only CUDA's ptxas can make a cubin, and it was not found; "
                              "write PTX, or " CUDA_TOOLKIT_HINT);
    }
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

/* The first inline assembly that came from source rather than from a library, or NULL. */
static LLVMValueRef find_user_assembly(LLVMModuleRef ir) {
    Values all = gpu_instructions(ir);
    LLVMValueRef found = NULL;
    for (size_t i = 0; i < all.count && !found; i++)
        if (LLVMIsACallInst(all.items[i]) && LLVMIsAInlineAsm(LLVMGetCalledValue(all.items[i])) &&
            gpu_is_user_code(all.items[i]))
            found = all.items[i];
    free(all.items);
    return found;
}

/* With no `cubin`, only checks. */
static bool assemble(const MtlcHost *host, const char *ptxas, MtlcBytes ptx, const char *blame,
                     Buffer *cubin) {
    const char *input = host->scratch_path(host, "module.ptx");
    const char *output = host->scratch_path(host, "module.cubin");
    if (!input || !output)
        return false;
    if (!file_create(input, ptx.data, ptx.size)) {
        host->error(host, "cannot write %s: %s", input, strerror(errno));
        return false;
    }
    const char *arch = host->setting(host, MTLC_SETTING_CPU), *said = "";
    const char *argv[] = {ptxas, "-arch", arch, cubin ? "-O3" : "-O0", input, "-o", output, NULL};
    host->depend(host, ptxas);
    int status = host->spawn(host, argv, &said);
    /* A toolkit that is too old or too new for the module cannot judge it. */
    if (!cubin && (strstr(said, "Unsupported .version") || strstr(said, "'gpu-name'")))
        return true;
    if (status > 0)
        host->error(host, "%sptxas rejects the module:\n%s", blame, said);
    if (status == 0 && cubin && !buffer_read_file(cubin, output, SIZE_MAX)) {
        host->error(host, "cannot read %s: %s", output, strerror(errno));
        return false;
    }
    return status == 0;
}

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef ir;
    LLVMMemoryBufferRef code;
} Generation;

static void run_back_end(void *context) {
    Generation *job = context;
    job->code = gpu_generate(job->host, job->ir, PTX_TRIPLE, LLVMCodeGenLevelAggressive, true);
}

/* Only the back end knows which intrinsics an architecture has, and it says so by a fatal error. */
static LLVMMemoryBufferRef generate(const MtlcHost *host, MtlcModule *module) {
    static const char unknown[] = "Cannot select: intrinsic %";
    Generation job = {.host = host, .ir = host->module_data(module)};
    const char *why = ir_attempt(run_back_end, &job);
    if (!why)
        return job.code;
    host->module_take(module);
    const char *name = text_starts_with(why, unknown) ? why + strlen(unknown) : "";
    unsigned id = LLVMLookupIntrinsicID(name, strcspn(name, "\n"));
    FOR_EACH_FUNCTION (function, job.ir) {
        if (id && LLVMGetIntrinsicID(function) == id && LLVMGetFirstUse(function)) {
            gpu_refuse(host, function, "'%s' needs a later 'arch' or 'ptx_version'",
                       ir_name(function));
            return NULL;
        }
    }
    host->error(host, "LLVM cannot generate PTX: %s", why);
    return NULL;
}

static MtlcStatus emit_ptx_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    unsigned version =
        strtoul(host->setting(host, MTLC_SETTING_FEATURES) + strlen("+ptx"), NULL, 10);
    if (!gpu_lower(host, ir) || (host->option_bool(host, "tune") && !ptx_tune(host, ir)) ||
        !ptx_check_limits(host, ir, version))
        return MTLC_FAILED;

    Pool pool = {0};
    Buffer cubin = {0};
    /* Only ptxas can tell whether the driver will take what the user wrote. */
    LLVMValueRef assembly = find_user_assembly(ir);
    const char *blame =
        assembly ? pool_printf(&pool, "%s: with inline assembly here, ", gpu_place(&pool, assembly))
                 : "";
    const char *ptxas = cuda_toolkit_file(host, &pool, "bin/ptxas");
    LLVMMemoryBufferRef code = generate(host, module);
    bool ok = code != NULL;
    if (ok && ptxas && (assembly || wants_cubin(host)))
        ok = assemble(host, ptxas, ir_buffer_bytes(code), blame, wants_cubin(host) ? &cubin : NULL);
    if (ok) {
        host->set_property(host, MTLC_PROPERTY_EXTENSION, cubin.data ? ".cubin" : ".ptx");
        host->emit_saved(host, NULL,
                         cubin.data ? (MtlcBytes){cubin.data, cubin.size} : ir_buffer_bytes(code));
    }
    if (code)
        LLVMDisposeMemoryBuffer(code);
    free(cubin.data);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "arch",
     .help =
         "The oldest GPU that is to run the code, such as sm_90. The default is " PTX_DEFAULT_ARCH
         "."},
    {.name = "ptx_version",
     .type = MTLC_OPTION_CHOICE,
     .choices = "6.0 6.1 6.2 6.3 6.4 6.5 7.0 7.1 7.2 7.3 7.4 7.5 7.6 7.7 7.8 8.0 8.1 8.2 8.3 8.4 "
                "8.5 8.6 8.7 8.8 9.0",
     .help = "A driver loads no PTX newer than itself. The default is 8.0, which came with CUDA "
             "12.0, or the first version that knows 'arch' if that is later."},
    {.name = "format",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto ptx cubin",
     .fallback = "auto",
     .help = "'auto' is a cubin, made by ptxas, if the output ends in .cubin, and PTX otherwise."},
    {.name = "tune",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Shape loops, branches, copies and addresses as nvcc does."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-ptx",
    .summary = "Generates kernels for NVIDIA GPUs: PTX, or a cubin",
    .form_in = "llvm",
    .form_out = "assembly",
    .options = options,
    .pure = true,
    .plan = emit_ptx_plan,
    .run = emit_ptx_run,
};
