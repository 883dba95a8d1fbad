/* emit-spirv: a SPIR-V module for OpenCL. Nothing is written that SPIRV-Tools' validator rejects.
 */
#include "spirv.h"

#include <llvm-c/DebugInfo.h>
#include <pthread.h>
#include <spirv-tools/libspirv.h>
#include <string.h>

/* What must be known of a module before the back end changes it. */
typedef struct {
    Strings refusals; /* each function that is only declared, and then how to refuse it */
    bool computes_in_half;
    unsigned opencl;
} Survey;

static bool wants_text(const MtlcHost *host) {
    return host->option_bool(host, "text") ||
           text_equals(host->setting(host, MTLC_SETTING_ENDING), ".spvasm");
}

static MtlcStatus emit_spirv_plan(const MtlcHost *host) {
    if (wants_text(host))
        host->set_form_out(host, "assembly");
    return gpu_plan(host, SPIRV_TRIPLE)
               ? host->settle(host, SETTING_OPENCL, host->option_string(host, "opencl"))
               : MTLC_FAILED;
}

/* The validator's rules for OpenCL 1.2 allow no extension, and later SPIR-V is one. */
static spv_target_env environment(int minor_version, bool is_plain_opencl_1_2) {
    static const spv_target_env universal[] = {
        SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2, SPV_ENV_UNIVERSAL_1_3,
        SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5, SPV_ENV_UNIVERSAL_1_6};
    return minor_version == 0 && is_plain_opencl_1_2 ? SPV_ENV_OPENCL_1_2
                                                     : universal[minor_version];
}

/* Only the back end knows which functions are OpenCL's, and it changes the module as it goes. So
 * the refusal of each is worded beforehand. */
static Strings word_refusals(Pool *pool, LLVMModuleRef ir) {
    Strings pairs = {0};
    FOR_EACH_FUNCTION (function, ir) {
        if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
            continue;
        VEC_PUSH(pairs, pool_printf(pool, "%s", ir_name(function)));
        VEC_PUSH(pairs, pool_printf(pool, "%s: '%s'", gpu_place(pool, function),
                                    gpu_source_name(pool, function)));
    }
    pool_adopt(pool, pairs.items);
    return pairs;
}

static bool check_imports(const MtlcHost *host, const Binary *binary, const Strings *refusals) {
    for (size_t i = 0; i < refusals->count; i += 2) {
        if (list_contains(binary->imports.items, refusals->items[i])) {
            host->error(host, "%s is not defined for the device, and SPIR-V has no such built-in",
                        refusals->items[i + 1]);
            return false;
        }
    }
    return true;
}

static bool validate_and_emit(const MtlcHost *host, MtlcBytes bytes, const Survey *survey) {
    Binary binary = spirv_repair(bytes, survey->computes_in_half);
    const uint32_t *words = binary.words.items;
    size_t count = binary.words.count;
    bytes = (MtlcBytes){(const char *)words, count * sizeof(*words)};
    spv_target_env env = environment(host->option_string(host, "version")[2] - '0',
                                     survey->opencl < 200 && !binary.needs_extension);
    spv_context context = spvContextCreate(env);
    spv_diagnostic why = NULL;
    spv_text text = NULL;
    bool ok = spvValidateBinary(context, words, count, &why) == SPV_SUCCESS;
    if (!ok)
        host->error(host, "this module has no valid form in %s: %s", spvTargetEnvDescription(env),
                    why ? why->error : "");
    ok = ok && check_imports(host, &binary, &survey->refusals);
    if (ok && wants_text(host)) {
        ok = spvBinaryToText(context, words, count,
                             SPV_BINARY_TO_TEXT_OPTION_INDENT |
                                 SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                             &text, NULL) == SPV_SUCCESS;
        bytes = ok ? (MtlcBytes){text->str, text->length} : bytes;
    }
    if (ok) {
        host->set_property(host, MTLC_PROPERTY_EXTENSION, text ? ".spvasm" : ".spv");
        host->emit_saved(host, NULL, bytes);
    }
    spvTextDestroy(text);
    spvDiagnosticDestroy(why);
    spvContextDestroy(context);
    free(binary.words.items);
    free(binary.imports.items);
    return ok;
}

static MtlcStatus emit_spirv_run(const MtlcHost *host, MtlcModule *module) {
    /* The back end keeps some of its state in globals. */
    static pthread_mutex_t back_end = PTHREAD_MUTEX_INITIALIZER;
    LLVMModuleRef ir = host->module_data(module);
    if (!gpu_lower(host, ir) || !spirv_legalize(host, ir))
        return MTLC_FAILED;

    Pool pool = {0};
    const char *version = host->option_string(host, "version");
    Survey survey = {word_refusals(&pool, ir), spirv_computes_in_half(ir),
                     gpu_opencl_version(host, ir)};
    LLVMStripModuleDebugInfo(ir);
    pthread_mutex_lock(&back_end);
    /* At higher levels it runs passes that undo spirv_legalize. */
    LLVMMemoryBufferRef code =
        gpu_generate(host, ir, pool_printf(&pool, "spirv64v%s-unknown-unknown", version),
                     LLVMCodeGenLevelNone, false);
    pthread_mutex_unlock(&back_end);
    bool ok = code && validate_and_emit(host, ir_buffer_bytes(code), &survey);
    if (code)
        LLVMDisposeMemoryBuffer(code);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

static const MtlcOption options[] = {
    {.name = "version",
     .type = MTLC_OPTION_CHOICE,
     .choices = "1.0 1.1 1.2 1.3 1.4 1.5 1.6",
     .fallback = "1.0",
     .help = "The version of SPIR-V. OpenCL 1.2 is defined with 1.0, and every driver takes it."},
    {.name = "opencl",
     .type = MTLC_OPTION_CHOICE,
     .choices = "1.2 2.0 3.0",
     .fallback = "1.2",
     .help = "The version of OpenCL that the kernels may rely on, and the default for -cl-std."},
    {.name = "text",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Write what spirv-dis would. An output that ends in .spvasm asks for it too."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "emit-spirv",
    .summary = "Generates kernels for OpenCL: a validated SPIR-V module",
    .form_in = "llvm",
    .form_out = "binary",
    .options = options,
    .pure = true,
    .plan = emit_spirv_plan,
    .run = emit_spirv_run,
};
