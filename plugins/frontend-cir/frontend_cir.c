/* frontend-cir: reads the text that `clang -emit-cir` prints, and lowers it to LLVM IR. */
#include "compiler.h"
#include "debug.h"
#include "flags.h"
#include "lower.h"
#include "target.h"

#include <llvm-c/Target.h>
#include <string.h>

/* The lowering needs a data layout, even in a pipeline that has no target. */
static bool set_target(const MtlcHost *host, LLVMModuleRef ir, const char *triple) {
    char *normal = LLVMNormalizeTargetTriple(triple);
    LLVMSetTarget(ir, *triple ? normal : "");
    LLVMDisposeMessage(normal);
    if (!target_adopt(host, ir))
        return false;
    if (!*LLVMGetTarget(ir))
        LLVMSetTarget(ir, LLVM_DEFAULT_TARGET_TRIPLE);
    LLVMTargetMachineRef machine = *LLVMGetDataLayoutStr(ir)
                                       ? NULL
                                       : target_machine_acquire(host, ir, LLVMCodeGenLevelDefault);
    if (machine) {
        LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
        LLVMSetModuleDataLayout(ir, layout);
        LLVMDisposeTargetData(layout);
        target_machine_release(machine);
    }
    return true;
}

static void record_runtime(const MtlcHost *host, Runtime runtime) {
    const char *chosen = flags_value(host, "-stdlib=");
    /* A module that either library would serve leaves the choice to the other inputs. */
    if (runtime == RUNTIME_NONE || (runtime == RUNTIME_ANY_CXX && !chosen && host->inputs(host)[1]))
        return;
    if (runtime != RUNTIME_ANY_CXX || !chosen)
        chosen = runtime == RUNTIME_LIBCXX ? "libc++" : "libstdc++";
    host->set_property(host, PROPERTY_RUNTIME, chosen);
}

static MtlcStatus lower_text(const MtlcHost *host, const char *name, const Buffer *text) {
    LowerOptions options = {
        .line_tables =
            host->setting(host, MTLC_SETTING_LOCATIONS) ||
            (host->option_bool(host, "line_tables") && !list_contains(host->flags(host), "-g0")),
        .variables = debug_wanted(host) == LLVMDWARFEmissionFull,
        .keep_no_inline = host->option_bool(host, "keep_no_inline"),
    };
    LLVMContextRef context = ir_context_create(host);
    LLVMContextSetDiscardValueNames(context, !host->setting(host, SETTING_SOURCE_LIKE));
    LLVMModuleRef ir = LLVMModuleCreateWithNameInContext(name, context);
    Cir *cir = cir_create(buffer_text(text), text->size);
    cir_declare_operations(cir);
    bool ok = cir_read(cir) && set_target(host, ir, cir_triple(cir)) &&
              cir_lower(cir, ir, options) && cir_verify(cir, ir);
    if (ok) {
        record_runtime(host, cir_runtime(cir));
    } else if (cir->error_at) {
        Buffer message = {0};
        cir_describe_error(cir, name, &message);
        host->relay(host, message.data, true);
        free(message.data);
    }
    cir_destroy(cir);
    if (!ok) {
        ir_destroy(ir);
        return MTLC_FAILED;
    }
    host->emit(host, NULL, ir);
    return MTLC_OK;
}

static MtlcStatus frontend_cir_check(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    if (!target || target_has_architecture(target, "x86_64") ||
        target_has_architecture(target, "aarch64"))
        return target_check_texts(host, ".cir .mlir", "module ", "cir.triple") ? MTLC_OK
                                                                               : MTLC_FAILED;
    host->error(host,
                "ClangIR is read only for x86-64 and AArch64, but this pipeline's target is %s",
                target);
    return MTLC_FAILED;
}

static MtlcStatus frontend_cir_run(const MtlcHost *host, MtlcModule *module) {
    const char *name = host->module_name(module), *path = name;
    Buffer text = {0}, label = {0};
    MtlcStatus status = MTLC_FAILED;
    buffer_printf(&label, "%s%s", name, compiler_takes(name) ? " (as CIR)" : "");
    /* Nothing tells which headers that clang reads. */
    if (compiler_takes(name))
        host->impure(host);
    if (compiler_takes(name) && !(path = compiler_run(host, name)))
        goto done;
    if (buffer_read_file(&text, path, INPUT_MAX_BYTES))
        status = lower_text(host, label.data, &text);
    else
        host->error(host, "cannot read the file: %s", buffer_read_error(&text, INPUT_MAX_BYTES));
done:
    free(text.data);
    free(label.data);
    return status;
}

static const MtlcOption options[] = {
    {.name = "clang",
     .type = MTLC_OPTION_PATH,
     .help = "A clang that was built with ClangIR, to run on C and C++ inputs."},
    {.name = "line_tables",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Turn source locations into line tables. The flag -g0 also turns this off."},
    {.name = "keep_no_inline",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Honour no_inline, which clang puts on every function at -O0."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "frontend-cir",
    .summary = "Reads ClangIR, the text that clang -emit-cir prints",
    .form_in = "source",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .check = frontend_cir_check,
    .run = frontend_cir_run,
};
