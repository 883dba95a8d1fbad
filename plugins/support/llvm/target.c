#include "target.h"

#include "flags.h"
#include "shim.h"

#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>
#include <string.h>

enum { ARCHITECTURE, VENDOR, SYSTEM, ENVIRONMENT };

/* A field of the normalised triple, without any version number; "" where it says nothing. */
static const char *triple_field(Pool *pool, const char *triple, int index) {
    static const char *const synonyms[][2] = {{"arm64", "aarch64"},
                                              {"amd64", "x86_64"},
                                              {"spir64", "spirv64"},
                                              {"unknown", ""},
                                              {"none", ""}};
    char *normal = LLVMNormalizeTargetTriple(triple);
    const char **fields = pool_split(pool, normal, "-");
    LLVMDisposeMessage(normal);
    for (int i = 0; i < index && *fields; i++)
        fields++;
    if (*fields && text_starts_with(*fields, "spirv64v"))
        return "spirv64";
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_equals(*fields, synonyms[i][0]))
            return synonyms[i][1];
    return *fields ? *fields : "";
}

static bool triple_field_is(const char *triple, int index, const char *value) {
    Pool pool = {0};
    bool equal = text_equals(triple_field(&pool, triple, index), value);
    pool_destroy(&pool);
    return equal;
}

bool target_has_architecture(const char *triple, const char *architecture) {
    return triple_field_is(triple, ARCHITECTURE, architecture);
}

bool target_is_windows(const char *triple) {
    return triple_field_is(triple, SYSTEM, "windows");
}

bool target_matches(const char *triple, const char *other) {
    Pool pool = {0};
    bool matches = target_is_windows(triple) == target_is_windows(other);
    for (int index = ARCHITECTURE; index <= ENVIRONMENT; index++) {
        const char *a = triple_field(&pool, triple, index), *b = triple_field(&pool, other, index);
        matches &= text_equals(a, b) || index == VENDOR || (index != ARCHITECTURE && (!*a || !*b));
    }
    pool_destroy(&pool);
    return matches;
}

static void initialize_x86(void) {
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
}

static void initialize_all(void) {
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
}

/* All the back ends together take a twentieth of a small compilation. */
void target_initialize(const char *triple) {
    static pthread_once_t x86 = PTHREAD_ONCE_INIT, all = PTHREAD_ONCE_INIT;
    ir_initialize();
    pthread_once(&x86, initialize_x86);
    if (*triple && !text_starts_with(triple, "x86_64"))
        pthread_once(&all, initialize_all);
}

static bool adopt_layout(const MtlcHost *host, LLVMModuleRef module) {
    LLVMTargetMachineRef machine = target_machine_acquire(host, module, LLVMCodeGenLevelDefault);
    if (!machine)
        return true;
    LLVMTargetDataRef data = LLVMCreateTargetDataLayout(machine);
    char *wanted = LLVMCopyStringRepOfTargetData(data);
    const char *own = LLVMGetDataLayoutStr(module);
    bool ok = !*own || text_equals(own, wanted) || shim_layouts_agree(own, wanted);
    if (!ok)
        host->error(host, "the module's data layout is '%s', but that of %s is '%s'", own,
                    LLVMGetTarget(module), wanted);
    else if (!text_equals(own, wanted))
        LLVMSetDataLayout(module, wanted);
    LLVMDisposeMessage(wanted);
    LLVMDisposeTargetData(data);
    target_machine_release(machine);
    return ok;
}

bool target_check_input(const MtlcHost *host, const char *input, const char *triple) {
    const char *wanted = host->setting(host, MTLC_SETTING_TARGET);
    if (!wanted || !*triple || text_equals(triple, wanted) || target_matches(triple, wanted))
        return true;
    host->error(host,
                "%s was made for %s, but this pipeline's target is %s; IR has its target's ABI "
                "built in, so compile it again from source",
                input, triple, wanted);
    return false;
}

static const char *stated_triple(Pool *pool, const char *path, const char *line, const char *key) {
    enum { START_BYTES = 1 << 16 };
    Buffer start = {0};
    buffer_read_start(&start, path, START_BYTES);
    const char *text = pool_adopt(pool, start.data) ? text_after_mark(start.data) : NULL;
    const char *found = text ? strstr(text, pool_printf(pool, "%s = \"", key)) : NULL;
    if (!found)
        return "";
    const char *before = memrchr(text, '\n', (size_t)(found - text));
    const char *triple = strchr(found, '"') + 1, *end = strchr(triple, '"');
    return end && text_starts_with(before ? before + 1 : text, line)
               ? pool_printf(pool, "%.*s", (int)(end - triple), triple)
               : "";
}

bool target_check_texts(const MtlcHost *host, const char *endings, const char *line,
                        const char *key) {
    bool ok = true;
    for (const char *const *input = host->inputs(host); ok && *input; input++) {
        Pool pool = {0};
        ok = !words_contain(endings, path_extension(*input)) ||
             target_check_input(host, *input, stated_triple(&pool, *input, line, key));
        pool_destroy(&pool);
    }
    return ok;
}

bool target_adopt(const MtlcHost *host, LLVMModuleRef module) {
    const char *wanted = host->setting(host, MTLC_SETTING_TARGET);
    if (!wanted)
        return true;
    if (!target_check_input(host, "the module", LLVMGetTarget(module)))
        return false;
    LLVMSetTarget(module, wanted);
    return adopt_layout(host, module);
}

/* A machine takes a millisecond or two to build its first subtarget, which is more than a small
 * module takes to compile. So machines are kept, and lent to one thread at a time. */
typedef struct {
    char *key;
    LLVMTargetMachineRef machine;
    bool lent;
} KeptMachine;

static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(KeptMachine) kept;

static LLVMTargetMachineRef kept_borrow(const char *key) {
    LLVMTargetMachineRef machine = NULL;
    pthread_mutex_lock(&kept_lock);
    for (size_t i = 0; i < kept.count && !machine; i++) {
        if (!kept.items[i].lent && text_equals(kept.items[i].key, key)) {
            kept.items[i].lent = true;
            machine = kept.items[i].machine;
        }
    }
    pthread_mutex_unlock(&kept_lock);
    return machine;
}

void target_machine_release(LLVMTargetMachineRef machine) {
    pthread_mutex_lock(&kept_lock);
    for (size_t i = 0; i < kept.count; i++)
        if (kept.items[i].machine == machine)
            kept.items[i].lent = false;
    pthread_mutex_unlock(&kept_lock);
}

/* A module flag's number, or -1. */
static long long module_flag(LLVMModuleRef module, const char *name) {
    LLVMMetadataRef flag = LLVMGetModuleFlag(module, name, strlen(name));
    LLVMValueRef value = NULL;
    if (flag) {
        LLVMContextRef context = LLVMGetModuleContext(module);
        LLVMGetMDNodeOperands(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &flag, 1)),
                              &value);
    }
    return value && LLVMIsAConstantInt(value) ? LLVMConstIntGetSExtValue(value) : -1;
}

static LLVMCodeModel code_model(LLVMModuleRef module) {
    static const LLVMCodeModel models[] = {LLVMCodeModelTiny, LLVMCodeModelSmall,
                                           LLVMCodeModelKernel, LLVMCodeModelMedium,
                                           LLVMCodeModelLarge};
    long long model = module_flag(module, "Code Model");
    return model >= 0 && model < (long long)COUNT_OF(models) ? models[model] : LLVMCodeModelDefault;
}

static const char *setting_or(const MtlcHost *host, const char *key, const char *fallback) {
    return host->setting(host, key) ? host->setting(host, key) : fallback;
}

/* The cc flags that act on code generation and leave no trace in the IR. */
static unsigned machine_switches(const MtlcHost *host) {
    static const struct {
        MachineSwitch bit;
        const char *on, *off;
    } switches[] = {
        {MACHINE_FUNCTION_SECTIONS, "-ffunction-sections", "-fno-function-sections"},
        {MACHINE_DATA_SECTIONS, "-fdata-sections", "-fno-data-sections"},
        {MACHINE_FUSE_FLOATS, "-ffp-contract=fast -ffast-math -Ofast -funsafe-math-optimizations",
         "-ffp-contract=on -ffp-contract=off -fno-fast-math"},
        {MACHINE_EMULATED_TLS, "-femulated-tls", "-fno-emulated-tls"},
        {MACHINE_NO_BSS, "-fno-zero-initialized-in-bss", "-fzero-initialized-in-bss"},
        {MACHINE_NO_ADDRSIG, "-fno-addrsig", "-faddrsig"},
        {MACHINE_STACK_SIZES, "-fstack-size-section", "-fno-stack-size-section"},
        {MACHINE_INTEL_SYNTAX, "-masm=intel", "-masm=att"},
    };
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (flags_switch(host, switches[i].on, switches[i].off, false))
            bits |= switches[i].bit;
    return bits;
}

LLVMTargetMachineRef target_machine_acquire(const MtlcHost *host, LLVMModuleRef module,
                                            LLVMCodeGenOptLevel level) {
    const char *triple = LLVMGetTarget(module);
    const char *cpu =
        setting_or(host, MTLC_SETTING_CPU, text_starts_with(triple, "x86_64") ? "x86-64" : "");
    const char *features = setting_or(host, MTLC_SETTING_FEATURES, "");
    bool is_gpu = text_starts_with(triple, "nvptx") || text_starts_with(triple, "spirv");
    bool pic =
        !is_gpu && (module_flag(module, "PIC Level") > 0 || flags_position_independent(host));
    LLVMCodeModel model = code_model(module);
    unsigned switches = machine_switches(host);

    Buffer key = {0};
    buffer_printf(&key, "%s %s %s %d %d %d %u", triple, cpu, features, (int)level, pic, (int)model,
                  switches);
    LLVMTargetMachineRef machine = kept_borrow(key.data);
    LLVMTargetRef target = NULL;
    target_initialize(triple);
    if (machine || LLVMGetTargetFromTriple(triple, &target, NULL)) {
        free(key.data);
        return machine;
    }
    machine = LLVMCreateTargetMachine(target, triple, cpu, features, level,
                                      pic ? LLVMRelocPIC : LLVMRelocStatic, model);
    shim_machine_configure(machine, switches);
    pthread_mutex_lock(&kept_lock);
    VEC_PUSH(kept, (KeptMachine){key.data, machine, true});
    pthread_mutex_unlock(&kept_lock);
    return machine;
}

bool target_run_passes(const MtlcHost *host, LLVMModuleRef module, const char *passes) {
    LLVMTargetMachineRef machine = target_machine_acquire(host, module, LLVMCodeGenLevelDefault);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, passes, machine, options);
    LLVMDisposePassBuilderOptions(options);
    target_machine_release(machine);
    return ir_succeeded(host, error, "");
}
