/* lower-exceptions: an exception in flight becomes a global pointer. A throw sets it and returns.
 * After each call that can throw stands a test, which goes to the landing pad or returns in turn. A
 * landing pad clears the pointer, so that its cleanups run as ordinary code, and `resume` sets it
 * again. There is no flag beside it, since a verifier that merges paths would lose the tie between
 * the two.
 *
 * The stage knows no language's types: model.h says what a language's models supply. */
#include "exceptions.h"

#include <string.h>

/* Where a C++ exception starts. One that nobody would catch ends the program there. */
#define CXX_THROWS                                                                                 \
    "__cxa_throw __cxa_rethrow __mtlc_throw_again "                                                \
    "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE"
/* Those of a function that no longer hold once it can return early, with no result. */
#define LOST_ATTRIBUTES "noreturn memory willreturn speculatable"
#define LOST_RESULT_ATTRIBUTES "noundef nonnull dereferenceable range nofpclass"

typedef struct {
    Exceptions *exceptions;
    Editor *editor;
    LLVMValueRef function;
    LLVMBasicBlockRef exit; /* where an exception leaves the function; made on need */
} Body;

static LLVMValueRef load_exception(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    return LLVMBuildLoad2(editor->builder, editor->pointer, exceptions->in_flight, "exception");
}

static LLVMValueRef is_active(Exceptions *exceptions) {
    return LLVMBuildIsNotNull(exceptions->editor->builder, load_exception(exceptions), "");
}

/* With NULL, none is in flight. */
static void set_exception(Exceptions *exceptions, LLVMValueRef exception) {
    Editor *editor = exceptions->editor;
    LLVMBuildStore(editor->builder, exception ? exception : LLVMConstNull(editor->pointer),
                   exceptions->in_flight);
}

static LLVMValueRef take_exception(Exceptions *exceptions) {
    LLVMValueRef exception = load_exception(exceptions);
    set_exception(exceptions, NULL);
    return exception;
}

static void end_uncaught(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    edit_call(editor, "__mtlc_uncaught", editor->none, VALUES(take_exception(exceptions)));
    LLVMBuildUnreachable(editor->builder);
}

/* The builder stays where it is, at the end of a block. */
static LLVMBasicBlockRef exit_of(Body *body) {
    if (body->exit)
        return body->exit;
    Editor *editor = body->editor;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(editor->builder);
    body->exit = LLVMAppendBasicBlockInContext(editor->context, body->function, "unwind");
    LLVMPositionBuilderAtEnd(editor->builder, body->exit);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(body->function));
    if (function_is_outermost(body->function))
        end_uncaught(body->exceptions);
    else
        LLVMBuildRet(editor->builder, result == editor->none ? NULL : LLVMConstNull(result));
    LLVMPositionBuilderAtEnd(editor->builder, here);
    return body->exit;
}

static void forget_promises(LLVMValueRef owner) {
    edit_remove_attributes(owner, LLVMAttributeFunctionIndex, LOST_ATTRIBUTES);
    edit_remove_attributes(owner, LLVMAttributeReturnIndex, LOST_RESULT_ATTRIBUTES);
    unsigned count = LLVMIsAFunction(owner) ? LLVMCountParams(owner) : LLVMGetNumArgOperands(owner);
    for (unsigned i = 1; i <= count; i++)
        edit_remove_attributes(owner, i, "returned initializes");
}

static void add_to_count(Editor *editor, LLVMValueRef count, int amount) {
    if (!count)
        return;
    LLVMValueRef old = LLVMBuildLoad2(editor->builder, editor->i32, count, "");
    LLVMValueRef one = LLVMConstInt(editor->i32, 1, false);
    LLVMBuildStore(editor->builder,
                   LLVMBuildBinOp(editor->builder, amount > 0 ? LLVMAdd : LLVMSub, old, one, ""),
                   count);
}

/* Leaves the call at the end of its block, with the builder after it. Returns where it goes on. */
static LLVMBasicBlockRef end_block_with_call(Editor *editor, LLVMValueRef *call) {
    LLVMValueRef old = *call;
    if (!LLVMIsAInvokeInst(old))
        return edit_split_after(editor, old);
    LLVMBasicBlockRef next = LLVMGetNormalDest(old);
    edit_before(editor, old);
    *call = edit_call_like(editor, old, LLVMGetCalledFunctionType(old), LLVMGetCalledValue(old),
                           edit_arguments(editor, old), false);
    for (unsigned i = 1; i <= LLVMGetNumArgOperands(old); i++)
        edit_copy_attributes(old, i, *call, i);
    const char *name = pool_printf(&editor->pool, "%s", ir_name(old));
    edit_replace(old, *call);
    LLVMSetValueName2(*call, name, strlen(name));
    edit_after(editor, *call);
    return next;
}

static void end_if_nobody_catches(Exceptions *exceptions, LLVMValueRef call) {
    Editor *editor = exceptions->editor;
    edit_after(editor, call);
    LLVMValueRef found =
        edit_call(editor, "__mtlc_has_handler", editor->i32, VALUES(load_exception(exceptions)));
    LLVMValueRef nobody = LLVMBuildIsNull(editor->builder, found, "");
    LLVMBasicBlockRef caught = edit_split_after(editor, nobody);
    LLVMBasicBlockRef uncaught = edit_block(editor, "uncaught");
    LLVMBuildCondBr(editor->builder, nobody, uncaught, caught);
    LLVMPositionBuilderAtEnd(editor->builder, uncaught);
    plain_property(editor, PLAIN_CHECK, NULL, "exception", "the exception is caught");
    end_uncaught(exceptions);
}

static void lower_throwing_call(Body *body, LLVMValueRef call) {
    Exceptions *exceptions = body->exceptions;
    Editor *editor = body->editor;
    LLVMValueRef count = exceptions->counts_handlers ? handler_count(exceptions, call) : NULL;
    LLVMValueRef callee = ir_callee(call);
    bool is_tried = call_is_tried(call);
    bool always = edit_attribute(call, LLVMAttributeFunctionIndex, "noreturn") ||
                  (callee && ir_has_attribute(callee, "noreturn"));
    LLVMBasicBlockRef pad = LLVMIsAInvokeInst(call) ? LLVMGetUnwindDest(call) : NULL;
    edit_before(editor, call);
    add_to_count(editor, count, 1);
    LLVMBasicBlockRef next = end_block_with_call(editor, &call);
    forget_promises(call);
    LLVMSetTailCallKind(call, LLVMTailCallKindNone);
    add_to_count(editor, count, -1);
    if (is_tried) {
        LLVMBuildBr(editor->builder, next);
    } else if (always) {
        shim_block_forget_edge(next, LLVMGetInsertBlock(editor->builder));
        LLVMBuildBr(editor->builder, pad ? pad : exit_of(body));
    } else {
        LLVMValueRef active = is_active(exceptions);
        LLVMBuildCondBr(editor->builder, active, pad ? pad : exit_of(body), next);
    }
    if (function_is_origin(exceptions, callee) && !function_is_origin(exceptions, body->function))
        end_if_nobody_catches(exceptions, call);
}

static LLVMValueRef lower_quiet_invoke(Editor *editor, LLVMValueRef invoke) {
    shim_block_forget_edge(LLVMGetUnwindDest(invoke), LLVMGetInstructionParent(invoke));
    LLVMBasicBlockRef next = end_block_with_call(editor, &invoke);
    LLVMBuildBr(editor->builder, next);
    return invoke;
}

static void lower_pad(Body *body, LLVMValueRef pad) {
    Exceptions *exceptions = body->exceptions;
    Editor *editor = body->editor;
    edit_after(editor, pad);
    LLVMValueRef exception = load_exception(exceptions);
    LLVMValueRef selector = pad_select(exceptions, pad, exception);
    if (!LLVMIsCleanup(pad) && !pad_catches_all(pad)) {
        LLVMValueRef passes = LLVMBuildIsNull(editor->builder, selector, "");
        LLVMValueRef last = LLVMIsAInstruction(passes) ? passes : exception;
        LLVMBasicBlockRef taken = edit_split_after(editor, last);
        LLVMBuildCondBr(editor->builder, passes, exit_of(body), taken);
        LLVMPositionBuilderBefore(editor->builder, LLVMGetFirstInstruction(taken));
    }
    set_exception(exceptions, NULL);
    edit_replace_aggregate(editor, pad, edit_pair(editor, LLVMTypeOf(pad), exception, selector));
}

static void lower_resume(Body *body, LLVMValueRef resume) {
    Editor *editor = body->editor;
    edit_before(editor, resume);
    set_exception(body->exceptions, edit_member(editor, LLVMGetOperand(resume, 0), 0));
    LLVMBasicBlockRef block = LLVMGetInstructionParent(resume);
    LLVMInstructionEraseFromParent(resume);
    LLVMPositionBuilderAtEnd(editor->builder, block);
    LLVMBuildBr(editor->builder, exit_of(body));
}

/* The library would go on as if its callback had returned. */
static bool may_call_back(Exceptions *exceptions, LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    if (!exceptions->pointers_throw || !callee || !LLVMIsDeclaration(callee) ||
        !LLVMIsACallInst(call) || ir_has_attribute(callee, "noreturn"))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (function_throws(exceptions, LLVMGetOperand(call, i)) &&
            !function_is_outermost(LLVMGetOperand(call, i)))
            return true;
    return exceptions->library_calls_back && text_starts_with(ir_name(callee), "_Z");
}

static void watch_callback(Exceptions *exceptions, LLVMValueRef call) {
    Editor *editor = exceptions->editor;
    edit_after(editor, call);
    plain_property(editor, PLAIN_ASSERT, LLVMBuildNot(editor->builder, is_active(exceptions), ""),
                   "no-model",
                   pool_printf(&editor->pool, "no exception passes through %s",
                               edit_source_name(editor, ir_callee(call))));
}

static void lower_calls(Body *body) {
    LLVMValueRef *all = edit_instructions(body->editor, body->function), *at = all;
    while (*at)
        at++;
    /* Backwards, so that splitting a block moves each instruction once. */
    while (at-- != all) {
        LLVMValueRef call = *at;
        if (call_throws(body->exceptions, call)) {
            lower_throwing_call(body, call);
            continue;
        }
        if (LLVMIsAInvokeInst(call))
            call = lower_quiet_invoke(body->editor, call);
        if (may_call_back(body->exceptions, call))
            watch_callback(body->exceptions, call);
    }
}

/* Drops the blocks that nothing reaches, which the exit may be among. */
static void prune(Body *body) {
    LLVMBasicBlockRef exit = body->exit;
    shim_function_drop_unreachable(body->function);
    body->exit = NULL;
    FOR_EACH_BLOCK (block, body->function)
        if (block == exit)
            body->exit = exit;
}

static void lower_body(Exceptions *exceptions, LLVMValueRef function) {
    Editor *editor = exceptions->editor;
    Body body = {exceptions, editor, function, NULL};
    lower_calls(&body);
    if (!body.exit && !LLVMHasPersonalityFn(function))
        return;
    prune(&body);
    Values ends = {0};
    FOR_EACH_VALUE (instruction, edit_instructions(editor, function))
        if (LLVMIsALandingPadInst(instruction) || LLVMIsAResumeInst(instruction))
            VEC_PUSH(ends, instruction);
    FOR_EACH_VALUE (end, edit_list(editor, ends))
        (LLVMIsAResumeInst(end) ? lower_resume : lower_pad)(&body, end);
    LLVMSetPersonalityFn(function, NULL);
    edit_sweep(editor, function);
}

/* The two calls that model.h promises, and LLVM's numbers for types. */
static void define_primitives(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    LLVMValueRef unwind = edit_declared(editor, "__mtlc_unwind");
    if (unwind) {
        edit_redefine(editor, unwind);
        set_exception(exceptions, LLVMGetParam(unwind, 0));
        LLVMBuildRetVoid(editor->builder);
    }
    LLVMValueRef take = edit_declared(editor, "__mtlc_take_exception");
    if (take) {
        edit_redefine(editor, take);
        LLVMBuildRet(editor->builder, take_exception(exceptions));
    }
    LLVMValueRef has_handler = edit_declared(editor, "__mtlc_has_handler");
    if (has_handler)
        define_has_handler(exceptions, has_handler);
    FOR_EACH_VALUE (call, edit_calls_of(editor, edit_declared(editor, "llvm.eh.typeid.for.p0")))
        edit_replace(call, type_id(exceptions, LLVMGetOperand(call, 0)));
}

static bool is_usual_pad(Editor *editor, LLVMValueRef pad) {
    LLVMTypeRef members[] = {editor->pointer, editor->i32};
    return LLVMIsALandingPadInst(pad) &&
           LLVMTypeOf(pad) == LLVMStructTypeInContext(editor->context, members, 2, false);
}

/* An exception that the real run time threw would pass every handler by. */
static void refuse_real_throws(Editor *editor) {
    static const char *const names[] = {"__cxa_throw", "__cxa_rethrow", "_Unwind_RaiseException"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*edit_calls_of(editor, edit_declared(editor, names[i])))
            edit_refuse(editor, edit_declared(editor, names[i]),
                        "'%s' has no model here; for C++, run model-library first", names[i]);
    LLVMValueRef unwinder = edit_declared(editor, "pthread_exit");
    unwinder = unwinder ? unwinder : edit_declared(editor, "pthread_cancel");
    FOR_EACH_FUNCTION (function, editor->ir) {
        if (LLVMIsDeclaration(function) || !LLVMHasPersonalityFn(function))
            continue;
        if (unwinder && !edit_is_from_library(function))
            edit_refuse(editor, unwinder, "'%s' runs destructors, which has no model",
                        ir_name(unwinder));
        FOR_EACH_BLOCK (block, function) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
            if (LLVMIsAInvokeInst(end) && !is_usual_pad(editor, pad_of(end)))
                edit_refuse(editor, end, "only landing pads of the type { ptr, i32 } have a model");
        }
    }
}

/* Whether a virtual function that can throw stands beside one of the real library's. */
static bool library_calls_back(Exceptions *exceptions) {
    FOR_EACH_VARIABLE (table, exceptions->editor->ir) {
        LLVMValueRef groups = LLVMGetInitializer(table);
        if (!text_starts_with(ir_name(table), "_ZTV") || !groups || !LLVMIsAConstantStruct(groups))
            continue;
        LLVMValueRef slots = LLVMGetOperand(groups, 0);
        bool throws = false, is_shared = false;
        for (int i = 0; LLVMIsAConstantArray(slots) && i < LLVMGetNumOperands(slots); i++) {
            LLVMValueRef slot = LLVMGetOperand(slots, i);
            throws |= function_throws(exceptions, slot);
            is_shared |= LLVMIsAFunction(slot) && LLVMIsDeclaration(slot);
        }
        if (throws && is_shared)
            return true;
    }
    return false;
}

static void find_throwers(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    throwers_find(exceptions);
    exceptions->library_calls_back = library_calls_back(exceptions);
    bool is_cxx = false;
    for (const char **name = pool_split(&editor->pool, CXX_THROWS, " "); *name; name++)
        is_cxx |= edit_defined(editor, *name) != NULL;
    /* With no main, the handlers may be in other code. */
    if (!is_cxx || !edit_defined(editor, "main"))
        return;
    FOR_EACH_FUNCTION (function, editor->ir)
        exceptions->counts_handlers |=
            function_throws(exceptions, function) && function_is_outermost(function);
    for (const char **name = pool_split(&editor->pool, CXX_THROWS, " "); *name; name++)
        if (exceptions->counts_handlers && edit_defined(editor, *name))
            origins_add(exceptions, edit_defined(editor, *name));
}

static void settle_symbols(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    FOR_EACH_FUNCTION (function, editor->ir) {
        if (function_throws(exceptions, function) && !function_is_outermost(function))
            forget_promises(function);
        if (!LLVMIsDeclaration(function) &&
            words_contain("__mtlc_catches __mtlc_uncaught", ir_name(function)))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    if (plain_thread_starter(editor))
        FOR_EACH_VARIABLE (variable, editor->ir)
            if (text_starts_with(ir_name(variable), "__mtlc_exc_"))
                LLVMSetThreadLocal(variable, true);
    /* The caller of a module with no main has to look for itself. */
    if (exceptions->throwers.count && !edit_defined(editor, "main"))
        LLVMSetLinkage(exceptions->in_flight, LLVMExternalLinkage);
}

static MtlcStatus lower_exceptions_run(const MtlcHost *host, MtlcModule *module) {
    if (!target_adopt(host, host->module_data(module)))
        return MTLC_FAILED;
    Editor editor = editor_open(host, host->module_data(module));
    Exceptions exceptions = {.editor = &editor};
    plain_resolve_aliases(&editor);
    refuse_real_throws(&editor);
    if (editor.failed)
        return editor_close(&editor);
    exceptions.in_flight = state_variable(&exceptions, "in_flight", editor.pointer);
    if (edit_declared(&editor, "__mtlc_unwind"))
        find_throwers(&exceptions);
    FOR_EACH_VALUE (function, edit_functions(&editor))
        if (!LLVMIsDeclaration(function) &&
            (exceptions.throwers.count || LLVMHasPersonalityFn(function)))
            lower_body(&exceptions, function);
    define_primitives(&exceptions);
    settle_symbols(&exceptions);
    edit_run_passes(&editor, NULL, "globaldce");
    free(exceptions.throwers.slots);
    free(exceptions.origins.slots);
    free(exceptions.type_ids.slots);
    free(exceptions.list_index.slots);
    free(exceptions.lists.items);
    return editor_close(&editor);
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-exceptions",
    .summary = "Turns exceptions into global state, with a test after each call that can throw",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = lower_exceptions_run,
};
