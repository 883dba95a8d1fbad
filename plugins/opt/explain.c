/* `explain`: one line in the report for each inlining and vectorization decision. */
#include "opt.h"

#include <string.h>

static bool wants_remarks(const char *pass) {
    return words_contain("inline loop-vectorize slp-vectorizer", pass);
}

static const char *without_leading_dots(const char *path) {
    while (text_starts_with(path, "./") || text_starts_with(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

/* Whether the shorter path is the end of the longer, in whole components. */
static bool paths_agree(const char *a, const char *b) {
    a = without_leading_dots(a);
    b = without_leading_dots(b);
    const char *longer = strlen(a) > strlen(b) ? a : b, *shorter = longer == a ? b : a;
    size_t extra = strlen(longer) - strlen(shorter);
    return *shorter && text_ends_with(longer, shorter) && (extra == 0 || longer[extra - 1] == '/');
}

static void on_remark(void *context, const Remark *remark) {
    const MtlcHost *host = context;
    const char *focus = host->option_string(host, "focus_file");
    /* A call to a function with no body is not a decision. */
    if ((*focus && !paths_agree(remark->file, focus)) ||
        strstr(remark->message, "its definition is unavailable"))
        return;
    if (*remark->file)
        host->report(host, "%s:%u:%u: ", remark->file, remark->line, remark->column);
    else
        host->report(host, "%s: ", remark->function);
    /* A loop with a vectorization pragma reports under no name. */
    host->report(host, "%s: %s\n", *remark->pass ? remark->pass : "loop-vectorize",
                 remark->message);
}

void explain_listen(const MtlcHost *host, PassOptions *options) {
    options->on_remark = on_remark;
    options->wants_remarks = wants_remarks;
    options->context = (void *)host;
}
