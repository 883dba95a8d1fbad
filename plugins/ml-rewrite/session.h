/* All that lasts while one module is worked on. */
#ifndef MTLC_REWRITE_SESSION_H
#define MTLC_REWRITE_SESSION_H

#include "budget.h"
#include "ir/prove.h"
#include "net/network.h"

// clang-format off
#define MODEL_OPTION \
    {.name = "model", .type = MTLC_OPTION_PATH, \
     .help = "The network's weights, or 'none' to propose nothing. The default ships with mtlc."}
#define RULES_OPTION \
    {.name = "rules", .type = MTLC_OPTION_PATH, \
     .help = "A rules file, or 'none'. Its rules are proven when first used. The default ships with mtlc."}
// clang-format on

typedef enum {
    COUNT_PROPOSALS, /* the sum of proven, rejected and skipped */
    COUNT_VALIDATED, /* passed the interpreter; includes the proven */
    COUNT_PROVEN,
    COUNT_REJECTED,
    COUNT_SKIPPED,
    COUNT_APPLIED,
    COUNT_KINDS,
} Count;

typedef struct Finding Finding;

typedef struct {
    const MtlcHost *host;
    LLVMModuleRef module;
    Goal goal;
    bool explain;
    Network *network; /* NULL with `model: none` */
    Rules *rules, own_rules;
    Map findings; /* from the hash of a question to what synthesis made of it */
    Pool pool;
    size_t counts[COUNT_KINDS];
} Session;

/* Reads the `model` and `rules` options. False after an error. Needs session_close() either way. */
bool session_open(Session *session, const MtlcHost *host, LLVMModuleRef module);
void session_close(Session *session);
/* For a stage's `check`. */
MtlcStatus session_check(const MtlcHost *host);
/* False after an error. */
bool rules_read(const MtlcHost *host, Rules *rules, const char *path);

/* Every proposal for the graph, as the network judges it. */
void session_propose(Session *session, Proposals *proposals);
void session_count(Session *session, Verdict verdict);
/* With `explain`: starts a line of the report with the instruction's place in the source. */
bool session_explain(const Session *session, LLVMValueRef instruction);
/* Counts a proof of the expression, and explains it unless it succeeded. */
void session_note_proof(Session *session, LLVMValueRef at, const Expr *expr,
                        const VerifyResult *result);

/* synthesis.c */
typedef struct {
    Question question;
    uint64_t proof_budget;
    unsigned samples;
    unsigned wanted; /* proven candidates */
    unsigned proofs; /* the most to attempt */
    bool deep;       /* whether to take a large slice */
} Demand;

typedef struct {
    uint64_t searching, proving; /* effort */
    uint64_t solver_work;
} Spent;

/* Adds a proposal of KIND_FOUND for each proven way to compute the value. What was asked before
 * costs nothing. */
Spent synthesize(Session *session, Proposals *proposals, LLVMValueRef root, const Demand *demand);
/* For a place in a module that is too large to be searched thoroughly. */
Demand usual_demand(Goal goal);

/* improve.c. `budget` is a share of the time that the module takes to compile, in percent. Gives
 * the bytes or cycles saved. */
double improve_module(Session *session, uint64_t budget);

#endif
