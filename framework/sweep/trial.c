/* One run of a measured program. While it runs this process sleeps, but for ten glances a second at
 * the limits. What it prints goes to files, so no reader competes with it. */
#include "cleanup.h"
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NANOSECONDS 100000000L
#define MAX_PRINTED_GIB 1

PRINTF_LIKE(3) static void fail(Trial *trial, Status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(trial->message, sizeof(trial->message), format, args);
    va_end(args);
    trial->status = status;
}

/* A counter of user-mode instructions that is idle here, and starts in a child when it execs. -1
 * if the machine has none, or does not allow it. */
static int counter_open(void) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof(event),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .enable_on_exec = 1,
    };
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* 0 unless the counter had the hardware for the whole run. */
static double counter_close(int counter) {
    struct {
        uint64_t count, enabled, running;
    } reading = {0};
    if (counter < 0 ||
        !fd_close_after(counter, read(counter, &reading, sizeof(reading)) == sizeof(reading)))
        return 0;
    return reading.running == reading.enabled ? (double)reading.count : 0;
}

static void add_words(Strings *words, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            VEC_PUSH(*words, json_string_value(json_array_get(list, i)));
}

static bool has_ended(pid_t child) {
    siginfo_t ended = {0};
    return waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}

static bool printed_too_much(const int *fds) {
    struct stat file;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
        if (fstat(fds[i], &file) == 0 && file.st_size > (off_t)MAX_PRINTED_GIB << 30)
            return true;
    return false;
}

/* Waits with `awaited` blocked. False if this process was suspended, which spoils the timing. */
static bool watch(const Sweep *sweep, Trial *trial, pid_t child, const int *fds, double limit,
                  const sigset_t *awaited) {
    double started = run_clock(sweep->run) - trial->seconds;
    for (;;) {
        int number = sigtimedwait(awaited, NULL, &(struct timespec){.tv_nsec = TICK_NANOSECONDS});
        trial->seconds = run_clock(sweep->run) - started;
        sigset_t pending;
        if (number == SIGCONT || (sigpending(&pending) == 0 && sigismember(&pending, SIGCONT)))
            return false;
        if (has_ended(child))
            return true;
        if (trial->seconds > limit)
            fail(trial, STATUS_RUN_TIMEOUT, "the program ran for more than %.3g s", limit);
        else if (machine_resident_bytes(child) > sweep->memory)
            fail(trial, STATUS_RUN_FAILED, "the program needed more than the limit of %.0f MiB",
                 (double)sweep->memory / (1 << 20));
        else if (printed_too_much(fds))
            fail(trial, STATUS_RUN_FAILED, "the program printed more than %d GiB", MAX_PRINTED_GIB);
        if (trial->status != STATUS_OK)
            return true;
    }
}

static void reap(Trial *trial, pid_t child) {
    kill(-child, SIGKILL);
    int status = cleanup_reap(child, &trial->cpu_seconds);
    machine_forget(-child);
    trial->exit_code = WEXITSTATUS(status);
    if (trial->status == STATUS_OK && WIFSIGNALED(status))
        fail(trial, STATUS_RUN_FAILED, "the program was killed (%s)", strsignal(WTERMSIG(status)));
}

/* False if it has to be done again. */
static bool attempt(const Sweep *sweep, Trial *trial, const char *const *argv, const int *fds,
                    const char *directory, double limit) {
    sigset_t all, before, awaited;
    sigfillset(&all);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGCONT);
    int counter = counter_open();
    pid_t child = 0;
    sigprocmask(SIG_BLOCK, &all, &before);
    double started = run_clock(sweep->run);
    int error = cleanup_spawn(argv, fds, directory, &child);
    bool undisturbed = true;
    if (error) {
        fail(trial, STATUS_RUN_FAILED, "cannot start '%s'%s%s: %s", path_base(argv[0]),
             *directory ? " in " : "", directory, strerror(error));
    } else {
        machine_watch(-child);
        /* This ends a program that loops even if the sweep is killed outright. */
        rlim_t most = (rlim_t)ceil(limit + 1) * (rlim_t)sysconf(_SC_NPROCESSORS_ONLN);
        prlimit(child, RLIMIT_CPU, &(struct rlimit){most, most}, NULL);
        sigprocmask(SIG_SETMASK, &awaited, NULL);
        trial->seconds = run_clock(sweep->run) - started;
        undisturbed = watch(sweep, trial, child, fds, limit, &awaited);
        reap(trial, child);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    trial->instructions = counter_close(counter);
    return undisturbed;
}

Trial trial_run(const Sweep *sweep, const char *program, const json_t *request, double limit,
                const char *const *streams) {
    Strings argv = {0};
    add_words(&argv, json_object_get(request, "runner"));
    VEC_PUSH(argv, program);
    add_words(&argv, json_object_get(request, "arguments"));
    VEC_PUSH(argv, NULL);
    const char *input = json_get_text(request, "stdin");
    const char *paths[] = {*input ? input : "/dev/null", streams[STREAM_OUTPUT],
                           streams[STREAM_ERRORS]};

    Trial trial;
    for (bool done = false; !done;) {
        trial = (Trial){.status = STATUS_OK};
        int fds[COUNT_OF(paths)];
        bool opened = true;
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            fds[i] =
                open(paths[i], O_CLOEXEC | (i ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY), 0600);
            opened &= fds[i] >= 0;
            if (fds[i] < 0)
                fail(&trial, STATUS_RUN_FAILED, "cannot open '%s': %s", paths[i], strerror(errno));
        }
        done = !opened ||
               attempt(sweep, &trial, argv.items, fds, json_get_text(request, "directory"), limit);
        for (size_t i = 0; i < COUNT_OF(fds); i++)
            if (fds[i] >= 0)
                close(fds[i]);
    }
    free(argv.items);
    return trial;
}
