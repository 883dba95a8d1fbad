/* A context holds the choices that compilation reads, and gets its diagnostics. It keeps nothing of
 * any module, so one serves any number of them in turn. */
#ifndef MTLC_CONTEXT_H
#define MTLC_CONTEXT_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MtlcContext MtlcContext;

/* Everything starts off, at level 0. NULL if there is no memory. */
MtlcContext *mtlc_context_create(void);
void mtlc_context_destroy(MtlcContext *ctx);

/*     0 or less   no passes, and the quick back end
 *     1           a few cheap passes, and the quick back end
 *     2           the passes of the `native` pipeline, and LLVM's back end
 *     3 or more   LLVM's O3 */
void mtlc_context_set_opt_level(MtlcContext *ctx, int level);
int mtlc_context_opt_level(const MtlcContext *ctx);

/* A note to yourself: only a call of mtlc_apply_ml_opt runs the learned optimizer. */
void mtlc_context_set_ml_opt(MtlcContext *ctx, int enabled);
int mtlc_context_ml_opt(const MtlcContext *ctx);

/* Promises that nothing outside a module with a `main` uses any of its other symbols. */
void mtlc_context_set_whole_program(MtlcContext *ctx, int enabled);
int mtlc_context_whole_program(const MtlcContext *ctx);

/* Reports each inlining and vectorization decision as a note. `focus_file` may be NULL, or limits
 * them to one source file. It is borrowed until it is replaced or the context is destroyed. */
void mtlc_context_set_explain(MtlcContext *ctx, int enabled, const char *focus_file);
int mtlc_context_explain(const MtlcContext *ctx);
const char *mtlc_context_explain_focus_file(const MtlcContext *ctx);

/* The most threads that one call may use; 0, the default, is one for each processor. */
void mtlc_context_set_jobs(MtlcContext *ctx, int jobs);
/* Keeps the stages' results in this folder and uses them again. NULL, the default, is no cache. */
void mtlc_context_set_cache(MtlcContext *ctx, const char *folder);
/* Adds one word with the meaning that it has for cc, such as "-lz" or "runtime.o". Programs and
 * mtlc_run_pipeline get these. */
void mtlc_context_add_flag(MtlcContext *ctx, const char *flag);
/* Tells the JIT where an extern function or variable is. It finds the rest in the process. */
void mtlc_context_define_symbol(MtlcContext *ctx, const char *name, void *address);

typedef enum { MTLC_DIAG_ERROR, MTLC_DIAG_WARNING, MTLC_DIAG_NOTE } MtlcDiagSeverity;
/* Runs on the thread that made the call. `message` has no final newline, and is borrowed. */
typedef void (*MtlcDiagHandler)(void *user_data, MtlcDiagSeverity severity, const char *message);

/* "error", "warning" or "note". */
const char *mtlc_diag_severity_name(MtlcDiagSeverity severity);
/* With NULL, the default, messages go to standard error. */
void mtlc_context_set_diagnostic_handler(MtlcContext *ctx, MtlcDiagHandler handler,
                                         void *user_data);
/* All that the last call to fail said, or NULL. Valid until the next failure or clearing. */
const char *mtlc_context_last_error(const MtlcContext *ctx);
void mtlc_context_clear_error(MtlcContext *ctx);

#ifdef __cplusplus
}
#endif

#endif
