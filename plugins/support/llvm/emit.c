#include "emit.h"

#include "flags.h"
#include "shim.h"

#include <string.h>

#define MAX_LOOP_ALIGNMENT 65536 /* as in clang */

/* Passes that only improve code. Leaving out any other could give a wrong program. */
#define OPTIONAL_PASSES                                                                            \
    "branch-folder break-false-deps canon-freeze consthoist dead-mi-elimination early-ifcvt "      \
    "early-machinelicm early-tailduplication expand-memcmp interleaved-access loop-reduce "        \
    "lrshrink machine-combiner machine-cp machine-cse machine-latecleanup machine-scheduler "      \
    "machine-sink machinelicm mergeicmps opt-phis partially-inline-libcalls peephole-opt "         \
    "post-RA-sched postmisched postra-machine-sink shrink-wrap stack-slot-coloring "               \
    "tailduplication x86-avoid-sfb x86-cf-opt x86-cmov-conversion x86-domain-reassignment "        \
    "x86-execution-domain-fix x86-fixup-bw-insts x86-fixup-leas x86-optimize-leas "                \
    "x86-partial-reduction"

static void add_name(void *names, const char *name) {
    VEC_PUSH(*(Strings *)names, name);
}

static bool check_known(const MtlcHost *host, const char *option, const char *what,
                        const char *name, const Strings *known) {
    for (size_t i = 0; i < known->count; i++)
        if (text_equals(known->items[i], name))
            return true;
    Pool pool = {0};
    host->option_error(host, option, "%s", text_unknown(&pool, what, name, known));
    pool_destroy(&pool);
    return false;
}

static bool check_target_name(const MtlcHost *host, bool is_feature, const char *name) {
    Strings known = {0};
    target_initialize(host->setting(host, MTLC_SETTING_TARGET));
    shim_each_target_name(host->setting(host, MTLC_SETTING_TARGET), is_feature, add_name, &known);
    bool ok = is_feature ? check_known(host, "features", "feature", name, &known)
                         : check_known(host, "cpu", "cpu", name, &known);
    free(known.items);
    return ok;
}

/* LLVM ends the process when a 32-bit processor meets a 64-bit triple. */
static bool check_cpu(const MtlcHost *host, const char *cpu) {
    if (!check_target_name(host, false, cpu))
        return false;
    if (!shim_cpu_fits(host->setting(host, MTLC_SETTING_TARGET), cpu)) {
        host->option_error(host, "cpu", "the cpu '%s' cannot run 64-bit code", cpu);
        return false;
    }
    return true;
}

static bool settle_cpu(const MtlcHost *host, Pool *pool, Buffer *features) {
    const char *cpu = host->option_string(host, "cpu");
    if (text_equals(cpu, "native")) {
        if (!target_matches(host->setting(host, MTLC_SETTING_TARGET), LLVM_HOST_TRIPLE)) {
            host->option_error(host, "cpu", "'native' is this machine, which is not the target");
            return false;
        }
        cpu = pool_adopt(pool, LLVMGetHostCPUName());
        buffer_printf(features, "%s", (char *)pool_adopt(pool, LLVMGetHostCPUFeatures()));
    }
    return !*cpu || (check_cpu(host, cpu) && host->settle(host, MTLC_SETTING_CPU, cpu) == MTLC_OK);
}

static bool settle_features(const MtlcHost *host, Pool *pool, Buffer *features) {
    for (const char *const *item = host->option_list(host, "features"); *item; item++) {
        for (const char **feature = pool_split(pool, *item, ", "); *feature; feature++) {
            bool has_sign = **feature == '+' || **feature == '-';
            if (!check_target_name(host, true, *feature + has_sign))
                return false;
            buffer_printf(features, "%s%s%s", features->size ? "," : "", has_sign ? "" : "+",
                          *feature);
        }
    }
    return !features->size || host->settle(host, MTLC_SETTING_FEATURES, features->data) == MTLC_OK;
}

static bool check_skips(const MtlcHost *host, Pool *pool) {
    Strings known = pool_split_strings(pool, OPTIONAL_PASSES, " ");
    for (const char *const *name = host->option_list(host, "skip"); *name; name++)
        if (!check_known(host, "skip", "optional pass", *name, &known))
            return false;
    return true;
}

MtlcStatus emit_plan(const MtlcHost *host, const char *architecture, const char *triple) {
    const char *named = host->setting(host, MTLC_SETTING_TARGET);
    if (named && architecture && target_has_architecture(named, architecture))
        triple = named;
    if (named && target_matches(named, triple))
        triple = named;
    if (host->option_bool(host, "assembly"))
        host->set_form_out(host, "assembly");

    Pool pool = {0};
    Buffer features = {0};
    bool ok = host->settle(host, MTLC_SETTING_TARGET, triple) == MTLC_OK &&
              settle_cpu(host, &pool, &features) && settle_features(host, &pool, &features) &&
              check_skips(host, &pool);
    free(features.data);
    pool_destroy(&pool);
    return ok ? MTLC_OK : MTLC_FAILED;
}

bool emit_lower_leftovers(const MtlcHost *host, LLVMModuleRef ir) {
    bool needed = false;
    FOR_EACH_FUNCTION (function, ir) {
        const char *name = LLVMGetIntrinsicID(function) ? ir_name(function) : "";
        if (text_starts_with(name, "llvm.coro.") || text_starts_with(name, "llvm.matrix."))
            needed |= LLVMGetFirstUse(function) != NULL;
    }
    return !needed ||
           target_run_passes(host, ir, "default<O0>,function(lower-matrix-intrinsics<minimal>)");
}

static bool keep_pass(void *skipped, const char *name, size_t length) {
    for (const char *const *skip = skipped; *skip; skip++)
        if (strlen(*skip) == length && memcmp(*skip, name, length) == 0)
            return false;
    return true;
}

static unsigned loop_alignment(const MtlcHost *host) {
    const char *flag = flags_value(host, "-falign-loops=");
    unsigned long bytes = strtoul(flag ? flag : host->option_string(host, "align_loops"), NULL, 10);
    return bytes <= MAX_LOOP_ALIGNMENT && (bytes & (bytes - 1)) == 0 ? (unsigned)bytes : 0;
}

LLVMMemoryBufferRef emit_generate(const MtlcHost *host, LLVMModuleRef ir, bool assembly) {
    ir_note_included_files(host, ir);
    LLVMCodeGenOptLevel level = (LLVMCodeGenOptLevel)(host->option_string(host, "level")[1] - '0');
    LLVMTargetMachineRef machine = target_machine_acquire(host, ir, level);
    LLVMMemoryBufferRef code = NULL;
    if (machine && emit_lower_leftovers(host, ir))
        code = shim_machine_emit(machine, ir, assembly, loop_alignment(host), keep_pass,
                                 (void *)host->option_list(host, "skip"));
    target_machine_release(machine);
    if (!code)
        host->error(host, "LLVM cannot generate code for %s", LLVMGetTarget(ir));
    return code;
}

MtlcStatus emit_run(const MtlcHost *host, MtlcModule *module) {
    LLVMModuleRef ir = host->module_data(module);
    if (!target_adopt(host, ir))
        return MTLC_FAILED;
    LLVMMemoryBufferRef code = emit_generate(host, ir, host->option_bool(host, "assembly"));
    if (!code)
        return MTLC_FAILED;
    host->emit_saved(host, NULL, ir_buffer_bytes(code));
    LLVMDisposeMemoryBuffer(code);
    return MTLC_OK;
}
