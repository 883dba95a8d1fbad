/* lower-startup: what the C run time does around main becomes calls that a verifier can see.
 * __mtlc_start runs the constructors. __mtlc_finish runs the exit handlers and then the
 * destructors, both when main returns and on exit.
 *
 * In a module with no main, each function that others can call runs __mtlc_start first, which then
 * acts only once and leaves __mtlc_finish to the C library's atexit. */
#include "speak.h"

#include <string.h>

PLAIN_EMBED(exit_models, MODELS_BITCODE)

#define MODELLED_REGISTRARS "__cxa_atexit __cxa_thread_atexit __mtlc_atexit"
/* These call the C library's exit themselves. */
#define HIDDEN_EXITS "err errx verr verrx error error_at_line pthread_exit thrd_exit argp_parse"
#define MAX_STEPS 32

typedef struct {
    uint64_t priority;
    size_t position;
    LLVMValueRef function;
} Entry;
typedef VEC(Entry) Entries;

static int by_priority(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* As is left of a file's constructor once the streams need no start. */
static bool does_nothing(LLVMValueRef function, int depth) {
    if (depth < 0 || LLVMCountBasicBlocks(function) != 1)
        return false;
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(function))
        if (!LLVMIsAReturnInst(instruction) &&
            !(ir_callee(instruction) && does_nothing(ir_callee(instruction), depth - 1)))
            return false;
    return true;
}

/* Takes one of LLVM's lists out of the module, in the order in which constructors run. */
static Entries take_list(Editor *editor, const char *name) {
    Entries entries = {0};
    LLVMValueRef list = LLVMGetNamedGlobal(editor->ir, name);
    LLVMValueRef rows = list ? LLVMGetInitializer(list) : NULL;
    for (int i = 0; rows && LLVMIsAConstantArray(rows) && i < LLVMGetNumOperands(rows); i++) {
        LLVMValueRef row = LLVMGetOperand(rows, i), function = LLVMGetAggregateElement(row, 1);
        LLVMValueRef priority = LLVMGetAggregateElement(row, 0);
        if (LLVMIsAFunction(function) && does_nothing(function, 1))
            continue;
        if (LLVMIsAFunction(function) && LLVMIsAConstantInt(priority))
            VEC_PUSH(entries, (Entry){LLVMConstIntGetZExtValue(priority), i, function});
        else if (!LLVMIsNull(function))
            edit_refuse(editor, list, "an entry is no function");
    }
    if (list)
        LLVMDeleteGlobal(list);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), by_priority);
    pool_adopt(&editor->pool, entries.items);
    return entries;
}

static LLVMValueRef first_used(Editor *editor, const char *names) {
    for (const char **name = pool_split(&editor->pool, names, " "); *name; name++) {
        LLVMValueRef function = edit_declared(editor, *name);
        if (function && LLVMGetFirstUse(function))
            return function;
    }
    return NULL;
}

static void refuse_other_ways(Editor *editor, bool finishes) {
    static const char *const sections[] = {".init_array", ".preinit_array", ".fini_array", ".ctors",
                                           ".dtors"};
    FOR_EACH_VARIABLE (variable, editor->ir)
        for (size_t i = 0; LLVMGetSection(variable) && i < COUNT_OF(sections); i++)
            if (text_starts_with(LLVMGetSection(variable), sections[i]))
                edit_refuse(editor, variable,
                            "the section '%s' has no model; use the attribute 'constructor' or "
                            "'destructor'",
                            sections[i]);
    LLVMValueRef other = finishes ? first_used(editor, "on_exit __cxa_finalize") : NULL;
    if (other)
        edit_refuse(editor, other, "'%s' has no model beside destructors and atexit",
                    ir_name(other));
    other = plain_thread_starter(editor) ? first_used(editor, "__cxa_thread_atexit") : NULL;
    if (other)
        edit_refuse(editor, other, "a thread's own destructors have no model");
}

/* Gives the uses of a C library function to a new declaration, but for this stage's own calls. */
static LLVMValueRef divert(Editor *editor, const char *name) {
    LLVMValueRef real = first_used(editor, name);
    if (!real)
        return NULL;
    LLVMValueRef model = LLVMAddFunction(editor->ir, pool_printf(&editor->pool, "__mtlc_%s", name),
                                         LLVMGlobalGetValueType(real));
    LLVMReplaceAllUsesWith(real, model);
    FOR_EACH_VALUE (call, edit_calls_of(editor, model))
        if (plain_call_is_marked(call))
            LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, real);
    return model;
}

static LLVMTypeRef procedure(Editor *editor) {
    return LLVMFunctionType(editor->none, NULL, 0, false);
}

static void return_if_repeated(Editor *editor, const char *flag_name) {
    LLVMValueRef flag = edit_variable(editor, flag_name, editor->i32);
    LLVMValueRef done = LLVMBuildLoad2(editor->builder, editor->i32, flag, "");
    LLVMBasicBlockRef first_time =
        edit_if(editor, LLVMBuildIsNotNull(editor->builder, done, ""), "again");
    LLVMBuildRetVoid(editor->builder);
    LLVMPositionBuilderAtEnd(editor->builder, first_time);
    LLVMBuildStore(editor->builder, LLVMConstInt(editor->i32, 1, false), flag);
}

/* glibc gives constructors the arguments of main. */
static void call_entry(Editor *editor, LLVMValueRef function) {
    LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(editor->builder));
    unsigned count = LLVMCountParams(function);
    LLVMValueRef *args = pool_alloc(&editor->pool, count + 1, sizeof(*args));
    for (unsigned i = 0; i < count; i++) {
        args[i] = i < LLVMCountParams(caller) ? LLVMGetParam(caller, i) : NULL;
        if (!args[i] || LLVMTypeOf(args[i]) != LLVMTypeOf(LLVMGetParam(function, i))) {
            edit_refuse(editor, function, "it takes arguments that main does not have");
            return;
        }
    }
    edit_call_function(editor, function, args, count);
}

/* Verifiers follow a loop badly, so each place that registers a handler gets a step of its own. The
 * compiler's own places run once at most, and then no loop is needed. */
static void run_handlers(Editor *editor) {
    LLVMValueRef handle = LLVMGetNamedGlobal(editor->ir, "__dso_handle");
    size_t places = 0;
    bool may_repeat = false;
    for (const char **name = pool_split(&editor->pool, MODELLED_REGISTRARS, " "); *name; name++) {
        LLVMValueRef registrar = edit_declared(editor, *name);
        may_repeat |= registrar && edit_address_is_taken(registrar);
        FOR_EACH_VALUE (call, edit_calls_of(editor, registrar)) {
            places++;
            may_repeat |= LLVMGetNumArgOperands(call) < 3 || LLVMGetOperand(call, 2) != handle;
        }
    }
    for (size_t step = 0; step < places && step < MAX_STEPS; step++)
        edit_call(editor, "__mtlc_run_exit_handler", editor->none, NULL, 0);
    if (may_repeat || places > MAX_STEPS) {
        edit_call(editor, "__mtlc_run_exit_handlers", editor->none, NULL, 0);
        return;
    }
    LLVMValueRef left = edit_call(editor, "__mtlc_has_exit_handler", editor->i32, NULL, 0);
    plain_property(editor, PLAIN_ASSERT, LLVMBuildIsNull(editor->builder, left, ""), "no-model",
                   "each call of __cxa_atexit runs once at most");
}

static LLVMValueRef define_finish(Editor *editor, Entries destructors, bool has_handlers) {
    LLVMValueRef finish = edit_define(editor, "__mtlc_finish", procedure(editor));
    if (has_handlers)
        run_handlers(editor);
    if (destructors.count)
        return_if_repeated(editor, "__mtlc_finished");
    for (size_t i = destructors.count; i-- > 0;)
        call_entry(editor, destructors.items[i].function);
    if (has_handlers && destructors.count)
        run_handlers(editor);
    LLVMBuildRetVoid(editor->builder);

    LLVMValueRef leave = divert(editor, "exit");
    if (leave) {
        edit_redefine(editor, leave);
        edit_call_function(editor, finish, NULL, 0);
        plain_mark_call(edit_call(editor, "exit", editor->none, VALUES(LLVMGetFirstParam(leave))));
        ir_set_attribute(LLVMGetNamedFunction(editor->ir, "exit"), "noreturn", true);
        LLVMBuildUnreachable(editor->builder);
    }
    return finish;
}

/* With `main`, it takes the same parameters, if a constructor wants them. */
static LLVMValueRef define_start(Editor *editor, Entries constructors, LLVMValueRef main,
                                 LLVMValueRef left_to_libc) {
    unsigned count = 0;
    for (size_t i = 0; main && i < constructors.count; i++)
        if (LLVMCountParams(constructors.items[i].function))
            count = LLVMCountParams(main);
    LLVMTypeRef *types = pool_alloc(&editor->pool, count + 1, sizeof(*types));
    if (count)
        LLVMGetParamTypes(LLVMGlobalGetValueType(main), types);
    LLVMValueRef start =
        edit_define(editor, "__mtlc_start", LLVMFunctionType(editor->none, types, count, false));
    if (!main)
        return_if_repeated(editor, "__mtlc_started");
    if (left_to_libc) {
        plain_unsound(editor, "a verifier that ignores atexit misses the destructors that run when "
                              "other code ends the program");
        plain_mark_call(edit_call(editor, "atexit", editor->i32, &left_to_libc, 1));
    }
    for (size_t i = 0; i < constructors.count; i++)
        call_entry(editor, constructors.items[i].function);
    LLVMBuildRetVoid(editor->builder);
    return start;
}

/* A main that the program calls too must not start and finish each time. */
static LLVMValueRef wrap_main(Editor *editor, LLVMValueRef inner) {
    LLVMSetValueName2(inner, "__mtlc_main", strlen("__mtlc_main"));
    LLVMSetLinkage(inner, LLVMInternalLinkage);
    LLVMValueRef main = edit_define(editor, "main", LLVMGlobalGetValueType(inner));
    LLVMSetLinkage(main, LLVMExternalLinkage);
    LLVMValueRef status =
        edit_call_function(editor, inner, edit_parameters(editor, main), LLVMCountParams(main));
    LLVMBuildRet(editor->builder, LLVMTypeOf(status) == editor->none ? NULL : status);
    return main;
}

static void surround_main(Editor *editor, LLVMValueRef main, LLVMValueRef start,
                          LLVMValueRef finish) {
    if (LLVMGetFirstUse(main))
        main = wrap_main(editor, main);
    edit_remove_attributes(main, LLVMAttributeFunctionIndex, "memory");
    edit_at_start(editor, main);
    if (start)
        edit_call_function(editor, start, edit_parameters(editor, main), LLVMCountParams(start));
    FOR_EACH_BLOCK (block, main) {
        if (!finish || !LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            continue;
        edit_before(editor, LLVMGetBasicBlockTerminator(block));
        edit_call_function(editor, finish, NULL, 0);
    }
}

static void start_in_each(Editor *editor, LLVMValueRef start) {
    FOR_EACH_FUNCTION (function, editor->ir) {
        LLVMLinkage linkage = LLVMGetLinkage(function);
        if (LLVMIsDeclaration(function) || text_starts_with(ir_name(function), "__mtlc_") ||
            (linkage != LLVMExternalLinkage && linkage != LLVMWeakAnyLinkage &&
             linkage != LLVMWeakODRLinkage))
            continue;
        edit_remove_attributes(function, LLVMAttributeFunctionIndex, "memory");
        edit_at_start(editor, function);
        edit_call_function(editor, start, NULL, 0);
    }
    /* For code that reads the module's variables before it calls any of its functions. */
    LLVMSetLinkage(start, LLVMExternalLinkage);
}

/* The handle only tells shared libraries apart. */
static void forget_library_handle(Editor *editor) {
    LLVMValueRef handle = LLVMGetNamedGlobal(editor->ir, "__dso_handle");
    if (handle && LLVMIsDeclaration(handle)) {
        LLVMReplaceAllUsesWith(handle, LLVMConstNull(editor->pointer));
        LLVMDeleteGlobal(handle);
    }
}

static void lower_startup(Editor *editor) {
    plain_resolve_aliases(editor);
    Entries constructors = take_list(editor, "llvm.global_ctors");
    Entries destructors = take_list(editor, "llvm.global_dtors");
    divert(editor, "atexit");
    bool has_handlers = first_used(editor, MODELLED_REGISTRARS);
    refuse_other_ways(editor, has_handlers || destructors.count);
    if (editor->failed)
        return;

    LLVMValueRef main = edit_defined(editor, "main"), start = NULL, finish = NULL;
    if (has_handlers || destructors.count)
        finish = define_finish(editor, destructors, has_handlers);
    LLVMValueRef left_to_libc = !main || first_used(editor, HIDDEN_EXITS) ? finish : NULL;
    if (constructors.count || left_to_libc)
        start = define_start(editor, constructors, main, left_to_libc);
    if (main && (start || finish))
        surround_main(editor, main, start, finish);
    else if (start)
        start_in_each(editor, start);
    if (has_handlers && !editor->failed) {
        forget_library_handle(editor);
        editor->failed = !plain_link_models(editor->host, editor->ir, exit_models());
    }
}

static MtlcStatus lower_startup_run(const MtlcHost *host, MtlcModule *module) {
    if (!target_adopt(host, host->module_data(module)))
        return MTLC_FAILED;
    Editor editor = editor_open(host, host->module_data(module));
    lower_startup(&editor);
    return editor_close(&editor);
}

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .name = "lower-startup",
    .summary = "Calls global constructors, exit handlers and destructors from main and exit",
    .form_in = "llvm",
    .form_out = "llvm",
    .pure = true,
    .run = lower_startup_run,
};
