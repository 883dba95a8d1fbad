/* Links what a module calls from three libraries: mtlc's own ptx.ll, libclc for OpenCL, and the
 * toolkit's libdevice. Each is opened only if it may be needed, and only what is called is read. */
#include "lowering.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#define MAX_ROUNDS 4 /* the libraries call each other, but not this deep */

/* The built-ins that SPIR-V takes from libclc, and not from the driver. The back end rejects some
 * forms of each, and gives saturating conversions the wrong sign. */
static bool is_mistranslated(const char *symbol) {
    if (!text_starts_with(symbol, "_Z"))
        return false;
    const char *name = symbol + 2 + strspn(symbol + 2, "0123456789");
    return text_starts_with(name, "convert_") || text_starts_with(symbol, "_Z3any") ||
           text_starts_with(symbol, "_Z3all");
}

static bool calls_undefined(LLVMModuleRef ir, const char *prefix) {
    FOR_EACH_FUNCTION (function, ir)
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
            text_starts_with(ir_name(function), prefix) &&
            !text_starts_with(ir_name(function), "llvm."))
            return true;
    return false;
}

static LLVMModuleRef library_open(Lowering *lowering, const char *path) {
    LLVMMemoryBufferRef file = NULL;
    LLVMModuleRef library = NULL;
    char *why = NULL;
    lowering->host->depend(lowering->host, path);
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &why)) {
        lowering->host->error(lowering->host, "cannot read %s: %s", path, why);
        LLVMDisposeMessage(why);
    } else if (text_ends_with(path, ".ll")) {
        bool discards = LLVMContextShouldDiscardValueNames(lowering->context);
        LLVMContextSetDiscardValueNames(lowering->context, false);
        library = ir_parse(lowering->host, lowering->context, ir_buffer_bytes(file), path);
        LLVMContextSetDiscardValueNames(lowering->context, discards);
        LLVMDisposeMemoryBuffer(file);
    } else if (LLVMGetBitcodeModuleInContext2(lowering->context, file, &library)) {
        LLVMDisposeMemoryBuffer(file);
    }
    return library;
}

static void set_linkage_of_all(LLVMModuleRef ir, LLVMLinkage linkage, const Map *except) {
    Values globals = ir_globals(ir);
    for (size_t i = 0; i < globals.count; i++) {
        LLVMValueRef global = globals.items[i];
        if (!LLVMIsDeclaration(global) && !ir_is_local(global) &&
            !text_starts_with(ir_name(global), "llvm.") && map_get(except, global) == MAP_ABSENT)
            LLVMSetLinkage(global, linkage);
    }
    free(globals.items);
}

static bool library_link(Lowering *lowering, const char *path) {
    LLVMModuleRef library = library_open(lowering, path);
    if (!library)
        return false;
    Map own = {0};
    LLVMSetTarget(library, LLVMGetTarget(lowering->ir));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(lowering->ir));
    /* The linker takes these only on demand. */
    set_linkage_of_all(library, LLVMLinkOnceODRLinkage, &own);
    FOR_EACH_FUNCTION (function, library)
        if (!lowering->ptx && !LLVMIsDeclaration(function) && !is_mistranslated(ir_name(function)))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    Values globals = ir_globals(lowering->ir);
    for (size_t i = 0; i < globals.count; i++)
        if (!LLVMIsDeclaration(globals.items[i]))
            map_put(&own, globals.items[i], i);
    bool ok = !LLVMLinkModules2(lowering->ir, library);
    set_linkage_of_all(lowering->ir, LLVMInternalLinkage, &own);
    free(globals.items);
    free(own.slots);
    return ok;
}

/* libdevice asks how it is being compiled. LLVM would answer 0 to the questions of precision, and
 * so get approximate roots and quotients where nvcc gets exact ones. */
static void answer_reflection(Lowering *lowering) {
    LLVMValueRef reflect = LLVMGetNamedFunction(lowering->ir, "__nvvm_reflect");
    Values calls = reflect ? function_calls(reflect) : (Values){0};
    for (size_t i = 0; i < calls.count; i++) {
        const char *question = constant_text(LLVMGetOperand(calls.items[i], 0));
        if (question && text_starts_with(question, "__CUDA_PREC_"))
            gpu_replace(calls.items[i], LLVMConstInt(LLVMTypeOf(calls.items[i]), 1, 0));
    }
    free(calls.items);
}

static bool link_round(Lowering *lowering) {
    LLVMModuleRef ir = lowering->ir;
    const char *own = gpu_data_path(&lowering->pool, "ptx.ll");
    if (calls_undefined(ir, "_") && !library_link(lowering, own))
        return false;
    if (calls_undefined(ir, "_Z") && gpu_file_exists(lowering->host, LIBCLC) &&
        !library_link(lowering, LIBCLC))
        return false;
    /* libclc's copies between memories call the work-item functions. */
    if (calls_undefined(ir, "_Z") && !library_link(lowering, own))
        return false;
    if (!lowering->libdevice || !calls_undefined(ir, "__nv_"))
        return true;
    math_lower(lowering);
    if (!library_link(lowering, lowering->libdevice))
        return false;
    answer_reflection(lowering);
    return target_run_passes(lowering->host, ir, "nvvm-reflect");
}

/* Clang declares these as empty objects, and some uses take their address. */
static void define_index_variables(Lowering *lowering) {
    for (const char **name =
             pool_split(&lowering->pool, "threadIdx blockIdx blockDim gridDim", " ");
         *name; name++) {
        LLVMValueRef variable = LLVMGetNamedGlobal(lowering->ir, *name);
        if (variable && LLVMGetLinkage(variable) == LLVMExternalWeakLinkage) {
            LLVMSetInitializer(variable, LLVMConstNull(LLVMGlobalGetValueType(variable)));
            LLVMSetLinkage(variable, LLVMInternalLinkage);
        }
    }
}

static bool link_for_spirv(Lowering *lowering) {
    LLVMValueRef needed = NULL;
    FOR_EACH_FUNCTION (function, lowering->ir)
        if (LLVMIsDeclaration(function) && is_mistranslated(ir_name(function)))
            needed = function;
    if (needed && !gpu_file_exists(lowering->host, LIBCLC))
        return gpu_refuse(lowering->host, needed, "'%s' needs " LIBCLC_HINT,
                          gpu_source_name(&lowering->pool, needed));
    if (needed && !library_link(lowering, LIBCLC))
        return false;
    FOR_EACH_FUNCTION (function, lowering->ir) {
        if (!LLVMIsDeclaration(function) && LLVMGetFunctionCallConv(function) == LLVMCCallConv) {
            function_make_private(lowering, function);
            function_force_inline(function);
        }
    }
    math_lower(lowering);
    return true;
}

bool libraries_link(Lowering *lowering) {
    math_lower(lowering);
    atomics_define_opencl(lowering);
    if (!lowering->ptx)
        return link_for_spirv(lowering);
    define_index_variables(lowering);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        if (!link_round(lowering))
            return false;
        if (!math_lower(lowering))
            break;
    }
    return target_run_passes(lowering->host, lowering->ir, "globaldce");
}
