/* Loading the model and the rules, and keeping count. */
#include "session.h"

#include "weights.h"

#include <pthread.h>
#include <string.h>

/* rules.txt, which the tests prove. Being built in, it cannot be changed behind their back. */
static const char shipped_text[] = {
#include "rules.inc"
    0};

static bool is_none(const char *path) {
    return text_equals(path_base(path), "none");
}

bool rules_read(const MtlcHost *host, Rules *rules, const char *path) {
    Buffer file = {0};
    const char *why = NULL;
    bool ok = buffer_read_file(&file, path, RULES_MAX_BYTES);
    const char *text = buffer_text(&file);
    if (!ok)
        host->error(host, "cannot read the rules '%s': %s", path,
                    buffer_read_error(&file, RULES_MAX_BYTES));
    else if (!(ok = !text_after_mark(text) || strlen(text) == file.size))
        host->error(host, "%s: a rules file is text, but this holds a NUL byte", path);
    else if (!(ok = rules_parse(rules, text, &why)))
        host->error(host, "%s:%s", path, why);
    free(file.data);
    return ok;
}

/* Read once, and never changed afterwards. */
static Rules shipped_rules;
static const char *shipped_flaw;

static void read_shipped_rules(void) {
    rules_parse(&shipped_rules, shipped_text, &shipped_flaw);
    for (size_t i = 0; i < shipped_rules.all.count; i++)
        shipped_rules.all.items[i].state = RULE_PROVEN;
}

static bool load_rules(Session *session) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *path = session->host->option_string(session->host, "rules");
    session->rules = *path ? &session->own_rules : &shipped_rules;
    if (*path)
        return is_none(path) || rules_read(session->host, session->rules, path);
    pthread_once(&once, read_shipped_rules);
    if (shipped_flaw)
        session->host->error(session->host, "rules.txt:%s", shipped_flaw);
    return !shipped_flaw;
}

static bool load_model(Session *session) {
    const MtlcHost *host = session->host;
    const char *path = host->option_string(host, "model"), *why = NULL;
    if (is_none(path))
        return true;
    if (!*path)
        host->depend(host, path = model_shipped(&session->pool, "ml-rewrite.safetensors"));
    session->network = network_read(&session->pool, path, &why);
    if (why)
        host->error(host, "cannot use the model '%s': %s", path, why);
    return !why;
}

bool session_open(Session *session, const MtlcHost *host, LLVMModuleRef module) {
    *session = (Session){host, .module = module};
    return load_model(session) && load_rules(session);
}

void session_close(Session *session) {
    network_destroy(session->network);
    rules_destroy(&session->own_rules);
    free(session->findings.slots);
    pool_destroy(&session->pool);
}

MtlcStatus session_check(const MtlcHost *host) {
    Session session;
    bool ok = session_open(&session, host, NULL);
    session_close(&session);
    return ok ? MTLC_OK : MTLC_FAILED;
}

void session_propose(Session *session, Proposals *proposals) {
    propose_values(proposals, session->rules, session->goal);
    if (session->goal == GOAL_SIZE) {
        propose_hoists(proposals);
        propose_flow(proposals);
        propose_counters(proposals);
    }
    if (session->network)
        network_judge(session->network, proposals);
}

void session_count(Session *session, Verdict verdict) {
    session->counts[COUNT_PROPOSALS]++;
    session->counts[COUNT_VALIDATED] += verdict <= VERDICT_TESTED;
    session->counts[verdict == VERDICT_PROVEN    ? COUNT_PROVEN
                    : verdict == VERDICT_REFUTED ? COUNT_REJECTED
                                                 : COUNT_SKIPPED]++;
}

bool session_explain(const Session *session, LLVMValueRef instruction) {
    const MtlcHost *host = session->host;
    if (!session->explain)
        return false;
    /* What the optimizer has merged has no line of its own, so the next that has one stands in. */
    LLVMValueRef placed = instruction;
    while (!LLVMGetDebugLocLine(placed) && LLVMGetNextInstruction(placed))
        placed = LLVMGetNextInstruction(placed);
    LLVMValueRef function = ir_function_of(instruction);
    placed = LLVMGetDebugLocLine(placed) ? placed : function;
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(placed, &length);
    if (length)
        host->report(host, "%.*s:%u: ", (int)length, file, LLVMGetDebugLocLine(placed));
    host->report(host, "%s: ", ir_name(function));
    return true;
}

void session_note_proof(Session *session, LLVMValueRef at, const Expr *expr,
                        const VerifyResult *result) {
    session_count(session, result->verdict);
    if (result->verdict == VERDICT_PROVEN || !session_explain(session, at))
        return;
    Buffer text = {0};
    expr_print(&text, expr);
    session->host->report(session->host, "%s: %s\n  %s\n%s",
                          result->verdict == VERDICT_REFUTED ? "rejected" : "skipped", text.data,
                          result->reason, result->counterexample);
    free(text.data);
}
