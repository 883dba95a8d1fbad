#include "cleanup.h"

#include "diag.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A child or a file. */
typedef struct {
    pid_t child;
    const char *path;
} Debt;

/* The folder that holds all the scratch files of one scope. */
typedef struct {
    const DiagScope *scope;
    char *path;
    unsigned count;
} Scratch;

/* A signal handler cannot take a mutex, so this is a spin lock that is held with signals blocked.
 */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static VEC(Debt) debts;
static VEC(Scratch) scratches;
static const StandIn *own_stand_in;
/* An LLVM tool that meets a full disk crashes, and its backtrace would leave files behind. */
static char no_backtraces[] = "LLVM_DISABLE_SYMBOLIZATION=1";

static sigset_t lock(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&busy))
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return before;
}

static void unlock(const sigset_t *before) {
    atomic_flag_clear(&busy);
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void forget(Debt debt) {
    sigset_t before = lock();
    for (size_t i = 0; i < debts.count; i++)
        if (debts.items[i].child == debt.child && debts.items[i].path == debt.path)
            debts.items[i] = debts.items[--debts.count];
    unlock(&before);
}

/* Uses only calls that are safe in a signal handler. It tries again while other threads may still
 * be adding files. */
static void remove_tree(int parent, const char *name) {
    for (int tries = 0; tries < 16; tries++) {
        if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0)
            return;
        int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            return;
        _Alignas(struct dirent64) char entries[2048];
        for (ssize_t size; (size = getdents64(folder, entries, sizeof(entries))) > 0;) {
            for (ssize_t at = 0; at < size;) {
                const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
                if (!text_equals(entry->d_name, ".") && !text_equals(entry->d_name, ".."))
                    remove_tree(folder, entry->d_name);
                at += entry->d_reclen;
            }
        }
        close(folder);
    }
}

void cleanup_remove_tree(const char *path) {
    remove_tree(AT_FDCWD, path);
}

const char *cleanup_temp_root(void) {
    const char *root = getenv("TMPDIR");
    /* LLVM's tools cannot write in a folder with a '%', which they take for a pattern. */
    return root && *root && !strchr(root, '%') ? root : "/tmp";
}

/* These two expect the lock to be held. */
static Scratch *scratch_find(void) {
    for (size_t i = 0; i < scratches.count; i++)
        if (scratches.items[i].scope == diag_scope())
            return &scratches.items[i];
    return NULL;
}

static Scratch *scratch_create(Pool *pool) {
    /* Tools must not take a scratch file's path for an option. */
    const char *root = cleanup_temp_root();
    char *path =
        pool_printf(pool, "%s%s/mtlc-XXXXXX", *root == '-' || *root == '@' ? "./" : "", root);
    if (!mkdtemp(path))
        return NULL;
    VEC_PUSH(scratches, (Scratch){.scope = diag_scope(), .path = text_copy(path)});
    return &scratches.items[scratches.count - 1];
}

const char *cleanup_scratch_folder(Pool *pool) {
    sigset_t before = lock();
    Scratch *scratch = scratch_find();
    if (!scratch)
        scratch = scratch_create(pool);
    const char *folder =
        scratch ? pool_printf(pool, "%s/%u", scratch->path, scratch->count++) : NULL;
    if (folder && mkdir(folder, 0700) != 0)
        folder = NULL;
    unlock(&before);
    return folder;
}

void cleanup_remove_scratch(void) {
    sigset_t before = lock();
    Scratch *scratch = scratch_find();
    if (scratch) {
        remove_tree(AT_FDCWD, scratch->path);
        free(scratch->path);
        *scratch = scratches.items[--scratches.count];
    }
    unlock(&before);
}

int cleanup_create_file(const char *path, mode_t mode) {
    sigset_t before = lock();
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0)
        VEC_PUSH(debts, (Debt){.path = path});
    unlock(&before);
    return fd;
}

void cleanup_forget_file(const char *path) {
    forget((Debt){.path = path});
}

void cleanup_use_stand_in(const StandIn *stand_in) {
    own_stand_in = stand_in;
}

/* Sets the fork up as child_start has posix_spawn do. False if there is none. */
static bool stand_in_start(const char *const *argv, int output_fd, pid_t *child) {
    if (!own_stand_in || !own_stand_in->takes(argv))
        return false;
    sigset_t before = lock();
    *child = fork();
    if (*child == 0) {
        setpgid(0, 0);
        int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        if (nothing >= 0)
            dup2(nothing, STDIN_FILENO);
        dup2(output_fd, STDOUT_FILENO);
        dup2(output_fd, STDERR_FILENO);
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        sigemptyset(&before);
        unlock(&before);
        putenv(no_backtraces);
        _exit(own_stand_in->main(argv));
    }
    if (*child > 0) {
        setpgid(*child, *child);
        VEC_PUSH(debts, (Debt){.child = *child});
    }
    unlock(&before);
    return *child > 0;
}

int cleanup_spawn(const char *const *argv, const int *fds, const char *directory, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    for (int i = 0; i <= STDERR_FILENO; i++)
        if (fds[i] < 0)
            posix_spawn_file_actions_addopen(&files, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&files, fds[i], i);
    if (*directory)
        posix_spawn_file_actions_addchdir_np(&files, directory);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    VEC(char *) variables = {0};
    for (char **variable = environ; variable && *variable; variable++)
        VEC_PUSH(variables, *variable);
    VEC_PUSH(variables, no_backtraces);
    VEC_PUSH(variables, NULL);
    int error =
        posix_spawnp(child, argv[0], &files, &attributes, (char *const *)argv, variables.items);
    free(variables.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

int cleanup_reap(pid_t child, double *cpu) {
    int status = 0;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        return -1;
    *cpu += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
            (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    return status;
}

static int child_start(const char *const *argv, int output_fd, pid_t *child) {
    sigset_t before = lock();
    int error = cleanup_spawn(argv, (int[]){-1, output_fd, output_fd}, "", child);
    if (!error)
        VEC_PUSH(debts, (Debt){.child = *child});
    unlock(&before);
    return error;
}

int cleanup_run_child(const char *const *argv, Buffer *output, double *cpu) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t child = 0;
    int error = stand_in_start(argv, ends[1], &child) ? 0 : child_start(argv, ends[1], &child);
    close(ends[1]);
    if (!error)
        buffer_read_fd(output, ends[0], SIZE_MAX);
    close(ends[0]);
    if (error) {
        errno = error;
        return -1;
    }

    /* Forget the child before reaping it: afterwards its number may be another process's. */
    siginfo_t ended;
    while (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR)
        continue;
    forget((Debt){.child = child});
    return cleanup_reap(child, cpu);
}

void cleanup_all(void) {
    lock();
    for (size_t i = 0; i < debts.count; i++) {
        if (debts.items[i].path) {
            unlink(debts.items[i].path);
        } else {
            kill(-debts.items[i].child, SIGKILL);
            waitpid(debts.items[i].child, NULL, 0);
        }
    }
    for (size_t i = 0; i < scratches.count; i++)
        remove_tree(AT_FDCWD, scratches.items[i].path);
}
