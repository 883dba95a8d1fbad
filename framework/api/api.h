/* What the files of libmtlc share.
 *
 *     builder/     records the builder's calls, and lowers them to LLVM IR
 *     unit.c       a caller's module
 *     pipeline.c   picks the pipelines for each call; most are in pipelines/
 *     job.c        runs them through the host, and gathers their messages
 *     guard.c      turns LLVM's fatal errors into failures
 *     jit.c        loads an object into the process */
#ifndef MTLC_API_H
#define MTLC_API_H

#include "run.h"

#include <llvm-c/Types.h>
#include <mtlc/build.h>
#include <mtlc/mtlc.h>

/* No name of the caller's may start with this. */
#define OWN_PREFIX "mtlc."

typedef struct {
    char *name;
    void *address;
} Definition;

struct MtlcContext {
    int level, jobs;
    bool ml_opt, whole_program, explain;
    const char *focus_file;
    char *cache;
    VEC(char *) flags;
    VEC(Definition) definitions;
    MtlcDiagHandler handler;
    void *user_data;
    char *last_error;
};

/* The host gives this name to its own modules. No file may see both. */
struct MtlcModule {
    LLVMModuleRef ir; /* NULL if a failed stage took it */
    /* The builder's record, for as long as it means the same as the IR. */
    MtlcBuilder *program;
    int level;     /* the highest at which it was optimized */
    bool built;    /* by the builder, whose accesses claim no alignment */
    bool for_gpu;  /* it uses what only a GPU has */
    bool portable; /* it has no target's ABI built in, whatever its triple says */
    bool foreign;  /* its LLVM context is the caller's */
    bool exposed;  /* the caller may have changed the IR */
    VEC(struct LLVMOrcOpaqueLLJIT *) jits;
    bool jit_is_current; /* the last of them */
};

/* Takes the builder over, unless it gives NULL after latching an error. */
MtlcModule *unit_from_program(MtlcBuilder *builder);
/* The rest report their errors through diag.h. */
bool unit_check_ir(const MtlcModule *module);
static inline bool unit_check(const MtlcModule *module) {
    if (!module)
        diag_error(NOWHERE, "the module is NULL");
    return module && unit_check_ir(module);
}
/* A copy in a context of its own; with `untargeted`, a portable one loses its triple. */
LLVMModuleRef unit_copy_ir(const MtlcModule *module, bool untargeted);
/* Moves a foreign module to a context of its own. */
bool unit_own_ir(MtlcModule *module);
/* Takes `ir` over, in place of what the module has. */
void unit_replace_ir(MtlcModule *module, LLVMModuleRef ir);
/* Disposes of IR with its context. Ignores NULL. */
void unit_dispose_ir(LLVMModuleRef ir);

/* Expands the externs that a GPU provides. With `align`, takes all accesses to be aligned. */
void kernels_prepare(LLVMModuleRef ir, MtlcArch arch, bool align);

typedef struct {
    Severity severity;
    char *text;
} Message;

/* One call of the API. */
typedef struct {
    DiagScope scope; /* first, so that it leads back to its job */
    DiagScope *outer;
    MtlcContext *caller;        /* may be NULL */
    const MtlcContext *context; /* the caller's, or the defaults */
    VEC(Message) messages;
    Counts counts; /* of all the stages that ran */
    Pool pool;
} Job;

void job_begin(Job *job, MtlcContext *context);
/* Hands the messages to the caller, and gives `ok` back. */
int job_end(Job *job, bool ok);

/* One run of a pipeline. */
typedef struct {
    const char *pipeline; /* a path */
    const Pair *params;   /* ends with a NULL key; may be NULL */
    bool links;           /* it gets the context's flags, and libm */
    const char *form;     /* of the data */
    void *data;           /* with `lent`, what is left of it afterwards; else IR that is used up */
    bool lent;
    bool shallow; /* the stages need so little stack that the caller's will do */
} Task;

/* The data of the one module that comes out, or NULL. Plans are kept for the next time. */
void *job_run(Job *job, Task *task);
/* For a pipeline of the caller's. `*result` is any LLVM IR for which there is no output. */
bool job_run_request(Job *job, Request *request, LLVMModuleRef ir, LLVMModuleRef *result);
void job_request_destroy(Request *request);

/* An x86-64 object, or NULL. free() it. */
MtlcBytes *pipeline_make_object(Job *job, MtlcModule *module);

void jit_destroy(MtlcModule *module);

#endif
