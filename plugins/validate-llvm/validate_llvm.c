/* validate-llvm: what `validate: true` runs after a step in the `llvm` form. It checks each
 * function that the step changed. */
#include "options.h"
#include "validate.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* Lower than for a single pair, since a module has many functions. */
#define FUNCTION_BUDGET 2000000
#define MAX_PAIR_FILES 10
#define MAX_NAME_IN_PATH 100

/* `split` renames the private symbols that its parts share. */
static void follow_promotions(LLVMModuleRef before, LLVMModuleRef after) {
    Values globals = ir_globals(after);
    for (size_t i = 0; i < globals.count; i++) {
        size_t length = 0;
        const char *name = LLVMGetValueName2(globals.items[i], &length);
        size_t plain = ir_promoted_length(name, length);
        LLVMValueRef old = plain ? ir_find_global(before, name, plain) : NULL;
        if (old && !ir_find_global(before, name, length))
            LLVMSetValueName2(old, name, length);
    }
    free(globals.items);
}

static Changes find_changes(const MtlcHost *host, const MtlcValidation *validation,
                            const Map *users) {
    Changes changes = {0};
    VerifyOptions options = verify_options(host);

    FOR_EACH_FUNCTION (after, validation->after) {
        LLVMValueRef before = LLVMGetNamedFunction(validation->before, ir_name(after));
        if (LLVMIsDeclaration(after) || !before || LLVMIsDeclaration(before))
            continue;
        bool same = verify_fingerprint(before) == verify_fingerprint(after);
        if (same && map_get(users, after) == MAP_ABSENT)
            continue;
        options.ignore_callees = options.ignore_callers = validation->isolated && !same;
        VEC_PUSH(changes,
                 (Change){before, after, LLVMCountBasicBlocks(before), same, .options = options});
    }
    return changes;
}

static int compare_largest_first(const void *a, const void *b) {
    const Change *left = *(Change *const *)a, *right = *(Change *const *)b;
    return (left->size < right->size) - (left->size > right->size);
}

static void check_change(void *order, size_t index) {
    Change *change = ((Change **)order)[index];
    change->result = verify_pair(change->before, change->after, &change->options);
}

static void check_changes(const MtlcHost *host, Changes *changes) {
    Change **order = mem_alloc(changes->count, sizeof(Change *));
    for (size_t i = 0; i < changes->count; i++)
        order[i] = &changes->items[i];
    qsort(order, changes->count, sizeof(Change *), compare_largest_first);
    host->parallel(host, changes->count, check_change, order);
    free(order);
}

/* The name follows from the contents, so it replaces nothing but the same pair. */
static const char *pair_path(const MtlcHost *host, Pool *pool, const Change *change,
                             const char *text) {
    char *name = pool_printf(pool, "refuted-%.*s-%08x.ll", MAX_NAME_IN_PATH,
                             ir_name(change->before), (unsigned)hash_bytes(0, text, strlen(text)));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
            *at = '_';
    const char *folder = host->option_string(host, "pairs");
    return *folder ? path_resolve(pool, folder, name) : name;
}

static void add_pair_note(const MtlcHost *host, Change *change, Buffer *message) {
    if (!change->pair)
        change->pair = splice_pair(host, change->before, change->after);
    if (!change->pair)
        return;
    Pool pool = {0};
    const char *path = pair_path(host, &pool, change, change->pair);
    if (file_create(path, change->pair, strlen(change->pair)))
        buffer_printf(message, "note: to see it again, run: mtlc-run check-pair %s", path);
    else
        buffer_printf(message, "note: cannot write the pair to '%s': %s", path, strerror(errno));
    pool_destroy(&pool);
}

static void tell_refuted(const MtlcHost *host, const MtlcValidation *validation, Change *change,
                         bool with_file) {
    Buffer message = {0};
    /* In a part, a static function has a longer name than its source gave it. */
    const char *name = ir_name(change->before);
    size_t own = ir_promoted_length(name, strlen(name));
    buffer_printf(&message, "refuted: step '%s' changed the meaning of '%.*s'", validation->step,
                  (int)(own ? own : strlen(name)), name);
    if (change->caller)
        buffer_printf(&message, ", as its caller '%s' shows", change->caller);
    buffer_printf(&message, "\n  %s\n%s", change->result.reason, change->result.counterexample);
    if (change->pass)
        buffer_printf(&message, "note: the first guilty pass is '%s'\n", change->pass);
    if (with_file)
        add_pair_note(host, change, &message);
    int length = (int)message.size - (message.data[message.size - 1] == '\n');
    (validation->revert ? host->warning : host->error)(host, "%.*s", length, message.data);
    free(message.data);
}

static MtlcStatus validate_llvm(const MtlcHost *host, MtlcValidation *validation) {
    if (!ir_verify(host, validation->after, "the step left the module malformed: "))
        return MTLC_FAILED;
    follow_promotions(validation->before, validation->after);
    Map users = {0};
    size_t variables = variables_check(host, validation, &users);
    Changes changes = find_changes(host, validation, &users);
    free(users.slots);
    check_changes(host, &changes);
    blame_through_callers(&changes);
    blame_passes(host, validation, &changes);

    size_t refuted = variables;
    validation->verdicts[VERDICT_REFUTED] += variables;
    for (size_t i = 0; i < changes.count; i++) {
        Change *change = &changes.items[i];
        Verdict verdict = change->result.verdict;
        validation->verdicts[verdict]++;
        if (host->option_bool(host, "explain"))
            host->report(host, "%s: %s%s%s\n", ir_name(change->before), verdict_name(verdict),
                         *change->result.reason ? ": " : "", change->result.reason);
        if (verdict == VERDICT_REFUTED)
            tell_refuted(host, validation, change,
                         refuted++ < MAX_PAIR_FILES && !change->by_variable);
        variables += verdict == VERDICT_REFUTED && change->by_variable;
    }
    if (refuted && validation->revert)
        validation->restore = variables || !splice_revert(host, validation, &changes);

    for (size_t i = 0; i < changes.count; i++) {
        verify_result_destroy(&changes.items[i].result);
        free(changes.items[i].pass);
        free(changes.items[i].pair);
    }
    free(changes.items);
    return refuted && !validation->revert ? MTLC_FAILED : MTLC_OK;
}

static const MtlcOption options[] = {
    VERIFY_OPTIONS(FUNCTION_BUDGET),
    {.name = "explain",
     .type = MTLC_OPTION_BOOL,
     .fallback = "false",
     .help = "Report each changed function's verdict, with its reason."},
    {.name = "pairs",
     .type = MTLC_OPTION_PATH,
     .help = "The folder for the files of refuted pairs. The default is the current one."},
    {0},
};

const MtlcStage mtlc_stage_entry = {
    LLVM_PLUGIN(MtlcStage),
    .shape = MTLC_VALIDATOR,
    .name = "validate-llvm",
    .summary = "Checks the functions that a step changed; give its options under 'validate'",
    .form_in = "llvm",
    .form_out = "llvm",
    .options = options,
    .pure = true,
    .validate = validate_llvm,
};
