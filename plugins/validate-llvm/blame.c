/* Narrowing a difference down to a pass, or widening it to a caller. */
#include "validate.h"

/* Each watched function is copied and checked after every pass that changes it. */
#define MAX_WATCHED 8
#define MAX_CALLERS 64
#define MAX_PUBLIC_CALLERS 8

typedef struct {
    Change *change;
    LLVMModuleRef copy; /* of how the last pass left the function */
    uint64_t fingerprint;
} Watched;

typedef struct {
    MtlcWatcher watcher;
    const MtlcHost *host;
    Watched watched[MAX_WATCHED];
    size_t count;
} Watch;

static LLVMValueRef definition_in(LLVMModuleRef module, LLVMValueRef like) {
    LLVMValueRef function = LLVMGetNamedFunction(module, ir_name(like));
    return function && !LLVMIsDeclaration(function) ? function : NULL;
}

static void convict(Change *change, VerifyResult *result) {
    verify_result_destroy(&change->result);
    change->result = *result;
}

static void check_pass(Watch *watch, Watched *watched, LLVMValueRef now, const char *pass,
                       bool isolated) {
    Change *change = watched->change;
    LLVMValueRef was =
        definition_in(watched->copy ? watched->copy : LLVMGetGlobalParent(change->before), now);
    VerifyOptions options = change->options;
    options.ignore_callees = options.ignore_callers = isolated;
    options.budget /= 4;
    VerifyResult result = verify_pair(was, now, &options);
    if (result.verdict != VERDICT_REFUTED) {
        verify_result_destroy(&result);
        return;
    }
    convict(change, &result);
    change->caller = NULL;
    change->pass = text_copy(pass);
    change->pair = splice_pair(watch->host, was, now);
}

static void on_pass(MtlcWatcher *watcher, void *data, const char *pass, const char *function) {
    Watch *watch = (Watch *)watcher;
    for (size_t i = 0; i < watch->count; i++) {
        Watched *watched = &watch->watched[i];
        LLVMValueRef before = watched->change->before;
        if (watched->change->pass || (function && !text_equals(function, ir_name(before))))
            continue;
        LLVMValueRef now = definition_in(data, before);
        if (!now || verify_fingerprint(now) == watched->fingerprint)
            continue;
        check_pass(watch, watched, now, pass, function != NULL);
        if (watched->copy)
            ir_destroy(watched->copy);
        /* The stage's context ends with the replay, so the copy gets its own. */
        LLVMModuleRef around = shim_clone_around(now);
        watched->copy = splice_copy(watch->host, ir_context_create(watch->host), around);
        watched->fingerprint = verify_fingerprint(now);
        LLVMDisposeModule(around);
    }
}

void blame_passes(const MtlcHost *host, MtlcValidation *validation, Changes *changes) {
    Watch watch = {.watcher.passed = on_pass, .host = host};
    for (int refuted = 1; refuted >= 0; refuted--) {
        for (size_t i = 0; i < changes->count && watch.count < MAX_WATCHED; i++) {
            Change *change = &changes->items[i];
            if (refuted ? change->result.verdict == VERDICT_REFUTED
                        : change->result.needs_context && change->result.verdict != VERDICT_REFUTED)
                watch.watched[watch.count++] =
                    (Watched){change, NULL, verify_fingerprint(change->before)};
        }
    }
    if (watch.count && validation->replay)
        validation->replay(validation, &watch.watcher);
    for (size_t i = 0; i < watch.count; i++)
        if (watch.watched[i].copy)
            ir_destroy(watch.watched[i].copy);
}

static void add_callers(Values *callers, LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use && callers->count < MAX_CALLERS;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!ir_is_call(user))
            continue;
        LLVMValueRef caller = ir_function_of(user);
        size_t at = 0;
        while (at < callers->count && callers->items[at] != caller)
            at++;
        if (at == callers->count)
            VEC_PUSH(*callers, caller);
    }
}

/* `tried` has the public functions that were run for any change, since they would only repeat. */
static void try_callers(Change *change, Map *tried) {
    Values callers = {0};
    VEC_PUSH(callers, change->before);
    for (size_t i = 0, runs = 0; i < callers.count && runs < MAX_PUBLIC_CALLERS && !change->caller;
         i++) {
        LLVMValueRef caller = callers.items[i];
        LLVMValueRef after = definition_in(LLVMGetGlobalParent(change->after), caller);
        if (ir_is_local(caller))
            add_callers(&callers, caller);
        if (ir_is_local(caller) || !after || map_get(tried, caller) != MAP_ABSENT)
            continue;
        map_put(tried, caller, runs++);
        VerifyResult result = verify_through_calls(caller, after, &change->options);
        if (result.verdict == VERDICT_REFUTED) {
            convict(change, &result);
            change->caller = ir_name(caller);
        } else {
            verify_result_destroy(&result);
        }
    }
    free(callers.items);
}

void blame_through_callers(Changes *changes) {
    Map tried = {0};
    for (size_t i = 0; i < changes->count; i++) {
        Change *change = &changes->items[i];
        if (change->result.needs_context && ir_is_local(change->before) &&
            change->result.verdict != VERDICT_REFUTED)
            try_callers(change, &tried);
    }
    free(tried.slots);
}
