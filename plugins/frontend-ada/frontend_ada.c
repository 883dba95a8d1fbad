/* frontend-ada: all the Ada inputs, and the units that they need, to one LLVM module.
 *
 * GNAT checks and expands each unit, and a plugin takes GCC's GIMPLE out of it (gcc/). driver/ runs
 * those tools, and lower/ translates. For a verifier, models/ stands in for libgnat. */
#include "build.h"
#include "flags.h"
#include "lower.h"
#include "plain.h"
#include "runtime.h"
#include "target.h"

#include <string.h>

#define ADA_TARGET "x86_64-pc-linux-gnu"
#define LINE_FLAGS "-g1 -ggdb1 -gmlt -gline-tables-only"

static MtlcStatus frontend_ada_check(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    if (target && !target_matches(target, ADA_TARGET)) {
        host->error(host, "Ada is compiled for x86-64 Linux only, but this pipeline's target is %s",
                    target);
        return MTLC_FAILED;
    }
    return build_check(host) ? MTLC_OK : MTLC_FAILED;
}

static DebugLevel debug_level(const MtlcHost *host) {
    if (host->setting(host, SETTING_SOURCE_LIKE))
        return DEBUG_FULL;
    if (flags_switch(host, DEBUG_FLAGS, "-g0 -ggdb0", false))
        return flags_switch(host, LINE_FLAGS, "-g -g2 -g3 -ggdb", false) ? DEBUG_LINES : DEBUG_FULL;
    return host->setting(host, MTLC_SETTING_LOCATIONS) ? DEBUG_LOCATIONS : DEBUG_NONE;
}

static LowerOptions options_of(const MtlcHost *host, size_t ada_inputs) {
    const char *settled = host->setting(host, SETTING_LEVEL_FLAG), *level = flags_value(host, "-O");
    level = level ? level : settled ? settled + strlen("-O") : "2";
    bool alone = !host->inputs(host)[ada_inputs];
    return (LowerOptions){
        .debug = debug_level(host),
        .optimizing = !text_equals(level, "0") && !host->setting(host, SETTING_SOURCE_LIKE),
        .for_size = words_contain("s z", level),
        .closed = alone && text_equals(host->setting(host, "program"), "yes") &&
                  !flags_switch(host, "-rdynamic", "", false),
        .weak_main = !alone,
        .probing = flags_value(host, "-fstack-check") != NULL,
        .unchecked = flags_value(host, "-gnatp") != NULL,
        .verifying = host->setting(host, SETTING_EXTERNALIZE_STD) != NULL,
    };
}

static LLVMModuleRef module_create(const MtlcHost *host, const char *name) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    target_initialize(ADA_TARGET);
    LLVMModuleRef ir = LLVMModuleCreateWithNameInContext(name, ir_context_create(host));
    LLVMSetTarget(ir, target ? target : ADA_TARGET);
    LLVMTargetMachineRef machine = target_machine_acquire(host, ir, LLVMCodeGenLevelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(ir, layout);
    LLVMDisposeTargetData(layout);
    target_machine_release(machine);
    return ir;
}

/* NULL after an error. */
static LLVMModuleRef translate(const Build *build, const LowerOptions *options, const char *name) {
    Units units = {0};
    for (size_t i = 0; i < build->jobs.count; i++)
        if (build->jobs.items[i]->status == 0)
            VEC_PUSH(units, &build->jobs.items[i]->unit);
    LLVMModuleRef ir = module_create(build->host, name);
    bool ok = lower_program(build->host, options, &units, ir);
    free(units.items);
    if (!ok)
        ir_destroy(ir);
    return ok ? ir : NULL;
}

/* Each round brings in the parts of libgnat that the one before found missing. */
static LLVMModuleRef translate_for_verifier(Build *build, LowerOptions *options, const char *name) {
    Runtime runtime;
    LLVMModuleRef ir = NULL;
    bool ok = runtime_open(build, &runtime, options);
    options->closed = !options->weak_main && build->main;
    while (ok && (ir = translate(build, options, name)) && runtime_is_incomplete(&runtime)) {
        ir_destroy(ir);
        ir = NULL;
        ok = build_compile(build);
    }
    if (ir && !runtime_link(&runtime, ir)) {
        ir_destroy(ir);
        ir = NULL;
    }
    runtime_close(&runtime);
    return ir;
}

static bool add_inputs(Build *build, const Strings *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        const char *path = inputs->items[i];
        Job *job = build_add(build, path, ROLE_USER);
        if (job->named && text_equals(path_base(path), path_base(job->unit.source)) &&
            !text_equals(path, job->unit.source)) {
            build->host->error(build->host, "'%s' and '%s' hold the same unit", job->unit.source,
                               path);
            return false;
        }
        job->named = true;
    }
    return true;
}

static MtlcStatus frontend_ada_join(const MtlcHost *host, MtlcModule *const *modules,
                                    size_t count) {
    Strings inputs = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(inputs, host->module_name(modules[i]));
    LowerOptions options = options_of(host, count);
    Build build;
    bool ok = build_open(host, &build, &inputs);
    build.optimizing = options.optimizing;
    build.with_types = options.debug == DEBUG_FULL;
    if (options.verifying)
        VEC_PUSH(build.flags, "-gnata");
    ok = ok && add_inputs(&build, &inputs) && build_compile(&build) && build_bind(&build);
    if (ok && options.closed && !build.main && !flags_value(host, "-l")) {
        host->error(host,
                    "a program needs a main subprogram without parameters, and '%s' is none; "
                    "to compile it all the same, name an output that ends in .o",
                    host->module_name(modules[0]));
        ok = false;
    }
    for (size_t i = 0; i < build.jobs.count; i++)
        options.unchecked |= build.jobs.items[i]->suppresses;
    const char *name = host->module_name(modules[0]);
    LLVMModuleRef ir = !ok                 ? NULL
                       : options.verifying ? translate_for_verifier(&build, &options, name)
                                           : translate(&build, &options, name);
    if (ir) {
        host->count(host, "units", (int64_t)build.jobs.count - 1);
        host->set_property(host, PROPERTY_LIBRARIES, buffer_text(&build.libraries));
        host->emit(host, NULL, ir);
    }
    build_close(&build);
    free(inputs.items);
    return ir ? MTLC_OK : MTLC_FAILED;
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .shape = MTLC_MANY_TO_ONE,
    .name = "frontend-ada",
    .summary = "Compiles and binds Ada with GNAT, finding the units that the inputs need",
    .form_in = "source",
    .form_out = "llvm",
    .pure = true,
    .check = frontend_ada_check,
    .join = frontend_ada_join,
};
