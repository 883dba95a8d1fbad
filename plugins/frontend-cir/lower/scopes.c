/* Leaving scopes, by a jump or by an exception.
 *
 * A cleanup is built at most twice, however many ways lead out of its scope. All jumps share one
 * copy, and leave a number that says where to go on. Exceptions share the other. */
#include "ops.h"

/* Each level doubles the code within it. */
enum { CLEANUP_NESTING_LIMIT = 4 };

static LLVMValueRef slot_for(Lower *lower, LLVMValueRef *slot, LLVMTypeRef type) {
    return *slot ? *slot : (*slot = new_raw_slot(lower, type, 8));
}

static LLVMBasicBlockRef block_for(Lower *lower, LLVMBasicBlockRef *block) {
    return *block ? *block : (*block = new_block(lower));
}

static void set_exit(Lower *lower, LLVMValueRef number) {
    store_raw(lower, number, slot_for(lower, &lower->function.exit_slot, lower->i32), 4);
}

/* From `scope` outwards, the first whose cleanup a jump to `target` must run. */
static Scope *next_to_clean(Scope *scope, const Target *target) {
    for (; scope && !(scope->begin <= target->at && target->at < scope->end); scope = scope->outer)
        if (scope->on_jump)
            return scope;
    return NULL;
}

void jump(Lower *lower, Target *target) {
    LLVMBasicBlockRef block = block_for(lower, &target->block);
    Scope *first = next_to_clean(lower->function.scope, target), *last = first;
    if (!first) {
        branch_to(lower, block);
        return;
    }
    for (Scope *next; (next = next_to_clean(last->outer, target)); last = next)
        last->next_jump_entry = block_for(lower, &next->jump_entry);
    if (!last->exits.count || last->exits.items[last->exits.count - 1].block != block)
        CIR_PUSH(lower->cir, last->exits, (Exit){++lower->function.exit_count, block});
    set_exit(lower, int32(lower, last->exits.items[last->exits.count - 1].number));
    branch_to(lower, block_for(lower, &first->jump_entry));
}

Detour detour_begin(Lower *lower, LLVMBasicBlockRef block) {
    Detour detour = {LLVMGetInsertBlock(lower->builder), lower->is_open};
    LLVMPositionBuilderAtEnd(lower->builder, block);
    lower->is_open = true;
    return detour;
}

void detour_end(Lower *lower, Detour detour) {
    LLVMPositionBuilderAtEnd(lower->builder, detour.block);
    lower->is_open = detour.is_open;
}

LLVMBasicBlockRef way_to(Lower *lower, Target *target) {
    if (!next_to_clean(lower->function.scope, target))
        return block_for(lower, &target->block);
    LLVMBasicBlockRef way = new_block(lower);
    Detour detour = detour_begin(lower, way);
    jump(lower, target);
    detour_end(lower, detour);
    return way;
}

void arrive(Lower *lower, Target *target) {
    if (target->block)
        start_block(lower, target->block);
}

void scope_enter(Lower *lower, Scope *scope) {
    scope->outer = lower->function.scope;
    lower->function.scope = scope;
}

void scope_leave(Lower *lower, Scope *scope) {
    lower->function.scope = scope->outer;
}

static Scope *next_to_unwind(Scope *scope) {
    while (scope && !scope->on_unwind)
        scope = scope->outer;
    return scope;
}

static void set_personality(Lower *lower) {
    Function *function = &lower->function;
    if (LLVMHasPersonalityFn(function->function))
        return;
    const Item *named = item_find(function->symbol->op->items, "personality");
    const char *name = lower->is_c ? "__gcc_personality_v0" : "__gxx_personality_v0";
    if (named)
        name = item_name(lower, named->first, ITEM_SYMBOL)->text;
    LLVMSetPersonalityFn(
        function->function,
        runtime_function(lower, name, LLVMFunctionType(lower->i32, NULL, 0, true)));
}

LLVMValueRef build_landing_pad(Lower *lower, bool cleanup) {
    set_personality(lower);
    LLVMValueRef pad = LLVMBuildLandingPad(lower->builder, lower->token, NULL, 0, "");
    LLVMSetCleanup(pad, cleanup);
    return pad;
}

void continue_unwinding(Lower *lower, LLVMValueRef exception) {
    Scope *scope = next_to_unwind(lower->function.scope);
    if (!scope) {
        set_personality(lower);
        LLVMBuildResume(lower->builder, exception);
        close_block(lower);
        return;
    }
    store_raw(lower, exception, slot_for(lower, &lower->function.exception_slot, lower->token), 8);
    branch_to(lower, block_for(lower, &scope->unwind_entry));
}

LLVMBasicBlockRef landing_pad(Lower *lower) {
    Scope *innermost = next_to_unwind(lower->function.scope);
    if (!innermost || innermost->landing_pad)
        return innermost ? innermost->landing_pad : NULL;
    Detour detour = detour_begin(lower, block_for(lower, &innermost->landing_pad));
    LLVMValueRef pad = build_landing_pad(lower, false);
    /* The personality decides by this one pad whether the frame catches, so it lists them all. */
    bool catches_all = false, cleans = false;
    for (Scope *scope = innermost; scope && !catches_all; scope = next_to_unwind(scope->outer)) {
        if (scope->terminates)
            LLVMAddClause(pad, LLVMConstNull(lower->ptr));
        catches_all =
            scope->terminates || (scope->try_op && add_handler_clauses(lower, pad, scope->try_op));
        cleans |= !scope->try_op || item_find(scope->try_op->items, "cleanup");
    }
    LLVMSetCleanup(pad, !catches_all && (cleans || !LLVMGetNumClauses(pad)));
    continue_unwinding(lower, pad);
    detour_end(lower, detour);
    return innermost->landing_pad;
}

LLVMValueRef start_unwind_entry(Lower *lower, Scope *scope) {
    start_block(lower, block_for(lower, &scope->unwind_entry));
    return load_raw(lower, lower->token,
                    slot_for(lower, &lower->function.exception_slot, lower->token), 8);
}

void terminate(Lower *lower, LLVMValueRef exception) {
    if (!lower->is_c) {
        LLVMValueRef object = LLVMBuildExtractValue(lower->builder, exception, 0, "");
        call_runtime(lower, "__cxa_begin_catch", lower->ptr, ARGUMENTS(object), NULL);
    }
    call_runtime(lower, lower->is_c ? "abort" : "_ZSt9terminatev", lower->void_type, NO_ARGUMENTS,
                 NULL);
    LLVMBuildUnreachable(lower->builder);
    close_block(lower);
}

void terminate_scope_enter(Lower *lower, Scope *scope) {
    *scope = (Scope){.on_unwind = true, .terminates = true};
    scope_enter(lower, scope);
}

void terminate_scope_leave(Lower *lower, Scope *scope) {
    scope_leave(lower, scope);
    if (!scope->unwind_entry)
        return;
    Detour detour = {LLVMGetInsertBlock(lower->builder), lower->is_open};
    close_block(lower);
    terminate(lower, start_unwind_entry(lower, scope));
    detour_end(lower, detour);
}

static void clean_for_exception(Lower *lower, Scope *scope, Cleanup *cleanup, const void *context) {
    Detour detour = {LLVMGetInsertBlock(lower->builder), lower->is_open};
    close_block(lower);
    LLVMValueRef exception = start_unwind_entry(lower, scope);
    Scope second_exception;
    terminate_scope_enter(lower, &second_exception);
    cleanup(lower, context);
    terminate_scope_leave(lower, &second_exception);
    if (lower->is_open)
        continue_unwinding(lower, exception);
    detour_end(lower, detour);
}

static void clean_for_jumps(Lower *lower, Scope *scope, Cleanup *cleanup, const void *context) {
    LLVMBasicBlockRef after = lower->is_open ? new_block(lower) : NULL;
    if (after) {
        CIR_PUSH(lower->cir, scope->exits, (Exit){0, after});
        set_exit(lower, int32(lower, 0));
    }
    start_block(lower, scope->jump_entry);
    /* The cleanup may use the slot for jumps of its own. */
    LLVMValueRef number = load_raw(lower, lower->i32, lower->function.exit_slot, 4);
    cleanup(lower, context);
    if (lower->is_open) {
        size_t cases = scope->exits.count;
        LLVMBasicBlockRef otherwise = scope->next_jump_entry;
        if (otherwise)
            set_exit(lower, number);
        else
            otherwise = scope->exits.items[--cases].block;
        LLVMValueRef choice = LLVMBuildSwitch(lower->builder, number, otherwise, (unsigned)cases);
        for (size_t i = 0; i < cases; i++)
            LLVMAddCase(choice, int32(lower, scope->exits.items[i].number),
                        scope->exits.items[i].block);
        close_block(lower);
    }
    if (after)
        start_block(lower, after);
}

void scope_clean_up(Lower *lower, Scope *scope, Cleanup *cleanup, const void *context) {
    Flow outer = lower->function.flow;
    scope_leave(lower, scope);
    if (outer.cleanup_depth == CLEANUP_NESTING_LIMIT)
        FAIL(lower, "cleanup regions lie within each other more than %d deep",
             CLEANUP_NESTING_LIMIT);
    lower->function.flow = (Flow){.cleanup_depth = outer.cleanup_depth + 1};
    if (scope->unwind_entry)
        clean_for_exception(lower, scope, cleanup, context);
    if (scope->jump_entry)
        clean_for_jumps(lower, scope, cleanup, context);
    else if (scope->on_jump && lower->is_open)
        cleanup(lower, context);
    lower->function.flow = outer;
}
