#include "diag.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static pthread_mutex_t stream_lock = PTHREAD_MUTEX_INITIALIZER;
static bool progress_shown, silenced;
static _Thread_local DiagScope *current_scope;

DiagScope *diag_scope(void) {
    return current_scope;
}

DiagScope *diag_enter(DiagScope *scope) {
    DiagScope *before = current_scope;
    current_scope = scope;
    return before;
}

static void stream_write(const char *text, size_t size, bool is_progress) {
    static const char erase_line[] = "\r\033[K";
    pthread_mutex_lock(&stream_lock);
    if (!silenced) {
        if (progress_shown)
            fd_write_all(STDERR_FILENO, erase_line, strlen(erase_line));
        fd_write_all(STDERR_FILENO, text, size);
        progress_shown = is_progress && size > 0;
    }
    pthread_mutex_unlock(&stream_lock);
}

void diag_silence(void) {
    silenced = true;
}

static void deliver(Severity severity, const char *text) {
    if (!current_scope) {
        stream_write(text, strlen(text), false);
        return;
    }
    pthread_mutex_lock(&stream_lock);
    current_scope->take(current_scope, severity, text);
    pthread_mutex_unlock(&stream_lock);
}

void diag_relay(const char *text) {
    deliver(SEVERITY_NOTE, text);
}

bool diag_is_terminal(void) {
    return !current_scope && isatty(STDERR_FILENO) && !text_equals(getenv("TERM"), "dumb");
}

void diag_progress(const char *text) {
    /* A line that wraps could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    stream_write(text, strnlen(text, window.ws_col > 1 ? window.ws_col - 1U : 79U), true);
}

static void diag_print(Location where, Severity severity, const char *format, va_list args) {
    Buffer text = {0};
    buffer_printf(&text, "%s", where.file ? where.file : program_invocation_short_name);
    if (where.line)
        buffer_printf(&text, ":%zu:%zu", where.line, where.column);
    buffer_printf(&text, ": %s: ", severity == SEVERITY_ERROR ? "error" : "warning");
    buffer_vprintf(&text, format, args);
    if (!text_ends_with(text.data, "\n"))
        buffer_add(&text, "\n", 1);
    deliver(severity, text.data);
    free(text.data);
}

bool diag_error(Location where, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diag_print(where, SEVERITY_ERROR, format, args);
    va_end(args);
    return false;
}

void diag_warning(Location where, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diag_print(where, SEVERITY_WARNING, format, args);
    va_end(args);
}

bool diag_unknown(Location where, const char *what, const char *name, const Strings *known) {
    Pool pool = {0};
    diag_error(where, "%s", text_unknown(&pool, what, name, known));
    pool_destroy(&pool);
    return false;
}
