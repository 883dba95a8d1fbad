/* mtlc-cc and mtlc-c++: cc's command line in front of a pipeline. The parts, in order:
 *
 *     arguments_read   the words, and the pipeline that they and the environment choose
 *     runs_recall      the cache may have the result of this very command
 *     arguments_parse  the words, as clang's parser groups them
 *     runs_survey      check the pipeline, and learn its target and flags
 *     jobs_plan        what clang's driver would run for that target
 *     runs_compile     each job that would generate code runs the pipeline instead
 *     runs_link        and so does the linker's job
 *
 * Clang itself does only the jobs that involve no IR, such as preprocessing and assembling. */
#ifndef MTLC_CC_H
#define MTLC_CC_H

#include "bisect.h"
#include "tools.h"

typedef enum {
    ROLE_FLAG,       /* for the pipeline */
    ROLE_INSTRUMENT, /* asks for passes that only clang sets up */
    ROLE_FILE,       /* an input */
    ROLE_LINKER,     /* has a place among the linker's inputs, as -lm has */
    ROLE_DRIVER,     /* shapes the jobs, and means nothing to the pipeline */
    ROLE_OURS,       /* clang never sees it */
} Role;

typedef struct {
    Role role;
    const char *name, *value;
    const char *language; /* that -x gives a file, or NULL */
    size_t first, count;  /* of its words */
} Argument;

typedef enum {
    GOAL_NONE, /* clang's own job */
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    GOAL_IR,
    GOAL_BITCODE,
    GOAL_LINK,
} Goal;

typedef struct {
    Goal goal;
    Strings words;              /* followed by NULL */
    const char *input, *output; /* the output may be NULL */
    const Argument *source;     /* the file that it descends from, or NULL */
    bool deferred;              /* the link's run compiles it */
} Job;

typedef struct {
    Request request;
    Run run;
} OwnRun;

typedef struct {
    char **argv;
    bool is_cxx;
    bool in_trial; /* of `mtlc-run --bisect` */
    Strings words;
    VEC(Argument) arguments;
    Request common; /* the pipeline, params and jobs of every run */
    bool user_chose_pipeline;
    VEC(Job) jobs;
    /* They all last to the end, since they share a scratch folder. */
    VEC(OwnRun *) runs;
    Run *survey;
    const Run *recall; /* under whose key the command's one run is stored, or NULL */
    Tools tools;
    Pool pool;
} Cc;

/* Those that return bool report their errors and return false. */
bool arguments_read(Cc *cc);
void arguments_parse(Cc *cc);
/* The last argument with this name, or NULL. */
const Argument *arguments_find(const Cc *cc, const char *name);
bool arguments_instrument(const Cc *cc);
void arguments_add_words(const Cc *cc, const Argument *argument, Strings *words);

bool jobs_plan(Cc *cc);
/* Refuses a job that would write over a file of the command line or of the pipeline. */
bool jobs_check_outputs(Cc *cc);
/* The word after `flag` in the job's command, or NULL. */
const char *job_value(const Job *job, const char *flag);
void job_print(const Job *job);
/* Runs the job as clang would. */
bool job_run(Cc *cc, Job *job);
/* A file of the job's IR, instrumented but not optimized; NULL after an error. The `extra` words go
 * to `clang -cc1`. */
const char *job_instrument(Cc *cc, const Job *job, const Strings *extra);
/* A new scratch file; NULL after an error. */
const char *scratch_create(Cc *cc, const char *name, MtlcBytes bytes);
/* The job's input, or a copy if that is standard input. NULL after an error. */
const char *job_input_file(Cc *cc, const Job *job);

/* True if the command is over, with `code`. */
bool runs_recall(Cc *cc, ExitCode *code);
bool runs_survey(Cc *cc);
/* Marks the jobs whose sources the link's run can take as its inputs. */
void runs_defer_to_link(Cc *cc);
ExitCode runs_compile(Cc *cc, const Job *job);
ExitCode runs_link(Cc *cc, const Job *job);
void runs_destroy(Cc *cc);

/* Cuts the steps that pipeline_read gave down to those that the goal needs. */
bool steps_fit(Run *run, Goal goal, bool has_sources);

/* The most threads that make allows this process. */
size_t jobserver_connect(size_t cores);
/* Has the run take a token for each further thread, if there is a jobserver. */
void jobserver_govern(Run *run);

#endif
