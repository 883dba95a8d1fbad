/* measure: counts what is in IR, an object or a program, and passes it on unchanged.
 *
 * It runs nothing itself. It asks for a program to be timed, and mtlc-run does that when all
 * building is over, so this stage is pure and no timed run competes with a compilation. */
#include "flags.h"
#include "size.h"
#include "target.h"

#include <errno.h>
#include <jansson.h>
#include <mtlc/measure.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *metric;
    unsigned opcodes[4]; /* ends with 0 */
} kinds[] = {
    {"ir_calls", {LLVMCall, LLVMInvoke, LLVMCallBr}},
    {"ir_branches", {LLVMBr, LLVMSwitch, LLVMIndirectBr}},
    {"ir_loads", {LLVMLoad}},
    {"ir_stores", {LLVMStore}},
    {"ir_allocas", {LLVMAlloca}},
    {"ir_phis", {LLVMPHI}},
};

typedef struct {
    int64_t functions, blocks, instructions, vectors;
    int64_t of_kind[COUNT_OF(kinds)];
} Census;

static void census_add(Census *census, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef typed = opcode == LLVMStore ? LLVMGetOperand(instruction, 0) : instruction;
    LLVMTypeKind type = LLVMGetTypeKind(LLVMTypeOf(typed));
    census->instructions++;
    census->vectors += type == LLVMVectorTypeKind || type == LLVMScalableVectorTypeKind;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (const unsigned *listed = kinds[i].opcodes; *listed; listed++)
            census->of_kind[i] += *listed == (unsigned)opcode;
}

static void count_ir(const MtlcHost *host, LLVMModuleRef ir) {
    Census census = {0};
    FOR_EACH_FUNCTION (function, ir) {
        census.functions += !LLVMIsDeclaration(function);
        FOR_EACH_BLOCK (block, function) {
            census.blocks++;
            FOR_EACH_INSTRUCTION (instruction, block)
                census_add(&census, instruction);
        }
    }
    host->count(host, "ir_functions", census.functions);
    host->count(host, "ir_blocks", census.blocks);
    host->count(host, "ir_instructions", census.instructions);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        host->count(host, kinds[i].metric, census.of_kind[i]);
    host->count(host, "ir_vectors", census.vectors);
}

/* A name ending in * stands for all that start with the rest. */
static bool is_chosen(const MtlcHost *host, const char *name) {
    for (const char *const *wanted = host->option_list(host, "functions"); *wanted; wanted++)
        if (text_ends_with(*wanted, "*") ? strncmp(name, *wanted, strlen(*wanted) - 1) == 0
                                         : text_equals(name, *wanted))
            return true;
    return false;
}

static void keep_functions(const MtlcHost *host, LLVMModuleRef ir) {
    Pool pool = {0};
    FOR_EACH_FUNCTION (function, ir) {
        const char *name = ir_name(function);
        size_t promoted = ir_promoted_length(name, strlen(name));
        if (promoted)
            name = pool_printf(&pool, "%.*s", (int)promoted, name);
        if (LLVMIsDeclaration(function) ||
            LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage || !is_chosen(host, name))
            continue;
        /* Several files may each have a private function of this name. */
        size_t length = 0;
        const char *file = path_base(LLVMGetSourceFileName(ir, &length));
        if ((promoted || ir_is_local(function)) && host->inputs(host)[0] && host->inputs(host)[1])
            name = pool_printf(&pool, "%s in %s", name, file);
        char *text = LLVMPrintValueToString(function);
        host->set_property(host, pool_printf(&pool, MTLC_PROPERTY_FUNCTION "%s", name), text);
        LLVMDisposeMessage(text);
    }
    pool_destroy(&pool);
}

static bool count_sizes(const MtlcHost *host, bool known, Sizes *sizes) {
    if (known) {
        host->count(host, "code_bytes", (int64_t)sizes->text);
        host->count(host, "data_bytes", (int64_t)sizes->data);
        host->count(host, "unwind_bytes", (int64_t)sizes->unwind);
        host->count(host, "bss_bytes", (int64_t)sizes->zeros);
    }
    sizes_destroy(sizes);
    return known;
}

static bool wants_code(const MtlcHost *host) {
    const char *generate = host->option_string(host, "generate");
    return text_equals(generate, "auto") ? !host->setting(host, MTLC_SETTING_TARGET)
                                         : text_equals(generate, "true");
}

static MtlcStatus measure_ir(const MtlcHost *host, LLVMModuleRef ir) {
    count_ir(host, ir);
    if (*host->option_list(host, "functions"))
        keep_functions(host, ir);
    if (!wants_code(host))
        return MTLC_OK;
    Sizes sizes = {0};
    LLVMTargetMachineRef machine = target_machine_acquire(host, ir, LLVMCodeGenLevelDefault);
    bool known = count_sizes(host, machine && sizes_of_module(machine, ir, &sizes), &sizes);
    target_machine_release(machine);
    if (!known)
        host->warning(host, "no code size: LLVM cannot make an object for '%s'", LLVMGetTarget(ir));
    return MTLC_OK;
}

static json_t *option_json(const MtlcHost *host, const char *name) {
    json_t *list = json_array();
    for (const char *const *item = host->option_list(host, name); *item; item++)
        if (json_array_append_new(list, json_string(*item)) != 0)
            host->option_error(host, name, "'%s' must be UTF-8", name);
    return list;
}

static void ask_for_runs(const MtlcHost *host) {
    const char *target = host->setting(host, MTLC_SETTING_TARGET);
    if (!host->option_int(host, "repeats") || flags_product(host) != PRODUCT_PROGRAM)
        return;
    if (target && !*host->option_list(host, "runner") &&
        (target_is_windows(target) || !target_has_architecture(target, "x86_64"))) {
        host->warning(host, "the program is for %s, so it is not run; name a 'runner'", target);
        return;
    }
    json_t *request = json_pack(
        "{s:o, s:o, s:s, s:s, s:I, s:I, s:b}", "runner", option_json(host, "runner"), "arguments",
        option_json(host, "arguments"), "stdin", host->option_string(host, "stdin"), "directory",
        host->option_string(host, "directory"), "repeats",
        (json_int_t)host->option_int(host, "repeats"), "timeout",
        (json_int_t)host->option_int(host, "timeout"), "compare",
        host->option_bool(host, "compare"));
    char *text = json_dumps(request, JSON_COMPACT);
    if (text)
        host->set_property(host, MTLC_PROPERTY_RUN, text);
    else
        host->error(host, "the paths of 'stdin' and 'directory' must be UTF-8");
    free(text);
    json_decref(request);
}

static MtlcStatus measure_run(const MtlcHost *host, MtlcModule *module) {
    const char *form = host->module_form(module);
    if (text_equals(form, "llvm"))
        return measure_ir(host, host->module_data(module));
    Sizes sizes = {0};
    const MtlcBytes *bytes = host->module_data(module);
    if (!count_sizes(host, sizes_of_file(*bytes, &sizes), &sizes)) {
        host->error(host, "cannot read the %s's sections", form);
        return MTLC_FAILED;
    }
    if (text_equals(form, "program"))
        ask_for_runs(host);
    return MTLC_OK;
}

/* Programs run last of all, which would be a late time to learn of these. */
static MtlcStatus measure_check(const MtlcHost *host) {
    static const char *const paths[] = {"stdin", "directory"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *path = host->option_string(host, paths[i]);
        if (*path && access(path, R_OK) != 0) {
            host->option_error(host, paths[i], "cannot read '%s': %s", path, strerror(errno));
            return MTLC_FAILED;
        }
    }
    return MTLC_OK;
}

static const MtlcOption options[] = {
    {.name = "functions",
     .type = MTLC_OPTION_LIST,
     .help = "On IR: functions to show in the report's diff. A final * matches any ending."},
    {.name = "generate",
     .type = MTLC_OPTION_CHOICE,
     .choices = "auto true false",
     .fallback = "auto",
     .help = "On IR: generate code to learn its size. 'auto' does if the pipeline has no emitter."},
    {.name = "repeats",
     .type = MTLC_OPTION_INT,
     .fallback = "5",
     .min = 0,
     .max = 1000,
     .help = "On a program: timed runs, after one that is only checked. 0 does not run it."},
    {.name = "arguments", .type = MTLC_OPTION_LIST, .help = "The program's arguments."},
    {.name = "stdin", .type = MTLC_OPTION_PATH, .help = "A file for its standard input."},
    {.name = "directory",
     .type = MTLC_OPTION_PATH,
     .help = "The folder that it runs in. The default is the current one."},
    {.name = "runner",
     .type = MTLC_OPTION_LIST,
     .help = "A command that runs it, such as qemu-aarch64."},
    {.name = "timeout",
     .type = MTLC_OPTION_INT,
     .min = 0,
     .max = 1000000,
     .help = "Seconds for one run. The default is 100 times the control's time, and at least 10."},
    {.name = "compare",
     .type = MTLC_OPTION_BOOL,
     .fallback = "true",
     .help = "Compare what it prints with the control. Its exit code is compared either way."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "measure",
    .summary = "Measures IR counts, code size and run time, and passes the module on",
    .form_in = "llvm object program",
    .form_out = MTLC_FORM_SAME,
    .options = options,
    .pure = true,
    .check = measure_check,
    .run = measure_run,
};
