/* What a lowered module needs from libraries: our runtime, and libm. */
#include "lower.h"

#include "flags.h"
#include "target.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Linker.h>
#include <string.h>

__asm__(".pushsection .rodata\n.balign 16\n"
        "runtime_start: .incbin \"" RUNTIME_BITCODE "\"\n"
        "runtime_end:\n.popsection");
__attribute__((visibility("hidden"))) extern const char runtime_start[], runtime_end[];

LLVMValueRef runtime_declare(LLVMModuleRef ir, const char *name, LLVMTypeRef type) {
    LLVMValueRef function = LLVMGetNamedFunction(ir, name);
    return function ? function : LLVMAddFunction(ir, name, type);
}

/* cf.assert prints its message and aborts, which loses all output that is still in a buffer. */
static void flush_before_abort(LLVMModuleRef ir) {
    LLVMValueRef stop = LLVMGetNamedFunction(ir, "abort");
    if (!stop)
        return;
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
    LLVMTypeRef type = LLVMFunctionType(LLVMInt32TypeInContext(context), &pointer, 1, false);
    LLVMValueRef every_stream = LLVMConstNull(pointer);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    for (LLVMUseRef use = LLVMGetFirstUse(stop); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
        LLVMValueRef before = call ? LLVMGetPreviousInstruction(call) : NULL;
        if (!before || !LLVMIsACallInst(before) ||
            !text_equals(ir_name(LLVMGetCalledValue(before)), "puts"))
            continue;
        LLVMPositionBuilderBefore(builder, call);
        LLVMBuildCall2(builder, type, runtime_declare(ir, "fflush", type), &every_stream, 1, "");
    }
    LLVMDisposeBuilder(builder);
}

static bool is_bfloat(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

static bool computes_bfloat(LLVMModuleRef ir) {
    FOR_EACH_FUNCTION (function, ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (is_bfloat(LLVMTypeOf(instruction)))
                    return true;
    return false;
}

/* No call to these shows until code is generated, so they must be kept though nothing uses them. */
static const char *const roundings[] = {"__truncsfbf2", "__truncdfbf2", NULL};

static void ask_for_roundings(LLVMModuleRef ir, LLVMModuleRef runtime) {
    for (const char *const *name = roundings; *name; name++) {
        LLVMValueRef function = LLVMGetNamedFunction(runtime, *name);
        LLVMSetLinkage(function, LLVMWeakAnyLinkage);
        runtime_declare(ir, *name, LLVMGlobalGetValueType(function));
    }
}

/* The names of the runtime's functions that the module declares. One that it declares with another
 * type is some other function, and the runtime's own is put out of the linker's sight. */
static Strings find_wanted(LLVMModuleRef ir, LLVMModuleRef runtime, Pool *pool) {
    Strings names = {0};
    FOR_EACH_FUNCTION (offered, runtime) {
        if (LLVMIsDeclaration(offered) || ir_is_local(offered))
            continue;
        const char *name = ir_name(offered);
        LLVMValueRef own = ir_find_global(ir, name, strlen(name));
        if (!own)
            continue;
        if (LLVMIsDeclaration(own) &&
            LLVMGlobalGetValueType(own) == LLVMGlobalGetValueType(offered))
            VEC_PUSH(names, pool_printf(pool, "%s", name));
        else
            LLVMSetLinkage(offered, LLVMInternalLinkage);
    }
    pool_adopt(pool, names.items);
    return names;
}

static bool link_wanted(const MtlcHost *host, LLVMModuleRef ir) {
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        runtime_start, (uintptr_t)runtime_end - (uintptr_t)runtime_start, "runtime", false);
    LLVMModuleRef runtime = NULL;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(ir), bitcode, &runtime)) {
        host->error(host, "cannot load the MLIR runtime");
        return false;
    }
    LLVMSetTarget(runtime, LLVMGetTarget(ir));
    LLVMSetDataLayout(runtime, LLVMGetDataLayoutStr(ir));
    if (computes_bfloat(ir))
        ask_for_roundings(ir, runtime);

    Pool pool = {0};
    Strings names = find_wanted(ir, runtime, &pool);
    bool ok = !LLVMLinkModules2(ir, runtime);
    /* On Windows, only a comdat lets several objects define the same function. */
    for (size_t i = 0; ok && target_is_windows(LLVMGetTarget(ir)) && i < names.count; i++)
        LLVMSetComdat(LLVMGetNamedFunction(ir, names.items[i]),
                      LLVMGetOrInsertComdat(ir, names.items[i]));
    pool_destroy(&pool);
    return ok;
}

/* The note stays with the code through merge, split and object files, and lld acts on it. */
static void depend_on_library(LLVMModuleRef ir, const char *name) {
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMMetadataRef text = LLVMMDStringInContext2(context, name, strlen(name));
    LLVMAddNamedMetadataOperand(
        ir, "llvm.dependent-libraries",
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &text, 1)));
}

bool runtime_link(const MtlcHost *host, LLVMModuleRef ir) {
    if (flags_switch(host, "-nostdlib -nodefaultlibs -ffreestanding", "", false))
        return true;
    flush_before_abort(ir);
    if (strstr(LLVMGetTarget(ir), "-linux"))
        depend_on_library(ir, "m");
    return link_wanted(host, ir);
}
