/* A trial builds the result in a process of its own with part of the pipeline switched off, and
 * judges it.
 *
 * All work is put in one order: by step, within a step by module, within a module by pass, and
 * within a pass by function. A trial does the work up to a cut in that order, and leaves out what
 * can be left out of the rest. The culprit is the work between a good cut and a bad one.
 *
 * For a project, the user's test is the whole trial, and each mtlc-cc that it starts obeys the cut.
 * Module ids then begin with a hash of the command, and a colon. */
#ifndef MTLC_TRIAL_H
#define MTLC_TRIAL_H

#include "bisect.h"
#include "call.h"

#include <limits.h>

#define ALL SIZE_MAX
#define LAST_STEP (SIZE_MAX - 1)
#define MAX_NAME 256

typedef struct {
    size_t step;           /* or ALL, or LAST_STEP */
    char module[MAX_NAME]; /* the id of the one in focus at that step; "" comes before any */
    /* How far the step takes that module: 0 is not at all, N is to the Nth time that a pass starts
     * or ends, and ALL is to the end. */
    size_t position;
    size_t functions; /* how many of them the last stretch of work may touch, or ALL */
    /* For a step that itself fails. Nothing is switched off, and the trial ends after the focus. */
    bool direct;
    bool listing;               /* every call must be logged, so none may come from the cache */
    bool verify_only;           /* the trial ends at `position`, and fails if the IR is malformed */
    bool validate;              /* the step is validated, though the pipeline does not ask for it */
    char replacement[PATH_MAX]; /* a file that stands in for the module in focus, or "" */
    char folder[PATH_MAX];      /* where to save a reproducer of the focus, or "" */
} Cut;

#define WHOLE_PIPELINE ((Cut){.step = ALL, .position = ALL, .functions = ALL})

/* How a command ended. */
typedef struct {
    int status;          /* its exit code, or 128 plus a signal */
    uint64_t printed[2]; /* hashes of its standard output and standard error */
} Ending;

/* What a bad trial looks like. */
typedef struct {
    ExitCode code;    /* of the build; EXIT_DONE if it is the result that is wrong */
    bool endless;     /* the build goes past its limit */
    Ending reference; /* of the program, with everything switched off */
    bool compared[2]; /* which of its streams count */
    double seconds;   /* of processor time that the test took then; 0 before that is known */
} Symptom;

/* All that a child process is told. It is saved as it lies in memory, so it holds no pointers. */
typedef struct {
    enum { PART_BUILD, PART_TEST, PART_JUDGE } part;
    bool project;
    Cut cut;
    Symptom symptom;
    char pass[MAX_NAME]; /* in which a reduced module must still fail, or "" */
    double build_limit;  /* seconds of processor time */
    char output[PATH_MAX], log[PATH_MAX];
    char recipe[PATH_MAX]; /* a file that says how to run the program */
} Order;

/* What a build logs as it goes. */
typedef enum {
    EVENT_COMMAND = 'C',  /* an mtlc-cc has joined in */
    EVENT_ENTER = 'M',    /* a module's id and name */
    EVENT_RETURN = 'R',   /* its stage has succeeded */
    EVENT_START = '(',    /* a pass and its function or "", in the module in focus */
    EVENT_END = ')',      /* of the latest pass */
    EVENT_FUNCTION = 'F', /* one that `Cut.functions` counts */
} EventKind;

typedef struct {
    EventKind kind;
    size_t step;
    const char *name, *detail;
} Event;

typedef enum { GOOD, BAD, UNKNOWN } Outcome;

typedef struct {
    Run *run;
    const BisectRequest *request;
    char *const *argv; /* of the builds */
    Order order;
    const char *order_path;
    size_t trials;
    bool broken; /* an error was reported, so further trials are pointless */

    /* Of the latest trial. The events point into the log. */
    ExitCode code;
    bool endless;
    Ending ending;
    double seconds;
    Buffer printed, log;
    VEC(Event) events;
    Pool pool;
} Bisector;

typedef struct {
    Cut cut; /* the first bad one */
    const char *module_name;
    const char *pass, *function; /* NULL if unknown */
    Buffer notes;
} Culprit;

/* trial.c. False after an error. */
bool trial_prepare(Bisector *bisector);
/* Each sets the latest trial's fields. */
void trial_build(Bisector *bisector, const Cut *cut);
void trial_test(Bisector *bisector);
Outcome trial_judge(Bisector *bisector, const Cut *cut);
/* The innermost pass that was under way at a position in the latest trial, or NULL. */
const Event *trial_pass_at(const Bisector *bisector, size_t position);
/* The latest event of that kind, or NULL. */
const Event *trial_last(const Bisector *bisector, EventKind kind);
/* Has the next child that starts read the order. False after an error. */
bool trial_post_order(Bisector *bisector, const char *path);
/* Whether this process is a child, whose order is then stored. */
bool trial_take_order(Order *order);
/* The same for an mtlc-cc that a project's test has started. */
bool trial_take_project_order(Order *order);
/* Shows what is going on, if there is a terminal. */
void trial_progress(const char *text);
void trial_copy(char *field, size_t size, const char *text);
#define SET_FIELD(field, text) trial_copy(field, sizeof(field), text)

/* switches.c: PART_BUILD. */
bool step_is_optional(const Step *step);
ExitCode switches_build(Run *run, const Order *order);

/* command.c: PART_TEST. The words end with NULL; NULL after an error. */
const char **command_split(Pool *pool, const char *text, const char *output);
/* Saves how the pipeline's `measure` would run the program. False after an error. */
bool command_save_recipe(Bisector *bisector);
/* Where the program's standard output (0) or standard error (1) goes. */
const char *command_stream_path(Pool *pool, const Order *order, size_t stream);
/* Runs the test, or the program if that is NULL, and gives its Ending's status. */
int command_supervise(Pool *pool, const char *test, const Order *order);
/* For a build: has SIGXCPU end this process once it is past the order's limit. */
void command_limit_build(const Order *order);

/* assist.c. Runs the stage VERB-FORM on the module in place, and returns its report; or NULL if
 * there is no such stage, or after an error. Options end with a NULL key. */
const char *assist(Call *call, MtlcModule *module, const char *verb, const Pair *options);
bool assist_exists(const char *verb, const MtlcForm *form);
/* These report errors through the call. */
bool assist_load(Call *call, MtlcModule *module, const char *path);
bool assist_save(Call *call, MtlcModule *module, const char *path);
/* Saves it for a person to read, as FOLDER/NAME with a fitting ending. NULL after an error. */
const char *assist_print(Call *call, MtlcModule *module, const char *folder, const char *name);

/* reduce.c. Shrinks the module in the reproducer's folder. Returns its file, or NULL after an
 * error. */
const char *reduce_culprit(Bisector *bisector, const Culprit *culprit, const char *folder);
/* PART_JUDGE: whether the module in the last argument still fails. */
bool reduce_judge(Bisector *bisector);

#endif
