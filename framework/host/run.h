/* One run of a pipeline: what the host's files share, in the order in which they act on it.
 *
 *     pipeline_read   YAML files to a flat list of steps
 *     plan_check      load the plugins, bind options, settle the target, follow the forms
 *     schedule_run    pass the modules through the steps, in parallel
 *     output_write    replace the output
 *
 * After plan_check, steps and settings never change, so threads read them freely. */
#ifndef MTLC_RUN_H
#define MTLC_RUN_H

#include "cache/trace.h"
#include "document.h"
#include "loader.h"
#include "reads.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_REFUTED = 3,
    EXIT_CRASHED = 4,
} ExitCode;

typedef struct {
    const char *key, *value;
} Pair;
typedef VEC(Pair) Pairs;

/* An option's value, checked against its type. */
typedef struct {
    const char *text;
    const char *const *list;
    int64_t number; /* also a bool's value */
    Location where;
    bool given;
} OptionValue;

/* A step's `validate` and `on_refuted`. */
typedef struct {
    bool wanted, revert;
    bool inherited;   /* from an include, and so only where it can be had */
    const Node *with; /* the validator's options */
} ValidationRequest;

typedef struct Step {
    const char *id;
    Strings include_ids; /* of the included pipelines that end with this step */
    Location where;
    const char *plugin_path;
    const Node *with; /* NULL, or a map with params substituted */
    bool verify;
    bool dump;
    bool joins;    /* it is many to one, and may get more than one module */
    bool observer; /* its stage gives MTLC_FORM_SAME */
    ValidationRequest validation;

    const Plugin *plugin;
    OptionValue *options; /* parallel to the stage's */
    const char *form_out_name;
    const MtlcForm *form_out;
    const struct Step *required_by;
    const char *required_as;
    bool *only_inputs; /* by input; NULL for all */
    struct Step *validator;
    Trace trace; /* of planning and checking */
    Digest key;
} Step;

/* What the user asked for. The strings outlive the run. */
typedef struct {
    const char *pipeline;
    Strings inputs, flags, dump_after;
    Pairs params;
    const char *output, *dump_directory;
    size_t jobs;
    /* The form of the inputs, if they are modules in memory for schedule_run_on. `inputs` are then
     * only their names, and the steps that read source files are left out. */
    const char *input_form;
    const char *cache; /* the cache's folder, or NULL */
    /* A folder through which the variants of one sweep share work, or NULL. It takes what the cache
     * does not, and has no bound. The module is then kept after every step, and a run waits for a
     * result that another is computing. */
    const char *shared;
    bool verify_each;
    bool check_only; /* nothing will run, so there need be no inputs */
} Request;

typedef struct {
    char *name;
    int64_t amount;
} Count;
typedef VEC(Count) Counts;

/* One call of a stage, in seconds since the run was created. */
typedef struct {
    size_t step, worker;
    char *module_id, *module_name;
    double start, end, cpu;
    bool cached;
    double cost; /* `cpu`, or what that was when the cache stored the result */
    Buffer report;
    Counts counts;
} Record;
typedef VEC(Record) Records;

typedef struct Run {
    const Request *request;
    Pool pool;
    double created;

    const struct Matrix *matrix; /* pipeline_read reads it, unless it is set */
    size_t variant;              /* which of the matrix's, from 1; 0 if there must be only one */

    const char *pipeline_path;
    const char **inputs, **flags; /* end with NULL */
    size_t input_count;
    const Node *input_form_name;
    Pairs settings;
    VEC(Step *) steps;

    VEC(const MtlcForm *) forms;
    const MtlcForm *input_form, *output_form;

    struct Cache *cache; /* NULL if there is none */
    Reads *reads;
    Records records;
    VEC(MtlcModule *) results;
    atomic_bool refuted;

    /* The scheduling thread is the first worker, which saves a tenth of a millisecond. Only for
     * stages that are known to need little stack. */
    bool caller_works;
    /* Optional. Called on each thread that runs stages, before its first and after its last. */
    void *(*thread_enter)(void);
    void (*thread_leave)(void *state);
    /* Optional, from any thread. Each busy thread but one holds a slot; neither call may wait. */
    bool (*slot_take)(void);
    void (*slot_give)(void);

    /* Set to rebuild a crash: the run stops before this step and saves these modules. */
    struct {
        const char *module_id;
        bool reached;
        size_t step;
    } replay;
} Run;

void run_init(Run *run, const Request *request);
/* Drops the results and records, so that a checked run can be scheduled again. */
void run_reset(Run *run);
void run_destroy(Run *run);
void record_destroy(Record *record);
void counts_add(Counts *counts, const char *name, int64_t amount);
void counts_destroy(Counts *counts);
/* Seconds since the run was created. */
double run_clock(const Run *run);
const char *pairs_get(const Pairs *pairs, const char *key);

/* Each of these reports its errors and returns false. */
bool pipeline_read(Run *run);
bool plan_check(Run *run);
bool plan_check_inputs(const Run *run);
bool schedule_run(Run *run);
/* With one module's data for each input, in the request's `input_form`. The run takes them over,
 * unless they are `lent`: then each is back in `data` once the results are dropped, as the stages
 * left it, or is NULL if a stage took it. */
bool schedule_run_on(Run *run, void **data, bool lent);
bool output_check(const Run *run, bool several);
bool output_write(Run *run);
bool reports_write(Run *run);
/* Prints each validated step's count per verdict. */
void validate_summarize(const Run *run);
/* How many of the functions that a step changed got this verdict. */
size_t validate_count(const Run *run, size_t step, MtlcVerdict verdict);
const char *validate_verdict_name(MtlcVerdict verdict);

/* Takes over the data of one of the results. NULL after an error. */
void *run_take_result(Run *run, size_t index);

/* The cores that this process may use. */
size_t thread_core_count(void);
/* `jobs`, or fewer if their stacks would take too much of a limited address space. */
size_t thread_most(size_t jobs);
/* The signals that a failed write raises. */
sigset_t thread_write_signals(void);
/* Starts a thread with a stack that is fit for stages, and with those signals blocked. Returns 0 or
 * an errno value. */
int thread_start(pthread_t *thread, void *(*start)(void *argument), void *argument);

/* Whether a name is spelt as a pipeline file's path. */
bool pipeline_is_path(const char *name);
/* The file that the PIPELINE argument stands for, or NULL after an error. */
const char *pipeline_find(Pool *pool, const char *name);
/* Adds a step for `stage` just before `step`, or widens the one that it added earlier. */
bool plan_require(Run *run, const Step *step, const char *stage, size_t input);
bool step_takes(const Step *step, const MtlcForm *form, size_t input);

bool options_bind(Pool *pool, Step *step);
/* NULL if the stage has no such option. */
const OptionValue *options_find(const Step *step, const char *name);
bool options_parse_bool(const Node *node, const char *what, bool *value);

/* Replaces a file in one step. A device, a pipe and a name for a descriptor, such as "-" or
 * /dev/stderr, are written in place. */
bool output_replace(const char *path, MtlcBytes bytes, bool executable);
bool output_to_stdout(MtlcBytes bytes);
bool output_make_folder(const char *path);
/* Refuses a path that cannot be written, that the run has read so far, or that is its output.
 */
bool output_check_path(const Run *run, const char *path);

/* Adds steps `first` up to `end`, and the run's settings and flags, in pipeline syntax. */
void render_steps(Buffer *text, const Run *run, size_t first, size_t end);
void render_list(Buffer *text, const char *const *items);
const char *render_absolute(Pool *pool, const char *path);
/* Adds the whole resolved pipeline. */
void render_pipeline(Buffer *text, const Run *run);

void timing_render_table(Buffer *text, const Run *run);
void timing_render_trace(Buffer *text, const Run *run);

/* Writes the modules and a pipeline of one step to a new folder, and says how to run it. */
bool reproducer_write(Run *run, size_t step, MtlcModule *const *modules, size_t count);

#endif
