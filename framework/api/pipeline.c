/* The calls that compile a module, each as runs of pipelines.
 *
 * A module's own IR is optimized for x86-64. What the builder makes has no ABI built in, so a copy
 * without the triple serves AArch64 too. A GPU gets IR made afresh from the builder's record, since
 * vector code for a CPU does not suit it. */
#include "program.h"

#include <llvm-c/Core.h>
#include <string.h>

#define MAX_LEVEL 3
#define QUICK_EMITTER "api/x86-quick"
/* With both in place, the quick back end needs no target machine. */
#define X86_TRIPLE "x86_64-pc-linux-gnu"
#define X86_LAYOUT "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

static const struct {
    const char *optimizer, *effort;
} levels[MAX_LEVEL + 1] = {
    {NULL, "O0"},
    {"optimize-quick", "O1"},
    {"api/optimize-2", "O2"},
    {"api/optimize-3", "O3"},
};

static int clamp_level(int level) {
    return level < 0 ? 0 : level > MAX_LEVEL ? MAX_LEVEL : level;
}

static int emit_level(const Job *job, const MtlcModule *module) {
    int asked = clamp_level(job->context->level);
    return asked > module->level ? asked : module->level;
}

static Task llvm_task(Job *job, const char *pipeline, const Pair *params, LLVMModuleRef ir) {
    return (Task){loader_pipeline_path(&job->pool, pipeline), params, .form = "llvm", .data = ir};
}

static bool has_main(const MtlcModule *module) {
    LLVMValueRef entry = LLVMGetNamedFunction(module->ir, "main");
    return entry && !LLVMIsDeclaration(entry);
}

/* Runs a pipeline on the module's own IR, and gives its result. */
static void *run_in_place(Job *job, MtlcModule *module, const char *pipeline, const Pair *params) {
    if (!*LLVMGetTarget(module->ir) && !*LLVMGetDataLayoutStr(module->ir)) {
        LLVMSetTarget(module->ir, X86_TRIPLE);
        LLVMSetDataLayout(module->ir, X86_LAYOUT);
    }
    Task task = llvm_task(job, pipeline, params, module->ir);
    task.lent = true;
    task.shallow = module->program && text_equals(pipeline, QUICK_EMITTER);
    void *result = job_run(job, &task);
    module->ir = task.data;
    return result;
}

/* The same on a copy, which it uses up. */
static void *run_on(Job *job, LLVMModuleRef copy, const char *pipeline, const char *effort,
                    bool links) {
    const Pair params[] = {{"level", effort}, {0}};
    Task task = llvm_task(job, pipeline, params, copy);
    task.links = links;
    return copy ? job_run(job, &task) : NULL;
}

/* ---- Optimizing ----------------------------------------------------------------------------- */

static bool transform(Job *job, MtlcModule *module, const char *pipeline, const Pair *params) {
    LLVMModuleRef result = unit_own_ir(module) ? run_in_place(job, module, pipeline, params) : NULL;
    if (result)
        unit_replace_ir(module, result);
    return result;
}

static bool optimize(Job *job, MtlcModule *module, int level) {
    const MtlcContext *context = job->context;
    const Pair params[] = {
        {"whole_program", context->whole_program && has_main(module) ? "true" : "false"},
        {"explain", context->explain ? "true" : "false"},
        {"focus_file", context->explain && context->focus_file ? context->focus_file : ""},
        {0},
    };
    /* Kernels are optimized as they are emitted, when the GPU is known. */
    if (!module->for_gpu && !transform(job, module, levels[level].optimizer, params))
        return false;
    module->level = level > module->level ? level : module->level;
    return true;
}

int mtlc_optimize(MtlcContext *ctx, MtlcModule *module) {
    int level = ctx ? clamp_level(ctx->level) : 1;
    if (module && level == 0)
        return 1;
    Job job;
    job_begin(&job, ctx);
    return job_end(&job, unit_check(module) && optimize(&job, module, level));
}

static int counted(const Job *job, const char *name) {
    for (size_t i = 0; i < job->counts.count; i++)
        if (text_equals(job->counts.items[i].name, name))
            return (int)job->counts.items[i].amount;
    return 0;
}

int mtlc_apply_ml_opt(MtlcContext *ctx, MtlcModule *module, MtlcMlOptStats *stats) {
    Job job;
    job_begin(&job, ctx);
    bool ok = unit_check(module) && transform(&job, module, "api/ml", NULL);
    if (stats)
        *stats = (MtlcMlOptStats){.proposals = counted(&job, "proposals"),
                                  .validated = counted(&job, "validated"),
                                  .proven = counted(&job, "proven"),
                                  .rejected = counted(&job, "rejected"),
                                  .skipped = counted(&job, "skipped")};
    return job_end(&job, ok);
}

/* ---- Emitting ------------------------------------------------------------------------------- */

static bool check_for_cpu(const MtlcModule *module) {
    return !module->for_gpu ||
           diag_error(NOWHERE, "the module uses a GPU's indices, barriers or workgroup memory, so "
                               "it can only become PTX or SPIR-V");
}

MtlcBytes *pipeline_make_object(Job *job, MtlcModule *module) {
    if (!check_for_cpu(module))
        return NULL;
    int level = emit_level(job, module);
    const Pair params[] = {{"level", levels[level].effort}, {0}};
    const char *emitter = level <= 1 ? QUICK_EMITTER : "api/x86-llvm";
    /* A copy would take longer than the quick back end does, and that only reads the module. */
    if (level <= 1 && !module->foreign)
        return run_in_place(job, module, emitter, params);
    return run_on(job, unit_copy_ir(module, false), emitter, levels[level].effort, false);
}

static bool check_main(const MtlcModule *module) {
    return has_main(module) || diag_error(NOWHERE, "a program needs a function called 'main'");
}

static MtlcBytes *make_program(Job *job, MtlcModule *module) {
    MtlcBytes *object = check_main(module) ? pipeline_make_object(job, module) : NULL;
    Task task = {loader_pipeline_path(&job->pool, "api/x86-link"), .links = true, .form = "object",
                 .data = object, .lent = true};
    MtlcBytes *program = object ? job_run(job, &task) : NULL;
    free(task.data);
    return program;
}

static MtlcBytes *make_arm64(Job *job, MtlcModule *module) {
    return check_for_cpu(module) && check_main(module)
               ? run_on(job, unit_copy_ir(module, true), "api/arm64",
                        levels[emit_level(job, module)].effort, true)
               : NULL;
}

static MtlcBytes *make_kernels(Job *job, MtlcModule *module, MtlcArch arch) {
    LLVMModuleRef ir =
        module->program ? program_lower(module->program, true) : unit_copy_ir(module, true);
    if (ir)
        kernels_prepare(ir, arch, module->built);
    /* The shipped pipelines bear the architectures' names. */
    return run_on(job, ir, mtlc_arch_name(arch), emit_level(job, module) ? "O3" : "O0", false);
}

static MtlcBytes *make_ptx(Job *job, MtlcModule *module) {
    return make_kernels(job, module, MTLC_ARCH_PTX);
}

static MtlcBytes *make_spirv(Job *job, MtlcModule *module) {
    return make_kernels(job, module, MTLC_ARCH_SPIRV);
}

typedef MtlcBytes *Maker(Job *job, MtlcModule *module);

static int emit(MtlcContext *ctx, MtlcModule *module, Maker *make, const char *path) {
    Job job;
    job_begin(&job, ctx);
    MtlcBytes *bytes = NULL;
    if (!make)
        diag_error(NOWHERE, "the architecture is not one of MtlcArch");
    else if (!path || !*path)
        diag_error(NOWHERE, "the output's path is %s", path ? "empty" : "NULL");
    else if (unit_check(module))
        bytes = make(&job, module);
    bool ok = bytes && output_replace(path, *bytes, make == make_program || make == make_arm64);
    free(bytes);
    return job_end(&job, ok);
}

int mtlc_emit(MtlcContext *ctx, MtlcModule *module, MtlcArch arch, const char *path) {
    static Maker *const makers[] = {[MTLC_ARCH_X86_64] = pipeline_make_object,
                                    [MTLC_ARCH_ARM64] = make_arm64,
                                    [MTLC_ARCH_PTX] = make_ptx,
                                    [MTLC_ARCH_SPIRV] = make_spirv};
    return emit(ctx, module, (size_t)arch < COUNT_OF(makers) ? makers[arch] : NULL, path);
}

int mtlc_emit_object(MtlcContext *ctx, MtlcModule *module, const char *path) {
    return mtlc_emit(ctx, module, MTLC_ARCH_X86_64, path);
}

int mtlc_build_executable(MtlcContext *ctx, MtlcModule *module, const char *output_path) {
    return emit(ctx, module, make_program, output_path);
}

/* ---- Any pipeline --------------------------------------------------------------------------- */

static bool read_params(Job *job, const char *const *params, Pairs *pairs) {
    for (; params && *params; params++) {
        int length = (int)strcspn(*params, "=");
        if (length == 0 || !(*params)[length])
            return diag_error(NOWHERE, "a param must be NAME=VALUE, not '%s'", *params);
        VEC_PUSH(*pairs,
                 (Pair){pool_printf(&job->pool, "%.*s", length, *params), *params + length + 1});
    }
    return true;
}

static bool run_pipeline(Job *job, MtlcModule *module, Request *request) {
    LLVMModuleRef copy = NULL, result = NULL;
    if (!request->pipeline)
        return diag_error(NOWHERE, "the pipeline is NULL");
    if (module && !(unit_check(module) && (copy = unit_copy_ir(module, true))))
        return false;
    if (!job_run_request(job, request, copy, &result))
        return false;
    if (module && result) {
        /* The pipeline may have given the module another meaning, or a target of its own. */
        mtlc_builder_destroy(module->program);
        module->program = NULL;
        module->portable &= !*LLVMGetTarget(result);
        unit_replace_ir(module, result);
    }
    return true;
}

int mtlc_run_pipeline(MtlcContext *ctx, MtlcModule *module, const char *pipeline,
                      const char *const *params, const char *output) {
    Job job;
    job_begin(&job, ctx);
    Request request = {.pipeline = pipeline, .output = output};
    bool ok = read_params(&job, params, &request.params) && run_pipeline(&job, module, &request);
    job_request_destroy(&request);
    return job_end(&job, ok);
}
