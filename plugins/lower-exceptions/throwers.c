/* Which functions an exception can leave. Every exception starts in __mtlc_unwind, so this spreads
 * from there to callers, and looks at each call once. A function with no body never throws one of
 * ours. A call through a pointer can reach any function whose address is taken. */
#include "exceptions.h"

bool function_throws(const Exceptions *exceptions, LLVMValueRef function) {
    return map_get(&exceptions->throwers, function) != MAP_ABSENT;
}

static bool is_indirect_call(LLVMValueRef instruction) {
    return ir_is_call(instruction) && !ir_callee(instruction) &&
           !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

/* Only the call's own `nounwind` counts. A C function has the attribute too, yet exceptions pass
 * through it. */
static bool is_promised_not_to_throw(LLVMValueRef call) {
    return edit_attribute(call, LLVMAttributeFunctionIndex, "nounwind");
}

bool call_throws(const Exceptions *exceptions, LLVMValueRef instruction) {
    if (!ir_is_call(instruction) || is_promised_not_to_throw(instruction))
        return false;
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee)
        return exceptions->pointers_throw && is_indirect_call(instruction);
    return function_throws(exceptions, callee) && !function_is_outermost(callee);
}

bool function_is_outermost(LLVMValueRef function) {
    const char *name = ir_name(function);
    if (words_contain("main __mtlc_start __mtlc_finish", name))
        return true;
    LLVMUseRef use = LLVMGetFirstUse(function);
    LLVMValueRef user = use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
    return user && LLVMIsACallInst(user) && ir_callee(user) &&
           words_contain("pthread_create thrd_create", ir_name(ir_callee(user))) &&
           ir_callee(user) != function;
}

bool call_is_tried(LLVMValueRef call) {
    LLVMValueRef next = LLVMGetNextInstruction(call);
    while (next && !ir_is_call(next))
        next = LLVMGetNextInstruction(next);
    return next && ir_callee(next) &&
           text_equals(ir_name(ir_callee(next)), "__mtlc_take_exception");
}

LLVMValueRef pad_of(LLVMValueRef invoke) {
    LLVMValueRef pad = LLVMGetFirstInstruction(LLVMGetUnwindDest(invoke));
    while (LLVMIsAPHINode(pad))
        pad = LLVMGetNextInstruction(pad);
    return pad;
}

bool pad_catches_all(LLVMValueRef pad) {
    for (unsigned i = 0; i < LLVMGetNumClauses(pad); i++)
        if (LLVMIsAConstantPointerNull(LLVMGetClause(pad, i)))
            return true;
    return false;
}

typedef struct {
    Exceptions *exceptions;
    Map resumers;
    Values waiting;
} Search;

static void add_thrower(Search *search, LLVMValueRef function) {
    if (function_throws(search->exceptions, function))
        return;
    map_put(&search->exceptions->throwers, function, 0);
    VEC_PUSH(search->waiting, function);
}

static void follow_call(Search *search, LLVMValueRef call) {
    if (!call_throws(search->exceptions, call) || call_is_tried(call))
        return;
    LLVMValueRef caller = ir_function_of(call);
    if (!LLVMIsAInvokeInst(call) || !pad_catches_all(pad_of(call)) ||
        map_get(&search->resumers, caller) != MAP_ABSENT)
        add_thrower(search, caller);
}

void throwers_find(Exceptions *exceptions) {
    Editor *editor = exceptions->editor;
    Search search = {.exceptions = exceptions};
    Values indirect = {0};
    FOR_EACH_FUNCTION (function, editor->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsAResumeInst(instruction))
                    map_put(&search.resumers, function, 0);
                else if (is_indirect_call(instruction))
                    VEC_PUSH(indirect, instruction);

    add_thrower(&search, edit_declared(editor, "__mtlc_unwind"));
    for (size_t i = 0; i < search.waiting.count; i++) {
        LLVMValueRef function = search.waiting.items[i];
        FOR_EACH_VALUE (call, edit_calls_of(editor, function))
            follow_call(&search, call);
        if (exceptions->pointers_throw || function_is_outermost(function) ||
            !edit_address_is_taken(function))
            continue;
        exceptions->pointers_throw = true;
        for (size_t j = 0; j < indirect.count; j++)
            follow_call(&search, indirect.items[j]);
    }
    free(indirect.items);
    free(search.resumers.slots);
    free(search.waiting.items);
}

bool function_is_origin(const Exceptions *exceptions, LLVMValueRef function) {
    return function && map_get(&exceptions->origins, function) != MAP_ABSENT;
}

/* Nothing runs while an exception leaves such a function, so its caller can ask who would catch,
 * and a failure gets the line of the program's own call. */
static bool only_passes_on(const Exceptions *exceptions, LLVMValueRef function) {
    if (!edit_is_from_library(function) || LLVMHasPersonalityFn(function) ||
        edit_address_is_taken(function))
        return false;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (call, block)
            if (call_throws(exceptions, call) &&
                (call_is_tried(call) || !function_is_origin(exceptions, ir_callee(call))))
                return false;
    return true;
}

void origins_add(Exceptions *exceptions, LLVMValueRef function) {
    Values waiting = {0};
    map_put(&exceptions->origins, function, 0);
    VEC_PUSH(waiting, function);
    for (size_t i = 0; i < waiting.count; i++) {
        FOR_EACH_VALUE (call, edit_calls_of(exceptions->editor, waiting.items[i])) {
            LLVMValueRef caller = ir_function_of(call);
            if (function_is_origin(exceptions, caller) || !only_passes_on(exceptions, caller))
                continue;
            map_put(&exceptions->origins, caller, 0);
            VEC_PUSH(waiting, caller);
        }
    }
    free(waiting.items);
}
