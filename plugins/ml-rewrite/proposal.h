/* A proposal is one change that may make a function cheaper. It names the function's own values,
 * and can be carried out on the function or on a copy of it. */
#ifndef MTLC_REWRITE_PROPOSAL_H
#define MTLC_REWRITE_PROPOSAL_H

#include "expr/rules.h"
#include "ir/slice.h"
#include "search/search.h"

/* In the order in which they are carried out: those that add blocks come last. All but SEARCH,
 * FOUND and RULE are moves, each of which rests on a law in moves.ll. */
typedef enum {
    KIND_SEARCH, /* only a place where synthesis may find something */
    KIND_EQUAL,
    KIND_REBASE,
    KIND_GLOBAL,
    KIND_STACK,
    KIND_CONSTANT,
    KIND_CALLEE,
    KIND_RECOMPUTE,
    KIND_TAIL,
    KIND_RULE,
    KIND_FOUND, /* by synthesis, and proven */
    KIND_COUNTER,
    KIND_SPLIT,
    KIND_BRANCH,
    KIND_COUNT,
} Kind;

/* An operand that a proposal changes. No two proposals with a spot in common go together. */
typedef struct {
    LLVMValueRef user;
    unsigned operand;   /* or WHOLE_INSTRUCTION */
    int64_t offset;     /* from the proposal's `value` */
    LLVMValueRef value; /* or a value of the spot's own */
} Spot;

#define WHOLE_INSTRUCTION UINT32_MAX

typedef VEC(Spot) Spots;

typedef struct {
    Kind kind;
    LLVMValueRef anchor; /* the instruction that it is known by */
    Spots spots;
    LLVMValueRef value; /* what a move puts in the spots, or computes them from */
    int64_t offset;     /* of the new base from `value` */
    const Slice *slice; /* with the target of a RULE or of what was FOUND */
    Rule *rule;
    bool is_covered; /* a SEARCH at a place that a rule fits */

    /* For the network: a rough count of bytes saved, and two numbers whose sense the kind gives. */
    int estimate;
    unsigned amount, detail;
    /* From the network: the bytes saved, and for a SEARCH its effort and what to look for. */
    float gain, effort;
    Shape shape;
    bool is_tried, is_dropped;
} Proposal;

typedef struct {
    const Graph *graph;
    VEC(Proposal) all;
    Pool pool;
} Proposals;

/* Takes over the proposal's spots. */
void proposals_add(Proposals *proposals, Proposal proposal);
void proposals_destroy(Proposals *proposals);

/* moves/ */
void propose_counters(Proposals *proposals);
void propose_hoists(Proposals *proposals);
void propose_flow(Proposals *proposals);
/* values.c. Matches the rules, and marks the places that are left for a search. */
void propose_values(Proposals *proposals, Rules *rules, Goal goal);
/* For a slice with a target. False if that needs a freeze where none can stand. */
bool propose_target(Proposals *proposals, const Slice *slice, Goal goal, Rule *rule);

/* The state of carrying proposals out. */
typedef struct {
    LLVMBuilderRef builder;
    Map copies;   /* from a value of the function to the copy's; empty for the function itself */
    Map replaced; /* from a value to the one that has taken its place */
    Values dead;  /* what may be unused by the end */
} Edit;

void edit_note_copy(void *edit, LLVMValueRef original, LLVMValueRef copy);
/* Carries out proposals that have no spot in common, and then frees what the edit holds. */
void edit_apply(Edit *edit, const Proposal *const *proposals, size_t count);
/* What stands for a value of the function, and what does after all that has been replaced. */
LLVMValueRef edit_copy(const Edit *edit, LLVMValueRef original);
LLVMValueRef edit_current(const Edit *edit, LLVMValueRef original);
void edit_position(const Edit *edit, LLVMValueRef before);
void edit_replace(Edit *edit, LLVMValueRef old, LLVMValueRef replacement);
/* Freezes a value for all its users, and gives the frozen one. It moves the builder. */
LLVMValueRef edit_freeze(Edit *edit, LLVMValueRef value);
bool can_freeze(LLVMValueRef value);
/* Sets an operand, and in a phi every other that comes from the same block. */
void edit_set_operand(Edit *edit, LLVMValueRef user, unsigned operand, LLVMValueRef value);
/* The instruction before which an operand's value must exist. */
LLVMValueRef place_of_use(LLVMValueRef user, unsigned operand);

typedef void Applier(Edit *edit, const Proposal *proposal);
Applier apply_address, apply_shared, apply_recompute, apply_equal, apply_tail, apply_split,
    apply_branch, apply_counter, apply_target;

typedef struct {
    const char *name;
    Applier *apply;
    const char *summary; /* of a move, for `explain` */
} KindInfo;

extern const KindInfo kind_info[KIND_COUNT];

#endif
