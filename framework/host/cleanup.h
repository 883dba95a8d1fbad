/* Everything that must not outlive the process: scratch files, a half-written output, children.
 * Each is recorded in the same step that creates it, so a signal can arrive at any moment. */
#ifndef MTLC_CLEANUP_H
#define MTLC_CLEANUP_H

#include "base.h"

#include <sys/types.h>

/* Removes a file, or a folder with all that it holds. Follows no link. */
void cleanup_remove_tree(const char *path);

/* TMPDIR, or /tmp. */
const char *cleanup_temp_root(void);
/* A new empty folder inside the scratch folder of this thread's DiagScope. NULL with errno set. */
const char *cleanup_scratch_folder(Pool *pool);
void cleanup_remove_scratch(void);

/* Creates `path`, which must not exist and must stay valid until it is forgotten. Returns its
 * descriptor, or -1 with errno set. */
int cleanup_create_file(const char *path, mode_t mode);
void cleanup_forget_file(const char *path);

/* Runs a program to its end, adding all that it prints to `output`. Returns its wait status, or -1
 * with errno set. Adds its processor time to `*cpu`. */
int cleanup_run_child(const char *const *argv, Buffer *output, double *cpu);

/* Starts a program that leads a process group, so that its children can be ended with it. The
 * caller sees to that. `fds` are its three streams, or -1 for /dev/null, and `directory` may be "".
 * Returns an errno. */
int cleanup_spawn(const char *const *argv, const int *fds, const char *directory, pid_t *child);
/* Waits for a child, with the same results as cleanup_run_child. */
int cleanup_reap(pid_t child, double *cpu);

/* Lets a fork of this process stand in for a program that would take long to load. */
typedef struct {
    bool (*takes)(const char *const *argv);
    int (*main)(const char *const *argv); /* runs in the fork, and gives its exit code */
} StandIn;
/* Call it before any thread starts. The pointer must stay valid. */
void cleanup_use_stand_in(const StandIn *stand_in);

/* Kills the children and removes the files. Safe in a signal handler. The process must end next:
 * any other thread that then comes here waits for ever. */
void cleanup_all(void);

#endif
