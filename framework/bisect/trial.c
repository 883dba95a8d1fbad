/* Starting trials, and reading what came of them. */
#include "trial.h"

#include "cleanup.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDER_VARIABLE "MTLC_BISECT_ORDER"
#define PROJECT_VARIABLE "MTLC_BISECT_PROJECT"
/* As for `git bisect run`. */
#define CANNOT_TELL 125

void trial_copy(char *field, size_t size, const char *text) {
    snprintf(field, size, "%s", text);
}

bool trial_prepare(Bisector *bisector) {
    const char *folder = cleanup_scratch_folder(&bisector->pool);
    if (!folder)
        return diag_error(NOWHERE, "cannot create a temporary folder in '%s': %s",
                          cleanup_temp_root(), strerror(errno));
    folder = render_absolute(&bisector->pool, folder);
    bisector->order_path = path_resolve(&bisector->pool, folder, "order");
    SET_FIELD(bisector->order.log, path_resolve(&bisector->pool, folder, "log"));
    return true;
}

bool trial_post_order(Bisector *bisector, const char *path) {
    bisector->broken |= !file_create(path, &bisector->order, sizeof(Order)) &&
                        !diag_error(NOWHERE, "cannot write '%s': %s", path, strerror(errno));
    setenv(ORDER_VARIABLE, path, true);
    return !bisector->broken;
}

static bool read_order(const char *path, Order *order) {
    Buffer file = {0};
    bool found = path && buffer_read_file(&file, path, SIZE_MAX) && file.size == sizeof(*order);
    if (found)
        memcpy(order, file.data, sizeof(*order));
    free(file.data);
    return found;
}

bool trial_take_order(Order *order) {
    const char *path = getenv(ORDER_VARIABLE);
    if (!path || !read_order(path, order))
        return false;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (order->project)
        setenv(PROJECT_VARIABLE, path, true);
    unsetenv(ORDER_VARIABLE);
    return true;
}

bool trial_take_project_order(Order *order) {
    return read_order(getenv(PROJECT_VARIABLE), order);
}

void trial_progress(const char *text) {
    if (diag_is_terminal())
        diag_progress(text);
}

/* The child's exit code, or 128 plus its signal. */
static int run_child(Bisector *bisector) {
    Strings words = {0};
    VEC_PUSH(words, "/proc/self/exe");
    for (char *const *word = bisector->argv + 1; *word; word++)
        VEC_PUSH(words, *word);
    VEC_PUSH(words, NULL);
    free(bisector->printed.data);
    bisector->printed = (Buffer){0};
    bisector->seconds = 0;
    unlink(bisector->order.log);
    int status = -1;
    if (!bisector->broken && trial_post_order(bisector, bisector->order_path)) {
        status = cleanup_run_child(words.items, &bisector->printed, &bisector->seconds);
        bisector->broken =
            status < 0 && !diag_error(NOWHERE, "cannot start a trial: %s", strerror(errno));
    }
    free(words.items);
    return status < 0          ? EXIT_USAGE
           : WIFEXITED(status) ? WEXITSTATUS(status)
                               : 128 + WTERMSIG(status);
}

/* An event is its kind and step, its name and its detail, each ending in a NUL. */
static void read_events(Bisector *bisector) {
    bisector->log.size = bisector->events.count = 0;
    buffer_read_file(&bisector->log, bisector->order.log, SIZE_MAX);
    const char *at = buffer_text(&bisector->log), *end = at + bisector->log.size;
    while (at < end) {
        const char *fields[3] = {"", "", ""};
        for (size_t i = 0; i < COUNT_OF(fields) && at < end; i++, at += strlen(at) + 1)
            fields[i] = at;
        if (*fields[0])
            VEC_PUSH(bisector->events,
                     (Event){(EventKind)*fields[0], strtoul(fields[0] + 1, NULL, 10), fields[1],
                             fields[2]});
    }
}

static void run_test(Bisector *bisector) {
    bisector->order.part = PART_TEST;
    bisector->ending = (Ending){.status = run_child(bisector)};
    const char *test = bisector->request->test;
    if (bisector->printed.size && !bisector->broken)
        bisector->broken = !diag_error(NOWHERE, "cannot run '%s': %s", test ? test : "the program",
                                       bisector->printed.data);
    for (size_t i = 0; !test && i < COUNT_OF(bisector->ending.printed); i++) {
        Digest printed = {0};
        digest_file(command_stream_path(&bisector->pool, &bisector->order, i), &printed);
        bisector->ending.printed[i] = printed.low;
    }
}

static void build_project(Bisector *bisector) {
    run_test(bisector);
    bisector->code = EXIT_DONE;
    read_events(bisector);
    if (!bisector->broken && !trial_last(bisector, EVENT_COMMAND))
        bisector->broken = !diag_error(NOWHERE, "the test did not run mtlc-cc; with no inputs, it "
                                                "must build the project from nothing each time");
}

void trial_build(Bisector *bisector, const Cut *cut) {
    bisector->order.cut = *cut;
    bisector->trials++;
    if (bisector->order.project) {
        build_project(bisector);
        return;
    }
    bisector->order.part = PART_BUILD;
    int status = run_child(bisector);
    bisector->endless = status == 128 + SIGXCPU;
    bisector->code = status <= EXIT_CRASHED ? (ExitCode)status : EXIT_CRASHED;
    read_events(bisector);
}

void trial_test(Bisector *bisector) {
    if (!bisector->order.project)
        run_test(bisector);
}

Outcome trial_judge(Bisector *bisector, const Cut *cut) {
    const Symptom *symptom = &bisector->order.symptom;
    trial_build(bisector, cut);
    if (bisector->code != EXIT_DONE) {
        bool alike = bisector->code == symptom->code && bisector->endless == symptom->endless;
        bool malformed = cut->verify_only && bisector->code == EXIT_FAILED;
        return !bisector->broken && (alike || malformed) ? BAD : UNKNOWN;
    }
    if (symptom->code != EXIT_DONE)
        return GOOD;
    trial_test(bisector);
    Ending ending = bisector->ending;
    if (bisector->broken || (bisector->request->test && ending.status == CANNOT_TELL))
        return UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(ending.printed); i++)
        if (symptom->compared[i] && ending.printed[i] != symptom->reference.printed[i])
            return BAD;
    return ending.status == symptom->reference.status ? GOOD : BAD;
}

const Event *trial_pass_at(const Bisector *bisector, size_t position) {
    VEC(const Event *) open = {0};
    for (size_t i = 0; i < bisector->events.count && position; i++) {
        const Event *event = &bisector->events.items[i];
        if (event->kind == EVENT_START)
            VEC_PUSH(open, event);
        else if (event->kind == EVENT_END && open.count)
            open.count--;
        position -= event->kind == EVENT_START || event->kind == EVENT_END;
    }
    const Event *innermost = open.count ? open.items[open.count - 1] : NULL;
    free(open.items);
    return innermost;
}

const Event *trial_last(const Bisector *bisector, EventKind kind) {
    for (size_t i = bisector->events.count; i-- > 0;)
        if (bisector->events.items[i].kind == kind)
            return &bisector->events.items[i];
    return NULL;
}
