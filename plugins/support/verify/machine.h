/* The machine that runs LLVM IR over terms. With unknown inputs it follows every path and leaves
 * formulas for the solver. With an oracle for the inputs everything folds, one path is left, and it
 * is the interpreter.
 *
 * A run executes the source and then the target in the same world: the same arguments, memory and
 * behaviour of callees. The source's undefined behaviour becomes excuses. Each way in which the
 * target could fail to refine it becomes a goal, unless the excuses plainly cover it.
 *
 * Two rules keep verdicts honest where the model falls short. A `gap` forbids a proof: the target
 * may do worse than the model says. A `doubt` forbids a refutation: the source may allow more. */
#ifndef MTLC_VERIFY_MACHINE_H
#define MTLC_VERIFY_MACHINE_H

#include "pair.h"

/* One scalar. `undef` says that all of it is still undef; once computed with, undef is a choice
 * inside `bits`. Only pointers and bytes of memory have a `provenance`. */
typedef struct {
    Term bits, poison, undef, provenance;
} Lane;

/* Ends with a lane that has no bits. */
typedef Lane *Value;

typedef struct {
    Term object, address;
} Place;

typedef struct {
    Term memory, alive;
    bool escaped;
} LocalState;

/* All that differs from one path to another. */
typedef struct {
    Term path;
    /* Every call so far has returned. For the solver that is `time`, the number of the last event
     * that might not have, being at most one unknown limit: an atom for each call would multiply
     * the size of every path. */
    Term running, time;
    Term last_call, last_write, last_free; /* keys of events, or 0 */
    Term memory;                           /* all but the locals */
    LocalState *locals;
    size_t local_count;
    Value *carried; /* values that outlive their loop */
} State;

typedef struct {
    Object *object;
    Term size;
    uint64_t site, align;
    bool lent, lent_to_write; /* to the event in hand */
} Local;

typedef struct {
    unsigned object;
    Term memory, size, alive;
    bool escaped, written;
} Exposure;

/* Something that the outside can see: a call, or a volatile or atomic access. */
typedef struct {
    LLVMValueRef instruction;
    const Signature *signature;
    uint64_t kind; /* equal in events that could be the same */
    LLVMTypeRef type;
    Lane callee;
    Lane *arguments;
    const Facts **argument_facts; /* by lane */
    Leaf *leaves;
    size_t count, fixed_count; /* lanes in all, and before the variadic ones */
    Facts facts;
    bool soft; /* a correct pass might drop, move or replace it */
    bool catches;

    Term key, guard, time, next_time, previous, returns, unwinds, matched, memory;
    Value result;
    Exposure *exposed;
    size_t exposed_count;
} Event;

typedef enum {
    GOAL_UNDEFINED,
    GOAL_RESULT,
    GOAL_MEMORY,
    GOAL_ARGUMENT,
    GOAL_EXTRA_CALL,
    GOAL_MISSING_CALL,
    GOAL_PROMISE,
    GOAL_ENDING,
} GoalKind;

typedef struct {
    GoalKind kind;
    Term violation, time; /* the machine's time, unless it is given */
    const char *why;
    LLVMValueRef at;
    Lane lanes[2];
    Leaf leaf;
    Place place;
    size_t index;
} Goal;

/* The names of inputs. A detail, such as a lane's number, goes in the bits above. */
typedef enum {
    INPUT_BITS,
    INPUT_POISON,
    INPUT_UNDEF,
    INPUT_OBJECT,
    INPUT_BASE,
    INPUT_SIZE,
    INPUT_WRITABLE,
    INPUT_FREED,
    INPUT_LASTING,
    INPUT_OWNER,
    INPUT_RETURNS,
    INPUT_UNWINDS,
    INPUT_IS_NULL,
    INPUT_OFFSET,
    INPUT_TIME,
    INPUT_ROUNDING,
    INPUT_BROKEN, /* a promise that is not modelled does not hold */
    INPUT_PROBE,
    INPUT_PICK, /* a loose value, picked anew */
    INPUT_UNDEF_BITS,
    INPUT_NO_ARGUMENT,
} InputName;

#define INPUT_NAME(name, detail) ((uint64_t)(detail) << 8 | (name))

/* The details of the inputs that make a lane. */
#define SOURCE_MEMORY(size) (1 << 8 | (size))
#define SOURCE_LANE(from, lane) ((uint64_t)(lane) << 12 | (from) << 8)
enum { FROM_PARAMETER = 2, FROM_EVENT, FROM_PURE_CALL, FROM_CONSTANT, FROM_VARIADIC };

/* Where undef may come from: a parameter, by its number, or memory and callees. */
enum { ORIGIN_LATE_PARAMETER = 62, ORIGIN_OUTSIDE };

typedef struct {
    uint64_t undef; /* a bit for each origin that gives real undef; the others give loose values */
    unsigned unroll;
    bool concrete;    /* an oracle gives the inputs */
    bool exact;       /* memory is read byte by byte; otherwise hard reads stay unknown functions */
    bool own_choices; /* otherwise the source picks as the target does, which is one of its ways */
    bool untangle;    /* see undef.c */
    bool enter_inlined; /* callees that the target seems to have inlined are run in place */
    bool run_callees;
} Mode;

typedef struct Frame Frame;
typedef struct Dice Dice;
typedef struct Run Run;

typedef struct {
    Run *run;
    Pair *pair;
    Terms *terms;
    int side;
    const Signature *signature;
    State state;
    Frame *frame;
    LLVMValueRef at;
    uint64_t site; /* this execution of `at`, named alike in every run */
    size_t steps;
    bool names_missing; /* it used a function that the other module lacks */
    bool lenient; /* about what the target claims of the library function that it is calling */
    VEC(Local) locals;
    VEC(Object *) escapees;
    void *matches;
    Map local_index, choices, tags;

    Term cut; /* a path that outran the unrolling */
    Term returned;
    const char *undefined; /* why the interpreter stopped */
    Value result;
} Machine;

typedef struct {
    Term key;
    Place place;
    unsigned size;
    Lane lane;
    bool pointer;
} Reading;

typedef struct {
    Place place;
    uint64_t size;
    const void *tag;
} TaggedAccess;

/* An excuse, in the list of those that have some atom in their condition. */
typedef struct {
    Term when, time;
    size_t next;
} Mention;

/* Two operands of one operation. */
typedef struct {
    Lane lanes[2];
    Term guard, time;
} Meeting;

/* A value that must be free of undef. */
typedef struct {
    Term term, guard, time;
} Demand;

struct Run {
    Pair *pair;
    Terms *terms;
    Mode mode;
    Dice *dice; /* for an oracle that makes the inputs up */
    Machine machines[2];
    Value *parameters;
    VEC(Event *) events; /* the source's */
    Event ending;        /* only for what the source exposes as it returns */
    VEC(Goal) goals;

    /* Wishes make a world one that the interpreter will accept, but no proof may assume them. */
    TermList cuts, excuses, axioms, wishes, niceties, objects, observed, scratch;
    Map mentions, seen, sizes, pure_calls;
    bool has_tags, tagged[256]; /* the parameters whose pointers are followed */
    VEC(Mention) mention_list;
    size_t blanket; /* the first of the mentions that have no condition but their path */

    const char *gap, *doubt;
    bool vague;               /* some read was left as an unknown function */
    bool derailed;            /* by a difference that proves nothing, so later ones prove nothing */
    bool skipped_callee;      /* one with a body */
    bool stores_outside;      /* its own locals */
    bool library_has_pointer; /* from which LLVM may conclude that memory is there */
    bool unsure_calls;        /* the source makes a pure call whose arguments are not plain */
    bool copies;              /* the source moves bytes without looking at them */
    bool partly_poison;       /* so is some value that is read from outside */
    bool skipped_inlined, finished;
    Buffer draft;
    VEC(Reading) readings;
    VEC(TaggedAccess) accesses;
    VEC(Meeting) meetings; /* the target's */
    VEC(Demand) demands[2];
    uint64_t frozen; /* the origins of the loose values that the source freezes */
    size_t visits;
};

/* ---- run.c ---------------------------------------------------------------------------------- */

/* False if it gave up, and `run->terms->why` says why. Either way, destroy the run. */
bool run_execute(Run *run, Pair *pair, Mode mode, Model *model, uint64_t seed);
void run_destroy(Run *run);
/* The parameters that the pointer may be based on lose track of it, but for these promises. */
void parameters_escape(Machine *m, Term provenance, unsigned claims, bool captures);
/* For a call: what the target's function promises beyond the source's must hold of the callee. */
void promises_pass_on(Machine *m, const Facts *callee);
/* For the interpreter: a callee that could break such a promise does. */
void promises_break(Machine *m, const Facts *callee);

/* ---- flow.c --------------------------------------------------------------------------------- */

/* Runs the body from the machine's state, and leaves the state in which it returns. */
Value function_run(Machine *m, LLVMValueRef function, const Value *arguments);
/* How many callees have been entered. */
size_t function_depth(const Machine *m);
bool function_is_running(const Machine *m, LLVMValueRef function);
/* The value as this use sees it, with fresh picks for any undef inside. */
Value value_of(Machine *m, LLVMValueRef value);
Value operand(Machine *m, LLVMValueRef user, unsigned index);
Term machine_guard(const Machine *m);

/* ---- value.c -------------------------------------------------------------------------------- */

_Noreturn void unsupported(Machine *m, const char *what);
const Shape *shape_of(Machine *m, LLVMTypeRef type);
uint64_t type_size(Machine *m, LLVMTypeRef type);
Value value_create(Machine *m, size_t count);
Value constant_value(Machine *m, LLVMValueRef constant);
Lane lane_of(Term bits);
Lane lane_blank(Machine *m, Leaf leaf, bool poison);
Lane lane_ite(Term condition, Lane then, Lane otherwise);
Lane lane_focus(Lane lane, Term care);
Term choose(Machine *m, Term origin, unsigned width);
bool lane_has_picks(Lane lane);
/* Turns undef into a pick, for an operation that computes with it. */
Lane lane_pick(Machine *m, Lane lane);
Lane lane_repick(Machine *m, Lane lane);
Lane lane_freeze(Machine *m, Lane lane);
/* Poison or undef here is undefined behaviour. */
Lane lane_require(Machine *m, Lane lane, const char *why);
Term is_misaligned(Term address, uint64_t align);
/* Applies the attributes or metadata of a value. */
void value_constrain(Machine *m, Value value, LLVMTypeRef type, const Facts *facts);

/* ---- instruction.c, and a file for each family of operations -------------------------------- */

/* Any instruction or constant expression but a phi or a terminator. */
Value instruction_run(Machine *m, LLVMValueRef instruction, LLVMOpcode opcode);
/* `bits` with the poison of the operands. */
Lane lane_from(Term bits, const Lane *operands, size_t count);
/* Regroups the bits of a vector or scalar. */
Value lanes_recut(Machine *m, const Lane *lanes, size_t count, unsigned width);

enum { NO_UNSIGNED_WRAP = 1, NO_SIGNED_WRAP = 2, EXACT = 4, DISJOINT = 8 };
unsigned integer_flags(Machine *m, LLVMValueRef user, LLVMOpcode opcode);
Lane integer_binary(Machine *m, LLVMOpcode opcode, unsigned flags, Lane a, Lane b);
Term integer_compare(LLVMIntPredicate predicate, Term a, Term b);
Term integer_wraps(LLVMOpcode opcode, bool is_signed, Term a, Term b);
Term does_not_fit(Term a, unsigned width, bool is_signed);
Term integer_saturate(LLVMOpcode opcode, bool is_signed, Term a, Term b);
/* These return false for a name that they do not know. The operands have been picked. */
bool integer_intrinsic(const char *name, const Lane *x, size_t count, unsigned width, Lane *result);
/* `name` is an intrinsic's, or an instruction's such as "fadd". */
bool float_operation(Machine *m, const char *name, Lane *x, size_t count, Leaf from, Leaf to,
                     Lane *result);
/* An fptrunc of arithmetic on widened values, as that arithmetic. False for any other. */
bool float_narrowed(Machine *m, LLVMValueRef fptrunc, Lane *result);
Lane float_compare(Machine *m, LLVMRealPredicate predicate, Lane a, Lane b, Leaf leaf);
/* What the current instruction's fast-math flags make of a value that goes in or out. */
Lane float_relax(Machine *m, Lane lane, Leaf leaf);
Term float_in_classes(Term bits, unsigned format, unsigned classes);
/* `name` follows "experimental.constrained.". */
bool float_constrained(Machine *m, const char *name, const Value *arguments, Value result);
/* Which of the flags such as reassoc it has. */
unsigned float_approximates(LLVMValueRef instruction);
bool intrinsic_run(Machine *m, const char *name, const Value *arguments, Value *result);
bool intrinsic_by_lanes(Machine *m, const char *name, const Value *arguments, Value result,
                        const Shape *shape);
bool library_run(Machine *m, const char *name, const Value *arguments, Value *result);
/* The names follow "vector." and "masked.". */
bool vector_permute(const char *name, const Value *arguments, Value result, size_t count);
bool vector_access(Machine *m, const char *name, const Value *arguments, Value result);
/* A fence, atomicrmw or cmpxchg. */
Value atomic_run(Machine *m, LLVMValueRef instruction);
/* Whether the instruction works on a list of arguments that other code can see. */
bool variadic_exposes(LLVMValueRef user);
/* The name follows "va_". */
bool variadic_intrinsic(Machine *m, const char *name, const Value *arguments);
Value variadic_next(Machine *m, LLVMValueRef instruction);
/* Whether the instruction takes or gives an integer that is too wide for one term. */
bool wide_is_involved(LLVMValueRef user);
Value wide_run(Machine *m, LLVMValueRef user, LLVMOpcode opcode);
/* If the value is such an integer, spreads the poison of each limb to all. */
void wide_unify(Value value, const Shape *shape);
bool x86_run(Machine *m, const char *name, const Value *arguments, Value result);

/* ---- memory.c, bytes.c, compare.c ----------------------------------------------------------- */

/* The kinds of record. Each from MEMORY_STORE on starts with the memory before it. */
typedef enum {
    MEMORY_UNKNOWN,  /* key */
    MEMORY_BLANK,    /* poison */
    MEMORY_CONSTANT, /* hash */
    MEMORY_STORE,    /* memory, object, address, bits, poison, undef, provenance, tag */
    MEMORY_FILL,     /* memory, object, address, size, bits, poison, undef */
    MEMORY_COPY,     /* memory, object, address, size, from, its object, its address */
    MEMORY_CLOBBER,  /* memory, object, key */
    MEMORY_CALL,     /* memory, key: in the interpreter, a clobber of all that is not sheltered */
    MEMORY_READ,     /* and above: the parts of a read that was left unknown */
} MemoryKind;

/* Memory with unknown contents: at entry, where the key is 0, or after an event. */
Term memory_unknown(Term key);
Term memory_blank(Terms *terms, bool poison);
Term memory_constant(Machine *m, const Object *object);
Term memory_store(Machine *m, Term memory, Place place, Lane bytes, uint64_t tag);
Term memory_fill(Term memory, Place place, Term size, Lane byte);
Term memory_copy(Term memory, Place place, Term size, Term from, Place origin);
/* After an event that may write one object, or with a NULL `object` any. */
Term memory_clobber(Machine *m, Term memory, Term object, Term key);
Lane memory_read_byte(Machine *m, Term memory, Place place);
Lane constant_read(Machine *m, LLVMValueRef constant, Term offset, unsigned size, bool exact);
Lane bytes_slice(Machine *m, Lane bytes, unsigned from, unsigned size);
Lane bytes_join(Machine *m, Lane first, Lane second);
Lane bytes_of(Machine *m, Lane lane);
Lane memory_read(Machine *m, Term memory, Place place, unsigned size, uint64_t tag, bool pointer);
/* Lets go of every local to which this memory holds a pointer. */
void memory_leak(Machine *m, Term memory);
/* Adds the goals that the target's memory refines the source's. `object` may be NULL for all. */
void memory_expect(Machine *m, Term guard, Term source, Term target, Term object, bool soft);

/* ---- object.c, access.c --------------------------------------------------------------------- */

Object *object_find(const Pair *pair, Term object);
Object *object_at_site(Machine *m, ObjectKind kind, uint64_t site);
/* Whether LLVM may know that no stranger points to it or writes it. */
bool object_is_sheltered(const Object *object);
Term object_term(Terms *terms, const Object *object);
Term object_base(Machine *m, Term object);
Term object_size(Machine *m, Term object);
Term object_writable(Machine *m, Term object);
Term object_freed(Machine *m, Term object);
/* Whether the address is inside the object or just past its end. */
Term place_in_bounds(Machine *m, Place place);
/* The same for a run of bytes. */
Term span_in_bounds(Machine *m, Place place, Term size);
Term pointer_is_null(Machine *m, Lane pointer);
Place place_of(Lane pointer);
Lane global_pointer(Machine *m, LLVMValueRef global);
Lane local_create(Machine *m, Term size, uint64_t align, Term memory, bool scoped);
/* The index among the machine's locals, or MAP_ABSENT. */
size_t local_find(const Machine *m, Term object);
/* Calls `visit` for each local that the pointer may name outright. */
void locals_named(Machine *m, Term provenance, void (*visit)(Machine *m, size_t local));
void local_escape(Machine *m, size_t local);
/* Makes the target's local one with the source's, or with the first that fits if that is NULL. */
void local_pair(Machine *m, size_t local, Object *partner);
Lane pointer_from_address(Machine *m, Lane address);
void address_observed(Machine *m, Lane pointer);
void objects_keep_apart(Run *run);

Lane pointer_offset(Machine *m, LLVMValueRef gep, Lane base, const Lane *indexes);
Term pointer_is_unusable(Machine *m, Lane pointer, Term size);
Value access_load(Machine *m, Lane pointer, LLVMTypeRef type, uint64_t align, const Facts *facts);
void access_store(Machine *m, Lane pointer, Value value, LLVMTypeRef type, uint64_t align,
                  const Facts *facts);
/* The checks are made all along the machine's path, and the store only `when`. */
void access_store_if(Machine *m, Term when, Lane pointer, Value value, LLVMTypeRef type,
                     uint64_t align, const Facts *facts);
/* Checks an access of any size, of which 0 is always fine, and returns the settled pointer. */
Lane access_range(Machine *m, Lane pointer, Term size, bool write);
void access_fill(Machine *m, Lane pointer, Term size, Lane byte);
void access_copy(Machine *m, Lane to, Lane from, Term size, bool may_overlap);
/* What a !tbaa tag promises about an access at this address. */
void promise_type(Machine *m, const void *tag, Place place);
/* The memory in which the object's bytes are. */
Term memory_holding(Machine *m, Term object);

/* ---- event.c, call.c ------------------------------------------------------------------------ */

/* Has the source's event happen, or finds the one that the target's must be. */
void event_happen(Machine *m, Event *event);
void events_expect_all(Machine *m);
/* Adds the goals for the locals that the source's event exposed. */
void exposures_expect(Machine *m, Term guard, const Event *source, bool soft);
/* The locals that the event could read or write. */
void event_expose(Machine *m, Event *event);
/* For an invoke, `*unwinds` is set. */
Value call_run(Machine *m, LLVMValueRef call, Term *unwinds);
/* An instruction that is known only by what it is given: a volatile or atomic one, or a resume. */
Value opaque_run(Machine *m, LLVMValueRef instruction);

/* ---- goal.c --------------------------------------------------------------------------------- */

#define NOT_MODELLED "the target relies on an attribute or metadata that is not modelled"

void undefined_if(Machine *m, Term condition, const char *why);
/* A promise about these terms that is not modelled, and that the target may only repeat. */
void promise(Machine *m, uint64_t what, const Term *about, size_t count);
void promise_facts(Machine *m, const Facts *facts, const Term *about, size_t count);
/* Whether the run gets as far as this time. */
Term time_reached(Term time);
void excuse_add(Run *run, Term guard, Term time, Term condition);
/* Whether the source is plainly undefined from the start, wherever the condition holds. */
bool excuse_covers(Run *run, Term condition);
/* Spares the solver a lemma: `when`, which has the atoms of `about`, cannot happen. */
void excuse_impossible(Run *run, Term about, Term when);
/* Goals on these paths need no proof, though the solver is not to assume them away. */
void excuse_cut(Machine *m, const State *state);
void doubt_if(Machine *m, Term condition, const char *why);
void doubt(Machine *m, const char *why);
void gap(Machine *m, const char *why);
/* A `soft` violation may be allowed after all, so it refutes nothing. */
void goal_add(Machine *m, Term guard, Term condition, Goal goal, bool soft);
Term lanes_differ(Machine *m, Term guard, Lane source, Lane target);
void lanes_expect(Machine *m, Term guard, Goal goal, bool soft);
void run_assume(Run *run, Term axiom);

/* ---- world.c -------------------------------------------------------------------------------- */

/* A value that comes from outside. `fresh` lets a pointer reach what has escaped. */
Lane world_lane(Machine *m, uint64_t source, Leaf leaf, bool fresh, const Term *keys, size_t count);
/* The same for what a callee gives, which may be undef. */
Lane world_result(Machine *m, uint64_t source, Leaf leaf, const Term *keys, size_t count);
/* Whether the input is the result of a call that is known by its arguments. */
bool world_is_call_result(Term input);
Lane world_bytes(Machine *m, Term key, Place place, unsigned size, bool pointer, bool exact);
Dice *dice_create(Run *run, uint64_t seed);
Word dice_answer(void *dice, Term input);
/* Why the interpreter's inputs could not really occur, or NULL. */
const char *world_flaw(Run *run);

/* ---- undef.c -------------------------------------------------------------------------------- */

bool undef_is_real(const Machine *m, unsigned origin);
/* Makes an input loose, unless its origin gives real undef. */
void undef_mark(Machine *m, Term leaf, unsigned origin);
/* To be told of the operands that an operation combines. Either may be rewritten. */
void undef_meet(Machine *m, Lane *a, Lane *b);
void undef_meet_all(Machine *m, const Value *values, size_t count);
void undef_demand(Machine *m, Term bits);
/* The operand that a freeze is to work on. */
Lane undef_freeze(Machine *m, Lane lane);
/* For a run whose goals all hold, and which is of no more use afterwards: the origins for whose
 * undef that proves nothing. Sets `*tangled` if a run that untangles might do better. */
uint64_t undef_review(Run *run, uint64_t budget, bool *tangled);

/* ---- decide.c, report.c --------------------------------------------------------------------- */

typedef enum { WISH_NOTHING, WISH_TAME, WISH_NICE } Wishes;

/* Can some goal be violated, whatever the source picks? `*witness` is NULL if that needed no
 * solver. */
Answer run_decide(Run *run, uint64_t budget, Wishes wishes, Model **witness);
/* Tries a few choices, with no solver. False suggests that the run shows no difference. */
bool run_is_suspect(Run *run);
/* Whether the source ended, in this world, with no undefined behaviour. */
bool run_is_meaningful(const Run *run);
Answer run_may_be_cut(Run *run, uint64_t budget);
/* Rewrites the terms with the witness's values for choices and inputs; zeros if it is NULL. */
void terms_evaluate(Term *terms, size_t count, Model *witness, bool own_choices);
const Goal *goal_violated(Run *run, Model *witness);
const char *goal_summary(const Goal *goal);
void report_write(Run *run, Model *witness, const Goal *goal, Buffer *text);

#endif
