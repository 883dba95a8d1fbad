/* What PTX cannot express, and the sizes that the driver will not load. */
#include "ptx.h"

#include <ctype.h>
#include <llvm-c/Target.h>
#include <string.h>

#define MAX_STATIC_SHARED (48 * 1024ULL)
#define MAX_CONSTANT (64 * 1024ULL)
#define FIRST_WITH_CLUSTERS 90
#define CLUSTER "nvvm.cluster_dim"
#define MAX_PARAMETERS 4352ULL
#define MAX_PARAMETERS_SINCE_8_1 32764ULL

/* Those that the back end can select or expand, beside those that both back ends know. */
#define INTRINSICS                                                                                 \
    "abs bitreverse bswap canonicalize ctlz cttz debugtrap fptosi fptoui frexp is ldexp masked "   \
    "maximum maximumnum minimum minimumnum nearbyint nvvm objectsize ptrmask readcyclecounter "    \
    "readsteadycounter roundeven sadd scmp smul sshl ssub stackrestore stacksave trap uadd ucmp "  \
    "umul ushl usub va_copy va_end va_start vector"

static bool is_identifier(const char *name) {
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '$')
            return false;
    return (isalpha((unsigned char)*name) ||
            (*name && name[1] && !isdigit((unsigned char)*name))) &&
           !text_equals(name, "WARP_SZ");
}

static unsigned long long size_of(LLVMModuleRef ir, LLVMTypeRef type) {
    return LLVMTypeIsSized(type) ? LLVMABISizeOfType(LLVMGetModuleDataLayout(ir), type) : 0;
}

/* Adds a variable's size to each kernel that reaches it. */
static void charge_kernels(LLVMValueRef variable, unsigned long long size, Map *totals) {
    Map seen = {0};
    Values pending = {0};
    VEC_PUSH(pending, variable);
    while (pending.count) {
        LLVMValueRef value = pending.items[--pending.count];
        if (LLVMIsAFunction(value)) {
            size_t total = map_get(totals, value);
            map_put(totals, value, (total == MAP_ABSENT ? 0 : total) + size);
        }
        for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAInstruction(user))
                user = ir_function_of(user);
            if (map_get(&seen, user) == MAP_ABSENT) {
                map_put(&seen, user, 0);
                VEC_PUSH(pending, user);
            }
        }
    }
    free(seen.slots);
    free(pending.items);
}

static unsigned long long parameter_bytes(LLVMModuleRef ir, LLVMValueRef kernel) {
    unsigned long long bytes = 0;
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMAttributeRef by_value =
            LLVMGetEnumAttributeAtIndex(kernel, i + 1, ir_attribute_kind("byval"));
        LLVMTypeRef type =
            by_value ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(LLVMGetParam(kernel, i));
        unsigned alignment = LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir), type);
        bytes = (bytes + alignment - 1) / alignment * alignment + size_of(ir, type);
    }
    return bytes;
}

static unsigned long arch_number(const MtlcHost *host) {
    return strtoul(host->setting(host, MTLC_SETTING_CPU) + strlen("sm_"), NULL, 10);
}

static bool check_kernel(const MtlcHost *host, LLVMValueRef kernel, size_t shared,
                         unsigned version) {
    unsigned long long parameters = parameter_bytes(LLVMGetGlobalParent(kernel), kernel);
    unsigned long long limit = version >= 81 ? MAX_PARAMETERS_SINCE_8_1 : MAX_PARAMETERS;
    if (parameters > limit)
        return gpu_refuse(host, kernel, "the parameters take %llu bytes, and PTX %u.%u allows %llu",
                          parameters, version / 10, version % 10, limit);
    /* LLVM would leave the size out. */
    if (arch_number(host) < FIRST_WITH_CLUSTERS &&
        LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex, CLUSTER, strlen(CLUSTER)))
        return gpu_refuse(host, kernel, "clusters need an 'arch' of sm_%d or later",
                          FIRST_WITH_CLUSTERS);
    if (shared != MAP_ABSENT && shared > MAX_STATIC_SHARED)
        return gpu_refuse(host, kernel,
                          "the kernel declares %zu bytes of shared memory, and PTX allows %llu; "
                          "ask for more at the launch",
                          shared, MAX_STATIC_SHARED);
    return true;
}

static bool check_globals(const MtlcHost *host, LLVMModuleRef ir, unsigned version) {
    Values globals = ir_globals(ir);
    Map shared = {0};
    unsigned long long constant = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(global));
        unsigned long long size = size_of(ir, LLVMGlobalGetValueType(global));
        if (space == SPACE_WORKGROUP && !LLVMIsDeclaration(global))
            charge_kernels(global, size, &shared);
        constant += space == SPACE_PTX_CONSTANT ? size : 0;
        if (constant > MAX_CONSTANT)
            ok = gpu_refuse(host, global,
                            "with '%s' the module has %llu bytes of constant memory, and PTX "
                            "allows %llu",
                            ir_name(global), constant, MAX_CONSTANT);
        else if (!ir_is_local(global) && !text_starts_with(ir_name(global), "llvm.") &&
                 !is_identifier(ir_name(global)))
            ok = gpu_refuse(host, global, "PTX does not allow the name '%s'", ir_name(global));
    }
    FOR_EACH_FUNCTION (function, ir)
        if (ok && gpu_is_kernel(function))
            ok = check_kernel(host, function, map_get(&shared, function), version);
    free(shared.slots);
    free(globals.items);
    return ok;
}

/* Clang checks its other built-ins against the architecture, but not these. */
static bool check_warp_functions(const MtlcHost *host, LLVMModuleRef ir) {
    const char *arch = host->setting(host, MTLC_SETTING_CPU);
    if (arch_number(host) < 70)
        return true;
    FOR_EACH_FUNCTION (function, ir) {
        const char *name = ir_name(function);
        if ((text_starts_with(name, "llvm.nvvm.shfl.") ||
             text_starts_with(name, "llvm.nvvm.vote.")) &&
            !strstr(name, ".sync") && LLVMGetFirstUse(function))
            return gpu_refuse(host, function, "%s has only the _sync forms of shuffles and votes",
                              arch);
    }
    return true;
}

bool ptx_check_limits(const MtlcHost *host, LLVMModuleRef ir, unsigned version) {
    return gpu_check_intrinsics(host, ir, INTRINSICS) && check_warp_functions(host, ir) &&
           check_globals(host, ir, version);
}
