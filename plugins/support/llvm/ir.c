/* Contexts, diagnostics, reading and writing. */
#include "ir.h"

#include "shim.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

/* LLVM's parser recurses on nesting, with no limit of its own. */
#define MAX_NESTING 10000

static _Thread_local struct {
    jmp_buf *way_out;
    char reason[256];
} attempt;

const char *ir_attempt(void (*work)(void *context), void *context) {
    jmp_buf way_out;
    attempt.way_out = &way_out;
    *attempt.reason = '\0';
    if (setjmp(way_out) == 0)
        work(context);
    attempt.way_out = NULL;
    return *attempt.reason ? attempt.reason : NULL;
}

static void on_fatal_error(const char *reason) {
    if (attempt.way_out && *reason) {
        snprintf(attempt.reason, sizeof(attempt.reason), "%s", reason);
        longjmp(*attempt.way_out, 1);
    }
    /* LLVM would call exit(), which runs its destructors under the other threads. */
    fprintf(stderr, "LLVM fatal error: %s\n", reason);
    abort();
}

/* At load time, so that a host that can recover may put its own handler in place afterwards. */
__attribute__((constructor)) static void catch_fatal_errors(void) {
    LLVMInstallFatalErrorHandler(on_fatal_error);
}

static void initialize_once(void) {
    LLVMInitializeAllTargetInfos();
}

void ir_initialize(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_once);
}

static void on_diagnostic(LLVMDiagnosticInfoRef info, void *context) {
    const MtlcHost *host = context;
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
    if (!host || severity == LLVMDSRemark)
        return;
    char *text = LLVMGetDiagInfoDescription(info);
    char place[48] = "";
    if (shim_diagnostic_line(info))
        snprintf(place, sizeof(place), "at line %llu: ", shim_diagnostic_line(info));
    (severity == LLVMDSError ? host->error : host->warning)(host, "%s%s", place, text);
    LLVMDisposeMessage(text);
}

void ir_context_attach(LLVMContextRef context, const MtlcHost *host) {
    LLVMContextSetDiagnosticHandler(context, on_diagnostic, (void *)host);
}

LLVMContextRef ir_context_create(const MtlcHost *host) {
    ir_initialize();
    LLVMContextRef context = LLVMContextCreate();
    ir_context_attach(context, host);
    return context;
}

void ir_destroy(LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
}

LLVMModuleRef ir_parse(const MtlcHost *host, LLVMContextRef context, MtlcBytes bytes,
                       const char *name) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bytes.data, bytes.size, name, 0);
    LLVMModuleRef module = NULL;
    char *why = NULL;
    if (LLVMParseIRInContext2(context, buffer, &module, &why)) {
        /* With a name, LLVM's message has the place and a caret already. */
        if (*name)
            host->relay(host, why, true);
        else
            host->error(host, "cannot load the module%s", why);
        LLVMDisposeMessage(why);
    }
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

static bool has_local_names(LLVMModuleRef module) {
    FOR_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        for (LLVMValueRef param = LLVMGetFirstParam(function); param;
             param = LLVMGetNextParam(param))
            if (*ir_name(param))
                return true;
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (*ir_name(instruction))
                    return true;
    }
    return false;
}

/* Plain, or in Apple's wrapper. */
static bool is_bitcode(MtlcBytes bytes) {
    return text_starts_with(bytes.data, "BC\xc0\xde") ||
           text_starts_with(bytes.data, "\xde\xc0\x17\x0b");
}

LLVMModuleRef ir_load(const MtlcHost *host, MtlcBytes bytes, const char *name) {
    if (!is_bitcode(bytes) && !source_check_nesting(host, bytes, ";", MAX_NESTING))
        return NULL;
    LLVMContextRef context = ir_context_create(host);
    LLVMModuleRef module = ir_parse(host, context, bytes, name);
    /* Passes spend several percent of their time naming values, which a nameless module can spare.
     */
    if (module)
        LLVMContextSetDiscardValueNames(context, !has_local_names(module));
    else
        LLVMContextDispose(context);
    return module;
}

MtlcBytes ir_buffer_bytes(LLVMMemoryBufferRef buffer) {
    return (MtlcBytes){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

void ir_emit_saved(const MtlcHost *host, const char *name, LLVMModuleRef module, bool text) {
    if (text) {
        char *printed = LLVMPrintModuleToString(module);
        host->emit_saved(host, name, (MtlcBytes){printed, strlen(printed)});
        LLVMDisposeMessage(printed);
    } else {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
        host->emit_saved(host, name, ir_buffer_bytes(bitcode));
        LLVMDisposeMemoryBuffer(bitcode);
    }
}

bool ir_verify(const MtlcHost *host, LLVMModuleRef module, const char *prefix) {
    char *why = NULL;
    bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &why);
    if (broken) {
        const char *where = "";
        FOR_EACH_FUNCTION (function, module)
            if (!*where && !LLVMIsDeclaration(function) &&
                LLVMVerifyFunction(function, LLVMReturnStatusAction))
                where = ir_name(function);
        host->error(host, "%sinvalid IR%s%s%s: %s", prefix, *where ? " in function '" : "", where,
                    *where ? "'" : "", why);
    }
    LLVMDisposeMessage(why);
    return !broken;
}

bool ir_succeeded(const MtlcHost *host, LLVMErrorRef error, const char *prefix) {
    if (!error)
        return true;
    char *why = LLVMGetErrorMessage(error);
    host->error(host, "%s%s", prefix, why);
    LLVMDisposeErrorMessage(why);
    return false;
}
