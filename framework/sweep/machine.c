/* The sweep's dealings with its machine: a private folder, children, memory, other sweeps, and the
 * progress line. */
#include "cleanup.h"
#include "process.h"
#include "state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FOLDER_PREFIX "mtlc-sweep-"
#define MARKER "locked-while-mtlc-runs"
#define GRACE_MILLISECONDS 2000
#define PROGRESS_AFTER_SECONDS 0.5
#define SLOW_SECONDS 10.0
#define PROGRESS_EVERY_SECONDS 0.1
#define PROGRESS_IN_LOGS_EVERY_SECONDS 5.0

/* A signal handler reads these. There is room for each of the most jobs that -j allows. */
static volatile pid_t children[4096];
static const char *volatile own_folder;
static volatile bool resumable;

static void replace_child(pid_t old, pid_t replacement) {
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        if (children[i] == old) {
            children[i] = replacement;
            return;
        }
    }
}

void machine_watch(pid_t child) {
    replace_child(0, child);
}

void machine_forget(pid_t child) {
    replace_child(child, 0);
}

/* A worker is asked first, so that it can end its own children. Safe in a signal handler. */
int machine_stop(pid_t child) {
    int status = 0;
    /* A child that was reaped a moment ago may have passed its number on. */
    if (waitpid(abs(child), &status, WNOHANG) != 0)
        return status;
    kill(child, child > 0 ? SIGTERM : SIGKILL);
    for (int waited = 0; waited < GRACE_MILLISECONDS; waited++) {
        if (waitpid(abs(child), &status, WNOHANG) != 0)
            return status;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    kill(child, SIGKILL);
    waitpid(abs(child), &status, 0);
    return status;
}

static void on_ending(void) {
    static const char note[] = "\nnote: run the same command again to resume the sweep\n";
    for (size_t i = 0; i < COUNT_OF(children); i++)
        if (children[i])
            machine_stop(children[i]);
    cleanup_remove_tree(own_folder);
    if (resumable)
        fd_write_all(STDERR_FILENO, note, sizeof(note) - 1);
}

/* A sweep that was killed outright has left its folder, with a marker that is no longer locked. */
static void remove_abandoned(Pool *pool, const char *root) {
    DIR *directory = opendir(root);
    if (!directory)
        return;
    for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        if (!text_starts_with(entry->d_name, FOLDER_PREFIX))
            continue;
        const char *folder = path_resolve(pool, root, entry->d_name);
        int fd =
            open(path_resolve(pool, folder, MARKER), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat file;
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &file) == 0 && file.st_size &&
            file.st_uid == geteuid())
            cleanup_remove_tree(folder);
        close(fd);
    }
    closedir(directory);
}

/* The marker is empty until it is locked. */
static void mark_in_use(Sweep *sweep) {
    sweep->marker =
        open(path_resolve(&sweep->pool, sweep->folder, MARKER), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (sweep->marker >= 0 && flock(sweep->marker, LOCK_EX) == 0)
        fd_write_all(sweep->marker, "\n", 1);
}

bool machine_enter(Sweep *sweep) {
    const char *root = pool_adopt(&sweep->pool, realpath(cleanup_temp_root(), NULL));
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    sweep->folder =
        root ? mkdtemp(pool_printf(&sweep->pool, "%s/" FOLDER_PREFIX "XXXXXX", root)) : NULL;
    int error = errno;
    own_folder = sweep->folder;
    resumable = sweep->request.cache && sweep->matrix->count > 1 && !sweep->options->slurm;
    if (sweep->folder)
        signals_before_ending(on_ending);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!sweep->folder)
        return diag_error(NOWHERE, "cannot create a temporary folder in '%s': %s",
                          cleanup_temp_root(), strerror(error));
    mark_in_use(sweep);
    remove_abandoned(&sweep->pool, root);
    sweep->quiet = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return true;
}

void machine_leave(Sweep *sweep) {
    if (sweep->quiet >= 0)
        close(sweep->quiet);
    if (sweep->folder)
        cleanup_remove_tree(sweep->folder);
    if (sweep->marker >= 0)
        close(sweep->marker);
    signals_before_ending(NULL);
}

/* The lock is on the folder for temporary files itself, so it leaves nothing there. */
void quiet_take(Sweep *sweep, bool alone) {
    int kind = alone ? LOCK_EX : LOCK_SH;
    if (flock(sweep->quiet, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return;
    diag_relay("note: waiting for another sweep on this machine, so that timed runs are alone\n");
    flock(sweep->quiet, kind);
}

/* ---- Facts ----------------------------------------------------------------------------------- */

/* The number that is the `skipped`+1st word of a file, or 0. */
static uint64_t read_number(const char *path, int skipped) {
    char text[128] = "", *at = text;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !fd_close_after(fd, read(fd, text, sizeof(text) - 1) > 0))
        return 0;
    uint64_t number = 0;
    for (int i = 0; i <= skipped; i++)
        number = strtoull(at, &at, 10);
    return number;
}

uint64_t machine_memory(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t container = read_number("/sys/fs/cgroup/memory.max", 0);
    return container && container < bytes ? container : bytes;
}

uint64_t machine_resident_bytes(pid_t process) {
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/statm", (int)process);
    return read_number(path, 1) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static const struct utsname *system_names(void) {
    static struct utsname names;
    if (!*names.sysname)
        uname(&names);
    return &names;
}

const char *machine_name(void) {
    return system_names()->nodename;
}

json_t *machine_describe(void) {
    char line[256], model[256] = "";
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !*model && fgets(line, sizeof(line), file))
        sscanf(line, "model name : %255[^\n]", model);
    if (file)
        fclose(file);
    const struct utsname *names = system_names();
    return json_pack("{s:o, s:I, s:I, s:o}", "processor",
                     json_text(*model ? model : names->machine), "cores",
                     (json_int_t)thread_core_count(), "memory_bytes", (json_int_t)machine_memory(),
                     "system", json_sprintf("%s %s", names->sysname, names->release));
}

/* ---- Progress -------------------------------------------------------------------------------- */

Progress progress_start(const Sweep *sweep, const char *verb, const char *things, size_t total) {
    double now = run_clock(sweep->run);
    return (Progress){.verb = verb, .things = things, .total = total, .start = now, .shown = now};
}

static void add_duration(Buffer *text, double seconds) {
    if (seconds < 100)
        buffer_printf(text, "%.0f s", ceil(seconds));
    else if (seconds < 100 * 60)
        buffer_printf(text, "%.0f min", seconds / 60);
    else
        buffer_printf(text, "%.1f h", seconds / 3600);
}

void progress_show(Progress *progress, const Sweep *sweep) {
    double now = run_clock(sweep->run), elapsed = now - progress->start;
    if (now < PROGRESS_AFTER_SECONDS || now - progress->shown < PROGRESS_EVERY_SECONDS)
        return;
    /* A log gets fewer lines the longer it goes on. */
    bool terminal = diag_is_terminal();
    if (!terminal && now - progress->shown < fmax(PROGRESS_IN_LOGS_EVERY_SECONDS, elapsed / 10))
        return;
    progress->shown = now;

    Buffer text = {0};
    buffer_printf(&text, "%s %zu of %zu %s", progress->verb, progress->done, progress->total,
                  progress->things);
    if (progress->failed)
        buffer_printf(&text, ", %zu failed", progress->failed);
    if (progress->done && progress->done < progress->total) {
        buffer_printf(&text, ", about ");
        add_duration(&text,
                     elapsed / (double)progress->done * (double)(progress->total - progress->done));
        buffer_printf(&text, " left");
    }
    if (progress->slowest && progress->slowest_seconds > SLOW_SECONDS) {
        Pool pool = {0};
        buffer_printf(&text, "; ");
        add_duration(&text, progress->slowest_seconds);
        buffer_printf(&text, " so far on %s",
                      matrix_describe(&pool, sweep->matrix, progress->slowest->variant));
        pool_destroy(&pool);
    }
    buffer_printf(&text, "%s", terminal ? "" : "\n");
    (terminal ? diag_progress : diag_relay)(text.data);
    free(text.data);
}
