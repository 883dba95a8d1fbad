/* The threads that run stages. */
#include "run.h"

#include <sched.h>
#include <sys/resource.h>

/* Clang and LLVM recurse as deep as the source nests. Only pages that are touched cost memory. */
#define STACK_BYTES ((size_t)256 << 20)
/* Under `ulimit -v` all of a stack counts. One then takes this share of the limit, and all of them
 * together a quarter. */
#define STACK_SHARE 128
#define LEAST_STACK_BYTES ((size_t)8 << 20)

static size_t address_space(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

static size_t stack_bytes(size_t space) {
    size_t share = space / STACK_SHARE;
    return share > STACK_BYTES         ? STACK_BYTES
           : share < LEAST_STACK_BYTES ? LEAST_STACK_BYTES
                                       : share;
}

size_t thread_most(size_t jobs) {
    size_t space = address_space(), most = space / 4 / stack_bytes(space);
    return jobs < most ? jobs : most ? most : 1;
}

size_t thread_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

sigset_t thread_write_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    return set;
}

typedef struct {
    void *(*start)(void *argument);
    void *argument;
    DiagScope *scope;
} Launch;

static void *thread_main(void *launch) {
    Launch own = *(Launch *)launch;
    free(launch);
    sigset_t held = thread_write_signals();
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    diag_enter(own.scope);
    return own.start(own.argument);
}

int thread_start(pthread_t *thread, void *(*start)(void *argument), void *argument) {
    Launch *launch = mem_alloc(1, sizeof(*launch));
    *launch = (Launch){start, argument, diag_scope()};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes(address_space()));
    int error = pthread_create(thread, &attributes, thread_main, launch);
    if (error)
        free(launch);
    pthread_attr_destroy(&attributes);
    return error;
}
