/* Diagnostics and the progress line, on standard error unless the thread is in a scope. Safe from
 * any thread: each message is written whole. */
#ifndef MTLC_DIAG_H
#define MTLC_DIAG_H

#include "base.h"

/* A place in a file. With no file it is the command line; with no line, the file as a whole. */
typedef struct {
    const char *file;
    size_t line, column;
} Location;

#define NOWHERE ((Location){0})

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

/* Keeps one job's messages and scratch files apart from those of others in the same process. The
 * threads of a run are in the scope of the thread that started it. */
typedef struct DiagScope {
    /* Gets each message as it would be printed, one at a time. */
    void (*take)(struct DiagScope *scope, Severity severity, const char *text);
} DiagScope;

/* This thread's scope, or NULL. */
DiagScope *diag_scope(void);
/* Returns the scope that the thread was in. */
DiagScope *diag_enter(DiagScope *scope);

/* Both return false, for `return diag_error(...)`. */
bool diag_error(Location where, const char *format, ...) PRINTF_LIKE(2);
bool diag_unknown(Location where, const char *what, const char *name, const Strings *known);
void diag_warning(Location where, const char *format, ...) PRINTF_LIKE(2);
void diag_relay(const char *text);
/* Drops all later messages. */
void diag_silence(void);

bool diag_is_terminal(void);
/* Replaces the progress line; "" removes it. */
void diag_progress(const char *text);

#endif
