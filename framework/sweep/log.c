/* What a variant's build printed. A project's warnings can be endless, so only the start and the
 * end are kept, and the first error wherever it came. */
#include "state.h"

#include <errno.h>
#include <string.h>

#define KEPT_BYTES ((size_t)8 << 10) /* at each end */
#define MAX_MESSAGE_BYTES 1024

static const char gap[] = "\n[more is left out here]\n";

/* The source lines that clang quotes may say anything. */
static bool is_error(const char *line) {
    return !text_starts_with(line + strspn(line, " 0123456789"), "| ") &&
           (text_starts_with(line, "error: ") || strstr(line, ": error: ") ||
            strstr(line, ": fatal error: "));
}

/* Looks among the lines that are complete, or with `all` in the last one too. */
static void find_error(Log *log, bool all) {
    Pool pool = {0};
    const char *text = buffer_text(&log->text),
               *end = all ? strchr(text, '\0') : strrchr(text, '\n');
    const char *lines = pool_printf(&pool, "%.*s", end ? (int)(end - text) : 0, text);
    const char *own = pool_printf(&pool, "%s: error: ", program_invocation_short_name);
    for (const char **line = pool_split(&pool, lines, "\n"); *line && !log->error.size; line++)
        if (is_error(*line))
            buffer_printf(&log->error, "%.*s", MAX_MESSAGE_BYTES,
                          *line + (text_starts_with(*line, own) ? strlen(own) : 0));
    pool_destroy(&pool);
}

void log_add(Log *log, char *bytes, size_t size) {
    for (char *at = bytes; (at = memchr(at, '\0', size - (size_t)(at - bytes)));)
        *at = '?';
    buffer_add(&log->text, bytes, size);
    if (log->text.size <= 2 * KEPT_BYTES + strlen(gap))
        return;
    if (!log->error.size)
        find_error(log, false);
    char *cut = log->text.data + KEPT_BYTES;
    memmove(cut + strlen(gap), log->text.data + log->text.size - KEPT_BYTES, KEPT_BYTES + 1);
    for (size_t i = 0; gap[i]; i++)
        cut[i] = gap[i];
    log->text.size = 2 * KEPT_BYTES + strlen(gap);
}

const char *log_error(Log *log) {
    if (!log->error.size)
        find_error(log, true);
    return buffer_text(&log->error);
}

void log_destroy(Log *log) {
    free(log->text.data);
    free(log->error.data);
}
