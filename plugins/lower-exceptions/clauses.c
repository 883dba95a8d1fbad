/* Matching an exception against landing pads. Each list of clauses gets one function, which asks
 * the language's __mtlc_catches about each type in turn.
 *
 * C++ runs no destructor for an exception that nobody catches, so a throw must know the handlers of
 * all its callers. Each list therefore has a counter of the calls that are under way beneath it. */
#include "exceptions.h"

#include <string.h>

/* The selector for an exception that a dynamic specification does not allow. */
#define NOT_ALLOWED UINT32_MAX

LLVMValueRef state_variable(Exceptions *exceptions, const char *name, LLVMTypeRef type) {
    return edit_variable(exceptions->editor,
                         pool_printf(&exceptions->editor->pool, "__mtlc_exc_%s", name), type);
}

LLVMValueRef type_id(Exceptions *exceptions, LLVMValueRef type) {
    if (map_get(&exceptions->type_ids, type) == MAP_ABSENT)
        map_put(&exceptions->type_ids, type, exceptions->type_ids.count + 1);
    return LLVMConstInt(exceptions->editor->i32, map_get(&exceptions->type_ids, type), false);
}

static ClauseList *find_list(Exceptions *exceptions, Values clauses) {
    size_t size = clauses.count * sizeof(LLVMValueRef);
    LLVMValueRef *own = edit_list(exceptions->editor, clauses);
    for (uint64_t hash = hash_bytes(0, own, size);; hash += 2) {
        size_t at = map_get(&exceptions->list_index, map_key_of(hash));
        if (at == MAP_ABSENT) {
            map_put(&exceptions->list_index, map_key_of(hash), at = exceptions->lists.count);
            VEC_PUSH(exceptions->lists, (ClauseList){.clauses = own});
        }
        const LLVMValueRef *a = own, *b = exceptions->lists.items[at].clauses;
        while (*a && *a == *b)
            a++, b++;
        if (*a == *b)
            return &exceptions->lists.items[at];
    }
}

static ClauseList *list_of(Exceptions *exceptions, LLVMValueRef pad) {
    Values clauses = {0};
    for (unsigned i = 0; i < LLVMGetNumClauses(pad); i++)
        VEC_PUSH(clauses, LLVMGetClause(pad, i));
    return find_list(exceptions, clauses);
}

static void return_if(Editor *editor, LLVMValueRef condition, LLVMValueRef result) {
    LLVMBasicBlockRef otherwise = edit_if(editor, condition, "found");
    LLVMBuildRet(editor->builder, result);
    LLVMPositionBuilderAtEnd(editor->builder, otherwise);
}

static LLVMValueRef catches(Editor *editor, LLVMValueRef exception, LLVMValueRef type) {
    if (LLVMIsNull(type))
        return LLVMConstAllOnes(editor->i1);
    return edit_call(editor, "__mtlc_catches", editor->i1, VALUES(exception, type));
}

static LLVMValueRef define_test(Editor *editor, const char *name) {
    LLVMValueRef test =
        edit_define(editor, name, LLVMFunctionType(editor->i32, &editor->pointer, 1, false));
    LLVMSetValueName2(LLVMGetParam(test, 0), "exception", strlen("exception"));
    return test;
}

/* What std::unexpected's handler throws is tested against the same specification. */
static void refuse_unless_allowed(Editor *editor, LLVMValueRef exception, LLVMValueRef types) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(editor->builder);
    LLVMValueRef allows = define_test(editor, "__mtlc_allows");
    for (unsigned i = 0; i < LLVMGetArrayLength2(LLVMTypeOf(types)); i++)
        return_if(editor,
                  catches(editor, LLVMGetParam(allows, 0), LLVMGetAggregateElement(types, i)),
                  LLVMConstInt(editor->i32, 1, false));
    LLVMBuildRet(editor->builder, LLVMConstNull(editor->i32));

    LLVMPositionBuilderAtEnd(editor->builder, here);
    LLVMValueRef allowed = edit_call_function(editor, allows, &exception, 1);
    LLVMBasicBlockRef next =
        edit_if(editor, LLVMBuildIsNull(editor->builder, allowed, ""), "refused");
    LLVMValueRef broken = LLVMGetNamedGlobal(editor->ir, "__mtlc_exc_specification");
    if (broken)
        LLVMBuildStore(editor->builder, allows, broken);
    LLVMBuildRet(editor->builder, LLVMConstInt(editor->i32, NOT_ALLOWED, false));
    LLVMPositionBuilderAtEnd(editor->builder, next);
}

/* The builder stays where it is. */
static LLVMValueRef selector_of(Exceptions *exceptions, ClauseList *list) {
    if (list->selector)
        return list->selector;
    Editor *editor = exceptions->editor;
    LLVMBuilderRef outer = editor->builder;
    editor->builder = LLVMCreateBuilderInContext(editor->context);
    list->selector = define_test(editor, "__mtlc_select_handler");
    LLVMValueRef exception = LLVMGetParam(list->selector, 0), last = LLVMConstNull(editor->i32);
    FOR_EACH_VALUE (clause, list->clauses) {
        if (LLVMIsAConstantPointerNull(clause)) {
            last = type_id(exceptions, clause);
            break;
        }
        if (edit_has_kind(clause, LLVMArrayTypeKind))
            refuse_unless_allowed(editor, exception, clause);
        else
            return_if(editor, catches(editor, exception, clause), type_id(exceptions, clause));
    }
    LLVMBuildRet(editor->builder, last);
    LLVMDisposeBuilder(editor->builder);
    editor->builder = outer;
    return list->selector;
}

LLVMValueRef pad_select(Exceptions *exceptions, LLVMValueRef pad, LLVMValueRef exception) {
    Editor *editor = exceptions->editor;
    if (!LLVMGetNumClauses(pad))
        return LLVMConstNull(editor->i32);
    if (LLVMIsAConstantPointerNull(LLVMGetClause(pad, 0)))
        return type_id(exceptions, LLVMGetClause(pad, 0));
    return edit_call_function(editor, selector_of(exceptions, list_of(exceptions, pad)), &exception,
                              1);
}

LLVMValueRef handler_count(Exceptions *exceptions, LLVMValueRef call) {
    LLVMValueRef pad = LLVMIsAInvokeInst(call) ? pad_of(call) : NULL;
    ClauseList *list = NULL;
    if (pad ? pad_catches_all(pad) : call_is_tried(call)) {
        Values anything = {0};
        VEC_PUSH(anything, LLVMConstNull(exceptions->editor->pointer));
        list = find_list(exceptions, anything);
    } else if (pad && LLVMGetNumClauses(pad)) {
        list = list_of(exceptions, pad);
    }
    if (list && !list->count)
        list->count = state_variable(exceptions, "handlers", exceptions->editor->i32);
    return list ? list->count : NULL;
}

void define_has_handler(Exceptions *exceptions, LLVMValueRef function) {
    Editor *editor = exceptions->editor;
    LLVMBuilderRef builder = editor->builder;
    LLVMValueRef exception = LLVMGetParam(function, 0), yes = LLVMConstInt(editor->i32, 1, false);
    edit_redefine(editor, function);
    /* The call did not throw this time. */
    return_if(editor, LLVMBuildIsNull(builder, exception, ""), yes);
    for (size_t i = 0; i < exceptions->lists.count; i++) {
        ClauseList *list = &exceptions->lists.items[i];
        if (!list->count)
            continue;
        LLVMValueRef count = LLVMBuildLoad2(builder, editor->i32, list->count, "");
        LLVMBasicBlockRef next =
            edit_if(editor, LLVMBuildIsNotNull(builder, count, ""), "under.way");
        if (LLVMIsAConstantPointerNull(*list->clauses)) {
            LLVMBuildRet(builder, yes);
        } else {
            LLVMValueRef taken =
                edit_call_function(editor, selector_of(exceptions, list), &exception, 1);
            return_if(editor, LLVMBuildIsNotNull(builder, taken, ""), yes);
            LLVMBuildBr(builder, next);
        }
        LLVMPositionBuilderAtEnd(builder, next);
    }
    LLVMBuildRet(builder, LLVMConstNull(editor->i32));
}
