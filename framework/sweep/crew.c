/* Hands jobs to worker processes, and turns whatever becomes of each job into a row.
 *
 * Workers share work through the cache, not through this process. A job is over when its reply has
 * come, or if the worker is spent or has died, when the worker has been reaped. */
#include "cache/attempt.h"
#include "process.h"
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_SECONDS 0.05
#define MAX_LOGS_SHOWN 20

typedef struct {
    pid_t process;   /* 0 if there is none */
    int socket, log; /* -1 once they have ended */
    const Job *job;  /* NULL if idle */
    double seconds;  /* on this job */
    Buffer line;
    Log printed;
    json_t *reply;
} Worker;

typedef struct {
    Sweep *sweep;
    Worker *workers;
    size_t count, busy;
    Progress progress;
    uint64_t shown[MAX_LOGS_SHOWN]; /* hashes of logs */
    size_t shown_count;
    ExitCode code;
} Crew;

static void fd_end(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static _Noreturn void become_worker(Crew *crew, pid_t parent, int socket, int log) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent || !freopen("/dev/null", "r", stdin))
        _exit(EXIT_FAILED);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close(log);
    for (size_t i = 0; i < crew->count; i++) {
        fd_end(&crew->workers[i].socket);
        fd_end(&crew->workers[i].log);
    }
    fd_end(&crew->sweep->quiet);
    worker_main(crew->sweep, socket);
}

/* False with errno set. */
static bool worker_start(Crew *crew, Worker *worker) {
    int sockets[2] = {-1, -1}, log[2] = {-1, -1};
    pid_t parent = getpid(), child = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
        pipe2(log, O_CLOEXEC) == 0) {
        /* The child would otherwise erase the line into its log. */
        diag_progress("");
        /* A signal must find the child either watched or not yet there. */
        sigset_t all, before;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &before);
        child = fork();
        if (child == 0) {
            close(sockets[0]);
            close(log[0]);
            signals_before_ending(NULL);
            sigprocmask(SIG_SETMASK, &before, NULL);
            become_worker(crew, parent, sockets[1], log[1]);
        }
        if (child > 0)
            machine_watch(child);
        sigprocmask(SIG_SETMASK, &before, NULL);
    }
    int error = errno;
    fd_end(&sockets[1]);
    fd_end(&log[1]);
    *worker = (Worker){.process = child > 0 ? child : 0, .socket = sockets[0], .log = log[0]};
    if (child > 0) {
        fcntl(worker->socket, F_SETFL, O_NONBLOCK);
        fcntl(worker->log, F_SETFL, O_NONBLOCK);
    } else {
        fd_end(&worker->socket);
        fd_end(&worker->log);
    }
    errno = error;
    return child > 0;
}

/* Reads what is there from the socket or the log, but only so much, since a stage may print for
 * ever. */
static void drain(Worker *worker, int *fd) {
    char chunk[1 << 16];
    for (int turn = 0; *fd >= 0 && turn < 16; turn++) {
        ssize_t got = read(*fd, chunk, sizeof(chunk));
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (got <= 0)
            fd_end(fd);
        else if (fd == &worker->log)
            log_add(&worker->printed, chunk, (size_t)got);
        else
            buffer_add(&worker->line, chunk, (size_t)got);
    }
}

static void worker_listen(Worker *worker) {
    drain(worker, &worker->socket);
    if (!worker->reply && worker->line.size && worker->line.data[worker->line.size - 1] == '\n')
        worker->reply = json_loadb(worker->line.data, worker->line.size, 0, NULL);
    drain(worker, &worker->log);
}

/* For a worker that has been reaped. */
static void worker_bury(const Crew *crew, Worker *worker) {
    Pool pool = {0};
    attempts_end(&pool, crew->sweep->request.shared, worker->process, INFINITY);
    pool_destroy(&pool);
    machine_forget(worker->process);
    worker_listen(worker);
    fd_end(&worker->socket);
    fd_end(&worker->log);
    worker->process = 0;
}

static void worker_forget_job(Worker *worker) {
    free(worker->line.data);
    log_destroy(&worker->printed);
    json_decref(worker->reply);
    *worker = (Worker){.process = worker->process, .socket = worker->socket, .log = worker->log};
}

/* ---- The end of a job ------------------------------------------------------------------------ */

/* Variants that share a step share its warnings, which are shown once. */
static void show_log(Crew *crew, const char *variant, const char *log) {
    uint64_t hash = hash_bytes(0, log, strlen(log));
    for (size_t i = 0; i < crew->shown_count; i++)
        if (crew->shown[i] == hash)
            return;
    if (!*log || crew->shown_count == MAX_LOGS_SHOWN)
        return;
    crew->shown[crew->shown_count++] = hash;
    Buffer text = {0};
    buffer_printf(&text, "In the variant %s:\n%s%s", variant, log,
                  text_ends_with(log, "\n") ? "" : "\n");
    if (crew->shown_count == MAX_LOGS_SHOWN)
        buffer_printf(&text, "note: later variants' messages are in the JSON and HTML results\n");
    diag_relay(text.data);
    free(text.data);
}

/* Workers that are forked later then find these loaded. */
static void preload(Sweep *sweep, const json_t *paths) {
    for (size_t i = 0; i < json_array_size(paths); i++)
        loader_open(&sweep->pool, json_string_value(json_array_get(paths, i)), NOWHERE);
}

/* `status` and `message` are for a job that ended badly for its worker. */
static void finish(Crew *crew, Worker *worker, Status status, const char *message) {
    Pool pool = {0};
    Sweep *sweep = crew->sweep;
    const Job *job = worker->job;
    json_t *row = json_incref(json_object_get(worker->reply, "row"));
    if (!row)
        row = row_create(sweep, job->variant);
    json_t *log = json_text(buffer_text(&worker->printed.text));
    const char *text = json_string_value(log);
    const char *variant = matrix_describe(&pool, sweep->matrix, job->variant);
    if (status == STATUS_OK)
        status = row_status(row);
    if (status != STATUS_OK)
        row_set_status(row, status, message ? message : log_error(&worker->printed));
    if (*text)
        json_object_set(row, "log", log);
    if (message)
        text = pool_printf(&pool, "%serror: %s\n", text, message);

    if (job->kind != JOB_CHECK) {
        show_log(crew, variant, text);
        results_put(&sweep->results, job->variant, row);
        sweep->runs_programs |= json_object_get(row, "run") != NULL;
    } else if (status != STATUS_OK && crew->code == EXIT_DONE) {
        diag_relay(pool_printf(&pool, "%snote: in the variant %s\n", text, variant));
        crew->code = status_exit(status);
    } else {
        sweep->runs_programs |= json_is_true(json_object_get(worker->reply, "runs"));
    }
    if (sweep->results.failed)
        crew->code = EXIT_FAILED;
    preload(sweep, json_object_get(worker->reply, "plugins"));
    crew->progress.done++;
    crew->progress.failed += status != STATUS_OK;
    crew->busy--;
    worker_forget_job(worker);
    json_decref(log);
    json_decref(row);
    pool_destroy(&pool);
}

static void finish_by_death(Crew *crew, Worker *worker, int ending) {
    worker_bury(crew, worker);
    const char *log = buffer_text(&worker->printed.text);
    int number = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    int code = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1;
    char message[128];
    if (number)
        snprintf(message, sizeof(message), "the build was killed (%s)", strsignal(number));
    else
        snprintf(message, sizeof(message), "the build ended with exit code %d", code);

    if (code == 0 && worker->reply)
        finish(crew, worker, STATUS_OK, NULL);
    else if (number == SIGKILL)
        finish(crew, worker, STATUS_OUT_OF_MEMORY, "killed by the system, probably for its memory");
    else if (strstr(log, "LLVM ERROR: out of memory") || strstr(log, "mtlc: out of memory") ||
             strstr(log, "'std::bad_alloc'"))
        finish(crew, worker, STATUS_OUT_OF_MEMORY,
               "the system refused to give the build more memory");
    else if ((code == EXIT_CRASHED || code == EXIT_USAGE) && strstr(log, " crashed ("))
        finish(crew, worker, status_of_exit((ExitCode)code), NULL);
    else
        finish(crew, worker, STATUS_CRASHED, message);
}

/* Work that took most of the time is given up while the worker still holds its lock, so that no
 * variant which waits for it starts it again. */
static const char *blame_timeout(Pool *pool, const Sweep *sweep, const Worker *worker) {
    const char *work =
        attempts_end(pool, sweep->request.shared, worker->process, sweep->timeout / 2);
    return pool_printf(pool, "the build took more than the limit of %g s (--timeout)%s%s",
                       sweep->timeout, work ? ", in " : "", work ? work : "");
}

static void finish_by_force(Crew *crew, Worker *worker, Status status) {
    Pool pool = {0};
    const char *message =
        status == STATUS_TIMEOUT
            ? blame_timeout(&pool, crew->sweep, worker)
            : pool_printf(&pool, "the build needed more than the limit of %.0f MiB (--memory)",
                          (double)crew->sweep->memory / (1 << 20));
    machine_stop(worker->process);
    worker_bury(crew, worker);
    finish(crew, worker, status, message);
    pool_destroy(&pool);
}

/* `tick` is the time since the last look at the limits, or 0 if it is too soon for another. */
static void attend(Crew *crew, Worker *worker, double tick) {
    int ending = 0;
    worker_listen(worker);
    worker->seconds += tick;
    if (worker->reply && !json_is_true(json_object_get(worker->reply, "spent")))
        finish(crew, worker, STATUS_OK, NULL);
    else if (waitpid(worker->process, &ending, WNOHANG) == worker->process)
        finish_by_death(crew, worker, ending);
    else if (worker->seconds > crew->sweep->timeout)
        finish_by_force(crew, worker, STATUS_TIMEOUT);
    else if (tick > 0 && machine_resident_bytes(worker->process) > crew->sweep->memory)
        finish_by_force(crew, worker, STATUS_OUT_OF_MEMORY);
}

/* ---- The loop -------------------------------------------------------------------------------- */

/* False if there is no process for the job now. */
static bool assign(Crew *crew, Worker *worker, const Job *job) {
    if (!worker->process && !worker_start(crew, worker)) {
        if (!crew->busy) {
            diag_error(NOWHERE, "cannot start a process: %s", strerror(errno));
            crew->code = EXIT_FAILED;
        }
        return false;
    }
    /* If this fails the worker has died, which attend() will see. */
    fd_write_all(worker->socket, job, sizeof(*job));
    worker->job = job;
    crew->busy++;
    return true;
}

static void await(const Crew *crew, struct pollfd *fds) {
    nfds_t count = 0;
    bool dying = false;
    for (size_t i = 0; i < crew->count; i++) {
        const Worker *worker = &crew->workers[i];
        if (!worker->job)
            continue;
        fds[count++] = (struct pollfd){.fd = worker->socket, .events = POLLIN};
        fds[count++] = (struct pollfd){.fd = worker->log, .events = POLLIN};
        dying |= worker->socket < 0;
    }
    ppoll(fds, count, &(struct timespec){.tv_nsec = dying ? 200000 : (long)(TICK_SECONDS * 1e9)},
          NULL);
}

/* A variant that hangs can be seen long before its time is up. */
static void show_progress(Crew *crew) {
    crew->progress.slowest_seconds = 0;
    for (size_t i = 0; i < crew->count; i++) {
        if (crew->workers[i].seconds >= crew->progress.slowest_seconds) {
            crew->progress.slowest = crew->workers[i].job;
            crew->progress.slowest_seconds = crew->workers[i].seconds;
        }
    }
    progress_show(&crew->progress, crew->sweep);
}

static void dismiss(Crew *crew) {
    for (size_t i = 0; i < crew->count; i++)
        if (crew->workers[i].socket >= 0)
            shutdown(crew->workers[i].socket, SHUT_WR);
    for (size_t i = 0; i < crew->count; i++) {
        Worker *worker = &crew->workers[i];
        int ending = 0;
        if (worker->process && worker->job) {
            machine_stop(worker->process);
        } else if (worker->process) {
            fcntl(worker->log, F_SETFL, 0);
            drain(worker, &worker->log);
            waitpid(worker->process, &ending, 0);
        }
        if (worker->process)
            worker_bury(crew, worker);
        if (ending) {
            diag_error(NOWHERE, "a worker failed as it ended\n%s",
                       buffer_text(&worker->printed.text));
            crew->code = EXIT_CRASHED;
        }
        worker_forget_job(worker);
    }
}

ExitCode crew_work(Sweep *sweep, const Jobs *jobs) {
    if (!jobs->count)
        return EXIT_DONE;
    bool checking = jobs->items[0].kind == JOB_CHECK;
    Crew crew = {
        .sweep = sweep,
        .count = sweep->request.jobs < jobs->count ? sweep->request.jobs : jobs->count,
        .progress = progress_start(sweep, checking ? "checked" : "built", "variants", jobs->count),
    };
    crew.workers = pool_alloc(&sweep->pool, crew.count, sizeof(Worker));
    struct pollfd *fds = pool_alloc(&sweep->pool, 2 * crew.count, sizeof(*fds));
    for (size_t i = 0; i < crew.count; i++)
        crew.workers[i] = (Worker){.socket = -1, .log = -1};

    double looked = run_clock(sweep->run);
    for (size_t next = 0; crew.code == EXIT_DONE && crew.progress.done < jobs->count;) {
        /* The first check runs alone, so that the plugins are loaded once and inherited. */
        size_t width = checking && !crew.progress.done ? 1 : crew.count;
        for (size_t i = 0; i < width && next < jobs->count && crew.code == EXIT_DONE; i++)
            if (!crew.workers[i].job && assign(&crew, &crew.workers[i], &jobs->items[next]))
                next++;
        await(&crew, fds);

        /* Time in which the whole sweep was suspended does not count against a variant. */
        double tick = run_clock(sweep->run) - looked;
        tick = tick < TICK_SECONDS ? 0 : tick;
        looked += tick;
        for (size_t i = 0; i < crew.count; i++)
            if (crew.workers[i].job)
                attend(&crew, &crew.workers[i], fmin(tick, 10 * TICK_SECONDS));
        show_progress(&crew);
    }
    diag_progress("");
    dismiss(&crew);
    return crew.code;
}
